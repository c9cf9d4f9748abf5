"""Build the two towers of SigLIP as ONNX graphs.

The model is that of Zhai et al., "Sigmoid loss for language image pre-training" (2023). A graph
names its large tensors and holds none, so building it copies no weights.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint, Tower
from topicgrove.features.encoders.weights import Weights

_CONTRIB = "com.microsoft"  # The domain of ONNX Runtime's fused operators.


class Graph(NamedTuple):
    """A serialised model from `input` [batch, token, feature] to `output` [batch, 1, width]."""

    model: bytes
    tensors: dict[str, NDArray[Any]]


def vision_graph(checkpoint: SiglipCheckpoint, *, int8: bool) -> Graph:
    """The input is each patch's pixels, scaled to [-1, 1], by channel, row and column."""
    net = (_Int8Builder if int8 else _Builder)(checkpoint.weights, checkpoint.vision)
    weight, bias = net.layer("embeddings.patch_embedding")
    weight = weight.reshape(len(weight), -1)
    x = net.affine("input", weight, bias + net.tensor("embeddings.position_embedding.weight"))
    for at in range(checkpoint.vision.layers):
        x = net.block(x, f"encoder.layers.{at}.")
    x = net.pool(net.norm(x, "post_layernorm"))
    hidden = net.affine(net.norm(x, "head.layernorm"), *net.layer("head.mlp.fc1"))
    hidden = net.affine(net.fused("FastGelu", hidden), *net.layer("head.mlp.fc2"))
    return net.finish(net.node("Add", x, hidden), weight.shape[1])


def text_graph(checkpoint: SiglipCheckpoint) -> Graph:
    """The input is each token's row of the token table. The last token stands for the text."""
    tower = checkpoint.text
    net = _Builder(checkpoint.weights, tower)
    x = net.node("Add", "input", net.tensor("embeddings.position_embedding.weight"))
    for at in range(tower.layers):
        x = net.block(x, f"encoder.layers.{at}.", last_token_only=at == tower.layers - 1)
    x = net.affine(net.norm(net.last_token(x), "final_layer_norm"), *net.layer("head"))
    return net.finish(x, tower.width)


class _Builder:
    """Collects the nodes of one tower in float32. A string names a value in the graph."""

    def __init__(self, weights: Weights, tower: Tower) -> None:
        self._weights, self._tower = weights, tower
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._tensors: dict[str, NDArray[Any]] = {}

    def tensor(self, name: str) -> NDArray[np.float32]:
        return self._weights[self._tower.prefix + name]

    def layer(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are values of the graph or NumPy constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def fused(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain=_CONTRIB, **attributes)

    def affine(self, x: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        """Apply a matrix [output, input] and a bias, always in float32."""
        return self.node("Add", self.fused("FusedMatMul", x, weight, transB=1), bias)

    def linear(self, x: str, *names: str) -> list[str]:
        """Apply each of a block's named linear layers to the same input."""
        return [self.affine(x, *self.layer(name)) for name in names]

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self.layer(name), epsilon=self._tower.epsilon)

    def attend(self, query: str, key: str, value: str) -> str:
        return self.fused("MultiHeadAttention", query, key, value, num_heads=self._tower.heads)

    def last_token(self, x: str) -> str:
        return self.node("Gather", x, np.array([-1], np.int64), axis=1)

    def block(self, x: str, name: str, *, last_token_only: bool = False) -> str:
        projections = (f"{name}self_attn.{part}_proj" for part in "qkv")
        query, key, value = self.linear(self.norm(x, f"{name}layer_norm1"), *projections)
        if last_token_only:
            x, query = self.last_token(x), self.last_token(query)
        (mixed,) = self.linear(self.attend(query, key, value), f"{name}self_attn.out_proj")
        x = self.node("Add", x, mixed)
        (hidden,) = self.linear(self.norm(x, f"{name}layer_norm2"), f"{name}mlp.fc1")
        (hidden,) = self.linear(self.fused("FastGelu", hidden), f"{name}mlp.fc2")
        return self.node("Add", x, hidden)

    def pool(self, x: str) -> str:
        """Attend to the patches with one learned query.

        The query is constant, so each head's scores are linear in the patches. The patches are
        averaged before they are projected to values, and no patch needs a key or a value.
        """
        heads, width = self._tower.heads, self._tower.width
        matrices = self.tensor("head.attention.in_proj_weight").reshape(3, heads, -1, width)
        biases = self.tensor("head.attention.in_proj_bias").reshape(3, heads, 1, -1)
        query = self.tensor("head.probe")[0] @ matrices[0].mT + biases[0]  # [head, 1, depth]
        scoring = (query @ matrices[1])[:, 0] * (width // heads) ** -0.5  # [head, width]
        shares = self.node("Softmax", self.fused("FusedMatMul", scoring, x, transB=1), axis=-1)
        means = self.node("Unsqueeze", self.node("MatMul", shares, x), np.array([2], np.int64))
        values = self.affine(means, matrices[2], biases[2])  # [batch, head, 1, depth]
        joined = self.node("Reshape", values, np.array([-1, 1, width], np.int64))
        return self.affine(joined, *self.layer("head.attention.out_proj"))

    def finish(self, x: str, features: int) -> Graph:
        self._nodes.append(helper.make_node("Identity", [x], ["output"]))
        shape = ["batch", self._tower.tokens, features]
        graph = helper.make_graph(
            self._nodes,
            self._tower.prefix,
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        return Graph(model.SerializeToString(), self._tensors)

    def _constant(self, values: Any) -> str:
        name, values = f"constant_{len(self._constants)}", np.asarray(values)
        if values.ndim < 2:
            self._constants.append(numpy_helper.from_array(values, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        stub = TensorProto(name=name, data_type=kind, dims=values.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value=name)
        self._constants.append(stub)
        self._tensors[name] = np.ascontiguousarray(values)
        return name


class _Int8Builder(_Builder):
    """Multiplies in int8 within the blocks, with a scale for each token and each output."""

    def linear(self, x: str, *names: str) -> list[str]:
        peak = self.node("ReduceMax", self.node("Abs", x), np.array([-1], np.int64))
        peak = self.node("Max", peak, np.float32(1e-6))
        step, zero = np.float32(1 / 127), np.uint8(128)
        codes = self.node("QuantizeLinear", self.node("Div", x, peak), step, zero)
        outputs = []
        for name in names:
            weight, bias = self.layer(name)
            steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
            matrix = np.rint(weight / steps[:, None]).astype(np.int8).T
            product = self.fused("MatMulIntegerToFloat", codes, matrix, step, steps, zero)
            outputs.append(self.node("Add", self.node("Mul", product, peak), bias))
        return outputs
