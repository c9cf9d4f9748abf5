"""The plots of links, trends and layers, and GraphML, of made-up topics."""

from io import StringIO

import pytest
from explorer.surveys import SPELLED, layered_topics, related_topics

import topicgrove as tg

DYNAMIC, STATIC, LAYERED = related_topics(), related_topics(dynamic=False), layered_topics()


def test_graphml_has_the_links_of_its_epoch_and_keeps_text(tmp_path):
    networkx = pytest.importorskip("networkx")
    tg.write_graphml(DYNAMIC, tmp_path / "all.graphml")
    tg.write_graphml(DYNAMIC, tmp_path / "last.graphml", epoch=1994)
    whole, last = (networkx.read_graphml(tmp_path / f"{name}.graphml") for name in ("all", "last"))
    assert (len(whole), whole.nodes["2"]["label"]) == (4, SPELLED)
    assert list(whole.edges(data="correlation")) == [("0", "1", 0.5), ("0", "2", -0.25)]
    assert list(last.edges(data=True)) == [("0", "1", {"correlation": -0.4, "weight": 0.4})]
    assert last.nodes["0"]["share"] == 0.4


@pytest.mark.parametrize(
    ("plot", "text"),
    [
        (lambda: tg.plot_graph(DYNAMIC, epoch="1990"), "1990: 0 links"),
        (lambda: tg.plot_trends([DYNAMIC[1]]), "#1 bayes, prior"),
        (lambda: tg.plot_words(DYNAMIC[2]), "svm"),
        (lambda: tg.plot_layers(LAYERED), "kernel / alone"),
    ],
)
def test_each_plot_is_drawn(plot, text):
    plot().savefig(file := StringIO(), format="svg")
    assert text in file.getvalue()


def test_plots_show_signs_shares_and_probabilities():
    assert [edge.get_linestyle() for edge in tg.plot_graph(DYNAMIC).axes[0].patches] == ["-", "--"]
    line = tg.plot_trends([DYNAMIC[0]]).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[1990, 0.1], [1991, 0.2], [1994, 0.4]]
    image = tg.plot_words(DYNAMIC[0]).axes[0].images[0]
    assert image.get_array().tolist() == [[0.2, 0.1, None], [None, 0.05, 0.3]]


@pytest.mark.parametrize(
    ("plot", "cure"),
    [
        (lambda: tg.plot_graph(LAYERED), "SparseCTM"),
        (lambda: tg.plot_trends(STATIC), "DynamicCTM"),
        (lambda: tg.plot_layers(STATIC), "PAM"),
        (lambda: tg.plot_classes(STATIC), "hierarchical harmonium"),
        (lambda: tg.plot_graph(STATIC, epoch=1990), "DynamicCTM"),
        (lambda: tg.plot_graph(DYNAMIC, epoch=1992), "from '1990' to '1994'"),
    ],
)
def test_other_topics_are_refused_with_a_cure(plot, cure):
    with pytest.raises(tg.InputError, match=cure):
        plot()


@pytest.mark.parametrize(
    "name", ["tree", "topics", "history", "graph", "trends", "layers", "classes"]
)
def test_a_model_in_place_of_its_results_is_refused(name):
    with pytest.raises(tg.InputError, match=r"LDA is a model\. Give its `(topics|history)_`"):
        getattr(tg, f"plot_{name}")(tg.LDA())
