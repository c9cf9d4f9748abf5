"""The bilingual page, in Chromium, and the plot of bilingual topics."""

import json
import re
from dataclasses import replace

import pytest
from explorer.surveys import IMAGE, SCRIPT
from explorer.test_browser import expect
from explorer.test_lists import PHONE

from topicgrove.data.alignments import AlignedPair, BilingualReportData, Translations
from topicgrove.data.topics import Topic, TopicList
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.explorer import bilingual
from topicgrove.explorer.plots import plot_topics

ODD = f"{SCRIPT}/%#"
LAW = {"source": [("avocat", 0.2), ("cour", 0.1)], "target": [("court", 0.3), ("lawyer", 0.1)]}
FOOD = {"source": [("café", 0.4), (ODD, 0.1)], "target": [("coffee", 0.2), (IMAGE, 0.1)]}
AVOCAT = Translations(
    "avocat", 40, 0.8, [("lawyer", 0.7), ("avocado", 0.3)],
    {0: [("avocado", 0.9), ("lawyer", 0.1)], 1: [("lawyer", 0.95)]},
)  # fmt: skip
PAIR = AlignedPair(
    7, IMAGE, 0, ["Avocat", "mûr", ODD], ["ripe", "avocado", "\u202e!"],
    links=[(0, 1), (1, 0), (2, 2)], cells=[(0, 0, 0.1), (0, 1, 0.9), (1, 0, 0.6)],
)  # fmt: skip


def small_survey(**changes):
    topics = [Topic(0, None, 0, 2, "food", FOOD, 0.25), Topic(1, None, 0, 6, "law", LAW, 0.75)]
    words = {
        "source": [AVOCAT, Translations(ODD, 3, 0.0, [(IMAGE, 1.0)], {})],
        "target": [Translations("coffee", 9, 0.0, [("café", 1.0)], {0: [("café", 1.0)]})],
    }
    pairs = [PAIR, AlignedPair(9, None, 1, ["京都", "の", "寺"], [], [], [])]
    topical = {"source": [AVOCAT], "target": []}
    listed = TopicList(topics, "source")
    survey = BilingualReportData("hm-bitam", "a.fr-en", 1200, listed, words, topical, pairs)
    return replace(survey, **changes)


def long_pair(line, length):
    source = ["IBM", *(f"كلمة{at}" for at in range(1, length))]
    target = [f"言葉{at}" for at in range(length - 1)] + ["w" * 300]
    links = [(at, at) for at in range(length)]
    return AlignedPair(line, None, 0, source, target, links, [(*link, 0.8) for link in links])


def test_from_topics_to_translations_and_a_search_of_both_sides(show):
    page = show(small_survey())
    expect(page.locator("h1")).to_have_text("1,200 sentence pairs in 2 topics")
    expect(page.locator(".topic-cards ul").nth(1).locator("li")).to_have_text(["court", "lawyer"])
    for key, title in [("Enter", "law"), ("ArrowRight", "food")]:
        page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(title)
    words = ["café40.0%", f"{ODD}10.0%", "coffee20.0%", f"{IMAGE}10.0%"]
    expect(page.locator(".words li")).to_have_text(words)
    expect(page.locator(".departures li")).to_have_text("avocatavocado90%lawyer10%usually lawyer")
    expect(page.locator(".pair")).to_have_attribute("href", "#pair/7")
    page.locator(".words a", has_text=ODD).click()
    expect(page.locator(".overall li")).to_have_text([f"{IMAGE}100%"])
    page.get_by_role("link", name="By topic").click()
    expect(page.locator(".sense")).to_have_text(["lawyer95%law", "avocado90%food"])
    page.locator(".headword").click()
    expect(page.locator(".overall li")).to_have_text(["lawyer70%", "avocado30%"])
    expect(page.locator(".by-topic .departs .tag")).to_have_text(["food"])
    expect(page.locator("mark")).to_have_text(["Avocat", "avocado"])

    page.get_by_role("searchbox").fill("AVOCADO ripe")
    expect(page.locator(".found-source .headword")).to_have_text(["avocat"])
    expect(page.locator("mark")).to_have_text(["Avocat", "mûr", "ripe", "avocado"])
    page.get_by_role("searchbox").fill("cafe")
    expect(page.locator(".found-target .headword")).to_have_text(["coffee"])
    expect(page.locator(".found-topics a")).to_have_attribute("href", "#topic/0")
    page.get_by_role("searchbox").fill("京都の")
    expect(page.locator(".pair")).to_have_attribute("href", "#pair/9")


