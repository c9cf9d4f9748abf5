"""Items keep the tags that a model does not learn from, and a search finds them."""

from dataclasses import replace

import numpy as np
import pytest
from concept_photos import tagged

import topicgrove as tg
from topicgrove import progress
from topicgrove.data.own_tags import tag_lists

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

RARE = {"photo3": ["kim berg", "c++"], "photo7": ["fire", "geese", "münchen"]}


@pytest.fixture(scope="module")
def items(old):
    some = old.take(np.arange(120))
    own = dict(zip(some.ids, tag_lists(some), strict=True))
    tags = {id: [*own[id], *RARE.get(id, ())] for id in some.ids} | {"photo9": ["lonely"]}
    folders = ["2021-08-10 St Ives" if row in (20, 21) else "misc" for row in range(120)]
    return replace(tagged(some, tags), pictures=tuple(f"{name}/x.jpg" for name in folders))


@pytest.fixture(scope="module")
def fitted(items, tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "m.grove"
    options = items.options.updated(features=())
    tg.HSymCorrLDA(n_chains=1, max_iter=2).fit(replace(items, options=options)).save(path)
    return tg.load(path)


def tag_sets(items):
    return list(map(set, tag_lists(items)))


def test_a_saved_model_lists_every_tag_of_every_item(fitted, items):
    assert "lonely" not in fitted.items_.modes["tags"].vocabulary
    assert [set(item.tags) for item in fitted.list_items()] == tag_sets(items)
    assert tag_sets(fitted.survey().items) == tag_sets(items)


def test_a_refit_and_a_grown_tree_keep_them(items):
    items = replace(items, pictures=None)
    model = tg.HSymCorrLDA(n_chains=1, max_iter=2).fit(items.take(np.arange(5, 100)))
    model.partial_fit(tagged(items, {id: ["lonely"] for id in items.ids}).take(np.arange(100, 103)))
    assert "lonely" in model.items_.modes["tags"].vocabulary
    assert model.annotate(only_tags="lonely")[model.items_.ids.index("photo9")].suggestions == []
    model.partial_fit(items)
    wanted = dict(zip(items.ids, tag_sets(items), strict=True))
    for each in (model, tg.LDA(3, max_iter=2).fit(model.items_)):
        assert dict(zip(each.items_.ids, tag_sets(each.items_), strict=True)) == wanted


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("Kim Berg", {"photo3"}),
        ("berg", {"photo3"}),
        ("c++", {"photo3"}),
        ("fire", {"photo7"}),
        ("Munchen", {"photo7"}),
        ("a goose", {"photo7"}),
        ("lonely", {"photo9"}),
        ("st ives", {"photo20", "photo21"}),
        ("lonely berg", {"photo3", "photo9"}),
    ],
)
def test_a_rare_tag_or_a_folder_finds_just_its_items(fitted, query, ids):
    assert {hit.id for hit in fitted.search(query)} == ids


def test_a_word_of_a_rare_tag_does_not_filter_an_ordinary_query(fitted):
    usual = [hit.id for hit in fitted.search("night", top=5)]
    assert [hit.id for hit in fitted.search("kim night", top=6) if hit.id != "photo3"][:5] == usual
    assert {hit.id for hit in fitted.search("ives sky", top=2)} == {"photo20", "photo21"}


def test_a_tag_is_not_confused_with_its_relatives(old):
    tags = {f"photo{row}": [tag] for row, tag in enumerate(["glass", "glasses", "paint"])}
    model = tg.HSymCorrLDA(max_iter=0, n_chains=1).fit(tagged(old.take(np.arange(30)), tags))
    assert [hit.id for hit in model.search("glasses") if hit.score >= 0.9] == ["photo1"]
    with pytest.raises(tg.InputError, match="does not know 'painting'"):
        model.search("painting")


def test_a_plural_finds_what_its_singular_does(fitted):
    assert fitted.search("beaches") == fitted.search("beach")
    assert fitted.search("beach details") == fitted.search("beach detail")


def test_a_fit_on_sift_says_what_to_run_instead_only_where_tags_are_few(tmp_path, capsys):
    from features.samples import photos

    from topicgrove.features.fitting import fit_features

    plain = replace(photos(tmp_path, 4), modes={})
    for items, notes in ((plain, 1), (tagged(plain, dict.fromkeys(plain.ids, ("a",))), 0)):
        with progress.shown():
            fit_features(items, seed=0, n_jobs=1)
        assert capsys.readouterr().err.count("--features siglip2") == notes
