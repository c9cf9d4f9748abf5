"""WebDataset shards, and pictures that lie in a tar or a Parquet file."""

import gzip
import random
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pyarrow as pa
import pytest
from photo_files import open_picture
from pyarrow import parquet
from reference.downloads import generate, picture, tar, tokens, webdataset, write

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.files import packed
from topicgrove.readers.locations import (
    Pictures,
    UnreadablePictureError,
    picture_exists,
)
from topicgrove.readers.tables.arrow import picture_names, picture_references

JPEG = picture(0)


def read(folder, members, **options):
    return tg.read(write(folder, {"a.tar": tar(members)}) / "a.tar", **options)


def embed(folder, items):
    cells = [{"bytes": item.picture, "path": f"{item.number}.jpg"} for item in items]
    table = pa.table({"image": cells, "tags": [item.tags for item in items]})
    parquet.write_table(table, folder / "a.parquet", row_group_size=40)
    return folder / "a.parquet"


def test_members_with_one_key_are_an_item(tmp_path):
    link = tarfile.TarInfo("c.jpg")
    link.type, link.linkname = tarfile.SYMTYPE, "../outside.jpg"
    members = [
        ("./007.JPG", JPEG),
        ("./007.seg.png", JPEG),
        ("./._007.jpg", "junk"),
        ("./007.txt", "Sea\n"),
        ("./007.json", {"caption": "Sea", "id": 1, "year": 2001}),
        ("../b.tags", "new york, sky"),
        ("../b.npy", "junk"),
        (link, ""),
        ("./007.cls", "3\n"),
    ]
    items = read(tmp_path, members)
    assert (items.ids, items.labels, items.times) == (("007", "../b"), ("3", None), ("2001", None))
    assert set(items.modes) == {"tags", "text"}
    assert tokens(items, "tags") == [[], ["new york", "sky"]]
    assert items.pictures == ("a.tar::007.JPG@0", None)
    assert sum(map(len, items.reading.skipped.values())) == 4
    assert [path.name for path in tmp_path.iterdir()] == ["a.tar"]


def test_keys_that_repeat_stay_apart(tmp_path):
    shard = tar([("0.txt", "sea"), ("0.txt", "sky")])
    write(tmp_path, {"train-0.tar": shard, "test/0.tar": shard, "train-0.parquet": "notes"})
    items = tg.read(tmp_path, where={"split": "train"})
    assert items.ids == ("train-0.tar/0", "train-0.tar/0.2")


def test_bad_json_costs_only_its_fields(tmp_path):
    members = [("0.txt", "sea"), ("0.json", "{")]
    with pytest.warns(TopicgroveWarning, match=r"a\.tar/0\.json"):
        assert tokens(read(tmp_path, members), "text") == [["sea"]]
    with pytest.raises(InputError, match="not sound JSON"):
        read(tmp_path, members, strict=True)


def header(size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("big.jpg")
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT) + bytes(2048)


