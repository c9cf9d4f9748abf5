"""The manual's pages, with their examples, links and headings."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = [
    path.relative_to(REPOSITORY).as_posix()
    for pattern in ("README.md", "docs/**/*.md", "examples/*/README.md")
    for path in sorted(REPOSITORY.glob(pattern))
]

NOT_EXAMPLES = {"", "text", "csv", "json", "js", "toml"}  # Layouts, formulas and samples of files.
_COMMAND = re.compile(r"(?:^|\| )(?:topicgrove|python|pip|make) ", re.MULTILINE)


class Example(NamedTuple):
    language: str  # "sh" or "python".
    code: str
    line: int  # Of its first line in the page.


def examples(markdown):
    """A block that holds a command is shell, whatever it says, so that none is passed over."""
    for token in _tokens(markdown):
        if token.type not in ("fence", "code_block"):
            continue
        language, line = token.info.strip(), token.map[0] + 1 + (token.type == "fence")
        if language in ("sh", "python"):
            yield Example(language, token.content, line)
        elif language not in NOT_EXAMPLES or re.search(r"\btg\.|^import \w", token.content, re.M):
            raise ValueError(f"Line {line}: mark the block as sh or python.")
        elif _COMMAND.search(token.content):
            yield Example("sh", token.content, line)


def links(markdown):
    """The targets of links and pictures, without those that leave the repository."""
    targets = re.findall(r'<img src="([^"]+)"', markdown)
    targets += (token.attrs.get("href") or token.attrs.get("src") for token in _inline(markdown))
    return [target for target in targets if target and "://" not in target]


def anchors(markdown):
    """The headings' anchors, as GitHub makes them."""
    tokens, found = _tokens(markdown), []
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[at + 1].children)
            found.append(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-"))
    return {*found, *(f"{name}-{n}" for name in found for n in range(1, found.count(name)))}


def code_spans(markdown):
    return [token.content for token in _inline(markdown) if token.type == "code_inline"]


def read(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


@cache
def _tokens(markdown):
    return MarkdownIt().enable("table").parse(markdown)


def _inline(markdown):
    return [child for token in _tokens(markdown) for child in token.children or ()]
