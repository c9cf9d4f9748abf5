"""How a tree's fitted items are ranked, sampled and counted, from their paths alone."""

import numpy as np
from numpy.typing import NDArray

from topicgrove.answers import curation
from topicgrove.data.survey import WordsByTopic
from topicgrove.models import checks
from topicgrove.models.exploring import Exploring
from topicgrove.models.naming.trees import words_by_topic


class TreeExploring(Exploring):
    def _typicality(self) -> curation.Scores:
        return curation.typicality(self._predictor().space, self._paths())

    def _belonging(self, topic: int, typicality: curation.Scores) -> curation.Scores:
        return typicality[:, self.topics_[topic].level]

    def _sample(self, fit: curation.Scores, size: int) -> tuple[NDArray[np.intp], None]:
        return curation.sample_items(self._paths()[:, -1], fit, size), None

    def _survey_words(self) -> WordsByTopic:
        return words_by_topic(self.items_, self._paths())

    def _profiles(
        self, level: int | None
    ) -> tuple[list[int], NDArray[np.integer], NDArray[np.floating]]:
        paths = self._paths()
        level = checks.whole("level", 1 if level is None else level, 1, paths.shape[1] - 1)
        ids = [topic.id for topic in self.topics_ if topic.level == level]
        profiles = np.zeros((self.n_topics_, len(ids)))
        profiles[ids, range(len(ids))] = 1
        return ids, paths[:, level], profiles
