"""Add and remove values of a packet's lists, and leave the rest of it as it is.

Comments, prefixes, the wrapper, the encoding and the line ends are kept. The spacing and the quotes
between attributes are not.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lxml import etree

from topicgrove.errors import InputError
from topicgrove.readers.photos.packet import (
    AROUND,
    ARRAYS,
    RDF,
    Element,
    Packet,
    prolog_length,
    text_of,
)
from topicgrove.readers.photos.xmp import DC, DIGIKAM, LIGHTROOM, OURS

_PREFIXES = {
    etree.QName(name).namespace: prefix
    for prefix, name in [
        ("rdf", f"{RDF}RDF"),
        ("dc", f"{DC}subject"),
        ("lr", LIGHTROOM),
        ("digiKam", DIGIKAM),
        ("topicgrove", f"{OURS}Added"),
    ]
}


@dataclass(frozen=True)
class Edit:
    """Values by property, and the keywords that they amount to."""

    keywords: list[str] = field(default_factory=list)
    add: Mapping[str, list[str]] = field(default_factory=dict)
    remove: Mapping[str, list[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any([*self.add.values(), *self.remove.values()])


def apply(edit: Edit, packet: Packet, file: str) -> None:
    for name, values in edit.remove.items():
        _remove(packet, name, set(values))
    for name, values in edit.add.items():
        if values:
            _extend(_array(packet, name, file), values)


def serialised(packet: Packet) -> bytes:
    """Return a packet's bytes, keeping what surrounds the root, the encoding and line ends."""
    source, root = packet.source, packet.root
    name = ":".join(filter(None, (root.prefix, etree.QName(root).localname)))
    ends = (
        match.end()
        for closing in (rf"</{re.escape(name)}\s*>", "/>")
        for match in re.finditer(closing, source)
    )
    end = next((end for end in ends if AROUND.fullmatch(source, end)), len(source))
    body = etree.tostring(root, encoding="unicode", with_tail=False)
    if "\r\n" in source:
        body = body.replace("\n", "\r\n")
    text = source[: prolog_length(source)] + body + source[end:]
    return text.encode(packet.encoding, "xmlcharrefreplace")


def append(parent: Element, child: Element) -> Element:
    """Append an element on a line of its own, in a way that `_detach` reverses."""
    if len(parent):
        last = parent[-1]
        child.tail, last.tail = last.tail, parent[-2].tail if len(parent) > 1 else parent.text
    else:
        child.tail = "\n" + " " * sum(1 for _ in parent.iterancestors())
        parent.text = child.tail + " "
    parent.append(child)
    return child


def _detach(child: Element) -> None:
    parent, previous = child.getparent(), child.getprevious()
    if child.getnext() is None:
        if previous is None:
            parent.text = None
        else:
            previous.tail = child.tail
    parent.remove(child)


def _new(parent: Element, name: str) -> Element:
    """A namespace that is not in scope is declared on the element, and so goes with it."""
    namespace = etree.QName(name).namespace
    declared = None if namespace in parent.nsmap.values() else {_PREFIXES[namespace]: namespace}
    return append(parent, etree.Element(name, nsmap=declared))


def _extend(array: Element, values: Iterable[str]) -> None:
    for value in values:
        _new(array, f"{RDF}li").text = value


def _array(packet: Packet, name: str, file: str) -> Element:
    """Return the property's list. A single value, as an attribute or as an element, becomes one."""
    element = next(iter(packet.elements(name)), None)
    if element is None:
        description = _description(packet, name)
        element, single = _new(description, name), description.attrib.pop(name, "")
    elif (array := next(element.iterchildren(*ARRAYS), None)) is not None:
        return array
    elif len(element) or element.attrib:
        raise InputError(
            f"Cannot add to {file}: its {etree.QName(name).localname} is not a list. Save the "
            "metadata again from your photo program, or repair it."
        )
    else:
        single = text_of(element)
    array = _new(element, f"{RDF}Seq" if name == DIGIKAM else f"{RDF}Bag")
    _extend(array, [single] if single else [])
    return array


def _description(packet: Packet, name: str) -> Element:
    """Return the element with the property as an attribute, else one that knows its namespace."""
    if not packet.descriptions:
        rdf = _new(packet.root, f"{RDF}RDF") if packet.rdf is None else packet.rdf
        _new(rdf, f"{RDF}Description").set(f"{RDF}about", "")
    namespace = etree.QName(name).namespace
    return max(
        packet.descriptions,
        key=lambda each: (name in each.attrib, namespace in each.nsmap.values()),
    )


def _remove(packet: Packet, name: str, values: set[str]) -> None:
    """A list goes with its last value."""
    for description in packet.descriptions:
        if description.get(name, "").strip() in values:
            del description.attrib[name]
    for entry in packet.entries(name):
        if text_of(entry) in values:
            while entry.tag != name and len(entry.getparent()) == 1:
                entry = entry.getparent()
            _detach(entry)
