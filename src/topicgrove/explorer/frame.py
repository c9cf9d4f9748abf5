"""Put the front end together: as one HTML file, or as the files that the app's server sends.

The modules read the topics from a `payload.js` and lists of items from a `source.js`, and each
folder's `start.js` says which views its page has. For a page of one file they are joined into one
script. An import must therefore have the form `import { a } from "./b.js";`, and no two modules of
one page may define the same name. That page's Content-Security-Policy allows only its own script,
styles and embedded pictures.

To add a panel, add a field to `ReportData`, fill it in `report.py`, and put it in the JSON that
`content.py` builds. Then import a module like this one in `start.js`:

    import { addPanel, section, topicChips } from "./panels.js";

    addPanel("topic", (topic) => topic.parent &&
      section("siblings", { title: "Beside it" }, topicChips(topic.parent.children)));

A view shows its panels in the order in which they are added, and `addView` adds an address. To the
modules, a list of topics is a tree of one level under `root`. Build elements with `h`, which never
parses text as markup. The tests run the pages in the `chromium` and the `firefox` on the PATH, and
are skipped without them.
"""

import hashlib
import json
import posixpath
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.paths import StrPath

_STYLES = ("base", "frame", "panels")
_APP_STYLES = (*_STYLES, "map", "mixture", "relations", "live/app")
_SURROGATE = re.compile("[\ud800-\udfff]")  # From file names that are not UTF-8.
_IMPORT = re.compile(r'^import (?:\{[^}]*\} from )?"([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile("^export ", re.MULTILINE)
# The shared modules import the app's data and source, which a page of one file replaces.
_REPLACED = {
    "offline": {"live/payload.js": "offline/payload.js", "live/source.js": "offline/source.js"},
    "bilingual": {"live/payload.js": "offline/payload.js", "data.js": "bilingual/data.js"},
}


def write_frame(
    path: StrPath, content: bytes, kind: str, styles: Sequence[str], pictures: str = ""
) -> None:
    """`content` comes from `script_json`. `kind` is the folder in `assets` with its `start.js`."""
    modules = "\n".join(_joined(f"{kind}/start.js", _REPLACED[kind], set()))
    script, style = f'"use strict";\n(() => {{\n{modules}}})();', _style((*_STYLES, *styles))
    policy = (
        f"default-src 'none'; img-src data:; script-src 'sha256-{_digest(script)}'; "
        f"style-src 'sha256-{_digest(style)}'; base-uri 'none'; form-action 'none'"
    )
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>'
    data = f'<script id="content" type="application/json">{content.decode()}</script>'
    with atomic_write(path) as file:
        file.write(_page(head, f"{data}\n<script>{script}</script>\n{pictures}").encode())


def app_files() -> dict[str, str]:
    """Return all that the app's server sends of its page, by path. Its modules go as they are."""
    names: set[str] = set()
    list(_joined("live/start.js", {}, names))
    head = ['<link rel="stylesheet" href="style.css">']
    head += [f'<link rel="modulepreload" href="{name}">' for name in sorted(names)]
    page = _page("\n".join(head), '<script type="module" src="live/start.js"></script>')
    return {"index.html": page, "style.css": _style(_APP_STYLES), **{n: _asset(n) for n in names}}


def _joined(name: str, replaced: Mapping[str, str], seen: set[str]) -> Iterator[str]:
    """Yield modules in the order in which a browser runs them, as parts of one script.

    They then share one scope, so no two of them may define the same name.
    """
    if (name := replaced.get(name, name)) not in seen:
        seen.add(name)
        for target in _IMPORT.findall(source := _asset(name)):
            yield from _joined(posixpath.normpath(f"{name}/../{target}"), replaced, seen)
        yield _EXPORT.sub("", _IMPORT.sub("", source))


def _page(head: str, body: str) -> str:
    return Template(_asset("page.html")).substitute(head=head, body=body)


def _style(names: Sequence[str]) -> str:
    return "\n".join(_asset(f"{name}.css") for name in names)


def script_json(content: Any) -> bytes:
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
