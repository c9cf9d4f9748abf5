"""`topicgrove fit`."""

from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.explore import check_page
from topicgrove.cli.fitted import check_not_source, is_bilingual
from topicgrove.cli.options import Jobs, Quiet, Settings, Source, named_files, reads_source
from topicgrove.cli.output import print_row
from topicgrove.cli.settings import parse_settings
from topicgrove.errors import InputError
from topicgrove.readers.videos.threads import decoding_jobs
from topicgrove.storage.atomic import check_writable, resolved


@reads_source
def fit(
    source: Source = None,
    *,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="MODEL.grove", help="The file to write.")
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="One that `topicgrove models` lists.")
    ] = "h-symcorr-lda",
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
    seed: Annotated[int, typer.Option(metavar="N", help="One seed gives one result.")] = 0,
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
        check_page(report, *inputs, output)
    flags = {
        "n_components": topics,
        "depth": depth,
        "detail": detail,
        "preset": preset,
        "n_jobs": jobs,
    }
    chosen = {
        "random_state": seed,
        **{name: value for name, value in flags.items() if value is not None},
        **parse_settings(settings or []),
    }

    from topicgrove.models.registry import create
    from topicgrove.readers.source import read
    from topicgrove.training.cluster import connected

    if is_bilingual(create(model)):
        raise InputError(
            f"{model} learns from bitext, which fit does not read. Run `topicgrove align BITEXT "
            f"--model {model} -o MODEL`."
        )
    _check_shape(model, create(model).get_params(), flags)
    estimator = create(model, **chosen)
    checkpoint = f"{output}.checkpoint" if resume or estimator._is_sampler else None
    running = {"checkpoint": checkpoint, "checkpoint_every": checkpoint_every, "resume": resume}
    with progress.shown(not quiet), decoding_jobs(jobs), connected(scheduler) as client:
        estimator.fit(read(source, **reading), scheduler=client, **running)
    estimator.save(output)
    if checkpoint is not None:
        resolved(checkpoint).unlink(missing_ok=True)
    print_row(f"{output}: {estimator.n_topics_:,} topics over {len(estimator.items_):,} items")
    if report is not None:
        with progress.shown(not quiet):
            estimator.report(report)
        print_row(resolved(report))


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
