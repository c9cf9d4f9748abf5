"""Split written tags: a column at one separator for all its cells, or one value on its own.

A column's separator is the first mark that is in at least a quarter of the cells that hold any mark
or a space. A mark includes its forms in other scripts. Without one, each cell is one tag if lists
are common in the column, or if the table has one tag a row: a quarter or more of its rows share an
id or a picture and differ in this column, and the cells average at most 2.5 words. Otherwise the
separator is the space.
"""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from operator import or_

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

# Each mark, with its forms in other scripts. Of two marks that are both common in a column, the
# later is likelier to be part of a tag.
_MARKS = {";": ";；؛", "|": "|｜", ",": ",，、､،", "\n": "\n\r", "\t": "\t"}
_NEVER_IN_A_TAG = _MARKS[";"] + _MARKS[","][1:] + _MARKS["\n"]
_ANY_MARK = "".join(_MARKS.values())
_SPACES = r"\s"
_QUOTES = ('""', "''", "“”", "„“", "‘’", "«»", "＂＂", "「」", "『』")
_QUOTE = re.compile(f"[{''.join(pair[0] for pair in _QUOTES)}]")
_QUOTED = "|".join(f"{pair[0]}[^{pair}]*{pair[1]}" for pair in _QUOTES)
_PHRASE = re.compile(rf"(?<![^\s{_ANY_MARK}])(?:{_QUOTED})(?![^\s{_ANY_MARK}])")
_STRING = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\s*,?""")
_BARE_LIST = re.compile(r"\[[^][]*\]|\{[^{}:]*\}")
_COMMON = 0.25
_NOTICEABLE = 0.02


def split_tags(text: str, marks: str = _NEVER_IN_A_TAG) -> list[str]:
    """Split one value that has no column to be judged by, such as a photo's keyword.

    By default, semicolons, CJK commas and line breaks divide it, except within quotes. A plain
    comma, a bar and a space do not, so `Berg, Kim` and `Places|Italy` stay whole.
    """
    return [tag for part in _split(text, marks) if (tag := part.strip())]


def parse_lists(cells: list[Cell]) -> list[Cell]:
    """Turn the cells that spell a list, such as `["a", "b"]` or `{a,b}`, into lists.

    `[1]` and `[bold]` may be tags, so the rest of the column decides on those.
    """
    texts = [cell for cell in cells if isinstance(cell, str)]
    bracketed = [text for text in texts if text[0] + text[-1] in ("[]", "()", "{}")]
    is_usual = 2 * len(bracketed) > len(texts)
    lists = {text: _parse_list(text, is_usual) for text in bracketed}
    bare = [text for text, found in lists.items() if found is None and _BARE_LIST.fullmatch(text)]
    if not (is_usual and any("," in text for text in bare)):
        bare = [text for text in bare if "," in text or not text[1:-1]]
    # Such lists' entries need no quotes, as YAML and PostgreSQL write them.
    lists.update((text, split_tags(text[1:-1], _MARKS[","])) for text in bare)
    lists = {text: found for text, found in lists.items() if found is not None}
    return [lists.get(c, c) if isinstance(c, str) else c for c in cells] if lists else cells


def choose_separator(
    cells: Sequence[Cell], column: str, earlier: str | None, is_long: bool = False
) -> str:
    """Return the mark in a quarter or more of the cells that could be split, else the space.

    `column` names the cells for the warning that a close call gets. `earlier` is what a model's
    own source had, which settles a few new cells such as "new york". In a table that `is_long`,
    an item has a row for each of its tags, so spaces divide nothing.
    """
    written = [cell for cell in cells if isinstance(cell, str)]
    n_lists = sum(isinstance(cell, list) for cell in cells)
    texts = [_PHRASE.sub("_", text) if _QUOTE.search(text) else text for text in written]
    marked = {mark: _holding(texts, forms) for mark, forms in _MARKS.items()}
    divisible = len(_holding(texts, _SPACES + _ANY_MARK))
    common = [mark for mark in _MARKS if len(marked[mark]) >= max(1, _COMMON * divisible)]
    if n_lists > len(texts) and not common:
        return LISTS
    if earlier and (earlier in common or not common or earlier not in SEPARATORS.values()):
        return earlier
    # A cell that stands among lists, or in a long table, is one tag.
    is_whole = is_long or n_lists >= max(1, _COMMON * (n_lists + divisible))
    chosen = common[0] if common else "\n" if is_whole else " "
    least = max(1, _NOTICEABLE * divisible)
    if rivals := [mark for mark in _MARKS if mark != chosen and len(marked[mark]) >= least]:
        example = written[texts.index(marked[rivals[0]][0])]
        warn(
            f"{column} is split at each {name_of(chosen)}, but some cells hold a "
            f"{name_of(rivals[0])}, such as {example!r:.60}. Give --tag-separator to settle it."
        )
    elif chosen == " " and 0 < divisible < _COMMON * len(texts) and texts == written:
        warn(
            f"{column} is split at each space, but some cells hold none. If "
            f"{_holding(texts, _SPACES + _ANY_MARK)[0]!r:.60} is one tag, give --tag-separator "
            "comma; if not, --tag-separator space."
        )
    return chosen


def written_tags(cell: Cell, separator: str) -> Sequence[str]:
    """Return a cell's parts, which `tag_of` makes tags of."""
    if not isinstance(cell, str):
        return cell or ()
    if separator not in SEPARATORS.values():
        return cell.split(separator) if separator else [cell]
    if cell.isascii() and separator != "\n" and '"' not in cell and "'" not in cell:
        return cell.split(None if separator == " " else separator)  # This is much quicker.
    return _split(cell, _MARKS.get(separator, _SPACES))


