"""`topicgrove report`, `items`, `rename`, `info` and `models`."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import topicgrove as tg
from topicgrove import progress
from topicgrove.cli.files import check_page, check_plot, check_table
from topicgrove.cli.fitted import check_pictures, open_index, open_model
from topicgrove.cli.options import (
    ALL_CORES,
    After,
    Before,
    Event,
    Jobs,
    Json,
    ModelFile,
    Place,
    PlotFile,
    Quiet,
    Root,
    TableFile,
    argument,
    given,
    option,
    output_option,
    topic_id,
)
from topicgrove.cli.output import draw, print_either, print_row, show, working
from topicgrove.data.shots import shot_cells
from topicgrove.data.text import printable
from topicgrove.library.stored_topics import log_rename
from topicgrove.models.registry import MODELS
from topicgrove.storage.paths import resolved

_MOST_NUMBERS = 10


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
    also: Annotated[
        bool, option(None, "Add the items of other topics that are partly in this one.", "--also")
    ] = False,
    top: Annotated[int | None, option("N", "Only the first N, with their texts.")] = None,
    after: After = None,
    before: Before = None,
    place: Place = None,
    event: Event = None,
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

    def labelled_cells(item: Any) -> list[str]:
        scores = {"share": item.share, "fit": item.fit, "agreement": item.agreement}
        figures = [f"{name} {value:.2f}" for name, value in scores.items() if value is not None]
        facts = [item.time, ", ".join(item.tags), *shot_cells(vars(item)), item.text]
        return [item.id, *figures, f"in #{item.path[-1]} {item.name}", *filter(None, facts)]

    check_table(output)
    with working(jobs, quiet):
        from topicgrove.queries.facets import Filter
        from topicgrove.queries.items import list_items

        index = open_index(model, "items --also" if also else "items", jobs, output)
        listed = list_items(index, topic, sort, also, Filter(after, before, place, event), top)
    show(listed, labelled_cells if top else cells, as_json, output)


def rename(
    model: ModelFile,
    topic: Annotated[str, argument("ID", "The topic's id, as `topics` shows it.")],
    name: Annotated[str, argument("NAME", "Its new name.")],
) -> None:
    """Give a topic your own name. The model file keeps it."""
    chosen = topic_id(topic)
    with progress.shown():
        if not log_rename(model, chosen, name):
            with tg.editing(model) as estimator:
                estimator.rename(chosen, name)
    print_row(f"#{chosen} {name.strip()}")


def info(model: ModelFile, plot: PlotFile = None, as_json: Json = False) -> None:
    """Show a model's settings, versions and a hash of its data; --plot draws its training."""
    check_plot(plot, model)
    estimator = tg.load(model)
    if plot is not None:
        draw(tg.plot_history(estimator.history_), plot)
    facts = estimator.info()
    print_either("\n".join(map(printable, _outline(facts, ""))), [facts], as_json)


def models(as_json: Json = False) -> None:
    """List the models that fit and align take."""
    width = max(map(len, MODELS))
    text = "\n".join(f"{name:{width}}  {entry.summary}" for name, entry in MODELS.items())
    print_either(text, ({"name": e.name, "summary": e.summary} for e in MODELS.values()), as_json)


def _outline(facts: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in facts.items():
        if isinstance(value, Mapping) and value:
            yield f"{indent}{key}:"
            yield from _outline(value, indent + "  ")
        else:
            yield f"{indent}{key}: {_text(value)}"


def _text(value: Any) -> str:
    is_long = isinstance(value, list | tuple) and len(value) > _MOST_NUMBERS
    if is_long and all(isinstance(each, int | float) for each in value):
        return (
            f"{len(value):,} numbers from {min(value):.4g} to {max(value):.4g}, "
            f"with the sum {sum(value):.4g} (--json lists them)"
        )
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
