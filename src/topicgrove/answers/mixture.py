"""A model under which an item is a mixture, so that each of its tokens has a probability."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection


@runtime_checkable
class Mixture(Protocol):
    """Reads an item as shares of components (leaves, or topics), each with words of its own."""

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        """Items × components, from whatever modes the items have. Rows sum to 1.

        With `mode`, these are the shares of one more token of that mode.
        """

    def words(self, mode: str, words: NDArray[np.integer]) -> NDArray[np.float32]:
        """These words × components: the probability that a token of the mode is the word."""

    def mode_share(self, items: Collection, mode: str) -> NDArray[np.float64]:
        """The chance that an item's next token is of this mode, where a model merges the modes
        into one vocabulary. Otherwise 1."""

    def without(self, rows: NDArray[np.intp]) -> "Mixture":
        """The same components, as they would be without these fitted items."""
