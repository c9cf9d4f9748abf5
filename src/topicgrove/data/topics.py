"""Topics, and trees and lists of them, as values that know nothing of the model that found them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from heapq import nlargest
from html import escape
from typing import Any, NamedTuple

from topicgrove.data.answers import Row, to_frame
from topicgrove.data.text import html_table, printable


@dataclass(frozen=True)
class Topic:
    """One topic. In a tree, `size` counts the fitted items in it and below it, and `share` is
    their part of all. In a list, `size` counts those whose largest topic it is, and `share` is its
    mean proportion.

    `top` gives, for each mode, its likeliest words with their probabilities. `words` gives those
    that set it apart, in a list with their probabilities, and in a tree with the share of its items
    that have them. `parent` is None at the root and in a list. All fields are for users.
    """

    id: int
    parent: int | None
    level: int
    size: int
    name: str
    top: Mapping[str, list[tuple[str, float]]]
    share: float
    words: Mapping[str, list[tuple[str, float]]] = field(default_factory=dict, kw_only=True)

    def shown_words(self, mode: str) -> list[tuple[str, float]]:
        """Return its distinctive words in a mode or, if it has none, its likeliest."""
        return self.words.get(mode) or self.top[mode]

    def rows(self) -> Iterator[Row]:
        """Yield the fields that fit a cell."""
        cells = vars(self).items()
        yield {key: value for key, value in cells if isinstance(value, str | int | float | None)}


@dataclass(frozen=True)
class Placement:
    """An item's likeliest path from the root to a leaf.

    `informed` is false when the item had nothing that the model knows, so the path is the prior's.
    """

    id: str
    path: tuple[int, ...]
    probability: float
    informed: bool
    alternatives: list[tuple[tuple[int, ...], float]]  # The next likeliest, with probabilities.

    def rows(self) -> Iterator[Row]:
        yield {
            "id": self.id,
            "topic": self.path[-1],
            "path": "/".join(map(str, self.path)),
            "probability": self.probability,
            "informed": self.informed,
        }


@dataclass(frozen=True)
class MixedPlacement(Placement):
    """A placement with the item's `mixture`: leaves' ids with their shares, the largest first."""

    mixture: list[tuple[int, float]]

    def rows(self) -> Iterator[Row]:
        shares = "; ".join(f"{leaf}: {share:.3f}" for leaf, share in self.mixture)
        yield from ({**row, "mixture": shares} for row in super().rows())


@dataclass(frozen=True)
class Proportions:
    """An item's mixture: `topics[i]` is its proportion of the topic with id `i` or, in a harmonium
    and in LSI, the topic's strength.

    `informed` is false when the item had nothing that the model reads, so these are the prior's.
    """

    id: str
    topics: list[float]
    informed: bool

    def largest(self, top: int = 3) -> list[tuple[int, float]]:
        """Return topics' ids with their proportions, the largest first."""
        return nlargest(top, enumerate(self.topics), key=lambda pair: pair[1])

    def rows(self) -> Iterator[Row]:
        columns = {f"topic_{id}": share for id, share in enumerate(self.topics)}
        yield {"id": self.id, "topic": self.largest(1)[0][0], "informed": self.informed, **columns}


@dataclass(frozen=True)
class PivotShares:
    """How far an item's tokens follow each of its modes. The shares sum to 1."""

    id: str
    shares: dict[str, float]

    def rows(self) -> Iterator[Row]:
        yield {"id": self.id, **{f"pivot_{mode}": share for mode, share in self.shares.items()}}


@dataclass(frozen=True)
class TopicWords:
    """A topic's best words by one ranking, each with its score."""

    topic: int
    name: str
    words: list[tuple[str, float]]

    def rows(self) -> Iterator[Row]:
        for rank, (word, score) in enumerate(self.words, 1):
            yield {
                "topic": self.topic,
                "name": self.name,
                "rank": rank,
                "word": word,
                "score": score,
            }


class WordTopic(NamedTuple):
    """The topic that a word most likely comes from, in one item."""

    word: str
    topic: int
    probability: float


def with_names(
    topics: "TopicTree | TopicList", names: Mapping[int, str]
) -> "TopicTree | TopicList":
    """Return the topics under the names that a person gave them."""
    each = (replace(t, name=names[t.id]) if t.id in names else t for t in topics)
    if isinstance(topics, TopicTree):
        return TopicTree(each, topics.named.union(names))
    return TopicList(each, topics.mode)


def _id_set(ids: Collection[int]) -> Collection[int]:
    return range(len(ids)) if max(ids, default=-1) < len(ids) else frozenset(ids)


