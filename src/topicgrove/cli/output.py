"""Results on standard output, all else on standard error. No user's text is taken for markup."""

import json
import sys
import warnings
from typing import Any, TextIO

from topicgrove.data.text import printable
from topicgrove.errors import TopicgroveWarning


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
