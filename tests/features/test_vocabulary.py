import pytest
from features.samples import matrix, words

from topicgrove import InputError
from topicgrove.data.modes import map_words
from topicgrove.data.options import VocabularyOptions
from topicgrove.features.vocabulary import choose_vocabulary
from topicgrove.readers.options import checked_options

ARTICLES = [f"the report topic{n % 3} once{n}" for n in range(60)]


def kept(mode, **options):
    return set(choose_vocabulary(mode, VocabularyOptions(**options)).kept)


def test_text_loses_stop_words_and_rare_and_common_words():
    choice = choose_vocabulary(words(ARTICLES), VocabularyOptions())
    assert choice.kept == ("topic0", "topic1", "topic2")
    assert choice.dropped == {
        "stop words": ("the",),
        "rare (in fewer than 2 items)": tuple(f"once{n}" for n in range(60)),
        "common (in more than 54 items)": ("report",),
    }


def test_tags_lose_only_rare_words():
    assert kept(words(ARTICLES, "tags")) == {"the", "report", "topic0", "topic1", "topic2"}


def test_a_tiny_collection_keeps_its_rare_words():
    assert kept(words(["cat", "", "the", "dog don't"])) == {"cat", "dog"}


@pytest.mark.parametrize(
    "documents", [["red car"] * 60, [f"x{n} y{n}" for n in range(60)], ["the and", "of the"]]
)
def test_defaults_never_prune_everything(documents):
    assert kept(words(documents)) == set(words(documents).vocabulary)


def test_a_given_limit_does_not_give_way():
    assert kept(words(["a b", "c"]), min_df=2) == set()


def test_an_int_counts_items_and_a_float_is_a_share():
    mode = words(["all some"] * 7 + ["all"] * 92 + ["all one"], "tags")
    assert kept(mode, min_df=0.07) == kept(mode, min_df=7) == {"all", "some"}
    assert kept(mode, min_df=0.08) == {"all"}
    assert kept(mode, min_df=1, max_df=1) == {"one"}
    assert kept(mode, min_df=1, max_df=1.0) == {"all", "some", "one"}


@pytest.mark.parametrize("limit", [-1, 1.5, float("nan"), "2"])
def test_a_bad_limit_is_named(limit):
    with pytest.raises(InputError, match="--min-df"):
        checked_options({"min_df": limit})


@pytest.mark.parametrize(
    ("stop_words", "gone"),
    [
        (("none",), set()),
        ((), set()),
        (("de",), {"und", "außer"}),
        (("de", "en"), {"und", "außer", "the", "it"}),
        (("it", "Hund"), {"it", "hund"}),
        (("en", "hund"), {"the", "it", "hund"}),
    ],
)
def test_stop_words_are_languages_or_words(stop_words, gone):
    mode = words(["the it und außer hund perché"])
    assert kept(mode, stop_words=stop_words) == set(mode.vocabulary) - gone


def test_tags_lose_listed_words_but_no_language():
    mode = words(["fire back nikon"], "tags")
    assert kept(mode, stop_words=("english", "nikon")) == {"fire", "back"}


def test_counts_are_pruned_only_on_request():
    mode = matrix([[1, 1, 1, 0]] + [[1, 1, 0, 0]] * 59, ("the", "cat", "rare", "unused"))
    assert kept(mode) == set(mode.vocabulary)
    assert kept(mode, min_df=2) == {"the", "cat"}
    assert kept(mode, stop_words=("en",)) == {"cat", "rare"}


def test_words_are_mapped_by_name():
    counts = map_words(words(["a b b new", "new"]), ("b", "absent", "a"))
    assert counts.toarray().tolist() == [[2, 0, 1], [0, 0, 0]]
    assert counts.indices.tolist() == [0, 2]
    assert counts.dtype == counts.indices.dtype == "int32"
