"""One harmonium over all items, with or without a wing of labels: how it learns and answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.answers.opinion import Codes, Decoder, regress_labels
from topicgrove.answers.targets import Positions, Target
from topicgrove.data.collection import Collection
from topicgrove.models.harmonium import learning
from topicgrove.models.harmonium.completion import stretch
from topicgrove.models.harmonium.inputs import Inputs, by_wings
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.wings import Kind, Visible, Wing
from topicgrove.models.strengths import Doubles, positive_shares
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points
from topicgrove.training.loop import Record, train

_SAMPLE = 2000
WINDOW = 5  # Passes, for the stopping rule.


@dataclass(frozen=True, eq=False)
class Single:
    """An `answers.opinion.Opinion`, whose codes are the means of the hidden units."""

    items: Collection
    inputs: Inputs
    network: Network

    @property
    def networks(self) -> list[Network]:
        return [self.network]

    def coordinates(self, items: Collection) -> Doubles:
        with one_thread():
            hidden = self.network.hidden(shown := self.inputs(items))
            for has, rows in by_wings(shown):
                if any(has) and not all(has) and (matrix := self._stretch(tuple(has))) is not None:
                    hidden[rows] = hidden[rows] @ matrix
        return hidden

    def proportions(self, items: Collection, n_jobs: int = 1) -> Doubles:
        return positive_shares(self.coordinates(items))

    def scores(self, items: Collection) -> Doubles:
        with one_thread():
            return self.network.reconstruction(self.inputs(items))

    def topic_words(self, mode: str) -> Points:
        wing = self.network.wings[list(self.items.modes).index(mode)]
        return as_shares(added_words(wing, self._strong))

    def codes(self, items: Collection, target: Target) -> Codes:
        return self.coordinates(items)

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        if target.mode is None:
            return lambda codes: self._labels(codes)[:, columns]
        wing = self.network.wings[list(self.items.modes).index(target.mode)]
        return lambda codes: wing.any_count(wing.field(codes, columns)).astype(np.float32)

    def needs_calibration(self, target: Target) -> bool:
        return False

    def without(self, rows: Positions) -> Self:
        return self

    @cached_property
    def _sample(self) -> Collection:
        return self.items.take(np.random.default_rng(0).permutation(len(self.items))[:_SAMPLE])

    @cached_property
    def _stretch(self) -> Callable[[tuple[bool, ...]], Doubles | None]:
        return cache(partial(stretch, self.network, self.inputs(self._sample)))

    @cached_property
    def _strong(self) -> Doubles:
        return np.quantile(self.coordinates(self._sample), 0.99, axis=0)

    @cached_property
    def _labels(self) -> Decoder:
        if (labels := self.network.labels) is None:
            return regress_labels(self.coordinates(self.items), Target.labels(self.items))
        return lambda codes: labels.mean(self.network.label_field(codes)).astype(np.float32)

    def __getstate__(self) -> dict[str, object]:
        return {"items": self.items, "inputs": self.inputs, "network": self.network}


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
        return Single(items, inputs, learning.pointed(network, shown)), history
