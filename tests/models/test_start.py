"""The start: its dendrogram, its pruning, and the weights of unreliable words."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.stats import dirichlet_multinomial, multinomial, multivariate_normal
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.models.tree.dendrogram import Dendrogram
from topicgrove.models.tree.evidence import Evidence, dirichlet_evidence
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import Observed
from topicgrove.models.tree.simulate import ModeShape, simulate, simulate_vectors


def test_the_linkage_is_average_linkage_of_each_centre_repeated_for_its_items():
    random = np.random.default_rng(0)
    centres, sizes = normalize(random.normal(size=(40, 6))), random.integers(1, 6, 40)
    ours = Dendrogram.of(centres, sizes.astype(float))
    theirs = linkage(np.repeat(centres, sizes, axis=0), "average", "cosine")
    assert 1 - ours.cosines == pytest.approx(theirs[-39:, 2])
    for count in (1, 2, 7, 39):
        groups = np.repeat(ours.cut(count), sizes)
        assert len(set(groups)) == count
        assert len(set(zip(groups, fcluster(theirs, count, "maxclust"), strict=True))) == count


def test_the_evidence_of_words_is_the_dirichlet_multinomial_of_one_sequence():
    counts, base = np.array([[3, 0, 1, 2], [0, 0, 5, 0]]), np.array([0.4, 0.3, 0.2, 0.1])
    orders = [multinomial.logpmf(c, c.sum(), [0.25] * 4) + c.sum() * np.log(4) for c in counts]
    expected = dirichlet_multinomial.logpmf(counts, 7 * base, counts.sum(axis=1)) - orders
    assert dirichlet_evidence(csr_array(counts), base, 7) == pytest.approx(expected)


def test_a_split_gains_the_ratio_of_the_gaussian_marginals():
    points, leaves = np.random.default_rng(0).normal(size=(7, 1)), np.array([0] * 3 + [1] * 4)
    prior = GaussianPrior(None, np.array([[0.0], [1.5], [0.5]]), 1.0)
    evidence = Evidence(Observed({}, {"v": points}), {}, {"v": prior})
    first, second, both = evidence.of(leaves, csr_array([[1, 0], [0, 1], [1, 1]]))

    def marginal(x):
        return multivariate_normal(cov=np.eye(len(x)) + 2).logpdf(x[:, 0])

    gain = marginal(points[:3]) + marginal(points[3:]) - marginal(points)
    assert first + second - both == pytest.approx(gain)


@pytest.mark.parametrize("depth", [3, 4])
@pytest.mark.parametrize("branches", [(2, 2), (2, 3), (3, 3)])
@pytest.mark.parametrize("kind", ["words", "vectors"])
def test_a_small_planted_tree_comes_back_with_its_own_branches(branches, depth, kind):
    truth = simulate(500, branches, {"words": ModeShape(500, 80)}, seed=2)
    vectors = {"v": simulate_vectors(truth.paths, 64, [1.0, 1.0], seed=2)}
    model = tg.HSymCorrLDA(depth=depth, n_chains=1).fit(
        truth.counts if kind == "words" else vectors
    )
    assert model.info()["topics_per_level"][1] == branches[0]
    assert min(ami(truth.paths[:, level], model.paths_[:, level]) for level in (1, 2)) > 0.95


def test_small_subjects_that_resemble_nothing_stand_alone():
    truth, random = simulate(900, (4, 6), {"w": ModeShape(9, 1)}), np.random.default_rng(0)
    large = np.pad(simulate_vectors(truth.paths, 64, [1.0, 1.0]), ((0, 0), (0, 3)))
    small = random.normal(size=(120, 67)) + 14 * np.repeat(np.eye(67)[64:], 40, axis=0)
    tops = tg.HSymCorrLDA(n_chains=1).fit({"v": np.vstack([large, small])}).paths_[:, 1]
    assert ami([*truth.paths[:, 1], *np.repeat([-1, -2, -3], 40)], tops) > 0.9


def test_noisy_tags_lose_their_weight_and_telling_ones_keep_it():
    modes = {"noisy": ModeShape(2000, 4), "telling": ModeShape(60, 8)}
    truth = simulate(600, (3, 3), modes, beta=0.03)
    vectors = simulate_vectors(truth.paths, 64, [0.3, 0.3])
    weights = {}
    for name, counts in truth.counts.items():
        model = tg.HSymCorrLDA(n_chains=1).fit({"tags": counts, "v": vectors})
        weights[name] = model.info()["settings"]["mode_weights"]["tags"]
        assert ami(truth.paths[:, 2], model.paths_[:, -1]) > 0.95
    assert weights["noisy"] < 0.6 < 0.8 < weights["telling"]
