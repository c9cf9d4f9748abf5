"""`topicgrove annotate`, and its way back into a photo library."""

from functools import partial
from typing import Annotated, Any

import topicgrove as tg
from topicgrove.cli.fitted import open_with_items
from topicgrove.cli.options import (
    ALL_CORES,
    Ignore,
    Jobs,
    Json,
    ModelFile,
    NewItems,
    NoBlend,
    Quiet,
    TableFile,
    flag,
    given,
    option,
)
from topicgrove.cli.output import show, working
from topicgrove.cli.source_options import reads_new_items
from topicgrove.errors import InputError
from topicgrove.library.sidecars import MIN_SCORE

_xmp = partial(option, panel="Back to the photos")


@reads_new_items
def annotate(
    model: ModelFile,
    source: NewItems = None,
    mode: Annotated[
        str | None,
        option("MODE", "The mode to suggest, or concepts.", "--mode", usual="tags, if any"),
    ] = None,
    candidates: Annotated[
        str | None,
        option("LIST|FILE", "Score these words, even if they were never tags; commas between."),
    ] = None,
    top: Annotated[int | None, option("N", "The most for one item.", usual="5")] = None,
    min_score: Annotated[
        float | None, option("P", "The least probability.", usual=f"0; to write, {MIN_SCORE}")
    ] = None,
    only_tags: Annotated[
        list[str] | None, option("LIST", "Suggest only these, with commas between; repeats.")
    ] = None,
    skip_tags: Annotated[
        list[str] | None, option("LIST", "Never suggest these, with commas between; repeats.")
    ] = None,
    people: Annotated[
        bool, option(None, "Suggest people's names too, by mere likeness.", "--people")
    ] = False,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    output: TableFile = None,
    write_xmp: Annotated[bool, _xmp(None, "Add the tags to XMP sidecars.", "--write-xmp")] = False,
    exiftool: Annotated[
        str | None, _xmp("FILE", "Write a file for `exiftool -@` to apply to photos.")
    ] = None,
    reviewed: Annotated[
        str | None, _xmp("FILE", "Take the tags from a table that -o wrote.")
    ] = None,
    naming: Annotated[
        str | None,
        _xmp("STYLE", "x.xmp or x.jpg.xmp, for new sidecars.", usual="as the others are"),
    ] = None,
    undo: Annotated[bool, _xmp(None, "Remove the tags that were added.", "--undo")] = False,
    accept: Annotated[bool, _xmp(None, "Make the added tags your own.", "--accept")] = False,
    dry_run: Annotated[
        bool, _xmp(None, "List the changes, and write nothing.", "--dry-run")
    ] = False,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Suggest tags, each with the probability that it applies, or write them to XMP sidecars."""
    asked = given(
        mode=mode,
        candidates=candidates,
        top=top,
        min_score=min_score,
        only_tags=",".join(only_tags) if only_tags else None,
        skip_tags=",".join(skip_tags) if skip_tags else None,
        people=people,
        ignore=ignore,
    )
    writing = given(write_xmp=write_xmp, exiftool=exiftool, undo=undo, accept=accept)
    _check(
        asked | given(no_blend=no_blend),
        writing,
        given(reviewed=reviewed, naming=naming, dry_run=dry_run, output=output),
    )
    with working(jobs, quiet):
        from topicgrove.queries import answers

        index, items = open_with_items(model, "annotate", source, reading, jobs, output)
        suggest = partial(answers.annotate, index, items, **asked, blend=not no_blend)
        if not writing:
            show(suggest(), _suggestion_cells, as_json, output)
            return
        suggested = index.items.token_modes.get(mode or "")
        if suggested is not None and not suggested.readable:
            raise InputError(f"The words of {mode!r} make no keywords. Give --mode one of tags.")
        shared: dict[str, Any] = {"exiftool": exiftool, "dry_run": dry_run}
        if undo or accept:
            changes = tg.undo_xmp(index.items if items is None else items, accept=accept, **shared)
        else:
            shared |= given(min_score=min_score, naming=naming) | {"sidecars": write_xmp}
            tags = suggest() if reviewed is None else reviewed
            changes = tg.write_xmp(tags, index.items, items, **shared)
    show(
        changes, lambda change: [change.file, change.action, ", ".join(change.tags)], as_json, None
    )


def _suggestion_cells(item: Any) -> list[str]:
    return [item.id, ", ".join(f"{word} {score:.2f}" for word, score in item.suggestions)]


def _check(asked: dict[str, Any], writing: dict[str, Any], rest: dict[str, Any]) -> None:
    """Refuse an option that would do nothing."""
    options = [*asked, *writing, *rest]
    if not writing and (idle := [name for name in rest if name != "output"]):
        raise InputError(f"{flag(idle[0])} is for writing tags. Give --write-xmp too.")
    if "naming" in rest and list(writing) == ["exiftool"]:
        raise InputError("--naming is for new sidecars. Give --write-xmp too.")
    clashes = {
        "output": list(writing),
        "reviewed": list(asked),
        "undo": [*asked, "reviewed", "naming", "accept"],
        "accept": [*asked, "reviewed", "naming"],
    }
    for name in options:
        if others := [other for other in clashes.get(name, ()) if other in options]:
            raise InputError(f"{flag(name)} does not go with {flag(others[0])}. Leave one out.")
