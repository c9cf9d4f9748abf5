"""Matplotlib figures for papers. They take results, and need no display."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from topicgrove.data.alignments import BilingualReportData
from topicgrove.data.report import ReportData
from topicgrove.data.topics import Topic, TopicList, TopicTree
from topicgrove.errors import InputError, warn
from topicgrove.explorer.drawing import (
    ACCENT,
    AS_TEXT,
    FAINT,
    MOST_PANELS,
    Size,
    canvas,
    checked_size,
    finished,
    panels,
    short,
)
from topicgrove.explorer.relations import refuse_model
from topicgrove.features.previews import load_pixels

_PICTURES, _MOST_ROWS = 4, 300
_TOP_CHILDREN, _CHILDREN = 30, 4


def plot_tree(
    topics: TopicTree | ReportData,
    *,
    topic: int = 0,
    depth: int = 3,
    ax: Any = None,
    size: Size = None,
) -> Figure:
    """Draw `depth` levels of a tree, from a `topic` down.

    From `model.topics_` it shows words, and from `model.survey()` pictures too.

    Returns
    -------
    Figure
        One axes, with 30 of the topic's children and the four largest of each later topic.
    """
    refuse_model(topics)
    tree = topics.topics if isinstance(topics, ReportData) else topics
    if not isinstance(tree, TopicTree):
        raise InputError("These topics are no tree. Draw a list of topics with plot_topics.")
    if topic not in tree:
        raise InputError(
            f"There is no topic {topic!r}. Give one from 0 to {max(tree.ids)} that `topics` lists."
        )
    report = topics if isinstance(topics, ReportData) and topics.items.pictures else None
    places: dict[int, tuple[int, float]] = {}
    edges, n_rows = [], 0

    def place(node: Topic, column: int) -> None:
        nonlocal n_rows
        most = _CHILDREN if column else _TOP_CHILDREN
        below = tree.children(node.id)[:most] if column < depth - 1 else []
        for child in below:
            place(child, column + 1)
            edges.append((node.id, child.id))
        rows = [places[child.id][1] for child in below] or [n_rows]
        places[node.id], n_rows = (column, (rows[0] + rows[-1]) / 2), n_rows + (not below)

    place(tree[topic], 0)
    if n_rows > _MOST_ROWS:
        raise InputError(f"That plot has {n_rows} rows, and {_MOST_ROWS} fit. Give a lower depth.")
    n_columns, width, height = max(c for c, _ in places.values()) + 1, 2.9, 0.78 if report else 0.22
    figure, axes = canvas((n_columns * width, (n_rows + 0.6) * height), ax, size)
    ends, missing = {}, 0
    for id, (column, row) in places.items():
        x, y, node = column * width, row * height, tree[id]
        label = f"#{id} {short(node.name, 30)} ({node.size:,})"
        if column < depth - 1 and (more := sum(c.id not in places for c in tree.children(id))):
            label += f" +{more}"
        weight = "bold" if column < n_columns - 1 else "normal"
        text = axes.text(
            x, y - 0.3 * bool(report), label, size=8, va="center", weight=weight, **AS_TEXT
        )
        ends[id] = x + n_columns * width * text.get_window_extent().width / axes.bbox.width + 0.05
        if report:
            missing += _draw_pictures(axes, report, node, x, y)
            ends[id] = x + _PICTURES * 0.52 + 0.03
    for parent, child in edges:
        (_, top), (column, row) = places[parent], places[child]
        corner = column * width - 0.25
        xs, ys = [min(ends[parent], corner), corner, corner, corner + 0.2], [top, top, row, row]
        axes.plot(xs, np.multiply(ys, height), color=FAINT, linewidth=0.8)
    axes.set(xlim=(-0.1, n_columns * width - 0.1), ylim=((n_rows - 0.2) * height, -0.8 * height))
    _warn_of_missing(missing)
    return finished(figure, [axes])


def plot_topics(
    topics: TopicList | ReportData | BilingualReportData,
    *,
    ids: Sequence[int] | None = None,
    ax: Any = None,
    size: Size = None,
) -> Figure:
    """Draw the distinctive words of a list's topics, in both languages if it has two.

    From `model.survey()` it shows typical pictures too, but not in a given `ax`.

    Returns
    -------
    Figure
        A subfigure for each of these `ids`, or else for the largest topics; 24 at most.
    """
    refuse_model(topics)
    listed = topics.topics if isinstance(topics, ReportData | BilingualReportData) else topics
    if not isinstance(listed, TopicList):
        raise InputError("These topics are no list. Draw a tree of topics with plot_tree.")
    if ids is not None and not (len(ids) and all(id in listed for id in ids)):
        raise InputError(
            f"`ids` is {ids!r:.60}. Give ids from 0 to {max(listed.ids)} that `topics` lists."
        )
    report = topics if isinstance(topics, ReportData) and topics.items.pictures else None
    modes = _drawn_modes(listed)
    if not modes and (report is None or ax is not None):
        raise InputError(
            "These topics have no words to draw. Give --pictures (model.survey() in Python)."
        )
    chosen = listed.by_share() if ids is None else [listed[id] for id in ids]
    if len(chosen) > MOST_PANELS:
        warn(f"The plot shows {MOST_PANELS} of {len(chosen):,} topics.")
    chosen, across = chosen[:MOST_PANELS], min(len(chosen), 3 if len(modes) > 1 else 4)
    if ax is not None:
        figure, grid = panels(len(chosen) * len(modes), across, (1, 1), ax, size)
        for axes, (topic, mode) in zip(grid, product(chosen, modes), strict=True):
            _draw_words(axes, topic.shown_words(mode))
            axes.set_title(short(f"#{topic.id} {topic.name}", 34), size=8, weight="bold", **AS_TEXT)
        return finished(figure, grid)
    down, missing = -(-len(chosen) // across), 0
    heights = [0.7] * (report is not None) + [1.7] * bool(modes)
    width = 4.2 if len(modes) > 1 else 2.8
    figure = Figure(
        checked_size(size) or (width * across, (sum(heights) + 0.5) * down), layout="constrained"
    )
    for panel, topic in zip(figure.subfigures(down, across, False).flat, chosen, strict=False):
        title = f"#{topic.id} {short(topic.name, 28)} ({topic.share:.1%})"
        panel.suptitle(title, size=8, weight="bold", **AS_TEXT)
        parts = panel.subfigures(len(heights), 1, False, height_ratios=heights)[:, 0]
        if report is not None:
            axes = parts[0].add_subplot()
            missing += _draw_pictures(axes, report, topic, 0, 0)
            axes.set(xlim=(0, _PICTURES * 0.52), ylim=(0.3, -0.2), aspect="equal")
            axes.set_axis_off()
        for column, mode in enumerate(modes, 1):
            _draw_words(parts[-1].add_subplot(1, len(modes), column), topic.shown_words(mode))
    _warn_of_missing(missing)
    return finished(figure)


def plot_history(
    history: Sequence[Mapping[str, float]], *, ax: Any = None, size: Size = None
) -> Figure:
    """Draw the training curve of `model.history_`. A model solved at once has only a time."""
    refuse_model(history, "history_")
    if not history:
        raise InputError("The fit ran no sweeps, so it has no curve. Fit with a higher max_iter.")
    keys = [key for key in ("log_likelihood", "nodes") if any(key in sweep for sweep in history)]
    keys = keys or ["seconds"]
    keys = keys if ax is None else keys[: np.size(ax)]
    figure, grid = panels(len(keys), 1, (5, 1.9 * len(keys) + 0.4), ax, size, sharex=True)
    for axes, key in zip(grid, keys, strict=True):
        points = [(number, sweep[key]) for number, sweep in enumerate(history, 1) if key in sweep]
        axes.plot(*zip(*points, strict=True), color=ACCENT, marker=".")
        axes.set_ylabel(key.replace("_", " "))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("sweep")
    return finished(figure, grid)


def _drawn_modes(topics: TopicList) -> list[str]:
    if all(set(topic.top) == {"source", "target"} for topic in topics):
        return ["source", "target"]
    return [] if topics.mode is None else [topics.mode]


def _typical_rows(report: ReportData, node: Topic) -> list[int]:
    if report.mixtures is not None:
        shares = report.mixtures[:, [node.id]].toarray()[:, 0]
        return np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
    rows = np.flatnonzero(report.paths[:, node.level] == node.id)
    rows = rows[np.argsort(-report.typicality[rows, node.level], kind="stable")]
    if node.level + 1 < report.paths.shape[1]:  # One from each child in turn, the largest first.
        branches = report.paths[rows, node.level + 1].tolist()
        turns = defaultdict[int, Iterator[int]](count)
        keys = [(next(turns[child]), -report.topics[child].size) for child in branches]
        rows = rows[sorted(range(len(rows)), key=keys.__getitem__)]
    return rows.tolist()


def _draw_pictures(axes: Any, report: ReportData, node: Topic, x: float, y: float) -> int:
    """Returns how many were missing."""
    pictures = report.items.pictures or ()
    shown = [row for row in _typical_rows(report, node) if pictures[row]][:_PICTURES]
    missing = 0
    for slot, row in enumerate(shown):
        left, pixels = x + slot * 0.52, load_pixels(report.items, row, 128 * 128)
        if pixels is None:
            axes.text(left + 0.25, y + 0.05, "missing", size=6, ha="center", color=FAINT)
            missing += 1
            continue
        side = min(pixels.shape[:2])
        top, start = ((length - side) // 2 for length in pixels.shape[:2])
        square = pixels[top : top + side, start : start + side]
        axes.imshow(square, extent=(left, left + 0.5, y + 0.3, y - 0.2), aspect="auto")
    return missing


def _warn_of_missing(count: int) -> None:
    if count:
        warn(f"{count:,} pictures of the plot are missing. If they have moved, give --root.")


def _draw_words(axes: Any, words: Sequence[tuple[str, float]]) -> None:
    ys = range(len(words))
    axes.barh(ys, [chance for _, chance in words], color=ACCENT)
    axes.set_yticks(ys, [short(word, 18) for word, _ in words], **AS_TEXT)
    axes.invert_yaxis()
    axes.set_xlabel("probability", size=7)
    axes.xaxis.set(major_locator=MaxNLocator(3), major_formatter=PercentFormatter(1))
    axes.tick_params(labelsize=7, left=False)
