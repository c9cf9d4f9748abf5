"""Pictures that a sidecar turns, that have small flaws, or that use few of their bits."""

import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from photo_files import exif, packet, picture, write
from PIL import Image, ImageOps, PngImagePlugin

import topicgrove as tg
from topicgrove.features.extract import describe_files
from topicgrove.features.pictures import decode
from topicgrove.features.previews import load_pixels
from topicgrove.readers.locations import UnreadablePictureError
from topicgrove.storage.cache import DiskCache

AREA = (1, 1_000_000)
RAMP = np.tile(np.linspace(0, 1, 300), (200, 1))


def cornered():
    image = Image.new("RGB", (64, 32), "blue")
    image.paste("red", (0, 0, 16, 16))
    return image


def turn(orientation):
    return packet(attributes=f'tiff:Orientation="{orientation}"')


def red_corner(pixels):
    return ["top left", "top right", "bottom left", "bottom right"][
        pixels[[2, 2, -3, -3], [2, -3, 2, -3], 0].argmax()
    ]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "heic"])
@pytest.mark.parametrize("own", [1, 6, 7])
def test_a_sidecars_orientation_replaces_the_files(suffix, own):
    content = picture(suffix, cornered(), exif=exif({0x0112: own}))
    for orientation in range(1, 9):
        reference = cornered()
        reference.getexif()[0x0112] = orientation
        expected = np.asarray(ImageOps.exif_transpose(reference))
        pixels = decode(io.BytesIO(content), AREA, orientation)
        assert (pixels.shape, red_corner(pixels)) == (expected.shape, red_corner(expected))


@pytest.mark.parametrize(
    ("files", "corner"),
    [
        ({"a.jpg.xmp": turn(6)}, "top right"),
        ({"a.XMP": packet(body="<tiff:Orientation>8</tiff:Orientation>")}, "bottom left"),
        ({"a.jpg.xmp": turn(3), "a.xmp": turn(6)}, "bottom right"),
        ({"a.jpg.xmp": turn(0)}, "top left"),
        ({"a.dng": None, "a.xmp": turn(6)}, "top left"),
    ],
)
def test_thumbnails_follow_the_sidecar(tmp_path, files, corner):
    items = tg.read(write(tmp_path, {"a.jpg": picture(image=cornered()), **files}))
    assert red_corner(load_pixels(items, 0, 10_000)) == corner


def test_a_loaded_model_turns_its_pictures(tmp_path):
    words = [["sky", "sea"], ["sea", "sand"], ["sand", "sky"]] * 3
    files = {f"{at}.jpg": picture(image=cornered(), xmp=packet(w)) for at, w in enumerate(words)}
    items = tg.read(write(tmp_path / "photos", files | {"0.xmp": turn(6)}))
    tg.LSI(2).fit(items).save(tmp_path / "model")
    loaded = tg.load(tmp_path / "model").items_
    assert red_corner(load_pixels(loaded, 0, 10_000)) == "top right"


def test_the_cache_tells_orientations_apart(tmp_path):
    class Corners:
        key, area, row_type = "corners", AREA, np.dtype((np.uint8, 3))

        def describe(self, pictures):
            return [pixels[[2, 2], [2, -3]] for pixels in pictures]

    def reddest():
        options = {"cache": DiskCache.from_environment(), "n_jobs": 1, "advance": int}
        found = describe_files([tmp_path / "a.png"], [Corners()], list, pytest.fail, **options)
        return found[0][0][:, 0].argmax()

    write(tmp_path, {"a.png": picture("png", cornered())})
    assert reddest() == 0
    write(tmp_path, {"a.xmp": turn(6)})
    assert reddest() == 1


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_needs_no_end_marker(progressive):
    whole = picture(image=Image.effect_noise((320, 240), 50), progressive=progressive)
    expected = decode(io.BytesIO(whole), AREA)
    np.testing.assert_array_equal(decode(io.BytesIO(whole[:-2]), AREA), expected)
    assert decode(io.BytesIO(whole[:-200]), AREA).shape == expected.shape


def test_a_quarter_of_a_jpeg_may_not_be_missing():
    whole = picture(image=Image.effect_noise((320, 240), 50).convert("RGB"))
    with pytest.raises(UnreadablePictureError, match="cut short"):
        decode(io.BytesIO(whole[: len(whole) * 3 // 4]), AREA)


def test_a_pngs_profile_and_texts_cannot_spoil_it():
    text = PngImagePlugin.PngInfo()
    text.add_text("workflow", "x" * 2_000_000, zip=True)
    plain = picture("png", cornered())
    bad_sum = struct.pack(">I4s3sI", 3, b"tEXt", b"a\0b", zlib.crc32(b"other"))
    for content in (
        picture("png", cornered(), icc_profile=bytes(2_000_000)),
        picture("png", cornered(), pnginfo=text),
        plain[:33] + bad_sum + plain[33:],
    ):
        np.testing.assert_array_equal(decode(io.BytesIO(content), AREA), cornered())


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("fields", [{}, {271: "Scanner", 272: "Flatbed"}])
def test_deep_greys_have_their_full_range(bits, fields):
    image = Image.fromarray((RAMP * (2**bits - 1)).round().astype(np.uint16))
    pixels = decode(io.BytesIO(picture("tif", image, tiffinfo=fields)), AREA)
    np.testing.assert_allclose(pixels[..., 0], RAMP * 255, atol=1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colours_have_their_full_range(suffix, bits):
    values = np.dstack([RAMP * (2**bits - 1)] * 3).astype(np.uint16)
    pixels = decode(io.BytesIO(cv2.imencode(suffix, values)[1].tobytes()), AREA)
    np.testing.assert_allclose(pixels[..., 0], RAMP * 255, atol=17)


def test_signed_values_keep_their_dark_half():
    image = Image.fromarray((RAMP * 2000 - 1000).astype(np.float32))
    pixels = decode(io.BytesIO(picture("tif", image)), AREA)
    np.testing.assert_allclose(pixels[..., 0], RAMP * 255, atol=1)
