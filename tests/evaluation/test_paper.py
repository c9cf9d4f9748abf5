"""The paper's experiment, on a planted tree."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.modes import TokenMode
from topicgrove.errors import InputError
from topicgrove.estimators.registry import create
from topicgrove.evaluation.paper import (
    Protocol,
    experiment,
    plot_clusterings,
    plot_validation,
    run_paper,
)
from topicgrove.evaluation.paper.fits import Fit, has_settled, run_fit
from topicgrove.evaluation.paper.material import prepare, single_classes
from topicgrove.evaluation.paper.protocol import MODELS
from topicgrove.evaluation.paper.results import curves, paired_difference
from topicgrove.models.tree.simulate import ModeShape, simulate

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.errors.TopicgroveWarning")

QUICK = Protocol(
    min_count=5,
    n_components=(2, 8),
    tol=0.02,
    every=2,
    max_iter=8,
    mode_masses=(10,),
    mass_models=("h-SymCorrLDA",),
)


@pytest.fixture(scope="module", autouse=True)
def _one_chain():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("topicgrove.evaluation.paper.fits.create", partial(create, n_chains=1))
        yield


@pytest.fixture(scope="module")
def items():
    shapes = {"visual": ModeShape(60, 40), "tags": ModeShape(30, 6)}
    planted = simulate(150, [3, 2], shapes)
    modes = {
        name: TokenMode(counts, tuple(f"w{at}" for at in range(counts.shape[1])), name)
        for name, counts in planted.counts.items()
    }
    labels = tuple(f"class{leaf}" for leaf in planted.paths[:, -1])
    return tg.Collection(tuple(map(str, range(150))), modes, labels=labels, source="planted.csv")


@pytest.fixture(scope="module")
def material(items):
    return prepared(items)


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def result(items, kept):
    return run_paper(items, folds=1, n_jobs=2, runs=kept, preset="ours", protocol=QUICK)


def prepared(items, min_count=5, is_paper=True):
    return prepare(items, min_count=min_count, is_paper=is_paper, seed=0, n_jobs=1)


def with_tags(items, counts):
    tags = replace(items.modes["tags"], counts=csr_array(counts))
    return replace(items, modes={**items.modes, "tags": tags})


def test_the_deepest_class_wins_and_then_the_rarest():
    labels = ["clouds; night; sky", "clouds; sea; water", "clouds", "night; sky", "sky", None]
    assert single_classes(labels) == ["clouds", "sea", "clouds", "night", "sky", None]


def test_rare_tags_and_items_without_a_class_go(items):
    counts = np.zeros((150, 30), np.int32)
    counts[:, 0], counts[:20, 1], counts[:19, 2] = 3, 1, 1
    changed = replace(with_tags(items, counts), labels=(None,) * 10 + items.labels[10:])
    final = prepared(changed, Protocol().min_count).final
    assert final.fitted.modes["tags"].vocabulary == ("w0", "w1")
    assert {*final.fitted.ids, *final.seen.ids} == set(items.ids[10:])


def test_splits_are_apart_and_hidden_tags_are_gone(items, material):
    test, rest = set(material.final.seen.ids), set(material.final.fitted.ids)
    assert (len(test), len(rest), test & rest) == (30, 120, set())
    assert sorted(id for fold in material.folds for id in fold.seen.ids) == sorted(rest)
    for fold in material.folds:
        assert set(fold.fitted.ids) == rest - set(fold.seen.ids)
    shares = []
    for trial in (*material.folds, material.final):
        seen = trial.seen.modes["tags"]
        columns = [int(word[1:]) for word in seen.vocabulary]
        whole = items.modes["tags"].counts.toarray()[list(map(int, trial.seen.ids))][:, columns]
        assert np.array_equal((seen.counts + trial.hidden).toarray(), whole)
        assert seen.counts.data.all()
        shares.append(trial.hidden.sum() / whole.sum())
    assert np.mean(shares) == pytest.approx(0.2, abs=0.04)


def test_the_test_set_moves_only_test_scores(items, material, result):
    visual = items.modes["visual"]
    counts, rows = visual.counts.toarray(), list(map(int, material.final.seen.ids))
    counts[rows] = counts[rows, ::-1]
    modes = {**items.modes, "visual": replace(visual, counts=csr_array(counts))}
    other = run_paper(
        replace(items, modes=modes), folds=1, n_jobs=1, runs=False, preset="ours", protocol=QUICK
    )
    assert other.curves == result.curves
    for one, two in zip(other.scores, result.scores, strict=True):
        assert replace(one, test=0, merged=0) == replace(two, test=0, merged=0)
    assert other.scores[0].test < result.scores[0].test


def test_a_fit_stops_at_the_first_small_change_of_its_validation_score(material):
    assert has_settled([-5.0, -5.004], 0.001)
    assert not has_settled([-5.0, -5.006], 0.001)
    protocol, fit = replace(QUICK, tol=0, max_iter=40), Fit("CorrLDA1", 1, 8)
    whole = run_fit(fit, material, protocol, None, 0)["curve"]
    looks = 2 + np.flatnonzero(np.abs(np.diff(whole) / whole[:-1]) < 0.005)[0]
    stopped = run_fit(fit, material, replace(protocol, tol=0.005), None, 0)
    assert 2 < looks < len(whole) == 20
    assert (stopped["curve"], stopped["sweeps"]) == (whole[:looks], 2 * looks)


def test_the_table_has_every_model_as_validation_chose_it(result):
    scores = {score.model: score for score in result.scores}
    assert list(scores) == [*MODELS, "neighbours", "frequency"]
    assert min(scores["h-SymCorrLDA"].test, scores["neighbours"].test) > scores["frequency"].test
    assert {name for name, s in scores.items() if s.merged} == {"hLDA", "LDA"}
    assert scores["LDA"].merged - scores["LDA"].test == pytest.approx(np.log(6 / 46), abs=0.5)
    for model in ("SymCorrLDA", "CorrLDA1", "CorrLDA2", "LDA"):
        best = max((c for c in result.curves if c.model == model), key=lambda c: c.means[-1])
        assert scores[model].sweeps == best.sweeps[-1]
        assert (best.topics, best.chosen) == (scores[model].topics, True)
    assert result.clusterings[0].leaf_ami > 0.5


@pytest.mark.parametrize(("topic_folds", "topics"), [(4, 2), (1, 8)])
def test_the_folds_together_choose_topics_and_sweeps(topic_folds, topics):
    done = {}

    def finish(stage, fits):
        for fit in fits:  # Eight topics win the first fold, and lose the second by more.
            curve = (
                [-9, -2 - (fit.topics == 2)] if fit.fold == 0 else [-8, -7, -6, -(fit.topics or 2)]
            )
            done[fit] = {"curve": curve, "sweeps": 2 * len(curve)}

    chosen = experiment._run_fits(finish, done, 2, replace(QUICK, topic_folds=topic_folds))
    assert Fit("LDA", None, topics, sweeps=6) in done
    curve = next(curves(done, chosen, 2))
    assert (curve.sweeps, curve.means) == ([2, 4, 6, 8], [-8.5, -4.5, -4, -2])
    assert curve.sds == pytest.approx(np.array([1, 5, 4, 0]) / 2**0.5)


def test_a_second_run_fits_only_what_is_new(items, kept, result, monkeypatch):
    fitted = []
    monkeypatch.setattr(
        experiment, "run_fit", lambda f, *a, **k: fitted.append(f) or run_fit(f, *a, **k)
    )
    options = {"folds": 1, "n_jobs": 1, "runs": kept, "preset": "ours"}
    assert run_paper(items, **options, protocol=QUICK) == result
    assert not fitted
    run_paper(items, **options, protocol=replace(QUICK, mode_masses=(10, 50)))
    assert fitted == [Fit("h-SymCorrLDA", 0, mass=50)]
    monkeypatch.setattr(experiment, "run_fit", lambda *given: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_paper(replace(items, labels=items.labels[::-1]), **options, protocol=QUICK)


def test_the_error_of_a_difference_is_that_of_a_mean_for_single_tags():
    gaps = np.array([0.1, 0.5, -0.3, 0.9])
    expected = gaps.mean(), gaps.std(ddof=1) / 2
    assert paired_difference(gaps - 2, [-2] * 4, [1] * 4) == pytest.approx(expected)


def test_the_command_runs_the_papers_settings_on_pictures(items, run, tmp_path, monkeypatch):
    random, tags, lines = np.random.default_rng(0), items.modes["tags"], ["image,tags,label"]
    for at, row in enumerate(tags.counts[:50].toarray()):
        pixels = random.integers(256, size=(32, 32), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{at}.png")
        lines.append(f"{at}.png,{'|'.join(np.repeat(tags.vocabulary, row))},{items.labels[at]}")
    (tmp_path / "photos.csv").write_text("\n".join(lines))
    quick = replace(QUICK, min_count=2, n_components=(2,), every=1, max_iter=2)
    monkeypatch.setattr(experiment, "Protocol", lambda: quick)
    monkeypatch.chdir(tmp_path)
    command = "compare photos.csv --preset paper --folds 1 --jobs 1 --no-runs --json"
    facts = run(*command.split(), "-o", "table.csv", "--plot", "figure.svg").records[0]
    assert (facts["kind"], facts["words"]["sift"], len(facts["words"])) == ("facts", 1000, 2)
    assert "h-SymCorrLDA" in (tmp_path / "table.csv").read_text()
    assert {file.stem for file in tmp_path.glob("*.svg")} == {"figure", "figure-clusterings"}


def test_the_tables_and_plots_have_every_model(result):
    assert "| h-CorrLDA2 " in str(result)
    assert len(plot_validation(result).legends[0].texts) == 10
    assert [len(line.get_xdata()) for line in plot_clusterings(result).axes[0].lines[:2]] == [2, 1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: replace(c, modes={"visual": c.modes["visual"]}), "no modes of tags.*--tags"),
        (lambda c: replace(c, modes={"tags": c.modes["tags"]}), "no visual words.*--image"),
        (lambda c: replace(c, labels=None), "fewer than two classes.*--label"),
        (lambda c: c.take(range(49)), "49 items with a class"),
        (lambda c: c.without(["tags"]), "fewer than two tags"),
    ],
)
def test_bad_input_is_refused(items, spoil, message):
    with pytest.raises(InputError, match=f"planted.csv.*{message}"):
        run_paper(spoil(items), protocol=QUICK)
