"""Tags and search without examples. The pictures are made from the concepts' own vectors."""

from dataclasses import replace

import numpy as np
import pytest
from concept_photos import SUBJECTS, library, picture, tagged

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.features.concepts import zero_shot
from topicgrove.features.concepts.vocabulary import PROMPT, load_concepts

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")


@pytest.fixture(autouse=True)
def text_tower(monkeypatch):
    """It reads a text as the sum of the concepts in it, and any other text as noise."""
    concepts = load_concepts()

    def encode(encoder, texts):
        vectors = []
        for text in texts:
            words = text.removeprefix(PROMPT.format("")).split()
            known = [at for at in map(concepts.find, words) if at is not None]
            noise = np.random.default_rng(list(text.encode())).normal(0, 0.01, 768)
            parts = concepts.vectors[known] if known else concepts.vectors
            vectors.append(parts.mean(axis=0) + (0 if known else noise))
        return np.array(vectors, np.float32)

    monkeypatch.setattr(zero_shot, "encode_texts", encode)


def fit(items):
    return tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=2).fit(items)


@pytest.fixture(scope="module")
def untagged():
    return fit(library())


def subjects(hits):
    return {hit.id.split("-")[0] for hit in hits}


def test_without_tags_each_photo_gets_its_subject(untagged):
    for item in untagged.annotate(top=3):
        assert item.id.split("-")[0] in dict(item.suggestions)
    scores = [score for _, score in untagged.annotate(top=50)[0].suggestions]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0.5 > scores[-1]


def test_a_lookalike_concept_is_explained_away():
    vector, concepts = picture("horse")[None], load_concepts()
    before = zero_shot.concept_log_odds(vector)
    loss = dict(zip(concepts.names, (before - zero_shot.explain_away(before))[0], strict=True))
    assert loss["horse"] == 0
    assert loss["unicorn"] > 1 > loss["pizza"]


def test_candidates_are_scored_as_typed_from_a_list_or_a_file(untagged, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeffTigers\r\n\r\nPizza\r\npizza\r\n", encoding="utf-8")
    for given in ("Tigers, Pizza", ["Tigers", "Pizza"], tmp_path / "words.txt"):
        found = {item.id: item.suggestions for item in untagged.annotate(candidates=given)}
        assert [word for word, _ in found["tiger-0"]] == ["Tigers", "Pizza"]
        assert [word for word, _ in found["pizza-0"]] == ["Pizza", "Tigers"]
        assert max(score for _, score in found["beach-0"]) < 0.1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (" , ", "no words"),
        ("missing.txt", "Cannot read missing.txt"),
        (3, "list of words"),
        (map(str, range(10**9)), "over 10,000"),
    ],
)
def test_bad_candidates_are_refused(untagged, given, message):
    with pytest.raises(tg.InputError, match=message):
        untagged.annotate(candidates=given)


def test_without_a_text_side_only_learned_candidates_are_scored(model):
    with pytest.raises(tg.InputError, match=r"'zebra'.*--features siglip2"):
        model.annotate(candidates="zebra")
    with pytest.warns(tg.TopicgroveWarning, match="'zebra'"):
        mixed = model.annotate(candidates="zebra,beach")
    assert mixed == model.annotate(only_tags="beach")


def test_a_photo_without_a_picture_gets_no_concepts(untagged):
    blank = library().take([0]).without(["siglip2"])
    [item] = untagged.annotate(blank)
    assert (item.suggestions, item.informed) == ([], False)


def test_concepts_join_a_few_tags_and_never_repeat_an_own_tag():
    items = tagged(library(), {"tiger-0": ["tigers"], "tiger-1": ["tigers"], "dog-0": ["dog"]})
    model = fit(items)
    found = {item.id: dict(item.suggestions) for item in model.annotate()}
    assert "pizza" in found["pizza-0"]
    assert "tigers" in found["tiger-2"]
    assert not {"tiger", "tigers"} & found["tiger-0"].keys()
    assert "dog" in found["dog-1"]
    assert "dog" not in found["dog-0"]
    # All the examples are tigers, yet the tag must not spread to everything.
    scores = {item.id: dict(item.suggestions) for item in model.annotate(mode="tags")}
    assert scores["pizza-0"]["tigers"] < 0.2 < 0.5 < scores["tiger-2"]["tigers"]


