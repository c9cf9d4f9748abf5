"""The app's real jobs, in a browser and against a real server."""

import re
import shutil
from pathlib import Path

import pytest
from app.conftest import MARKUP
from library.photos import digests
from photo_files import tags

import topicgrove as tg

expect = pytest.importorskip("playwright.sync_api").expect

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def visit(tab):
    """Opens an address in a new tab. The test fails on a script's error or a request elsewhere."""
    pages, faults = [], []

    def open_page(server, address=""):
        pages.append(page := tab.context.new_page())
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "request",
            lambda sent: (
                sent.url.startswith((server.address, "blob:", "data:")) or faults.append(sent.url)
            ),
        )
        page.goto(server.address + address)
        expect(page.locator(".view h1")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def outline(page, name):
    return page.locator("#outline a", has_text=name)


def topics(stored):
    return {topic.name: topic for topic in tg.load(stored).tree_}


def test_selected_photos_go_to_a_new_topic_and_are_there_after_a_restart(visit, serve, stored):
    page = visit(server := serve(stored), "#items?sort=oldest")
    page.locator('[data-at="0"]').click(modifiers=["Control"])
    page.locator('[data-at="4"]').click(modifiers=["Shift"])
    expect(page.locator(".selection")).to_contain_text("5 selected")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator(".selection")).to_contain_text("6 selected")
    page.keyboard.press("m")
    page.keyboard.type("Mine\n")
    expect(outline(page, "Mine")).to_have_text("Mine6")
    page.locator('[data-at="7"]').drag_to(outline(page, "Mine"))
    expect(outline(page, "Mine")).to_have_text("Mine7")
    server.kill()
    expect(page.locator("#notices")).to_contain_text("does not answer")
    expect(outline(visit(serve(stored)), "Mine")).to_have_text("Mine7")
    found = tg.load(stored).list_items(topics(stored)["Mine"].id)
    assert {item.id for item in found} == {f"sea/{n}.jpg" for n in (0, 1, 2, 3, 4, 5, 7)}


def test_topics_are_renamed_merged_split_hidden_and_restored(visit, server, stored):
    before = topics(stored)
    page = visit(server, f"#topic/{before['Sea'].id}")
    page.keyboard.press("F2")
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator("h1")).to_have_text(MARKUP)
    outline(page, "Fire").drag_to(outline(page, "Wood"))
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator("h1")).to_have_text("Wood")
    assert topics(stored)["Wood"].size == before["Wood"].size + before["Fire"].size
    page.get_by_role("button", name="Split…").click()
    page.keyboard.press("Enter")
    expect(page.locator(".children .chip")).to_have_count(2)
    page.get_by_role("button", name="Hide").click()
    expect(outline(page, "Wood")).to_have_count(0)
    for undone in ("hide", "split", "merge", "rename"):
        page.keyboard.press("Control+z")
        expect(page.locator(".toast")).to_contain_text(f"Undone: {undone}")
    assert topics(stored) == before


def test_two_tabs_see_and_do_not_undo_each_other(visit, server, stored):
    first, second = (visit(server, f"#topic/{topic}") for topic in (1, 2))
    for page, name in ((first, "One"), (second, "Two")):
        page.get_by_role("button", name="Rename").click()
        page.keyboard.type(f"{name}\n")
        expect(page.locator("h1")).to_have_text(name)
    expect(outline(first, "Two")).to_be_visible()
    first.keyboard.press("Control+z")
    expect(first.locator(".toast")).to_contain_text("Another tab")
    assert {"One", "Two"} <= topics(stored).keys()


def test_tags_are_reviewed_by_keys_and_written_in_a_step_of_their_own(visit, server, stored):
    folder = stored.with_name("photos")
    before = digests(folder)
    page = visit(server, f"#review/tags?topic={topics(stored)['Wood'].id}&kind=moss")
    expect(page.locator(".entry").first).to_be_focused()
    shown = [image.get_attribute("alt") for image in page.locator(".entry img").all()]
    for key in "rra":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Write 1 accepted")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Write 0 accepted")).to_be_visible()
    page.keyboard.press("Shift+A")
    page.keyboard.press("Enter")
    page.get_by_role("button", name=f"Write {len(shown) - 2} accepted").click()
    expect(page.locator(".plan li")).to_have_count(len(shown) - 2)
    assert digests(folder) == before
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("Done")
    expect(page.get_by_role("button", name="Write 0 accepted")).to_be_visible()
    page.get_by_label("State").select_option("rejected")
    expect(page.locator(".entry")).to_have_count(2)
    assert digests(folder).keys() - before.keys() == {f"{id}.xmp" for id in shown[2:]}
    tg.undo_xmp(tg.read(folder), accept=True)
    assert tags(tg.read(folder))[shown[2]] == {"moss"}


