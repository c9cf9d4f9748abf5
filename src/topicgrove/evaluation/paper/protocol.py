"""What the experiment fits, and its numbers."""

from dataclasses import dataclass
from typing import NamedTuple

from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.flat_sampler.settings import MAX_TOPICS

N_FOLDS = 4
TEST_SHARE = 0.2
HIDDEN_SHARE = 0.2
VISUAL_WORDS = 1000


class Model(NamedTuple):
    name: str  # In the registry.
    is_tree: bool
    pivot: str | None = None  # "pictures" or "tags".


MODELS = {
    "h-SymCorrLDA": Model("h-symcorr-lda", True),
    "h-CorrLDA1": Model("h-corr-lda", True, "pictures"),
    "h-CorrLDA2": Model("h-corr-lda", True, "tags"),
    "hLDA": Model("hlda", True),
    "SymCorrLDA": Model("symcorr-lda", False),
    "CorrLDA1": Model("corr-lda", False, "pictures"),
    "CorrLDA2": Model("corr-lda", False, "tags"),
    "LDA": Model("lda", False),
}
TREES = tuple(label for label, model in MODELS.items() if model.is_tree)


@dataclass(frozen=True)
class Protocol:
    """The paper's numbers, where it gives them."""

    min_count: int = 20  # Rarer tags are dropped.
    n_components: tuple[int, ...] = (200, 400, 600, 800)
    topic_folds: int = N_FOLDS  # The folds that try all of those. Later ones fit only the best.
    tol: float = 0.001  # Of the validation score, from one look to the next.
    every: int = 10  # Sweeps between looks.
    max_iter: int = 500
    mode_masses: tuple[float, ...] = (100, 300, 3000, 10000)  # λ, beside the settings' own.
    mass_models: tuple[str, ...] = TREES

    def check(self) -> None:
        checks.whole("min_count", self.min_count, 1, 10**9)
        checks.whole("topic_folds", self.topic_folds, 1, N_FOLDS)
        checks.number("tol", self.tol, 0, 1)
        checks.whole("every", self.every, 1, 10**6)
        checks.whole("max_iter", self.max_iter, self.every, 10**6)
        if not self.n_components:
            raise InputError("n_components is empty. Give numbers of topics, such as (200, 400).")
        for count in self.n_components:
            checks.whole("n_components", count, 1, MAX_TOPICS)
        for mass in self.mode_masses:
            checks.number("mode_masses", mass, *checks.PRIOR_RANGE)
        for label in self.mass_models:
            checks.one_of("mass_models", label, TREES)
