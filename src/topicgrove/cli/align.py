"""`topicgrove align`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.explore import check_page
from topicgrove.cli.fitted import check_not_source, open_model
from topicgrove.cli.options import Documents, Jobs, Json, Quiet, Settings
from topicgrove.cli.output import print_json
from topicgrove.cli.settings import parse_settings
from topicgrove.errors import InputError
from topicgrove.models.registry import MODELS, create
from topicgrove.storage.atomic import check_writable

if TYPE_CHECKING:
    from topicgrove.data.alignments import Alignments


class Links(StrEnum):
    BOTH = "both"
    FORWARD = "forward"
    REVERSE = "reverse"
    INTERSECTION = "intersection"
    UNION = "union"
    GROWN = "grow-diag-final-and"


def align(
    source: Annotated[
        str,
        typer.Argument(
            metavar="BITEXT", help="`source ||| target` lines, TSV, or - for standard input."
        ),
    ],
    target: Annotated[
        str | None,
        typer.Argument(metavar="TARGET", help="The translations, if BITEXT is the source alone."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="hm-bitam or bitam.", show_default="hm-bitam")
    ] = None,
    documents: Documents = None,
    topics: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many.", show_default="10 with --documents, else 1"),
    ] = None,
    settings: Settings = None,
    links: Annotated[
        Links,
        typer.Option(metavar="KIND", help=f"How the two directions join: {', '.join(Links)}."),
    ] = Links.BOTH,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="MODEL.grove", help="Save the model.")
    ] = None,
    using: Annotated[
        str | None, typer.Option(metavar="MODEL.grove", help="Align with this model; fit none.")
    ] = None,
    gold: Annotated[
        str | None, typer.Option(metavar="FILE", help="Score against these Pharaoh lines.")
    ] = None,
    gold_lines: Annotated[
        str | None,
        typer.Option(
            metavar="first|last|FILE", help="Where the gold pairs lie; FILE counts lines from 0."
        ),
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="PAGE.html", help="Write the explorer too.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cp1251.", show_default="recognised")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="One seed gives one result.", show_default="0")
    ] = None,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Link the words of sentences to those of their translations: a Pharaoh line for each pair."""
    inputs = [file for file in (source, target, documents, gold, gold_lines, using) if file]
    _check_files(inputs, output, report)
    if gold_lines is not None and gold is None:
        raise InputError("--gold-lines says where the gold pairs lie. Give --gold FILE too.")
    if using is None:
        flags = {"random_state": seed or 0, "n_components": topics, "n_jobs": jobs}
        given = {name: value for name, value in flags.items() if value is not None}
        estimator = _create(model or "hm-bitam", given | parse_settings(settings or []))
    else:
        fitting = {"model": model, "topics": topics, "set": settings or None, "seed": seed}
        _refuse_with_using(fitting | {"output": output, "report": report})
        estimator = open_model(using, jobs, reads="bitext")

    from topicgrove.evaluation.links import score_against
    from topicgrove.readers.bitext.files import read_bitext
    from topicgrove.readers.bitext.links import read_gold

    bitext = read_bitext(source, target, documents=documents, encoding=encoding)
    truth = None if gold is None else read_gold(gold, len(bitext), gold_lines)
    if truth is not None:
        truth.check_against(bitext)
    with progress.shown(not quiet):
        read = estimator.fit_align if using is None else estimator.align
        alignments = read(bitext, links=links.value)
        if output is not None:
            estimator.save(output)
        if report is not None:
            estimator.report(report)
    _print(alignments, as_json)
    if truth is not None:
        print(f"{len(truth.rows):,} gold pairs:", score_against(alignments, truth), file=sys.stderr)


def _check_files(inputs: list[str], output: str | None, report: str | None) -> None:
    if inputs.count("-") > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    if output is not None:
        check_not_source(output, *inputs)
        check_writable(output)
    if report is not None:
        check_page(report, *inputs, *filter(None, [output]))


def _create(model: str, settings: dict[str, Any]) -> Any:
    aligners = [name for name, entry in MODELS.items() if entry.reads == "bitext"]
    if model not in aligners:
        hint = f" For {model}, use `topicgrove fit`." if model in MODELS else ""
        raise InputError(
            f"{model!r:.60} is no model that aligns words. Give --model {' or '.join(aligners)}."
            + hint
        )
    return create(model, **settings)


def _refuse_with_using(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for a fit, and --using fits nothing. Give one of them.")


def _print(alignments: "Alignments", as_json: bool) -> None:
    if as_json:
        for line, alignment in enumerate(alignments, 1):
            print_json({"line": line, **vars(alignment)})
    else:
        sys.stdout.writelines(f"{line}\n" for line in alignments.lines())
    sys.stdout.flush()  # On a terminal, the scores come last.
