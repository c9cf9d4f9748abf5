"""The rows of a comparison: each model with each combination of its settings, all checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, did_you_mean
from topicgrove.estimators.base import Estimator, entry_of, plain_settings
from topicgrove.estimators.registry import create
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.registry import MODELS, Trait, entry_named, models_with, nested

_OF_THE_RUN = {"random_state": "--seed or --seeds", "n_jobs": "--jobs", "verbose": "--quiet"}
_MOST_ROWS = 1000


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str
    settings: dict[str, Any]

    def estimator(self, **run: Any) -> Any:
        try:
            return create(self.model, **self.settings, **run)
        except InputError as error:
            named = str(error).startswith(self.model)
            raise InputError(str(error) if named else f"{self.name}: {error}") from None

    def check_modes(self, items: Collection) -> None:
        """Refuse a setting that names a mode which the model will not have."""
        bags = token_bags(items, Trait.MERGES_MODES in MODELS[self.model].traits)
        for name, value in self.settings.items():
            where = f"{self.name}: {name}"
            if name == "pivot":
                checks.one_of(where, value, ["auto", *bags, *items.vector_modes])
            for mode in value if isinstance(value, Mapping) else ():
                checks.one_of(f"a mode in {where}", mode, [*bags, *items.vector_modes])


def candidates(models: Any, settings: Mapping[str, Any]) -> list[Candidate]:
    """As `compare` takes them. A shared setting goes to each model that has it, but not its own."""
    match models:
        case (str(), Mapping()):
            lone = True
        case _:
            lone = isinstance(models, str) or not isinstance(models, Iterable)
    entries = [_entry(model) for model in ([models] if lone else models)]
    if not entries:
        raise InputError("There is no model to compare. Give --model, once for each.")
    for model, _ in entries:
        if Trait.ITEMS not in entry_named(model).traits:
            raise InputError(
                f"{model} aligns bitext, so score its links with `topicgrove align BITEXT --gold "
                f"FILE` (in Python, `alignment_scores`). `compare` works with {_having()}."
            )
    known = {model: create(model).get_params() for model, _ in entries}
    for target in settings:
        if not any(_setting(target) in names for names in known.values()):
            near = did_you_mean(target, {name for names in known.values() for name in names})
            having = _having(_setting(target))
            raise InputError(
                f"No model here ({', '.join(known)}) has the setting {target!r:.60}"
                f"{' (--topics)' * (target == 'n_components')}."
                + (f" It works with {having}." if having else f"{near} Leave it out.")
            )
    found: list[Candidate] = []
    for model, own in entries:
        shared = {key: settings[key] for key in settings if _setting(key) in known[model]}
        grid = {key: _values(key, value) for key, value in (shared | own).items()}
        for values in product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            telling = [f"{key}={chosen[key]}" for key in grid if key in own or len(grid[key]) > 1]
            candidate = Candidate(" ".join([model, *telling]), model, nested(chosen))
            candidate.estimator()
            if all(candidate.name != other.name for other in found):
                found.append(candidate)
            if len(found) > _MOST_ROWS:
                raise InputError(f"The settings give over {_MOST_ROWS:,} rows. Give fewer values.")
    return found


def _having(setting: str | None = None) -> str:
    """The models that can be compared, and have this setting."""
    names = models_with(Trait.ITEMS)
    return ", ".join(name for name in names if setting in (None, *create(name).get_params()))


def _entry(model: Any) -> tuple[str, dict[str, Any]]:
    """The model's name and its own settings."""
    match model:
        case Estimator():
            usual, given = plain_settings(type(model)()), plain_settings(model)
            changed = [key for key in given if given[key] != usual[key] and key not in _OF_THE_RUN]
            return entry_of(model).name, {key: [given[key]] for key in changed}
        case str():
            return model, {}
        case (str(name), Mapping() as own):
            return name, dict(own)
    raise InputError(
        f"A model is {model!r:.60}. Give a name such as 'lda', a name with its settings such as "
        "('corr-lda', {'pivot': 'tags'}), or an estimator of topicgrove."
    )


def _values(target: str, value: Any) -> list[Any]:
    if target in _OF_THE_RUN:
        raise InputError(f"{target} is the same for all models. Give {_OF_THE_RUN[target]}.")
    values = list(value) if isinstance(value, list | range | np.ndarray) else [value]
    if not values:
        raise InputError(f"{target} is an empty list. Give at least one value.")
    return [each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in values]


def _setting(target: str) -> str:
    return str(target).partition(".")[0]
