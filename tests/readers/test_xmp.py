import random
import shutil
import subprocess

import pytest

from topicgrove import InputError
from topicgrove.readers.photos import packet
from topicgrove.readers.photos.xmp import Xmp, read_xmp

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "dk": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tg": "urn:topicgrove:xmp:1/",
}
PARIS = ("Places", "France", "Paris")


def bag(name, *values):
    return f"<{name}><r:Bag>{''.join(f'<r:li>{v}</r:li>' for v in values)}</r:Bag></{name}>"


def xmp(*descriptions, attributes="", **namespaces):
    declared = " ".join(f'xmlns:{key}="{uri}"' for key, uri in (NAMESPACES | namespaces).items())
    inner = "".join(f"<r:Description {attributes}>{d}</r:Description>" for d in descriptions)
    return (
        f'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" {declared}>{inner}</r:RDF>'
    )


def read(*descriptions, **rest):
    return read_xmp(xmp(*descriptions, **rest).encode(), "a.xmp")


def test_the_three_lists_are_merged():
    found = read(
        bag("dc:subject", "paris", "Places", " New  York ", "AC/DC", "", "new york"),
        bag("lr:hierarchicalSubject", "Places|France|Paris", "Music|AC/DC"),
        bag("dk:TagsList", "places/france/paris", "Music/AC/DC", "People/Zoë"),
    )
    assert found == Xmp((PARIS, ("Music", "AC/DC"), ("People", "Zoë"), ("New York",)))


def test_namespaces_count_and_prefixes_do_not():
    both = bag("dc:subject", "wrong") + bag("other:subject", "right")
    assert read(both, dc="urn:else", other=NAMESPACES["dc"]).keywords == (("right",),)


def test_attributes_single_values_and_qualified_values():
    qualified = bag("dk:TagsList", "<r:Description><r:value>A/B</r:value></r:Description>")
    found = read(
        f"<lr:hierarchicalSubject>C<!-- no -->|D</lr:hierarchicalSubject>{qualified}",
        attributes='dc:subject="dog" dc:title="Rex" exif:DateTimeOriginal="2020:01:02 10:00:00"',
    )
    fields = {"title": "Rex", "DateTimeOriginal": "2020:01:02 10:00:00"}
    assert found == Xmp((("C", "D"), ("A", "B"), ("dog",)), frozenset(), fields)


def test_a_montages_parts_lend_it_no_keywords():
    part = f"<r:Description>{bag('dc:subject', 'part')}</r:Description>"
    assert read(bag("xmp:Pantry", part)).keywords == ()


def test_the_caption_is_in_the_default_language():
    texts = '<r:li xml:lang="de">Hund</r:li><r:li xml:lang="x-default">A dog</r:li>'
    found = read(f"<dc:description><r:Alt>{texts}</r:Alt></dc:description><dc:title>Rex</dc:title>")
    assert found.fields == {"title": "Rex", "description": "A dog"}


def test_darktables_automatic_tags_are_dropped():
    plain = bag("dc:subject", "darktable", "format", "nef", "exported", "dog", "changed")
    nested = ["darktable|format|nef", "darktable|exported", "darktable|changed", "changed"]
    assert read(plain, bag("lr:hierarchicalSubject", *nested)).keywords == (("changed",), ("dog",))
    assert read(plain).keywords == (("dog",),)
    assert len(read(bag("dc:subject", "darktable", "nef")).keywords) == 2


@pytest.mark.parametrize(
    ("name", "prefix"), [("tg:Added", ""), ("dc:relation", "topicgrove added: ")]
)
def test_marked_tags_are_no_keywords_unless_the_owner_uses_them(name, prefix):
    found = read(
        bag("dc:subject", *PARIS, "Sky"),
        bag("lr:hierarchicalSubject", "Places|France|Paris", "Places|Peru"),
        bag("dk:TagsList", "Places/France/Paris"),
        bag(name, *(prefix + mark for mark in ("Places|France|Paris", *PARIS, "sky"))),
    )
    assert found.keywords == (("Places", "Peru"),)
    assert found.suggested == {"france", "paris", "sky"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_encodings(encoding, start):
    text = f'{start}<?xpacket begin=""?>{xmp(bag("dc:subject", "猫"))}<?xpacket end="w"?>\0'
    assert read_xmp(text.encode(encoding), "a.xmp").keywords == (("猫",),)


def test_a_doctype_is_refused(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    for entity in ('"x"', f'SYSTEM "{tmp_path / "other.txt"}"'):
        text = f"<!-- a --><!DOCTYPE r [<!ENTITY e {entity}>]>{xmp(bag('dc:subject', '&e;'))}"
        for encoding in ("utf-8", "utf-16"):
            with pytest.raises(InputError, match=r"a\.xmp: it has a DOCTYPE"):
                read_xmp(text.encode(encoding), "a.xmp")


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"", "not XML"),
        (b"<html/>", "no rdf:RDF"),
        (b"<?a?>\n\n<a><b></a>", "line 3"),
        (b"<a>\xff</a>", "encoding utf-8"),
        (b'<?xml version="1.0" encoding="hex"?><a/>', "encoding hex"),
        (b"<a>" * 9999, "depth"),
    ],
    ids=range(6),
)
def test_broken_packets_are_refused(data, problem):
    with pytest.raises(InputError, match=problem):
        read_xmp(data, "a.xmp")


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(packet, "MAX_XMP_BYTES", 100)
    with pytest.raises(InputError, match="above the limit"):
        read("")


def test_mutations_give_a_result_or_our_error():
    sound = xmp(bag("dc:subject", "a", "é"), bag("lr:hierarchicalSubject", "b|c"))
    sound = f'<?xml version="1.0" encoding="UTF-8"?>{sound}'.encode()
    generator, outcomes = random.Random(0), set()
    for _ in range(600):
        data, at = bytearray(sound), generator.randrange(len(sound))
        data[at : at + generator.randrange(4)] = generator.randbytes(generator.randrange(3))
        try:
            outcomes.add(type(read_xmp(bytes(data), "a.xmp")))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Xmp, InputError}


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_what_exiftool_writes(tmp_path):
    values = ["-Subject=猫 & <b>", "-HierarchicalSubject=Places|France|Paris", "-TagsList=A/B"]
    values += ["-Description=A cat", "-XMP:DateTimeOriginal=2020:01:02 10:00:00"]
    subprocess.run(["exiftool", "-q", *values, tmp_path / "a.xmp"], check=True)
    assert read_xmp((tmp_path / "a.xmp").read_bytes(), "a.xmp") == Xmp(
        (PARIS, ("A", "B"), ("猫 & <b>",)),
        frozenset(),
        {"description": "A cat", "DateTimeOriginal": "2020-01-02T10:00:00"},
    )
