"""Make names for files and folders from users' text, which are safe on every system."""

import re
from collections.abc import Callable
from itertools import count
from pathlib import PurePosixPath
from unicodedata import normalize

_UNSAFE = re.compile('[\x00-\x1f\x7f-\x9f<>:"/\\\\|?*\u2028-\u202e\u2066-\u2069\ud800-\udfff]+')
_DEVICES = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?=\s*(\.|$))", re.I)
_MOST_BYTES = 100


def safe_name(text: str) -> str:
    """Return one part of a path, which is neither hidden nor a device of Windows."""
    name = " ".join(_UNSAFE.sub(" ", normalize("NFC", text)).split()).lstrip(". ")
    name = name.encode()[:_MOST_BYTES].decode(errors="ignore").rstrip(". ") or "unnamed"
    return f"_{name}" if _DEVICES.match(name) else name


class Names:
    """Hands out paths that differ from one another even where a disk ignores case."""

    def __init__(self, is_free: Callable[[PurePosixPath], bool]) -> None:
        self._is_free, self._taken = is_free, set[str]()
        self._tried: dict[str, count[int]] = {}

    def new(self, folder: PurePosixPath, text: str, suffix: str = "") -> PurePosixPath:
        stem, suffix = safe_name(text), suffix and f".{safe_name(suffix)[:10]}"
        numbers = self._tried.setdefault(f"{folder}/{stem}{suffix}".casefold(), count(1))
        paths = (folder / f"{stem}{f' ({n})' * (n > 1)}{suffix}" for n in numbers)
        path = next(p for p in paths if str(p).casefold() not in self._taken and self._is_free(p))
        self._taken.add(str(path).casefold())
        return path
