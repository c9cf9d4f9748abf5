"""What the benchmarks share: the data folder, the collections, and the ways to score."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.evaluation import featurise, held_out_log_likelihood, hide_tokens, label_agreement
from topicgrove.features.vocabulary import map_words

PHOTO_SETS = ("corel5k", "ucmerced", "openmoji")


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data folder")
    result.add_argument("--seeds", type=int, default=3, help="how many seeds to average")
    return result


def featurised(items: tg.Collection, seed: int) -> tg.Collection:
    """Shuffled, since the tables are grouped by label, and in the modes that a fit would choose."""
    shuffled = items.take(np.random.default_rng(seed).permutation(len(items)))
    return featurise(shuffled, seed=seed)


def training_photos(data: Path, name: str, **options) -> tg.Collection:
    return tg.read(data / "images" / name / "data.csv", where={"split": "train"}, **options)


def with_tags(items: tg.Collection, counts, vocabulary=None) -> tg.Collection:
    counts = csr_array(counts, dtype=np.int32)
    counts.eliminate_zeros()
    tags = items.modes["tags"]
    tags = replace(tags, counts=counts, vocabulary=vocabulary or tags.vocabulary)
    return replace(items, modes={**items.modes, "tags": tags})


def scored_tags(data: Path) -> tuple[str, ...]:
    """The 260 tags of Corel5k on which papers report."""
    return tuple((data / "images/corel5k/tags260.vocab").read_text().split())


def hide_tags(items: tg.Collection, vocabulary: tuple[str, ...], seed: int):
    """The items with each tag hidden with probability 0.2, and what was held out."""
    items = with_tags(items, map_words(items.modes["tags"], vocabulary), vocabulary)
    # As a matrix of counts, the mode keeps the tags that hiding has made rare.
    whole = replace(items.modes["tags"], kind="counts")
    held_out = hide_tokens(replace(items, modes={**items.modes, "tags": whole}), "tags", seed=seed)
    return held_out.seen, held_out


def held_out_score(model, held_out) -> float:
    """The mean log probability of the hidden tags, from the trees alone."""
    return held_out_log_likelihood(model, held_out._replace(seen=model.items_))


def best_ami(model) -> float:
    return max(level.ami for level in label_agreement(model))


def report(name: str, values, digits: int = 3) -> None:
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{name:58} {np.mean(values):8.{digits}f}   ({each})", flush=True)
