import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.taxonomy import Taxonomy

PATHS = np.array([[0, 1, 3], [0, 2, 2], [0, 1, 4], [0, 1, 3]])  # Topic 2 is a shallow leaf.


def test_leaves_may_lie_at_any_depth():
    tree = Taxonomy.from_paths(PATHS)
    assert tree.parents.tolist() == [-1, 0, 0, 1, 1]
    assert tree.levels.tolist() == [0, 1, 1, 2, 2]
    assert np.array_equal(tree.paths, PATHS)
    assert tree.sizes().tolist() == [4, 3, 1, 2, 1]
    assert [tree.rows(topic).tolist() for topic in (1, 2)] == [[0, 2, 3], [1]]


def test_a_word_counts_once_for_each_item_in_and_below_a_topic():
    counts = csr_array(np.array([[5, 0], [1, 1], [0, 2], [1, 0]], np.int32))
    having = Taxonomy.from_paths(PATHS).count_having(counts)
    assert having.toarray().tolist() == [[3, 2], [2, 1], [1, 1], [2, 0], [0, 1]]


def test_a_list_is_a_tree_of_one_level_that_keeps_the_large_proportions():
    proportions = np.array([[0.7, 0.29, 0.01], [0.2, 0.4, 0.4]], np.float32)
    topics = Taxonomy.from_proportions(proportions)
    assert (topics.levels.tolist(), topics.paths.tolist()) == ([0, 0, 0], [[0], [1]])
    assert topics.membership.nnz == 5
