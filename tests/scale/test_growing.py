"""`partial_fit` and `fit --from`."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

import topicgrove as tg
from topicgrove.data.join import joined
from topicgrove.data.shots import Shot
from topicgrove.estimators.base import index_of
from topicgrove.models.tree.simulate import ModeShape, simulate, simulate_vectors

PLANTED = simulate(900, (4, 3), {"a": ModeShape(200, 40), "b": ModeShape(80, 6)})
MODES = PLANTED.counts | {"v": simulate_vectors(PLANTED.paths, 32, [4, 2])}
BRANCH, LEAF = PLANTED.paths[:, 1], PLANTED.paths[:, 2]
IS_UNSEEN = (BRANCH == 4) | (LEAF == 5)  # A whole branch, and a leaf of another.
FIRST = np.flatnonzero(~IS_UNSEEN & (np.arange(900) < 650))
LATER = np.setdiff1d(np.arange(900), FIRST)
SUBJECTS = ["cat dog pet fur", "car road wheel fuel", "sea boat sail wave"]


def part(rows, modes="abv"):
    return {name: MODES[name][rows] for name in modes}


@cache
def _fitted(kind, modes):
    return kind(depth=3, n_chains=2, max_iter=12, n_jobs=1).fit(part(FIRST, modes))


def fitted(kind=tg.HSymCorrLDA, modes="abv"):
    return copy.deepcopy(_fitted(kind, modes))


def write_table(path, subjects, ids=None):
    rows = [SUBJECTS[subject] for subject in subjects]
    lines = rows if ids is None else [f"{id},{row}" for id, row in zip(ids, rows, strict=True)]
    path.write_text("\n".join(["tags" if ids is None else "id,tags", *lines]))
    return path


def small_tree(kind=tg.HSymCorrLDA):
    return kind(depth=2, n_chains=1, max_iter=5, n_jobs=1)


@pytest.mark.parametrize(
    ("kind", "modes"),
    [(tg.HSymCorrLDA, "abv"), (tg.HSymCorrLDA, "v"), (tg.HLDA, "ab"), (tg.HCorrLDA, "ab")],
)
def test_known_subjects_join_their_leaves_and_unseen_ones_branch(kind, modes, tmp_path):
    model = fitted(kind, modes).rename(1, "mine")
    before, old_paths, sweeps = list(model.tree_), model.paths_, len(model.history_)
    model.partial_fit(part(LATER, modes))
    paths, n_old = model.paths_[len(FIRST) :], len(before)

    np.testing.assert_array_equal(model.paths_[: len(FIRST)], old_paths)
    for topic in before:
        now = model.tree_[topic.id]
        assert (now.name, now.parent) == (topic.name, topic.parent)
    assert len(model.history_) > sweeps

    known = ~IS_UNSEEN[LATER]
    subject_of = {
        leaf: np.bincount(LEAF[FIRST][old_paths[:, 2] == leaf]).argmax() for leaf in old_paths[:, 2]
    }
    found = [subject_of.get(leaf) for leaf in paths[known, 2]]
    assert np.mean(found == LEAF[LATER][known]) > 0.95
    assert np.mean(paths[~known, 2] >= n_old) > 0.95
    assert np.mean(paths[BRANCH[LATER] == 4, 1] >= n_old) > 0.95
    siblings = old_paths[BRANCH[FIRST] == 1, 1]
    assert np.isin(paths[LEAF[LATER] == 5, 1], siblings).mean() > 0.9

    model.save(tmp_path / "grown.grove")
    placed = tg.load(tmp_path / "grown.grove").place(part(LATER, modes))
    # A sync also weighs an item's neighbours, so a doubtful item may differ.
    assert np.mean([each.path[-1] for each in placed] == paths[:, -1]) > 0.95


def test_known_subjects_open_no_branch():
    model = fitted().set_params(max_iter=0)  # Sweeps would close a needless one again.
    n_topics = model.n_topics_
    assert model.partial_fit(part(LATER[~IS_UNSEEN[LATER]])).n_topics_ == n_topics


def test_a_loaded_model_grows_alike_on_any_threads(tmp_path):
    fitted().save(tmp_path / "m.grove")
    models = [fitted(), tg.load(tmp_path / "m.grove").set_params(n_jobs=3)]
    for model in models:
        for rows in (LATER[:1], LATER[1:200], LATER[200:202]):
            model.partial_fit(part(rows))
    np.testing.assert_equal(*(index_of(model).model.to_state()["fitted"] for model in models))
    assert models[0].items_.ids == tuple(map(str, range(len(FIRST) + 202)))


def test_a_failure_leaves_the_model_as_it_was(monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    model = fitted()
    monkeypatch.setattr("topicgrove.models.naming.names.name_topics", fail)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(part(LATER[:20]))
    np.testing.assert_equal(
        *(index_of(each).model.to_state() | {"history": 0} for each in (model, fitted()))
    )


@pytest.mark.parametrize("kind", [tg.HSymCorrLDA, tg.HLDA])
def test_new_words_join_by_the_rules_and_answers_follow(kind, tmp_path):
    def texts(subjects):
        return {mode: [SUBJECTS[subject] for subject in subjects] for mode in ("text", "title")}

    model, later = small_tree(kind).partial_fit(texts([0, 1] * 30)), texts([2] * 20)
    words = model.items_.modes["text"].vocabulary
    model.search("cat")
    later["text"][0] += " the narwhal"
    with pytest.warns(UserWarning, match="ignoring 'notes'"):
        model.partial_fit(later | {"notes": ["salt"] * 20})
    grown = model.items_.modes["text"].vocabulary
    assert grown[: len(words)] == words
    assert set(grown[len(words) :]) == set(SUBJECTS[2].split())
    assert int(model.search("boat")[0].id) >= 60
    model.save(tmp_path / "m.grove")
    loaded = tg.load(tmp_path / "m.grove")
    assert loaded.place({"title": ["sail"]})[0].path == tuple(model.paths_[-1])
    [tokens] = loaded.word_topics({"title": ["cat"]}, mode="title")
    assert tokens[0].topic in model.paths_[0]


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_table_that_grew_adds_only_its_new_rows(has_ids, tmp_path, run):
    def table(subjects):
        ids = [f"n{row}" for row in range(len(subjects))] if has_ids else None
        return write_table(tmp_path / "t.csv", subjects, ids)

    path = tmp_path / "m.grove"
    small_tree().fit(tg.read(table([0, 1] * 15))).save(path)
    source = table([0, 1] * 15 + [2] * 15)
    for before in (30, 45):
        result = run("fit", source, "--from", path, "-o", path, "--set", "max_iter=3")
        assert f"over 45 items, from {3 + (before > 30)} topics over {before}" in result.out
    assert len(set(tg.load(path).items_.ids)) == 45
    assert tg.load(path).max_iter != 3


@pytest.mark.parametrize(
    "options",
    [
        ["--depth", "3"],
        ["--model", "hlda"],
        ["--min-df", "2"],
        ["--set", "alpha=1"],
        ["--resume"],
        ["--scheduler", "unused"],
    ],
)
def test_the_command_refuses_what_the_fit_has_fixed(options, tmp_path, run):
    result = run("fit", "t.csv", "--from", "m.grove", "-o", tmp_path / "out.grove", *options)
    assert result.status == 2
    assert options[0] in result.err


def test_only_trees_grow(tmp_path, run):
    source, path = write_table(tmp_path / "t.csv", [0, 1] * 5), tmp_path / "m.grove"
    tg.LSI(n_components=2).fit(tg.read(source)).save(path)
    result = run("fit", source, "--from", path, "-o", path)
    assert result.status == 2
    assert "cannot grow" in result.err


def test_a_picture_is_known_by_its_file(tmp_path):
    for seed, name in enumerate(["2024/a.png", "2025/a.png", "2025/b.png"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        noise(seed).save(tmp_path / name)
    model = small_tree().fit(tg.read(tmp_path / "2024", features="color", codebook_size=16))
    for folder in ("2025", "2025", "."):
        model.partial_fit(tg.read(tmp_path / folder, like=model))
        assert len(set(model.items_.ids)) == 3
        assert files(model) == sorted(tmp_path.glob("*/*.png"))


def test_what_one_side_lacks_is_none(tmp_path):
    old = tg.Collection(("a",), {}, pictures=("a.png",), labels=("x",), root=tmp_path)
    new = tg.Collection(("b",), {}, pictures=("v.mp4::1.000s",), root=tmp_path / "films")
    both = joined(old, replace(new, shots=(Shot("v.mp4", 0, 2),), columns={"by": ("me",)}))
    assert both.pictures == ("a.png", "films/v.mp4::1.000s")
    assert both.shots == (None, Shot("films/v.mp4", 0, 2))
    assert (both.labels, both.times, both.columns) == (("x", None), None, {"by": (None, "me")})


@pytest.fixture
def archive(tmp_path):
    """A tree of twelve pictures in `old/2019`, of which the last is a copy of the first."""
    (tmp_path / "old/2019").mkdir(parents=True)
    for number in range(12):
        noise(number % 11).save(tmp_path / f"old/2019/{number}.png")
    model = tg.HSymCorrLDA(depth=2, n_chains=1, max_iter=2)
    return model.fit(tg.read(tmp_path / "old", codebook_size=64))


def noise(seed):
    cells = np.random.default_rng(seed).integers(256, size=(8, 8, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize((96, 96))


def files(model):
    return sorted(model.items_.root / path for path in model.items_.pictures)


def test_another_way_to_the_same_files_adds_nothing(archive, tmp_path):
    for source in (tmp_path / "old/2019/../2019", tmp_path / "old/2019/.."):
        assert len(archive.partial_fit(tg.read(source, like=archive)).items_) == 12


@pytest.mark.parametrize(("before", "after"), [("old/2019", "old/trip"), ("old", "new")])
@pytest.mark.parametrize("n_new", [0, 1])
def test_pictures_that_moved_are_found_again(before, after, n_new, archive, tmp_path):
    ids, top = archive.items_.ids, tmp_path / after.split("/")[0]
    (tmp_path / before).rename(tmp_path / after)
    if n_new:
        noise(50).save(top / "50.png")
    archive.partial_fit(tg.read(top, like=archive)).save(tmp_path / "m.grove")
    for model in (archive, tg.load(tmp_path / "m.grove")):
        assert model.items_.ids == (*ids, "50.png")[: 12 + n_new]
        assert files(model) == sorted(top.rglob("*.png"))
        assert "2019/3.png" not in [hit.id for hit in model.search(like=next(top.rglob("3.png")))]


def test_other_pictures_under_the_names_of_absent_ones_are_new(archive, tmp_path):
    (tmp_path / "old").rename(tmp_path / "offline")
    (tmp_path / "card/2019").mkdir(parents=True)
    for number in range(3):
        noise(20 + number).save(tmp_path / f"card/2019/{number}.png")
    for _ in range(2):
        archive.partial_fit(tg.read(tmp_path / "card", like=archive))
        assert len(set(archive.items_.ids)) == len(archive.items_) == 15
