"""Items drawn from a planted tree by h-SymCorrLDA's generative story, for tests and benchmarks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.tree.state import Ids
from topicgrove.numerics.arrays import Doubles

BLOCK_TOKENS = 2**18


class ModeShape(NamedTuple):
    words: int
    tokens: int  # In each item.


class Planted(NamedTuple):
    counts: dict[str, csr_array]  # Items × words, by mode.
    paths: Ids  # [item, level]: nodes, numbered level by level from 0.
    pivots: Doubles  # Items × modes: π.


def simulate(
    n_items: int,
    branches: Sequence[int],
    modes: Mapping[str, ModeShape],
    *,
    alpha: float = 10.0,
    beta: float = 0.05,
    omega: float = 1.0,
    seed: int = 0,
) -> Planted:
    """Draw items from a tree. A node at level ℓ has `branches[ℓ]` children, which are equally
    likely.

    That stands in for the nested Chinese restaurant process, whose smallest tables no method
    could recover. The rest is section 4 of the paper.
    """
    random, depth = np.random.default_rng(seed), len(branches) + 1
    widths = np.cumprod([1, *branches])
    leaves = random.integers(widths[-1], size=(n_items, 1))
    paths = leaves // (widths[-1] // widths) + np.cumsum(widths) - widths
    topics = [random.dirichlet([beta] * mode.words, widths.sum()) for mode in modes.values()]
    lengths = [mode.tokens for mode in modes.values()]
    pi = random.dirichlet([omega] * len(lengths), n_items)
    levels = _draw_levels(pi, lengths, depth, alpha, random)
    counts = [_draw_words(paths, *mode, random) for mode in zip(levels, topics, strict=True)]
    return Planted(dict(zip(modes, counts, strict=True)), paths, pi)


def simulate_vectors(paths: Ids, width: int, spreads: Sequence[float], *, seed: int = 0) -> Doubles:
    """Return items × width: a vector mode on these paths, with variance 1 around each leaf.

    A node at level ℓ + 1 lies around its parent with the variance `spreads[ℓ]`.
    """
    random = np.random.default_rng(seed)
    steps = random.standard_normal((paths.max() + 1, width))[paths[:, 1:]]
    return np.sqrt(spreads) @ steps + random.standard_normal((len(paths), width))


def _draw_levels(
    pi: Doubles,
    lengths: Sequence[int],
    depth: int,
    alpha: float,
    random: np.random.Generator,
) -> list[Ids]:
    """Return items × levels of tokens, by mode. One whose pivot has nothing to lend follows its own
    θ."""
    n_items, pivots = len(pi), [random.multinomial(n, pi) for n in lengths]
    thetas = [random.dirichlet([alpha] * depth, n_items) for _ in lengths]
    levels = [np.zeros((n_items, depth), np.int64) for _ in lengths]
    for lender in range(len(lengths)):
        n_lent = pivots[lender][:, [lender]]
        lent = random.multinomial(n_lent[:, 0], thetas[lender])
        levels[lender] += lent
        for mode, theta in enumerate(thetas):
            if mode != lender:
                shares = np.where(n_lent > 0, lent / np.maximum(n_lent, 1), theta)
                levels[mode] += random.multinomial(pivots[mode][:, lender], shares)
    return levels


def _draw_words(paths: Ids, levels: Ids, topics: Doubles, random: np.random.Generator) -> csr_array:
    n_items, length, n_words = len(paths), int(levels[0].sum()), topics.shape[1]
    # Node k's distribution function runs from k to k + 1, so that one search serves all nodes.
    running = topics.cumsum(axis=1)
    steps = (running / running[:, -1:] + np.arange(len(topics))[:, None]).ravel()
    # Room that is never written takes no memory.
    data, indices = (np.empty(n_items * min(length, n_words), np.int32) for _ in range(2))
    indptr = np.zeros(n_items + 1, np.int32 if len(data) < 2**31 else np.int64)
    block = max(1, BLOCK_TOKENS // max(length, 1))
    for first in range(0, n_items, block):
        last = min(first + block, n_items)
        nodes = np.repeat(paths[first:last].ravel(), levels[first:last].ravel())
        words = steps.searchsorted(nodes + random.random(len(nodes)), "right") % n_words
        words = np.sort(words.astype(np.int32).reshape(last - first, length)).ravel()
        starts = np.arange(last - first + 1) * length
        part = csr_array((np.ones_like(words), words, starts), (last - first, n_words))
        part.sum_duplicates()
        indptr[first : last + 1] = indptr[first] + part.indptr
        entries = slice(indptr[first], indptr[last])
        data[entries], indices[entries] = part.data, part.indices
    for array in (data, indices):
        array.resize(indptr[-1], refcheck=False)
    return csr_array((data, indices, indptr), (n_items, n_words))
