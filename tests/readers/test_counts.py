import bz2
import gzip
import io
import json
import random
import warnings
import zipfile
from collections import Counter

import numpy as np
import pytest
from scipy import io as scipy_io
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.counts import entries, npz
from topicgrove.readers.counts.layouts import count_format

WORDS = ("猫", "café", "na", "null", "1984", "c++", "new_york", "sky", "sea")
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def generated(seed):
    """With empty first, inner and last rows, and every word in use."""
    rng = np.random.default_rng(seed)
    matrix = rng.poisson(0.7, (12, len(WORDS)))
    matrix[1] += 1
    matrix[[0, 5, -1]] = 0
    return matrix


def ldac(matrix):
    rows = ([f"{at}:{row[at]}" for at in np.flatnonzero(row)] for row in matrix)
    return "".join(" ".join([str(len(row)), *row]) + "\n" for row in rows).encode()


def uci(matrix):
    lines = [f"{row + 1} {at + 1} {matrix[row, at]}" for row, at in np.argwhere(matrix)]
    return "\n".join(map(str, [*matrix.shape, len(lines), *lines, ""])).encode()


def spelled(matrix, start):
    rows = (" ".join(np.repeat(WORDS, row)) for row in matrix)
    return "".join(f"{start.format(at)}{row}\n" for at, row in enumerate(rows)).encode()


def saved(save):
    def write(matrix):
        save(file := io.BytesIO(), matrix)
        return file.getvalue()

    return write


WRITERS = {
    "a.ldac": ldac,
    "a.uci": uci,
    "a.mtx": saved(lambda file, m: scipy_io.mmwrite(file, sparse.coo_array(m))),
    "dense.mm": saved(scipy_io.mmwrite),
    "zero.svm": saved(lambda file, m: dump_svmlight_file(m, np.ones(len(m)), file)),
    "one.svm": saved(lambda f, m: dump_svmlight_file(m, np.ones(len(m)), f, zero_based=False)),
    "a.mallet": lambda m: spelled(m, "d{} en "),
    "a.low": lambda m: b"%d\n" % len(m) + spelled(m, ""),
    "csr.npz": saved(lambda file, m: sparse.save_npz(file, sparse.csr_array(m), False)),
    "coo.npz": saved(lambda file, m: sparse.save_npz(file, sparse.coo_array(m))),
}
DIALECTS = [
    gzip.compress,
    bz2.compress,
    lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    lambda data: data.decode().encode("utf-16"),
    lambda data: data + b"\n\n",
]


def bags(items, name="words"):
    mode = items.modes[name]
    return [
        {mode.vocabulary[at]: row[at] for at in np.flatnonzero(row)}
        for row in mode.counts.toarray()
    ]


@pytest.fixture
def write(tmp_path):
    def write(name, data):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", WRITERS)
def test_a_matrix_reads_back_from_each_format_and_dialect(write, name, monkeypatch):
    monkeypatch.setattr(entries, "BATCH", 40)
    write("vocab.txt", "\n".join(WORDS))
    for seed, dialect in enumerate([bytes, *([] if "npz" in name else DIALECTS)]):
        matrix = generated(seed)
        expected = [{WORDS[at]: row[at] for at in np.flatnonzero(row)} for row in matrix]
        data = dialect(WRITERS[name](matrix))
        named = tg.read(write(name, data))
        assert bags(named) == expected
        if not name.endswith(("mallet", "npz")):
            by_content = tg.read(write("corpus.dat", data), format="low" if "low" in name else None)
            assert (bags(by_content), by_content.reading.layout) == (expected, named.reading.layout)


