"""A tree's settings: checked, with a preset's values filled in, and then resolved on the data.

Each mode's base measure, prior mass and weight are chosen without labels.

Weighting is a heuristic, and no part of the paper's model. It also scales the counts behind π.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.tree.evidence import dirichlet_evidence, pooled_counts
from topicgrove.models.tree.gaussian import GaussianPrior, choose_gaussian_prior
from topicgrove.models.tree.state import Ids, Priors
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blocks import column_sums, row_sums
from topicgrove.numerics.projection import Projection

MAX_DEPTH = 8
WEIGHT_RANGE = (0.0, 1e3)
_FEW_SWEEPS, _VECTOR_VISITS = 3, 15_000  # The second is sweeps × items.
_LEAST_BETA = 1e-9  # The path kernel multiplies four of these in a float32.

_PRESETS: dict[str | None, dict[str, Any]] = {
    None: {"sampler": "blocked", "start": "ward", "n_chains": 4, "max_iter": 100, "tol": 0.03},
    "paper": {
        "sampler": "serial",
        "start": "sequential",
        "n_chains": 1,
        "max_iter": 500,
        "tol": 0.001,
        "alpha": 0.1,
        "mode_weights": 1,
        "mode_masses": 1000,
    },
}


@dataclass(frozen=True)
class Settings:
    """All that is known before the data. The two per-mode settings are still as they were given."""

    depth: int
    detail: float
    preset: str | None
    sampler: str
    start: str
    n_chains: int
    max_iter: int
    tol: float
    alpha: list[float]
    gamma: list[float]
    omega: float
    mode_weights: Any
    mode_masses: Any
    pivot: str | None  # None where each token chooses.

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        preset = checks.one_of("preset", given["preset"], _PRESETS)
        chosen = {"omega": 1, **checks.filled(given, _PRESETS[preset])}
        depth = checks.whole("depth", chosen["depth"], 2, MAX_DEPTH)
        detail = checks.number("detail", chosen["detail"], 0.01, 100)
        start = checks.one_of("start", chosen["start"], ["ward", "sequential"])
        if checks.is_auto(chosen["alpha"]):
            chosen["alpha"] = [3, *(30 * level / (depth - 1) for level in range(1, depth))]
        if checks.is_auto(chosen["gamma"]) and start == "sequential":
            chosen["gamma"] = detail
        elif checks.is_auto(chosen["gamma"]):  # Each new node on a path costs the same.
            chosen["gamma"] = [10.0 ** (-6 * opened) for opened in range(depth - 1, 0, -1)]
        checks.per_mode("mode_weights", chosen["mode_weights"], None, *WEIGHT_RANGE)
        checks.per_mode("mode_masses", chosen["mode_masses"], None, *PRIOR_RANGE)
        return cls(
            depth=depth,
            detail=detail,
            preset=preset,
            sampler=checks.one_of("sampler", chosen["sampler"], ["blocked", "serial"]),
            start=start,
            n_chains=checks.whole("n_chains", chosen["n_chains"], 1, checks.MAX_CHAINS),
            max_iter=checks.whole("max_iter", chosen["max_iter"], 0, 1_000_000),
            tol=checks.number("tol", chosen["tol"], 0, 1),
            alpha=checks.one_or_each("alpha", chosen["alpha"], depth, "level", *PRIOR_RANGE),
            gamma=checks.one_or_each(
                "gamma", chosen["gamma"], depth - 1, "level below the root", 1e-300, 1e9
            ),
            omega=checks.number("omega", chosen["omega"], *PRIOR_RANGE),
            mode_weights=chosen["mode_weights"],
            mode_masses=chosen["mode_masses"],
            pivot=checks.pivot_name(chosen),
        )

    def thrifty(self, given: Mapping[str, Any], items: Collection, is_sample: bool) -> Self:
        """Leave out the work that does not pay, where the user has not asked for it.

        Later chains only predict words, which a large collection does well enough by its size.
        Many vectors settle within a few sweeps.
        """
        chosen: dict[str, Any] = {}
        if self.preset is None and self.start == "ward" and (is_sample or not items.token_modes):
            sweeps = min(max(_VECTOR_VISITS // len(items), _FEW_SWEEPS), self.max_iter)
            chosen = {"n_chains": 1} | ({"max_iter": sweeps} if items.vector_modes else {})
        return replace(
            self, **{name: value for name, value in chosen.items() if checks.is_auto(given[name])}
        )

    def check_modes(self, bags: Mapping[str, csr_array], vector_names: list[str]) -> None:
        names = list(bags)
        checks.per_mode("mode_weights", self.mode_weights, names + vector_names, *WEIGHT_RANGE)
        checks.per_mode("mode_masses", self.mode_masses, names, *PRIOR_RANGE)
        if self.pivot is not None and not names:
            raise InputError("h-corr-lda needs a mode of tokens as its pivot. Use h-symcorr-lda.")
        checks.chosen_pivot(self.pivot, bags)

    def needs_clusters(self, names: list[str]) -> bool:
        masses = checks.per_mode("mode_masses", self.mode_masses, names, *PRIOR_RANGE)
        return self.start == "ward" or len(masses) < len(names)

    def vector_priors(
        self, items: Collection, paths: Ids, seed: int, projections: Mapping[str, Projection]
    ) -> dict[str, GaussianPrior]:
        weights = self._weights(items.vector_modes)
        return {
            name: choose_gaussian_prior(
                mode.vectors, paths, weights.get(name), seed, projections.get(name)
            )
            for name, mode in items.vector_modes.items()
        }

    def priors(
        self,
        bags: Mapping[str, csr_array],
        vector_priors: Mapping[str, GaussianPrior],
        leaves: Ids | None,
        rows: Ids | None = None,
        reliabilities: Mapping[str, float] | None = None,
    ) -> Priors:
        """Fill in what is left to the data. `leaves` is the first clustering, if one was needed,
        of all items or of these `rows`."""
        weights = self._weights(bags)
        masses = checks.per_mode("mode_masses", self.mode_masses, bags, *PRIOR_RANGE)
        bases = [word_base(counts, self.preset) for counts in bags.values()]
        for (name, counts), base in zip(bags.items(), bases, strict=True):
            if name not in weights:
                weights[name] = choose_weight(counts) * (reliabilities or {}).get(name, 1)
            if name not in masses and leaves is not None:
                masses[name] = choose_mass(counts if rows is None else counts[rows], leaves)
            masses[name] = max(masses[name], _LEAST_BETA / float(base.min()))
        pivot = checks.chosen_pivot(self.pivot, bags)
        return Priors(
            base=np.concatenate([np.empty(0, np.float32), *bases]),
            mass=np.array([masses[name] for name in bags]),
            weights=np.array([weights[name] for name in bags]),
            alpha=np.array(self.alpha),
            omega=self.omega,
            log_gamma=np.array([*map(math.log, self.gamma), 0.0]),
            spreads=np.hstack(
                [np.empty((self.depth, 0)), *(c.weight * c.spreads for c in vector_priors.values())]
            ),
            pivot=-1 if pivot is None else list(bags).index(pivot),
            serial=self.sampler == "serial",
        )

    def _weights(self, modes: Iterable[str]) -> dict[str, float]:
        known = None if isinstance(self.mode_weights, Mapping) else list(modes)
        return checks.per_mode("mode_weights", self.mode_weights, known, *WEIGHT_RANGE)


def word_base(counts: csr_array, preset: str | None) -> np.ndarray:
    """Return the base measure of a mode's words. The paper's is symmetric."""
    width = counts.shape[1]
    base = np.full(width, 1 / width) if preset == "paper" else base_measure(counts)
    return base.astype(np.float32)


def base_measure(counts: csr_array) -> Doubles:
    """Return the words' smoothed frequencies, toward which every node is shrunk."""
    frequencies = column_sums(counts) + 1
    return frequencies / frequencies.sum()


