"""A harmonium for each class: how they learn, and how they answer together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, softmax

from topicgrove.data.collection import Collection
from topicgrove.data.relations import SubTopic
from topicgrove.data.topics import TopicList
from topicgrove.models.harmonium import learning
from topicgrove.models.harmonium.inputs import Inputs, by_wings
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.single import (
    Harmoniums,
    added_words,
    as_shares,
    run_epochs,
    start_network,
)
from topicgrove.models.harmonium.wings import Visible
from topicgrove.models.protocols import Params
from topicgrove.models.scorers import Codes, Decoder, Grid
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Record

MAX_TRUST = 10.0
_HELD_OUT, _LEAST_HELD_OUT, _MOST_HELD_OUT = 0.2, 4, 2000
_STRONG = 2.0  # A hidden unit's strength in the items that stand for it.
_READ_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class PerClass(Harmoniums):
    """A network for each class. A code is each class's probability and its hidden units."""

    priors: Doubles  # [class]: its share of the labels.
    trust: Doubles  # The weight of each wing's evidence, and last of their coupling.
    lone_trust: Doubles  # Of each wing's, in an item that has no other.

    def info(self) -> dict[str, Any]:
        terms = [*self.items.modes, "(coupling)"]
        return {"trust": dict(zip(terms, self.trust.round(4).tolist(), strict=True))}

    def prefixes(self) -> list[str]:
        return [f"{label}: " for label in self._topic_labels] or super().prefixes()

    def extend(self, topics: TopicList, proportions: Callable, settings: Params) -> TopicList:
        if not (labels := self._topic_labels):
            return topics
        return TopicList((SubTopic(**vars(t), label=labels[t.id]) for t in topics), topics.mode)

    def to_state(self) -> dict[str, Any]:
        own = {"priors": self.priors, "trust": self.trust, "lone_trust": self.lone_trust}
        return super().to_state() | own

    def transform(self, items: Collection, n_jobs: int = 1) -> Doubles:
        """Return a class's probability, shared among its sub-topics."""
        chances, hidden = self._split(self._read(items))
        return (chances[..., None] * softmax(_STRONG * hidden, axis=2)).reshape(len(items), -1)

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        with one_thread():
            evidence, _ = _evidence(self.networks, self.inputs(items))
        return logsumexp(evidence.sum(axis=2) + np.log(self.priors), axis=1)

    def topic_words(self, mode: str) -> Points:
        """Return the class's own words, and with more weight those that the unit adds."""
        wings = [network.wings[list(self.items.modes).index(mode)] for network in self.networks]
        return as_shares(
            np.hstack([w.centre[:, None] + 4 * added_words(w, _STRONG) for w in wings])
        )

    def codes(self, items: Collection, target: Target) -> Codes:
        return self._read(items)

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        def labels(codes: Codes) -> Grid:
            return (1 - (1 - self._split(codes)[0][:, columns]) ** target.tokens).astype(np.float32)

        def words(codes: Codes) -> Grid:
            chances, hidden = self._split(codes)
            grid = np.zeros((len(chances), len(columns)), np.float32)
            for at, network in enumerate(self.networks):
                wing = network.wings[list(self.items.modes).index(str(target.mode))]
                rows = np.flatnonzero(chances[:, at] > 1e-6)
                each = wing.any_count(wing.field(hidden[rows, at], columns))
                grid[rows] += chances[rows, at, None] * each
            return np.minimum(grid, 1)

        return labels if target.mode is None else words

    @property
    def _topic_labels(self) -> list[str]:
        labels = Target.labels(self.items).names
        return [label for label in labels for _ in range(self.networks[0].n_hidden)]

    def _read(self, items: Collection) -> Doubles:
        parts = []
        with one_thread():
            shown = self.inputs(items)
            for first in range(0, len(items), _READ_AT_ONCE):
                some = [each.take(slice(first, first + _READ_AT_ONCE)) for each in shown]
                evidence, hidden = _evidence(self.networks, some)
                is_lone = np.sum([each.present for each in some], axis=0)[:, None] == 1
                logs = np.where(
                    is_lone, evidence[..., :-1] @ self.lone_trust, evidence @ self.trust
                )
                chances = softmax(logs + np.log(self.priors), axis=1)
                parts.append(np.dstack([chances, hidden]).reshape(len(hidden), -1))
        return np.vstack(parts)

    def _split(self, codes: Codes) -> tuple[Doubles, Doubles]:
        by_class = np.asarray(codes).reshape(codes.shape[0], len(self.networks), -1)
        return by_class[..., 0], by_class[..., 1:]


