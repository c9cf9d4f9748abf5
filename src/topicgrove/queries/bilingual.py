"""A fitted bilingual model, with the dictionaries and topics that queries derive from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, get_args

from topicgrove.data.alignments import BilingualReportData, Side, Translations
from topicgrove.data.edits import Edit, checked_topic, renamed
from topicgrove.data.topics import TopicList
from topicgrove.models import checks
from topicgrove.models.alignment.dictionary import Dictionary
from topicgrove.models.alignment.stored import Fitted
from topicgrove.models.alignment.summary import describe
from topicgrove.models.provenance import Provenance
from topicgrove.storage.inputs import protect_source
from topicgrove.storage.section import Section
from topicgrove.storage.topics import topics_state

SIDES: tuple[Side, ...] = get_args(Side)
_REPORTED_WORDS, _REPORTED_TOPICAL = 3000, 100


class BilingualIndex:
    def __init__(self, fitted: Fitted, provenance: Provenance) -> None:
        self.fitted, self.provenance, self.n_jobs = fitted, provenance, 1
        self._dictionaries: dict[Side, Dictionary] = {}

    @classmethod
    def from_state(cls, state: Section) -> Self:
        provenance, part = Provenance.from_state(state), state.section("fitted")
        fitted = Fitted.from_state(part, provenance.entry.name == "hm-bitam")
        part.optional_texts("names", fitted.settings.n_components)
        for name in fitted.source.split(" and "):
            fitted = replace(fitted, inputs=protect_source(state, fitted.inputs, name))
        return cls(fitted, provenance)

    @property
    def n_topics(self) -> int:
        return self.fitted.settings.n_components

    @property
    def topics(self) -> TopicList:
        return describe(self.fitted.lexicon, self.fitted.proportions, self._names)

    def checked_topic(self, given: Any) -> int:
        return checked_topic(given, self.n_topics)

    def set_edits(self, edits: Sequence[Edit]) -> None:
        self.provenance = replace(self.provenance, edits=tuple(edits))

    def dictionary(self, side: Side) -> Dictionary:
        if checks.one_of("side (--side)", side, SIDES) not in self._dictionaries:
            smoothing = self.fitted.settings.topic_smoothing
            self._dictionaries[side] = Dictionary(self.fitted.lexicon, side, smoothing)
        return self._dictionaries[side]

    def info(self) -> dict[str, Any]:
        fitted, words = self.fitted, self.fitted.lexicon.words
        facts = {
            "source": fitted.source,
            "pairs": fitted.n_pairs,
            "documents": len(fitted.proportions),
            "data_sha256": fitted.sha256,
            "words": {"source": len(words.source), "target": len(words.target)},
            "settings": vars(fitted.settings) | {"random_state": fitted.seed},
            "topics": self.n_topics,
        }
        return self.provenance.info(facts)

    def report_data(self) -> BilingualReportData:
        words: dict[Side, list[Translations]] = {}
        topical: dict[Side, list[Translations]] = {}
        for side, book in zip(SIDES, map(self.dictionary, SIDES), strict=True):
            words[side] = [book.translations(w, 5) for w in book.commonest(_REPORTED_WORDS)]
            topical[side] = [book.translations(w, 5) for w in book.most_topical(_REPORTED_TOPICAL)]
        name, fitted = self.provenance.entry.name, self.fitted
        return BilingualReportData(
            name, fitted.source, fitted.n_pairs, self.topics, words, topical, fitted.sample
        )

    def to_state(self) -> dict[str, Any]:
        fitted = self.fitted.to_state() | {"names": self._names}
        return self.provenance.to_state() | {"fitted": fitted, "topics": topics_state(self.topics)}

    @property
    def _names(self) -> list[str | None]:
        return renamed([None] * self.n_topics, self.provenance.edits)
