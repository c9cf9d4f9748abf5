import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.cli import main
from topicgrove.readers.memory import as_collection

VECTORS = np.array([[0.5, -1], [2, 3], [4, 5.25]])


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id,image,tags,split\n007,a.jpg,x,train\nb,b.jpg,y,test\nc,c.jpg,x,train\n")
    return path


def vectors(collection):
    return {name: mode.vectors.tolist() for name, mode in collection.vector_modes.items()}


def test_rows_are_counted_before_where_and_stand_in_for_features(table, tmp_path):
    np.save(tmp_path / "v.npy", np.asfortranarray(VECTORS.astype(">f2")))
    read = tg.read(table, embedding=tmp_path / "v.npy", where={"split": "train"})
    assert vectors(read) == {"embedding": [[0.5, -1], [4, 5.25]]}
    assert read.options.pictures.chosen_features == ()
    assert tg.read(table, embedding=VECTORS, features="color").options.pictures.features == (
        "color",
    )
    with pytest.raises(tg.InputError, match=r"2 rows, but .*t\.csv has 3 before --where"):
        tg.read(table, embedding=VECTORS[:2], where={"split": "train"})


def test_modes_are_named_by_key_or_by_position(table):
    read = tg.read(table, embedding=[VECTORS, {"clip": VECTORS}, VECTORS])
    assert list(read.vector_modes) == ["embedding", "clip", "embedding2"]
    assert vectors(tg.read(table, embedding=VECTORS.tolist())) == {"embedding": VECTORS.tolist()}
    with pytest.raises(tg.InputError, match="called 'tags' already"):
        tg.read(table, embedding={"tags": VECTORS})


def test_a_row_of_nan_is_a_missing_vector_and_ids_alone_are_a_source():
    read = tg.read(pd.DataFrame({"id": ["a", "b"]}), embedding=[[np.nan, np.nan], [1, 0]])
    assert read.modes["embedding"].present.tolist() == [False, True]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, 2], [3, np.inf], [5, 6]]), r"v\.npy, row 1: .* inf at position 1"),
        (np.array([[1, 2], [3, 4], [np.nan, 6]]), "row 2: .* nan .* whole row of NaN"),
        (np.full((3, 2), 1e300), r"row 0: .* 1e\+300"),
        (np.ones(3), "items × width"),
        (np.ones((3, 20_000), np.int8), "limit is 16,384"),
        (np.ones((3, 2), complex), "real numbers"),
        (np.array([[1], [1, 2], [3]], object), "pickled objects"),
    ],
)
def test_a_bad_array_is_refused(table, tmp_path, array, message):
    np.save(tmp_path / "v.npy", array)
    with pytest.raises(tg.InputError, match=message):
        tg.read(table, embedding=tmp_path / "v.npy")


def test_a_bad_file_is_refused(table, tmp_path):
    path = tmp_path / "v.npy"
    with pytest.raises(tg.InputError, match="Cannot read"):
        tg.read(table, embedding=path)
    np.save(path, VECTORS)
    for content, message in [(path.read_bytes()[:-8], "cut short"), (pickle.dumps(1), "pickles")]:
        path.write_bytes(content)
        with pytest.raises(tg.InputError, match=message):
            tg.read(table, embedding=path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.csv", "id,a,b\nc,4,5.25\nother,9,9\n007,0.5,-1\n"),
        ("v.csv", ",id,a,b\n0,c,4,5.25\n1,007,5e-1,-1\n"),
        ("v.csv", 'id,note,vector\nc,x,"[4, 5.25]"\n007,y,[ 0.5 -1. ]\n'),
        ("v.jsonl", '{"id": "c", "v": [4, 5.25]}\n{"id": "007", "v": [0.5, -1]}\n'),
    ],
)
def test_a_table_is_joined_by_id(table, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.warns(tg.TopicgroveWarning, match="no vector for 1 of 3 items: 'b'"):
        read = tg.read(table, embedding=tmp_path / name)
    assert vectors(read) == {"embedding": [[0.5, -1], [0, 0], [4, 5.25]]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,v\nb,[1 2]\nc,[1]\n", "line 3: the vector has width 1, but the one on line 2 has 2"),
        ("id,a\nb,1\nb,2\n", "line 3: the id 'b' is also on line 2"),
        ("id;a\nb;1,5\n", "line 2: '1,5' is not a number"),
        ("id,a,b\nb,1,\n", "line 2: the vector holds nan"),
        ("id,a\n7,1\n", r"No id in .*'7'.*'007'"),
        ("id,a\n", "no rows"),
        ("a,b\n1,2\n", "no column 'id'"),
    ],
)
def test_a_bad_table_is_refused(table, tmp_path, content, message):
    (tmp_path / "v.csv").write_text(content)
    with pytest.raises(tg.InputError, match=message):
        tg.read(table, embedding=tmp_path / "v.csv")


def test_a_lone_embedding_fills_the_only_mode_of_a_model(table):
    fitted = tg.read(table, embedding={"clip": VECTORS})
    assert list(tg.read(table, embedding=VECTORS, like=fitted).vector_modes) == ["clip"]
    assert list(as_collection(VECTORS, like=fitted).vector_modes) == ["clip"]
    with pytest.raises(tg.InputError, match=r"width 1, but .* width 2.*same encoder"):
        tg.read(table, embedding=VECTORS[:, :1], like=fitted)
    with pytest.warns(tg.TopicgroveWarning, match="no mode of vectors called 'other'"):
        tg.read(table, embedding={"other": VECTORS}, like=fitted)
    two = tg.read(table, embedding={"a": VECTORS, "b": VECTORS})
    with pytest.raises(tg.InputError, match="NAME=FILE"):
        tg.read(table, embedding=VECTORS, like=two)


def test_dense_reals_in_a_dict_are_vectors():
    modes = as_collection({"v": VECTORS, "signs": -np.ones((3, 2)), "n": np.ones((3, 2))}).modes
    assert [mode.kind for mode in modes.values()] == ["vectors", "vectors", "counts"]
    for refused in ({"v": csr_array(abs(VECTORS))}, abs(VECTORS)):
        with pytest.raises(tg.InputError, match="tf-idf"):
            as_collection(refused)


def test_the_command_takes_names_and_paths_with_equals_signs(table, tmp_path, capsys):
    np.save(path := tmp_path / "k=2.npy", VECTORS)
    flags = ["--embedding", str(path), "--embedding", f"clip={path}"]
    assert main(["inspect", str(table), "--json", *flags]) == 0
    modes = json.loads(capsys.readouterr().out)["modes"]
    assert modes["embedding"] == modes["clip"] == {"kind": "vectors", "items": 3, "width": 2}
