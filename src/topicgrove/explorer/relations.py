"""A list's links, trends, layers and classes, arranged for the page, the plots and GraphML."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.relations import CommonTopic, LayeredTopic, Moment, RelatedTopic, SubTopic
from topicgrove.data.topics import Topic
from topicgrove.errors import InputError
from topicgrove.storage.graphml import Attributes, write_graph
from topicgrove.storage.paths import StrPath

Edge = tuple[int, int, float]  # Two topics and their partial correlation.
MOST_MAPPED = 120
_TOPICS, _RELATED = 6, 5  # Of one class, on the page.


class SuperTopic(NamedTuple):
    id: int
    name: str
    share: float  # Of an item.
    parts: list[tuple[int, float]]  # Topics with their shares of it, the largest first.


def linked(topics: Iterable[Topic]) -> list[RelatedTopic]:
    refuse_model(topics)
    if found := [topic for topic in topics if isinstance(topic, RelatedTopic)]:
        return found
    raise InputError("These topics have no graph. Fit a correlated model, such as SparseCTM.")


def dynamic(topics: Iterable[Topic]) -> list[RelatedTopic]:
    refuse_model(topics)
    if found := [topic for topic in topics if isinstance(topic, RelatedTopic) and topic.trend]:
        return found
    raise InputError("These topics do not change over time. Fit a model such as DynamicCTM.")


def layered(topics: Iterable[Topic]) -> list[LayeredTopic]:
    refuse_model(topics)
    if found := [topic for topic in topics if isinstance(topic, LayeredTopic)]:
        return found
    raise InputError("These topics have no super-topics. Fit a model such as PAM.")


def in_epoch(topics: list[RelatedTopic], epoch: str | int | None) -> list[RelatedTopic | Moment]:
    """What holds each topic's share and links in one epoch, or without one in all together."""
    if epoch is None:
        return list(topics)
    names = [moment.epoch for moment in dynamic(topics)[0].trend]
    if str(epoch) not in names:
        raise InputError(
            f"There is no epoch {epoch!r:.60}. Give one from {names[0]!r} to {names[-1]!r} "
            "that has items, as `topics --json` lists them."
        )
    return [topic.trend[names.index(str(epoch))] for topic in topics]


def edges(
    topics: Iterable[Topic], states: Iterable[RelatedTopic | Moment], most: int | None = None
) -> list[Edge]:
    """Each link once, the strongest first, of the `most` strongest of each topic."""
    pairs = {
        (min(topic.id, other), max(topic.id, other)): value
        for topic, state in zip(topics, states, strict=True)
        for other, value in state.links[:most]
    }
    return sorted(((*pair, value) for pair, value in pairs.items()), key=lambda e: -abs(e[2]))


def super_topics(topics: list[LayeredTopic]) -> list[SuperTopic]:
    """The largest first. Each is named after the topics that are both large in it and its own."""
    shares, parts = {}, defaultdict(list)
    for topic in topics:
        whole = sum(share * part for _, share, part in topic.supers) or 1
        for id, share, part in topic.supers:
            shares[id] = share
            parts[id].append((part * part / whole, part, topic))
    result = []
    for id in sorted(shares, key=lambda id: -shares[id]):
        telling = sorted(parts[id], key=lambda each: -each[0])
        words = list(dict.fromkeys(topic.name.split(",")[0] for *_, topic in telling))
        own = sorted(((topic.id, part) for _, part, topic in telling), key=lambda p: -p[1])
        result.append(SuperTopic(id, " / ".join(words[:3]), shares[id], own))
    return result


def by_super(topics: list[LayeredTopic]) -> list[LayeredTopic]:
    """In the order of their main super-topics, so that few ribbons cross."""

    def place(topic: LayeredTopic) -> tuple[float, int, float]:
        id, share, part = topic.supers[0]
        return -share, id, -part

    return sorted(topics, key=place)


