"""Users' text and numbers, as messages show them."""

import re
from collections.abc import Sequence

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
