"""Apply a log of edits to the topics that a fit found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.edits import Edit, Moves
from topicgrove.data.taxonomy import Ids, Taxonomy

ABSENT = -2  # The parent of an id that no topic has.


@dataclass(eq=False)
class Outline:
    """Topics by id, which edits change in place. An id is never given to a second topic.

    A list has no `leaves`, since its items mix the topics.
    """

    parents: Ids  # [topic]: -1 at the root, and throughout a list.
    names: list[str]
    leaves: Ids  # [item]
    named: set[int] = field(default_factory=set)  # By a person.
    hidden: set[int] = field(default_factory=set)
    heirs: Ids = field(init=False)  # [topic]: itself, or the topic that absorbed it.
    destinations: Ids = field(init=False)  # [topic]: where an item goes that a fit puts there.

    def __post_init__(self) -> None:
        self.parents, self.leaves = self.parents.copy(), self.leaves.copy()
        self.heirs, self.destinations = np.tile(
            np.arange(len(self.parents), dtype=np.int32), (2, 1)
        )

    def after(self, edits: Iterable[Edit]) -> Self:
        """Return a copy with these edits applied."""
        edited = replace(self, names=[*self.names], named={*self.named}, hidden={*self.hidden})
        edited.heirs, edited.destinations = self.heirs.copy(), self.destinations.copy()
        for edit in edits:
            edited._apply(edit)
        return edited

    def children(self, topic: int) -> list[int]:
        return np.flatnonzero(self.parents == topic).tolist()

    def below(self, topic: int) -> list[int]:
        """Return the topic and its descendants, each after its parent."""
        found = [topic]
        for each in found:
            found += self.children(each)
        return found

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """A tree with all its items. An id without a topic stands apart, with none."""
        return Taxonomy.from_leaves(self.parents.clip(-1), self.leaves).named(self.names)

    @cached_property
    def visible(self) -> Taxonomy:
        """The same, with the hidden topics cut off from the root."""
        parents = self.taxonomy.parents.copy()
        parents[list(self.hidden)] = -1
        return replace(self.taxonomy, parents=parents) if self.hidden else self.taxonomy

    @cached_property
    def existing(self) -> NDArray[np.bool_]:
        """Which ids are topics. One that has lost all its items stays only if a person named it."""
        exists = self.parents != ABSENT
        if not len(self.leaves):
            return exists
        kept = self.taxonomy.sizes() > 0
        kept[self.taxonomy.lineages[[topic for topic in self.named if exists[topic]]]] = True
        return kept

    @cached_property
    def shown(self) -> NDArray[np.bool_]:
        """Which ids are topics that are not hidden, and lie below none that is."""
        return self.existing & ~np.isin(self.taxonomy.lineages, list(self.hidden)).any(axis=1)

    def _apply(self, edit: Edit) -> None:
        for topic, parent, name in edit.created:
            self._make_room(topic + 1)
            self.names[topic] = name
            self._attach(topic, parent)
        for topic, name in edit.named:
            self.names[topic] = name
            self.named.add(topic)
        for topic, leaf in edit.emptied:
            self._empty(topic, leaf)
        for topic, parent in edit.attached:
            self._attach(topic, parent)
        for topic, heir in edit.absorbed:
            self._absorb(topic, heir)
        for leaf, rows in (*edit.moved, *edit.followed):
            self.leaves[list(rows)] = leaf
        if edit.kind in ("hide", "show"):
            (self.hidden.update if edit.kind == "hide" else self.hidden.difference_update)(
                edit.topics
            )
        # Items lie in leaves, so a topic that has got items absorbs what a sync grew below it.
        for topic in {pair[-1] for pair in edit.absorbed} | {leaf for leaf, _ in edit.moved}:
            if self.children(topic) and (self.leaves == topic).any():
                for descendant in self.below(topic)[:0:-1]:
                    self._absorb(descendant, topic)

    def _make_room(self, size: int) -> None:
        new = np.arange(len(self.parents), size, dtype=np.int32)
        self.parents = np.append(self.parents, np.full_like(new, ABSENT))
        self.heirs, self.destinations = (
            np.append(self.heirs, new),
            np.append(self.destinations, new),
        )
        self.names += [""] * len(new)

    def _attach(self, topic: int, parent: int) -> None:
        if parent in self.below(topic):
            raise ValueError("a topic would lie below itself")
        self.parents[topic] = parent

    def _empty(self, topic: int, leaf: int) -> None:
        self.leaves[self.leaves == topic] = leaf
        self.destinations[self.destinations == topic] = leaf

    def _absorb(self, topic: int, heir: int) -> None:
        self._empty(topic, heir)
        for child in self.children(topic):
            self._attach(child, heir)
        self.heirs[self.heirs == topic], self.parents[topic] = heir, ABSENT
        self.hidden.discard(topic)


def moved_rows(edits: Iterable[Edit], kinds: Sequence[str], part: str = "moved") -> list[int]:
    """Return the items that edits of these kinds have `moved`, or that `followed` those."""
    moves = (getattr(edit, part) for edit in edits if edit.kind in kinds)
    return [row for each in moves for _, rows in each for row in rows]


def with_rows(edit: Edit, rows: NDArray[np.integer]) -> Edit:
    """Return the edit for items that now stand at these `rows`, where -1 is one that is gone."""

    def changed(moves: Moves) -> Moves:
        return tuple(
            (leaf, tuple(r for r in rows[list(old)].tolist() if r >= 0)) for leaf, old in moves
        )

    return replace(edit, moved=changed(edit.moved), followed=changed(edit.followed))


def with_followers(edit: Edit, followers: dict[int, list[int]]) -> Edit:
    """Return the edit, in which more items go wherever their models go. `followers` is by model."""
    joined = {leaf: list(rows) for leaf, rows in edit.followed}
    for leaf, rows in (*edit.moved, *edit.followed):
        if later := [follower for row in rows for follower in followers.get(row, ())]:
            joined.setdefault(leaf, []).extend(later)
    return replace(edit, followed=tuple((leaf, tuple(rows)) for leaf, rows in joined.items()))