def test_the_matrix_market_forms_that_scipy_chooses(write):
    matrix = np.array([[1, 2, 0], [2, 0, 3], [0, 3, 4]])
    for name in ("a.mtx", "dense.mm"):
        data = WRITERS[name](matrix)
        assert b"symmetric" in data
        assert (tg.read(write(name, data)).modes["words"].counts.toarray() == matrix).all()
    pattern = BANNER.replace("real", "pattern") + "% remark\n2 2 1\n\n2 1\n"
    assert bags(tg.read(write("a.mm", pattern))) == [{}, {"0": 1}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1987\n1987\n1988\n1989\n", None),
        ("Monday 10:30\nTuesday 11:15\n", None),
        ("1 10:30\nand then we left\nfor the sea\n", None),
        ("3\ncats\ndogs\nbirds\n", None),
        ("1 2 3\n4 5 6\n7 8 9\n1 2 3\n", None),
        ("", None),
        ("1 0:1\n3 0:1 1:1\n2 0:1 1:1\n", "ldac"),
        ("1 4:1\n-1 1:1 2:1\n1 1:1 2:1\n", "svmlight"),
    ],
)
def test_only_counts_are_claimed(write, text, expected):
    assert count_format(write("a.txt", text)) == expected
    assert count_format(write("a.csv", text)) is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ldac", "1 0:1\n3 0:1 1:1\n", "line 2: it announces 3 pairs, but has 2"),
        ("a.ldac", "1 0:1\n2 0:1 1:x\n", "line 2: '1:x' is no pair"),
        ("a.ldac", "1 0:-1\n", "line 1: the count -1 is negative"),
        ("a.ldac", "1 0:1e30\n", "tokens in one mode, and the limit"),
        ("a.ldac", "1 99999999999:1\n", "line 1: the word id 99999999999"),
        ("a.ldac", "\n", "no rows"),
        ("a.uci", "2\n2\n2\n1 1 1\n", "announces 2 counts, but 1 follow"),
        ("a.uci", "2\n2\n2\n1 1 1\n\n2 0 1\n", "line 6: the word id 0 is not one of 1 to 2"),
        ("a.uci", "2\n2\n1\n3 1 1\n", "line 4: the item id 3"),
        ("a.uci", "2\n2\n2\n1 1 1\n2 1\n", "line 5: cannot read '2 1'"),
        ("a.uci", "99999999\n2\n1\n1 1 1\n", "claims 99,999,999 items but only 1 counts"),
        ("a.mm", BANNER + "1 9999999999 1\n1 1 1\n", "claims 1 items by 9,999,999,999 words"),
        ("a.mm", BANNER + "1 2 999999999999\n1 1 1\n", "announces 999,999,999,999 counts"),
        ("a.mm", BANNER.replace("real", "complex"), "line 1: .* does not start a matrix"),
        ("a.low", "3\na b\n", "announces 3 items, but 1 lines"),
        ("a.mallet", b"\xac\xed\0\5sr", "Java objects"),
        ("a.npz", "text", "no sparse matrix"),
    ],
)
def test_damage_is_named(write, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        tg.read(write(name, text))


def test_an_npz_is_checked_before_it_is_unpacked(tmp_path, monkeypatch):
    path = tmp_path / "a.npz"
    np.savez(path, format="csr", data=np.array([{}]))
    with pytest.raises(InputError, match="pickled"):
        tg.read(path)
    np.savez(path, format="csr", shape=[1, 2], data=[1], indices=[7], indptr=[0, 1])
    with pytest.raises(InputError, match="damaged"):
        tg.read(path)
    np.savez(path, format="csr", shape=[2, 2], data=[1], indices=[0], indptr=[0, 9, 0])
    with pytest.raises(InputError, match="pointers fall"):
        tg.read(path)
    with zipfile.ZipFile(path, "w") as archive, archive.open("format.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="claims the shape"):
        tg.read(path)
    sparse.save_npz(path, sparse.csr_array([[0.5]]))
    with pytest.raises(InputError, match="tf-idf"):
        tg.read(path)
    monkeypatch.setattr(npz, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to"):
        tg.read(path)


def test_labels_and_names(write):
    items = tg.read(write("a.svm", "+1 qid:3 1:2 # first\n2,5 2:1 # second\n 1:1 #third\n"))
    assert (items.ids, items.labels) == (("first", "second", "third"), ("+1", "2,5", None))
    items = tg.read(write("a.mallet", "007\tnew york\tThe sky, the sea.\nb x\n"))
    assert (items.ids, items.labels) == (("007", "b"), ("new york", "x"))
    assert bags(items) == [{"the": 2, "sky": 1, "sea": 1}, {}]


def test_svmlight_ids_start_where_the_evidence_says(write):
    def first(text):
        items = tg.read(write("a.svm", text), vocabulary=["a", "b", "c"])
        return items.reading.details["first id"], bags(items)

    assert first("1 0:1 1:2") == ("0", [{"a": 1, "b": 2}])
    assert first("1 3:2") == ("1", [{"c": 2}])
    assert first("# Column indices are zero-based\n1 2:2") == ("0", [{"c": 2}])
    with pytest.warns(TopicgroveWarning, match="would fit the given list from 0 too"):
        assert first("1 2:2") == ("1 (no id is 0)", [{"b": 2}])
    with pytest.raises(InputError, match=r"ids from 0 to 3.*has 3 words"):
        first("1 0:1 3:1")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsky\r\nnew york\r\ncafe\u0301\r\n\r\n",
        "9\n2\tcafé\t4\n1\tnew york\t2\n0\tsky\t7\n",
        "3\ncafé 2\nsky 0\nnew york 1\n",
        "id,word\n1,sky\n2,new york\n3,café\n",
        "sky\t70\nnew york\t9\ncafé\t9\n",
        '{"café": 2, "sky": 0, "new york": 1}',
    ],
)
def test_forms_of_vocabulary(write, text):
    words = write("v.json" if "{" in text else "v.txt", text)
    items = tg.read(write("a.ldac", "2 0:1 2:3"), vocabulary=words)
    assert items.modes["words"].vocabulary == ("sky", "new york", "café")


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ("a.uci.gz", "a.uci.gz.vocab"),
        ("a.uci.gz", "a.uci.vocab"),
        ("docword.x.txt.gz", "vocab.x.txt"),
    ],
)
def test_the_vocabulary_is_found_beside_the_counts(write, counts, words):
    write("vocab.txt", "wrong\nwords")
    found, path = write(words, "blob 1\nblob 2"), write(counts, gzip.compress(b"1\n2\n1\n1 2 5"))
    assert bags(items := tg.read(path)) == [{"blob 2": 5}]
    assert items.reading.details["vocabulary"] == str(found)
    assert bags(tg.read(path, vocabulary="none")) == [{"1": 5}]


