"""Give later items the modes of a fit, and let their new words join its vocabularies."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.join import joined, numbered_on, unseen, widened
from topicgrove.data.modes import TokenMode, map_words
from topicgrove.data.own_tags import keeping_tags
from topicgrove.errors import warn
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.relink import lost_rows, relink
from topicgrove.features.tokens import FittedMode
from topicgrove.features.vocabulary import choose_vocabulary, cut_alike
from topicgrove.readers.items.embeddings import DEFAULT_NAME

Vocabularies = Mapping[str, tuple[str, ...]]


def grow_features(
    featurizer: Featurizer, old: Collection, later: Collection, *, n_jobs: int
) -> tuple[Featurizer, Collection]:
    """The old items followed by those of `later` that are new, with the featurizer of them all.

    The old items were seated without the words that the fit dropped, so only the new items speak
    for those.
    """
    lost = lost_rows(old) if later.pictures and later.options.columns.id is None else []
    new = unseen(old, later, lost)
    if len(new):
        _warn_of_new_modes(old, new)
        new = _with_words(featurizer, _offered_words(featurizer, new)).apply(new, n_jobs=n_jobs)
        old, new = relink(old, lost, new)
        new = numbered_on(widened(old, new), new)
    if len(new) < len(later):
        progress.note(
            f"{later.source}: skipping {len(later) - len(new):,} of {len(later):,} items, which "
            "the model already has."
        )
    if not len(new):
        return featurizer, old
    items = joined(widened(old, new), new)
    kept = {name: _kept_words(name, mode, items) for name, mode in old.token_modes.items()}
    modes = {
        name: replace(mode, counts=map_words(mode, kept[name]), vocabulary=kept[name])
        for name, mode in items.token_modes.items()
    }
    pruned = replace(items, modes={**items.modes, **modes})
    return _with_words(featurizer, kept), keeping_tags(pruned, items)


def _offered_words(featurizer: Featurizer, new: Collection) -> Vocabularies:
    """Return each vocabulary, followed by the other words that the new items have in its mode."""
    offered = {}
    for name, mode in new.token_modes.items():
        fitted = featurizer.modes.get(name)
        if not isinstance(fitted, FittedMode) or fitted.kind == "visual" or fitted.width:
            continue
        if mode.kind == "counts" and all(map(str.isdecimal, mode.vocabulary)):
            continue  # Columns without words are matched by position.
        words = cut_alike(mode, fitted.segmenter, fitted.phrases).vocabulary
        offered[name] = tuple(dict.fromkeys([*fitted.vocabulary, *words]))
    return offered


def _kept_words(name: str, old: TokenMode, items: Collection) -> tuple[str, ...]:
    """Return the old words, and the others that a fit of all items would keep."""
    mode, known = items.token_modes[name], len(old.vocabulary)
    if len(mode.vocabulary) == known:
        return old.vocabulary
    language = dict(items.options.texts.languages).get(name, "en")
    allowed = set(choose_vocabulary(mode, items.options.vocabulary, language).kept)
    used = (mode.vocabulary[word] for word in np.unique(mode.counts.indices) if word >= known)
    return (*old.vocabulary, *(word for word in used if word in allowed))


def _with_words(featurizer: Featurizer, vocabularies: Vocabularies) -> Featurizer:
    changed = {
        name: replace(fitted, vocabulary=vocabularies[name])
        for name, fitted in featurizer.modes.items()
        if name in vocabularies and isinstance(fitted, FittedMode)
    }
    return replace(featurizer, modes={**featurizer.modes, **changed})


def _warn_of_new_modes(old: Collection, new: Collection) -> None:
    known = {*old.modes, *([DEFAULT_NAME] if len(old.vector_modes) == 1 else [])}
    if others := [n for n, mode in new.modes.items() if n not in known and mode.present.any()]:
        warn(
            f"{new.source}: ignoring {', '.join(map(repr, others))}, since a tree keeps the modes "
            "of its fit. To use more, fit all items anew."
        )
