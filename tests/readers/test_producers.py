"""Layouts as img2dataset, Hugging Face's datasets and WebDataset write them."""

import pyarrow as pa
import pytest
from photo_files import open_picture
from pyarrow import parquet
from reference.downloads import picture, tar, tokens, write

import topicgrove as tg

CAPTIONS = ["boots, leather", "Harbour", "mug", "Lamp"]
WORDS = [["boots", "leather"], ["harbour"], ["mug"], ["lamp"]]


def pictures(collection):
    found = []
    for name in collection.pictures:
        with open_picture(collection.root / name) as file:
            found.append(file.read())
    return found


def img2dataset(folder, output, suffix):
    """Two shards of two samples, and in each a row for a download that failed."""
    for shard in range(2):
        rows, files, name = [], {}, f"{shard:05}"
        for at in (2 * shard, 2 * shard + 1):
            key = f"{name}{at % 2:04}"
            row = {"caption": CAPTIONS[at], "url": "u", "key": key, "status": "success"}
            files |= {
                f"{key}.{suffix}": picture(at),
                f"{key}.txt": CAPTIONS[at],
                f"{key}.json": row,
            }
            rows.append({**row, suffix: picture(at)} if output == "parquet" else row)
        rows.append({"caption": "gone", "key": f"{name}0002", "status": "failed_to_download"})
        write(folder, {f"{name}_stats.json": {"count": 3, "status_dict": {"success": 2}}})
        parquet.write_table(pa.Table.from_pylist(rows), folder / f"{name}.parquet")
        if output == "files":
            write(folder / name, files)
        elif output == "webdataset":
            write(folder, {f"{name}.tar": tar(files.items())})
    return folder


@pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("output", ["files", "parquet", "webdataset"])
def test_each_output_of_img2dataset_gives_the_same_items(tmp_path, output, suffix):
    read = tg.read(img2dataset(tmp_path, output, suffix), where={"status": "success"})
    [mode] = read.modes
    assert (read.modes[mode].kind, tokens(read, mode), read.labels) == ("text", WORDS, None)
    assert read.ids == ("000000000", "000000001", "000010000", "000010001")
    assert pictures(read) == list(map(picture, range(4)))


@pytest.mark.parametrize(
    ("output", "part"),
    [("files", "00001"), ("parquet", "00001.parquet"), ("parquet", "*1.parquet")],
)
def test_one_shard_of_img2dataset_is_read_alone(tmp_path, output, part):
    read = tg.read(img2dataset(tmp_path, output, "jpg") / part, where={"status": "success"})
    assert (read.ids, pictures(read)) == (("000010000", "000010001"), [picture(2), picture(3)])


@pytest.mark.parametrize("output", ["files", "parquet", "webdataset"])
def test_a_download_for_each_split(tmp_path, output):
    for split in ("train_data", "val"):
        img2dataset(tmp_path / split, output, "jpg")
    read = tg.read(tmp_path, where={"split": "train", "status": "success"})
    assert pictures(read) == list(map(picture, range(4)))


def test_numbered_photos_stay_photos(tmp_path):
    files = {"001/1.jpg": picture(0), "001/1.json": {"width": 9}, "002/2.jpg": picture(1)}
    assert tg.read(write(tmp_path, files)).reading.layout == "photos"
    img2dataset(tmp_path / "download", "files", "jpg")
    assert tg.read(write(tmp_path, {"000/a.jpg": picture(2)})).reading.layout == "photos"


@pytest.mark.filterwarnings("ignore:.*pictures without metadata")
@pytest.mark.parametrize("folder", ["train_set", "my-train", "train2017", "data/train.v2"])
def test_a_word_in_a_folders_name_is_its_split(tmp_path, folder):
    files = {f"{folder}/metadata.csv": "file_name,text\na.jpg,sea\n", f"{folder}/a.jpg": picture(0)}
    write(tmp_path, {**files, "test_set/b.jpg": picture(1)})
    read = tg.read(tmp_path, where={"split": "train"})
    assert (read.ids, tokens(read, "text")) == ((f"{folder}/a.jpg",), [["sea"]])


def test_the_pictures_names_may_hold_the_splits(tmp_path):
    files = dict.fromkeys(["train_0.jpg", "test_0.jpg"], picture(0))
    write(tmp_path, {**files, "metadata.csv": "file_name\ntrain_0.jpg\ntest_0.jpg\n"})
    assert tg.read(tmp_path, label="split").labels == ("train", "test")


@pytest.mark.parametrize("name", ["a.jpg", "train/a.jpg", "./data/train/a.jpg"])
@pytest.mark.parametrize("source", ["", "data", "data/train"])
def test_file_names_may_start_above_their_metadata(tmp_path, source, name):
    write(tmp_path / "data/train", {"metadata.csv": f"file_name\n{name}\n", "a.jpg": picture(0)})
    assert pictures(tg.read(tmp_path / source)) == [picture(0)]


@pytest.mark.filterwarnings("ignore:.*has no row for 'm.png'")
def test_a_mask_is_not_an_image_folders_picture(tmp_path):
    files = {"metadata.csv": "mask_file_name,input_file_name\nm.png,a.jpg\n"}
    write(tmp_path, {**files, "m.png": picture(0), "a.jpg": picture(1)})
    assert tg.read(tmp_path).pictures == ("a.jpg",)


@pytest.mark.parametrize(
    ("first", "second", "chosen"),
    [
        ("depth.png", "jpg", 1),
        ("alt.jpg", "png", 1),
        ("ir.png", "rgb.png", 1),
        ("mask.png", "view.jpg", 1),
        ("left.jpg", "right.jpg", 0),
        ("jpg", "png", 0),
    ],
)
def test_a_samples_own_picture_wins(tmp_path, first, second, chosen):
    members = [(f"0.{first}", picture(0)), (f"0.{second}", picture(1))]
    read = tg.read(write(tmp_path, {"a.tar": tar(members)}))
    assert pictures(read) == [picture(chosen)]
    assert read.reading.skipped == {
        "further pictures of an item": [f"a.tar/{members[1 - chosen][0]}"]
    }
