"""Read digiKam's `digikam4.db`.

A root folder is a path, the mount points of a network share, or a path within a volume, which is
tried on each mounted disk. An undated photo gets no time, although digiKam shows its file's.
"""

import os
from collections import defaultdict
from pathlib import Path
from sqlite3 import Connection
from typing import Any
from urllib.parse import parse_qs

from topicgrove.errors import InputError
from topicgrove.readers.catalogues.database import is_sqlite, snapshot
from topicgrove.readers.catalogues.entries import Entry, catalogue_table, keyword_paths
from topicgrove.readers.coordinates import location_of
from topicgrove.readers.photos.keywords import Levels
from topicgrove.readers.table import Hints, Table

FILE = "digikam4.db"

_SETTINGS = "digikamrc"
_CURE = (
    f"Give digiKam's {FILE}, or Lightroom's .lrcat. If digiKam keeps its catalogue in MySQL or "
    "MariaDB, copy that to SQLite with its Database Migration, or give the folder of photos."
)
_COMMENTS = {1: "description", 2: "Headline", 3: "title"}  # By their type.
_PLACE = ("location", "city", "provinceState", "country")
_NOT_KEYWORDS = {"internalTag", "unknownPerson", "unconfirmedPerson", "ignoredPerson"}
# The status 1 is a visible file. For a photo without a date, digiKam notes the time of its file.
_IMAGES = """
    SELECT Images.id, albumRoot, relativePath || '/' || name, rating,
        CASE WHEN digitizationDate IS NULL
            AND abs(julianday(creationDate) - julianday(Images.modificationDate)) * 86400 < 1
        THEN NULL ELSE creationDate END,
        latitudeNumber, longitudeNumber
    FROM Images
    JOIN Albums ON Albums.id = album
    JOIN AlbumRoots ON AlbumRoots.id = albumRoot
    LEFT JOIN ImageInformation ON ImageInformation.imageid = Images.id
    LEFT JOIN ImagePositions ON ImagePositions.imageid = Images.id
    WHERE Images.status = 1
"""


def is_digikam(path: Path) -> bool:
    """Any other SQLite file and digiKam's settings are taken too, to be refused with a cure."""
    return (path.name.lower() in (FILE, _SETTINGS) and path.is_file()) or is_sqlite(path)


def read_digikam(source: Path, hints: Hints) -> Table:
    path = source / FILE if source.is_dir() else source
    if path.name == _SETTINGS or not path.is_file():
        raise InputError(f"{source} holds no catalogue. {_CURE}")
    with snapshot(path, "digiKam", "AlbumRoots", _CURE) as database:
        rows = database.execute("SELECT id, identifier, specificPath FROM AlbumRoots")
        roots = {root: _places(str(volume), str(within or "")) for root, volume, within in rows}
        keywords, people = _keywords(database)
        entries = _entries(database, keywords)
    return catalogue_table(path, roots, entries, people, hints)


def _keywords(database: Connection) -> tuple[dict[int, Levels], list[Levels]]:
    """Return the owner's keywords by id, and those that name a person."""
    rows = database.execute("SELECT id, pid, name FROM Tags")
    paths = keyword_paths({tag: (parent, name) for tag, parent, name in rows})
    properties = defaultdict(set)
    for tag, name in database.execute("SELECT tagid, property FROM TagProperties"):
        properties[tag].add(name)
    own = {
        tag: levels
        for tag, levels in paths.items()
        if levels[0] != "_Digikam_Internal_Tags_" and not properties[tag] & _NOT_KEYWORDS
    }
    return own, [levels for tag, levels in own.items() if "person" in properties[tag]]


def _entries(database: Connection, keywords: dict[int, Levels]) -> list[Entry]:
    tags, properties = defaultdict(list), {}
    texts: dict[int, dict[str, Any]] = defaultdict(dict)
    for image, tag in database.execute("SELECT imageid, tagid FROM ImageTags ORDER BY tagid"):
        if tag in keywords:
            tags[image].append(keywords[tag])
    query = "SELECT imageid, type, comment FROM ImageComments ORDER BY language = 'x-default', id"
    for image, kind, comment in database.execute(query):
        if comment and kind in _COMMENTS:
            texts[image][_COMMENTS[kind]] = comment
    query = "SELECT imageid, property, value FROM ImageProperties WHERE property IN (?, ?, ?, ?)"
    for image, name, value in database.execute(query, _PLACE):
        properties[image, name] = value
    return [
        Entry(
            root,
            str(path).lstrip("/"),
            tags[image],
            texts[image] | {"DateTimeOriginal": time, "Rating": None if rating == -1 else rating},
            location_of(north, east, *(properties.get((image, name)) for name in _PLACE)),
        )
        for image, root, path, rating, time, north, east in database.execute(_IMAGES)
    ]


def _places(identifier: str, within: str) -> list[str]:
    """Return the folders where a collection may be.

    Its identifier names a folder (`volumeid:?path=`), the places where a share is mounted
    (`networkshareid:?mountpath=`), or a volume (`volumeid:?uuid=`), which may be any mounted one.
    """
    query = parse_qs(identifier.partition("?")[2].replace("+", "%2B"))
    starts = query.get("path") or query.get("mountpath") or _mounts(query.get("uuid", [""])[0])
    folders = (start.replace("\\", "/").rstrip("/") + within.replace("\\", "/") for start in starts)
    return [folder.rstrip("/") or "/" for folder in folders]


def _mounts(uuid: str) -> list[str]:
    """Return all mount points. That of the volume is first, where the system tells which it is."""
    import psutil

    devices = {os.path.realpath(f"/dev/disk/by-uuid/{name}") for name in (uuid, uuid.upper())}
    mounts = psutil.disk_partitions()
    own = [mount.mountpoint for mount in mounts if os.path.realpath(mount.device) in devices]
    return [*own, "/", *(mount.mountpoint for mount in mounts)]
