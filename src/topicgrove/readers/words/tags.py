"""Split cells of tags. The separator is decided for a whole column, never for one cell."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from topicgrove.errors import warn
from topicgrove.readers.table import Cell, as_text
from topicgrove.readers.words.tokenizer import normalise

LISTS = ""  # The separator of a column whose cells are lists.
SEPARATORS = {
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "newline": "\n",
    "tab": "\t",
    "space": " ",
}

_MARKS = ";|,\n\t"  # Of two that are both common, the later is likelier to be part of a tag.
_DIVISIBLE = re.compile(f"[ {_MARKS}]")
_COMMON = 0.25
_NOTICEABLE = 0.02
_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*,?""")


def parse_lists(cells: list[Cell]) -> list[Cell]:
    """Turn `["a", "b"]` and `['a', 'b']` into lists, if most of the column is written so."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if 2 * sum(text[0] == "[" and text[-1] == "]" for text in texts) <= len(texts):
        return cells
    return [_parse_list(cell) if isinstance(cell, str) else cell for cell in cells]


def choose_separator(
    cells: Sequence[Cell], column: str, earlier: str | None, is_long: bool = False
) -> str:
    """The mark in a quarter or more of the cells that could be split; else `earlier`, else spaces.

    `column` names it for the warning that a close call gets. `earlier` is what a model's own
    source had, which settles a few new cells such as "new york". In a table that `is_long`, items
    have several rows, so that each cell may well be one tag.
    """
    texts = [cell for cell in cells if isinstance(cell, str)]
    if 2 * len(texts) < sum(cell is not None for cell in cells):
        return LISTS
    marked = {mark: sum(mark in text for text in texts) for mark in _MARKS}
    divisible = sum(map(bool, map(_DIVISIBLE.search, texts)))
    common = [mark for mark in _MARKS if marked[mark] >= max(1, _COMMON * divisible)]
    if earlier and (earlier in common or not common or earlier not in f" {_MARKS}"):
        return earlier
    chosen = common[0] if common else " "
    rivals = [
        mark
        for mark in _MARKS
        if mark != chosen and marked[mark] >= max(1, _NOTICEABLE * divisible)
    ]
    if rivals:
        example = next(text for text in texts if rivals[0] in text)
        warn(
            f"{column} is split at each {name_of(chosen)}, but some cells hold a "
            f"{name_of(rivals[0])}, such as {example!r:.60}. Give --tag-separator to settle it."
        )
    elif chosen == " " and 0 < divisible < (1 if is_long else _COMMON) * len(texts):
        example = next(text for text in texts if len(text.split()) > 1 or text == texts[-1])
        warn(
            f"{column} is split at each space, but some cells hold none. If {example!r:.60} is one "
            "tag, give --tag-separator comma; if not, --tag-separator space."
        )
    return chosen


def written_tags(cell: Cell, separator: str) -> Sequence[str]:
    """A cell's parts, which `tag_of` makes tags of."""
    if not isinstance(cell, str):
        return cell or ()
    return [cell] if separator == LISTS else cell.split(None if separator == " " else separator)


def tag_of(written: str) -> str:
    """As typed, apart from case, Unicode normalisation and runs of spaces. It may be empty."""
    return " ".join(normalise(written).split())


def united(rows: Iterable[Sequence[str]]) -> list[str]:
    """Each tag as often as the row that has it most."""
    counts: Counter[str] = Counter()
    for tags in rows:
        counts |= Counter(tags)
    return list(counts.elements())


def commonest_spellings(written: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """For the tags that are mostly not written in their plain form. Ties go by the alphabet."""
    counts: Counter[str] = Counter()
    for text, count in written.items():
        counts[" ".join(unicodedata.normalize("NFC", text).split())] += count
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    best = {tag_of(text): text for text in reversed(ranked)}
    return {tag: (text,) for tag, text in sorted(best.items()) if text != tag}


def name_of(separator: str) -> str:
    return next((name for name, mark in SEPARATORS.items() if mark == separator), repr(separator))


def _parse_list(text: str) -> Cell:
    """The list that the text spells, or the text itself: `[bold]` is a tag."""
    for parse in (_from_json, _from_python):
        try:
            value = parse(text)
            if isinstance(value, list):
                return [tag for entry in value if (tag := as_text(entry))]
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return text


def _from_json(text: str) -> object:
    return json.loads(text, parse_int=str, parse_float=str)


def _from_python(text: str) -> object:
    """As pandas saves a list or, without the commas, a NumPy array."""
    with warnings.catch_warnings(action="ignore"):  # Python frowns on a stray backslash.
        return ast.literal_eval(_QUOTED.sub(r"\1,", text))
