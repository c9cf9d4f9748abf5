from dataclasses import replace

import numpy as np
import pytest
from answers.albums import TAGS, labels_of
from scipy.sparse import csr_array

import topicgrove as tg

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")


@pytest.mark.parametrize("blend", [True, False])
def test_words_find_items_of_another_collection_that_has_no_tags(model, new, blend):
    hits = model.search("Forest", within=new.without(["tags"]), top=20, blend=blend)
    assert labels_of(hits, new) == ["forest"] * 20
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_items_with_the_tag_come_first_and_untagged_ones_follow(old):
    tags = old.modes["tags"]
    counts = tags.counts.toarray() * (np.arange(500) % 2)[:, None].astype(np.int32)
    items = replace(old, modes={**old.modes, "tags": replace(tags, counts=csr_array(counts))})
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=5).fit(items)
    tagged = {old.ids[row] for row in np.flatnonzero(counts[:, TAGS.index("night")])}
    hits = model.search("night", top=len(tagged) + 15)
    assert {hit.id for hit in hits[:-15]} == tagged
    assert labels_of(hits[-15:], old) == ["night"] * 15


def test_all_words_count_and_a_tag_may_have_two(model, old):
    counts = old.modes["tags"].counts.toarray()[:, [TAGS.index("beach"), TAGS.index("new york")]]
    both = {old.ids[row] for row in np.flatnonzero(counts.all(axis=1))}
    assert {hit.id for hit in model.search("a beach in New York", top=len(both))} == both


def test_an_example_finds_its_kind_but_not_itself(model, old, new):
    hits = model.search(like=old.ids[0])
    assert old.ids[0] not in [hit.id for hit in hits]
    assert labels_of(hits, old) == [old.labels[0]] * 10
    assert labels_of(model.search(like=old.ids[0], within=new), new) == [old.labels[0]] * 10
    assert labels_of(model.search(like=new.take([0])), old) == [new.labels[0]] * 10


def test_words_and_an_example_narrow_each_other(model, old):
    hits = model.search("new york", like=old.ids[0], top=4)
    rows = [old.ids.index(hit.id) for hit in hits]
    assert old.modes["tags"].counts.toarray()[rows, TAGS.index("new york")].all()
    assert labels_of(hits, old) == [old.labels[0]] * 4


def test_an_unknown_word_gets_near_spellings(model):
    with pytest.raises(tg.InputError, match=r"'forrest'.*'forest'"):
        model.search("forrest")
    with pytest.warns(UserWarning, match="'forrest'.*other words"):
        assert model.search("forrest night") == model.search("night")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"query": " "}, "nothing to search for"),
        ({"query": "the"}, "only stop words"),
        ({"query": ["sky"]}, "one string"),
        ({"like": "foto12"}, "neither.*'photo12'"),
        ({"like": 3}, "Give an id"),
        ({"query": "sky", "top": 0}, "top"),
    ],
)
def test_bad_queries_are_refused(model, given, message):
    with pytest.raises(tg.InputError, match=message):
        model.search(**given)


def test_copies_share_a_group_and_a_hit(model, new):
    items = new.take(np.repeat(np.arange(40), 3))
    look = items.modes["look"]
    shaken = look.vectors + np.random.default_rng(0).normal(0, 0.1, look.vectors.shape)
    modes = {"look": replace(look, vectors=shaken.astype(np.float32))}
    items = replace(items, ids=tuple(f"{n // 3} {n % 3}" for n in range(120)), modes=modes)
    assert model.near_duplicates(items).tolist() == np.repeat(np.arange(40), 3).tolist()
    hits = model.search("sky", within=items, top=30)
    assert len(hits) == 30
    for hit in hits:
        assert [id.split()[0] for id in hit.duplicates] == [hit.id.split()[0]] * 2
    assert len(model.search("sky", within=items, top=999, collapse=False)) == 120


def test_items_that_are_alike_or_have_equal_tags_are_no_copies(model, old):
    assert len(set(model.near_duplicates())) == len(old)
    assert len(set(model.near_duplicates(old.take([0, 0]).without(["look"])))) == 2


@pytest.mark.parametrize("width", [1, 3])
def test_narrow_vectors_that_point_one_way_are_no_copies(width):
    vectors = np.random.default_rng(0).normal(size=(300, width))
    groups = tg.HSymCorrLDA(n_chains=1, max_iter=0).fit({"place": vectors}).near_duplicates()
    assert len(set(groups)) == 300
