"""`topics --show` and GraphML, of made-up topics."""

from types import SimpleNamespace

import pytest
from explorer.surveys import SPELLED, layered_topics, related_topics

import topicgrove as tg

MODELS = {
    "dynamic": related_topics(),
    "static": related_topics(dynamic=False),
    "pam": layered_topics(),
}


@pytest.fixture
def topics(run, monkeypatch, tmp_path):
    def open_model(path, output, reads):
        return SimpleNamespace(topics_=MODELS[path])

    monkeypatch.setattr("topicgrove.cli.topics.open_model", open_model)
    monkeypatch.chdir(tmp_path)
    return lambda line: run("topics", *line.split())


def test_graphml_has_the_links_of_its_epoch_and_keeps_text(topics):
    networkx = pytest.importorskip("networkx")
    assert topics("dynamic -o all.graphml").status == 0
    assert topics("dynamic -o last.GraphML --epoch 1994").status == 0
    whole, last = map(networkx.read_graphml, ("all.graphml", "last.GraphML"))
    assert (len(whole), whole.nodes["2"]["label"]) == (4, SPELLED)
    assert list(whole.edges(data="correlation")) == [("0", "1", 0.5), ("0", "2", -0.25)]
    assert list(last.edges(data=True)) == [("0", "1", {"correlation": -0.4, "weight": 0.4})]
    assert last.nodes["0"]["share"] == 0.4


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("dynamic --show graph --epoch 1990", "1990: 0 links"),
        ("dynamic --show trends --topic 1", "#1 bayes, prior"),
        ("dynamic --show words --topic 2", "svm"),
        ("pam --show layers", "kernel / alone"),
    ],
)
def test_each_view_is_drawn(topics, tmp_path, line, text):
    assert topics(f"{line} --plot plot.svg").status == 0
    assert text in (tmp_path / "plot.svg").read_text("utf-8")


def test_plots_show_signs_shares_and_probabilities():
    dynamic = MODELS["dynamic"]
    assert [edge.get_linestyle() for edge in tg.plot_graph(dynamic).axes[0].patches] == ["-", "--"]
    line = tg.plot_trends([dynamic[0]]).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[1990, 0.1], [1991, 0.2], [1994, 0.4]]
    image = tg.plot_words(dynamic[0]).axes[0].images[0]
    assert image.get_array().tolist() == [[0.2, 0.1, None], [None, 0.05, 0.3]]


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("pam -o g.graphml", "--model sparse-ctm"),
        ("pam --plot p.png --show graph", "--model sparse-ctm"),
        ("static --plot p.png --show trends", "--model dynamic-ctm"),
        ("static --plot p.png --show layers", "--model pam"),
        ("static -o g.graphml --epoch 1990", "--model dynamic-ctm"),
        ("dynamic -o g.graphml --epoch 1992", "from '1990' to '1994'"),
        ("dynamic -o g.graphml --by time", "Leave out --by"),
        ("dynamic --show graph", "Give --plot"),
        ("dynamic --plot p.png --show words", "Give --topic"),
        ("dynamic --plot p.png --show words --topic -1", "from 0 to 3"),
        ("dynamic --topic 1", "--show words or trends"),
        ("dynamic --epoch 1990", "--show graph"),
    ],
)
def test_what_does_not_apply_is_refused_with_a_cure(topics, tmp_path, line, cure):
    outcome = topics(line)
    assert outcome.status != 0
    assert cure in outcome.err
    assert not list(tmp_path.iterdir())
