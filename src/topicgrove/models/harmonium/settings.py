"""A harmonium's settings: checked, and resolved on the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.harmonium.inputs import MAX_COMPONENTS, MAX_TRIALS
from topicgrove.models.harmonium.learning import BATCH, Recipe

MAX_UNITS = 2000
MAX_CLASSES = 1000
_MAX_CELLS = 2**26  # Weights, of which a fit holds five copies.
_USUAL_UNITS, _USUAL_CELLS, _ITEMS_A_UNIT = 200, 2**21, 20
_STEPS = 1000  # A fit takes about so many, in whole passes.
METHODS = ("contrastive-divergence", "mean-field")


@dataclass(frozen=True)
class Settings:
    """Checked settings, in which 0 stands for "auto" until `resolved`."""

    n_components: int
    method: str
    learning_rate: float
    weight_decay: float
    vector_scale: float
    max_count: int
    max_iter: int
    tol: float

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        def whole(name: str, high: int, hint: str = "") -> int:
            value = given[name]
            return 0 if checks.is_auto(value) else checks.whole(name + hint, value, 1, high)

        return cls(
            n_components=whole("n_components", MAX_UNITS, " (--topics)"),
            method=checks.one_of("method", given["method"], METHODS),
            learning_rate=checks.number("learning_rate", given["learning_rate"], 1e-6, 1),
            weight_decay=checks.number("weight_decay", given["weight_decay"], 0, 100),
            vector_scale=checks.number("vector_scale", given["vector_scale"], 0.01, 10),
            max_count=whole("max_count", MAX_TRIALS),
            max_iter=whole("max_iter", 1_000_000),
            tol=checks.number("tol", given["tol"], 0, 1),
        )

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.method == METHODS[0], self.learning_rate, self.weight_decay)

    def resolved(self, items: Collection, n_classes: int, is_family: bool = False) -> Self:
        bags = token_bags(items, merged=False)
        checks.check_bags(items.source, bags, len(items.vector_modes))
        if n_classes > MAX_CLASSES:
            raise InputError(
                f"{items.source} has {n_classes:,} different labels, and the limit is "
                f"{MAX_CLASSES:,}. Name a column of classes with --label, or use --model harmonium."
            )
        width = sum(bag.shape[1] for bag in bags.values())
        width += sum(min(m.vectors.shape[1], MAX_COMPONENTS) for m in items.vector_modes.values())
        n_networks = max(n_classes * is_family, 1)
        n_items = len(items) // n_networks
        usual = min(_USUAL_UNITS, n_items // _ITEMS_A_UNIT, _USUAL_CELLS // width)
        units = self.n_components or (min(max(usual, 2), 5) if is_family else max(usual, 5))
        checks.check_cells(items.source, width, units * n_networks, _MAX_CELLS)
        steps = _STEPS // 40 if is_family else _STEPS
        passes = max(3, min(-(-steps // max(1, n_items // BATCH)), 300))
        return replace(self, n_components=units, max_iter=self.max_iter or passes)
