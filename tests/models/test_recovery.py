"""The samplers and estimators find what `simulate` planted."""

from dataclasses import replace

import numpy as np
import pytest
from models.workbench import make_problem, random_paths, reference_items, start, sweeps
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import homogeneity_score

import topicgrove as tg
from topicgrove.models.tree.simulate import ModeShape, simulate

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

SAMPLERS = ["blocked", "serial"]


def by_level(truth, paths):
    return [ami(ours, theirs) for ours, theirs in zip(truth.T[1:], paths.T[1:], strict=True)]


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_sampling_repairs_a_tree_with_half_its_items_misplaced(planted, sampler):
    paths = planted.paths.copy()
    paths[::2] = random_paths(len(paths), (6, 3), seed=1)[::2]
    assert max(by_level(planted.paths, paths)) < 0.4
    settings = {"mode_masses": {"visual": 8, "tags": 3}, "mode_weights": {"visual": 0.3, "tags": 1}}
    problem = make_problem(planted.counts, sampler=sampler, alpha=10, gamma=1e-6, **settings)
    *_, chain = sweeps(problem, start(problem, paths), 30)
    found = np.array([item.path for item in reference_items(problem, chain)])
    assert min(by_level(planted.paths, found)) > 0.9


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("model", [tg.HSymCorrLDA, tg.HCorrLDA, tg.HLDA])
def test_a_fit_recovers_every_level(planted, model, sampler):
    found = model(depth=3, n_chains=1, sampler=sampler).fit(planted.counts).paths_
    assert min(by_level(planted.paths, found)) > 0.85


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_sequential_start_recovers_the_leaves(planted, sampler):
    model = tg.HSymCorrLDA(depth=3, n_chains=1, sampler=sampler, start="sequential")
    branches, leaves = by_level(planted.paths, model.fit(planted.counts).paths_)
    assert leaves > 0.8
    assert branches > 0.6


def test_new_items_reach_the_leaves_of_their_kind(planted):
    old, new = ({k: v[half::2] for k, v in planted.counts.items()} for half in (0, 1))
    model = tg.HSymCorrLDA(depth=3, n_chains=1, detail=1.7).fit(old)
    paths = np.vstack([model.paths_, [placed.path for placed in model.place(new)]])
    truth = np.vstack([planted.paths[0::2], planted.paths[1::2]])
    assert ami(truth[:, -1], paths[:, -1]) > 0.8
    scrambled = {name: counts[:, ::-1] for name, counts in new.items()}
    assert model.score(new) > model.score(scrambled) + 20


def test_the_two_pivots_give_different_models(planted):
    models = [
        tg.HCorrLDA(pivot=pivot, depth=3, n_chains=1, max_iter=5).fit(planted.counts)
        for pivot in ("visual", "tags", "auto")
    ]
    visual, tags, auto = (model.score(planted.counts) for model in models)
    assert auto == visual != tags
    assert [model.info()["settings"]["pivot"] for model in models] == ["visual", "tags", "visual"]


def test_detail_makes_the_tree_coarser_or_finer(planted):
    models = [tg.HSymCorrLDA(depth=3, n_chains=1, detail=detail) for detail in (0.4, 1)]
    coarse, fine = (model.fit(planted.counts).info()["topics_per_level"] for model in models)
    assert coarse[-1] < 0.6 * fine[-1]


@pytest.mark.parametrize("max_iter", [0, "auto"])
def test_untagged_items_join_the_tagged_ones_that_they_resemble(planted, fitted, max_iter):
    tagged = np.arange(len(planted.paths)) % 2 == 0
    visual, tags = fitted.items_.modes.values()
    modes = {
        "visual": replace(visual, kind="visual"),
        "tags": replace(tags, counts=csr_array(tags.counts.toarray() * tagged[:, None])),
    }
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=max_iter)
    paths = model.fit(replace(fitted.items_, modes=modes)).paths_
    assert homogeneity_score(tagged, paths[:, -1]) < 0.15
    assert min(by_level(planted.paths[~tagged], paths[~tagged])) > 0.75


def test_the_root_gets_as_few_children_as_the_data_plainly_have():
    modes = {"visual": ModeShape(200, 100), "tags": ModeShape(100, 8)}
    few = simulate(400, (3, 3), modes, seed=1)
    found = tg.HSymCorrLDA(depth=3, n_chains=1).fit(few.counts).paths_
    assert ami(few.paths[:, 1], found[:, 1]) > 0.95