def words_over_time(trend: list[Moment], mode: str, most: int) -> list[tuple[str, list[float]]]:
    """The words that reach the highest ranks, the earliest first, with their probability in each
    epoch. That is 0 where a word is not among the likeliest."""
    rows: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(trend))
    ranks: dict[str, int] = {}
    for at, moment in enumerate(trend):
        for rank, (word, chance) in enumerate(moment.top.get(mode, ())):
            rows[word][at], ranks[word] = chance, min(rank, ranks.get(word, rank))

    def centre(word: str) -> float:
        return sum(at * chance for at, chance in enumerate(rows[word])) / (sum(rows[word]) or 1)

    kept = sorted(rows, key=lambda word: (ranks[word], -sum(rows[word])))[:most]
    return [(word, rows[word]) for word in sorted(kept, key=centre)]


def write_graphml(
    topics: Iterable[Topic], path: StrPath, *, epoch: str | int | None = None
) -> None:
    """Write the graph of `model.topics_`, in one `epoch` or in all together. A node has a `label`
    and a `share`; an edge has the partial `correlation`, and its size as the `weight`."""
    related = linked(topics)
    states = in_epoch(related, epoch)
    nodes: dict[int, Attributes] = {
        topic.id: {"label": str(topic.name), "share": float(state.share)}
        for topic, state in zip(related, states, strict=True)
    }
    links = (
        (a, b, {"correlation": value, "weight": abs(value)})
        for a, b, value in edges(related, states)
    )
    write_graph(path, nodes, links)


class ClassMap(NamedTuple):
    labels: list[str]  # Related ones are side by side.
    cosines: NDArray[np.float64]


def class_map(topics: Iterable[Topic]) -> ClassMap:
    """The cosines between the classes' mean strengths of the common topics."""
    refuse_model(topics)
    weights = [dict(topic.labels) for topic in topics if isinstance(topic, CommonTopic)]
    if not weights:
        raise InputError(
            "These topics have no map of classes. Fit a hierarchical harmonium to items with "
            "labels, and name their column with --label."
        )
    labels = sorted(weights[0])
    from scipy.cluster.hierarchy import leaves_list, linkage  # Both take long to import.
    from sklearn.metrics.pairwise import cosine_similarity

    cosines = cosine_similarity([[each[label] for each in weights] for label in labels]).clip(-1, 1)
    order = np.zeros(1, np.intp)
    if len(labels) > 1:
        distances = 1 - cosines[np.triu_indices(len(labels), 1)]
        order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return ClassMap([labels[at] for at in order], cosines[np.ix_(order, order)])


def page_classes(topics: Iterable[Topic]) -> dict[str, Any] | None:
    """Each class with its topics and their weights, and for common topics the map."""
    topics, own = list(topics), defaultdict(list)
    for topic in topics:
        if isinstance(topic, SubTopic):
            own[topic.label].append((topic.id, round(topic.share, 5)))
        for label, weight in topic.labels if isinstance(topic, CommonTopic) else ():
            own[label].append((topic.id, round(weight, 3)))
    for pairs in own.values():
        pairs.sort(key=lambda pair: -pair[1])
    if not own or isinstance(topics[0], SubTopic):
        return {"each": [{"name": name, "topics": own[name]} for name in own]} if own else None
    labels, cosines = class_map(topics)
    each = [
        {
            "name": name,
            "topics": [pair for pair in own[name][:_TOPICS] if pair[1] > 0],
            "related": [
                (other, round(row[other], 2))
                for other in np.argsort(-row, kind="stable")[: _RELATED + 1].tolist()
                if other != at and row[other] > 0
            ],
        }
        for at, (name, row) in enumerate(zip(labels, cosines, strict=True))
    ]
    return {"each": each, "map": cosines.round(2).tolist() if len(each) <= MOST_MAPPED else None}


def refuse_model(given: object, attribute: str = "topics_") -> None:
    """Plots take results. A model in their place is the commonest slip."""
    if hasattr(given, "get_params"):
        raise InputError(f"This {type(given).__name__} is a model. Give its `{attribute}`.")
