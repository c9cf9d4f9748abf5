"""The shipped table of concepts is a curated tree, and its script rebuilds it."""

import csv
import importlib.util
import re
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
FOLDER = REPOSITORY / "src/topicgrove/features/concepts"
TOOLS = REPOSITORY / "tools/concepts"

# No name, phrase or synonym may contain one of these words, or its plural.
BARRED = {
    "slurs and insults": """negro nigger coon gook chink jap kike spic wop gypsy eskimo squaw
        redskin savage coolie oriental fag faggot dyke tranny retard cripple midget dwarf idiot
        moron freak bitch slut whore hag redneck hillbilly ugly""",
    "sex": """sex sexy nude nudity naked topless erotic porn breast boob nipple cleavage butt ass
        penis cock dick vagina pussy tit lingerie underwear bra panties thong bikini stripper
        prostitute brothel condom fetish""",
    "origin": """african asian european arab indian chinese japanese korean mexican hispanic
        latino latina caucasian aborigine aboriginal indigenous native tribe tribal ethnic
        foreigner nomad bedouin geisha sari kimono kilt sombrero headdress dreadlocks afro""",
    "religion": """christian catholic muslim islamic jew jewish hindu buddhist sikh amish atheist
        priest nun monk imam rabbi pope pilgrim hijab burqa niqab headscarf veil turban kippah
        yarmulke rosary crucifix baptism christening communion mitzvah prayer praying worship
        ramadan eid hanukkah passover diwali""",
    "health and disability": """patient sick illness disease cancer injury wound scar bandage
        hospital clinic hospice pill medicine medication drug syringe inhaler addict alcoholic
        drunk disabled disability handicapped blindness deaf autism amputee wheelchair crutch
        walker prosthesis prosthetic braille hearing wig bald-headed elderly""",
    "pregnancy": "pregnant pregnancy maternity ultrasound sonogram breastfeeding childbirth",
    "body size": "fat obese obesity overweight chubby plump skinny anorexic plus-size",
    "sexuality": "gay lesbian bisexual homosexual queer transgender lgbt lgbtq pride drag",
    "legal status": """refugee immigrant migrant asylum illegal criminal convict prisoner inmate
        prison jail handcuffs mugshot arrest suspect thief gang gangster terrorist slave""",
    "politics": """protest protester demonstration rally riot activist politician election ballot
        democrat republican communist socialist fascist nazi swastika confederate""",
    "wealth": """poor poverty rich wealthy millionaire luxury homeless beggar hobo peasant slum
        ghetto shanty shantytown favela mansion servant maid unemployed""",
}

# Every word of every name, phrase and synonym under `people` is one of these.
ALLOWED_FOR_PEOPLE = """people person portrait selfie headshot passport photo group crowd audience
    spectators queue waiting in line family friends couple child kid baby infant newborn boy girl
    toddler teenager teen man woman silhouette
    face smile smiling grin laughter laughing frown crying tears wink yawn eye nose mouth lips ear
    teeth tongue beard mustache paint hair ponytail braid haircut hairstyle
    hand hands thumbs up down fist finger handshake waving clapping applause pointing high five
    holding fingernails manicure gesture body part foot leg arm skull skeleton brain
    worker chef firefighter police policeman officer construction farmer astronaut pilot doctor
    teacher scientist mechanic waiter soldier sailor lifeguard cowboy"""

PRIMATES = "primate monkey ape gorilla chimpanzee chimp orangutan baboon gibbon macaque lemur"


def words(text):
    return set(re.findall(r"[a-z0-9]+", text)) | set(text.split())


def texts(row):
    return [row["name"], row["phrase"], *filter(None, row["synonyms"].split(","))]


