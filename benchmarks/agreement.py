"""How well `items --sort agreement` finds Corel5k photos whose tags were swapped, with DINOv2."""

import numpy as np
from common import featurised, parser, report, training_photos, with_tags
from sklearn.metrics import roc_auc_score

import topicgrove as tg


def area_under_curve(data, seed: int) -> float:
    vectors = data / "images/corel5k/dinov2-small.npy"
    items = featurised(training_photos(data, "corel5k", embedding=vectors), seed)
    source = np.arange(len(items))
    swapped = np.random.default_rng(seed).permutation(source)[: len(items) // 20]
    source[swapped] = np.roll(swapped, 1)
    model = tg.HSymCorrLDA(random_state=seed).fit(
        with_tags(items, items.modes["tags"].counts[source])
    )
    doubt = [-1 if item.agreement is None else -item.agreement for item in model.list_items()]
    return roc_auc_score(source != np.arange(len(items)), doubt)


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    report(
        "area under the ROC curve",
        [area_under_curve(options.data, s) for s in range(options.seeds)],
    )
