"""Run describers over picture files, on threads and through the cache."""

import hashlib
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import PIL
from numpy.typing import NDArray

from topicgrove.features.pictures import Area, Pixels, decode
from topicgrove.numerics.blas import one_thread
from topicgrove.readers.locations import Pictures, UnreadablePictureError
from topicgrove.storage.cache import DiskCache

T = TypeVar("T")
Descriptors = NDArray[Any]  # Of one picture: rows × the describer's width.

_VERSION = 3  # Raise it whenever decoding or a describer gives other numbers than before.
BATCH = 8


class Describer(Protocol):
    """Turns pictures into rows of numbers: one row per patch, or one for the whole picture."""

    @property
    def key(self) -> str:
        """The cache key: the settings and library versions that decide the numbers."""

    @property
    def area(self) -> Area:
        """The fewest and the most pixels that a picture is scaled to, or its exact size."""

    @property
    def row_type(self) -> np.dtype[Any]:
        """The dtype of one row, such as `np.dtype((np.uint8, 128))`."""

    def describe(self, pictures: Sequence[Pixels]) -> list[Descriptors]:
        """Called from several threads. No picture's result may depend on the others."""


@dataclass
class _Picture:
    """A picture that is being described. The dicts are keyed by a describer's position."""

    cache_keys: dict[int, str] = field(default_factory=dict)
    pixels: dict[int, Pixels] = field(default_factory=dict)  # For those that the cache lacks.
    descriptors: dict[int, Descriptors] = field(default_factory=dict)


def describe_files(
    paths: Sequence[Path],
    describers: Sequence[Describer],
    keep: Callable[[list[Descriptors]], T],
    refuse: Callable[[int, str], None],
    *,
    cache: DiskCache | None,
    n_jobs: int,
    advance: Callable[[int], None],
    batch_size: int = BATCH,
) -> dict[int, T]:
    """Return what `keep` makes of each readable file's descriptors, by the file's position.

    `keep` runs in the workers, so that only a few pictures' descriptors exist at a time. `refuse`
    gets each unreadable file's position and the reason, in a fixed order, in the caller's thread.
    """
    stop, files = threading.Event(), Pictures(paths)

    def work(batch: list[int]) -> tuple[dict[int, T], dict[int, str]]:
        loaded = {at: _load(files, at, describers, cache) for at in batch if not stop.is_set()}
        readable = {at: entry for at, entry in loaded.items() if isinstance(entry, _Picture)}
        for position, describer in enumerate(describers):
            if stop.is_set():
                return {}, {}
            _describe(list(readable.values()), position, describer, cache)
        kept = {
            at: keep([picture.descriptors[position] for position in range(len(describers))])
            for at, picture in readable.items()
        }
        advance(len(batch))
        return kept, {at: entry for at, entry in loaded.items() if isinstance(entry, str)}

    results: dict[int, T] = {}
    pending: deque[Future[tuple[dict[int, T], dict[int, str]]]] = deque()

    def collect(leave: int) -> None:
        while len(pending) > leave:
            kept, reasons = pending.popleft().result()
            results.update(kept)
            for at, reason in reasons.items():
                refuse(at, reason)

    with (
        closing(files),
        quiet_libraries(),
        ThreadPoolExecutor(n_jobs, "describe") as pool,
    ):
        try:
            for start in range(0, len(paths), batch_size):
                pending.append(pool.submit(work, files.order[start : start + batch_size]))
                collect(leave=4 * n_jobs)
            collect(leave=0)
        finally:
            stop.set()  # After Ctrl-C or an error, the workers drop what is left.
    return dict(sorted(results.items()))


def _load(
    files: Pictures, at: int, describers: Sequence[Describer], cache: DiskCache | None
) -> _Picture | str:
    """Take what the cache has, and decode the picture for the rest, once per working size."""
    picture = _Picture()
    decoded: dict[Area, Pixels] = {}
    try:
        with files.open(at) as file:
            content = hashlib.file_digest(file, "sha256").hexdigest() if cache else ""
            if orientation := files.orientation(at):
                content += f" turned {orientation}"
            for position, describer in enumerate(describers):
                key = picture.cache_keys[position] = _cache_key(content, describer)
                if cache and (entry := cache.get(key)):
                    picture.descriptors[position] = np.frombuffer(entry, describer.row_type)
                    continue
                if describer.area not in decoded:
                    decoded[describer.area] = decode(file, describer.area, orientation)
                picture.pixels[position] = decoded[describer.area]
    except (UnreadablePictureError, OSError) as error:
        return str(error)
    return picture


def _describe(
    pictures: list[_Picture], position: int, describer: Describer, cache: DiskCache | None
) -> None:
    """Fill in one describer's descriptors where the cache had none."""
    waiting = [picture for picture in pictures if position in picture.pixels]
    if not waiting:
        return
    described = describer.describe([picture.pixels[position] for picture in waiting])
    for picture, descriptors in zip(waiting, described, strict=True):
        picture.descriptors[position] = descriptors
        if cache:
            cache.put(picture.cache_keys[position], descriptors.tobytes())


def _cache_key(content: str, describer: Describer) -> str:
    parts = (_VERSION, PIL.__version__, describer.key, describer.area, content)
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@contextmanager
def _quiet_and_single_threaded() -> Iterator[None]:
    """Pin the libraries' own threads to one, and mute Pillow's remarks on odd metadata."""
    import cv2

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with one_thread(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")
            yield
    finally:
        cv2.setNumThreads(threads)


class _Settings:
    """Holds the process-wide thread limits. Passes may overlap, and the last one restores them."""

    def __init__(self) -> None:
        self._lock, self._stack, self._passes = threading.Lock(), ExitStack(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._passes:
                self._stack.enter_context(_quiet_and_single_threaded())
            self._passes += 1
        try:
            yield
        finally:
            with self._lock:
                self._passes -= 1
                if not self._passes:
                    self._stack.close()


quiet_libraries = _Settings().held
