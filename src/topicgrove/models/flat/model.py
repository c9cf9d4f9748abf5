"""LDA, Corr-LDA and SymCorrLDA on tokens: how they are fitted and read back."""

from dataclasses import asdict

from topicgrove.data.collection import Collection
from topicgrove.data.guide import outcome
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.bags import check_tokens, token_bags
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat.mixture import FlatMixture
from topicgrove.models.flat_sampler.settings import MAX_TOPICS, Settings
from topicgrove.models.flat_sampler.state import SYMMETRIC, Coupling
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.models.protocols import Fit, ModelFamily, Params, Posterior
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

_FREE_TOPICS = 5  # Beside the guide's, at least.


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(params)

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.features.seeds import warn_of_unsupported
        from topicgrove.models.flat.seeds import seed_counts, seeded_first
        from topicgrove.models.flat_sampler.fitting import sample_tables  # Loads Numba.

        check_tokens(items, self.entry.name)
        guide, bags = params.get("guide") or [], token_bags(items, self.merges_modes)
        headings, seeds = seed_counts(guide, items) if guide else ([], None)
        roomy = max(checks.USUAL_TOPICS, len(headings) + _FREE_TOPICS)
        settings = self.check(checks.filled(params, {"n_components": roomy}))
        if settings.n_components < len(headings):
            raise InputError(
                f"The guide has seed words for {len(headings):,} topics, and n_components "
                f"(--topics) is {settings.n_components:,}. Give at least as many."
            )
        priors = settings.priors(items.source, bags)._replace(seeds=seeds)

        def mixture(tables: list[TopicTable]) -> FlatMixture:
            return FlatMixture(items, self.merges_modes, tables, priors.coupling)

        tables, history = sample_tables(list(bags.values()), priors, settings, run, mixture)
        if seeds is not None:
            tables[0], kept = seeded_first(seeds, tables[0])
        etas, pivot = dict(zip(bags, tables[0].eta.tolist(), strict=True)), priors.coupling.pivot
        resolved = asdict(settings) | {
            "alpha": dict(zip(bags, tables[0].alpha.round(10).tolist(), strict=True)),
            "eta": etas,
            "mode_masses": {name: eta * bags[name].shape[1] for name, eta in etas.items()},
            "pivot": None if pivot == SYMMETRIC else list(bags)[pivot],
        }
        if seeds is not None:
            topics = {heading: topic for topic, heading in enumerate(headings) if kept[topic]}
            inner = {heading.parent for heading in guide} - set(headings)
            warn_of_unsupported(guide, set(range(len(guide))) - inner - topics.keys(), items)
        resolved["guide"] = None if seeds is None else outcome(guide, topics)
        return Fit(mixture(tables), resolved, history)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> Posterior:
        return mixture_from(state, items, n_topics, self.merges_modes)


def mixture_from(state: Section, items: Collection, n_topics: int, merged: bool) -> FlatMixture:
    state.require(n_topics <= MAX_TOPICS, "names", "are too many")
    widths = [len(mode.vocabulary) for mode in items.token_modes.values()]
    state.require(widths, "chains", "must have a mode of tokens")
    shape, n_bags = (sum(widths), n_topics), 1 if merged else len(widths)
    tables = [TopicTable.from_state(c, shape, n_bags, n_bags) for c in checks.stored_chains(state)]
    coupling = Coupling(
        state.integer("pivot", SYMMETRIC, n_bags - 1),
        state.number("omega", *PRIOR_RANGE),
        state.flag("feedback"),
    )
    return FlatMixture(items, merged, tables, coupling)
