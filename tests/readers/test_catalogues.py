"""The catalogues of digiKam and Lightroom. These have only the columns that are read."""

import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from photo_files import packet, tags, write

import topicgrove as tg
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.storage.inputs import check_not_input

pytestmark = pytest.mark.filterwarnings("error::topicgrove.errors.TopicgroveWarning")

IDS = ("Pets/猫 b.jpg", "Rome/a.jpg")
TAKEN, SAVED = "2024-05-31T12:30:05.000", "2026-01-02T03:04:05.678"
KEYWORDS = [(2, 1, "Places"), (3, 2, "Rome"), (4, 1, "Kim Berg"), (5, 1, "it's, a cat")]


def database(path, tables):
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table}")
            marks = ",".join("?" * (table.count(",") + 1))
            connection.executemany(f"INSERT INTO {table.partition('(')[0]} VALUES ({marks})", rows)
    return path


def change(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement, values)


def digikam(folder, root, identifier=None, within="/"):
    names = [(1, "a.jpg", 1), (2, "猫 b.jpg", 1), (1, "a.dng", 1), (2, "c.mp4", 1), (2, "d.jpg", 3)]
    internal = [(6, 0, "_Digikam_Internal_Tags_"), (7, 6, "Color Label Red"), (8, 0, "Unknown")]
    return database(
        folder / "digikam4.db",
        {
            "AlbumRoots(id, identifier, specificPath)": [
                (1, identifier or f"volumeid:?path={quote(str(root), safe='+')}", within)
            ],
            "Albums(id, albumRoot, relativePath)": [(1, 1, "/Rome"), (2, 1, "/Pets")],
            "Images(id, album, name, status, modificationDate)": [
                (at, *row, SAVED) for at, row in enumerate(names, 1)
            ],
            "ImageInformation(imageid, rating, creationDate, digitizationDate)": [
                (1, 5, TAKEN, None),
                (2, -1, SAVED[:-1] + "1", None),
            ],
            "ImagePositions(imageid, latitudeNumber, longitudeNumber)": [(1, 41.89, 12.49)],
            "ImageProperties(imageid, property, value)": [(1, "location", "Colosseum")],
            "ImageComments(id, imageid, type, language, comment)": [
                (1, 1, 3, "x-default", "Arena"),
                (2, 1, 1, "x-default", "At dusk"),
                (3, 1, 1, "de-DE", "Am Abend"),
            ],
            "Tags(id, pid, name)": KEYWORDS + internal,
            "TagProperties(tagid, property)": [(4, "person"), (8, "person"), (8, "unknownPerson")],
            "ImageTags(imageid, tagid)": [(1, 3), (3, 4), (2, 5), (1, 7), (1, 8), (5, 3)],
        },
    )


def lightroom(folder, root, relative=None, packed=True):
    xmp = packet(attributes='a:title="Arena"')
    xmp = len(xmp).to_bytes(4) + zlib.compress(xmp) if packed else xmp.decode()
    return database(
        folder / "My.lrcat",
        {
            "AgLibraryRootFolder(id_local, absolutePath, relativePathFromCatalog)": [
                (1, f"{root}/", relative)
            ],
            "AgLibraryFolder(id_local, rootFolder, pathFromRoot)": [
                (1, 1, "Rome/"),
                (2, 1, "Pets/"),
            ],
            "AgLibraryFile(id_local, folder, baseName, extension)": [
                (1, 1, "a", "jpg"),
                (2, 2, "猫 b", "jpg"),
                (3, 2, "c", "mp4"),
            ],
            "Adobe_images(id_local, rootFile, masterImage, captureTime, rating)": [
                (1, 1, None, TAKEN, 5.0),
                (2, 2, None, None, None),
                (3, 3, None, None, None),
                (4, 1, 1, TAKEN, 1.0),
            ],
            "AgLibraryIPTC(image, caption)": [(1, "At dusk")],
            "Adobe_AdditionalMetadata(image, xmp)": [(1, xmp), (2, b"not compressed")],
            "AgHarvestedExifMetadata(image, gpsLatitude, gpsLongitude)": [(1, 41.89, 12.49)],
            "AgHarvestedIptcMetadata(image, locationRef, cityRef, stateRef, countryRef)": [
                (1, 9, None, None, None)
            ],
            "AgInternedIptcLocation(id_local, value)": [(9, "Colosseum")],
            **{f"AgInternedIptc{n}(id_local, value)": [] for n in ("City", "State", "Country")},
            "AgLibraryKeyword(id_local, parent, name, keywordType)": [
                (*row, "person" if row[0] == 4 else None) for row in [(1, None, None), *KEYWORDS]
            ],
            "AgLibraryKeywordImage(image, tag)": [(1, 3), (1, 4), (2, 5), (4, 5)],
        },
    )


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "disk" / "My + Photos", dict.fromkeys([*IDS, "Rome/a.dng"]))


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.mark.parametrize("make", [digikam, lightroom, lambda *a: lightroom(*a, packed=False)])
def test_a_catalogue_gives_what_a_folder_would(home, root, make):
    catalogue = make(home, root)
    items = tg.read(catalogue)
    assert (items.root, items.ids, items.pictures) == (root, IDS, IDS)
    assert tags(items) == {IDS[0]: {"it's, a cat"}, IDS[1]: {"places", "rome", "kim berg"}}
    assert items.spellings["rome"] == ("Places", "Rome")
    assert items.people == {"kim berg"}
    assert tags(items, "text")[IDS[1]] == {"arena", "at", "dusk"}
    assert items.times == (None, "2024-05-31T12:30:05")
    assert items.labels == ("Pets", "Rome")
    assert items.columns == {"rating": (None, "5")}
    assert items.locations == (None, (41.89, 12.49, "Colosseum", "Rome", None, "Italy"))
    assert list(items.reading.skipped.values()) == [["Pets/c.mp4"]]
    with pytest.raises(InputError, match="Cannot write"):
        check_not_input(catalogue)


