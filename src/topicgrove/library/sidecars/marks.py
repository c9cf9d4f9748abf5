"""Decide which values a packet gains for some keywords, with marks, and which it loses again."""

from collections.abc import Iterable, Sequence, Set

from topicgrove.library.sidecars.packet_edits import Edit
from topicgrove.readers.photos.keywords import Levels, key_of, levels_of, merged, tags_of
from topicgrove.readers.photos.packet import Packet
from topicgrove.readers.photos.xmp import (
    ADDED,
    DIGIKAM,
    LIGHTROOM,
    OURS,
    RELATION,
    RELATION_MARK,
    SEPARATORS,
    SUBJECT,
    album_entries,
    marks,
    understand,
)
from topicgrove.readers.words.tags import tag_of

COPIED = f"{OURS}Copied"  # The owner's keywords, repeated in a list that we began.
CREATED = f"{OURS}Created"  # The SHA-256 of a sidecar that we made, without our additions.


def addition(packet: Packet, keywords: Iterable[Levels], had: set[str]) -> Edit:
    """`had` holds the tags that the photo has in any of its files.

    A tag that is marked but gone was deleted by the owner, and does not come back.
    """
    found = understand(packet)
    known = had | tags_of(found.keywords) | set(map(tag_of, marks(packet)))
    new, plain = [], []
    for levels in sorted(keywords, key=len, reverse=True):  # Paris brings France with it.
        if tag_of(levels[-1]) not in known:
            new.append(levels)
            for level in levels:
                if tag_of(level) not in known:
                    known.add(tag_of(level))
                    plain.append(level)
    add = {SUBJECT: plain}
    if packet.texts(LIGHTROOM):
        add[LIGHTROOM] = joined(new, "|")
    elif any(len(levels) > 1 for levels in new):
        # A program that finds this list may read no other, so it must be whole.
        ours = [(text,) for text in packet.texts(SUBJECT) if tag_of(text) in found.suggested]
        add[COPIED] = joined(found.keywords, "|")
        add[LIGHTROOM] = add[COPIED] + joined([*ours, *new], "|")
    if packet.texts(DIGIKAM):
        add[DIGIKAM] = joined(new, "/")
    paths = ["|".join(levels) for levels in new]
    add[ADDED] = list(dict.fromkeys(paths + plain))
    return Edit(paths, add)


def deleted(packet: Packet) -> set[str]:
    """The marked tags that the owner has taken out. A program may list only the last level."""
    plain = set(map(tag_of, packet.texts(SUBJECT)))
    marked = [levels for mark in marks(packet) if (levels := levels_of(mark, "|"))]
    kept = [levels for levels in marked if tag_of(levels[-1]) in plain]
    last = {tag_of(levels[-1]) for levels in marked}
    return last - tags_of([*kept, *understand(packet).keywords])


def removal(packet: Packet, keep_tags: bool, rejected: Set[str] = frozenset()) -> Edit:
    """Plan to remove all marks and the marked tags; with `keep_tags`, only `rejected` tags."""
    marked, own = set(map(tag_of, marks(packet))), understand(packet).keywords
    remove = {name: packet.texts(name) for name in (ADDED, COPIED, CREATED)}
    if album_entries(packet)[LIGHTROOM]:  # The album still needs what these two mark.
        remove[COPIED] = remove[CREATED] = []
    remove[RELATION] = [text for text in packet.texts(RELATION) if text.startswith(RELATION_MARK)]
    needed, found = tags_of(own), dict[str, Levels]()
    for name, separator in SEPARATORS.items():
        remove[name] = []
        for text in packet.texts(name):
            levels = levels_of(text, separator)
            if key_of(levels) in marked and not (name == SUBJECT and key_of(levels) in needed):
                is_kept = keep_tags and tag_of(levels[-1]) not in rejected
                remove[name] += [] if is_kept else [text]
                if is_kept or not keep_tags:
                    found.setdefault(key_of(levels), levels)
    if not keep_tags and set(packet.texts(LIGHTROOM)) <= {*remove[LIGHTROOM], *remove[COPIED]}:
        elsewhere = {
            key_of(levels_of(text, SEPARATORS[name]))
            for name in (SUBJECT, DIGIKAM)
            for text in packet.texts(name)
        }
        remove[LIGHTROOM] += [text for text in remove[COPIED] if tag_of(text) in elsewhere]
    return Edit(["|".join(levels) for levels in merged(found.values())], remove=remove)


def carrying(packet: Packet, keywords: Sequence[Levels]) -> Edit:
    """Plan to copy in the owner's other keywords, unmarked, so that this packet hides none."""
    here = understand(packet).keywords
    keys, tags = set(map(key_of, here)), tags_of(here)
    lacking = [k for k in keywords if key_of(k) not in (keys if len(k) > 1 else tags)]
    plain = {tag_of(level): level for levels in lacking for level in levels}
    add = {SUBJECT: [level for tag, level in plain.items() if tag not in tags]}
    if packet.texts(LIGHTROOM):
        add[LIGHTROOM] = joined(lacking, "|")
    elif any(len(levels) > 1 for levels in lacking):
        add[LIGHTROOM] = joined([*here, *lacking], "|")
    return Edit(add=add)


def joined(keywords: Iterable[Levels], separator: str) -> list[str]:
    """A level that holds the separator would fall apart, so its keyword is left out."""
    return [separator.join(levels) for levels in keywords if separator not in "".join(levels)]
