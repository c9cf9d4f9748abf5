"""Matplotlib figures of how topics go together and how they change."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import PercentFormatter

from topicgrove.data.curation import Share
from topicgrove.data.topics import Topic
from topicgrove.errors import InputError
from topicgrove.explorer import relations
from topicgrove.explorer.drawing import ACCENT, AS_TEXT, INK, Size, canvas, finished, panels, short
from topicgrove.explorer.layout import graph_layout
from topicgrove.explorer.share_plots import plot_shares

_SIGNS: dict[bool, dict[str, Any]] = {
    True: {"color": ACCENT, "linestyle": "-"},
    False: {"color": "#c2571a", "linestyle": "--"},
}
_MOST_EDGES, _BOLD_PER_TOPIC, _MOST_WORDS = 1500, 2, 24


def plot_graph(
    topics: Iterable[Topic], *, epoch: str | int | None = None, ax: Any = None, size: Size = None
) -> Figure:
    """Draw the links of `model.topics_`, in one `epoch` or in all together.

    Area shows share, and width the partial correlation. In a dense graph the weaker links are
    faint.
    """
    related = relations.linked(topics)
    states = relations.in_epoch(related, epoch)
    places, (width, height) = graph_layout(related)
    width, edges = max(width, 450), relations.edges(related, states)
    figure, axes = _canvas(width, height + 40, ax, size)
    for rank, (a, b, value) in enumerate(edges[:_MOST_EDGES]):
        bend = (places[a] + places[b]) / 2 + (places[b] - places[a])[::-1] * (0.12, -0.12)
        curve = Path([places[a], bend, places[b]], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        alpha = 0.7 if rank < _BOLD_PER_TOPIC * len(related) else 0.1
        line = {"linewidth": 0.3 + 7 * abs(value), "alpha": alpha, **_SIGNS[value > 0]}
        axes.add_patch(PathPatch(curve, fill=False, **line))
    largest = max(max([t.share, *(moment.share for moment in t.trend)]) for t in related) or 1
    areas = [15 + 450 * state.share / largest for state in states]
    places = places[[topic.id for topic in related]]
    axes.scatter(*places.T, s=areas, color=INK, edgecolors="white", zorder=2)
    box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    for topic, (x, y) in zip(related, places, strict=True):
        name = short(f"#{topic.id} {topic.name}", 24)
        axes.text(x, y + 18, name, size=7.5, ha="center", va="top", bbox=box, **AS_TEXT)
    shown = f"{_MOST_EDGES:,} strongest of " * (len(edges) > _MOST_EDGES)
    title = f"{epoch}: " * (epoch is not None) + f"{shown}{len(edges):,} links"
    lines = [Line2D([], [], **style) for style in _SIGNS.values()]
    layout = {"loc": "lower center", "ncols": 2, "fontsize": 8, "title_fontsize": 8}
    axes.legend(lines, ["go together", "avoid each other"], title=title, frameon=False, **layout)
    return finished(figure, [axes])


def plot_trends(
    topics: Iterable[Topic], *, ids: Sequence[int] | None = None, ax: Any = None, size: Size = None
) -> Figure:
    """Draw a panel for each of these topics of a dynamic model: its share and 95% interval."""
    return plot_shares(
        [
            Share(m.epoch, m.position, m.items, topic.id, topic.name, m.share, m.low, m.high)
            for topic in relations.dynamic(topics)
            for m in topic.trend
        ],
        ids=ids,
        ax=ax,
        size=size,
    )


def plot_words(
    topic: Topic, *, mode: str | None = None, ax: Any = None, size: Size = None
) -> Figure:
    """Draw the likeliest words of `model.topics_[id]` by epoch, in one `mode` or the first."""
    if not isinstance(topic, Topic):
        raise InputError("plot_words draws one topic. Give model.topics_[id].")
    trend = relations.dynamic([topic])[0].trend
    modes = list(trend[0].top)
    if not modes:
        raise InputError("These topics have no words to draw. Fit with text or tags.")
    if mode is not None and mode not in modes:
        raise InputError(f"There are no words in the mode {mode!r}. Give one of {modes}.")
    rows = relations.words_over_time(trend, mode or modes[0], _MOST_WORDS)
    figure, [axes] = panels(1, 1, (7, 1.2 + 0.2 * max(len(rows), 5)), ax, size)
    chances = np.ma.masked_equal([row for _, row in rows], 0)
    mesh = axes.imshow(chances, cmap="YlGn", vmin=0, aspect="auto", interpolation="nearest")
    bar = figure.colorbar(mesh, ax=axes, format=PercentFormatter(1), aspect=40)
    bar.set_label("probability, where among the likeliest", size=8)
    ticks = range(0, len(trend), -(-len(trend) // 7))
    axes.set_xticks(ticks, [trend[at].epoch for at in ticks], rotation=30, ha="right")
    axes.set_xlabel("period", size=8)
    axes.set_yticks(range(len(rows)), [short(word, 22) for word, _ in rows], **AS_TEXT)
    axes.set_title(short(f"#{topic.id} {topic.name}", 60), size=9, loc="left", **AS_TEXT)
    for each in (axes, bar.ax):
        each.tick_params(labelsize=8)
    return finished(figure, [axes])


def plot_layers(topics: Iterable[Topic], *, ax: Any = None, size: Size = None) -> Figure:
    """Draw PAM's super-topics, with ribbons to their topics as wide as those topics' shares."""
    ordered = relations.by_super(relations.layered(topics))
    supers = relations.super_topics(ordered)
    height = 20 * max(len(ordered), len(supers)) + 10
    figure, axes = _canvas(860, height, ax, size)
    ys = {topic.id: (at + 0.5) * height / len(ordered) for at, topic in enumerate(ordered)}
    for topic in ordered:
        name = f"#{topic.id} {short(topic.name, 34)} ({topic.share:.1%})"
        axes.text(566, ys[topic.id], name, size=8, va="center", **AS_TEXT)
    for at, each in enumerate(supers):
        y, colour = (at + 0.5) * height / len(supers), f"C{at % 10}"
        name = f"{short(each.name, 30)} ({each.share:.0%})"
        axes.text(278, y, name, size=8, ha="right", va="center", weight="bold", **AS_TEXT)
        axes.plot(290, y, "o", color=colour, markersize=10)
        for id, part in each.parts:
            points = [(290, y), (425, y), (425, ys[id]), (560, ys[id])]
            curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
            width = min(0.2 + 25 * part, 12)
            axes.add_patch(PathPatch(curve, fill=False, color=colour, alpha=0.55, linewidth=width))
    return finished(figure, [axes])


def plot_classes(topics: Iterable[Topic], *, ax: Any = None, size: Size = None) -> Figure:
    """Draw the cosines between a hierarchical harmonium's classes, related ones side by side."""
    labels, cosines = relations.class_map(topics)
    side = min(3 + 0.13 * len(labels), 20)
    ticks = range(0, len(labels), -(-len(labels) // relations.MOST_MAPPED))
    figure, [axes] = panels(1, 1, (side + 1, side), ax, size)
    others = np.ma.masked_where(np.eye(len(labels), dtype=bool), cosines)
    reach = np.abs(others.filled(0)).max() or 1
    mesh = axes.imshow(others, cmap="BrBG", vmin=-reach, vmax=reach, interpolation="nearest")
    bar = figure.colorbar(mesh, ax=axes, aspect=40, shrink=0.8)
    bar.set_label("cosine of the topics' mean strengths", size=8)
    names = [short(labels[at], 22) for at in ticks]
    axes.set_xticks(ticks, names, rotation=90, **AS_TEXT)
    axes.set_yticks(ticks, names, **AS_TEXT)
    for each in (axes, bar.ax):
        each.tick_params(labelsize=7.5)
    return finished(figure, [axes])


def _canvas(width: float, height: float, ax: Any, size: Size) -> tuple[Figure, Any]:
    """In hundredths of an inch, from the top left."""
    figure, axes = canvas((width / 100, height / 100), ax, size)
    axes.set(xlim=(0, width), ylim=(height, 0))
    return figure, axes
