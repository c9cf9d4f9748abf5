"""Read Lightroom Classic's `.lrcat`.

Adobe does not document the format, so this follows public descriptions of it.
"""

import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from topicgrove.errors import InputError
from topicgrove.readers.catalogues.database import snapshot
from topicgrove.readers.catalogues.entries import Entry, catalogue_table, keyword_paths
from topicgrove.readers.coordinates import location_of
from topicgrove.readers.files.paths import absolute
from topicgrove.readers.photos.keywords import Levels
from topicgrove.readers.photos.packet import MAX_XMP_BYTES, parse_packet
from topicgrove.readers.photos.xmp import DC
from topicgrove.readers.table import Hints, Table

_CURE = "Give the .lrcat file that Lightroom Classic shows in its Catalog Settings."
_ROOTS = "SELECT id_local, absolutePath, relativePathFromCatalog FROM AgLibraryRootFolder"
# A virtual copy has a master image.
_IMAGES = """
    SELECT photo.id_local, rootFolder, pathFromRoot || baseName || '.' || extension, captureTime,
        rating, caption, xmp, gpsLatitude, gpsLongitude,
        spot.value, city.value, state.value, country.value
    FROM Adobe_images photo
    JOIN AgLibraryFile file ON file.id_local = photo.rootFile
    JOIN AgLibraryFolder folder ON folder.id_local = file.folder
    JOIN AgLibraryRootFolder root ON root.id_local = folder.rootFolder
    LEFT JOIN AgLibraryIPTC texts ON texts.image = photo.id_local
    LEFT JOIN Adobe_AdditionalMetadata more ON more.image = photo.id_local
    LEFT JOIN AgHarvestedExifMetadata exif ON exif.image = photo.id_local
    LEFT JOIN AgHarvestedIptcMetadata iptc ON iptc.image = photo.id_local
    LEFT JOIN AgInternedIptcLocation spot ON spot.id_local = iptc.locationRef
    LEFT JOIN AgInternedIptcCity city ON city.id_local = iptc.cityRef
    LEFT JOIN AgInternedIptcState state ON state.id_local = iptc.stateRef
    LEFT JOIN AgInternedIptcCountry country ON country.id_local = iptc.countryRef
    WHERE photo.masterImage IS NULL
"""


def is_lightroom(path: Path) -> bool:
    return path.suffix.lower() == ".lrcat" and path.is_file()


def read_lightroom(source: Path, hints: Hints) -> Table:
    if source.is_dir():
        raise InputError(f"{source} is a folder. {_CURE}")
    with snapshot(source, "Lightroom", "Adobe_images", _CURE) as database:
        roots = {}
        for root, path, relative in database.execute(_ROOTS):
            beside = [str(absolute(source.parent / str(relative)))] if relative else []
            roots[root] = [str(path).replace("\\", "/"), *beside]
        rows = list(map(dict, database.execute("SELECT * FROM AgLibraryKeyword")))
        paths = keyword_paths({r["id_local"]: (r.get("parent"), r.get("name")) for r in rows})
        # Catalogues from before face recognition have no type of keyword.
        faces = {row["id_local"] for row in rows if row.get("keywordType") == "person"}
        entries = _entries(database, paths)
    return catalogue_table(source, roots, entries, (paths[t] for t in faces & {*paths}), hints)


def _entries(database: Connection, keywords: dict[int, Levels]) -> list[Entry]:
    tags = defaultdict(list)
    for image, tag in database.execute("SELECT image, tag FROM AgLibraryKeywordImage ORDER BY tag"):
        if tag in keywords:
            tags[image].append(keywords[tag])
    return [
        Entry(
            root,
            str(path),
            tags[image],
            {"title": _title(xmp), "description": text, "DateTimeOriginal": time, "Rating": rating},
            location_of(*place),
        )
        for image, root, path, time, rating, text, xmp, *place in database.execute(_IMAGES)
    ]


def _title(xmp: object) -> str | None:
    """The title is only in the photo's XMP, which is text, or four bytes of length and zlib."""
    with suppress(zlib.error, InputError):
        if isinstance(xmp, bytes):
            packet = zlib.decompressobj().decompress(xmp[4:], MAX_XMP_BYTES)
        else:
            packet = str(xmp).encode()
        if b":title" in packet:  # Most photos have none, and parsing is slow.
            return parse_packet(packet, "the catalogue").text(f"{DC}title")
    return None
