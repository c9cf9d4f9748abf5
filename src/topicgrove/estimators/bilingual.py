"""BiTAM and HM-BiTAM, as scikit-learn estimators."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.data.alignments import Alignments, BilingualReportData, Links, Side, Translations
from topicgrove.data.bitext import MAX_SENTENCE, Bitext, Sentences
from topicgrove.data.edits import checked_topic
from topicgrove.data.topics import Proportions
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.estimators.base import Estimator, entry_of, index_of
from topicgrove.models import checks
from topicgrove.models.alignment.dictionary import Dictionary, Entry
from topicgrove.models.alignment.documents import Documents, number_documents
from topicgrove.models.alignment.settings import Settings
from topicgrove.models.alignment.stored import Fitted, fingerprint
from topicgrove.models.alignment.summary import sample_pairs
from topicgrove.models.alignment.words import extended, folded
from topicgrove.models.checks import Auto
from topicgrove.models.provenance import Provenance
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.queries.bilingual import SIDES, BilingualIndex
from topicgrove.readers.bitext.memory import as_bitext, as_sentences, warn_of_unusable
from topicgrove.storage.atomic import check_output
from topicgrove.storage.paths import StrPath
from topicgrove.storage.tables import Results
from topicgrove.training.executor import threads

if TYPE_CHECKING:
    from topicgrove.models.alignment.inference import AlignedCorpus

_MOST = 10**9

_LEAST_KNOWN = 0.5  # Of a document's tokens.


class BilingualEstimator(Estimator[BilingualIndex]):
    """In every method, `X` is a `Bitext`, a list of "source ||| target" strings, or a list or data
    frame of (source, target) or (source, target, document)."""

    _index_type = BilingualIndex

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the lexicons, ignoring `y`. A fit that fails leaves the estimator as it was."""
        self._fit(X)
        return self

    def fit_align(self, X: Any, *, links: Links = "both") -> Alignments:
        """Return `fit(X).align(X)`, in less time."""
        checks.one_of("links (--links)", links, get_args(Links))
        return self._fit(X).alignments(links)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        """Return `fit(X).transform(X)`, in less time."""
        return self._fit(X).proportions()

    def align(self, X: Any, *, links: Links = "both") -> Alignments:
        """Link the words of each pair, by default where both directions find it likely.

        With "forward" a target word has at most one link, and with "reverse" a source word. Those
        two combine as "intersection", "union" or "grow-diag-final-and".

        Returns
        -------
        Alignments
            For each pair, its `links` as (source, target) positions, and their `probabilities`.
        """
        checks.one_of("links (--links)", links, get_args(Links))
        return self._read(X).alignments(links)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Say how much each document has of each topic.

        Returns
        -------
        ndarray of shape (n_documents, n_topics)
            Proportions, with the documents in the order of their first pairs.
        """
        return self._read(X).proportions()

    def place(self, X: Any = None) -> Results[Proportions]:
        """Return each document's id and proportions. Without `X`, the fitted documents'."""
        if X is None:
            ids, _ = number_documents(self._fitted.documents, self._fitted.n_pairs)
            rows = self._fitted.proportions.tolist()
            return Results(map(Proportions, ids, rows, [True] * len(ids)))
        reading = self._read(X)
        ids, of_pair = number_documents(reading.bitext.documents, len(reading.bitext))
        informed = np.bincount(of_pair, reading.bitext.usable) > 0
        return Results(map(Proportions, ids, reading.proportions().tolist(), informed.tolist()))

    def score(self, X: Any, y: Any = None) -> float:
        """Return a target token's mean log probability, with topics from the source side alone."""
        reading = self._read(X, scores=True)
        _check_usable(reading.bitext)
        return float(reading.beliefs.log_likelihoods[:, 0].sum() / len(reading.corpus.target))

    def translations(self, word: str, *, side: Side = "source", top: int = 5) -> Translations:
        """Look up a word's likeliest translations.

        Returns
        -------
        Translations
            Pairs of a word and its probability: `overall`, and `by_topic` for each that uses it.
        """
        dictionary, key = self._dictionary(side), folded(str(word))
        if key not in dictionary.numbers:
            other = SIDES[side == "source"]
            cure = did_you_mean(key, dictionary.numbers) or " Give a word of the fitted text."
            words = self._fitted.lexicon.words
            if key in (words.target if side == "source" else words.source):
                cure = f" It is a {other} word, so give --side {other} (side= in Python)."
            raise InputError(f"The model knows no {side} word {word!r:.60}.{cure}")
        return dictionary.translations(dictionary.numbers[key], checks.whole("top", top, 1, _MOST))

    def topical_words(self, *, side: Side = "source", top: int = 20) -> Results[Translations]:
        """Return the words whose translation depends most on the topic, by dependence × √links."""
        dictionary = self._dictionary(side)
        if self.n_topics_ == 1:
            raise InputError("The model has one topic. Fit it with --documents or --topics.")
        words = dictionary.most_topical(checks.whole("top", top, 1, _MOST))
        return Results(dictionary.translations(word, 5) for word in words)

    def lexicon(
        self,
        *,
        side: Side = "source",
        topic: int | None = None,
        document: Any = None,
        min_probability: float = 0.001,
        empty_word: bool = False,
    ) -> Iterator[tuple[str, str, float]]:
        """Yield (word, translation, probability) for one side's words, in one topic or in all.

        Parameters
        ----------
        document : sequence of sentences, optional
            A text in the source language. The lexicon then follows the text's topics, and has only
            the pairs whose source word is in the text.
        empty_word : bool, default=False
            Whether to add the word "NULL", whose translations are the words that had no link.
        """
        least = checks.number("min_probability", min_probability, 0, 1)
        dictionary = self._dictionary(side)
        if document is None:
            own = None if topic is None else checked_topic(topic, self.n_topics_)
            entries = dictionary.entries(
                None if own is None else np.eye(self.n_topics_)[own], least
            )
        elif topic is None:
            entries = self._adapted(dictionary, side, as_sentences(document), least)
        else:
            raise InputError("A document's lexicon follows its own topics. Give no topic with it.")
        return chain(entries, dictionary.unlinked(least)) if empty_word else entries

    def gloss(self, sentences: Any, documents: Sequence[Any] | None = None) -> list[str]:
        """Translate source sentences word by word, under their own and their documents' topics.

        Returns
        -------
        list of str
            One for each sentence. An unknown word is copied, and one that mostly went without a
            link is left out.
        """
        dictionary, given = self._dictionary("source"), as_sentences(sentences)
        lexicon, ids = dictionary.lexicon, None if documents is None else tuple(map(str, documents))
        if ids is not None and len(ids) != len(given):
            raise InputError(
                f"There are {len(given):,} sentences and {len(ids):,} documents. Give one for each."
            )
        tokens, _, priors = self._read_sources(given, ids)
        found = dictionary.gloss(tokens, given.starts, priors).tolist()
        words = [
            lexicon.words.all[at] if at >= 0 else given.vocabulary[own] * (at == -1)
            for at, own in zip(found, given.tokens.tolist(), strict=True)
        ]
        return [" ".join(filter(None, words[a:b])) for a, b in pairwise(given.starts.tolist())]

    def survey(self) -> BilingualReportData:
        """Return all that the explorer shows."""
        return index_of(self).report_data()

    def report(self, path: StrPath) -> None:
        """Write the explorer: one HTML file that opens offline."""
        from topicgrove.explorer.bilingual import write_bilingual_page

        check_output(path)
        write_bilingual_page(self.survey(), path)

    def _check_settings(self) -> None:
        super()._check_settings()
        Settings.check(self.get_params())

    def _fit(self, X: Any) -> "AlignedCorpus":
        from topicgrove.models.alignment.fitting import fit_bitext  # Loads Numba.

        self._check_settings()
        bitext, seed = as_bitext(X), self._seed()
        _check_usable(bitext)
        warn_of_unusable(bitext)
        settings = Settings.check(self.get_params(), len(set(bitext.documents or ())))
        with progress.shown(self.verbose), threads(self._count_jobs()) as executor:
            lexicon, history, reading = fit_bitext(bitext, settings, seed, executor)
        fitted = Fitted(
            settings,
            seed,
            lexicon,
            bitext.name,
            len(bitext),
            fingerprint(bitext),
            bitext.documents and tuple(dict.fromkeys(bitext.documents)),
            reading.proportions().astype(np.float32),
            sample_pairs(bitext, reading.corpus.cell_starts, reading.beliefs),
            bitext.inputs,
        )
        self._index = BilingualIndex(fitted, Provenance(entry_of(self), history))
        return reading

    def _read(self, X: Any, scores: bool = False) -> "AlignedCorpus":
        from topicgrove.models.alignment.inference import read_pairs  # Loads Numba.

        lexicon, settings = self._fitted.lexicon, self._fitted.settings
        warn_of_unusable(bitext := as_bitext(X))
        with self._working() as index, threads(index.n_jobs) as executor, progress.task("Aligning"):
            return read_pairs(bitext, lexicon, settings, scores, executor)

    def _read_sources(
        self, given: Sentences, ids: tuple[str, ...] | None
    ) -> tuple[Ints, Doubles, Floats]:
        """Return source sentences' tokens, their documents' topics, and each one's own."""
        lexicon, (names, of_pair) = self._fitted.lexicon, number_documents(ids, len(given))
        source, tokens = extended(lexicon.words.source, given)
        read = Documents.of(
            [(tokens, given.starts)], len(source), of_pair, len(names), self._fitted.settings
        )
        known = len(lexicon.words.source)
        counts = np.pad(lexicon.tokens[:known], ((0, len(source) - known), (0, 0)))
        topics, priors = read.read(counts, len(source))
        return tokens, read.proportions(topics), priors

    def _adapted(
        self, dictionary: Dictionary, side: Side, document: Sentences, least: float
    ) -> Iterator[Entry]:
        lexicon = dictionary.lexicon
        is_known = extended(lexicon.words.source, document)[1] < len(lexicon.words.source)
        advice = "Give source sentences, with words and punctuation parted as in the fitted text."
        if not is_known.any():
            raise InputError(f"The model knows no word of the document. {advice}")
        if is_known.mean() < _LEAST_KNOWN:
            warn(f"The model knows only {is_known.mean():.0%} of the document's words. {advice}")
        # A line without a known word would count as a sentence, and so blur the topics.
        lines = np.unique(np.repeat(np.arange(len(document)), document.lengths)[is_known])
        used = document.take(lines)
        tokens, [proportions], _ = self._read_sources(used, ("",) * len(used))
        words = np.unique(tokens[tokens < len(lexicon.words.source)]).tolist()
        mix = dictionary.mix(proportions) if lexicon.n_topics > 1 else None
        if side == "source":
            return dictionary.entries(mix, least, words)
        names = {lexicon.words.all[word] for word in words}
        return (entry for entry in dictionary.entries(mix, least) if entry[1] in names)

    def _dictionary(self, side: Side) -> Dictionary:
        return index_of(self).dictionary(side)

    @property
    def _fitted(self) -> Fitted:
        return index_of(self).fitted


