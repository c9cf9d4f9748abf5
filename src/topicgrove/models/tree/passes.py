"""Extend the tree of a sample to a whole collection, in three passes over blocks of its items.

A pass gives each item its likeliest leaf by one matrix product, and draws its tokens' levels. The
first two also sum the leaves' statistics, so they are steps of EM. The third gives the paths that
people see. A block needs only the model, so a cluster's worker can read and seat it alone.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.models.bags import token_bags
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.leaves import Leaves, Words
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.state import Levels, Moments, Sample
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.blocks import row_blocks, row_sums
from topicgrove.numerics.scratch import Spool, scratch
from topicgrove.training.executor import Executor, stop_if_cancelled
from topicgrove.training.folding import Block, Fold

# The sampler sees a twentieth of the items, within these bounds. Words alone need more.
FEWEST_WITH_VECTORS, FEWEST_WITH_WORDS, MOST_SAMPLED = 15_000, 50_000, 100_000
BLOCK_ITEMS = 2**15

_SCORED_CELLS = 2**19  # Items × leaves at a time, which stay in the processor's cache.
_DENSE_CELLS = 2**24  # Words × nodes.


def sampled_rows(items: Collection, seed: int) -> NDArray[np.intp] | None:
    """Return the items that the sampler sees, or None if it sees all."""
    fewest = FEWEST_WITH_VECTORS if items.vector_modes else FEWEST_WITH_WORDS
    size = max(fewest, min(len(items) // 20, MOST_SAMPLED))
    if len(items) <= 2 * size:
        return None
    return np.sort(np.random.default_rng(seed).choice(len(items), size, replace=False))


class Statistics(NamedTuple):
    sizes: NDArray[np.intp]  # [leaf]
    words: list[csr_array]  # [mode][word, node]
    levels: list[NDArray[Any]]  # [mode][leaf, level]
    counts: list[Doubles]  # [vector mode][leaf, component]
    sums: list[Doubles]


def _added(*parts: Statistics) -> Statistics:
    sizes, *lists = zip(*parts, strict=True)
    return Statistics(
        reduce(add, sizes),
        *([reduce(add, own) for own in zip(*each, strict=True)] for each in lists),
    )


@dataclass(frozen=True, eq=False)
class Seating:
    """One pass of one chain. Without a `key` for random numbers, it only finds the leaves."""

    tree: Leaves
    key: tuple[int, ...] | None

    def __call__(self, number: int, block: Block) -> tuple[tuple[Ints, Levels], Statistics]:
        tree, points = self.tree, {}
        for name, means in tree.means.items():
            points[name] = means.prior.points(block[f"vectors {name}"])
        counts = {name: block[f"words {name}"] for name in tree.words}
        leaves = self._likeliest(counts, points)
        found = Statistics(np.bincount(leaves, minlength=len(tree.paths)), [], [], [], [])
        if self.key is None:
            return (leaves, np.empty(0, np.uint8)), found
        random, levels, owners = np.random.default_rng([*self.key, number]), [], []
        for name, words in tree.words.items():
            own = counts[name].tocoo()
            drawn = self._draw_levels(name, words, own.col, leaves[own.row], own.data, random)
            rows, columns = (np.repeat(each, own.data) for each in (own.row, own.col))
            cells = (np.ones(len(rows), np.int64), (columns, tree.paths[leaves[rows], drawn]))
            found.words.append(csr_array(cells, words.counts.shape))
            places = leaves[rows] * tree.paths.shape[1] + drawn
            found.levels.append(
                np.bincount(places, minlength=tree.paths.size).reshape(tree.paths.shape)
            )
            levels.append(drawn)
            owners.append(rows)
        for own in points.values():
            moments, totals = sum_points(own, leaves), np.zeros((2, len(tree.paths), own.shape[1]))
            totals[:, moments.ids] = moments[1:]
            found.counts.append(totals[0])
            found.sums.append(totals[1])
        order = np.argsort(np.concatenate([np.empty(0, np.int32), *owners]), kind="stable")
        return (leaves, np.concatenate([np.empty(0, np.uint8), *levels])[order]), found

    def _likeliest(self, counts: Mapping[str, csr_array], points: Mapping[str, Floats]) -> Ints:
        n_items = next(iter({**counts, **points}.values())).shape[0]
        parts = [np.ones((n_items, 1), np.float32)]
        for own in points.values():
            is_present = ~np.isnan(own[:, :1])
            parts += [np.where(is_present, own, 0), is_present]
        features, found = np.hstack(parts), np.empty(n_items, np.int32)
        step = 1 + _SCORED_CELLS // len(self.tree.paths)
        for first in range(0, n_items, step):
            stop_if_cancelled()
            scores = features[(rows := slice(first, first + step))] @ self._weights
            for name, words in self.tree.words.items():
                if (own := counts[name][rows]).nnz:
                    scores += words.log_likelihoods(own * np.float32(words.prior.weight))
            found[rows] = scores.argmax(axis=1)
        return found

    @cached_property
    def _weights(self) -> Floats:
        """Features × leaves. A point's own length is the same for all leaves, and is left out."""
        parts = [self.tree.log_prior.clip(-1e30)[None]]
        for means in self.tree.means.values():
            centres = means.centres.T
            parts += [
                means.prior.weight * np.vstack([centres, -np.square(centres).sum(axis=0) / 2])
            ]
        return np.vstack(parts).astype(np.float32)

    @cached_property
    def _tables(self) -> dict[str, Any]:
        pairs = ((name, words.counts) for name, words in self.tree.words.items())
        return {name: c.toarray() if np.prod(c.shape) <= _DENSE_CELLS else c for name, c in pairs}

    def _draw_levels(
        self,
        name: str,
        words: Words,
        columns: Ints,
        leaves: Ints,
        times: Ints,
        random: np.random.Generator,
    ) -> Levels:
        """Draw a level for each of `times` tokens of these words in these leaves."""
        if not len(columns):
            return np.empty(0, np.uint8)
        prior, bounds = np.float32(words.prior.mass) * words.prior.base[columns], [np.float32(0)]
        for nodes, shares in zip(words.paths.T, words.shares.T, strict=True):
            bounds.append(
                bounds[-1] + (self._tables[name][columns, nodes[leaves]] + prior) * shares[leaves]
            )
        draws = random.random(times.sum(), np.float32) * np.repeat(bounds[-1], times)
        return np.sum(
            [draws > np.repeat(each, times) for each in bounds[1:-1]], axis=0, dtype=np.uint8
        )

    def recounted(self, found: Statistics) -> Leaves:
        tree = self.tree
        each = zip(tree.words.items(), found.words, found.levels, strict=True)
        words = {
            n: replace(w, counts=c.astype(np.float32), level_counts=by.astype(float))
            for (n, w), c, by in each
        }
        own = zip(tree.means.items(), found.counts, found.sums, strict=True)
        means = {n: replace(m, moments=(Moments(tree.paths[:, -1], c, s),)) for (n, m), c, s in own}
        return Leaves(tree.paths, found.sizes, words, means)


