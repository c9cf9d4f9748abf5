"""Build BERT (Devlin et al. 2019) as an ONNX graph, from the rows of its table of tokens to the
last layer's states. Most sentence encoders are of this kind."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.features.encoders.graph import Graph, GraphBuilder
from topicgrove.features.encoders.weights import Weights

_ONE, _ZERO = np.float32(1), np.uint8(128)  # The step and the zero of a token's codes.
_LARGEST_WEIGHT = 63  # With eight bits, sums would overflow on processors without VNNI.


class Bert(GraphBuilder):
    """The matrix products run in int8. Each token has its own step size, so no other text in the
    batch can change a result."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        super().__init__()
        self._read, self._config = weights.reader(), config
        self._quantised: dict[str, tuple[str, str]] = {}

    @staticmethod
    def can_run(weights: Weights, config: dict[str, Any]) -> bool:
        kind = [config.get(key) for key in ("model_type", "hidden_act")]
        is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
        has_tokens = weights.shape("embeddings.word_embeddings.weight") is not None
        return kind == ["bert", "gelu"] and is_absolute and has_tokens

    def inputs(self, tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return texts × tokens × width, for texts of one length."""
        words, places, kinds = (
            self._read(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        return words[tokens] + (places[: tokens.shape[1]] + kinds[0])

    def graph(self) -> Graph:
        x = self._norm("input", "embeddings")
        for at in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{at}"
            mixed = self.fused(
                "MultiHeadAttention",
                *(
                    self._affine(x, f"{layer}.attention.self.{n}")
                    for n in ("query", "key", "value")
                ),
                num_heads=self._config["num_attention_heads"],
            )
            x = self._residual(x, mixed, f"{layer}.attention.output")
            hidden = self.node("Gelu", self._affine(x, f"{layer}.intermediate.dense"))
            x = self._residual(x, hidden, f"{layer}.output")
        return self.finish(("batch", "tokens", self._config["hidden_size"]), [x])

    def _residual(self, x: str, change: str, name: str) -> str:
        return self._norm(self.node("Add", x, self._affine(change, f"{name}.dense")), name)

    def _norm(self, x: str, name: str) -> str:
        weight, bias = (self._read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        return self.node("LayerNormalization", x, weight, bias, epsilon=epsilon)

    def _affine(self, x: str, name: str) -> str:
        if x not in self._quantised:
            peaks = self.node("ReduceMax", self.node("Abs", x), np.array([-1], np.int64))
            steps = self.node("Max", self.node("Div", peaks, np.float32(127)), np.float32(1e-12))
            codes = self.node("QuantizeLinear", self.node("Div", x, steps), _ONE, _ZERO)
            self._quantised[x] = codes, steps
        (codes, steps), weight = self._quantised[x], self._read(f"{name}.weight")
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        matrix = np.rint(weight.T / scales).astype(np.int8)
        product = self.fused("MatMulIntegerToFloat", codes, matrix, _ONE, scales, _ZERO)
        return self.node("Add", self.node("Mul", product, steps), self._read(f"{name}.bias"))
