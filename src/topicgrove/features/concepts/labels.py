"""Give each picture the few concepts that it shows."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import (
    Grid,
    concept_log_odds,
    explain_away,
    find_siglip2,
)
from topicgrove.numerics.nearest import largest

_MOST_LABELS, _LEAST_CHANCE = 6, 0.08
_BLOCK = 512  # Pictures.


def label_pictures(mode: VectorMode, offsets: Grid | float = 0.0) -> csr_array:
    """Return items × concepts: the probability of each concept that the picture shows.

    A picture gets its best concept, and up to five more that are likely enough. `offsets` is added
    to the concepts' log odds.
    """
    parts = [csr_array((0, len(load_concepts().names)), dtype=np.float32)]
    for first in range(0, len(mode), _BLOCK):
        pictures = mode.vectors[first : first + _BLOCK]
        log_odds = explain_away(concept_log_odds(pictures) + offsets)
        best, values = largest(log_odds, _MOST_LABELS)
        chances = expit(values) * pictures.any(axis=1, keepdims=True)
        chances *= chances >= np.minimum(chances.max(axis=1, keepdims=True), _LEAST_CHANCE)
        starts = np.arange(0, best.size + 1, _MOST_LABELS)
        parts.append(csr_array((chances.ravel(), best.ravel(), starts), log_odds.shape))
    labels = vstack(parts, format="csr")
    labels.eliminate_zeros()
    return labels


def concept_lists(items: Collection) -> list[list[tuple[str, float]]] | None:
    """Return each item's concepts and their hypernyms with probabilities, the likeliest first.

    A hypernym is as likely as its best hyponym. Without SigLIP 2's vectors, the result is None.
    """
    if (scorer := find_siglip2(items)) is None:
        return None
    concepts, labels = load_concepts(), label_pictures(items.vector_modes[scorer.mode])
    lists = []
    for first, last in pairwise(labels.indptr):
        chances: dict[str, float] = {}
        for at in first + np.argsort(-labels.data[first:last], kind="stable"):
            concept = labels.indices[at]
            while concept >= 0:
                chances.setdefault(concepts.names[concept], float(labels.data[at]))
                concept = concepts.parents[concept]
        lists.append(list(chances.items()))
    return lists
