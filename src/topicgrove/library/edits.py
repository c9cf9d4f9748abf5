"""Check a person's change to the topics, and work out its effects. Nothing is changed here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.edits import Edit, Moves, checked_name
from topicgrove.data.replay import Outline
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.data.text import counted
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.queries.index import Index
from topicgrove.queries.lookup import find_rows

MAX_LEVELS = 32
_MOST_PARTS = 100
_MOST_COMPARED = 1500  # Of a topic's items, to find the leaf that suits a moved one.


def merge(index: Index, topics: Sequence[Any]) -> Edit:
    """The first topic takes the items and subtopics of the others."""
    outline = index.outline
    first, *others = ids = list(dict.fromkeys(_movable(index, t, "merged") for t in topics)) or [0]
    if not others:
        raise InputError("A merge needs two or more different topics. Give their ids.")
    if hidden := [topic for topic in ids if not outline.shown[topic]]:
        raise InputError(f"#{hidden[0]} is hidden. Show it before you merge it.")
    edit = Edit("merge", tuple(ids), f"merge {_titles(outline, ids)}")
    if index.flat:
        return replace(edit, absorbed=tuple((other, first) for other in others))
    for topic in ids:
        if inner := set(ids).intersection(outline.below(topic)[1:]):
            raise InputError(f"#{min(inner)} lies below #{topic} already. Leave one of them out.")
    if all(len(_leaves(outline, topic)) == 1 for topic in ids):  # They look like leaves.
        [leaf] = _leaves(outline, first)
        gone = [each for other in others for each in outline.below(other)[::-1]]
        pairs = [(each, leaf if not outline.children(each) else first) for each in gone]
        return replace(edit, absorbed=tuple(pairs))
    for topic in ids:
        edit = _making_room(outline, edit, topic, under=first)
    return replace(edit, absorbed=tuple((other, first) for other in others))


def split(index: Index, topic: Any, into: Any) -> Edit:
    """A leaf gets subtopics by its items' likeness. An inner topic gets groups of its children."""
    outline, topic = _tree(index, "split"), index.checked_topic(topic)
    into = checks.whole("into (--into)", into, 2, _MOST_PARTS)
    holder, children = _holder(outline, topic)
    rows = outline.taxonomy.rows(holder)
    if children and len(children) <= into:
        raise InputError(
            f"#{topic} has {len(children)} subtopics already, which cannot make {into} groups. "
            "Split one of them, or give a lower --into."
        )
    points = _points(index, rows)
    owners = outline.taxonomy.paths[rows, outline.taxonomy.levels[holder] + 1] if children else rows
    parts, part_of = np.unique(owners, return_inverse=True)
    groups = _cluster(_centres(points, part_of), into, topic)
    names = _names(index, topic, rows, groups[part_of])
    members = [(name, rows[groups[part_of] == at]) for at, name in enumerate(names)]
    edit = split_as_given(index, topic, members)
    if not children:
        return edit
    new = len(outline.parents) + groups
    return replace(edit, moved=(), attached=tuple(zip(parts.tolist(), new.tolist(), strict=True)))


def split_as_given(
    index: Index, topic: int, parts: Sequence[tuple[str, NDArray[np.integer]]]
) -> Edit:
    """A topic gets these subtopics, each with its name and the rows of its items."""
    outline = _tree(index, "split")
    (holder, children), first = _holder(outline, topic), len(outline.parents)
    return Edit(
        "split",
        (topic,),
        f"split {_titles(outline, [topic])} into {len(parts)}",
        created=tuple((id, holder, name) for id, (name, _) in enumerate(parts, first)),
        emptied=() if children else ((holder, first),),
        moved=tuple((id, tuple(rows.tolist())) for id, (_, rows) in enumerate(parts, first)),
    )


