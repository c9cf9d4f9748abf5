"""Seeded LDA: a guide's words enter the prior of the first topics."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide
from topicgrove.features.seeds import seed_words
from topicgrove.models.bags import merged_counts
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.numerics.blocks import column_sums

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
    tokens = column_sums(merged_counts(items)).clip(1, 2**29)
    return chosen, csr_array(
        words[chosen].sign().T * tokens[:, None], dtype=np.int32
    ).sorted_indices()


def seeded_first(seeds: csr_array, table: TopicTable) -> tuple[TopicTable, list[bool]]:
    """Put first the topics that hold most of each heading's seeds, and say which deserve the name.

    In a small collection a subject may drift to a free topic. Seeds that are too rare to be among
    any topic's top words do not name theirs.
    """
    chosen = linear_sum_assignment(seeds.sign().T @ table.counts, maximize=True)[1]
    rest = np.argsort(-table.counts.sum(axis=0, dtype=np.float64), kind="stable")
    order = np.append(chosen, rest[~np.isin(rest, chosen)])
    kept = [
        bool(column[seeds[:, [at]].nonzero()[0]].max() >= max(np.sort(column)[-_TOP_WORDS:][0], 1))
        for at, column in enumerate(table.counts.T[chosen])
    ]
    return table._replace(
        counts=table.counts.take(order, axis=1), alpha=table.alpha[:, order]
    ), kept
