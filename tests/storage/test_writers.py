"""Writers take turns, survive each other's deaths, and keep what a replaced file had."""

import errno
import multiprocessing
import os
import signal
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from storage import writers

import topicgrove as tg
from topicgrove.data.own_tags import tag_lists
from topicgrove.storage.atomic import atomic_write, rewrite

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs signals and extended attributes"),
    pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning"),
]

SIDECAR = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description/></rdf:RDF>'
)


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["topicgrove.estimators.flat", "topicgrove.library.sidecars.writer"]
    )
    return context


@pytest.fixture(scope="module")
def model():
    return tg.LSI(6).fit([f"w{row} w{row + 1} w{row % 3}" for row in range(12)])


def prepared(factory, model):
    """One photo has no sidecar, one has its own, and one has a sidecar with a hard link."""
    folder = factory.mktemp("writers")
    for name in ("photos", "reported"):
        (folder / name).mkdir()
    for name in "abc":
        Image.new("RGB", (8, 8)).save(folder / "photos" / f"{name}.jpg")
    for name in "bc":
        (folder / "photos" / f"{name}.jpg.xmp").write_text(SIDECAR)
    os.link(folder / "photos/c.jpg.xmp", folder / "backup.xmp")
    model.save(folder / "m.grove")
    return folder


def changes_in(folder, change):
    """Return what each changed file holds. Reading it fails if it is damaged."""
    if change is writers.rename:
        return [{topic.name for topic in tg.load(folder / "m.grove").topics_}]
    tg.undo_xmp(tg.read(folder / "photos", strict=True), accept=True)
    return list(map(set, tag_lists(tg.read(folder / "photos", strict=True))))


def leftovers(folder):
    return list(folder.rglob(".topicgrove*"))


@pytest.mark.parametrize("change", [writers.rename, writers.tag])
@settings(max_examples=12, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), lines=st.sampled_from(range(0, 700, 7)))
def test_every_reported_change_is_there_whenever_a_writer_is_killed(
    processes, tmp_path_factory, model, change, seed, lines
):
    folder = prepared(tmp_path_factory, model)
    both = [
        processes.Process(target=writers.run, args=(change, folder, name, seed + life, life))
        for name, life in (("a", lines), ("b", 0))
    ]
    for process in both:
        process.start()
    for process in both:
        process.join(60)
    assert (both[0].exitcode in (0, -signal.SIGKILL), both[1].exitcode) == (True, 0)
    reported = {file.name for file in (folder / "reported").iterdir()}
    assert reported >= {"b0", "b1", "b2"}
    for held in changes_in(folder, change):
        assert held >= reported
    change(folder, "a0" if change is writers.rename else "later")
    assert leftovers(folder) == []


def test_sigterm_in_the_midst_of_writing_leaves_nothing_behind(tmp_path):
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def write():
        with atomic_write(tmp_path / "a.csv") as file:
            file.write(b"half")
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(SystemExit, match="143"):
        write()
    assert list(tmp_path.iterdir()) == []
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def replace_whole(path, content):
    with atomic_write(path) as file:
        file.write(content)


@pytest.mark.parametrize("write", [rewrite, replace_whole])
def test_a_replaced_file_keeps_its_owner_mode_and_attributes(tmp_path, write):
    (path := tmp_path / "a.txt").write_bytes(b"a longer text")
    os.utime(path, (0, 0))
    try:
        os.setxattr(path, "user.origin", b"camera")
        os.chown(path, 1234, 5678)
    except OSError:
        pytest.skip("needs the superuser, and a disk with extended attributes")
    path.chmod(0o640)
    write(path, b"new")
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)
    assert (path.read_bytes(), os.getxattr(path, "user.origin")) == (b"new", b"camera")
    assert status.st_mtime > 0


def test_a_sidecar_keeps_its_hard_links(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"a longer text")
    os.link(path, tmp_path / "b.txt")
    rewrite(path, b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == dict.fromkeys(
        ["a.txt", "b.txt"], b"new"
    )


def test_a_failed_write_names_its_file(run, tmp_path_factory, model, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = prepared(tmp_path_factory, model)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"a\.jpg\.xmp|b\.jpg\.xmp|c\.jpg\.xmp"):
        writers.tag(folder, "sky")
    done = run("rename", folder / "m.grove", 1, "x")
    assert (done.status, "m.grove: No space left" in done.err) == (1, True)
    assert leftovers(folder) == []
