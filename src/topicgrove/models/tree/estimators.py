"""The three trees, as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.topics import Placement, TopicTree, WordTopic
from topicgrove.features.growing import grow_features
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.checks import Auto
from topicgrove.models.naming.names import name_topics
from topicgrove.models.naming.trees import describe, warn_if_degenerate
from topicgrove.models.tree.exploring import TreeExploring
from topicgrove.models.tree.forest import Forest
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.stored import FittedTree, tree_from, tree_state
from topicgrove.readers.memory import as_collection
from topicgrove.storage.section import Section
from topicgrove.storage.tables import Results
from topicgrove.training.loop import Record
from topicgrove.training.run import Run


class _TreeEstimator(TreeExploring):
    _keeps_checkpoints = _sweeps_on_cluster = True
    _merges_modes: ClassVar[bool] = False
    _tree: TopicTree | None  # Made on first use.

    @property
    def paths_(self) -> NDArray[np.int32]:
        """Fitted items × levels of topic ids: each item's likeliest path."""
        self._check_fitted()
        return self._fitted.paths.copy()

    @property
    def tree_(self) -> TopicTree:
        """The topics, with their names, sizes and commonest words."""
        self._check_fitted()
        if self._tree is None:
            self._tree = describe(self.items_, self._fitted.paths, self._fitted.names)
        return self._tree

    @property
    def topics_(self) -> TopicTree:
        """The same as `tree_`, by the name that every model has for its topics."""
        return self.tree_

    @property
    def n_topics_(self) -> int:
        """Their ids run from 0 to one less than this."""
        self._check_fitted()
        return len(self._fitted.names)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add items to the fitted tree, or fit one if there is none.

        Topics keep their ids and names, and fitted items their paths. New words join the
        vocabularies, new subjects open new branches, and items that the model has are skipped.
        A call that fails leaves the estimator as it was.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        from topicgrove.models.tree.growing import add_items  # Only a fit needs Numba.

        self._check_settings()
        settings = self._fitted_settings()
        with self._working() as n_jobs:
            later = as_collection(X, like=self.items_)
            featurizer, items = grow_features(self._featurizer, self.items_, later, n_jobs=n_jobs)
            if len(items) == len(self.items_):  # Still, pictures may have moved.
                self.items_, forest = items, replace(self._fitted.forest, items=items)
                self._keep(self._fitted._replace(forest=forest))
                return self
            run = Run(self._seed(), n_jobs)
            fitted, history = add_items(self._fitted, items, self._bags(items), settings, run)
        self.items_, self._featurizer = items, featurizer
        self._keep(fitted)
        return self._finish([*self.history_, *history])

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Items × topics: the probability that an item's path passes through a topic.

        Column `i` is the topic with id `i`, so the columns of one level sum to 1.
        """
        items = self._featurised(X)
        return self._fitted.forest.memberships(items)

    def place(self, X: Any = None, *, top: int = 3) -> Results[Placement]:
        """Each item's `top` likeliest paths. Without `X`, the fitted items'."""
        top, items = checks.whole("top", top, 1, 10**6), self._featurised(X)
        paths, probabilities = self._fitted.forest.likeliest(items, top)
        ranked = (
            [(tuple(path), chance) for path, chance in zip(*pair, strict=True)]
            for pair in zip(paths.tolist(), probabilities.tolist(), strict=True)
        )
        return Results(
            Placement(id, *best, informed, others)
            for id, informed, (best, *others) in zip(
                items.ids, items.informed.tolist(), ranked, strict=True
            )
        )

    def word_topics(self, X: Any = None, *, mode: str | None = None) -> list[list[WordTopic]]:
        """For each item, the topic on its likeliest path that best explains each of its words."""
        items = self._featurised(X)
        name, forest = self._word_mode(mode), self._fitted.forest
        tokens, results = items.token_modes[name], []
        for row, [path] in enumerate(forest.likeliest(items)[0].tolist()):
            words = tokens.counts.indices[slice(*tokens.counts.indptr[row : row + 2])]
            chances = forest.word_levels(name, words, path[-1])
            results.append(
                [
                    WordTopic(tokens.vocabulary[word], path[levels.argmax()], float(levels.max()))
                    for word, levels in zip(words, chances, strict=True)
                ]
            )
        return results

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of an item's known tokens and vectors, over all chains."""
        items = self._featurised(X)
        return float(self._fitted.forest.log_probabilities(items).mean())

    def _set_name(self, topic: int, name: str) -> None:
        names = list(self._fitted.names)
        names[topic] = name
        self._keep(self._fitted._replace(names=names))

    def _paths(self) -> NDArray[np.int32]:
        return self._fitted.paths

    def _bags(self, items: Collection) -> dict[str, csr_array]:
        return token_bags(items, self._merges_modes)

    def _check_settings(self) -> None:
        super()._check_settings()
        Settings.check(self.get_params())

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        from topicgrove.models.tree.fitting import grow_forest  # Only a fit needs Numba.

        settings = Settings.check(self.get_params())
        forest, pivot, history = grow_forest(items, self._bags(items), settings, run)
        ranked, chances = forest.likeliest(items)
        (forest, paths), certainty = forest.numbered(ranked[:, 0]), chances[:, 0]
        warn_if_degenerate(items.source, paths)

        weights = {name: bag.weight for name, bag in forest.bags.items()}
        resolved = asdict(settings) | {
            "mode_weights": weights | {name: c.weight for name, c in forest.clouds.items()},
            "mode_masses": {name: bag.mass for name, bag in forest.bags.items()},
            "pivot": pivot,
            "random_state": run.seed,
        }
        names = name_topics(items, paths, certainty)
        self._keep(FittedTree(forest, paths, names, self._own(resolved)))
        return history

    def _fitted_settings(self) -> Settings:
        """Those of the fit, but for when to stop."""
        given, bags = self.get_params(), self._fitted.forest.bags
        fixed = {
            "depth": self._fitted.paths.shape[1],
            "mode_weights": {name: bag.weight for name, bag in bags.items()},
            "mode_masses": {name: bag.mass for name, bag in bags.items()},
        }
        stop = {name: given[name] for name in ("max_iter", "tol")}
        return Settings.check(given | self._fitted.settings | fixed | stop)

    def _mixture(self) -> Forest:
        return self._fitted.forest

    def _keep(self, fitted: FittedTree) -> None:
        self._fitted = fitted
        self._tree = None

    def _fitted_state(self) -> dict[str, Any]:
        return tree_state(self._fitted)

    def _restore(self, fitted: Section) -> None:
        self._keep(tree_from(fitted, self.items_, self._bags(self.items_)))

    def _facts(self) -> dict[str, Any]:
        sizes = [len(np.unique(level)) for level in self._fitted.paths.T]
        return {"settings": dict(self._fitted.settings), "topics_per_level": sizes}


