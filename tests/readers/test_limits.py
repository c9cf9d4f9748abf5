"""A small file that stands for a great deal of data is refused before it is unpacked."""

import gzip

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import topicgrove as tg
from topicgrove.readers.files import lines
from topicgrove.readers.tables import arrow

TEXTS = pa.array(["word " * 200] * 200)
LISTS = pa.array([[text] for text in TEXTS.to_pylist()])
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


def assert_is_read_only_within_the_limit(path, monkeypatch):
    assert path.stat().st_size < 50_000
    monkeypatch.setattr(arrow, "MAX_COLUMN_BYTES", 300_000)
    assert tg.read(path).modes["text"].counts.sum() == 40_000
    monkeypatch.setattr(arrow, "MAX_COLUMN_BYTES", 150_000)
    with pytest.raises(tg.InputError, match="'text' unpacks to over 150,000 bytes"):
        tg.read(path)


@pytest.mark.parametrize(
    ("column", "options"),
    [(TEXTS, {}), (TEXTS.dictionary_encode(), {}), (LISTS, {}), (TEXTS, DELTA)],
    ids=["plain", "dictionary", "lists", "delta"],
)
def test_parquet(tmp_path, monkeypatch, column, options):
    pq.write_table(pa.table({"text": column}), tmp_path / "t.parquet", row_group_size=90, **options)
    assert_is_read_only_within_the_limit(tmp_path / "t.parquet", monkeypatch)


@pytest.mark.parametrize("opener", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize(
    "column",
    [
        TEXTS,
        TEXTS.dictionary_encode(),
        LISTS,
        TEXTS.cast(pa.string_view()),
        pc.run_end_encode(TEXTS),
    ],
    ids=["plain", "dictionary", "lists", "views", "runs"],
)
def test_arrow(tmp_path, monkeypatch, opener, column):
    table = pa.table({"n": range(200), "text": column})
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with opener(tmp_path / "t.arrow", table.schema, options=options) as writer:
        writer.write_table(table, 90)
    assert_is_read_only_within_the_limit(tmp_path / "t.arrow", monkeypatch)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.ldac", "1 8000000:1\n"), ("a.svm", "1 8000000:1\n"), ("a.uci", "1\n8000000\n1\n1 1 1\n")],
)
def test_a_few_counts_cannot_claim_millions_of_words(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(tg.InputError, match="limit is 2,000,000 more words than counts"):
        tg.read(tmp_path / name)


def test_packed_text_is_measured_before_its_first_line_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_FILE_CHARACTERS", 1_000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"a\n" * 501))
    with pytest.raises(tg.InputError, match="over 1,000 characters"):
        next(lines.text_lines(tmp_path / "t.gz"))
