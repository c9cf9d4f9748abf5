"""Keep the tags that a model's vocabulary drops, so that every item still shows all of its own."""

from dataclasses import replace

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode, map_words


def all_tags(items: Collection) -> dict[str, TokenMode]:
    """Return each mode of tags with its dropped tags put back, after those that were kept."""
    modes = {name: mode for name, mode in items.token_modes.items() if mode.kind == "tags"}
    for name, dropped in items.dropped_tags.items():
        kept = modes.get(name, dropped.emptied())
        words = tuple(dict.fromkeys([*kept.vocabulary, *dropped.vocabulary]))
        modes[name] = TokenMode(map_words(kept, words) + map_words(dropped, words), words, "tags")
    return modes


def tag_lists(items: Collection) -> list[tuple[str, ...]]:
    """Return each item's tags, from all modes of tags."""
    tags: list[list[str]] = [[] for _ in items.ids]
    for mode in all_tags(items).values():
        for row, word in zip(*mode.counts.nonzero(), strict=True):
            tags[row].append(mode.vocabulary[word])
    return list(map(tuple, tags))


def keeping_tags(pruned: Collection, given: Collection) -> Collection:
    """Return `pruned`, with the tags that it lacks and `given` has as its `dropped_tags`."""
    dropped, kept = {}, all_tags(replace(pruned, dropped_tags={}))
    for name, mode in all_tags(given).items():
        lost = mode.counts
        if name in kept and kept[name].counts is lost:
            continue
        known = set(kept[name].vocabulary if name in kept else ())
        others = tuple(word for word in mode.vocabulary if word not in known)
        rest = map_words(mode, others)
        if name in kept and rest.nnz + kept[name].counts.nnz == lost.nnz:  # Whole words were lost.
            mode, lost = TokenMode(rest, others, "tags"), rest
        elif name in kept:
            lost = lost - lost * map_words(kept[name], mode.vocabulary).sign()
        if len(used := np.unique(lost.indices)):
            words = tuple(mode.vocabulary[word] for word in used)
            dropped[name] = TokenMode(lost[:, used].sorted_indices(), words, "tags")
    return replace(pruned, dropped_tags=dropped)
