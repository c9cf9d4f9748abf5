"""Tables as people save or type them."""

import json

import numpy as np
import pandas as pd
import pytest

import topicgrove as tg
from topicgrove.data.periods import periods

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tg.read(tmp_path / name, **options)

    return read


def tokens(collection, mode):
    return [item["tokens"].get(mode) for item in tg.inspect(collection).items()]


@pytest.mark.parametrize(
    "title",
    [
        "Holiday photos, 2024\n\n",
        "Keywords\n",
        "Tags;;\n;;\n",
        '"Quoted" title\n',
        "Date;2024-01-05\nAuthor;Me\n",
        "# one, two, three, four, five\n",
        "Photo;;Notes\n",
    ],
)
def test_title_rows_are_skipped(read, title):
    found = read(title + "Image;Tags;n\na.jpg;x, y;1\nb.jpg;z;2\n")
    assert (found.ids, found.modes["tags"].vocabulary) == (("a.jpg", "b.jpg"), ("x", "y", "z"))


def test_what_was_skipped_is_recorded(read):
    page = "Report\nnr;mots\n"
    with pytest.warns(tg.TopicgroveWarning, match="not Unicode"):
        found = read(f"{page}1;thé\n;\n{page}2;b\n".encode("cp1252"), tags="mots")
    assert found.modes["mots"].vocabulary == ("b", "thé")
    assert found.reading.details == {
        "encoding": "windows-1252",
        "delimiter": "semicolon",
        "header": "line 2",
        "columns without a role": "'nr'",
    }
    assert found.reading.skipped == {
        "title rows": ["line 1"],
        "empty rows": ["line 4"],
        "repeated headers": ["line 5", "line 6"],
    }


def test_a_row_that_holds_a_usual_name_is_no_header(read):
    with pytest.raises(tg.InputError, match="columns are 'word', 'count'"):
        read("word,count\nsky,1\ntext,2\nsea,3\n")
    assert len(read("text\nimage\ntext\ntags\n")) == 3


def test_a_lone_column_may_hold_any_delimiter(read):
    assert tokens(read("tags\nsky, sea\nnew york, sun\n"), "tags")[1] == {"new york": 1, "sun": 1}
    assert len(read('text\nOne, two; three\n"Four,\nfive"\n')) == 2


def test_tabs_need_no_quoting(read):
    found = read('id\ttext\n1\t"Hello," she said\n2\t"Half\n', "t.tsv")
    assert found.snippets == ('"Hello," she said', '"Half')
    with pytest.warns(tg.TopicgroveWarning, match="line 2: a quoted cell runs on to line 3"):
        read('id\ttext\n1\t"One\n2\ttwo"\n', "t.tsv")


def test_the_encoding_option_reaches_each_format(read):
    for name, text in [("t.csv", "tags\nкошка\n"), ("t.json", '[{"tags": "кошка"}]')]:
        with pytest.raises(tg.InputError, match="--encoding"):
            read(text.encode("cp1251"), name)
        found = read(text.encode("cp1251"), name, encoding="cp1251")
        assert found.modes["tags"].vocabulary == ("кошка",)


def times(*cells):
    return tg.read(pd.DataFrame({"text": "a", "date": cells})).times


@pytest.mark.parametrize(
    "cells",
    [
        ("2024/2/1", "2024.03.25"),
        ("01/02/2024", "25/03/2024"),
        ("2/1/24", "3/25/24"),
        ("01.02.2024", "25.03.2024"),
        ("1-Feb-24", "Monday, March 25th, 2024"),
        ("20240201", "2024年3月25日"),
        ("2024-02-01 00:00:00", "25 March 2024 12:00 AM"),
    ],
)
def test_dates_become_iso(cells):
    assert times(*cells) == ("2024-02-01", "2024-03-25")


def test_dates_that_dateutil_alone_would_misread():
    assert times("25 Mar 2024 10:00 GMT+2", "13/01/70", "2024:03:25", "2024年3月", "March 25") == (
        "2024-03-25T10:00:00+02:00",
        "1970-01-13",
        "2024-03-25",
        "2024-03",
        "March 25",
    )


