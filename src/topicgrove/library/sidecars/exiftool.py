"""Edits of photos' own metadata, as an argument file for `exiftool -@`.

Inside photos the marks go into `dc:relation`, since ExifTool needs a configuration to write another
namespace.
"""

from collections.abc import Iterable
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.library.sidecars.packet_edits import Edit
from topicgrove.readers.photos.xmp import (
    ADDED,
    DIGIKAM,
    LIGHTROOM,
    RELATION,
    RELATION_MARK,
    SUBJECT,
)
from topicgrove.storage.atomic import check_writable
from topicgrove.storage.paths import StrPath, resolved

HEADER = "# Written by topicgrove. It changes photos when you run: exiftool -@ THIS_FILE\n"

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".heic", ".heif", ".hif", ".avif"),
    *(".png", ".webp", ".tif", ".tiff", ".gif", ".dng"),
)
_TAGS = {
    SUBJECT: "XMP-dc:Subject",
    LIGHTROOM: "XMP-lr:HierarchicalSubject",
    DIGIKAM: "XMP-digiKam:TagsList",
    RELATION: "XMP-dc:Relation",
}
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})


def holds_xmp(picture: Path) -> bool:
    """Return whether its format keeps XMP inside, where a camera's RAW has a sidecar."""
    return picture.suffix.lower() in _SUFFIXES


def check_replaceable(path: StrPath) -> None:
    """A slip of the hand must not put the arguments in place of a photo, a table or a model."""
    check_writable(path)
    if resolved(path).exists():
        with resolved(path).open("rb") as file:
            if file.read(len(HEADER)) not in (b"", HEADER.encode()):
                raise InputError(
                    f"Cannot write {path}: it exists, and is no file that --exiftool wrote. "
                    "Give another name."
                )


def command(picture: Path, edits: Iterable[Edit]) -> str:
    """A value is removed before it is added, so that a second run repeats none.

    The path is absolute, so it cannot be taken for an option or a comment.
    """
    lines = []
    for edit in edits:
        add = {**edit.add, RELATION: [RELATION_MARK + mark for mark in edit.add.get(ADDED, ())]}
        for name, tag in _TAGS.items():
            lines += [f"-{tag}-={value}" for value in edit.remove.get(name, ())]
            lines += [f"-{tag}{sign}={value}" for value in add.get(name, ()) for sign in "-+"]
    lines += ["-charset", "filename=utf8", str(picture), "-execute"]
    return "".join(f"{_argument(line)}\n" for line in lines)


def _argument(text: str) -> str:
    if "\n" not in text and "\r" not in text:
        return text
    if "$" in text or "@" in text:  # ExifTool 12.57 puts a backslash before these in a C string.
        raise InputError(
            f"An argument file for ExifTool cannot hold {text!r:.200}, which has both a line "
            "break and $ or @. Rename it."
        )
    return f"#[CSTR]{text.translate(_ESCAPES)}"
