"""Passages, quotes, the table, and the words that people read."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from research.corpora import SUBJECTS, paragraph, speeches, topic_of
from scipy.sparse import csr_array
from sklearn.model_selection import GridSearchCV

import topicgrove as tg
from topicgrove.evaluation.splits import duplicate_groups
from topicgrove.readers.words.passages import cut_passages


@given(
    st.lists(
        st.sampled_from(["word ", "End. ", "\n\n", "\n", "日本語", "。", "Mr. "]), max_size=200
    )
)
def test_passages_lose_nothing_and_none_is_long(parts):
    passages = cut_passages(text := "".join(parts), 10)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(each.split()) <= 35 for each in passages)


def test_paragraphs_stay_whole_headings_join_them_and_long_ones_part_between_sentences():
    one, long = (
        "This is the one\r\nparagraph that has nine words.",
        "Mr. Speaker, we are all here. " * 4,
    )
    half = long[: len(long) // 2].strip()
    assert cut_passages(f"Title\r\n\r\n{one}\r\n\r\n{long}", 12) == [
        f"Title\n\n{one}".replace("\r", ""),
        half,
        half,
    ]


def test_passages_inherit_columns_stay_together_and_roll_up(model, passages):
    assert passages.ids[10:12] == ("s1#1", "s1#2")
    assert (passages.times[11], passages.columns["party"][11]) == ("1951", "hawk")
    groups = duplicate_groups(model.items_).reshape(40, 10)
    assert (groups == groups[:, :1]).all()
    frame, war = model.table("document", text=True).to_frame(), topic_of(model, "war")
    pd.testing.assert_frame_equal(frame[list(speeches())], speeches(), check_dtype=False)
    [shares] = frame.filter(like=f"topic_{war}_").T.to_numpy()
    assert shares == pytest.approx(
        model.transform(passages)[:, war].reshape(40, 10).mean(axis=1), abs=1e-5
    )
    assert len(tg.read(speeches(2), like=model)) == 20


def test_a_title_counts_once_and_an_empty_document_has_no_shares():
    frame = speeches(6).assign(title="Address")
    frame.loc[0, ["text", "title"]] = ""
    items = tg.read(frame, text=["title", "text"], passages=True)
    assert sum(bool(text) for text in items.modes["title"].texts) == 5
    empty, full, *_ = tg.LDA(3, max_iter=5).fit(items).table("document")
    assert (empty.topic, *empty.shares.values()) == (None,) * 4
    assert sum(full.shares.values()) == pytest.approx(1, abs=1e-4)


def test_hindi_is_cut_at_its_sentences_and_thai_without_spaces():
    assert {each[-1] for each in cut_passages("यह एक छोटा सा नया सरल वाक्य। " * 30, 20)} == {"।"}
    assert len(cut_passages("ภาษาไทยไม่เว้นวรรค" * 100, 50)) > 4


def test_the_commands_go_from_a_file_to_quotes(run, tmp_path):
    speeches(60, 30).to_csv(source := tmp_path / "s.csv", index=False)
    whole = run("fit", source, "--model", "lda", "--topics", 3, "-o", path := tmp_path / "m.grove")
    assert "--passages cuts them" in whole.err
    model = tg.load(path)
    assert {"war", "bill", "interest"} <= set(model.items_.modes["text"].vocabulary)
    first = (
        run("items", path, "--topic", topic_of(model, "war"), "--top", 2)
        .out.splitlines()[0]
        .split("\t")
    )
    assert first[1].startswith("share ")
    assert set(first[-1].lower().replace(".", "").split()) <= set(SUBJECTS["war"].split())
    report = model.survey()
    for quote, [topic] in zip(report.items.snippets, report.paths, strict=True):
        assert quote.split()[1] in dict(model.topics_[topic].top["text"][:8])
    assert len(run("inspect", "--passages", source, "--items", "--json").records) == 60 * 15
    assert run("inspect", source, "--passages", 3).status == 2


def test_words_are_ranked_as_defined():
    counts = np.repeat([[50, 30, 20, 0], [50, 0, 10, 40]], 10, axis=0)
    items = tg.read(counts=csr_array(counts), vocabulary=["the", "cat", "fur", "dog"])
    model = tg.HLDA(depth=2, max_iter=2).fit(items)

    def of_cats(by):
        return next(
            each.words for each in model.topic_words(3, by=by) if each.topic == model.paths_[0, 1]
        )

    assert of_cats("probability") == [("the", 0.5), ("cat", 0.3), ("fur", 0.2)]
    assert of_cats("ctfidf")[0] == ("cat", pytest.approx(0.3 * np.log(1 + 1000 / 300)))
    assert of_cats("frex")[0] == ("cat", pytest.approx(2 / (1 + 3 / 2)))
    assert (
        of_cats("distinctive")[0][0]
        == model.tree_[model.paths_[0, 1]].words["words"][0][0]
        == "cat"
    )


def test_lemmas_hold_for_new_texts_and_queries(tmp_path):
    tg.LDA(3, max_iter=20).fit(tg.read(speeches(), passages=40, lemmas=True)).save(
        tmp_path / "m.grove"
    )
    model = tg.load(tmp_path / "m.grove")
    assert {"tax", "taxes", "teacher"} & set(model.items_.modes["text"].vocabulary) == {
        "tax",
        "teacher",
    }
    assert model.transform(["armies", "taxed"]).argmax(axis=1).tolist() == [
        topic_of(model, w) for w in ("war", "tax")
    ]
    assert model.search("taxed") == model.search("tax")


def test_a_signature_names_no_topic():
    random, signature = np.random.default_rng(0), "\nKent of Alink University, Ksand campus"
    texts = [
        paragraph(each, random) + signature * (each == "war" and at < 15)
        for each in SUBJECTS
        for at in range(20)
    ]
    model = tg.LDA(3, max_iter=10).fit(texts)
    assert "alink" not in model.items_.modes["text"].vocabulary
    assert (
        "alink"
        in tg.LDA(3, max_iter=1)
        .fit(tg.read(pd.DataFrame({"text": texts}), stop_words="none"))
        .items_.modes["text"]
        .vocabulary
    )


@pytest.mark.parametrize(
    "estimator", [tg.HSymCorrLDA(depth=2, max_iter=3), tg.SymCorrLDA(2, max_iter=20)]
)
def test_topics_are_named_in_the_chosen_language(estimator):
    frame = pd.DataFrame(
        {
            "en": ["cat fur paw", "sea sand wave"] * 15,
            "text_de": ["katze fell pfote", "meer strand welle"] * 15,
        }
    )
    named = list(estimator.fit(tg.read(frame, text=["en", "text_de"], name_in="de")).topics_)[-2:]
    assert {word for each in named for word in each.name.split(", ")} == set(
        " ".join(frame.text_de).split()
    )
    with pytest.raises(tg.InputError, match="--name-in is 'fr'"):
        estimator.fit(tg.read(frame, text=["en"], name_in="fr"))


def test_a_grid_search_finds_the_planted_number_of_topics():
    random = np.random.default_rng(0)
    counts = random.multinomial(
        80, random.dirichlet([0.3] * 5, 500) @ random.dirichlet([0.05] * 300, 5)
    )
    search = GridSearchCV(tg.LDA(max_iter=60), {"n_components": [2, 5, 30]}, cv=2, refit=False)
    assert search.fit(csr_array(counts)).best_params_ == {"n_components": 5}


def test_results_show_as_text_in_a_notebook():
    model = tg.LDA(2, max_iter=2).fit(["<b>cat</b> fur", "sea sand"] * 40)
    shown = model.table(text=True)._repr_html_()
    assert ("&lt;b&gt;cat" in shown, "<b>" in shown, shown.count("<tr>")) == (True, False, 61)
