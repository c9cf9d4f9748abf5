"""The page, as a reader uses it in Chromium."""

import csv
from dataclasses import replace
from urllib.parse import quote

import numpy as np
import pytest
from explorer.surveys import FORMULA, HASH, IMAGE, SCRIPT, draw_pictures, small_survey, tag_mode
from PIL import Image
from scipy.sparse import csr_array

from topicgrove.data.topics import TopicTree
from topicgrove.errors import TopicgroveWarning

expect = pytest.importorskip("playwright.sync_api").expect

OVERVIEW = "8 items in 6 topics"


@pytest.fixture
def survey(tmp_path):
    draw_pictures(tmp_path)
    return small_survey(tmp_path)


def listed(page, panel):
    page.locator(f"{panel} .card").first.wait_for()
    return [card.get_attribute("title") for card in page.locator(f"{panel} .card").all()]


def exported(page, button="Export CSV"):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return download.value.suggested_filename, list(csv.DictReader(file))


def test_areas_follow_sizes_and_pictures_load(show, survey):
    page = show(survey)
    expect(page.locator(".group")).to_have_count(2)
    large, small = (group.bounding_box() for group in page.locator(".group").all())
    ratio = large["width"] * large["height"] / (small["width"] * small["height"])
    assert ratio == pytest.approx(6 / 2, rel=0.05)
    expect(page.locator(".map img").first).to_have_js_property("naturalWidth", 60)


def test_each_item_gets_its_own_picture_from_any_chunk(show, tmp_path):
    names = tuple(f"{width}.png" for width in range(1, 241))
    for width, name in enumerate(names[1:], 2):
        Image.new("RGB", (width, 8)).save(tmp_path / name)
    survey = small_survey(tmp_path, copies=30, ids=names, pictures=names)
    for width in (2, 120, 238):
        with pytest.warns(TopicgroveWarning, match="1 of 240"):
            page = show(survey, f"#item/{width}.png")
        expect(page.locator(".exhibit img")).to_have_js_property("naturalWidth", width)


