import pytest
from library.photos import fit, photo
from photo_files import write

import topicgrove as tg

ROME, YORK = (41.89, 12.49), (53.96, -1.08)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Sea at home in York in four months, the same sea on a trip to Rome, and two undated sets."""
    files = {}
    for n in range(12):
        words = ["Places|UK", "People|Anna", "sea"] if n % 3 else []
        own = {"tags": [word.rpartition("|")[2] for word in words], "hierarchy": words}
        when = f"2021-0{1 + n // 3}-10 1{n % 3}:00:00"
        files[f"home/{n}.jpg"] = photo("sea", n, when=when, degrees=YORK, **own)
    for n in range(6):
        when = f"2022-05-0{1 + n // 2} 1{n}:00:00"
        files[f"phone/{n}.jpg"] = photo("sea", 20 + n, [], when, ROME if n % 2 else None)
        files[f"2019-08 Forest/{n}.jpg"] = photo("wood", n)
        files[f"Bonfire/{n}.jpg"] = photo("fire", n, when=f"2020-11-05 2{n // 2}:00:00")
    return fit(write(tmp_path_factory.mktemp("library"), files))


def folders(results):
    return {each.id.partition("/")[0] for each in results}


def test_events_come_from_gaps_and_folders(model):
    events = {each.id: each.event for each in model.list_items()}
    assert {events[f"phone/{n}.jpg"] for n in range(6)} == {"Rome, Italy, 2022-05-01 to 2022-05-03"}
    assert len({events[f"home/{n}.jpg"] for n in range(12)}) == 4
    assert events["2019-08 Forest/0.jpg"] == "2019-08 Forest"
    assert events["Bonfire/0.jpg"] == "Bonfire, 2020-11-05"


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"place": "italia"}, {"phone"}),
        ({"place": "York, UK"}, {"home"}),
        ({"after": "2022"}, {"phone"}),
        ({"after": "2020-11-05", "before": "2021-01-10"}, {"Bonfire"}),
        ({"event": "forest"}, {"2019-08 Forest"}),
    ],
)
def test_filters_hold_for_items_and_search(wanted, expected, model):
    assert folders(model.list_items(**wanted)) == expected
    assert folders(model.search("sea", top=3, **wanted)) == expected


@pytest.mark.parametrize(
    ("wanted", "complaint"), [({"place": "Roem"}, "Rome"), ({"after": "last May"}, "2021-08-10")]
)
def test_a_filter_that_cannot_match_says_why(wanted, complaint, model):
    with pytest.raises(tg.InputError, match=complaint):
        model.list_items(**wanted)


def test_topics_are_grouped_by_place(model):
    with pytest.warns(tg.TopicgroveWarning, match="no place"):
        groups = {each.group: each.items for each in model.topic_shares("place")}
    assert groups == {"York, United Kingdom": 12, "Rome, Italy": 3}


def test_a_topic_that_is_one_trip_has_it_in_its_name(model):
    names = {each.id: model.tree_[each.path[-1]].name for each in model.list_items()}
    assert "2019-08 Forest" in names["2019-08 Forest/0.jpg"]
    assert "Rome" not in names["home/0.jpg"]


def test_places_need_support_and_people_are_asked_for(model):
    def having(word, **options):
        found = model.annotate(top=20, min_score=0.01, **options)
        return folders(each for each in found if word in dict(each.suggestions))

    assert "phone" in having("sea")
    assert having("uk") == {"home"}
    assert having("anna") == set()
    assert "home" in having("anna", people=True)


def test_the_page_has_names_and_no_coordinates(model, tmp_path):
    model.report(tmp_path / "p.html")
    page = (tmp_path / "p.html").read_text("utf-8")
    assert "Rome, Italy" in page
    assert not any(degrees in page for degrees in ("41.89", "12.49", "53.96"))
