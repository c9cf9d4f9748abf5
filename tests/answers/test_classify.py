from dataclasses import replace

import numpy as np
import pytest
from answers.albums import THEMES
from sklearn.base import clone

import topicgrove as tg


def accuracy(found, items):
    return np.mean([item.label == label for item, label in zip(found, items.labels, strict=True)])


@pytest.mark.parametrize("blend", [True, False])
@pytest.mark.parametrize(("ignore", "least"), [((), 0.97), ("tags", 0.97), ("look", 0.8)])
def test_labels_are_predicted_with_honest_probabilities(model, new, blend, ignore, least):
    found = model.classify(new, ignore=ignore, blend=blend)
    assert accuracy(found, new) > least
    confidence = np.mean([item.probabilities[item.label] for item in found])
    assert confidence == pytest.approx(accuracy(found, new), abs=0.05)
    for item in found:
        assert sorted(item.probabilities) == sorted(THEMES)
        assert sum(item.probabilities.values()) == pytest.approx(1)


def test_an_item_alone_is_as_in_a_batch(model, new):
    for row, item in enumerate(model.classify(new, ignore="look")[:20]):
        [alone] = model.classify(new.take([row]), ignore="look")
        assert alone.probabilities == pytest.approx(item.probabilities, abs=1e-5)


def test_labels_play_no_part_in_the_tree(model, old, new):
    unlabelled = clone(model).fit(replace(old, labels=None))
    assert np.array_equal(unlabelled.transform(new), model.transform(new))
    with pytest.raises(tg.InputError, match="--label"):
        unlabelled.classify(new)


def test_a_few_labels_are_enough(model, old, new):
    labels = tuple(label if row < 35 else None for row, label in enumerate(old.labels))
    assert accuracy(clone(model).fit(replace(old, labels=labels)).classify(new), new) > 0.9


def test_shuffled_labels_give_no_confidence(model, old, new):
    found = clone(model).fit(replace(old, labels=old.labels[::-1])).classify(new)
    assert np.mean([item.probabilities[item.label] for item in found]) < 0.25
