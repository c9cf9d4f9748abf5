"""Fit q(γ) to documents under fixed topics and a fixed N(μ, Σ).

With m the expected topic counts of N tokens, both inferences alternate between m and a Newton step
on log N(γ; μ, Σ) + mᵀγ − N log Σ exp(γ + ν²/2), halved while that falls. The quadratic one (Ahmed
and Xing 2007) has ν = 0 and takes the covariance (Σ⁻¹ + NH)⁻¹. The tangent one (Blei and Lafferty
2007) has a diagonal covariance ν², which it optimises too; its ζ is at the optimum throughout.

The proportions are the softmax of the mode or, under the tangent inference, of the mean + ν²/2.
"""

import math
from typing import Any

import numpy as np

from topicgrove.models.logistic_normal.state import Documents, Gaussian, Posteriors, Priors, Scratch
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import lane, running_sums

_SHARES, _COUNTS, _PULL, _STEP, _TRIAL, _TURN = range(VECTORS := 6)
_REFACTOR = 4  # Steps for which one Hessian serves.


@jit
def settle(
    documents: Documents,
    topics: Floats,
    priors: Priors,
    tangent: bool,
    max_steps: int,
    tol: float,
    out: Posteriors,
    scratch: Scratch,
) -> None:
    """Fit each document's q(γ), until no mean moves by more than `tol`."""
    n_topics, vectors = len(priors.precision), scratch.vectors
    shares, counts, step = vectors[_SHARES], vectors[_COUNTS], vectors[_STEP]
    for at in range(len(out.means)):
        gamma, nu = out.means[at], out.variances[at]
        prior = Gaussian(priors.means[at], priors.precision)
        length = 0.0
        for entry in range(documents.starts[at], documents.starts[at + 1]):
            length += documents.times[entry]
        nu[:] = 0
        done, moved = 0, math.inf
        while done < max_steps and moved > tol:
            _softmax(gamma, nu, 0.0, shares)
            _expect(documents, at, topics, shares, counts, scratch.lanes)
            if tangent:
                _fit_variances(gamma, nu, length, prior, shares)
            normaliser = _softmax(gamma, nu, 0.5, shares)
            if done % _REFACTOR == 0:
                _factorise(prior.precision, shares, length, scratch.factor)
            moved = _newton(gamma, nu, length, normaliser, prior, scratch)
            for topic in range(n_topics):
                gamma[topic] += step[topic]
            done += 1
        out.steps[at] = done
        if tangent:
            _fit_variances(gamma, nu, length, prior, shares)
            for topic in range(n_topics):
                out.spread[topic, topic] += nu[topic]
        else:
            _softmax(gamma, nu, 0.0, shares)
            _factorise(prior.precision, shares, length, scratch.factor)
            _add_covariance(scratch.factor, scratch.inverse, nu, out.spread)


@inline
def _softmax(gamma: Doubles, nu: Doubles, weight: float, shares: Doubles) -> float:
    """Compute the softmax of γ + weight × ν², and return the log of its normaliser."""
    highest, total = -math.inf, 0.0
    for topic in range(len(gamma)):
        highest = max(highest, gamma[topic] + weight * nu[topic])
    for topic in range(len(gamma)):
        shares[topic] = math.exp(gamma[topic] + weight * nu[topic] - highest)
        total += shares[topic]
    for topic in range(len(gamma)):
        shares[topic] /= total
    return highest + math.log(total)


@inline
def _expect(
    documents: Documents, at: int, topics: Floats, shares: Doubles, counts: Doubles, lanes: Floats
) -> None:
    theta, sums = lanes[0], lanes[1]
    sums[:] = 0
    for topic in range(len(shares)):
        theta[topic] = max(shares[topic], 1e-15)
    for entry in range(documents.starts[at], documents.starts[at + 1]):
        row, chances = topics[documents.words[entry]], splat(0)
        for first in range(0, len(row), LANES):
            chances = chances + load(theta, first) * load(row, first)
        scale = documents.times[entry] / lane(running_sums(chances), LANES - 1)
        for first in range(0, len(row), LANES):
            store(sums, first, load(sums, first) + scale * load(row, first))
    for topic in range(len(shares)):
        counts[topic] = np.float64(theta[topic]) * sums[topic]


