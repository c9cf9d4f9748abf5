"""The three trees, as scikit-learn estimators."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.changes import Change
from topicgrove.data.collection import Collection
from topicgrove.data.guide import GuideLike
from topicgrove.data.topics import MixedPlacement, Placement, TopicTree, WordTopic
from topicgrove.estimators.base import index_of
from topicgrove.estimators.items import ItemEstimator
from topicgrove.estimators.pivots import SymmetricEstimator
from topicgrove.library import edits
from topicgrove.library.sync import add_items, sync
from topicgrove.models import checks
from topicgrove.models.checks import Auto
from topicgrove.numerics.blocks import ranked_rows
from topicgrove.queries import placement
from topicgrove.readers.memory import as_collection
from topicgrove.storage.tables import Results
from topicgrove.training.run import Run


class TreeEstimator(ItemEstimator):
    """An estimator whose topics are a tree, in which each item has a path."""

    @property
    def paths_(self) -> NDArray[np.int32]:
        """Fitted items × levels of topic ids: each item's path. A short one repeats its leaf."""
        index = index_of(self)
        return (self._posterior if index.is_plain else index.taxonomy).paths.copy()

    @property
    def tree_(self) -> TopicTree:
        """The topics, with their names, sizes and commonest words. It is the same as `topics_`."""
        return self.topics_

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add items to the fitted tree, or fit one if there is none.

        Topics keep their ids and names, and fitted items their paths. New words join the
        vocabularies, and new subjects open new branches. An item that the model has already takes
        its new words. A call that fails leaves the estimator as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        self._check_settings()
        with self._working() as index:
            later, run = as_collection(X, like=self.items_), Run(self._seed(), index.n_jobs)
            self._index = add_items(index, later, self.get_params(), run)
        return self

    def sync(
        self, source: Any = None, *, dry_run: bool = False, force: bool = False, **reading: Any
    ) -> Results[Change]:
        """Bring the model up to date with its source, so that it has exactly the source's items.

        Topics keep their ids, names and edits, and files that have not changed are not opened. A
        call that fails leaves the estimator as it was.

        Parameters
        ----------
        source : path, or what `fit` takes
            By default, what the model was fitted on or last synced with.
        dry_run : bool
            Only list the changes.
        force : bool
            Go on although the source has lost most of the items, as an unmounted disk would.
        **reading
            Keywords of `topicgrove.read`, in place of those of the fit.

        Returns
        -------
        Results of Change
            For each item that was "added", "removed", "moved" or "changed", its `id` and `change`.

        Examples
        --------
        >>> with topicgrove.editing("photos.grove") as model:
        ...     changes = model.sync()
        """
        self._check_settings()
        with self._working() as index:
            run = Run(self._seed(), index.n_jobs)
            self._index, changes = sync(
                index, source, reading, self.get_params(), run, dry_run, force
            )
        return changes

    def split(self, topic: int, into: int = 2) -> Self:
        """Give a leaf so many subtopics, or group an inner topic's children into so many."""
        with self._working() as index:
            return self._edited(edits.split(index, topic, into))

    def move(self, items: Iterable[str | os.PathLike[str]], to: int) -> Self:
        """Put items, given by their ids or files, into a topic. Later items like them follow."""
        with self._working() as index:
            return self._edited(edits.move(index, items, to))

    def attach(self, topic: int, to: int) -> Self:
        """Give a topic, with all below it, another parent."""
        return self._edited(edits.attach(index_of(self), topic, to))

    def new_topic(self, name: str, under: int = 0) -> int:
        """Add an empty topic to `move` items into, and return its id."""
        return self._edited(edits.new(index_of(self), name, under)).edits_[-1].topics[0]

    def place(self, X: Any = None, *, top: int = 3, mixture: bool = False) -> Results[Placement]:
        """Find each item's `top` likeliest paths. Without `X`, place the fitted items.

        Returns
        -------
        Results of Placement
            For each item, its `id`, its `path` of topic ids, its `probability`, and `alternatives`.
            With `mixture`, each also has a `mixture`: the item read as shares of several leaves.
        """
        top, items = checks.whole("top", top, 1, 10**6), self._featurise(X)
        leaves, probabilities = placement.likeliest(index_of(self), items, top)
        paths = index_of(self).taxonomy.lineages[leaves]
        ranked = (
            [(tuple(dict.fromkeys(path)), chance) for path, chance in zip(*pair, strict=True)]
            for pair in zip(paths.tolist(), probabilities.tolist(), strict=True)
        )
        placed = (
            Placement(id, *best, informed, others)
            for id, informed, (best, *others) in zip(
                items.ids, items.informed.tolist(), ranked, strict=True
            )
        )
        if not mixture:
            return Results(placed)
        mixtures = ranked_rows(placement.mixtures(index_of(self), items))
        pairs = zip(placed, mixtures, strict=True)
        return Results(MixedPlacement(**vars(each), mixture=shares) for each, shares in pairs)

    def word_topics(self, X: Any = None, *, mode: str | None = None) -> list[list[WordTopic]]:
        """Find the topic on an item's likeliest path that best explains each of its words.

        Returns
        -------
        list of list of (word, topic, probability)
            For each item, an entry for each of its distinct words in `mode`.
        """
        items = self._featurise(X)
        name, forest = index_of(self).model.word_mode(mode), self._posterior
        topics = index_of(self).outline.heirs[index_of(self).model.topic_ids].tolist()
        tokens, results = items.token_modes[name], []
        for row, [path] in enumerate(forest.likeliest(items)[0].tolist()):
            words = tokens.counts.indices[slice(*tokens.counts.indptr[row : row + 2])]
            chances = forest.word_levels(name, words, path[-1])
            results.append(
                [
                    WordTopic(
                        tokens.vocabulary[word], topics[path[levels.argmax()]], float(levels.max())
                    )
                    for word, levels in zip(words, chances, strict=True)
                ]
            )
        return results

    def _featurise(self, X: Any) -> Collection:
        with self._working() as index:
            return index.featurise(X)