def choose_weight(counts: csr_array) -> float:
    """Return how much one token of this mode counts in the choice of a path.

    An item's tokens are not independent: one patch of sky brings a hundred more. A typical item
    counts as at most √(V / 2) tokens, where V is the perplexity of the mode's words: about where
    words begin to repeat by chance. Up to eight tokens, as tags are, keep their full weight.
    """
    lengths, shares = row_sums(counts), base_measure(counts)
    enough = max(8, (np.exp(entr(shares / shares.sum()).sum()) / 2) ** 0.5)
    return float(min(1.0, enough / lengths[lengths > 0].mean()))


def choose_mass(counts: csr_array, leaves: Ids) -> float:
    """Return 0.6 of the mass under which the words of these leaves (one per item) are likeliest.

    A node gets only its level's part of those words. With the whole mass, small leaves dissolve.
    """
    from scipy.optimize import minimize_scalar

    pooled, base = pooled_counts(counts, leaves), base_measure(counts)

    def cost(log_mass: float) -> float:
        return -dirichlet_evidence(pooled, base, np.exp(log_mass)).sum()

    # Where the leaves hardly differ, the likelihood rises without end.
    most = np.log(max(min(2 * counts.shape[1], pooled.sum(axis=1).mean() / 2), 10))
    best = minimize_scalar(cost, bounds=(0, most), options={"xatol": 0.02})
    return 0.6 * float(np.exp(best.x))