def test_only_a_changed_photo_gets_another_stamp(home, root):
    catalogue = digikam(home, root)
    before = tg.read(catalogue).stamps
    change(catalogue, "UPDATE Tags SET name = 'Roma' WHERE id = 3")
    assert (tg.read(catalogue).stamps != before).tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_catalogue_is_read_and_left_alone_while_its_program_has_it_locked(home, root, journal):
    catalogue = lightroom(home, root)
    program = f"""if True:
        import sqlite3, sys
        database = sqlite3.connect(sys.argv[1])
        database.executescript('''
            PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = {journal}; PRAGMA cache_size = 1;
            UPDATE Adobe_images SET rating = 3;
            BEGIN; UPDATE Adobe_images SET rating = 1;
            CREATE TABLE spilled AS SELECT zeroblob(1000000);''')
        print(flush=True)
        sys.stdin.read()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, catalogue], **pipes) as running:
        running.stdout.readline()
        before = {file: file.read_bytes() for file in home.iterdir()}
        assert len(before) == 2
        assert tg.read(catalogue).columns["rating"] == ("3", "3")
        assert {file: file.read_bytes() for file in home.iterdir()} == before


def test_digikams_shares_and_volumes(home, root, monkeypatch):
    share = f"networkshareid:?mountpath=%2Fgone&mountpath={quote(str(root))}&fileuuid=1"
    catalogue = digikam(home, root, share)
    assert tg.read(catalogue).root == root
    volume = "volumeid:?uuid=1a87f605", f"/{root.name}"
    change(catalogue, "UPDATE AlbumRoots SET identifier = ?, specificPath = ?", *volume)
    with pytest.raises(InputError, match=r"digikam4\.db: the photos in '/My \+ Photos'.*mount"):
        tg.read(catalogue)
    disk = SimpleNamespace(device="disk", mountpoint=str(root.parent))
    monkeypatch.setattr("psutil.disk_partitions", lambda: [disk])
    assert tg.read(catalogue).root == root


def test_a_catalogue_from_windows_finds_the_photos_that_moved_with_it(home, root):
    assert tg.read(lightroom(home, "D:/Old", f"../disk/{root.name}/")).root == root
    assert tg.read(digikam(home, f"D:\\disk\\{root.name}")).root == root
    assert tg.read(digikam(root, "D:/Old")).root == root


def test_an_unmounted_disk_beside_a_mounted_one_keeps_its_items(home, root):
    catalogue = digikam(home, root)
    (empty := root.parent / "Archive").mkdir()
    change(catalogue, "INSERT INTO AlbumRoots VALUES (2, ?, '/')", f"volumeid:?path={empty}")
    change(catalogue, "UPDATE Albums SET albumRoot = 2 WHERE id = 2")
    with pytest.warns(TopicgroveWarning, match="Archive' are not found"):
        assert tg.read(catalogue).ids == (f"Archive/{IDS[0]}", f"{root.name}/{IDS[1]}")
    with pytest.raises(InputError, match="Archive' are not found"):
        tg.read(catalogue, strict=True)


def test_a_folder_with_a_catalogue_is_still_a_folder_of_photos(root):
    digikam(root, root)
    assert tg.read(root).reading.layout == "photos"
    assert tg.read(root, format="digikam").people == {"kim berg"}


def test_what_is_no_usable_catalogue_is_refused_with_a_cure(home, root):
    whole = lightroom(home, root).read_bytes()
    write(home, {"cut.lrcat": whole[:5000], "text.lrcat": "x" * 200})
    write(home, {"digikamrc": "[Database Settings]\nDatabase Type=QMYSQL", "digikam4.db": b""})
    database(home / "thumbnails-digikam.db", {"Thumbnails(id)": []})
    refusals = {
        "cut.lrcat": "damaged.*backup",
        "text.lrcat": "not a database",
        "digikamrc": "MySQL",
        "digikam4.db": "MySQL",
        "thumbnails-digikam.db": "no catalogue of digiKam. Give digiKam's digikam4.db",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            tg.read(home / name)
    with pytest.raises(InputError, match="To read its catalogue, give"):
        tg.read(home)