class HSymCorrLDA(_TreeEstimator):
    """A tree of topics from any number of modes, in which each token chooses the mode it follows.

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    depth : levels, with the root.
    detail : under 1 for a coarser tree, over 1 for a finer one.
    preset : "paper" for the paper's sampler and settings.
    max_iter, tol : stop after so many sweeps, or when ten sweeps raise the log likelihood by less
        than this share. With `tol=0` every sweep runs.
    n_chains : the first chain gives the tree, and predictions average all.
    mode_weights : the power of each mode's likelihood in the choice of a path.
    mode_masses : λ, the prior's pseudo-tokens in each node and mode.
    alpha : α, the prior on an item's shares of the levels; one number or one per level.
    gamma : γ, the readiness to open a node; one number or one per level below the root.
    omega : ω, the prior on an item's shares of the pivots.
    sampler : "blocked", or the paper's "serial".
    start : "ward" clusters the items first; "sequential" seats them one after another.
    n_jobs : threads. The result does not depend on them.
    random_state : the seed.
    verbose : whether to show progress; "auto" does on a terminal.
    """

    _name = "h-symcorr-lda"

    def __init__(
        self,
        *,
        depth: int = 4,
        detail: float = 1.0,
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


class HLDA(_TreeEstimator):
    """A tree of topics over one bag of words. Several modes are merged into one, called "all".

    The parameters are those of `HSymCorrLDA`, but for `omega`.
    """

    _name = "hlda"
    _merges_modes = True

    def __init__(
        self,
        *,
        depth: int = 4,
        detail: float = 1.0,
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


class HCorrLDA(_TreeEstimator):
    """A tree of topics in which the other modes take their levels from the tokens of one.

    `pivot` names that mode; "auto" takes the one with the most tokens. The other parameters are
    those of `HSymCorrLDA`, but for `omega`.
    """

    _name = "h-corr-lda"

    def __init__(
        self,
        *,
        pivot: str = "auto",
        depth: int = 4,
        detail: float = 1.0,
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
