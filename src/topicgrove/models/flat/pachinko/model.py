"""PAM: a flat mixture under a layer of super-topics, and how it is fitted and read back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.relations import LayeredTopic
from topicgrove.data.topics import TopicList
from topicgrove.models import checks
from topicgrove.models.bags import check_tokens, token_bags
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat.mixture import FlatMixture
from topicgrove.models.flat.model import mixture_from
from topicgrove.models.flat_sampler.settings import Settings
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

MAX_SUPERS = 256
_LEAST_LINK = 0.01  # Of a super-topic, for a sub-topic to be listed under it.


class Layers(NamedTuple):
    """What PAM adds to a flat model. A token's flag is its super-topic."""

    root: Doubles  # [super-topic]: the Dirichlet of an item's super-topics.
    supers: Doubles  # [super-topic, topic]: that of each one's sub-topics.


@dataclass(frozen=True, eq=False)
class LayeredMixture(FlatMixture):
    layers: Sequence[Layers]  # [chain]

    def _read_batch(self, bags: list[csr_array], chain: int) -> tuple[Floats, Doubles]:
        from topicgrove.models.flat.pachinko.kernels import (  # Loads Numba.
            make_scratch,
            read_layers,
        )

        [bag], phi, layers = bags, self._phis[chain], self.layers[chain]
        out, scores = np.empty((bag.shape[0], phi.shape[1]), np.float32), np.empty(bag.shape[0])
        starts, words, times = (
            part.astype(np.int32) for part in (bag.indptr, bag.indices, bag.data)
        )
        read_layers(starts, words, times, phi, layers.root, make_scratch(layers), out, scores)
        return (out / out.sum(axis=1, keepdims=True))[:, None, : self.n_topics], scores

    @property
    def super_components(self) -> Doubles:
        """Super-topics × topics: the expected share of each topic."""
        supers = self.layers[0].supers
        return supers / supers.sum(axis=1, keepdims=True)

    def extend(self, topics: TopicList, proportions: Callable, settings: Params) -> TopicList:
        shares, root = self.super_components, self.layers[0].root

        def supers(topic: int) -> list[tuple[int, float, float]]:
            own = shares[:, topic]
            order = np.argsort(-own * root, kind="stable").tolist()
            kept = [at for at in order if at == order[0] or own[at] >= _LEAST_LINK]
            return [(at, float(root[at] / root.sum()), float(own[at])) for at in kept]

        layered = (LayeredTopic(**vars(topic), supers=supers(topic.id)) for topic in topics)
        return TopicList(layered, topics.mode)

    def to_state(self) -> dict[str, Any]:
        return {**super().to_state(), "layers": [each._asdict() for each in self.layers]}


class Family(ModelFamily):
    def check(self, params: Params) -> tuple[Settings, int, int]:
        """Return the settings, the number of super-topics, and the sweeps of the starting LDA."""
        settings = Settings.check(params)
        given = checks.filled(params, {"start_iter": min(2 * settings.max_iter, 90)})
        n_supers = checks.whole("n_supers", given["n_supers"], 1, MAX_SUPERS)
        return settings, n_supers, checks.whole("start_iter", given["start_iter"], 0, 10**6)

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.models.flat.pachinko.fitting import sample_layers  # Loads Numba.

        check_tokens(items, self.entry.name)
        (settings, n_supers, start), bags = self.check(params), token_bags(items, merged=True)
        priors, [counts] = settings.priors(items.source, bags), bags.values()

        def mixture(chains: list[tuple[TopicTable, Layers]]) -> LayeredMixture:
            tables, layers = zip(*chains, strict=True)
            return LayeredMixture(items, True, tables, priors.coupling, layers)

        chains, history = sample_layers(counts, priors, settings, (n_supers, start), run, mixture)
        resolved = {"eta": float(chains[0][0].eta[0]), "n_supers": n_supers, "start_iter": start}
        return Fit(mixture(chains), vars(settings) | resolved, history)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> LayeredMixture:
        flat = mixture_from(state, items, n_topics, True)
        parts, layers = state.sections("layers"), []
        state.require(len(parts) == len(flat.tables), "layers", "must be one for each chain")
        for part in parts:
            root = part.array("root", np.float64, (None,), *PRIOR_RANGE)
            part.require(1 <= len(root) <= MAX_SUPERS, "root", "has too few or too many entries")
            shape = (len(root), n_topics)
            layers.append(Layers(root, part.array("supers", np.float64, shape, *PRIOR_RANGE)))
        return LayeredMixture(items, True, flat.tables, flat.coupling, layers)
