"""The figure of a comparison."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from topicgrove.data.comparison import AT_LEVEL, ModelScores, metric
from topicgrove.data.text import printable
from topicgrove.errors import InputError

_MODEL, _BASELINE = "#1f6f50", "#888888"
_ACROSS = 4


def plot_comparison(rows: Sequence[ModelScores]) -> Figure:
    """A panel for each score of `compare`, with each row's mean, standard deviation and runs."""
    if not rows:
        raise InputError("There are no scores to plot. Give what `compare` returns.")
    names = [name for name in rows[0].scores if AT_LEVEL not in name]
    labels = [printable(row.name)[:60] for row in rows]
    across, down = min(_ACROSS, len(names)), -(-len(names) // _ACROSS)
    size = (2.4 * across + 0.07 * max(map(len, labels)), down * (0.8 + 0.22 * len(rows)))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, name in zip(panels, names, strict=False):
        for y, row in enumerate(rows):
            if score := row.scores[name]:
                color = _BASELINE if row.baseline else _MODEL
                axes.plot(score.values, [y] * len(score.values), "|", color=color, alpha=0.4)
                axes.errorbar(score.mean, y, xerr=score.sd, fmt="o", color=color, markersize=4)
        about = metric(name)
        axes.set_title(about.title, size=9, weight="bold")
        axes.set_xlabel(about.better and f"{about.better} is better", size=7, color=_BASELINE)
        axes.set_yticks(range(len(rows)), labels, parse_math=False)  # A dollar is a dollar.
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=8)
        axes.grid(axis="y", color="#eeeeee")
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[len(names) :]:
        axes.remove()
    return figure
