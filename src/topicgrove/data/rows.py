"""A row of a table of results."""

from collections.abc import Iterable
from typing import Any

Row = dict[str, str | int | float | bool | None]


def to_frame(rows: Iterable[Row]) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("A data frame needs pandas: `pip install pandas`.") from None
    return pandas.DataFrame(list(rows))
