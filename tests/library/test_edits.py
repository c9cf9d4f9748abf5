import numpy as np
import pytest
from library.photos import fit, leaves, photo
from photo_files import write

import topicgrove as tg


def members(model, topic):
    return {item.id for item in model.list_items(topic)}


def of(subject, numbers=range(10)):
    return {f"{subject}/{subject}{n}.jpg" for n in numbers}


def top(model, subject):
    """Return the main topic that holds a subject."""
    return int(model.paths_[model.items_.ids.index(f"{subject}/{subject}0.jpg"), 1])


def test_a_merge_keeps_the_first_id_and_takes_later_items(model, folder):
    sea, fire = top(model, "sea"), top(model, "fire")
    model.merge(sea, fire)
    assert members(model, sea) == of("sea") | of("fire")
    assert fire not in model.tree_.ids
    write(folder, {"later.jpg": photo("fire", 40)})
    assert model.transform(tg.read(folder / "later.jpg", like=model))[0, sea] > 0.9
    model.sync()
    assert "later.jpg" in members(model, sea)


def test_a_split_finds_the_parts_of_a_merged_leaf(model):
    sea, fire = top(model, "sea"), top(model, "fire")
    parts = model.merge(sea, fire).split(sea).edits_[-1].topics
    assert sorted(sorted(members(model, part)) for part in parts) == [
        sorted(of("fire")),
        sorted(of("sea")),
    ]
    assert {"sea", "fire"} <= {w for part in parts for w in model.tree_[part].name.split(", ")}


def test_attached_topics_lie_deeper_and_short_paths_repeat_their_leaf(model):
    sea, fire = top(model, "sea"), top(model, "fire")
    mine = model.new_topic("Mine")
    model.attach(sea, mine).attach(fire, mine)
    assert members(model, mine) == of("sea") | of("fire")
    wood = model.paths_[model.items_.ids.index("wood/wood0.jpg")]
    assert len(wood) == 4
    assert wood[-1] == wood[-2]
    with pytest.raises(tg.InputError, match="below itself"):
        model.attach(mine, sea)


def test_new_photos_follow_their_moved_lookalikes(model, folder):
    mine = model.new_topic("Mine")
    model.move(sorted(of("sea", range(5))), mine)
    write(folder, {"a.jpg": photo("sea", 40), "b.jpg": photo("wood", 40)})
    model.sync()
    assert members(model, mine) == of("sea", range(5)) | {"a.jpg"}
    model.undo()
    assert leaves(model)["a.jpg"] == leaves(model)["sea/sea0.jpg"] != mine


def test_every_output_shows_the_edited_topics(stored, model, tmp_path, run):
    sea, fire = top(model, "sea"), top(model, "fire")
    [made] = run("edit", stored, "new", "<Mine>", "--json").records
    [mine] = made["topics"]
    assert run("edit", stored, "move", "wood/wood0.jpg", "--to", f"#{mine}").status == 0
    assert run("edit", stored, "hide", fire).status == 0
    topics = {each["id"]: each for each in run("topics", stored, "--json").records}
    assert (topics[mine]["size"], topics[0]["size"]) == (1, 20)
    assert sea in topics
    assert fire not in topics
    for command in ("items", "transform"):
        paths = {each["id"]: each["path"] for each in run(command, stored, "--json").records}
        assert paths["wood/wood0.jpg"] == [0, mine]
    hits = run("search", stored, "fire", "--top", 30, "--json").records
    assert hits
    assert not of("fire") & {hit["id"] for hit in hits}
    done = run("report", stored, "-o", tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text("utf-8")
    assert "Warning" not in done.err
    assert ("Mine" in page, "<Mine>" in page, "fire/fire0" in page) == (True, False, False)
    assert run("topics", stored, "--plot", tmp_path / "t.svg").status == 0


def test_the_log_is_appended_to_and_undone_in_order(stored, model, run):
    content, before = stored.read_bytes(), run("topics", stored).out
    run("edit", stored, "merge", top(model, "sea"), top(model, "fire"))
    run("rename", stored, top(model, "sea"), "Elements")
    assert [each["edit"] for each in run("edit", stored, "log", "--json").records] == [
        "merge",
        "rename",
    ]
    assert stored.read_bytes().startswith(content)
    assert [run("edit", stored, "undo").status for _ in range(3)] == [0, 0, 2]
    assert run("topics", stored).out == before


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("merge 1 1", "two or more"),
        ("merge 0 1", "root"),
        ("hide 99", "id is 99"),
        ("move nothing.jpg --to 1", "nothing.jpg"),
        ("split 1 --into 50", "too few"),
        ("show 1", "not hidden"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(line, complaint, stored, run):
    content, done = stored.read_bytes(), run("edit", stored, *line.split())
    assert (done.status, stored.read_bytes()) == (2, content)
    assert complaint in done.err


def test_a_lists_merged_topics_add_up_and_a_hidden_one_is_zero(folder, tmp_path):
    model = fit(folder, tg.LDA, n_components=4)
    before = model.transform(model.items_)
    model.merge(2, 0).hide(3).save(tmp_path / "m.grove")
    loaded = tg.load(tmp_path / "m.grove")
    expected = np.column_stack([0 * before[:, 0], before[:, 1], before[:, [0, 2]].sum(axis=1)])
    np.testing.assert_allclose(loaded.transform(model.items_), np.pad(expected, [(0, 0), (0, 1)]))
    assert [topic.id for topic in loaded.topics_] == [1, 2]


def test_a_refit_carries_edits_by_their_items_and_reports_the_rest(model, folder, tmp_path, run):
    model.rename(top(model, "sea"), "Blue").rename(top(model, "fire"), "Red")
    model.move(["wood/wood3.jpg"], top(model, "sea")).save(old := tmp_path / "old.grove")
    for id in of("fire"):
        (folder / id).unlink()
    new, reading = tmp_path / "new.grove", ["--features", "color", "--codebook-size", 32]
    done = run("fit", folder, *reading, "--depth", 2, "--edits-from", old, "-o", new)
    assert "not carried over: rename" in done.err
    assert "to Red" in done.err
    fresh = tg.load(new)
    [blue] = [topic.id for topic in fresh.tree_ if topic.name == "Blue"]
    assert members(fresh, blue) == of("sea") | {"wood/wood3.jpg"}


def test_a_refit_carries_the_parts_of_a_split_and_finds_rows_that_have_shifted():
    texts = [
        ["cat dog pet", "car road fuel"][n % 2] + f" {'abcdefgh'[n // 4] * 3}" for n in range(32)
    ]
    model = tg.HSymCorrLDA(depth=2, max_iter=2).fit(texts)
    part = model.split(int(model.paths_[0, 1])).edits_[-1].topics[0]
    expected = {texts[int(id)] for id in members(model.rename(part, "Part"), part)}
    fresh = tg.HSymCorrLDA(depth=2, max_iter=2).fit(later := ["car road fuel", *texts])
    assert [edit.reason for edit in fresh.carry_edits(model)] == [None, None]
    [part] = [topic.id for topic in fresh.tree_ if topic.name == "Part"]
    assert {later[int(id)] for id in members(fresh, part) - {"0"}} == expected