def test_many_tags_are_blended_and_one_that_the_encoder_cannot_read_is_still_learned():
    items = library(30)
    names = {subject: "rex" if subject == "dog" else subject for subject in SUBJECTS}
    tags = {id: [names[id.split("-")[0]]] for id in items.ids if int(id.split("-")[1]) < 20}
    model = fit(tagged(items, tags))
    for item in model.annotate(top=1):
        if item.id not in tags:
            [(word, score)] = item.suggestions
            assert (word, score > 0.8) == (names[item.id.split("-")[0]], True)
    assert "dog" in dict(model.annotate(mode="concepts")[items.ids.index("dog-0")].suggestions)


def test_tags_are_still_suggested_when_the_encoder_is_out_of_reach(monkeypatch):
    def refuse(encoder, texts):
        raise tg.InputError("There is no connection.")

    monkeypatch.setattr(zero_shot, "encode_texts", refuse)
    items = library()
    model = fit(tagged(items, {id: [f"my {id.split('-')[0]}"] for id in items.ids[1:]}))
    with pytest.warns(tg.TopicgroveWarning, match="no connection"):
        assert model.annotate()[0].suggestions[0][0] == f"my {SUBJECTS[0]}"
    with pytest.raises(tg.InputError, match="no connection"):
        model.search("a cold morning")


def test_a_sentence_finds_its_subject(untagged):
    assert subjects(untagged.search("a tiger at noon", collapse=False)) == {"tiger"}
    assert subjects(untagged.search("Pizzas", collapse=False)) == {"pizza"}


def test_a_sentence_is_narrowed_by_a_rare_tag_or_a_folder():
    items = tagged(library(), {"dog-3": ["anna"]})
    folders = ("2021-08-10 Cornwall" if id.endswith("-5") else "2022" for id in items.ids)
    model = fit(replace(items, pictures=tuple(f"{folder}/x.jpg" for folder in folders)))
    assert model.search("anna", top=1, collapse=False)[0].id == "dog-3"
    assert model.search("a tiger in Cornwall", top=1, collapse=False)[0].id == "tiger-5"


def test_a_picture_that_may_show_a_person_is_never_called_an_ape(untagged):
    vectors = np.array([picture("gorilla"), picture("gorilla", "man")])
    items = tg.Collection(("ape", "both"), {"siglip2": VectorMode(vectors, "siglip2")})
    for options in ({"top": 20}, {"candidates": "gorilla"}):
        ape, both = (dict(item.suggestions) for item in untagged.annotate(items, **options))
        assert ape["gorilla"] > 0.5 > 1e-6 > both.get("gorilla", 0)


@pytest.mark.parametrize(
    ("query", "is_guarded"), [('"gorilla" gorilla', True), ("a man and a gorilla", False)]
)
def test_a_query_is_guarded_unless_it_asks_for_people_too(untagged, query, is_guarded):
    vectors = picture("gorilla", "man")[None]
    items = tg.Collection(("both",), {"siglip2": VectorMode(vectors, "siglip2")})
    assert (untagged.search(query, within=items)[0].score < 1e-6) == is_guarded


def test_a_tag_on_one_subject_does_not_spread_to_the_others():
    items = library(120)
    model = fit(tagged(items, {f"dog-{at}": ["rex", f"trip {at % 3}"] for at in range(110)}))
    scores = {item.id: dict(item.suggestions) for item in model.annotate(only_tags="rex")}
    assert scores["dog-115"]["rex"] > 0.5
    assert max(scores[id]["rex"] for id in items.ids if "dog" not in id) < 0.1
    assert "pizza" in dict(model.annotate()[items.ids.index("pizza-0")].suggestions)


def test_a_word_within_a_folders_name_yields_to_the_pictures():
    items = library()
    folders = ("2021 Tiger Bay" if "pizza" in id else "2022" for id in items.ids)
    model = fit(replace(items, pictures=tuple(f"{folder}/x.jpg" for folder in folders)))
    hits = model.search("tiger", top=24, collapse=False)
    assert (subjects(hits[:12]), subjects(hits[12:])) == ({"tiger"}, {"pizza"})
    assert subjects(model.search("tiger bay", top=12, collapse=False)) == {"pizza"}


def test_concepts_are_skipped_by_their_synonyms_too(untagged):
    assert not any("dog" in dict(item.suggestions) for item in untagged.annotate(skip_tags="doggy"))


def test_the_command_scores_candidates_and_keeps_their_file(untagged, run, tmp_path):
    untagged.save(tmp_path / "m.grove")
    (words := tmp_path / "words.csv").write_text("tiger\nbeach\n")
    [first, *_] = run("annotate", tmp_path / "m.grove", "--candidates", words, "--json").records
    assert {word for word, _ in first["suggestions"]} == {"tiger", "beach"}
    assert run("annotate", tmp_path / "m.grove", "--candidates", words, "-o", words).status == 2
    assert words.read_text() == "tiger\nbeach\n"
