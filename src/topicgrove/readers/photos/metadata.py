"""What the files of one item say of it, in whichever places its owner's programs wrote."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import decode_text
from topicgrove.readers.photos import exif
from topicgrove.readers.photos.containers import Blocks, read_blocks
from topicgrove.readers.photos.exif import DamagedError
from topicgrove.readers.photos.files import Photo
from topicgrove.readers.photos.iptc import read_iptc, undeclared
from topicgrove.readers.photos.xmp import Levels, key_of, levels_of, merged, read_xmp
from topicgrove.readers.words.tags import tag_of

SIDECARS, XMP, IPTC, WINDOWS = PLACES = ("sidecars", "XMP", "IPTC", "XPKeywords")

_LONGEST_IPTC_KEYWORD = 64  # In bytes. Programs cut longer ones, and keep them whole in XMP.
_TIME = re.compile(r"(\d{4})(?:[-:/](\d\d)(?:[-:/](\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?)?)?")
_BOILERPLATE = re.compile(
    r"(\w+ ){0,3}digital (still )?camera|sony dsc|samsung( csc| camera pictures)?|dcim[\\/\d].*"
    r"|<.*(digimax|samsung|kenox|vluu).*>|exif_jpeg_\w+|(created|processed) with .*|lead tech.*"
    r"|default|untitled|picture|image|camera|screenshot|my beautiful picture|[\W\d_]*"
    r"|(dav|sdr|cof|mde|ptr|rpt|bty|dig|hdr|nor|oznor|rhdr|smart|edf|fbt|btf|ptfbty)"
    r"|_?(img|dscn?|dscf|dji|pxl|p)[_-]?\d[\d_]*|\S+\.(jpe?g|heic|png|tiff?|dng)",
    re.IGNORECASE,
)


@dataclass
class Metadata:
    """Each list has the entry that is to be trusted most first."""

    found: dict[str, list[Levels]] = field(default_factory=dict)  # The keywords, by their place.
    suggested: set[str] = field(default_factory=set)
    captions: list[str] = field(default_factory=list)
    times: list[tuple[int, str]] = field(default_factory=list)  # With a rank.
    texts: list[str] = field(default_factory=list)  # Of the .txt files.
    problems: dict[str, str] = field(default_factory=dict)  # A message for each broken file.

    def own(self, place: str) -> list[Levels]:
        """The keywords in one place, less any copies of topicgrove's suggestions."""
        keywords = self.found.get(place, [])
        return [levels for levels in keywords if tag_of(levels[-1]) not in self.suggested]

    def keywords(self) -> tuple[Levels, ...]:
        return merged(levels for place in PLACES for levels in self.own(place))

    def caption(self) -> str | None:
        """Programs copy a caption to every place, so one counts."""
        for caption in self.captions:
            lines = dict.fromkeys(line.strip() for line in caption.splitlines())
            if kept := [line for line in lines if not _BOILERPLATE.fullmatch(line)]:
                return "\n".join(kept)
        return None

    def time(self) -> str | None:
        ranked = sorted(self.times, key=lambda entry: entry[0])
        return next(filter(None, (_iso(time) for _, time in ranked)), None)


def read_metadata(root: Path, photo: Photo, encoding: str | None) -> Metadata:
    """A file that cannot be read becomes one of the `problems`."""
    known = Metadata()
    for name in (*photo.sidecars, *photo.pictures, *photo.texts):
        try:
            with (root / name).open("rb") as file:
                if name in photo.pictures:
                    _add_blocks(known, read_blocks(file), name, encoding)
                    continue
                size = file.seek(0, 2)
                file.seek(0)
                data = exif.take(file, size)
            if name in photo.sidecars:
                _add_xmp(known, SIDECARS, data, name)
            elif text := decode_text(data, name, encoding).strip():
                known.texts.append(text)
        except InputError as error:
            known.problems[name] = str(error)
        except (OSError, DamagedError) as error:
            reason = getattr(error, "strerror", None) or error
            known.problems[name] = f"Cannot read {name}: {reason}. Copy or save it again."
    return known


def _add_blocks(known: Metadata, blocks: Blocks, name: str, encoding: str | None) -> None:
    for packet in blocks.xmp:
        _add_xmp(known, XMP, packet, name)
    for block in blocks.iptc:
        try:
            iptc = read_iptc(block, encoding)
        except DamagedError as error:
            blocks.problem = str(error)
            continue
        _add_plain(known, IPTC, (word for word in iptc.keywords if not _is_cut(word, known)))
        known.captions.append(iptc.caption)

    def narrow(tag: int) -> str:
        return undeclared(blocks.fields.get(tag, b""), encoding)

    def wide(tag: int) -> str:
        return blocks.fields.get(tag, b"").decode("utf-16-le", "ignore").partition("\0")[0]

    _add_plain(known, WINDOWS, wide(exif.XP_KEYWORDS).split(";"))
    title = wide(exif.XP_TITLE) or narrow(exif.DESCRIPTION)  # Windows writes a title to both.
    known.captions.append(f"{title}\n{wide(exif.XP_COMMENT)}")
    known.times += [(0, narrow(exif.TAKEN)), (2, narrow(exif.DIGITISED))]
    known.times.append((3, narrow(exif.MODIFIED)))
    if blocks.problem:
        raise DamagedError(blocks.problem)


def _add_xmp(known: Metadata, place: str, packet: bytes, name: str) -> None:
    if not packet.strip(b"\0 \t\r\n"):
        return
    try:
        xmp = read_xmp(packet, name)
    except InputError as error:
        known.problems[name] = str(error)
        return
    known.found.setdefault(place, []).extend(xmp.keywords)
    known.suggested |= xmp.suggested
    known.captions.append(xmp.caption or "")
    known.times.append((1, xmp.time or ""))


def _add_plain(known: Metadata, place: str, words: Iterable[str]) -> None:
    keywords = [levels for word in words if (levels := levels_of(word, "|"))]
    known.found.setdefault(place, []).extend(
        levels for levels in keywords if not key_of(levels).startswith("darktable|")
    )


def _is_cut(word: str, known: Metadata) -> bool:
    if len(word.encode(errors="replace")) < _LONGEST_IPTC_KEYWORD - 3:
        return False
    whole = (*known.found.get(SIDECARS, ()), *known.found.get(XMP, ()))
    texts = (text for levels in whole for text in (*levels, "|".join(levels)))
    return any(text != word and text.startswith(word) for text in texts)


def _iso(time: str) -> str | None:
    """The local time, as exact as it was given. Cameras with no clock write zeros or blanks."""
    if not (match := _TIME.match(time.strip())):
        return None
    year, month, day, clock = match.groups()
    try:
        datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}T{clock or '00:00'}")
    except ValueError:
        return None
    return "-".join(filter(None, (year, month, day))) + (f"T{clock}" if clock else "")
