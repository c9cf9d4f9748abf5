"""GM-LDA and Corr-LDA, whose topics may also have a Gaussian in each mode of vectors."""

from dataclasses import asdict
from numbers import Real
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.models import checks
from topicgrove.models.fitted import warn_of_idle_cluster
from topicgrove.models.flat import model as tokens
from topicgrove.models.flat.regions.mixture import mixture_from, vector_order
from topicgrove.models.protocols import Fit, Params, Posterior
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

_EM_STEPS = 30


class Family(tokens.Family):
    """Corr-LDA has a `pivot`. Where that is a mode of tokens, the flat sampler fits it."""

    def default_features(self, items: Collection, params: Params) -> tuple[str, ...] | None:
        """GM-LDA cuts pictures into regions, unless the items have visual words already."""
        if "pivot" in params:
            return super().default_features(items, params)
        described = any(mode.kind == "visual" for mode in items.modes.values())
        return ("regions",) if any(items.pictures or ()) and not described else None

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        pivot = _pivot(items, self.check(params).pivot)
        if pivot is not None and pivot not in items.vector_modes:
            return super().fit(items, params, run)
        from topicgrove.models.flat.regions.fitting import fit_regions  # Loads k-means.

        warn_of_idle_cluster(self.entry, items, run)
        usual: dict[str, Any] = {"max_iter": _EM_STEPS}
        has_one_alpha = isinstance(params["alpha"], str | Real)  # Else it has one for each topic.
        if items.vector_modes and has_one_alpha:
            usual["n_components"] = min(max(len(items) // 20, checks.USUAL_TOPICS), 200)
        if pivot is not None and params["preset"] is None:
            usual["feedback"] = True
        settings = self.check(checks.filled(params, usual))
        mixture, history = fit_regions(items, settings, pivot, run)
        table, modes = mixture.chains[0].table, items.token_modes
        etas = dict(zip(modes, table.eta.tolist(), strict=True))
        resolved = asdict(settings) | {
            "alpha": table.alpha[0].tolist(),
            "eta": etas,
            "mode_masses": {name: eta * len(modes[name].vocabulary) for name, eta in etas.items()},
            "pivot": pivot,
        }
        return Fit(mixture, resolved, history)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> Posterior:
        if state.has("scalings"):
            return mixture_from(state, items, n_topics)
        return super().from_state(state, items, n_topics)


def _pivot(items: Collection, asked: str | None) -> str | None:
    """Return the vectors for "auto", unless the items have visual words or no vectors."""
    checks.known_pivot(asked, items.modes)
    has_visual_words = any(mode.kind == "visual" for mode in items.modes.values())
    if asked == "auto" and items.vector_modes and not has_visual_words:
        return vector_order(items, None)[0]
    return asked
