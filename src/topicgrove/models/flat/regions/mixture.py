"""A fitted model with Gaussian regions: every chain's topics, and how they read items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.models import checks
from topicgrove.models.bags import mode_span
from topicgrove.models.flat.regions.chain import Chain, Gaussians, Sums
from topicgrove.models.flat.regions.inference import expect, read
from topicgrove.models.flat.regions.observations import Batch, batches, split_regions
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.models.protocols import FlatTopicModel
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section
from topicgrove.training.executor import threads

_LARGEST_SUM = 1e20


def vector_order(items: Collection, pivot: str | None) -> list[str]:
    """Return the pivot, and then the modes of vectors that have the most regions in all."""
    sizes = {name: m.regions * int(m.present.sum()) for name, m in items.vector_modes.items()}
    return sorted(sizes, key=lambda name: (name != pivot, -sizes[name]))


def chain_state(chain: Chain) -> dict[str, Any]:
    return {**chain.table._asdict(), "gaussians": [each._asdict() for each in chain.gaussians]}


@dataclass(frozen=True, eq=False)
class RegionMixture(FlatTopicModel):
    """A `Mixture` of the topics of all chains. Users see the first chain's."""

    reads_vectors = True
    items: Collection
    pivot: str | None  # None in GM-LDA.
    feedback: bool
    scalings: Mapping[str, Projection]  # In `vector_order`, as each chain's Gaussians are.
    chains: Sequence[Chain]

    @property
    def n_topics(self) -> int:
        return self.components.shape[1]

    def to_state(self) -> dict[str, Any]:
        return {
            "pivot": self.pivot,
            "feedback": self.feedback,
            "scalings": [s.to_state() for s in self.scalings.values()],
            "chains": list(map(chain_state, self.chains)),
        }

    def transform(self, items: Collection, n_jobs: int) -> Doubles:
        return self._read(items, self.chains[:1], n_jobs)[0]

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        return self._read(items, self.chains, n_jobs)[1]

    def topic_words(self, mode: str) -> Floats:
        return self.components[mode_span(self.items, mode)]

    @property
    def components(self) -> Floats:
        """The words of all modes × the first chain's topics."""
        return self.chains[0].phi

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        return csr_array(self._read(items, self.chains, 1)[0].astype(np.float32))

    def words(self, mode: str, words: NDArray[np.integer]) -> Floats:
        span = mode_span(self.items, mode)
        return np.hstack([chain.phi[span][words] for chain in self.chains])

    def mode_share(self, items: Collection, mode: str) -> Doubles:
        return np.ones(len(items))

    def without(self, rows: NDArray[np.intp]) -> Self:
        """Take out what these items are expected to have added, to words and Gaussians alike."""
        parts = self._batches(self.items.take(rows))

        def rest(chain: Chain) -> Chain:
            sums = (Sums.of(part, expect(part, chain, self.feedback).topics) for part in parts)
            return chain.minus(chain.counted(sums))

        with threads(1):
            return replace(self, chains=[rest(chain) for chain in self.chains])

    def _batches(self, items: Collection) -> list[Batch]:
        return batches(items, self.scalings, self.pivot is not None, self.components.shape[1])

    def _read(
        self, items: Collection, chains: Sequence[Chain], n_jobs: int
    ) -> tuple[Doubles, Doubles]:
        """Return items × all chains' topics, with rows that sum to 1, and the mean scores."""
        shares = np.zeros((len(items), len(chains), self.components.shape[1]))
        scores = np.zeros((len(items), len(chains)))

        def fill(batch: Batch) -> None:
            for at, chain in enumerate(chains):
                _, shares[batch.rows, at], scores[batch.rows, at] = read(
                    batch, chain, self.feedback
                )

        with threads(n_jobs) as executor:
            list(executor.map(fill, self._batches(items)))
        shares /= len(chains)
        return shares.reshape(len(items), len(chains) * shares.shape[2]), scores.mean(axis=1)


def mixture_from(fitted: Section, items: Collection, n_topics: int) -> RegionMixture:
    """Read topics with Gaussian regions from a .grove file."""
    pivot = fitted.text("pivot", items.vector_modes) if fitted.has("pivot") else None
    names, parts = vector_order(items, pivot), fitted.sections("scalings")
    fitted.require(len(parts) == len(names), "scalings", "must be one for each mode of vectors")
    scalings = {
        name: checks.stored_projection(part, split_regions(items.vector_modes[name]).shape[1])
        for name, part in zip(names, parts, strict=True)
    }
    parts = checks.stored_chains(fitted)
    widths = [len(mode.vocabulary) for mode in items.token_modes.values()]
    coordinates = [len(scaling.centre) for scaling in scalings.values()]
    chains = [chain_from(part, widths, coordinates, n_topics) for part in parts]
    return RegionMixture(items, pivot, fitted.flag("feedback"), scalings, chains)


def chain_from(
    part: Section, widths: Sequence[int], coordinates: list[int], n_topics: int
) -> Chain:
    table = TopicTable.from_state(part, (sum(widths), n_topics), 1, len(widths))
    parts = part.sections("gaussians")
    part.require(len(parts) == len(coordinates), "gaussians", "must be one for each scaling")
    gaussians = [
        Gaussians(
            each.array("sizes", np.float64, (n_topics,), 0, _LARGEST_SUM),
            each.array("sums", np.float64, (n_topics, width), -1e13, 1e13),
            each.array("squares", np.float64, (n_topics, width), 0, _LARGEST_SUM),
            each.array("usual", np.float64, (width,), 1e-4, _LARGEST_SUM),
            each.number("weight", 1e-3, 1),
        )
        for each, width in zip(parts, coordinates, strict=True)
    ]
    return Chain(table, widths, gaussians)
