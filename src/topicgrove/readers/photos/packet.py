"""Parse an XMP packet safely, and find its properties by namespace."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from topicgrove.errors import InputError

MAX_XMP_BYTES = 50_000_000
RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
ARRAYS = (f"{RDF}Bag", f"{RDF}Seq", f"{RDF}Alt")

Element = Any

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_DECLARED = re.compile(rb"""<\?xml\s[^>]{0,99}?encoding\s*=\s*["']([\w.-]{1,40})["']""")
# What may stand round the root: space, a byte-order mark, instructions and comments.
AROUND = re.compile(r"(?:[ \t\r\n\ufeff\0]+|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)


@dataclass(frozen=True)
class Packet:
    """Properties are named as lxml names them: "{namespace}name"."""

    root: Element
    source: str  # All of the text, with its byte-order mark.
    encoding: str

    @property
    def rdf(self) -> Element | None:
        return next(self.root.iter(f"{RDF}RDF"), None)

    @property
    def descriptions(self) -> list[Element]:
        """The top descriptions. Nested ones describe other files, such as a montage's parts."""
        return [] if (rdf := self.rdf) is None else list(rdf.iterchildren(etree.Element))

    def elements(self, name: str) -> list[Element]:
        return [element for each in self.descriptions for element in each.iterchildren(name)]

    def entries(self, name: str) -> list[Element]:
        """Return the elements that hold a property's values, be it an array or a single value."""
        found: list[Element] = []
        for element in self.elements(name):
            array = next(element.iterchildren(*ARRAYS), None)
            found += [element] if array is None else array.iterchildren(f"{RDF}li")
        return found

    def texts(self, name: str) -> list[str]:
        attributes = [each.get(name, "").strip() for each in self.descriptions]
        return [text for text in (*attributes, *map(text_of, self.entries(name))) if text]

    def text(self, name: str) -> str | None:
        """Return one value, in the default language where there are several."""
        default = [text_of(e) for e in self.entries(name) if e.get(_LANGUAGE) == "x-default"]
        return next(filter(None, default + self.texts(name)), None)


class FixedPacket(Packet):
    """A packet that nobody edits, and so may remember where its descriptions are."""

    @cached_property
    def descriptions(self) -> list[Element]:
        return super().descriptions


def text_of(entry: Element) -> str:
    """A value that has qualifiers is in an `rdf:value`."""
    for inner in entry.iter(etree.Element):
        if inner.tag == f"{RDF}value":
            entry = inner
        elif value := inner.get(f"{RDF}value"):
            return value.strip()
    return "".join([entry.text or "", *(child.tail or "" for child in entry)]).strip()


def parse_packet(packet: bytes, name: str) -> Packet:
    """Parse XMP. A DOCTYPE is refused, so there is no entity to expand, load or fetch."""

    def refusal(problem: str) -> InputError:
        return InputError(
            f"Cannot read the XMP in {name}: {problem}. Save the metadata again from your photo "
            "program, or repair it."
        )

    if len(packet) > MAX_XMP_BYTES:
        raise refusal(f"it is above the limit of {MAX_XMP_BYTES:,} bytes")
    encoding = _encoding(packet)
    try:
        source = packet.decode(encoding)
        start = prolog_length(source)
        body = ("\n" * source.count("\n", 0, start) + source[start:].rstrip("\0 \t\r\n")).encode()
    except (ValueError, LookupError):
        raise refusal(f"it is not text in the encoding {encoding}") from None
    if not re.match(r"<[^!?]", source[start : start + 2]):
        doctype = source.startswith("<!DOCTYPE", start)
        raise refusal("it has a DOCTYPE, which XMP does not allow" if doctype else "it is not XML")
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True, strip_cdata=False
    )
    try:
        parsed = Packet(etree.fromstring(body, parser), source, encoding)
    except etree.XMLSyntaxError as error:
        raise refusal(f"{error.msg:.200}") from None
    if parsed.rdf is None and not parsed.root.tag.startswith("{adobe:ns:meta/}"):
        raise refusal("it is XML, but has no rdf:RDF")
    return parsed


def prolog_length(source: str) -> int:
    match = AROUND.match(source)
    return match.end() if match else 0


def _encoding(packet: bytes) -> str:
    for encoding in _WIDE:
        if packet.startswith(("\ufeff".encode(encoding), "<".encode(encoding))):
            return encoding
    declared = None if packet.startswith(codecs.BOM_UTF8) else _DECLARED.match(packet)
    name = declared[1].decode().lower() if declared else "utf-8"
    return "utf-8" if name.startswith("utf") else name  # Its first bytes are not wide ones.
