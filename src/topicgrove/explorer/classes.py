"""The classes of a harmonium's topics, arranged for the page and the plot."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from sklearn.metrics.pairwise import cosine_similarity

from topicgrove.data.relations import CommonTopic, SubTopic
from topicgrove.data.topics import Topic
from topicgrove.errors import InputError
from topicgrove.explorer.arguments import refuse_model

MOST_MAPPED = 120
_TOPICS, _RELATED = 6, 5  # Of one class, on the page.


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
