"""An item's thumbnail, picture and video, and pictures that are dropped on the page."""

import hashlib
import tempfile
from contextlib import closing
from io import BytesIO
from pathlib import Path

from PIL import Image, UnidentifiedImageError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.features.pictures import decode
from topicgrove.features.previews import load_preview
from topicgrove.queries.index import Index
from topicgrove.readers.locations import Pictures, UnreadablePictureError
from topicgrove.readers.photos.files import is_raw

_SHOWN_AS_THEY_ARE = ("JPEG", "PNG", "WEBP", "GIF")
_MOST_PIXELS, _MOST_BYTES = 40_000_000, 60_000_000
_VIDEO_TYPES = {".webm": "video/webm", ".mkv": "video/webm", ".ogv": "video/ogg"}
_VIDEO_TYPES |= {".mp3": "audio/mpeg", ".wav": "audio/wav", ".flac": "audio/flac"}
_VIDEO_TYPES |= dict.fromkeys([".ogg", ".oga", ".opus"], "audio/ogg")
_CACHED = {"Cache-Control": "private, max-age=600"}
_MISSING = "The file is missing, or cannot be read."


def thumbnail(items: Collection, row: int) -> Response:
    if (preview := load_preview(items, row)) is None:
        raise HTTPException(404, _MISSING)
    return Response(preview.jpeg, media_type="image/jpeg", headers=_CACHED)


def picture(items: Collection, row: int) -> Response:
    """Send a file as it is only if its content is a picture that every browser shows upright.
    Any other, such as a HEIC or a RAW, becomes a JPEG."""
    if not (name := items.pictures[row] if items.pictures else None):
        raise HTTPException(404, _MISSING)
    try:
        with closing(Pictures([items.root / name])) as files, files.open(0) as file:
            turn, content = files.orientation(0), file.read(_MOST_BYTES)
            if not (turn or is_raw(name) or file.read(1)) and (kind := _plain_type(content)):
                return Response(content, media_type=kind, headers=_CACHED)
            pixels = decode(file, (1, _MOST_PIXELS), turn)
    except (UnreadablePictureError, OSError):
        raise HTTPException(404, _MISSING) from None
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=90)
    return Response(jpeg.getvalue(), media_type="image/jpeg", headers=_CACHED)


def _plain_type(content: bytes) -> str | None:
    try:
        found = Image.open(BytesIO(content), formats=_SHOWN_AS_THEY_ARE).format
    except (UnidentifiedImageError, Image.DecompressionBombError, OSError):
        return None
    return f"image/{'jpeg' if found == 'MPO' else str(found).lower()}"


def video(items: Collection, row: int) -> Response:
    shot = items.shots and items.shots[row]
    if not shot or not (path := items.root / shot.video).is_file():
        raise HTTPException(404, _MISSING)
    return FileResponse(path, media_type=_VIDEO_TYPES.get(path.suffix.lower(), "video/mp4"))


def example(index: Index, content: bytes) -> tuple[str, Collection]:
    """Return a key for a dropped picture, and the picture in the model's modes."""
    if not index.items.picture_modes:
        raise InputError(
            "This model was fitted without reading pictures, so it cannot compare one."
        )
    try:
        decode(BytesIO(content), (1, 4096))
    except UnreadablePictureError as error:
        raise InputError(f"That file cannot be read: {error}. Drop a photo.") from None
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "picture").write_bytes(content)
        dropped = Collection(
            ("the picture",),
            {},
            ("picture",),
            root=Path(folder),
            options=index.items.options,
            cache=False,
        )
        return hashlib.sha256(content).hexdigest()[:16], index.featurise(dropped)
