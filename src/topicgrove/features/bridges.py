"""Modes learn of each other only in the items that have both."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import warn


def warn_of_separate_modes(collection: Collection) -> None:
    """Warn where no chain of shared items leads from one mode to another."""
    present = np.array([mode.present for mode in collection.modes.values()])
    meetings = np.array([present[:, has].any(axis=1) for has in present])
    n_groups, group_of = connected_components(meetings, directed=False)
    if n_groups > 1:
        names = np.array(list(collection.modes), object)
        first, others = names[group_of == 0].tolist(), names[group_of != 0].tolist()
        warn(
            f"{collection.source}: the modes {listed(first)} and {listed(others)} never meet in "
            "any item, so their items get separate topics whatever they are about. Give every "
            "item a vector with --embedding (for languages, from a multilingual text encoder), "
            "or add items that have both."
        )
