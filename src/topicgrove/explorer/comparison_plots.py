"""The figure of a comparison."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from topicgrove.data.comparison import AT_LEVEL, ModelScores, metric
from topicgrove.errors import InputError
from topicgrove.explorer.drawing import ACCENT, AS_TEXT, finished, short

_BASELINE = "#888888"
_ACROSS = 4


def plot_comparison(comparison: Sequence[ModelScores]) -> Figure:
    """A panel for each score of `compare`, with each row's mean, standard deviation and runs."""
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
