"""Text research: the level and the coverage of `effects`, and topics beside BERTopic and gensim."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import run_parts
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.evaluation import coherence

FLIPS, CORPORA = 50, 10
BERTOPIC = """
import gzip, json, sys
from bertopic import BERTopic
from sklearn.feature_extraction.text import CountVectorizer
from umap import UMAP
texts = [json.loads(line)["text"] for line in gzip.open(sys.argv[1])]
umap = UMAP(15, 5, metric="cosine", min_dist=0.0, random_state=int(sys.argv[3]))
model = BERTopic(umap_model=umap, vectorizer_model=CountVectorizer(stop_words="english"))
topics, _ = model.fit_transform(texts)
words = [[word for word, _ in model.get_topic(id)] for id in sorted(set(topics) - {-1})]
placed = model.reduce_outliers(texts, topics) if -1 in topics else topics
json.dump([words, list(map(int, topics)), list(map(int, placed))], open(sys.argv[2], "w"))
"""


def coins(data, seed):
    """Flip a coin for each speech. No topic depends on it, so 5% should be significant."""
    speeches = tg.read(data / "text/sotu/speeches.csv.gz", passages=True)
    owners, random = (
        np.unique(speeches.documents, return_inverse=True)[1],
        np.random.default_rng(seed),
    )

    def flipped(items, chance=0.5):
        sides = random.choice(["heads", "tails"], owners.max() + 1, p=[1 - chance, chance])[owners]
        return replace(items, columns={"coin": tuple(sides.tolist())})

    def significant(model):
        return np.mean([(each.p or 1) < 0.05 for each in model.effects("coin").select("coin")])

    figures = {}
    for name, model in {"LDA": tg.LDA(25), "tree": tg.HSymCorrLDA()}.items():
        model.set_params(random_state=seed).fit(speeches)
        rates = []
        for _ in range(FLIPS):
            model.items_ = flipped(model.items_)
            shares = model.topic_shares("coin")
            pairs = zip(shares[: len(shares) // 2], shares[len(shares) // 2 :], strict=True)
            rates.append(
                [significant(model), np.mean([a.low > b.high or b.low > a.high for a, b in pairs])]
            )
        figures[f"{name}, significant"], figures[f"{name}, disjoint"] = np.mean(rates, axis=0)
        rates = []
        for _ in range(FLIPS):
            model.items_ = flipped(model.items_, 0.15)
            rates.append(significant(model))
        figures[f"{name}, significant with 15% tails"] = np.mean(rates)
    model = tg.CTM(25, prevalence="coin", random_state=seed)
    rates = [significant(model.fit(flipped(speeches))) for _ in range(FLIPS // 5)]
    return figures | {"CTM with the coin in its prior, significant": np.mean(rates)}


def planted_corpus(random, length):
    """200 authors write 5 texts each. Their group shifts four of eight topics."""
    topics, shift = (
        random.dirichlet(np.full(1000, 0.05), 8),
        np.array([0.6, -0.6, 0.3, -0.3, 0, 0, 0, 0]),
    )

    def shares(groups, authors):
        own = random.normal(0, 0.5, (authors.max() + 1, 8))[authors]
        return softmax(groups[:, None] * shift + own + random.normal(0, 1.5, own.shape), axis=1)

    many = np.arange(200_000)
    truth = shares(np.ones(len(many)), many).mean(axis=0) - shares(np.zeros(len(many)), many).mean(
        axis=0
    )
    authors = np.repeat(np.arange(200), 5)
    counts = random.multinomial(length, shares(authors % 2, authors) @ topics)
    columns = {"group": tuple(map(str, authors % 2)), "author": tuple(map(str, authors))}
    return replace(tg.read(counts=csr_array(counts)), columns=columns), topics, truth


def coverage(data, seed):
    figures, random = {}, np.random.default_rng(seed)
    for length in (50, 200):
        hits = {"LDA": [], "CTM": [], "CTM with prevalence": []}
        for _ in range(CORPORA):
            items, topics, truth = planted_corpus(random, length)
            models = tg.LDA(8), tg.CTM(8), tg.CTM(8, prevalence="group")
            for own, model in zip(hits.values(), models, strict=True):
                found = model.fit(items).effects("group", cluster="author").select("group")
                order = linear_sum_assignment(-np.sqrt(model.components_) @ np.sqrt(topics).T)[1]
                own += [each.low <= truth[order[each.topic]] <= each.high for each in found]
        figures |= {f"{name}, {length} words": np.mean(own) for name, own in hits.items()}
    return figures


def processor_seconds(command, **variables):
    before = sum(os.times()[2:4])
    subprocess.run(
        list(map(str, command)), check=True, env=os.environ | variables, capture_output=True
    )
    return sum(os.times()[2:4]) - before


def word_scores(name, lists, texts):
    """Score ten words a topic on all posts as they are, cut by scikit-learn's tokenizer."""
    vectorizer = CountVectorizer()
    counts, columns = vectorizer.fit_transform(texts), vectorizer.vocabulary_
    known = [[columns[word] for word in words[:10] if word in columns] for words in lists]

    def npmi(words):
        return coherence(np.ones((1, len(words))), counts[:, words])[0]

    distinct = len({word for words in lists for word in words[:10]})
    return {
        f"{name}, topics": len(lists),
        f"{name}, NPMI": np.mean([npmi(words) for words in known if len(words) > 1]),
        f"{name}, diversity": distinct / sum(len(words[:10]) for words in lists),
    }


