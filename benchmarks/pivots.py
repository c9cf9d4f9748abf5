"""Does the symmetric model beat the one-way ones, and does it find the mode that leads each item?

A fifth of each test item's tokens is hidden, in one mode after the other. A gain is the symmetric
model's mean log probability of a hidden token less a one-way model's, and "±" is half of its 95%
interval over the test items.
"""

from pathlib import Path

import numpy as np
from common import run_parts
from sklearn.base import clone

import topicgrove as tg
from topicgrove.data.collection import VectorMode
from topicgrove.estimators.base import index_of
from topicgrove.evaluation import hide_tokens
from topicgrove.evaluation.metrics import item_log_likelihoods
from topicgrove.evaluation.paper.results import paired_difference
from topicgrove.evaluation.splits import featurise, fix_words
from topicgrove.features.concepts.labels import label_pictures
from topicgrove.models.flat import simulate as lists
from topicgrove.models.flat_sampler.pivots import pivot_shares
from topicgrove.models.tree import simulate as trees

SOME = 600  # Items whose shares are estimated.
FAMILIES = {"list": (tg.SymCorrLDA, tg.CorrLDA), "tree": (tg.HSymCorrLDA, tg.HCorrLDA)}


def gains(
    source: object, family: str, seed: int, omega: float = 1, **settings
) -> tuple[dict, object]:
    """The gains over each pivot, and the symmetric model."""
    items = fix_words(featurise(source, seed=seed))
    order = np.random.default_rng(seed).permutation(len(items))
    test, train = (items.take(rows) for rows in np.split(order, [len(items) // 5]))
    hidden = [hide_tokens(test, mode, random_state=seed) for mode in items.token_modes]
    sizes = sum(each.hidden.counts.sum(axis=1) for each in hidden)

    def sums(model: object) -> np.ndarray:
        mixture, total = index_of(model).model.posterior, np.zeros(len(test))
        for seen, mode, tokens in hidden:
            has_any = np.diff(tokens.counts.indptr) > 0
            total[has_any] += item_log_likelihoods(mixture, seen, mode, tokens.counts)
        return total

    symmetric, one_way = FAMILIES[family]
    model, figures = symmetric(omega=omega, random_state=seed, **settings).fit(train), {}
    ours = sums(model)
    if family == "list":
        has_it = settings.get("feedback", False)
        change = sums(clone(model).set_params(feedback=not has_it).fit(train)) - ours
        figures["list, gain from feedback"] = change.sum() / sizes.sum() * (-1 if has_it else 1)
    for mode in items.token_modes:
        other = one_way(pivot=mode, random_state=seed, **settings).fit(train)
        gain, error = paired_difference(ours, sums(other), sizes)
        figures |= {f"{family}, gain over {mode}": gain, f"{family}, {mode} ±": 1.96 * error}
    return figures, model


def planted(data: Path, seed: int) -> dict[str, float]:
    """Three modes of 15 tokens, whose pivots vary by item: evenly (ω = 1), or mostly one (0.1)."""
    figures, shapes = {}, dict.fromkeys("abc", trees.ModeShape(500, 15))
    exact = {"n_components": 30, "alpha": 0.5, "feedback": True}
    for omega in 1, 0.1:
        drawn = {"alpha": 0.5, "omega": omega, "seed": seed}
        cases = {
            "list": (lists.simulate(6000, 30, shapes, **drawn), exact),
            "tree": (trees.simulate(6000, (3, 2, 2), shapes, **drawn), {"alpha": 0.5}),
        }
        for family, (truth, settings) in cases.items():
            found, model = gains(truth.counts, family, seed, omega, max_iter=200, **settings)
            some, true = (
                {name: bag[:SOME] for name, bag in truth.counts.items()},
                truth.pivots[:SOME, 0],
            )
            shares = [item.shares["a"] for item in model.pivot_shares(some)]
            if family == "list":
                phi = np.vstack([topics.T for topics in truth.topics.values()])
                best = pivot_shares(list(some.values()), phi, np.full((3, 30), 0.5), omega)[:, 0]
                found["list, r under the true topics"] = np.corrcoef(best, true)[0, 1]
            found[f"{family}, r of the shares"] = np.corrcoef(shares, true)[0, 1]
            figures |= {f"ω {omega}, {name}": value for name, value in found.items()}
    return figures


def both(source: object, seed: int) -> dict[str, float]:
    return gains(source, "list", seed, n_components=50)[0] | gains(source, "tree", seed)[0]


def captions(data: Path, seed: int) -> dict[str, float]:
    """Multi30k: five English and five German captions of each of 5,000 photos."""
    return both(tg.read(data / "text/multi30k/docs.jsonl.gz", text=["en", "de"]), seed)


def keywords(data: Path, seed: int) -> dict[str, float]:
    """OpenMoji's keywords in three languages."""
    columns = ["tags_de", "tags_es", "tags_fr"]
    modes = tg.read(data / "images/openmoji/tags_multilingual.csv", tags=columns).token_modes
    return both({name: mode.counts for name, mode in modes.items()}, seed)


def concepts(data: Path, seed: int) -> dict[str, float]:
    """Corel5k: each photo's tags, and the concepts that SigLIP 2 finds in it."""
    folder = data / "images/corel5k"
    photos = tg.read(folder / "data.csv")
    vectors = np.load(folder / "siglip2-base.npy").astype(np.float32)
    found = label_pictures(VectorMode(vectors)).sign().astype(np.int32)
    return both({"concepts": found, "tags": photos.modes["tags"].counts}, seed)


if __name__ == "__main__":
    run_parts(__doc__, planted, captions, keywords, concepts)
