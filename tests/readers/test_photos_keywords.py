"""Keywords, captions and times, in each place and format that holds them."""

import io
import random
import shutil
import struct
import subprocess
import warnings
import zlib

import pytest
from photo_files import exif, iptc, jpeg_with, packet, picture, segment, tags, write
from PIL import Image, features

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.photos import containers

pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")

WITH_XMP = ["jpg", "png", "webp", "tif", "heic", "dng", *["avif"] * features.check("avif")]
WITH_IPTC = ["jpg", "png", "tif", "dng"]
XMP_HEAD = b"http://ns.adobe.com/xap/1.0/\0"


def box(kind, data):
    return struct.pack(">I4s", len(data) + 8, kind) + data


def cr3(taken, xmp):
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
    canon += box(b"CMT2", exif({0x9003: taken})[6:])
    return (
        box(b"ftyp", b"crx \0\0\0\1crx isom")
        + box(b"moov", box(b"uuid", canon) + box(b"mvhd", bytes(100)))
        + box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp)
        + box(b"mdat", bytes(50))
    )


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_what_exiftool_writes_is_read(tmp_path):
    places = {
        "subject": (["-XMP-dc:Subject=Café", "-XMP-dc:Subject=猫 A"], [*WITH_XMP, "gif", "xmp"]),
        "lightroom": (["-XMP-lr:HierarchicalSubject=Café|猫 A"], [*WITH_XMP, "gif", "xmp"]),
        "digikam": (["-XMP-digiKam:TagsList=Café/猫 A"], [*WITH_XMP, "gif", "xmp"]),
        "extended": (["-XMP-dc:Subject=Café", "-XMP-dc:Subject=猫 A" + " " * 70_000], ["jpg"]),
        "windows": (["-XPKeywords=Café;猫 A"], WITH_XMP),
        "iptc": (
            ["-CodedCharacterSet=UTF8", "-IPTC:Keywords=Café", "-IPTC:Keywords=猫 A"],
            WITH_IPTC,
        ),
        "latin": (["-IPTC:Keywords=Café", "-IPTC:Caption-Abstract=Über"], WITH_IPTC),
        "time": (["-DateTimeOriginal=2024:05:31 12:30:05", "-ImageDescription=Über"], WITH_XMP),
    }
    plain = {suffix: picture(suffix) for suffix in (*WITH_XMP, "gif")}
    lines = []
    for place, (arguments, suffixes) in places.items():
        for suffix in suffixes:
            shown = "jpg" if suffix == "xmp" else suffix
            write(tmp_path, {f"{place}/{suffix}.{shown}": plain[shown]})
            lines += [*arguments, f"{place}/{suffix}.{suffix}", "-overwrite_original", "-execute"]
    script = "\n".join(lines).encode()
    subprocess.run(["exiftool", "-@", "-"], input=script, cwd=tmp_path, check=True)
    items = tg.read(tmp_path, encoding="cp1252")
    assert len(items) == sum(len(suffixes) for _, suffixes in places.values())
    words = tags(items, "text")
    for (name, found), place, time in zip(
        tags(items).items(), items.labels, items.times, strict=True
    ):
        assert found == {"latin": {"café"}, "time": set()}.get(place, {"café", "猫 a"}), name
        assert words[name] == ({"über"} if place in ("latin", "time") else set()), name
        assert time == ("2024-05-31T12:30:05" if place == "time" else None), name


@pytest.mark.parametrize("seed", range(3))
def test_a_generated_library_reads_back(tmp_path, seed):
    rng = random.Random(seed)
    paths = [("Places", "France", "Paris"), ("Places", "New York"), ("Tiere", "猫"), ("NA",)]
    paths += [("1984",), ("<b> & co",), ("a, b",), ("Cafe\u0301",)]
    expected = {}
    for at in range(25):
        chosen = paths if at == 0 else rng.sample(paths, rng.randrange(4))
        levels = [level for path in chosen for level in path]
        barred, leaves = ["|".join(path) for path in chosen], [path[-1] for path in chosen]
        xmp = rng.choice(
            [
                packet(levels, barred),
                packet(leaves, digikam=["/".join(path) for path in chosen]),
                packet([*levels, "darktable", "exported"], [*barred, "darktable|exported"]),
            ]
        )
        suffix = rng.choice([suffix for suffix in WITH_XMP if suffix != "avif"])
        stem = f"{rng.choice(['', '2024/05/', '2023-01-02 Trip/'])}{at}"
        name = f"{stem}.{rng.choice([suffix, suffix.upper()])}"
        if rng.random() < 0.5:
            write(tmp_path, {name: picture(suffix, xmp=xmp)})
        else:
            write(tmp_path, {name: None, f"{rng.choice([stem, name])}.xmp": xmp})
        expected[name] = {level.lower().replace("e\u0301", "é") for level in levels}
    items = tg.read(tmp_path)
    assert tags(items) == expected
    assert items.modes["tags"].counts.max() == 1
    assert (items.ids, items.labels) == (tuple(sorted(expected)), None)


