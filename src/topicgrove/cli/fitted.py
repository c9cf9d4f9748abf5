"""What the commands that put items to a fitted model share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from topicgrove.cli.options import FIXED_BY_A_FIT
from topicgrove.errors import InputError, warn

if TYPE_CHECKING:
    from topicgrove.data.collection import Collection

NewItems = Annotated[
    str | None, typer.Argument(metavar="SOURCE", help="New items; without it, the fitted ones.")
]


def open_model(path: str, jobs: int | None) -> Any:
    from topicgrove.models.registry import load

    return load(path).set_params(n_jobs=-1 if jobs is None else jobs)


def read_items(estimator: Any, source: str | None, reading: dict[str, Any]) -> "Collection | None":
    """The source, read as the fit's was. Without a source, None stands for the fitted items."""
    from topicgrove.readers.source import read

    if source is None:
        if reading:
            raise InputError(
                f"There is no SOURCE for {_flags(reading)}. Give one, or leave that out."
            )
        return None
    if fixed := {name: reading.pop(name) for name in FIXED_BY_A_FIT if name in reading}:
        warn(f"Ignoring {_flags(fixed)}: a model keeps the words and codebooks of its fit.")
    return read(source, like=estimator, **reading)


def warn_of_uninformed(results: Sequence[Any]) -> None:
    if blind := sum(not item.informed for item in results):
        warn(
            f"{blind:,} of {len(results):,} items had nothing that the model knows, "
            "so their answers are the prior's. They are marked."
        )


def _flags(keywords: dict[str, Any]) -> str:
    names = ("no_cache" if name == "cache" else name for name in keywords)
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
