"""An item on several paths, and only children."""

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.data.topics import Topic, TopicTree, with_names

SUBJECTS = ["dog fur paw bark tail", "beach sand wave sun shell", "train rail steam smoke coal"]


def items_of(kind, blends):
    """Each row of `blends` has an item's parts of the three subjects."""
    random = np.random.default_rng(len(blends))
    if kind == "vectors":
        return {"v": 12 * np.array(blends) @ np.eye(3, 24) + random.normal(size=(len(blends), 24))}
    words = [subject.split() for subject in SUBJECTS]
    parts = (
        [random.choice(w, round(20 * x)) for w, x in zip(words, b, strict=True)] for b in blends
    )
    return [" ".join(np.concatenate(each)) for each in parts]


@pytest.mark.parametrize("kind", ["words", "vectors"])
def test_an_item_of_two_subjects_has_shares_of_both_leaves(kind):
    model = tg.HSymCorrLDA().fit(items_of(kind, np.repeat(np.eye(3), 50, axis=0)))
    dog, beach, train = model.paths_[::50, -1]
    both, plain = model.place(items_of(kind, [[0.7, 0.3, 0], [0, 0, 1]]), mixture=True)
    assert [leaf for leaf, _ in both.mixture] == [dog, beach]
    assert [share for _, share in both.mixture] == pytest.approx([0.7, 0.3], abs=0.12)
    assert plain.mixture == [(train, 1.0)]
    assert not hasattr(model.place()[0], "mixture")


@pytest.mark.parametrize("kind", ["words", "vectors"])
def test_a_topic_lists_the_items_that_are_also_in_it(kind):
    model = tg.HSymCorrLDA().fit(
        items_of(kind, [*np.repeat(np.eye(3), 50, axis=0), [0.65, 0.35, 0]])
    )
    dog, beach, train = model.paths_[:150:50, 1].tolist()
    listed = {
        topic: [item.id for item in model.list_items(topic, also=True)]
        for topic in (dog, beach, train)
    }
    assert listed[beach] == [item.id for item in model.list_items(beach)] + ["150"]
    assert listed[dog].count("150") == 1
    assert "150" not in listed[train]
    with pytest.raises(tg.InputError, match="Give the topic too"):
        model.list_items(also=True)


def test_the_text_passes_over_an_only_child_unless_a_person_named_it():
    shape = [
        (None, 0, 9),
        (0, 1, 5),
        (0, 1, 4),
        (1, 2, 5),
        (2, 2, 4),
        (3, 3, 3),
        (3, 3, 2),
        (4, 3, 4),
    ]
    tree = TopicTree(Topic(id, *each, f"t{id}", {}, 0) for id, each in enumerate(shape))
    assert tree.to_text().splitlines() == [
        "#0 t0 (9)",
        "├─ #1 t1 (5)",
        "│  ├─ #5 t5 (3)",
        "│  └─ #6 t6 (2)",
        "└─ #2 t2 (4)",
    ]
    assert len(list(tree)) == 8
    assert with_names(tree, {7: "Mine"}).to_text().endswith("(4)\n   └─ #7 Mine (4)")