def extend(
    sampled: TreePosterior, items: Collection, merged: bool, seed: int, executor: Executor
) -> TreePosterior:
    """Return the posterior of all items. Its `paths` are their likeliest."""
    trees, samples, paths = sampled.trees(), [], sampled.paths
    with progress.task("Placing all items", (2 * len(trees) + 1) * len(items)) as advance:

        def run(seating: Seating) -> tuple[Leaves, Ints, Levels]:
            leaves, levels = Spool(np.int32), Spool(np.uint8)

            def take(own: tuple[Ints, Levels]) -> None:
                leaves.add(own[0])
                levels.add(own[1])
                advance(len(own[0]))

            found = executor.fold(
                Fold(Seating.__call__, seating, _added, take), _blocks(items, merged)
            )
            return (
                seating.recounted(found) if seating.key else seating.tree,
                leaves.array(),
                levels.array(),
            )

        for chain, first in enumerate(trees):
            refined, _, _ = run(Seating(first, (seed, chain, 0)))
            tree, leaves, levels = run(Seating(refined, (seed, chain, 1)))
            ids = np.unique(tree.paths[tree.sizes > 0])  # A leaf may have lost all its items.
            numbered = np.searchsorted(ids, tree.paths).astype(np.int32)
            samples.append(Sample(_rows_of(numbered, leaves), levels))
            if not chain:
                paths = _rows_of(numbered, run(Seating(tree, None))[1])
    return replace(sampled, items=items, samples=samples, paths=paths)


def _rows_of(table: Ints, rows: Ints) -> Ints:
    return np.take(
        table, rows, axis=0, out=scratch((len(rows), table.shape[1]), np.int32), mode="clip"
    )


def _blocks(items: Collection, merged: bool) -> Iterator[Block]:
    """A block has at most so many items, and about a million tokens."""
    for first in range(0, len(items), BLOCK_ITEMS):
        rows = slice(first, first + BLOCK_ITEMS)
        modes = {
            name: replace(mode, counts=mode.counts[rows])
            for name, mode in items.token_modes.items()
        }
        bags = token_bags(replace(items, modes=modes), merged)
        lengths = sum(
            map(row_sums, bags.values()), np.zeros(min(BLOCK_ITEMS, len(items) - first), int)
        )
        for part in row_blocks(lengths):
            vectors = {
                f"vectors {name}": m.vectors[rows][part] for name, m in items.vector_modes.items()
            }
            yield vectors | {f"words {name}": counts[part] for name, counts in bags.items()}
