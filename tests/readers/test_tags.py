"""Splitting written tags, in a column and in one value."""

import pandas as pd
import pytest

import topicgrove as tg
from topicgrove.readers.words.tags import split_tags

pytestmark = pytest.mark.filterwarnings("error")


def tags(cells, ids=None, **options):
    frame = pd.DataFrame({"id": ids or range(len(cells)), "tags": cells, "n": range(len(cells))})
    mode = tg.read(frame, **options).modes["tags"]
    return [{mode.vocabulary[at] for at in row.nonzero()[0]} for row in mode.counts.toarray()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Berg, Kim", ["Berg, Kim"]),
        ("a; b c；d，e、f\r\ng;", ["a", "b c", "d", "e", "f", "g"]),
        ('"a; b"; “c、d”', ["a; b", "c、d"]),
        ("12\" vinyl; rock 'n' roll; A|B", ['12" vinyl', "rock 'n' roll", "A|B"]),
    ],
)
def test_one_value(text, expected):
    assert split_tags(text) == expected


@pytest.mark.parametrize(
    "cell", ["['a', 'b']", '["a","b"]', "['a' 'b']", "('a', 'b')", "{'a', 'b'}", "{a,b}", "[a, b]"]
)
def test_a_list_among_plain_cells(cell):
    assert tags(["NA", "new york", "[1]", cell]) == [{"na"}, {"new york"}, {"[1]"}, {"a", "b"}]


def test_joined_cells_among_lists():
    assert tags([["a; b"], ["c"], "d; e"]) == [{"a; b"}, {"c"}, {"d", "e"}]


@pytest.mark.parametrize("mark", "，、､；｜،")
def test_marks_of_other_scripts(mark):
    assert tags([f"海{mark}new york", "山"]) == [{"海", "new york"}, {"山"}]


@pytest.mark.parametrize("quotes", ['""', "''", "“”", "„“", "«»", "「」"])
def test_quotes_hold_a_tag_together(quotes):
    left, right = quotes
    assert tags([f"{left}Berg, Kim{right} taxi", "sun sea"]) == [
        {"berg, kim", "taxi"},
        {"sun", "sea"},
    ]
    assert tags([f"taxi, {left}Berg, Kim{right}"]) == [{"berg, kim", "taxi"}]


def test_apostrophes_are_no_quotes():
    assert tags(["'70s kim's", '12" 7"']) == [{"'70s", "kim's"}, {'12"', '7"'}]


def test_one_tag_a_row():
    cells, ids = ["san marino", "tower", "old town"], [1, 1, 2]
    assert tags(cells, ids) == [{"san marino", "tower"}, {"old town"}]
    assert tags(cells, ids, where={"n": 2}) == [{"old town"}]


def test_a_row_for_each_caption_still_splits_at_spaces():
    frame = pd.DataFrame({"image": "a.jpg", "tags": "sun sea", "text": ["One.", "Two."]})
    assert tg.read(frame).modes["tags"].vocabulary == ("sea", "sun")


def test_a_data_frame_is_told_its_cure_without_flags():
    frame = pd.DataFrame({"body": ["a"]})
    for options, cure in [({}, "text='COLUMN'"), ({"text": "bdy"}, "`text=`.*'body'")]:
        with pytest.raises(tg.InputError, match=cure) as caught:
            tg.read(frame, **options)
        assert "--" not in str(caught.value)
