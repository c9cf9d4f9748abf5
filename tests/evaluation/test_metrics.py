from dataclasses import replace
from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest
from answers.albums import album
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove import evaluation as ev
from topicgrove.estimators.base import index_of
from topicgrove.evaluation import metrics


@pytest.fixture(scope="module")
def counts():
    return np.random.default_rng(0).poisson(1.5, (30, 12))


def halves(row):
    tokens = np.repeat(np.arange(len(row)), row)
    return tokens[::2], tokens[1::2]


def test_hidden_tokens_score_as_in_a_loop_over_them(counts):
    model = tg.LDA(3, max_iter=5, n_chains=1).fit({"a": counts[:, :7], "b": counts[:, 7:]})
    held = ev.hide_tokens(model.items_, "b", 0.4)
    joint = (model.transform(held.seen) @ model.components_)[:, 7:]
    hidden = held.hidden.counts.toarray()
    for merged, chances in [(True, joint), (False, joint / joint.sum(axis=1, keepdims=True))]:
        expected = (hidden * np.log(chances)).sum() / hidden.sum()
        found = ev.held_out_log_likelihood(model, held, merged=merged)
        assert found == pytest.approx(expected, abs=1e-4)
    given = index_of(model).model.posterior, held.seen, "b", held.hidden.counts
    in_blocks = metrics.item_log_likelihoods(*given, cells=60)  # Several blocks of words.
    assert in_blocks.sum() / hidden.sum() == pytest.approx(expected, abs=1e-4)
    with pytest.raises(tg.InputError, match="no hidden token"):
        ev.held_out_log_likelihood(model, ev.hide_tokens(model.items_, "b", 0))


def test_perplexity_reads_the_even_tokens_and_scores_the_odd(counts):
    model = tg.LDA(3, max_iter=5, n_chains=1).fit(counts[:20])
    seen = np.array([np.bincount(halves(row)[0], minlength=12) for row in counts[20:]])
    for n_seen, read in [(None, seen), (0, 0 * seen)]:
        chances = model.transform(read) @ model.components_
        logs = [log(chances[i, w]) for i, row in enumerate(counts[20:]) for w in halves(row)[1]]
        found = ev.perplexity(model, counts[20:], seen=n_seen)
        assert found == pytest.approx(exp(-np.mean(logs)), rel=1e-4)


def test_perplexity_of_bare_topics_matches_token_by_token_em(counts):
    topics, logs = np.random.default_rng(1).dirichlet(np.ones(12), 3), []
    for seen, scored in map(halves, counts[:4]):
        theta = np.ones(3) / 3
        for _ in range(100):
            theta = sum(theta * topics[:, w] / (theta @ topics[:, w]) for w in seen) + 0.1
            theta /= theta.sum()
        logs += [log(theta @ topics[:, w]) for w in scored]
    assert ev.topic_perplexity(7 * topics, counts[:4]) == pytest.approx(exp(-np.mean(logs)))
    assert ev.topic_perplexity(np.ones((2, 12)), csr_array(counts)) == pytest.approx(12)


def test_agreement_is_per_level_and_skips_items_without_a_label():
    items = replace(album(5)[0], labels=("a", "a", "b", "b", None))
    paths = np.array([[0, 1, 3], [0, 1, 4], [0, 2, 5], [0, 2, 6], [0, 1, 5]])

    class Tree(tg.HLDA):
        items_, paths_ = items, paths

    coarse, fine = ev.label_agreement(Tree())
    assert coarse == pytest.approx((1, 1))
    assert fine == pytest.approx((2 / 3, 0), abs=1e-9)  # log 2 over the mean of log 2 and log 4.
    flat = SimpleNamespace(items_=items, transform=lambda _: np.eye(3)[paths[:, 1]])
    assert ev.label_agreement(flat) == [pytest.approx((1, 1))]
    assert ev.label_agreement(flat, [1, 1, 2, 2, np.nan]) == [pytest.approx((1, 1))]


def test_tags_are_averaged_over_tags():
    truth = [[1, 0, 0], [1, 1, 0], [0, 1, 1]]
    scores = [[0.9, 0.8, 0.1], [0.5, 0.7, 0.2], [0.6, 0.1, 0.3]]
    precision, recall = (1 / 2 + 1 + 0) / 3, (1 / 2 + 1 / 2 + 0) / 3
    assert ev.tag_scores(truth, scores, top=1) == pytest.approx((precision, recall, 0.4))
    assert ev.tag_scores(truth, np.eye(3)[[0, 1, 0]]) == ev.tag_scores(truth, scores, top=1)
    each = [(1 + 2 / 3) / 2, (1 / 2 + 2 / 3) / 2, 1]
    assert ev.mean_average_precision(csr_array(truth), scores) == pytest.approx(np.mean(each))


def test_a_lone_tag_and_sparse_matrices_are_scored(counts):
    assert ev.tag_scores([[1], [1], [0]], [[1], [0], [0]]) == pytest.approx((1, 1 / 2, 2 / 3))
    assert ev.diversity(csr_array(counts), top=2) == ev.diversity(counts, top=2)
    held = ev.hide_tokens(counts, "words")
    assert ((held.seen.modes["words"].counts + held.hidden.counts).toarray() == counts).all()


def test_scores_of_topics():
    topics = [[0.6, 0.4, 0, 0], [0, 0.6, 0.4, 0], [0, 0, 0.6, 0.4]]
    counts = [[3, 1, 1, 0], [1, 1, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
    npmi = [log((2 / 4) / (2 / 4 * 3 / 4)) / log(2), log((1 / 4) / (3 / 4 * 2 / 4)) / log(4), -1]
    assert ev.coherence(topics, counts, top=2) == pytest.approx(npmi)
    assert ev.diversity(topics, top=2) == pytest.approx(4 / 6)
    assert ev.exclusivity(topics, top=2) == pytest.approx([0.7, 0.5, 0.8])


def test_stability_matches_topics_one_to_one():
    topics = [[1, 0, 0], [4, 3, 0], [0, 0, 1]]
    assert ev.stability(topics, [topics[::-1]]) == pytest.approx([1, 1, 1])
    assert ev.stability(topics, [[[1, 0, 0], [0, 1, 0]]]) == pytest.approx([1, 0.6, 0])
    assert ev.stability(topics, [topics, [[1, 0, 0]]]) == pytest.approx([1, 0.5, 0.5])


@pytest.mark.parametrize(
    "call",
    [
        lambda: ev.diversity([[1, -1]]),
        lambda: ev.coherence([[1, 1]], [[1, 1, 1]]),
        lambda: ev.stability([[1, 1]], []),
        lambda: ev.topic_perplexity([[1, 1]], [[1, 1, 1]]),
        lambda: ev.tag_scores([[1, 0]], [[1]]),
        lambda: ev.diversity(tg.LDA()),
        lambda: ev.coherence([[1, 1]], album(5)[0]),
        lambda: ev.topic_perplexity([[1, 1]], album(5)[0]),
        lambda: ev.tag_scores([1, 0], [1, 2], top=1),
        lambda: ev.mean_average_precision([[1, 0]], [[np.nan, 1]]),
        lambda: ev.held_out_log_likelihood(tg.LDA(), album(5)[0]),
    ],
)
def test_bad_matrices_are_refused(call):
    with pytest.raises(tg.InputError):
        call()
