"""Data sets in the layouts in which they are downloaded."""

import gzip
import random
import warnings
from contextlib import suppress

import pyarrow as pa
import pytest
from photo_files import open_picture
from pyarrow import parquet
from reference import downloads
from reference.downloads import generate, picture, tokens, write

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.datasets import coco
from topicgrove.readers.locations import picture_exists

HOLDS = {
    "imagefolder": "picture tags text label",
    "coco": "picture tags text",
    "flickr": "picture text",
    "mirflickr": "picture tags label",
    "webdataset": "picture tags text label",
    "texts": "text label",
    "lines": "text",
}
JPEG = picture(0)


def written(layout, items, folder):
    write(folder, getattr(downloads, layout)(items))
    return folder / "documents.txt" if layout == "lines" else folder


def found(collection):
    return [picture_exists(collection.root, name) for name in collection.pictures]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", HOLDS)
def test_a_generated_collection_reads_back_equal(layout, seed, tmp_path):
    items = generate(seed)
    read = tg.read(written(layout, items, tmp_path))
    if layout == "texts":
        items.sort(key=lambda item: f"{item.label}/{item.number}.txt")
    assert read.reading.layout == layout
    assert set(read.modes) == {"tags", "text"} & set(HOLDS[layout].split())
    if "tags" in HOLDS[layout]:
        assert tokens(read, "tags") == [sorted(item.tags) for item in items]
    if "text" in HOLDS[layout]:
        assert tokens(read, "text") == [sorted(" ".join(item.captions).split()) for item in items]
    assert read.labels == (tuple(i.label for i in items) if "label" in HOLDS[layout] else None)
    if "picture" in HOLDS[layout]:
        for name, item in zip(read.pictures, items, strict=True):
            with open_picture(read.root / name) as file:
                assert file.read() == item.picture


@pytest.mark.parametrize("layout", HOLDS)
def test_a_mutated_file_gives_a_result_or_our_error(layout, tmp_path):
    source, rng = written(layout, generate(0, 4), tmp_path), random.Random(0)
    files = sorted(
        path for path in tmp_path.rglob("*.*") if path.is_file() and path.suffix != ".jpg"
    )
    junk = [b"", b"\0", b"\xff", b'"', b"\n", b"[]", b"{}", b"null", b"-1", b"../", b"9" * 5000]
    for _ in range(25):
        path = rng.choice(files)
        sound = path.read_bytes()
        at = rng.randrange(len(sound) + 1)
        rest = rng.choice([at, at + 1, at + 1, at + 9, len(sound)])
        path.write_bytes(sound[:at] + rng.choice(junk) + sound[rest:])
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            tg.read(source, format=rng.choice([None, layout]))
        path.write_bytes(sound)


@pytest.mark.parametrize("layout", HOLDS)
def test_a_format_that_does_not_fit_is_refused(layout, tmp_path):
    write(tmp_path, {"a.bin": b"\x01\xff\0\0\x02"})
    for source in (tmp_path, tmp_path / "a.bin"):
        with pytest.raises(InputError):
            tg.read(source, format=layout)


@pytest.mark.filterwarnings("ignore:.*album.json")
def test_a_photo_folder_is_not_taken_for_a_download_in_it(tmp_path):
    files = {
        "a.jpg": JPEG,
        "backup.tar": downloads.tar([("b.jpg", JPEG)]),
        "trip/captions.txt": "image,caption\nb.jpg,sea\n",
        "trip/metadata.csv": "file_name\nb.jpg\n",
        "home/b.jpg": JPEG,
        "album.json": {"images": [{"file_name": "a.jpg"}]},
    }
    assert tg.read(write(tmp_path, files)).reading.layout == "photos"


