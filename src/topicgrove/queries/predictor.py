"""Predict a target for items, from the model and from the nearest fitted items."""

from collections.abc import Container, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, warn
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.models.protocols import Mixture
from topicgrove.models.scorers import Codes, Decoder, MixtureScorer, Scorer
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.ivf import InvertedFile, assign_cells, is_large
from topicgrove.numerics.nearest import product_blocks
from topicgrove.numerics.projection import Points
from topicgrove.queries.cache import Cache
from topicgrove.queries.calibration import (
    Calibration,
    Estimates,
    Grid,
    calibrate,
    count_signals,
    sample_cases,
)
from topicgrove.queries.duplicates.groups import Duplicates
from topicgrove.queries.neighbours import Neighbours, find_neighbours
from topicgrove.queries.space import Modes, Space, by_modes
from topicgrove.queries.tag_similarity import TagSimilarity
from topicgrove.storage.section import counts_state

_CALIBRATION_ITEMS = 2000
_FOLDS = 5
_PREPARED_GROUPS = 4  # Combinations of modes. Many languages would give hundreds.
_HIDDEN = 0.3  # The share of an item's own words that calibration takes to be missing.
_FEW_EXAMPLES, _LEAST_COVERAGE = 100, 0.6
_GRID_CELLS = 2_000_000
_SAME_ITEM = 0.8  # The cosine above which an item with a fitted item's id is that item.
_EQUAL = 1 - 1e-5


class Pictures(NamedTuple):
    """Some items' image-text vectors, with the tags to compare them with."""

    vectors: Points
    compare: TagSimilarity
    coverage: Grid
    own: csr_array | None = None  # Items × tags, where these are fitted items.

    @classmethod
    def of(cls, vectors: Points, compare: TagSimilarity, own: csr_array | None = None) -> Self:
        return cls(vectors, compare, compare.coverage(vectors), own)


class Group(NamedTuple):
    """Items that have the same modes, with all that is needed to predict any name for them."""

    rows: Positions
    codes: Codes
    neighbours: Neighbours | None
    calibration: Calibration
    pictures: Pictures | None


@dataclass(frozen=True)
class Prediction:
    """A collection, made ready for one target. Asking for a name takes linear time."""

    target: Target
    scorer: Scorer
    groups: list[Group]

    def column(self, name: int) -> Grid:
        """Every item's probability of one name."""
        result = np.empty(sum(len(group.rows) for group in self.groups), np.float32)
        for rows, grid in self.grids(np.array([name])):
            result[rows] = grid[:, 0]
        return result

    def grids(self, columns: Positions) -> Iterator[tuple[Positions, Grid]]:
        """Some items at a time, with their probabilities of these names."""
        decode = self.scorer.decoder(self.target, columns)
        for group in self.groups:
            evidence = group.codes, group.neighbours, group.pictures
            for part, estimates in _estimates(self.target, columns, decode, *evidence):
                coverage = group.pictures.coverage[part] if group.pictures else None
                yield group.rows[part], group.calibration(estimates, coverage)