class HSymCorrLDA(SymmetricEstimator, TreeEstimator):
    """A tree of topics from any number of modes, in which each token chooses the mode it follows.

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    depth : int, default=4
        Levels, with the root.
    detail : float, default=1.0
        Under 1 for a coarser tree, over 1 for a finer one.
    guide : path, list of lines, dict, "keywords" or None
        Your own topics: an outline with `name` or `name: word, word` on each line; a dict from each
        name to its seed words or to a dict of subheadings; or the items' hierarchy of keywords.
    preset : "paper" or None
        "paper" takes the paper's sampler and settings.
    max_iter, tol : int, float or "auto"
        Stop after so many sweeps, or when ten sweeps raise the log likelihood by less than this
        share. With `tol=0` every sweep runs.
    n_chains : int or "auto"
        The first chain gives the tree, and predictions average all.
    mode_weights, mode_masses : float, dict by mode, or "auto"
        The power of a mode's likelihood in the choice of a path; and λ, the prior's pseudo-tokens
        in each node and mode.
    alpha, gamma : float, sequence by level, or "auto"
        α, the prior on an item's shares of the levels; and γ, the readiness to open a node at each
        level below the root.
    omega : float, default=1.0
        ω, the prior on an item's shares of the pivots.
    sampler : "blocked", "serial" or "auto"
        The paper's is "serial".
    start : "ward", "sequential" or "auto"
        "ward" clusters the items first; "sequential" adds them to an empty tree one after another.
    n_jobs : int or None, default=-1
        Threads; -1 is all cores. The result does not depend on them.
    random_state : int, RandomState or None, default=0
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Attributes
    ----------
    tree_, topics_ : TopicTree
        The `n_topics_` topics, with their names, sizes and commonest words.
    paths_ : ndarray of shape (n_items, depth)
        The topic ids on the likeliest path of each of the fitted `items_`.

    Notes
    -----
    `score` is the mean log probability of an item's known tokens and vectors, over all chains.

    References
    ----------
    Shimamawari, Eguchi and Takasu (2016). Bayesian Non-parametric Inference of Multimodal Topic
    Hierarchies.

    Examples
    --------
    >>> import topicgrove as tg
    >>> items = {"text": ["sea sand", "snow ski"] * 10, "tags": [["beach"], ["alps"]] * 10}
    >>> tg.HSymCorrLDA(depth=3).fit(items).paths_.shape
    (20, 3)
    """

    _name = "h-symcorr-lda"

    def __init__(
        self,
        *,
        depth: int = 4,
        detail: float = 1.0,
        guide: GuideLike = None,
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        mode_weights: float | Mapping[str, float] | Auto = "auto",
        mode_masses: float | Mapping[str, float] | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        gamma: float | Sequence[float] | Auto = "auto",
        omega: float = 1.0,
        sampler: Literal["blocked", "serial"] | Auto = "auto",
        start: Literal["ward", "sequential"] | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class HLDA(TreeEstimator):
    """A tree of topics over one bag of words. Several modes are merged into one, called "all".

    The parameters and attributes are those of `HSymCorrLDA`, but for `omega`.

    Notes
    -----
    `score` is the mean log probability of an item's known tokens and vectors, over all chains.

    References
    ----------
    Blei, Griffiths, Jordan and Tenenbaum (2004). Hierarchical topic models and the nested Chinese
    restaurant process. Advances in Neural Information Processing Systems 16.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.HLDA(depth=3).fit(texts).paths_.shape
    (20, 3)
    """

    _name = "hlda"

    def __init__(
        self,
        *,
        depth: int = 4,
        detail: float = 1.0,
        guide: GuideLike = None,
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        mode_weights: float | Mapping[str, float] | Auto = "auto",
        mode_masses: float | Mapping[str, float] | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        gamma: float | Sequence[float] | Auto = "auto",
        sampler: Literal["blocked", "serial"] | Auto = "auto",
        start: Literal["ward", "sequential"] | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class HCorrLDA(TreeEstimator):
    """A tree of topics in which the other modes take their levels from the tokens of one.

    Parameters
    ----------
    pivot : str, default="auto"
        That mode; "auto" takes the one with the most tokens. The other parameters are those of
        `HSymCorrLDA`, but for `omega`.

    Notes
    -----
    `score` is the mean log probability of an item's known tokens and vectors, over all chains.

    References
    ----------
    Shimamawari, Eguchi and Takasu (2016). Bayesian Non-parametric Inference of Multimodal Topic
    Hierarchies.

    Examples
    --------
    >>> import topicgrove as tg
    >>> items = {"text": ["sea sand", "snow ski"] * 10, "tags": [["beach"], ["alps"]] * 10}
    >>> tg.HCorrLDA(pivot="tags", depth=3).fit(items).paths_.shape
    (20, 3)
    """

    _name = "h-corr-lda"

    def __init__(
        self,
        *,
        pivot: str = "auto",
        depth: int = 4,
        detail: float = 1.0,
        guide: GuideLike = None,
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        mode_weights: float | Mapping[str, float] | Auto = "auto",
        mode_masses: float | Mapping[str, float] | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        gamma: float | Sequence[float] | Auto = "auto",
        sampler: Literal["blocked", "serial"] | Auto = "auto",
        start: Literal["ward", "sequential"] | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())
