"""Locations, people and ratings of photos, and the locations in tables."""

import json
import shutil
import struct
import subprocess

import pytest
from photo_files import exif, iptc, jpeg_with, packet, picture, write
from PIL.TiffImagePlugin import IFDRational

import topicgrove as tg
from topicgrove.data.locations import Location
from topicgrove.errors import TopicgroveWarning
from topicgrove.readers import places
from topicgrove.readers.coordinates import LATITUDE, degrees_of
from topicgrove.readers.places import country_aliases, with_names

pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")

ROME = {1: "N", 2: (41, 53, 24.72), 3: "E", 4: (12, 29, 31.92)}
PARIS = 'e:GPSLatitude="48,51.48N" e:GPSLongitude="2,17,40E"'
IN_ROME = picture(exif=exif({0x8825: ROME}))


def exiftool(*arguments):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *arguments], check=True)


def labels(items):
    return [location and location.label for location in items.locations or ()]


@needs_exiftool
def test_gps_and_ratings_that_exiftool_writes_into_each_format(tmp_path):
    suffixes = ["jpg", "tif", "dng", "heic", "png", "webp"]
    write(tmp_path, {f"{suffix}.{suffix}": None for suffix in suffixes})
    south = ["-EXIF:GPSLatitude=22.97", "-EXIF:GPSLatitudeRef=S", "-EXIF:Rating=4"]
    exiftool(*south, "-EXIF:GPSLongitude=43.18", "-EXIF:GPSLongitudeRef=W", tmp_path)
    exiftool("-XMP:GPSLatitude=-22.97", "-XMP:GPSLongitude=-43.18", tmp_path / "z.xmp")
    items = tg.read(write(tmp_path, {"z.jpg": None}))
    assert [each[:2] for each in items.locations] == [pytest.approx((-22.97, -43.18))] * 7
    assert set(labels(items)) == {"Rio de Janeiro, Brazil"}
    assert items.columns["rating"] == (*"444444", None)


@needs_exiftool
def test_location_fields_that_exiftool_writes(tmp_path):
    details = "{Sublocation=Forum,City=Roma,ProvinceState=Lazio,CountryName=Italia}"
    ways = {
        "core": "XMP:Location=Forum XMP:City=Roma XMP:State=Lazio XMP:Country=Italia",
        "iptc": "IPTC:Sub-location=Forum IPTC:City=Roma IPTC:Province-State=Lazio "
        "IPTC:Country-PrimaryLocationName=Italia",
        "shown": f"LocationShown={details} LocationCreated={{City=Tivoli}}",
        "created": f"LocationCreated={details}",
        "short": f"LocationCreated={details}",
    }
    for name, values in ways.items():
        form = ["-api", "Compact=Shorthand"] * (name == "short")
        file = write(tmp_path, {f"{name}.jpg": None}) / f"{name}.jpg"
        exiftool(*form, *(f"-{value}" for value in values.split()), file)
    expected = Location(None, None, "Forum", "Roma", "Lazio", "Italia")
    assert tg.read(tmp_path).locations == (expected,) * len(ways)


def test_a_cr3_has_its_gps_in_a_box_of_its_own(tmp_path):
    def box(kind, data):
        return struct.pack(">I4s", len(data) + 8, kind) + data

    tiff = exif({0x8825: ROME})[6:]
    tiff = tiff[:4] + tiff[18:22] + tiff[8:]  # The header points straight to the GPS directory.
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + box(b"CMT4", tiff)
    raw = box(b"ftyp", b"crx " + bytes(4)) + box(b"moov", box(b"uuid", canon))
    assert labels(tg.read(write(tmp_path, {"a.cr3": raw}))) == ["Rome, Italy"]


@pytest.mark.parametrize(
    "change",
    [
        {9: "V"},
        {2: (0, 0, 0), 4: (0, 0, 0)},
        {2: (91, 0, 0)},
        {2: (IFDRational(41, 0), 0, 0)},
        {3: ""},
    ],
)
def test_what_is_no_fix_is_no_location(tmp_path, change):
    write(tmp_path, {"a.jpg": picture(exif=exif({0x8825: ROME | change})), "b.jpg": IN_ROME})
    assert labels(tg.read(tmp_path)) == [None, "Rome, Italy"]


def test_whose_location_wins(tmp_path):
    def takeout(north, east):
        return json.dumps({"photoTakenTime": {}, "geoData": {"latitude": north, "longitude": east}})

    cases = {
        "a.xmp": (packet(attributes=PARIS), "Paris, France"),
        "b.xmp": (packet(attributes=f'{PARIS} e:GPSStatus="V"'), "Rome, Italy"),
        "c.xmp": (packet(attributes='p:City="Roma"'), "Roma, Italy"),
        "d.xmp": (packet(attributes='p:Country="Italia"'), "Rome, Italia"),
        "e.xmp": (packet(attributes='p:Country="France"'), "France"),
        "f.jpg.json": (takeout(52.516, 13.378), "Berlin, Germany"),
        "g.jpg.json": (takeout(0.0, 0.0), "Rome, Italy"),
    }
    for name, (content, _) in cases.items():
        write(tmp_path, {name: content, f"{name[0]}.jpg": IN_ROME})
    stale = jpeg_with(iptc(fields={90: b"Rome", 101: b"Italy"}))
    write(tmp_path, {"h.jpg": stale, "h.xmp": packet(attributes='p:City="Paris"')})
    write(tmp_path, {"i.jpg": IN_ROME, "i_edited.jpg": None})
    expected = [label for _, label in cases.values()]
    assert labels(tg.read(tmp_path)) == [*expected, "Paris", "Rome, Italy", "Rome, Italy"]


