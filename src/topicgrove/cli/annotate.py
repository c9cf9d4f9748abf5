"""`topicgrove annotate`, and its way back into a photo library."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.answers import Ignore, NoBlend
from topicgrove.cli.fitted import NewItems, TableFile, check_table, open_with_items, show
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.cli.output import print_json, print_row
from topicgrove.errors import InputError
from topicgrove.sidecars import MIN_SCORE


def _word_list(purpose: str) -> Any:
    return typer.Option(metavar="LIST", help=f"{purpose} these, with commas between; repeats.")


def _xmp(name: str, help: str, metavar: str | None = None, usual: str | bool = False) -> Any:
    return typer.Option(
        name, metavar=metavar, help=help, show_default=usual, rich_help_panel="Back to the photos"
    )


@reads_source
def annotate(
    model: ModelFile,
    source: NewItems = None,
    mode: Annotated[
        str | None, typer.Option(metavar="NAME", help="The mode to suggest.", show_default="tags")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", help="The most for one item.", show_default="5")
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(
            metavar="P", help="The least probability.", show_default=f"0; to write, {MIN_SCORE}"
        ),
    ] = None,
    only_tags: Annotated[list[str] | None, _word_list("Suggest only")] = None,
    skip_tags: Annotated[list[str] | None, _word_list("Never suggest")] = None,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    output: TableFile = None,
    write_xmp: Annotated[bool, _xmp("--write-xmp", "Add the tags to XMP sidecars.")] = False,
    exiftool: Annotated[
        str | None, _xmp("--exiftool", "Write a file for `exiftool -@` to apply to photos.", "FILE")
    ] = None,
    reviewed: Annotated[
        str | None, _xmp("--reviewed", "Take the tags from a table that -o wrote.", "FILE")
    ] = None,
    naming: Annotated[
        str | None,
        _xmp("--naming", "x.xmp or x.jpg.xmp, for new sidecars.", "STYLE", "as the others are"),
    ] = None,
    undo: Annotated[bool, _xmp("--undo", "Remove the tags that were added.")] = False,
    accept: Annotated[bool, _xmp("--accept", "Make the added tags your own.")] = False,
    dry_run: Annotated[bool, _xmp("--dry-run", "List the changes, and write nothing.")] = False,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Suggest tags, each with the probability that it applies, or write them to XMP sidecars."""

    def cells(item: Any) -> list[str]:
        return [item.id, ", ".join(f"{word} {score:.2f}" for word, score in item.suggestions)]

    asked: dict[str, Any] = _given(
        mode=mode,
        top=top,
        min_score=min_score,
        only_tags=",".join(only_tags) if only_tags else None,
        skip_tags=",".join(skip_tags) if skip_tags else None,
        ignore=ignore or None,
    )
    writing = _given(write_xmp=write_xmp, exiftool=exiftool, undo=undo, accept=accept)
    _check(
        asked | _given(no_blend=no_blend),
        writing,
        _given(reviewed=reviewed, naming=naming, dry_run=dry_run, output=output),
    )
    check_table(output, source)
    with progress.shown(not quiet):
        estimator, items = open_with_items(model, source, reading, jobs, output)
        if not writing:
            show(estimator.annotate(items, **asked, blend=not no_blend), cells, as_json, output)
            return
        from topicgrove.sidecars import writing as xmp

        suggested = estimator.items_.token_modes.get(mode)
        if suggested is not None and not suggested.readable:
            raise InputError(f"The words of {mode!r} make no keywords. Give --mode one of tags.")
        shared: dict[str, Any] = {"exiftool": exiftool, "dry_run": dry_run}
        if undo or accept:
            changes = xmp.undo_xmp(estimator if items is None else items, accept=accept, **shared)
        else:
            changes = xmp.write_xmp(
                estimator.annotate(items, **asked, blend=not no_blend)
                if reviewed is None
                else reviewed,
                estimator,
                items,
                min_score=asked.get("min_score", MIN_SCORE),
                naming=naming,
                sidecars=write_xmp,
                **shared,
            )
    for change in changes:
        if as_json:
            print_json(asdict(change))
        else:
            print_row(change.file, change.action, ", ".join(change.tags))


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if not (value is None or value is False)}


def _check(asked: dict[str, Any], writing: dict[str, Any], rest: dict[str, Any]) -> None:
    """Refuse an option that would do nothing."""
    given = [*asked, *writing, *rest]
    if not writing and (idle := [name for name in rest if name != "output"]):
        raise InputError(f"{_flag(idle[0])} is for writing tags. Give --write-xmp too.")
    clashes = {
        "output": list(writing),
        "reviewed": list(asked),
        "undo": [*asked, "reviewed", "naming", "accept"],
        "accept": [*asked, "reviewed", "naming"],
    }
    for name in given:
        if others := [other for other in clashes.get(name, ()) if other in given]:
            raise InputError(f"{_flag(name)} does not go with {_flag(others[0])}. Leave one out.")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
