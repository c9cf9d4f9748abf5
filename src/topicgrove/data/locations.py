"""Where an item was made."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_EARTH_RADIUS = 6371.0  # Kilometres.


class Location(NamedTuple):
    """Coordinates in degrees, the names of the place, or both. What is unknown is None."""

    latitude: float | None = None
    longitude: float | None = None
    spot: str | None = None  # Within a city, such as "Colosseum".
    city: str | None = None
    region: str | None = None
    country: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The names that are known, from the smallest place to the largest."""
        return tuple(dict.fromkeys(filter(None, self[2:])))

    @property
    def label(self) -> str | None:
        """The name to show and to group by, such as "Rome, Italy"."""
        parts = (self.city or self.spot or self.region, self.country)
        return ", ".join(dict.fromkeys(filter(None, parts))) or None


def on_globe(degrees: ArrayLike) -> NDArray[np.float64]:
    """Turn places × (latitude, longitude) into points in space, in kilometres.

    Up to a few thousand kilometres, a straight line between two is about as long as the way.
    """
    north, east = np.radians(np.asarray(degrees, np.float64).reshape(-1, 2)).T
    axes = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return _EARTH_RADIUS * np.column_stack(axes)
