"""Smooth noisy views of Gaussian random walks."""

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.floating]  # [time, …]: any number of walks side by side.


def smooth(information: Series, precision: Series, steps: Series) -> tuple[Series, Series]:
    """Return each time's posterior mean and variance, from a flat prior: Kalman's two-filter
    smoother.

    An observation y of precision p enters as `information` py, so one that says nothing is 0 and
    0. `steps[t]` is the variance of the step from time t to the next.
    """
    total_information, total_precision = information.copy(), precision.copy()
    last = len(information) - 1
    for times, onward in ((range(last), 1), (range(last, 0, -1), -1)):
        carried = certainty = np.zeros_like(information[0])
        for time in times:
            carried, certainty = carried + information[time], certainty + precision[time]
            kept = 1 / (1 + certainty * steps[min(time, time + onward)])
            carried, certainty = carried * kept, certainty * kept
            total_information[time + onward] += carried
            total_precision[time + onward] += certainty
    return total_information / total_precision, 1 / total_precision


def smooth_series(values: Series, variances: Series, gaps: Series) -> tuple[Series, Series]:
    """Return times × series, each with the walk's variance that makes its values likeliest."""
    if len(values) < 2:
        return values, variances
    rates = np.geomspace(1e-4, 10, 21)[:, None] * (values.var(axis=0) + 1e-12) / gaps.mean()
    mean, variance, fit = values[0], variances[0], np.zeros_like(rates)
    for value, noise, gap in zip(values[1:], variances[1:], gaps, strict=True):
        variance = variance + rates * gap
        fit -= np.log(variance + noise) + (value - mean) ** 2 / (variance + noise)
        gain = variance / (variance + noise)
        mean, variance = mean + gain * (value - mean), gain * noise
    best = np.take_along_axis(rates, fit.argmax(axis=0)[None], axis=0)
    return smooth(values / variances, 1 / variances, gaps[:, None] * best)
