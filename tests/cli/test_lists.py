"""The commands, for a model whose topics are a list."""

import csv

import pytest
from contract.roster import themed_texts

import topicgrove as tg


@pytest.fixture
def model(run, tmp_path):
    lines = (f"{text},{2020 + row % 2}\n" for row, text in enumerate(themed_texts()))
    (tmp_path / "texts.csv").write_text("tags,year\n" + "".join(lines))
    settings = "--model", "lda", "--topics", 12, "--set", "max_iter=5", "--set", "n_chains=1"
    done = run("fit", tmp_path / "texts.csv", "-o", tmp_path / "m.grove", *settings)
    assert "12 topics over 60 items" in done.out
    return tmp_path / "m.grove"


def test_topics_and_their_names(run, model, tmp_path):
    assert run("rename", model, 3, "[b]mine").out == "#3 [b]mine\n"
    topics = run("topics", model, "--json").records
    assert [(topic["id"], topic["parent"]) for topic in topics] == [(i, None) for i in range(12)]
    assert topics[3]["name"] == "[b]mine"
    lines = run("topics", model).out.splitlines()[1:]
    by_share = sorted(topics, key=lambda topic: -topic["share"])
    assert [line.split()[0] for line in lines] == [f"#{topic['id']}" for topic in by_share]
    tg.plot_topics(tg.load(model).topics_, ids=[3]).savefig(tmp_path / "bars.svg")
    assert "#3 [b]mine" in (tmp_path / "bars.svg").read_text("utf-8")
    assert len(run("topics", model, "--by", "time", "--json").records) == 2 * 12
    assert len(run("items", model, "--topic", 0, "--json").records) == topics[0]["size"]


def test_transform_in_every_form(run, model, tmp_path):
    loaded = tg.load(model)
    first = loaded.transform(loaded.items_)[0]
    assert run("transform", model, "--json").records[0]["topics"] == first.tolist()
    cells = run("transform", model).out.splitlines()[0].split("\t")
    assert len(cells) == 4
    assert cells[1].startswith(f"{first.max():.2f} #{first.argmax()} ")
    run("transform", model, "-o", tmp_path / "out.csv")
    row = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [float(row[f"topic_{i}"]) for i in range(12)] == first.tolist()


def test_info_sums_up_long_lists(run, model):
    assert "12 numbers from" in run("info", model).out
    assert len(run("info", model, "--json").records[0]["settings"]["alpha"]["tags"]) == 12


def test_calibrating_is_said_once(run, model, tmp_path):
    (tmp_path / "new.csv").write_text("id,tags\na,cat\nb,zebra\n")
    assert run("annotate", model, tmp_path / "new.csv", "--no-blend").err.count("Calibrating") == 1


def test_an_empty_search_writes_its_header(run, model, tmp_path):
    (tmp_path / "new.csv").write_text("id,tags\na,cat\n")
    run("search", model, "--like", "a", "--in", tmp_path / "new.csv", "-o", tmp_path / "hits.csv")
    assert (tmp_path / "hits.csv").read_text() == "id,score,duplicates\n"
