import bz2
import gzip
import itertools
import os
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.data.alignments import Alignments
from topicgrove.evaluation import alignment_scores
from topicgrove.readers.bitext.memory import as_bitext, as_sentences, warn_of_unusable
from topicgrove.readers.files import lines

PAIRS = [(["la", "mer"], ["the", "sea"]), (["Été"], ["summer", "."])]
TEXT = "la mer ||| the sea\nÉté ||| summer .\n"


def pairs(bitext):
    return [(bitext.source[row], bitext.target[row]) for row in range(len(bitext))]


@pytest.fixture
def write(tmp_path):
    def write(content, name="bitext"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.replace(" ||| ", "|||"),
        TEXT.replace(" ||| ", "\t"),
        TEXT.replace(" ||| ", "\t").replace("\n", "\t\r\n"),
        TEXT.replace(" ", " \t"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("the sea", "the\rsea").replace("la mer", "la\fmer"),
        "\ufeff" + TEXT.replace("\nÉ", "\n\ufeffÉ"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        gzip.compress(TEXT.encode(), mtime=0),
        bz2.compress(TEXT.encode()),
    ],
    ids=itertools.count(),
)
def test_the_same_pairs_however_they_are_saved(write, content):
    assert pairs(tg.read_bitext(write(content))) == PAIRS


def test_only_ascii_white_space_splits_tokens_and_only_line_feeds_lines(write):
    word = "a\xa0b\u3000c\u2028d\x85e\x1cf"
    expected = [([word, "\u3000"], ["x"])]
    assert pairs(tg.read_bitext(write(f"{word} \u3000 ||| x\n"))) == expected
    assert pairs(as_bitext([(f"{word} \u3000", "x")])) == expected


def test_every_line_is_a_pair_and_those_without_links_are_named_once(write):
    text = f"\na ||| b\n||| b\na |||\n  \n{'a ' * 1001}||| b\n{'a ' * 1000}||| b\n\n"
    bitext = tg.read_bitext(write(text))
    assert bitext.source.lengths.tolist() == [0, 1, 0, 1, 0, 1001, 1000, 0]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_of_unusable(bitext)
        warn_of_unusable(bitext)
    empty, long = (str(each.message) for each in caught)
    assert "lines 1, 3, 4, 5, 8: a side is empty" in empty
    assert "line 6: a side has over 1,000 tokens" in long


def test_lines_and_their_numbers_run_on_across_blocks(write, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 7)
    assert pairs(tg.read_bitext(write(TEXT * 700))) == PAIRS * 700
    with pytest.raises(tg.InputError, match="line 7: this is not utf-8"):
        tg.read_bitext(write(TEXT.encode() * 3 + b"\xff ||| a\n"), encoding="utf-8")


def test_a_spreadsheets_quoting_is_undone_and_a_quotation_is_kept(write):
    bitext = tg.read_bitext(write('"dit "" non """\t" no "\r\n""\t"" a "\n'))
    assert pairs(bitext)[0] == (["dit", '"', "non", '"'], ['"', "no", '"'])
    assert pairs(bitext)[1] == (['""'], ['""', "a", '"'])


def test_bars_inside_tokens_stay_there(write):
    bitext = tg.read_bitext(write("a|||b | ||| |||| c\na ||| | b\n"))
    assert pairs(bitext) == [(["a|||b", "|"], ["||||", "c"]), (["a"], ["|", "b"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a ||| b\na b\n", r"line 2: there is no \|\|\|"),
        ("a ||| b\na\tb\n", r"line 2: there is no \|\|\|"),
        ("\na ||| b ||| c\n", "line 2: .* more than once"),
        ("a||||b\n", "line 1: .* more than once"),
        ("a\tb\nc\n", "line 2: there is no tab"),
        ("a\tb\t0.9\n", "line 1: there are over two columns"),
    ],
)
def test_a_line_that_is_no_pair_is_named(write, content, message):
    with pytest.raises(tg.InputError, match=message):
        tg.read_bitext(write(content))


def test_parallel_files_must_be_of_one_length(write):
    source = write("la mer\nÉté\n", "fr")
    assert pairs(tg.read_bitext(source, write("the sea\r\nsummer .", "en"))) == PAIRS
    with pytest.raises(tg.InputError, match=r"fr has 2 lines, but .*en has 3"):
        tg.read_bitext(source, write("the sea\nsummer .\n\n", "en"))


def test_packed_standard_input(monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(TEXT.encode()))
    os.close(writer)
    with os.fdopen(reader) as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        with pytest.raises(tg.InputError, match="only once"):
            tg.read_bitext("-", documents="-")
        bitext = tg.read_bitext("-")
    assert (bitext.name, pairs(bitext)) == ("standard input", PAIRS)


def test_documents(write):
    path = write(TEXT)
    assert tg.read_bitext(path).documents is None
    assert tg.read_bitext(path, documents=write("a b\r\n\n", "ids")).documents == ("a b", "line 2")
    assert tg.read_bitext(path, documents=np.array([7, 7])).documents == ("7", "7")
    with pytest.raises(tg.InputError, match="has 3 ids, but there are 2 pairs"):
        tg.read_bitext(path, documents=["a", "b", "c"])


def test_pairs_in_memory():
    assert pairs(as_bitext(TEXT.splitlines())) == pairs(as_bitext(iter(PAIRS))) == PAIRS
    bitext = as_bitext([(["new york"], "NY", 1), ("a", None, "x")])
    assert pairs(bitext) == [(["new york"], ["NY"]), (["a"], [])]
    assert bitext.documents == ("1", "x")
    assert as_sentences(["a b", ["b"]]).tokens.tolist() == [0, 1, 1]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_goes_by_position_unless_it_names_the_sides(library):
    frame = pytest.importorskip(library).DataFrame
    assert pairs(as_bitext(frame({"fr": ["mer", None], "en": ["sea", "a"]})))[1] == ([], ["a"])
    bitext = as_bitext(frame({"id": [4], "target": ["sea"], "source": ["mer"]}))
    assert (pairs(bitext), bitext.documents) == ([(["mer"], ["sea"])], ("4",))
    with pytest.raises(tg.InputError, match="has 1 columns"):
        as_bitext(frame({"fr": ["mer"]}))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("corpus.fr-en", "read_bitext"),
        (tg.Collection((), {}), "a Collection, which is no bitext"),
        ({"a": "b"}, "a dict, which is no bitext"),
        (["a ||| b", "c"], "pair 2: there is no"),
        ([("a",)], "pair 1 is"),
        ([([1, 2], "b")], "pair 1 holds"),
        ([("a", "b", 0.5)], "the document 0.5"),
    ],
)
def test_what_is_no_bitext(X, message):
    with pytest.raises(tg.InputError, match=message):
        as_bitext(X)


