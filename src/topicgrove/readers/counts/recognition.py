"""Tell the format of a count file from its name, or else from its first lines."""

import codecs
import os
import re
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.counts.pairs import NUMBER, PAIRS
from topicgrove.readers.files.lines import open_bytes, unpacked_name

_SUFFIXES = {
    **dict.fromkeys([".ldac", ".lda-c", ".blei"], "ldac"),
    ".uci": "uci",
    **dict.fromkeys([".mm", ".mtx"], "mm"),
    **dict.fromkeys([".svmlight", ".svm", ".libsvm"], "svmlight"),
    ".mallet": "mallet",
    ".low": "low",
    ".npz": "npz",
}
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_HEAD_BYTES, _HEAD_LINES = 1 << 16, 30
_LINE = re.compile(rf"({NUMBER}(?:,{NUMBER})*+)(?:\s++qid:\d++)?(\s{PAIRS.pattern})?", re.ASCII)
_UCI = re.compile(r"(?:\d++\n){3}(?:\d++[ \t]++\d++[ \t]++[\d.]++\n)++", re.ASCII)


def count_format(path: Path) -> str | None:
    name = unpacked_name(path)
    if not os.path.isfile(path) or name.endswith(_TABLES):  # noqa: PTH113 (never raises)
        return None
    if named := _SUFFIXES.get(Path(name).suffix):
        return named
    lines = _head(path)
    if lines and lines[0].lower().startswith("%%matrixmarket"):
        return "mm"
    if name.startswith("docword.") or _UCI.fullmatch("\n".join([*lines, ""])):
        return "uci"
    if paired := _paired([line.partition("#")[0] for line in lines if not line.startswith("#")]):
        return paired
    is_low = len(lines) > 1 and lines[0].isdecimal() and any(map(str.isalpha, lines[1]))
    return "low" if is_low and name.endswith(".dat") else None


def _paired(lines: list[str]) -> str | None:
    """By a majority of lines, so that a damaged one is reported rather than read as a label."""
    matches = [match for match in map(_LINE.fullmatch, lines) if match]
    pairs = [(match[1], n) for match in matches if (n := (match[2] or "").count(":"))]
    if not pairs or 2 * len(matches) <= len(lines):
        return None
    if 2 * sum(start == str(n) for start, n in pairs) >= len(pairs):
        return "ldac"
    return "svmlight"


def _head(path: Path) -> list[str]:
    """The first lines that are not blank. Digits are the same in all encodings but the wide."""
    try:
        with open_bytes(path) as raw:
            data = raw.read(_HEAD_BYTES)
            data += raw.readline(64 * _HEAD_BYTES) if len(data) == _HEAD_BYTES else b""
    except InputError:
        return []
    is_wide = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    lines = data.decode("utf-16" if is_wide else "utf-8-sig", "ignore").splitlines()
    return [line.strip() for line in lines if line.strip()][:_HEAD_LINES]
