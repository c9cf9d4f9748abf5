"""Names, for trees whose paths are given."""

from dataclasses import replace

import numpy as np
import pytest
from concept_photos import library, picture, tagged

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.models.naming.names import name_topics

# Animals, food and the rest, with a leaf for each subject.
PATHS = np.repeat([[0, top, 4 + at] for at, top in enumerate([1, 1, 1, 2, 2, 2, 3, 3])], 12, axis=0)
TIGERS, DOGS = 4, 6


def names_of(items, paths=PATHS, **options):
    names = name_topics(
        items, Taxonomy.from_paths(np.asarray(paths)), np.ones(len(items)), **options
    )
    return [name.split(", ") for name in names]


def test_names_are_general_above_and_specific_below():
    names = names_of(library())
    assert [names[1][0], names[2][0]] == ["animal", "food"]
    leaves = ["tiger", "elephant", "dog", "pizza", "sushi", "banana", "beach", "receipt"]
    assert [words[0] for words in names[4:]] == leaves


def test_people_are_not_listed_under_animals_alone():
    shown = ["tiger"] * 7 + ["elephant"] * 7 + ["woman"] * 3 + ["man"] * 3 + ["pizza"] * 20
    vectors = np.array([picture(word, seed=row) for row, word in enumerate(shown)])
    items = tg.Collection(tuple(map(str, range(40))), {"v": VectorMode(vectors, "siglip2")})
    names = names_of(items, [[0, 1 + row // 20, 3 + row // 10] for row in range(40)])
    assert names[1][:2] == ["animal", "people"]


def test_a_name_does_not_say_one_thing_twice():
    concepts = load_concepts()
    for words in names_of(library())[1:]:
        found = [concepts.positions[word] for word in words]
        assert not np.triu(concepts.is_a[np.ix_(found, found)], 1).any()
    items = tagged(library(), {f"dog-{at}": ["dog", "dogs", "doggy", "rex"] for at in range(12)})
    for each in (items, replace(items, modes={"tags": items.modes["tags"]})):
        words = set(names_of(each, PATHS[:, ::2] - [0, 3])[DOGS - 3])
        assert (len(words & {"dog", "dogs", "doggy"}), "rex" in words) == (1, True)


def test_topics_of_one_subject_differ_from_their_siblings_and_ancestors():
    items = library().take(np.arange(12))
    names = names_of(items, [[0, 1, 2, 3 + row % 4] for row in range(12)])
    assert len(set(map(frozenset, names))) == 7


def test_keywords_win_only_where_enough_photos_have_them():
    tags = {f"dog-{at}": ["rex"] for at in range(6)} | {"tiger-0": ["zoo trip"]}
    items = tagged(library(), tags)
    names = names_of(items)
    assert names[DOGS][:2] == ["rex", "dog"]
    assert "zoo trip" not in names[TIGERS]
    assert "zoo trip" not in names_of(replace(items, modes={"tags": items.modes["tags"]}))[TIGERS]


def test_a_keyword_that_every_photo_has_names_nothing():
    items = library()
    names = names_of(tagged(items, dict.fromkeys(items.ids, ("imported",))))
    assert names == names_of(items)


def test_new_topics_leave_the_old_names_alone_and_avoid_them():
    usual = names_of(library())
    fixed = ["all items", "Mine", "food", "rest", ", ".join(usual[5])]
    names = names_of(library(), fixed=dict(enumerate(fixed)))
    assert [", ".join(words) for words in names[:5]] == fixed
    assert set(names[5]) != set(usual[5])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"labels": ("cats", "cats", "cars", "cars")}, ["cats", "cars"]),
        (
            {"pictures": ("2021/2021-08-10 Cornwall/a.jpg",) * 2 + ("2022/2022-05/b.jpg",) * 2},
            ["2021-08-10 Cornwall", "2022-05"],
        ),
        (
            {"times": ("2020-01-02T10:00:00", "2020-01-02T11:00:00", "2019-03-01", "2023-11-30")},
            ["2020-01-02", "2019-03 to 2023-11"],
        ),
        ({"labels": ("all",) * 4}, ["like a", "like c"]),
    ],
)
def test_without_words_labels_folders_and_dates_come_before_a_file(fields, expected):
    items = tg.Collection(tuple("abcd"), {}, **fields)
    assert names_of(items, [[0, 1], [0, 1], [0, 2], [0, 2]])[1:] == [[name] for name in expected]


def test_a_list_of_topics_is_named_by_concepts_too():
    model = tg.GMLDA(8).fit(library())
    assert {"tiger", "pizza"} <= {word for t in model.topics_ for word in t.name.split(", ")}


@pytest.mark.parametrize("tags", [False, True])
def test_diverse_vectors_do_not_collapse_into_one_leaf(tags):
    random = np.random.default_rng(0)
    groups = np.arange(400) % 25
    vectors = 0.45 * random.normal(size=(25, 200))[groups] + random.normal(size=(400, 200))
    words = {"tags": [[f"t{group}"] * (row < 50) for row, group in enumerate(groups)]}
    model = tg.HSymCorrLDA(n_chains=1).fit({"vectors": vectors, **(words if tags else {})})
    assert np.bincount(model.paths_[:, -1]).max() < 60
    assert model.info()["settings"]["mode_weights"]["vectors"] > 0.5