def test_times_of_day_months_and_years_are_kept():
    assert times(
        "2024:02:01 08:30:00", "3/25/2024 1:05 pm", "Mon, 25 Mar 2024 10:00:00 GMT", "May 2024"
    ) == ("2024-02-01T08:30:00", "2024-03-25T13:05:00", "2024-03-25T10:00:00+00:00", "2024-05")
    assert times("2001.0", None, "unknown", "2005") == ("2001", None, "unknown", "2005")
    assert times("1700000000", "1.5", "3") == ("1700000000", "1.5", "3")


@pytest.mark.parametrize("others", [(), ("13/01/2024", "01/13/2024")])
def test_an_unsettled_date_is_not_guessed(others):
    with pytest.warns(tg.TopicgroveWarning, match="row 0.*2024-02-01 or 2024-01-02.*year first"):
        found = times("01/02/2024", *others)
    assert found[0] == "01/02/2024"
    with pytest.raises(tg.InputError, match="year first"):
        periods(found[:1], str)


def test_a_spreadsheets_day_numbers_are_dates():
    with pytest.warns(tg.TopicgroveWarning, match="spreadsheet's number"):
        assert times("45293", "45293.5") == ("2024-01-02", "2024-01-02T12:00:00")


LONG = """image,tags,caption,label,split,year
x/a.jpg,"sky, sea",A beach.,sea,train,
b.jpg,"sun, sky",,,test,2002
x\\a.jpg,"Sky, sand",Sand.,beach,train,2001
c.jpg,sky,,city,train,2003
x/a.jpg,,Sand.,sea,train,
"""


def test_rows_of_one_picture_are_one_item(read):
    found = read(LONG)
    assert found.ids == found.pictures == ("x/a.jpg", "b.jpg", "c.jpg")
    assert tokens(found, "tags")[0] == {"sand": 1, "sea": 1, "sky": 1}
    assert tokens(found, "caption")[0] == {"a": 1, "beach": 1, "sand": 1}
    assert (found.labels, found.times) == (("beach; sea", None, "city"), ("2001", "2002", "2003"))
    assert found.columns["split"] == ("train", "test", "train")
    assert found.reading.details["joined"] == "5 rows into 3 items"


def test_where_and_arrays_count_rows_and_not_items(read):
    found = read(LONG, where={"split": "train"}, embedding=np.arange(1.0, 11).reshape(5, 2))
    assert found.modes["embedding"].vectors.tolist() == [[1, 2], [7, 8]]


def test_rows_of_one_picture_keep_their_languages(read):
    found = read("image,text,lang\na.jpg,dog,en\na.jpg,Hund,de\n", language="lang")
    assert tokens(found, "en") + tokens(found, "de") == [{"dog": 1}, {"hund": 1}]


def test_rows_that_share_only_an_id_are_joined_with_a_warning(read):
    with pytest.warns(tg.TopicgroveWarning, match="line 3: the id '1' is also on line 2.*--id"):
        assert tokens(read("id,text\n1,a\n1,b\n"), "text") == [{"a": 1, "b": 1}]


def test_labels(read):
    rows = [["b", "a"], "cafe\u0301", "caf\u00e9", []]
    found = read(json.dumps([{"text": "x", "label": label} for label in rows]), "t.json")
    assert found.labels == ("a; b", "caf\u00e9", "caf\u00e9", None)
    with pytest.warns(tg.TopicgroveWarning, match="line 3: 'City.' and 'city' count as two"):
        read("text,label\na,city\nb,City.\n")


@pytest.mark.parametrize("step", [1, -1])
def test_the_commonest_spelling_of_a_tag_is_kept(step):
    cells = ["New  York;sky;nasa", "New York;Sky;NASA", "new york;sky;"][::step]
    found = tg.read(pd.DataFrame({"tags": cells}))
    assert found.spellings == {"nasa": ("NASA",), "new york": ("New York",)}
