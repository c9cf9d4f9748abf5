"""`topicgrove search` and `classify`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import NewItems, TableFile, check_table, open_with_items, show
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.data.shots import shot_cells

Ignore = Annotated[
    list[str] | None, typer.Option(metavar="MODE", help="Hide a mode of the items; repeats.")
]
NoBlend = Annotated[
    bool, typer.Option("--no-blend", help="Ask the model alone, not the nearest fitted items too.")
]


@reads_source
def search(
    model: ModelFile,
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words.")] = None,
    like: Annotated[
        str | None, typer.Option(metavar="FILE_OR_ID", help="An example: a picture or an item.")
    ] = None,
    within: Annotated[
        str | None, typer.Option("--in", metavar="SOURCE", help="Rank these, not the fitted items.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many hits.")] = 10,
    no_collapse: Annotated[
        bool, typer.Option("--no-collapse", help="List near-duplicates one by one.")
    ] = False,
    no_blend: NoBlend = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find items by words, by an example, or by both, whether they are tagged or not."""

    def cells(hit: Any) -> list[str]:
        copies = [f"also {', '.join(hit.duplicates)}"] if hit.duplicates else []
        return [hit.id, f"{hit.score:.3f}", *shot_cells(vars(hit)), *copies]

    check_table(output, within)
    with progress.shown(not quiet):
        estimator, items = open_with_items(model, within, reading, jobs, output)
        hits = estimator.search(
            " ".join(query or ()),
            like=like,
            within=items,
            top=top,
            collapse=not no_collapse,
            blend=not no_blend,
        )
    show(hits, cells, as_json, output)


@reads_source
def classify(
    model: ModelFile,
    source: NewItems = None,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict items' labels from those of the fitted items."""

    def cells(item: Any) -> list[str]:
        return [item.id, item.label, f"{item.probabilities[item.label]:.2f}"]

    check_table(output, source)
    with progress.shown(not quiet):
        estimator, items = open_with_items(model, source, reading, jobs, output)
        results = estimator.classify(items, ignore=ignore or (), blend=not no_blend)
    show(results, cells, as_json, output)
