"""Does a lexicon that follows a document's topics improve a phrase-based translation system?

Japanese is translated into English on held-out Kyoto articles with NLTK's stack decoder. The
systems share their links, phrases and language model. The second has one more score for a
phrase pair: how much likelier its words are in the article's own lexicon, from ten topics, than in
the lexicon of one topic.
"""

import math
import random
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from alignment import corpus, lines_of
from common import run_parts
from nltk.lm import StupidBackoff
from nltk.lm.preprocessing import padded_everygram_pipeline
from nltk.translate import PhraseTable, StackDecoder
from nltk.translate.phrase_based import phrase_extraction
from sacrebleu import BLEU
from sacrebleu.significance import PairedTest

import topicgrove as tg

PHRASE, SENTENCE, OPTIONS, SKIP, LEAST = 3, 20, 6, 3, 1e-5
TUNING_SENTENCES = 400
Words = tuple[str, ...]


class Weights(NamedTuple):
    phrases: float  # Of the logs of a pair's relative frequencies, beside the language model's 1.
    lexicon: float
    word: float  # A bonus for each target word.
    topics: float = 0.0


class Option(NamedTuple):
    target: Words
    frequencies: float  # log p(target | source) + log p(source | target)
    links: tuple[tuple[int, int], ...]


GRID = [Weights(*each) for each in product([0.4, 0.7], [0.15, 0.35], [1.0, 1.7])]
TOPIC_WEIGHTS = 0.5, 1.0, 2.0


def ngrams(words: list[str]) -> set[Words]:
    return {tuple(words[at : at + n]) for n in range(1, PHRASE + 1) for at in range(len(words))}


def phrase_options(pairs: list, alignments: list, wanted: set[Words]) -> dict[Words, list[Option]]:
    """The likeliest translations of the wanted source phrases."""
    counts, of_target, inner = defaultdict(Counter), Counter(), {}
    for (source, target, _), aligned in zip(pairs, alignments, strict=True):
        if max(len(source), len(target)) > 2 * SENTENCE:
            continue
        links = list(aligned.links)
        # NLTK cuts a longer target off at the limit, so the limit is one more, and that is dropped.
        for (a, b), (c, d), *_ in phrase_extraction(
            " ".join(source), " ".join(target), links, PHRASE + 1
        ):
            if max(b - a, d - c) > PHRASE:
                continue
            given, drawn = tuple(source[a:b]), tuple(target[c:d])
            of_target[drawn] += 1
            if given in wanted:
                counts[given][drawn] += 1
                inner[given, drawn] = tuple((i - a, j - c) for i, j in links if a <= i < b)
    return {
        given: [
            Option(drawn, math.log(n * n / found.total() / of_target[drawn]), inner[given, drawn])
            for drawn, n in sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))[:20]
        ]
        for given, found in counts.items()
    }


def lexical_weight(given: Words, drawn: Words, links: list, lexicon: dict) -> float:
    """The log of Koehn, Och and Marcu's weight: each word's mean probability over its links."""
    total = 0.0
    for at, word in enumerate(drawn):
        sources = [given[i] for i, j in links if j == at] or ["NULL"]
        total += math.log(sum(lexicon.get((s, word), LEAST) for s in sources) / len(sources))
    return total


def features(model: tg.HMBiTAM, article: list, options: dict) -> list:
    """For each phrase pair that an article could use, its two scores."""
    text = [source for source, *_ in article]
    there, back = (
        {
            (word, other): chance
            for word, other, chance in model.lexicon(
                side=side, document=text, min_probability=LEAST, empty_word=True
            )
        }
        for side in ("source", "target")
    )
    return [
        (
            given,
            each.target,
            each.frequencies,
            lexical_weight(given, each.target, each.links, there)
            + lexical_weight(each.target, given, [link[::-1] for link in each.links], back),
        )
        for given in sorted(set().union(*(ngrams(s) for s in text if len(s) <= SENTENCE)))
        for each in options.get(given, [Option(given, -10, ((0, 0),))] * (len(given) == 1))
    ]


class Trigrams:
    """NLTK's language model, in the form that its decoder asks for."""

    def __init__(self, sentences: list[list[str]]) -> None:
        model = StupidBackoff(order=3)
        model.fit(*padded_everygram_pipeline(3, sentences))
        self.log = cache(lambda word, before: math.log(max(model.score(word, before), 1e-7)))

    def probability(self, phrase: Words, before: Words = ()) -> float:
        words = before + phrase
        places = range(len(before), len(words))
        return sum(self.log(words[at], words[max(at - 2, 0) : at]) for at in places)

    def probability_change(self, hypothesis: object, phrase: Words) -> float:
        return self.probability(phrase, ("<s>", "<s>", *hypothesis.translation_so_far())[-2:])


