"""`topicgrove transform`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import NewItems, open_model, read_items, warn_of_uninformed
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.cli.output import print_json, print_row


@reads_source
def transform(
    model: ModelFile,
    source: NewItems = None,
    top: Annotated[int, typer.Option(metavar="N", help="The paths to give, with --json.")] = 3,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where items sit in the tree: each one's path, and its probability."""
    estimator = open_model(model, jobs)
    with progress.shown(not quiet):
        placements = estimator.place(read_items(estimator, source, reading), top=top)
    for item in placements:
        if as_json:
            print_json(asdict(item))
        else:
            path, name = "/".join(map(str, item.path)), estimator.tree_[item.path[-1]].name
            mark = [] if item.informed else ["(prior only)"]
            print_row(item.id, path, f"{item.probability:.2f}", name, *mark)
    warn_of_uninformed(placements)
