"""Find the pictures in a folder, and the files that belong to each.

`a.jpg` and `a.png` are two items, whereas a RAW, a JPEG, a HEIC and a Live Photo's film with one
stem are one, of which the JPEG or HEIC is looked at. Sidecars are `x.xmp`, `x.jpg.xmp` and
darktable's `x_01.jpg.xmp`, in any letter case. Google Takeout's JSON files are also found by their
older, shortened and numbered names.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from topicgrove.readers.files.folders import reason_to_skip

_CAMERA_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif")
PICTURE_SUFFIXES = (
    *_CAMERA_SUFFIXES,
    *(".png", ".webp", ".avif", ".tif", ".tiff", ".gif", ".bmp", ".ppm", ".pgm", ".pbm"),
)
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef"),
    *(".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf"),
    ".srw",
)
_LIVE_SUFFIXES = (".mov", ".mp4", ".aae")  # A Live Photo's film, and an iPhone's list of edits.
_RANKS = {suffix: rank for rank, suffix in enumerate((*PICTURE_SUFFIXES, *RAW_SUFFIXES))}

_DUPLICATE = re.compile(r"_\d{2,}$")  # darktable keeps a second edit of x.cr2 in x_01.cr2.xmp.
_EDITED = re.compile(
    r"([-_ .]+\(?(edit|edited|bearbeitet|modifié|modificat[oa]|editad[oa]|bewerkt|edytowane|effects"
    r"|redigera[dt]|redigere?t|muokattu|編集済み|enhanced(-nr)?)\)?([-_ ]?\d\d?)?)+(?=(\(\d+\))?$)"
    r"|(?<=img_)e(?=\d{4}$)"  # An iPhone's IMG_E1234.
)
# Takeout describes x(1).jpg in x.jpg.supplemental-metadata(1).json, cut to 46 characters.
_RECORD = re.compile(r"(.*?)(\.(?:s[-a-z]*)?)?(\(\d+\))?", re.DOTALL)
_RECORD_LENGTH = 46


@dataclass
class Photo:
    """The files of one item."""

    pictures: list[str]  # The one to look at is first, and a RAW last.
    sidecars: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)  # Part of the item, but never opened.
    records: list[str] = field(default_factory=list)  # Google Takeout's JSON files.
    original: "Photo | None" = None  # Of an edited copy.

    @property
    def files(self) -> list[str]:
        """All files that its metadata is read from."""
        inherited = self.original.files if self.original else []
        return [*self.pictures, *self.sidecars, *self.texts, *self.records, *inherited]


def is_picture(name: str) -> bool:
    """Return whether a file is named as a picture or a RAW is."""
    return _split(name)[1] in _RANKS


def is_raw(name: str) -> bool:
    return _split(name)[1] in RAW_SUFFIXES


def group(paths: Iterable[str]) -> list[Photo]:
    """Sort files into items, in the order of their first pictures' paths.

    A RAW joins the picture with its stem. Two other pictures stay two items, and share `x.xmp`
    and `x.txt`, unless they are a HEIC and its JPEG.
    """
    paths = sorted(paths)
    by_stem: dict[str, list[Photo]] = defaultdict(list)
    by_name: dict[str, list[Photo]] = defaultdict(list)
    by_record: dict[str, list[Photo]] = defaultdict(list)
    for path in sorted(filter(is_picture, paths), key=lambda path: _RANKS[_split(path)[1]]):
        stem, suffix = _split(path)
        joins = suffix in RAW_SUFFIXES or suffix in (".heic", ".heif", ".hif")
        if joins and by_stem[stem]:
            spelled = path.rpartition(".")[0] + "."
            photo = max(by_stem[stem], key=lambda photo: photo.pictures[0].startswith(spelled))
            photo.pictures.append(path)
        else:
            photo = Photo([path])
            by_stem[stem].append(photo)
        by_name[stem + suffix].append(photo)
        for folder, slash, name in {
            (s + suffix).rpartition("/") for s in (stem, _EDITED.sub("", stem))
        }:
            by_record[folder + slash + name[:_RECORD_LENGTH].removesuffix(".")].append(photo)
    for path in paths:
        base, suffix = _split(path)
        if suffix not in (".xmp", ".txt", ".json", *_LIVE_SUFFIXES):
            continue
        owners = by_name.get(base) or by_stem.get(base) or []
        if suffix == ".json" and (match := _RECORD.fullmatch(base)):
            stem, inner = _split(match[1])
            owners = by_record.get(stem + (match[3] or "") + inner) or owners
        elif not owners and suffix == ".xmp":
            stem, inner = _split(base)
            owners = by_name.get(_DUPLICATE.sub("", stem) + inner, [])
        exact = [photo for photo in owners if _is_spelled_alike(photo, path)]
        for photo in exact or owners:
            kinds = {".xmp": photo.sidecars, ".txt": photo.texts, ".json": photo.records}
            kinds.get(suffix, photo.companions).append(path)
    for stem, copies in by_stem.items():
        if (plain := _EDITED.sub("", stem)) != stem and plain in by_stem:
            for photo in copies:
                photo.original = by_stem[plain][0]
    photos = (photo for photos in by_stem.values() for photo in photos)
    return sorted(photos, key=lambda photo: photo.pictures[0])


def photo_of(picture: Path) -> Photo:
    """The item that a picture is part of, with the names of its files in the picture's folder."""
    return photos_in(picture.parent).get(picture.name, Photo([picture.name]))


def photos_in(folder: Path) -> dict[str, Photo]:
    """Return the items in one folder, by the name of each of their pictures."""
    try:
        with os.scandir(folder) as entries:
            names = [each.name for each in entries if not reason_to_skip(each) and each.is_file()]
    except OSError:
        names = []
    return {name: photo for photo in group(names) for name in photo.pictures}


def _split(path: str) -> tuple[str, str]:
    """Return the path without its suffix, and the suffix, in a form that ignores letter case."""
    return os.path.splitext(normalize("NFC", path).lower())  # noqa: PTH122 (far faster)


def _is_spelled_alike(photo: Photo, path: str) -> bool:
    return any(path.startswith(name.rpartition(".")[0]) for name in photo.pictures)
