"""The page of a list of topics, in Chromium."""

from dataclasses import replace

import numpy as np
import pytest
from explorer.surveys import IMAGE, draw_pictures, small_survey
from explorer.test_browser import expect, exported, listed
from scipy.sparse import csr_array

from topicgrove.data.topics import Topic, TopicList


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
    page = show(survey, viewport={"width": 360, "height": 700})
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
