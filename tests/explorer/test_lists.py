"""The page of a list of topics, with its graph, trends, layers and classes, in Chromium."""

import json
from dataclasses import fields, replace
from itertools import combinations

import numpy as np
import pytest
from explorer.surveys import (
    HOSTILE,
    IMAGE,
    SPELLED,
    draw_pictures,
    layered_topics,
    related_topics,
    small_survey,
)
from explorer.test_browser import expect, exported, listed
from scipy.sparse import csr_array

from topicgrove.data.relations import CommonTopic, RelatedTopic, SubTopic
from topicgrove.data.topics import Topic, TopicList
from topicgrove.explorer.content import page_json
from topicgrove.explorer.layout import graph_layout

PHONE = {"viewport": {"width": 360, "height": 700}}


@pytest.fixture
def survey(tmp_path):
    """Of 400 topics. Topic 2 is the largest of no item."""
    draw_pictures(tmp_path)
    mixtures = np.zeros((8, 400), np.float32)
    mixtures[:, :3] = [[0.6, 0.3, 0.1], [0.7, 0.3, 0], [0.1, 0.5, 0.4], *[[0.2, 0.8, 0]] * 5]
    names, largest = ["tiger", IMAGE, "rare", *map(str, range(3, 400))], mixtures.argmax(axis=1)
    topics = (
        Topic(i, None, 0, int((largest == i).sum()), names[i], {}, float(share))
        for i, share in enumerate(mixtures.mean(axis=0))
    )
    tree = small_survey(tmp_path)
    return replace(
        tree,
        topics=TopicList(topics, "tags"),
        words={0: {"tags": [("tiger", 0.125), ("grass", 0.004)]}},
        paths=largest[:, None],
        typicality=tree.typicality[:, -1:],
        mixtures=csr_array(mixtures),
    )


def test_from_the_overview_to_an_item_and_its_other_topic_on_a_phone(show, survey):
    page = show(survey, **PHONE)
    expect(page.locator("h1")).to_have_text("8 items in 400 topics")
    expect(page.locator(".topic-table li")).to_have_count(400)
    assert page.locator(".topic-table b").all_text_contents()[:3] == [IMAGE, "tiger", "rare"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".topic-table a").nth(1).click()
    expect(page.locator(".words li")).to_have_text(["tiger12.5%", "grass0.40%"])
    assert page.url.endswith("#topic/0")
    rows = exported(page)[1]
    assert [(row["id"], row["typicality"], row["mixture"]) for row in rows] == [
        ("tiger-2.jpg", "0.7", "#0 0.7; #1 0.3"),
        ("tiger-1.jpg", "0.6", "#0 0.6; #1 0.3; #2 0.1"),
    ]
    page.locator(".members .card").last.click()
    expect(page.locator(".mixture li")).to_have_text(["tiger60%", f"{IMAGE}30%", "rare10%"])
    widths = [part.bounding_box()["width"] for part in page.locator(".blend a").all()]
    assert widths[0] / widths[1] == pytest.approx(2, rel=0.02)
    page.locator(".blend a").last.click()
    expect(page.locator("h1")).to_have_text("rare")
    assert listed(page, ".typical") == ["untagged.jpg", "tiger-1.jpg"]
    page.locator("#query").fill("grass")
    expect(page.locator(".found-topics bdi")).to_have_text(["tiger"])
    page.get_by_role("link", name="Worst fit").click()
    expect(page.locator(".fit-view .card").first).to_have_attribute("title", "=1+1")
    page.locator(".crumbs a").click()
    expect(page.locator("h1")).to_have_text("8 items in 400 topics")


def survey_of(topics, folder):
    tree, largest = small_survey(folder, pictures=None), np.arange(8) % 4
    return replace(
        tree,
        topics=topics,
        words={},
        paths=largest[:, None],
        typicality=tree.typicality[:, -1:],
        mixtures=csr_array(np.eye(len(topics))[largest]),
    )


def cliques(size, count):
    def topic(id):
        links = [(other, 0.3) for other in range(id % count, size, count) if other != id]
        return RelatedTopic(id, None, 0, 1, str(id), {}, 1 / size, links, [])

    return [topic(id) for id in range(size)]