def near_phrases(phrases: list, hypothesis: object, any_phrases=StackDecoder.valid_phrases) -> list:
    """A limit on reordering: a phrase starts within a few words of the first one still open."""
    spans = any_phrases(phrases, hypothesis)
    return [span for span in spans if span[0] <= spans[0][0] + SKIP]


def translate(job: tuple[list, list, Weights]) -> list[str]:
    sentences, scored, weights = job
    best, table = defaultdict(list), PhraseTable()
    for given, drawn, frequencies, lexical, adapted in scored:
        score = (
            weights.phrases * frequencies + weights.lexicon * lexical + weights.word * len(drawn)
        )
        score += weights.topics * (adapted - lexical)
        best[given].append((score + LANGUAGE.probability(drawn), score, drawn))
    for given, found in best.items():
        for _, score, drawn in sorted(found, reverse=True)[:OPTIONS]:
            table.add(given, drawn, score)
    decoder = StackDecoder(table, LANGUAGE)
    decoder.stack_size, decoder.distortion_factor = 5, 0.7
    return [" ".join(decoder.translate(sentence)) for sentence in sentences]


def kyoto(data: Path, seed: int) -> dict[str, float]:
    """Every tenth article is held out. Some of them choose the weights, and the rest are scored."""
    global LANGUAGE  # The forked workers share it.
    ids = lines_of(data / "text/kyoto_ja_en/corpus.docids.gz")
    articles = defaultdict(list)
    for line, id in zip(corpus(data, "Japanese")[0], ids, strict=True):
        articles[id].append((*(side.casefold().split() for side in line.split("|||")), id))
    held = list(articles)[::10]
    train = [pair for id in articles.keys() - held for pair in articles[id]]
    train.sort(key=lambda pair: pair[2])
    random.Random(0).shuffle(held)
    short = {id: [pair for pair in articles[id] if 0 < len(pair[0]) <= SENTENCE] for id in held}
    tuning = []
    while sum(len(short[id]) for id in tuning) < TUNING_SENTENCES:
        tuning.append(held.pop())

    models = {"one topic": tg.HMBiTAM(1), "ten topics": tg.HMBiTAM(10, random_state=seed)}
    alignments = models["one topic"].fit_align(train, links="grow-diag-final-and")
    models["ten topics"].fit(train)
    wanted = set().union(*(ngrams(pair[0]) for pairs in short.values() for pair in pairs))
    options = phrase_options(train, alignments, wanted)
    LANGUAGE, StackDecoder.valid_phrases = Trigrams([pair[1] for pair in train]), near_phrases
    bleu, scored = BLEU(tokenize="none", force=True), {}
    for id in short:
        shared, own = (features(model, articles[id], options) for model in models.values())
        scored[id] = [(*one, ten[-1]) for one, ten in zip(shared, own, strict=True)]

    def references(chosen: list[str]) -> list[list[str]]:
        return [[" ".join(pair[1]) for id in chosen for pair in short[id]]]

    figures = {"sentences": len(references(held)[0]), "articles": len(held)}
    with ProcessPoolExecutor(2) as pool:

        def run(chosen: list[str], weights: Weights) -> list[str]:
            jobs = [([pair[0] for pair in short[id]], scored[id], weights) for id in chosen]
            return [line for lines in pool.map(translate, jobs) for line in lines]

        def tuned(grid: list[Weights]) -> Weights:
            truth = references(tuning)
            return max(grid, key=lambda each: bleu.corpus_score(run(tuning, each), truth).score)

        plain = tuned(GRID)
        topical = tuned([plain._replace(topics=weight) for weight in TOPIC_WEIGHTS])
        outputs = {"one topic": run(held, plain), "ten topics": run(held, topical)}
    figures |= {f"weight of the {name}": value for name, value in topical._asdict().items()}
    test = PairedTest(list(outputs.items()), {"BLEU": bleu}, references(held), "bs", 1000)
    one, ten = test()[1]["BLEU"]
    return figures | {
        "one topic, BLEU": one.score,
        "ten topics, BLEU": ten.score,
        "half of the 95% interval": ten.ci,
        "p of the difference": ten.p_value,
        "share of translations that differ": sum(
            a != b for a, b in zip(*outputs.values(), strict=True)
        )
        / figures["sentences"],
    }


if __name__ == "__main__":
    run_parts(__doc__, kyoto)
