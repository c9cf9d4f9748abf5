"""`compare`: any models on one source, with the same splits and the same hidden tokens."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, warn
from topicgrove.estimators.base import MAX_SEED, plain_settings
from topicgrove.evaluation import splits
from topicgrove.evaluation.baselines import BASELINES
from topicgrove.evaluation.candidates import Candidate, candidates
from topicgrove.evaluation.runs import Runs, data_key, digest
from topicgrove.evaluation.scoring import Trial
from topicgrove.evaluation.summary import Comparison, Result, summarise
from topicgrove.models import checks
from topicgrove.models.fitted import with_default_features
from topicgrove.models.registry import MODELS
from topicgrove.numerics.blas import one_thread
from topicgrove.readers.guide import read_guide
from topicgrove.storage.paths import StrPath

_TEST_SHARE, _USUAL_SEEDS, _MOST_RUNS = 0.2, 3, 100


def compare(
    X: Any,
    models: Any,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    test: Mapping[str, Any] | None = None,
    mode: str | None = None,
    coarse: str | None = None,
    runs: StrPath | bool = True,
    n_jobs: int | None = -1,
    random_state: int = 0,
    verbose: bool | Literal["auto"] = "auto",
) -> Comparison:
    """Fit models on the same splits, and score them beside two baselines.

    Parameters
    ----------
    X : what `fit` takes, or a path
    models : list
        Names, pairs such as `("corr-lda", {"pivot": "tags"})`, or estimators.
    settings : dict
        For each model that has them. A list gives a row for each of its values, as in
        `{"n_components": [20, 40]}`; a value that is itself a sequence is a tuple.
    seeds, folds : int
        Each seed tests on a random fifth of the items or, with `folds`, cross-validates. By default
        there are 3 seeds, or 1 with `folds`. `random_state` is the first.
    test : dict
        Your own test set, such as `{"split": "test"}`.
    mode : str
        The mode to predict. By default the tags, or else the first mode of words.
    coarse : str
        A column of broad classes above the labels. Trees then get the `hierarchy_scores` too.
    runs : path or bool
        The folder that keeps finished runs. True is the user's cache, and False keeps none.
    n_jobs : int or None
        Threads; -1 is all cores. The result does not depend on them.
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Returns
    -------
    Results of ModelScores
        The baselines, then a row for each model and choice of settings. Print it for the table.
    """
    if not isinstance(settings, Mapping | None):
        raise InputError(f"`settings` is {settings!r:.60}. Give a dict by name.")
    rows = candidates(models, settings or {})
    rows[0].estimator(n_jobs=n_jobs, verbose=verbose)
    numbers = _seeds(random_state, seeds, folds, test)
    with progress.shown(verbose):
        store = Runs(runs)
        given = _with_shared_features(splits.items_of(X), rows)
        own = [_own_split(given, test, each) for each in numbers] if test else []
        classes = None if coarse is None else _coarse_labels(given, coarse)
        items = splits.featurise(given, seed=numbers[0], n_jobs=n_jobs)
        for row in rows:
            row.check_modes(items)
        mode = _predicted_mode(items, mode)
        is_tags = mode == "tags" or items.modes[mode].kind == "tags"
        made = list(zip(own, numbers, strict=True)) if own else _splits(items, numbers, folds)
        _check_sides(items, mode, [split for split, _ in made])
        fixed = splits.fix_words(items)
        trials = [Trial(fixed, split, each, mode, is_tags, classes) for split, each in made]
        results = _run(rows, trials, store, {"n_jobs": n_jobs, "verbose": verbose})
    return summarise(rows, trials, results)


def _seeds(seed: Any, seeds: Any, folds: Any, test: Any) -> range:
    if folds is not None:
        checks.whole("folds (--folds)", folds, 2, _MOST_RUNS)
        if test:
            raise InputError("--folds and --test each choose the test items. Give one of them.")
    if seeds is None:
        seeds = _USUAL_SEEDS if folds is None else 1
    first = splits.checked_seed(seed, MAX_SEED - _MOST_RUNS)
    return range(first, first + checks.whole("seeds (--seeds)", seeds, 1, _MOST_RUNS))


def _with_shared_features(items: Collection, rows: list[Candidate]) -> Collection:
    """All rows see the same modes: those that their own fits would choose, if they agree."""
    chosen = {
        row.name: with_default_features(MODELS[row.model], items, row.estimator().get_params())
        for row in rows
    }
    features = {name: each.options.pictures.chosen_features for name, each in chosen.items()}
    if len(set(features.values())) == 1:
        return chosen[rows[0].name]
    shared = items.options.pictures.chosen_features
    if any(items.pictures or ()):
        others = [f"{name} ({','.join(own)})" for name, own in features.items() if own != shared]
        warn(
            f"All models here see the pictures as {','.join(shared)}, though `fit` would choose "
            f"otherwise for {', '.join(others)}. Give --features to choose for all."
        )
    return items


def _own_split(items: Collection, test: Any, seed: int) -> splits.Split:
    if not isinstance(test, Mapping) or len(test) != 1:
        raise InputError(f'`test` is {test!r:.60}. Give one column, as in {{"split": "test"}}.')
    [(column, value)] = test.items()
    return splits.column_split(items, str(column), str(value), seed)


def _coarse_labels(items: Collection, column: str) -> tuple[str | None, ...]:
    values = splits.column_values(items, column, "with coarse classes")
    if not any(a and b for a, b in zip(values, items.labels or (), strict=False)):
        raise InputError(
            f"No item of {items.source} has both a label and a value in {column!r:.60}. Give the "
            "fine classes with --label COL."
        )
    return tuple(values)


def _splits(items: Collection, seeds: range, folds: int | None) -> list[tuple[splits.Split, int]]:
    """Each with the seed of its fits. No two are alike, or stability would come too cheaply."""
    with progress.task("Looking for near-duplicates"):
        groups = splits.duplicate_groups(items)
    if folds is None:
        return [(splits.random_split(groups, _TEST_SHARE, seed), seed) for seed in seeds]
    return [
        (split, (seed * folds + fold) % MAX_SEED)
        for seed in seeds
        for fold, split in enumerate(splits.fold_splits(groups, folds, seed))
    ]


def _predicted_mode(items: Collection, mode: str | None) -> str:
    if mode is not None:
        splits.token_mode(items, mode)
        return mode
    ranked = [*items.word_modes, *items.token_modes, *items.modes]
    return "tags" if "tags" in items.token_modes else ranked[0]


def _check_sides(items: Collection, mode: str, made: list[splits.Split]) -> None:
    """Without tokens to learn from there is no run; without any to test on, no held-out score."""
    if mode not in items.token_modes:
        return
    present = items.modes[mode].present
    cure = "Choose other items with --test, or another mode with --mode."
    if not all(present[split.train].any() for split in made):
        raise InputError(f"{items.source}: no training item has {mode!r} to learn from. {cure}")
    if not all(present[split.test].any() for split in made):
        warn(f"{items.source}: no test item of a split has {mode!r} to score. {cure}")


def _run(
    rows: list[Candidate], trials: list[Trial], store: Runs, working: dict[str, Any]
) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {name: [] for name in [*BASELINES, *(r.name for r in rows)]}
    data, by_name = data_key(trials[0].items), {row.name: row for row in rows}
    for number, trial in enumerate(trials):
        run = {"data": data, "split": digest(trial.split), "seed": trial.seed}
        run |= {"mode": trial.mode, "tags": trial.is_tags, "coarse": digest(trial.coarse)}
        for at, (name, found) in enumerate(results.items(), number * len(results) + 1):
            if row := by_name.get(name):
                model = row.estimator(random_state=trial.seed, **working)
                own: dict[str, Any] = {"model": row.model, "settings": plain_settings(model)}
                own["guide"] = read_guide(getattr(model, "guide", None), trial.items)
                compute = partial(trial.of_model, model)
            else:
                own, compute = {"model": name}, partial(trial.of_baseline, BASELINES[name])
            progress.note(f"[{at}/{len(trials) * len(results)}] {name}, split {number + 1}")
            with one_thread():  # BLAS's results vary with its threads.
                found.append(store.result(run | own, compute))
    if store.reused:
        progress.note(f"{store.reused:,} of the runs had been kept, and were not repeated.")
    return results
