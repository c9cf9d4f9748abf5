"""The updates, against loops that follow the equations in the manual."""

import numpy as np
import pytest
from features.samples import matrix
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import topicgrove as tg
from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.estimators.base import index_of
from topicgrove.estimators.flat import GMLDA
from topicgrove.models.flat.regions import inference
from topicgrove.models.flat.regions.chain import MEAN_PRIOR, VARIANCE_PRIOR, Sums
from topicgrove.models.flat.regions.inference import expect
from topicgrove.models.flat.regions.observations import batches

ALPHA = np.array([0.6, 1.0, 1.7])


def noise(n_regions):
    """Nothing is planted, so no topic is certain. Item 0 lacks a region, and item 1 all."""
    random = np.random.default_rng(0)
    regions = random.normal(size=(12, n_regions, 14)).astype(np.float32)
    regions[0, 1:] = regions[1] = 0
    words = matrix(random.poisson(0.7, (12, 6)))
    modes = {"parts": VectorMode(regions.reshape(12, -1), regions=n_regions), "words": words}
    return Collection(tuple("abcdefghijkl"), modes)


def observed(fitted, row):
    """An item's scaled regions, their log densities, its tokens, and their log probabilities."""
    [chain], mode = fitted.chains, fitted.items.modes["parts"]
    [gaussians], regions = chain.gaussians, mode.vectors[row].reshape(mode.regions, -1)
    points = fitted.scalings["parts"](regions)[regions.any(axis=1)]
    densities = norm.logpdf(points[:, None], gaussians.means, np.sqrt(gaussians.variances))
    tokens = np.repeat(np.arange(6), fitted.items.modes["words"].counts.toarray()[row])
    return points, 10 / 14 * densities.sum(axis=2), tokens, np.log(chain.phi[tokens])


def naive(regions, words, led, feedback):
    own = regions if led else np.vstack([regions, words])
    q = np.full(own.shape, 1 / 3)
    for _ in range(20):
        picks = [softmax([row @ word for row in q]) for word in words]
        for i in range(len(own)):
            logs = own[i] + np.log(ALPHA + q.sum(axis=0) - q[i])
            if led and feedback:
                logs += sum(pick[i] * word for pick, word in zip(picks, words, strict=True))
            q[i] = softmax(logs)
    return np.vstack([q, *(pick @ q for pick in picks)]) if led else q


@pytest.mark.parametrize("settings", [None, {"feedback": True}, {"feedback": False}])
def test_a_step_matches_the_equations(settings, monkeypatch):
    model = GMLDA() if settings is None else tg.CorrLDA(**settings)
    model.set_params(n_components=3, alpha=ALPHA, eta=2, max_iter=2, n_jobs=1).fit(noise(3))
    fitted, led, feedback = (
        index_of(model).model.posterior,
        settings is not None,
        (settings or {}).get("feedback"),
    )
    counts, points, shares = np.zeros((6, 3)), [], []
    for row in range(12):
        own, regions, tokens, words = observed(fitted, row)
        if not len(tokens) or feedback is False:
            regions *= 14 / 10
        q = naive(regions, words, led and len(own), feedback)
        np.add.at(counts, tokens, q[len(own) :])
        points.append(own)
        shares.append(q[: len(own)])
    x, q, [chain] = np.vstack(points), np.vstack(shares), fitted.chains

    monkeypatch.setattr(inference, "FITTING_PASSES", 100)
    parts = batches(fitted.items, fitted.scalings, led, 3)
    after = chain.counted(Sums.of(b, expect(b, chain, feedback).topics) for b in parts)
    np.testing.assert_allclose(after.phi, (counts + 2) / (counts + 2).sum(axis=0), atol=1e-4)
    [gaussians] = after.gaussians
    for k, own in enumerate(q.T):
        mean = own @ x / (own.sum() + MEAN_PRIOR)
        scatter = own @ (x - mean) ** 2 + MEAN_PRIOR * mean**2 + VARIANCE_PRIOR * gaussians.usual
        np.testing.assert_allclose(gaussians.means[k], mean, atol=1e-4)
        variance = scatter / (own.sum() + VARIANCE_PRIOR)
        np.testing.assert_allclose(gaussians.variances[k], variance, atol=1e-4)


def test_with_one_region_corr_lda_is_an_exact_mixture():
    model = tg.CorrLDA(3, alpha=ALPHA, max_iter=2).fit(noise(1))
    _, [region], _, words = observed(index_of(model).model.posterior, 4)
    joint, item = np.log(ALPHA / ALPHA.sum()) + region + words.sum(axis=0), model.items_.take([4])
    np.testing.assert_allclose(model.transform(item)[0], softmax(joint), atol=1e-5)
    assert model.score(item) == pytest.approx(logsumexp(joint), abs=1e-4)
