import random
from dataclasses import replace

import pytest

import topicgrove as tg
from topicgrove.data.answers import Annotation
from topicgrove.library.sidecars import contents
from topicgrove.library.sidecars.packet_edits import Edit, apply, serialised
from topicgrove.readers.photos.packet import parse_packet
from topicgrove.readers.photos.xmp import DIGIKAM, LIGHTROOM, SUBJECT, read_xmp
from topicgrove.storage.tables import Results

pytestmark = pytest.mark.filterwarnings("ignore:Lightroom")

PARIS = "Places|France|Paris"
SIDECAR = """\
<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<!-- before -->
<x:xmpmeta xmlns:x="adobe:ns:meta/">
  <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <r:Description xmlns:e="urn:edits" r:about="" e:exposure="+0.3&#10;"><!-- inside -->
      <e:note><![CDATA[a < b]]> é</e:note>
    </r:Description>
    <r:Description xmlns:d="http://purl.org/dc/elements/1.1/" r:about="">
      <d:subject>
        <r:Bag>
          <r:li>Dog</r:li>
        </r:Bag>
      </d:subject>
    </r:Description>
  </r:RDF>
</x:xmpmeta>
      \n<?xpacket end="w"?>"""
ONE_DOG = SIDECAR[SIDECAR.index("<d:subject>") : SIDECAR.index("</d:subject>") + 12]


def values(path, name=SUBJECT):
    return parse_packet(path.read_bytes(), path.name).texts(name)


def delete(path, remove):
    packet = parse_packet(path.read_bytes(), path.name)
    apply(Edit(remove=remove), packet, path.name)
    path.write_bytes(serialised(packet))


def having(library, text=SIDECAR):
    (library.add("a.jpg") / "a.xmp").write_bytes(text.encode())
    return library / "a.xmp"


