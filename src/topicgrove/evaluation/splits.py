"""What a model may see: the same words for all, seeded splits, and hidden tokens."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.errors import InputError, did_you_mean
from topicgrove.estimators.base import MAX_SEED
from topicgrove.features.fitting import fit_features
from topicgrove.models import checks
from topicgrove.numerics.blocks import row_sums
from topicgrove.queries.duplicates.groups import Duplicates
from topicgrove.queries.shares import kept_columns
from topicgrove.queries.space import Space
from topicgrove.readers.memory import as_collection
from topicgrove.readers.source import read
from topicgrove.training.executor import count_jobs

Rows = NDArray[np.intp]

_LEAST_WHOLES = 5  # Fewer videos or documents could not be split, so their parts are.
_TRAINING = ("train", "training")


class Split(NamedTuple):
    """Positions of items. The training rows are shuffled, as tables are often sorted by label."""

    train: Rows
    test: Rows


class HeldOut(NamedTuple):
    """Items as a model may see them, and the tokens of one mode that were taken out."""

    seen: Collection
    mode: str
    hidden: TokenMode


def items_of(X: Any) -> Collection:
    """What `fit` takes, or a path."""
    return read(X) if isinstance(X, str | os.PathLike) else as_collection(X)


def featurise(X: Any, *, seed: int = 0, n_jobs: int | None = -1) -> Collection:
    """The items in the vocabularies and codebooks that a fit of them all would choose."""
    return fit_features(as_collection(X), seed=seed, n_jobs=count_jobs(n_jobs))[1]


def fix_words(items: Collection) -> Collection:
    """Featurised items as plain counts, so that a fit of any part of them keeps every word."""
    fixed = {
        name: TokenMode(mode.counts, mode.vocabulary, "counts")
        for name, mode in items.token_modes.items()
        if mode.readable
    }
    options = items.options.updated(min_df=None, max_df=None, stop_words=None)
    return replace(items, modes={**items.modes, **fixed}, options=options)


def duplicate_groups(items: Collection) -> Rows:
    """A number for each featurised item, which near-duplicates share, as do the shots of one
    video and the passages of one document. Call it before `fix_words`, after which equal tags
    would count as equal texts."""
    groups = Duplicates(Space(items)).groups(items).numbers.astype(np.intp)
    wholes = items.documents or [shot.video if shot else "" for shot in items.shots or ()]
    if len(numbers := {whole: at for at, whole in enumerate(wholes) if whole}) < _LEAST_WHOLES:
        return groups
    mates = [groups[numbers[whole]] if whole else groups[at] for at, whole in enumerate(wholes)]
    links = csr_array((np.ones(len(groups)), (groups, mates)), (len(groups), len(groups)))
    return connected_components(links, directed=False)[1][groups].astype(np.intp)


def random_split(groups: Rows, share: float, seed: int) -> Split:
    """About `share` of the items to test on, in whole groups. `np.arange(n)` groups nothing."""
    order, ends = _shuffled(groups, seed, 2)
    cut = ends[np.abs(ends[:-1] - share * len(groups)).argmin()]
    return Split(order[cut:], np.sort(order[:cut]))


def fold_splits(groups: Rows, folds: int, seed: int) -> list[Split]:
    """Every item is tested once, with the rest of its group."""
    order, ends = _shuffled(groups, seed, folds)
    fold_of, sizes = np.empty(len(order), np.intp), np.zeros(folds, np.intp)
    lengths = np.diff(ends, prepend=0)
    for group in np.argsort(-lengths, kind="stable"):
        fold = sizes.argmin()
        fold_of[ends[group] - lengths[group] : ends[group]] = fold
        sizes[fold] += lengths[group]
    return [Split(order[fold_of != f], np.sort(order[fold_of == f])) for f in range(folds)]


def column_values(items: Collection, column: str, purpose: str) -> Sequence[str | None]:
    columns = kept_columns(items)
    if column not in columns:
        raise InputError(
            f"{items.source} has no column {column!r:.60} {purpose}."
            f"{did_you_mean(column, columns)} Give one of short, repeated values: "
            f"{', '.join(columns) or 'it has none'}."
        )
    return columns[column]


def column_split(items: Collection, column: str, value: str, seed: int) -> Split:
    """Test where a column holds `value`. Train where it says "train", or else on all the rest."""
    values = np.array(column_values(items, column, "to split by"), object)
    test = values == value
    if test.all() or not test.any():
        found = ", ".join(sorted({entry for entry in values if entry})[:20])
        raise InputError(
            f"{items.source}, column {column!r}: {'every' if test.any() else 'no'} row is "
            f"{value!r:.60}. Give a value that only some rows have; it holds {found}."
        )
    train = np.array([str(entry).lower() in _TRAINING for entry in values]) & ~test
    rows = np.flatnonzero(train if train.any() else ~test)
    return Split(np.random.default_rng(seed).permutation(rows), np.flatnonzero(test))


def hide_tokens(X: Any, mode: str, share: float = 0.2, *, random_state: int = 0) -> HeldOut:
    """Hide each token of a mode with probability `share`. `X` is what `fit` takes.

    Returns
    -------
    HeldOut
        The items as they may be `seen`, and the `hidden` tokens, whose counts are items × words.
    """
    items, seed = as_collection(X), checked_seed(random_state)
    share, counts = checks.number("share", share, 0, 1), token_mode(items, mode).counts
    draws = np.random.default_rng(seed).random(counts.sum(dtype=np.int64))
    return _held_out(items, mode, draws >= share, draws < share)


def hide_half(items: Collection, mode: str, *, seen: int | None = None, seed: int = 0) -> HeldOut:
    """For document completion: list an item's tokens by word, and hide every second one.

    With `seen`, the same tokens are hidden, and only so many of the others stay, drawn at random.
    """
    lengths = row_sums(token_mode(items, mode).counts)
    rows = np.repeat(np.arange(len(items)), lengths)
    positions = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    hidden = positions % 2 == 1
    shown = ~hidden
    if seen is not None:
        order = np.lexsort((np.random.default_rng(seed).random(len(rows)), hidden, rows))
        shown[order[positions >= checks.whole("seen", seen, 0, checks.MAX_TOKENS)]] = False
    return _held_out(items, mode, shown, hidden)


def checked_seed(random_state: Any, most: int = MAX_SEED) -> int:
    return checks.whole("random_state (--seed)", random_state, 0, most)


def token_mode(items: Collection, mode: str) -> TokenMode:
    if mode not in items.token_modes:
        raise InputError(
            f"{items.source} has no mode of tokens called {mode!r:.60}."
            f"{did_you_mean(str(mode), items.token_modes)} "
            f"Give one of its modes: {', '.join(items.token_modes) or 'it has none that suit'}."
        )
    return items.token_modes[mode]


def _held_out(items: Collection, name: str, shown: NDArray, hidden: NDArray) -> HeldOut:
    """The masks have an entry for each token. The texts go, as they would give the rest away."""
    mode = items.token_modes[name]
    counts = mode.counts
    entries = np.repeat(np.arange(counts.nnz), counts.data)

    def part(mask: NDArray) -> TokenMode:
        data = np.bincount(entries[mask], minlength=counts.nnz).astype(np.int32)
        matrix = csr_array((data, counts.indices.copy(), counts.indptr.copy()), counts.shape)
        matrix.eliminate_zeros()
        return TokenMode(matrix, mode.vocabulary, mode.kind, mode.codebook)

    seen = replace(items, modes={**items.modes, name: part(shown)}, snippets=None, texts=None)
    return HeldOut(seen, name, part(hidden))


def _shuffled(groups: Rows, seed: int, parts: int) -> tuple[Rows, Rows]:
    """The rows in a random order in which each group is a run, and where the runs end."""
    names, numbers = np.unique(groups, return_inverse=True)
    if len(names) < parts:
        raise InputError(
            f"A split in {parts} parts needs {parts} different items, and the source has "
            f"{len(names):,}, counting near-duplicates as one. Give more items."
        )
    ranks = np.random.default_rng(seed).permutation(len(names))[numbers]
    return np.argsort(ranks, kind="stable"), np.cumsum(np.bincount(ranks))
