"""Each field of a photo is reconciled by itself, from wherever programs put it."""

import json
import shutil
import struct
import subprocess
from itertools import combinations
from xml.sax.saxutils import escape

import pytest
from photo_files import exif, iptc, jpeg_with, packet, picture, segment, tags, write
from PIL import PngImagePlugin

import topicgrove as tg
from topicgrove.errors import TopicgroveWarning
from topicgrove.library.sidecars.existing_tags import own_keywords

pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")

XMP_HEAD = b"http://ns.adobe.com/xap/1.0/\0"
TAKEN = exif({0x8769: {0x9003: "2000:01:01 00:00:07"}})
EDITED = segment(0xE1, exif({306: "2021:03:04 05:06:07"}))


def xmp(*lists, **rest):
    return segment(0xE1, XMP_HEAD + packet(*lists, **rest))


def comment(value):
    return picture(exif=exif({0x8769: {0x9286: value}}))


def png(**texts):
    info = PngImagePlugin.PngInfo()
    for key, text in texts.items():
        info.add_text(key.replace("_", " "), text, zip=key == "Title")
    return picture("png", pnginfo=info)


def read(folder, content, sidecar=None):
    return tg.read(write(folder, {"a.jpg": content} | ({"a.xmp": sidecar} if sidecar else {})))


