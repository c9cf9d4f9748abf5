"""BiTAM and HM-BiTAM on planted bitext."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import topicgrove as tg
from topicgrove.models.alignment.simulate import simulate

PLANTED, NEW = simulate(60, 3), simulate(9, 3, seed=1)
KINDS = {"hm": tg.HMBiTAM(3), **{f"bitam-{n}": tg.BiTAM(3, variant=n) for n in (1, 2, 3)}}


@cache
def fitted(kind):
    return KINDS.get(kind, tg.HMBiTAM(1)).fit(PLANTED.bitext)


def overlap(alignments, truth):
    pairs = [(set(each.links), links) for each, links in zip(alignments, truth, strict=True)]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


@pytest.mark.parametrize("kind", KINDS)
def test_it_recovers_links_topics_and_senses(kind):
    model = fitted(kind)
    assert overlap(model.align(NEW.bitext), NEW.links) > (0.97 if kind == "hm" else 0.88)
    topics = model.transform(NEW.bitext).argmax(axis=1)
    assert adjusted_rand_score(NEW.topics, topics) == 1
    [word] = model.topical_words(top=1)
    assert (word.word, word.dependence > 1.2) == ("bank", True)
    assert [word.by_topic[topic][0][0] for topic in topics[:3]] == ["sense0", "sense1", "sense2"]


def test_topics_lower_the_perplexity_and_choose_the_gloss():
    assert fitted("hm").score(NEW.bitext) > fitted("one").score(NEW.bitext) + 0.03
    sentences = ["bank s1 Zebra", "s31 s32", "bank", "s71 s72", ""]
    expected = ["sense0 t1 Zebra", "t31 t32", "sense2", "t71 t72", ""]
    assert fitted("hm").gloss(sentences, list("aabbc")) == expected


def test_the_score_takes_no_topic_from_the_target():
    senses = [fitted("hm").score([("s31 s32 bank", f"t31 t32 sense{n}")]) for n in range(3)]
    assert senses[0] > max(senses[1:]) + 0.3


def test_without_documents_each_pair_is_one_if_topics_are_asked_for():
    pairs = replace(PLANTED.bitext, documents=None)
    assert tg.HMBiTAM().fit(pairs).n_topics_ == 1
    topics = tg.HMBiTAM(3).fit_transform(pairs).argmax(axis=1)
    assert adjusted_rand_score(np.repeat(PLANTED.topics, 8), topics) > 0.6


def test_unknown_words_are_linked_by_spelling_and_case_is_ignored():
    [found] = fitted("bitam-1").align(["Zürich S1 1984 ||| 1984 T1 zürich"])
    assert found.links == [(0, 2), (1, 1), (2, 0)]


def grown(forward, reverse):
    links, offered = forward & reverse, sorted(forward | reverse)
    for _ in offered:
        for i, j in offered:
            is_near = any(abs(i - a) < 2 and abs(j - b) < 2 for a, b in links)
            if is_near and not (any(i == a for a, _ in links) and any(j == b for _, b in links)):
                links.add((i, j))
    for i, j in [*sorted(forward), *sorted(reverse)]:
        if not any(i == a or j == b for a, b in links):
            links.add((i, j))
    return links


def test_the_directions_combine_by_their_rules():
    noisy = [
        (NEW.bitext.source[n] + NEW.bitext.source[n + 1][:3], NEW.bitext.target[n] * 2)
        for n in range(60)
    ]
    rules = ["forward", "reverse", "intersection", "union", "grow-diag-final-and"]
    each = [[set(a.links) for a in fitted("one").align(noisy, links=rule)] for rule in rules]
    for forward, reverse, *joined in zip(*each, strict=True):
        assert len({j for _, j in forward}) == len(forward)
        assert len({i for i, _ in reverse}) == len(reverse)
        assert joined == [forward & reverse, forward | reverse, grown(forward, reverse)]
    assert each[2] != each[4] != each[3]


@pytest.mark.parametrize("topic", [None, 1])
@pytest.mark.parametrize("side", ["source", "target"])
def test_a_words_translations_sum_to_one(side, topic):
    totals = {}
    for word, _, chance in fitted("hm").lexicon(side=side, topic=topic, min_probability=0):
        totals[word] = totals.get(word, 0) + chance
    assert len(totals) > 90
    np.testing.assert_allclose(list(totals.values()), 1, atol=1e-5)


def test_a_tolerance_cannot_end_the_fit_before_the_hmm():
    model = tg.HMBiTAM(1, max_iter=20, tol=1).fit(PLANTED.bitext)
    assert len(model.history_) == 4
    assert overlap(model.align(NEW.bitext), NEW.links) > 0.97


def sense_topics(model):
    """The model's topic for each planted one."""
    return model.transform(NEW.bitext).argmax(axis=1)[:3].tolist()


def test_only_bitam_2_takes_a_documents_topics_from_its_words():
    pairs = [(f"s{at} bank s{at + 1}", f"t{at} sense1 t{at + 1}", "d") for at in range(30, 48, 2)]
    of_words, of_links = 0, 1  # The words are those of topic 0, and the translation that of 1.
    for variant, planted in (1, of_links), (2, of_words), (3, of_links):
        model = fitted(f"bitam-{variant}")
        assert model.transform(pairs).argmax() == sense_topics(model)[planted]


def test_only_bitam_3_expects_two_topics_in_one_sentence():
    def loss(model):
        context = [("s31 s32", "t31 t32", "d"), ("s51 s52", "t51 t52", "d")] * 5
        pure, mixed = (
            model.score([*context, *[("bank bank", f"sense0 sense{other}", "d")]])
            for other in (0, 1)
        )
        return (pure - mixed) * 22

    assert loss(fitted("bitam-3")) < 0.5 < 1 < loss(fitted("bitam-1"))


@pytest.mark.parametrize(("word", "sense"), [("s31", "sense0"), ("s71", "sense2")])
def test_a_documents_lexicon_follows_its_topics(word, sense):
    model, document = fitted("hm"), [f"{word} {word} s1", "Bank zebra"]
    entries = list(model.lexicon(document=document, min_probability=0))
    assert {entry[0] for entry in entries} == {word, "s1", "bank"}
    senses = [entry[1:] for entry in entries if entry[0] == "bank"]
    assert senses[0][0] == sense
    assert senses[0][1] > 0.7
    assert sum(chance for _, chance in senses) == pytest.approx(1, abs=0.01)
    back = list(model.lexicon(side="target", document=document, min_probability=0.5))
    assert {entry[1] for entry in back} == {word, "s1", "bank"}
    with pytest.raises(tg.InputError, match="no topic"):
        model.lexicon(document=document, topic=0)


def test_lines_without_known_words_do_not_blur_a_documents_lexicon():
    model, text = fitted("hm"), ["s31 s32 bank"]
    assert list(model.lexicon(document=["", "zebra", *text, *[""] * 20])) == list(
        model.lexicon(document=text)
    )
    with pytest.raises(tg.InputError, match="knows no word"):
        model.lexicon(document=["bank, s31."])
    with pytest.warns(tg.TopicgroveWarning, match="33%"):
        model.lexicon(document=["bank, s31. s1"])
