"""Fit a small collection, and ask the model file what a user would."""

import json

import numpy as np
import pytest
from PIL import Image

import topicgrove as tg
from topicgrove.cli import main

THEMES = {
    "beach": ((230, 200, 90), ["sand", "sea", "sun", "new york", "[bold]"]),
    "forest": ((20, 120, 30), ["tree", "moss", "deer", "fern", "path"]),
    "night": ((10, 10, 90), ["moon", "star", "owl", "lamp", "dark"]),
}
SMALL = ["--codebook-size", "8", "--depth", "3", "--set", "max_iter=10"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Twenty photos of each theme in photos.jsonl, and a model of the training rows."""
    folder = tmp_path_factory.mktemp("photos")
    rng = np.random.default_rng(0)
    rows = []
    for theme, (colour, tags) in THEMES.items():
        for number in range(20):
            name = f"{theme} #{number}.png"
            pixels = np.clip(rng.normal(colour, 12, (48, 48, 3)), 0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / name)
            words = rng.choice(tags, 4, replace=False).tolist()
            rows.append({"photo": name, "words": words, "split": "train" if number else "test"})
    (folder / "photos.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert main(fit_command(folder, "m.grove", "--jobs", "1")) == 0
    return folder


def fit_command(folder, output, *flags):
    columns = ["--image", "photo", "--tags", "words", "--where", "split=train"]
    source = str(folder / "photos.jsonl")
    return ["fit", source, "-o", str(folder / output), *columns, *SMALL, *flags]


def test_topics(run, folder):
    topics = run("topics", folder / "m.grove", "--json").records
    root = topics[0]
    assert (root["parent"], root["level"], root["size"]) == (None, 0, 57)
    levels = {topic["id"]: topic["level"] for topic in topics}
    assert all(levels[topic["parent"]] == topic["level"] - 1 for topic in topics[1:])
    assert max(levels.values()) == 2
    word, probability = root["top"]["words"][0]
    assert any(word in tags for _, tags in THEMES.values())
    assert 0 < probability < 1
    assert run("topics", folder / "m.grove").out == f"{tg.load(folder / 'm.grove').tree_}\n"


def test_new_items_join_their_theme_by_picture_or_by_tags(run, folder):
    fitted = run("transform", folder / "m.grove", "--json").records
    assert [item["id"] for item in fitted[:2]] == ["beach #1.png", "beach #2.png"]
    (folder / "new.csv").write_text(
        'id,photo,words\na,forest #0.png,\nb,,"moon, owl, star"\nc,,new york\nd,,unheard\ne,,\n'
    )
    done = run("transform", folder / "m.grove", folder / "new.csv", "--json")
    assert [item["id"] for item in done.records] == list("abcde")
    assert [item["informed"] for item in done.records] == [True, True, True, False, False]
    assert all(0 < item["probability"] <= 1 for item in done.records)
    assert "warning: 2 of 5 items" in done.err
    for item, theme in zip(done.records[:2], ["forest", "night"], strict=True):
        neighbours = {other["id"].split()[0] for other in fitted if other["path"] == item["path"]}
        assert neighbours == {theme}
    lines = run("transform", folder / "m.grove", folder / "new.csv").out.splitlines()
    assert [line.endswith("(prior only)") for line in lines] == [False, False, False, True, True]


def test_a_model_keeps_its_columns_but_not_where(run, folder):
    done = run("transform", folder / "m.grove", folder / "photos.jsonl", "--json", "--min-df", 4)
    assert len(done.records) == 60
    assert "warning: Ignoring --min-df" in done.err


def test_the_command_and_python_agree_on_any_number_of_threads(run, folder):
    done = run(*fit_command(folder, "two.grove", "--jobs", "2", "--no-cache", "--quiet"))
    assert done.status == 0
    assert all(line.startswith("warning: ") for line in done.err.splitlines())
    photos = tg.read(
        folder / "photos.jsonl",
        image="photo",
        tags="words",
        where={"split": "train"},
        codebook_size=8,
    )
    model = tg.HSymCorrLDA(depth=3, max_iter=10, random_state=0).fit(photos)
    for name in ("m.grove", "two.grove"):
        assert list(tg.load(folder / name).tree_) == list(model.tree_)


def test_settings_reach_the_model(run, folder):
    flags = ["--set", "mode_weights.words=3", "--detail", "0.5", "--seed", "7"]
    assert run(*fit_command(folder, "set.grove", *flags)).status == 0
    model = tg.load(folder / "set.grove")
    assert (model.mode_weights, model.detail, model.random_state) == ({"words": 3}, 0.5, 7)


def test_info(run, folder):
    expected = json.loads(json.dumps(tg.load(folder / "m.grove").info()))
    assert run("info", folder / "m.grove", "--json").records == [expected]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "max_itr=5"], "'max_iter'"),
        (["--set", "max_iter=many"], "max_iter"),
        (["--set", "mode_weights.wrods=2"], "wrods"),
        (["--model", "hdla"], "'hlda'"),
        (["--preset", "papr"], "paper"),
        (["--detail", "0"], "detail"),
        (["--seed", "-1"], "-1"),
        (["--features", "surf"], "surf"),
    ],
)
def test_a_refused_fit_leaves_the_old_file(run, folder, flags, message):
    before = (folder / "m.grove").read_bytes()
    done = run(*fit_command(folder, "m.grove", *flags))
    assert (done.status, done.out) == (2, "")
    assert message in done.err.splitlines()[-1]
    assert (folder / "m.grove").read_bytes() == before