class TopicTree:
    """A tree of topics. `tree[id]` is one topic; iteration is depth first, the largest first.

    All members are for users. `named` has the ids of the topics that a person named.
    """

    def __init__(self, topics: Iterable[Topic], named: Iterable[int] = ()) -> None:
        self.named = frozenset(named)
        self._topics: dict[int, Topic] = {}
        self._children: dict[int | None, list[Topic]] = {}
        for topic in sorted(topics, key=lambda topic: (-topic.size, topic.id)):
            self._topics[topic.id] = topic
            self._children.setdefault(topic.parent, []).append(topic)

    @property
    def root(self) -> Topic:
        return self._children[None][0]

    @property
    def ids(self) -> Collection[int]:
        """The topics' ids, which have gaps once topics were merged, hidden or emptied."""
        return _id_set(self._topics)

    def children(self, topic_id: int) -> list[Topic]:
        """Return the topics directly below one, the largest first."""
        return list(self._children.get(self[topic_id].id, ()))

    def __getitem__(self, topic_id: int) -> Topic:
        return self._topics[topic_id]

    def __contains__(self, topic_id: object) -> bool:
        return topic_id in self._topics

    def __len__(self) -> int:
        return len(self._topics)

    def __iter__(self) -> Iterator[Topic]:
        return (topic for _, topic in self._walk(self.root, "", "", self.children))

    def branches(self, topic_id: int) -> list[Topic]:
        """Return the topics that are shown below one.

        An only child has the same items as its parent, so its own branches take its place, unless
        a person named it.
        """
        children = self.children(topic_id)
        if len(children) == 1 and children[0].id not in self.named:
            return self.branches(children[0].id)
        return children

    def to_text(self, depth: int | None = None) -> str:
        """The tree as an outline with ids and sizes, cut to `depth` levels (the root is one).

        It passes over only children, as `branches` does.
        """
        return "\n".join(
            f"{branch}#{topic.id} {printable(topic.name)} ({topic.size:,})"
            for branch, topic in self._walk(self.root, "", "", self.branches)
            if depth is None or topic.level < depth
        )

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each topic."""
        return to_frame(row for topic in self for row in topic.rows())

    def _repr_html_(self) -> str:
        """Show the tree in a notebook, as an outline that unfolds."""

        def outline(topic: Topic) -> str:
            line = f"#{topic.id} <b>{escape(printable(topic.name))}</b> ({topic.size:,})"
            if not (below := "".join(map(outline, self.branches(topic.id)))):
                return f"<div>{line}</div>"
            return (
                f"<details{' open' * (topic.parent is None)}>"
                f'<summary style="display:list-item;cursor:pointer">{line}</summary>'
                f'<div style="margin-left:1.5em">{below}</div></details>'
            )

        return f'<div class="tex2jax_ignore mathjax_ignore">{outline(self.root)}</div>'

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<TopicTree of {len(self):,} topics over {self.root.size:,} items>"

    def _walk(
        self, topic: Topic, branch: str, indent: str, below: Callable[[int], list[Topic]]
    ) -> Iterator[tuple[str, Topic]]:
        yield branch, topic
        children = below(topic.id)
        for child in children:
            fork, rail = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
            yield from self._walk(child, indent + fork, indent + rail, below)


class TopicList:
    """A list of topics. `topics[id]` is one, and iteration goes by id, as `transform`'s columns do.

    All methods are for users, but `mode` may change. It names the words that stand for a topic in
    print and plots, if any can be read.
    """

    def __init__(self, topics: Iterable[Topic], mode: str | None) -> None:
        self._topics, self.mode = {topic.id: topic for topic in topics}, mode

    @property
    def ids(self) -> Collection[int]:
        """The topics' ids, which have gaps once topics were merged or hidden."""
        return _id_set(self._topics)

    def by_share(self) -> list[Topic]:
        """Return the topics, the largest first."""
        return sorted(self, key=lambda topic: -topic.share)

    def __getitem__(self, topic_id: int) -> Topic:
        return self._topics[topic_id] if topic_id in self else self._beyond(topic_id)

    def __contains__(self, topic_id: object) -> bool:
        return isinstance(topic_id, Hashable) and topic_id in self._topics

    def __len__(self) -> int:
        return len(self._topics)

    def __iter__(self) -> Iterator[Topic]:
        return iter(self._topics.values())

    def to_text(self) -> str:
        """Return a table with a line for each topic, the largest first."""
        rows = self._cells()
        widths = [min(max(map(len, column)), 36) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(map(format, row, map("{}{}".format, "<>><<<", widths))).rstrip()
            for row in rows
        )

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each topic."""
        return to_frame(row for topic in self for row in topic.rows())

    def _repr_html_(self) -> str:
        """Show the list in a notebook, as a table."""
        return html_table(self._cells())

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<TopicList of {len(self):,} topics over {sum(t.size for t in self):,} items>"

    def _beyond(self, position: Any) -> Any:
        """Slices and negative numbers count through the topics, as in a list."""
        if not isinstance(position, slice) and position >= 0:
            raise IndexError(f"There is no topic {position}.")
        return list(self)[position]

    def _cells(self) -> list[list[str]]:
        modes = {} if self.mode is None else {self.mode: "words"}
        if all(topic.top.keys() == {"source", "target"} for topic in self):  # Two languages.
            modes = {side: f"{side} words" for side in ("source", "target")}
        rows = [["topic", "share", "items", "name", *modes.values()]]
        for topic in self.by_share():
            row = [f"#{topic.id}", f"{topic.share:.1%}", f"{topic.size:,}", topic.name]
            row += (", ".join(word for word, _ in topic.shown_words(mode)[:8]) for mode in modes)
            rows.append(list(map(printable, row)))
        return rows
