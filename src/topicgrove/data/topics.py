"""Topics and trees of topics, as values that know nothing of the model that found them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from topicgrove.data.rows import Row, to_frame
from topicgrove.data.text import printable


@dataclass(frozen=True)
class Topic:
    """One topic. `size` counts the fitted items in it and below it.

    `top` gives, for each mode, the likeliest words of those items with their probabilities.
    """

    id: int
    parent: int | None
    level: int
    size: int
    name: str
    top: Mapping[str, list[tuple[str, float]]]

    def rows(self) -> Iterator[Row]:
        yield {key: value for key, value in vars(self).items() if key != "top"}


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


class WordTopic(NamedTuple):
    """The topic that a word most likely comes from, in one item."""

    word: str
    topic: int
    probability: float


class TopicTree:
    """A tree of topics. `tree[id]` is one topic; iteration is depth first, the largest first."""

    def __init__(self, topics: Iterable[Topic]) -> None:
        self._topics: dict[int, Topic] = {}
        self._children: dict[int | None, list[Topic]] = {}
        for topic in sorted(topics, key=lambda topic: (-topic.size, topic.id)):
            self._topics[topic.id] = topic
            self._children.setdefault(topic.parent, []).append(topic)

    @property
    def root(self) -> Topic:
        return self._children[None][0]

    def children(self, topic_id: int) -> list[Topic]:
        """The topics directly below one, the largest first."""
        return list(self._children.get(self[topic_id].id, ()))

    def __getitem__(self, topic_id: int) -> Topic:
        return self._topics[topic_id]

    def __contains__(self, topic_id: object) -> bool:
        return topic_id in self._topics

    def __len__(self) -> int:
        return len(self._topics)

    def __iter__(self) -> Iterator[Topic]:
        return (topic for _, topic in self._walk(self.root, "", ""))

    def to_text(self, depth: int | None = None) -> str:
        """The tree as an outline with ids and sizes, cut to `depth` levels (the root is one)."""
        return "\n".join(
            f"{branch}#{topic.id} {printable(topic.name)} ({topic.size:,})"
            for branch, topic in self._walk(self.root, "", "")
            if depth is None or topic.level < depth
        )

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each topic."""
        return to_frame(row for topic in self for row in topic.rows())

    def _repr_html_(self) -> str:
        """For notebooks: an outline that unfolds."""

        def outline(topic: Topic) -> str:
            line = f"#{topic.id} <b>{escape(printable(topic.name))}</b> ({topic.size:,})"
            if not (below := "".join(map(outline, self.children(topic.id)))):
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

    def _walk(self, topic: Topic, branch: str, indent: str) -> Iterator[tuple[str, Topic]]:
        yield branch, topic
        children = self.children(topic.id)
        for child in children:
            fork, rail = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
            yield from self._walk(child, indent + fork, indent + rail)
