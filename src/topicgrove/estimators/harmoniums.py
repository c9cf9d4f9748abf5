"""The harmonium, the family of harmoniums and the hierarchical one, as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from topicgrove.data.collection import Collection, all_labels
from topicgrove.errors import InputError
from topicgrove.estimators.base import entry_of
from topicgrove.estimators.items import ListEstimator
from topicgrove.models.checks import Auto
from topicgrove.models.registry import Trait
from topicgrove.readers.memory import as_collection

Method = Literal["contrastive-divergence", "mean-field"]


class HarmoniumEstimator(ListEstimator):
    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        method: Method = "contrastive-divergence",
        learning_rate: float | Auto = "auto",
        weight_decay: float | Auto = "auto",
        vector_scale: float | Auto = "auto",
        max_count: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    def _collect(self, X: Any, y: Any) -> Collection:
        learns_labels = Trait.LEARNS_LABELS in entry_of(self).traits
        return _with_labels(X, y) if y is not None and learns_labels else as_collection(X)


class Harmonium(HarmoniumEstimator):
    """A harmonium with a wing for each mode: binomial for counts, and Gaussian for vectors.

    "auto" leaves a setting to the model or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : int or "auto"
        The number of topics, or hidden units. "auto" is one for 20 items, from 5 to 200.
    method : "contrastive-divergence" or "mean-field", default="contrastive-divergence"
    learning_rate : float or "auto"
        Adam's step, which falls to 0 over the second half of `max_iter`.
    weight_decay : float or "auto"
        The penalty on the weights of counts and labels.
    vector_scale : float or "auto"
        The root mean variance that a vector's components are given.
    max_count : int or "auto"
        N, above which a word's count is cut. "auto" cuts one count in a hundred.
    max_iter, tol : int, float or "auto"
        Stop after so many passes over the items, or when five raise the log probability of the
        reconstructions by less than this share. "auto" runs about a thousand steps.
    n_jobs : int or None
        Threads; -1 is all cores. The result does not depend on them.
    random_state : int, RandomState or None
        The seed.
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Attributes
    ----------
    components_ : ndarray of shape (n_topics, n_columns)
        The weights, with a column for each word and each principal component of a mode of vectors.

    Notes
    -----
    `score` is the mean log probability of an item given its own topics, which favours more topics.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University, slides 33–45 and
    68–75.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.Harmonium(2).fit_transform(texts).shape
    (20, 2)
    """

    _name = "harmonium"


class HierarchicalHarmonium(HarmoniumEstimator):
    """A harmonium with a further wing of labels, of which an item may have several.

    Its topics are common to all classes, and each lists its mean strength in them. The parameters
    are those of `Harmonium`.

    Notes
    -----
    `score` is the mean log probability of an item given its own topics, which favours more topics.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University, slides 33–45 and
    68–75.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> sorted(tg.HierarchicalHarmonium(2).fit(texts, ["beach", "alps"] * 10).class_relations_)
    ['alps', 'beach']
    """

    _name = "hierarchical-harmonium"

    @property
    def class_relations_(self) -> dict[str, dict[str, float]]:
        """For each two classes, the cosine of their mean strengths of the topics."""
        from topicgrove.explorer.relations import class_map

        labels, cosines = class_map(self.topics_)
        rows = (dict(zip(labels, row, strict=True)) for row in cosines.tolist())
        return dict(zip(labels, rows, strict=True))


class HarmoniumFamily(HarmoniumEstimator):
    """A harmonium for each class, which gives the class its own sub-topics.

    Parameters
    ----------
    n_components : int or "auto"
        The number of sub-topics in each class; "auto" is one for 20 of its items, from 2 to 5. The
        other parameters are those of `Harmonium`.

    Notes
    -----
    `score` is the mean of the items' approximate log likelihoods.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University, slides 33–45 and
    68–75.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.HarmoniumFamily(2).fit(texts, ["beach", "alps"] * 10).n_topics_
    4
    """

    _name = "harmonium-family"


def _with_labels(X: Any, y: Any) -> Collection:
    items = as_collection(X)
    given = list(y) if np.iterable(y) and not isinstance(y, str) else [y]
    if len(given) != len(items) or getattr(y, "ndim", 1) != 1:
        raise InputError(
            f"y must have one entry for each of the {len(items):,} items. "
            "Give a label, a list of labels, or None for each."
        )
    lists = (
        each if isinstance(each, list | tuple | set | np.ndarray) else [each] for each in given
    )
    texts = ([str(v) for v in each if str(v) not in ("None", "nan", "<NA>", "")] for each in lists)
    return replace(items, labels=tuple(all_labels([each]) for each in texts))
