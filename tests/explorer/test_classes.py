"""The page's view of classes, in Chromium."""

from dataclasses import fields

from explorer.surveys import HOSTILE, related_topics
from explorer.test_browser import expect
from explorer.test_relation_views import PHONE, survey_of

from topicgrove.data.relations import CommonTopic, SubTopic
from topicgrove.data.topics import Topic, TopicList


def topics_as(kind, extra):
    plain = ([getattr(topic, each.name) for each in fields(Topic)] for topic in related_topics())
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
