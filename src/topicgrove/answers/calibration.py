"""Turn the model's and the neighbours' opinions into the probability that a word applies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

Grid = NDArray[np.float32]  # Items × names.

_LEAST_CASES = 40  # Of each outcome. With fewer, the opinions are taken as they are.
# Fixed, since a fitted item helped to shape the model even when its counts are taken out, and a
# regression would trust the model too much.
_MODEL_SHARE = 0.25
_LIKELIEST, _OTHERS = 24, 40


class Opinions(NamedTuple):
    """Each is an estimate of that probability. Those of the neighbours may be missing."""

    frequency: Grid
    model: Grid
    votes: Grid | None
    ridge: Grid | None

    def signals(self) -> list[Grid]:
        """The inputs of the logistic regression."""
        usual = _log_odds(self.frequency)
        if self.votes is None or self.ridge is None:
            return [usual, _log_odds(self.model), np.sqrt(self.model)]
        ridge, votes = (
            (1 - _MODEL_SHARE) * np.clip(opinion, 0, 1) + _MODEL_SHARE * self.model
            for opinion in (self.ridge, self.votes)
        )
        root = np.sqrt(ridge)
        return [usual, _log_odds(votes), np.sqrt(votes), ridge, root, usual * root]


class Calibration(NamedTuple):
    slopes: tuple[float, ...] = ()  # None were fitted.
    intercept: float = 0.0

    def __call__(self, opinions: Opinions) -> Grid:
        if not self.slopes:
            return (
                opinions.model if opinions.votes is None else (opinions.model + opinions.votes) / 2
            )
        terms = zip(self.slopes, opinions.signals(), strict=True)
        return expit(sum(slope * signal for slope, signal in terms) + self.intercept)


class Cases(NamedTuple):
    signals: NDArray[np.float32]  # [case, signal]
    outcomes: NDArray[np.bool_]
    weights: NDArray[np.float64]


def sample_cases(
    opinions: Opinions,
    truth: NDArray[np.bool_],
    asked: NDArray[np.bool_],
    random: np.random.Generator,
) -> Cases:
    """All true names and each item's likeliest, and a weighted sample of the many others."""
    guess = opinions.model if opinions.votes is None else opinions.model + opinions.votes
    rank = max(guess.shape[1] - _LIKELIEST, 0)
    sure = truth | (guess > np.partition(guess, rank, axis=1)[:, [rank]])
    rate = min(1, _OTHERS / guess.shape[1])
    chosen = asked & (sure | (random.random(guess.shape, np.float32) < rate))
    picked = Opinions._make(
        None if o is None else np.broadcast_to(o, guess.shape)[chosen] for o in opinions
    )
    return Cases(
        np.column_stack(picked.signals()), truth[chosen], np.where(sure[chosen], 1, 1 / rate)
    )


def calibrate(parts: list[Cases]) -> Calibration:
    if not parts:
        return Calibration()
    signals, outcomes, weights = (np.concatenate(field) for field in zip(*parts, strict=True))
    if np.bincount(outcomes, minlength=2).min() < _LEAST_CASES:
        return Calibration()
    fitted = LogisticRegression(solver="newton-cholesky")
    fitted.fit(signals.astype(np.float64), outcomes, weights)
    return Calibration(tuple(fitted.coef_[0].tolist()), float(fitted.intercept_[0]))


def _log_odds(probability: Grid) -> Grid:
    kept = np.clip(probability, 1e-6, 1 - 1e-3)
    return np.log(kept / (1 - kept))
