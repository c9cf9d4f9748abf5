"""Scores, splits, and comparisons of models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topicgrove.evaluation.links import alignment_scores
    from topicgrove.evaluation.metrics import (
        held_out_log_likelihood,
        label_agreement,
        mean_average_precision,
        perplexity,
        tag_scores,
        topic_perplexity,
    )
    from topicgrove.evaluation.splits import hide_tokens
    from topicgrove.evaluation.topic_metrics import coherence, diversity, exclusivity, stability

__all__ = [
    "alignment_scores",
    "coherence",
    "diversity",
    "exclusivity",
    "held_out_log_likelihood",
    "hide_tokens",
    "label_agreement",
    "mean_average_precision",
    "perplexity",
    "stability",
    "tag_scores",
    "topic_perplexity",
]

# Imported on first use, so that `--help` stays quick.
_HOMES = {
    "alignment_scores": "links",
    "hide_tokens": "splits",
    "held_out_log_likelihood": "metrics",
    "label_agreement": "metrics",
    "mean_average_precision": "metrics",
    "perplexity": "metrics",
    "tag_scores": "metrics",
    "topic_perplexity": "metrics",
    "coherence": "topic_metrics",
    "diversity": "topic_metrics",
    "exclusivity": "topic_metrics",
    "stability": "topic_metrics",
}


def __getattr__(name: str) -> Any:
    if name == "paper":
        return import_module("topicgrove.evaluation.paper")
    if name not in _HOMES:
        raise AttributeError(f"module 'topicgrove.evaluation' has no attribute {name!r}")
    return getattr(import_module(f"topicgrove.evaluation.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
