import io
import os

import numpy as np
import pytest
from photo_files import dng, exif, open_picture, picture
from PIL import Image, JpegImagePlugin

from topicgrove.features import pictures
from topicgrove.features.pictures import decode
from topicgrove.readers.locations import UnreadablePictureError
from topicgrove.readers.photos import heif

AREA = (100, 10_000)


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file


@pytest.mark.parametrize(
    ("mode", "value", "format", "expected"),
    [
        ("RGB", (200, 30, 30), "WEBP", (200, 30, 30)),
        ("RGB", (200, 30, 30), "GIF", (200, 30, 30)),
        ("RGB", (200, 30, 30), "BMP", (200, 30, 30)),
        ("L", 90, "JPEG", (90, 90, 90)),
        ("1", 1, "PNG", (255, 255, 255)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("I;16", 100 * 257, "PNG", (100, 100, 100)),
        ("I;16B", 100 * 257, "TIFF", (100, 100, 100)),
        ("F", 0.4, "TIFF", (102, 102, 102)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("LA", (0, 128), "PNG", (127, 127, 127)),
    ],
)
def test_every_kind_of_pixel_becomes_rgb(mode, value, format, expected):
    pixels = decode(encoded(Image.new(mode, (40, 20), value), format), AREA)
    assert (pixels.shape, pixels.dtype) == ((20, 40, 3), np.uint8)
    assert pixels[10, 20].tolist() == pytest.approx(expected, abs=3)


def test_a_transparent_palette_entry_is_white():
    assert decode(encoded(Image.new("P", (20, 20)), "PNG", transparency=0), AREA).min() == 255


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_exif_rotation_is_undone(format):
    image = Image.new("L", (400, 200))
    image.paste(255, (0, 0, 200, 200))
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise, which brings the left side to the top.
    pixels = decode(encoded(image, format, exif=exif), AREA)
    assert pixels.shape == (141, 71, 3)
    assert pixels[:60].min() > 240
    assert pixels[-60:].max() < 15


@pytest.mark.parametrize(
    ("size", "shape"), [((1, 1), (10, 10)), ((800, 200), (50, 200)), ((60_000, 1), (1, 10_000))]
)
def test_pictures_are_scaled_into_the_area(size, shape):
    assert decode(encoded(Image.new("L", size), "PNG"), AREA).shape[:2] == shape


def test_a_big_jpeg_is_decoded_at_reduced_size(monkeypatch):
    file = encoded(Image.new("RGB", (2400, 1600)), "JPEG")
    sizes = set()
    load = JpegImagePlugin.JpegImageFile.load
    monkeypatch.setattr(
        JpegImagePlugin.JpegImageFile, "load", lambda image: sizes.add(image.size) or load(image)
    )
    decode(file, AREA)
    assert sizes == {(300, 200)}


@pytest.mark.parametrize(("format", "limit"), [("PNG", "MAX_PIXELS"), ("JPEG", "MAX_JPEG_PIXELS")])
def test_the_pixel_limit_is_stated(monkeypatch, format, limit):
    monkeypatch.setattr(pictures, limit, 1000)
    with pytest.raises(UnreadablePictureError, match="40 × 30 is over the limit of 1,000 pixels"):
        decode(encoded(Image.new("L", (40, 30)), format), AREA)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_cut_file_is_damaged(format):
    content = encoded(Image.effect_noise((64, 64), 50), format).getvalue()
    with pytest.raises(UnreadablePictureError, match="damaged"):
        decode(io.BytesIO(content[: len(content) // 2]), AREA)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(UnreadablePictureError, match="not a file"):
        open_picture(tmp_path / "pipe.jpg")


def half_white():
    image = Image.new("RGB", (400, 200))
    image.paste("white", (0, 0, 200, 200))
    return image


@pytest.mark.parametrize(
    ("mode", "value", "expected"),
    [
        ("RGB", (200, 30, 30), (200, 30, 30)),
        ("L", 90, (90, 90, 90)),
        ("I;16", 100 * 257, (100, 100, 100)),
        ("RGBA", (0, 0, 0, 0), (255, 255, 255)),
    ],
)
@pytest.mark.parametrize("library", heif.LIBRARIES)
def test_every_kind_of_heic_becomes_rgb(mode, value, expected, library, monkeypatch):
    pytest.importorskip(library)
    monkeypatch.setattr(heif, "LIBRARIES", [library])
    pixels = decode(io.BytesIO(picture("heic", Image.new(mode, (40, 20), value))), AREA)
    assert (pixels.shape, pixels.dtype) == ((20, 40, 3), np.uint8)
    assert pixels[10, 20].tolist() == pytest.approx(expected, abs=3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: picture("heic", half_white(), exif=exif({0x0112: 6})),
        lambda: picture("webp", half_white(), exif=exif({0x0112: 6})),
        lambda: dng(picture("jpg", half_white()), orientation=6),
        lambda: dng(picture("jpg", half_white(), exif=exif({0x0112: 6})), orientation=6),
        lambda: picture("tif", half_white(), exif=exif({0x0112: 6, 0x010F: "NIKON"})),
    ],
    ids=["heic", "webp", "raw", "raw and its preview", "a camera's tiff"],
)
def test_a_photo_is_turned_upright_once(make):
    pixels = decode(io.BytesIO(make()), AREA)
    assert pixels.shape == (141, 71, 3)
    assert pixels[:60].min() > 240
    assert pixels[-60:].max() < 15


def test_a_raw_without_a_preview_is_named_as_such():
    with pytest.raises(UnreadablePictureError, match="no preview"):
        decode(io.BytesIO(dng(None)), AREA)


@pytest.mark.parametrize(("suffix", "limit"), [("heic", "MAX_PIXELS"), ("dng", "MAX_JPEG_PIXELS")])
def test_the_pixel_limit_comes_before_decoding(monkeypatch, suffix, limit):
    file = io.BytesIO(picture(suffix))
    monkeypatch.setattr(pictures, limit, 100)
    monkeypatch.setattr(pictures, "render", None)
    with pytest.raises(UnreadablePictureError, match="32 × 16 is over the limit of 100 pixels"):
        decode(file, AREA)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("suffix", ["heic", "dng"])
def test_a_mutated_photo_is_decoded_or_refused(suffix):
    rng, sound, refused = np.random.default_rng(0), np.frombuffer(picture(suffix), np.uint8), 0
    for _ in range(40):
        data = sound.copy()
        data[-rng.integers(1, min(len(data), 1000), 4)] = rng.integers(256, size=4)
        try:
            assert decode(io.BytesIO(data.tobytes()), AREA).shape[2] == 3
        except UnreadablePictureError:
            refused += 1
    assert 0 < refused < 40


def test_heic_without_a_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(heif, "LIBRARIES", [])
    with pytest.raises(UnreadablePictureError, match=r"\[heic\]"):
        decode(io.BytesIO(picture("heic")), AREA)
