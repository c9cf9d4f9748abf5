"""`topicgrove fit`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.explore import check_page
from topicgrove.cli.fitted import check_not_source, is_bilingual, open_to_grow
from topicgrove.cli.options import (
    FIXED_BY_A_FIT,
    Jobs,
    Quiet,
    Settings,
    Source,
    named_files,
    reads_source,
)
from topicgrove.cli.output import print_row
from topicgrove.cli.settings import parse_settings
from topicgrove.errors import InputError
from topicgrove.readers.videos.threads import decoding_jobs
from topicgrove.storage.atomic import check_writable, resolved

_USUAL_MODEL = "h-symcorr-lda"
_FREE_SETTINGS = ("max_iter", "tol", "random_state", "n_jobs", "verbose")  # With --from.
_FLAGS = {
    "n_components": "--topics",
    "depth": "--depth",
    "detail": "--detail",
    "preset": "--preset",
}


@reads_source
def fit(
    source: Source = None,
    *,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL.grove", help="The file to write.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="One that `topicgrove models` lists.", show_default=_USUAL_MODEL
        ),
    ] = None,
    earlier: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Add the new items to this fitted tree."),
    ] = None,
    topics: Annotated[
        int | None, typer.Option(metavar="N", help="How many, where the topics are a list.")
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", help="A tree's levels, with the root.")
    ] = None,
    detail: Annotated[
        float | None,
        typer.Option(metavar="X", help="Under 1 for a coarser tree, over 1 for a finer one."),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="paper: the paper's sampler and settings.")
    ] = None,
    settings: Settings = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="One seed gives one result.", show_default="0")
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="PAGE.html", help="Write the explorer too.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint of a fit that was stopped.")
    ] = False,
    checkpoint_every: Annotated[
        float, typer.Option(metavar="SECONDS", help="How often a sampler saves its state.")
    ] = 60,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over Dask's workers.")
    ] = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
    reading: dict[str, Any],
) -> None:
    """Find the topics of a collection, and save the model."""
    inputs = [*filter(None, [source]), *named_files(reading)]
    check_not_source(output, *inputs)
    check_writable(output)
    if report is not None:
        check_page(report, *inputs, *filter(None, [earlier]), output)
    flags = {
        "n_components": topics,
        "depth": depth,
        "detail": detail,
        "preset": preset,
        "random_state": seed,
        "n_jobs": jobs,
    }
    chosen = {
        **{name: value for name, value in flags.items() if value is not None},
        **parse_settings(settings or []),
    }

    from topicgrove.readers.source import read
    from topicgrove.training.cluster import connected

    if earlier is None:
        estimator = _create(_USUAL_MODEL if model is None else model, chosen, flags)
        checkpoint = f"{output}.checkpoint" if resume or estimator._is_sampler else None
        running = {"checkpoint": checkpoint, "checkpoint_every": checkpoint_every, "resume": resume}
        with progress.shown(not quiet), decoding_jobs(jobs), connected(scheduler) as client:
            estimator.fit(read(source, **reading), scheduler=client, **running)
        estimator.save(output)
        if checkpoint is not None:
            resolved(checkpoint).unlink(missing_ok=True)
        print_row(f"{output}: {_sizes(estimator)}")
    else:
        if resume or scheduler is not None:
            raise InputError(
                "--from runs on this machine and keeps no checkpoint. Leave out "
                f"{'--resume' if resume else '--scheduler'}."
            )
        _check_not_fixed(model, chosen, reading)
        estimator = open_to_grow(earlier, output).set_params(**chosen)
        before = _sizes(estimator)
        with progress.shown(not quiet):
            estimator.partial_fit(read(source, like=estimator, **reading))
        estimator.save(output)
        print_row(f"{output}: {_sizes(estimator)}, from {before}")
    if report is not None:
        with progress.shown(not quiet):
            estimator.report(report)
        print_row(resolved(report))


def _create(model: str, chosen: dict[str, Any], flags: dict[str, Any]) -> Any:
    from topicgrove.models.registry import create

    if is_bilingual(create(model)):
        raise InputError(
            f"{model} learns from bitext, which fit does not read. Run `topicgrove align BITEXT "
            f"--model {model} -o MODEL`."
        )
    _check_shape(model, create(model).get_params(), flags)
    return create(model, **{"random_state": 0, **chosen})


def _sizes(estimator: Any) -> str:
    return f"{estimator.n_topics_:,} topics over {len(estimator.items_):,} items"


def _check_not_fixed(model: str | None, chosen: dict[str, Any], reading: dict[str, Any]) -> None:
    """Refuse what a tree that grows cannot change."""
    fixed = [
        *([] if model is None else ["--model"]),
        *(_FLAGS.get(name, f"--set {name}") for name in chosen if name not in _FREE_SETTINGS),
        *(f"--{name.replace('_', '-')}" for name in FIXED_BY_A_FIT if name in reading),
    ]
    if fixed:
        raise InputError(
            f"--from keeps the settings of the first fit, so it takes no {', '.join(fixed)}. Leave "
            "that out, or fit all items anew without --from."
        )


def _check_shape(model: str, settings: dict[str, Any], flags: dict[str, Any]) -> None:
    """Refuse the options of a list for a tree, and the reverse."""
    if flags["n_components"] is not None and "n_components" not in settings:
        raise InputError(
            "A tree chooses its own number of topics, so it takes no --topics. Give --detail "
            "instead: under 1 for a coarser tree, over 1 for a finer one. For a list of so many "
            "topics, give --model symcorr-lda."
        )
    for name in ("depth", "detail"):
        if flags[name] is not None and name not in settings:
            raise InputError(
                f"The topics of {model} are a list, so it takes no --{name}. Give --topics N "
                "instead, for the number of topics."
            )
