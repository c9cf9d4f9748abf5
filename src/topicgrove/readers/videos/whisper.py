"""Run Whisper under Transformers, on one window of sound at a time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from string import punctuation
from typing import Any

import torch
import transformers
from transformers.utils import logging

from topicgrove.errors import InputError
from topicgrove.numerics.arrays import Floats
from topicgrove.readers.videos.sound import RATE

# Whisper's own probability that a window has no speech. Music gets 0.6 or more, and six seconds of
# speech within music 0.1.
_NO_SPEECH = 0.4
_MOST_TOKENS = 400
_CLAUSE_ENDS = tuple("。，、？！")  # Of scripts without spaces.


class Whisper:
    """A loaded model. No code that comes with it is ever run."""

    def __init__(self, name: str) -> None:
        try:
            with _quiet():
                processor = _load(transformers.WhisperProcessor, name)
                if _load(transformers.AutoConfig, name).model_type != "whisper":
                    raise ValueError("it is no Whisper")
                model = _load(transformers.WhisperForConditionalGeneration, name)
                if not getattr(model.generation_config, "alignment_heads", None):
                    raise ValueError("it lacks the alignment_heads that time its words")
                device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
                self._model, self._processor = model.float().to(device), processor
        except Exception as error:  # Transformers and the hub raise many kinds.
            reason = " ".join(str(error).split()).partition(". ")[0]
            raise InputError(
                f"Cannot load {name} for --transcribe ({reason:.200}). Give the hub name or the "
                "folder of a Whisper, such as openai/whisper-small. The first use needs a network."
            ) from None

    def words(self, samples: Floats, n_threads: int) -> list[tuple[str, float, float]]:
        """Return each word with its start and end in seconds."""
        before = torch.get_num_threads()
        torch.set_num_threads(n_threads)
        try:
            with _quiet(), torch.inference_mode():
                tokens, ends = self._tokens(samples)
                return list(self._joined(tokens, ends))
        finally:
            torch.set_num_threads(before)

    def _joined(self, tokens: list[int], ends: list[float]) -> Iterator[tuple[str, float, float]]:
        """A word ends before a space, or after a mark of a script that has no spaces."""
        decode, first = partial(self._processor.decode, skip_special_tokens=True), 0
        for at in range(1, len(tokens) + 1):
            word = decode(tokens[first:at])
            if (
                at == len(tokens)
                or decode([tokens[at]])[:1].isspace()
                or word.endswith(_CLAUSE_ENDS)
            ):
                if word.strip():
                    # A full stop lasts through the pause after it.
                    said = [i for i in range(first, at) if decode([tokens[i]]).strip(punctuation)]
                    yield (
                        word.strip(),
                        ends[first - 1] if first else 0.0,
                        ends[max(said, default=first)],
                    )
                first = at

    def _tokens(self, samples: Floats) -> tuple[list[int], list[float]]:
        """Return the tokens and their ends. One pass of the encoder serves to find speech, its
        language and its words."""
        model, settings = self._model, self._model.generation_config
        inputs = self._processor.feature_extractor(
            samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        ).to(model.device)
        model.set_attn_implementation("sdpa")  # Timing the words sets the slower one each time.
        encoded = model.get_encoder()(inputs.input_features)
        first = torch.tensor([[settings.decoder_start_token_id]], device=model.device)
        logits = model(encoder_outputs=encoded, decoder_input_ids=first).logits[0, 0]
        if logits.softmax(0)[settings.no_timestamps_token_id - 1] > _NO_SPEECH:
            return [], []
        options: dict[str, Any] = {
            "num_beams": 1,
            "max_new_tokens": _MOST_TOKENS,
            "return_timestamps": False,
        }
        if getattr(settings, "is_multilingual", False):
            languages = settings.lang_to_id
            language = list(languages)[int(logits[list(languages.values())].argmax())]
            options |= {"language": language, "task": "transcribe"}
        found = model.generate(
            **inputs, encoder_outputs=encoded, return_token_timestamps=True, **options
        )
        ends = found["token_timestamps"][0].tolist()
        if len(ends) > 1:  # Transformers leaves the first at 0, however late the speech begins.
            ends[0] = max(ends[1] - 0.3, 0)
        return found["sequences"][0].tolist(), ends


def _load(kind: Any, name: str) -> Any:
    """Load from the disk. The hub is asked only if its cache lacks a file."""
    try:
        return kind.from_pretrained(name, local_files_only=True, trust_remote_code=False)
    except OSError:
        return kind.from_pretrained(name, trust_remote_code=False)


@contextmanager
def _quiet() -> Iterator[None]:
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
