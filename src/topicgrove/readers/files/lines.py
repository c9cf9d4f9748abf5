"""Read a text file, packed or not, line by line."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.files.encodings import (
    RESAVE,
    UNDECODED,
    WESTERN,
    detect_encoding,
    named_encoding,
    warn_of_western,
)
from topicgrove.readers.files.paths import expanded
from topicgrove.storage.inputs import record
from topicgrove.storage.paths import StrPath

STANDARD_INPUT = "-"
MAX_LINE_CHARACTERS = 50_000_000
MAX_FILE_CHARACTERS = 4_000_000_000
MAX_WHOLE_BYTES = 1_000_000_000  # Of a file that is read in one piece, unpacked.

_PACKED = re.compile(rb"(\x1f\x8b)|(BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(\xfd7zXZ\0)")
CHUNK = 1 << 20
_CURE = f"Give --encoding its true encoding, {RESAVE}"


def unpacked_name(path: Path) -> str:
    """Return the file's name in lower case, without .gz, .bz2 or .xz."""
    return re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())


@contextmanager
def open_bytes(path: Path, descriptor: int | None = None) -> Iterator[Any]:
    """Yield the file's unpacked bytes. A failure to read them becomes an InputError.

    With the `descriptor` of an open file, `path` is only its name in messages.
    """
    file = record(path) if descriptor is None else descriptor
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(open(file, "rb", closefd=descriptor is None))
            if packed := _PACKED.match(raw.peek(10)):
                library: Any = (gzip, bz2, lzma)[(packed.lastindex or 1) - 1]
                raw = stack.enter_context(library.open(raw))
            yield raw
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {path}: {reason}. Check the path.") from None
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from None


def file_encoding(path: Path, encoding: str | None = None) -> str:
    """The encoding that `text_lines` uses. Pass it on, and the file is not examined again."""
    if encoding is not None:
        named_encoding(encoding)
        return encoding
    if not path.is_file():  # A pipe can be read only once.
        return "utf-8"
    with open_bytes(path) as raw:
        sample, line = _sample(raw, str(path))
    return _announced(sample, str(path), line)


def text_lines(path: Path, encoding: str | None = None) -> Generator[str, None, None]:
    """Yield each line with its ending, and without a byte-order mark."""
    encoding = file_encoding(path, encoding)
    with open_bytes(path) as raw:
        yield from _decoded(raw, str(path), encoding)


def first_lines(path: Path, size: int) -> list[str]:
    """A rough look at the lines that start in a file's first bytes, for telling its layout only.

    Blank lines are left out, and so is whatever cannot be read.
    """
    data = b""
    with suppress(InputError, OSError):
        if path.is_file():
            with open_bytes(path) as raw:
                data = raw.read(size) + raw.readline(64 * size)
    is_wide = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "ignore").replace("\0", "")
    return list(filter(str.strip, text.splitlines()))


def input_name(file: StrPath) -> str:
    """Return what messages call a file that may be standard input."""
    return "standard input" if file == STANDARD_INPUT else str(file)


