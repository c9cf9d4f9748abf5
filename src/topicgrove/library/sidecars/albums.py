"""Write each photo's topic into its sidecars, as a keyword that photo programs show as an album."""

from collections.abc import Mapping
from functools import partial
from hashlib import sha256

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.library.sidecars import contents
from topicgrove.library.sidecars.existing_tags import FileTags
from topicgrove.library.sidecars.marks import COPIED, CREATED, joined
from topicgrove.library.sidecars.packet_edits import Edit, apply, serialised
from topicgrove.library.sidecars.places import find_places, prevailing_naming, warn_of_nameless
from topicgrove.library.sidecars.plan import Change, Plan
from topicgrove.readers.photos.keywords import Levels
from topicgrove.readers.photos.packet import parse_packet
from topicgrove.readers.photos.xmp import (
    ALBUMS,
    DIGIKAM,
    LIGHTROOM,
    album_entries,
    marks,
    understand,
)


def write_albums(
    items: Collection, albums: Mapping[str, Levels], dry_run: bool, adds: bool
) -> list[Change]:
    """Give the items with these ids their albums. Unless it `adds`, all others lose theirs."""
    plan, places, nameless = Plan(None), find_places(items), []
    naming, ids = prevailing_naming(places), {place: id for id, place in reversed(places.items())}
    with progress.task("Reading the photos' keywords", len(ids)) as advance:
        for place, id in reversed(ids.items()):
            album, action = albums.get(id), "add" if id in albums else "remove"
            for path in () if adds and album is None else place.sidecars:
                plan.sidecar(id, path, action, partial(_with_album, name=str(path), album=album))
            if album is not None and not place.sidecars:
                if new := place.new_sidecar(naming):
                    held = FileTags.of(place)
                    first = contents.first_bytes(held.keywords, held.packets, str(new))
                    plan.sidecar(
                        id,
                        new,
                        "create",
                        partial(_with_album, name=str(new), album=album, first=first),
                    )
                else:
                    nameless.append(id)
            advance(1)
    plan.carry_out(dry_run)
    warn_of_nameless(nameless)
    return plan.changes


def _with_album(
    old: bytes | None, name: str, album: Levels | None, first: bytes = b""
) -> contents.Outcome:
    """Return the sidecar with this album in place of any other, or None if nothing is left."""
    if album is None and (old is None or contents.marked(old, name) is None):
        return old, []
    packet = parse_packet(old or first or contents.EMPTY, name)
    before, keyword = album_entries(packet), (ALBUMS, *(album or ()))
    if before[LIGHTROOM] == ([] if album is None else ["|".join(keyword)]):
        return old, []
    has_list, has_digikam = (bool(packet.texts(each)) for each in (LIGHTROOM, DIGIKAM))
    apply(Edit(remove=before), packet, name)
    if album is None:
        new = serialised(packet)
        if marks(packet):
            return new, before[LIGHTROOM]
        return contents.taken_back(new, name, keep_tags=False)[0], before[LIGHTROOM]
    # A program that finds this list may read no other, so it must be whole.
    copied = [] if has_list else joined(understand(packet).keywords, "|")
    add = {COPIED: copied, LIGHTROOM: [*copied, "|".join(keyword)]}
    add[DIGIKAM] = ["/".join(keyword)] * has_digikam
    add[CREATED] = [sha256(first).hexdigest()] * (old is None)
    apply(Edit(add=add), packet, name)
    return serialised(packet), ["|".join(keyword)]
