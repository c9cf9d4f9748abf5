"""Decode a corpus's many small files, each in its own encoding."""

import codecs
import re
from collections import Counter
from pathlib import Path

from topicgrove.data.text import listed, printable
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.encodings import (
    UNDECODED,
    WESTERN,
    detect_encoding,
    named_encoding,
    warn_of_western,
)
from topicgrove.readers.files.lines import decode_text, open_bytes
from topicgrove.readers.table import Hints

MAX_TEXT_BYTES = 50_000_000
MAX_TOTAL_BYTES = 4_000_000_000

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class SmallTexts:
    """A file that cannot be read does not stop the rest, unless the reading is strict."""

    def __init__(self, source: Path, hints: Hints) -> None:
        self._source, self._strict = source, hints.strict
        self._encoding = None if hints.encoding is None else named_encoding(hints.encoding)
        self._encodings: Counter[str] = Counter()
        self._faults: dict[str, str] = {}
        self._western: list[str] = []
        self._total = 0

    def read(self, path: Path, name: str) -> bytes:
        try:
            with open_bytes(path) as raw:
                data = raw.read(1 << 16)  # A read allocates all that it is asked for.
                if len(data) == 1 << 16:
                    data += raw.read(MAX_TEXT_BYTES)
        except InputError as error:
            self.fault(name, str(error))
            return b""
        self.admit(len(data), name)
        return bytes(data)

    def admit(self, size: int, name: str) -> None:
        """Count a file's bytes against the limits."""
        self._total += size
        if size > MAX_TEXT_BYTES:
            raise InputError(
                f"{self._source}: {name!r:.200} has over {MAX_TEXT_BYTES:,} bytes of text. "
                "Split the item into several."
            )
        if self._total > MAX_TOTAL_BYTES:
            raise InputError(
                f"{self._source} has over {MAX_TOTAL_BYTES:,} bytes of text. Read a part of it."
            )

    def decode(self, data: bytes, name: str) -> str:
        """--encoding is for the files that are not evidently Unicode. Where the encoding stays
        unknown, the words that are not UTF-8 are left out."""
        if self._encoding is None and data.isascii() and b"\0" not in data:
            return data.decode()
        place = f"{self._source}, {printable(name)}"
        text = data.decode("utf-8-sig", "surrogateescape")
        is_unicode = data.startswith(_MARKS) or not (data.isascii() or UNDECODED.search(text))
        try:
            encoding = (not is_unicode and self._encoding) or detect_encoding(data, place)
            decoded = decode_text(data, place, encoding)
        except InputError as error:
            self.fault(name, str(error))
            if "\0" in text:
                return ""
            return re.sub(r"\S+", lambda word: "" if UNDECODED.search(word[0]) else word[0], text)
        self._encodings[encoding] += 1
        if encoding == WESTERN:
            self._western.append(place)
        return decoded

    def fault(self, name: str, message: str) -> None:
        if self._strict:
            raise InputError(message)
        self._faults.setdefault(name, message)

    def finish(self) -> tuple[dict[str, str], dict[str, list[str]]]:
        """Warn once of all faults, and return a table's `details` and `skipped`."""
        others = [f"{name} in {n:,}" for name, n in self._encodings.items() if name != "utf-8"]
        details = {"encoding": "; ".join([*sorted(others), "else utf-8"]) if others else "utf-8"}
        warn_of_western(self._western)
        if not self._faults:
            return details, {}
        names = list(self._faults)
        warn(
            f"{self._source}: all or part of {listed(names, 5)} cannot be read, and is left out; "
            f"--strict stops instead. {self._faults[names[0]]}"
        )
        return details, {"unreadable, in whole or in part": names}