def newsgroups(data, seed):
    """Each side is one process, from the raw file to its topics, with no cached vectors."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    source = data / "text/20newsgroups/docs.jsonl.gz"
    with gzip.open(source) as file:
        texts, labels = zip(
            *((row["text"], row["label"]) for row in map(json.loads, file)), strict=True
        )
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "m.grove"), Path(folder, "bertopic.json")
        fit = [
            "-m",
            "topicgrove",
            "fit",
            source,
            "--features",
            "minilm",
            "--seed",
            seed,
            "-o",
            ours,
        ]
        our_time = processor_seconds([sys.executable, *fit], TOPICGROVE_CACHE_MB="0")
        their_time = processor_seconds([sys.executable, "-c", BERTOPIC, source, theirs, seed])
        model, (words, found, placed) = tg.load(ours), json.loads(theirs.read_text())
    figures = {"ours, seconds": our_time, "times as fast as BERTopic": their_time / our_time}
    figures["ours, AMI at level 2"] = adjusted_mutual_info_score(labels, model.paths_[:, 2])
    figures["BERTopic, AMI"] = adjusted_mutual_info_score(labels, found)
    figures["BERTopic, AMI with outliers placed"] = adjusted_mutual_info_score(labels, placed)
    for by in ("distinctive", "probability", "ctfidf"):
        ranked = (each for each in model.topic_words(by=by) if model.tree_[each.topic].level == 2)
        figures |= word_scores(by, [[word for word, _ in each.words] for each in ranked], texts)
    figures |= word_scores("BERTopic", words, texts)

    lda = tg.LDA(40, random_state=seed).fit(tg.read(source))
    mode = lda.items_.modes["text"]
    corpus = Sparse2Corpus(mode.counts, documents_columns=False)
    peer = LdaModel(
        corpus, 40, dict(enumerate(mode.vocabulary)), passes=20, alpha="auto", random_state=seed
    )
    for name, topics, shares in [
        ("our LDA", lda.components_, lda.transform(lda.items_)),
        ("gensim's LDA", peer.get_topics(), peer.inference(list(corpus))[0]),
    ]:
        figures[f"{name}, AMI"] = adjusted_mutual_info_score(labels, shares.argmax(axis=1))
        likeliest = [[mode.vocabulary[at] for at in np.argsort(-row)[:10]] for row in topics]
        figures |= word_scores(name, likeliest, texts)
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore", tg.TopicgroveWarning)
    run_parts(__doc__, coins, coverage, newsgroups)
