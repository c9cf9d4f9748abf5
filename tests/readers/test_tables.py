"""Files and data frames, through `read`."""

import csv
import gzip
import io
import json
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import topicgrove as tg
from topicgrove.readers import matrices
from topicgrove.readers.files import lines

pytestmark = pytest.mark.filterwarnings("error")

HEADER = ["id", "image", "tags", "caption", "label", "year"]
ROWS = [
    ["007", "a #1.jpg", "New York,cafe\u0301,NA", 'Sea, "sky"\nand sea', "null", "2001"],
    ["8", "", "null,1984,猫,caf\u00e9", "", "NA", ""],
    ["9", "c.jpg", "", "", "", "2005"],
]
ITEMS = [
    {
        "id": "007",
        "tokens": {
            "tags": {"café": 1, "na": 1, "new york": 1},
            "caption": {"and": 1, "sea": 2, "sky": 1},
        },
        "image": "a #1.jpg",
        "label": "null",
        "time": "2001",
    },
    {"id": "8", "tokens": {"tags": {"1984": 1, "café": 1, "null": 1, "猫": 1}}, "label": "NA"},
    {"id": "9", "tokens": {}, "image": "c.jpg", "time": "2005"},
]


def delimited(header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *ROWS])
    return text.getvalue()


def records():
    rows = [{key: cell or None for key, cell in zip(HEADER, row, strict=True)} for row in ROWS]
    for row in rows:
        row["tags"] = row["tags"] and row["tags"].split(",")
        row["year"] = row["year"] and int(row["year"])
    return rows


def json_lines():
    rows = ({key: value for key, value in row.items() if value} for row in records())
    return "".join(json.dumps(row) + "\n" for row in rows)


def items(source, **options):
    return list(tg.inspect(source, **options).items())


@pytest.fixture
def table(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


FORMS = {
    "plain.csv": delimited(),
    "tabs.tsv": delimited(delimiter="\t"),
    "semicolons.csv": delimited(delimiter=";"),
    "excel.csv": "sep=;\n" + delimited(delimiter=";"),
    "windows.CSV": "\ufeff" + delimited(lineterminator="\r\n"),
    "mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "wide.csv": delimited().encode("utf-16"),
    "header.csv": delimited([f" {name.title()} " for name in HEADER]),
    "padded.csv": "\n" + delimited(lineterminator=",,\n") + ",,,,,\n\n",
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "plain.jsonl": json_lines() + "\n",
    "packed.jsonl.gz": gzip.compress(json_lines().encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_items(table, name):
    assert items(table(FORMS[name], name)) == ITEMS


@pytest.mark.parametrize(
    "build", [pd.DataFrame, pl.DataFrame, lambda rows: pd.DataFrame(rows).set_index("id")]
)
def test_data_frames_give_the_same_items(build):
    assert items(build(records())) == ITEMS


def test_a_frame_that_pandas_saved_keeps_its_lists(tmp_path):
    frame = pd.DataFrame({"tags": [["new york", "it's"], np.array(["a b", "c"]), []], "n": 1})
    frame.to_csv(tmp_path / "t.csv")
    assert [item["tokens"].get("tags") for item in items(tmp_path / "t.csv")] == [
        {"it's": 1, "new york": 1},
        {"a b": 1, "c": 1},
        None,
    ]


def test_pictures_are_relative_to_the_table(table, tmp_path, monkeypatch):
    table("file_name\nsub\\a.jpg\n")
    monkeypatch.chdir(tmp_path)
    photos = tg.read("t.csv")
    assert photos.root / photos.pictures[0] == tmp_path / "sub" / "a.jpg"
    assert photos.ids == ("sub/a.jpg",)


def test_ids_fall_back_to_the_path_and_then_to_the_row_before_where(table):
    path = table("image,tags,split\n,x,test\na.jpg,x,train\n,x,train\n")
    assert tg.read(path, where={"split": "train"}).ids == ("a.jpg", "2")


def test_where_takes_any_of_a_columns_values_and_all_columns(table):
    path = table("text,split,year\na,train,2001\nb,val,2001\nc,test,2001\nd,train,2002\n")
    kept = tg.read(path, where={"split": ["train", "val"], "year": 2001})
    assert kept.modes["text"].vocabulary == ("a", "b")


def test_blank_lines_of_a_lone_column_are_items(table):
    found = items(table("text\ncat\n\nthe\ndog\n\n"))
    assert [list(item["tokens"].get("text", [])) for item in found] == [
        ["cat"],
        [],
        ["the"],
        ["dog"],
    ]


def test_a_column_with_a_role_is_not_also_a_default_mode(table):
    path = table("tags,caption,text\na,b,c\n")
    assert list(tg.read(path, label="tags").modes) == ["text", "caption"]
    assert tg.read(path, text="tags").modes["tags"].kind == "text"
    assert list(tg.read(path, text=[]).modes) == ["tags"]


def test_a_column_with_nearly_a_usual_name_is_mentioned(table):
    with pytest.warns(tg.TopicgroveWarning, match="'keyword' is not read.*--tags"):
        tg.read(table("image,keyword\na.jpg,sky\n"))


def tags_of(cells, **options):
    return set(tg.read(pd.DataFrame({"tags": cells}), **options).modes["tags"].vocabulary)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["sky sea", "sun"], {"sky", "sea", "sun"}),
        (["sky, sea", "new york"], {"sky", "sea", "new york"}),
        (["sky;sea;", "new  york"], {"sky", "sea", "new york"}),
        (["sky | sea", "new york"], {"sky", "sea", "new york"}),
        (['["a,b", 1.50]', "[]"], {"a,b", "1.50"}),
        ([["a, b"], ["c"], "new york"], {"a, b", "c", "new york"}),
        (["[bold]", "[bold] [x]"], {"[bold]", "[x]"}),
        (["a b"] * 99 + ["1,000 a"], {"a", "b", "1,000"}),
    ],
)
def test_the_separator_is_decided_for_the_column(cells, expected):
    assert tags_of(cells) == expected


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["paris, france; city", "a; b"], ";", {"paris, france", "city", "a", "b"}),
        (["new york"] * 9 + ["a, b"], "comma", {"new york", "a", "b"}),
        (["sky"] * 9 + ["new york"], ",", {"sky", "new york"}),
    ],
)
def test_a_close_call_warns_and_the_option_settles_it(cells, separator, expected):
    with pytest.warns(tg.TopicgroveWarning, match="--tag-separator"):
        tags_of(cells)
    assert tags_of(cells, tag_separator=separator) == expected


