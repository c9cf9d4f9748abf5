"""Guides: how they are read, and how trees and LDA follow them."""

import json
from dataclasses import replace

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.data.guide import Heading
from topicgrove.data.modes import VectorMode
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import concept_directions
from topicgrove.models.tree import passes
from topicgrove.readers.guide import read_guide
from topicgrove.readers.memory import as_collection

SUBJECTS = {
    "hockey": "puck ice goalie rink skate",
    "tennis": "racket serve court volley ace",
    "baking": "oven flour dough yeast bread",
    "orbit": "rocket launch moon probe satellite",
}
OUTLINE = ["Sport", "  Hockey: puck", "  Tennis: racket, volley", "Cooking: oven", "Opera: aria"]


@pytest.fixture(scope="module")
def posts():
    """Most texts lack any one seed word."""
    random, subjects = np.random.default_rng(0), np.repeat(list(SUBJECTS), 60)
    words = {s: [*text.split(), *(s + c for c in "abcdefghij")] for s, text in SUBJECTS.items()}
    return [" ".join(random.choice(words[subject], 8)) for subject in subjects], subjects


def topics_of(model):
    return {each["heading"]: each["topic"] for each in model.info()["settings"]["guide"]}


def test_an_outline_reads_as_people_type_it(tmp_path):
    text = (
        "- Trips：Rome，Oslo\r\n\t1. At 16:9\r\n\t\t{wide}\r\n\r\n  * Café: a, b;c,\r\n[Pets]\r\n"
    )
    (tmp_path / "guide.txt").write_bytes(text.encode("utf-16"))
    assert read_guide(tmp_path / "guide.txt", None) == [
        Heading("Trips", -1, ("Rome", "Oslo")),
        Heading("At 16:9", 0, ("wide",)),
        Heading("Café", 0, ("a", "b", "c")),
        Heading("Pets", -1),
    ]


def test_a_dict_a_text_and_lines_give_one_guide():
    nested = {"Sport": {"Hockey": "puck", "Tennis": ["racket", "volley"]}}
    nested |= {"Cooking": ["oven"], "Opera": "aria"}
    assert read_guide(nested, None) == read_guide(OUTLINE, None)
    assert read_guide("\n".join(OUTLINE), None) == read_guide(OUTLINE, None)


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (["Dogs", "", "dogs: pug"], "line 3 repeats the heading 'dogs'"),
        (["Dogs", ": pug"], "line 2 needs a name"),
        (["# Dogs"], "line 1 begins with #"),
        (["", " "], "has no heading"),
        ([f"h{n}" for n in range(2001)], "over 2,000 headings"),
        ({"Dogs": 3}, "Give each name its seed words"),
        (7, "Give a file, a list of lines"),
        ("absent.txt", "absent.txt"),
        ("keywords", "has no keywords with levels"),
    ],
)
def test_a_bad_guide_is_refused_with_its_place(guide, message):
    with pytest.raises(tg.InputError, match=message):
        tg.HLDA(guide=guide).fit(["sea sand", "snow ski"] * 5)


@pytest.mark.parametrize("model", [tg.HSymCorrLDA, tg.HCorrLDA, tg.HLDA])
def test_headings_become_topics_and_the_rest_opens_a_branch(posts, model, tmp_path):
    texts, subjects = posts
    with pytest.warns(tg.TopicgroveWarning, match="get no topic: 'Opera'\\."):
        model(guide=OUTLINE).fit(texts).save(tmp_path / "m.grove")
    fitted = tg.load(tmp_path / "m.grove")
    topics, paths = topics_of(fitted), fitted.paths_
    assert topics.pop("Opera") is None
    assert [fitted.tree_[id].name for id in topics.values()] == [
        "Sport",
        "Hockey",
        "Tennis",
        "Cooking",
    ]
    for subject, heading in {"hockey": "Sport > Hockey", "tennis": "Sport > Tennis"}.items():
        assert np.array_equal(paths[:, 2] == topics[heading], subjects == subject)
    assert np.array_equal(paths[:, 1] == topics["Cooking"], subjects == "baking")
    assert not np.isin(paths[subjects == "orbit"], list(topics.values())).any()
    [new] = fitted.place(["ice rink skate goalie"])
    assert new.path[:3] == (0, topics["Sport"], topics["Sport > Hockey"])


def test_headings_below_the_tree_pass_their_items_up(posts):
    with pytest.warns(tg.TopicgroveWarning, match="Give --depth 3"):
        model = tg.HLDA(guide=OUTLINE[:3], depth=2).fit(posts[0])
    assert model.tree_[topics_of(model)["Sport"]].size == 120


def test_a_tag_holds_items_that_look_nothing_alike(posts):
    texts, _ = posts
    tags = [["anna"] if row % 40 == 0 else ["other"] for row in range(len(texts))]
    model = tg.HSymCorrLDA(guide=["Anna"]).fit({"text": texts, "tags": tags})
    assert np.flatnonzero(model.paths_[:, 1] == topics_of(model)["Anna"]).tolist() == [
        *range(0, 240, 40)
    ]


