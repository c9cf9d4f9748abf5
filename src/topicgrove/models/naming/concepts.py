"""Choose the concepts that name each node of a tree, from the vectors of its pictures."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.features.concepts.labels import label_pictures
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import (
    Grid,
    concept_cosines,
    concept_log_odds,
    concept_prior,
    find_siglip2,
)
from topicgrove.features.queries import singular
from topicgrove.models.naming.keywords import Ranking

Mask = NDArray[np.bool_]

_CENTRING = 0.6  # How much of a concept's mean score over all pictures is taken away.
_SHARE_WEIGHT = 1.5  # Of the log of a concept's share, beside its log odds.
_GENERALITY = 2.0  # What that weight grows by for the first word, at the top of the tree.
_LEAST_SUPPORT = 0.25  # Of the largest share.
_LEAST_SPARE_SHARE = 0.05
_SECOND_SUBJECT, _OVERLAP = 0.2, 0.15  # Shares of the pictures.
_SPECIFIC_SHARE = 0.6  # Of a word's share, for a hyponym to replace it.
_SYNONYM_COSINE = 0.7
_MOST_WORDS, _TOP_CONCEPTS = 6, 10


class _Evidence(NamedTuple):
    """The concepts that any picture of one node shows."""

    concepts: NDArray[np.int32]
    log_odds: Grid  # The mean over the pictures.
    shares: Grid  # Of the pictures that show the concept or one of its hyponyms.
    direct: Grid  # Of the pictures that are labelled with the concept itself.

    def scores(self, share_weight: float = _SHARE_WEIGHT) -> NDArray[np.floating]:
        return self.log_odds + share_weight * np.log(self.shares)


@dataclass(frozen=True, eq=False)
class NodeConcepts:
    """What the pictures in and below each node show. The matrices are nodes × concepts."""

    log_odds: Grid
    shares: csr_array
    direct: csr_array
    heights: NDArray[np.float64]  # Of each node, from 0 at the leaves to 1 below the root.

    @classmethod
    def of(cls, items: Collection, taxonomy: Taxonomy) -> Self | None:
        """Return None unless the pictures went through SigLIP 2."""
        if (scorer := find_siglip2(items)) is None:
            return None
        mode = items.vector_modes[scorer.mode]
        sizes = np.maximum(taxonomy.sizes(mode.present), 1)[:, None].astype(np.float32)
        centres = taxonomy.members.astype(np.float32) @ mode.vectors / sizes
        log_odds = concept_log_odds(centres, guarded=False)
        # A concept that suits every picture, such as "emoji" among emoji, sets no topic apart.
        offsets = _CENTRING * (concept_prior() - log_odds[0])
        offsets -= offsets.mean()
        labels = label_pictures(mode, offsets)
        implied = labels @ csr_array(load_concepts().is_a)
        shares, direct = (csr_array(taxonomy.count_having(m) / sizes) for m in (implied, labels))
        lowest = taxonomy.levels.max()
        heights = (lowest - taxonomy.levels) / max(lowest - 1, 1)
        return cls(log_odds + offsets, shares, direct, heights)

    def ranking(self, node: int) -> Ranking:
        """Return the node's best concepts, each with the share of its pictures that show it."""
        found, names = self._evidence(node), load_concepts().names
        best = np.argsort(-found.scores(), kind="stable")[:_TOP_CONCEPTS]
        best = best[np.argsort(-found.shares[best], kind="stable")]
        return [(names[found.concepts[at]], float(found.shares[at])) for at in best]

    def choose(
        self, node: int, keywords: list[str], above: list[str]
    ) -> tuple[list[str], list[str]]:
        """Return concepts that may follow the keywords in a name, the best first; and some that
        fewer of the pictures show, for a name that would otherwise repeat another.

        None repeats a keyword or an earlier concept. Without keywords, the first may be a hypernym,
        and near the root it must cover most of the pictures. The others have to be seen in the
        pictures themselves. `above` holds the words of the ancestors' names.
        """
        found, names = self._evidence(node), load_concepts().names
        if not len(found.concepts):
            return [], []
        is_free = ~_too_general(found, above)
        for word in keywords:
            is_free &= ~_repeats(word, found.concepts)
        ranked = np.argsort(-found.scores(), kind="stable")
        order = ranked[found.direct[ranked] >= _LEAST_SUPPORT * found.direct.max()]
        if not keywords:
            general = found.scores(_SHARE_WEIGHT + _GENERALITY * self.heights[node])
            general = np.where(is_free, general, -np.inf)
            first = general.argmax()
            rest = np.flatnonzero(is_free & _covers_the_rest(found, first))
            order = np.concatenate([[first], rest[np.argsort(-general[rest])[:1]], order])

        def take(positions: NDArray[np.intp]) -> list[str]:
            words: list[str] = []
            for at in positions:
                if is_free[at] and len(words) < _MOST_WORDS:
                    words.append(names[found.concepts[at]])
                    is_free[:] &= ~_repeats(words[-1], found.concepts)
            return words

        return take(order), take(ranked[found.shares[ranked] >= _LEAST_SPARE_SHARE])

    def _evidence(self, node: int) -> _Evidence:
        part = slice(*self.shares.indptr[node : node + 2])
        concepts, direct = self.shares.indices[part], self.direct[[node]].toarray()[0]
        log_odds = self.log_odds[node, concepts]
        return _Evidence(concepts, log_odds, self.shares.data[part], direct[concepts])


def _covers_the_rest(found: _Evidence, first: np.intp) -> Mask:
    """Return which concepts name a second subject: one of another kind than the first word, which
    many of the other pictures show. Without it, people could be listed under "animal"."""
    concepts = load_concepts()
    kinds = concepts.is_a[found.concepts].argmax(axis=1)  # A root comes before its hyponyms.
    uncovered = 1 - found.shares[first]
    fills_the_gap = (found.shares >= _SECOND_SUBJECT) & (found.shares <= uncovered + _OVERLAP)
    others = fills_the_gap & (kinds != kinds[first]) & (uncovered >= _SECOND_SUBJECT)
    people = others & (kinds == concepts.positions["people"])
    return people if people.any() else others


def _too_general(found: _Evidence, above: list[str]) -> Mask:
    """Return which concepts the names above have said or implied, while a hyponym is at least as
    likely and covers most of the same pictures."""
    concepts = load_concepts()
    said = np.array([at for at in map(concepts.find, above) if at is not None], np.int32)
    replaces = concepts.is_a[np.ix_(found.concepts, found.concepts)]
    np.fill_diagonal(replaces, False)
    replaces &= found.shares[:, None] >= _SPECIFIC_SHARE * found.shares
    replaces &= found.log_odds[:, None] >= found.log_odds
    is_said = concepts.is_a[np.ix_(said, found.concepts)].any(axis=0)
    return np.logical_and(is_said, replaces.any(axis=0))


def _repeats(word: str, candidates: NDArray[np.int32]) -> Mask:
    """Return which concepts add nothing after this word: its synonyms, its hypernyms, and those
    that share a word with it."""
    concepts, parts = load_concepts(), set(singular(word).split())
    names = (singular(concepts.names[at]) for at in candidates)
    repeats = np.array([not parts.isdisjoint(name.split()) for name in names])
    if (same := concepts.find(word)) is not None:
        repeats |= concepts.is_a[same, candidates]
        repeats |= concept_cosines()[same, candidates] > _SYNONYM_COSINE
    return repeats
