"""Choose a table's rows, give them their ids, and join the rows that share one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.items.roles import Roles
from topicgrove.readers.table import Cell, Table, as_text
from topicgrove.readers.words.texts import Text

T = TypeVar("T")

_MEAN_WORDS_OF_A_TAG = 2.5  # At most.


@dataclass(frozen=True)
class Groups:
    """Which of the chosen rows make each item. Positions count the chosen rows."""

    ids: tuple[str, ...]
    firsts: Sequence[int]  # The position of each item's first row.
    several: dict[int, list[int]]  # All positions, for the items that have more than one.

    def join(self, values: Sequence[T], merge: Callable[[list[T]], T]) -> Sequence[T]:
        """Merge a value for each chosen row into one for each item."""
        if not self.several:
            return values
        joined = [values[at] for at in self.firsts]
        for item, positions in self.several.items():
            joined[item] = merge([values[at] for at in positions])
        return joined

    def differing(self, cells: Sequence[Cell]) -> int:
        """Count the rows of the items whose rows do not all say the same in this column."""
        return sum(
            len(positions)
            for positions in self.several.values()
            if len({str(cells[at]) for at in positions if cells[at]}) > 1
        )

    def has_one_tag_a_row(self, cells: Sequence[Cell]) -> bool:
        """Tell whether many rows are there to add a tag to an item, and no cell is long."""
        if not self.several or 4 * self.differing(cells) < len(cells):
            return False
        lengths = [len(cell.split()) for cell in cells if isinstance(cell, str)]
        return 0 < sum(lengths) <= _MEAN_WORDS_OF_A_TAG * len(lengths)


def group_rows(
    table: Table, rows: Sequence[int], roles: Roles, paths: Sequence[str | None] | None
) -> Groups:
    """Group rows by the id column, else the picture, else their number from 0 before --where."""
    given = table.texts(roles.id) if roles.id else None
    if given is None and paths is None:
        return Groups(tuple(str(table.first_row + row) for row in rows), range(len(rows)), {})
    named = list(filter(None, table.names))
    names = table.names if paths and len(set(named)) == len(named) else ()
    ids = [""] * len(rows)
    for column in filter(None, (given, names, paths)):
        ids = [name or column[row] or "" for name, row in zip(ids, rows, strict=True)]
    if given and not all(ids):
        raise InputError(
            f"{table.place(rows[ids.index('')])}: the id is empty. Fill it in, or give "
            f"{table.option('id')} another column."
        )
    ids = [name or str(table.first_row + row) for name, row in zip(ids, rows, strict=True)]
    if len(set(ids)) == len(ids):
        return Groups(tuple(ids), range(len(rows)), {})
    positions: dict[str, list[int]] = defaultdict(list)
    for at, name in enumerate(ids):
        positions[name].append(at)
    several = {item: own for item, own in enumerate(positions.values()) if len(own) > 1}
    return Groups(tuple(positions), [own[0] for own in positions.values()], several)


def pick(values: Sequence[T], rows: Sequence[int]) -> Sequence[T]:
    """`rows` ascend, so as many as there are values are all of them."""
    return values if len(rows) == len(values) else [values[row] for row in rows]


def first_given(values: list[T]) -> T:
    return next((value for value in values if as_text(value)), values[0])


def all_texts(texts: list[Text]) -> Text:
    """A caption that stands on each row of its picture counts once."""
    if ready := [text for text in texts if isinstance(text, tuple)]:
        return tuple(word for words in dict.fromkeys(ready) for word in words)
    lists = ([text] if isinstance(text, str) else text or () for text in texts)
    return list(dict.fromkeys(text for entries in lists for text in entries)) or None


def check_repeats(
    table: Table,
    rows: Sequence[int],
    groups: Groups,
    paths: Sequence[str | None] | None,
    is_long: bool,
) -> None:
    """Rows of one picture are surely one item, and so are those of a table that `is_long`, with a
    row for each tag. Other rows may share an id by accident."""
    splits = table.texts("split") if groups.several and table.has("split") else None
    doubtful, leaks = [], []
    for item, positions in groups.several.items():
        own = [rows[at] for at in positions]
        pictures = {row: path for row in own if paths and (path := paths[row])}
        marks = pictures or {row: split for row in own if splits and (split := splits[row])}
        first = next(iter(marks), own[0])
        other = next((row for row in marks if marks[row] != marks[first]), None)
        if other is not None or table.modes:
            what = "counts" if other is None else "picture" if pictures else "split"
            raise InputError(
                f"{table.place(own[-1] if other is None else other)}: the id "
                f"{groups.ids[item]!r:.200} is also on {table.unit} {table.lines[first]}, with "
                f"{'its own' if other is None else 'another'} {what}. Name a column of different "
                "ids with --id, or keep some of the rows with --where."
            )
        if pictures and splits and len({splits[row] for row in own} - {None, ""}) > 1:
            leaks.append(groups.ids[item])
        if not (pictures or is_long):
            doubtful.append((groups.ids[item], own))
    if leaks:
        warn(
            f"{table.source}: these pictures are listed in more than one split, which is a leak: "
            f"{listed(leaks, 5)}. Each is read once, in its first split. Remove its other rows."
        )
    if doubtful:
        name, own = doubtful[0]
        warn(
            f"{table.place(own[1])}: the id {name!r:.200} is also on {table.unit} "
            f"{table.lines[own[0]]}. Rows with one id are joined into one item ({len(doubtful):,} "
            "such in all). To keep them apart, name a column of different ids with "
            f"{table.option('id')}."
        )


def select_rows(table: Table, where: Mapping[str, Any], is_part: bool = False) -> Sequence[int]:
    """Return the rows that hold, in each of these columns, the value or one of the values."""
    rows: Sequence[int] = range(len(table))
    for done, (name, value) in enumerate(where.items()):
        table.require(name, "where")
        several = isinstance(value, Iterable) and not isinstance(value, str)
        try:
            wanted = [as_text(entry) for entry in (value if several else [value])]
        except TypeError:
            raise InputError(
                f"--where {name} is {value!r:.60}. Give a value or a list of values."
            ) from None
        texts, choices = table.texts(name), set(wanted)
        kept = [row for row in rows if texts[row] in choices]
        if not (kept or is_part):
            held = list(dict.fromkeys(texts[row] or "" for row in rows))
            raise InputError(
                f"No row of {table.source} has {name}={' or '.join(w or '' for w in wanted)}"
                f"{' and meets the other conditions' if done else ''}. "
                f"Give --where one of {listed(held, 10)}."
            )
        rows = kept
    return rows
