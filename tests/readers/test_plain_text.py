"""A folder of texts, and a file with one document a line."""

import gzip

import pytest
from reference.downloads import tokens, write

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.datasets import small_texts


def test_folders_are_splits_and_labels(tmp_path):
    names = [
        "train/pos/1.txt",
        "train/neg/1.MD",
        "test/pos/1.txt",
        "README.md",
        "a.vocab",
        "._1.txt",
    ]
    read = tg.read(write(tmp_path, dict.fromkeys(names, "sea")), where={"split": "train"})
    assert (read.ids, read.labels) == (("train/neg/1.MD", "train/pos/1.txt"), ("neg", "pos"))
    assert read.reading.skipped["files that are no documents"] == ["README.md", "a.vocab"]


def test_20_newsgroups_as_downloaded(tmp_path):
    names = ["20news-bydate-test/sci.med/7", "20news-bydate-train/misc.test/7"]
    write(tmp_path, dict.fromkeys(names, "sea"))
    read = tg.read(tmp_path, where={"split": "train"})
    assert (read.ids, read.labels) == ((names[1],), ("misc.test",))
    assert tg.read(tmp_path / "20news-bydate-train").labels == ("misc.test",)


def test_each_file_has_its_own_encoding(tmp_path):
    files = {f"{name}.txt": "café au lait".encode(name) for name in ("cp1252", "utf-16", "utf-8")}
    write(tmp_path, {**files, "z.txt": "привет мир sea".encode("cp1251")})
    with pytest.warns(TopicgroveWarning, match=r"'z\.txt' cannot be read.*--encoding"):
        read = tg.read(tmp_path)
    assert tokens(read, "text") == [*[["au", "café", "lait"]] * 3, ["sea"]]
    assert "windows-1252 in 1" in read.reading.details["encoding"]
    with pytest.raises(InputError, match=r"z\.txt, line 1"):
        tg.read(tmp_path, strict=True)
    told = tokens(tg.read(tmp_path, encoding="cp1251"), "text")
    assert told[1:] == [*[["au", "café", "lait"]] * 2, ["sea", "мир", "привет"]]


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(small_texts, "MAX_TEXT_BYTES", 100_000)
    write(tmp_path, {"a.txt.gz": gzip.compress(b"a " * 1_000_000)})
    with pytest.raises(InputError, match=r"'a\.txt\.gz' has over 100,000 bytes"):
        tg.read(tmp_path)


def test_rows_match_lines(tmp_path):
    write(tmp_path, {"a.txt.gz": gzip.compress("time, money\r\n\r\nsea\u2028sky\n\n".encode())})
    read = tg.read(tmp_path / "a.txt.gz")
    assert read.ids == ("0", "1", "2", "3")
    assert tokens(read, "text") == [["money", "time"], [], ["sea", "sky"], []]


def test_a_table_saved_as_text_is_a_table(tmp_path):
    files = {"a.txt": "ID\tText\r\n007\tsea\r\n".encode("utf-16"), "b.txt": "no;body\n1;sky\n"}
    write(tmp_path, files)
    assert tg.read(tmp_path / "a.txt").ids == ("007",)
    assert len(tg.read(tmp_path / "a.txt", format="lines")) == 2
    assert tokens(tg.read(tmp_path / "b.txt", text="body"), "body") == [["sky"]]


def test_bitext_is_not_read_as_one_language(tmp_path):
    write(tmp_path, {"a.txt": "la mer|||the sea\nle ciel ||| the sky\n"})
    with pytest.raises(InputError, match="looks like bitext"):
        tg.read(tmp_path / "a.txt")