def test_people_are_the_names_of_faces_and_no_other_keywords(tmp_path):
    extension = 'xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" i:PersonInImage="Kim Berg"'
    record = json.dumps({"photoTakenTime": {}, "people": [{"name": "Ana"}]})
    files = {"a.jpg": picture(xmp=packet(["sea"], attributes=extension)), "a.jpg.json": record}
    assert tg.read(write(tmp_path, files)).people == {"kim berg", "ana"}


def test_ratings(tmp_path):
    def rated(stars):
        return packet(attributes=f'xmlns:m="http://ns.adobe.com/xap/1.0/" m:Rating="{stars}"')

    for name, stars in zip("abcd", ["5.0", "0", "-1", "many"], strict=True):
        write(tmp_path, {f"{name}.jpg": picture(xmp=rated(2)), f"{name}.xmp": rated(stars)})
    assert tg.read(tmp_path).columns["rating"] == ("5", None, "-1", "2")
    assert tg.read(tmp_path, where={"rating": 5}).ids == ("a.jpg",)
    assert tg.read(tmp_path / "a.jpg").columns == {"rating": ("5",)}


@pytest.mark.parametrize(
    ("position", "label"),
    [
        ((41.8902, 12.4922), "Rome, Italy"),  # The Colosseum.
        ((41.9065, 12.4536), "Rome, Italy"),  # The door of the Vatican Museums.
        ((40.758, -73.9855), "New York City, United States"),  # Times Square.
        ((40.735, -74.17), "Newark, United States"),
        ((35.66, 139.70), "Tokyo, Japan"),  # Shibuya.
        ((48.805, 2.12), "Versailles, France"),
        ((48.573, 7.81), "Kehl, Germany"),  # Across the river from Strasbourg.
        ((22.30, 114.17), "Hong Kong"),  # Kowloon.
        ((44.46, -110.83), "United States"),  # Yellowstone.
        ((48.9, -113.6), None),  # Wilderness at the border of Canada.
        ((40, -40), None),  # The Atlantic.
    ],
)
def test_a_place_has_the_name_that_a_person_would_say(position, label):
    assert with_names([Location(*position)])[0].label == label


def test_the_towns_are_loaded_only_for_coordinates(tmp_path, monkeypatch):
    monkeypatch.setattr(places, "_towns", None)
    assert labels(tg.read(write(tmp_path, {"a.csv": "tags,City\nsea,Bergen"}) / "a.csv")) == [
        "Bergen"
    ]
    assert {"uk", "great britain"} < country_aliases("United Kingdom")
    assert country_aliases("Italia") == country_aliases("Italy") == {"italy", "italia"}
    assert country_aliases("Narnia") == {"narnia"}


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        *[(text, 41.5) for text in ("41.5", "41,5", "41.5°", "41,5 N", "41,30N", "41,29,60N")],
        *[
            (text, -41.5)
            for text in ("−41.5", "41.5-", "S 41.5", "41,30.0S", "41 deg 30' 0.00\" S")
        ],
        *[(text, None) for text in ("41.5E", "41,30E", "91", "nan", "41°70'", "N", "", "4 1")],
    ],
)
def test_ways_to_write_a_latitude(text, degrees):
    assert degrees_of(text, LATITUDE) == pytest.approx(degrees)


def test_a_bad_cell_loses_only_its_own_position(tmp_path):
    rows = "tags,Lat,lng,country\na,41.89,12.49,\nb,41.89,12.49,IT\nc,north,2,France\nd,,,\ne,0,0,"
    with pytest.warns(TopicgroveWarning, match=r"a\.csv, line 4: the latitude 'north'.*1 such row"):
        items = tg.read(write(tmp_path, {"a.csv": rows}) / "a.csv")
    assert labels(items) == ["Rome, Italy", "Rome, IT", "France", None, None]
    assert not {"Lat", "lng"} & {*items.columns}  # Pages show those.
    summary = tg.inspect(tmp_path / "a.csv", where={"tags": ["a", "d"]})
    assert "locations: in 1 item; 1 place: 'Rome, Italy'" in str(summary)
    assert [item.get("place") for item in summary.items()] == ["Rome, Italy", None]


def test_rows_of_one_item_share_their_location(tmp_path):
    rows = "image,tags,latitude,longitude\na.jpg,sea,,\na.jpg,sky,41.89,12.49\nb.jpg,sky,,"
    assert labels(tg.read(write(tmp_path, {"a.csv": rows}) / "a.csv")) == ["Rome, Italy", None]
