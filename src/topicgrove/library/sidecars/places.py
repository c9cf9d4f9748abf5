"""Find each item's photo and sidecars, and name the sidecar of a photo that has none."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.folders import is_clutter
from topicgrove.readers.photos.files import Photo, group, is_picture, is_raw
from topicgrove.storage.paths import resolved

SHORT, LONG = NAMINGS = ("x.xmp", "x.jpg.xmp")


@dataclass(frozen=True, eq=False)
class Place:
    """One photo. Items that name the same picture have the same place."""

    pictures: list[Path]  # A RAW is last.
    sidecars: list[Path]  # Its own.
    shared: list[Path]  # Those of other photos too, as x.xmp is for x.jpg and x.png.
    free: dict[str, Path]  # By naming, the new sidecars that would be its alone.

    def new_sidecar(self, naming: str | None) -> Path | None:
        """Name a new sidecar. Without a naming, a RAW gets the name that Lightroom reads."""
        naming = naming or (SHORT if is_raw(self.pictures[-1].name) else LONG)
        return self.free.get(naming) or self.free.get(LONG)


def find_places(items: Collection) -> dict[str, Place]:
    """Return the place of each item whose picture is a file, by id."""
    folders: dict[Path, dict[str, str]] = defaultdict(dict)
    for id, picture in zip(items.ids, items.pictures or (), strict=False):
        path = items.root / (picture or "")
        if picture and is_picture(path.name) and os.path.isfile(path):  # noqa: PTH113 (no raise)
            folders[path.parent][id] = path.name
    joined: dict[Path, dict[str, str]] = defaultdict(dict)
    for folder, names in folders.items():
        joined[resolved(folder)] |= names
    places: dict[str, Place] = {}
    for folder, names in joined.items():
        by_name = _in_folder(folder, set(names.values()))
        places |= {id: by_name[name] for id, name in names.items() if name in by_name}
    if not places and items.shots:
        raise InputError(
            f"{items.source} holds shots of videos, and only a photo can have a sidecar. "
            "Write the suggestions to a table with -o FILE."
        )
    if not places:
        raise InputError(
            f"No item of {items.source} has a picture file, so there is no place for a sidecar. "
            "Unpack pictures that are in an archive or a Parquet file; if they moved, give their "
            "folder as SOURCE."
        )
    if shots := sum(map(bool, items.shots or ())):
        warn(f"Only a photo can have a sidecar, so {shots:,} shots of videos are passed over.")
    return {id: places[id] for id in items.ids if id in places}


def prevailing_naming(places: dict[str, Place]) -> str | None:
    paths = {path for place in places.values() for path in place.sidecars + place.shared}
    votes = Counter(LONG if is_picture(path.stem) else SHORT for path in paths)
    return None if votes[LONG] == votes[SHORT] else max(NAMINGS, key=votes.__getitem__)


def warn_of_nameless(ids: list[str]) -> None:
    if ids:
        warn(f"A sidecar of {listed(ids, 5)} would be another photo's too. Rename them.")


def _in_folder(folder: Path, wanted: set[str]) -> dict[str, Place]:
    """The reader's own grouping says whose a sidecar is, or would be."""
    try:
        present = {path.name for path in folder.iterdir() if not is_clutter(path.name)}
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Check its rights.") from None
    possible = {name for picture in filter(is_picture, present) for name in _names(picture)}
    photos = [part for photo in group(present | possible) for part in _parts(photo, wanted)]
    owners = Counter(name for photo in photos for name in photo.sidecars)
    places: dict[str, Place] = {}
    for photo in photos:
        alone = {name for name in photo.sidecars if owners[name] == 1}
        existing = [name for name in photo.sidecars if name in present]
        new = zip(NAMINGS, _names(photo.pictures[-1]), strict=True)
        place = Place(
            pictures=[folder / name for name in photo.pictures],
            sidecars=[folder / name for name in existing if name in alone],
            shared=[folder / name for name in existing if name not in alone],
            free={naming: folder / name for naming, name in new if name in alone},
        )
        places |= dict.fromkeys(wanted.intersection(photo.pictures), place)
    return places


def _parts(photo: Photo, wanted: set[str]) -> list[Photo]:
    """A table may list a RAW and its JPEG as two items."""
    if len(wanted.intersection(photo.pictures)) < 2:
        return [photo]
    return [group([picture, *photo.sidecars])[0] for picture in photo.pictures]


def _names(picture: str) -> tuple[str, str]:
    return f"{picture.rpartition('.')[0]}.xmp", f"{picture}.xmp"
