"""A column of labels."""

import unicodedata

from topicgrove.data.labels import all_labels
from topicgrove.errors import warn
from topicgrove.readers.table import Table
from topicgrove.readers.words.tags import parse_lists


def read_labels(table: Table, name: str) -> list[str | None]:
    """As typed, apart from Unicode normalisation. A likely slip of the hand gets a warning."""
    cells = parse_lists(table.cells(name))
    texts = [all_labels([cell]) if isinstance(cell, list) else cell for cell in cells]
    composed = {text: unicodedata.normalize("NFC", text) for text in dict.fromkeys(texts) if text}
    seen: dict[str, str] = {}
    for text, label in composed.items():
        bare = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := seen.setdefault(bare, label)) != label:
            warn(
                f"{table.place(texts.index(text))}: {label!r:.60} and {other!r:.60} count as two "
                "labels. If they are one, write them alike."
            )
            break
    return [text and composed[text] for text in texts]
