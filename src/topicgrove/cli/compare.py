"""`topicgrove compare`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import topicgrove as tg
from topicgrove.cli.files import check_plot, check_table
from topicgrove.cli.options import (
    ALL_CORES,
    Jobs,
    Json,
    PlotFile,
    Quiet,
    Source,
    TableFile,
    flag,
    given,
    option,
    parse_grid,
    split_outside_brackets,
    split_pair,
)
from topicgrove.cli.output import draw, print_either, working
from topicgrove.cli.source_options import named_files, reads_source
from topicgrove.errors import InputError
from topicgrove.storage.tables import write_table

_split = partial(option, panel="Splits and runs")


@reads_source
def compare(
    source: Source = None,
    *,
    models: Annotated[
        list[str] | None,
        option("NAME", "A model; repeats. corr-lda:pivot=tags has its own setting.", "--model"),
    ] = None,
    topics: Annotated[str | None, option("N,N", "Numbers of topics, a row each.")] = None,
    depth: Annotated[str | None, option("N,N", "Depths of trees, a row each.")] = None,
    detail: Annotated[str | None, option("X,X", "Details of trees, a row each.")] = None,
    settings: Annotated[
        list[str] | None,
        option(
            "NAME=A,B",
            "For the models that have it, a row for each value; repeats. "
            "A value that is a list goes in brackets.",
            "--set",
        ),
    ] = None,
    mode: Annotated[
        str | None, option("MODE", "The mode to predict.", "--mode", usual="tags, else text")
    ] = None,
    coarse: Annotated[
        str | None, option("COL", "Broad classes above the labels, to score trees' upper levels.")
    ] = None,
    preset: Annotated[
        str | None,
        option("paper|ours", "Run h-SymCorrLDA's published experiment, with these settings."),
    ] = None,
    test: Annotated[
        str | None, _split("COL=VALUE", "Test on these rows.", usual="a random fifth")
    ] = None,
    folds: Annotated[int | None, _split("N", "Cross-validate in so many folds.")] = None,
    seeds: Annotated[
        int | None, _split("N", "How many seeds to run.", usual="3, or 1 with --folds")
    ] = None,
    seed: Annotated[int, _split("N", "The first seed.", usual=True)] = 0,
    runs: Annotated[
        str | None, _split("DIR", "Where finished runs are kept, to resume.", usual="your cache")
    ] = None,
    no_runs: Annotated[bool, _split(None, "Keep and reuse no runs.", "--no-runs")] = False,
    output: TableFile = None,
    plot: PlotFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    reading: dict[str, Any],
) -> None:
    """Score models on held-out items, side by side and beside two baselines."""
    if runs is not None and no_runs:
        raise InputError("--runs keeps runs and --no-runs keeps none. Give one of them.")
    check_table(output, source, *named_files(reading))
    check_plot(plot, source, *named_files(reading))
    shape = given(n_components=topics, depth=depth, detail=detail)
    design = given(seeds=seeds, test=test, mode=mode, coarse=coarse)
    running = given(preset=preset, folds=folds, random_state=seed, n_jobs=jobs)
    running |= {"runs": runs or not no_runs, "verbose": not quiet}
    if preset is not None:
        _check_preset(preset, given(model=models, set=settings) | shape | design)
        from topicgrove.evaluation.paper import run_paper

        with working(jobs, quiet):
            experiment = run_paper(tg.read(source, **reading), **running)
        _show_experiment(experiment, as_json, output, plot)
        return

    from topicgrove.evaluation.candidates import candidates

    shared = parse_grid([*(f"{name}={text}" for name, text in shape.items()), *(settings or ())])
    parts = (split_outside_brackets(each, ":") for each in models or ())
    chosen = [(name, parse_grid(own)) for name, *own in parts]
    candidates(chosen, shared)  # A misspelt setting is refused before a large source is read.
    if test is not None:
        design["test"] = dict([split_pair("test", test, "split=test")])
    with working(jobs, quiet):
        items = tg.read(source, **reading)
        comparison = tg.compare(items, chosen, settings=shared, **design, **running)
    print_either(comparison, map(asdict, comparison), as_json)
    if output is not None:
        comparison.save(output)
    if plot is not None:
        draw(tg.plot_comparison(comparison), plot)


def _check_preset(preset: str, others: dict[str, Any]) -> None:
    from topicgrove.models.checks import one_of

    one_of("--preset", preset, ["paper", "ours"])
    if others:
        raise InputError(
            f"--preset {preset} is a whole experiment, so it takes no {flag(next(iter(others)))}. "
            "To compare your own models with the paper's settings, give --set preset=paper instead."
        )


def _show_experiment(experiment: Any, as_json: bool, output: str | None, plot: str | None) -> None:
    from topicgrove.evaluation.paper import plot_clusterings, plot_validation

    print_either(experiment, experiment.records(), as_json)
    if output is not None:
        write_table(output, map(asdict, experiment.scores))
    if plot is not None:
        draw(plot_validation(experiment), plot)
        second = Path(plot).with_stem(f"{Path(plot).stem}-clusterings")
        draw(plot_clusterings(experiment), str(second))