def tag_of(written: str) -> str:
    """Normalise a tag's case, Unicode form and runs of spaces. The result may be empty."""
    return " ".join(normalise(written).split())


def united(rows: Iterable[Sequence[str]]) -> list[str]:
    """Join rows of tags, with each tag as often as in the row that has it most."""
    return list(reduce(or_, map(Counter, rows)).elements())


def commonest_spellings(written: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """Return each tag's commonest spelling, unless that is plain. Ties go by the alphabet."""
    counts: Counter[str] = Counter()
    for text, count in written.items():
        counts[" ".join(unicodedata.normalize("NFC", text).split())] += count
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    best = {tag_of(text): text for text in reversed(ranked)}
    return {tag: (text,) for tag, text in sorted(best.items()) if text != tag}


def name_of(separator: str) -> str:
    return next((name for name, mark in SEPARATORS.items() if mark == separator), repr(separator))


def _split(text: str, marks: str) -> list[str]:
    """Split at any of these marks. A part that is wholly in quotes may hold them."""
    return [quoted[1:-1] or plain for quoted, plain in _parts(marks).findall(text)]


@cache
def _parts(marks: str) -> re.Pattern[str]:
    return re.compile(rf"({_QUOTED})(?= *(?:[{marks}]|$))|([^\s{marks}][^{marks}]*)")


def _holding(texts: list[str], marks: str) -> list[str]:
    return list(filter(re.compile(f"[{marks}]").search, texts))


def _parse_list(text: str, is_usual: bool) -> list[str] | None:
    """Return the list that the text spells in JSON or in Python, if it spells one."""
    if _QUOTE.search(text) or (is_usual and text[0] == "["):
        for parse in (partial(json.loads, parse_int=str, parse_float=str), _from_python):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(value := parse(text), list):
                    return [tag for entry in value if (tag := as_text(entry))]
    return None


def _from_python(text: str) -> object:
    """Read a list, a tuple or a set as pandas saves it, or a NumPy array, which has no commas."""
    with warnings.catch_warnings(action="ignore"):  # Python frowns on a stray backslash.
        return ast.literal_eval("[" + _STRING.sub(r"\1,", text[1:-1]) + "]")
