"""How the contract suite drives each family. A model joins it by being in the registry.

Models that read bitext make the same promises in `test_bilingual.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicgrove.estimators.base import index_of
from topicgrove.estimators.registry import create
from topicgrove.models import registry


class Family(NamedTuple):
    quick: dict  # Settings for a fit of a few milliseconds.
    extreme: dict  # Far too many topics, and priors of 1e-8.
    totals: Callable  # Of a model and its `transform`: sums that must each be 1.
    most_topics: Callable[[int], float]  # For this many items, with the quick settings.


def _level_totals(model, shares):
    return [shares[:, np.unique(level)].sum(axis=1) for level in model.paths_.T]


ANY_LIST = Family(
    quick={"n_components": 4, "max_iter": 10},
    extreme={"n_components": 50},
    totals=lambda model, shares: [shares.sum(axis=1)],
    most_topics=lambda items: 4,
)

FAMILIES = {
    "tree": Family(
        quick={"depth": 3, "n_chains": 2, "max_iter": 3},
        extreme={"detail": 100, **dict.fromkeys(["alpha", "gamma", "mode_masses"], 1e-8)},
        totals=_level_totals,
        most_topics=lambda items: items / 5,
    ),
    "flat": ANY_LIST._replace(
        quick={"n_components": 4, "n_chains": 2, "max_iter": 10},
        extreme={"n_components": 50, "alpha": 1e-8, "eta": 1e-8},
    ),
    "flat.pachinko": ANY_LIST._replace(
        quick={"n_components": 4, "n_supers": 2, "n_chains": 2, "max_iter": 10},
        extreme={"n_components": 50, "n_supers": 10, "eta": 1e-8},
    ),
    "flat.regions": ANY_LIST._replace(
        quick={"n_components": 4, "max_iter": 5},
        extreme={"n_components": 50, "alpha": 1e-8, "eta": 1e-8},
    ),
    "lsi": Family(
        quick={"n_components": 4},
        extreme={"n_components": 50},
        totals=lambda model, strengths: [],
        most_topics=lambda items: 4,
    ),
    "harmonium": Family(
        quick={"n_components": 4, "max_iter": 10, "learning_rate": 0.05},
        extreme={"n_components": 50, "learning_rate": 1, "weight_decay": 0, "vector_scale": 10},
        totals=lambda model, strengths: [index_of(model).proportions.sum(axis=1)],
        most_topics=lambda items: 4,
    ),
    "logistic_normal": ANY_LIST._replace(
        quick={"n_components": 4, "start_iter": 20, "max_iter": 2},
        extreme={"n_components": 50, "eta": 1e-8},
    ),
}


OF_ITEMS = registry.models_with(registry.Trait.ITEMS)


def family(name):
    return FAMILIES.get(registry.MODELS[name].family, ANY_LIST)


def quick(name, **settings):
    return create(name, **{**family(name).quick, **settings})


def flags(name):
    """The quick settings, for the command line."""
    pairs = (("--set", f"{key}={value}") for key, value in family(name).quick.items())
    return ["--model", name, *(part for pair in pairs for part in pair)]


def themed_texts(count=60):
    """Three themes that overlap a little, so that no item's place is certain."""
    themes = ["cat dog pet fur paw", "car bus road fuel tyre", "sea sky sand wave salt"]
    words, random = [theme.split() for theme in themes], np.random.default_rng(0)
    return [
        " ".join([*random.choice(words[item % 3], 4), random.choice(words[random.integers(3)])])
        for item in range(count)
    ]
