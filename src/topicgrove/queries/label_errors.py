"""Find the labels that a classifier, trained without their items, does not believe."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.numerics.projection import Points

Classes = NDArray[np.intp]

_STRENGTH = 8.0  # The inverse of the penalty, for points of unit length.
_FOLDS, _FEW_FOLDS, _MUCH_WORK = 10, 3, 1_000_000  # The last is in items × classes.
_MOST_TRAINING = 30_000
_DOUBT = 0.5  # Of 1 / classes: the probability at which a label counts half in training.
_SUSPECT = 0.25  # Of the same: that at which it is as likely wrong as right.
_CONFUSION = 0.5


class Verdicts(NamedTuple):
    scores: NDArray[np.float64]  # [item]: from 0 to 1, and high for a wrong label.
    predicted: Classes


def judge_labels(points: Points, classes: Classes) -> Verdicts:
    """Cross-validate a logistic regression twice, the second time with less weight on the labels
    that the first doubted. A label that is often confused with the likely ones is excused."""
    n_classes, rows = classes.max() + 1, np.arange(len(classes))
    n_folds = _FOLDS if len(classes) * n_classes <= _MUCH_WORK else _FEW_FOLDS
    with progress.task("Checking the labels"):
        own = _held_out(points, classes, np.ones(len(rows)), min(5, n_folds))[rows, classes]
        weights = own / (own + _DOUBT / n_classes)
        chances = _held_out(points, classes, weights, n_folds)
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, classes, chances * weights[:, None])
    confusion /= confusion.sum(axis=1, keepdims=True) + 1e-30
    confused = np.einsum("ij,ji->i", chances, confusion.astype(np.float32)[:, classes])
    belief = (chances[rows, classes] + _CONFUSION * confused) / (1 + _CONFUSION)
    return Verdicts(1 / (1 + np.square(belief * n_classes / _SUSPECT)), chances.argmax(axis=1))


def _held_out(points: Points, classes: Classes, weights: np.ndarray, n_folds: int) -> Points:
    """Return items × classes of probabilities. Each class is dealt out evenly over the folds."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    shuffled = np.random.default_rng(0).permutation(len(classes))
    folds = np.empty(len(classes), np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
        np.arange(len(classes)) % n_folds
    )
    chances = np.zeros((len(classes), classes.max() + 1), np.float32)
    for fold in np.unique(folds):
        train, test = (
            shuffled[folds[shuffled] != fold][:_MOST_TRAINING],
            np.flatnonzero(folds == fold),
        )
        model = LogisticRegression(C=_STRENGTH * max(1, 2000 / len(train)) ** 0.5, max_iter=60)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(points[train], classes[train], weights[train] + 1e-6)
        chances[np.ix_(test, model.classes_)] = model.predict_proba(points[test])
    return chances
