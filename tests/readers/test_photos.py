"""Which files of a folder are items, and what their names say."""

import os
from pathlib import Path

import pytest
from photo_files import packet, picture, tags, write

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.files.folders import walk

pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")


def test_clutter_is_passed_over(tmp_path):
    clutter = ["._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", "b/@eaDir/a.jpg", ".dtrash/a.jpg"]
    clutter += ["My Previews.lrdata/a.jpg", "$RECYCLE.BIN/a.jpg", "#recycle/a.jpg"]
    write(tmp_path, {"b/a #1.JPG": None, "a.png": None, **dict.fromkeys(clutter, b"")})
    with pytest.warns(TopicgroveWarning, match="without its videos"):
        items = tg.read(write(tmp_path, {"film.mp4": b"", "gone.xmp": b""}))
    assert items.ids == items.pictures == ("a.png", "b/a #1.JPG")
    assert (items.modes, items.reading.layout) == ({}, "photos")
    assert len(items.reading.skipped["hidden and system files"]) == len(clutter)
    assert items.reading.skipped["files that are no pictures"] == ["film.mp4"]
    assert items.reading.skipped["sidecars and texts with no picture"] == ["gone.xmp"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_are_followed_once(tmp_path):
    write(tmp_path, {"in/z/a.jpg": b"", "out/b.jpg": b"", "beside.jpg": b""})
    for name, target in {"a": "z", "z/up": "..", "top": "..", "far": "../out", "me": "me"}.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in" / "pipe.jpg")
    assert walk(tmp_path / "in") == (
        ["far/b.jpg", "z/a.jpg"],
        {
            "broken links and special files": ["me", "pipe.jpg"],
            "links that lead back": ["a/", "top/", "z/up/"],
        },
    )


def test_an_unreadable_folder_is_named(tmp_path, monkeypatch):
    write(tmp_path, {"a.jpg": None, "locked/b.jpg": None})
    scan = os.scandir
    monkeypatch.setattr(os, "scandir", lambda at: scan(str(at).replace("/locked", "/gone")))
    with pytest.warns(TopicgroveWarning, match="unreadable folders are skipped: 'locked/'"):
        assert tg.read(tmp_path).ids == ("a.jpg",)


def test_an_undecodable_name_is_named(tmp_path):
    try:
        write(tmp_path, {"a.jpg": None, os.fsdecode(b"caf\xe9.jpg"): None})
    except (OSError, UnicodeError):
        pytest.skip("this file system has no such names")
    with pytest.warns(TopicgroveWarning, match=r"not UTF-8.*caf.*xe9"):
        assert tg.read(tmp_path).ids == ("a.jpg",)


def test_the_files_of_one_shot_are_one_item(tmp_path):
    files = {
        "a.JPG": picture(xmp=packet(["jpeg"])),
        "a.dng": picture("dng", xmp=packet(["raw"])),
        "a.XMP": packet(["short"]),
        "a.dng.xmp": packet(["long"]),
        "a_01.dng.xmp": packet(["duplicate"]),
        "b.HEIC": None,
        "b.MOV": b"",
        "c.dng": None,
        "d.jpg": None,
        "d.png": None,
        "d.png.xmp": packet(["png"]),
        "d_01.png": None,
        "d_01.png.xmp": packet(["other"]),
    }
    items = tg.read(write(tmp_path, files))
    assert tags(items) == {
        "a.JPG": {"jpeg", "raw", "short", "long", "duplicate"},
        "b.HEIC": set(),
        "c.dng": set(),
        "d.jpg": set(),
        "d.png": {"png"},
        "d_01.png": {"other"},
    }
    assert not items.reading.skipped
    assert items.reading.details["keywords"] == "5 in sidecars, 2 in XMP"
    assert tags(tg.read(tmp_path / "a.dng")) == {"a.dng": tags(items)["a.JPG"]}


@pytest.mark.parametrize(
    "expected",
    [
        {"cats": "cats", "dogs/Pug": "dogs/Pug", ".": None},
        {"pets/images/cats": "cats", "pets/images/dogs": "dogs"},
        {"cats": "cats"},
        dict.fromkeys(["2024", "2024-05-31 Trip", "20240531", "2024/05/31", "2023/05 May"]),
        dict.fromkeys(["DCIM/100CANON", "DCIM/Camera", "101NIKON", "May 2024", "31.05.2024"]),
        {"2024/Rome": "Rome", "Rome/2023/RAW": "Rome", "Audi A5 2012": "Audi A5 2012"},
        {name: name for name in ("0", "1", "2001", "001.ak47", "1920x1080")},
        {name: name for name in ("train", "bus")},
    ],
)
def test_labels(expected):
    labels, splits = labels_and_splits([(Path(name) / "x.jpg").as_posix() for name in expected])
    assert labels == list(expected.values())
    assert not any(splits)


def test_splits_are_not_labels(tmp_path):
    write(tmp_path, dict.fromkeys(["Train/bus/a.jpg", "Train/train/b.jpg", "test/c.jpg"]))
    assert tg.read(tmp_path).labels == ("bus", "train", None)
    assert tg.read(tmp_path, where={"split": "test"}).ids == ("test/c.jpg",)


@pytest.mark.parametrize(
    ("texts", "mode", "last"),
    [
        (["sea, statue of liberty", "sky, sand", "New York"], "tags", {"new york"}),
        (["sea\r\nred car\r\n", "sky\r\nnew york"], "tags", {"sky", "new york"}),
        (["1girl long_hair smile sky", "field trees"], "tags", {"field", "trees"}),
        (["sea; sky", "café; 猫".encode("utf-16")], "tags", {"café", "猫"}),
        (["A dog runs, wet, on the beach.", "red car"], "text", {"red", "car"}),
        (["photo of dogs on sand, sunny", "a cat"], "text", {"a", "cat"}),
    ],
)
def test_text_files_are_tags_or_captions_for_the_whole_folder(tmp_path, texts, mode, last):
    for at, text in enumerate(texts):
        write(tmp_path, {f"{at}.jpg": None, f"{at}.jpg.txt" if at else "0.TXT": text})
    items = tg.read(tmp_path)
    assert list(items.modes) == [mode]
    assert tags(items, mode)[items.ids[-1]] == last
    assert ("as tags" in items.reading.details[".txt files"]) == (mode == "tags")


def test_options_settle_how_text_files_are_read(tmp_path):
    write(tmp_path, {"a.jpg": None, "a.txt": "red car"})
    assert tags(tg.read(tmp_path, tag_separator="comma")) == {"a.jpg": {"red car"}}
    items = tg.read(tmp_path, text="txt")
    assert (list(items.modes), items.options.columns.text) == (["txt"], ("txt",))


def test_text_files_join_other_keywords(tmp_path):
    write(tmp_path, {"a.jpg": picture(xmp=packet(["Sky", "a, b"])), "a.txt": "sky, Red Car"})
    items = tg.read(tmp_path)
    assert tags(items) == {"a.jpg": {"sky", "a, b", "red car"}}
    assert items.modes["tags"].counts.max() == 1


def test_a_line_break_in_a_text_file_ends_a_keyword(tmp_path):
    write(tmp_path, {"a.jpg": picture(xmp=packet(["sky"])), "a.txt": "sea, sand\nred car, bus"})
    with pytest.warns(tg.TopicgroveWarning, match="split at each comma"):
        items = tg.read(tmp_path)
    assert tags(items) == {"a.jpg": {"sky", "sea", "sand", "red car", "bus"}}


def test_an_unread_table_is_pointed_out(tmp_path):
    write(tmp_path, {"images/a.jpg": None, "data.csv": "image,tags\nimages/a.jpg,sky\n"})
    with pytest.warns(TopicgroveWarning, match=r"give .*data\.csv as the source"):
        assert tg.read(tmp_path).labels is None


def test_a_folder_without_pictures_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        tg.read(write(tmp_path, {"._a.jpg": b""}), format="photos")


def test_broken_metadata_shares_one_warning(tmp_path):
    files = {"a.jpg": None, "a.xmp": "<y", "b.jpg": picture(xmp=packet(["sea"])), "b.xmp": "<x"}
    with pytest.warns(TopicgroveWarning, match=r"a\.xmp.*b\.xmp") as caught:
        assert tags(tg.read(write(tmp_path, files))) == {"a.jpg": set(), "b.jpg": {"sea"}}
    assert len(caught) == 1


@pytest.mark.parametrize("content", [b"", b"<html>", picture()[:40], picture("png")[:50]], ids=len)
def test_a_broken_picture_is_listed_and_left_to_the_decoder_to_warn_of(tmp_path, content):
    items = tg.read(write(tmp_path, {"a.jpg": content, "a.xmp": packet(["sky"])}))
    assert tags(items) == {"a.jpg": {"sky"}}
    assert items.reading.skipped == {"unreadable, wholly or in part": ["a.jpg"]}
    with pytest.raises(InputError, match=r"a\.jpg.*--strict"):
        tg.read(tmp_path, strict=True)


def test_pictures_in_other_formats_are_named(tmp_path):
    write(tmp_path, {"a.jpg": None, "b.jxl": b"", "c.PSD": b"", "d.jp2": b"", "e.pdf": b""})
    with pytest.warns(TopicgroveWarning, match=r"not read: 'b.jxl', 'c.PSD'.*'d.jp2'\. Export"):
        assert tg.read(tmp_path).ids == ("a.jpg",)
