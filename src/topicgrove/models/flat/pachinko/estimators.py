"""PAM, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.relations import LayeredTopic
from topicgrove.data.topics import TopicList
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.checks import PRIOR_RANGE, Auto
from topicgrove.models.flat.estimators import FlatEstimator
from topicgrove.models.flat.mixture import FlatMixture
from topicgrove.models.flat.pachinko.state import Layers
from topicgrove.models.flat_sampler.state import Doubles, Floats
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

MAX_SUPERS = 256
_LEAST_LINK = 0.01  # Of a super-topic, for a sub-topic to be listed under it.


@dataclass(frozen=True, eq=False)
class LayeredMixture(FlatMixture):
    layers: Sequence[Layers]  # [chain]

    def _read_batch(self, bags: list[csr_array], chain: int) -> tuple[Floats, Doubles]:
        from topicgrove.models.flat.pachinko.kernels import make_room, read_layers  # Loads Numba.

        [bag], phi, layers = bags, self._phis[chain], self.layers[chain]
        out, scores = np.empty((bag.shape[0], phi.shape[1]), np.float32), np.empty(bag.shape[0])
        starts, words, times = (
            part.astype(np.int32) for part in (bag.indptr, bag.indices, bag.data)
        )
        read_layers(starts, words, times, phi, layers.root, make_room(layers), out, scores)
        return (out / out.sum(axis=1, keepdims=True))[:, None, : self._n_topics], scores


class PAM(FlatEstimator):
    """Pachinko allocation: an item mixes super-topics, and each of those mixes the shared topics.

    `n_supers` is the number of super-topics, and `start_iter` the sweeps of the LDA that gives the
    first topics: "auto" is twice `max_iter`, up to 90. The other parameters are those of `LDA`.
    `preset` sets η and the stop as there, but the layers' priors are always learned.
    """

    _name = "pam"
    _merges_modes = True
    _fitted: LayeredMixture

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        n_supers: int = 5,
        eta: float | Auto = "auto",
        start_iter: int | Auto = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    @property
    def super_components_(self) -> NDArray[np.float64]:
        """Super-topics × topics: the expected share of each topic."""
        self._check_fitted()
        supers = self._fitted.layers[0].supers
        return supers / supers.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of an item's tokens, under the proportions that they give it."""
        return super().score(X)

    def _describe(self) -> TopicList:
        topics, shares = super()._describe(), self.super_components_
        root = self._fitted.layers[0].root

        def supers(topic: int) -> list[tuple[int, float, float]]:
            own = shares[:, topic]
            order = np.argsort(-own * root, kind="stable").tolist()
            kept = [at for at in order if at == order[0] or own[at] >= _LEAST_LINK]
            return [(at, float(root[at] / root.sum()), float(own[at])) for at in kept]

        return TopicList(
            (LayeredTopic(**vars(t), supers=supers(t.id)) for t in topics), topics.mode
        )

    def _sizes(self) -> tuple[int, int]:
        usual = {"start_iter": min(2 * self._settings().max_iter, 90)}
        given = checks.filled(self.get_params(), usual)
        n_supers = checks.whole("n_supers", given["n_supers"], 1, MAX_SUPERS)
        return n_supers, checks.whole("start_iter", given["start_iter"], 0, 10**6)

    def _check_settings(self) -> None:
        super()._check_settings()
        self._sizes()

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        from topicgrove.models.flat.pachinko.fitting import sample_layers  # Loads Numba.

        self._check_vectors(items)
        settings, sizes, bags = self._settings(), self._sizes(), token_bags(items, merged=True)
        priors, [counts] = settings.priors(items.source, bags), bags.values()

        def mixture(chains: list[tuple[TopicTable, Layers]]) -> LayeredMixture:
            tables, layers = zip(*chains, strict=True)
            return LayeredMixture(items, True, tables, priors.coupling, layers)

        chains, history = sample_layers(counts, priors, settings, sizes, run, mixture)
        resolved = vars(settings) | {"eta": float(chains[0][0].eta[0]), "random_state": run.seed}
        resolved["n_supers"], resolved["start_iter"] = sizes
        self._keep(mixture(chains), settings.n_components, resolved)
        return history

    def _learned_state(self) -> dict[str, Any]:
        layers = [each._asdict() for each in self._fitted.layers]
        return {**super()._learned_state(), "layers": layers}

    def _learned_from(self, fitted: Section, n_topics: int) -> LayeredMixture:
        flat, parts, layers = super()._learned_from(fitted, n_topics), fitted.sections("layers"), []
        assert isinstance(flat, FlatMixture)
        fitted.require(len(parts) == len(flat.tables), "layers", "must be one for each chain")
        for part in parts:
            root = part.array("root", np.float64, (None,), *PRIOR_RANGE)
            part.require(1 <= len(root) <= MAX_SUPERS, "root", "has too few or too many entries")
            shape = (len(root), n_topics)
            layers.append(Layers(root, part.array("supers", np.float64, shape, *PRIOR_RANGE)))
        return LayeredMixture(flat.items, True, flat.tables, flat.coupling, layers)
