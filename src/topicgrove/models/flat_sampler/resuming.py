"""A flat model's chains in a checkpoint. Tokens are in one row, so the cuts may differ later."""

from dataclasses import replace
from typing import Any

import numpy as np

from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat_sampler.chains import Chain, Problem, counted
from topicgrove.models.flat_sampler.state import Assignments
from topicgrove.storage.section import Section


def chain_state(problem: Problem, chain: Chain) -> dict[str, Any]:
    topics, flags = zip(*problem.executor.fetch(problem.shards, chain.states), strict=True)
    learned = {key: getattr(chain, key) for key in ("alpha", "eta", "sums", "weight")}
    return {"topics": np.concatenate(topics), "flags": np.concatenate(flags), **learned}


def chain_from(problem: Problem, number: int, part: Section, n_flags: int) -> Chain:
    """A flag has `n_flags` values. With 0, tokens have none."""
    ends, shape = np.cumsum([len(s.words) for s in problem.shards]), problem.priors.alpha.shape
    topics = part.array("topics", np.uint16, (ends[-1],), 0, shape[1] - 1)
    flags = part.array("flags", np.uint8, (ends[-1] if n_flags else 0,), 0, n_flags - 1)
    states = list(map(Assignments, np.split(topics, ends[:-1]), np.split(flags, ends[:-1])))
    return replace(
        counted(problem, number, states),
        alpha=part.array("alpha", np.float64, shape, *PRIOR_RANGE),
        eta=part.array("eta", np.float64, shape[:1], *PRIOR_RANGE),
        sums=part.array("sums", np.float32, (problem.modes[-1], shape[1]), 0),
        weight=part.number("weight", 1e-300),
    )
