"""One run of a comparison: fit a model or a baseline on one split, and score it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import SEPARATOR, Collection
from topicgrove.data.comparison import AT_LEVEL
from topicgrove.estimators.base import entry_of, index_of
from topicgrove.estimators.trees import TreeEstimator
from topicgrove.evaluation import metrics
from topicgrove.evaluation.hierarchy import hierarchy_scores
from topicgrove.evaluation.splits import HeldOut, Split, hide_half, hide_tokens
from topicgrove.models.protocols import Mixture
from topicgrove.models.registry import Trait
from topicgrove.models.targets import Target

HIDDEN_TAGS = 0.2
SUGGESTED_TAGS = 5
_FEW_TOKENS = 10
_KEPT_WORDS = 50  # Of each topic, for its stability.

Scores = dict[str, float]


@dataclass(frozen=True, eq=False)
class Trial:
    """A split of items whose words are fixed. `mode` is the one to predict, if it has tokens."""

    items: Collection
    split: Split
    seed: int
    mode: str
    is_tags: bool
    coarse: tuple[str | None, ...] | None = None  # Each item's class above its label.

    def of_baseline(self, baseline: Callable[[Collection, str, float], Any]) -> dict[str, Any]:
        if self.mode not in self.items.token_modes:
            return {"scores": {}}
        mixture = baseline(self._train, self.mode, HIDDEN_TAGS if self.is_tags else 0.5)
        scores = self._of_hidden(
            lambda held: metrics.mixture_log_likelihood(
                mixture, held.seen, held.mode, held.hidden.counts
            )
        )
        scores |= self._of_tags(lambda items: self._chances(mixture, items))
        return {"scores": scores | self._of_classes(mixture.labels)}

    def of_model(self, model: Any) -> dict[str, Any]:
        """The model answers alone, since the nearest fitted items have a row of their own."""
        began = perf_counter()
        model.fit(self._train)
        scores = {"seconds": perf_counter() - began} | _of_labels(model) | self._of_hierarchy(model)
        scores |= self._of_classes(
            lambda items: [each.label for each in model.classify(items, blend=False)]
        )
        if self.mode not in self.items.token_modes:
            return {"scores": scores}
        if isinstance(index_of(model).model.posterior, Mixture):
            scores |= self._of_mixture(model)
        else:
            scores |= self._of_tags(lambda items: self._annotated(model, items))
        return self._with_topics(model, scores)

    def _of_hierarchy(self, model: Any) -> Scores:
        """The fine AMI is left out, since it is the tree's AMI."""
        if self.coarse is None or not isinstance(model, TreeEstimator):
            return {}
        coarse = [self.coarse[row] for row in self.split.train]
        found = hierarchy_scores(model, coarse, self._train.labels or ())._asdict()
        return {name: x for name, x in found.items() if name != "fine_ami" and not np.isnan(x)}

    def _of_mixture(self, model: Any) -> Scores:
        scores = self._of_hidden(lambda held: metrics.held_out_log_likelihood(model, held))
        merges = Trait.MERGES_MODES in entry_of(model).traits and len(self.items.token_modes) > 1
        if merges and scores:
            merged = metrics.held_out_log_likelihood(model, self._held_out, merged=True)
            scores["merged_log_likelihood"] = merged
        index = index_of(model)
        mixture = index.model.posterior
        return scores | self._of_tags(lambda new: self._chances(mixture, index.featurise(new)))

    def _with_topics(self, model: Any, scores: Scores) -> dict[str, Any]:
        tokens, (ids, topics) = self.items.token_modes[self.mode], _topics(model, self.mode)
        scores["topics"] = len(ids)
        if "perplexity" in scores and not isinstance(model, TreeEstimator):
            counts = self._test.token_modes[self.mode].counts
            scores["topic_perplexity"] = metrics.topic_perplexity(topics, counts)
        if topics.shape[1] < 2:
            return {"scores": scores}
        words = metrics.top_words(topics, _KEPT_WORDS)
        each = {
            "coherence": metrics.coherence(topics, tokens.counts),
            "exclusivity": metrics.exclusivity(topics),
        }
        scores |= {name: values.mean() for name, values in each.items()}
        scores["diversity"] = metrics.diversity(topics)
        chances = np.take_along_axis(topics, words, axis=1).round(7)
        return {"scores": scores, "topics": {"ids": ids, "words": words, "chances": chances} | each}

    @cached_property
    def _train(self) -> Collection:
        return self.items.take(self.split.train)

    @cached_property
    def _test(self) -> Collection:
        return self.items.take(self.split.test)

    @cached_property
    def _held_out(self) -> HeldOut:
        if self.is_tags:
            return hide_tokens(self._test, self.mode, HIDDEN_TAGS, random_state=self.seed)
        return hide_half(self._test, self.mode)

    def _of_hidden(self, log_likelihood: Callable[[HeldOut], float]) -> Scores:
        if not self._held_out.hidden.counts.nnz:
            return {}
        score = log_likelihood(self._held_out)
        if self.is_tags:
            return {"log_likelihood": score}
        few = hide_half(self._test, self.mode, seen=_FEW_TOKENS, seed=self.seed)
        return {
            "log_likelihood": score,
            "perplexity": np.exp(-score),
            "perplexity_10": np.exp(-log_likelihood(few)),
        }

    def _of_tags(self, predict: Callable[[Collection], NDArray]) -> Scores:
        """From the other modes alone, for the test items that have both those and tags."""
        if not self.is_tags:
            return {}
        tags, untagged = self._test.token_modes[self.mode], self._test.without([self.mode])
        rows = np.flatnonzero(tags.present & untagged.informed)
        if not len(rows):
            return {}
        scores, truth = predict(untagged.take(rows)), tags.counts[rows]
        used = np.unique(truth.indices)
        suggested, truth = metrics.top_tags(scores, SUGGESTED_TAGS)[:, used], truth[:, used]
        found = metrics.tag_scores(truth, suggested)._asdict()
        return {f"tag_{name}": value for name, value in found.items()} | {
            "mean_average_precision": metrics.mean_average_precision(truth, scores[:, used])
        }

    def _of_classes(self, predict: Callable[[Collection], list[str]]) -> Scores:
        """From all modes. The likeliest label is right if it is one of the item's."""
        truth = self._test.labels or ()
        rows = [row for row, labels in enumerate(truth) if labels is not None]
        if not rows or len(Target.labels(self._train).names) < 2:
            return {}
        pairs = zip(predict(self._test.take(rows)), rows, strict=True)
        return {
            "accuracy": fmean(label in str(truth[row]).split(SEPARATOR) for label, row in pairs)
        }

    def _chances(self, mixture: Any, items: Collection) -> NDArray:
        words = np.arange(len(items.token_modes[self.mode].vocabulary))
        return mixture.weights(items, self.mode) @ mixture.words(self.mode, words).T

    def _annotated(self, model: Any, items: Collection) -> NDArray:
        words = items.token_modes[self.mode].vocabulary
        found = model.annotate(items, mode=self.mode, top=len(words), blend=False)
        by_word = (dict(item.suggestions) for item in found)
        return np.array([[scores.get(word, 0) for word in words] for scores in by_word])