def test_from_the_graph_through_the_epochs_to_a_topic_and_the_trends(show, tmp_path):
    page = show(survey_of(related_topics(), tmp_path), "#graph", **PHONE)
    expect(page.locator(".edges path")).to_have_class(["positive", "negative"])
    before = page.locator(".node text").first.bounding_box()
    page.get_by_label("Epoch").press("End")
    expect(page.locator(".graph h2")).to_have_text("1994")
    expect(page.locator(".edges path")).to_have_class(["negative"])
    assert page.locator(".node text").first.bounding_box() == before
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".node circle").first.click()
    expect(page.locator(".links li")).to_have_text(
        ["bayes, prior+0.50", f"{HOSTILE}\N{MINUS SIGN}0.25"]
    )
    expect(page.locator(".trend polyline")).to_have_attribute("points", "0,80 25,60 100,20")
    expect(page.locator(".trend polygon")).to_have_attribute(
        "points", "0,90 25,70 100,30 100,0 25,40 0,60"
    )
    expect(page.locator(".drift li")).to_have_text(["net", "svm"])
    expect(page.get_by_title("svm in 1994: 30.0%")).to_be_visible()
    page.get_by_role("link", name="Trends").click()
    expect(page.locator(".trends b").first).to_have_text("kernel, margin")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_static_graph_has_no_slider_and_is_exported(show, tmp_path):
    networkx = pytest.importorskip("networkx")
    page = show(survey_of(related_topics(dynamic=False), tmp_path), "#graph")
    with page.expect_download() as download:
        page.get_by_text("Export GraphML").click()
    graph = networkx.read_graphml(download.value.path())
    assert graph.nodes["2"] == {"label": SPELLED, "share": 0.25}
    assert graph.edges["0", "2"] == {"correlation": -0.25, "weight": 0.25}
    assert page.locator(".graph input, #tabs [href='#trends']").count() == 0


def test_super_topics_are_named_and_lead_to_their_topics(show, tmp_path):
    page = show(survey_of(layered_topics(), tmp_path), "#layers", **PHONE)
    names = [f"{HOSTILE} / bayes", f"kernel / alone / {HOSTILE}"]
    expect(page.locator(".super h2")).to_have_text(names)
    expect(page.locator(".ribbons path")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".drawing a").first.click()
    expect(page.locator(".super li")).to_have_text([f"{names[0]}80%", f"{names[1]}10%"])


@pytest.mark.parametrize(("size", "count"), [(1, 1), (2, 1), (9, 9), (24, 4)])
def test_each_topic_has_room_and_linked_ones_are_near(size, count):
    places, whole = graph_layout(cliques(size, count))
    assert ((places > 0) & (places < whole)).all()
    gaps = {True: [], False: []}
    for a, b in combinations(range(size), 2):
        assert (abs(places[a] - places[b]) >= (150, 72)).any()
        gaps[a % count == b % count].append(np.linalg.norm(places[a] - places[b]))
    if all(gaps.values()):
        assert np.mean(gaps[True]) < 0.6 * np.mean(gaps[False])


def test_links_are_cut_to_the_budget_and_the_page_knows(tmp_path):
    survey = survey_of(TopicList(cliques(60, 1), None), tmp_path)
    whole, cut = (json.loads(page_json(survey, {}, size))["graph"] for size in (10**6, 20_000))
    assert (whole["cut"], len(whole["edges"][0]), cut["cut"]) == (False, 1770, True)


def topics_as(kind, extra):
    plain = (
        [getattr(topic, each.name) for each in fields(Topic)[:-1]] for topic in related_topics()
    )
    return TopicList((kind(*values, extra(values[0])) for values in plain), "tags")


def test_the_map_of_classes_leads_to_their_topics(show, tmp_path):
    def weights(id):
        return [("cat", 1.0 - id), (HOSTILE, 2.0 - 2 * id), ("bus", id - 1.0)]

    page = show(survey_of(topics_as(CommonTopic, weights), tmp_path), "#classes", **PHONE)
    expect(page.locator(".class-map rect.positive")).to_have_count(2)
    expect(page.locator(".class-map rect.negative")).to_have_count(4)
    cat = page.locator(".class", has=page.get_by_role("heading", name="cat", exact=True))
    expect(cat.locator(".hint")).to_have_text(f"Close to {HOSTILE} (1.00)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    cat.get_by_role("link").click()
    assert page.url.endswith("#topic/0")


def test_a_family_lists_each_class_with_its_own_topics(show, tmp_path):
    topics = topics_as(SubTopic, lambda id: "cat" if id else HOSTILE)
    page = show(survey_of(topics, tmp_path), "#classes")
    expect(page.locator(".class h2")).to_have_text([HOSTILE, "cat"])
    expect(page.locator(".class").first.locator(".figure")).to_have_text(["100%"])
    expect(page.locator(".class-map")).to_have_count(0)
