"""What estimators are handed in Python."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from topicgrove import InputError
from topicgrove.readers.memory import as_collection

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 3, 0]])
FORMATS = [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array]


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, np.float16, np.uint8, *FORMATS])
def test_a_matrix_is_one_mode_of_int32(form):
    collection = as_collection(form(COUNTS))
    mode = collection.modes["words"]
    assert (collection.ids, mode.vocabulary, mode.kind) == (("0", "1", "2"),) * 2 + ("counts",)
    assert np.array_equal(mode.counts.toarray(), COUNTS)
    arrays = mode.counts.data, mode.counts.indices, mode.counts.indptr
    assert all(array.dtype == np.int32 and array.flags.writeable for array in arrays)


def test_an_untidy_matrix_is_tidied_in_a_copy():
    untidy = sparse.csr_array((np.uint8([200, 0, 200, 1]), [2, 1, 2, 0], [0, 4]), shape=(1, 3))
    counts = as_collection(untidy).modes["words"].counts
    assert (counts.indices.tolist(), counts.data.tolist()) == ([0, 2], [1, 400])
    assert untidy.indices.tolist() == [2, 1, 2, 0]


@pytest.mark.parametrize(
    "documents",
    [
        ["Red car, red", "", None],
        [["Red", "car", "red"], [], None],
        np.array(["red car red", "", ""]),
        pd.Series(["red car red", None, ""], dtype="string"),
        pl.Series(["red car red", None, ""]),
        pl.Series([["red", "car", "red"], None, []]),
        pd.DataFrame({"text": ["red car red", None, ""]}),
        iter(["red car red", "", ""]),
    ],
)
def test_documents(documents):
    mode = as_collection(documents).modes["text"]
    assert mode.vocabulary == ("car", "red")
    assert mode.counts.toarray().tolist() == [[1, 2], [0, 0], [0, 0]]


def test_tokens_are_not_split_again():
    assert as_collection([["new york", "c++"]]).modes["text"].vocabulary == ("c++", "new york")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_numbers_is_counts_with_words(frame):
    mode = as_collection(frame({"sky": [1, 0], "sea": [2, 3]})).modes["words"]
    assert (mode.vocabulary, mode.counts.toarray().tolist()) == (("sky", "sea"), [[1, 2], [0, 3]])


def test_a_dict_gives_a_mode_each():
    modes = as_collection({"visual": COUNTS, "en": ["a", "b", ""]}).modes
    assert {name: mode.kind for name, mode in modes.items()} == {"visual": "counts", "en": "text"}


def test_lone_texts_or_counts_take_the_name_of_the_earlier_mode():
    earlier = as_collection({"visual": COUNTS, "en": ["a", "b", ""]})
    assert list(as_collection(["a"], like=earlier).modes) == ["en"]
    assert list(as_collection(COUNTS, like=earlier).modes) == ["visual"]


def out_of_range(form):
    matrix = form(COUNTS)
    (matrix.col if matrix.format == "coo" else matrix.indices)[0] = 7
    return matrix


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (COUNTS / 2, "0.5 in row 0, column 2.*tf-idf"),
        (-COUNTS, "Negative values"),
        ([[1, 0], [0, np.nan]], "NaN.*row 1, column 1"),
        ([[np.inf]], "infinity"),
        (COUNTS * 1j, "Complex"),
        ([[2**40]], "row 0: the item has .* limit"),
        (sparse.coo_array((1, 10**8)), "the limit is"),
        (out_of_range(sparse.csr_array), "damaged"),
        (out_of_range(sparse.csc_array), "damaged"),
        (out_of_range(sparse.coo_array), "damaged"),
        (np.ones(3), "Reshape"),
        ([1, 2], "Reshape"),
        ([[1, 2], [3]], "equal length"),
        (np.ones((0, 3)), "0 sample"),
        (np.ones((3, 0)), "0 feature"),
        ({"a": COUNTS, "b": COUNTS[:2]}, "different numbers of rows"),
        ({}, "name each mode"),
        ([], "no items"),
        ("red car", "put one text in a list"),
        (["a", 3], r"X\[1\] is 3"),
        ([["a", 3]], r"X\[0\]"),
        ([{"text": "a"}], "list of texts"),
        (None, "NoneType"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(InputError, match=message):
        as_collection(X)


def test_a_collection_built_by_hand_is_checked_too():
    sound = as_collection(COUNTS)
    mode = sound.modes["words"]
    for changes in (
        {"ids": ("a",)},
        {"labels": ("a",)},
        {"ids": (0, 1, 2)},
        {"modes": {"words": replace(mode, vocabulary=("a", "b"))}},
        {"modes": {"words": replace(mode, vocabulary=("a", "b", "a"))}},
        {"modes": {"words": replace(mode, counts=-mode.counts)}},
    ):
        with pytest.raises(InputError):
            as_collection(replace(sound, **changes))
    with pytest.raises(InputError, match="no items"):
        as_collection(sound.take(np.zeros(3, bool)))