class Predictor:
    """Blends a model with the nearest fitted items. What takes long goes through the cache."""

    def __init__(
        self, fitted: Collection, model: Mixture | Scorer, cache: Cache | None = None
    ) -> None:
        self.fitted, self.model, self._cache = fitted, model, cache or Cache()
        self._scorer = MixtureScorer(model, fitted) if isinstance(model, Mixture) else model
        self.space = Space(fitted, self._cache)
        self.duplicates = Duplicates(self.space)
        self._is_announced = False
        self._targets: dict[str | None, Target] = {}
        self._similarities: dict[str | None, TagSimilarity | None] = {}

    def target(self, mode: str | None) -> Target:
        """A mode's words or, with None, the labels."""
        if mode not in self._targets:
            self._targets[mode] = (
                Target.labels(self.fitted) if mode is None else Target.words(self.fitted, mode)
            )
        return self._targets[mode]

    def read(self, items: Collection, target: Target, blend: bool) -> Prediction:
        codes, groups = self._codes(items, target), []
        for modes, rows in by_modes(items):
            blends = blend and self._has_neighbours(target, modes)
            neighbours = pictures = None
            if blends:
                neighbours = self._neighbours(items, rows, modes, target)
                if compare := self._similarity(target, modes):
                    vectors = items.vector_modes[compare.mode].vectors
                    pictures = Pictures.of(_rows(vectors, rows), compare)
            calibration = self.calibration(target, modes, blends)
            groups.append(Group(rows, _rows(codes, rows), neighbours, calibration, pictures))
        return Prediction(target, self._scorer, groups)

    def prepare(self, target: Target, with_neighbours: bool = True) -> None:
        """Put into the cache what a search for a word needs, and what new pictures need."""
        self._is_announced = True
        looks = tuple(name for name, mode in self.fitted.modes.items() if not mode.readable)
        if looks and self._has_neighbours(target, looks):
            self.calibration(target, looks, blend=True)
        if with_neighbours:
            self._codes(self.fitted, target)
        groups = sorted(by_modes(self.fitted), key=lambda group: -len(group[1]))
        for modes, rows in groups[:_PREPARED_GROUPS]:
            if blend := with_neighbours and self._has_neighbours(target, modes):
                self._neighbours(self.fitted, rows, modes, target)
            self.calibration(target, modes, blend)

    def calibration(self, target: Target, modes: Modes, blend: bool) -> Calibration:
        compare = self._similarity(target, modes) if blend else None

        def build() -> dict[str, Any]:
            task = progress.task("Calibrating on the fitted items")
            with nullcontext() if self._is_announced else task:  # One command says this once.
                self._is_announced = True
                return self._calibrate(target, modes, blend, compare).to_state()

        return self._cache.get(
            ("calibration", target.mode, modes, blend, compare is not None),
            build,
            lambda state: Calibration.from_state(state, count_signals(blend, compare is not None)),
        )

    @cached_property
    def fitted_rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.fitted.ids)}

    def lacks_examples(self, mode: str) -> bool:
        """Whether the items with these tags are a minority that is small, or unlike the rest."""
        target = self.target(mode)
        if 2 * target.known.sum() >= len(self.fitted):
            return False
        if target.known.sum() < _FEW_EXAMPLES or not (
            compare := self._similarity(target, self.fitted.modes)
        ):
            return True
        sample = self.fitted.vector_modes[compare.mode].vectors[:: 1 + len(self.fitted) // 2000]
        return bool(compare.coverage(sample).mean() < _LEAST_COVERAGE)

    def _similarity(self, target: Target, modes: Container[str]) -> TagSimilarity | None:
        """Return the encoder's view of a mode of tags, if one of these modes is SigLIP 2's."""
        are_tags = target.mode is not None and self.fitted.modes[target.mode].kind == "tags"
        if not (are_tags and (scorer := find_siglip2(self.fitted)) and scorer.mode in modes):
            return None
        if target.mode not in self._similarities:
            self._similarities[target.mode] = None
            vectors = self.fitted.vector_modes[scorer.mode].vectors
            try:
                texts = self._cache.get(
                    ("text vectors", target.mode),
                    lambda: {"vectors": scorer.directions(target.names).astype(np.float32)},
                    lambda state: state.floats("vectors", (len(target.names), vectors.shape[1])),
                )
                self._similarities[target.mode] = TagSimilarity(scorer.mode, texts, vectors, target)
            except InputError as error:
                warn(f"{error} Until then, tags are learned from the tagged pictures alone.")
        return self._similarities[target.mode]

    def _has_neighbours(self, target: Target, modes: Modes) -> bool:
        """Whether some fitted item has both the target and one of these modes."""
        return any((self.fitted.modes[name].present & target.known).any() for name in modes)

    def _codes(self, items: Collection, target: Target) -> Codes:
        """A mixture is slow to read items, so the fitted items' codes are kept."""
        if items is not self.fitted or target.mode is None or not isinstance(self.model, Mixture):
            return self._scorer.codes(items, target)
        shape = (len(items), self.model.words(target.mode, np.zeros(1, np.intp)).shape[1])
        return self._cache.get(
            ("codes", target.mode),
            lambda: {"codes": counts_state(self._scorer.codes(items, target), np.float32)},
            lambda state: state.counts("codes", shape, np.float32),
        )

    def _neighbours(
        self, items: Collection, rows: Positions, modes: Modes, target: Target
    ) -> Neighbours:
        """A fitted item is not its own neighbour: it would vouch against every tag it lacks."""

        def find() -> Neighbours:
            points = self.space.points(self.fitted, modes)
            group = items if len(rows) == len(items) else items.take(rows)
            queries = points if group is self.fitted else self.space.points(group, modes)
            index = self._inverted_file(points, modes, target)
            twins = self._twins(group, queries, points, index)
            same, shape = np.flatnonzero(twins >= 0), (len(rows), len(points))
            barred = csr_array((np.ones(len(same), bool), (same, twins[same])), shape)
            return find_neighbours(queries, points, target.known, barred, index)

        if items is not self.fitted or target.mode is None:
            return find()
        return self._cache.get(
            ("neighbours", target.mode, modes),
            lambda: find().to_state(),
            lambda state: Neighbours.from_state(state, len(rows), len(items)),
        )

    def _inverted_file(self, points: Points, modes: Modes, target: Target) -> InvertedFile | None:
        """Return an index of the fitted items that have the target, unless they are few."""
        if not is_large(target.known.sum()):
            return None
        cells = self._cache.get(
            ("cells", target.mode, modes),
            lambda: {"cells": assign_cells(points, target.known)},
            lambda state: state.array("cells", np.int32, (len(points),), -1, len(points)),
        )
        return InvertedFile(points, cells)

    def _twins(
        self, items: Collection, queries: Points, points: Points, index: InvertedFile | None
    ) -> Positions:
        """The fitted item that each item is, or -1.

        A row's number changes with its batch, so where ids are numbers, equal content decides.
        """
        twins = np.array([self.fitted_rows.get(id, -1) for id in items.ids])
        numbered = all(id.isdecimal() for id in self.fitted.ids)
        twins[(queries * points[twins]).sum(axis=1) <= (_EQUAL if numbered else _SAME_ITEM)] = -1
        if numbered:
            unmatched = np.flatnonzero(twins < 0)
            twins[unmatched] = _first_equal(queries[unmatched], points, index)
        return twins

    def _calibrate(
        self, target: Target, modes: Modes, blend: bool, compare: TagSimilarity | None
    ) -> Calibration:
        """Predict fitted items from these modes alone, each without itself and its duplicates."""
        random, columns = np.random.default_rng(0), np.arange(len(target.names))
        if not (blend or self._scorer.needs_calibration(target)):
            return Calibration()
        rows, mates = self._examples(target, modes, random)
        if not len(rows):
            return Calibration()
        examples = self.fitted.take(rows).without(set(self.fitted.modes) - set(modes))
        truth = target.truth.tocsr()[rows]
        shown = csr_array(truth.shape, dtype=np.int32)
        if target.mode is not None and target.mode in modes:
            own = examples.token_modes[target.mode]
            shown = _thinned(own.counts, random)
            examples = replace(
                examples, modes={**examples.modes, target.mode: replace(own, counts=shown)}
            )
        points = self.space.points(self.fitted, modes) if blend else None
        index = None if points is None else self._inverted_file(points, modes, target)
        cases = []
        for fold in np.array_split(np.arange(len(rows)), min(_FOLDS, len(rows))):
            items, left_out = examples.take(fold), np.unique(mates[fold].indices)
            rest, neighbours = self._scorer.without(left_out), None
            if points is not None:
                queries = self.space.points(items, modes)
                neighbours = find_neighbours(queries, points, target.known, mates[fold], index)
            decode, codes = rest.decoder(target, columns), rest.codes(items, target)
            pictures = None
            if compare:
                vectors = items.vector_modes[compare.mode].vectors
                pictures = Pictures.of(vectors, compare, truth[fold])
            for part, estimates in _estimates(target, columns, decode, codes, neighbours, pictures):
                if estimates.votes is not None and not rest.needs_calibration(target):
                    estimates = estimates._replace(
                        model=estimates.votes
                    )  # These never saw the item.
                outcomes, seen = (matrix[fold[part]].toarray() > 0 for matrix in (truth, shown))
                cases.append(sample_cases(estimates, outcomes, ~seen, random))
        return calibrate(cases)

    def _examples(
        self, target: Target, modes: Modes, random: np.random.Generator
    ) -> tuple[Positions, csr_array]:
        """Fitted items with the target and these modes, one of each group of near-duplicates;
        and those items × the fitted items that must be left out with them."""
        present = [self.fitted.modes[name].present for name in modes]
        rows = random.permutation(np.flatnonzero(np.all([target.known, *present], axis=0)))
        rows = rows[:_CALIBRATION_ITEMS]
        if not modes or not len(rows):
            return rows[:0], csr_array((0, len(self.fitted)))
        groups = self.duplicates.groups(self.fitted).numbers
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
        members = csr_array((np.ones(len(groups), bool), (groups, np.arange(len(groups)))))
        return rows, members[groups[rows]]


def _rows(matrix: Any, rows: Positions) -> Any:
    """Return these rows, which are in order, without a copy if they are all."""
    return matrix if len(rows) == matrix.shape[0] else matrix[rows]


def _first_equal(queries: Points, points: Points, index: InvertedFile | None) -> Positions:
    """The first point that equals each query, or -1."""
    first = np.empty(len(queries), np.intp)
    if index is None:
        for rows, block in product_blocks(queries, points):
            equal = block > _EQUAL
            first[rows] = np.where(equal.any(axis=1), equal.argmax(axis=1), -1)
    else:
        for some, found, cosines in index.search(queries, 1):
            first[some] = np.where(cosines > _EQUAL, found, -1)[:, 0]
    return first


def _estimates(
    target: Target,
    columns: Positions,
    decode: Decoder,
    codes: Codes,
    neighbours: Neighbours | None,
    pictures: Pictures | None,
) -> Iterator[tuple[slice, Estimates]]:
    truth = target.truth[:, columns]
    truth = truth.toarray() if len(columns) == 1 else truth.tocsr()  # Quicker for a search.
    step = max(1, _GRID_CELLS // len(columns))
    for first in range(0, codes.shape[0], step):
        part = slice(first, first + step)
        whole = step >= codes.shape[0]
        model = decode(codes if whole else codes[part])
        votes = ridge = similarity = None
        if neighbours is not None:
            sums = ((matrix if whole else matrix[part]) @ truth for matrix in neighbours)
            votes, ridge = (s if isinstance(s, np.ndarray) else s.toarray() for s in sums)
            if pictures is not None:
                own = pictures.own is not None and pictures.own[part].toarray() > 0
                weights = neighbours.votes if whole else neighbours.votes[part]
                similarity = pictures.compare(pictures.vectors[part], weights, columns, own)
        yield part, Estimates(target.frequencies[columns], model, votes, ridge, similarity)


def _thinned(counts: csr_array, random: np.random.Generator) -> csr_array:
    """Hide words at random, but leave each item at least one."""
    draws = random.random(counts.nnz)
    highest = np.repeat(np.maximum.reduceat(draws, counts.indptr[:-1]), np.diff(counts.indptr))
    shown = counts.copy()
    shown.data[(draws < _HIDDEN) & (draws < highest)] = 0
    shown.eliminate_zeros()
    return shown