def test_drill_down_and_back(show, survey):
    page = show(survey)
    page.locator(".group-title", has_text="animals").click()
    expect(page.locator("h1")).to_have_text("animals")
    page.locator(".group-title", has_text="tiger").click()
    expect(page.locator(".crumbs a")).to_have_text(["all items", "animals"])
    assert page.url.endswith("#topic/11")
    expect(page.locator(".words li")).to_have_text(["tiger50%", "grass25%"])
    expect(page.locator(".labels li")).to_have_text(["wild100%"])
    page.get_by_text("Rename", exact=True).click()
    expect(page.get_by_text("topicgrove rename MODEL 11 ")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("animals")
    page.locator(".crumbs a").click()
    expect(page.locator("h1")).to_have_text(OVERVIEW)


def test_keyboard(show, survey):
    page = show(survey)
    for key, title in [
        ("Enter", "animals"),
        ("Enter", "tiger"),
        ("ArrowRight", "bear"),
        ("Escape", "animals"),
        ("ArrowRight", "coast"),
        ("Escape", OVERVIEW),
    ]:
        page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text(title)
    expect(page.locator(".group")).to_have_count(2)
    for key in ["Tab", "ArrowRight", "Enter"]:  # Into the map, and across it.
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("coast")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_search_finds_untagged_pictures_and_takes_one_step_back(show, survey):
    page = show(survey, "#topic/3")
    page.get_by_role("searchbox").fill("tig")
    expect(page.locator("h1")).to_have_text("“tig”")
    assert listed(page, ".found-items") == ["tiger-2.jpg", "tiger-1.jpg"]
    assert listed(page, ".found-guesses") == ["untagged.jpg"]
    expect(page.locator(".found-guesses .card")).to_have_text("untaggedsuggested: tiger 80%")
    expect(page.locator(".found-topics a")).to_have_attribute("href", "#topic/11")
    page.get_by_role("searchbox").fill("BEAR cafe")
    expect(page.locator("h1")).to_have_text("“BEAR cafe”")
    assert listed(page, "main") == ["bear.jpg"]
    page.get_by_role("searchbox").fill("(zebra[")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.go_back()
    expect(page.locator("h1")).to_have_text("coast")
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_an_item_shows_its_suggestions_and_similar_items(show, survey):
    page = show(survey, "#item/untagged.jpg")
    expect(page.locator(".crumbs a")).to_have_text(["all items", "animals", "tiger"])
    expect(page.locator(".suggestions li")).to_have_text(["tiger80%"])
    assert listed(page, ".similar") == ["mistagged.jpg"]


def test_curators_lists(show, survey):
    page = show(survey, "#topic/11")
    assert listed(page, ".members") == [
        "tiger-2.jpg", "mistagged.jpg", "tiger-1.jpg", "untagged.jpg",
    ]  # fmt: skip
    page.get_by_role("button", name="Doubtful words").click()
    expect(page.locator(".members .card")).to_have_count(3)
    doubtful = ["mistagged.jpg", "tiger-2.jpg", "tiger-1.jpg"]
    assert listed(page, ".members") == doubtful
    assert [row["id"] for row in exported(page)[1]] == doubtful
    page.get_by_role("link", name="Worst fit").click()
    assert listed(page, ".fit-view")[:2] == [FORMULA, "stray.jpg"]


def test_an_only_child_is_passed_over_and_its_link_leads_to_its_parent(show, survey):
    page = show(replace(survey, topics=TopicTree(survey.topics)), "#topic/20")
    expect(page.locator("h1")).to_have_text("coast")
    expect(page.locator(".children")).to_have_count(0)
    assert HASH in listed(page, ".members")


def test_an_item_is_also_found_under_a_second_topic(show, survey):
    row = survey.items.ids.index(HASH)
    also_in = csr_array(([0.3, 0.3], ([row, row], [7, 12])), (len(survey.items), 21))
    page = show(replace(survey, also_in=also_in), "#topic/7")
    assert listed(page, ".also") == [HASH]
    assert HASH not in listed(page, ".members")
    page.locator(".also .card").click()
    expect(page.locator("dd", has_text="30%")).to_have_text("#12 bear (30%)")


def test_markup_in_tags_and_names_stays_text(show, survey):
    page = show(survey, "#topic/20")
    expect(page.locator("h1")).to_have_text(f"sea {SCRIPT}")
    expect(page.locator(".words a")).to_have_text([IMAGE])
    page.locator(".members .card").first.click()
    expect(page.locator("h1")).to_have_text(HASH)
    page.reload()
    expect(page.locator("h1")).to_have_text(HASH)
    expect(page.locator(".own-words a")).to_have_text([IMAGE, "<!--", SCRIPT, "sea"])
    page.locator(".own-words a").first.click()
    assert listed(page, ".found-items")[0] == HASH
    expect(page.locator('img:not([src^="data:"])')).to_have_count(0)


def test_export_keeps_formulas_as_text(show, survey):
    name, (first, second) = exported(show(survey, "#topic/3"))
    assert name == "topic-3.csv"
    assert (first["id"], first["label"], first["topic"]) == (HASH, IMAGE, "20")
    assert (second["id"], second["tags"], second["fit"]) == ("'=1+1", "'=1+1", "-0.2")


def test_a_sample_says_so(show, survey, tmp_path):
    expect(show(survey).locator(".notice")).to_have_count(0)
    page = show(small_survey(tmp_path, stands_for=1000), "#topic/3")
    expect(page.locator(".notice")).to_contain_text("sample of 8 of the 8,000 items")
    name, rows = exported(page, "Export this sample as CSV")
    assert (name, len(rows)) == ("topic-3-sample.csv", 2)


def test_a_long_list_holds_few_cards_and_is_found_again_as_it_was_left(show, tmp_path):
    page = show(small_survey(tmp_path, copies=100), "#topic/11")
    page.get_by_role("button", name="Worst fit").click()
    expect(page.get_by_role("button", name="Worst fit")).to_have_attribute("aria-pressed", "true")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    last = page.locator('.members [data-at="399"]')
    expect(last).to_be_in_viewport()
    assert page.locator(".members .card").count() < 100
    last.click()
    for place in range(400, 386, -1):
        expect(page.locator(".facts")).to_contain_text(f"{place} of 400")
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".facts")).to_contain_text("386 of 400")
    page.evaluate("history.go(-15)")
    expect(last).to_be_in_viewport()
    expect(page.get_by_role("button", name="Worst fit")).to_have_attribute("aria-pressed", "true")


def test_keys_stay_in_the_list_that_an_item_was_opened_from(show, survey):
    page = show(survey, "#fit")
    page.locator(".card").first.click()
    expect(page.locator(".exhibit, .aside").first).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).to_have_text("stray.jpg")
    expect(page.get_by_title("Open the original")).to_have_attribute("href", "././stray.jpg")
    page.keyboard.press("Escape")
    expect(page.locator('.fit-view [title="stray.jpg"]')).to_be_focused()


