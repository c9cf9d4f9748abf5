"""What PAM adds to the flat sampler's arrays. A token's flag is its super-topic."""

from typing import NamedTuple

from topicgrove.models.flat_sampler.state import Doubles, Floats


class Layers(NamedTuple):
    root: Doubles  # [super-topic]: the Dirichlet of an item's super-topics.
    supers: Doubles  # [super-topic, topic]: that of each one's sub-topics.


class Room(NamedTuple):
    counts: Floats  # [super-topic, padded topic]: the item's tokens.
    alpha: Floats  # `Layers.supers`, padded.
    tallies: Doubles  # [a few, super-topic]
    vectors: Floats  # [a few, padded topic]
