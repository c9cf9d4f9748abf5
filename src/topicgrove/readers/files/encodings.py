"""Decide which encoding turns bytes into text, and tell the user if it is not Unicode.

Windows-1252 gets a warning, because its neighbours such as Windows-1250 look the same. Text that
does not read as Western is refused, and so is UTF-8 with broken bytes.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from charset_normalizer import from_bytes

from topicgrove.errors import InputError, warn

UNDECODED = re.compile("[\udc80-\udcff]")  # What "surrogateescape" makes of a bad byte.
RESAVE = "or save the file as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."

WESTERN = "windows-1252"

_NO_TEXT = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "charmap")
_MARKED = ["utf_16", "utf_32"]  # The library takes these only after a byte-order mark.
_UNMARKED = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_MOST_MESS = 1.0  # The library's own 0.2 is for prose, and refuses tags such as `thé;café;pâté`.
_OTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4,}")  # No Western word has four accents in a row.
_western_files: ContextVar[list[str] | None] = ContextVar("western_files", default=None)


def named_encoding(name: str) -> str:
    """Python's name for what --encoding says."""
    try:
        known = codecs.lookup(name).name
        if known not in _NO_TEXT and "".encode(known) is not None:
            return known.removesuffix("-sig")
    except (LookupError, TypeError, ValueError):
        pass
    raise InputError(
        f"--encoding is {name!r:.60}. Give a name such as utf-8, utf-16, cp1252 or shift_jis."
    )


def detect_encoding(data: bytes, name: str, line: int = 1) -> str:
    """Return the encoding of bytes that start on this line: Unicode, or else Windows-1252.

    The library would take `café` for two characters of UTF-16, so it is offered unmarked UTF-16
    only where there are zeros. It would take UTF-8 with one broken byte for Windows-1252, and so
    spoil every accent, which is why such text is refused.
    """
    is_wide = data.count(0) >= max(2, len(data) / 100)
    text = data.decode(errors="surrogateescape")
    if not (broken := UNDECODED.search(text)) and not is_wide:
        return "utf-8"
    offered = [*_MARKED, *(_UNMARKED if is_wide else ["cp1252"])]
    match = from_bytes(data, cp_isolation=offered, threshold=_MOST_MESS).best()
    if match and match.encoding != "cp1252":
        return match.encoding.replace("_", "-")
    if not broken:
        return "utf-8"  # Whoever reads the lines names the one with a NUL.
    n_broken = len(UNDECODED.findall(text))
    n_sound = len(text) - len(text.encode("ascii", "ignore")) - n_broken
    if match and max(50 * n_sound, 2 * sum(map(len, _OTHER_SCRIPT.findall(data)))) < n_broken:
        return WESTERN
    line += text.count("\n", 0, broken.start())
    if n_sound >= n_broken:
        raise InputError(
            f"{name}, line {line}: this line is not UTF-8, but others are. Mend it, or give "
            "--encoding latin-1 to read every byte as one character."
        )
    raise InputError(
        f"{name}, line {line}: this is not sound text in Unicode or Windows-1252. Give --encoding "
        f"(such as cp1250, cp1251, cp932, gb18030 or mac_roman), {RESAVE}"
    )


def warn_of_western(names: list[str]) -> None:
    """Tell the user that these files were read as Windows-1252, which is only a guess."""
    if (gathered := _western_files.get()) is not None:
        gathered += names
    elif names := list(dict.fromkeys(names)):
        others = f" The same goes for {len(names) - 1:,} more." if names[1:] else ""
        warn(
            f"{names[0]} is not Unicode, and is read as Windows-1252.{others} If letters look "
            "wrong, give --encoding (such as cp1250 or cp1251); if not, --encoding cp1252."
        )


@contextmanager
def one_encoding_warning() -> Iterator[None]:
    """Give a single warning, at the end, for all files in this block that are not Unicode."""
    names: list[str] = []
    token = _western_files.set(names)
    try:
        yield
    finally:
        _western_files.reset(token)
    warn_of_western(names)
