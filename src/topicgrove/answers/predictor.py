"""Predict a target for items, from the model and from the nearest fitted items."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.answers.calibration import Calibration, Grid, Opinions, calibrate, sample_cases
from topicgrove.answers.duplicates import Duplicates
from topicgrove.answers.mixture import Mixture
from topicgrove.answers.neighbours import Neighbours, find_neighbours, graph_if_large
from topicgrove.answers.opinion import Codes, Decoder, MixtureOpinion, Opinion
from topicgrove.answers.space import Modes, Space, by_modes
from topicgrove.answers.tag_similarity import TagSimilarity
from topicgrove.answers.targets import Positions, Target
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, warn
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.numerics.graph import Graph
from topicgrove.numerics.nearest import product_blocks
from topicgrove.numerics.projection import Points

_CALIBRATION_ITEMS = 2000
_FOLDS = 5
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
    def of(cls, items: Collection, compare: TagSimilarity, own: csr_array | None = None) -> Self:
        vectors = items.vector_modes[compare.mode].vectors
        return cls(vectors, compare, compare.coverage(vectors), own)


class Group(NamedTuple):
    """Items that have the same modes, with all that is needed to predict any name for them."""

    rows: Positions
    codes: Codes
    neighbours: Neighbours | None
    calibration: Calibration
    pictures: Pictures | None


@dataclass(frozen=True)
class Reading:
    """A collection, made ready for one target. Asking for a name takes linear time."""

    target: Target
    opinion: Opinion
    groups: list[Group]

    def column(self, name: int) -> Grid:
        """Every item's probability of one name."""
        result = np.empty(sum(len(group.rows) for group in self.groups), np.float32)
        for rows, grid in self.grids(np.array([name])):
            result[rows] = grid[:, 0]
        return result

    def grids(self, columns: Positions) -> Iterator[tuple[Positions, Grid]]:
        """Some items at a time, with their probabilities of these names."""
        decode = self.opinion.decoder(self.target, columns)
        for group in self.groups:
            evidence = group.codes, group.neighbours, group.pictures
            for part, opinions in _opinions(self.target, columns, decode, *evidence):
                coverage = group.pictures.coverage[part] if group.pictures else None
                yield group.rows[part], group.calibration(opinions, coverage)