@inline
def _fit_variances(
    gamma: Doubles, nu: Doubles, length: float, prior: Gaussian, shares: Doubles
) -> None:
    """Solve 1/ν² = Σ⁻¹_kk + N exp(γ + ν²/2) / ζ for each topic, by Newton's method in log ν²."""
    normaliser = _softmax(gamma, nu, 0.5, shares)
    for topic in range(len(gamma)):
        own, scale = prior.precision[topic, topic], length * math.exp(gamma[topic] - normaliser)
        value = nu[topic] if nu[topic] else 1 / (own + scale)
        for _ in range(20):
            load = scale * math.exp(min(value / 2, 300.0))
            change = math.log(value * (own + load)) / (1 + value * load / 2 / (own + load))
            value *= math.exp(-change)
            if abs(change) < 1e-6:
                break
        nu[topic] = value


@inline
def _newton(
    gamma: Doubles, nu: Doubles, length: float, normaliser: float, prior: Gaussian, scratch: Scratch
) -> float:
    """Leave Newton's step in `scratch`, and return its largest entry."""
    vectors: Any = scratch.vectors
    shares, counts, pull = vectors[_SHARES], vectors[_COUNTS], vectors[_PULL]
    step, trial, turn = vectors[_STEP], vectors[_TRIAL], vectors[_TURN]
    for topic in range(len(gamma)):
        trial[topic] = gamma[topic] - prior.mean[topic]
    _multiply(prior.precision, trial, pull)
    for topic in range(len(gamma)):
        step[topic] = counts[topic] - length * shares[topic] - pull[topic]
    _solve(scratch.factor, step)
    _multiply(prior.precision, step, turn)
    slope = bend = largest = 0.0
    for topic in range(len(gamma)):
        slope += step[topic] * (counts[topic] - pull[topic])
        bend += step[topic] * turn[topic]
        largest = max(largest, abs(step[topic]))
    size = 1.0
    while size * largest > 1e-9:
        for topic in range(len(gamma)):
            trial[topic] = gamma[topic] + size * step[topic]
        rise = _softmax(trial, nu, 0.5, shares) - normaliser
        if size * (slope - size * bend / 2) >= length * rise:
            break
        size /= 2
    for topic in range(len(gamma)):
        step[topic] *= size
    return size * largest


@inline
def _multiply(symmetric: Doubles, vector: Doubles, out: Doubles) -> None:
    out[:] = 0
    for row in range(len(vector)):
        _add_times(out, symmetric[row], vector[row])


@inline
def _add_times(target: Doubles, source: Doubles, scale: float) -> None:
    """Add `scale` × `source`. All algebra here has this form, which vectorises without reordering a
    sum."""
    for at in range(len(target)):
        target[at] += scale * source[at]


@jit
def _factorise(precision: Doubles, shares: Doubles, length: float, factor: Doubles) -> None:
    """Compute Cholesky's factor of Σ⁻¹ + N (diag(g) − ggᵀ), in the upper triangle."""
    for row in range(len(shares)):
        line = factor[row, row:]
        line[:] = 0
        _add_times(line, precision[row, row:], 1.0)
        _add_times(line, shares[row:], -length * shares[row])
        line[0] += length * shares[row]
        for above in range(row):
            _add_times(line, factor[above, row:], -factor[above, row])
        line[0] = max(line[0], 1e-12)
        scale = 1 / math.sqrt(line[0])
        for at in range(len(line)):
            line[at] *= scale


@inline
def _solve(factor: Doubles, vector: Doubles) -> None:
    for row in range(len(vector)):
        vector[row] /= factor[row, row]
        _add_times(vector[row + 1 :], factor[row, row + 1 :], -vector[row])
    for row in range(len(vector) - 1, -1, -1):
        vector[row] /= factor[row, row]
        for above in range(row):
            vector[above] -= factor[above, row] * vector[row]


@jit
def _add_covariance(factor: Doubles, inverse: Doubles, variances: Doubles, spread: Doubles) -> None:
    """Add a document's covariance. S = (RᵀR)⁻¹ satisfies RS = R⁻ᵀ, whose upper triangle is 1 /
    diag(R): solve from below."""
    n = len(variances)
    for row in range(n - 1, -1, -1):
        line, scale = inverse[row, row + 1 :], 1 / factor[row, row]
        line[:] = 0
        for below in range(row + 1, n):
            _add_times(line, inverse[below, row + 1 :], -scale * factor[row, below])
        variance = scale * scale
        for below in range(row + 1, n):
            inverse[below, row] = inverse[row, below]
            variance -= scale * factor[row, below] * inverse[row, below]
        inverse[row, row] = variances[row] = variance
    for row in range(n):
        _add_times(spread[row], inverse[row], 1.0)
