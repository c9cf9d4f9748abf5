"""With one mode, one shard and weight 1, both samplers have hLDA's posterior as their target."""

import itertools
import math
from collections import Counter
from functools import cache

import pytest
from models.workbench import Bench, make_problem, reference_items, reference_model, start, sweeps
from reference import trees
from reference.frequencies import LEVEL, chain_visits

SAMPLERS = ["blocked", "serial"]
COUNTS = {"words": [[2, 0], [2, 0], [0, 2]]}
SETTINGS = {"mode_masses": 0.2, "alpha": [0.6, 1, 1.5], "gamma": [0.6, 1.2]}
SWEEPS = 4000


def events(items):
    """The tree's shape, each item's words by level, and how paths and levels go together."""
    pairs = list(itertools.combinations(range(len(items)), 2))
    shared = [len(set(items[i].path) & set(items[j].path)) for i, j in pairs]
    found = {("shape", *shared)}
    found |= {("levels", i, *sorted(item.tokens)) for i, item in enumerate(items)}
    for (i, j), depth in zip(pairs, shared, strict=True):
        for ours, theirs in itertools.product(items[i].tokens, items[j].tokens):
            if ours.level == theirs.level:
                found.add(("meet", i, j, ours.word, theirs.word, ours.level, depth > ours.level))
        found |= {("beside", i, j, depth, token) for token in items[i].tokens}
    return found


def chances_of(states, probabilities, describe):
    chances = Counter()
    for state, probability in zip(states, probabilities, strict=True):
        chances.update(dict.fromkeys(describe(state), probability))
    return dict(sorted(chances.items(), key=repr))


@cache
def exact():
    model = reference_model(make_problem(COUNTS, **SETTINGS))
    return chances_of(*trees.posterior(model, [[0, 0], [0, 0], [1, 1]]), events)


def agreement(problem):
    chains = list(sweeps(problem, start(problem), 20 + SWEEPS))[20:]
    return chain_visits([events(reference_items(problem, chain)) for chain in chains], exact())


def test_the_enumeration_has_every_tree_once():
    every = trees.every_tree(3, 3)
    model = trees.Model([], [1.0], [1.0], [1.0] * 3, [0.6, 1.7], 1.0, None)
    priors = [trees.log_joint(model, [trees.Item(path, ()) for path in tree]) for tree in every]
    assert len(every) == 12
    assert sum(map(math.exp, priors)) == pytest.approx(1)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_paths_and_levels_follow_the_enumerated_posterior(sampler):
    assert agreement(make_problem(COUNTS, sampler=sampler, **SETTINGS)) > LEVEL


@pytest.mark.parametrize("fault", [{"gamma": [0.9, 1.2]}, {"mode_weights": 0.5}], ids=str)
def test_the_same_test_rejects_a_wrong_sampler(fault):
    assert agreement(make_problem(COUNTS, **SETTINGS | fault)) < LEVEL


def level_agreement(**settings):
    """One item alone in its tree. Its own tokens are all the counts, so that the blocked
    sampler's proposal is at its worst and the Metropolis-Hastings test has most to do."""
    counts, right = {"words": [[4, 2, 1]]}, {"mode_masses": 0.5, "alpha": [0.8, 1.5, 3]}
    model = reference_model(make_problem(counts, **right))
    words = [0, 0, 0, 0, 1, 1, 2]

    def describe(levels):
        cells = Counter(zip(words, levels, strict=True))
        return {(*cell, cells[cell]) for cell in itertools.product(range(3), range(3))}

    states, probabilities = trees.posterior(model, [words], [[(0, 1, 2)]])
    levellings = [[token.level for token in item.tokens] for [item] in states]
    problem = make_problem(counts, **right | settings)
    bench, visited = Bench(problem, start(problem, [[0, 1, 2]])), []
    for _ in range(20_000):
        bench.draw_levels()
        visited.append(describe(bench.levels.tolist()))
    return chain_visits(visited, chances_of(levellings, probabilities, describe))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_levels_of_repeated_words_follow_the_enumerated_posterior(sampler):
    assert level_agreement(sampler=sampler) > LEVEL


def test_the_same_test_rejects_a_mass_that_is_half_too_high():
    assert level_agreement(mode_masses=0.75) < LEVEL
