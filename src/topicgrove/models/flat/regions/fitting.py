"""Fit chains by EM, each from a k-means clustering of its own.

The clustering is of the regions, or of the items where there are no vectors. Densities are not
tempered for an item without words, in Corr-LDA without `feedback`, or where the clusters predict a
token by under 0.2 nats better than the frequencies do. `tol` compares the mean log likelihood of
three steps with that of the three before.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.bags import merged_counts, token_bags
from topicgrove.models.flat.regions.chain import Chain, Gaussians, Sums
from topicgrove.models.flat.regions.inference import expect
from topicgrove.models.flat.regions.mixture import (
    RegionMixture,
    chain_from,
    chain_state,
    vector_order,
)
from topicgrove.models.flat.regions.observations import Batch, batches, fit_scaling
from topicgrove.models.flat_sampler.settings import MAX_CELLS, Settings
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.numerics.projection import fit_projection
from topicgrove.storage.section import Section
from topicgrove.training.executor import Executor, threads
from topicgrove.training.interrupts import interruptible
from topicgrove.training.loop import Record
from topicgrove.training.run import Run, Sampler

_LEAST_VARIANCE = 1e-3
_FREE_COORDINATES = 10  # A region weighs as much as so many independent numbers, at most.
_START_POINTS = 20_000
_START_WIDTH = 50
_UNPLACED = 0.1  # The weight, at the start, of an item that the clustering did not see.
_TELLING = 0.2  # In nats a token.
_WINDOW = 3
_AT_ONCE = 64  # Batches whose sums are held.


def fit_regions(
    items: Collection, settings: Settings, pivot: str | None, run: Run
) -> tuple[RegionMixture, list[Record]]:
    """Run EM. `pivot` is a mode of vectors for Corr-LDA, and None for GM-LDA."""
    _check_size(items, settings)
    with threads(run.n_jobs) as executor:
        scalings = {n: fit_scaling(items.vector_modes[n]) for n in vector_order(items, pivot)}
        empty = _empty_chain(items, settings, [len(each.centre) for each in scalings.values()])
        parts = batches(items, scalings, pivot is not None, settings.n_components)
        sizes = empty.widths, [len(g.usual) for g in empty.gaussians], settings.n_components
        words_tell = False

        def start() -> list[Chain]:
            nonlocal words_tell
            with progress.task("Finding first topics"):
                seeds = np.random.SeedSequence(run.seed).spawn(settings.n_chains)
                chains = list(executor.map(partial(_start, items, parts, empty), seeds))
            words_tell = _words_tell(chains[0])
            return chains

        def from_state(_: int, state: Section) -> Chain:
            nonlocal words_tell
            words_tell = state.flag("words_tell")
            return chain_from(state, *sizes)

        def to_state(chain: Chain) -> dict[str, Any]:
            return chain_state(chain) | {"words_tell": words_tell}

        def step(chains: list[Chain], _: int) -> tuple[list[Chain], Record]:
            with interruptible():
                stepped = [_step(c, parts, settings.feedback, words_tell, executor) for c in chains]
            return [chain for chain, _ in stepped], {"log_likelihood": fmean(s for _, s in stepped)}

        mixture = partial(RegionMixture, items, pivot, settings.feedback, scalings)
        sampler = Sampler(start, step, to_state, from_state, mixture)
        chains, history = run.sample(
            sampler, settings.n_chains, settings.max_iter, settings.tol, _WINDOW, "Learning"
        )
    return mixture(chains), history


def _check_size(items: Collection, settings: Settings) -> None:
    checks.check_bags(items.source, token_bags(items, merged=False), len(items.vector_modes))
    if (cells := len(items) * settings.n_components * settings.n_chains) > MAX_CELLS:
        raise InputError(
            f"{items.source} has {len(items):,} items, so their proportions would take {cells:,} "
            f"numbers, and the limit is {MAX_CELLS:,}. Give fewer --topics, or fit a sample."
        )


def _empty_chain(items: Collection, settings: Settings, coordinates: Sequence[int]) -> Chain:
    bags, n_topics = token_bags(items, merged=False), settings.n_components
    widths = [bag.shape[1] for bag in bags.values()]
    alpha = np.array([settings.alpha or [1 / n_topics] * n_topics])
    eta = replace(settings, pivot=None).priors(items.source, bags).eta
    gaussians = []
    for width in coordinates:
        zeros, weight = np.zeros((n_topics, width)), min(1, _FREE_COORDINATES / width)
        gaussians.append(Gaussians(zeros[:, 0], zeros, zeros, np.ones(width), weight))
    counts = np.zeros((sum(widths), n_topics), np.float32)
    return Chain(TopicTable(counts, alpha, eta), widths, gaussians)


def _words_tell(start: Chain) -> bool:
    """Return whether a token that is left out is clearly likelier in its cluster than anywhere."""
    gain = 0.0
    for counts in np.split(start.table.counts.astype(np.float64), np.cumsum(start.widths)[:-1]):
        usual = (counts.sum(axis=1, keepdims=True) + 1e-9) / (counts.sum() + 1e-9)
        own = (np.maximum(counts - 1, 0) + 10 * usual) / (
            np.maximum(counts.sum(axis=0) - 1, 0) + 10
        )
        gain += (counts * np.log(own / usual)).sum()
    return gain > _TELLING * start.table.counts.sum()


def _step(
    chain: Chain, parts: Sequence[Batch], feedback: bool, words_tell: bool, executor: Executor
) -> tuple[Chain, float]:
    scores = np.zeros(len(parts))

    def visit(at: int) -> Sums:
        posterior = expect(parts[at], chain, feedback, words_tell)
        scores[at] = posterior.log_likelihoods.sum()
        return Sums.of(parts[at], posterior.topics)

    rounds = np.array_split(np.arange(len(parts)), 1 + len(parts) // _AT_ONCE)
    counted = chain.counted(sums for some in rounds for sums in executor.map(visit, some))
    return counted, float(scores.sum())


def _start(
    items: Collection, parts: Sequence[Batch], empty: Chain, seed: np.random.SeedSequence
) -> Chain:
    """Cluster the first mode's regions, or else the items. The rest follow their item."""
    random, n_topics = np.random.default_rng(seed), empty.table.counts.shape[1]
    if empty.gaussians:
        points = [part.points[0] for part in parts]
    else:
        bags = merged_counts(items)
        directions = fit_projection(bags, _START_WIDTH).directions(bags)
        points = [directions[part.rows, None] for part in parts]
    seen = np.concatenate([each[each.any(axis=2)] for each in points])
    centres = _centres(seen if len(seen) else points[0][0], n_topics, random)

    def sums(part: Batch, own: Floats) -> Sums:
        nearest = (own @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=2)
        placed = (nearest[..., None] == np.arange(n_topics)) & own.any(axis=2, keepdims=True)
        shares = placed.sum(axis=1, dtype=np.float32)
        totals = shares.sum(axis=1, keepdims=True)
        shares /= np.maximum(totals, 1)
        unplaced = np.flatnonzero(totals == 0)
        shares[unplaced, random.integers(n_topics, size=len(unplaced))] = _UNPLACED
        topics = np.repeat(shares[:, None], part.times.shape[1], axis=1)
        if part.points:
            topics[:, : own.shape[1]] = placed
        return Sums.of(part, topics)

    chain = empty.counted(map(sums, parts, points))
    return replace(chain, gaussians=[g._replace(usual=_pooled(g)) for g in chain.gaussians])


def _centres(points: Floats, count: int, random: np.random.Generator) -> Floats:
    sample = points[random.permutation(len(points))[:_START_POINTS]]
    count = min(count, len(np.unique(sample, axis=0)))
    means = KMeans(count, n_init=1, max_iter=20, random_state=int(random.integers(2**31)))
    return means.fit(sample).cluster_centers_


def _pooled(gaussians: Gaussians) -> Doubles:
    """Return the variance within topics, as if each had one more region of the overall variance."""
    n_regions, n_topics = gaussians.sizes.sum(), np.count_nonzero(gaussians.sizes)
    overall = gaussians.squares.sum(axis=0) / max(n_regions, 1)
    within = (gaussians.scatter.sum(axis=0) + n_topics * overall) / max(n_regions, 1)
    return np.maximum(within, _LEAST_VARIANCE)
