"""A computation as plain values, and its form as an ONNX model."""

import hashlib
from typing import Any, NamedTuple

from numpy.typing import NDArray

from topicgrove.features.cache import DiskCache

CONTRIB = "com.microsoft"  # The domain of ONNX Runtime's fused operators.
_OPSETS = (("", 20), (CONTRIB, 1))
_IR_VERSION = 9


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Graph(NamedTuple):
    """A computation from a float32 value called `input` to float32 outputs.

    The model holds the constants, and only names the matrices, which the runtime gets separately.
    """

    input_shape: tuple[int | str, ...]
    nodes: list[Node]
    outputs: list[str]
    constants: dict[str, NDArray[Any]]
    matrices: dict[str, NDArray[Any]]


def serialise(graph: Graph, cache: DiskCache | None) -> bytes:
    """Return the ONNX model. It is cached, since importing `onnx` takes longer than a query."""
    if cache is None:
        return _model(graph)
    arrays = graph.constants | graph.matrices
    layout = [(name, each.dtype.str, each.shape) for name, each in arrays.items()]
    structure = (_OPSETS, _IR_VERSION, graph.input_shape, graph.nodes, graph.outputs, layout)
    digest = hashlib.sha256(repr(structure).encode())
    for constant in graph.constants.values():
        digest.update(constant.tobytes())
    if (model := cache.get(digest.hexdigest())) is None:
        cache.put(digest.hexdigest(), model := _model(graph))
    return model


def _model(graph: Graph) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    tensors = [numpy_helper.from_array(each, name) for name, each in graph.constants.items()]
    for name, matrix in graph.matrices.items():
        kind = helper.np_dtype_to_tensor_dtype(matrix.dtype)
        stub = TensorProto(name=name, data_type=kind, dims=matrix.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value=name)
        tensors.append(stub)
    body = helper.make_graph(
        [helper.make_node(n.operator, n.inputs, [n.output], **n.attributes) for n in graph.nodes],
        "graph",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, graph.input_shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in graph.outputs],
        tensors,
    )
    opsets = [helper.make_opsetid(*each) for each in _OPSETS]
    return helper.make_model(body, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()
