"""The zip, its manifest and its arrays."""

import io
import json
import os
import zipfile

import numpy as np
import pytest

from topicgrove import InputError
from topicgrove.storage.atomic import atomic_write, check_writable
from topicgrove.storage.container import read_grove, write_grove

STATE = {
    "numbers": np.arange(6, dtype=">i4").reshape(2, 3).T,
    "parts": [{"weights": np.array([0.5, 1.5])}],
    "words": {"$array": "arrays/0.npy", "猫\ud800": [np.int64(3), None, True]},
}


@pytest.fixture
def saved(tmp_path):
    write_grove(tmp_path / "m.grove", STATE)
    return tmp_path / "m.grove"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_round_trip(saved):
    state = read_grove(saved)
    numbers = state.array("numbers", np.int32, (3, 2))
    assert numbers.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert numbers.flags.c_contiguous
    assert numbers.flags.writeable
    assert state.sections("parts")[0].array("weights", np.float64, (2,)).tolist() == [0.5, 1.5]
    assert state.value("words") == {"$array": "arrays/0.npy", "猫\ud800": [3, None, True]}


def test_the_bytes_hold_no_date(saved):
    with zipfile.ZipFile(saved) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


def test_numpy_and_json_alone_can_read_it(saved):
    with np.load(saved) as archive:
        name = json.loads(archive["manifest.json"])["state"]["numbers"]["$array"]
        assert archive[name].shape == (3, 2)


def test_every_cut_is_refused(saved):
    content = saved.read_bytes()
    for length in range(0, len(content), 7):
        saved.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"m\.grove"):
            read_grove(saved)


def test_a_changed_byte_is_refused_or_harmless(saved):
    content = saved.read_bytes()
    for position in range(len(content)):
        changed = bytearray(content)
        changed[position] ^= 0xA5
        saved.write_bytes(changed)
        try:
            state = read_grove(saved)
        except InputError:
            continue
        assert state.array("numbers", np.int32, (3, 2)).tolist() == STATE["numbers"].tolist()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=True)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("manifest.json", lambda b: b.replace(b'_version":2,', b'_version":3,'), "later version"),
        ("manifest.json", lambda b: b.replace(b"topicgrove", b"other"), "not a topicgrove model"),
        ("manifest.json", lambda b: b.replace(b"[3,", b"[NaN,"), "not a finite number"),
        ("manifest.json", lambda b: b.replace(b"1.npy", b"0.npy"), "used twice"),
        ("manifest.json", lambda b: b.replace(b"1.npy", b"9.npy"), "damaged"),
        ("manifest.json", lambda b: b"[" * 100_000, "damaged"),
        ("arrays/0.npy", lambda b: npy(np.array([{}])), "does not hold numbers"),
        ("arrays/0.npy", lambda b: b.replace(b"(3, 2), }    ", b"(3, 99999), }"), "not its size"),
    ],
)
def test_unsound_members_are_refused(saved, member, change, message):
    rewrite(saved, member, change)
    with pytest.raises(InputError, match=message):
        read_grove(saved)


def test_other_files_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("id,tags\n")
    with pytest.raises(InputError, match="not a topicgrove model"):
        read_grove(tmp_path / "t.csv")
    with pytest.raises(InputError, match="Cannot read"):
        read_grove(tmp_path / "absent.grove")


def test_objects_are_never_written(saved):
    with pytest.raises(TypeError):
        write_grove(saved, {"a": np.array([{}])})


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(saved):
    def interrupted():
        with atomic_write(saved) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")
def test_a_replaced_file_keeps_its_link_and_permissions(saved):
    saved.chmod(0o600)
    link = saved.with_name("link.grove")
    link.symlink_to(saved)
    write_grove(link, {"a": 1})
    assert link.is_symlink()
    assert read_grove(saved).integer("a") == 1
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"), [(".", "a folder"), ("no/m.grove", "does not exist"), ("x" * 300, "long")]
)
def test_unwritable_paths(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name)
