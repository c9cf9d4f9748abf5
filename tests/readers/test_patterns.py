"""A source that is a pattern of file names."""

import io
import tarfile

import pytest
from features.samples import stripes

import topicgrove as tg


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "parts [2024]"
    folder.mkdir()
    for number in (1, 2, 10):
        (folder / f"part-{number}.csv").write_text(f"id,tags\nrow{number},sea\n")
    return folder


@pytest.mark.parametrize(
    ("pattern", "numbers"),
    [("part-*.csv", [1, 2, 10]), ("part-{1..2}.csv", [1, 2]), ("part-{10,1}.csv", [1, 10])],
)
def test_tables_are_joined_in_natural_order(folder, pattern, numbers):
    assert tg.read(folder / pattern).ids == tuple(f"row{number}" for number in numbers)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("*.tsv", "No file"), ("part-{1..3}.csv", "part-3.csv"), ("{0..99999999}", "Use . instead")],
)
def test_a_missing_shard_is_named(folder, pattern, message):
    with pytest.raises(tg.InputError, match=message):
        tg.read(folder / pattern)


def test_tars_with_the_same_keys_stay_apart(tmp_path):
    for shard, text in enumerate([b"sea", b"sky"]):
        with tarfile.open(tmp_path / f"s-{shard:02}.tar", "w") as archive:
            member = tarfile.TarInfo("0.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    items = tg.read(tmp_path / "s-{00..01}.tar")
    assert items.modes["text"].counts.toarray().tolist() == [[1, 0], [0, 1]]


def test_chosen_photos_keep_their_sidecars(tmp_path):
    for name, tags in [("a.jpg", "sea, new york"), ("b.jpg", "sky, sun"), ("c.png", "oak, elm")]:
        stripes(0).save(tmp_path / name)
        (tmp_path / name).with_suffix(".txt").write_text(tags)
    items = tg.read(tmp_path / "*.jpg")
    assert items.ids == ("a.jpg", "b.jpg")
    assert items.modes["tags"].vocabulary == ("new york", "sea", "sky", "sun")