@pytest.mark.parametrize(
    ("content", "sidecar", "expected"),
    [
        (picture(xmp=packet(description=["Boats"])), 'a:title="Quay"', "Quay Boats"),
        (jpeg_with(iptc(fields={5: b"Quay", 120: b"Old"})), 'a:description="Boats"', "Quay Boats"),
        (
            picture(exif=exif({270: "Boats"}), xmp=packet(attributes='a:title="Quay"')),
            "",
            "Quay Boats",
        ),
        (
            picture(exif=exif({270: "Caf? quay"}), xmp=packet(description=["Café quay"])),
            "",
            "Café quay",
        ),
        (jpeg_with(iptc(fields={105: b"Quay"})), "", "Quay"),
        (png(Title="Quay", Description="Boats", Software="Paint"), "", "Quay Boats"),
        (png(Comment="Лодки у причала"), "", "Лодки у причала"),
        (comment(b"ASCII\0\0\0Red boats  "), "", "Red boats"),
        (comment(bytes(8) + "Café quay".encode() + bytes(9)), "", "Café quay"),
        (comment(b"UNICODE\0" + "Red boats".encode("utf-16-be")), "", "Red boats"),
        (comment(b"UNICODE\0" + "Лодки".encode("utf-16-le") + bytes(9)), "", "Лодки"),
        (comment(b"UNICODE\0" + "港の船".encode("utf-16")), "", "港の船"),
        (comment(bytes(264)), "", None),
        (comment(b"\x01\x9a\xff\x02 binary data"), "", None),
        (comment(b"ASCII\0\0\0filter: 0; module: photo;"), "", None),
        (picture(comment="Red boats"), "", "Red boats"),
        (picture(comment="CREATOR: gd-jpeg v1.0 (using IJG JPEG v62)"), "", None),
        (picture(comment="Lavc58.54.100"), "", None),
        (picture(comment="AppleMark\n"), "", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_title_and_the_caption(tmp_path, content, sidecar, expected):
    items = read(tmp_path, content, sidecar and packet(attributes=sidecar))
    assert items.snippets == (expected and (expected,))


def test_what_a_person_typed_is_no_boilerplate(tmp_path):
    typed = [
        *("1984", "P51", "Camera", "Smart", "My first digital camera", "Created with love"),
        *("Ben's room at 9:30, asleep", "Anna <3 Ben", "Made with Grandma", "Photo by Tom © 2019"),
        *("Xmas 24.12.2019", "McDonald's", "NYC", "The V8 engine", "Age: 3, at home"),
        *("Written by Anna", "Software team", "Lead technician", "Tom + Anna = love"),
    ]
    for at, text in enumerate(typed):
        title, note = picture(xmp=packet(attributes=f'a:title="{escape(text)}"')), text.encode()
        write(tmp_path, {f"{at:02}a.jpg": title, f"{at:02}b.jpg": comment(bytes(8) + note)})
    assert list(tg.read(tmp_path).snippets) == [text for text in typed for _ in "ab"]


def test_what_a_program_wrote_is_no_text(tmp_path):
    titles = [
        *("KONICA MINOLTA DIGITAL CAMERA", "KODAK Digital Still Camera", "P1010042", "DSCF0042"),
        *("20190608_132000", "Processed with VSCO with c1 preset", "Created with GIMP", "dav"),
    ]
    notes = [
        *("File written by Adobe Photoshop 5.0", "Optimized by JPEGmini 3.14", "Screenshot"),
        *("ACD Systems Digital Imaging", "Created with ezgif.com", "Made with Paint 3.5.11"),
        *('{"mode": 1}', "<?xml?>", "AE=1 AWB=0", "Hdr:0, Scene:3", "Copyright Acme", "cam_a0921"),
    ]
    files = [picture(xmp=packet(attributes=f'a:title="{text}"')) for text in titles]
    files += [comment(bytes(8) + text.encode()) for text in notes]
    write(tmp_path, {f"{at:02}.jpg": file for at, file in enumerate(files)})
    assert tg.read(tmp_path).snippets is None


@pytest.mark.parametrize(
    ("content", "sidecar", "expected"),
    [
        (picture(exif=TAKEN), 'e:DateTimeOriginal="1987-06-05T14:00:00"', "1987-06-05T14:00:00"),
        (picture(exif=TAKEN), 'p:DateCreated="1987-06"', "1987-06"),
        (picture(exif=TAKEN), 'p:DateCreated="2000-01-01"', "2000-01-01T00:00:07"),
        (picture(exif=TAKEN), 'e:DateTimeOriginal="0001:01:01 00:00:00"', "2000-01-01T00:00:07"),
        (picture(), 'e:DateTimeOriginal="0001:01:01 00:00:00.000"', None),
        (picture(), 'e:DateTimeOriginal="1970:01:01 00:00:00"', None),
        (
            jpeg_with(EDITED, iptc(fields={55: b"19870605", 60: b"140000+0200"})),
            "",
            "1987-06-05T14:00:00",
        ),
        (jpeg_with(EDITED, iptc(fields={55: b"19870605"})), "", "1987-06-05"),
        (png(Creation_Time="Fri, 05 Jun 1987 14:00:00 +0200"), "", "1987-06-05T14:00:00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_time(tmp_path, content, sidecar, expected):
    items = read(tmp_path, content, sidecar and packet(attributes=sidecar))
    assert items.times == (expected and (expected,))


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_precedence_agrees_with_exiftools_mwg_tags(tmp_path):
    parts = [
        segment(0xE1, exif({270: "From exif", 0x8769: {0x9003: "2001:01:01 01:01:01"}})),
        xmp(["sky"], description=["From xmp"], attributes='p:DateCreated="2002-02-02T02:02:02"'),
    ]
    fields = {120: b"From iptc", 55: b"20030303", 60: b"030303"}
    for digest in (b"", b"x" * 16):
        places = [*parts, iptc(b"sky", b"sea", fields=fields, digest=digest)]
        for chosen in (each for size in (1, 2, 3) for each in combinations(range(3), size)):
            write(
                tmp_path, {f"{len(digest)}{chosen}.jpg": jpeg_with(*(places[at] for at in chosen))}
            )
    asked = ["-MWG:Description", "-MWG:DateTimeOriginal", "-MWG:Keywords"]
    output = subprocess.check_output(["exiftool", "-q", "-j", *asked, "."], cwd=tmp_path)
    theirs = {row["SourceFile"].removeprefix("./"): row for row in json.loads(output)}
    items = tg.read(tmp_path)
    assert len(items) == len(theirs) == 14
    for name, text, time in zip(items.ids, items.snippets, items.times, strict=True):
        assert text == theirs[name]["Description"], name
        assert time.replace("-", ":").replace("T", " ") == theirs[name]["DateTimeOriginal"], name
        keywords = theirs[name].get("Keywords", [])
        assert tags(items)[name] >= ({keywords} if isinstance(keywords, str) else {*keywords}), name


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ([iptc(b"quay,boat,dawn"), xmp(["quay", "boat", "dawn"])], "quay+boat+dawn"),
        ([iptc(b"Quay, Boat"), xmp(["Quay", "Boat"])], "quay+boat"),
        ([iptc(b"x" * 60 + b",boa"), xmp(["x" * 60, "boat"])], "x" * 60 + "+boat"),
        ([iptc(b"Quay; Berg, Kim")], "quay+berg, kim"),
        ([iptc(b"Berg, Kim")], "berg, kim"),
        ([iptc(b"berg, kim")], "berg, kim"),
        ([iptc(b"sea, sand, sky")], "sea+sand+sky"),
        ([xmp(["Sea, Sand, Sky, Gull"])], "sea+sand+sky+gull"),
        ([xmp(["Paris, Texas, USA"])], "paris, texas, usa"),
        ([xmp(["Quay,Berg, Kim,1,000 steps"])], "quay+berg, kim+1,000 steps"),
        ([xmp(["quay;boat"], ["quay;boat"])], "quay+boat"),
        ([xmp(['"quay,boat"'])], "quay,boat"),
        ([xmp(["海，太阳、沙滩"])], "海+太阳+沙滩"),
        ([xmp(["Paris, Texas, USA", "1,000 steps"])], "paris, texas, usa+1,000 steps"),
        ([xmp(["Places|Norway|Bergen"])], "places+norway+bergen"),
        ([xmp(["Places/Norway/Bergen", "Birds > Gulls"])], "places+norway+bergen+birds+gulls"),
        ([xmp(["Shot by/Kim"], ["Shot by/Kim"]), iptc(b"Shot by/Kim")], "shot by+kim"),
        ([xmp(["AC/DC", "f/2.8"], ["AC/DC", "f/2.8"])], "ac/dc+f/2.8"),
        ([xmp(["black/white"])], "black/white"),
        ([xmp(["black/white", "b"], ["black/white", "a|b"])], "black/white+a+b"),
        ([xmp(["own", "x/yyyy,z"], ["x/yyyy,z"], added=["x/yyyy,z"])], "own"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_joined_keywords_are_split(tmp_path, segments, expected):
    assert tags(read(tmp_path, jpeg_with(*segments))) == {"a.jpg": set(expected.split("+"))}


@pytest.mark.parametrize(
    ("space", "body"),
    [
        (
            "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
            "<f:PersonInImage><r:Bag><r:li>Berg, Kim</r:li></r:Bag></f:PersonInImage>",
        ),
        (
            "http://www.metadataworkinggroup.com/schemas/regions/",
            '<f:Regions><f:RegionList><r:Bag><r:li f:Name="Berg, Kim" f:Type="Face"/><r:li>'
            "<f:Name>Centre</f:Name><f:Type>Focus</f:Type></r:li></r:Bag></f:RegionList></f:Regions>",
        ),
        (
            "http://ns.microsoft.com/photo/1.2/",
            "<f:RegionInfo><r:li><f:PersonDisplayName>Berg, Kim</f:PersonDisplayName>"
            "</r:li></f:RegionInfo>",
        ),
    ],
    ids=["iptc", "mwg", "windows"],
)
def test_people_are_tags_that_no_sidecar_copies(tmp_path, space, body):
    content = picture(xmp=packet(["sky"], attributes=f'xmlns:f="{space}"', body=body))
    assert tags(read(tmp_path, content)) == {"a.jpg": {"berg, kim", "sky"}}
    assert own_keywords([tmp_path / "a.jpg"], []) == (("sky",),)


def test_an_edited_copy_has_what_its_original_has(tmp_path):
    copies = [
        "IMG_0001_edited.jpeg",
        "IMG_0001-Edit-2.tif",
        "IMG_E0001.JPG",
        "IMG_0001 (edited).png",
    ]
    write(tmp_path, dict.fromkeys(["IMG_0001.jpg", "IMG_0001_editor.jpg", *copies], picture()))
    items = tg.read(write(tmp_path, {"IMG_0001.jpg.xmp": packet(["quay"], description=["Boats"])}))
    assert {name for name, found in tags(items).items() if found} == {"IMG_0001.jpg", *copies}
    assert items.snippets.count("Boats") == 1 + len(copies)


def record(text="Boats"):
    taken, people = {"timestamp": "1560000000"}, [{"name": "Kim Berg"}]
    return json.dumps(
        {"title": "x", "description": text, "photoTakenTime": taken, "people": people}
    )


@pytest.mark.parametrize(
    ("name", "json_name"),
    [
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.JPG", "a.JPG.suppl.json"),
        ("a.jpg", "a.jpg..json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a-bearbeitet.jpg", "a.jpg.supplemental-metadata.json"),
        *[("a" * n + ".jpg", ("a" * n + ".jpg.supp")[:46] + ".json") for n in range(40, 47)],
        ("a" * 60 + ".jpg", "a" * 46 + ".json"),
    ],
)
def test_takeouts_names(tmp_path, name, json_name):
    files = {name: None, json_name: record(), "metadata.json": '{"title": "Trip"}'}
    items = tg.read(write(tmp_path, files))
    assert (items.snippets, items.times) == (("Boats",), ("2019-06-08T13:20:00",))
    assert tags(items) == {name: {"kim berg"}}


def test_takeouts_albums_and_local_times(tmp_path):
    local = picture(exif=exif({0x8769: {0x9003: "2019:06:08 15:20:00"}}))
    folders = {"Fotos von 2019": local, "Photos from 2019": picture(exif=TAKEN), "Trip": None}
    for folder, content in folders.items():
        write(
            tmp_path / "Takeout/Google Fotos" / folder, {"a.jpg": content, "a.jpg.json": record()}
        )
    items = tg.read(tmp_path)
    assert items.labels == (None, None, "Trip")
    assert items.times == ("2019-06-08T15:20:00", *["2019-06-08T13:20:00"] * 2)


def test_only_takeouts_json_is_read(tmp_path):
    write(tmp_path, {"a.jpg": None, "a.json": '{"description": "Boxes"}', "b.jpg": None})
    write(tmp_path, {"b.jpg.json": '["photoTakenTime"]'})
    with pytest.warns(TopicgroveWarning, match=r"Cannot read b\.jpg\.json"):
        assert tg.read(tmp_path).snippets is None


def test_a_bad_offset_in_another_field_hides_nothing(tmp_path):
    entries = struct.pack("<HHHIIHHII", 2, 269, 2, 9, 60_000, 270, 2, 6, 38) + bytes(4)
    block = b"Exif\0\0II*\0\x08\0\0\0" + entries + b"Boats\0"
    assert read(tmp_path, jpeg_with(segment(0xE1, block))).snippets == ("Boats",)