def test_an_image_folder_has_splits_and_reports_pictures_without_a_row(tmp_path):
    files = {
        "train/metadata.csv": "File_Name,id,Text,image\ncats\\a.jpg,0,a cat,x\n./b.jpg,1,sea,y\n",
        **dict.fromkeys(["train/cats/a.jpg", "train/b.jpg", "train/c.jpg", "val/a.jpg"], JPEG),
        "test/z.jpg": JPEG,
    }
    table = pa.table({"file_name": ["a.jpg"], "text": ["sky"], "id": [0]})
    parquet.write_table(table, write(tmp_path, files) / "val/metadata.parquet")
    with pytest.warns(TopicgroveWarning) as caught:
        read = tg.read(tmp_path, label="split")
    assert "no row for 'train/c.jpg'" in str(caught[0].message)
    assert read.pictures == ("test/z.jpg", "train/cats/a.jpg", "train/b.jpg", "val/a.jpg")
    assert read.ids == ("test/z.jpg", "train/0", "train/1", "val/0")
    assert read.labels == ("test", "train", "train", "val")
    assert tokens(read, "text") == [[], ["a", "cat"], ["sea"], ["sky"]]
    assert read.reading.skipped["pictures without a row"] == ["train/c.jpg"]


def test_metadata_at_the_top_gives_splits_and_no_labels(tmp_path):
    rows = "file_name,text\ntrain/a.jpg,sea\ntest/a.jpg,sky\n"
    write(tmp_path, {"metadata.csv": rows, "train/a.jpg": JPEG, "test/a.jpg": JPEG})
    read = tg.read(tmp_path, where={"split": "test"})
    assert (read.ids, read.labels) == (("test/a.jpg",), None)


COCO = {
    "images": [{"id": 9, "file_name": "a.jpg"}, {"id": 0, "file_name": "b.jpg"}],
    "annotations": [{"image_id": 0, "category_id": 0}],
    "categories": [{"id": 0, "name": "hot dog"}],
}


@pytest.mark.parametrize(
    ("file", "folder"),
    [
        ("annotations/instances_val2017.json", "val2017"),
        ("annotations/instances_val2017.json", "images/val2017"),
        ("annotations_trainval2017/annotations/instances_val2017.json", "val2017"),
        ("annotations/instances_default.json", "images"),
        ("labels.json", "data"),
        ("valid/_annotations.coco.json", "valid"),
    ],
)
def test_coco_finds_its_pictures_and_keeps_one_without_annotation(file, folder, tmp_path):
    write(tmp_path, {file: COCO, f"{folder}/a.jpg": JPEG, f"{folder}/b.jpg": JPEG})
    for source in (tmp_path, tmp_path / file):
        read = tg.read(source)
        assert (read.ids, tokens(read, "tags")) == (("9", "0"), [[], ["hot dog"]])
        assert found(read) == [True, True]


def test_a_coco_download_leaves_out_the_sets_without_pictures(tmp_path):
    names = ["instances_val2017", "instances_train2017", "person_keypoints_val2017"]
    write(tmp_path, {"val2017/a.jpg": JPEG, **{f"annotations/{n}.json": COCO for n in names}})
    read = tg.read(tmp_path)
    assert read.pictures == ("val2017/a.jpg", "val2017/b.jpg")
    assert sorted(read.reading.skipped.values()) == [[f"{name}.json"] for name in names[1:]]


def test_coco_splits_that_share_ids_are_told_apart(tmp_path):
    write(tmp_path, {f"{split}/_annotations.coco.json": COCO for split in ("train", "test")})
    assert tg.read(tmp_path, where={"split": "train"}).ids == ("train/a.jpg", "train/b.jpg")


def test_coco_names_what_is_wrong(tmp_path):
    stray = {**COCO, "annotations": [*COCO["annotations"], {"image_id": 5, "caption": "x"}]}
    twice = {**COCO, "images": [{"id": 1, "file_name": name} for name in "ab"]}
    write(tmp_path, {"stray.json": stray, "twice.json": twice})
    with pytest.warns(TopicgroveWarning, match=r"annotations\[1\]"):
        assert len(tg.read(tmp_path / "stray.json")) == 2
    with pytest.raises(InputError, match="--strict"):
        tg.read(tmp_path / "stray.json", strict=True)
    with pytest.raises(InputError, match=r"images\[1\]: another picture has the id '1'"):
        tg.read(tmp_path / "twice.json")


