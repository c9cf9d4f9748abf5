import numpy as np
import pytest
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.features.fitting import fit_features


@pytest.mark.parametrize("feature", ["sift", "color"])
def test_an_aerial_photos_nearest_neighbour_tends_to_share_its_class(shared_data, feature):
    table = shared_data / "images" / "ucmerced" / "data.csv"
    photos = tg.read(table, where={"split": "train"}, features=feature)
    photos = photos.take(np.isin(photos.labels, sorted(set(photos.labels))[::3]))
    photos = photos.take(np.arange(0, len(photos), 5))
    counts = fit_features(photos, seed=0, n_jobs=2)[1].modes[feature].counts
    vectors = normalize(np.sqrt(counts.toarray()))
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, -1)
    labels = np.array(photos.labels)
    assert np.mean(labels[similarity.argmax(axis=1)] == labels) > 0.55  # Chance is 0.14.
