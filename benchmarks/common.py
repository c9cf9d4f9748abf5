"""What the benchmarks share: the data folder, the collections, and the ways to score."""

import argparse
import gzip
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.modes import map_words
from topicgrove.evaluation import held_out_log_likelihood, hide_tokens, label_agreement
from topicgrove.evaluation.splits import featurise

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
    items = replace(items, modes={**items.modes, "tags": whole})
    held_out = hide_tokens(items, "tags", random_state=seed)
    return held_out.seen, held_out


def held_out_score(model, held_out) -> float:
    """The mean log probability of the hidden tags, from the trees alone."""
    return held_out_log_likelihood(model, held_out._replace(seen=model.items_))


def best_ami(model) -> float:
    return max(level.ami for level in label_agreement(model))


def read_ldac(path: Path) -> tuple[list[np.ndarray], int]:
    """Each document's tokens in the file's order, and the number of words."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        pairs = [np.array(line.replace(":", " ").split()[1:], int) for line in file]
    documents = [np.repeat(pair[::2], pair[1::2]) for pair in pairs]
    return documents, max(map(np.max, documents)) + 1


def counted(documents, n_words: int) -> csr_array:
    rows = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    cells = (np.ones(len(rows), np.int32), (rows, np.concatenate(documents)))
    return csr_array(cells, (len(documents), n_words))


def text_split(path: Path) -> tuple[csr_array, tuple[csr_array, csr_array]]:
    """Training counts; and of every tenth document, the tokens at even and at odd positions."""
    documents, n_words = read_ldac(path)
    train = counted([words for at, words in enumerate(documents) if at % 10], n_words)
    seen, scored = (counted([words[at::2] for words in documents[::10]], n_words) for at in (0, 1))
    return train, (seen, scored)


def add_documents(peer, counts: csr_array):
    """Fill a model of tomotopy's. A word is its column's number."""
    for first, last in pairwise(counts.indptr):
        peer.add_doc(
            np.repeat(counts.indices[first:last], counts.data[first:last]).astype(str).tolist()
        )
    return peer


def peer_topics(peer, n_topics: int, n_words: int) -> np.ndarray:
    """With the prior's count for the words that it never saw."""
    topics = np.full((n_topics, n_words), peer.eta)
    for topic, row in enumerate(topics):
        row[np.array(peer.used_vocabs, int)] = peer.get_topic_word_dist(topic, normalize=False)
    return topics


def timed(work, *arguments) -> float:
    """Return the seconds that the call takes on the wall clock."""
    began = perf_counter()
    work(*arguments)
    return perf_counter() - began


def report(name: str, values, digits: int = 3) -> None:
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{name:58} {np.mean(values):8.{digits}f}   ({each})", flush=True)


def run_parts(description: str | None, *parts) -> None:
    """Each part takes the data folder and a seed, and returns its figures by name."""
    by_name, arguments = {part.__name__: part for part in parts}, parser(description)
    arguments.add_argument("--parts", nargs="+", choices=by_name, default=list(by_name))
    options = arguments.parse_args()
    for name in options.parts:
        runs = [by_name[name](options.data, seed) for seed in range(options.seeds)]
        for figure in runs[0]:
            report(f"{name}: {figure}", [run[figure] for run in runs])