def test_coco_is_recognised_by_its_ends_and_other_json_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(coco, "WINDOW", 200)
    padding = {"x": "." * 1000}
    large = {"annotations": [*COCO["annotations"], padding], "images": COCO["images"], **padding}
    others = [[COCO], {"images": [{"file_name": "a.jpg"}]}, {"annotations": [{"text": "x"}]}]
    write(tmp_path, {"large.json": large, **{f"{n}.json": each for n, each in enumerate(others)}})
    assert [path.name for path in tmp_path.iterdir() if coco.is_coco(path)] == ["large.json"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("results_20130124.token", 'a.jpg#0\t"Sea" , sky\r\nb.jpg#0\tRoad\r\na.jpg#1\tSnow\r\n'),
        ("captions.txt", 'image,caption\na.jpg,"""Sea"" , sky"\nb.jpg,Road\na.jpg,Snow\n'),
        ("captions.txt", "Comment;Image Name;Comment Number\nSea sky snow;a.jpg;0\nRoad;b.jpg;0"),
        (
            "results.csv",
            "image_name| comment_number| comment\n"
            'a.jpg| 0| "Sea" , sky\nb.jpg| 4   Road\na.jpg| 1| Snow\n',
        ),
    ],
)
def test_flickr_captions_in_each_form(name, content, tmp_path):
    write(tmp_path, {name: content, "Images/a.jpg": JPEG, "Images/b.jpg": JPEG})
    for source in (tmp_path, tmp_path / name):
        read = tg.read(source)
        assert (read.ids, found(read)) == (("a.jpg", "b.jpg"), [True, True])
        assert tokens(read, "text") == [["sea", "sky", "snow"], ["road"]]


def test_flickr8k_as_downloaded(tmp_path):
    files = {
        "Flickr8k_text/Flickr8k.token.txt": "a.jpg#0\tdogs\nb.jpg.1#0\tcats\n",
        "Flickr8k_text/Flickr8k.lemma.token.txt": "a.jpg#0\tdog\n",
        "Flickr8k_text/Flickr_8k.devImages.txt": "a.jpg\n",
        "Flickr8k_Dataset/Flicker8k_Dataset/a.jpg": JPEG,
        "Flickr8k_Dataset/Flicker8k_Dataset/c.jpg": JPEG,
    }
    read = tg.read(write(tmp_path, files), label="split")
    assert (tokens(read, "text"), found(read)) == ([["dogs"], ["cats"]], [True, False])
    assert read.labels == ("dev", None)
    assert len(read.reading.skipped["pictures without a caption"]) == 1


def test_a_line_that_is_no_caption_is_named(tmp_path):
    write(tmp_path, {"a.token.gz": gzip.compress(b"a.jpg#0\tsea\n\nand sky\n")})
    with pytest.raises(InputError, match="line 3: 'and sky' is not a caption"):
        tg.read(tmp_path / "a.token.gz")
    with pytest.raises(InputError, match="line 1: 'Title' is not a caption"):
        tg.read(write(tmp_path, {"b.token.txt": "Title\na.jpg#0\tsea\n"}) / "b.token.txt")


@pytest.mark.parametrize("classes", ["", "mirflickr/", "mirflickr25k_annotations_v080/"])
def test_mirflickr_as_downloaded(classes, tmp_path):
    files = {
        **{f"mirflickr/im{number}.jpg": JPEG for number in (2, 10, 11)},
        "mirflickr/meta/tags/tags2.txt": b"",
        "mirflickr/meta/tags/tags10.txt": b"caf\xe9\r\n" + "猫\r\n".encode(),
        "mirflickr/meta/tags_raw/tags10.txt": "Other",
        f"{classes}README.txt": "1\n",
        f"{classes}sea.txt": "10\n2\n7\n",
        f"{classes}sea_r1.txt": "10\n",
        f"{classes}clouds.txt": "10\n",
    }
    write(tmp_path, files)
    for source in (tmp_path, tmp_path / "mirflickr"):
        read = tg.read(source)
        assert (read.ids, found(read)) == (("im2.jpg", "im10.jpg", "im11.jpg"), [True] * 3)
        assert tokens(read, "tags") == [[], ["café", "猫"], []]
        assert read.labels == ("sea", "clouds; sea", None)
        assert read.reading.skipped == {"numbers of no picture": ["sea.txt: 7"]}
    assert tg.read(tmp_path, label="label_r1").labels == (None, "sea", None)
