"""`topicgrove topics`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from topicgrove.cli.fitted import PlotFile, Root, TableFile, check_table, open_model, show
from topicgrove.cli.options import Json, ModelFile
from topicgrove.cli.output import print_json
from topicgrove.errors import InputError
from topicgrove.storage.tables import Results


def topics(
    model: ModelFile,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show N levels; the root is one.")
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="time|COL", help="The topics' shares of each period or group."),
    ] = None,
    plot: PlotFile = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Draw the tree with typical pictures.")
    ] = False,
    root: Root = None,
    output: TableFile = None,
    as_json: Json = False,
) -> None:
    """Print a model's tree of topics, or with --by their shares."""
    if (pictures or root) and (by or not plot):
        raise InputError("--pictures and --root are for a plot of the tree. Give --plot, not --by.")
    if root and not pictures:
        raise InputError("--root finds the pictures for --pictures. Give both, or neither.")
    check_table(output)
    if plot is not None:
        from topicgrove.explorer import plots

        plots.check_figure_path(plot)
    estimator = open_model(model, output=output)
    if pictures and not estimator.items_.pictures:
        raise InputError(f"{model} was fitted without pictures. Leave out --pictures.")
    if by is not None:
        deepest = estimator.paths_.shape[1] - 1
        shares = estimator.topic_shares(by, level=min(max((depth or 2) - 1, 1), deepest))
        if plot is not None:
            plots.save_figure(plots.plot_shares(shares), plot)
        show(shares, _share_cells, as_json, output)
        return
    if plot is not None:
        source = estimator.survey(root=root) if pictures else estimator.tree_
        plots.save_figure(plots.plot_tree(source, depth=depth or 3), plot)
    _show_tree(estimator.tree_, depth, as_json, output)


def _show_tree(tree: Any, depth: int | None, as_json: bool, output: str | None) -> None:
    shown = Results(topic for topic in tree if depth is None or topic.level < depth)
    if output is not None:
        shown.save(output)
    elif as_json:
        for topic in shown:
            print_json(asdict(topic))
    else:
        print(tree.to_text(depth))


def _share_cells(share: Any) -> list[str]:
    interval = f"{share.low:.1%} to {share.high:.1%}"
    return [
        f"{share.group} ({share.items:,})",
        f"{share.share:.1%}",
        interval,
        f"#{share.topic} {share.name}",
    ]