SHARD = tar([("0.txt", "sea"), ("1.txt", "sky")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHARD[:514], "cut short"),
        (SHARD[:1024], "cut short"),
        (SHARD[:1100], "cut short"),
        (SHARD[:1024] + b"x" + SHARD[1025:], "damaged"),
        (gzip.compress(SHARD)[:-6], "ended before"),
        (SHARD + SHARD, "joined tars"),
        (header(10**12), "over 200,000,000 bytes"),
        (SHARD[:1024] + header(-512), "as a tar"),
        (header(10**12, tarfile.GNUTYPE_LONGNAME), "a header has over"),
        (header(0, tarfile.GNUTYPE_SPARSE), "sparse"),
    ],
    ids=range(10),
)
def test_a_bad_shard_is_refused(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tg.read(write(tmp_path, {"a.tar": content}))


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_odd_names_lead_to_their_pictures_until_the_shard_changes(format, tmp_path):
    names = ["a::b@1 %2F\\猫.jpg", "x" * 300 + ".jpg", "caf\udce9.jpg"]
    members = [(name, str(at)) for at, name in enumerate(names)]
    write(tmp_path, {"old/a::b.tar": tar(members, format=format)})
    items = tg.read(tmp_path / "old").moved((tmp_path / "old").rename(tmp_path / "new"))
    assert [open_picture(items.root / name).read() for name in items.pictures] == [b"0", b"1", b"2"]
    write(items.root, {"a::b.tar": tar([("other.jpg", "")])})
    for name in items.pictures:
        with pytest.raises(UnreadablePictureError, match="has changed"):
            open_picture(items.root / name)


def test_a_real_file_wins_over_a_reference(tmp_path):
    write(tmp_path, {"a.tar": tar([("0.jpg", "packed")]), "a.tar::0.jpg@0": "real"})
    with open_picture(tmp_path / "a.tar::0.jpg@0") as file:
        assert file.read() == b"real"
    assert picture_exists(tmp_path, "a.tar::1.jpg@512")
    assert not picture_exists(tmp_path, "b.tar::0.jpg@0")


@pytest.mark.parametrize("statistics", [True, False])
def test_a_cell_without_bytes_falls_back_to_its_path(statistics, tmp_path):
    cells = [{"bytes": b"a", "path": None}, None, {"bytes": None, "path": "c.jpg"}]
    table, path = pa.table({"image": cells, "a/b": [None, b"b", None]}), tmp_path / "a.parquet"
    parquet.write_table(table, path, row_group_size=1, write_statistics=statistics)
    assert picture_references(path, "image") == ["a.parquet::image@0", None, "c.jpg"]
    assert picture_names(path, "image") == [None, None, "c.jpg"]
    assert open_picture(tmp_path / picture_references(path, "a/b")[1]).read() == b"b"


def test_shuffled_pictures_cost_one_pass_of_each_archive(tmp_path, monkeypatch):
    items = generate(0, 100)
    names = tg.read(write(tmp_path, webdataset(items))).pictures
    names += tuple(picture_references(embed(tmp_path, items), "image"))
    pairs = random.Random(0).sample(list(zip(names, items * 2, strict=True)), 150)
    groups, batches = [], packed.picture_batches
    monkeypatch.setattr(packed, "picture_batches", lambda *a: groups.append(a[2]) or batches(*a))
    monkeypatch.setattr(gzip._GzipReader, "_rewind", lambda self: 1 / 0)
    with (
        closing(Pictures([tmp_path / name for name, _ in pairs])) as files,
        ThreadPoolExecutor(4) as pool,
    ):
        contents = list(pool.map(lambda at: files.open(at).read(), files.order))
    assert contents == [pairs[at][1].picture for at in files.order]
    assert (len(contents), groups) == (150, [0, 1, 2])


def test_a_mutated_parquet_file_gives_a_picture_or_our_error(tmp_path):
    path, rng = embed(tmp_path, generate(0, 2)), random.Random(0)
    sound = path.read_bytes()
    for _ in range(80):
        at = rng.randrange(len(sound))
        path.write_bytes(sound[:at] + rng.randbytes(1) + sound[at + 1 :])
        with suppress(InputError):
            picture_references(path, "image")
        with suppress(UnreadablePictureError):
            open_picture(tmp_path / "a.parquet::image@1")


@pytest.mark.parametrize("layout", ["webdataset", "parquet"])
def test_packed_pictures_are_fitted_shown_and_annotated(layout, tmp_path, run):
    items, folder = generate(0), tmp_path / "data"
    folder.mkdir()
    source = embed(folder, items) if layout == "parquet" else write(folder, webdataset(items))
    model, page = tmp_path / "a.grove", tmp_path / "a.html"
    small = ["--features", "color", "--codebook-size", 8, "--set", "max_iter=2", "--strict"]
    fit = run("fit", source, "-o", model, "--report", page, *small)
    assert fit.status == 0, fit.err
    assert page.read_text().count("UklGR") == len(items)  # "RIFF", as a WebP begins, in Base64.
    records = run("annotate", model, source, "--ignore", "tags", "--strict", "--json").records
    assert [bool(record["suggestions"]) for record in records] == [True] * len(items)
