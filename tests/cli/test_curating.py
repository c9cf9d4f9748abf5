"""`items`, `rename`, `topics --by`, tables and plots."""

import csv
import shutil
from dataclasses import replace

import pytest
from PIL import Image
from pyarrow import parquet

import topicgrove as tg

THEMES = [("red", "=1+1,rose"), ("blue", "$x^$,sea"), ("green", "leaf,tree"), ("white", "snow,ice")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    with (folder / "data.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "image", "tags", "caption", "year", "Owner", "note"])
        for row in range(48):
            colour, tags = THEMES[row % 4]
            Image.new("RGB", (32, 32), colour).save(folder / f"{row}.png")
            caption, owner = f"A {colour}\n  thing", "@home" if row % 4 else "work"
            writer.writerow([f"={row}", f"{row}.png", tags, caption, 2020 + row % 3, owner, row])
    model = tg.HSymCorrLDA(depth=2, n_chains=1, max_iter=3)
    model.fit(tg.read(folder / "data.csv", features="color")).save(folder / "m.grove")
    return folder


def test_a_model_keeps_snippets_and_columns_of_groups(folder):
    items = tg.load(folder / "m.grove").items_
    assert items.snippets[:2] == ("A red thing", "A blue thing")
    assert list(items.columns) == ["Owner", "note"]
    assert items.take([1, 0]).columns["Owner"] == ("@home", "work")


def test_formulas_stay_text_in_csv_and_unchanged_in_parquet(run, folder, tmp_path):
    for name in ("items.csv", "items.parquet"):
        assert run("items", folder / "m.grove", "-o", tmp_path / name).status == 0
    rows = list(csv.DictReader((tmp_path / "items.csv").open(newline="")))
    table = parquet.read_table(tmp_path / "items.parquet").to_pylist()
    assert (rows[0]["id"], rows[0]["tags"]) == ("'=0", "'=1+1; rose")
    assert (table[0]["id"], table[0]["tags"]) == ("=0", "=1+1; rose")
    printed = run("items", folder / "m.grove", "--json", "-o", tmp_path / "too.csv").records
    assert (tmp_path / "too.csv").read_bytes() == (tmp_path / "items.csv").read_bytes()
    assert [item["fit"] for item in printed] == [item["fit"] for item in table]
    assert len(rows) == 48


@pytest.mark.parametrize(
    ("command", "column"),
    [
        (["topics", "--by", "year"], "share"),
        (["transform"], "probability"),
        (["annotate"], "word"),
        (["search", "sea"], "score"),
    ],
)
def test_commands_write_tables(run, folder, tmp_path, command, column):
    outcome = run(command[0], folder / "m.grove", *command[1:], "-o", tmp_path / "out.csv")
    assert (outcome.status, outcome.out) == (0, "")
    assert next(csv.DictReader((tmp_path / "out.csv").open(newline="")))[column]


def test_a_table_never_replaces_its_source(run, folder):
    before = (folder / "data.csv").read_bytes()
    outcome = run("annotate", folder / "m.grove", folder / "data.csv", "-o", folder / "data.csv")
    assert outcome.status == 2
    assert (folder / "data.csv").read_bytes() == before
    assert ".csv, .xlsx or .parquet" in run("items", folder / "m.grove", "-o", "items.txt").err


def test_nothing_replaces_the_table_of_the_fit_from_any_folder(run, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    model = tmp_path / "m.grove"
    tg.LSI(2).fit(tg.read("data.csv", features="none")).save(model)
    monkeypatch.chdir(tmp_path)
    before = (folder / "data.csv").read_bytes()
    for command in ["items", "topics", "report", "transform", "annotate", "search", "classify"]:
        done = run(command, model, "-o", folder / "data.csv")
        assert (done.status, "it is the source" in done.err or "no page" in done.err) == (2, True)
    assert (folder / "data.csv").read_bytes() == before


def test_options_for_pictures_need_a_fit_of_pictures(run, folder, tmp_path):
    model = tmp_path / "m.grove"
    tg.LSI(2).fit(replace(tg.read(folder / "data.csv"), pictures=None)).save(model)
    for done in (
        run("topics", model, "--plot", tmp_path / "plot.png", "--pictures"),
        run("report", model, "-o", tmp_path / "page.html", "--root", folder),
    ):
        assert (done.status, "fitted without pictures" in done.err) == (2, True)


def test_shares_by_a_column(run, folder):
    shares = run("topics", folder / "m.grove", "--by", "owner", "--json").records
    [whole] = [share for share in shares if share["group"] == "work" and share["share"]]
    assert (whole["share"], whole["items"]) == (1, 12)
    assert "rose" in whole["name"]


def test_rename_is_kept_in_the_file(run, folder, tmp_path):
    model = shutil.copy(folder / "m.grove", tmp_path)
    assert run("rename", model, 1, "[bold]Mine").status == 0
    assert "#1 [bold]Mine" in run("topics", model).out
    assert run("rename", model, 99, "x").status == 2


@pytest.mark.parametrize(
    "command",
    [
        ["topics", "--pictures"],
        ["topics", "--by", "time"],
        ["topics", "--by", "Owner"],
        ["info"],
    ],
)
def test_plots_are_drawn_with_dollars_as_text(run, folder, tmp_path, command):
    outcome = run(command[0], folder / "m.grove", *command[1:], "--plot", tmp_path / "plot.png")
    assert outcome.status == 0, outcome.err
    assert Image.open(tmp_path / "plot.png").convert("L").getextrema()[0] < 100


def test_the_tree_plot_shows_typical_pictures(folder):
    model = tg.load(folder / "m.grove")
    [axes] = tg.plot_tree(model.survey()).axes
    assert len(axes.images) == 4 * len(model.tree_)
    assert len(tg.plot_tree(model.tree_).axes[0].texts) == len(model.tree_)


def test_results_become_data_frames(folder):
    pytest.importorskip("pandas")
    model = tg.load(folder / "m.grove")
    assert model.place().to_frame()["topic"].tolist() == model.paths_[:, -1].tolist()
    assert model.tree_.to_frame()["size"][0] == 48
