"""`topicgrove report`, `items` and `rename`."""

from typing import Annotated, Any

import topicgrove as tg
from topicgrove import progress
from topicgrove.cli.files import check_page, check_table
from topicgrove.cli.fitted import check_pictures, open_index, open_model
from topicgrove.cli.options import (
    ALL_CORES,
    Jobs,
    Json,
    ModelFile,
    Quiet,
    Root,
    TableFile,
    argument,
    given,
    option,
    output_option,
)
from topicgrove.cli.output import print_row, show, working
from topicgrove.data.shots import shot_cells
from topicgrove.library.edits import log_rename
from topicgrove.storage.atomic import resolved


def report(
    model: ModelFile,
    output: Annotated[str, output_option("PAGE.html", "The page to write.")],
    root: Root = None,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Write a page for browsing the topics: one file that opens offline."""
    check_page(output, model)
    with working(jobs, quiet):
        use = "report" if root is None else "report --root"
        estimator = open_model(model, use, jobs=jobs, output=output)
        if root is not None:
            check_pictures(estimator, model, "--root")
        estimator.report(output, **given(root=root))
    print_row(resolved(output))


def items(
    model: ModelFile,
    topic: Annotated[int | None, option("ID", "Only this topic's, the most typical first.")] = None,
    sort: Annotated[str | None, option("fit|agreement", "The lowest scores first.")] = None,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """List the fitted items, with how well each fits its topic and its words its picture."""

    def cells(item: Any) -> list[str]:
        scores = ("-" if score is None else f"{score:.2f}" for score in (item.fit, item.agreement))
        topic = f"#{item.path[-1]} {item.name}"
        return [item.id, *scores, topic, ", ".join(item.tags), *shot_cells(vars(item))]

    check_table(output)
    with working(jobs, quiet):
        from topicgrove.queries.items import list_items

        listed = list_items(open_index(model, "items", jobs, output), topic, sort)
    show(listed, cells, as_json, output)


def rename(
    model: ModelFile,
    topic: Annotated[str, argument("ID", "The topic's id, as `topics` shows it.")],
    name: Annotated[str, argument("NAME", "Its new name.")],
) -> None:
    """Give a topic your own name. The model file keeps it."""
    number = topic.removeprefix("#")
    chosen = int(number) if number.isdecimal() else topic
    with progress.shown():
        if not log_rename(model, chosen, name):
            with tg.editing(model) as estimator:
                estimator.rename(chosen, name)
    print_row(f"#{number} {name.strip()}")
