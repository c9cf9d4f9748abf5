from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import topicgrove as tg
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.fitting import fit_features
from topicgrove.features.queries import query_words
from topicgrove.readers.memory import as_collection
from topicgrove.readers.words import tokenizer
from topicgrove.readers.words.tokenizer import tokenize
from topicgrove.storage.container import read_grove, write_grove

GERMAN = "der Mann und die Katze sind in dem Garten"
CHINESE, JAPANESE = "北面是黑海，南面是地中海", "トルコで寿司を食べた"
CITY = [
    f"{a} in New York City. Big {b}"
    for a, b in zip(["aa", "bb", "cc", "dd"], ["ee", "ff", "gg", "hh"], strict=True)
]


def read(columns, **options):
    return tg.read(pd.DataFrame(columns), **options)


def fit(columns, **options):
    return fit_features(read(columns, **options), seed=0, n_jobs=1)


def bag(collection, name="text", row=0):
    mode = collection.modes[name]
    return {mode.vocabulary[word] for word in mode.counts[[row]].indices}


def ask(query, fitted, name="text"):
    return query_words(query, name, fitted.modes[name], fitted.options)


def saved(featurizer, folder):
    write_grove(folder / "m.grove", featurizer.to_state())
    return Featurizer.from_state(read_grove(folder / "m.grove"))


@pytest.fixture
def without_cjk(monkeypatch):
    monkeypatch.setattr(tokenizer, "find_spec", lambda name: None)
    tokenizer._load.cache_clear()


@pytest.mark.parametrize(
    ("column", "text", "kept"),
    [
        ("text", GERMAN, {"mann", "katze", "garten"}),
        ("caption_de", "die Katze", {"katze"}),
        ("text", "die hard", {"die", "hard"}),
        ("text", "cat car pain", {"cat", "car", "pain"}),
        ("it_ticket", "the printer is out of ink", {"printer", "ink"}),
        ("fr", "l'eau d’une rivière", {"eau", "rivière"}),
        ("text", "plan b of 1984, mp3 π", {"plan", "mp3", "π"}),
    ],
)
def test_default_stop_words_follow_the_language(column, text, kept):
    assert bag(fit({column: [text]}, text=column)[1], column) == kept


def test_only_an_elision_is_split_at_its_apostrophe():
    assert tokenize("jusqu'à dell'arte o'er y'all") == [
        "jusqu",
        "à",
        "dell",
        "arte",
        "o'er",
        "y'all",
    ]


def test_numbers_stay_in_tags_and_without_stop_words():
    columns = {"text": ["plan b 1984"], "tags": ["b 1984"]}
    assert bag(fit(columns)[1], "tags") == {"b", "1984"}
    assert bag(fit(columns, stop_words="none")[1]) == {"plan", "b", "1984"}
    dropped = tg.inspect(read(columns)).to_dict()["modes"]["text"]["dropped"]
    numbers = dropped["numbers and single letters"]
    assert (numbers["words"], numbers["option"]) == (["1984", "b"], "--stop-words")


def test_a_column_of_languages_splits_text_and_vectors_bridge_it(recwarn):
    columns = {"text": ["die cast", "die Katze", "gato"], "lang": ["EN.", "ｄｅ", None]}
    _, fitted = fit(columns, language="lang", embedding=np.ones((3, 2)))
    assert not recwarn
    assert list(fitted.token_modes) == ["de", "en", "und"]
    assert [bag(fitted, "en"), bag(fitted, "de"), bag(fitted, "de", 1)] == [
        {"die", "cast"},
        set(),
        {"katze"},
    ]
    with pytest.warns(tg.TopicgroveWarning, match="'de' and 'en', 'und' never meet.*--embedding"):
        fit(columns, language="lang")
    with pytest.warns(tg.TopicgroveWarning, match="no mode for 'fr'"):
        later = read({"text": ["Katze", "chat"], "lang": ["de", "fr"]}, like=fitted)
    assert list(later.modes) == ["de"]
    with pytest.raises(tg.InputError, match="no column 'lang'"):
        read({"text": ["Katze"]}, like=fitted)