def test_a_broad_heading_finds_the_tags_below_its_concept():
    tags = [["tigers", "grass"], ["zebra", "grass"], ["bus", "street"], ["car", "street"]] * 20
    model = tg.HLDA(guide=["Animals"]).fit({"tags": tags})
    assert (model.paths_[:, 1] == topics_of(model)["Animals"]).tolist() == [
        True,
        True,
        False,
        False,
    ] * 20


def test_a_hierarchy_of_keywords_guides_tagged_and_untagged_items(posts):
    texts, subjects = posts
    levels = {"hockey": ("Play", "Winter"), "tennis": ("Play", "Summer")}
    tags = [
        [level.lower() for level in levels.get(subject, ())] if row % 3 else []
        for row, subject in enumerate(subjects)
    ]
    spellings = {each[-1].lower(): each for each in levels.values()}
    items = as_collection({"text": texts, "tags": tags})
    modes = {**items.modes, "tags": replace(items.modes["tags"], kind="tags")}
    items = replace(items, modes=modes, spellings=spellings)
    model = tg.HSymCorrLDA(guide="keywords").fit(items)
    assert np.array_equal(
        model.paths_[:, 2] == topics_of(model)["Play > Winter"], subjects == "hockey"
    )


def test_an_encoder_reads_the_headings_of_untagged_pictures():
    shown = np.repeat(["tiger", "zebra", "train", "pizza"], 40)
    directions = concept_directions()[[load_concepts().positions[name] for name in shown]]
    vectors = 0.3 * directions + 0.02 * np.random.default_rng(0).normal(size=directions.shape)
    items = as_collection({"v": vectors})
    items = replace(items, modes={"v": VectorMode(vectors.astype(np.float32), "siglip2")})
    with pytest.warns(tg.TopicgroveWarning, match="get no topic: 'Music'\\."):
        model = tg.HSymCorrLDA(guide=["Animals", "Vehicles", "Music"]).fit(items)
    tops, topics = model.paths_[:, 1], topics_of(model)
    assert np.array_equal(tops == topics["Animals"], np.isin(shown, ["tiger", "zebra"]))
    assert np.array_equal(tops == topics["Vehicles"], shown == "train")


def test_seed_words_give_lda_its_first_topics(posts):
    texts, subjects = posts
    with pytest.warns(tg.TopicgroveWarning, match="get no topic: 'Opera'\\."):
        model = tg.LDA(4, guide=OUTLINE, max_iter=60).fit(texts)
    assert [topic.name for topic in model.topics_][:3] == ["Hockey", "Tennis", "Cooking"]
    largest = model.transform(texts).argmax(axis=1)
    assert largest.tolist() == [list(SUBJECTS).index(subject) for subject in subjects]
    with pytest.raises(tg.InputError, match="seed words for 3 topics"):
        tg.LDA(2, guide=OUTLINE).fit(texts)


def test_a_model_with_the_path_of_a_guide_is_saved_and_grows_without_the_file(posts, tmp_path):
    (file := tmp_path / "guide.txt").write_text("Cooking: oven")
    tg.HLDA(guide=file).fit(posts[0]).save(tmp_path / "m.grove")
    file.unlink()
    later = replace(as_collection(["oven bread yeast"] * 3), ids=("a", "b", "c"))
    model = tg.load(tmp_path / "m.grove").partial_fit(later)
    assert model.tree_[model.paths_[-1, 1]].name == "Cooking"
    assert json.dumps(model.info())


def test_the_papers_start_takes_no_guide(posts):
    with pytest.raises(tg.InputError, match='needs start="ward"'):
        tg.HLDA(guide=OUTLINE, preset="paper").fit(posts[0])


def test_a_seed_word_goes_before_a_broad_heading():
    tags = [["dog", "grass"], ["zebra", "grass"], ["bus", "street"], ["car", "street"]] * 20
    model = tg.HLDA(guide=["Animals", "Friends: dog"]).fit({"tags": tags})
    assert [model.tree_[top].name for top in model.paths_[:2, 1]] == ["Friends", "Animals"]


def test_a_large_collection_is_matched_on_a_sample(posts, monkeypatch):
    monkeypatch.setattr(passes, "FEWEST_WITH_WORDS", 80)
    model = tg.HLDA(guide=["Cooking: oven, flour"]).fit(posts[0])
    assert np.array_equal(model.paths_[:, 1] == topics_of(model)["Cooking"], posts[1] == "baking")


def test_a_checkpoint_of_another_guide_is_refused(posts, tmp_path):
    (file := tmp_path / "guide.txt").write_text("Cooking: oven")
    options = {"checkpoint": tmp_path / "c", "checkpoint_every": 0}
    tg.HLDA(guide=file, max_iter=2).fit(posts[0], **options)
    file.write_text("Hockey: puck")
    with pytest.raises(tg.InputError, match="the hash of the guide"):
        tg.HLDA(guide=file, max_iter=2).fit(posts[0], resume=True, **options)
