"""Build the two towers of SigLIP as ONNX graphs, in float32.

The model is that of Zhai et al., "Sigmoid loss for language image pre-training" (2023). A tower
maps [batch, token, feature] to [batch, 1, width]. Building one copies no weights.
"""

from typing import NamedTuple

import numpy as np

from topicgrove.features.encoders.graph import Graph, GraphBuilder
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint, Tower
from topicgrove.features.encoders.weights import Weights
from topicgrove.numerics.arrays import Floats

_BLOCK_LAYERS = (
    "layer_norm1",
    *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")),
    "layer_norm2",
    "mlp.fc1",
    "mlp.fc2",
)


class Layer(NamedTuple):
    """A linear layer, whose weight is [output, input], or a layer norm, whose weight is a row."""

    weight: Floats
    bias: Floats


def vision_graph(checkpoint: SiglipCheckpoint, *, tapped: bool = False) -> Graph:
    """The input is each patch's pixels, scaled to [-1, 1], by channel, row and column.

    If `tapped`, each block adds three outputs: the input of its attention, what the attention
    mixed, and the input of its MLP.
    """
    return Builder(checkpoint.weights, checkpoint.vision).vision(tapped=tapped)


def text_graph(checkpoint: SiglipCheckpoint) -> Graph:
    """The input is each token's row of the token table. The last token stands for the text."""
    return Builder(checkpoint.weights, checkpoint.text).text()


class Builder(GraphBuilder):
    """Collects the nodes of one tower."""

    def __init__(self, weights: Weights, tower: Tower) -> None:
        super().__init__()
        self.tower = tower
        self._read = weights.reader()
        self._taps: list[str] = []

    def vision(self, *, tapped: bool = False) -> Graph:
        weight, bias = self._layer("embeddings.patch_embedding")
        weight = weight.reshape(len(weight), -1)
        positions = self._tensor("embeddings.position_embedding.weight")
        x = self._affine("input", Layer(weight, bias + positions))
        for at in range(self.tower.layers):
            x = self.block(x, at)
        x = self._pool(self.norm(x, self._layer("post_layernorm")))
        normed = self.norm(x, self._layer("head.layernorm"))
        hidden = self._mlp(normed, self._layer("head.mlp.fc1"), self._layer("head.mlp.fc2"))
        outputs = [self.node("Add", x, hidden), *(self._taps if tapped else ())]
        return self._finish(weight.shape[1], outputs)

    def text(self) -> Graph:
        x = self.node("Add", "input", self._tensor("embeddings.position_embedding.weight"))
        for at in range(self.tower.layers):
            x = self.block(x, at)
        # Taking the last token first would let a batch change the rounding of this product.
        x = self._affine(self.norm(x, self._layer("final_layer_norm")), self._layer("head"))
        last = self.node("Gather", x, np.array([-1], np.int64), axis=1)
        return self._finish(self.tower.width, [last])

    def block(self, x: str, at: int) -> str:
        norm1, query, key, value, out, norm2, fc1, fc2 = self.block_layers(at)
        before_attention = self.norm(x, norm1)
        mixed = self.attend(*(self._affine(before_attention, each) for each in (query, key, value)))
        x = self.node("Add", x, self._affine(mixed, out))
        before_mlp = self.norm(x, norm2)
        self._taps += [before_attention, mixed, before_mlp]
        return self.node("Add", x, self._mlp(before_mlp, fc1, fc2))

    def block_layers(self, at: int) -> list[Layer]:
        return [self._layer(f"encoder.layers.{at}.{name}") for name in _BLOCK_LAYERS]

    def norm(self, x: str, layer: Layer) -> str:
        return self.node("LayerNormalization", x, *layer, epsilon=self.tower.epsilon)

    def attend(self, *query_key_value: str) -> str:
        return self.fused("MultiHeadAttention", *query_key_value, num_heads=self.tower.heads)

    def _tensor(self, name: str) -> Floats:
        return self._read(self.tower.prefix + name)

    def _layer(self, name: str) -> Layer:
        return Layer(self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias"))

    def _affine(self, x: str, layer: Layer) -> str:
        return self.node("Add", self.fused("FusedMatMul", x, layer.weight, transB=1), layer.bias)

    def _mlp(self, x: str, fc1: Layer, fc2: Layer) -> str:
        return self._affine(self.fused("FastGelu", self._affine(x, fc1)), fc2)

    def _pool(self, x: str) -> str:
        """Attend to the patches with one learned query.

        The query is constant, so each head's scores are linear in the patches. The patches are
        averaged before they are projected to values, and no patch needs a key or a value.
        """
        heads, width = self.tower.heads, self.tower.width
        matrices = self._tensor("head.attention.in_proj_weight").reshape(3, heads, -1, width)
        biases = self._tensor("head.attention.in_proj_bias").reshape(3, heads, 1, -1)
        query = np.vecdot(matrices[0], self._tensor("head.probe")) + biases[0, :, 0]
        scoring = np.einsum("hd,hdw->hw", query, matrices[1]) * (width // heads) ** -0.5
        shares = self.node("Softmax", self.fused("FusedMatMul", scoring, x, transB=1), axis=-1)
        means = self.node("Unsqueeze", self.node("MatMul", shares, x), np.array([2], np.int64))
        values = self._affine(means, Layer(matrices[2], biases[2]))  # [batch, head, 1, depth]
        joined = self.node("Reshape", values, np.array([-1, 1, width], np.int64))
        return self._affine(joined, self._layer("head.attention.out_proj"))

    def _finish(self, features: int, outputs: list[str]) -> Graph:
        return self.finish(("batch", self.tower.tokens, features), outputs)