def test_the_owner_chooses_the_keeper_and_the_model_follows(visit, server, stored, tmp_path):
    page = visit(server, "#review/duplicates")
    expect(page.locator('figure:has([aria-pressed="true"])')).to_contain_text("large.jpg")
    for key in ("2", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".stage")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".entry")).to_be_focused()
    for key in ("Shift+A", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Move the others of 1 group").click()
    page.get_by_label("Folder").fill(str(tmp_path / "spare"))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Change 1 file").click()
    expect(outline(page, "all items")).to_have_text("all items124")
    assert [path.name for path in (tmp_path / "spare").glob("*.jpg")] == ["large.jpg"]
    assert "large.jpg" not in tg.load(stored).items_.ids


def test_filters_searches_and_the_viewer_keep_their_state_in_the_address(visit, server, stored):
    page = visit(server, "#items")
    page.get_by_role("button", name="2021-05: 40 items").click()
    page.get_by_label("Tag", exact=True).select_option("fern")
    expect(page.locator(".members > header")).to_contain_text("36 items")
    page.reload()
    page.locator(".card").first.click()
    expect(page.locator(".facts")).to_contain_text("1 of 36")
    for key in ("f", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".facts")).to_contain_text("2 of 36")
    page.keyboard.press("+")
    expect(page.locator(".stage.full.zoomed img[alt*=fern]")).to_have_js_property(
        "naturalWidth", 64
    )
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(page.locator('[data-at="1"]')).to_be_focused()
    page.locator("input[type=file]").set_input_files(stored.with_name("photos") / "fire/5.jpg")
    expect(page.locator(".search-view .card").first).to_have_attribute("title", "fire/5.jpg")
    page.goto(f"{server.address}#search/onerror")
    page.get_by_role("searchbox").fill("sail")
    expect(page.locator(".search-view .card").first).to_have_attribute(
        "title", re.compile("sea/|<img")
    )


def test_a_missing_original_a_failed_request_and_markup_are_shown_as_text(visit, server, stored):
    server.finish()
    (stored.with_name("photos") / "large.jpg").unlink()
    page = visit(server, "#item/large.jpg")
    expect(page.locator(".lost")).to_contain_text("missing")
    page.route(
        "**/api/items*", lambda route: route.fulfill(status=500, body="The disk is full."), times=1
    )
    page.goto(f"{server.address}#items?tag={MARKUP}")
    expect(page.locator(".facts")).to_contain_text("The disk is full.")
    page.get_by_role("button", name="Try again").click()
    page.locator(".card").click()
    expect(page.locator("h1")).to_have_text(f"{MARKUP}.jpg")
    expect(page.locator(".own-words")).to_contain_text(MARKUP)
    expect(page.locator('img[src="x"]')).to_have_count(0)


def test_a_video_plays_from_its_shot(visit, serve, tmp_path):
    pytest.importorskip("av", reason="needs the video extra")
    from video.clips import BLUE, GREEN, RED, plain, write_video

    write_video(tmp_path / "clips/a.webm", plain(RED, GREEN, BLUE, each=30), codec="libvpx")
    model = tg.LSI(2).fit(tg.read(tmp_path / "clips", features="color", codebook_size=4))
    model.save(tmp_path / "m.grove")
    page = visit(serve(tmp_path / "m.grove"), f"#item/{model.items_.ids[2]}")
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    assert page.locator("video").evaluate("video => video.currentTime") >= 6


@pytest.mark.parametrize("name", ["dynamic-ctm", "pam", "harmonium-family", "hm-bitam"])
def test_a_released_file_of_any_model_opens_in_every_view(name, visit, serve, tmp_path):
    page = visit(serve(shutil.copy(RELEASED / f"format1/{name}.grove", tmp_path)))
    for link in page.locator("#tabs a").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "true")
        expect(page.locator("h1")).not_to_contain_text("not")
    page.locator("#outline ul ul a").first.click()
    expect(page.locator(".topic-view .crumbs")).to_be_visible()
