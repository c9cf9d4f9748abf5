"""Collect what the files of one item say of it, from wherever its owner's programs wrote."""

import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from topicgrove.data.locations import Location
from topicgrove.errors import InputError
from topicgrove.readers.coordinates import location_of
from topicgrove.readers.files.lines import decode_text
from topicgrove.readers.photos import iptc
from topicgrove.readers.photos.containers import Blocks, read_blocks, take
from topicgrove.readers.photos.files import Photo
from topicgrove.readers.photos.keywords import Levels, key_of, merged, split_keywords, tags_of
from topicgrove.readers.photos.precedence import PRECEDENCE, first_location
from topicgrove.readers.photos.xmp import read_xmp
from topicgrove.readers.words.tags import tag_of
from topicgrove.storage.inputs import record

PLACES = [*PRECEDENCE["keywords"].split(), PRECEDENCE["people"]]

_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CUT_IPTC_KEYWORD = 61  # In bytes. Programs cut keywords at 64, and keep them whole in XMP.


class Metadata:
    """Reads one item's files. One that cannot be read becomes one of the `problems`."""

    def __init__(self, root: Path, photo: Photo, encoding: str | None = None) -> None:
        self.found: dict[str, list[Levels]] = defaultdict(list)  # The keywords, by their place.
        self.fields: dict[str, list[str]] = defaultdict(list)  # By the names in PRECEDENCE.
        self.locations: dict[str, list[Location | None]] = defaultdict(list)  # Likewise.
        self.suggested: set[str] = set()
        self.texts: list[str] = []  # Of the .txt files.
        self.problems: dict[str, str] = {}
        self.broken: str | None = None  # The item's picture, if it is itself damaged.
        self.is_western = False  # Whether a field that is not Unicode was taken for Windows-1252.
        self._encoding = encoding
        for name in (*photo.sidecars, *photo.pictures, *photo.records, *photo.texts):
            try:
                is_named = name in photo.pictures or name in photo.sidecars
                with (root / name if is_named else record(root / name)).open("rb") as file:
                    self._add_file(file, name, photo)
            except InputError as error:
                self.problems[name] = str(error)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", None) or error
                self.problems[name] = f"Cannot read {name}: {reason}. Copy or save it again."
        self.original = photo.original and Metadata(root, photo.original, encoding)
        self.found["originals"] += self.original.keywords() if self.original else ()

    def own(self, place: str) -> list[Levels]:
        """Return the keywords in one place, less any copies of topicgrove's suggestions."""
        ours = () if place == "faces" else self.suggested
        return [levels for levels in self.found[place] if tag_of(levels[-1]) not in ours]

    def keywords(self) -> tuple[Levels, ...]:
        return merged(levels for place in PLACES for levels in self.own(place))

    def get(self, pick: Callable[[dict[str, list[str]]], str | None]) -> str | None:
        """Return the field that `pick` chooses, or else that of an edited copy's original."""
        return pick(self.fields) or (self.original.get(pick) if self.original else None)

    def location(self) -> Location | None:
        """Return the photo's own location, or else that of an edited copy's original."""
        places = PRECEDENCE["location"].split() if self.locations else ()
        own = first_location(each for place in places for each in self.locations.get(place, ()))
        return own or (self.original.location() if self.original else None)

    def _add_file(self, file: BinaryIO, name: str, photo: Photo) -> None:
        if name in photo.pictures:
            with warnings.catch_warnings(action="ignore"):  # Pillow's remarks on odd metadata.
                blocks = read_blocks(file)
            self.broken = name if blocks.broken and name == photo.pictures[0] else self.broken
            return self._add_blocks(blocks, name)
        data = take(file, os.fstat(file.fileno()).st_size)
        if name in photo.sidecars:
            self._add_xmp("sidecar", "sidecars", data, name)
        elif name in photo.texts:
            self.texts += filter(None, [decode_text(data, name, self._encoding).strip()])
        elif b'"photoTakenTime"' in data or ".supp" in name:  # Else it is another program's JSON.
            try:
                self._add_takeout(json.loads(data))
            except (TypeError, AttributeError, OverflowError, RecursionError):
                raise ValueError("it is not laid out as Google Takeout's JSON is") from None

    def _add_blocks(self, blocks: Blocks, name: str) -> None:
        for packet in blocks.xmp:
            self._add_xmp("xmp", "XMP", packet, name)
        self.locations["file"].append(location_of(*blocks.position))
        resources = blocks.fields.pop("ImageResources", b"")
        records = [blocks.fields.pop("IPTCNAA", b""), iptc.resource(resources)]
        for tag, value in blocks.fields.items():
            text = self._field_text(tag, value)
            if tag in ("XPKeywords", "keywords"):
                self._add_keywords("PNG" if tag == "keywords" else tag, [text])
            self.fields[f"file:{tag.replace(' ', '-')}"].append(text)
        for data in filter(None, records):
            values, codec = iptc.read_iptc(iptc.resource(data) or data)
            texts = {tag: [self._text(v, codec) for v in each] for tag, each in values.items()}
            self._add_keywords("IPTC", texts.pop("Keywords", []))
            names = [texts.pop(tag, [""])[0] for tag in iptc.PLACE.values()]
            for place in ("iptc", "newer-iptc")[: 1 + iptc.is_newer(data, resources)]:
                self.locations[place].append(location_of(None, None, *names))
                for tag, each in texts.items():
                    clock = texts.get(tag.replace("Date", "Time"), [])[:1] if "Date" in tag else []
                    self.fields[f"{place}:{tag}"].append(" ".join(each + clock))
        if blocks.problem:
            raise ValueError(blocks.problem)

    def _add_xmp(self, prefix: str, place: str, packet: bytes, name: str) -> None:
        if not packet.strip(b"\0 \t\r\n"):
            return
        try:
            xmp = read_xmp(packet, name)
        except InputError as error:
            self.problems[name] = str(error)
            return
        self.found[place] += xmp.keywords
        self.found["faces"] += xmp.people
        self.locations[prefix] += xmp.locations
        self.suggested |= xmp.suggested
        for tag, text in xmp.fields.items():
            self.fields[f"{prefix}:{tag}"].append(text)

    def _add_takeout(self, record: Any) -> None:
        """Google's `title` is only the file's name."""
        if seconds := int(record.get("photoTakenTime", {}).get("timestamp") or 0):
            time = datetime(1970, 1, 1) + timedelta(seconds=seconds)
            self.fields["takeout:photoTakenTime"].append(time.isoformat())
        self.fields["takeout:description"].append(str(record.get("description") or ""))
        self.found["faces"] += [(str(p["name"]),) for p in record.get("people", ()) if "name" in p]
        for point in (record.get("geoData") or {}, record.get("geoDataExif") or {}):
            self.locations["takeout"] += [
                location_of(point.get("latitude"), point.get("longitude"))
            ]

    def _add_keywords(self, place: str, words: list[str]) -> None:
        known = [levels for each in self.found.values() for levels in each]
        whole = tags_of(known) | self.suggested
        full = {*whole, *map(key_of, known)}

        def is_cut(word: str) -> bool:
            end = tag_of(re.split("[,;]", word)[-1])
            starts = any(text.startswith((end, tag_of(word))) for text in full)
            return starts and not full & {end, tag_of(word)}

        if place == "IPTC":
            words = [w for w in words if len(w.encode()) < _CUT_IPTC_KEYWORD or not is_cut(w)]
        keywords = split_keywords(words, whole)
        self.found[place] += [k for k in keywords if not key_of(k).startswith("darktable|")]

    def _field_text(self, tag: str, value: bytes) -> str:
        if tag == "UserComment" and value.startswith(b"UNICODE"):
            # Programs ignore the file's byte order. The high bytes are the ones that vary less.
            body = value[8:].rstrip(b"\0")
            even, odd = ((-side.count(0), len({*side})) for side in (body[::2], body[1::2]))
            order = "utf-16-be" if even < odd else "utf-16-le"
            return self._text(value[8:], "utf-16" if value[8:10] in _BYTE_ORDER_MARKS else order)
        if tag in ("UserComment", "comment"):  # Cameras keep binary data there.
            has_code = tag == "UserComment" and value.startswith((b"ASCII", b"\0"))
            value = value[8 * has_code :].rstrip(b"\0 ")
            return "" if min(value, default=0) < ord("\t") else self._text(value)
        is_text = tag not in ("Orientation", "Make", "DNGVersion")
        return self._text(value, "utf-16-le" if tag.startswith("XP") else None) if is_text else ""

    def _text(self, value: bytes, codec: str | None = None) -> str:
        """A field is too short to detect its encoding: it is UTF-8, --encoding or Western."""
        if codec:  # A field that was cut to its limit may end within a character.
            return value.decode(codec, "ignore").partition("\0")[0]
        for encoding in ("utf-8", self._encoding, "cp1252", "latin-1"):
            with suppress(InputError):
                if encoding and not encoding.startswith(("utf-16", "utf-32")):
                    return decode_text(value.partition(b"\0")[0], "a field", encoding)
            self.is_western = self._encoding is None
        return ""
