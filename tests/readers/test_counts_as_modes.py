import numpy as np
import pytest

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.features.fitting import fit_features

ROWS = "2 0:1 2:2\n0\n2 1:4 2:1\n"


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).write_text(text)
        return name

    return write


def dense(items):
    return {name: mode.rows.toarray().tolist() for name, mode in items.token_modes.items()}


def later(fitted, source, **options):
    """The rows that a model of `fitted` would see."""
    featurizer, items = fit_features(fitted, seed=0, n_jobs=1)
    return dense(featurizer.apply(tg.read(source, like=items, **options), n_jobs=1))


def test_counts_follow_the_rows_of_the_source_before_where(write):
    table = write("a.csv", "id,split\nx,train\ny,test\nz,train\n")
    counts = {"blobs": write("a.ldac", ROWS), "tags": np.array([[1, 0], [1, 1], [0, 2]])}
    items = tg.read(table, counts=counts, vocabulary={"tags": ["a", "b"]}, where={"split": "train"})
    assert items.ids == ("x", "z")
    assert dense(items) == {"blobs": [[1, 0, 2], [0, 4, 1]], "tags": [[1, 0], [0, 2]]}
    assert items.modes["tags"].vocabulary == ("a", "b")


def test_without_a_source_the_counts_give_the_rows(write):
    items = tg.read(counts={"a": write("a.ldac", ROWS), "b": write("b.svm", "7 1:1\n8\n9 1:2\n")})
    assert (list(items.modes), items.labels) == (["a", "b"], ("7", "8", "9"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to read"),
        ({"source": "a.csv", "counts": "a.ldac"}, r"a\.ldac has 3 items, but a\.csv has 1"),
        ({"source": "a.csv", "counts": {"tags": [[1]]}}, "both a column of tags and a mode"),
        ({"source": "a.ldac", "counts": "a.ldac"}, "'words' already"),
        ({"source": "a.csv", "vocabulary": ["a"]}, "no such counts"),
        ({"counts": "a.csv"}, "no format of counts"),
        ({"counts": "b.ldac"}, "no such file"),
        ({"counts": [[0.5]]}, "tf-idf"),
        ({"source": "a.ldac", "time": "a.csv"}, "has 2 lines, but a.ldac has 3"),
    ],
)
def test_what_does_not_go_together(write, options, message):
    write("a.csv", "tags\nsky\n"), write("a.ldac", ROWS)
    with pytest.raises(InputError, match=message):
        tg.read(**options)


def test_times_and_labels_from_files_of_their_own(write):
    source = write("a.svm", "0 1:1\n0 1:2\n0 1:3\n")
    files = {"time": write("y.txt", "1987\n\n1988\n\n"), "label": write("l.txt", "a\nb\na")}
    items = tg.read(source, where={"label": "a"}, **files)
    assert (items.ids, items.times, items.labels) == (("0", "2"), ("1987", "1988"), ("a", "a"))


@pytest.mark.parametrize("words", [None, ["a", "b", "c"]])
def test_later_ids_may_end_lower_or_higher(write, words):
    fitted = tg.read(counts={"blobs": write("a.ldac", ROWS)}, vocabulary=words)
    assert later(fitted, write("b.ldac", "1 1:5")) == {"blobs": [[0, 5, 0]]}
    with pytest.warns(TopicgroveWarning, match="3 tokens have higher ids"):
        assert later(fitted, None, counts=write("b.ldac", "2 2:1 8:3")) == {"blobs": [[0, 0, 1]]}


def test_later_counts_match_by_word_where_both_have_words(write):
    fitted = tg.read(write("a.ldac", ROWS), vocabulary=["a", "b", "c"])
    new = write("b.ldac", "2 0:5 1:1")
    assert later(fitted, new, vocabulary=["c", "x"]) == {"words": [[0, 0, 5]]}
    assert later(tg.read("a.ldac"), new, vocabulary=["c", "x"]) == {"words": [[5, 1, 0]]}


@pytest.mark.parametrize("words", [None, ["a", "b", "c"]])
def test_later_svmlight_starts_where_the_fit_did(write, words):
    new = write("b.svm", "1 1:5")
    for text, expected in (("1 0:1 2:1", [0, 5, 0]), ("1 1:1 3:1", [5, 0, 0])):
        fitted = tg.read(write("a.svm", text), vocabulary=words)
        assert later(fitted, new) == later(fitted, new, vocabulary=words) == {"words": [expected]}


def test_unnamed_counts_need_a_name_if_the_model_has_several(write):
    fitted = tg.read(counts=dict.fromkeys("ab", write("a.ldac", ROWS)))
    with pytest.raises(InputError, match="Say which one"):
        tg.read("a.ldac", like=fitted)


def test_a_saved_model_keeps_the_ids_of_pruned_words(write, run):
    write("a.ldac", ROWS * 2 + "1 1:1\n"), write("words.txt", "a\nb\nc\n")
    options = ["--vocabulary", "tags=words.txt", "--min-df", 3, "--set", "max_iter=2", "-q"]
    fit = ["fit", "--counts", "tags=a.ldac", *options]
    assert "it is the source" in run(*fit, "-o", "a.ldac").err
    assert run(*fit, "-o", "m.grove").status == 0
    new = write("b.ldac", "1 0:9\n1 2:9\n")
    placed = run("transform", "m.grove", "--counts", new, "--json").records
    assert [item["informed"] for item in placed] == [False, True]
    listed = run("inspect", "--counts", new, "--vocabulary", "words.txt", "--items", "--json")
    assert [item["tokens"] for item in listed.records] == [{"words": {"a": 9}}, {"words": {"c": 9}}]


def test_rows_of_one_picture_take_their_first_vector_and_refuse_counts(write):
    table = write("a.csv", "image,caption\na.jpg,sky\na.jpg,sea\nb.jpg,sand\n")
    items = tg.read(table, embedding=np.array([[1.0], [2.0], [3.0]]))
    assert items.modes["embedding"].vectors.tolist() == [[1], [3]]
    assert items.reading.details["joined"] == "3 rows into 2 items"
    with pytest.raises(InputError, match="with its own counts"):
        tg.read(table, counts=write("a.ldac", ROWS))
