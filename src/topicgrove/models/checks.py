"""Checks of settings, with one form of message."""

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from topicgrove.errors import InputError, did_you_mean
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section
from topicgrove.training.executor import count_jobs

Auto = Literal["auto"]

MAX_CHAINS = 64
MAX_MODES = 32
MAX_WORDS = 1_000_000
MAX_TOKENS = 2**31 - 1
PRIOR_RANGE = (1e-9, 1e9)
USUAL_TOPICS = 20


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def filled(given: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    """Put in the usual value for each setting that is "auto", or that the model lacks."""
    return {**given, **{key: usual[key] for key in usual if is_auto(given.get(key, "auto"))}}


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} is {value!r:.60}. Give a whole number from {low:,} to {high:,}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    sound = isinstance(value, Real) and not isinstance(value, bool)
    if not (sound and low <= value <= high and math.isfinite(value)):
        raise InputError(f"{name} is {value!r:.60}. Give a number from {low:g} to {high:g}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if not (isinstance(value, str | bool | None) and value in choices):
        raise InputError(f"{name} is {value!r:.60}. Give {' or '.join(map(repr, choices))}.")
    return value


def topics(value: Any, high: int) -> int:
    return whole("n_components (--topics)", value, 1, high)


def jobs(n_jobs: Any) -> int:
    """Return the number of threads that `n_jobs` stands for."""
    if n_jobs is not None and not whole("n_jobs (--jobs)", n_jobs, -1024, 1024):
        raise InputError("n_jobs (--jobs) is 0. Give a number of threads, or -1 for all cores.")
    return count_jobs(n_jobs)


def one_or_each(
    name: str, value: Any, length: int, unit: str, low: float, high: float
) -> list[float]:
    """Return one number for all levels or topics, or one for each."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return [number(name, value, low, high)] * length
    if len(value) != length:
        raise InputError(f"{name} has {len(value)} numbers. Give one, or {length}: one per {unit}.")
    return [number(name, entry, low, high) for entry in value]


def mode_name(option: str, name: Any, modes: Sequence[str]) -> str:
    if name not in modes:
        raise InputError(
            f"{option} is {name!r:.60}.{did_you_mean(str(name), modes)} "
            f"Give one of the model's modes: {', '.join(modes) or 'it has none that suit'}."
        )
    return name


def stored_chains(state: Section) -> list[Section]:
    chains = state.sections("chains")
    state.require(1 <= len(chains) <= MAX_CHAINS, "chains", f"must number 1 to {MAX_CHAINS}")
    return chains


def stored_projection(state: Section, width: int) -> Projection:
    axes = state.array("axes", np.float32, (width, None))
    state.require(axes.size, "axes", "must not be empty")
    return Projection(axes, state.array("centre", np.float32, axes.shape[1:]), None)


def per_mode(
    name: str, value: Any, modes: Collection[str] | None, low: float, high: float
) -> dict[str, float]:
    """Return the modes for which a number was given: "auto" gives none, and a lone number gives
    all.

    With `modes` None, they are not known yet and only the numbers are checked.
    """
    if is_auto(value):
        return {}
    if not isinstance(value, Mapping):
        return dict.fromkeys(modes or (), number(name, value, low, high))
    for mode in value:
        if not isinstance(mode, str) or (modes is not None and mode not in modes):
            raise InputError(
                f"{name} names the mode {mode!r:.60}.{did_you_mean(str(mode), modes or ())} "
                f"Give it for any of the modes{': ' + ', '.join(modes) if modes else ', by name'}."
            )
    return {mode: number(f"{name}.{mode}", entry, low, high) for mode, entry in value.items()}


def pivot_name(settings: Mapping[str, Any]) -> str | None:
    """Return the setting `pivot`, or None for a model in which each token chooses."""
    if not isinstance(pivot := settings.get("pivot", "auto"), str):
        raise InputError(f"pivot is {pivot!r:.60}. Give the name of a mode.")
    return settings.get("pivot")


def chosen_pivot(pivot: str | None, bags: Mapping[str, csr_array]) -> str | None:
    if pivot == "auto":  # As in the paper, the mode with the most tokens leads.
        return max(bags, key=lambda name: bags[name].data.sum(dtype=np.int64))
    return known_pivot(pivot, bags)


def known_pivot(pivot: str | None, modes: Collection[str]) -> str | None:
    if pivot is not None and pivot != "auto" and pivot not in modes:
        raise InputError(
            f"pivot is {pivot!r:.60}.{did_you_mean(pivot, modes)} "
            f"Give one of the modes: {', '.join(modes)}."
        )
    return pivot


def check_bags(source: str, bags: Mapping[str, csr_array], n_vector_modes: int = 0) -> None:
    """Refuse more modes, words or tokens than any fit takes."""
    n_tokens = sum(c.data.sum(dtype=np.int64) for c in bags.values())  # SciPy's sum may copy.
    for amount, limit, unit, cure in [
        (len(bags) + n_vector_modes, MAX_MODES, "modes", "Leave some out."),
        (sum(c.shape[1] for c in bags.values()), MAX_WORDS, "words", "Drop some with --min-df."),
        (n_tokens, MAX_TOKENS, "tokens", "Fit a sample."),
    ]:
        if amount > limit:
            raise InputError(f"{source} has {amount:,} {unit}, and a fit takes {limit:,}. {cure}")


def check_cells(source: str, n_words: int, n_topics: int, limit: int) -> None:
    if (cells := n_words * n_topics) > limit:
        raise InputError(
            f"{source} has {n_words:,} words, so its topics would take {cells:,} numbers, and the "
            f"limit is {limit:,}. Give fewer --topics, or drop rare words with --min-df."
        )
