"""Scores, splits, and comparisons of models."""

from importlib import import_module
from types import ModuleType

from topicgrove.evaluation.hierarchy import hierarchy_scores
from topicgrove.evaluation.links import alignment_scores
from topicgrove.evaluation.metrics import (
    coherence,
    diversity,
    exclusivity,
    held_out_log_likelihood,
    label_agreement,
    mean_average_precision,
    perplexity,
    stability,
    tag_scores,
    topic_perplexity,
)
from topicgrove.evaluation.splits import hide_tokens

__all__ = [
    "alignment_scores",
    "coherence",
    "diversity",
    "exclusivity",
    "held_out_log_likelihood",
    "hide_tokens",
    "hierarchy_scores",
    "label_agreement",
    "mean_average_precision",
    "perplexity",
    "stability",
    "tag_scores",
    "topic_perplexity",
]


def __getattr__(name: str) -> ModuleType:
    if name != "paper":  # That loads Matplotlib, so it waits for its first use.
        raise AttributeError(f"module 'topicgrove.evaluation' has no attribute {name!r}")
    return import_module("topicgrove.evaluation.paper")


def __dir__() -> list[str]:
    return list(__all__)
