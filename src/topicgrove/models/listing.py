"""What the models share whose topics are a list, and whose items each mix them."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from topicgrove.data.collection import Collection
from topicgrove.models.answering import Answering


class Listing(TransformerMixin, Answering):
    _names: list[str | None]  # [topic]: what `rename` gave.

    @abstractmethod
    def _proportions(self, items: Collection, n_jobs: int) -> NDArray[np.float64]:
        """Featurised items × topics."""

    @abstractmethod
    def _topic_words(self, mode: str) -> NDArray[np.float32]:
        """A token mode's words × topics, with columns that sum to 1."""

    def _list_topics(self, names: Sequence[str | None]) -> None:
        """A fit and a load end with this."""
        self._names = list(names)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Items × topics: each item's proportions. Column `i` is the topic with id `i`."""
        items = self._featurised(X)
        with self._working() as n_jobs:
            return self._proportions(items, n_jobs)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        """The same as `fit(X).transform(X)`, with each picture described once."""
        return self.fit(X).transform(self.items_)