class HMBiTAM(BilingualEstimator):
    """Word alignment by an HMM over jumps, with a lexicon and words for each topic.

    Parameters
    ----------
    n_components : int or "auto"
        The number of topics. "auto" is one for each document, from 1 to 10.
    alpha : float or "auto"
        α, the prior on a document's topics; "auto" is 0.1.
    topic_smoothing : float, default=30.0
        The pseudo-counts that draw a word's translations in a topic to those in all.
    max_iter, tol : int, float or "auto"
        So many passes over the pairs; any topics get the last third. A stage ends early when a pass
        raises the log likelihood by less than the share `tol`.
    n_jobs : int or None
        Threads; -1 is all cores. The result does not depend on them.
    random_state : int, RandomState or None
        The seed. With one topic, nothing is random.
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Attributes
    ----------
    topics_ : TopicList
        The `n_topics_` topics, each with its distinctive words of the "source" and the "target".

    Notes
    -----
    `score` is the mean log probability of a target token, with topics from the source side alone.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University, slides 57–67.

    Examples
    --------
    >>> import topicgrove as tg
    >>> pairs = ["the house ||| das haus", "the book ||| das buch", "a book ||| ein buch"]
    >>> next(iter(tg.HMBiTAM().fit_align(pairs * 5).lines()))
    '0-0 1-1'
    """

    _name = "hm-bitam"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        alpha: float | Auto = "auto",
        topic_smoothing: float = 30.0,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class BiTAM(BilingualEstimator):
    """Word alignment as in IBM Model 1, with a lexicon for each topic.

    Parameters
    ----------
    variant : 1, 2 or 3, default=1
        In 1 a sentence pair has one topic, in 2 that also gives its words, and in 3 each link has
        its own. The other parameters are those of `HMBiTAM`.

    Notes
    -----
    `score` is the mean log probability of a target token, with topics from the source side alone.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University, slides 57–67.

    Examples
    --------
    >>> import topicgrove as tg
    >>> pairs = ["the house ||| das haus", "the book ||| das buch", "a book ||| ein buch"]
    >>> tg.BiTAM().fit(pairs * 5).gloss(["a book"])
    ['ein buch']
    """

    _name = "bitam"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        variant: Literal[1, 2, 3] = 1,
        alpha: float | Auto = "auto",
        topic_smoothing: float = 30.0,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


def _check_usable(bitext: Bitext) -> None:
    if not bitext.usable.any():
        raise InputError(
            f"{bitext.name} has no pair with 1 to {MAX_SENTENCE:,} tokens on each side. "
            "Give one sentence and its translation a line."
        )
