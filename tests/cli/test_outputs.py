"""No output replaces an input, and tables for review survive a spreadsheet."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import topicgrove as tg
from topicgrove.data.own_tags import tag_lists
from topicgrove.storage import inputs

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")

ROWS = [f"{number}.png,{'sea sand' if number % 2 else 'café tree'}" for number in range(12)]


@pytest.fixture(autouse=True)
def forget(monkeypatch):
    """Call it to start as a new process does."""

    def forget():
        for name in ("_files", "_models", "_pictures", "_patterns"):
            monkeypatch.setattr(inputs, name, set())

    forget()
    return forget


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("set", "shards"):
        (tmp_path / name).mkdir()
    for number in range(12):
        Image.new("RGB", (8, 8), (number, 0, 0)).save(f"set/{number}.png")
    (tmp_path / "set/metadata.csv").write_text("\n".join(["file_name,tags", *ROWS]), "utf-8")
    for name, rows in (("train", ROWS[:6]), ("test", ROWS[6:])):
        (tmp_path / f"shards/{name}.csv").write_text("\n".join(["id,tags", *rows]), "utf-8")
    return tmp_path


def fit(source, **options):
    model = tg.LSI(2).fit(tg.read(source, features="none", **options))
    model.save("m.grove")
    return model


def is_refused(run, *arguments):
    before, done = Path(arguments[-1]).read_bytes(), run(*arguments)
    is_kept = Path(arguments[-1]).read_bytes() == before
    return done.status == 2 and is_kept and "Cannot write" in done.err


@pytest.mark.parametrize(
    ("source", "command"),
    [
        ("set", "items m.grove -o set/metadata.csv"),
        ("set", "items m.grove -o shards/../set/./metadata.csv"),
        ("set", "items m.grove -o link.csv"),
        ("set", "items m.grove -o hard.csv"),
        ("set", "topics m.grove --plot set/1.png"),
        ("shards", "items m.grove -o shards/train.csv"),
        ("shards/*.csv", "topics m.grove -o shards/test.csv"),
        ("shards", "annotate m.grove set -o set/metadata.csv"),
        ("shards", "topics m.grove --plot set/2.png"),
    ],
)
def test_a_command_replaces_no_input(run, home, forget, source, command):
    Path("link.csv").symlink_to("set/metadata.csv")
    os.link("set/metadata.csv", "hard.csv")
    fit(source)
    forget()
    assert is_refused(run, *command.split())


def test_a_python_call_replaces_no_input(home):
    np.save("vectors.npy", np.random.default_rng(0).random((12, 4)))
    model = fit("set", embedding="vectors.npy")
    for write, path in [
        (model.save, "set/3.png"),
        (model.save, "vectors.npy"),
        (model.report, "set/metadata.csv"),
        (model.annotate(tg.read("shards/test.csv", like=model)).save, "shards/test.csv"),
        (tg.load("m.grove").report, "m.grove"),
    ]:
        with pytest.raises(tg.InputError, match="it is the source"):
            write(path)


@pytest.mark.parametrize("is_copied", [False, True])
def test_a_model_of_the_first_release_or_a_copied_one_is_guarded_too(
    run, home, forget, monkeypatch, is_copied
):
    model = fit("shards")
    if is_copied:
        monkeypatch.chdir(shutil.copytree(home, home.with_name(f"{home.name} copy")))
    else:
        model.items_ = replace(model.items_, inputs=())
        model.save("m.grove")
    forget()
    assert is_refused(run, "items", "m.grove", "-o", "shards/train.csv")


def test_a_source_that_moved_with_its_model_is_guarded(run, home, forget, monkeypatch):
    fit(home / "set")
    monkeypatch.chdir(home.parent)
    moved = home.rename(home.with_name(f"{home.name} moved"))
    forget()
    assert is_refused(run, "items", moved / "m.grove", "-o", moved / "set/metadata.csv")


def test_no_output_replaces_a_sidecar_but_a_namesake_of_an_input_may_go(run, home, forget):
    model = fit("set")
    Path("set/1.png.xmp").write_text("mine")
    with pytest.raises(tg.InputError, match="it is the source"):
        model.report("set/1.png.xmp")
    Path("set/out").mkdir()
    for _ in range(2):
        forget()
        assert run("items", "m.grove", "-o", "set/out/metadata.csv").status == 0


def test_a_lexicon_does_not_replace_its_bitext(run, home, forget):
    (home / "pairs.tsv").write_text("a b\tx y\na c\tx z\n")
    tg.HMBiTAM(max_iter=2).fit(tg.read_bitext("pairs.tsv")).save("m.grove")
    forget()
    assert is_refused(run, "lexicon", "m.grove", "-o", "pairs.tsv")


def test_an_earlier_output_among_the_inputs_may_be_replaced(run, home, forget):
    (home / "set/metadata.csv").unlink()
    for _ in range(2):
        forget()
        fitting = ("--features", "color", "--model", "lsi", "--topics", 2, "-o", "set/m.grove")
        assert run("fit", "set", *fitting).status == 0
        assert (
            run(
                "topics", "set/m.grove", "-o", "set/t.csv", "--pictures", "--plot", "plot.png"
            ).status
            == 0
        )


def test_a_number_in_a_review_is_not_taken_for_a_visual_word(run, home):
    model = tg.LSI(2).fit(tg.read("set", features="color"))
    model.save("m.grove")
    number = model.items_.modes["color"].vocabulary[0]
    Path("t.csv").write_text(f"id,word\n1.png,{number}\n")
    done = run("annotate", "m.grove", "--write-xmp", "--reviewed", "t.csv")
    assert f"lacks: {number!r}" in done.err


def test_a_review_in_a_workbook_keeps_its_words(run, home):
    openpyxl = pytest.importorskip("openpyxl")
    fit("set")
    assert run("annotate", "m.grove", "--top", 1, "--only-tags", "café", "-o", "t.xlsx").status == 0
    book = openpyxl.load_workbook("t.xlsx")
    assert (book.active["B3"].value, book.active["B3"].number_format) == ("café", "@")
    book.active["B5"] = "3-4"
    book.active["D7"] = False
    book.save("t.xlsx")
    changes = run("annotate", "m.grove", "--write-xmp", "--reviewed", "t.xlsx", "--json").records
    tags = {change["id"]: change["tags"] for change in changes}
    assert (tags["1.png"], tags["3.png"], "5.png" in tags) == (["café"], ["3-4"], False)


def test_garbled_words_in_a_review_are_named(run, home):
    fit("set")
    (home / "t.csv").write_text("id,word\n1.png,cafÃ©\n1.png,tree\n2.png,04-Mar\n", "utf-8")
    done = run("annotate", "m.grove", "--write-xmp", "--reviewed", "t.csv", "--dry-run")
    assert "lacks: 'cafÃ©', '04-Mar'." in done.err
    assert ".xlsx" in done.err


def test_a_closed_output_ends_quietly(home):
    fit("set")
    command = f'"{sys.executable}" -m topicgrove topics m.grove >&-'
    done = subprocess.run(command, shell=True, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_heading_is_never_suggested_written_or_a_name(home):
    items = tg.read("set", features="none")
    spellings = {"sea": ("Sea",), "sand": ("Sea", "Sand")}
    items = replace(items, spellings=spellings)
    for model in (tg.LSI(2).fit(items), tg.HLDA(depth=2).fit(items)):
        assert not any("sea" in topic.name.split(", ") for topic in model.topics_)
        assert "sea" not in {word for item in model.annotate() for word, _ in item.suggestions}
    (home / "t.csv").write_text("id,word\n0.png,sea\n2.png,sand\n")
    with pytest.warns(tg.TopicgroveWarning, match="'sea': a heading"):
        changes = tg.write_xmp("t.csv", model)
    assert [(change.id, change.tags) for change in changes] == [("2.png", ["Sea|Sand"])]
    assert "sea" in tag_lists(model.items_)[1]