def test_a_tag_keeps_its_commonest_path(tmp_path):
    paths = ["People|Paris", "Places|France|Paris", "Places|France|Paris", *["paris"] * 3]
    write(tmp_path, {f"{n}.jpg": picture(xmp=packet([], [path])) for n, path in enumerate(paths)})
    spellings = tg.read(tmp_path).spellings
    assert spellings["paris"] == ("Places", "France", "Paris")
    assert spellings["france"] == ("Places", "France")


@pytest.mark.parametrize(
    ("codec", "charset", "encoding", "word"),
    [
        ("utf-8", b"\x1b%G", None, "море"),
        ("utf-8", b"", None, "море"),
        ("cp1252", b"", "cp1252", "œuf"),
        ("cp1251", b"", "cp1251", "море"),
        ("iso8859-5", b"\x1b-L", None, "море"),
    ],
)
def test_iptc_character_sets(tmp_path, codec, charset, encoding, word):
    write(tmp_path, {"a.jpg": jpeg_with(iptc(word.encode(codec), charset=charset))})
    assert tags(tg.read(tmp_path, encoding=encoding)) == {"a.jpg": {word}}


def test_iptc_that_is_not_unicode_gets_one_line(tmp_path):
    write(tmp_path, dict.fromkeys(["a.jpg", "b.jpg"], jpeg_with(iptc("œuf".encode("cp1252")))))
    with pytest.warns(TopicgroveWarning, match=r"a\.jpg is not Unicode") as caught:
        assert tags(tg.read(tmp_path)) == {"a.jpg": {"œuf"}, "b.jpg": {"œuf"}}
    assert len(caught) == 1


def test_copies_in_iptc_add_nothing(tmp_path):
    long = "x" * 70
    copies = iptc(b"SKY", b"Guess", b"x" * 64, b"darktable|changed", b"own")
    sidecar = packet(["Sky", "Guess", long], added=["Guess"])
    items = tg.read(write(tmp_path, {"a.jpg": jpeg_with(copies), "a.xmp": sidecar}))
    assert tags(items) == {"a.jpg": {"sky", "own", long}}


def test_raws_that_are_no_tiffs(tmp_path):
    preview = picture(xmp=packet(["fuji"]), exif=exif({0x8769: {0x9003: "2020:01:02 03:04:05"}}))
    raf = b"FUJIFILMCCD-RAW ".ljust(84) + struct.pack(">II", 92, len(preview)) + preview
    files = {"a.cr3": cr3("2021:01:02 03:04:05", packet(["canon"])), "b.raf": raf}
    items = tg.read(write(tmp_path, files))
    assert tags(items) == {"a.cr3": {"canon"}, "b.raf": {"fuji"}}
    assert items.times == ("2021-01-02T03:04:05", "2020-01-02T03:04:05")


def test_a_big_tiff(tmp_path):
    write(tmp_path, {"a.tif": picture("tif", xmp=packet(["sky"]), big_tiff=True)})
    assert tags(tg.read(tmp_path)) == {"a.tif": {"sky"}}


