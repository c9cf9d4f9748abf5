"""Checked access to a loaded file, and the collection inside one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.storage.collection import collection_from, collection_state, fingerprint
from topicgrove.storage.container import read_grove, write_grove
from topicgrove.storage.section import Section

OPTIONS = ReadOptions().updated(
    image="image",
    video="film",
    tags=("tags",),
    text=(),
    id="id",
    label="label",
    time="year",
    tag_separator=",",
    separators=(("tags", ","),),
    features=("sift",),
    grid=4,
    scale=8,
    codebook_size=2,
    min_df=1,
    max_df=1.0,
    stop_words=("a",),
    pretokenized=True,
    language="lang",
    phrases=True,
    lemmas=True,
    passages=50,
    name_in="text",
    languages=(("text", "zh"),),
    segmenters=(("text", "jieba"),),
    common_words=(("text", "war"),),
    learned_phrases=(("text", "new york"),),
)


@pytest.fixture
def photos():
    columns = {"image": ["a.jpg", None], "tags": ["x y", "y"], "label": [None, "k"], "year": 2001}
    read = tg.read(pd.DataFrame(columns))
    counts = csr_array(np.int32([[3, 1], [0, 0]]))
    sift = TokenMode(counts, ("0", "1"), "visual", np.eye(2, 128, dtype=np.uint8))
    return replace(read, modes={**read.modes, "sift": sift}, options=OPTIONS)


def reloaded(state, tmp_path):
    write_grove(tmp_path / "m.grove", {"items": state})
    return collection_from(read_grove(tmp_path / "m.grove").section("items"))


def test_a_collection_comes_back_whole(photos, tmp_path):
    again = reloaded(collection_state(photos), tmp_path)
    for name in ("ids", "pictures", "labels", "times", "root", "source"):
        assert getattr(again, name) == getattr(photos, name)
    assert list(again.modes) == ["tags", "sift"]
    assert fingerprint(again) == fingerprint(photos)
    assert np.array_equal(again.modes["sift"].codebook, photos.modes["sift"].codebook)
    assert again.modes["tags"].codebook is None


def test_every_option_comes_back_with_its_type(photos, tmp_path):
    assert all(OPTIONS.flat()[key] != usual for key, usual in ReadOptions().flat().items())
    assert repr(reloaded(collection_state(photos), tmp_path).options) == repr(OPTIONS)


def test_the_fingerprint_follows_the_counts_and_not_the_labels(photos):
    assert fingerprint(replace(photos, labels=None)) == fingerprint(photos)
    doubled = replace(photos.modes["tags"], counts=photos.modes["tags"].counts * 2)
    changed = replace(photos, modes={**photos.modes, "tags": doubled})
    assert fingerprint(changed) != fingerprint(photos)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("modes.0.counts.indices", np.int32([0, 2, 1])),
        ("modes.0.counts.indices", np.int32([-1, 1, 1])),
        ("modes.0.counts.indices", np.int32([1, 0, 1])),
        ("modes.0.counts.indices", np.int64([0, 1, 1])),
        ("modes.0.counts.indices", np.int32([0, 1])),
        ("modes.0.counts.indptr", np.int32([0, 3, 2])),
        ("modes.0.counts.indptr", np.int32([0, 2, 9])),
        ("modes.0.counts.data", np.int32([1, 0, 1])),
        ("modes.0.counts.data", np.int32([2**31 - 1, 2**31 - 1, 1])),
        ("modes.0.counts.rows", 3),
        ("modes.0.vocabulary", ["x", "x"]),
        ("modes.0.kind", "other"),
        ("modes.0.codebook", np.eye(2, dtype=np.uint8)),
        ("modes.1.codebook", np.eye(3, dtype=np.uint8)),
        ("modes.1.name", "tags"),
        ("ids", ["a", 1]),
        ("labels", ["a"]),
        ("options.grid", True),
        ("options.max_df", 1e308),
        ("options.segmenters", [["text", "other"]]),
        ("options.separators", [["tags"]]),
    ],
)
def test_a_damaged_collection_is_refused(photos, tmp_path, field, value):
    part = state = collection_state(photos)
    *steps, last = field.split(".")
    for step in steps:
        part = part[int(step) if step.isdigit() else step]
    part[last] = value
    with pytest.raises(tg.InputError, match=rf"m\.grove is damaged: items\.{field.split('.')[0]}"):
        reloaded(state, tmp_path)


@pytest.mark.parametrize(
    ("value", "take"),
    [
        (np.array([1.0, np.nan]), lambda part: part.array("a", np.float64, (None,))),
        (np.ones((2, 2)), lambda part: part.array("a", np.float64, (None,))),
        ([1.0], lambda part: part.array("a", np.float64, (None,))),
        (10**400, lambda part: part.number("a")),
        (-1, lambda part: part.number("a", low=0)),
        (1.0, lambda part: part.integer("a")),
        (1, lambda part: part.flag("a")),
        ({"b": [np.ones(1)]}, lambda part: part.value("a")),
        ([1], lambda part: part.sections("a")),
        (1, lambda part: part.text("absent")),
    ],
    ids=lambda value: "",
)
def test_a_value_of_the_wrong_kind_is_refused(value, take):
    with pytest.raises(tg.InputError, match="file is damaged: a"):
        take(Section({"a": value}, "file"))
