"""Statistical tests of samplers. Each gives a p-value, to be compared with `LEVEL`."""

from collections import Counter

import numpy as np
from scipy import stats

LEVEL = 1e-4  # So that a change of seeds fails a sound sampler's hundred tests once in a hundred.


def same_distribution(first, second):
    """Pearson's test of two samples of independent outcomes, with the rare ones pooled."""
    samples = Counter(first), Counter(second)
    common = [outcome for outcome, n in (samples[0] + samples[1]).items() if n >= 20]
    assert len(common) > 1, "the samples are too small to tell"
    table = np.array([[sample[outcome] for outcome in common] for sample in samples])
    rare = np.array([sample.total() for sample in samples]) - table.sum(axis=1)
    return stats.chi2_contingency(np.column_stack([table, rare]) if rare.any() else table).pvalue


def chain_visits(events, chances, batches=40):
    """Whether a Markov chain meets each event as often as it should.

    `events` holds each step's events. The means of long batches are nearly independent, so each
    event that is not rare gets a t-test, and the least p-value a Bonferroni correction.
    """
    tested = [event for event, chance in chances.items() if 0.02 < chance < 0.98]
    seen = np.array([[event in step for event in tested] for step in events])
    means = seen.reshape(batches, -1, len(tested)).mean(axis=1)
    errors = np.maximum(means.std(axis=0, ddof=1), 1e-9) / batches**0.5
    scores = (means.mean(axis=0) - [chances[event] for event in tested]) / errors
    return min(1.0, 2 * stats.t.sf(np.abs(scores).max(), batches - 1) * len(tested))