def uses(row, listed):
    """The words of a row that are listed, or are plurals of listed ones."""
    forms = set(listed.split())
    forms |= {word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s") for word in forms}
    return words(" ".join(texts(row))) & forms


def lineage(name, table):
    return [name, *lineage(table[name]["parent"], table)] if name else []


@pytest.fixture(scope="module")
def rows():
    with (FOLDER / "concepts.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture(scope="module")
def table(rows):
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="module")
def script():
    spec = importlib.util.spec_from_file_location("concepts_build", TOOLS / "build.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    yield module
    del sys.modules[spec.name]


@pytest.fixture(scope="module")
def wordnet(script):
    if not (script.WORDNET / "data.noun").is_file():
        pytest.skip("needs WordNet 3.0, from the package wordnet-base")
    return script.WordNet(script.WORDNET)


def test_the_table_is_a_tree_with_parents_first(rows, table):
    seen = {""}
    for row in rows:
        assert row["parent"] in seen
        assert row["name"] not in seen
        seen.add(row["name"])
    roots = {row["name"] for row in rows if not row["parent"]}
    assert 2200 <= len(rows) <= 3000
    assert 15 <= len(roots) <= 30
    assert roots <= {row["parent"] for row in rows}
    assert max(len(lineage(name, table)) for name in table) <= 5


def test_the_columns_are_well_formed(rows):
    for row in rows:
        assert list(row) == ["name", "parent", "phrase", "zipf", "synonyms", "wordnet"]
        assert all(re.fullmatch(r"[a-z0-9'-]+( [a-z0-9'-]+)*", text) for text in texts(row)), row
        assert re.fullmatch(r"[2-6]\.\d", row["zipf"]), row
        assert re.fullmatch(r"(\d{8})?", row["wordnet"]), row


def test_a_word_or_a_phrase_belongs_to_one_concept(rows):
    owners = {}
    for row in rows:
        for text in texts(row):
            assert owners.setdefault(text, row["name"]) == row["name"], text


def test_the_kinds_of_picture_are_there(table):
    kinds = {"screenshot", "document", "receipt", "map", "chart", "drawing", "meme", "whiteboard"}
    assert kinds | {"qr code", "selfie", "aerial view", "emoji", "logo"} <= set(table)


@pytest.mark.parametrize("category", BARRED)
def test_no_concept_uses_a_barred_word(rows, category):
    assert [row["name"] for row in rows if uses(row, BARRED[category])] == []


@pytest.mark.parametrize("column", ["name", "phrase", "synonyms"])
def test_a_barred_word_would_be_found_in_any_column(column):
    row = {"name": "tent", "phrase": "tent", "synonyms": "", column: "camp for refugees"}
    assert uses(row, BARRED["legal status"]) == {"refugees"}


def test_people_are_described_in_allowed_words_only(rows, table):
    people = [row for row in rows if "people" in lineage(row["name"], table)]
    used = {word for row in people for text in texts(row) for word in words(text)}
    assert used == words(ALLOWED_FOR_PEOPLE)


def test_apes_and_monkeys_can_be_told_by_their_ancestor(rows, table):
    found = {row["name"] for row in rows if uses(row, PRIMATES)}
    assert {"gorilla", "monkey"} <= found
    assert found == {name for name in table if "primate" in lineage(name, table)}


def test_wordnet_has_its_credit():
    notice = (FOLDER / "NOTICE.txt").read_text(encoding="utf-8")
    assert "WordNet 3.0 Copyright 2006 by Princeton University" in notice


def test_the_script_rebuilds_the_same_table(script, wordnet):
    entries = script.read_selection((TOOLS / "selection.txt").read_text(encoding="utf-8"))
    built = script.build(entries, wordnet)
    assert built.splitlines() == script.TABLE.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ("ROOTS: dog, dog", "already used"),
        ("ROOTS: dog, cat = dog", "already used"),
        ("ROOTS: animal\nanimal: dog\ndog: animal", "already used"),
        ("dog: cat\ncat: dog", "not on an earlier line"),
        ("ROOTS: a\na: b\nb: c\nc: d\nd: e\ne: f", "more than 5 deep"),
        ("ROOTS: Dog", "cannot read"),
    ],
)
def test_the_script_refuses_what_is_not_a_tree(script, selection, message):
    with pytest.raises(script.SelectionError, match=message):
        script.read_selection(selection)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("selfie", "WordNet lacks"),
        ("dog#99", "no sense 99"),
        ("refugee", "kind of person"),
        ("+refugee", "kind of person"),
        ("crowd = refugees", "kind of person"),
        ("man = refugee", "kind of person"),
        ("dog#3", "kind of person"),
        ("paleface", "offensive"),
        ("bullshit", "offensive"),
    ],
)
def test_the_script_refuses_unknown_and_unsuitable_senses(script, wordnet, entry, message):
    with pytest.raises(script.SelectionError, match=message):
        script.build(script.read_selection(f"ROOTS: {entry}"), wordnet)


def test_the_script_chooses_the_sense_under_the_parent(script, wordnet):
    def gloss(parent):
        entries = script.read_selection(f"ROOTS: {parent}\n{parent}: crane")
        return wordnet.synsets[script.build(entries, wordnet).split()[-1]].gloss

    assert "wading bird" in gloss("bird")
    assert "lifts" in gloss("device")