def fit_family(
    items: Collection, labels: Target, settings: Settings, seed: int, n_jobs: int
) -> tuple[PerClass, list[Record]]:
    """Fit a harmonium to each class. Each wing's likelihood treats its units as nearly independent,
    and so says too much. A first fit leaves out some items, and finds on them how far to trust each
    wing."""
    truth = csr_array(labels.truth if labels.names else np.ones((len(items), 1), np.float32))
    priors = truth.sum(axis=0, dtype=np.float64) / truth.sum(dtype=np.float64)
    order = np.random.default_rng([seed, 0]).permutation(np.flatnonzero(np.diff(truth.indptr)))
    held, rest = np.split(order, [min(int(_HELD_OUT * len(order)), _MOST_HELD_OUT)])
    trust, lone_trust = np.ones(len(items.modes) + 1), np.ones(len(items.modes))
    with threads(n_jobs) as pool:
        inputs = Inputs.fit(items, settings.vector_scale, settings.max_count)
        shown = inputs(items)

        def learn(rows: Positions) -> tuple[list[Network], list[Record]]:
            return _learn(shown, inputs.trials, rows, truth, settings, seed, pool)

        if len(held) >= _LEAST_HELD_OUT and len(priors) > 1:
            evidence, _ = _evidence(learn(rest)[0], [each.take(held) for each in shown])
            right = truth[held].toarray()
            trust = _best_trust(evidence, right, priors)
            lone = (evidence[..., [wing]] for wing in range(len(shown)))
            lone_trust = np.concatenate([_best_trust(each, right, priors) for each in lone])
        networks, history = learn(order)
    return PerClass(items, inputs, networks, priors, trust, lone_trust), history


def _learn(
    shown: list[Visible], trials: list[int], rows: Positions, truth: csr_array,
    settings: Settings, seed: int, pool: Executor,
) -> tuple[list[Network], list[Record]]:  # fmt: skip
    random, members = np.random.default_rng([seed, 0]), truth[rows].T.tocsr()
    usual = start_network(shown, trials, 1, random)
    classes = [
        [each.take(rows[own]) for each in shown]
        for own in np.split(members.indices, members.indptr[1:-1])
    ]
    networks = [start_network(own, trials, settings.n_components, random, usual) for own in classes]
    learners = [
        learning.Learner(*pair, settings.recipe) for pair in zip(networks, classes, strict=True)
    ]

    def epoch(sweep: int, left: float) -> float:
        streams = (np.random.default_rng([seed, sweep, at]) for at in range(len(learners)))
        return sum(pool.map(lambda learner, stream: learner.epoch(stream, left), learners, streams))

    history = run_epochs(epoch, settings)
    return list(map(learning.pointed, networks, classes)), history


def _evidence(networks: Sequence[Network], shown: list[Visible]) -> tuple[Doubles, Doubles]:
    """Return items × classes × terms that sum to the log likelihood: each wing's own, and last what
    their coupling adds. Also items × classes × hidden units."""
    shape = (len(shown[0].present), len(networks))
    evidence, hidden = np.zeros((*shape, len(shown) + 1)), np.zeros((*shape, networks[0].n_hidden))
    alone = np.eye(len(shown), dtype=bool).tolist()
    for has, rows in by_wings(shown):
        some = [each.take(rows) for each in shown]
        for at, network in enumerate(networks):
            whole, hidden[rows, at] = network.evidence(some, has)
            for wing in np.flatnonzero(has):
                own = whole if sum(has) == 1 else network.evidence(some, alone[wing])[0]
                evidence[rows, at, wing] = own
            evidence[rows, at, -1] = whole - evidence[rows, at].sum(axis=1)
    return evidence, hidden


def _best_trust(evidence: Doubles, truth: Points, priors: Doubles) -> Doubles:
    centred, shares = evidence - evidence.mean(axis=1, keepdims=True), truth / truth.sum(1)[:, None]

    def loss(trust: Doubles) -> tuple[float, Doubles]:
        """Return the log loss and its gradient, with a weak pull toward 1 for separable items."""
        logs = log_softmax(centred @ trust + np.log(priors), axis=1)
        slope = np.einsum("ic,icw->w", np.exp(logs) - shares, centred) + trust - 1
        return np.square(trust - 1).sum() / 2 - (shares * logs).sum(), slope

    start = np.full(evidence.shape[2], 0.1)
    return minimize(loss, start, jac=True, bounds=[(0, MAX_TRUST)] * len(start)).x
