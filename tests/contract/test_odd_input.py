"""Small, empty, repeated and lopsided input, for every model."""

import csv
import json
import re
import tracemalloc
import unicodedata

import numpy as np
import pytest
from contract.leads import one_of_each_family
from contract.roster import family, flags, quick, themed_texts
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.readers.memory import as_collection

pytestmark = pytest.mark.filterwarnings(
    "ignore::topicgrove.TopicgroveWarning", "error::RuntimeWarning"
)

SMALL = {
    "three copies": ["a b"] * 3,
    "100,000 of one word": as_collection([["a"] * 100_000]),  # Read once, for all models.
    "one document": ["red car"],
    "one word": ["red"],
    "30 identical": ["red car"] * 30,
    "empty documents": ["cat", "", "the", "dog"],
    "mostly empty": ["cat dog"] + [""] * 70,
    "a mode with gaps": {"x": [["a", "b"]] * 3, "y": [["c"], [], ["c", "d"]]},
    "modes that never meet": {"x": ["cat dog", "cat", "", ""], "y": ["", "", "sea", "sky"]},
}


@pytest.mark.parametrize("extreme", [False, True], ids=["usual", "extreme"])
@pytest.mark.parametrize("X", SMALL.values(), ids=list(SMALL))
def test_small_input_gives_finite_rows_and_strict_json(name, X, extreme, tmp_path):
    model = quick(name, **(family(name).extreme if extreme else {})).fit(X)
    shares = model.transform(X)
    assert len(shares) == len(X["x"] if isinstance(X, dict) else X)
    assert np.isfinite(shares).all()
    for total in family(name).totals(model, shares):
        np.testing.assert_allclose(total, 1, rtol=1e-6)
    json.dumps([model.info(), model.history_, model.score(X)], allow_nan=False)
    model.save(tmp_path / "m.grove")
    np.testing.assert_array_equal(tg.load(tmp_path / "m.grove").transform(X), shares)


def test_empty_documents_keep_their_rows_and_are_counted(name, run, table, tmp_path):
    source = table(id="abcd", text=["cat", "", "the", "dog"])
    assert run("fit", source, "-o", tmp_path / "m.grove", *flags(name)).status == 0
    done = run("transform", tmp_path / "m.grove", source, "--json")
    assert [item["id"] for item in done.records] == list("abcd")
    assert [item["informed"] for item in done.records] == [True, False, False, True]
    assert "2 of 4 items" in done.err


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        (["2001", "2001", "2005"], {"2001": 40, "2005": 20}),
        (["1000000000", "1000000001", "1700000000"], {"2001": 40, "2023": 20}),
    ],
)
def test_times_are_binned(name, table, times, periods):
    model = quick(name).fit(tg.read(table(text=themed_texts(), time=times * 20)))
    assert {share.group: share.items for share in model.topic_shares("time")} == periods


def test_tags_and_ids_are_kept_as_typed(name, table, tmp_path):
    decomposed = unicodedata.normalize("NFD", "Café")
    tags = ["猫, café, NA", f"null, {decomposed}", "new york, 1984"]
    quick(name).fit(tg.read(table(id=["007", "7", "NA"], tags=tags))).save(tmp_path / "m.grove")
    items = tg.load(tmp_path / "m.grove").items_
    assert items.ids == ("007", "7", "NA")
    assert set(items.modes["tags"].vocabulary) == {"猫", "café", "na", "null", "new york", "1984"}


@one_of_each_family
def test_documents_that_share_no_word_take_bounded_memory(name):
    n = 20_000
    counts = csr_array((np.ones(2 * n, int), np.arange(2 * n), np.arange(0, 2 * n + 1, 2)))
    model = quick(name, max_iter=1, n_jobs=1)
    model.set_params(**dict.fromkeys(model.get_params().keys() & {"n_chains", "start_iter"}, 1))
    tracemalloc.start()
    try:
        model.fit(counts)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1e9  # Items × words, dense, would be 3.2 GB.
    assert model.transform(counts[:1]).shape[1] <= family(name).most_topics(n)


