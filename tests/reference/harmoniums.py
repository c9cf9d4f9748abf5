"""A toy harmonium in full: two binomial units, one Gaussian unit, and two hidden ones."""

from itertools import product
from math import comb

import numpy as np

GRID = np.linspace(-9, 9, 91)


def joint(words, vector, trials):
    """Each wing is (weights, bias, centre). Returns the states (x1, x2, z), their probabilities
    (densities in z, times the grid's step) and the means of h, by summing over a grid of h."""
    hidden = np.array(list(product(GRID, GRID)))
    states = np.array(list(product(range(trials + 1), range(trials + 1), GRID)))
    x, z = states[:, :2], states[:, 2:]
    ways = np.array([comb(trials, int(a)) * comb(trials, int(b)) for a, b in x])
    own = np.log(ways) + x @ words[1] + z @ vector[1] - z[:, 0] ** 2 / 2
    drive = (x - words[2]) @ words[0] + (z - vector[2]) @ vector[0]
    table = np.exp(own[:, None] + drive @ hidden.T - (hidden**2).sum(axis=1) / 2)
    return states, table.sum(axis=1) / table.sum(), table @ hidden / table.sum(axis=1)[:, None]
