"""Build the vision tower with the matrix products of its blocks in int8.

A few channels are far larger than the rest, and would use up the 256 steps. As in Xiao et al.,
"SmoothQuant" (2023), each channel is scaled down where it is made and up in the matrix that reads
it. It is centred in the same way. Both are folded into the weights, and cost nothing at run time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.features.encoders.graph import Graph
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_graph import Builder, Layer
from topicgrove.numerics.arrays import Floats

_GELU_FLOOR = 0.17  # GELU is never below minus this.
_GELU_ZERO = 16  # The code for zero after GELU, which leaves most codes to the positive side.


def int8_vision_graph(checkpoint: SiglipCheckpoint, moments: Floats) -> Graph:
    """The graph takes one picture at a time. `moments` are those of `calibrate`."""
    return _Int8Builder(checkpoint, moments).vision()


class _Int8Builder(Builder):
    def __init__(self, checkpoint: SiglipCheckpoint, moments: Floats) -> None:
        super().__init__(checkpoint.weights, checkpoint.vision)
        # [block, tap, mean or deviation, channel]
        self._moments = moments.reshape(self.tower.layers, 3, 2, self.tower.width)

    def block(self, x: str, at: int) -> str:
        norm1, query, key, value, out, norm2, fc1, fc2 = self.block_layers(at)
        before_attention, after_attention, before_mlp = self._moments[at]
        norm1, query, key, value = _smooth(before_attention, norm1, query, key, value)
        value, out = _smooth(after_attention, value, out)
        norm2, fc1 = _smooth(before_mlp, norm2, fc1)

        normed = self.norm(x, norm1)
        mixed = self.attend(*(self._by_picture(normed, each) for each in (query, key, value)))
        x = self.node("Add", x, self._by_picture(mixed, out))
        # In the first blocks, one step size for all tokens costs drawings much of their accuracy.
        widen = self._by_token if at < self.tower.layers / 4 else self._by_picture
        # The exact GELU is quicker than the model's approximation by tanh, and the two differ by
        # less than a step of int8.
        hidden = self.node("Gelu", widen(self.norm(x, norm2), fc1))
        return self.node("Add", x, self._by_token(hidden, fc2, after_gelu=True))

    def constant(self, values: Any) -> str:
        """Copy what stays in float32, so that the graph does not keep the file mapped."""
        return super().constant(np.array(values, order="C"))

    def _by_picture(self, x: str, layer: Layer) -> str:
        """Apply a layer with one step size for the whole input, which is the quickest."""
        return self.fused("DynamicQuantizeMatMul", x, *quantize(layer.weight), "", layer.bias)

    def _by_token(self, x: str, layer: Layer, *, after_gelu: bool = False) -> str:
        """Apply a layer with a step size for each token, for where a few dwarf the others."""
        zero = _GELU_ZERO if after_gelu else 128
        least_step = _GELU_FLOOR / zero if after_gelu else 1e-8
        last = np.array([-1], np.int64)
        peaks = self.node("ReduceMax", x if after_gelu else self.node("Abs", x), last)
        steps = self.node("Div", peaks, np.float32(255 - zero))
        steps = self.node("Max", steps, np.float32(least_step))
        zeros = np.full(self.tower.tokens, zero, np.uint8)
        codes = self.node("QuantizeLinear", x, self.node("Reshape", steps, last), zeros, axis=1)
        matrix, scales = quantize(layer.weight)
        product = self.fused("MatMulIntegerToFloat", codes, matrix, np.float32(1), scales, zeros[0])
        return self.node("Add", self.node("Mul", product, steps), layer.bias)


def _smooth(moments: Floats, writer: Layer, *readers: Layer) -> list[Layer]:
    """Return layers that compute the same, with centred and balanced channels between them."""
    mean, deviation = moments
    deviation = np.maximum(deviation, 0.1 * np.median(deviation) + 1e-12)
    reach = np.sqrt(sum(np.einsum("oi,oi->i", each.weight, each.weight) for each in readers))
    scales = np.sqrt(deviation / np.maximum(reach, np.float32(1e-6)))
    return [
        Layer((writer.weight.T / scales).T, (writer.bias - mean) / scales),
        *(Layer(weight * scales, bias + np.vecdot(weight, mean)) for weight, bias in readers),
    ]


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return the codes [input, output], and a step size for each output."""
    steps = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), 1e-12) / 127
    scaled = weight / steps[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8).T, steps
