import shutil
import sys

import numpy as np
import pytest
from library.photos import fit, leaves, photo, stock
from photo_files import packet, tags, write

import topicgrove as tg


def changes(found):
    return {(each.id, each.change) for each in found}


def test_each_kind_of_change_is_found_and_the_rest_stays(model, folder):
    before, names = leaves(model), {topic.id: topic.name for topic in model.tree_}
    (folder / "sea/sea0.jpg").unlink()
    (folder / "wood/wood0.jpg").rename(folder / "wood/oak.jpg")
    write(folder, {"sea/new.jpg": photo("sea", 50), "fire/fire0.jpg.xmp": packet(["fire", "sea"])})
    assert changes(model.sync()) == {
        ("sea/sea0.jpg", "removed"),
        ("wood/oak.jpg", "moved"),
        ("sea/new.jpg", "added"),
        ("fire/fire0.jpg", "changed"),
    }
    after = leaves(model)
    assert after.pop("sea/new.jpg") == before.pop("sea/sea0.jpg")
    before["wood/oak.jpg"] = before.pop("wood/wood0.jpg")
    assert after == before
    assert {topic.id: topic.name for topic in model.tree_} == names
    assert "sea" in tags(model.items_)["fire/fire0.jpg"]
    assert "sea/sea0.jpg" not in [hit.id for hit in model.search("sea", top=50, collapse=False)]
    assert not model.sync()


def test_only_new_files_are_opened(model, folder):
    write(folder, {"sea/new.jpg": photo("sea", 50)})
    opened, listening = set(), [True]
    sys.addaudithook(lambda event, given: listening and event == "open" and opened.add(given[0]))
    model.sync()
    listening.clear()
    assert {str(path)[-7:] for path in opened if str(path).endswith(".jpg")} == {"new.jpg"}


def test_a_copied_library_with_new_keywords_doubles_nothing(model, folder, tmp_path):
    before = leaves(model)
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    write(copy, {"sea/sea1.jpg": photo("sea", 1, ["sea", "moss"])})
    assert changes(model.sync(copy)) == {("sea/sea1.jpg", "changed")}
    assert (leaves(model), model.items_.root) == (before, copy)


def test_another_picture_under_an_old_name_is_placed_anew(model, folder):
    write(folder, {"sea/sea1.jpg": photo("fire", 77)})
    assert changes(model.sync()) == {("sea/sea1.jpg", "changed")}
    assert leaves(model)["sea/sea1.jpg"] == leaves(model)["fire/fire1.jpg"]


def test_a_subject_that_arrives_two_at_a_time_opens_a_branch(model, folder):
    before, n_topics = leaves(model), model.n_topics_
    for first in range(0, 10, 2):
        stock(folder, ["snow"], range(first, first + 2))
        model.sync()
    after = leaves(model)
    assert {id: after[id] for id in before} == before
    assert all(leaf >= n_topics for id, leaf in after.items() if id not in before)
    assert "frost" in model.tree_[after["snow/snow0.jpg"]].name


def test_a_source_that_is_gone_or_nearly_empty_is_refused(stored, folder, run):
    content = stored.read_bytes()
    away = folder.rename(folder.with_name("away"))
    gone = run("sync", stored)
    shutil.copytree(away / "sea", folder / "sea")
    thin = run("sync", stored)
    assert (gone.status, thin.status, stored.read_bytes()) == (2, 2, content)
    assert "is not there" in gone.err
    assert "lacks 20 of the model's 30 items" in thin.err
    assert len(run("sync", stored, "--force", "--json").records) == 20
    assert len(tg.load(stored).items_) == 10


def test_a_dry_run_lists_the_same_and_stores_nothing(stored, folder, run):
    content = stored.read_bytes()
    (folder / "sea/sea0.jpg").unlink()
    listed = run("sync", stored, "--dry-run", "--json").records
    assert stored.read_bytes() == content
    assert listed == [{"id": "sea/sea0.jpg", "change": "removed", "previous": None}]
    assert run("sync", stored, "--json").records == listed


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_table_follows_its_rows(has_ids, tmp_path):
    def table(rows):
        lines = [f"n{n},{text}" if has_ids else text for n, text in rows.items()]
        (tmp_path / "t.csv").write_text("\n".join(["id,text" if has_ids else "text", *lines]))

    rows = {n: ["cat dog pet", "car road fuel"][n % 2] + f" word{n}" for n in range(30)}
    table(rows)
    model = tg.HSymCorrLDA(depth=2, max_iter=3).fit(tg.read(tmp_path / "t.csv"))
    before = model.paths_
    table({n: text for n, text in rows.items() if n != 2})
    assert [each.change for each in model.sync()] == ["removed"]
    np.testing.assert_array_equal(model.paths_, np.delete(before, 2, axis=0))
    table({n: f"sea boat sail word{n + 50}" for n in rows})
    with pytest.raises(tg.InputError, match="lacks 29 of"):
        model.sync()


def test_videos_among_the_photos_are_items_on_request(folder):
    pytest.importorskip("av", reason="needs the video extra")
    from video.clips import plain, write_video

    model = fit(folder)
    stated = {"creation_time": "2022-05-01T10:00:00Z", "location": "+41.8900+012.4900/"}
    frames = plain((30, 60, 200), (220, 60, 20))
    write_video(folder / "clip.mp4", frames, prepare=lambda file, _: file.metadata.update(stated))
    added = model.sync(videos=True)
    assert [each.id.partition("@")[0] for each in added] == ["clip.mp4"] * 2
    found = model.list_items(after="2022", place="Rome")
    assert [each.id for each in found] == [each.id for each in added]
    (folder / "clip.mp4").unlink()
    assert [each.change for each in model.sync()] == ["removed"] * 2


@pytest.mark.parametrize("features", ["color", "none"])
def test_files_that_trade_their_names_keep_their_places(features, folder):
    model = tg.HSymCorrLDA(depth=2, max_iter=2).fit(tg.read(folder, features=features))
    mine = model.new_topic("Mine")
    model.move(["sea/sea3.jpg"], mine)
    for n in reversed(range(10)):
        (folder / f"sea/sea{n}.jpg").rename(folder / f"sea/sea{n + 1}.jpg")
    assert [each.change for each in model.sync()] == ["moved"] * 10
    assert [item.id for item in model.list_items(mine)] == ["sea/sea4.jpg"]


def test_a_move_does_not_pass_to_another_picture_of_that_name(model, folder):
    model.move(["sea/sea1.jpg"], model.new_topic("Mine"))
    write(folder, {"sea/sea1.jpg": photo("fire", 77)})
    model.sync()
    assert leaves(model)["sea/sea1.jpg"] == leaves(model)["fire/fire1.jpg"]


def test_a_copy_of_the_model_and_its_library_is_on_its_own(stored, folder, tmp_path, run):
    copy = shutil.copytree(folder, tmp_path / "copy/photos")
    (copy / "fire/fire0.jpg").unlink()
    [change] = run("sync", shutil.copy(stored, copy.parent), "--json").records
    assert change["id"] == "fire/fire0.jpg"


def test_items_from_another_source_are_not_taken_for_removed(model, tmp_path):
    model.partial_fit(tg.read(stock(tmp_path / "card", ["snow"]), like=model))
    with pytest.raises(tg.InputError, match="Give the SOURCE"):
        model.sync()
