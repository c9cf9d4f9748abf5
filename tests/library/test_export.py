import os

import pytest
from library.photos import digests, fit, photo
from photo_files import packet, tags, write

import topicgrove as tg
from topicgrove.library.sidecars.packet_edits import serialised
from topicgrove.readers.photos.packet import parse_packet


@pytest.fixture
def model(folder):
    """Its three main topics are called Sea, Wood and Fire."""
    model = fit(folder, depth=2)
    for subject in ("sea", "wood", "fire"):
        model.rename(topic(model, subject), subject.title())
    return model


def topic(model, subject):
    return int(model.paths_[model.items_.ids.index(f"{subject}/{subject}0.jpg"), 1])


def listing(target):
    return {name for name in digests(target) if not name.startswith(".topicgrove")}


@pytest.mark.parametrize("form", ["links", "copies"])
def test_a_second_export_updates_its_own_files_alone(form, model, folder, tmp_path):
    before, target = digests(folder), write(tmp_path / "out", {"Fire/notes.txt": "mine"})
    model.export(target, form)
    assert digests(target)["Sea/sea3.jpg"] == before["sea/sea3.jpg"]
    assert (target / "Sea/sea3.jpg").is_symlink() == (form == "links")
    assert {name.partition("/")[0] for name in listing(target)} == {
        "Sea",
        "Wood",
        "Fire",
        "Fire (2)",
    }
    assert model.export(target, form) == []

    (target / "Sea/sea3.jpg").unlink()
    write(target, {"Sea/sea3.jpg": "my edit"})
    model.rename(topic(model, "sea"), "Ocean").export(target, form)
    assert len([name for name in listing(target) if name.startswith("Ocean/")]) == 10
    model.export(target, undo=True)
    assert listing(target) == {"Fire/notes.txt", "Sea/sea3.jpg"}
    assert digests(folder) == before


def test_a_copy_stays_if_its_original_is_gone_or_it_was_edited(model, folder, tmp_path):
    model.export(target := tmp_path / "out", "copies")
    before, edited = digests(target), target / "Sea/sea4.jpg"
    time = edited.stat().st_mtime_ns
    edited.write_bytes(b"my edit")
    os.utime(edited, ns=(time, time))
    (folder / "sea/sea3.jpg").unlink()
    write(folder, {"later/sea3.jpg": photo("sea", 50)})
    model.sync()
    with pytest.warns(tg.TopicgroveWarning, match="originals are gone"):
        model.export(target, "copies")
    model.export(target, undo=True)
    assert listing(target) == {"Sea/sea3.jpg", "Sea/sea4.jpg"}
    assert digests(target)["Sea/sea3.jpg"] == before["Sea/sea3.jpg"]


@pytest.mark.parametrize(
    ("names", "folders"),
    [
        (["../x", "CON", "a/b\\c"], {"x", "_CON", "a b c"}),
        (["Same", "same", "..."], {"Same", "same (2)", "unnamed"}),
        (["猫" * 200, "nul.txt", "-rf\n"], {"猫" * 33, "_nul.txt", "-rf"}),
    ],
)
def test_any_names_give_safe_and_distinct_folders(names, folders, model, tmp_path):
    for id, name in enumerate(names, 1):
        model.rename(id, name)
    model.export(tmp_path / "in/out")
    assert {name.rpartition("/")[0] for name in listing(tmp_path / "in/out")} == folders
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["out"]


def test_a_topic_a_search_and_a_list_choose_the_items(model, tmp_path, run):
    model.save(stored := tmp_path / "m.grove")
    target = tmp_path / "out"

    def exported(*options):
        assert run("export", stored, "-o", target, *options).status == 0
        return listing(target)

    assert exported("--topic", topic(model, "wood")) == {f"Wood/wood{n}.jpg" for n in range(10)}
    assert {name[:10] for name in exported("--query", "ember", "--top", 4)} == {"ember/fire"}
    run("sample", stored, "--size", 3, "-o", tmp_path / "ids.csv")
    assert {name.partition("/")[0] for name in exported("--ids", tmp_path / "ids.csv")} == {
        "Sea",
        "Wood",
        "Fire",
    }
    write(tmp_path, {"ids.txt": 'sea/sea1.jpg\t0.9\r\n\r\n{"id": "wood/wood2.jpg"}\r\n'})
    assert exported("--ids", tmp_path / "ids.txt") == {"Sea/sea1.jpg", "Wood/wood2.jpg"}


def test_a_target_in_the_library_is_refused(model, folder):
    with pytest.raises(tg.InputError, match="lies in the library"):
        model.export(folder / "albums")
    assert not (folder / "albums").exists()


def test_datasets_loads_an_image_folder_with_its_splits(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    files = {
        f"{split}/{subject}/test {n}.jpg": photo(subject, n + 10 * (split == "val"))
        for split in ("train", "val")
        for subject in ("sea", "fire")
        for n in range(4)
    }
    model = fit(write(tmp_path / "photos", files), depth=2).rename(1, "test")
    model.export(tmp_path / "out", "imagefolder")
    loaded = datasets.load_dataset(
        "imagefolder", data_dir=tmp_path / "out", cache_dir=tmp_path / "cache"
    )
    assert loaded.num_rows == {"train": 8, "validation": 8}
    first = loaded["validation"][0]
    assert (first["image"].size, first["id"], first["label"]) == (
        (64, 64),
        "val/fire/test 0.jpg",
        "fire",
    )
    assert model.export(tmp_path / "out", "imagefolder") == []


def test_albums_go_into_sidecars_are_no_tags_and_are_undone(model, folder):
    write(folder, {"sea/sea0.jpg.xmp": serialised(parse_packet(packet(["Sea", "boat"]), ""))})
    before, own = digests(folder), tags(tg.read(folder))
    model.export(form="xmp")
    model.rename(topic(model, "sea"), "Deep | blue, <sea>").export(form="xmp")
    sidecar = (folder / "sea/sea0.jpg.xmp").read_text("utf-8")
    assert sidecar.count("topicgrove|") == 1
    assert "topicgrove|Deep blue, &lt;sea&gt;" in sidecar
    assert tags(tg.read(folder)) == own
    assert model.export(form="xmp") == []
    model.export(form="xmp", undo=True)
    assert digests(folder) == before


@pytest.mark.parametrize("albums_first", [True, False])
def test_albums_and_suggested_tags_are_undone_apart(albums_first, model, folder, tmp_path):
    before, sidecar = digests(folder), folder / "sea/sea0.jpg.xmp"
    model.export(form="xmp")
    tg.write_xmp(write(tmp_path, {"t.csv": "id,word\nsea/sea0.jpg,smoke"}) / "t.csv", model)
    steps = [lambda: model.export(form="xmp", undo=True), lambda: tg.undo_xmp(model)]
    steps[not albums_first]()
    text = sidecar.read_text("utf-8")
    assert ("smoke" in text, "topicgrove|Sea" in text) == (albums_first, not albums_first)
    steps[albums_first]()
    assert digests(folder) == before
