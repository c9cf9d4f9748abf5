"""The figure of a comparison, and the equivalents of the paper's Figs. 4 and 5."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from topicgrove.data.comparison import AT_LEVEL, ModelScores, metric
from topicgrove.data.experiment import Experiment
from topicgrove.errors import InputError
from topicgrove.explorer.drawing import ACCENT, AS_TEXT, finished, short

_BASELINE = "#888888"
_ACROSS = 4
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")  # A tree shares one with its flat twin.
_BASELINES = {"neighbours": "-.", "frequency": ":"}


def plot_comparison(comparison: Sequence[ModelScores]) -> Figure:
    """Draw each row's mean, standard deviation and runs, from what `compare` returns.

    Returns
    -------
    Figure
        An axes for each score.
    """
    if not comparison:
        raise InputError("There are no scores to plot. Give what `compare` returns.")
    names = [name for name in comparison[0].scores if AT_LEVEL not in name]
    labels = [short(row.name, 60) for row in comparison]
    across, down = min(_ACROSS, len(names)), -(-len(names) // _ACROSS)
    size = (2.4 * across + 0.07 * max(map(len, labels)), down * (0.8 + 0.22 * len(comparison)))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, name in zip(panels, names, strict=False):
        for y, row in enumerate(comparison):
            if score := row.scores[name]:
                color = _BASELINE if row.baseline else ACCENT
                axes.plot(score.values, [y] * len(score.values), "|", color=color, alpha=0.4)
                axes.errorbar(score.mean, y, xerr=score.sd, fmt="o", color=color, markersize=4)
        about = metric(name)
        axes.set_title(about.title, size=9, weight="bold")
        axes.set_xlabel(about.better and f"{about.better} is better", size=7, color=_BASELINE)
        axes.set_yticks(range(len(comparison)), labels, **AS_TEXT)
        axes.set_ylim(len(comparison) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=8)
        axes.grid(axis="y", color="#eeeeee")
    for axes in panels[len(names) :]:
        axes.remove()
    return finished(figure)


def plot_validation(experiment: Experiment) -> Figure:
    """Draw Fig. 4: the validation score by sweep, with one standard deviation over the folds."""
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, styles = figure.subplots(), _styles(experiment)
    for curve in experiment.curves:
        if curve.chosen:
            label = curve.model + (f" ({curve.topics} topics)" if curve.topics else "")
            bars = {"capsize": 2, "elinewidth": 0.6, **styles[curve.model]}
            axes.errorbar(curve.sweeps, curve.means, curve.sds, label=label, **bars)
    for score in experiment.scores:
        if dashes := _BASELINES.get(score.model):
            axes.axhline(score.validation, color="#777777", linestyle=dashes, label=score.model)
    axes.set(xlabel="sweep", ylabel="validation log likelihood of a hidden tag")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _with_legend(figure)


def plot_clusterings(experiment: Experiment) -> Figure:
    """Draw Fig. 5: agreement with the classes by the number of topics, which a tree's λ sets."""
    figure = Figure((11.5, 3.6), layout="constrained")
    titles = ("NMI", "AMI", "AMI, with trees read at their leaves")
    for at, axes in enumerate(figure.subplots(1, 3, sharey=True)):
        for model, style in _styles(experiment).items():
            own = [point for point in experiment.clusterings if point.model == model]
            points = sorted((p.topics, (p.nmi, p.ami, p.leaf_ami)[at]) for p in own)
            axes.plot(*zip(*points, strict=True), label=model, **style)
        axes.set_title(titles[at], size=10, loc="left")
        axes.set_xlabel("topics or nodes")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _with_legend(figure)


def _styles(experiment: Experiment) -> dict[str, dict[str, Any]]:
    """The trees come first, and are solid."""
    models = dict.fromkeys(curve.model for curve in experiment.curves)
    tree, flat = {"marker": "o"}, {"marker": "s", "linestyle": "--", "markerfacecolor": "white"}
    return {
        model: {"color": _COLOURS[at % 4], "markersize": 4, **(tree if at < 4 else flat)}
        for at, model in enumerate(models)
    }


def _with_legend(figure: Figure) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right upper", frameon=False, fontsize=8)
    return finished(figure)
