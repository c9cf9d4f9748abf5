"""A computation as plain values, and its form as an ONNX model."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.storage.cache import DiskCache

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


class GraphBuilder:
    """Collects the nodes of a graph. A string names a value in it."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self._matrices: dict[str, NDArray[Any]] = {}

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are values of the graph or NumPy constants."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(Node(operator, names, output, attributes))
        return output

    def fused(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain=CONTRIB, **attributes)

    def constant(self, values: Any) -> str:
        name = f"constant_{len(self._constants) + len(self._matrices)}"
        values = np.require(values, requirements=["C", "ALIGNED"])
        (self._constants if values.ndim < 2 else self._matrices)[name] = values
        return name

    def finish(self, input_shape: tuple[int | str, ...], outputs: list[str]) -> Graph:
        return Graph(input_shape, self._nodes, outputs, self._constants, self._matrices)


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
