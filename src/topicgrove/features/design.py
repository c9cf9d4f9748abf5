"""Turn a formula and a collection's columns into a design matrix."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.columns import Columns, source_columns
from topicgrove.data.periods import moments
from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.formulas import parse_formula
from topicgrove.numerics.arrays import Doubles

Values = NDArray[Any]  # Numbers, with NaN where one is missing, or strings, with None.

_MISSING = {"", "na", "n/a", "nan", "null", "none", "."}  # In a column of numbers.
_DATE = re.compile(r"\d{4}-\d\d(-\d\d|$)")
_MOST_COLUMNS, _MOST_CELLS = 300, 3 * 10**8


class Design:
    """The `matrix` has a row for each item that `is_complete`, and a column for each of `terms`.

    `variables` has those items' values, in the formula's order.
    """

    def __init__(self, formula: str, items: Collection, columns: Columns | None = None) -> None:
        parsed, needs = parse_formula(formula)
        names = dict.fromkeys(name for term in needs for factor in term for name in factor)
        columns = _with_year(source_columns(items) if columns is None else columns)
        values = {name: _values(items, columns, name) for name in names}
        self.is_complete = _are_complete(values, len(items))
        self.variables = {name: each[self.is_complete] for name, each in values.items()}
        self._where = f"the formula {formula!r:.200} on {items.source}"
        if not (names and self.is_complete.any()):
            reason = f"no item has all of {listed(list(names))}" if names else "it names no column"
            raise InputError(f"Cannot use {self._where}: {reason}.")
        self._check_size(parsed, needs)
        built = self._evaluated(parsed, self.variables, output="numpy", na_action="ignore")
        self._spec, self.matrix = built.model_spec, np.asarray(built, np.float64)
        self.terms = tuple(self._spec.column_names)

    def at(self, values: Mapping[str, Values]) -> Doubles:
        """Return the matrix for other values of the variables."""
        return np.asarray(self._evaluated(self._spec, values), np.float64)

    def of(self, items: Collection) -> tuple[NDArray[np.bool_], Doubles]:
        """Return which of other items are complete, and their matrix. A new level counts as
        missing, and a number beyond the fitted ones as the nearest of those."""
        columns, values = _with_year(source_columns(items)), {}
        for name, known in self.variables.items():
            cells = columns.get(name, [None] * len(items))
            if known.dtype == object:
                levels = set(known)
                values[name] = np.array([c if c in levels else None for c in cells], object)
            else:
                values[name] = _numbers(cells, cells is items.times)[0].clip(
                    known.min(), known.max()
                )
        is_complete = _are_complete(values, len(items))
        if not is_complete.any():
            return is_complete, self.matrix[:0]
        return is_complete, self.at({name: each[is_complete] for name, each in values.items()})

    def is_inside(self, name: str, functions: str) -> bool:
        """Say whether a variable is the argument of one of these `functions`, such as "bs|cr"."""
        call = re.compile(rf"\b({functions})\(`?{re.escape(name)}`?[,)]")
        return any(map(call.search, self.terms))

    def warn_of_odd_values(self) -> None:
        """Warn of categories that are probably missing values, or slips in a column of numbers."""
        for name, values in self.variables.items():
            levels = sorted(set(values)) if values.dtype == object else []
            texts = [level for level in levels if _number(level) is None]
            if 2 * len(texts) < len(levels) and not self.is_inside(name, "C"):
                warn(
                    f"{name!r} has {texts[0]!r:.40}, which is no number, so each of its values "
                    "counts as a category. If that is not meant, empty that cell and fit again."
                )
            elif missing := [text for text in texts if text in ("NA", "N/A", "NaN", "nan", "NULL")]:
                warn(
                    f"{missing[0]!r} counts as a category of {name!r}. If it stands for a missing "
                    "value, empty those cells and fit again."
                )

    def _check_size(self, parsed: Any, needs: list[list[list[str]]]) -> None:
        levels = {name: len(set(each.tolist())) for name, each in self.variables.items()}

        def width(factor: Any, names: list[str]) -> int:
            is_category = "C(" in factor.expr or any(
                self.variables[n].dtype == object for n in names
            )
            usual = 10 if any(each in factor.expr for each in ("bs(", "cr(", "poly(")) else 1
            return math.prod(levels[name] for name in names) if is_category else usual

        pairs = zip(parsed, needs, strict=True)
        total = sum(math.prod(map(width, term.factors, names)) for term, names in pairs)
        if total > min(_MOST_COLUMNS, _MOST_CELLS // self.is_complete.sum()):
            name = max(
                levels, key=lambda name: (self.variables[name].dtype == object, levels[name])
            )
            odd = _first_text(self.variables[name])
            example = f", such as {odd!r:.40}, which is no number" if odd else ""
            raise InputError(
                f"Cannot use {self._where}: it makes about {total:,} columns, and the limits are "
                f"{_MOST_COLUMNS} columns and {_MOST_CELLS:,} cells. {name!r} has "
                f"{levels[name]:,} values{example}. Leave it out, or mend it."
            )

    def _evaluated(self, spec: Any, values: Mapping[str, Values], **options: str) -> Any:
        import pandas as pd
        from formulaic.transforms import TRANSFORMS, stateful_transform

        # Without the constraint, this basis has the intercept in it.
        context = {"cr": stateful_transform(partial(TRANSFORMS["cr"], constraints="center"))}
        try:
            with warnings.catch_warnings(action="ignore"):
                built = spec.get_model_matrix(
                    pd.DataFrame(dict(values)), context=context, **options
                )
            is_finite = np.isfinite(np.asarray(built, np.float64)).all()
        except Exception as error:  # Formulaic lets the errors of its functions through.
            texts = {n: _first_text(each) for n, each in values.items() if f"({n}" in str(error)}
            cause = "".join(f" {n!r} holds text, such as {t!r:.40}." for n, t in texts.items() if t)
            raise InputError(f"Cannot use {self._where}:{cause} {error!s:.300}") from None
        if not is_finite:
            raise InputError(
                f"Cannot use {self._where}: a term is not finite, as the log of 0 is. Change it."
            )
        return built


def _with_year(columns: Columns) -> Columns:
    return {"year": columns["time"], **columns} if "time" in columns else columns


def _values(items: Collection, columns: Columns, name: str) -> Values:
    """A column is of numbers if all its values are. Dates count as years."""
    if name not in columns:
        name = next((each for each in columns if each.casefold() == name.casefold()), name)
    if name not in columns:
        raise InputError(
            f"{items.source} has no column {name!r:.60} for the formula."
            f"{did_you_mean(name, columns)} It has: {', '.join(columns) or 'none'}. A name with "
            "spaces goes in backticks."
        )
    numbers, are_all = _numbers(columns[name], columns[name] is items.times)
    if are_all:
        return numbers
    spellings: dict[str, str] = {}
    for value in filter(None, dict.fromkeys(columns[name])):
        if (other := spellings.setdefault(value.casefold().strip(), value)) != value:
            warn(
                f"{items.source}, column {name!r:.60}: {value!r:.60} and {other!r:.60} count as "
                "two groups. If they are one, write them alike."
            )
            break
    return np.array(columns[name], object)


def _numbers(cells: Sequence[str | None], are_times: bool) -> tuple[Doubles, bool]:
    """Return the cells as numbers, and whether each is a number or missing."""
    given = list({cell for cell in cells if cell and cell.strip().lower() not in _MISSING})
    found = {cell: number for cell in given if (number := _number(cell)) is not None}
    if are_times or (given and all(map(_DATE.match, given))):
        days = moments(given)
        years = days.astype("M8[Y]")
        dates = 1970 + years.astype(float) + (days - years) / np.timedelta64(366, "D")
        found |= {cell: year for cell, year in zip(given, dates, strict=True) if np.isfinite(year)}
    return np.array([found.get(cell or "", np.nan) for cell in cells]), len(found) == len(given)


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return number if math.isfinite(number := float(cell)) else None
    return None


def _first_text(values: Values) -> str | None:
    return next((v for v in values if _number(v) is None), None) if values.dtype == object else None


def _are_complete(values: Mapping[str, Values], n_items: int) -> NDArray[np.bool_]:
    have = (
        each.astype(bool) if each.dtype == object else ~np.isnan(each) for each in values.values()
    )
    return np.all([np.ones(n_items, bool), *have], axis=0)
