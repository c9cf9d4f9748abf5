"""The E-step: the topics of a batch's observations, with each item's θ integrated out (CVB0).

Let f_ik be the density of observation i in topic k: φ_kw for a word, and N(x; μ_k, σ²_k)^τ for a
region. With q_ik the chance that it has the topic, and λ_jr the chance that j picked region r:

    GM-LDA:    q_ik ∝ (α_k + Σ_{i′≠i} q_i′k) f_ik
    Corr-LDA:  q_rk ∝ (α_k + Σ_{r′≠r} q_r′k) f_rk Π_j f_jk^λ_jr
               λ_jr ∝ Π_k f_jk^q_rk,  q_jk = Σ_r λ_jr q_rk

Without `feedback` the product over j is left out. An item's proportions follow α + Σ q in GM-LDA,
and the regions' mean q in Corr-LDA. The score is exact only for Corr-LDA with one region.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from topicgrove.models.flat.regions.chain import Chain
from topicgrove.models.flat.regions.observations import Batch
from topicgrove.numerics.arrays import Doubles, Floats

FITTING_PASSES, READING_PASSES = 8, 24  # Fixed, so that no answer depends on the batch.
_LEAST_LOG = -40  # Below the likeliest. Subnormal numbers would slow every product down.


class Posterior(NamedTuple):
    topics: Floats  # [item, observation, topic]
    proportions: Doubles  # [item, topic]: the chances of one more token.
    log_likelihoods: Doubles  # [item]


def read(batch: Batch, chain: Chain, feedback: bool) -> Posterior:
    return _infer(batch, chain, chain.log_densities(batch), feedback, READING_PASSES)


def expect(batch: Batch, chain: Chain, feedback: bool, words_tell: bool = True) -> Posterior:
    """Run a fit's E-step. Tempered Gaussians merge unless words hold them apart, so regions whose
    topics no telling word has a say in count in full."""
    logs, (*spans, words) = chain.log_densities(batch), batch.spans()
    alone = ~batch.times[:, words].any(axis=1) | (batch.leading > 0 and not feedback)
    alone |= not words_tell
    for span, gaussians in zip(spans, chain.gaussians, strict=True):
        logs[alone, span] /= gaussians.weight
    return _infer(batch, chain, logs, feedback, FITTING_PASSES)


def _infer(batch: Batch, chain: Chain, logs: Doubles, feedback: bool, passes: int) -> Posterior:
    alpha = chain.table.alpha[0].astype(np.float32)
    peaks = logs.max(axis=2, keepdims=True)
    logs = (logs - peaks).astype(np.float32)
    if batch.leading:
        found = _led(logs, batch.times, batch.leading, alpha, feedback, passes)
    else:
        found = _side_by_side(logs, batch.times, alpha, passes)
    return found._replace(
        proportions=found.proportions / found.proportions.sum(axis=1, keepdims=True),
        log_likelihoods=found.log_likelihoods + (batch.times * peaks[..., 0]).sum(axis=1),
    )


def _side_by_side(logs: Floats, times: Floats, alpha: Floats, passes: int) -> Posterior:
    """Infer topics in GM-LDA: every observation draws its topic from θ."""
    densities = np.exp(np.maximum(logs, _LEAST_LOG))
    topics = _normalised(densities * alpha)
    for _ in range(passes if times.sum(axis=1).max() > 1 else 0):
        _move(topics, _others(topics, times, alpha) * densities)
    chances = (_normalised(_others(topics, times, alpha)) * densities).sum(axis=2)
    scores = (times * np.log(chances)).sum(axis=1, dtype=np.float64)
    return Posterior(topics, (alpha + _used(topics, times)[:, 0]).astype(np.float64), scores)


def _led(
    logs: Floats, times: Floats, leading: int, alpha: Floats, feedback: bool, passes: int
) -> Posterior:
    """Infer topics in Corr-LDA: regions draw from θ, and each other observation picks a region."""
    own, borrowing = logs[:, :leading], logs[:, leading:]
    present, repeats = times[:, :leading], times[:, leading:, None]
    barred = np.where(present > 0, 0, -np.inf).astype(np.float32)[:, None]

    def choices(topics: Floats) -> Floats:
        """Return items × borrowers × regions: the chance that each picks the region."""
        return _normalised(_exp(borrowing @ topics.mT + barred) * present[:, None])

    def pulled(picks: Floats) -> Floats:
        return own + (repeats * picks).mT @ borrowing

    topics = _normalised(_exp(own) * alpha)
    if feedback:
        topics = _normalised(_exp(pulled(choices(topics))) * alpha)
    for _ in range(passes if leading > 1 else 0):
        evidence = pulled(choices(topics)) if feedback else own
        _move(topics, _others(topics, present, alpha) * _exp(evidence))
    picks = choices(topics)
    evidence = pulled(picks)
    chances = (_normalised(_others(topics, present, alpha)) * _exp(evidence)).sum(axis=2)
    of_regions = present * (np.log(chances) + evidence.max(axis=2))
    of_picks = repeats * xlogy(picks, picks * present.sum(axis=1)[:, None, None])
    return Posterior(
        np.concatenate([topics, picks @ topics], axis=1),
        _used(topics, present)[:, 0].astype(np.float64),
        of_regions.sum(axis=1, dtype=np.float64) - of_picks.sum(axis=(1, 2), dtype=np.float64),
    )


def _used(topics: Floats, times: Floats) -> Floats:
    """Return items × 1 × topics: the expected counts."""
    return times[:, None] @ topics


def _others(topics: Floats, times: Floats, alpha: Floats) -> Floats:
    """Return, for each observation, α plus the item's expected counts without it."""
    return np.maximum(_used(topics, times) - topics + alpha, alpha)


def _move(topics: Floats, weights: Floats) -> None:
    """Move topics half way, since two observations that moved fully could swap topics for ever."""
    topics += _normalised(weights)
    topics *= 0.5


def _exp(logs: Floats) -> Floats:
    return np.exp(np.maximum(logs - logs.max(axis=2, keepdims=True), _LEAST_LOG))


def _normalised(weights: Floats) -> Floats:
    weights *= 1 / np.einsum("ijk->ij", weights)[..., None]
    return weights
