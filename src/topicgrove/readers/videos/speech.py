"""Turn speech into timed words, and group the words of a recording into passages."""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from topicgrove.errors import InputError
from topicgrove.numerics.arrays import Floats
from topicgrove.readers.videos.sound import RATE, Sound
from topicgrove.readers.videos.subtitles import Cue
from topicgrove.storage.cache import DiskCache, folder_state

if TYPE_CHECKING:
    from topicgrove.readers.videos.whisper import Whisper

USUAL_MODEL = "openai/whisper-base"

_KEY_VERSION = 1  # It rises when the same sound gives other words, so that the cache forgets them.
_SILENT = 1e-3  # The highest sample of a window that is not worth a look.
_LOOPING = 2.4  # Whisper's own test: a text that zlib shrinks by more than this is a loop.
_LONGEST_WORD = 0.6  # Seconds. Whisper counts a pause as part of the word after it.
_PASSAGE, _LONGEST_PASSAGE, _BREAK = 30, 60, 5  # Seconds.
_SENTENCE_ENDS = tuple(".?!。？！؟।")


def speech_model(given: Any) -> str | None:
    """Return the hub name or the absolute folder that `transcribe` asks for."""
    if given is None or isinstance(given, bool):
        return USUAL_MODEL if given else None
    if not isinstance(given, str | os.PathLike) or given == "":
        raise InputError(f"--transcribe is {given!r:.60}. Give a model such as {USUAL_MODEL}.")
    folder = os.path.expanduser(given)  # noqa: PTH111
    return os.path.abspath(folder) if os.path.isdir(folder) else str(given)  # noqa: PTH100, PTH112


class Transcriber:
    """It loads its model for the first window of sound that the cache lacks."""

    def __init__(self, model: str, cached: bool, n_threads: int) -> None:
        self._name, self._n_threads = model, n_threads
        self._cache = DiskCache.from_environment("transcripts") if cached else None
        state = os.path.isdir(model) and folder_state(Path(model))  # noqa: PTH112
        self._key = repr((_KEY_VERSION, model, state)).encode()

    def words(self, sound: Sound, advance: Callable[[int], None]) -> list[Cue]:
        """Return a cue for each word. `advance` gets the seconds that are done."""
        cues, done = [], 0
        for start, samples in sound.windows():
            length = len(samples) / RATE
            for word, first, last in self._cached(samples) if abs(samples).max() > _SILENT else ():
                last = min(last, length)
                middle = start + (min(max(first, last - _LONGEST_WORD), last) + last) / 2
                cues.append(Cue(middle - 0.01, middle + 0.01, [word]))
            advance(-done + (done := int(start + length)))
        return cues

    def _cached(self, samples: Floats) -> list[tuple[str, float, float]]:
        key = hashlib.sha256(self._key + np.float16(samples).tobytes()).hexdigest()
        if self._cache and (entry := self._cache.get(key)) is not None:
            return json.loads(entry)
        words = without_loops(self._whisper.words(samples, self._n_threads))
        if self._cache:
            self._cache.put(key, json.dumps(words).encode())
        return words

    @cached_property
    def _whisper(self) -> "Whisper":
        if not all(map(find_spec, ("torch", "transformers"))):
            raise InputError(
                "--transcribe needs PyTorch and Transformers. Run "
                '`pip install ".[neural,video]"` in a clone of topicgrove, or add subtitles.'
            )
        from topicgrove.readers.videos.whisper import Whisper

        return Whisper(self._name)


def without_loops(words: list[tuple[str, float, float]]) -> list[tuple[str, float, float]]:
    """Where Whisper got stuck and repeated itself, keep only the first use of each word."""
    text = " ".join(word for word, _, _ in words).encode()
    if len(text) <= _LOOPING * len(zlib.compress(text)):
        return words
    firsts = {each[0]: each for each in reversed(words)}
    return [each for each in words if each is firsts[each[0]]]


def passages(cues: Sequence[Cue]) -> Iterator[Cue]:
    """Join cues up to the first end of a sentence after half a minute, or to a long pause."""
    own: list[Cue] = []
    for cue, following in zip(cues, [*cues[1:], None], strict=False):
        own.append(cue)
        lasts = cue.end - own[0].start
        if (
            following is None
            or lasts >= _LONGEST_PASSAGE
            or (lasts >= _PASSAGE and cue.lines[-1].endswith(_SENTENCE_ENDS))
            or following.start > cue.end + _BREAK
        ):
            # A player that starts there must not miss the beginning of the first word.
            start, end = max(own[0].start - _LONGEST_WORD / 2, 0), cue.end + _LONGEST_WORD / 2
            text = " ".join(line for each in own for line in each.lines)
            yield Cue(round(start, 3), round(end, 3), [text])
            own = []
