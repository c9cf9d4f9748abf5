"""Run the kernels on the reference's models and items."""

from collections import Counter

import numpy as np
from reference.flat import Model
from scipy import stats
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler.counts import filled_out
from topicgrove.models.flat_sampler.shards import cut_shards, sweep_shard
from topicgrove.models.flat_sampler.state import SYMMETRIC, Assignments, Coupling, Frozen, WordLists
from topicgrove.models.flat_sampler.table import padded
from topicgrove.numerics.random import stream_for

WORDS = 3  # In each mode.


def random_model(n_modes, n_topics, *, scale=1, **given):
    random = np.random.default_rng(n_topics)
    drawn = {
        "counts": random.integers(1, 6, (n_modes * WORDS, n_topics)) * scale,
        "modes": np.repeat(np.arange(n_modes), WORDS).tolist(),
        "alpha": random.uniform(0.2, 1.2, (n_modes, n_topics)),
        "eta": [0.3, 0.7, 0.1, *[0.5] * n_modes][:n_modes],
        "omega": 0.6,
    }
    return Model(**drawn | given)


def coupling(model):
    return Coupling(SYMMETRIC if model.pivot is None else model.pivot, model.omega, model.feedback)


def bags(model, item, copies=1):
    row = np.bincount([token.word for token in item], minlength=len(model.modes)).astype(np.int32)
    parts = [row[np.equal(model.modes, mode)] for mode in range(len(model.eta))]
    return [csr_array(np.tile(part, (copies, 1))) for part in parts]


def frozen(model):
    """Each list is in a random order, as a fit's are in no order."""
    random = np.random.default_rng(0)
    lists = [random.permutation(np.flatnonzero(row)) for row in model.counts]
    counts = [row[topics] for row, topics in zip(model.counts, lists, strict=True)]
    blocks = [model.counts[np.equal(model.modes, mode)] for mode in range(len(model.eta))]
    sizes = np.array([block.sum(axis=0) for block in blocks])
    masses = (np.bincount(model.modes) * model.eta)[:, None]
    return Frozen(
        WordLists(
            np.cumsum([0, *map(len, lists)]).astype(np.uint32),
            np.concatenate([*lists, np.zeros(16)]).astype(np.uint16),
            np.concatenate([*counts, np.zeros(16)]).astype(np.int32),
        ),
        padded(model.alpha),
        np.array(model.eta, np.float32),
        padded(1 / (sizes + masses)),
        padded(1 / (np.maximum(sizes - 1, 0) + masses)),
    )


def swept(model, item, copies, sweeps=1, fill=False):
    """Copies × tokens × (topic, flag), and each copy's score. With frozen counts the copies are
    independent. The item's tokens must be in the order of their words."""
    assert [token.word for token in item] == sorted(token.word for token in item)
    (shard,) = cut_shards(bags(model, item, copies), 1)
    _, _, topics, flags = np.tile(np.transpose(item), copies)
    state, fixed = Assignments(topics.astype(np.uint16), flags.astype(np.uint8)), frozen(model)
    if fill:
        fixed = fixed._replace(lists=filled_out(fixed.lists, model.counts.shape[1]))
        assert fixed.lists.full > 0
    for sweep in range(sweeps):
        state, _, scores = sweep_shard(shard, state, fixed, coupling(model), stream_for(sweep)[0])
    return np.column_stack(state).reshape(copies, -1, 2), scores


def fits(draws, chances):
    """The p-value of Pearson's test, with rare outcomes pooled; 0 if an impossible one came up."""
    seen = Counter(map(tuple, draws.reshape(len(draws), -1).tolist()))
    expected = {
        tuple(part for token in state for part in token[2:]): chance * len(draws)
        for state, chance in chances.items()
        if chance
    }
    if seen.keys() - expected.keys():
        return 0.0
    common = [outcome for outcome, n in expected.items() if n >= 10]
    assert len(common) > 1, "the sample is too small to tell"
    pairs = np.array([(seen[outcome], expected[outcome]) for outcome in common])
    rare = len(draws) - pairs.sum(axis=0)
    statistic = ((pairs[:, 0] - pairs[:, 1]) ** 2 / pairs[:, 1]).sum()
    return stats.chi2.sf(statistic + (rare[0] - rare[1]) ** 2 / max(rare[1], 5), len(common))
