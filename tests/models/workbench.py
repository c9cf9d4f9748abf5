"""The one place where tests build the sampler's tuples and translate them for the reference."""

from collections import Counter
from functools import cache

import numba
import numpy as np
from reference import trees
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.models.tree import paths as path_step
from topicgrove.models.tree.chains import Problem, advance, cut_shards, init_chain
from topicgrove.models.tree.counts import open_table
from topicgrove.models.tree.levels import draw_levels
from topicgrove.models.tree.serial import draw_levels_serially
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.sweep import make_scratch
from topicgrove.numerics.random import stream_for
from topicgrove.training.executor import Local

INLINE = Local()
_PLAIN = {"depth": 3, "mode_weights": 1, "mode_masses": 2, "alpha": 1, "gamma": 1}


@cache
def exposed(callee):
    """A part of a kernel, compiled so that Python can call it."""
    return numba.njit(error_model="numpy")(callee.py_func)


def make_problem(
    counts, *, n_shards=1, max_nodes=4096, pivot=None, points=None, spreads=None, **settings
):
    """`counts` has a matrix for each mode, and `settings` are an estimator's."""
    bags = {name: csr_array(matrix, dtype=np.int32) for name, matrix in counts.items()}
    given = tg.HSymCorrLDA(**_PLAIN | settings).get_params() | ({"pivot": pivot} if pivot else {})
    priors = Settings.check(given).priors(bags, {}, None)
    if points is None:
        points = np.empty((next(iter(bags.values())).shape[0], 0))
    else:
        priors = priors._replace(spreads=np.array(spreads, float))
    return Problem(
        *cut_shards(list(bags.values()), np.float32(points), n_shards), priors, max_nodes, seed=0
    )


def start(problem, paths=None):
    return init_chain(problem, 0, None if paths is None else np.array(paths, np.int64))


def sweeps(problem, chain, count, move=True):
    """The chain after each of `count` sweeps."""
    for sweep in range(count):
        [chain] = advance(problem, [chain], sweep, INLINE, move)
        yield chain


def random_paths(n_items, branches, seed=0):
    widths = np.cumprod([1, *branches])
    leaves = np.random.default_rng(seed).integers(widths[-1], size=(n_items, 1))
    return leaves // (widths[-1] // widths) + np.cumsum(widths) - widths


def reference_model(problem):
    priors, shard = problem.priors, problem.shards[0]
    beta = np.zeros(len(priors.base))
    for token in (token for bounds in shard.bounds for token in _tokens(shard, bounds)):
        beta[token.word] = priors.mass[token.mode] * priors.base[token.word]
    return trees.Model(
        beta=beta.tolist(),
        mass=priors.mass.tolist(),
        weights=priors.weights.tolist(),
        alpha=priors.alpha.tolist(),
        gamma=np.exp(priors.log_gamma[:-1]).tolist(),
        omega=priors.omega,
        pivot=None if priors.pivot < 0 else priors.pivot,
    )


def reference_items(problem, chain):
    """The items in the collection's order. Their tokens all pass for self-pivoted."""
    items = {}
    for shard, rows, state in zip(problem.shards, problem.rows, chain.states, strict=True):
        for row, bounds, path in zip(rows, shard.bounds, state.paths.tolist(), strict=True):
            items[row] = trees.Item(tuple(path), _tokens(shard, bounds, state.levels))
    return [items[row] for row in sorted(items)]


def tree_counts(tree):
    """What `trees.count` gives, read from the sampler's tree."""
    ids = tree.ids.tolist()
    totals = {(mode, ids[node]): n for (mode, node), n in np.ndenumerate(tree.totals) if n}
    words = np.repeat(np.arange(len(tree.word_starts) - 1), np.diff(tree.word_starts))
    cells = list(zip(words.tolist(), tree.ids[tree.word_nodes].tolist(), strict=True))
    assert len(set(cells)) == len(cells)
    assert tree.word_counts.all()
    return (
        Counter(dict(zip(ids, tree.sizes.tolist(), strict=True))),
        Counter(totals),
        Counter(dict(zip(cells, tree.word_counts.tolist(), strict=True))),
    )


