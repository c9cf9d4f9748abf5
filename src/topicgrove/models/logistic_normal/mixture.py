"""A fitted model, and how it reads items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.topics import TopicList
from topicgrove.models.bags import merged_counts, mode_span
from topicgrove.models.logistic_normal.epochs import Epochs
from topicgrove.models.logistic_normal.prevalence import Covariates
from topicgrove.models.logistic_normal.state import LEAST_PROBABILITY, Parameters
from topicgrove.models.protocols import FlatTopicModel, Params
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.training.executor import threads

if TYPE_CHECKING:
    from topicgrove.models.logistic_normal.inference import Expectations


@dataclass(frozen=True, eq=False)
class CorrelatedMixture(FlatTopicModel):
    """A `Mixture`. To predict words, each epoch's topics are components."""

    items: Collection
    model: Parameters
    epochs: Epochs
    tangent: bool
    covariates: Covariates | None = None
    coefficients: Doubles | None = None  # [term, topic], for the standardised covariates.

    @property
    def n_topics(self) -> int:
        return self.model.means.shape[1]

    @property
    def components(self) -> Floats:
        return self.model.topics[0, :, : self.n_topics]

    def info(self) -> dict[str, Any]:
        return {"epochs": list(self.epochs.names)} if self.epochs.names else {}

    def extend(self, topics: TopicList, proportions: Callable, settings: Params) -> TopicList:
        from topicgrove.models.logistic_normal.relations import related

        return related(topics, self, proportions, settings["threshold"])

    def without_covariates(self) -> Self | None:
        return replace(self, covariates=None, coefficients=None) if self.covariates else None

    def to_state(self) -> dict[str, Any]:
        return {
            "tangent": self.tangent,
            "coefficients": self.coefficients,
            "epoch_length": self.epochs.length,
            "epoch_numbers": np.array(self.epochs.numbers, np.int32),
            "epoch_names": self.epochs.names,
            **self.model._asdict(),
            "topics": self.model.topics[..., : self.n_topics],
        }

    def read(self, items: Collection, n_jobs: int = 1) -> tuple["Expectations", Ints]:
        """Run the E-step on items. Also return each item's row of the parameters."""
        from topicgrove.models.logistic_normal.inference import read_documents  # Loads Numba.

        rows = self.epochs.rows(items)
        self.epochs.note_unread(items, rows, set(self.items.times or ()))
        shifts: Doubles | float = 0.0
        if self.covariates and self.coefficients is not None:
            shifts = self.covariates.of(items) @ self.coefficients
        with threads(n_jobs) as executor:
            counts = merged_counts(items)
            return read_documents(
                counts, rows, self.model, self.tangent, executor, shifts=shifts
            ), rows

    def transform(self, items: Collection, n_jobs: int) -> Doubles:
        return self.read(items, n_jobs)[0].proportions()

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        from topicgrove.models.logistic_normal.inference import score_documents

        reading, rows = self.read(items, n_jobs)
        return score_documents(merged_counts(items), rows, reading.shares(), self.model.topics)

    def topic_words(self, mode: str, row: int = 0) -> Floats:
        """Return words × topics, within one mode of the items."""
        return self._block(mode)[row] / self._masses[mode][row]

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        reading, rows = self.read(items)
        shares, n = reading.proportions(), self.n_topics
        if mode is None:
            return csr_array(shares.astype(np.float32))
        shares *= self._masses[mode][rows]
        shares /= shares.sum(axis=1, keepdims=True)
        columns = (rows[:, None] * n + np.arange(n)).ravel()
        parts = (shares.astype(np.float32).ravel(), columns, np.arange(len(rows) + 1) * n)
        return csr_array(parts, (len(rows), len(self.model.means) * n))

    def words(self, mode: str, words: NDArray[np.integer]) -> Floats:
        return np.hstack(list(self._block(mode)[:, words] / self._masses[mode][:, None]))

    def mode_share(self, items: Collection, mode: str) -> Doubles:
        reading, rows = self.read(items)
        return (reading.proportions() * self._masses[mode][rows]).sum(axis=1)

    def without(self, rows: NDArray[np.intp]) -> Self:
        """Scale each word's probability by the share of its tokens that the other items have."""
        counts = merged_counts(self.items)
        kept = 1 - counts[rows].sum(axis=0) / (counts.sum(axis=0) + 0.5)
        topics, n = self.model.topics * kept.astype(np.float32)[:, None], self.n_topics
        topics[..., :n] /= topics[..., :n].sum(axis=1, keepdims=True, dtype=np.float64)
        topics[..., :n] = np.maximum(topics[..., :n], LEAST_PROBABILITY)
        return replace(self, model=self.model._replace(topics=topics))

    def _block(self, mode: str) -> Floats:
        return self.model.topics[:, mode_span(self.items, mode), : self.n_topics]

    @cached_property
    def _masses(self) -> dict[str, Floats]:
        """By mode, rows × topics: the topic's share of that mode."""
        return {
            mode: self._block(mode).sum(axis=1, dtype=np.float64).astype(np.float32)
            for mode in self.items.token_modes
        }
