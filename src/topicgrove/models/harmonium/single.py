"""One harmonium over all items, with or without a wing of labels: how it learns and answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import RidgeCV

from topicgrove.data.collection import Collection
from topicgrove.data.relations import CommonTopic
from topicgrove.data.topics import TopicList
from topicgrove.models.harmonium import learning
from topicgrove.models.harmonium.inputs import Inputs, by_wings
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.wings import Kind, Visible, Wing
from topicgrove.models.protocols import FlatTopicModel, Params
from topicgrove.models.scorers import Codes, Decoder, positive_shares, regress_labels
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points, Projection
from topicgrove.training.loop import Record, train

_LEAST_ITEMS = 10
_SAMPLE = 2000
WINDOW = 5  # Passes, for the stopping rule.


@dataclass(frozen=True, eq=False)
class Harmoniums(FlatTopicModel):
    """What one harmonium and a family of them share. Both are a `Scorer`."""

    reads_vectors = True
    items: Collection
    inputs: Inputs
    networks: Sequence[Network]

    @property
    def n_topics(self) -> int:
        return len(self.networks) * self.networks[0].n_hidden

    @property
    def components(self) -> Points:
        return np.hstack([np.vstack([wing.weights for wing in n.wings]) for n in self.networks])

    def needs_calibration(self, target: Target) -> bool:
        return False

    def without(self, rows: Positions) -> Self:
        return self

    def to_state(self) -> dict[str, Any]:
        def arrays(wing: Wing) -> dict[str, Any]:
            return {"weights": wing.weights, "bias": wing.bias, "centre": wing.centre}

        return {
            "inputs": [
                s.to_state() if isinstance(s, Projection) else {"trials": s}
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
    """Return words × hidden units: the tokens that each unit adds at this strength."""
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


def run_epochs(epoch: Callable[[int, float], float], settings: Settings) -> list[Record]:
    """Call `epoch(its number, the share of the fit that is left)` for its log likelihood."""

    def step(state: None, sweep: int) -> tuple[None, Record]:
        return None, {"log_likelihood": epoch(sweep, 1 - (sweep - 1) / settings.max_iter)}

    max_iter, tol = settings.max_iter, settings.tol
    return train(step, None, max_iter=max_iter, tol=tol, window=WINDOW, title="Learning")[1]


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

        learner = learning.Learner(network, taught, settings.recipe)
        history = run_epochs(
            lambda sweep, left: learner.epoch(np.random.default_rng([seed, sweep]), left), settings
        )
        return Single(items, inputs, [learning.pointed(network, shown)]), history


def stretch(network: Network, sample: Sequence[Visible], has: Sequence[bool]) -> Doubles | None:
    """Correct mean field where a missing wing is so long that it alone sets the hidden units.

    Return a matrix that takes h, as inferred from these wings, to h of the whole item:
    a regression on the sample's whole items. It is None unless it predicts
    the other wings better than mean field."""
    rows = np.flatnonzero(np.all([each.present for each in sample], axis=0))
    if len(rows) < _LEAST_ITEMS:
        return None
    whole = [each.take(rows) for each in sample]
    partial = [v._replace(present=v.present & seen) for v, seen in zip(whole, has, strict=True)]
    inferred, wanted = network.hidden(partial), network.hidden(whole)
    penalties = (np.square(inferred).sum(axis=0).max() + 1e-12) * np.logspace(-4, 0, 5)

    def regress(some: np.ndarray) -> Doubles:
        fitted = RidgeCV(penalties, fit_intercept=False).fit(inferred[some], wanted[some])
        return fitted.coef_.reshape(network.n_hidden, -1).T

    order = np.random.default_rng(0).permutation(len(rows))
    tested, taught = np.split(order, [len(order) // 4])

    def fit(hidden: Doubles) -> float:
        missing = [(network.wings[at], whole[at]) for at, seen in enumerate(has) if not seen]
        return sum(w.log_probability(v.rows[tested], w.field(hidden)).sum() for w, v in missing)

    helps = fit(inferred[tested] @ regress(taught)) > fit(inferred[tested])
    return regress(order) if helps else None