def test_several_columns_are_each_split():
    columns = {"text": ["cat", "Katze"], "caption": ["dog", None], "lang": ["en", "de"]}
    assert list(read(columns, language="lang").modes) == ["text_de", "text_en", "caption_en"]
    with pytest.raises(tg.InputError, match="limit is 200"):
        read({"text": "cat", "lang": range(201)}, language="lang")
    with pytest.raises(tg.InputError, match="Name one with `text=`"):
        read({"tags": ["cat"], "lang": "en"}, language="lang")


def test_phrases_are_learned_kept_and_applied(tmp_path):
    featurizer, fitted = fit({"text": CITY}, phrases=True)
    assert bag(fitted) == {"aa", "new_york_city", "big", "ee"}
    for each in (saved(featurizer, tmp_path), fit_features(fitted, seed=0, n_jobs=1)[0]):
        later = each.apply(as_collection(["big new york city", "new york, city"]), n_jobs=1)
        assert [bag(later), bag(later, row=1)] == [{"big", "new_york_city"}, set()]
    assert ask("the New York City", fitted) == (["new_york_city"], [])
    assert "york" in bag(fit({"text": CITY})[1])


def test_a_dropped_phrase_gives_its_words_back():
    texts = [*CITY, *(f"york. x{n} y{n}" for n in range(4))]
    assert bag(fit({"text": texts}, phrases=True, min_df=5)[1]) == {"york"}


def test_words_that_were_held_out_do_not_come_back_from_the_text():
    featurizer, _ = fit({"text": CITY}, phrases=True)
    later = read({"text": ["big new york city"]})
    hidden = replace(later.modes["text"], counts=later.modes["text"].counts * 0)
    hidden.counts.eliminate_zeros()
    assert not bag(featurizer.apply(replace(later, modes={"text": hidden}), n_jobs=1))


def test_chinese_and_japanese_are_segmented(tmp_path):
    pytest.importorskip("rjieba"), pytest.importorskip("sudachipy")
    featurizer, fitted = fit({"text": [JAPANESE], "caption": [CHINESE]})
    assert bag(fitted) == {"トルコ", "寿司", "食べる"}
    assert bag(fitted, "caption") == {"北面", "黑海", "南面", "地中海"}
    assert ask("寿司を食べます", fitted) == (["寿司", "食べる"], [])
    later = as_collection({"caption": [f"地中海{'ト' * 9}"]})  # Which looks Japanese.
    assert bag(saved(featurizer, tmp_path).apply(later, n_jobs=1), "caption") == {"地中海"}
    assert as_collection(["寿司を" * 10_000]).modes["text"].counts.sum() >= 20_000


def test_without_segmenters_ideographs_are_words_now_and_later(without_cjk, monkeypatch):
    with pytest.warns(tg.TopicgroveWarning, match=r'Chinese.*pip install "\.\[cjk\]"'):
        featurizer, fitted = fit({"text": [CHINESE]})
    assert {"黑", "海"} <= bag(fitted)
    with pytest.raises(tg.InputError, match=r"jieba.*\[cjk\]"):
        ask(
            "黑海边",
            replace(fitted, options=fitted.options.updated(segmenters=(("text", "jieba"),))),
        )
    monkeypatch.undo()
    pytest.importorskip("rjieba")
    assert bag(featurizer.apply(read({"text": ["黑海"]}), n_jobs=1)) == {"黑", "海"}


@pytest.mark.parametrize(
    ("query", "known", "unknown"),
    [
        ("A Polar Bear in New York!", ["polar_bear", "new york"], []),
        ("new_york city", ["new york city"], []),
        ("new, york", ["new"], ["york"]),
        ("'polar' \"bear\"", ["bear"], ["polar"]),
        ("c++ on fire in St. Louis 2001", ["c++", "fire", "st. louis"], ["2001"]),
        ("cafe\u0301の笑顔", ["café", "笑顔"], ["の"]),
        ("Paris, Texas", ["paris, texas"], []),
        ("", [], []),
    ],
)
def test_a_query_is_cut_into_tags(query, known, unknown):
    tags = "polar_bear|bear|new|new york|new york city|c++|fire|st. louis|café|笑顔|paris, texas"
    _, fitted = fit({"tags": [tags.split("|")]})
    assert ask(query, fitted, "tags") == (known, unknown)


def test_a_query_drops_the_stop_words_of_the_fitted_language():
    assert ask("die Katze und the Hund", fit({"text": [GERMAN]})[1]) == (["katze"], ["the", "hund"])
