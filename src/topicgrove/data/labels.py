"""An item with several labels holds them in one string, sorted."""

from collections.abc import Sequence

SEPARATOR = "; "


def all_labels(cells: Sequence[str | list[str] | None]) -> str | None:
    lists = (cell.split(SEPARATOR) if isinstance(cell, str) else cell or () for cell in cells)
    return SEPARATOR.join(sorted({label for labels in lists for label in labels})) or None