def test_captions_come_once_and_without_boilerplate(tmp_path):
    noise = ["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "DCIM\\100GOPRO\\G.JPG", "IMG_0042", "  "]
    files = {f"{at}.jpg": picture(exif=exif({270: text})) for at, text in enumerate(noise)}
    files["new.jpg"] = picture(exif=exif({270: "Old words"}))
    files["new.xmp"] = packet(description=["My new digital camera on a desk"])
    files["old.jpg"] = picture(exif=exif({270: "Old words"}), xmp=packet(description=noise[:1]))
    snippets = tg.read(write(tmp_path, files)).snippets
    assert snippets == (*[None] * len(noise), "My new digital camera on a desk", "Old words")


def test_the_best_valid_time_is_taken(tmp_path):
    xmp = packet(attributes='e:DateTimeOriginal="2002-02-02T02:02:02.5+01:00"')
    edited = {306: "2003:03:03 03:03:03"}
    files = {
        "a.jpg": picture(exif=exif({0x8769: {0x9003: "2001:01:01 01:01:01"}, **edited}), xmp=xmp),
        "b.jpg": picture(exif=exif({0x8769: {0x9003: "0000:00:00 00:00:00"}, **edited}), xmp=xmp),
        "c.jpg": picture(exif=exif(edited)),
        "d.jpg": picture(exif=exif({306: "    :  :     :  :  "})),
    }
    times = tg.read(write(tmp_path, files)).times
    assert times == ("2001-01-01T01:01:01", "2002-02-02T02:02:02", "2003-03-03T03:03:03", None)


def test_broken_exif_does_not_hide_xmp(tmp_path):
    broken = segment(0xE1, b"Exif\0\0II*\0\xff\xff\0\0")
    write(tmp_path, {"a.jpg": jpeg_with(broken, segment(0xE1, XMP_HEAD + packet(["sky"])))})
    with pytest.warns(TopicgroveWarning, match=r"a\.jpg: damaged EXIF"):
        assert tags(tg.read(tmp_path)) == {"a.jpg": {"sky"}}


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_pixels_are_not_read(suffix):
    class Counted(io.BytesIO):
        total = 0

        def read(self, size=-1):
            self.total += len(data := super().read(size))
            return data

    file = Counted(picture(suffix, Image.effect_noise((300, 300), 80), xmp=packet(["sky"])))
    assert containers.read_blocks(file).xmp == [packet(["sky"])]
    assert file.total < 2000 < len(file.getvalue()) / 10


def test_packed_text_is_limited(monkeypatch):
    monkeypatch.setattr(containers, "MAX_BLOCK_BYTES", 1000)
    data = b"XML:com.adobe.xmp\0\0" + zlib.compress(bytes(600))
    chunk = struct.pack(">I4s", len(data), b"zTXt") + data + bytes(4)
    blocks = containers.read_blocks(io.BytesIO(b"\x89PNG\r\n\x1a\n" + chunk * 2))
    assert (len(blocks.xmp), blocks.problem) == (1, "a text chunk is damaged or over 1,000 bytes")


def test_mutated_files_give_a_result_or_our_error(tmp_path):
    rng, xmp = random.Random(0), packet(["sky"], ["a|b"], description=["Words"])
    fields = exif({270: "Words", 0x9C9E: "a;b".encode("utf-16-le"), 0x8769: {0x9003: "2001"}})
    sound = {suffix: picture(suffix, xmp=xmp, exif=fields) for suffix in ("png", "webp", "heic")}
    sound |= {suffix: picture(suffix, xmp=xmp) for suffix in ("tif", "dng")}
    sound["jpg"] = jpeg_with(segment(0xE1, fields), iptc(b"sky"), segment(0xE1, XMP_HEAD + xmp))
    sound |= {"cr3": cr3("2001", xmp), "xmp": xmp, "txt": "sky, café".encode()}
    sound["tiff"] = picture("tif", xmp=xmp, big_tiff=True)
    for suffix, content in sound.items():
        for at in range(30):
            data = bytearray(content)
            for _ in range(rng.randint(1, 4)):
                start = rng.randrange(min(len(data), rng.choice([100, 9999])))
                data[start : start + 1] = rng.choice([b"\xff", b"\0", rng.randbytes(1), b"\x80\0"])
            cut = rng.randrange(len(data)) if at % 5 == 0 else None
            write(tmp_path, {f"{suffix}/{at}.{suffix}": data[:cut]})
            if suffix in ("xmp", "txt"):
                write(tmp_path, {f"{suffix}/{at}.bmp": b"BM"})
    with warnings.catch_warnings(action="ignore", category=TopicgroveWarning):
        assert len(tg.read(tmp_path)) == 30 * len(sound)
    with pytest.raises(InputError, match="--strict"):
        tg.read(tmp_path / "jpg", strict=True)
