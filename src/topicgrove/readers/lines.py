"""Read a text file, gzipped or not, line by line."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError

MAX_LINE_CHARACTERS = 50_000_000
MAX_FILE_CHARACTERS = 4_000_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")  # What "surrogateescape" makes of a bad byte.
_RESAVE = "Save the file as UTF-8 text (in a spreadsheet, as “CSV UTF-8”)."


def text_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Each line with its ending. The file is UTF-8, or UTF-16 with a byte-order mark."""
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(path.open("rb"))
            if raw.peek(2)[:2] == b"\x1f\x8b":
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            text = io.TextIOWrapper(
                raw, encoding or ("utf-16" if wide else "utf-8-sig"), "surrogateescape", ""
            )
            yield from _checked(stack.enter_context(text), path)
    except UnicodeError as error:
        raise InputError(f"{path} is not sound text ({error}). {_RESAVE}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _checked(text: io.TextIOWrapper, path: Path) -> Iterator[str]:
    number = total = 0
    while line := text.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        total += len(line)
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {number}: the line has over {MAX_LINE_CHARACTERS:,} characters. "
                "Split the item into several."
            )
        if total > MAX_FILE_CHARACTERS:
            raise InputError(
                f"{path} has over {MAX_FILE_CHARACTERS:,} characters. Read a part of it."
            )
        if "\0" in line:
            raise InputError(f"{path}, line {number}: a NUL byte is no part of text. {_RESAVE}")
        if not line.isascii() and _UNDECODED.search(line):
            raise InputError(f"{path}, line {number}: this is not UTF-8 text. {_RESAVE}")
        yield line
