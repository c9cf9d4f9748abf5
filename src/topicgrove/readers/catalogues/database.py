"""Read a program's SQLite file without locking it, changing it or writing beside it.

The file and its journal are copied to a temporary folder, which needs room for them.
"""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from topicgrove.errors import InputError
from topicgrove.readers.stamps import stamp
from topicgrove.storage.inputs import protect, record

_JOURNALS = ("-wal", "-journal")
_ATTEMPTS, _PAUSE = 5, 0.5  # Seconds.


def is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


@contextmanager
def snapshot(path: Path, program: str, table: str, cure: str) -> Iterator[sqlite3.Connection]:
    """Open a private copy, since SQLite writes beside a file that it only reads, or waits for it.

    A catalogue of the `program` has the `table`, and `cure` tells the user which file that is.
    """
    real = record(path).resolve()
    protect(f"{real}{suffix}" for suffix in (*_JOURNALS, "-shm"))
    try:
        with (
            TemporaryDirectory() as folder,
            closing(sqlite3.connect(_copy(real, Path(folder), program))) as database,
        ):
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = sqlite3.Row
            query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
            if not database.execute(query, [table]).fetchall():
                raise InputError(f"{path} is a database, but no catalogue of {program}. {cure}")
            yield database
    except OSError as error:
        raise InputError(
            f"Cannot copy {path} to a temporary folder: {error.strerror or error}. Check its "
            f"permissions and the free space, or close {program}."
        ) from None
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot read {path}: {error}. It is damaged, or from an unknown version of {program}. "
            f"Let {program} check it, give a backup, or give the folder of photos."
        ) from None


def _copy(path: Path, folder: Path, program: str) -> Path:
    """Copy the file with its journals, until none of them has changed meanwhile."""

    def stamps() -> list[int]:
        return [stamp(path.parent, [path.name + suffix]) for suffix in ("", *_JOURNALS)]

    for _ in range(_ATTEMPTS):
        before = stamps()
        shutil.copyfile(path, folder / "copy")
        for suffix in _JOURNALS:
            (journal := folder / f"copy{suffix}").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", journal)
        if stamps() == before:
            return folder / "copy"
        time.sleep(_PAUSE)
    raise InputError(f"{path} keeps changing. Try again when {program} is idle, or close it.")
