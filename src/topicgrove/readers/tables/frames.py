"""pandas and Polars data frames. Neither library is imported: whoever has a frame has done that."""

import sys
from pathlib import Path
from typing import Any

from topicgrove.readers.table import Table


def is_frame(value: object) -> bool:
    return _is_from("pandas", value) or _is_from("polars", value)


def read_frame(frame: Any) -> Table:
    """Read a frame, and any named pandas index. Relative paths start in the working folder."""
    if _is_from("pandas", frame):
        named = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(level=named) if named else frame

    def values(position: int) -> list[Any]:
        is_polars = _is_from("polars", frame)
        return column_cells(frame.to_series(position) if is_polars else frame.iloc[:, position])

    header = [str(name) for name in frame.columns]
    return Table("the data frame", Path.cwd(), header, values, range(len(frame)), "row")


def column_cells(column: Any) -> list[Any]:
    """Return a column of either library, with None for each missing value."""
    if not hasattr(column, "isna"):
        return column.to_list()
    return [None if gap else value for value, gap in zip(column, column.isna(), strict=True)]


def _is_from(library: str, value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), "DataFrame", ()))
