"""Find items by their ids, or by the paths of their files."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.join import real_paths
from topicgrove.errors import InputError, did_you_mean


def find_rows(items: Collection, names: Iterable[Any], by_id: Mapping[str, int]) -> list[int]:
    """Return the rows of these ids or files. A video's file stands for all its shots."""
    real = real_paths()

    @cache
    def by_file() -> dict[tuple[str, str], list[int]]:
        files: dict[tuple[str, str], list[int]] = {}
        for row, path in enumerate(items.files):
            if path:
                files.setdefault(real(items.root / path), []).append(row)
        return files

    rows = []
    for given in [names] if isinstance(names, str | os.PathLike) else names:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"An item is {given!r:.60}. Give its id or its file, as a string.")
        if (name := os.fspath(given)) in by_id:
            rows.append(by_id[name])
        elif "\0" not in name and (found := by_file().get(real(Path(os.path.expanduser(name))))):  # noqa: PTH111
            rows += found
        else:
            near = did_you_mean(name, items.ids[:20_000])
            raise InputError(f"The model has no item {name!r:.200}.{near} `items` lists their ids.")
    if not rows:
        raise InputError("There are no items. Give the id or the file of at least one.")
    return rows
