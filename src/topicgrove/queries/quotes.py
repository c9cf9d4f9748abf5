"""Find the passage of an item's text that shows a topic best."""

from collections.abc import Iterable

from topicgrove.features.lemmas import has_lemmas, lemma
from topicgrove.queries.index import Index
from topicgrove.readers.words.passages import cut_passages
from topicgrove.readers.words.tokenizer import tokenize


def quotes(
    index: Index, rows: Iterable[int], topics: Iterable[int], words: int
) -> list[str | None]:
    """Return, for each fitted item and a topic, the passage of about so many words that has the
    most of the topic's distinctive and likeliest words. It is on one line."""
    items, options = index.items, index.items.options
    shown = {topic.id: topic for topic in index.plain_topics}
    modes = [name for name, mode in items.modes.items() if mode.kind == "text"]
    segmenter = next((each for _, each in options.texts.segmenters), None)
    languages = {each for _, each in options.texts.languages if options.vocabulary.lemmas}
    languages = set(filter(has_lemmas, languages))

    def quote(row: int, topic: int) -> str | None:
        if not (items.texts and (text := items.texts[row])):
            return items.text(row)
        own = shown.get(topic)
        lists = [
            each.get(mode, ()) for each in ((own.words, own.top) if own else ()) for mode in modes
        ]
        wanted = [part for each in lists for word, _ in each for part in word.split("_")]

        def score(passage: str) -> float:
            found = set(tokens := tokenize(passage, segmenter))
            found |= {lemma(word, language) for word in found for language in languages}
            return sum(word in found for word in wanted) / (len(tokens) + words)

        return " ".join(max(cut_passages(text, words), key=score, default="").split())

    return list(map(quote, rows, topics))
