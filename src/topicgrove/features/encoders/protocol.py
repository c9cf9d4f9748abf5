"""What the rest of the package needs from an image encoder, whichever runtime runs it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from topicgrove.features.describing import Describer


class Encoder(Describer, Protocol):
    """A describer whose rows are unit vectors. It loads its network when it first needs it.

    It is pickled for a cluster's workers, where it uses the worker's own files and libraries.
    """

    @property
    def side(self) -> int:
        """The number of regions along each side of a picture, or 1 for the whole picture."""

    @property
    def revision(self) -> str | None:
        """The commit on the hub, or None for a folder."""

    @property
    def has_text_side(self) -> bool:
        """Whether it puts texts in the space of its pictures."""

    @property
    def text_key(self) -> str:
        """All that decides a text's vector, apart from the text."""

    def running(self) -> AbstractContextManager[int]:
        """Surround one pass over pictures, and give the number of pictures in a batch."""

    def encode_texts(self, texts: Sequence[str]) -> Iterator[NDArray[np.float32]]:
        """Yield the texts' unit vectors in order, as a matrix for each batch."""


def folder_state(folder: Path) -> str:
    """Return the sizes and times of a folder's files, which change when its weights do."""
    files = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return repr([(name, status.st_size, status.st_mtime_ns) for name, status in files.items()])