def _tokens(shard, bounds, levels=None):
    return tuple(
        trees.Token(mode, int(shard.words[i]), 0 if levels is None else int(levels[i]), mode)
        for mode in range(len(bounds) - 1)
        for i in range(bounds[mode], bounds[mode + 1])
    )


class Bench:
    """One item of a one-shard chain, lifted out of an open table, for single kernels to act on."""

    def __init__(self, problem, chain, item=0, spare=2):
        self.priors, self.shard, self.item = problem.priors, problem.shards[0], item
        spares = np.int32([0, *np.broadcast_to(spare, len(self.priors.alpha) - 1)])
        self.table, columns = open_table(chain.tree, chain.means, spares, self.priors.log_gamma)
        self.ids = dict(zip(columns.tolist(), chain.tree.ids.tolist(), strict=True))
        state = chain.states[0]
        self.state = state._replace(
            paths=columns[np.searchsorted(chain.tree.ids, state.paths)].astype(np.int64),
            levels=state.levels.copy(),
            flags=state.flags.copy(),
        )
        self.scratch, self.stream = make_scratch(self.shard, self.table), stream_for(0)
        self.path, self.flags = self.state.paths[item], self.state.flags[item]
        self.levels = self.state.levels[self.shard.bounds[item, 0] : self.shard.bounds[item, -1]]
        for mode in range(len(self.flags)):
            exposed(path_step.count_tokens)(
                self.shard, self.state, self.table, item, mode, np.int64(-1)
            )
        exposed(path_step.count_path)(self.table, self.path, self.priors.log_gamma, np.int64(-1))
        self._lifted = self.table.counts.copy(), self.table.totals.copy()

    def node_scores(self):
        arguments = self.shard, self.state, self.table, self.priors, self.scratch
        exposed(path_step.score_words)(*arguments, self.item)
        return self.scratch.node_scores

    def weigh_paths(self):
        """The probability of each path that may be drawn, and the log of their total score."""
        self.node_scores()
        log_total = exposed(path_step.weigh_paths)(self.table, self.priors.log_gamma, self.scratch)
        choices, chances = self.scratch.choices[: self.table.ends[-1]], {}
        for column in np.flatnonzero(choices):
            path = [column]
            while path[0]:
                path.insert(0, self.table.parents[path[0]])
            unopened = [trees.NEW] * (len(self.path) - len(path))
            chances[(*(self.ids[node] for node in path), *unopened)] = choices[column]
        return {path: chance / choices.sum() for path, chance in chances.items()}, log_total

    def draw_path(self):
        """A path from the last `weigh_paths`, in which a node without other items is new."""
        path, ends = self.path.copy(), self.table.ends.copy()
        exposed(path_step.draw_path)(self.table, self.scratch, self.stream, path)
        assert self.table.parents[path[1:]].tolist() == path[:-1].tolist()
        self.table.ends[:] = ends
        return tuple(self.ids[node] if self.table.sizes[node] else trees.NEW for node in path)

    def add_tokens(self, mode, word, level, count):
        """Add other items' tokens to a node of the item's path."""
        for counts, totals in [(self.table.counts, self.table.totals), self._lifted]:
            counts[word, self.path[level]] += count
            totals[mode, self.path[level]] += count

    def set_tokens(self, tokens):
        """Give the item these levels and flags."""
        self.levels[:], self.flags[:] = [token.level for token in tokens], 0
        for token in tokens:
            self.flags[token.mode, token.pivot, token.level] += 1

    def draw_levels(self):
        """Redraw the item's levels and flags, and lift it out again."""
        kernel = draw_levels_serially if self.priors.serial else draw_levels
        arguments = self.shard, self.state, self.table, self.priors, self.scratch, self.stream
        exposed(kernel)(*arguments, self.item)
        self.table.counts[:], self.table.totals[:] = self._lifted
