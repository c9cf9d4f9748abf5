"""Seeded LDA: a guide's words enter the prior of the first topics."""

import numpy as np
from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide
from topicgrove.features.seeds import seed_words
from topicgrove.models.bags import merged_counts
from topicgrove.numerics.arrays import Floats
from topicgrove.numerics.blocks import column_sums

_LEAST_COUNT = 20
_TOP_WORDS = 30


def seed_counts(guide: Guide, items: Collection) -> tuple[list[int], csr_array]:
    """Return the headings that get a topic, and words × those topics of pseudo-counts.

    A list has no levels, so a heading with subheadings gets a topic only if it has seeds of its
    own. A seed word counts once more for each of its tokens, which makes a rare seed as firm as a
    common one.
    """
    words = hstack([seed_words(guide, *pair, items) for pair in items.token_modes.items()], "csr")
    parents = {heading.parent for heading in guide}
    chosen = [
        at
        for at, heading in enumerate(guide)
        if words[[at]].nnz and (at not in parents or (heading.seeds and not heading.exact))
    ]
    tokens = column_sums(merged_counts(items)).clip(_LEAST_COUNT, 2**29)
    return chosen, csr_array(words[chosen].T * tokens[:, None], dtype=np.int32).sorted_indices()


def kept_seeds(seeds: csr_array, counts: Floats) -> list[bool]:
    """Return whether each seeded topic has one of its seeds among its top words.

    `counts` is words × topics, without the prior. Seeds that are too rare for a topic leave theirs
    to some other subject.
    """
    return [
        bool(
            column[seeds[:, [topic]].nonzero()[0]].max() >= max(np.sort(column)[-_TOP_WORDS:][0], 1)
        )
        for topic, column in enumerate(counts.T[: seeds.shape[1]])
    ]
