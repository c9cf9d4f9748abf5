"""The paper's rule for a picture with several classes."""

from collections import Counter
from collections.abc import Sequence

from topicgrove.data.labels import SEPARATOR

# MIRFLICKR's hierarchy has two levels. These are the lower one, below the class on their right.
_SUBCLASSES = frozenset(
    {
        "clouds",  # sky
        *("lake", "river", "sea"),  # water
        *("baby", "female", "male", "portrait"),  # people
        *("flower", "tree"),  # plant_life
        *("bird", "dog"),  # animals
        "car",  # transport
    }
)


def single_classes(labels: Sequence[str | None]) -> list[str | None]:
    """The deepest of each item's classes; of those the least frequent, then the first by name."""
    sets = [set(label.split(SEPARATOR)) if label else set() for label in labels]
    counts = Counter(name for names in sets for name in names)

    def rank(name: str) -> tuple[bool, int, str]:
        return name not in _SUBCLASSES, counts[name], name

    return [min(names, key=rank) if names else None for names in sets]
