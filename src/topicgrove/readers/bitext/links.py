"""Word links in the Pharaoh format: `0-1` is sure, and `0?1` or `0p1` is possible."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from topicgrove.data.bitext import Bitext
from topicgrove.errors import InputError
from topicgrove.readers.bitext.pairs import is_ordered
from topicgrove.readers.files.lines import counted_lines, input_name
from topicgrove.readers.files.paths import is_path

_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})")
_PLACES = "first, last, or a file with the number of each one's line, counted from 0"


class PairLinks(NamedTuple):
    sure: set[tuple[int, int]]
    possible: set[tuple[int, int]]  # The sure ones too.


@dataclass(frozen=True)
class Gold:
    """People's links for some pairs: `links[n]` belongs to the pair `rows[n]`."""

    name: str
    links: list[PairLinks]
    rows: list[int]

    def check_against(self, bitext: Bitext) -> None:
        """Refuse a link to a token that is not there."""
        lengths = bitext.source.lengths, bitext.target.lengths
        for line, (links, row) in enumerate(zip(self.links, self.rows, strict=True), 1):
            sources, targets = lengths[0][row], lengths[1][row]
            for i, j in sorted(links.possible):
                if i >= sources or j >= targets:
                    raise InputError(
                        f"{self.name}, line {line}: the link {i}-{j} lies outside line {row + 1} "
                        f"of {bitext.name}, which has {sources} and {targets} tokens. Links count "
                        "from 0, with the source first, and so do the numbers of --gold-lines."
                    )


def read_gold(gold: Any, n_pairs: int, lines: Any = None, encoding: str | None = None) -> Gold:
    """`lines` says which of the pairs the gold belongs to, if not to all."""
    name, links = read_links(gold, "gold", encoding)
    if not any(each.sure for each in links):
        raise InputError(f"{name} has no sure link, so recall has no meaning. Write them as 0-0.")
    if len(links) > n_pairs or (len(links) < n_pairs and lines is None):
        cure = f"Say where its pairs lie with --gold-lines (`lines`): {_PLACES}."
        raise InputError(
            f"{name} has {len(links):,} lines, but there are {n_pairs:,} pairs. "
            + (cure if len(links) < n_pairs else "Give at most one line of links for each pair.")
        )
    if lines is None or (isinstance(lines, str) and lines in ("first", "last")):
        first = n_pairs - len(links) if lines == "last" else 0
        return Gold(name, links, list(range(first, first + len(links))))
    where, rows = _rows(lines, n_pairs, encoding)
    if len(rows) != len(links):
        raise InputError(
            f"{where} has {len(rows):,} numbers, but {name} has {len(links):,} lines. Give one "
            "number for each of them."
        )
    return Gold(name, links, rows)


def read_links(source: Any, role: str, encoding: str | None = None) -> tuple[str, list[PairLinks]]:
    """The name for messages, and the links on each line of a file or of a list of strings."""
    name, lines = _entries(source, role, encoding)
    return name, [_parsed(line, f"{name}, line {at}") for at, line in enumerate(lines, 1)]


def _parsed(line: Any, place: str) -> PairLinks:
    if not isinstance(line, str):
        raise InputError(f'{place} is {line!r:.60}. Give a string such as "0-0 1-2".')
    links = PairLinks(set(), set())
    for word in line.split():
        if not (match := _LINK.fullmatch(word)):
            raise InputError(
                f"{place}: {word!r:.40} is no link. Write a sure link as 0-1, and a possible one "
                "as 0?1 or 0p1."
            )
        link = int(match[1]), int(match[3])
        links.possible.add(link)
        if match[2] == "-":
            links.sure.add(link)
    return links


def _rows(lines: Any, n_pairs: int, encoding: str | None) -> tuple[str, list[int]]:
    if isinstance(lines, str) and lines.isalnum() and not os.path.exists(lines):  # noqa: PTH110
        raise InputError(f"--gold-lines (`lines`) is {lines!r:.60}. Give {_PLACES}.")
    name, entries = _entries(lines, "lines", encoding)
    rows: dict[int, None] = {}
    for at, entry in enumerate(entries, 1):
        text = str(entry).strip() if isinstance(entry, str | Integral) else repr(entry)
        if not text:
            continue
        if not re.fullmatch("[0-9]{1,18}", text) or int(text) >= n_pairs or int(text) in rows:
            raise InputError(
                f"{name}, line {at}: {text!r:.40} is no number from 0 to {n_pairs - 1}, or "
                "stands twice. Give each gold pair's line, counted from 0."
            )
        rows[int(text)] = None
    return name, list(rows)


def _entries(source: Any, role: str, encoding: str | None) -> tuple[str, Iterator[Any]]:
    if is_path(source):
        return input_name(source), counted_lines(source, encoding)
    if not is_ordered(source):
        raise InputError(f"`{role}` is {source!r:.60}. Give a path, or a list of its lines.")
    return f"`{role}`", iter(source)
