"""The settings of the three models, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from topicgrove.data.periods import LENGTHS
from topicgrove.errors import InputError
from topicgrove.features.formulas import parse_formula
from topicgrove.models import checks
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat_sampler.settings import MAX_CELLS

MAX_TOPICS = 500  # A document costs their cube.
MAX_EPOCHS = 1000
_USUAL = {"n_components": checks.USUAL_TOPICS, "max_iter": 30, "tol": 1e-5}
_START_TOKENS = 10**8  # That the first LDA draws, within the two limits on its sweeps.


@dataclass(frozen=True)
class Settings:
    n_components: int
    inference: str
    eta: float | None  # None where the start learns it.
    threshold: float
    penalty: float
    drift: float
    epoch_length: str
    start_iter: int | None
    max_iter: int
    tol: float
    prevalence: str | None

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        given = checks.filled(given, _USUAL)
        eta, start = given["eta"], given["start_iter"]
        if given.get("prevalence") is not None:
            parse_formula(given["prevalence"])
        return cls(
            checks.topics(given["n_components"], MAX_TOPICS),
            checks.one_of("inference", given["inference"], ["quadratic", "tangent"]),
            None if checks.is_auto(eta) else checks.number("eta", eta, *PRIOR_RANGE),
            checks.number("threshold", given["threshold"], 0, 1),
            checks.number("penalty", given.get("penalty", 0), 0, 1),
            checks.number("drift", given.get("drift", 0), 0, 100),
            checks.one_of("epoch_length", given.get("epoch_length", "auto"), ["auto", *LENGTHS]),
            None if checks.is_auto(start) else checks.whole("start_iter", start, 0, 10**6),
            checks.whole("max_iter", given["max_iter"], 0, 10**6),
            checks.number("tol", given["tol"], 0, 1),
            given.get("prevalence"),
        )

    @property
    def tangent(self) -> bool:
        return self.inference == "tangent"

    def start_sweeps(self, tokens: int) -> int:
        usual = min(max(_START_TOKENS // tokens, 60), 700)
        return usual if self.start_iter is None else self.start_iter

    def of_start(self, tokens: int) -> dict[str, Any]:
        """Return the settings of the LDA that gives the first topics."""
        return {
            "n_components": self.n_components,
            "eta": self.eta or "auto",
            "max_iter": self.start_sweeps(tokens),
            "tol": 0,
        }

    def check_size(self, source: str, n_words: int, n_epochs: int) -> None:
        cells = (n_words + self.n_components) * self.n_components * (n_epochs + 1)
        limit = MAX_CELLS // 4  # A step holds several such arrays.
        if cells > limit or n_epochs > MAX_EPOCHS:
            epochs = f" in {n_epochs:,} epochs" * bool(n_epochs)
            raise InputError(
                f"{source} has {n_words:,} words{epochs}, so its topics would take {cells:,} "
                f"numbers. The limits are {limit:,} numbers and {MAX_EPOCHS:,} epochs. Give fewer "
                f"--topics{', a longer epoch_length,' * bool(n_epochs)} or a higher --min-df."
            )
