"""Let later items' words join the vocabularies of a fit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, map_words
from topicgrove.data.own_tags import all_tags, keeping_tags
from topicgrove.errors import warn
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.tokens import FittedMode
from topicgrove.features.vocabulary import choose_vocabulary
from topicgrove.readers.items.embeddings import DEFAULT_NAME


def widened(
    featurizer: Featurizer, old: Collection, later: Collection
) -> tuple[Featurizer, Collection]:
    """Return the featurizer with every word that either side has, and the old items under it.

    The old items get their rare tags back. A model without tags or text takes the first that come.
    """
    fitted, kinds = dict(featurizer.modes), {mode.kind for mode in old.modes.values()}
    for name, mode in later.token_modes.items():
        if name == mode.kind and name in ("tags", "text") and name not in {*kinds, *fitted}:
            fitted[name] = FittedMode(mode.kind, (), segmenter=getattr(mode, "segmenter", None))
    _warn_of_new_modes(fitted, old, later)
    modes, tags = dict[str, Mode](), all_tags(old)
    for name, known in fitted.items():
        if not isinstance(known, FittedMode) or known.kind == "visual" or known.width:
            modes[name] = old.modes[name]
            continue
        own = tags.get(name, old.token_modes.get(name))
        own = own or TokenMode(csr_array((len(old), 0), dtype=np.int32), (), known.kind)
        words = tuple(
            dict.fromkeys([*own.vocabulary, *_offered(known, later.token_modes.get(name))])
        )
        fitted[name] = replace(known, vocabulary=words)
        modes[name] = TokenMode(map_words(own, words), words, known.kind)
    dropped = {name: mode for name, mode in old.dropped_tags.items() if name not in modes}
    return replace(featurizer, modes=fitted), replace(old, modes=modes, dropped_tags=dropped)


def narrowed(wide: Featurizer, old: Collection, items: Collection) -> tuple[Featurizer, Collection]:
    """Keep the words of the `old` vocabularies, and the others that a fit of all would keep."""
    fitted, modes = dict(wide.modes), dict(items.modes)
    for name, mode in items.token_modes.items():
        known = old.token_modes[name].vocabulary if name in old.modes else ()
        if known and len(mode.vocabulary) == len(known):
            continue
        language = dict(items.options.texts.languages).get(name, "en")
        allowed = set(choose_vocabulary(mode, items.options.vocabulary, language).kept)
        used = (
            mode.vocabulary[word] for word in np.unique(mode.counts.indices) if word >= len(known)
        )
        if words := (*known, *(word for word in used if word in allowed)):
            fitted[name] = replace(fitted[name], vocabulary=words)  # type: ignore[arg-type]
            modes[name] = TokenMode(map_words(mode, words), words, mode.kind)
        else:
            del fitted[name], modes[name]
    return replace(wide, modes=fitted), keeping_tags(replace(items, modes=modes), items)


def _offered(fitted: FittedMode, mode: TokenMode | None) -> tuple[str, ...]:
    if mode is None or (mode.kind == "counts" and all(map(str.isdecimal, mode.vocabulary))):
        return ()  # Columns without words are matched by position.
    return fitted.cut_alike(mode).vocabulary


def _warn_of_new_modes(fitted: Mapping[str, object], old: Collection, new: Collection) -> None:
    known = {*fitted, *([DEFAULT_NAME] if len(old.vector_modes) == 1 else [])}
    if others := [n for n, mode in new.modes.items() if n not in known and mode.present.any()]:
        warn(
            f"{new.source}: ignoring {', '.join(map(repr, others))}, since a tree keeps the modes "
            "of its fit. To use more, fit all items anew."
        )
