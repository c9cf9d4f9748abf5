"""Find the texts that are nearly the same."""

from collections import Counter
from itertools import pairwise

import numpy as np
from scipy.sparse import hstack

from topicgrove.data.collection import Collection
from topicgrove.numerics.projection import Points
from topicgrove.queries.duplicates.links import COPY, EXACT, Links, Rows, equal_pairs, near_pairs
from topicgrove.readers.words.tokenizer import normalise, tokenize

_NEIGHBOURS, _LEAST_COSINE = 10, 0.7
_LEAST_SHARED = 0.7  # Jaccard's index.
_SHORT = 20  # Tokens.


def text_links(items: Collection, modes: list[str], points: Points, rows: Rows) -> Links:
    """Link the texts that share most of their words. A short one has lost its numbers and rare
    words in the fit, so the pairs of words that it begins with must agree too."""
    counts = hstack([items.token_modes[name].counts for name in modes], format="csr")
    counts.sort_indices()
    lengths, starts = counts.sum(axis=1), counts.indptr
    beginnings = items.snippets or [None] * len(items)
    rows = np.array([row for row in rows if lengths[row] or beginnings[row]], np.intp)
    spans = (slice(starts[row], starts[row + 1]) for row in rows)
    keys = (
        (beginnings[row], counts.indices[span].tobytes(), counts.data[span].tobytes())
        for row, span in zip(rows, spans, strict=True)
    )
    equal, firsts = equal_pairs(rows, keys)
    pairs = near_pairs(points, firsts, _NEIGHBOURS, _LEAST_COSINE)
    shared = counts[pairs[:, 0]].minimum(counts[pairs[:, 1]]).sum(axis=1)
    pairs = pairs[shared >= _LEAST_SHARED * (lengths[pairs].sum(axis=1) - shared)]
    is_alike = [
        min(lengths[first], lengths[second]) >= _SHORT
        or _begin_alike(beginnings[first], beginnings[second])
        for first, second in pairs
    ]
    return Links.of((equal, EXACT), (pairs[np.array(is_alike, bool)], COPY))


def _begin_alike(first: str | None, second: str | None) -> bool:
    one, other = (
        Counter(pairwise(["", *tokenize(normalise(text or "")), ""])) for text in (first, second)
    )
    return (one & other).total() >= _LEAST_SHARED * (one | other).total()
