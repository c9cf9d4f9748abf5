"""Each kernel's draws and scores against the naive conditional."""

from dataclasses import replace

import numpy as np
import pytest
from flat.bench import WORDS, fits, random_model, swept
from reference.flat import Token, conditional, sweep_chances
from reference.frequencies import LEVEL

ONE_MODE = (Token(0, 0, 1), Token(0, 0, 2), Token(0, 2, 1))
TWO_MODES = (Token(0, 0, 1, 0), Token(0, 1, 1, 0), Token(0, 1, 2, 0), Token(1, 3, 1, 0))
THREE_MODES = (Token(0, 0, 1, 0), Token(0, 1, 2, 2), Token(1, 4, 1, 0), Token(2, 7, 2, 2))


def p_value(model, item, length, copies=20_000, claimed=None, fill=False):
    draws = swept(model, item, copies, fill=fill)[0][:, :length]
    return fits(draws, sweep_chances(claimed or model, item, length))


@pytest.mark.parametrize("n_modes", [1, 2])
@pytest.mark.parametrize("eta", [1e-3, 2.0], ids=["list", "smoothing"])
@pytest.mark.parametrize(
    ("n_topics", "listed"), [(5, 1), (5, 5), (16, 16), (40, 15), (40, 17), (40, 32), (100, 83)]
)
def test_lists_of_any_length(n_modes, eta, n_topics, listed):
    """A padded topic, being impossible, would fail the test at its first draw."""
    model = random_model(n_modes, n_topics, eta=[eta] * n_modes)
    model.counts[0, listed:] = 0
    model.counts[0, 0] = 1  # The token itself, which leaves its entry without weight.
    item = (Token(0, 0, 0), Token(0, 1, 3), Token(0, 2, 4), Token(1, 3, 3, 1))[: 2 + n_modes]
    assert p_value(model, item, 1) > LEVEL
    if n_topics >= 40:
        assert p_value(model, item, 1, fill=True) > LEVEL


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize(
    ("n_modes", "pivot", "item"),
    [
        (1, None, ONE_MODE),
        (2, 0, TWO_MODES),
        (2, 1, (Token(0, 0, 1, 1), Token(1, 3, 1, 1), Token(1, 4, 2, 1), Token(1, 4, 1, 1))),
        (2, 1, ONE_MODE),
        (2, None, TWO_MODES),
        (2, None, ONE_MODE),
        (3, None, THREE_MODES),
        (32, None, (Token(0, 0, 1, 31), Token(31, 93, 1, 31), Token(31, 94, 2, 31))),
    ],
    ids=["lda", "first", "second", "no pivot", "symmetric", "a mode lacks", "three", "32 modes"],
)
def test_a_whole_sweep(n_modes, pivot, item, feedback):
    model = random_model(n_modes, 3, pivot=pivot, feedback=feedback)
    assert p_value(model, item, len(item), 10_000) > LEVEL


@pytest.mark.parametrize("n_modes", [1, 2])
@pytest.mark.parametrize("wrong", ["alpha", "eta", "counts"])
def test_a_slightly_wrong_conditional_is_rejected(n_modes, wrong):
    model = random_model(n_modes, 3)
    counts = model.counts.copy()
    counts[0, 1] += 1  # As if the token stayed in its topic's counts.
    changes = {"alpha": model.alpha * 1.5, "eta": [3.0] * n_modes, "counts": counts}
    assert p_value(model, ONE_MODE, 3, claimed=replace(model, **{wrong: changes[wrong]})) < LEVEL


@pytest.mark.parametrize("pivot", [0, None])
def test_feedback_too_large_for_a_float32(pivot):
    """The factors of topics 0 and 1 are about 2^150, and nearly cancel the denominator."""
    lenders = [Token(0, word, topic, 0) for word, topic in [(0, 2), (1, 0), (1, 1), (2, 0)]]
    borrowers = [Token(1, 3, 0, 0)] * 256 + [Token(1, 4, 1, 0)] * 150
    model = random_model(2, 3, pivot=pivot, feedback=True)
    assert p_value(model, (*lenders, *borrowers), 2, 1500) > LEVEL


def test_a_token_may_join_the_only_topic_that_its_mode_lends():
    """That changes nothing for the borrowers, however many they are."""
    item = (Token(0, 0, 1, 1), Token(0, 1, 0, 0), *[Token(1, 3, 0, 0)] * 200)
    item += (Token(1, 4, 1, 1),) * 200
    assert p_value(random_model(2, 3, feedback=True), item, 1, 1500) > LEVEL


@pytest.mark.parametrize(("n_modes", "feedback"), [(1, False), (2, False), (2, True)])
@pytest.mark.parametrize("eta", [1e-9, 1e9])
@pytest.mark.parametrize("alpha", [1e-9, 1e9])
def test_priors_at_their_limits(n_modes, feedback, alpha, eta):
    model = random_model(n_modes, 3, scale=2, eta=[eta] * n_modes, feedback=feedback)
    model = replace(model, alpha=model.alpha * alpha)
    item = ONE_MODE if n_modes == 1 else TWO_MODES
    assert p_value(model, item, 3, 5000) > LEVEL


@pytest.mark.parametrize("n_modes", [1, 2])
def test_ten_thousand_topics(n_modes):
    model = random_model(n_modes, 10_000, eta=[2.0] * n_modes, pivot=0)
    model.alpha[0, ::500] = 300
    model.counts[0, 1::3] = 0
    assert p_value(model, (Token(0, 0, 0), Token(0, 1, 9999)), 1, 2000) > LEVEL


@pytest.mark.parametrize("feedback", [False, True])
@pytest.mark.parametrize(
    ("n_modes", "pivot", "item"),
    [
        (1, None, ONE_MODE),
        (2, 0, TWO_MODES),
        (3, None, THREE_MODES),
        (2, None, (*TWO_MODES, *[Token(1, WORDS + 1, 2, 0)] * 70)),
    ],
    ids=["lda", "pivot", "symmetric", "many borrowers"],
)
def test_the_score_is_each_words_log_probability_given_the_rest(n_modes, pivot, item, feedback):
    model = random_model(n_modes, 3, pivot=pivot, feedback=feedback)
    for draws, score in zip(*swept(model, item, 4), strict=True):
        pairs = zip(item, draws.tolist(), strict=True)
        after = tuple(Token(*token[:2], *drawn) for token, drawn in pairs)
        steps = [conditional(model, after[:at] + item[at:], at)[1] for at in range(len(item))]
        assert score == pytest.approx(np.log(steps).sum(), rel=1e-5)
