"""`topicgrove compare`."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import PlotFile, TableFile, check_not_source, check_table
from topicgrove.cli.options import (
    Jobs,
    Json,
    Quiet,
    Source,
    named_files,
    reads_source,
    split_pair,
)
from topicgrove.cli.output import print_json
from topicgrove.cli.settings import parse_settings
from topicgrove.errors import InputError
from topicgrove.readers.videos.threads import decoding_jobs


def _option(metavar: str, help: str, *names: str, usual: str | bool = False) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=usual)


@reads_source
def compare(
    source: Source = None,
    *,
    models: Annotated[
        list[str] | None,
        _option("NAME", "A model; repeats. corr-lda:pivot=tags has its own setting.", "--model"),
    ] = None,
    topics: Annotated[str | None, _option("N,N", "Numbers of topics, a row each.")] = None,
    depth: Annotated[str | None, _option("N,N", "Depths of trees, a row each.")] = None,
    detail: Annotated[str | None, _option("X,X", "Details of trees, a row each.")] = None,
    settings: Annotated[
        list[str] | None,
        _option(
            "NAME=A,B",
            "For the models that have it, a row for each value; repeats. "
            "A value that is a list goes in brackets.",
            "--set",
        ),
    ] = None,
    seeds: Annotated[
        int | None, _option("N", "How many seeds to run.", usual="3, or 1 with --folds")
    ] = None,
    folds: Annotated[int | None, _option("N", "Cross-validate in so many folds.")] = None,
    test: Annotated[
        str | None, _option("COL=VALUE", "Test on these rows.", usual="a random fifth")
    ] = None,
    mode: Annotated[
        str | None, _option("MODE", "The mode to predict.", "--mode", usual="tags, else text")
    ] = None,
    blend: Annotated[
        bool, typer.Option("--blend", help="Rank tags as annotate does, with neighbours; slower.")
    ] = False,
    preset: Annotated[
        str | None,
        _option("NAME", "paper: the paper's experiment. ours: the same, with our settings."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The first seed.")] = 0,
    runs: Annotated[
        str | None, _option("DIR", "Where finished runs are kept.", usual="your cache")
    ] = None,
    no_runs: Annotated[bool, typer.Option("--no-runs", help="Keep and reuse no runs.")] = False,
    output: TableFile = None,
    plot: PlotFile = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    reading: dict[str, Any],
) -> None:
    """Score models on held-out items, side by side and beside two baselines."""
    if runs is not None and no_runs:
        raise InputError("--runs keeps runs and --no-runs keeps none. Give one of them.")
    check_table(output)
    for file in filter(None, (output, plot)):
        check_not_source(file, source, *named_files(reading))
    if plot is not None:
        from topicgrove.explorer import comparison_plots, paper_plots, plots

        plots.check_figure_path(plot)

    from topicgrove.evaluation import comparing
    from topicgrove.evaluation.candidates import candidates
    from topicgrove.evaluation.paper import run_paper
    from topicgrove.models.checks import one_of
    from topicgrove.readers.source import read
    from topicgrove.storage.tables import write_table

    running: dict[str, Any] = {"seed": seed, "runs": runs or not no_runs}
    running |= {"n_jobs": -1 if jobs is None else jobs} | (
        {} if folds is None else {"folds": folds}
    )
    if preset is not None:
        kind = one_of("--preset", preset, ["paper", "ours"])
        fixed = {"model": models, "topics": topics, "depth": depth, "detail": detail}
        fixed |= {"set": settings, "test": test, "mode": mode}
        for name, value in (fixed | {"seeds": seeds is not None, "blend": blend}).items():
            if value:
                raise InputError(
                    f"--preset {preset} is a whole experiment, so it takes no --{name}. To compare "
                    "your own models with the paper's settings, give --set preset=paper instead."
                )
        with progress.shown(not quiet), decoding_jobs(jobs):
            experiment = run_paper(read(source, **reading), settings=kind, **running)
        _print(experiment, experiment.records(), as_json)
        if output is not None:
            write_table(output, map(asdict, experiment.scores))
        if plot is not None:
            plots.save_figure(paper_plots.plot_validation(experiment), plot)
            second = Path(plot).with_stem(f"{Path(plot).stem}-clusterings")
            plots.save_figure(paper_plots.plot_clusterings(experiment), second)
        return

    flags = {"n_components": topics, "depth": depth, "detail": detail}
    given = [f"{name}={values}" for name, values in flags.items() if values is not None]
    shared = _grid([*given, *(settings or ())])
    chosen = [(name, _grid(own)) for name, *own in (_parts(each, ":") for each in models or ())]
    candidates(chosen, shared)  # A misspelt setting is refused before a large source is read.
    if test is not None:
        running["test"] = dict([split_pair("test", test, "split=test")])
    running |= {"seeds": seeds, "mode": mode, "blend": blend, "verbose": not quiet}
    with progress.shown(not quiet), decoding_jobs(jobs):
        comparison = comparing.compare(read(source, **reading), chosen, settings=shared, **running)
    _print(comparison, map(asdict, comparison), as_json)
    if output is not None:
        comparison.save(output)
    if plot is not None:
        plots.save_figure(comparison_plots.plot_comparison(comparison), plot)


def _print(result: object, records: Iterable[Any], as_json: bool) -> None:
    if as_json:
        for record in records:
            print_json(record)
    else:
        print(result)


def _grid(entries: Iterable[str]) -> dict[str, list[Any]]:
    """Each setting's values, from entries such as `eta=0.01,0.1` and `gamma=[1,1,1],[1,2,4]`."""
    grid: dict[str, list[Any]] = {}
    for entry in entries:
        target, text = split_pair("set", entry, "max_iter=100,200")
        name, dot, key = target.partition(".")
        values = (parse_settings([f"value={part}"])["value"] for part in _parts(text, ","))
        grid.setdefault(name.replace("-", "_") + dot + key, []).extend(values)
    return grid


def _parts(text: str, mark: str) -> list[str]:
    """Split at a mark, except within brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == mark and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts
