"""Order the experiment's fits: cross-validation, the choices that it makes, and the final fits."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from statistics import fmean
from typing import Any, Literal

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.experiment import Experiment
from topicgrove.errors import TopicgroveWarning
from topicgrove.estimators.base import MAX_SEED
from topicgrove.evaluation.paper import results
from topicgrove.evaluation.paper.fits import Fit, Run, estimator_for, run_fit
from topicgrove.evaluation.paper.material import Material, prepare
from topicgrove.evaluation.paper.protocol import MODELS, N_FOLDS, TREES, Protocol
from topicgrove.evaluation.runs import Runs, data_key, digest
from topicgrove.evaluation.splits import checked_seed, items_of
from topicgrove.models import checks
from topicgrove.storage.paths import StrPath
from topicgrove.training.executor import count_jobs, threads


def run_paper(
    X: Any,
    *,
    preset: Literal["paper", "ours"] = "paper",
    protocol: Protocol | None = None,
    folds: int = N_FOLDS,
    runs: StrPath | bool = True,
    n_jobs: int | None = -1,
    random_state: int = 0,
    verbose: bool | Literal["auto"] = "auto",
) -> Experiment:
    """Compare the paper's eight models and two baselines on pictures with tags and classes.

    With `preset="ours"` the models and features have their defaults. `folds` is how many of the
    four to run. The other parameters are those of `compare`, whose threads run whole fits here.

    Returns
    -------
    Experiment
        Print it for the tables, or write each of its `records()` as a line of JSON.
        `plot_validation` and `plot_clusterings` draw Figs. 4 and 5.
    """
    protocol = protocol or Protocol()
    protocol.check()
    checks.one_of("preset (--preset)", preset, ["paper", "ours"])
    checks.whole("folds (--folds)", folds, 1, N_FOLDS)
    seed, n_threads = checked_seed(random_state, MAX_SEED - N_FOLDS), count_jobs(n_jobs)
    with progress.shown(verbose):
        return _run(items_of(X), preset, protocol, folds, Runs(runs), n_threads, seed)


def _run(
    items: Collection,
    settings: str,
    protocol: Protocol,
    folds: int,
    store: Runs,
    n_threads: int,
    seed: int,
) -> Experiment:
    preset = "paper" if settings == "paper" else None
    material = prepare(
        items, min_count=protocol.min_count, is_paper=bool(preset), seed=seed, n_jobs=n_threads
    )
    test = material.final
    data = [data_key(test.fitted), data_key(test.seen), test.hidden.indices, test.hidden.data]
    key = digest([data, settings, seed, protocol.tol, protocol.every, protocol.max_iter])

    def work(fit: Fit) -> Run:
        compute = partial(run_fit, fit, material, protocol, preset, seed)
        return store.result({"experiment": key, **fit._asdict()}, compute)

    done: dict[Fit, Run] = {}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TopicgroveWarning)  # A degenerate tree is a result here.
        if n_threads > 1:
            _load_samplers(material, preset)
        with threads(n_threads) as executor:

            def finish(stage: str, fits: Iterable[Fit]) -> None:
                waiting = [fit for fit in dict.fromkeys(fits) if fit not in done]
                with progress.task(f"{stage}: {len(waiting)} fits", len(waiting)) as advance:
                    for fit, run in zip(waiting, executor.map(work, waiting), strict=True):
                        done[fit] = run
                        progress.note(f"{fit}: {run['sweeps']} sweeps")
                        advance(1)

            chosen = _run_fits(finish, done, folds, protocol)
            baselines = list(results.baseline_scores(material, folds))

    fitted = test.fitted
    facts = {
        "settings": settings,
        "seed": seed,
        "folds": folds,
        "items": len(fitted) + len(test.seen),
        "classes": len({*(fitted.labels or ()), *(test.seen.labels or ())}),
        "words": {name: len(mode.vocabulary) for name, mode in fitted.token_modes.items()},
        "pivots": [material.pictures, material.tags],
        "hidden_test_tags": int(test.hidden.sum()),
        **vars(protocol),
    }
    return Experiment(
        facts,
        [*results.model_scores(done, material, protocol), *baselines],
        list(results.curves(done, chosen, protocol.every)),
        list(results.clusterings(done, test)),
        list(results.contrasts(done, test)),
    )


def _run_fits(
    finish: Callable[[str, Iterable[Fit]], None], done: results.Done, folds: int, protocol: Protocol
) -> results.Chosen:
    """`finish` adds fits to `done`. Returns the numbers of topics that validation chose."""
    tried = {model: (None,) if model in TREES else protocol.n_components for model in MODELS}

    def validation(model: str, topics: int | None) -> float:
        return fmean(run["curve"][-1] for run in results.fold_runs(done, model, topics))

    def sweeps(model: str, topics: int | None) -> int:
        return round(fmean(run["sweeps"] for run in results.fold_runs(done, model, topics)))

    first = range(min(folds, protocol.topic_folds))
    finish(
        "Cross-validation", (Fit(m, fold, k) for fold in first for m in MODELS for k in tried[m])
    )
    chosen = {model: max(tried[model], key=partial(validation, model)) for model in MODELS}
    later = [Fit(model, fold, k) for fold in range(folds) for model, k in chosen.items()]
    varied = [Fit(m, 0, mass=mass) for m in protocol.mass_models for mass in protocol.mode_masses]
    finish("Other folds and values of λ", later + varied)
    finish("Test", (Fit(model, None, k, sweeps=sweeps(model, k)) for model, k in chosen.items()))
    return chosen


def _load_samplers(material: Material, preset: str | None) -> None:
    """A fit lists the loaded libraries, which can deadlock while another thread imports one."""
    few = material.final.fitted.take(range(40))
    for fit in (Fit("h-SymCorrLDA", 0), Fit("SymCorrLDA", 0, topics=2)):
        estimator_for(fit, material, preset, 0, 1).fit(few).transform(few)
