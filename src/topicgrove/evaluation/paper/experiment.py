"""Order the experiment's fits: cross-validation, the choices that it makes, and the final fits."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from statistics import fmean
from typing import Literal

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.experiment import Experiment
from topicgrove.errors import TopicgroveWarning
from topicgrove.evaluation.paper import results
from topicgrove.evaluation.paper.fits import Fit, Run, estimator_for, run_fit
from topicgrove.evaluation.paper.material import Material, prepare
from topicgrove.evaluation.paper.protocol import MODELS, N_FOLDS, TREES, Protocol
from topicgrove.evaluation.runs import Runs, data_key, digest
from topicgrove.models import checks
from topicgrove.models.model import MAX_SEED
from topicgrove.storage.atomic import StrPath
from topicgrove.training.executor import count_jobs, threads


def run_paper(
    items: Collection,
    *,
    folds: int = N_FOLDS,
    seed: int = 0,
    n_jobs: int | None = -1,
    runs: Runs | StrPath | bool | None = None,
    settings: Literal["paper", "ours"] = "paper",
    protocol: Protocol | None = None,
) -> Experiment:
    """Compare the paper's eight models and two baselines on pictures with tags and classes.

    `folds` is how many of the four to run. `runs`, or its folder, keeps each finished fit, so that
    the same call resumes. With `settings="ours"` the models and features have their defaults. Fits
    run side by side on `n_jobs` threads, which have no effect on the result.

    To show the result, `print` it for the tables, or write each of its `records()` as a line of
    JSON. `plot_validation` and `plot_clusterings` in `explorer.paper_plots` draw Figs. 4 and 5.
    """
    protocol = protocol or Protocol()
    protocol.check()
    checks.whole("folds (--folds)", folds, 1, N_FOLDS)
    checks.whole("seed (--seed)", seed, 0, MAX_SEED)
    preset = "paper" if checks.one_of("settings", settings, ["paper", "ours"]) == "paper" else None
    n_threads, store = count_jobs(n_jobs), runs if isinstance(runs, Runs) else Runs(runs or False)
    material = prepare(
        items, min_count=protocol.min_count, is_paper=bool(preset), seed=seed, n_jobs=n_threads
    )
    test = material.final
    data = [data_key(test.fitted), data_key(test.seen), test.hidden.indices, test.hidden.data]
    key = digest([data, settings, seed, protocol.tolerance, protocol.every, protocol.max_sweeps])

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
    tried = {model: (None,) if model in TREES else protocol.topics for model in MODELS}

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
    varied = [Fit(m, 0, mass=mass) for m in protocol.mass_models for mass in protocol.masses]
    finish("Other folds and values of λ", later + varied)
    finish("Test", (Fit(model, None, k, sweeps=sweeps(model, k)) for model, k in chosen.items()))
    return chosen


def _load_samplers(material: Material, preset: str | None) -> None:
    """A fit lists the loaded libraries, which can deadlock while another thread imports one."""
    few = material.final.fitted.take(range(40))
    for fit in (Fit("h-SymCorrLDA", 0), Fit("SymCorrLDA", 0, topics=2)):
        estimator_for(fit, material, preset, 0, 1).fit(few).transform(few)