def test_where_does_not_change_the_separator():
    frame = pd.DataFrame({"tags": ["a, b", "new york"], "split": ["train", "test"]})
    assert tg.read(frame, where={"split": "test"}).modes["tags"].vocabulary == ("new york",)


def test_a_later_source_is_read_like_the_first(table):
    first = tg.read(
        table('photo,words,en,kind\na.jpg,"x, y",Hi!,k\n'),
        image="photo",
        tags="words",
        text="en",
        label="kind",
        pretokenized=True,
        min_df=3,
        where={"kind": "k"},
    )
    later = tg.read(table("Words,caption\nnew york,no\n", "later.csv"), like=first)
    assert later.modes["words"].vocabulary == ("new york",)
    assert (later.pictures, later.labels, later.options.vocabulary.min_df) == (None, None, 3)
    assert items(table("en\nHi! you\n"), like=first)[0]["tokens"] == {"en": {"hi!": 1, "you": 1}}
    assert tg.read(table("image\nb.jpg\n"), like=first).pictures == ("b.jpg",)
    renamed = tg.read(table("mine\na;b\n"), like=first, tags="mine")
    assert renamed.modes["words"].vocabulary == ("a", "b")
    with pytest.raises(tg.InputError, match="the model knows"):
        tg.read(table("other\na\n"), like=first)


