"""Results on standard output, all else on standard error. No user's text is taken for markup."""

import json
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, TextIO

from topicgrove import progress
from topicgrove.data.answers import Annotation, Classification
from topicgrove.data.text import printable
from topicgrove.data.topics import Placement, Proportions
from topicgrove.errors import TopicgroveWarning, warn
from topicgrove.readers.videos.threads import decoding_jobs
from topicgrove.storage.tables import Results

_MAY_BE_BLIND = (Annotation, Classification, Placement, Proportions)


@contextmanager
def working(jobs: int, quiet: bool) -> Iterator[None]:
    """`--jobs` and `--quiet`, which hold for the reading too."""
    with progress.shown(not quiet), decoding_jobs(jobs):
        yield


def show(
    results: Results[Any], cells: Callable[[Any], list[str]], as_json: bool, output: str | None
) -> None:
    """Print each result as JSON or as its cells. A file takes the place of the cells."""
    blind = [isinstance(each, _MAY_BE_BLIND) and not each.informed for each in results]
    if output is not None:
        results.save(output)
    for result, is_blind in zip(results, blind, strict=True):
        if as_json:
            print_json(asdict(result))
        elif output is None:
            print_row(*cells(result), *["(prior only)"] * is_blind)
    if any(blind):
        warn(
            f"{sum(blind):,} of {len(results):,} items had nothing that the model knows, "
            "so their answers are the prior's. They are marked."
        )


def print_either(text: object, records: Iterable[Any], as_json: bool) -> None:
    """Print a result as text, or its records as JSON Lines."""
    if as_json:
        for record in records:
            print_json(record)
    else:
        print(text)


def draw(figure: Any, path: str) -> None:
    from topicgrove.explorer.drawing import save_figure

    save_figure(figure, path)


def print_json(record: Any) -> None:
    """One line of strict JSON. It is ASCII, so neither a locale nor a terminal can alter it."""
    print(json.dumps(record, allow_nan=False))


def print_row(*cells: object) -> None:
    """One line with tabs between the cells, and none inside them."""
    print("\t".join(printable(str(cell)) for cell in cells))


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: TextIO | None = None,
    line: str | None = None,
) -> None:
    """Our warnings take one line. A library's keep their origin, for a bug report."""
    if issubclass(category, TopicgroveWarning):
        complain("warning", str(message))
    else:
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno, line))
