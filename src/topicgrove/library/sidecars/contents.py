"""What a sidecar's bytes become when tags are added, or taken back."""

from collections.abc import Sequence, Set
from copy import deepcopy
from hashlib import sha256
from pathlib import Path

from lxml import etree

from topicgrove.errors import InputError
from topicgrove.library.sidecars.marks import CREATED, addition, carrying, removal
from topicgrove.library.sidecars.packet_edits import Edit, append, apply, serialised
from topicgrove.readers.photos.keywords import Levels
from topicgrove.readers.photos.packet import MAX_XMP_BYTES, Element, Packet, parse_packet
from topicgrove.readers.photos.xmp import DC

Outcome = tuple[bytes | None, list[str]]  # The new bytes, or None for no file; and the keywords.

EMPTY = """\
<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()

# What people type, which a new sidecar would hide as it would keywords.
_TYPED = (
    *(f"{DC}{name}" for name in ("title", "description", "creator", "rights")),
    *(f"{{http://ns.adobe.com/xap/1.0/}}{name}" for name in ("Rating", "Label")),
)


def read_sidecar(path: Path) -> bytes:
    try:
        if path.is_file():
            with path.open("rb") as file:
                return file.read(MAX_XMP_BYTES + 1)
        problem = "it is not an ordinary file"
    except OSError as error:
        problem = str(error.strerror)
    raise InputError(f"Cannot read {path}: {problem}. Repair it, or move it away.")


def first_bytes(keywords: Sequence[Levels], packets: Sequence[Packet], name: str) -> bytes:
    """A sidecar with what the photo's other files hold, and nothing of ours."""
    packet = parse_packet(EMPTY, name)
    apply(carrying(packet, keywords), packet, name)
    for typed in _TYPED:
        if other := next((other for other in packets if other.texts(typed)), None):
            append(packet.descriptions[0], _copy(other, typed))
    return serialised(parse_packet(serialised(packet), name))


def added(
    old: bytes | None, name: str, keywords: Sequence[Levels], had: set[str], first: bytes = EMPTY
) -> Outcome:
    """Add keywords to a sidecar or, where there is none, to its `first` bytes."""
    packet = parse_packet(first if old is None else old, name)
    edit = addition(packet, keywords, had)
    if not edit:
        return old, []
    apply(edit, packet, name)
    if old is None:
        apply(Edit(add={CREATED: [sha256(first).hexdigest()]}), packet, name)
    return serialised(packet), edit.keywords


def marked(data: bytes, name: str) -> Packet | None:
    """Parse a sidecar that has marks. Return None for any other, which need not be sound."""
    return parse_packet(data, name) if b"topicgrove" in data.replace(b"\0", b"") else None


def taken_back(
    old: bytes | None, name: str, keep_tags: bool, rejected: Set[str] = frozenset()
) -> Outcome:
    if old is None or (packet := marked(old, name)) is None:
        return old, []
    edit, created = removal(packet, keep_tags, rejected), packet.text(CREATED)
    if not edit:
        return old, []
    apply(edit, packet, name)
    new = serialised(packet)
    return None if sha256(new).hexdigest() == created else new, edit.keywords


def _copy(packet: Packet, name: str) -> Element:
    if elements := packet.elements(name):
        return deepcopy(elements[0])
    namespace = etree.QName(name).namespace
    element = etree.Element(name, nsmap={"dc" if name.startswith(DC) else "xmp": namespace})
    element.text = packet.text(name)
    return element
