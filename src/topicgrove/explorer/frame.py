"""What all pages share: one HTML file, whose policy allows its own scripts and styles alone."""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from topicgrove.storage.atomic import StrPath, atomic_write

# The scripts share one scope. A page's own follow these, and the last of them calls `start`.
_SCRIPTS = ("dom", "content", "matching", "panels", "outline", "keys", "app")
_STYLES = ("base", "frame", "panels")
_SURROGATE = re.compile("[\ud800-\udfff]")  # From file names that are not UTF-8.


def write_frame(
    path: StrPath, content: bytes, scripts: Sequence[str], styles: Sequence[str], pictures: str = ""
) -> None:
    """`content` comes from `script_json`; `scripts` and `styles` name files in `assets`."""
    sources = "\n".join(_asset(f"{name}.js") for name in (*_SCRIPTS, *scripts))
    script = f'"use strict";\n(() => {{\n{sources}}})();'
    style = "\n".join(_asset(f"{name}.css") for name in (*_STYLES, *styles))
    page = Template(_asset("page.html")).substitute(
        script=script,
        script_hash=_digest(script),
        style=style,
        style_hash=_digest(style),
        content=content.decode(),
        pictures=pictures,
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def script_json(content: Mapping[str, Any]) -> bytes:
    """UTF-8 that is safe inside a script element, since it has no `<`."""
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    text = _SURROGATE.sub(lambda match: f"\\\\u{ord(match[0]):x}", text)
    return text.replace("<", "\\u003c").encode()


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _asset(name: str) -> str:
    return (files("topicgrove.explorer") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
