"""A bilingual model's settings, checked, and the constants that serve all languages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from topicgrove.models import checks
from topicgrove.models.alignment.state import Method

MAX_TOPICS = 100
EMPTY_SHARE = 0.25
THRESHOLD = 0.45  # The mean of the directions' probabilities from which a link is given.
_USUAL_TOPICS = 10
_BACKOFF, _CLASS_BACKOFF = 30.0, 10.0
MODEL_1_PASSES = 2  # Before an HMM.


@dataclass(frozen=True)
class Settings:
    n_components: int
    variant: int  # Of BiTAM. HM-BiTAM is 2 with a chain.
    is_chain: bool
    alpha: float
    topic_smoothing: float
    max_iter: int
    tol: float
    # In files of format 1, every variant reads θ from words, and scores with a topic for each link.
    reads_alike: bool = False

    @classmethod
    def check(cls, given: Mapping[str, Any], n_documents: int = 0) -> Self:
        given = checks.filled(given, {"n_components": min(max(n_documents, 1), _USUAL_TOPICS)})
        n_topics = checks.topics(given["n_components"], MAX_TOPICS)
        given = checks.filled(
            given, {"max_iter": 5 if n_topics == 1 else 7, "alpha": 0.1, "tol": 0}
        )
        return cls(
            n_components=n_topics,
            variant=checks.whole("variant", given.get("variant", 2), 1, 3),
            is_chain="variant" not in given,
            alpha=checks.number("alpha", given["alpha"], 1e-6, 1e6),
            topic_smoothing=checks.number("topic_smoothing", given["topic_smoothing"], 1e-3, 1e9),
            max_iter=checks.whole("max_iter", given["max_iter"], 2, 1000),
            tol=checks.number("tol", given["tol"], 0, 1),
        )

    def method(self, *, learns: bool = False, scores: bool = False) -> Method:
        smoothing = _BACKOFF, _CLASS_BACKOFF, self.topic_smoothing
        by_word = self.variant == 3 or (scores and self.reads_alike)
        return Method(
            self.is_chain, by_word, learns, scores, float(learns), *smoothing, EMPTY_SHARE
        )
