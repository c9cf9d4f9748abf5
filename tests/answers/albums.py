"""Planted collections, in which each tag applies with a known probability."""

import numpy as np
from models.workbench import random_paths
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode, VectorMode
from topicgrove.models.tree.simulate import simulate_vectors

THEMES = ["beach", "forest", "night", "street", "desert", "harbour", "garden", "glacier"]
TAGS = (*THEMES, *(f"{theme} detail" for theme in THEMES), "sky", "new york")


def album(count):
    """Items with tags, vectors and a theme for a label, and items × tags of true probabilities."""
    paths = random_paths(count, (4, 2))
    themes = np.eye(8)[paths[:, -1] - 5]
    chances = np.hstack([0.01 + 0.89 * themes, 0.01 + 0.49 * themes, [[0.6, 0.2]] * count])
    tags = np.random.default_rng(1).random(chances.shape) < chances
    modes = {
        "tags": TokenMode(csr_array(tags.astype(np.int32)), TAGS, "tags"),
        "look": VectorMode(simulate_vectors(paths, 48, [0.8, 0.6]).astype(np.float32)),
    }
    labels = tuple(THEMES[theme] for theme in themes.argmax(axis=1))
    return Collection(tuple(f"photo{row}" for row in range(count)), modes, labels=labels), chances


def grid(annotations):
    """Items × tags of scores, with NaN where a tag was not suggested."""
    found = [dict(item.suggestions) for item in annotations]
    return np.array([[scores.get(tag, np.nan) for tag in TAGS] for scores in found])


def labels_of(hits, items):
    return [items.labels[items.ids.index(hit.id)] for hit in hits]
