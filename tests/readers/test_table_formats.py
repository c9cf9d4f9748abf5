"""JSON, Parquet, spreadsheets, shards and columns of vectors."""

import gzip
import json
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from photo_files import open_picture
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.modes import TokenMode
from topicgrove.readers import table
from topicgrove.readers.files import lines
from topicgrove.readers.table import Hints
from topicgrove.readers.tables import arrow, sheet_cells
from topicgrove.readers.tables.shards import read_shards

pytestmark = pytest.mark.filterwarnings("error")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)
    return folder / name


def workbook(path, **pages):
    book = openpyxl.Workbook()
    for name, rows in pages.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        '{"version": 1, "authors": [{"name": "x"}], "photos": [{"id": "a", "tags": ["sky"]}]}',
        '{"id": ["a"], "tags": [["sky"]]}',
        '{"a": {"tags": "sky"}}',
        '{"tags": {"a": "sky"}}',
        '[["id", "tags"], ["a", "sky"]]',
        '{"id": "a", "tags": ["sky"]}\n',
    ],
)
def test_shapes_of_json(tmp_path, text):
    found = tg.read(write(tmp_path, {"t.json": text}))
    assert (found.ids, found.modes["tags"].vocabulary) == (("a",), ("sky",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"tags": "a"},\n 3]', "record 2: this is not a JSON object"),
        ('[{"tags": "a"},\n]', "line 2, character 1"),
        ('{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "under 'train', 'test'"),
        ('{"a": 1}', "no table. Its keys are 'a'"),
        ('{"columns": ["tags"], "data": [["a", "b"]]}', "record 1: it has 2 values"),
        ('[{"tags": "\\ud83d"}]', "half of a character"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json(tmp_path, text, message):
    with pytest.raises(tg.InputError, match=f"t.json.*{message}"):
        tg.read(write(tmp_path, {"t.json": text}))


def test_the_sheet_with_a_usual_column_is_read(tmp_path):
    rows = [["Photos"], [], [None, "ID", "Tags", "Date"], [None, 7, 1984, datetime(2024, 2, 1)]]
    found = tg.read(workbook(tmp_path / "t.xlsx", notes=[["a", "b"]], data=rows))
    assert (found.ids, found.times) == (("7",), ("2024-02-01",))
    assert found.modes["tags"].vocabulary == ("1984",)
    assert found.reading.details == {"sheet": "data", "header": "row 3"}
    assert found.reading.skipped == {"title rows": ["row 1"], "other sheets": ["Sheet", "notes"]}
    with pytest.warns(tg.TopicgroveWarning, match="'one' is read, but not 'two'"):
        assert tg.read(workbook(tmp_path / "t.xlsx", one=rows, two=[["text"], ["a"]])).ids == ("7",)


def test_ods(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(v)}</table:table-row>" for v in ("tags", "sky"))
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert tg.read(tmp_path / "t.ods").modes["tags"].vocabulary == ("sky",)


def test_a_cell_far_from_the_table_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", data=[["tags"], ["a"]]))
    book["data"]["XFD9000"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert len(tg.read(tmp_path / "t.xlsx")) == 1
    book["data"]["XFD9000"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(tg.InputError, match="9,000 rows by 16,384 columns"):
        tg.read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("module", "limit", "name", "message"),
    [
        (sheet_cells, "MAX_WORKBOOK_BYTES", "t.xlsx", "unpacks to over 1 bytes"),
        (lines, "MAX_WHOLE_BYTES", "t.json.gz", "over 1 bytes when unpacked"),
        (table, "MAX_COLUMNS", "t.csv", "has 2 columns"),
        (table, "MAX_COLUMNS", "t.json.gz", "has 2 columns"),
        (table, "MAX_COLUMNS", "t.parquet", "has 2 columns"),
        (table, "MAX_CELL_CHARACTERS", "t.parquet", "row 2: the column 'text' holds over 1"),
        (arrow, "MAX_ROWS", "t.parquet", "has 2 rows"),
        (arrow, "MAX_COLUMN_BYTES", "t.parquet", "unpacks to"),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, name, message):
    frame = pd.DataFrame({"id": ["1", "2"], "text": ["a", "bb"]})
    kind = name.split(".")[1].replace("xlsx", "excel")
    getattr(frame, f"to_{kind}")(tmp_path / name, **({} if kind == "json" else {"index": False}))
    assert len(tg.read(tmp_path / name)) == 2
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(tg.InputError, match=message):
        tg.read(tmp_path / name)


def test_hugging_face_shards(tmp_path):
    features = {"label": {"names": ["cat", "dog"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    (tmp_path / "data").mkdir()
    write(tmp_path, {"README.md": "About", "dataset_infos.json": "{}"})

    def save(split, name, label):
        columns = {"image": [{"bytes": split.encode(), "path": name}], "label": [label]}
        path = tmp_path / "data" / f"{split}-00000-of-00001.parquet"
        pq.write_table(pa.table(columns, metadata=about), path)

    save("train", "a.jpg", 1)
    save("test", "b.jpg", -1)
    found = tg.read(tmp_path)
    assert (found.ids, found.labels) == (("b.jpg", "a.jpg"), (None, "dog"))
    assert [open_picture(found.root / path).read() for path in found.pictures] == [
        b"test",
        b"train",
    ]
    assert tg.read(tmp_path, where={"split": "train"}).ids == ("a.jpg",)
    save("test", "a.jpg", 0)  # Two pictures of one name stay two items.
    assert tg.read(tmp_path).labels == ("cat", "dog")


def test_shards_join_by_name_in_natural_order(tmp_path):
    files = {
        "train/p10.csv": "Tags,image\nc,a.jpg\n",
        "train/p2.csv": "Title\nimage;tags\nb.jpg;b\n",
        "train/p3.csv": "image,tags\n",
        "train/._p2.csv": "junk",
        "test/p1.csv": "image,tags\na.jpg,a\n/abs/c.jpg,d\n",
    }
    write(tmp_path, files)
    found = tg.read(tmp_path)
    assert found.pictures == ("test/a.jpg", "/abs/c.jpg", "train/b.jpg", "train/a.jpg")
    assert found.modes["tags"].counts.indices.tolist() == [0, 3, 1, 2]
    assert (found.root, found.columns["split"]) == (tmp_path, ("test", "test", "train", "train"))
    assert found.reading.skipped == {
        "title rows": ["train/p2.csv, line 1"],
        "empty shards": ["train/p3.csv"],
    }


def test_a_fault_in_a_shard_names_it(tmp_path):
    write(tmp_path, {"a.csv": "id,tags\n1,a\n", "b.csv": "id,tags\n2,a\n,b\n"})
    with pytest.raises(tg.InputError, match=r"shard b\.csv, line 3: the id is empty"):
        tg.read(tmp_path)
    write(tmp_path, {"b.csv": "price,weight\n1,2\n"})
    with pytest.raises(tg.InputError, match=r"b\.csv is not like the other tables"):
        tg.read(tmp_path)
    write(tmp_path, {"b.csv": "id,text\n2,b\n"})
    with pytest.warns(tg.TopicgroveWarning, match="is missing from"):
        tg.read(tmp_path)


def test_a_folder_of_two_formats_is_not_read_twice(tmp_path):
    write(tmp_path, {"a.csv": "tags\na\n", "a.jsonl": '{"tags": "b"}'})
    with pytest.warns(tg.TopicgroveWarning, match="but not 'a.csv'.*--format"):
        assert tg.read(tmp_path).modes["tags"].vocabulary == ("b",)
    assert tg.read(tmp_path, format="csv").modes["tags"].vocabulary == ("a",)


def test_shards_join_their_ready_modes(tmp_path):
    def counts(*words):
        return TokenMode(csr_array(np.array([[1, 2]], np.int32)), words, "counts")

    modes = {
        "1": {"words": counts("a", "b")},
        "2": {"words": counts("c", "a"), "more": counts("x", "y")},
    }

    def read_one(path):
        return table.Table.of(path, path.parent, {"id": [path.name]}, modes=modes[path.name])

    joined = read_shards([tmp_path / "2", tmp_path / "1"], "*", Hints(), read_one).modes
    assert joined["words"].vocabulary == ("a", "b", "c")
    assert joined["words"].counts.toarray().tolist() == [[1, 2, 0], [2, 0, 1]]
    assert joined["more"].counts.toarray().tolist() == [[0, 0], [1, 2]]


@pytest.mark.parametrize("kind", ["csv", "json", "parquet", "feather", "frame"])
def test_a_column_of_vectors_is_a_mode(tmp_path, kind):
    columns = {"clip": [np.array([0.5, -2.0]), None, np.array([1.0, 0.0])], "box": [[1, 2]] * 3}
    source = pd.DataFrame({"image": ["a.jpg", "b.jpg", "b.jpg"], **columns})
    if kind != "frame":
        getattr(source, f"to_{kind}")(path := tmp_path / f"t.{kind}")
        source = path
    found = tg.read(source)
    assert list(found.modes) == ["clip"]
    assert found.modes["clip"].vectors.tolist() == [[0.5, -2], [1, 0]]
    assert (
        found.options.pictures.features is None
    )  # So narrow a vector leaves the pictures their say.
    assert tg.read(source, features="color").options.pictures.features == ("color",)


def test_bad_columns_of_vectors():
    def read(*cells, name="v", **options):
        return tg.read(pd.DataFrame({"text": "a", name: cells}), **options)

    with pytest.raises(tg.InputError, match="row 2: the vector has width 3"):
        read([0.5, 1], [0.5, 1], [0.5, 1, 2])
    with pytest.raises(tg.InputError, match=r"row 0: '\.\.\.' is not a number.*in full"):
        read("[0.5 ... 1.5]")
    with pytest.warns(tg.TopicgroveWarning, match="differ in length"):
        assert list(read([0.5, 1], [0.5, 1, 2]).modes) == ["text"]
    first = read([0.5, 1])
    with pytest.raises(tg.InputError, match="fitted on width 2"):
        read([0.5, 1, 2], like=first)
    with pytest.warns(tg.TopicgroveWarning, match="'w' is left out"):
        assert list(read([0.5, 1], name="w", like=first).modes) == ["text"]


def test_gzipped_parquet(tmp_path):
    data = pd.DataFrame({"text": ["a"], "time": [pd.Timestamp("2024-02-01 10:00:00.000000001")]})
    (tmp_path / "t.parquet.gz").write_bytes(gzip.compress(data.to_parquet()))
    assert tg.read(tmp_path / "t.parquet.gz").times == ("2024-02-01T10:00:00",)


def test_a_wide_column_of_vectors_stands_in_for_the_pictures(tmp_path):
    (tmp_path / "t.csv").write_text(f'image,clip\na.jpg,"{[0.5] * 8}"\n')
    assert tg.read(tmp_path / "t.csv").options.pictures.features == ()
