"""`write_xmp` and `undo_xmp`."""

from collections import defaultdict
from functools import partial
from typing import Any

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.library.sidecars import MIN_SCORE, contents
from topicgrove.library.sidecars import exiftool as arguments
from topicgrove.library.sidecars.existing_tags import FileTags, inside, own_keywords, rejected_tags
from topicgrove.library.sidecars.marks import addition, carrying, removal
from topicgrove.library.sidecars.packet_edits import apply
from topicgrove.library.sidecars.places import (
    NAMINGS,
    Place,
    find_places,
    prevailing_naming,
    warn_of_nameless,
)
from topicgrove.library.sidecars.plan import Change, Plan
from topicgrove.library.sidecars.selection import choose
from topicgrove.readers.files.paths import is_path
from topicgrove.readers.photos.keywords import Levels
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.tables import Results


def write_xmp(
    suggestions: Any,
    model: Any,
    items: Collection | None = None,
    *,
    min_score: float = MIN_SCORE,
    naming: str | None = None,
    sidecars: bool = True,
    exiftool: StrPath | None = None,
    dry_run: bool = False,
) -> Results[Change]:
    """Add tags to the XMP sidecars of the items' pictures, marked as suggested. No photo changes.

    Parameters
    ----------
    suggestions : Results or path
        What `model.annotate` returned, or a table of that after review.
    model : fitted model
        It knows the tags' case and hierarchy.
    items : Collection
        The items that were annotated. By default the fitted ones.
    min_score : float
        The least probability. It does not apply to a table.
    naming : "x.xmp" or "x.jpg.xmp"
        Of new sidecars. By default that of most others.
    sidecars : bool
        False leaves the sidecars alone, for use with `exiftool`.
    exiftool : path
        Write a file with which `exiftool -@ FILE` puts the tags into the photos. Those photos
        then get no new sidecars.
    dry_run : bool
        Return the changes, and write nothing.
    """
    if naming not in (None, *NAMINGS):
        raise InputError(f"--naming is {naming!r:.60}. Give {' or '.join(NAMINGS)}.")
    fitted = _collection(model)
    items = fitted if items is None else _collection(items)
    plan = Plan(exiftool)
    places = find_places(items)
    chosen = choose(suggestions, fitted, items, min_score)
    naming = naming or prevailing_naming(places)
    wanted: dict[Place, list[Levels]] = defaultdict(list)
    for id in filter(places.__contains__, chosen):
        wanted[places[id]] += chosen[id]
    ids, nameless, unseen, raw = _first_ids(places), [], 0, 0
    with progress.task("Reading the photos' keywords", len(wanted)) as advance:
        for place, keywords in wanted.items():
            id, held, before = ids[place], FileTags.of(place), len(plan.changes)
            holds_xmp = arguments.holds_xmp(place.pictures[-1])
            # A new sidecar would go stale beside a photo that is edited inside.
            needed = place.sidecars or exiftool is None or not holds_xmp
            if sidecars and needed and not _plan_sidecars(plan, id, place, held, keywords, naming):
                nameless.append(id)
            unseen += len(plan.changes) > before and holds_xmp
            if exiftool is not None:
                raw += not any(map(arguments.holds_xmp, place.pictures))
                _plan_photos(plan, id, held, keywords)
            advance(1)
    plan.carry_out(dry_run)
    if lacking := [id for id in chosen if id not in places]:
        warn(f"These items have no picture file, so they get no tags: {listed(lacking, 5)}.")
    warn_of_nameless(nameless)
    if unseen and exiftool is None:
        warn(
            "Lightroom ignores sidecars beside JPEG, HEIC, PNG, TIFF and DNG files, which "
            f"concerns {unseen:,} of these photos. For it, give --exiftool FILE."
        )
    if raw and not sidecars:
        warn(f"{raw:,} of the photos are RAW or hold no XMP. For them, give --write-xmp too.")
    if not chosen and not is_path(suggestions):
        warn(f"No suggestion has a score of {min_score} or more. Lower --min-score to get some.")
    return plan.changes


def undo_xmp(
    items: Any, *, accept: bool = False, exiftool: StrPath | None = None, dry_run: bool = False
) -> Results[Change]:
    """Remove the tags that `write_xmp` added, from a Collection or a fitted model's items.

    With `accept`, only their marks go, so that they become the owner's tags; one that was deleted
    from any of a photo's files goes from all. `exiftool` and `dry_run` are as in `write_xmp`.
    """
    plan, action, marked = Plan(exiftool), "accept" if accept else "remove", []
    items = _collection(items)
    places = find_places(items)
    ids, seen = _first_ids(places), set()
    with progress.task("Reading the photos' keywords", len(ids)) as advance:
        for place, id in ids.items():
            rejected = rejected_tags(place) if accept else set()
            rewrite = partial(contents.taken_back, keep_tags=accept, rejected=rejected)
            for path in place.sidecars + place.shared:
                if resolved(path) not in seen:
                    seen.add(resolved(path))
                    plan.sidecar(id, path, action, partial(rewrite, name=str(path)))
            for picture in filter(arguments.holds_xmp, place.pictures):
                if edit := removal(inside(picture), accept, rejected):
                    marked.append(id)
                    plan.photo(id, picture, action, [edit])
            advance(1)
    plan.carry_out(dry_run)
    pictures = zip(items.ids, items.pictures or (), strict=False)
    shots = {id for id, shot in zip(items.ids, items.shots or (), strict=False) if shot}
    if lost := [id for id, picture in pictures if picture and not (id in places or id in shots)]:
        warn(
            f"These items have no picture file, so their sidecars are passed over: "
            f"{listed(lost, 5)}. If they moved, give their folder as SOURCE."
        )
    if marked and exiftool is None:
        warn(
            f"Added tags are also inside photos, such as {marked[0]!r}, where only ExifTool may "
            "change them. Run this again with --exiftool FILE."
        )
    return plan.changes


def _plan_sidecars(
    plan: Plan, id: str, place: Place, held: FileTags, keywords: list[Levels], naming: str | None
) -> bool:
    """Every sidecar of the photo gets the tags, as each may be another program's."""
    rewrite = partial(contents.added, keywords=keywords, had=held.had)
    for path in place.sidecars:
        plan.sidecar(id, path, "add", partial(rewrite, name=str(path)))
    if place.sidecars:
        return True
    if (new := place.new_sidecar(naming)) is None:
        return False
    first = contents.first_bytes(held.keywords, held.packets, str(new))
    plan.sidecar(id, new, "create", partial(rewrite, name=str(new), first=first))
    return True


def _plan_photos(plan: Plan, id: str, held: FileTags, keywords: list[Levels]) -> None:
    """XMP keywords would hide a photo's IPTC and EXIF ones, so those are repeated there."""
    for picture, packet in held.pictures.items():
        if arguments.holds_xmp(picture):
            carried = carrying(packet, own_keywords([picture], []))
            apply(carried, packet, str(picture))
            if edit := addition(packet, keywords, held.had):
                plan.photo(id, picture, "add", [carried, edit])


def _first_ids(places: dict[str, Place]) -> dict[Place, str]:
    ids: dict[Place, str] = {}
    for id, place in places.items():
        ids.setdefault(place, id)
    return ids


def _collection(value: Any) -> Collection:
    items = getattr(value, "items_", value)
    if not isinstance(items, Collection):
        raise InputError(f"Got {value!r:.60}. Give a fitted model or a Collection.")
    return items