def _of_labels(model: Any) -> Scores:
    """A tree's headline is its level with the highest AMI. Topics that were learned from the labels
    would agree with them by construction."""
    if (
        Trait.LEARNS_LABELS in entry_of(model).traits
        or len(set(model.items_.labels or ()) - {None}) < 2
    ):
        return {}
    levels = metrics.label_agreement(model)
    scores = max(levels, key=lambda level: level.ami)._asdict()
    for number, level in enumerate(levels if isinstance(model, TreeEstimator) else (), 1):
        scores |= {f"{name}{AT_LEVEL}{number}": value for name, value in level._asdict().items()}
    return scores


def _topics(model: Any, mode: str) -> tuple[NDArray[np.integer], NDArray[np.float64]]:
    """Ids, and topics × words. A tree's are its leaves, with the words of the items in them."""
    if not isinstance(model, TreeEstimator):
        topics = metrics.checked_topics(index_of(model).flat.topic_words(mode).T)
        return np.arange(len(topics)), topics
    ids, leaves = np.unique(model.paths_[:, -1], return_inverse=True)
    members = csr_array((np.ones(len(leaves)), (leaves, np.arange(len(leaves)))))
    counts = (members @ model.items_.token_modes[mode].counts).toarray()
    return ids, metrics.checked_topics(counts + counts.sum(axis=0) / max(counts.sum(), 1))
