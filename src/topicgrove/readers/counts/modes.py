"""Give parsed counts their words."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from scipy.sparse import csr_array

from topicgrove.data.modes import TokenMode, map_words, numbered_words
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.counts.entries import Parsed
from topicgrove.readers.counts.pairs import ONE_BASED, ZERO_BASED
from topicgrove.readers.counts.vocabularies import find_vocabulary, given_words, read_vocabulary
from topicgrove.readers.files.paths import expanded, is_path
from topicgrove.readers.table import Hints

MAX_SPARE_WORDS = 2_000_000  # Each id up to the highest becomes a word, whether used or not.
SETTLE = f"Start the file with the line `{ZERO_BASED}` or `{ONE_BASED}`."

_HEADERS = ("word", "words", "term", "terms", "token", "tokens", "vocab", "vocabulary")


@dataclass(frozen=True, eq=False)
class CountMode(TokenMode):
    """Counts by id. Their width follows from the ids in use, so another file's may differ."""

    words_by_id: tuple[str, ...] = ()  # With the repeats that `vocabulary` joins.
    first_id: int | None = None  # In a format that leaves it to the writer.
    may_start_at_0: bool = False  # Whether it was read from 1, but only by custom.


def count_mode(
    parsed: Parsed, name: str, path: Path | None, hints: Hints
) -> tuple[TokenMode, dict[str, str]]:
    """Return the mode, and details for `inspect`. `name` is what messages call the counts."""
    if parsed.words is not None:
        if hints.vocabulary is not None:
            raise InputError(f"{name} spells its words out. Leave --vocabulary out.")
        return TokenMode(parsed.counts, parsed.words, "counts"), {}
    words, origin = _words(name, path, hints)
    counts, is_open = parsed.counts, parsed.may_start_at_0
    if words is None:
        if path and not hints.for_model and counts.shape[1] > counts.nnz + MAX_SPARE_WORDS:
            raise InputError(
                f"{name} has {counts.shape[1]:,} words but only {counts.nnz:,} counts, and the "
                f"limit is {MAX_SPARE_WORDS:,} more words than counts. Number the words without "
                "gaps, and correct the header if there is one."
            )
        words = vocabulary = numbered_words(counts.shape[1])
    else:
        _check_fit(parsed, name, words, origin)
        is_open = is_open and counts.shape[1] < len(words)
        if is_open and not hints.for_model:
            warn(
                f"{name}: ids are taken to start at 1, though they would fit {origin} from 0 too. "
                + SETTLE
            )
        counts, vocabulary = _joined(counts, words, origin)
    first_id = parsed.first_id if parsed.first_id_varies else None
    first = f"{parsed.first_id}{' (no id is 0)' if is_open else ''}"
    mode = CountMode(counts, vocabulary, "counts", None, words, first_id, is_open)
    return mode, {"vocabulary": origin, "first id": first}


def _words(name: str, path: Path | None, hints: Hints) -> tuple[tuple[str, ...] | None, str]:
    """Return the word of each id, and where they come from."""
    given = hints.vocabulary
    if given is None and path is not None:
        given = find_vocabulary(path)
    if given is None or (isinstance(given, str) and given == "none"):
        return None, "none, so words are their ids, counted from 0"
    if is_path(given):
        return read_vocabulary(expanded(given), hints.encoding), str(given)
    return given_words(given, f"The vocabulary of {name}"), "the given list"


def _check_fit(parsed: Parsed, name: str, words: tuple[str, ...], origin: str) -> None:
    n_rows, width = parsed.counts.shape
    has_header = len(words) == width + 1 and words[0].casefold() in _HEADERS
    if len(words) == width or (len(words) > width and not (parsed.is_sized or has_header)):
        return
    held = f"{width:,} columns"
    if not parsed.is_sized:
        held = f"ids from {parsed.first_id} to {width - 1 + parsed.first_id}"
    cause = ""
    if has_header:
        cause = f" If {words[0]!r} is a header, remove it."
    elif parsed.is_sized and len(words) == n_rows:
        cause = " If the rows are the words, transpose the matrix."
    elif not (parsed.is_sized or parsed.first_id) and len(words) == width - 1:
        cause = " If the ids start at 1, lower them by 1."
    raise InputError(
        f"{name} has {held}, but its vocabulary, {origin}, has {len(words):,} words.{cause} Give "
        "--vocabulary the words that it was counted with, or `none` to use the ids."
    )


def _joined(
    counts: csr_array, words: tuple[str, ...], origin: str
) -> tuple[csr_array, tuple[str, ...]]:
    """Return a column for each different word."""
    distinct = tuple(dict.fromkeys(words))
    if len(distinct) == len(words):  # The last words may be unused.
        arrays = (counts.data, counts.indices, counts.indptr)
        return csr_array(arrays, shape=(counts.shape[0], len(words))), words
    repeated = [word for word, times in Counter(words).items() if times > 1]
    warn(f"{origin} repeats {listed(repeated, 5)}. The counts of a repeated word are added up.")
    return map_words(TokenMode(counts, words[: counts.shape[1]], "counts"), distinct), distinct
