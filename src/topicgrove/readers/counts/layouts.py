"""This package's layouts, the most particular first."""

from collections.abc import Callable
from pathlib import Path

from topicgrove.readers.counts.entries import Parsed
from topicgrove.readers.counts.modes import CountHints, count_mode
from topicgrove.readers.counts.npz import read_npz
from topicgrove.readers.counts.pairs import read_ldac, read_svmlight
from topicgrove.readers.counts.recognition import count_format
from topicgrove.readers.counts.spelled import read_low, read_mallet
from topicgrove.readers.counts.triples import read_matrix_market, read_uci
from topicgrove.readers.layout import Hints, Layout
from topicgrove.readers.table import Table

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


def count_table(parsed: Parsed, name: str, path: Path | None, hints: Hints) -> Table:
    """A table with the one mode `words`."""
    wanted = hints if isinstance(hints, CountHints) else CountHints(hints.encoding)
    mode, details = count_mode(parsed, name, path, wanted)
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


def _layout(name: str) -> Layout:
    def read(path: Path, hints: Hints) -> Table:
        return count_table(PARSERS[name](path, hints.encoding), str(path), path, hints)

    return Layout(name, lambda path: count_format(path) == name, read)


LAYOUTS: tuple[Layout, ...] = tuple(map(_layout, PARSERS))
