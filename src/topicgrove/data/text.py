"""Keep users' text from acting on a terminal."""

import re

# Control characters, line separators, direction overrides, and surrogates, which UTF-8 refuses.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would act on spelled as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
