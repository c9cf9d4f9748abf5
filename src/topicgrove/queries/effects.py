"""Regress the topics' shares on a formula, as `estimateEffect` does in R's stm."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from topicgrove.data.answers import field_names
from topicgrove.data.columns import Columns
from topicgrove.data.effects import Effect, Prediction
from topicgrove.data.text import counted, listed
from topicgrove.errors import InputError, warn
from topicgrove.features.design import Design
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.regression import Regression
from topicgrove.queries import placement
from topicgrove.queries.index import Index
from topicgrove.queries.shares import Profiles, clusters_of, kept_columns, topic_profiles
from topicgrove.storage.tables import Results

_STEPS, _MOST_GROUPS = 40, 6  # Of the predictions.


class Effects(Results[Effect]):
    """An effect for each topic and term.

    If the formula has a column of numbers, `predictions` has the expected shares along it, or
    along the time if it has several, for each level of the first column of categories. Other
    columns are at their median or their commonest level.
    """

    predictions: Results[Prediction] = Results()

    def select(self, term: str | None = None, ids: Sequence[int] | None = None) -> Self:
        """Keep the terms that start with `term`, and the topics with these `ids`."""
        terms, topics = dict.fromkeys(e.term for e in self), dict.fromkeys(e.topic for e in self)
        kept = [t for t in terms if re.match(rf"(\w+\()?`?{re.escape(term or '')}", t)]
        if terms and not kept:
            raise InputError(f"No term starts with {term!r:.60}. They are {listed(list(terms))}.")
        if unknown := [id for id in ids or () if id not in topics]:
            raise InputError(
                f"There are no effects of topic {unknown[0]!r:.60}. Give one that `topics` lists "
                "and, in a tree, its --level."
            )
        return self._like(e for e in self if e.term in kept and (ids is None or e.topic in ids))


def effects(
    index: Index, formula: str, cluster: str | None, level: int | None, fixed: bool
) -> Effects:
    profiles, rows = topic_profiles(index, level), np.flatnonzero(index.informed)
    items = index.items.take(rows) if len(rows) < len(index.items) else index.items
    design = Design(formula, items, columns := kept_columns(items))
    design.warn_of_odd_values()
    _check_rank(design, formula)
    clusters = clusters_of(items, cluster)
    if clusters is None:
        _suggest_cluster(design, columns)
        clusters = np.arange(len(items))
    rows, clusters = (
        rows[design.is_complete],
        np.unique(clusters[design.is_complete], return_inverse=True)[1],
    )
    if lacking := len(index.items) - len(rows):
        warn(
            f"{lacking:,} of {len(index.items):,} items lack {' or '.join(design.variables)}, or "
            "have nothing that the model knows, and are left out."
        )
    variances = None if fixed else _variances(index, profiles)[rows]
    regression = Regression(design.matrix, profiles.of(rows), clusters, variances, not fixed)
    if not fixed and index.flat and (plain := index.flat.without_covariates()):
        unshifted = index.merged(plain.proportions(index.items, index.n_jobs))
        regression.allow_for_prior(unshifted[rows][:, list(profiles.topics)])
    by_term = [
        _of_term(regression, term, contrast, profiles.topics)
        for term, contrast in zip(design.terms, np.eye(len(design.terms)), strict=True)
    ]
    if unknown := [own[0].term for own in by_term if own and own[0].p is None]:
        warn(
            f"One of {counted(clusters.max() + 1, 'cluster')} alone decides {listed(unknown, 4)}, "
            "so there is no interval. Join rare levels, or give a finer --cluster."
        )
    _note_interactions(design)
    found = Effects((e for own in zip(*by_term, strict=True) for e in own), field_names(Effect))
    found.predictions = Results(_predictions(design, regression, profiles.topics))
    return found


def _of_term(
    regression: Regression, term: str, contrast: Doubles, topics: Mapping[int, str]
) -> list[Effect]:
    estimate = regression.estimate(contrast)
    p = estimate.p_values()
    q = p if np.isnan(p).any() else np.atleast_1d(false_discovery_control(p))
    figures = zip(estimate.errors, *estimate.interval(), p, q, strict=True)
    return [
        Effect(topic, name, term, float(value), *map(_known, own))
        for (topic, name), value, own in zip(topics.items(), estimate.values, figures, strict=True)
    ]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _variances(index: Index, profiles: Profiles) -> Doubles:
    """Return items × topics: how unsure the model is of each share.

    In a tree that is p (1 − p), where p is the chance that the item's path passes through the
    topic. In a list it is the variance of a Dirichlet whose mean is the proportions, and whose
    concentration is the item's number of tokens.
    """
    items = index.items
    if not index.flat:
        plain = index.model.posterior.transform
        chances = (
            plain(items, index.n_jobs)
            if index.is_plain
            else placement.pass_probabilities(index, items)
        )
        chances = chances[:, list(profiles.topics)].clip(0, 1)
        return chances * (1 - chances)
    shares, lengths = profiles.of().clip(0, 1), np.zeros((len(items), 1))
    for mode in items.token_modes.values():
        lengths[:, 0] += mode.counts.sum(axis=1)
    return shares * (1 - shares) / (lengths + 1) * (lengths > 0)


def _check_rank(design: Design, formula: str) -> None:
    matrix = design.matrix / np.maximum(np.linalg.norm(design.matrix, axis=0), 1e-300)
    own = np.abs(np.linalg.qr(matrix)[1].diagonal())
    if redundant := [t for at, t in enumerate(design.terms) if at >= len(own) or own[at] < 1e-10]:
        raise InputError(
            f"Cannot use the formula {formula!r:.200}: {listed(redundant, 3)} cannot be told apart "
            "from the terms before. One column determines another, or the items are too few. "
            "Leave a column out."
        )


def _suggest_cluster(design: Design, columns: Columns) -> None:
    """Warn of another column within which a variable never varies, as a speech's party."""
    variables = [each.tolist() for each in design.variables.values()]
    nested = {}
    for name, values in columns.items():
        own = np.array(values, object)[design.is_complete].tolist()
        n_groups = len(set(own))
        if (
            None not in own
            and 2 * n_groups <= len(own)
            and any(
                len(set(each)) < len(set(zip(own, each, strict=True))) == n_groups
                for each in variables
            )
        ):
            nested[name] = n_groups
    if nested:
        name = max(nested, key=nested.__getitem__)
        warn(
            f"The items of one {name!r} always share a value in the formula. If they belong "
            "together, as a speech's paragraphs do, the intervals are too narrow without "
            f"--cluster {name}."
        )


