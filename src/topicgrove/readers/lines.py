"""Read a text file, packed or not, line by line."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.encodings import RESAVE, UNDECODED, detect_encoding, named_encoding
from topicgrove.readers.paths import expanded
from topicgrove.storage.atomic import StrPath

STANDARD_INPUT = "-"
MAX_LINE_CHARACTERS = 50_000_000
MAX_FILE_CHARACTERS = 4_000_000_000
MAX_WHOLE_BYTES = 1_000_000_000  # Of a file that is read in one piece, unpacked.

_PACKED = re.compile(rb"(\x1f\x8b)|(BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(\xfd7zXZ\0)")
_CHUNK = 1 << 20


def unpacked_name(path: Path) -> str:
    """The file's name in lower case, without .gz, .bz2 or .xz."""
    return re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())


@contextmanager
def open_bytes(path: Path, descriptor: int | None = None) -> Iterator[Any]:
    """The file's unpacked bytes. A failure to read them becomes an InputError.

    With the `descriptor` of an open file, `path` is only its name in messages.
    """
    file = path if descriptor is None else descriptor
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(open(file, "rb", closefd=file is path))  # noqa: PTH123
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
        return detect_encoding(_chunks(raw), str(path))


def text_lines(path: Path, encoding: str | None = None) -> Generator[str, None, None]:
    """Each line with its ending, and without a byte-order mark."""
    encoding = file_encoding(path, encoding)
    with open_bytes(path) as raw:
        yield from _decoded(raw, str(path), encoding)


def input_name(file: StrPath) -> str:
    """What messages call a file that may be standard input."""
    return "standard input" if file == STANDARD_INPUT else str(file)


def counted_lines(file: StrPath, encoding: str | None = None) -> Iterator[str]:
    """Lines as `wc -l` counts them, for files that must match line by line. "-" is standard input.

    A lone carriage return ends a line only in a file without any line feed.
    """
    lines = _piped(encoding) if file == STANDARD_INPUT else text_lines(expanded(file), encoding)
    pieces: list[str] = []
    has_feeds = False
    for line in lines:
        if line[-1] == "\n":
            yield "".join([*pieces, line]) if pieces else line
            pieces, has_feeds = [], True
        else:
            pieces.append(line)
    yield from ["".join(pieces)] if pieces and has_feeds else pieces


def _piped(encoding: str | None) -> Iterator[str]:
    name = input_name(STANDARD_INPUT)
    if sys.stdin is None:
        raise InputError("Standard input is closed. Give a file in place of -.")
    with open_bytes(Path(name), sys.stdin.fileno()) as raw:
        yield from _decoded(raw, name, encoding or "utf-8")


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """A small file's text, by the same rules. `name` is for messages."""
    if encoding is None:
        encoding = detect_encoding([data], name)
    return "".join(_decoded(io.BytesIO(data), name, encoding))


def whole_bytes(path: Path) -> bytes:
    """For a format that cannot be read piece by piece. It is measured before it is held."""
    with open_bytes(path) as raw:
        size = 0
        while size <= MAX_WHOLE_BYTES and (chunk := raw.read(_CHUNK)):
            size += len(chunk)
        if size > MAX_WHOLE_BYTES:
            raise InputError(
                f"{path} has over {MAX_WHOLE_BYTES:,} bytes when unpacked. Split it into shards, "
                "or save it as JSON Lines or CSV."
            )
        raw.seek(0)
        return raw.read(size)


def whole_text(path: Path, encoding: str) -> str:
    """For a format whose one line may be the whole file."""
    try:
        return whole_bytes(path).decode(named_encoding(encoding)).removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not sound text ({error}). Give --encoding its true encoding, {RESAVE}"
        ) from None


def _chunks(raw: Any) -> Iterator[bytes]:
    """They stop where reading the lines is sure to."""
    total = unbroken = 0
    while total <= MAX_FILE_CHARACTERS and (chunk := raw.read(_CHUNK)):
        yield chunk
        total += len(chunk)
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        if unbroken > 4 * MAX_LINE_CHARACTERS:
            return


def _decoded(raw: Any, name: str, encoding: str) -> Iterator[str]:
    cure = f"Give --encoding its true encoding, {RESAVE}"
    number = total = 0
    try:
        with io.TextIOWrapper(raw, named_encoding(encoding), "surrogateescape", "") as text:
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                total += len(line)
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}, line {number}: the line has over {MAX_LINE_CHARACTERS:,} "
                        "characters. Split the item into several."
                    )
                if total > MAX_FILE_CHARACTERS:
                    raise InputError(
                        f"{name} has over {MAX_FILE_CHARACTERS:,} characters. Read a part of it."
                    )
                if "\0" in line:
                    raise InputError(f"{name}, line {number}: a NUL is no part of text. {cure}")
                if not line.isascii():
                    if UNDECODED.search(line):
                        raise InputError(f"{name}, line {number}: this is not {encoding}. {cure}")
                    # Files that were joined have a mark in the middle.
                    if not (line := line.lstrip("\ufeff")):
                        continue
                yield line
    except UnicodeError as error:
        raise InputError(f"{name} is not sound text ({error}). {cure}") from None