@pytest.mark.parametrize(
    ("start", "encoding", "line_end"),
    [
        ("", "utf-8", "\n"),
        ("\ufeff", "utf-8", "\r\n"),
        ("\ufeff", "utf-16-be", "\n"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>\n', "latin-1", "\n"),
    ],
)
def test_a_sidecar_gains_tags_keeps_the_rest_and_comes_back(library, start, encoding, line_end):
    path = having(library)
    path.write_bytes((start + SIDECAR).replace("\n", line_end).encode(encoding))
    before, words = library.files(), {"a.jpg": ["sky", "france", "paris", "猫 <&>", "dog"]}

    planned = library.write(words, dry_run=True)
    assert library.files() == before
    assert library.write(words) == planned
    assert [(c.action, c.tags) for c in planned] == [("add", [PARIS, "Sky", "猫 <&>"])]
    assert values(path) == ["Dog", "Places", "France", "Paris", "Sky", "猫 <&>"]
    assert values(path, LIGHTROOM) == ["Dog", PARIS, "Sky", "猫 <&>"]
    lines = path.read_bytes().decode(encoding).split(line_end)
    assert set((start + SIDECAR).split("\n")) <= set(lines)
    assert library.tags() == {"a.jpg": {"dog"}}

    written = library.files()
    assert library.write(words) == []
    assert library.undo(dry_run=True)[0].tags == [PARIS, "Sky", "猫 <&>"]
    assert library.files() == written
    library.undo()
    assert library.files() == before


def test_a_single_value_becomes_a_list(library):
    attribute = SIDECAR.replace(ONE_DOG, "").replace(' r:about="">', ' d:subject="Dog">')
    for text in (attribute, SIDECAR.replace(ONE_DOG, "<d:subject>Dog</d:subject>")):
        path = having(library, text)
        library.write({"a.jpg": ["sky"]})
        assert values(path) == ["Dog", "Sky"]
        assert values(path, LIGHTROOM) == []


def test_digikams_list_gets_the_tags_where_it_exists(library):
    tags = '<k:TagsList xmlns:k="http://www.digikam.org/ns/1.0/"><r:Seq><r:li>Places/Peru</r:li>'
    path = having(library, SIDECAR.replace(ONE_DOG, f"{tags}</r:Seq></k:TagsList>"))
    before = library.files()
    library.write({"a.jpg": ["paris", "ac/dc"]})
    assert values(path, DIGIKAM) == ["Places/Peru", "Places/France/Paris"]
    assert values(path) == ["France", "Paris", "ac/dc"]
    assert library.tags() == {"a.jpg": {"places", "peru"}}
    library.undo()
    assert library.files() == before


def test_undo_spares_what_the_owner_has_come_to_use(library):
    library.add("a.jpg", "b.jpg").write({"a.jpg": ["paris"], "b.jpg": ["sky"]})
    library.write({"b.jpg": ["paris"]})
    path = library / "a.jpg.xmp"
    entry = f"<rdf:li>{PARIS}</rdf:li>".encode()
    path.write_bytes(path.read_bytes().replace(entry, entry + entry.replace(b"Paris", b"Nice"), 1))
    assert [change.action for change in library.undo()] == ["remove", "delete"]
    assert values(path) == ["Places", "France"]
    assert values(path, LIGHTROOM) == ["Places|France|Nice"]
    assert b"topicgrove" not in path.read_bytes()
    assert not (library / "b.jpg.xmp").exists()


def test_a_deleted_tag_stays_away_and_accepted_ones_count(library):
    path = having(library)
    library.write({"a.jpg": ["sky", "cat"]})
    path.write_bytes(b"".join(path.read_bytes().rsplit(b"<r:li>cat</r:li>", 1)))
    assert library.write({"a.jpg": ["sky", "cat"]}) == []
    assert library.undo(accept=True)[0].tags == ["Sky"]
    assert library.undo() == []
    assert library.tags() == {"a.jpg": {"dog", "sky"}}


@pytest.mark.parametrize(
    ("existing", "naming", "expected"),
    [
        ([], None, {"a.jpg.xmp", "r.xmp"}),
        (["z.xmp"], None, {"a.xmp", "r.xmp"}),
        (["z.jpg.xmp"], None, {"a.jpg.xmp", "r.nef.xmp"}),
        (["z.jpg.xmp"], "x.xmp", {"a.xmp", "r.xmp"}),
        (["a.XMP", "r.jpg.xmp", "r.xmp"], "x.jpg.xmp", {"a.XMP", "r.jpg.xmp", "r.xmp"}),
    ],
)
def test_which_sidecars_are_written(library, existing, naming, expected):
    library.add("a.jpg", "r.jpg", "r.nef", "z.jpg")
    for name in existing:
        (library / name).write_bytes(SIDECAR.encode())
    library.write({"a.jpg": ["sky"], "r.jpg": ["sky"]}, naming=naming)
    assert {name for name, data in library.files().items() if b"Sky" in data} == expected


def test_namesakes_share_no_sidecar(library):
    shared = having(library.add("a.png", "b.jpg", "b.png"))
    library.write({"a.jpg": ["sky"], "b.png": ["cat"]}, naming="x.xmp")
    assert shared.read_bytes() == SIDECAR.encode()
    assert values(library / "a.jpg.xmp") == ["Dog", "Sky"]
    assert values(library / "b.png.xmp") == ["cat"]


def test_a_raw_and_its_jpeg_may_be_two_items(library):
    items = tg.Collection(("j", "r"), {}, ("a.jpg", "a.nef"), root=library.folder)
    library.add("a.jpg", "a.nef").write({"j": ["sky"], "r": ["cat"]}, items)
    assert (values(library / "a.jpg.xmp"), values(library / "a.nef.xmp")) == (["Sky"], ["cat"])


@pytest.mark.parametrize("fault", ["Cannot read the XMP", "read-only", "one file", "not a list"])
def test_a_bad_sidecar_is_found_before_anything_is_written(library, fault):
    good, items = having(library), library.add("b.jpg").read()
    bad = library / "b.xmp"
    if fault == "one file":
        bad.symlink_to(good)
    else:
        texts = {"read-only": SIDECAR, "not a list": SIDECAR.replace("r:Bag", "d:odd")}
        bad.write_bytes(texts.get(fault, SIDECAR[:-90]).encode())
        bad.chmod(0o444 if fault == "read-only" else 0o644)
    before = library.files()
    with pytest.raises(tg.InputError, match=fault) as error:
        library.write({"a.jpg": ["sky"], "b.jpg": ["sky"]}, items)
    assert "b.xmp" in str(error.value)
    assert library.files() == before


def test_unlikely_blind_and_unwritable_suggestions_are_left_out(library):
    answers = [
        Annotation("a.jpg", [("sky", 0.5), ("bell\a", 0.9), ("cat", 0.49)], True),
        Annotation("b.jpg", [("sky", 0.9)], False),
    ]
    with pytest.warns(tg.TopicgroveWarning) as caught:
        changes = library.add("a.jpg", "b.jpg").write(answers)
    assert [(change.id, change.tags) for change in changes] == [("a.jpg", ["Sky"])]
    said = " ".join(str(warning.message) for warning in caught)
    assert all(part in said for part in ("control characters", "get no tags", "Lightroom"))


def test_items_without_a_picture_file(library):
    pictures = ("a.jpg", "shard.tar/b.jpg", None)
    items = tg.Collection(("a", "b", "c"), {}, pictures, root=library.add("a.jpg").folder)
    with pytest.warns(tg.TopicgroveWarning, match="no picture file.*'b', 'c'"):
        assert len(library.write(dict.fromkeys("abc", ("sky",)), items)) == 1
    with pytest.raises(tg.InputError, match="archive or a Parquet file"):
        library.write({"b": ["sky"]}, replace(items, pictures=(None, *pictures[1:])))


def test_a_reviewed_table(library, tmp_path):
    library.add("=a.jpg", "b.jpg", "c.jpg")
    table = tmp_path / "tags.csv"
    Results(
        [
            Annotation("=a.jpg", [("=1+1", 0.1), ("paris", 0.1)], True),
            Annotation("b.jpg", [("sky", 0.9)], False),
            Annotation("c.jpg", [], True),
        ]
    ).save(table)
    text = table.read_text() + "c.jpg,Pets|Zoë,,\nc.jpg,SKY,,\n"
    table.write_text(text + "d.jpg,sky,,\n", "utf-8")
    with pytest.raises(tg.InputError, match=r"line 8: 'd\.jpg' is no item"):
        library.write(table)
    assert len(library.files()) == 3
    table.write_text(text.replace(",", ";").replace("False", "FALSE"), "utf-8-sig")
    with pytest.warns(tg.TopicgroveWarning, match="leaving out 1 of the rows"):
        changes = library.write(table)
    assert {c.id: c.tags for c in changes} == {
        "=a.jpg": [PARIS, "=1+1"],
        "c.jpg": ["Pets|Zoë", "Sky"],
    }


def test_a_mutated_sidecar_is_refused_or_keeps_its_keywords():
    generator, written = random.Random(0), 0
    for _ in range(150):
        data, at = bytearray(SIDECAR.encode()), generator.randrange(len(SIDECAR))
        data[at : at + generator.randrange(3)] = generator.choices(b'<>/ a:-?!&"\n', k=at % 3)
        try:
            own = read_xmp(bytes(data), "a").keywords
            new, _ = contents.added(bytes(data), "a", [("A", "B")], set())
        except tg.InputError:
            continue
        written += 1
        assert (read_xmp(new, "a").keywords, read_xmp(new, "a").suggested) == (own, {"a", "b"})
        assert read_xmp(contents.taken_back(new, "a", False)[0], "a") == read_xmp(data, "a")
    assert 15 < written < 135


def test_a_tag_deleted_from_one_sidecar_is_not_accepted_from_another(library):
    path = having(library)
    (library / "a.jpg.xmp").write_bytes(path.read_bytes())
    library.write({"a.jpg": ["paris", "sky"]})
    delete(path, {SUBJECT: PARIS.split("|"), LIGHTROOM: [PARIS]})

    assert [change.tags for change in library.undo(accept=True)] == [["Sky"], ["Sky"]]
    assert library.tags() == {"a.jpg": {"dog", "sky"}}


def test_a_program_that_lists_only_last_levels_rejects_nothing(library):
    path = having(library)
    library.write({"a.jpg": ["paris"]})
    delete(path, {SUBJECT: ["Places", "France"]})
    (library / "a.jpg.xmp").write_text(SIDECAR)
    library.write({"a.jpg": ["france"]})
    library.undo(accept=True)
    assert values(path, LIGHTROOM) == ["Dog", PARIS]
    assert values(library / "a.jpg.xmp") == ["Dog", "Places", "France"]


def test_a_photo_that_exiftool_is_to_change_gets_no_new_sidecar(library, tmp_path):
    having(library.add("b.jpg", "c.nef"))
    words = {name: ["sky"] for name in ("a.jpg", "b.jpg", "c.nef")}
    changes = library.write(words, exiftool=tmp_path / "tags.args")
    assert [(change.id, change.action) for change in changes] == [
        ("a.jpg", "add"),
        ("a.jpg", "exiftool add"),
        ("b.jpg", "exiftool add"),
        ("c.nef", "create"),
    ]


def test_a_typed_hierarchy_keeps_the_librarys_case(library):
    changes = library.add("a.jpg").write({"a.jpg": ["places|FRANCE|Lyon", "film|paris"]})
    assert changes[0].tags == ["Places|France|Lyon", "film|paris"]


def test_undo_names_the_pictures_that_have_moved(library):
    items = library.add("a.jpg", "b.jpg").read()
    (library / "b.jpg").rename(library / "c.jpg")
    with pytest.warns(tg.TopicgroveWarning, match=r"passed over: 'b\.jpg'"):
        tg.undo_xmp(items)