@pytest.mark.parametrize(
    ("name", "text", "words", "message"),
    [
        ("a.ldac", "2 1:1 2:1", "a\nb", "If the ids start at 1"),
        ("a.ldac", "2 0:1 1:1", "word\na\nb", "If 'word' is a header"),
        ("a.ldac", "2 0:1 1:1", "a\n\nb", "line 2: the line is empty"),
        ("a.ldac", "2 0:1 1:1", "0\ta\t1\n5\tb\t1", "ids that have no gaps"),
        ("a.uci", "3\n2\n1\n1 1 1", "a\nb\nc", "transpose"),
        ("a.uci", "1\n2\n1\n1 1 1", "a\nb\nc", "2 columns.*3 words"),
    ],
)
def test_a_vocabulary_that_does_not_fit_is_refused(write, name, text, words, message):
    write("vocab.txt", words)
    with pytest.raises(InputError, match=message):
        tg.read(write(name, text))


def test_repeated_words_are_joined(write):
    with pytest.warns(TopicgroveWarning, match="repeats 'a'"):
        items = tg.read(write("a.ldac", "4 0:1 1:1 2:3 3:7"), vocabulary=["a", "b", "a", "c"])
    assert bags(items) == [{"a": 4, "b": 1, "c": 7}]


def test_joining_repeated_words_leaves_the_given_matrix_alone():
    given = sparse.csr_array(np.array([[1, 2, 3], [4, 0, 5]], np.int32))
    with pytest.warns(TopicgroveWarning, match="repeats 'a'"):
        items = tg.read(counts=given, vocabulary=["a", "b", "a"])
    assert bags(items) == [{"a": 4, "b": 2}, {"a": 9}]
    assert given.toarray().tolist() == [[1, 2, 3], [4, 0, 5]]


@pytest.mark.parametrize("name", [*WRITERS, "vocab.txt"])
def test_a_mutated_file_is_read_or_refused(write, name):
    rng, refused = random.Random(name), 0
    sound = WRITERS.get(name, lambda _: "\n".join(WORDS).encode())(generated(0))
    source = write("a.ldac", ldac(generated(0))) if name == "vocab.txt" else None
    pieces = [b"", b"\n", b" ", b":", b"-", b"0", b".5", b"e999", b"9" * 20, b"\0", b"\xff", b"nan"]
    for _ in range(25):
        data = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            at, piece = rng.randrange(len(data)), rng.choice([*pieces, rng.randbytes(1)])
            data[at : at + (len(piece) if "npz" in name else rng.randint(0, 4))] = piece
        path = write(name, bytes(data))
        try:
            with warnings.catch_warnings(action="ignore", category=TopicgroveWarning):
                tg.read(source or path).modes["words"].counts.check_format()
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("name", "text", "line"), [("a.ldac", "1 0:1\n\n1 0:0.5\n", 3), ("a.svm", "# a\n1 1:0.5\n", 2)]
)
def test_fractions_are_shown_but_not_fitted(write, name, text, line):
    with pytest.warns(TopicgroveWarning, match=f"line {line}: the count 0.5 is a fraction.*tf-idf"):
        weights = tg.read(write(name, text))
    assert bags(weights)[-1] == {"0": 0.5}
    with pytest.raises(InputError, match=rf"{name} holds 0\.5.*not tf-idf"):
        tg.HLDA().fit(weights)


def test_the_published_samples(shared_data):
    folder = shared_data / "text" / "formats"
    expected = json.loads((folder / "gensim" / "expected.json").read_text())
    for suffix in ("blei", "svmlight", "mm", "uci"):
        name = f"testcorpus.{suffix}"
        assert bags(tg.read(folder / "gensim" / name, vocabulary="none")) == expected[name]
    for name in ("testcorpus.low", "testcorpus.mallet", "testcorpus.blei"):
        lists = expected[name.replace("blei", "low")]
        counted = [{word: words.count(word) for word in words} for words in lists]
        assert bags(tg.read(folder / "gensim" / name)) == counted
    for end in ("", ".gz", ".bz2"):
        with pytest.warns(TopicgroveWarning, match="is a fraction|announces 28 counts, but 22"):
            weights = tg.read(folder / "gensim" / f"test_mmcorpus_no_index.mm{end}")
        assert bags(weights) == expected["test_mmcorpus_no_index.mm"]
    lines = tg.read(folder / "gensim" / "testcorpus.txt")
    assert bags(lines, "text") == [Counter(words) for words in expected["testcorpus.txt"]]
    items = tg.read(folder / "blei_dtm" / "test-mult.dat.gz")
    assert (len(items), bags(items.take([0]))[0]["75"]) == (1000, 10)