def _predictions(
    design: Design, regression: Regression, topics: Mapping[int, str]
) -> Iterator[Prediction]:
    variables = design.variables
    if not (numbers := _continuous(design)):
        return
    over = max(
        numbers, key=lambda name: (name in ("year", "time"), design.is_inside(name, "bs|cr|poly"))
    )
    by = next((name for name in variables if name not in numbers), None)
    usual = {name: _usual(each, name in numbers) for name, each in variables.items()}
    levels = Counter(variables[by].tolist() if by else [0])
    if len(levels) > _MOST_GROUPS:
        warn(
            f"The lines over {over} are only for the {_MOST_GROUPS} commonest of the "
            f"{len(levels):,} values of {by}. The effects are for all."
        )
    for level in sorted(level for level, _ in levels.most_common(_MOST_GROUPS)):
        seen = np.unique(variables[over][variables[by] == level] if by else variables[over])
        steps = np.unique(np.linspace(seen[0], seen[-1], _STEPS))
        given = {
            name: np.repeat(level if name == by else value, len(steps))
            for name, value in usual.items()
        }
        group = "" if by is None else level if isinstance(level, str) else f"{by} = {level:g}"
        for value, contrast in zip(steps.tolist(), design.at(given | {over: steps}), strict=True):
            estimate = regression.estimate(contrast)
            each = zip(topics.items(), estimate.values.tolist(), *estimate.interval(), strict=True)
            for (topic, name), share, low, high in each:
                yield Prediction(topic, name, group, over, value, share, _known(low), _known(high))


def _note_interactions(design: Design) -> None:
    """In `party * year`, the term of the party is the difference in the year 0."""
    factors = {factor for term in design.terms if ":" in term for factor in term.split(":")}
    for name in factors.intersection(_continuous(design)):
        if not design.variables[name].min() <= 0 <= design.variables[name].max():
            warn(
                f"The terms that {name} is crossed with are differences where {name} is 0, which "
                f"no item has. Write center({name}) to get them at its mean."
            )


def _continuous(design: Design) -> list[str]:
    return [
        name
        for name, values in design.variables.items()
        if values.dtype != object and len(np.unique(values)) > 2 and not design.is_inside(name, "C")
    ]


def _usual(values: NDArray, is_continuous: bool) -> str | float:
    if is_continuous:
        return float(np.quantile(values, 0.5, method="lower"))
    return Counter(values.tolist()).most_common(1)[0][0]
