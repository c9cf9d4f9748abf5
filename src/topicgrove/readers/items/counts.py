"""`--counts` and `--vocabulary`: open a source together with counts for its rows."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.counts.entries import Parsed
from topicgrove.readers.counts.layouts import DEFAULT_NAME, PARSERS, count_format, count_table
from topicgrove.readers.files.paths import expanded, is_path
from topicgrove.readers.formats import open_table
from topicgrove.readers.matrices import checked_counts
from topicgrove.readers.table import Hints, Table


def open_with_counts(
    source: Any,
    layout: str | None,
    hints: Hints,
    counts: Any,
    vocabulary: Any,
    earlier: Collection | None,
) -> Table:
    """The source with a mode for each entry of `counts`. Without one, the first gives the rows."""
    given, words = _by_name(counts, "counts"), _by_name(vocabulary, "vocabulary")
    if source is None and not given:
        raise InputError("There is nothing to read. Give a SOURCE, or --counts FILE.")
    is_counts = _is_count_file(source, layout)
    if is_counts and DEFAULT_NAME in given:
        raise InputError(
            f"{source} is the mode {DEFAULT_NAME!r} already. Give the other counts another name: "
            "--counts NAME=FILE."
        )
    asked = [DEFAULT_NAME] * is_counts + list(given)
    names = _mode_names(asked, earlier)
    words = _vocabularies(words, names)
    table = None
    if source is not None:
        own = words.get(DEFAULT_NAME) if is_counts else None
        table = open_table(source, layout, replace(hints, vocabulary=own))
        if is_counts:
            table = replace(table, modes={names[DEFAULT_NAME]: table.modes[DEFAULT_NAME]})
    for name, value in given.items():
        named = layout if source is None else None
        part = _open(value, name, named, replace(hints, vocabulary=words.get(name)))
        table = _joined(table, part, names[name], takes_columns=source is None)
    assert table is not None
    return table


def _by_name(given: Any, keyword: str) -> dict[str, Any]:
    if given is None or not isinstance(given, Mapping):
        return {} if given is None else {DEFAULT_NAME: given}
    if not all(isinstance(name, str) and name for name in given):
        raise InputError(f"`{keyword}` must name each mode with a string.")
    return dict(given)


def _is_count_file(source: Any, layout: Any) -> bool:
    if not is_path(source):
        return False
    return (count_format(expanded(source)) if layout is None else str(layout).lower()) in PARSERS


def _mode_names(asked: list[str], earlier: Collection | None) -> dict[str, str]:
    """The mode that each entry fills. A lone one, or `words`, fills the one that a model lacks."""
    names = {name: name for name in asked}
    if earlier is None:
        return names
    modes = {name: mode for name, mode in earlier.token_modes.items() if mode.readable}
    alike = [name for name, mode in modes.items() if mode.kind == "counts"] or list(modes)
    lacking = [name for name in alike if name not in asked]
    for name in asked:
        if name in earlier.modes:
            continue
        if len(lacking) == 1 and (name == DEFAULT_NAME or len(asked) == 1):
            names[name] = lacking[0]
        elif name == DEFAULT_NAME and lacking:
            raise InputError(
                f"The model has the modes {listed(lacking)}. Say which one these counts are: "
                "--counts NAME=FILE."
            )
        else:
            warn(
                f"The counts {name!r} are left out: the model has no such mode. Its modes are "
                f"{listed(list(earlier.modes))}."
            )
    return names


def _vocabularies(words: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """Return the vocabularies by entry. `words` stands for a lone entry, whatever its name."""
    entries = {mode: name for name, mode in names.items()} | {name: name for name in names}
    if len(names) == 1:
        entries.setdefault(DEFAULT_NAME, *names)
    if unknown := [name for name in words if name not in entries]:
        cure = f"Give --vocabulary NAME=FILE with one of {listed(list(names))}."
        raise InputError(
            f"--vocabulary is given for {listed(unknown)}, but there are no such counts. "
            + (cure if names else "Give --counts NAME=FILE too, or leave it out.")
        )
    return {entries[name]: value for name, value in words.items()}


def _open(value: Any, name: str, layout: str | None, hints: Hints) -> Table:
    if not is_path(value):
        label = f"counts[{name!r}]"
        if hints.vocabulary is None and hasattr(value, "columns"):
            hints = replace(hints, vocabulary=list(map(str, value.columns)))
        table = count_table(Parsed(checked_counts(value, label)), label, None, hints)
        return replace(table, layout="matrix")
    path = expanded(value)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for an overlong name)
        raise InputError(f"Cannot read {path}: there is no such file. Check the path of --counts.")
    if not _is_count_file(path, layout):
        raise InputError(
            f"{path} is in no format of counts. If it is one of {', '.join(PARSERS)}, end its name "
            "with a dot and that name."
        )
    return open_table(path, layout or count_format(path), hints)


def _joined(table: Table | None, part: Table, name: str, takes_columns: bool) -> Table:
    about = {"file": f"{part.source} ({part.layout})", **part.details}
    details = {f"{key} of {name!r}": value for key, value in about.items()}
    table = table if table is not None else replace(part, details={}, modes={})
    if len(part) != len(table):
        raise InputError(
            f"{part.source} has {len(part):,} items, but {table.source} has {len(table):,}. Give "
            "counts for each of those rows, in their order and before --where."
        )
    if name in table.modes:
        raise InputError(
            f"{table.source} has a mode called {name!r} already. Give {part.source} another name: "
            "--counts NAME=FILE."
        )
    if takes_columns and not table.header:
        table = replace(table, header=part.header, values=part.values)
    modes = {**table.modes, name: part.modes[DEFAULT_NAME]}
    return replace(table, modes=modes, details={**table.details, **details})