class Predictor:
    """Keeps what takes long and depends on the model alone: the space, calibrations, graphs."""

    def __init__(self, fitted: Collection, model: Mixture | Opinion) -> None:
        self.fitted, self.model, self.space = fitted, model, Space(fitted)
        self._opinion = MixtureOpinion(model, fitted) if isinstance(model, Mixture) else model
        self.duplicates = Duplicates(self.space)
        self._targets: dict[str | None, Target] = {}
        self._calibrations: dict[tuple[str | None, Modes, bool], Calibration] = {}
        self._graphs: dict[tuple[str | None, Modes], Graph | None] = {}
        self._similarities: dict[str | None, TagSimilarity | None] = {}

    def target(self, mode: str | None) -> Target:
        """A mode's words or, with None, the labels."""
        if mode not in self._targets:
            self._targets[mode] = (
                Target.labels(self.fitted) if mode is None else Target.words(self.fitted, mode)
            )
        return self._targets[mode]

    def read(self, items: Collection, target: Target, blend: bool) -> Reading:
        codes, fitted = self._opinion.codes(items, target), self.fitted.modes
        keyed = {}
        for modes, rows in by_modes(items):
            # Neighbours need a fitted item that has both the target and one of these modes.
            meets = any((fitted[name].present & target.known).any() for name in modes)
            keyed[target.mode, modes, blend and meets] = rows
        compare = self._similarity(target) if blend else None
        # One command may read several times, and says this once.
        task = progress.task("Calibrating on the fitted items")
        with nullcontext() if self._calibrations else task:
            for key in keyed:
                if key not in self._calibrations:
                    self._calibrations[key] = self._calibrate(target, *key[1:])
        groups = []
        for key, rows in keyed.items():
            neighbours = pictures = None
            if key[2]:
                group = items.take(rows)
                neighbours = self._neighbours(group, key[1], target)
                if compare and compare.mode in key[1]:
                    pictures = Pictures.of(group, compare)
            groups.append(Group(rows, codes[rows], neighbours, self._calibrations[key], pictures))
        return Reading(target, self._opinion, groups)

    @cached_property
    def fitted_rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.fitted.ids)}

    def lacks_examples(self, mode: str) -> bool:
        """Whether the items with these tags are a minority that is small, or unlike the rest."""
        target = self.target(mode)
        if 2 * target.known.sum() >= len(self.fitted):
            return False
        if target.known.sum() < _FEW_EXAMPLES or not (compare := self._similarity(target)):
            return True
        sample = self.fitted.take(np.arange(0, len(self.fitted), 1 + len(self.fitted) // 2000))
        return bool(Pictures.of(sample, compare).coverage.mean() < _LEAST_COVERAGE)

    def _similarity(self, target: Target) -> TagSimilarity | None:
        """Return the encoder's view of a mode of tags, if the pictures went through SigLIP 2."""
        if target.mode not in self._similarities:
            self._similarities[target.mode] = None
            are_tags = target.mode is not None and self.fitted.modes[target.mode].kind == "tags"
            if are_tags and (scorer := find_siglip2(self.fitted)):
                vectors = self.fitted.vector_modes[scorer.mode].vectors
                try:
                    self._similarities[target.mode] = TagSimilarity(scorer, vectors, target)
                except InputError as error:
                    warn(f"{error} Until then, tags are learned from the tagged pictures alone.")
        return self._similarities[target.mode]

    def _neighbours(self, items: Collection, modes: Modes, target: Target) -> Neighbours:
        """A fitted item is not its own neighbour: it would vouch against every tag it lacks."""
        queries, points = self.space.points(items, modes), self.space.points(self.fitted, modes)
        if (target.mode, modes) not in self._graphs:
            self._graphs[target.mode, modes] = graph_if_large(points, target.known)
        graph = self._graphs[target.mode, modes]
        twins = self._twins(items, queries, points, graph)
        same = np.flatnonzero(twins >= 0)
        shape = (len(items), len(points))
        barred = csr_array((np.ones(len(same), bool), (same, twins[same])), shape)
        return find_neighbours(queries, points, target.known, barred, graph)

    def _twins(
        self, items: Collection, queries: Points, points: Points, graph: Graph | None
    ) -> Positions:
        """The fitted item that each item is, or -1.

        A row's number changes with its batch, so where ids are numbers, equal content decides.
        """
        twins = np.array([self.fitted_rows.get(id, -1) for id in items.ids])
        numbered = all(id.isdecimal() for id in self.fitted.ids)
        twins[(queries * points[twins]).sum(axis=1) <= (_EQUAL if numbered else _SAME_ITEM)] = -1
        if numbered:
            unmatched = np.flatnonzero(twins < 0)
            twins[unmatched] = _first_equal(queries[unmatched], points, graph)
        return twins

    def _calibrate(self, target: Target, modes: Modes, blend: bool) -> Calibration:
        """Predict fitted items from these modes alone, each without itself and its duplicates.

        They are few, so exact neighbours take linear time.
        """
        random, columns = np.random.default_rng(0), np.arange(len(target.names))
        if not (blend or self._opinion.needs_calibration(target)):
            return Calibration()
        compare = self._similarity(target) if blend else None
        if compare and compare.mode not in modes:
            compare = None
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
        cases = []
        for fold in np.array_split(np.arange(len(rows)), min(_FOLDS, len(rows))):
            items, left_out = examples.take(fold), np.unique(mates[fold].indices)
            rest, neighbours = self._opinion.without(left_out), None
            if points is not None:
                queries = self.space.points(items, modes)
                neighbours = find_neighbours(queries, points, target.known, mates[fold])
            decode, codes = rest.decoder(target, columns), rest.codes(items, target)
            pictures = Pictures.of(items, compare, truth[fold]) if compare else None
            for part, opinions in _opinions(target, columns, decode, codes, neighbours, pictures):
                if opinions.votes is not None and not rest.needs_calibration(target):
                    opinions = opinions._replace(model=opinions.votes)  # These never saw the item.
                outcomes, seen = (matrix[fold[part]].toarray() > 0 for matrix in (truth, shown))
                cases.append(sample_cases(opinions, outcomes, ~seen, random))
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
        points = self.duplicates.points(self.fitted)
        rows = rows[np.sort(np.unique(self.duplicates.groups(points[rows]), return_index=True)[1])]
        shape = (len(rows), len(points))
        own = csr_array((np.ones(len(rows), bool), rows, np.arange(len(rows) + 1)), shape)
        return rows, own + self.duplicates.links(points[rows], points)


def _first_equal(queries: Points, points: Points, graph: Graph | None) -> Positions:
    """The first point that equals each query, or -1."""
    first = np.empty(len(queries), np.intp)
    if graph is None:
        for rows, block in product_blocks(queries, points):
            equal = block > _EQUAL
            first[rows] = np.where(equal.any(axis=1), equal.argmax(axis=1), -1)
    else:
        for rows, found, cosines in graph.search(queries, 1):
            first[rows] = np.where(cosines > _EQUAL, found, -1)[:, 0]
    return first


def _opinions(
    target: Target,
    columns: Positions,
    decode: Decoder,
    codes: Codes,
    neighbours: Neighbours | None,
    pictures: Pictures | None,
) -> Iterator[tuple[slice, Opinions]]:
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
        yield part, Opinions(target.frequencies[columns], model, votes, ridge, similarity)


def _thinned(counts: csr_array, random: np.random.Generator) -> csr_array:
    """Hide words at random, but leave each item at least one."""
    draws = random.random(counts.nnz)
    highest = np.repeat(np.maximum.reduceat(draws, counts.indptr[:-1]), np.diff(counts.indptr))
    shown = counts.copy()
    shown.data[(draws < _HIDDEN) & (draws < highest)] = 0
    shown.eliminate_zeros()
    return shown
