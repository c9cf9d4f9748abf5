"""`topicgrove topics`."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from topicgrove.cli.fitted import PlotFile, Root, check_table, is_bilingual, open_model, show
from topicgrove.cli.options import Json, ModelFile
from topicgrove.cli.output import print_json
from topicgrove.errors import InputError
from topicgrove.storage.atomic import check_writable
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
        str | None,
        typer.Option(metavar="time|COL", help="The topics' shares of each period or group."),
    ] = None,
    plot: PlotFile = None,
    view: Annotated[
        View | None, typer.Option("--show", help="What --plot draws, in place of the topics.")
    ] = None,
    topic: Annotated[
        int | None, typer.Option(metavar="ID", help="The topic whose words or trend to show.")
    ] = None,
    epoch: Annotated[
        str | None, typer.Option(metavar="NAME", help="The epoch whose graph to show or write.")
    ] = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Draw the topics with typical pictures.")
    ] = False,
    root: Root = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .parquet or .graphml."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a model's tree or list of topics, or with --by their shares."""
    if (pictures or root) and (by or not plot):
        raise InputError(
            "--pictures and --root are for a plot of the topics. Give --plot, not --by."
        )
    if root and not pictures:
        raise InputError("--root finds the pictures for --pictures. Give both, or neither.")
    graphml = output if output and output.lower().endswith(".graphml") else None
    if view and (by or pictures or not plot):
        raise InputError("--show chooses a plot. Give --plot FILE, without --by or --pictures.")
    if graphml and by:
        raise InputError("Shares are no graph. Leave out --by, or write a .csv or .parquet file.")
    if topic is not None and view not in (View.WORDS, View.TRENDS):
        raise InputError("--topic is for --show words or trends. Give one, or leave it out.")
    if topic is None and view is View.WORDS:
        raise InputError("--show words draws one topic. Give --topic ID.")
    if epoch is not None and not (graphml or view is View.GRAPH):
        raise InputError("--epoch is for a graph. Give --show graph or -o FILE.graphml.")
    if graphml:
        check_writable(graphml)
    else:
        check_table(output)
    if plot is not None:
        from topicgrove.explorer import plots

        plots.check_figure_path(plot)
    estimator = open_model(model, output=output, reads=None)
    if is_bilingual(estimator) and (pictures or by is not None):
        raise InputError(
            f"{model} is a bilingual model, without pictures, times or labels. Leave out "
            f"{'--pictures' if pictures else '--by'}. `transform` gives each document's topics."
        )
    if pictures and not estimator.items_.pictures:
        raise InputError(f"{model} was fitted without pictures. Leave out --pictures.")
    is_tree = hasattr(estimator, "tree_")
    if depth is not None and not is_tree:
        raise InputError(f"The topics of {model} are a list, without levels. Leave out --depth.")
    if by is not None:
        level = min(max(depth - 1, 1), estimator.paths_.shape[1] - 1) if depth else None
        shares = estimator.topic_shares(by, level=level)
        if plot is not None:
            plots.save_figure(plots.plot_shares(shares), plot)
        show(shares, _share_cells, as_json, output)
        return
    if graphml:
        from topicgrove.explorer.relations import write_graphml

        write_graphml(estimator.topics_, graphml, epoch=epoch)
    if plot is not None and view:
        plots.save_figure(_draw(view, estimator.topics_, topic, epoch), plot)
    elif plot is not None:
        source = estimator.survey(root=root) if pictures else estimator.topics_
        figure = plots.plot_tree(source, depth=depth or 3) if is_tree else plots.plot_topics(source)
        plots.save_figure(figure, plot)
    if not graphml:
        _show_topics(estimator.topics_, depth, as_json, output)


def _draw(view: View, topics: Any, topic: int | None, epoch: str | None) -> Any:
    from topicgrove.explorer import relation_plots, relations

    if view is View.GRAPH:
        return relation_plots.plot_graph(topics, epoch=epoch)
    if view is View.LAYERS:
        return relation_plots.plot_layers(topics)
    if view is View.CLASSES:
        return relation_plots.plot_classes(topics)
    chosen = [each for each in relations.dynamic(topics) if topic in (None, each.id)]
    if not chosen:
        raise InputError(f"There is no topic {topic}. Give an id from 0 to {len(topics) - 1}.")
    if view is View.WORDS:
        return relation_plots.plot_words(chosen[0])
    return relation_plots.plot_trends(chosen)


def _show_topics(topics: Any, depth: int | None, as_json: bool, output: str | None) -> None:
    shown = Results(topic for topic in topics if depth is None or topic.level < depth)
    if output is not None:
        shown.save(output)
    elif as_json:
        for topic in shown:
            print_json(asdict(topic))
    else:
        print(topics if depth is None else topics.to_text(depth))


def _share_cells(share: Any) -> list[str]:
    interval = f"{share.low:.1%} to {share.high:.1%}"
    return [
        f"{share.group} ({share.items:,})",
        f"{share.share:.1%}",
        interval,
        f"#{share.topic} {share.name}",
    ]
