"""`topicgrove transform`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import (
    NewItems,
    TableFile,
    check_reading,
    check_table,
    is_bilingual,
    open_model,
    read_items,
    read_pairs,
    show,
)
from topicgrove.cli.options import Documents, Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.errors import InputError


@reads_source
def transform(
    model: ModelFile,
    source: NewItems = None,
    top: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="A tree's paths in JSON; a list's topics in text."),
    ] = 3,
    documents: Documents = None,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where items sit: each one's path in a tree, or its proportions of a list of topics."""

    def path_cells(item: Any) -> list[str]:
        path, name = "/".join(map(str, item.path)), estimator.tree_[item.path[-1]].name
        return [item.id, path, f"{item.probability:.2f}", name]

    def mixture_cells(item: Any) -> list[str]:
        return [item.id, *(f"{share:.2f} {names[id]}" for id, share in item.largest(top))]

    check_table(output, source)
    check_table(output, documents)
    check_reading(source, reading, output)
    with progress.shown(not quiet):
        estimator = open_model(model, jobs, output, reads=None)
        if documents is not None and not (source and is_bilingual(estimator)):
            raise InputError("--documents is for a bilingual model and bitext. Leave it out.")
        items = (
            read_pairs(source, documents, reading)
            if is_bilingual(estimator)
            else read_items(estimator, source, reading)
        )
        if hasattr(estimator, "tree_"):
            show(estimator.place(items, top=top), path_cells, as_json, output)
        else:
            names = () if as_json or output else estimator.get_feature_names_out()
            show(estimator.place(items), mixture_cells, as_json, output)
