"""Tell the format of a file of counts, and read it as a table with one mode."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from topicgrove.readers.counts.entries import Parsed
from topicgrove.readers.counts.modes import count_mode
from topicgrove.readers.counts.npz import read_npz
from topicgrove.readers.counts.pairs import NUMBER, PAIRS, read_ldac, read_svmlight
from topicgrove.readers.counts.spelled import read_low, read_mallet
from topicgrove.readers.counts.triples import read_matrix_market, read_uci
from topicgrove.readers.files.lines import first_lines, unpacked_name
from topicgrove.readers.table import Hints, Table

DEFAULT_NAME = "words"

PARSERS: dict[str, Callable[[Path, str | None], Parsed]] = {
    "ldac": read_ldac,
    "uci": read_uci,
    "mm": read_matrix_market,
    "svmlight": read_svmlight,
    "mallet": read_mallet,
    "low": read_low,
    "npz": read_npz,
}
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
    """Return a count file's format, told by its name or else by its first lines."""
    name = unpacked_name(path)
    if not os.path.isfile(path) or name.endswith(_TABLES):  # noqa: PTH113 (never raises)
        return None
    if named := _SUFFIXES.get(Path(name).suffix):
        return named
    lines = [line.strip() for line in first_lines(path, _HEAD_BYTES)[:_HEAD_LINES]]
    if lines and lines[0].lower().startswith("%%matrixmarket"):
        return "mm"
    if name.startswith("docword.") or _UCI.fullmatch("\n".join([*lines, ""])):
        return "uci"
    if paired := _paired([line.partition("#")[0] for line in lines if not line.startswith("#")]):
        return paired
    is_low = len(lines) > 1 and lines[0].isdecimal() and any(map(str.isalpha, lines[1]))
    return "low" if is_low and name.endswith(".dat") else None


def read_counts(name: str, path: Path, hints: Hints) -> Table:
    """Read a file of counts in the format `name`, which is one of `PARSERS`."""
    return count_table(PARSERS[name](path, hints.encoding), str(path), path, hints)


def count_table(parsed: Parsed, name: str, path: Path | None, hints: Hints) -> Table:
    """Return a table with the one mode `words`."""
    mode, details = count_mode(parsed, name, path, hints)
    columns = list(parsed.columns.values())
    return Table(
        name,
        path.parent if path else Path(),
        list(parsed.columns),
        columns.__getitem__,
        parsed.lines or range(parsed.first_id, len(mode) + parsed.first_id),
        unit="line" if parsed.lines else "row",
        details=details,
        modes={DEFAULT_NAME: mode},
    )


def _paired(lines: list[str]) -> str | None:
    """Tell LDA-C from svmlight by majority, so that a damaged line is reported, not misread."""
    matches = [match for match in map(_LINE.fullmatch, lines) if match]
    pairs = [(match[1], n) for match in matches if (n := (match[2] or "").count(":"))]
    if not pairs or 2 * len(matches) <= len(lines):
        return None
    if 2 * sum(start == str(n) for start, n in pairs) >= len(pairs):
        return "ldac"
    return "svmlight"
