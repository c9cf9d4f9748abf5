"""The scores of a hierarchy, against sums over all pairs and triples."""

from itertools import permutations

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.evaluation import hierarchy_scores


@pytest.fixture
def tree():
    random = np.random.default_rng(0)
    fine = random.integers(6, size=30)
    leaves = np.where(random.random(30) < 0.6, fine, random.integers(8, size=30))
    return (
        np.column_stack([0 * leaves, 1 + leaves // 4, 3 + leaves // 2, 7 + leaves]),
        fine // 2,
        fine,
    )


def shared(paths, first, second):
    return (paths[first] == paths[second]).sum()


def test_kinship_counts_each_items_triples(tree):
    paths, coarse, fine = tree
    chances = []
    for item in range(len(paths)):
        cousins = np.flatnonzero((coarse == coarse[item]) & (fine != fine[item]))
        gaps = [
            shared(paths, item, cousin) - shared(paths, item, stranger)
            for cousin in cousins
            for stranger in np.flatnonzero(coarse != coarse[item])
        ]
        chances.append(np.mean((np.sign(gaps) + 1) / 2))
    assert hierarchy_scores(*tree).kinship == pytest.approx(np.mean(chances))


def test_purity_is_the_labels_share_of_each_pairs_lowest_node(tree):
    paths, coarse, fine = tree

    def purity(labels):
        shares = []
        for first, second in permutations(range(len(paths)), 2):
            level = shared(paths, first, second) - 1
            if labels[first] == labels[second]:
                shares.append(
                    np.mean(labels[paths[:, level] == paths[first, level]] == labels[first])
                )
        return np.mean(shares)

    assert hierarchy_scores(*tree)[3:] == pytest.approx((purity(coarse), purity(fine)))


def test_the_labels_own_tree_is_perfect_and_a_flat_one_has_no_kinship(tree):
    _, coarse, fine = tree
    assert hierarchy_scores(
        np.column_stack([0 * fine, coarse, fine]), coarse, fine
    ) == pytest.approx([1] * 5)
    assert hierarchy_scores(np.column_stack([0 * fine, fine]), coarse, fine).kinship == 0.5


def test_items_without_a_label_are_left_out(tree):
    paths, coarse, fine = tree
    found = hierarchy_scores(paths, [None, *coarse[1:]], [*fine[:-1], float("nan")])
    assert found == hierarchy_scores(paths[1:-1], coarse[1:-1], fine[1:-1])
    with pytest.raises(tg.InputError, match="30 items, with 29 coarse"):
        hierarchy_scores(paths, coarse[1:], fine)


def test_compare_scores_the_hierarchy_of_trees_alone(tmp_path):
    random, rows = np.random.default_rng(0), ["text,label,group"]
    for leaf in list(range(4)) * 30:
        words = [f"{'xy'[leaf // 2]}top{c}" for c in "abcde"] + [
            f"{'pqrs'[leaf]}leaf{c}" for c in "abcde"
        ]
        rows.append(f"{' '.join(random.choice(words, 30))},leaf{leaf},top{leaf // 2}")
    (table := tmp_path / "posts.csv").write_text("\n".join(rows))
    options = {"seeds": 1, "runs": False, "settings": {"max_iter": 5}}
    rows = {row.name: row for row in tg.compare(table, ["hlda", "lda"], coarse="group", **options)}
    tree, flat = (next(rows[n] for n in rows if n.startswith(start)) for start in ("hlda", "lda"))
    assert [tree.scores[name].mean for name in ("top_ami", "kinship", "fine_purity")] == [1, 1, 1]
    assert flat.scores.get("kinship") is None
    with pytest.raises(tg.InputError, match="no column 'grop' with coarse classes"):
        tg.compare(table, ["hlda"], coarse="grop", **options)
