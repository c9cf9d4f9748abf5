"""A fitted flat model: every chain's topics, and how they read items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from topicgrove.data.collection import Collection
from topicgrove.models.bags import mode_span, token_bags
from topicgrove.models.flat_sampler.state import Coupling
from topicgrove.models.flat_sampler.table import TopicTable, padded, without_debts
from topicgrove.models.protocols import FlatTopicModel
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.training.executor import threads

_BATCH_CELLS = 2**21  # Words × topics that one call reads, which takes about a tenth of a second.


@dataclass(frozen=True, eq=False)
class FlatMixture(FlatTopicModel):
    """A `Mixture` of the topics of all chains. Users see the first chain's."""

    items: Collection
    merged: bool
    tables: Sequence[TopicTable]
    coupling: Coupling

    def transform(self, items: Collection, n_jobs: int) -> Doubles:
        """Return items × the first chain's topics: the mean over the modes that an item has."""
        parts = [self._of_item(bags, each[0][0]) for bags, each in self._read(items, 1, n_jobs)]
        return np.vstack(parts)

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        """Return each item's leave-one-out log probability of its tokens, averaged over chains."""
        parts = self._read(items, len(self.tables), n_jobs)
        return np.concatenate([np.mean([s for _, s in each], axis=0) for _, each in parts])

    def pivot_shares(self, items: Collection, settings: Mapping[str, Any]) -> Doubles:
        """Return items × token modes, under the first chain's topics."""
        from topicgrove.models.flat_sampler.pivots import pivot_shares  # Loads Numba.

        bags = list(token_bags(items, self.merged).values())
        return pivot_shares(bags, self._phis[0], self.tables[0].alpha, settings["omega"])

    def to_state(self) -> dict[str, Any]:
        return self.coupling._asdict() | {"chains": [table._asdict() for table in self.tables]}

    def topic_words(self, mode: str, chain: int = 0) -> Floats:
        """Return words × topics: φ within one mode of the items."""
        block = self._block(mode, chain)
        return block / block.sum(axis=0, dtype=np.float64).astype(np.float32)

    @property
    def components(self) -> Floats:
        """The sampler's words × the first chain's topics."""
        return self._phis[0][:, : self.n_topics]

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        parts = []
        for bags, each in self._read(items, len(self.tables), 1):
            if mode is None:
                chains = [self._of_item(bags, shares) for shares, _ in each]
            else:
                chains = [self._of_mode(shares, mode, c) for c, (shares, _) in enumerate(each)]
            joined = np.hstack([chain / chain.sum(axis=1, keepdims=True) for chain in chains])
            parts.append(csr_array((joined / len(chains)).astype(np.float32)))
        return vstack(parts, format="csr")

    def words(self, mode: str, words: NDArray[np.integer]) -> Floats:
        chains = range(len(self.tables))
        return np.hstack([self._block(mode, c)[words] / self._masses[mode][c] for c in chains])

    def mode_share(self, items: Collection, mode: str) -> Doubles:
        if not self.merged:
            return np.ones(len(items))
        return self.weights(items) @ np.concatenate(self._masses[mode]).astype(np.float64)

    def without(self, rows: NDArray[np.intp]) -> Self:
        """Take out the counts that these items' tokens are expected to have."""
        counts = [table.counts.copy() for table in self.tables]
        for bags, each in self._read(self.items.take(rows), len(self.tables), 1):
            for left, phi, (shares, _) in zip(counts, self._phis, each, strict=True):
                for mode, (bag, span) in enumerate(zip(bags, self._spans, strict=True)):
                    block, entries = phi[span, : self.n_topics], bag.tocoo()
                    chances = block[entries.col] * shares[entries.row, mode]
                    scale = entries.data / np.maximum(chances.sum(axis=1), 1e-30)
                    by_word = (scale.astype(np.float32), (entries.col, np.arange(bag.nnz)))
                    used = csr_array(by_word, (len(block), bag.nnz))
                    words = np.unique(entries.col)
                    left[span][words] -= used[words] @ chances
        pairs = zip(self.tables, counts, strict=True)
        return replace(self, tables=[t._replace(counts=without_debts(c)) for t, c in pairs])

    @property
    def n_topics(self) -> int:
        return self.tables[0].counts.shape[1]

    @cached_property
    def _spans(self) -> list[slice]:
        """Where each of the sampler's modes lies among its words."""
        widths = [len(mode.vocabulary) for mode in self.items.token_modes.values()]
        ends = np.cumsum([0, sum(widths)] if self.merged else [0, *widths]).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def _phis(self) -> list[Floats]:
        widths = [span.stop - span.start for span in self._spans]
        return [padded(table.probabilities(widths)) for table in self.tables]

    @cached_property
    def _masses(self) -> Mapping[str, list[Floats]]:
        """By mode and chain, each topic's share of that mode: 1, unless the modes are merged."""
        return {
            mode: [
                self._block(mode, chain).sum(axis=0, dtype=np.float64).astype(np.float32)
                for chain in range(len(self.tables))
            ]
            for mode in self.items.token_modes
        }

    def _block(self, mode: str, chain: int) -> Floats:
        return self._phis[chain][mode_span(self.items, mode), : self.n_topics]

    def _of_mode(self, shares: Floats, mode: str, chain: int) -> Doubles:
        at = 0 if self.merged else list(self.items.token_modes).index(mode)
        return shares[:, at].astype(np.float64) * self._masses[mode][chain]

    @staticmethod
    def _of_item(bags: list[csr_array], shares: Floats) -> Doubles:
        present = np.column_stack([np.diff(bag.indptr) > 0 for bag in bags])
        present |= ~present.any(axis=1, keepdims=True)
        sums = (shares * present[..., None]).sum(axis=1, dtype=np.float64)
        return sums / sums.sum(axis=1, keepdims=True)

    def _read_batch(self, bags: list[csr_array], chain: int) -> tuple[Floats, Doubles]:
        from topicgrove.models.flat.inference import read_items  # Loads Numba.

        return read_items(bags, self._phis[chain], self.tables[chain].alpha, self.coupling)

    def _read(
        self, items: Collection, n_chains: int, n_jobs: int
    ) -> Iterator[tuple[list[csr_array], list[tuple[Floats, Doubles]]]]:
        """Yield batches of items, each with the results of `read_items` for the first chains."""
        bags = list(token_bags(items, self.merged).values())
        work = np.cumsum(sum(np.diff(bag.indptr) for bag in bags) + 1, dtype=np.int64)
        cuts = np.flatnonzero(np.diff(work * self._phis[0].shape[1] // _BATCH_CELLS)) + 1

        def read(rows: tuple[int, int]) -> tuple[list[csr_array], list[tuple[Floats, Doubles]]]:
            part = [bag[slice(*rows)] for bag in bags]
            return part, [self._read_batch(part, chain) for chain in range(n_chains)]

        batches = list(pairwise([0, *cuts.tolist(), len(items)]))
        if n_jobs == 1 or len(batches) == 1:
            yield from map(read, batches)
        else:
            with threads(n_jobs) as executor:
                yield from executor.map(read, batches)
