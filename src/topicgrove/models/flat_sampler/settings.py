"""A flat model's settings: checked, with a preset's values filled in, and resolved on the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import MAX_ITEM_TOKENS
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat_sampler.state import SYMMETRIC, Coupling
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blocks import row_sums

MAX_TOPICS = 10_000
MAX_CELLS = 2**28  # Words × topics × chains: a gigabyte.

_USUAL = {"n_components": checks.USUAL_TOPICS, "n_chains": 1, "feedback": False}
_PRESETS: dict[str | None, dict[str, Any]] = {
    None: {"max_iter": 1000, "tol": 1e-4},
    "paper": {"max_iter": 500, "tol": 1e-3, "alpha": 0.1, "feedback": False},
}
_PAPER_MASS = 1000


class Priors(NamedTuple):
    """The priors with which a chain starts."""

    alpha: Doubles  # [mode, topic]
    eta: Doubles  # [mode]
    learns_alpha: bool
    learns_eta: list[bool]  # [mode]
    coupling: Coupling
    seeds: csr_array | None = None  # [word, topic]: pseudo-counts of the first topics, in one mode.


@dataclass(frozen=True)
class Settings:
    """All that is known before the data. The two per-mode settings are still as they were given."""

    n_components: int
    preset: str | None
    n_chains: int
    max_iter: int
    tol: float
    alpha: list[float] | None  # None where it is learned.
    eta: Any
    mode_masses: Any
    omega: float
    feedback: bool
    pivot: str | None  # None where each token chooses.

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        preset = checks.one_of("preset", given.get("preset"), _PRESETS)
        priors = dict.fromkeys(["alpha", "eta", "mode_masses"], "auto")
        chosen = {"omega": 1, **checks.filled(given, priors | _USUAL | _PRESETS[preset])}
        n_topics = checks.topics(chosen["n_components"], MAX_TOPICS)
        alpha = None
        if not checks.is_auto(chosen["alpha"]):
            alpha = checks.one_or_each("alpha", chosen["alpha"], n_topics, "topic", *PRIOR_RANGE)
        for name in ("eta", "mode_masses"):
            checks.per_mode(name, chosen[name], None, *PRIOR_RANGE)
        return cls(
            n_components=n_topics,
            preset=preset,
            n_chains=checks.whole("n_chains", chosen["n_chains"], 1, checks.MAX_CHAINS),
            max_iter=checks.whole("max_iter", chosen["max_iter"], 0, 1_000_000),
            tol=checks.number("tol", chosen["tol"], 0, 1),
            alpha=alpha,
            eta=chosen["eta"],
            mode_masses=chosen["mode_masses"],
            omega=checks.number("omega", chosen["omega"], *PRIOR_RANGE),
            feedback=checks.one_of("feedback", chosen["feedback"], [True, False]),
            pivot=checks.pivot_name(chosen),
        )

    def priors(self, source: str, bags: Mapping[str, csr_array]) -> Priors:
        checks.check_bags(source, bags)
        longest = max((row_sums(b).max() for b in bags.values()), default=0)
        if longest > MAX_ITEM_TOKENS:  # Only merged modes can get here. Items count in float32.
            raise InputError(
                f"{source} has an item with {longest:,} tokens in all its modes, and LDA takes "
                f"{MAX_ITEM_TOKENS:,}. Split it into several items."
            )
        widths = {name: bag.shape[1] for name, bag in bags.items()}
        n_columns = self.n_components * self.n_chains
        checks.check_cells(source, sum(widths.values()), n_columns, MAX_CELLS)
        etas = checks.per_mode("eta", self.eta, bags, *PRIOR_RANGE)
        masses = checks.per_mode("mode_masses", self.mode_masses, bags, *PRIOR_RANGE)
        for name in etas.keys() & masses:
            raise InputError(f"eta and mode_masses both set the prior of {name!r}. Give one.")
        if self.preset == "paper":
            masses = dict.fromkeys(bags, _PAPER_MASS) | masses
        etas = {name: mass / widths[name] for name, mass in masses.items()} | etas
        usual = np.clip(2 / self.n_components, 0.01, 0.1)
        pivot = checks.chosen_pivot(self.pivot, bags)
        return Priors(
            alpha=np.tile(self.alpha or [0.1] * self.n_components, (len(bags), 1)),
            eta=np.clip([etas.get(name, usual) for name in bags], *PRIOR_RANGE),
            learns_alpha=self.alpha is None,
            learns_eta=[name not in etas for name in bags],
            coupling=Coupling(
                SYMMETRIC if pivot is None else list(bags).index(pivot), self.omega, self.feedback
            ),
        )
