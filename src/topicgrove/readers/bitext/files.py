"""`read_bitext`: one pair for each line, in the user's own tokens."""

import os
from collections.abc import Iterable, Iterator

from topicgrove.data.bitext import Bitext
from topicgrove.errors import InputError
from topicgrove.readers.bitext.pairs import (
    is_ordered,
    number_pairs,
    number_sentences,
    split_lines,
    with_documents,
)
from topicgrove.readers.files.lines import STANDARD_INPUT, counted_lines, input_name
from topicgrove.readers.files.paths import expanded, is_path
from topicgrove.storage.atomic import StrPath
from topicgrove.storage.inputs import protect


def read_bitext(
    source: StrPath,
    target: StrPath | None = None,
    *,
    documents: StrPath | Iterable[str | int | None] | None = None,
    encoding: str | None = None,
) -> Bitext:
    """Read tokenised sentences and their translations. Each line is one pair, even a blank one.

    Parameters
    ----------
    source : path
        Lines of `source ||| target`, or of two columns with a tab between them. With `target`,
        the source sentences alone. Any file may be packed, or "-" for standard input.
    target : path
        The translations of `source`, line by line.
    documents : path or list
        The id of each pair's document, one a line. A pair without an id is a document of its own.
    encoding : str
        Such as "cp1251". By default it is recognised.
    """
    files = [source] if target is None else [source, target]
    if not all(map(is_path, files)):
        raise InputError("`read_bitext` takes paths. Give pairs in memory straight to the model.")
    if [source, target, is_path(documents) and documents].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    names = list(map(input_name, files))
    paths = [expanded(file) for file in (*files, documents) if is_path(file)]
    protect(inputs := tuple(str(path.absolute()) for path in paths))
    if target is None:
        sides = number_pairs(split_lines(_lines(source, encoding), names[0]))
    else:
        sides = [number_sentences(map(bytes.split, _lines(file, encoding))) for file in files]
        if len(sides[0]) != len(sides[1]):
            raise InputError(
                f"{names[0]} has {len(sides[0]):,} lines, but {names[1]} has {len(sides[1]):,}. "
                "Each line of one must translate the same line of the other."
            )
    bitext = Bitext(sides[0], sides[1], name=" and ".join(names), inputs=inputs)
    if isinstance(documents, str | os.PathLike):
        return with_documents(bitext, counted_lines(documents, encoding), input_name(documents))
    if documents is not None and not is_ordered(documents):
        raise InputError(f"`documents` is {documents!r:.60}. Give a path, or an id for each pair.")
    return bitext if documents is None else with_documents(bitext, documents, "`documents`")


def _lines(file: StrPath, encoding: str | None) -> Iterator[bytes]:
    return map(str.encode, counted_lines(file, encoding))
