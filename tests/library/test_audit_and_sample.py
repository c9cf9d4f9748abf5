from collections import Counter

import numpy as np
import pytest
from library.photos import fit
from library.scenes import jpeg, scene
from photo_files import write
from PIL import ImageFilter

import topicgrove as tg

SIZES = [200, 60, 20, 20]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Row 0 has a wrong label, row 1 is far from all, and test row 2 repeats row 3. The last class
    is all in the test split."""
    folder, random = tmp_path_factory.mktemp("audit"), np.random.default_rng(0)
    classes = np.repeat(np.arange(4), SIZES)
    vectors = 6 * np.eye(32)[classes] + random.normal(size=(300, 32)) * (np.arange(32) < 24)
    vectors[1], vectors[2] = 9 * np.eye(32)[31], vectors[3]
    rows = [
        f"n{n},c{c or n == 0:d},{'test' if c == 3 or n % 10 == 2 else 'train'}"
        for n, c in enumerate(classes.tolist())
    ]
    write(folder, {"t.csv": "\n".join(["id,label,split", *rows])})
    tg.HSymCorrLDA(depth=3, n_chains=1).fit(tg.read(folder / "t.csv", embedding=vectors)).save(
        folder / "m.grove"
    )
    return folder / "m.grove"


def test_the_worst_of_each_issue_is_the_planted_one(stored, run):
    worst = {each["issue"]: each for each in reversed(run("audit", stored, "--json").records)}
    assert {issue: each["id"] for issue, each in worst.items()} == {
        "label": "n0",
        "outlier": "n1",
        "leak": "n2",
    }
    assert (worst["label"]["suggested"], worst["leak"]["duplicate"]) == ("c0", "n3")


def test_the_summary_is_short_and_says_what_was_not_checked(stored, run):
    summary = run("audit", stored).out
    assert len(summary.splitlines()) < 20
    assert "n0 is labelled c1, but looks like c0" in summary
    assert "blurry pictures: not checked" in summary
    assert "no such column" in run("audit", stored, "--split", "fold").err


def test_the_topic_that_only_one_split_has_differs_most(stored):
    model = tg.load(stored)
    first = model.audit().shifts[0]
    assert first.topic in model.paths_[-1]
    assert (first.split, first.share, first.reference_share) == ("test", round(20 / 48, 4), 0)


def test_blurry_and_dark_pictures_are_found(tmp_path):
    files = {f"{seed}.jpg": jpeg(scene(seed)) for seed in range(6)}
    files["soft.jpg"] = jpeg(scene(7).filter(ImageFilter.GaussianBlur(3)))
    files["night.jpg"] = jpeg(scene(8).point(lambda level: level // 8))
    found = fit(write(tmp_path, files)).audit()
    assert [(each.issue, each.id) for each in found] == [
        ("blurry", "soft.jpg"),
        ("dark", "night.jpg"),
    ]


def test_a_sample_is_more_even_than_the_collection_and_repeats(stored, run):
    model = tg.load(stored)
    labels = dict(zip(model.items_.ids, model.items_.labels, strict=True))
    ids = [each["id"] for each in run("sample", stored, "--size", 40, "--json").records]
    shares = Counter(labels[id] for id in set(ids))
    assert shares.total() == 40
    assert min(shares[f"c{n}"] for n in range(4)) >= 4  # At random, the small ones would get 2.7.
    assert [each.id for each in model.sample(20)] == ids[:20]
    assert [each.id for each in model.sample(20, random_state=1)] != ids[:20]


def test_a_sample_has_no_duplicates_and_refuses_to_be_larger(stored):
    model = tg.load(stored)
    size = 300 - sum(len(group.ids) - 1 for group in model.duplicates())
    assert len({"n2", "n3"} & {each.id for each in model.sample(size)}) == 1
    with pytest.raises(tg.InputError, match=f"only {size} items"):
        model.sample(size + 1)
