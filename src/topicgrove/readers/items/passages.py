"""Replace each item by the passages of its text."""

from dataclasses import replace

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.readers.words.passages import cut_passages
from topicgrove.readers.words.texts import Text, TextMode, kept_texts, read_texts


def into_passages(items: Collection) -> Collection:
    """A passage's id is its document's, with `#1`, `#2` and so on. It has the document's tags and
    columns. A short text beside the long one, such as a title, goes with the first passage alone:
    in every passage, it would make a topic of each document."""
    modes = {name: mode for name, mode in items.modes.items() if isinstance(mode, TextMode)}
    others = [name for name, mode in items.modes.items() if mode.kind not in ("text", "tags")]
    if not modes:
        raise InputError(f"{items.source} has no text for --passages. Name its column with --text.")
    if others or items.pictures or items.shots:
        raise InputError(
            f"{items.source} has {repr(others[0]) if others else 'pictures or videos'}, which "
            "--passages cannot cut. Leave out one of them. For vectors, give --features minilm."
        )
    words, rows, ids = items.options.vocabulary.passages, [], []
    texts: dict[str, list[Text]] = {name: [] for name in modes}
    for row, id in enumerate(items.ids):
        cuts = {name: _cut(mode.texts[row], words) for name, mode in modes.items()}
        short = {name: parts[0] for name, parts in cuts.items() if len(parts) == 1}
        long = [{name: part} for name, parts in cuts.items() if name not in short for part in parts]
        for number, own in enumerate(long or [{}], 1):
            rows.append(row)
            ids.append(f"{id}#{number}")
            for name, column in texts.items():
                column.append((short | own if number == 1 else own).get(name))
    cut = {
        name: read_texts(own, name, items.source, items, lambda at: f"{items.source}, {ids[at]!r}")
        for name, own in texts.items()
    }
    taken = items.without(modes).take(rows)
    return replace(taken, ids=tuple(ids), modes={**taken.modes, **cut}, **kept_texts(cut.values()))


def _cut(text: Text, words: int) -> list[Text]:
    if not isinstance(text, tuple):
        return list(cut_passages(text if isinstance(text, str) else "\n\n".join(text or ()), words))
    n_parts = max(round(len(text) / words), bool(text))
    return [
        text[len(text) * at // n_parts : len(text) * (at + 1) // n_parts] for at in range(n_parts)
    ]
