"""`topicgrove transform`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.options import FIXED_BY_A_FIT, Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.cli.output import print_json, print_row
from topicgrove.errors import InputError, warn


@reads_source
def transform(
    model: ModelFile,
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="New items; without it, the fitted ones.")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where items sit in the tree: each one's path, and its probability."""
    if source is None and reading:
        raise InputError(f"There is no SOURCE for {_flags(reading)}. Give one after the model.")

    from topicgrove.models.registry import load
    from topicgrove.readers.source import read

    estimator = load(model).set_params(n_jobs=-1 if jobs is None else jobs, verbose="auto")
    if fixed := {name: reading.pop(name) for name in FIXED_BY_A_FIT if name in reading}:
        warn(f"Ignoring {_flags(fixed)}: a model keeps the words and codebooks of its fit.")
    with progress.shown(not quiet):
        items = None if source is None else read(source, like=estimator, **reading)
        placements = estimator.place(items)
    for item in placements:
        path = [int(topic) for topic in item.path]
        probability = float(item.probability)
        if as_json:
            informed = bool(item.informed)
            print_json(
                {"id": item.id, "path": path, "probability": probability, "informed": informed}
            )
        else:
            name = estimator.tree_[path[-1]].name
            mark = [] if item.informed else ["(prior only)"]
            print_row(item.id, "/".join(map(str, path)), f"{probability:.2f}", name, *mark)
    if blind := sum(not item.informed for item in placements):
        warn(
            f"{blind:,} of {len(placements):,} items had nothing that the model knows, "
            "so their paths are the prior's. They are marked."
        )


def _flags(keywords: dict[str, Any]) -> str:
    names = ("no_cache" if name == "cache" else name for name in keywords)
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
