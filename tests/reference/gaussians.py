"""A tree of Gaussian means as one dense covariance matrix for each component."""

import numpy as np
from scipy.stats import multivariate_normal


def covariance(first, second, spreads):
    """Of the means at the ends of these paths: the variances of the nodes that they share."""
    return np.array(
        [
            [sum(s for a, b, s in zip(x, y, spreads, strict=False) if a == b) for y in second]
            for x in first
        ]
    ).reshape(len(first), len(second))


def log_marginal(paths, points, spreads):
    """log p(points | paths), with every mean integrated out. NaN is a missing component."""
    total = 0.0
    for values, spread in zip(np.transpose(points), np.transpose(spreads), strict=True):
        seen = [path for path, value in zip(paths, values, strict=True) if not np.isnan(value)]
        matrix = covariance(seen, seen, spread) + np.eye(len(seen))
        total += multivariate_normal(cov=matrix).logpdf(values[~np.isnan(values)])
    return total


def posterior(nodes, paths, values, spreads):
    """The mean and covariance of one component at the nodes, each given as the path to it."""
    seen = [path for path, value in zip(paths, values, strict=True) if not np.isnan(value)]
    cross = covariance(nodes, seen, spreads)
    gain = cross @ np.linalg.inv(covariance(seen, seen, spreads) + np.eye(len(seen)))
    return gain @ values[~np.isnan(values)], covariance(nodes, nodes, spreads) - gain @ cross.T
