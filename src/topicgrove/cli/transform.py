"""`topicgrove transform`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import NewItems, TableFile, check_table, open_with_items, show
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet, reads_source


@reads_source
def transform(
    model: ModelFile,
    source: NewItems = None,
    top: Annotated[int, typer.Option(metavar="N", help="The paths to give, with --json.")] = 3,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where items sit in the tree: each one's path, and its probability."""

    def cells(item: Any) -> list[str]:
        path, name = "/".join(map(str, item.path)), estimator.tree_[item.path[-1]].name
        return [item.id, path, f"{item.probability:.2f}", name]

    check_table(output, source)
    with progress.shown(not quiet):
        estimator, items = open_with_items(model, source, reading, jobs, output)
        show(estimator.place(items, top=top), cells, as_json, output)
