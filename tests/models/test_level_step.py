"""One step of levels and flags with several modes, from a fixed state, against the reference."""

import numpy as np
import pytest
from models.workbench import Bench, make_problem, reference_items, reference_model, start
from reference import trees
from reference.frequencies import LEVEL, same_distribution

SAMPLERS = ["blocked", "serial"]
DRAWS = 1200
SETTINGS = {"alpha": [0.5, 1, 0.7], "omega": 0.6, "mode_weights": {"a": 0.4, "b": 2, "c": 1}}
# The item's (level, pivot) by mode. Within a level flags agree, as only their counts are kept.
FULL = {"a": [(0, 0), (2, 0), (1, 1)], "b": [(1, 1), (0, 0)], "c": [(2, 2), (0, 1)]}
LED = {"a": [(0, 1), (2, 1), (2, 1)], "b": [(0, 1), (2, 1)], "c": [(2, 1), (0, 1)]}
GAPPED = {"a": [(0, 0), (2, 0), (1, 2)], "b": [], "c": [(2, 2), (0, 0)]}


def prepare(sampler, seats=FULL, **settings):
    """The first item on a bench, and its twin: the model, the item, and the others' counts.

    For the blocked sampler the other item is long, so that φ is known and no proposal is refused.
    """
    scale = 3000 if sampler == "blocked" else 1
    rows = {0: [0, 0], 2: [1, 1], 3: [2, 1]}
    counts = {name: [rows[len(own)], [3 * scale, 2 * scale]] for name, own in seats.items()}
    problem = make_problem(counts, sampler=sampler, **SETTINGS | settings)
    chain = start(problem, [[0, 1, 2]] * 2)
    item, other = reference_items(problem, chain)
    places = [place for own in seats.values() for place in own]
    tokens = [
        token._replace(level=level, pivot=pivot)
        for token, (level, pivot) in zip(item.tokens, places, strict=True)
    ]
    bench, (_, totals, words) = Bench(problem, chain), trees.count([other])
    for word, node in [(0, 0), (1, 2), (2, 1), (5, 0)]:  # Random levels leave φ alike everywhere.
        words[word, node] += 4 * scale
        totals[word // 2, node] += 4 * scale
        bench.add_tokens(word // 2, word, node, 4 * scale)
    return bench, (reference_model(problem), item._replace(tokens=tokens), totals, words)


def kernel_draws(bench, tokens, count=DRAWS):
    """Each draw's levels by token, and its flags by mode, pivot and level."""
    levels, flags = [], []
    for _ in range(count):
        bench.set_tokens(tokens)
        bench.draw_levels()
        levels.append(bench.levels.copy())
        flags.append(bench.flags.copy())
    return np.array(levels), np.array(flags)


def agreement(bench, twin):
    """The least p-value, corrected for their number, over several views of the outcome."""
    step = trees.serial_step if bench.priors.serial else trees.blocked_step
    tokens, random = twin[1].tokens, np.random.default_rng(0)
    expected = np.array([step(*twin, random) for _ in range(DRAWS)])
    modes, _, levels, pivots = expected.transpose(2, 0, 1)
    flags = np.zeros((DRAWS, *bench.flags.shape), int)
    np.add.at(flags, (np.arange(DRAWS)[:, None], modes, pivots, levels), 1)

    def views(levels, flags):
        yield from (levels[:, modes[0] == mode] for mode in np.unique(modes))
        yield from (flags[:, mode] for mode in np.unique(modes))
        yield levels[:, [0, -1]]
        yield np.column_stack([levels[:, 0], flags.sum(axis=(1, 3))])

    pairs = zip(views(*kernel_draws(bench, tokens)), views(levels, flags), strict=True)
    values = [same_distribution(*([tuple(x.flat) for x in side] for side in p)) for p in pairs]
    return min(values) * len(values)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("seats", "pivot"),
    [(FULL, None), (LED, "b"), (GAPPED, "b")],
    ids=["free", "fixed pivot", "the pivot is missing"],
)
def test_draws_follow_the_naive_conditional(sampler, seats, pivot):
    assert agreement(*prepare(sampler, seats, pivot=pivot)) > LEVEL


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_same_test_rejects_borrowing_from_borrowers(sampler, monkeypatch):
    right = trees.lenders

    def lenders(model, tokens, mode):
        return right(model, [token._replace(pivot=token.mode) for token in tokens], mode)

    monkeypatch.setattr(trees, "lenders", lenders)
    assert agreement(*prepare(sampler)) < LEVEL


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_an_empty_mode_lends_nothing(sampler):
    bench, twin = prepare(sampler, GAPPED, omega=50)
    _, flags = kernel_draws(bench, twin[1].tokens, 300)
    assert flags.any(axis=(0, 3)).tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
    assert (flags.sum(axis=(2, 3)) == [3, 0, 2]).all()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_under_a_fixed_pivot_the_others_take_only_its_levels(sampler):
    bench, twin = prepare(sampler, pivot="a")
    _, flags = kernel_draws(bench, twin[1].tokens, 300)
    assert not flags[:, :, 1:].any()
    unused = flags[:, 0, 0] == 0
    assert unused.any()
    assert not flags[:, 1:, 0].sum(axis=1)[unused].any()