def test_a_column_that_a_model_lacks_is_mentioned(table):
    first = tg.read(table("image\na.jpg\n"))
    with pytest.warns(tg.TopicgroveWarning, match="no mode for 'tags'"):
        later = tg.read(table("image,tags\na.jpg,x\n"), like=first, tags="tags")
    assert not later.modes


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", "", {}, "is empty"),
        ("t.csv", "id,tags\n", {}, "no rows"),
        ("t.csv", "a,b\n1,2\n", {}, "columns are 'a', 'b'.*--tags"),
        ("t.csv", "id,tags\n1,a\n", {"tags": "tag"}, "no column 'tag'.*mean 'tags'"),
        ("t.csv", "tags,tags\na,b\n", {}, "2 columns named"),
        ("t.csv", "x\na\n", {"tags": "x", "label": "x"}, "both --tags and --label"),
        ("t.csv", 'id,image\n1,"a\nb"\n1,b\n', {}, "line 4: the id '1' is also on line 2"),
        ("t.csv", "id,text,split\n1,a,train\n1,b,test\n", {}, "line 3.*another split.*--id"),
        ("t.csv", "id,tags\n,a\n", {}, "line 2: the id is empty"),
        ("t.csv", "id,tags\n1,a,b\n", {}, "line 2: the row has 3 cells"),
        ("t.csv", "id,tags\n1,a\n2\n", {}, "line 3: the row has 1 cells"),
        ("t.csv", "Report,\na,b\n1,a\n", {}, "columns are 'a', 'b'"),
        ("t.csv", "id,tags\n1,a\ntags,id\n", {}, "line 3: the header is repeated in another"),
        ("t.csv", 'id,tags\n1,"a\n2,b\n', {}, "line 2: a quoted cell"),
        ("t.csv", "id,tags\n1,a\n".encode("utf-16")[:-1], {}, "not sound text"),
        ("t.csv.gz", gzip.compress(b"tags\na\n")[:-6], {}, "cut short"),
        ("t.csv", "tags,s\na,train\n", {"where": {"s": "trian"}}, "s=trian.*one of 'train'"),
        ("t.csv", "tags\na\n", {"where": {"s": "x"}}, "no column 's' for --where"),
        ("t.jsonl", '{"tags": "a"}\n{"tags": \n', {}, "line 2, character"),
        ("t.jsonl", '[{"tags": "a"}]\n', {}, "line 1: this is not a JSON object"),
        ("t.jsonl", '{"tags": {"a": 1}}\n', {}, "line 1: the column 'tags' holds"),
        ("t.jsonl", '{"tags": "a", "id": [1, 2]}\n', {}, "Put one value"),
        ("t.jsonl", '{"tags": "a", "Tags": "b"}\n', {}, "both the keys"),
        ("t.jsonl", "[" * 100_000, {}, "line 1"),
        ("t.xlsx", "PK", {}, "no spreadsheet"),
        ("t.pdf", "%PDF", {}, "no known format"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_tables_are_refused_by_name(table, name, content, options, message):
    with pytest.raises(tg.InputError, match=message) as refusal:
        tg.read(table(content, name), **options)
    assert name in str(refusal.value)


@pytest.mark.parametrize(
    "options",
    [
        {"grid": 0},
        {"codebook_size": 2.5},
        {"min_df": 1.5},
        {"max_df": "x"},
        {"tags": [1]},
        {"stop_words": 3},
        {"tag_separator": ""},
        {"where": "split=train"},
        {"like": "model.grove"},
    ],
)
def test_bad_keywords_are_refused(table, options):
    with pytest.raises(tg.InputError, match=next(iter(options)).replace("_", "-")):
        tg.read(table("tags\na\n"), **options)


def test_what_is_no_table_is_refused(tmp_path):
    for source, message in [(tmp_path, "holds no"), (tmp_path / "t.csv", "no such"), ([], "list")]:
        with pytest.raises(tg.InputError, match=message):
            tg.read(source)


def test_a_cell_may_be_longer_than_the_csv_modules_limit(table):
    before = csv.field_size_limit()
    assert items(table("text\n" + "a " * 100_000))[0]["tokens"] == {"text": {"a": 100_000}}
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (lines, "MAX_LINE_CHARACTERS", "line 3: the line has over"),
        (lines, "MAX_FILE_CHARACTERS", "has over 5 characters"),
        (matrices, "MAX_ITEM_TOKENS", "line 3: the item has 6 tokens"),
        (matrices, "MAX_MODE_TOKENS", "line 3: the items have over"),
    ],
)
def test_limits(table, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(tg.InputError, match=message):
        tg.read(table("text\na\na b c d e f\n"))


def test_mutated_tables_give_a_collection_or_our_own_error(table):
    rng = np.random.default_rng(0)
    refused = 0
    for name in ("plain.csv", "wide.csv", "packed.csv.gz", "plain.jsonl") * 30:
        content = bytearray(table(FORMS[name], name).read_bytes())
        content[rng.integers(len(content))] = rng.choice(list(b'",\n\0\xff[]{}\\ 1'))
        with warnings.catch_warnings(action="ignore", category=tg.TopicgroveWarning):
            try:
                tg.read(table(bytes(content), name))
            except tg.InputError:
                refused += 1
    assert 0 < refused < 120


def test_corel5k(shared_data):
    photos = tg.read(shared_data / "images/corel5k/data.csv", where={"split": "train"})
    assert (len(photos), len(photos.modes["tags"].vocabulary)) == (4500, 371)
    assert len(set(photos.labels)) == 50
    assert (photos.root / photos.pictures[0]).is_file()
