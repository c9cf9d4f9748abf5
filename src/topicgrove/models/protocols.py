"""What a family of models offers, and what its fitted models can do.

A class that names a protocol among its bases gets the defaults that the protocol has.

To annotate, search and classify, a posterior is also a `Mixture` or a `scorers.Scorer`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.topics import TopicList
from topicgrove.models.registry import ModelEntry, Trait
from topicgrove.numerics.arrays import Doubles
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

Params = Mapping[str, Any]  # An estimator's settings, as they were given.


class Posterior(Protocol):
    """What a fit learned, as a value. Its methods take items in the modes of the fit.

    For queries it is also a `Mixture` or a `scorers.Scorer`.
    """

    @property
    def n_topics(self) -> int: ...

    def transform(self, items: Collection, n_jobs: int) -> Doubles:
        """Return items × topics."""

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        """Return each item's log probability, or whatever else is higher for a better fit."""

    def to_state(self) -> dict[str, Any]:
        """Return the JSON values and arrays that the family's `from_state` reads."""

    @property
    def reads_vectors(self) -> bool:
        """Whether modes of vectors shape the topics. Otherwise they only find neighbours."""
        return False

    def info(self) -> dict[str, Any]:
        """Return the family's own facts for `topicgrove info`."""
        return {}


@runtime_checkable
class TreeTopicModel(Posterior, Protocol):
    """A posterior whose topics are a tree, in which each item has a path."""

    paths: NDArray[np.int32]  # Fitted items × levels of topic ids.

    def read(self, items: Collection) -> Iterator[tuple[Doubles, NDArray[np.int32]]]:
        """Yield batches of items × leaves of probabilities, each with those leaves' paths."""

    def mixtures(self, items: Collection, least: float) -> csr_array:
        """Return items × topics: shares of the leaves from `least` up, which sum to 1."""


@runtime_checkable
class FlatTopicModel(Posterior, Protocol):
    """A posterior whose topics are a list, and whose items each mix them."""

    @property
    def components(self) -> NDArray[np.floating]:
        """The modes' words or dimensions, side by side, × topics."""

    def topic_words(self, mode: str) -> NDArray[np.float32]:
        """Return a token mode's words × topics, with columns that sum to 1."""

    def proportions(self, items: Collection, n_jobs: int) -> Doubles:
        """Return items × topics, with rows that sum to 1."""
        return self.transform(items, n_jobs)

    def extend(
        self, topics: TopicList, proportions: Callable[[], NDArray[np.float32]], settings: Params
    ) -> TopicList:
        """Return the topics as subclasses of `Topic`, if the model knows more of them.

        `proportions` gives the fitted items', and `settings` are those that the fit resolved.
        """
        return topics

    def without_covariates(self) -> "FlatTopicModel | None":
        """If covariates shift the items' priors, return the same topics under one prior for all."""
        return None

    def prefixes(self) -> list[str]:
        """Return what stands before each topic's usual name."""
        return [""] * self.n_topics


@runtime_checkable
class Mixture(Protocol):
    """Reads an item as shares of components (leaves, or topics), each with words of its own."""

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        """Return items × components, from whatever modes the items have. Rows sum to 1.

        With `mode`, these are the shares of one more token of that mode.
        """

    def words(self, mode: str, words: NDArray[np.integer]) -> NDArray[np.float32]:
        """Return these words × components: the probability that a token of the mode is the word."""

    def mode_share(self, items: Collection, mode: str) -> Doubles:
        """Return the chance that an item's next token is of this mode, where a model merges the
        modes into one vocabulary. Otherwise it is 1."""

    def without(self, rows: NDArray[np.intp]) -> "Mixture":
        """Return the same components, as they would be without these fitted items."""


class Fit(NamedTuple):
    posterior: Posterior
    settings: dict[str, Any]  # With each "auto" replaced by what was chosen.
    history: list[Record]
    names: tuple[str, ...] | None = None  # Of a tree's topics. A list's come from its words.


@dataclass(frozen=True)
class ModelFamily(ABC):
    """Fits one of a family's models, and reads it back. It is `Family` in the family's `model`."""

    entry: ModelEntry

    @property
    def merges_modes(self) -> bool:
        return Trait.MERGES_MODES in self.entry.traits

    @abstractmethod
    def check(self, params: Params) -> object:
        """Refuse bad settings, before any long work."""

    @abstractmethod
    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        """Learn from items whose modes have been chosen."""

    @abstractmethod
    def from_state(self, state: Section, items: Collection, n_topics: int) -> Posterior:
        """Read what the posterior's `to_state` wrote, and check every value against the items."""

    def preparing(self, params: Params, run: Run) -> AbstractContextManager[None]:
        """Return a context for work that can go on beside the whole fit."""
        return nullcontext()

    def default_features(self, items: Collection, params: Params) -> tuple[str, ...] | None:
        """Return how pictures become modes unless the user says. The paper uses SIFT alone."""
        return ("sift",) if params.get("preset") == "paper" else None
