"""`topicgrove words`, `effects` and `table`."""

from typing import Annotated, Any

import topicgrove as tg
from topicgrove.cli.files import check_plot, check_table
from topicgrove.cli.fitted import open_model
from topicgrove.cli.options import (
    ALL_CORES,
    Cluster,
    Jobs,
    Json,
    ModelFile,
    PlotFile,
    Quiet,
    TableFile,
    argument,
    option,
)
from topicgrove.cli.output import draw, print_json, print_row, show, working

Level = Annotated[int | None, option("N", "The level of a tree's topics.", usual="1")]


def words(
    model: ModelFile,
    top: Annotated[int, option("N", "How many words for each topic.", usual=True)] = 10,
    by: Annotated[
        str, option("NAME", "distinctive, probability, frex or ctfidf.", usual=True)
    ] = "distinctive",
    mode: Annotated[str | None, option("NAME", "The mode, such as another language.")] = None,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """List any number of each topic's words, in one of several rankings."""

    def cells(each: Any) -> list[str]:
        return [f"#{each.topic}", ", ".join(word for word, _ in each.words)]

    check_table(output)
    with working(jobs, quiet):
        found = open_model(model, "words", jobs=jobs, output=output).topic_words(
            top, by=by, mode=mode
        )
    show(found, cells, as_json, output)


def effects(
    model: ModelFile,
    formula: Annotated[str, argument("FORMULA", 'Such as "party + bs(year, df=5)".')],
    cluster: Cluster = None,
    level: Level = None,
    fixed: Annotated[bool, option(None, "Take the shares as known.", "--fixed")] = False,
    topic: Annotated[list[int] | None, option("ID", "Show only this topic; repeats.")] = None,
    term: Annotated[str | None, option("NAME", "Show only the terms that start so.")] = None,
    plot: PlotFile = None,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Regress the topics' shares on the items' columns, with intervals."""

    def cells(each: Any) -> list[str]:
        tests = (
            ["no interval"]
            if each.p is None
            else [f"{each.low:+.2%} to {each.high:+.2%}", f"p {each.p:.2g}", f"q {each.q:.2g}"]
        )
        return [f"#{each.topic} {each.name}", each.term, f"{each.estimate:+.2%}", *tests]

    check_table(output)
    check_plot(plot)
    with working(jobs, quiet):
        estimator = open_model(model, "effects", jobs=jobs, output=output)
        check_plot(plot)
        found = estimator.effects(formula, cluster=cluster, level=level, fixed=fixed)
        if plot is not None:
            draw(tg.plot_effects(found, term=term, ids=topic or None), plot)
    show(found.select(term, topic or None), cells, as_json, output)


def table(
    model: ModelFile,
    per: Annotated[str, option("item|document", "Roll passages up, or not.", usual=True)] = "item",
    level: Level = None,
    text: Annotated[bool, option(None, "Add the whole texts.", "--text")] = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """List the items with their source's columns and their shares of the topics."""
    check_table(output)
    with working(jobs, quiet):
        found = open_model(model, "table", jobs=jobs, output=output).table(
            per, level=level, text=text
        )
    if output is not None:
        found.save(output)
    for at, row in enumerate(found.rows() if as_json or output is None else ()):
        if as_json:
            print_json(row)
            continue
        if not at:
            print_row(*row)
        print_row(*("" if cell is None else cell for cell in row.values()))
