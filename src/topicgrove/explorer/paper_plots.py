"""The equivalents of the paper's Figs. 4 and 5."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from topicgrove.data.experiment import Experiment
from topicgrove.explorer.drawing import finished

_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")  # A tree shares one with its flat twin.
_BASELINES = {"neighbours": "-.", "frequency": ":"}


def plot_validation(experiment: Experiment) -> Figure:
    """Fig. 4: the validation score by sweep, with one standard deviation over the folds."""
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
    """Fig. 5: agreement with the classes by the number of topics, which λ varies in a tree."""
    figure = Figure((11.5, 3.6), layout="constrained")
    titles = {"nmi": "NMI", "ami": "AMI", "leaf_ami": "AMI, with trees read at their leaves"}
    for axes, key in zip(figure.subplots(1, 3, sharey=True), titles, strict=True):
        for model, style in _styles(experiment).items():
            own = [point for point in experiment.clusterings if point.model == model]
            points = sorted((point.topics, getattr(point, key)) for point in own)
            axes.plot(*zip(*points, strict=True), label=model, **style)
        axes.set_title(titles[key], size=10, loc="left")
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
