"""Items drawn from a planted tree by h-SymCorrLDA's generative story, for tests and benchmarks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.tree.state import Floats, Ids


class ModeShape(NamedTuple):
    words: int
    tokens: int  # In each item.


class Planted(NamedTuple):
    counts: dict[str, csr_array]  # Items × words, by mode.
    paths: Ids  # [item, level]: nodes, numbered level by level from 0.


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
    """A node at level ℓ has `branches[ℓ]` children, which are equally likely.

    That stands in for the nested Chinese restaurant process, whose smallest tables no method
    could recover. The rest is section 4 of the paper.
    """
    random, depth = np.random.default_rng(seed), len(branches) + 1
    widths = np.cumprod([1, *branches])
    leaves = random.integers(widths[-1], size=(n_items, 1))
    paths = leaves // (widths[-1] // widths) + np.cumsum(widths) - widths
    topics = [random.dirichlet([beta] * mode.words, widths.sum()) for mode in modes.values()]
    lengths = [mode.tokens for mode in modes.values()]
    counts = [np.zeros((n_items, mode.words), np.int32) for mode in modes.values()]
    for item, path in enumerate(paths):
        for mode, levels in enumerate(_draw_levels(lengths, depth, alpha, omega, random)):
            for node, tokens in zip(path, np.bincount(levels, minlength=depth), strict=True):
                counts[mode][item] += random.multinomial(tokens, topics[mode][node])
    return Planted(dict(zip(modes, map(csr_array, counts), strict=True)), paths)


def simulate_vectors(paths: Ids, width: int, spreads: Sequence[float], *, seed: int = 0) -> Floats:
    """Items × width: a vector mode on these paths, with variance 1 around each leaf.

    A node at level ℓ + 1 lies around its parent with the variance `spreads[ℓ]`.
    """
    random = np.random.default_rng(seed)
    steps = random.standard_normal((paths.max() + 1, width))[paths[:, 1:]]
    return np.sqrt(spreads) @ steps + random.standard_normal((len(paths), width))


def _draw_levels(
    lengths: Sequence[int], depth: int, alpha: float, omega: float, random: np.random.Generator
) -> list[Ids]:
    """One item's levels, by mode. A token whose pivot has nothing to lend follows its own θ."""
    pi = random.dirichlet([omega] * len(lengths))
    pivots = [random.choice(len(lengths), n, p=pi) for n in lengths]
    levels = [random.choice(depth, n, p=random.dirichlet([alpha] * depth)) for n in lengths]
    for lender in range(len(lengths)):
        lent = levels[lender][pivots[lender] == lender]
        for mode in range(len(lengths)):
            if mode != lender and len(lent):
                borrowers = pivots[mode] == lender
                levels[mode][borrowers] = random.choice(lent, borrowers.sum())
    return levels
