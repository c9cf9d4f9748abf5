"""`topicgrove topics`."""

from dataclasses import asdict
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import typer

import topicgrove as tg
from topicgrove.cli.files import check_plot, check_table
from topicgrove.cli.fitted import check_pictures, open_model
from topicgrove.cli.options import (
    ALL_CORES,
    Cluster,
    Jobs,
    Json,
    ModelFile,
    PlotFile,
    Quiet,
    Root,
    flag,
    given,
    option,
    output_option,
    refuse,
)
from topicgrove.cli.output import draw, print_either, show, working
from topicgrove.data.edits import checked_topic
from topicgrove.errors import InputError
from topicgrove.library.stored_topics import stored_topics
from topicgrove.storage.atomic import check_output
from topicgrove.storage.tables import Results


class View(StrEnum):
    GRAPH = "graph"
    TRENDS = "trends"
    WORDS = "words"
    LAYERS = "layers"
    CLASSES = "classes"


def topics(
    model: ModelFile,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show N levels of a tree, with the root.")
    ] = None,
    by: Annotated[
        list[str] | None,
        option("time|place|event|COL", "Show the shares of each period or group; repeats."),
    ] = None,
    cluster: Cluster = None,
    plot: PlotFile = None,
    pictures: Annotated[
        bool, option(None, "Plot the topics with typical pictures.", "--pictures")
    ] = False,
    root: Root = None,
    view: Annotated[
        View | None, option("VIEW", f"Plot something else: {', '.join(View)}.", "--show")
    ] = None,
    topic: Annotated[int | None, option("ID", "The topic whose words or trend to plot.")] = None,
    epoch: Annotated[str | None, option("NAME", "The epoch whose graph to plot or write.")] = None,
    output: Annotated[
        str | None, output_option("FILE", "Write a table, or a graph as .graphml.")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Print or plot a model's tree or list of topics, or with --by their shares."""
    graphml = output if output and output.lower().endswith(".graphml") else None
    asked = given(depth=depth, by=by, pictures=pictures, epoch=epoch)
    _check(asked | given(plot=plot, root=root, show=view, topic=topic), graphml)
    if not by:
        refuse(given(cluster=cluster), "Only the shares of --by have intervals")
    if graphml:
        check_output(graphml)
    else:
        check_table(output)
    check_plot(plot)
    options = [*map(flag, asked), *[f"--show {view}"] * bool(view)]
    options += ["-o FILE.graphml"] * bool(graphml)
    is_printed = output is None and not set(asked) - {"depth"} and plot is None
    if is_printed and (stored := _stored(model, depth, as_json)):
        _print(stored, depth, as_json)
        return
    with working(jobs, quiet):
        uses = (f"topics {each}" for each in options)
        estimator = open_model(model, *uses, jobs=jobs, output=output)
        check_plot(plot)
        if by:
            level = min(max(depth - 1, 1), estimator.paths_.shape[1] - 1) if depth else None
            shares = estimator.topic_shares(by, level=level, cluster=cluster)
            if plot is not None:
                draw(tg.plot_shares(shares), plot)
            show(shares, _share_cells, as_json, output)
            return
        if plot is not None and view:
            draw(_view(estimator, view, topic, epoch), plot)
        elif plot is not None:
            if pictures:
                check_pictures(estimator, model, "--pictures")
            is_tree = isinstance(estimator.topics_, tg.TopicTree)
            plotter: Any = (
                partial(tg.plot_tree, **given(depth=depth)) if is_tree else tg.plot_topics
            )
            draw(plotter(estimator.survey(root=root) if pictures else estimator.topics_), plot)
        found = estimator.topics_
    if graphml:
        tg.write_graphml(found, graphml, epoch=epoch)
    elif output is not None:
        Results(_cut(found, depth)).save(output)
    if as_json or output is None:
        _print(found, depth, as_json)


def _stored(model: str, depth: int | None, as_json: bool) -> Any:
    """Return the topics as the file lists them, if that is enough. The model stays unopened."""
    found = stored_topics(model)
    # A list has no levels, and its model may add fields to the JSON.
    return found if isinstance(found, tg.TopicTree) or not (depth or as_json) else None


def _cut(found: Any, depth: int | None) -> list[Any]:
    return [each for each in found if depth is None or each.level < depth]


def _print(found: Any, depth: int | None, as_json: bool) -> None:
    text = found if depth is None or as_json else found.to_text(depth)
    print_either(text, map(asdict, _cut(found, depth)), as_json)


def _check(options: dict[str, Any], graphml: str | None) -> None:
    """Refuse an option that would do nothing."""
    view, drawn = options.get("show"), [key for key in ("by", "pictures", "show") if key in options]
    if drawn:
        refuse(dict.fromkeys(drawn[1:]), f"{flag(drawn[0])} says what to plot")
        if drawn[0] != "by" and "plot" not in options:
            raise InputError(f"{flag(drawn[0])} chooses a plot. Give --plot FILE too.")
    if "root" in options and "pictures" not in options:
        raise InputError("--root finds the pictures for --pictures. Give both, or neither.")
    if graphml and "by" in options:
        raise InputError("Shares are no graph. Leave out --by, or write a .csv or .parquet file.")
    if "topic" in options and view not in (View.WORDS, View.TRENDS):
        raise InputError("--topic is for --show words or trends. Give one, or leave it out.")
    if "topic" not in options and view is View.WORDS:
        raise InputError("--show words draws one topic. Give --topic ID.")
    if "epoch" in options and not (graphml or view is View.GRAPH):
        raise InputError("--epoch is for a graph. Give --show graph or -o FILE.graphml.")


def _view(estimator: Any, view: View, topic: int | None, epoch: str | None) -> Any:
    chosen = estimator.topics_
    if topic is not None:
        chosen = [chosen[checked_topic(topic, chosen.ids)]]
    match view:
        case View.GRAPH:
            return tg.plot_graph(chosen, epoch=epoch)
        case View.TRENDS:
            return tg.plot_trends(chosen)
        case View.WORDS:
            return tg.plot_words(chosen[0])
        case View.LAYERS:
            return tg.plot_layers(chosen)
        case View.CLASSES:
            return tg.plot_classes(chosen)


def _share_cells(share: Any) -> list[str]:
    interval = f"{share.low:.1%} to {share.high:.1%}"
    return [
        f"{share.group} ({share.items:,})",
        f"{share.share:.1%}",
        interval,
        f"#{share.topic} {share.name}",
    ]
