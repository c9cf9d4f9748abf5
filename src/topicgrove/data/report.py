"""All that a page or a plot shows of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.topics import TopicList, TopicTree

WordsByTopic = Mapping[int, Mapping[str, list[tuple[str, float]]]]


@dataclass(frozen=True, eq=False)
class ReportData:
    """Hand it to a plot; its fields may change.

    The topics describe all fitted items. `items` holds them all or, of a large collection, a
    sample; each array and sequence has one entry for each of those.
    """

    model: str  # Its name in the registry.
    topics: TopicTree | TopicList
    words: WordsByTopic
    """By topic, then mode. In a tree, the most distinctive words with the share of items that have
    each; in a list, the likeliest with their probabilities."""
    label_shares: Mapping[int, list[tuple[str, float]]]  # By topic, the commonest first.
    items: Collection
    paths: NDArray[np.int32]  # [item, level]. A list has one level, with the item's largest topic.
    typicality: NDArray[np.float32]
    """[item, level]: the cosine with the other items of its topic there. The last is its fit."""
    agreement: NDArray[np.float32]  # Of its words with its picture, from 0 to 1; NaN without both.
    suggestions: Sequence[list[tuple[str, float]]]  # Words that it lacks, with probabilities.
    similar: Sequence[list[int]]  # Positions in `items`, the nearest first.
    mixtures: csr_array | None = None
    """[item, topic] of a list: an item's large proportions, and a topic's largest however small."""
    also_in: csr_array | None = None
    """[item, topic] of a tree: an item's large shares of the topics off its path."""
    concepts: Sequence[list[tuple[str, float]]] | None = None
    """What each picture shows, the likeliest first, with probabilities."""
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of those concepts.
    worded: Mapping[int, Mapping[str, int]] = field(default_factory=dict)
    """By topic of a tree, then mode: how many of its items have any word."""
    spare: NDArray[np.bool_] | None = None  # Whether an item has a duplicate that is better.
    events: Sequence[str | None] | None = None  # By name.