def test_an_export_may_take_just_the_first_and_has_the_suggestions(show, survey):
    page = show(survey, "#agreement")
    page.get_by_role("spinbutton").fill("1")
    assert [row["id"] for row in exported(page)[1]] == ["mistagged.jpg"]
    page = show(survey, "#search/tiger")
    expect(page.locator(".found-guesses")).to_be_visible()
    with page.expect_download() as download:
        page.locator(".found-guesses button").click()
    assert ",tiger 0.8" in download.value.path().read_text("utf-8-sig")


def test_quotes_and_words_that_no_item_has_do_not_spoil_a_search(show, survey):
    for query in ('"tiger"', "tigers in the moonlight"):
        assert "tiger-1.jpg" in listed(show(survey, f"#search/{quote(query)}"), ".found-items")


def test_spare_copies_are_no_typical_pictures_and_shares_say_whose_they_are(show, survey):
    spare = np.array([id == "tiger-2.jpg" for id in survey.items.ids])
    page = show(replace(survey, spare=spare, worded={11: {"tags": 3}}), "#topic/11")
    assert listed(page, ".typical") == ["mistagged.jpg", "tiger-1.jpg", "untagged.jpg"]
    expect(page.locator(".words .hint")).to_contain_text("the 3 of 4 items")


def test_missing_pictures(show, survey, tmp_path):
    (tmp_path / "bear.jpg").unlink()
    with pytest.warns(TopicgroveWarning, match="1 of 8 pictures .*bear.jpg") as caught:
        page = show(survey, "#topic/12")
    assert len(caught) == 1
    expect(page.locator(".members .picture")).to_have_text(["Picture missing", ""])
    with pytest.warns(TopicgroveWarning, match="moved away from its pictures.*--root DIR"):
        page = show(small_survey(tmp_path / "elsewhere"))
    expect(page.locator(".notice")).to_contain_text("--root DIR")
    expect(page.locator(".map")).to_contain_text("tiger")


def test_documents_show_snippets_or_else_words(show, tmp_path):
    odd = "caf\udce9.txt"  # A file name that is not UTF-8.
    survey = small_survey(
        tmp_path,
        ids=(odd, *"bcdefgh"),
        pictures=None,
        modes={"text": tag_mode([["word"]] * 8, "text")},
        snippets=(f"It began {SCRIPT}", *[None] * 7),
    )
    page = show(survey, "#topic/11")
    began = f"It began {SCRIPT}"
    expect(page.locator(".members .excerpt")).to_have_text(["word", "word", began, "word"])
    page.locator(".members").get_by_text("It began").click()
    expect(page.locator("blockquote")).to_have_text(began)


@pytest.mark.parametrize("address", ["#topic/99", "#item/%E0%A4", "#constructor"])
def test_a_stale_link_leads_home(show, survey, address):
    page = show(survey, address)
    expect(page.locator("h1")).to_have_text("Not on this page")
    page.locator(".crumbs a").click()
    expect(page.locator("h1")).to_have_text(OVERVIEW)


def test_a_phone_does_not_scroll_sideways(show, survey, tmp_path):
    long = "x" * 200
    survey = small_survey(tmp_path, ids=(long, *"bcdefgh"), labels=(long,) * 8, source=long)
    for address in ["", "#topic/11", f"#item/{quote(long)}", "#search/tiger", "#agreement"]:
        page = show(survey, address, viewport={"width": 340, "height": 700})
        expect(page.locator("h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, address


def test_the_theme_follows_the_system_until_it_is_switched(show, survey):
    page = show(survey, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 21)")
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 249, 246)")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(250, 249, 246)")
    page.evaluate("localStorage.clear()")


def test_a_sentence_finds_pictures_by_their_concepts_plurals_and_synonyms(show, survey):
    concepts = [[] for _ in survey.items.ids]
    concepts[2] = [("puppy", 0.7), ("dog", 0.7), ("beach", 0.4)]
    concepts[4] = [("dog", 0.3)]
    survey = replace(survey, concepts=concepts, synonyms={"puppy": ["pup", "whelp"]})
    for query, found in {
        "dogs": ["untagged.jpg", "bear.jpg"],
        "puppies on the beaches": ["untagged.jpg"],
        "a whelp": ["untagged.jpg"],
    }.items():
        assert listed(show(survey, f"#search/{quote(query)}"), ".found-guesses") == found


def test_an_item_shows_a_tag_that_the_model_dropped(show, survey):
    rare = tag_mode([["kim berg"] * (row == 2) for row in range(len(survey.items))])
    survey = replace(survey, items=replace(survey.items, dropped_tags={"tags": rare}))
    page = show(survey, "#search/kim")
    assert listed(page, ".found-items") == ["untagged.jpg"]
    expect(page.locator(".found-items .caption")).to_have_text("kim berg")
