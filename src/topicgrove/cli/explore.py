"""`topicgrove report`, `items` and `rename`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import Root, TableFile, check_table, is_bilingual, open_model, show
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet
from topicgrove.cli.output import print_row
from topicgrove.data.shots import shot_cells
from topicgrove.errors import InputError
from topicgrove.storage.atomic import check_writable, resolved


def report(
    model: ModelFile,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PAGE.html", help="The file to write.")
    ],
    root: Root = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Write a page for browsing the topics: one file that opens offline."""
    check_page(output, model)
    with progress.shown(not quiet):
        estimator = open_model(model, jobs, output, reads=None)
        if root is not None and is_bilingual(estimator):
            raise InputError(f"{model} is a bilingual model, without pictures. Leave out --root.")
        estimator.report(output, **({} if root is None else {"root": root}))
    print_row(resolved(output))


def check_page(page: str, *others: str) -> None:
    for other in others:
        if resolved(page) == resolved(other):
            raise InputError(f"The page would replace {other}. Give it another name.")
    check_writable(page)


def items(
    model: ModelFile,
    topic: Annotated[
        int | None, typer.Option(metavar="ID", help="Only this topic's, the most typical first.")
    ] = None,
    sort: Annotated[
        str | None, typer.Option(metavar="fit|agreement", help="The lowest scores first.")
    ] = None,
    output: TableFile = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """List the fitted items, with how they fit their topic and their words their picture."""

    def cells(item: Any) -> list[str]:
        scores = ("-" if score is None else f"{score:.2f}" for score in (item.fit, item.agreement))
        topic = f"#{item.path[-1]} {item.name}"
        return [item.id, *scores, topic, ", ".join(item.tags), *shot_cells(vars(item))]

    check_table(output)
    with progress.shown(not quiet):
        listed = open_model(model, output=output).list_items(topic, sort=sort)
        show(listed, cells, as_json, output)


def rename(
    model: ModelFile,
    topic: Annotated[int, typer.Argument(metavar="ID", help="The topic's id.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
) -> None:
    """Give a topic your own name. The model file keeps it."""
    check_writable(model)
    open_model(model, reads=None).rename(topic, name).save(model)
    print_row(f"#{topic} {name.strip()}")