def move(index: Index, items: Iterable[Any], to: Any) -> Edit:
    """Each item goes to the topic or, if that has subtopics, to the most similar leaf below it."""
    outline, topic = _tree(index, "move"), index.checked_topic(to)
    rows = np.unique(find_rows(index.items, items, index.rows))
    leaves = np.array(_leaves(outline, topic))
    chosen, is_below = np.full(len(rows), leaves[0]), outline.taxonomy.subtree(topic)
    inside = (
        np.setdiff1d(np.flatnonzero(is_below[outline.leaves]), rows)
        if len(leaves) > 1
        else rows[:0]
    )
    if len(inside):
        inside = inside[:: 1 + len(inside) // _MOST_COMPARED]
        leaves, leaf_of = np.unique(outline.leaves[inside], return_inverse=True)
        centres = _centres(_points(index, inside), leaf_of)
        chosen = leaves[(_points(index, rows) @ centres.T).argmax(axis=1)]
    chosen = np.where(is_below[outline.leaves[rows]], outline.leaves[rows], chosen)
    what = index.items.ids[rows[0]] if len(rows) == 1 else counted(len(rows), "item")
    summary = f"move {what} to {_titles(outline, [topic])}"
    return Edit("move", (topic,), summary, moved=_moves(rows, chosen))


def attach(index: Index, topic: Any, to: Any) -> Edit:
    outline = _tree(index, "attach")
    topic, parent = _movable(index, topic, "attached elsewhere"), index.checked_topic(to)
    if parent in outline.below(topic):
        raise InputError(f"#{topic} cannot lie below itself, and #{parent} is part of it.")
    _check_depth(outline, topic, parent)
    summary = f"attach {_titles(outline, [topic])} to {_titles(outline, [parent])}"
    edit = Edit("attach", (topic, parent), summary, attached=((topic, parent),))
    return _making_room(outline, edit, parent, under=parent)


def new(index: Index, name: Any, under: Any) -> Edit:
    outline, name, parent = _tree(index, "new"), checked_name(name), index.checked_topic(under)
    _check_depth(outline, None, parent)
    topic = len(outline.parents)
    summary = f"new #{topic} {name} under {_titles(outline, [parent])}"
    edit = Edit("new", (parent,), summary, ((topic, parent, name),), ((topic, name),))
    return _making_room(outline, edit, parent, under=parent)


def hide(index: Index, topic: Any) -> Edit:
    outline, topic = index.outline, _movable(index, topic, "hidden")
    if not outline.shown[topic]:
        raise InputError(f"#{topic} is hidden already.")
    edit = Edit("hide", (topic,), f"hide {_titles(outline, [topic])}")
    after = outline.after([edit])
    if not after.shown[slice(None) if index.flat else after.leaves].any():
        raise InputError(f"#{topic} is all that is left to show, so it cannot be hidden.")
    return edit


def show(index: Index, topic: Any) -> Edit:
    outline, topic = index.outline, index.checked_topic(topic)
    if topic not in outline.hidden:
        hidden = _titles(outline, sorted(outline.hidden)) or "none"
        raise InputError(f"#{topic} was not hidden. The hidden topics are: {hidden}.")
    return Edit("show", (topic,), f"show {_titles(outline, [topic])}")


def _tree(index: Index, verb: str) -> Outline:
    if index.flat:
        raise InputError(
            f"The topics of {index.model.entry.name} are a list, which takes only the edits merge "
            f"and hide. For `{verb}`, fit a tree such as h-symcorr-lda."
        )
    return index.outline


def _movable(index: Index, topic: Any, verb: str) -> int:
    if (topic := index.checked_topic(topic)) == 0 and not index.flat:
        raise InputError(f"#0 is the root, which cannot be {verb}. Give another topic.")
    return topic


def _children(outline: Outline, topic: int) -> list[int]:
    return [child for child in outline.children(topic) if outline.existing[child]]


def _holder(outline: Outline, topic: int) -> tuple[int, list[int]]:
    """Return the topic that takes the parts of a split, below any only children, and its own."""
    while len(children := _children(outline, topic)) == 1:
        [topic] = children
    _check_depth(outline, topic, topic)
    return topic, children


def _leaves(outline: Outline, topic: int) -> list[int]:
    existing = [each for each in outline.below(topic) if outline.existing[each]]
    return [each for each in existing if not _children(outline, each)]


def _making_room(outline: Outline, edit: Edit, topic: int, under: int) -> Edit:
    """Items lie only in leaves, so those of a leaf that gets subtopics go to one more of them."""
    if not (outline.leaves == topic).any():
        return edit
    rest = len(outline.parents) + len(edit.created)
    name = f"other {outline.names[topic]}" if topic == under else outline.names[topic]
    created, emptied = (*edit.created, (rest, under, name)), (*edit.emptied, (topic, rest))
    return replace(edit, created=created, emptied=emptied)


def _check_depth(outline: Outline, topic: int | None, parent: int) -> None:
    """Refuse to hang a topic, or with None a new leaf, so low that the tree gets too deep."""
    levels = outline.taxonomy.levels
    height = 0 if topic is None else levels[outline.below(topic)].max() - levels[topic]
    if levels[parent] + height + 2 > MAX_LEVELS:
        raise InputError(f"A tree may have {MAX_LEVELS} levels. Choose a topic nearer the root.")


def _titles(outline: Outline, topics: Iterable[int]) -> str:
    return " and ".join(f"#{topic} {outline.names[topic]}" for topic in topics)


def _moves(rows: NDArray[np.integer], leaves: NDArray[np.integer]) -> Moves:
    return tuple(
        (leaf, tuple(rows[leaves == leaf].tolist())) for leaf in np.unique(leaves).tolist()
    )


def _points(index: Index, rows: NDArray[np.integer]) -> Points:
    return index.predictor.space.points(index.items.take(rows), list(index.items.modes))


def _centres(points: Points, groups: NDArray[np.integer]) -> Points:
    sums = np.zeros((groups.max(initial=-1) + 1, points.shape[1]), np.float32)
    np.add.at(sums, groups, points)
    return unit_rows(sums)


def _cluster(points: Points, n_groups: int, topic: int) -> NDArray[np.intp]:
    """Return each point's group by k-means, numbered from the largest."""
    from sklearn.cluster import KMeans

    if (distinct := len(np.unique(points.round(4), axis=0))) < n_groups:
        raise InputError(
            f"#{topic} has {counted(distinct, 'different item')}, too few for {n_groups} parts. "
            "Add a topic with `new`, and move items into it."
        )
    with one_thread():
        groups = KMeans(n_groups, n_init=10, random_state=0).fit_predict(points)
    return np.argsort(-np.bincount(groups), kind="stable").argsort()[groups]


def _names(
    index: Index, topic: int, rows: NDArray[np.integer], groups: NDArray[np.intp]
) -> list[str]:
    """Name the groups by what sets them apart within the topic."""
    from topicgrove.models.naming.names import name_topics

    paths = np.column_stack([0 * groups, 0 * groups + 1, groups + 2])
    fixed = {1: index.outline.names[topic]}
    return name_topics(
        index.items.take(rows), Taxonomy.from_paths(paths), np.ones(len(rows)), fixed
    )[2:]
