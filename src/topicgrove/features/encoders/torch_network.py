"""Run a Transformers encoder.

A picture goes through the encoder's own preprocessing, so regions cover only what that keeps of it,
which for a transformer has to be square. A vector is the same alone and in a batch, within 1e-5. On
an NVIDIA H200, DINOv2, ResNet and CLIP with random weights gave the CPU's vectors within 1e-6.
"""

import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image
from transformers.utils import logging

from topicgrove.errors import InputError
from topicgrove.features.pictures import Pixels

_MAX_ASPECT = 8  # Scaling the short side of a thinner picture up would take unbounded memory.
_TEXT_BATCH = 64
_CLASS_TOKEN = re.compile(r"cls_token|class_token|class_embedding")  # In a parameter's name.
# Transformers could otherwise download code: an attention that the configuration names, or kernels
# for a GPU.
_WITHOUT_DOWNLOADED_CODE: dict[str, Any] = {
    "dtype": torch.float32,
    "weights_only": True,
    "attn_implementation": "eager",
    "use_kernels": False,
}
_cudnn_settings = threading.Lock()  # They belong to the process, and batches run on threads.


def token_states(name: str, revision: str | None) -> Callable[[Any], NDArray[np.float32]]:
    """Load a model of text, as a function from texts × tokens to the last layer's states."""
    logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            name, revision=revision, trust_remote_code=False, **_WITHOUT_DOWNLOADED_CODE
        ).eval()
    except Exception as error:  # Transformers raises many kinds.
        reason = " ".join(str(error).split())
        raise InputError(f"Cannot load the encoder {name} ({reason:.200}). Give another.") from None

    def states(tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        ids = torch.from_numpy(tokens)
        with torch.inference_mode():
            return model(input_ids=ids, attention_mask=torch.ones_like(ids))[0].numpy()

    return states


class Network:
    """A loaded encoder. No code that comes with it is ever run."""

    def __init__(self, name: str, revision: str | None, is_dual: bool) -> None:
        self._name, self._is_dual = name, is_dual
        self._revision = revision
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        with self._loading():
            self._processor = self._load(
                transformers.AutoImageProcessor.from_pretrained, backend="pil"
            )
            model, report = self._load(
                transformers.AutoModel.from_pretrained,
                **_WITHOUT_DOWNLOADED_CODE,
                output_loading_info=True,
            )
            with suppress(ValueError):
                model.set_attn_implementation("sdpa")
            self._model = model.to(self._device).eval()
        missing = sorted(report["missing_keys"])
        if lacking := [key for key in missing if not key.startswith("pooler.")]:
            raise InputError(
                f"The image encoder {name} lacks {len(lacking):,} of its weights, such as "
                f"{lacking[0]}. Save it again, or choose another."
            )
        # ViT's pooler is a layer for a classifier to train, and the class token says more.
        self._pools = not missing and not hasattr(getattr(model, "pooler", None), "dense")
        self._has_class_token = any(_CLASS_TOKEN.search(key) for key in model.state_dict())
        if hasattr(model.config, "mask_ratio"):  # A masked autoencoder hides patches at random.
            model.config.mask_ratio = 0.0

    def encode_pictures(self, pictures: Sequence[Pixels], side: int = 1) -> NDArray[np.float32]:
        """Return a row for each picture: one unit vector, or those of `side` × `side` regions.

        Each picture is prepared alone, so that none is padded to the size of another.
        """
        with self._refusing("encode pictures with"), torch.inference_mode():
            inputs = [self._processor(_image(each), return_tensors="pt") for each in pictures]
            if len({each["pixel_values"].shape for each in inputs}) == 1:
                inputs = [{key: torch.cat([each[key] for each in inputs]) for key in inputs[0]}]
            inputs = [{key: part.to(self._device) for key, part in b.items()} for b in inputs]
            with self._full_precision():
                parts = [self._regions(b, side) if side > 1 else self._whole(b) for b in inputs]
            return self._unit(torch.cat(parts)).reshape(len(pictures), -1)

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Longer texts are cut to the encoder's limit, which is 64 or 77 tokens in most."""
        if not len(texts):
            return self.encode_texts([""])[:0]
        config, tokenizer = self._model.config, self.tokenizer
        is_siglip = config.model_type.startswith("siglip")  # Trained on padded lower case.
        parts = []
        with self._refusing("encode text with"), torch.inference_mode():
            for start in range(0, len(texts), _TEXT_BATCH):
                batch = texts[start : start + _TEXT_BATCH]
                inputs = tokenizer(
                    [text.lower() if is_siglip else text for text in batch],
                    padding="max_length" if is_siglip else True,
                    truncation=True,
                    max_length=min(
                        config.text_config.max_position_embeddings, tokenizer.model_max_length
                    ),
                    return_tensors="pt",
                )
                parts.append(self._model.get_text_features(**inputs.to(self._device)).pooler_output)
            return self._unit(torch.cat(parts))

    @cached_property
    def tokenizer(self) -> Any:
        with self._loading():
            return self._load(self._whole_tokenizer)

    def _whole_tokenizer(self, name: str, **options: Any) -> Any:
        """Load a tokenizer. Without its files, Transformers makes one that knows no word."""
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
            learned = tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()
            if not any(token.strip("▁") for token in learned):  # That mark stands for a space.
                raise ValueError("its vocabulary is missing")
        except Exception as error:  # Each kind of tokenizer fails in its own way.
            cure = "Copy its files, such as tokenizer.json, from the original into that folder."
            if self._revision:
                cure = "If the hub has one, run the command once online, without HF_HUB_OFFLINE."
            raise InputError(
                f"The image encoder {name} has no usable tokenizer ({_reason(error)}), so it "
                f"cannot tell one text from another. {cure}"
            ) from error
        return tokenizer

    def _load(self, load: Callable[..., Any], **options: Any) -> Any:
        """Load from the disk. The hub is asked only if its cache lacks a file."""
        options |= {"revision": self._revision, "trust_remote_code": False}
        try:
            return load(self._name, local_files_only=True, **options)
        except Exception:  # Each loader reports a missing file in its own way.
            if self._revision is None:
                raise
        return load(self._name, **options)

    def _regions(self, inputs: Mapping[str, torch.Tensor], side: int) -> torch.Tensor:
        """Return the mean of the last layer in each cell of a grid: [picture × cell, width]."""
        output = (self._model.get_image_features if self._is_dual else self._model)(**inputs)
        hidden, shape = output.last_hidden_state.cpu(), inputs["pixel_values"].shape
        if hidden.ndim == 3:
            if len(shape) != 4 or shape[2] != shape[3]:
                raise ValueError("its patches form no square, so it gives no regions")
            across = math.isqrt(hidden.shape[1])
            hidden = hidden[:, -(across**2) :]  # The class token and any registers come first.
            if (order := getattr(output, "ids_restore", None)) is not None:  # It shuffled them.
                hidden = hidden.take_along_dim(order.cpu()[..., None], dim=1)
            hidden = hidden.mT.unflatten(2, (across, across))
        return torch.nn.functional.adaptive_avg_pool2d(hidden, side).flatten(2).mT.flatten(0, 1)

    def _whole(self, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        if self._is_dual:
            return self._model.get_image_features(**inputs).pooler_output
        output = self._model(**inputs)
        if self._pools and getattr(output, "pooler_output", None) is not None:
            return output.pooler_output.flatten(1)
        hidden = output.last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean(dim=(2, 3))
        return hidden[:, 0] if self._has_class_token else hidden.mean(dim=1)

    def _unit(self, vectors: torch.Tensor) -> NDArray[np.float32]:
        if not vectors.isfinite().all():
            raise ValueError("it gives numbers that are not finite")
        return torch.nn.functional.normalize(vectors, dim=1).cpu().numpy()

    @contextmanager
    def _full_precision(self) -> Iterator[None]:
        """Turn off TF32, in which cuDNN may round a convolution's inputs to 10 bits."""
        if torch.device(self._device).type != "cuda":
            yield
            return
        exact = {"deterministic": True, "allow_tf32": False}
        with _cudnn_settings, torch.backends.cudnn.flags(torch.backends.cudnn.enabled, **exact):
            yield

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Mute the library's bars and its report on a classifier's unused weights."""
        level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            with self._refusing("load"):
                yield
        finally:
            logging.set_verbosity(level)
            if had_bars:
                logging.enable_progress_bar()

    @contextmanager
    def _refusing(self, action: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Each architecture and file format fails in its own way.
            cure = (
                "Give --features an image encoder that Transformers loads without custom code, "
                "such as facebook/dinov2-small."
            )
            if isinstance(error, OSError):
                cure = "It needs its weights and preprocessor_config.json. " + (
                    "Check the connection and HF_HUB_OFFLINE."
                    if self._revision
                    else "Copy them from the original into that folder."
                )
            raise InputError(f"Cannot {action} {self._name} ({_reason(error)}). {cure}") from error


def _reason(error: Exception) -> str:
    return " ".join(str(error).split()).partition(". ")[0][:300]


def _image(pixels: Pixels) -> Image.Image:
    image = Image.fromarray(pixels)
    longest = _MAX_ASPECT * min(image.size)
    return image.resize((min(image.width, longest), min(image.height, longest)))
