"""Compile the sampler's kernels into the cache, by sweeping two made-up items.

A first fit runs this module in a second process while it reads its items. It begins with the parts
that the fit compiles last, so that the two share the work if the reading is soon over.
"""

from typing import Any

import numba
import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.tree import levels, paths, vectors
from topicgrove.models.tree.chains import Problem, advance, cut_shards, init_chain
from topicgrove.models.tree.counts import open_table
from topicgrove.models.tree.state import Priors
from topicgrove.models.tree.sweep import make_scratch
from topicgrove.numerics.random import stream_for
from topicgrove.training.executor import Local


def precompile() -> None:
    one, two = np.ones(1), np.ones(2)
    priors = Priors(np.ones(1, np.float32), one, one, two, 1.0, two, np.ones((2, 1)), -1, False)
    shards = cut_shards([csr_array(np.ones((2, 1), np.int32))], np.ones((2, 1), np.float32))
    problem = Problem(*shards, priors, max_nodes=4, seed=0)
    chain, shard = init_chain(problem, 0, np.array([[0, 1], [0, 2]])), problem.shards[0]
    table = open_table(chain.tree, chain.means, np.zeros(2, np.int32), priors.log_gamma)[0]
    state, scratch, stream = chain.states[0], make_scratch(shard, table), stream_for(0)
    calls: list[tuple[Any, ...]] = [
        (levels.draw_levels, shard, state, table, priors, scratch, stream, 0),
        (vectors.draw_new_means, shard.points[0], state.paths[0], table, priors, stream),
        (paths.draw_path, table, scratch, stream, state.paths[0]),
    ]
    for kernel, *arguments in calls:
        kernel.compile(tuple(map(numba.typeof, arguments)))
    advance(problem, [chain], 0, Local())


if __name__ == "__main__":
    precompile()