def test_fewer_patches_than_codebook_entries(name, table):
    photos = tg.read(table(image=["a.png", "b.png"]), features="sift,color", codebook_size=4096)
    model = quick(name).fit(photos)
    assert 1 < len(model.items_.modes["sift"].vocabulary) < 4096
    assert np.isfinite(model.transform(photos)).all()


def test_unknown_words_get_the_priors_answer_and_change_nothing(fitted):
    before = fitted.transform(fitted.items_)
    new = {"text": ["zebra quark", "", "bus zebra"]}
    assert [item.informed for item in fitted.place(new)] == [False, False, True]
    assert [item.informed for item in fitted.annotate(new)] == [False, False, True]
    unknown, nothing, known = fitted.transform(new)
    np.testing.assert_array_equal(unknown, nothing)
    assert not np.allclose(known, nothing)
    np.testing.assert_array_equal(fitted.transform(fitted.items_), before)


def test_a_list_of_strings_is_documents(name):
    assert quick(name).fit(["red car"]).items_.modes["text"].vocabulary == ("car", "red")


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[0.3, 0.7]], "not tf-idf"),
        ([[1, -1]], "egative"),
        ([], "no items"),
        ([""], "nothing to fit"),
        ("red car", "put one text in a list"),
    ],
)
def test_unusable_input_is_refused_with_its_cause(name, X, cause):
    with pytest.raises(tg.InputError, match=cause):
        quick(name).fit(X)


def test_another_width_is_refused_with_both_widths(name):
    random = np.random.default_rng(0)
    counts, vectors = random.poisson(1, (30, 6)), random.normal(size=(30, 5))
    model = quick(name).fit({"words": counts, "clip": vectors})
    with pytest.raises(tg.InputError, match=r"has 4 columns.*fitted on 6"):
        model.transform({"words": counts[:, :4]})
    with pytest.raises(tg.InputError, match=r"width 3.*width 5"):
        model.transform({"clip": vectors[:, :3]})


def test_an_item_with_only_a_picture_and_one_with_only_tags_are_placed(name, table):
    pictures, tags = [f"{n}.png" for n in range(16)], ["red, upright", "blue, level"] * 8
    tags[0], pictures[1] = "", ""
    photos = tg.read(table(id=range(16), image=pictures, tags=tags), codebook_size=16)
    model = quick(name, max_iter=20).fit(photos)
    assert all(item.informed for item in model.place())
    shares = model.transform(photos)
    # Overlaps, since a distance would favour a colour that is split over two topics.
    red, blue = (shares[:2] @ shares[at::2].mean(axis=0) for at in (2, 3))
    assert red[0] > blue[0]
    assert blue[1] > red[1]


@one_of_each_family
def test_markup_stays_text_in_the_page_in_csv_and_in_the_terminal(name, run, table, tmp_path):
    tags = ["</script>; =1+1; [bold]", "</script>; [bold]", "sea; sky", "sea; sand"] * 2
    source = table(image=["a #1.jpg", *(f"{n}.jpg" for n in range(7))], tags=tags)
    model, page, listing = (tmp_path / file for file in ("m.grove", "p.html", "out.csv"))
    done = run("fit", source, "-o", model, "--report", page, "--codebook-size", 8, *flags(name))
    assert (done.status, "cannot be read" in done.err) == (0, False)
    text = page.read_text()
    assert "\\u003c/script>" in text
    assert text.count("</script>") == len(re.findall("<script[ >]", text))
    assert run("annotate", model, "--top", 9, "-o", listing).status == 0
    cells = {cell for row in csv.reader(listing.read_text().splitlines()) for cell in row}
    assert {"'=1+1", "[bold]", "a #1.jpg"} <= cells
    assert "=1+1" not in cells
    printed = run("annotate", model, "--top", 9).out
    assert all(word in printed for word in ("</script>", "=1+1", "[bold]", "a #1.jpg"))
