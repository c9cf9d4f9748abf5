"""Users' text and numbers, as messages show them."""

import re
from collections.abc import Iterable, Sequence
from html import escape

# Control characters, line separators, direction overrides, and surrogates, which UTF-8 refuses.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text on one line, with whatever a terminal would act on spelled as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def listed(names: Sequence[str], most: int = 20) -> str:
    """Quote the first `most` names for a message, and count the rest."""
    shown = ", ".join(f"{name!r:.60}" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 item" or "2,000 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def html_table(rows: Iterable[Iterable[object]]) -> str:
    """Return a table for a notebook. The first row is its head."""

    def cell(value: object, tag: str) -> str:
        is_short = isinstance(value, float) and abs(value) < 1000
        text = "" if value is None else format(value, ".4g" if is_short else "")
        return f'<{tag} style="text-align:left">{escape(printable(text[:1500]))}</{tag}>'

    lines = (
        "".join(cell(each, "td" if at else "th") for each in row) for at, row in enumerate(rows)
    )
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-height:40em;overflow:auto">'
        f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table></div>"
    )
