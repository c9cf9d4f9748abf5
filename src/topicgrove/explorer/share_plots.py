"""Matplotlib figures of the topics' shares: by group, over time, and by a regression's terms."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from topicgrove.data.curation import Share
from topicgrove.data.effects import Effect, Prediction
from topicgrove.errors import InputError, warn
from topicgrove.explorer.drawing import (
    ACCENT,
    AS_TEXT,
    FAINT,
    INK,
    MOST_PANELS,
    Size,
    chosen_ids,
    finished,
    panels,
    short,
)

_MOST_GROUPS, _MOST_ROWS, _MOST_TERMS = 60, 60, 6
_LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#555555")  # For all eyes.
_LETTERS_AN_INCH = 13  # Of the labels of ticks, with the gaps between them.


def plot_shares(
    shares: Sequence[Share], *, ids: Sequence[int] | None = None, ax: Any = None, size: Size = None
) -> Figure:
    """Draw what `model.topic_shares` returns: a line over periods, or a dot for each group.

    Returns
    -------
    Figure
        An axes for each of these `ids`, or else for the 24 largest topics.
    """
    if not shares:
        raise InputError("There are no shares to plot. Give what `topic_shares` returns.")
    timed = shares[0].position is not None
    most_groups = None if timed else _MOST_GROUPS  # A line has room for all periods.
    sizes = {share.group: share.items for share in shares}
    groups = set(sorted(sizes, key=sizes.__getitem__, reverse=True)[:most_groups])
    by_topic: dict[int, list[Share]] = defaultdict(list)
    for share in shares:
        if share.group in groups:
            by_topic[share.topic].append(share)
    largest = sorted(by_topic, key=lambda id: -sum(s.share * s.items for s in by_topic[id]))
    if (ids is None and len(largest) > MOST_PANELS) or len(sizes) > len(groups):
        of_groups = f" and {most_groups} groups" * (most_groups is not None)
        warn(f"The plot shows the largest {MOST_PANELS} topics{of_groups} at most.")
    chosen = chosen_ids(ids, largest[:MOST_PANELS] if ids is None else largest)
    height = 2.0 if timed else 0.8 + 0.15 * len(groups)
    figure, grid = _topic_panels(len(chosen), height, ax, size, sharex=not timed, sharey=True)
    for axes, id in zip(grid, chosen, strict=True):
        (_draw_periods if timed else _draw_groups)(axes, by_topic[id])
        _title(axes, by_topic[id][0])
    if timed:  # A period of one document has a band from 0 to 1, so the lines decide the scale.
        highest = max(share.share for id in chosen for share in by_topic[id])
        grid[0].set_ylim(0, min(grid[0].get_ylim()[1], max(1.5 * highest, 1e-3)))
    _label(grid, *(("period", "share") if timed else ("share", None)))
    return finished(figure, grid)


def plot_effects(
    effects: Any,
    *,
    term: str | None = None,
    ids: Sequence[int] | None = None,
    ax: Any = None,
    size: Size = None,
) -> Figure:
    """Draw what `model.effects` returns, with 95% intervals.

    If the formula has a column of numbers, each topic gets a panel with a line for each group.
    Otherwise, or with a `term`, each term that starts so gets a panel with a row for each topic.
    A dot is filled where `q` is below 0.05.
    """
    if not (hasattr(effects, "predictions") and effects):
        raise InputError("There are no effects to plot. Give what `model.effects` returns.")
    selected = effects.select(term, ids)
    if term is None and effects.predictions:
        return _plot_predictions(effects.predictions, ids, ax, size)
    by_term = defaultdict(list)
    for each in selected:
        by_term[each.term].append(each)
    if len(by_term) > 1:
        by_term.pop("Intercept", None)
    shown = list(by_term.values())[:_MOST_TERMS]
    if len(by_term) > _MOST_TERMS or len(shown[0]) > _MOST_ROWS:
        warn(f"The plot shows {_MOST_TERMS} terms and the {_MOST_ROWS} largest effects at most.")
    rows = sorted(shown[0], key=lambda each: -abs(each.estimate))[:_MOST_ROWS]
    order = [each.topic for each in sorted(rows, key=lambda each: each.estimate)]
    usual = (2.6 + 3.4 * len(shown), 1 + 0.2 * len(order))
    figure, grid = panels(len(shown), len(shown), usual, ax, size, sharey=True)
    for axes, own in zip(grid, shown, strict=True):
        by_id = {each.topic: each for each in own}
        _draw_effects(axes, [by_id[id] for id in order])
    return finished(figure, grid)


def _plot_predictions(
    predictions: Sequence[Prediction], ids: Sequence[int] | None, ax: Any, size: Size
) -> Figure:
    lines: dict[int, dict[str, list[Prediction]]] = defaultdict(lambda: defaultdict(list))
    totals = Counter[int]()
    for each in predictions:
        lines[each.topic][each.group].append(each)
        totals[each.topic] += round(1e6 * each.share)
    chosen = chosen_ids(ids, [id for id, _ in totals.most_common()])
    figure, grid = _topic_panels(len(chosen), 2.1, ax, size)
    for axes, id in zip(grid, chosen, strict=True):
        drawn = []
        for colour, own in zip(_LINES, lines[id].values(), strict=False):
            xs, ys, lows, highs = np.array(
                [(p.value, p.share, p.low, p.high) for p in own], float
            ).T
            axes.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0)
            drawn += axes.plot(xs, ys, color=colour)
        # A group's band can be vast where it has few items, so the lines decide the scale.
        top = np.median([max(p.share for p in own) for own in lines[id].values()])
        highest = max(p.share for own in lines[id].values() for p in own)
        axes.set_ylim(0, min(axes.get_ylim()[1], max(2.5 * top, 1.1 * highest, 1e-3), 1))
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
        _title(axes, own[0])
    if any(groups := [short(group, 24) for group in lines[id]]):
        outside = {"loc": "outside upper center", "ncols": len(groups)} if ax is None else {}
        owner: Any = figure if ax is None else grid[0]
        for text in owner.legend(drawn, groups, fontsize=8, frameon=False, **outside).get_texts():
            text.set(**AS_TEXT)
    _label(grid, short(predictions[0].variable, 40), "expected share")
    return finished(figure, grid)


def _topic_panels(
    n: int, height: float, ax: Any, size: Size, **shared: bool
) -> tuple[Figure, list[Any]]:
    across = 2 if n == 4 else min(n, 4)
    return panels(n, across, (2.6 * across + 1, height * -(-n // across) + 0.5), ax, size, **shared)


def _title(axes: Any, result: Share | Prediction) -> None:
    axes.set_title(short(f"#{result.topic} {result.name}", 34), size=9, loc="left", **AS_TEXT)
    axes.tick_params(labelsize=7, labelbottom=True)


def _label(grid: Sequence[Any], x: str, y: str | None) -> None:
    """Each panel names its x axis, and those on the left their y axis."""
    for axes in grid:
        axes.set_xlabel(x, size=8, **AS_TEXT)
        if y and (axes is grid[0] or not (spec := axes.get_subplotspec()) or spec.is_first_col()):
            axes.set_ylabel(y, size=8)


def _draw_effects(axes: Any, effects: Sequence[Effect]) -> None:
    ys = range(len(effects))
    points = 100 * np.array([(each.estimate, each.low, each.high) for each in effects], float)
    fills = [INK if each.q is not None and each.q < 0.05 else "white" for each in effects]
    axes.axvline(0, color=FAINT, linewidth=0.8)
    axes.hlines(ys, points[:, 1], points[:, 2], color=ACCENT)
    axes.scatter(points[:, 0], ys, 18, fills, edgecolors=INK, linewidths=0.8, zorder=3)
    axes.set_yticks(ys, [short(f"#{each.topic} {each.name}", 38) for each in effects], **AS_TEXT)
    axes.set_title(short(effects[0].term, 48), size=9, loc="left", **AS_TEXT)
    axes.set_xlabel("difference in share (percentage points)", size=8)
    axes.tick_params(labelsize=8)


def _draw_periods(axes: Any, panel: Sequence[Share]) -> None:
    xs = [share.position or 0 for share in panel]
    lows, highs = [share.low for share in panel], [share.high for share in panel]
    axes.fill_between(xs, lows, highs, color=ACCENT, alpha=0.2, linewidth=0)
    axes.plot(xs, [share.share for share in panel], color=ACCENT, marker=".")
    inches = axes.bbox.width / axes.figure.dpi
    gap = (xs[-1] - xs[0]) * (len(panel[0].group) + 1) / (_LETTERS_AN_INCH * inches)
    ticks = [0]
    for at, x in enumerate(xs):
        if x - xs[ticks[-1]] > gap:
            ticks.append(at)
    axes.set_xticks([xs[at] for at in ticks], [panel[at].group for at in ticks])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_groups(axes: Any, panel: Sequence[Share]) -> None:
    ys = range(len(panel))
    axes.hlines(ys, [share.low for share in panel], [share.high for share in panel], color=ACCENT)
    axes.plot([share.share for share in panel], ys, "o", color=INK, markersize=3)
    axes.set_yticks(ys, [short(share.group, 26) for share in panel], **AS_TEXT)
    axes.set_ylim(len(panel) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
