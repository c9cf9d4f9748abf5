"""The M-step: topics from expected counts, and Gaussians from the documents' posteriors.

μ is the mean of the documents' q(γ), and Σ their mean covariance plus the covariance of their
means. A walk's variance is in proportion to the gap between two epochs.
"""

import warnings
from contextlib import suppress

import numpy as np
from sklearn.covariance import graphical_lasso

from topicgrove.models.logistic_normal.inference import Expectations
from topicgrove.models.logistic_normal.state import LEAST_PROBABILITY
from topicgrove.models.logistic_normal.walks import smooth, smooth_series
from topicgrove.numerics.arrays import Doubles, Floats, Ints

_NEWTON_STEPS = 4
_BORROWED = 5  # Documents' worth for each topic, of an epoch's neighbours in its covariance.
_REACH = 0.2  # Of those neighbours, as a share of the whole span of time.


def pooled_topics(counts: Floats, eta: float) -> Floats:
    """Return words × topics: the smoothed probabilities over all times."""
    return _normalised(counts + np.float32(eta))


def walking_topics(counts: Floats, before: Floats, eta: float, steps: Doubles) -> Floats:
    """Return epochs × words × topics, whose logs are random walks with the variances `steps[t,
    word, 0]`.

    Each Newton step turns the counts c into Gaussian observations: log β + (c − Nβ) / Nβ, with
    precision Nβ. `counts[0]` is of the undated items, which join the prior η and are spread with it
    over the epochs, by the topic's size in each.
    """
    sizes = counts[1:].sum(axis=1, keepdims=True) + np.float32(1e-6)
    counts = counts[1:] + (counts[0] + np.float32(eta)) * (sizes / sizes.sum(axis=0))
    sizes, logs = counts.sum(axis=1, keepdims=True), np.log(before)
    for _ in range(_NEWTON_STEPS):
        expected = np.maximum(sizes * np.exp(logs), np.float32(1e-30))
        goal, _ = smooth(expected * logs + counts - expected, expected, steps.astype(np.float32))
        logs += np.clip(goal - logs, -2, 2)
    return _normalised(np.exp(logs))


def gaussians(
    reading: Expectations, rows: Ints, times: Doubles, penalty: float
) -> tuple[Doubles, Doubles]:
    """Return means and covariances: overall, then for the epochs at `times`, from 0 to 1."""
    gamma, mean = reading.means, reading.means.mean(axis=0)
    overall = _scatter(gamma, mean) + reading.spreads.sum(axis=0)
    means, covariances = [mean], [overall / len(gamma)]
    if len(times):
        parts = [gamma[rows == row] for row in range(1, len(times) + 1)]
        sizes = np.array(list(map(len, parts)))[:, None]
        seen = np.array([part.mean(axis=0) if len(part) else mean for part in parts])
        noise = np.diag(covariances[0]) / np.maximum(sizes, 1e-9)
        means += list(smooth_series(seen, noise, np.diff(times))[0])
        scatters = np.array(list(map(_scatter, parts, means[1:]))) + reading.spreads[1:]
        near = np.exp(-np.abs(times - times[:, None]) / _REACH)
        borrowed = _BORROWED * len(mean)
        around = np.tensordot(near, scatters, 1) + covariances[0]
        around /= (near @ sizes + 1)[..., None]
        covariances += list((scatters + borrowed * around) / (sizes + borrowed)[..., None])
    return np.array(means), np.array([_regularised(each, penalty) for each in covariances])


def first_gaussian(proportions: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Estimate γ, μ and Σ from another model's proportions.

    Adding one number to all of γ changes no proportion, so the data say nothing of Σ in that
    direction. It gets the variance that the other directions have, as if topics were independent.
    """
    gamma = np.log(np.maximum(proportions, 1e-4 / proportions.shape[1]))
    gamma -= gamma.mean(axis=1, keepdims=True)
    mean, n_topics = gamma.mean(axis=0), gamma.shape[1]
    covariance = _scatter(gamma, mean) / len(gamma)
    return gamma, mean, covariance + np.trace(covariance) / n_topics**2 + np.eye(n_topics)


def _scatter(gamma: Doubles, mean: Doubles) -> Doubles:
    return (gamma - mean).T @ (gamma - mean)


def _regularised(covariance: Doubles, penalty: float) -> Doubles:
    """Apply the graphical lasso, to correlations so that one penalty suits all topics."""
    covariance = (covariance + covariance.T) / 2 + 1e-4 * np.eye(len(covariance))
    if not penalty or len(covariance) < 2:
        return covariance
    scale = np.outer(*[np.sqrt(np.diag(covariance))] * 2)
    for ridge in (0.0, 0.01, 0.1):  # scikit-learn gives up on an ill-conditioned matrix.
        correlation = (1 - ridge) * covariance / scale + ridge * np.eye(len(scale))
        with suppress(FloatingPointError), warnings.catch_warnings(action="ignore"):
            _, precision = graphical_lasso(correlation, penalty, enet_tol=1e-8)
            if np.linalg.eigvalsh(precision)[0] > 0:
                sparse = np.linalg.inv(precision)
                return (sparse + sparse.T) / 2 * scale
    return covariance


def _normalised(weights: Floats) -> Floats:
    totals = weights.sum(axis=-2, keepdims=True, dtype=np.float64).astype(np.float32)
    return np.maximum(weights / totals, np.float32(LEAST_PROBABILITY))