def counted_lines(file: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Lines as `wc -l` counts them, without the line feed. "-" is standard input.

    A lone carriage return ends a line only in a file without any line feed.
    """
    if file != STANDARD_INPUT:
        path = expanded(file)
        opened, encoding = open_bytes(path), file_encoding(path, encoding)
    elif sys.stdin is None:
        raise InputError("Standard input is closed. Give a file in place of -.")
    else:
        opened = open_bytes(Path(input_name(file)), sys.stdin.fileno())
        encoding = encoding or "utf-8"
    with opened as raw:
        yield from _decoded(raw, input_name(file), encoding, counted=True)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return a small file's text, by the same rules. `name` is for messages."""
    if encoding is None:
        encoding = _announced(data, name)
    return "".join(_decoded(io.BytesIO(data), name, encoding))


def whole_bytes(path: Path) -> bytes:
    """Return all of a file's unpacked bytes, which are measured before they are held."""
    with open_bytes(path) as raw:
        size = 0
        while size <= MAX_WHOLE_BYTES and (chunk := raw.read(CHUNK)):
            size += len(chunk)
        if size > MAX_WHOLE_BYTES:
            raise InputError(
                f"{path} has over {MAX_WHOLE_BYTES:,} bytes when unpacked. Split it into shards, "
                "or save it as JSON Lines or CSV."
            )
        raw.seek(0)
        return raw.read(size)


def whole_text(path: Path, encoding: str) -> str:
    """Return all of a file's text, for a format whose one line may be the whole file."""
    try:
        return whole_bytes(path).decode(named_encoding(encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(f"{path} is not sound text ({error}). {_CURE}") from None


def _announced(data: bytes, name: str, line: int = 1) -> str:
    if (encoding := detect_encoding(data, name, line)) == WESTERN:
        warn_of_western([name])
    return encoding


def _sample(raw: Any, name: str) -> tuple[bytes, int]:
    """Return the part of a file that decides its encoding, and the line where it starts.

    That is its start if it holds zeros, as UTF-16 does, and otherwise the first piece that is not
    UTF-8, with some of the text beyond ASCII that came before. The limits are checked on the way.
    """
    if b"\0" in (chunk := raw.read(CHUNK)):
        # The end must not cut a surrogate pair in two, in either byte order.
        return chunk + raw.read(2 if re.search(rb"[\xd8-\xdb]", chunk[-2:]) else 0), 1
    decoder = codecs.getincrementaldecoder("utf-8")()
    total, line, earlier = 0, 1, ""
    try:
        while chunk:
            text = decoder.decode(chunk)
            earlier = earlier if text.isascii() else text
            _check_total(total := total + len(text), name)
            line += chunk.count(b"\n")
            chunk = raw.read(CHUNK)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return earlier.encode() + error.object, line - earlier.count("\n")
    return b"", 1


def _decoded(raw: Any, name: str, encoding: str, *, counted: bool = False) -> Iterator[str]:
    """Lines as `text_lines` or `counted_lines` gives them. Whole blocks are quicker to check."""
    number = total = 0
    codec, newline = named_encoding(encoding), "\n" if counted else ""
    try:
        with io.TextIOWrapper(raw, codec, "surrogateescape", newline) as text:
            while block := text.read(CHUNK) + text.readline(MAX_LINE_CHARACTERS + 1):
                total += len(block)
                is_whole = not number and len(block) <= MAX_LINE_CHARACTERS
                lines = _split(block, counted, is_whole)
                if _is_doubtful(block, total):
                    for at, line in enumerate(lines, number + 1):
                        _check_line(line, at, total, name, encoding)
                        yield line
                else:
                    yield from lines
                number += len(lines)
    except UnicodeError as error:
        raise InputError(f"{name} is not sound text ({error}). {_CURE}") from None


def _split(block: str, counted: bool, is_whole: bool) -> list[str]:
    if "\ufeff" in block:  # Files that were joined have a mark in the middle.
        block = re.sub("(?<![^\r\n])\ufeff+", "", block)
    if not counted:
        return io.StringIO(block, newline="").readlines()
    lines = block.split("\r" if is_whole and "\n" not in block else "\n")
    return lines if lines[-1] else lines[:-1]


def _is_doubtful(text: str, total: int) -> bool:
    return (
        len(text) > MAX_LINE_CHARACTERS
        or total > MAX_FILE_CHARACTERS
        or "\0" in text
        or not (text.isascii() or UNDECODED.search(text) is None)
    )


def _check_total(total: int, name: str) -> None:
    if total > MAX_FILE_CHARACTERS:
        raise InputError(f"{name} has over {MAX_FILE_CHARACTERS:,} characters. Read a part of it.")


def _check_line(line: str, number: int, total: int, name: str, encoding: str) -> None:
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(
            f"{name}, line {number}: the line has over {MAX_LINE_CHARACTERS:,} characters. "
            "Split the item into several."
        )
    _check_total(total, name)
    if "\0" in line:
        raise InputError(f"{name}, line {number}: a NUL is no part of text. {_CURE}")
    if UNDECODED.search(line):
        raise InputError(f"{name}, line {number}: this is not {encoding}. {_CURE}")
