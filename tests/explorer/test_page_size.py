"""The budgets that keep a page small, whatever it shows."""

import json
from io import BytesIO

import pytest
from explorer.surveys import ROWS, draw_pictures, small_survey, tag_mode
from PIL import Image

from topicgrove.errors import InputError
from topicgrove.explorer.content import page_json
from topicgrove.explorer.page import write_page
from topicgrove.explorer.thumbnails import make_thumbnails
from topicgrove.features.previews import load_pixels


def test_a_thumbnail_keeps_its_shape_and_is_none_without_a_picture(tmp_path):
    draw_pictures(tmp_path, (600, 400))
    (tmp_path / ROWS[1][0]).write_text("damaged")
    items = small_survey(tmp_path, pictures=(ROWS[0][0], ROWS[1][0], "gone", *[None] * 5)).items
    assert load_pixels(items, 0, 600).shape == (20, 30, 3)
    assert [load_pixels(items, row, 600) for row in (1, 2, 3)] == [None] * 3


@pytest.mark.parametrize("budget", [8_000, 40_000])
def test_noise_fits_the_budget_and_uses_most_of_it(tmp_path, budget):
    draw_pictures(tmp_path, (240, 160))
    Image.new("RGB", (40_000, 1), "white").save(tmp_path / ROWS[0][0], "PNG")
    made = make_thumbnails(small_survey(tmp_path).items, range(8), budget, n_jobs=2)
    assert budget / 2 < sum(len(each.webp) for each in made) <= budget
    assert [each.cutout for each in made] == [True] + [False] * 7
    assert all(Image.open(BytesIO(each.webp)).width > 40 for each in made)


def test_long_texts_are_cut_until_they_fit(tmp_path):
    survey = small_survey(
        tmp_path,
        ids=tuple("<" * 3000 + letter for letter in "abcdefgh"),
        modes={"text": tag_mode([[f"w{row}-{n}" for n in range(500)] for row in range(8)], "text")},
        snippets=("語" * 5000,) * 8,
    )
    whole = json.loads(page_json(survey, {}, 10**6))
    assert (whole["shortened"], whole["items"]["id"]) == (False, list(survey.items.ids))
    encoded = page_json(survey, {}, 10_000)
    assert len(encoded) <= 10_000
    assert b"<" not in encoded
    cut = json.loads(encoded)
    assert cut["shortened"]
    assert len(set(cut["items"]["id"])) == 8
    with pytest.raises(InputError, match="too many for one page"):
        page_json(survey, {}, 100)


def test_a_bad_path_is_refused_before_the_pictures_are_read(tmp_path, recwarn):
    with pytest.raises(InputError, match="does not exist"):
        write_page(small_survey(tmp_path), tmp_path / "no" / "page.html", n_jobs=1)
    assert not recwarn
