"""What format 2 adds: mapped arrays, a log of edits, prepared queries and pictures that move."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from answers.albums import album
from contract.roster import themed_texts
from PIL import Image
from released.questions import FOLDERS

import topicgrove as tg
from topicgrove.queries import predictor, space
from topicgrove.storage import container

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")


@pytest.fixture(scope="module")
def tree():
    return tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=3).fit(album(300)[0])


@pytest.fixture
def path(tree, tmp_path):
    tree.save(tmp_path / "m.grove")
    return tmp_path / "m.grove"


def test_a_large_array_is_mapped_and_a_change_to_it_stays_in_memory(tmp_path):
    values, path = np.arange(2**21, dtype=np.float32), tmp_path / "m.grove"
    container.write_grove(path, {"odd": "x" * 7, "values": values})
    before, read = path.read_bytes(), container.read_grove(path).array("values", "f4", (2**21,))
    assert (read.flags.owndata, read.ctypes.data % 64) == (False, 0)
    assert np.array_equal(read, values)
    read[:] = 0
    assert path.read_bytes() == before
    assert np.array_equal(np.load(path)["arrays/0.npy"], values)


def test_a_rename_only_adds_to_the_file(run, path):
    before = path.read_bytes()
    assert run("rename", path, 1, "Früh\nPK\5\6").status == 0
    with tg.editing(path) as model:
        model.rename(2, "second").rename(2, "later")
    assert path.read_bytes().startswith(before)
    assert zipfile.ZipFile(path).testzip() is None
    for _ in range(2):
        model = tg.load(path)
        assert [model.topics_[at].name for at in (1, 2)] == ["Früh\nPK\5\6", "later"]
        assert "#2 later" in run("topics", path).out
        model.save(path)


def test_half_an_edit_does_not_count_and_a_garbled_one_is_refused(run, path):
    run("rename", path, 1, "kept")
    whole = path.read_bytes()
    run("rename", path, 1, "torn")
    path.write_bytes(path.read_bytes()[:-3])
    assert tg.load(path).topics_[1].name == "kept"
    run("rename", path, 2, "next")
    assert [tg.load(path).topics_[at].name for at in (1, 2)] == ["kept", "next"]
    path.write_bytes(whole[:-20] + whole[-20:].replace(b"kept", b"kapt"))
    assert "is damaged" in run("topics", path).err


def test_a_full_log_or_a_hard_link_leads_to_a_new_file(run, path, monkeypatch):
    (backup := path.with_name("backup.grove")).hardlink_to(path)
    before = backup.read_bytes()
    run("rename", path, 1, "first")
    assert backup.read_bytes() == before
    monkeypatch.setattr(container, "MAX_LOG_BYTES", 10)
    before = path.read_bytes()
    run("rename", path, 2, "second")
    assert not path.read_bytes().startswith(before)
    assert [tg.load(path).topics_[at].name for at in (1, 2)] == ["first", "second"]


def test_the_usual_queries_compute_nothing_that_the_file_has(tree, path, monkeypatch):
    word = tree.items_.modes["tags"].vocabulary[0]
    expected = tree.search(word), tree.annotate(), tree.near_duplicates().tolist()
    for module, name in [(space, "fit_projection"), (predictor, "find_neighbours")]:
        monkeypatch.setattr(module, name, None)
    model = tg.load(path)
    assert (model.search(word), model.annotate(), model.near_duplicates().tolist()) == expected


def test_earlier_queries_leave_no_trace_in_the_file(tree, path):
    again = tg.HSymCorrLDA(**tree.get_params()).fit(album(300)[0])
    again.annotate(blend=False)
    again.save(other := path.with_name("other.grove"))
    first, second = (container.read_grove(each).to_state()["index"] for each in (path, other))
    np.testing.assert_equal(first, second)


def test_a_file_of_format_1_changes_only_when_it_is_saved(run, tmp_path):
    path = Path(shutil.copy(FOLDERS[0] / "lda.grove", tmp_path))
    before, shown = path.read_bytes(), run("topics", path).out
    for command in ("items", "annotate", "info"):
        assert run(command, path).status == 0
    assert (path.read_bytes(), tg.load(path).info()["versions"]["file_format"]) == (before, 1)
    name = tg.load(path).topics_[0].name
    assert run("rename", path, 0, name).status == 0
    assert tg.load(path).info()["versions"]["file_format"] == 2
    assert run("topics", path).out == shown


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_pictures_are_found_beside_a_model_that_moved_with_them(move, tmp_path):
    (photos := tmp_path / "old/photos").mkdir(parents=True)
    for number in range(8):
        Image.new("RGB", (32, 32), (30 * number, 0, 0)).save(photos / f"{number}.png")
    tg.LSI(2).fit(tg.read(photos, features="color")).save(tmp_path / "old/m.grove")
    alone = shutil.copy(tmp_path / "old/m.grove", tmp_path)
    assert tg.load(alone).items_.root == photos
    move(tmp_path / "old", tmp_path / "new")
    assert tg.load(tmp_path / "new/m.grove").items_.root == tmp_path / "new/photos"


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("topics", "sklearn scipy"),
        ("rename 1 mine", "sklearn scipy"),
        ("search cat", "sklearn numba"),
        ("transform", "matplotlib"),
    ],
)
def test_a_command_imports_only_what_it_uses(command, unused, tmp_path):
    tg.HLDA(depth=2).fit(themed_texts()).save(path := tmp_path / "m.grove")
    name, *rest = command.split()
    program = (
        "import sys; from topicgrove.cli import main\n"
        f"assert main({[name, str(path), *rest]!r}) == 0\n"
        f"sys.exit(' '.join(set(sys.modules) & {{'cv2', *{unused.split()!r}}}) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_copy_that_is_saved_again_keeps_its_source_and_its_later_pictures(
    run, tmp_path, monkeypatch
):
    for name in ("first", "later"):
        (folder := tmp_path / "old" / name).mkdir(parents=True)
        for number in range(6):
            Image.new("RGB", (32, 32), (40 * number, 0, len(name))).save(
                folder / f"{name}{number}.png"
            )
        (folder / "t.csv").write_text("image\n" + "".join(f"{name}{n}.png\n" for n in range(6)))
    model = tg.HSymCorrLDA(depth=2).fit(tg.read(tmp_path / "old/first/t.csv", features="color"))
    model.partial_fit(tg.read(tmp_path / "old/later/t.csv", like=model)).save(
        tmp_path / "old/m.grove"
    )
    path = (tmp_path / "old").rename(tmp_path / "new") / "m.grove"
    tg.load(path).save(path)
    items = tg.load(path).items_
    assert sum((items.root / name).is_file() for name in items.pictures) == 12
    assert str(tmp_path / "new/later/t.csv") in items.inputs


def test_only_the_commonest_combinations_of_modes_are_prepared(tmp_path):
    texts = {
        f"m{mode}": [text * (row >> mode & 1) for row, text in enumerate(themed_texts())]
        for mode in range(4)
    }
    tg.LSI(2).fit(texts).save(path := tmp_path / "m.grove")
    keys = container.read_grove(path).to_state()["index"]
    assert sum("calibration" in key for key in keys) == 2 * 4
