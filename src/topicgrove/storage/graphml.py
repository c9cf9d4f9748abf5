"""An undirected graph as a GraphML file, which Gephi, Cytoscape and networkx read."""

import re
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.paths import StrPath

Attributes = Mapping[str, str | int | float]

# XML has no way to hold these, but for the carriage return, which a parser would change.
_ILLEGAL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graph(
    path: StrPath, nodes: Mapping[int, Attributes], edges: Iterable[tuple[int, int, Attributes]]
) -> None:
    """A character that XML forbids is spelled out, as in `\\u0007`."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = Element("graph", edgedefault="undirected")
    declared = set()

    def add(tag: str, attributes: Attributes, **names: str) -> None:
        element = SubElement(graph, tag, names)
        for key, value in attributes.items():
            if key not in declared:
                declared.add(key)
                kind = {str: "string", int: "long"}.get(type(value), "double")
                about = {"id": key, "for": tag, "attr.name": key, "attr.type": kind}
                SubElement(root, "key", about)
            text = _ILLEGAL.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value))
            SubElement(element, "data", key=key).text = text

    for id, attributes in nodes.items():
        add("node", attributes, id=str(id))
    for source, target, attributes in edges:
        add("edge", attributes, source=str(source), target=str(target))
    root.append(graph)
    indent(root)
    with atomic_write(path) as file:
        file.write(tostring(root, "utf-8", xml_declaration=True))
