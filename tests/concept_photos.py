"""Photos as SigLIP 2 vectors, made from the vectors of the concepts that they show."""

from dataclasses import replace

import numpy as np

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.readers.matrices import count_tokens

SUBJECTS = ("tiger", "elephant", "dog", "pizza", "sushi", "banana", "beach", "receipt")


def picture(*shown, seed=0):
    """As in a real photo, most of the vector has nothing to do with any text."""
    concepts = load_concepts()
    texts = concepts.vectors[[concepts.positions[word] for word in shown]]
    texts = texts - concepts.vectors.mean(axis=0)
    meaning = (texts / np.linalg.norm(texts, axis=1, keepdims=True)).sum(axis=0)
    noise = np.random.default_rng(seed).normal(0, 0.01, len(meaning))
    return (0.3 * meaning / np.linalg.norm(meaning) + noise).astype(np.float32)


def library(each=12):
    """So many photos of each subject, with ids such as `tiger-0`."""
    ids = tuple(f"{subject}-{at}" for subject in SUBJECTS for at in range(each))
    vectors = np.array([picture(id.split("-")[0], seed=row) for row, id in enumerate(ids)])
    return tg.Collection(ids, {"siglip2": VectorMode(vectors, "siglip2")})


def tagged(items, tags):
    mode = count_tokens((tags.get(id, []) for id in items.ids), "tags", str)
    return replace(items, modes={**items.modes, "tags": mode})
