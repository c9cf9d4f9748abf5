"""Turn the model's and the neighbours' estimates into the probability that a word applies."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from topicgrove.models.scorers import Grid
from topicgrove.storage.section import Section

_LEAST_CASES = 40  # Of each outcome. With fewer, the estimates are taken as they are.
# Fixed, since a fitted item helped to shape the model even when its counts are taken out, and a
# regression would trust the model too much.
_MODEL_SHARE = 0.25
_LIKELIEST, _OTHERS = 24, 40


class Similarity(NamedTuple):
    """What an image-text encoder says of the tags."""

    log_odds: Grid  # The zero-shot answer.
    standardised: Grid  # The cosine, in standard deviations above the fitted pictures' mean.
    contrast: Grid  # The log odds, less those of the nearest tagged pictures.
    skill: Grid
    """The mean standardised cosine of the pictures that have the tag. It is near 0 for a tag that
    the encoder does not understand, such as a person's name."""


class Estimates(NamedTuple):
    """Estimates of that probability. Those of the neighbours and the encoder may be missing."""

    frequency: Grid
    model: Grid
    votes: Grid | None
    ridge: Grid | None
    similarity: Similarity | None = None

    def signals(self) -> list[Grid]:
        """The inputs of the logistic regression."""
        usual = _log_odds(self.frequency)
        if self.votes is None or self.ridge is None:
            return [usual, _log_odds(self.model), np.sqrt(self.model)]
        ridge, votes = (
            (1 - _MODEL_SHARE) * np.clip(estimate, 0, 1) + _MODEL_SHARE * self.model
            for estimate in (self.ridge, self.votes)
        )
        root = np.sqrt(ridge)
        signals = [usual, _log_odds(votes), np.sqrt(votes), ridge, root, usual * root]
        if (similarity := self.similarity) is None:
            return signals
        return [*signals, *similarity, similarity.skill * similarity.standardised]


def count_signals(has_neighbours: bool, has_similarity: bool) -> int:
    """Return the length of `Estimates.signals`."""
    return 6 + 5 * has_similarity if has_neighbours else 3


class Calibration(NamedTuple):
    slopes: tuple[float, ...] = ()  # None were fitted.
    intercept: float = 0.0

    @classmethod
    def from_state(cls, state: Section, n_signals: int) -> Self:
        slopes = state.array("slopes", np.float64, (None,), -1e6, 1e6)
        state.require(len(slopes) in (0, n_signals), "slopes", "must be one for each signal")
        return cls(tuple(slopes.tolist()), state.number("intercept", -1e6, 1e6))

    def to_state(self) -> dict[str, Any]:
        return {"slopes": np.array(self.slopes, np.float64), "intercept": self.intercept}

    def __call__(self, estimates: Estimates, coverage: Grid | None = None) -> Grid:
        """`coverage` says for each item how far the tagged ones can speak for it. Where they
        cannot, the result falls to the encoder's own."""
        if self.slopes:
            terms = zip(self.slopes, estimates.signals(), strict=True)
            learned = expit(sum(slope * signal for slope, signal in terms) + self.intercept)
        else:
            votes = estimates.model if estimates.votes is None else estimates.votes
            learned = (estimates.model + votes) / 2
        if estimates.similarity is None or coverage is None:
            return learned
        zero_shot = expit(estimates.similarity.log_odds)
        if not self.slopes:
            learned = (learned + zero_shot) / 2
        return learned**coverage * zero_shot ** (1 - coverage)


class Cases(NamedTuple):
    signals: NDArray[np.float32]  # [case, signal]
    outcomes: NDArray[np.bool_]
    weights: NDArray[np.float64]


def sample_cases(
    estimates: Estimates,
    truth: NDArray[np.bool_],
    asked: NDArray[np.bool_],
    random: np.random.Generator,
) -> Cases:
    """All true names and each item's likeliest, and a weighted sample of the many others."""
    guess = estimates.model if estimates.votes is None else estimates.model + estimates.votes
    if estimates.similarity is not None:
        guess = guess + expit(estimates.similarity.log_odds)
    rank = max(guess.shape[1] - _LIKELIEST, 0)
    sure = truth | (guess > np.partition(guess, rank, axis=1)[:, [rank]])
    rate = min(1, _OTHERS / guess.shape[1])
    chosen = asked & (sure | (random.random(guess.shape, np.float32) < rate))

    def pick(estimate: Any) -> Any:
        if isinstance(estimate, Estimates | Similarity):
            return type(estimate)(*map(pick, estimate))
        return None if estimate is None else np.broadcast_to(estimate, guess.shape)[chosen]

    signals = np.column_stack(pick(estimates).signals())
    return Cases(signals, truth[chosen], np.where(sure[chosen], 1, 1 / rate))


def calibrate(parts: list[Cases]) -> Calibration:
    if not parts:
        return Calibration()
    signals, outcomes, weights = (np.concatenate(field) for field in zip(*parts, strict=True))
    if np.bincount(outcomes, minlength=2).min() < _LEAST_CASES:
        return Calibration()
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(solver="newton-cholesky")
    fitted.fit(signals.astype(np.float64), outcomes, weights)
    return Calibration(tuple(fitted.coef_[0].tolist()), float(fitted.intercept_[0]))


def _log_odds(probability: Grid) -> Grid:
    kept = np.clip(probability, 1e-6, 1 - 1e-3)
    return np.log(kept / (1 - kept))