def test_the_grid_puts_each_link_at_its_words(show):
    page = show(small_survey(), "#pair/7")
    expect(page.locator(".sentence")).to_have_text([f"Avocat mûr {ODD}", r"ripe avocado \u202e!"])
    expect(page.locator(".cells .chosen")).to_have_count(3)
    shades = []
    for row, column, text in [(0, 1, "avocado.90%"), (0, 0, "ripe.10%, not chosen")]:
        y = page.locator(".rows span").nth(row).bounding_box()["y"]
        x = page.locator(".columns span").nth(column).bounding_box()["x"]
        page.mouse.move(x + 9, y + 9)
        expect(page.locator(".readout")).to_have_text(re.compile(f"^Avocat. – {text}$"))
        colour = page.locator("i.lit").evaluate("cell => getComputedStyle(cell).backgroundColor")
        shades.append(float(colour.rstrip(")").split("/")[1]))
    assert shades == pytest.approx([0.9, 0.1])
    page.locator(".sentence a", has_text="mûr").focus()
    expect(page.locator(".sentence .lit")).to_have_text(["mûr", "ripe"])
    expect(page.locator(".links code")).to_have_text("0-1 1-0 2-2")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".facts")).to_contain_text("3 source and 0 target tokens")


def test_one_topic_and_a_long_pair_on_a_phone(show):
    topics = TopicList([Topic(0, None, 0, 8, "all", LAW, 1.0)], "source")
    page = show(small_survey(topics=topics, topical={}, pairs=[long_pair(3, 60)]), **PHONE)
    expect(page.locator(".notice")).to_contain_text("--documents")
    expect(page.locator(".lexicon li").first).to_have_text("avocatlawyer70%avocado30%40×")
    expect(page.locator("#tabs a")).to_have_text(["Overview", "Words", "Pairs"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Enter")
    page.locator(".pair").click()
    expect(page.locator(".alignment .sentence").first).to_have_attribute("dir", "rtl")
    page.locator(".link-grid").evaluate("grid => grid.scrollTo(9999, 9999)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    selectors = (".link-grid", ".rows span", ".columns span", ".chosen")
    grid, row, column, cell = (page.locator(each).last.bounding_box() for each in selectors)
    assert (cell["x"], cell["y"]) == pytest.approx((column["x"], row["y"]), abs=1.5)
    assert (row["x"], column["y"]) == pytest.approx((grid["x"], grid["y"]), abs=1.5)


def test_a_page_is_cut_to_its_budget_or_refused(tmp_path):
    survey, path = small_survey(pairs=[long_pair(3, 1000), PAIR]), tmp_path / "page.html"

    def written(**budget):
        bilingual.write_bilingual_page(survey, path, **budget)
        content = json.loads(re.search('json">(.*?)</script>', path.read_text("utf-8"))[1])
        return [pair["line"] for pair in content["pairs"]], content["shortened"]

    assert written() == ([3, 7], False)
    assert written(budget=10_000) == ([7], True)
    with pytest.raises(InputError, match="fewer --topics"):
        written(budget=100)


def test_the_plot_has_both_languages():
    figure = plot_topics(small_survey().topics, ids=[1])
    words = [[label.get_text() for label in axes.get_yticklabels()] for axes in figure.axes]
    assert words == [["avocat", "cour"], ["court", "lawyer"]]


def test_the_plot_finds_a_font_for_other_letters_or_warns():
    def plot(word):
        top = {**LAW, "source": [(word, 0.5)]}
        return plot_topics(TopicList([Topic(0, None, 0, 1, "all", top, 1.0)], "source"))

    # Matplotlib brings a font that has this letter, though not its default one.
    assert len(plot("\U0001d49c").axes[0].get_yticklabels()[0].get_fontfamily()) == 2
    with pytest.warns(TopicgroveWarning, match="shows boxes"):
        plot("\U0003fff0")
