"""From a collection to the paper's material: its tags, classes, visual words and splits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import SEPARATOR, Collection
from topicgrove.data.modes import TokenMode
from topicgrove.errors import InputError, warn
from topicgrove.evaluation.paper.protocol import HIDDEN_SHARE, N_FOLDS, TEST_SHARE, VISUAL_WORDS
from topicgrove.evaluation.splits import fold_splits, hide_tokens, random_split
from topicgrove.features.fitting import fit_features
from topicgrove.features.visual import describers

_FEWEST_ITEMS = 50
# MIRFLICKR's hierarchy has two levels. These are the lower one, below the class on their right.
_SUBCLASSES = frozenset(
    {
        "clouds",  # sky
        *("lake", "river", "sea"),  # water
        *("baby", "female", "male", "portrait"),  # people
        *("flower", "tree"),  # plant_life
        *("bird", "dog"),  # animals
        "car",  # transport
    }
)


class Trial(NamedTuple):
    """Items to fit, other items less some of their tags, and those tags."""

    fitted: Collection
    seen: Collection
    hidden: csr_array


@dataclass(frozen=True)
class Material:
    tags: str  # The names of modes.
    pictures: str
    folds: list[Trial]
    final: Trial  # Training and validation together, and the test set.


def prepare(
    items: Collection, *, min_count: int, is_paper: bool, seed: int, n_jobs: int
) -> Material:
    """Pictures are described once, and the test set has no part in the codebooks."""
    name = _tag_mode(items)
    items = _with_visual_words(_classed(_pruned(items, name, min_count)), name, is_paper)
    split = random_split(np.arange(len(items)), TEST_SHARE, seed)
    test, rest = items.take(split.test), items.take(split.train)
    folds = fold_splits(np.arange(len(rest)), N_FOLDS, seed)
    for number, part in enumerate([test, *(rest.take(fold.test) for fold in folds)]):
        if not hide_tokens(part, name, HIDDEN_SHARE, random_state=seed + number).hidden.counts.nnz:
            raise InputError(
                f"{items.source}, mode {name!r}: the test set or a fold has no tag to hold out. "
                "Give more tagged items."
            )

    featurizer, rest = fit_features(rest, seed=seed, n_jobs=n_jobs)
    test = featurizer.apply(test, n_jobs=n_jobs)
    sizes = {key: mode.counts.sum() for key, mode in rest.token_modes.items() if key != name}
    if not sizes:
        raise InputError(f"{items.source} has no picture that can be read. Check their paths.")

    def trial(fitted: Collection, scored: Collection, number: int) -> Trial:
        seen, _, hidden = hide_tokens(scored, name, HIDDEN_SHARE, random_state=seed + number)
        return Trial(replace(fitted, pictures=None), replace(seen, pictures=None), hidden.counts)

    trials = [trial(rest.take(f.train), rest.take(f.test), n) for n, f in enumerate(folds, 1)]
    return Material(name, max(sizes, key=sizes.__getitem__), trials, trial(rest, test, 0))


def _tag_mode(items: Collection) -> str:
    modes = items.token_modes
    names = ["tags"] if "tags" in modes else [key for key in modes if modes[key].kind == "tags"]
    if len(names) != 1:
        raise InputError(
            f"{items.source} has {len(names) or 'no'} modes of tags, and the paper's experiment "
            "predicts one. Name its column with --tags, or give --counts tags=FILE."
        )
    return names[0]


def _pruned(items: Collection, name: str, min_count: int) -> Collection:
    """As a matrix of counts without limits, the tags keep one vocabulary in every fit."""
    tags = items.token_modes[name]
    kept = np.flatnonzero(tags.counts.sum(axis=0) >= min_count)
    if len(kept) < 2:
        raise InputError(
            f"{items.source}, mode {name!r}: fewer than two tags occur {min_count} times, and the "
            "paper's experiment drops rarer ones. Give more tagged items."
        )
    mode = TokenMode(tags.counts[:, kept], tuple(tags.vocabulary[at] for at in kept), "counts")
    options = items.options.updated(min_df=None, max_df=None, stop_words=None)
    if options != items.options:
        warn("The paper's experiment ignores --min-df, --max-df and --stop-words.")
    return replace(items, modes={**items.modes, name: mode}, options=options)


def _classed(items: Collection) -> Collection:
    labels = single_classes(items.labels or ())
    if len(set(labels) - {None}) < 2:
        raise InputError(
            f"{items.source} has fewer than two classes, which the paper's experiment compares "
            "with the topics. Name their column with --label; for MIRFLICKR, unpack the "
            "annotations beside the pictures."
        )
    items = replace(items, labels=tuple(labels)).take([label is not None for label in labels])
    if len(items) < _FEWEST_ITEMS:
        raise InputError(
            f"{items.source} has {len(items)} items with a class, which are too few for a test "
            f"set and {N_FOLDS} folds. Give at least {_FEWEST_ITEMS}."
        )
    return items


def _with_visual_words(items: Collection, name: str, is_paper: bool) -> Collection:
    """Only tags, and visual words or the options that will make them."""
    options = items.options
    if is_paper:
        features = ("sift",) if options.pictures.features is None else options.pictures.features
        size = (
            VISUAL_WORDS
            if options.pictures.codebook_size is None
            else options.pictures.codebook_size
        )
        options = options.updated(features=features, codebook_size=size)
    options = options.updated(features=tuple(describers(options.pictures)))
    modes = {key: m for key, m in items.token_modes.items() if m.kind in ("visual", "counts")}
    has_words = any(mode.counts.nnz for key, mode in modes.items() if key != name)
    if not has_words and not (options.pictures.features and any(items.pictures or ())):
        raise InputError(
            f"{items.source} has no visual words, which the paper's experiment needs. Name the "
            "pictures' column with --image and give --features sift, or give --counts visual=FILE."
        )
    encoders = [
        key
        for key in items.options.pictures.features or ()
        if key not in (options.pictures.features or ())
    ]
    if unused := [*(key for key in items.modes if key not in modes), *encoders]:
        names = ", ".join(map(repr, unused))
        warn(f"The paper's experiment takes tags and visual words, and leaves out {names}.")
    return replace(items, modes=modes, options=options)


def single_classes(labels: Sequence[str | None]) -> list[str | None]:
    """The paper's rule for several classes: the deepest, then the rarest, then the first name."""
    sets = [set(label.split(SEPARATOR)) if label else set() for label in labels]
    counts = Counter(name for names in sets for name in names)

    def rank(name: str) -> tuple[bool, int, str]:
        return name not in _SUBCLASSES, counts[name], name

    return [min(names, key=rank) if names else None for names in sets]
