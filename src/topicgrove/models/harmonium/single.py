"""One harmonium over all items, with or without a wing of labels: how it learns and answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.relations import CommonTopic
from topicgrove.data.topics import TopicList
from topicgrove.models.harmonium import learning
from topicgrove.models.harmonium.completion import stretch
from topicgrove.models.harmonium.inputs import Inputs, by_wings
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.wings import Kind, Visible, Wing
from topicgrove.models.protocols import FlatTopicModel, Params
from topicgrove.models.scorers import Codes, Decoder, regress_labels
from topicgrove.models.strengths import Doubles, positive_shares
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points, Projection
from topicgrove.training.loop import Record, train

_SAMPLE = 2000
WINDOW = 5  # Passes, for the stopping rule.


@dataclass(frozen=True, eq=False)
class Harmoniums(FlatTopicModel):
    """What one harmonium and a family of them share. Both are a `Scorer`."""

    items: Collection
    inputs: Inputs
    networks: Sequence[Network]

    @property
    def n_topics(self) -> int:
        return len(self.networks) * self.networks[0].n_hidden

    @property
    def components(self) -> Points:
        return np.hstack([np.vstack([wing.weights for wing in n.wings]) for n in self.networks])

    @property
    def reads_vectors(self) -> bool:
        return True

    def needs_calibration(self, target: Target) -> bool:
        return False

    def without(self, rows: Positions) -> Self:
        return self

    def to_state(self) -> dict[str, Any]:
        def arrays(wing: Wing) -> dict[str, Any]:
            return {"weights": wing.weights, "bias": wing.bias, "centre": wing.centre}

        return {
            "inputs": [
                {"axes": s.axes, "centre": s.centre} if isinstance(s, Projection) else {"trials": s}
                for s in self.inputs.scales
            ],
            "networks": [
                {"wings": list(map(arrays, n.wings)), "labels": n.labels and arrays(n.labels)}
                for n in self.networks
            ],
        }


class Single(Harmoniums):
    """One network, whose codes are the means of the hidden units."""

    @property
    def network(self) -> Network:
        return self.networks[0]

    def extend(self, topics: TopicList, proportions: Callable, settings: Params) -> TopicList:
        """With a wing of labels, give each topic its mean strength in each class.

        VVᵀ would do for a purely generative fit. Learning to tell the classes apart turns the
        weights of similar ones against each other, so their items' mean strengths stand in.
        """
        if self.network.labels is None:
            return topics
        labels = Target.labels(self.items)
        weights = (labels.truth.T / labels.truth.sum(axis=0)[:, None]) @ self.transform(self.items)
        lists = (
            sorted(zip(labels.names, column, strict=True), key=lambda pair: -pair[1])
            for column in weights.T.tolist()
        )
        pairs = zip(topics, lists, strict=True)
        return TopicList((CommonTopic(**vars(t), labels=each) for t, each in pairs), topics.mode)

    def transform(self, items: Collection, n_jobs: int = 1) -> Doubles:
        with one_thread():
            hidden = self.network.hidden(shown := self.inputs(items))
            for has, rows in by_wings(shown):
                if any(has) and not all(has) and (matrix := self._stretch(tuple(has))) is not None:
                    hidden[rows] = hidden[rows] @ matrix
        return hidden

    def proportions(self, items: Collection, n_jobs: int = 1) -> Doubles:
        return positive_shares(self.transform(items))

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        with one_thread():
            return self.network.reconstruction(self.inputs(items))

    def topic_words(self, mode: str) -> Points:
        wing = self.network.wings[list(self.items.modes).index(mode)]
        return as_shares(added_words(wing, self._strong))

    def codes(self, items: Collection, target: Target) -> Codes:
        return self.transform(items)

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        if target.mode is None:
            return lambda codes: self._labels(codes)[:, columns]
        wing = self.network.wings[list(self.items.modes).index(target.mode)]
        return lambda codes: wing.any_count(wing.field(codes, columns)).astype(np.float32)

    @cached_property
    def _sample(self) -> Collection:
        return self.items.take(np.random.default_rng(0).permutation(len(self.items))[:_SAMPLE])

    @cached_property
    def _stretch(self) -> Callable[[tuple[bool, ...]], Doubles | None]:
        return cache(partial(stretch, self.network, self.inputs(self._sample)))

    @cached_property
    def _strong(self) -> Doubles:
        return np.quantile(self.transform(self._sample), 0.99, axis=0)

    @cached_property
    def _labels(self) -> Decoder:
        if (labels := self.network.labels) is None:
            return regress_labels(self.transform(self.items), Target.labels(self.items))
        return lambda codes: labels.mean(self.network.label_field(codes)).astype(np.float32)

    def __getstate__(self) -> dict[str, object]:
        return {"items": self.items, "inputs": self.inputs, "networks": self.networks}


def added_words(wing: Wing, strengths: Doubles | float) -> Doubles:
    """Words × hidden units: the tokens that each unit adds at this strength."""
    bias = wing.bias[:, None].astype(np.float64)
    return np.maximum(wing.mean(bias + wing.weights * strengths) - wing.mean(bias), 0)


def as_shares(tokens: Doubles) -> Points:
    return ((tokens + 1e-20) / (tokens + 1e-20).sum(axis=0)).astype(np.float32)


def start_network(
    shown: list[Visible], trials: list[int], n_hidden: int, random: np.random.Generator,
    usual: Network | None = None,
) -> Network:  # fmt: skip
    wings = []
    for at, each in enumerate(shown):
        kind: Kind = "binomial" if isinstance(each.rows, csr_array) else "gaussian"
        prior = None if usual is None else usual.wings[at]
        wings.append(learning.start_wing(each, kind, trials[at], n_hidden, random, prior))
    learning.start_gaussian_weights(wings, shown)
    return Network(wings)


def label_kind(target: Target) -> Kind:
    return "choice" if target.is_exclusive else "binomial"


def fit_single(
    items: Collection, labels: Target | None, settings: Settings, seed: int
) -> tuple[Single, list[Record]]:
    with one_thread():
        inputs = Inputs.fit(items, settings.vector_scale, settings.max_count)
        shown, random = inputs(items), np.random.default_rng([seed, 0])
        network, taught = start_network(shown, inputs.trials, settings.n_components, random), shown
        if labels is not None:
            taught = [*shown, Visible(csr_array(labels.truth), labels.known)]
            wing = learning.start_wing(taught[-1], label_kind(labels), 1, network.n_hidden, random)
            network = Network(network.wings, wing)

        def step(learner: learning.Learner, sweep: int) -> tuple[learning.Learner, Record]:
            left = 1 - (sweep - 1) / settings.max_iter
            fit = learner.epoch(np.random.default_rng([seed, sweep]), left)
            return learner, {"log_likelihood": fit}

        learner = learning.Learner(network, taught, settings.recipe)
        _, history = train(
            step,
            learner,
            max_iter=settings.max_iter,
            tol=settings.tol,
            window=WINDOW,
            title="Learning",
        )
        return Single(items, inputs, [learning.pointed(network, shown)]), history
