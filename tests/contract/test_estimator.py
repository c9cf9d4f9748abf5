"""What every estimator promises its caller."""

import copy
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from contract.repeats import digests
from contract.roster import quick, themed_texts
from features.samples import stripes
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")


def test_nothing_answers_before_a_fit(name, tmp_path):
    model = quick(name)
    for call in [
        lambda: model.transform(["a"]),
        lambda: model.score(["a"]),
        lambda: model.save(tmp_path / "m.grove"),
        lambda: model.report(tmp_path / "m.html"),
        lambda: model.search("a"),
        model.annotate,
        model.classify,
        model.place,
        model.info,
        model.get_feature_names_out,
    ]:
        with pytest.raises(NotFittedError, match="Call fit first"):
            call()
    assert not list(tmp_path.iterdir())


def test_fit_transform_equals_fit_then_transform(name):
    model, texts = quick(name), themed_texts()
    direct = model.fit_transform(texts)
    np.testing.assert_array_equal(direct, clone(model).fit(texts).transform(texts))
    assert direct.shape[1] == len(model.get_feature_names_out())


def test_an_item_reads_the_same_alone_and_in_a_batch(fitted):
    texts = ["cat bus", "sea", "dog wave road", "", "fur tyre", "salt paw"]
    together = fitted.transform({"text": texts})
    assert ((together > 0.05) & (together < 0.95)).any()
    for text, row in zip(texts, together, strict=True):
        np.testing.assert_allclose(fitted.transform({"text": [text]})[0], row, atol=1e-5)


def test_a_fit_changes_neither_its_settings_nor_its_input(name):
    model, counts = quick(name), CountVectorizer().fit_transform(themed_texts())
    settings, before = copy.deepcopy(model.get_params()), counts.copy()
    model.fit(counts)
    assert model.get_params() == settings
    assert (counts != before).nnz == 0


def test_it_works_inside_a_pipeline(name):
    texts, labels = themed_texts(), np.arange(60) % 3
    steps = CountVectorizer(), quick(name, max_iter=20), LogisticRegression(C=100)
    assert make_pipeline(*steps).fit(texts, labels).score(texts, labels) > 0.8


def test_the_history_has_a_record_for_each_sweep(name):
    history = quick(name, max_iter=4, tol=0).fit(themed_texts()).history_
    assert all(record["seconds"] >= 0 for record in history)
    if name == "lsi":  # An SVD is one step, and has no likelihood.
        assert len(history) == 1
        return
    assert len(history) == 4
    assert np.isfinite(history[-1]["log_likelihood"])


REPEAT = """
import json, sys
from contract.repeats import digests
print(json.dumps(digests(sys.argv[1], n_jobs=3)))
"""


@pytest.fixture(scope="module")
def repeats(tmp_path_factory):
    """This process on one and on two threads, and a new one on three, with another hash seed and
    files made in another order. In each, the first fit finds the cache cold."""
    ours, theirs = tmp_path_factory.mktemp("photos"), tmp_path_factory.mktemp("photos")
    for folder, numbers in [(ours, range(12)), (theirs, reversed(range(12)))]:
        for number in numbers:
            stripes(number).resize((48, 48)).save(folder / f"{number}.png")
            (folder / f"{number}.txt").write_text(themed_texts()[number].replace(" ", ", "))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        results = [digests(ours, n_jobs) for n_jobs in (1, 2)]
        patch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONHASHSEED", "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        printed = subprocess.check_output([sys.executable, "-W", "ignore", "-c", REPEAT, theirs])
    return [*results, json.loads(printed)]


def test_one_seed_gives_one_result(name, repeats):
    assert len({result[name] for result in repeats}) == 1
