"""Read the folder of a SigLIP model of fixed resolution, as Transformers saves it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from topicgrove.errors import InputError
from topicgrove.features.encoders.weights import Weights
from topicgrove.features.pictures import Shape
from topicgrove.storage.cache import folder_state

# Transformers leaves a setting out of a file where it has its default value.
_TOWER_DEFAULTS = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "image_size": 224,
    "patch_size": 16,
    "max_position_embeddings": 64,
}
# The graph is right only for these values, which are also the defaults.
_FIXED_IN_TOWER = {"hidden_act": "gelu_pytorch_tanh", "num_channels": 3, "vision_use_head": True}
_FIXED_IN_PREPROCESSOR = {
    "do_resize": True,
    "do_rescale": True,
    "do_normalize": True,
    "do_center_crop": None,
    "rescale_factor": 1 / 255,
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
}
_BICUBIC = 3


class Tower(NamedTuple):
    """One of the two transformers. The names of its tensors begin with `prefix`."""

    prefix: str
    width: int
    layers: int
    heads: int
    tokens: int
    epsilon: float


@dataclass(frozen=True)
class SiglipCheckpoint:
    """A folder as it is now. `state` changes when its files do."""

    folder: Path
    state: str
    vision: Tower
    text: Tower
    patch: int
    shape: Shape
    tokenizer: Path
    weights: Weights = field(compare=False)


def read(folder: Path) -> SiglipCheckpoint:
    """Read the settings, and raise `InputError` unless the graph computes just this model."""
    try:
        return _read(folder)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"Cannot run {folder} as a SigLIP model ({error}). It needs config.json, "
            "preprocessor_config.json, model.safetensors and the tokenizer's files, as published."
        ) from None


def _read(folder: Path) -> SiglipCheckpoint:
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] != "siglip":
        raise ValueError(f"its type is {config['model_type']}")
    vision, text = (_TOWER_DEFAULTS | config.get(f"{s}_config", {}) for s in ("vision", "text"))
    preprocessor, side, patch = _preprocessor(folder), vision["image_size"], vision["patch_size"]
    _require(vision, _FIXED_IN_TOWER)
    _require(text, _FIXED_IN_TOWER)
    _require(preprocessor, _FIXED_IN_PREPROCESSOR)
    if not preprocessor["image_processor_type"].startswith("SiglipImageProcessor"):
        raise ValueError(f"its preprocessor is {preprocessor['image_processor_type']}")
    if preprocessor.get("size", {"height": 224, "width": 224}) != {"height": side, "width": side}:
        raise ValueError("its preprocessor has another size than its network")
    weights = Weights(folder)
    towers = (
        _tower("vision_model.", vision, (side // patch) ** 2, weights),
        _tower("text_model.", text, text["max_position_embeddings"], weights),
    )
    shape = Shape(side, side, preprocessor.get("resample", _BICUBIC))
    state = folder_state(folder)
    return SiglipCheckpoint(folder, state, *towers, patch, shape, _tokenizer(folder), weights)


def _preprocessor(folder: Path) -> dict[str, Any]:
    if (path := folder / "preprocessor_config.json").exists():
        return json.loads(path.read_bytes())
    return json.loads((folder / "processor_config.json").read_bytes())["image_processor"]


def _tokenizer(folder: Path) -> Path:
    """Prefer Gemma's SentencePiece file, which loads many times faster than the same as JSON."""
    kind = json.loads((folder / "tokenizer_config.json").read_bytes()).get("tokenizer_class", "")
    if kind.startswith("Gemma") and (folder / "tokenizer.model").exists():
        return folder / "tokenizer.model"
    if kind == "SiglipTokenizer" and (folder / "spiece.model").exists():
        return folder / "spiece.model"
    (folder / "tokenizer.json").stat()
    return folder / "tokenizer.json"


def _require(settings: dict[str, Any], fixed: dict[str, Any]) -> None:
    for name, value in fixed.items():
        if settings.get(name, value) != value:
            raise ValueError(f"its {name} is {settings[name]}")


def _tower(prefix: str, settings: dict[str, Any], tokens: int, weights: Weights) -> Tower:
    width, inner = settings["hidden_size"], settings["intermediate_size"]
    mlp = {"mlp.fc1": (inner, width), "mlp.fc2": (width, inner)}
    block = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
    layers: dict[str, tuple[int, ...]] = {
        f"encoder.layers.{at}.{name}": shape
        for at in range(settings["num_hidden_layers"])
        for name, shape in (
            block | mlp | {"layer_norm1": (width,), "layer_norm2": (width,)}
        ).items()
    }
    shapes: dict[str, tuple[int, ...]] = {"embeddings.position_embedding.weight": (tokens, width)}
    if prefix == "vision_model.":
        patch = settings["patch_size"]
        layers |= {f"head.{name}": shape for name, shape in mlp.items()}
        layers["embeddings.patch_embedding"] = (width, 3, patch, patch)
        layers["head.attention.out_proj"] = (width, width)
        layers["post_layernorm"] = layers["head.layernorm"] = (width,)
        shapes["head.attention.in_proj_weight"] = (3 * width, width)
        shapes["head.attention.in_proj_bias"] = (3 * width,)
        shapes["head.probe"] = (1, 1, width)
    else:
        layers["final_layer_norm"] = (width,)
        layers["head"] = (settings.get("projection_size") or width, width)
        shapes["embeddings.token_embedding.weight"] = (settings.get("vocab_size", 32_000), width)
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for name, shape in shapes.items():
        if weights.shape(prefix + name) != shape:
            raise ValueError(f"it has no tensor {prefix}{name} of the shape {shape}")
    depth, heads = settings["num_hidden_layers"], settings["num_attention_heads"]
    return Tower(prefix, width, depth, heads, tokens, settings["layer_norm_eps"])
