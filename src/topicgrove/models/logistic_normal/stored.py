"""A fitted model as a part of a .grove file."""

from typing import Any

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.periods import LENGTHS
from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal.epochs import Epochs
from topicgrove.models.logistic_normal.mixture import CorrelatedMixture
from topicgrove.models.logistic_normal.parameters import LEAST_PROBABILITY, Parameters
from topicgrove.models.logistic_normal.settings import MAX_TOPICS
from topicgrove.storage.section import Section


def mixture_state(fitted: CorrelatedMixture) -> dict[str, Any]:
    return {
        "tangent": fitted.tangent,
        "epoch_length": fitted.epochs.length,
        "epoch_numbers": np.array(fitted.epochs.numbers, np.int32),
        "epoch_names": fitted.epochs.names,
        **fitted.model._asdict(),
        "topics": fitted.model.topics[..., : fitted.n_topics],
    }


def mixture_from(section: Section, items: Collection, n: int) -> CorrelatedMixture:
    numbers = section.array("epoch_numbers", np.int32, (None,), 0, 10**7)
    section.require((np.diff(numbers) > 0).all(), "epoch_numbers", "must rise")
    names, rows = section.texts("epoch_names", len(numbers)), len(numbers) + 1
    epochs = Epochs(section.text("epoch_length", LENGTHS), tuple(numbers.tolist()), names)
    means = section.array("means", np.float64, (rows, n), -1e3, 1e3)
    section.require(n <= MAX_TOPICS, "names", "are too many")
    n_words = sum(len(mode.vocabulary) for mode in items.token_modes.values())
    section.require(n_words, "topics", "must have words")
    topics = section.array("topics", np.float32, (rows, n_words, n), LEAST_PROBABILITY / 2, 1.001)
    covariances = section.array("covariances", np.float64, (rows, n, n), -1e6, 1e6)
    symmetric = np.array_equal(covariances, covariances.transpose(0, 2, 1))
    sound = symmetric and np.linalg.eigvalsh(covariances).min() > 1e-8
    section.require(sound, "covariances", "must be symmetric and positive definite")
    model = Parameters(np.stack(list(map(padded, topics))), means, covariances)
    return CorrelatedMixture(items, model, epochs, section.flag("tangent"))
