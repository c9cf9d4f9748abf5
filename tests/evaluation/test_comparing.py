from dataclasses import replace

import numpy as np
import pytest
from answers.albums import album
from features import samples
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.modes import TokenMode
from topicgrove.evaluation.candidates import candidates
from topicgrove.evaluation.scoring import Trial

QUICK = {"max_iter": 20, "n_chains": 1, "n_components": 8}


@pytest.fixture(scope="module")
def photos():
    """Tags and visual words that both follow the label."""
    items = album(160)[0]
    themes = np.unique(items.labels, return_inverse=True)[1]
    looks = np.random.default_rng(0).poisson(0.3 + 3 * np.eye(8).repeat(4, axis=1)[themes])
    look = TokenMode(csr_array(looks.astype(np.int32)), tuple(map(str, range(32))), "visual")
    columns = {"split": ("train", "train", "train", "test") * 40}
    return replace(items, modes={"tags": items.modes["tags"], "look": look}, columns=columns)


def compared(items, models, **options):
    rows = tg.compare(items, models, **{"settings": QUICK, "runs": False, "n_jobs": 1} | options)
    return {row.name: row for row in rows}


def test_models_and_neighbours_beat_frequencies_on_planted_themes(photos):
    rows = compared(photos, ["lda", "h-symcorr-lda"], seeds=2)
    assert list(rows) == ["frequency", "neighbours", "lda", "h-symcorr-lda"]
    frequency, neighbours, lda, tree = (row.scores for row in rows.values())
    for scores in (neighbours, lda, tree):
        for name in ("log_likelihood", "tag_f1", "mean_average_precision"):
            assert scores[name].mean > frequency[name].mean + 0.1
    assert lda["merged_log_likelihood"].mean < lda["log_likelihood"].mean - 1
    assert tree["merged_log_likelihood"] is lda["ami_level_1"] is frequency["ami"] is None
    assert tree["ami"].mean >= max(tree[f"ami_level_{n}"].mean for n in (1, 2, 3)) > 0.7
    assert "perplexity" not in lda
    assert lda["tag_f1"].sd == pytest.approx(np.std(lda["tag_f1"].values, ddof=1))
    each = [topic.stability for topic in rows["lda"].topics]
    assert len(each) == 8
    assert np.mean(each) == pytest.approx(lda["stability"].values[0])


def test_nothing_predicts_tags_that_are_noise(photos):
    """Any leak of a test item's tags would show here."""
    noise = csr_array((np.random.default_rng(2).random((160, 18)) < 0.2).astype(np.int32))
    modes = {**photos.modes, "tags": replace(photos.modes["tags"], counts=noise)}
    rows = compared(replace(photos, modes=modes, labels=None), "lda", seeds=1)
    for row in rows.values():
        assert row.scores["mean_average_precision"].mean < 0.4
        assert row.scores["log_likelihood"].mean < -np.log(18) + 0.1
        assert "ami" not in row.scores


def test_frequencies_come_from_the_training_rows_alone():
    items = tg.read(counts=np.array([[3, 1], [3, 1], [0, 4], [0, 2]]))
    items = replace(items, columns={"part": ("a", "a", "b", "b")})
    rows = compared(items, "lda", test={"part": "b"}, seeds=1)
    assert rows["frequency"].scores["perplexity"].mean == pytest.approx(9 / 2.5)
    assert "tag_f1" not in rows["lda"].scores


def test_an_interrupted_comparison_resumes(photos, tmp_path, monkeypatch):
    fit, seeds = Trial.of_model, []

    def counted(trial, model):
        seeds.append(model.random_state)
        if len(seeds) == 2:
            raise KeyboardInterrupt
        return fit(trial, model)

    monkeypatch.setattr(Trial, "of_model", counted)
    with pytest.raises(KeyboardInterrupt):
        compared(photos, "lda", folds=2, runs=tmp_path)
    resumed = compared(photos, "lda", folds=2, runs=tmp_path)["lda"]
    assert seeds == [0, 1, 1]
    fresh = compared(photos, "lda", folds=2, runs=tmp_path, settings=QUICK | {"tol": 0})["lda"]
    assert seeds == [0, 1, 1, 0, 1]
    assert resumed.scores["tag_f1"] == fresh.scores["tag_f1"]


def test_settings_go_to_the_models_that_have_them():
    models = ["lda", ("corr-lda", {"pivot": ["a", "b"], "n_components": 3}), tg.HLDA(depth=3)]
    rows = candidates(models, {"n_components": [5, 9], "gamma": (1, 2), "mode_masses.a": 2})
    assert [row.name for row in rows] == [
        "lda n_components=5",
        "lda n_components=9",
        "corr-lda n_components=3 pivot=a",
        "corr-lda n_components=3 pivot=b",
        "hlda depth=3",
    ]
    assert rows[-1].settings == {"gamma": (1, 2), "depth": 3, "mode_masses": {"a": 2}}


def test_counts_named_tags_are_scored_as_tags(photos):
    counts = {name: mode.counts for name, mode in reversed(photos.token_modes.items())}
    rows = compared(counts, ("lda", {"eta": 0.1}), seeds=1, runs=None)
    assert rows["lda eta=0.1"].scores["tag_f1"].mean > rows["frequency"].scores["tag_f1"].mean
    assert "perplexity" not in rows["frequency"].scores


def test_a_side_without_the_predicted_mode_is_named(photos):
    labels = ("bare",) * 80 + ("tagged",) * 80
    tags = photos.modes["tags"].counts.toarray()
    tags[:80] = 0
    modes = {**photos.modes, "tags": replace(photos.modes["tags"], counts=csr_array(tags))}
    items = replace(photos, modes=modes, labels=labels)
    with pytest.raises(tg.InputError, match="no training item has 'tags'"):
        compared(items, "lda", test={"label": "tagged"}, seeds=1)
    with pytest.warns(tg.TopicgroveWarning, match="no test item of a split has 'tags'"):
        compared(items, "lda", test={"label": "bare"}, seeds=1)


def test_rows_get_the_features_of_their_own_fit_or_a_warning(tmp_path, monkeypatch):
    seen, pictures = [], samples.photos(tmp_path, 10)
    pictures = replace(pictures, modes=album(10)[0].token_modes)
    of_model = Trial.of_model
    monkeypatch.setattr(
        Trial, "of_model", lambda self, m: seen.append(set(self.items.modes)) or of_model(self, m)
    )
    compared(pictures, ["gm-lda"], seeds=1)
    with pytest.warns(tg.TopicgroveWarning, match=r"as sift,color.* gm-lda \(regions\)"):
        compared(pictures, ["gm-lda", "lsi"], seeds=1, settings={"n_components": 2})
    assert seen == [{"tags", "regions"}, *2 * [{"tags", "sift", "color"}]]