@pytest.mark.parametrize(
    "change",
    [
        {"tokens": np.array([0, 1, 3], np.int32)},
        {"tokens": np.array([0, -1, 2], np.int32)},
        {"tokens": np.array([0, 1, 2], np.int64)},
        {"starts": np.array([0, 2, 4])},
        {"starts": np.array([0, 4, 3])},
        {"starts": np.array([1, 2, 3])},
        {"starts": np.array([0, 3])},
        {"vocabulary": ("a", "b", None)},
    ],
)
def test_a_bitext_that_would_lead_a_kernel_astray_is_refused(change):
    bitext = as_bitext(PAIRS)
    assert as_bitext(bitext) is bitext
    with pytest.raises(tg.InputError, match="do not fit each other"):
        as_bitext(replace(bitext, source=replace(bitext.source, **change)))


def test_scores_by_hand(write):
    """Of 5 links, 2 are among the 4 sure ones, and 1 more is possible."""
    found, gold = ["0-0 1-1 2-2", "0-1 1-0"], ["0-0 1?1 2-1 3p3", "0-1 1-1 1-1"]
    expected = pytest.approx((3 / 5, 2 / 4, 6 / 11, 1 - (2 + 3) / (5 + 4)))
    assert alignment_scores(found, write("\n".join(gold))) == expected
    assert alignment_scores([*found, "5-5"], gold, gold_lines="first") == expected
    assert alignment_scores(["5-5", *found], gold, gold_lines="last") == expected
    links = np.array([[0, 1], [1, 0], [5, 5], [0, 0], [1, 1], [2, 2]], np.int16)
    alignments = Alignments(np.array([0, 2, 3, 6]), links, np.ones(6, np.float32))
    assert alignment_scores(alignments, gold, gold_lines=[2, 0]) == expected
    assert alignment_scores(["", ""], gold) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("gold", "where", "message"),
    [
        (["0-0"], None, "has 1 lines, but there are 2 pairs. Say where"),
        (["0-0"] * 3, "last", "has 3 lines, but there are 2 pairs"),
        (["0-0", "0:1"], None, "line 2: '0:1' is no link"),
        (["0?0", ""], None, "no sure link"),
        (["0-0"], "middle", "Give first, last, or a file"),
        (["0-0"], [2], "'2' is no number from 0 to 1"),
        (["0-0"], [-1], "'-1' is no number"),
        (["0-0"] * 2, [1, 1], "stands twice"),
        (["0-0"], [0, 1], "has 2 numbers, but"),
    ],
)
def test_gold_that_does_not_fit(gold, where, message):
    with pytest.raises(tg.InputError, match=message):
        alignment_scores(["0-0", "0-0"], gold, gold_lines=where)
