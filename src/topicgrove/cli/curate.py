"""`topicgrove duplicates`, `audit`, `sample` and `export`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from topicgrove import progress
from topicgrove.cli.files import check_table
from topicgrove.cli.fitted import open_index
from topicgrove.cli.options import (
    ALL_CORES,
    After,
    Before,
    DryRun,
    Event,
    Jobs,
    Json,
    ModelFile,
    Place,
    Quiet,
    Seed,
    TableFile,
    given,
    option,
    output_option,
    refuse,
    topic_id,
)
from topicgrove.cli.output import show, working
from topicgrove.data.text import counted
from topicgrove.errors import InputError
from topicgrove.library.export import FORMS, HITS
from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.paths import resolved
from topicgrove.storage.tables import Results


def duplicates(
    model: ModelFile,
    kind: Annotated[str | None, option("exact|copy|burst", "Only groups of this kind.")] = None,
    move_to: Annotated[
        str | None, option("FOLDER", "Move all but the keepers there; bursts only with --kind.")
    ] = None,
    undo: Annotated[bool, option(None, "Move them back.", "--undo")] = False,
    dry_run: DryRun = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Find exact copies, altered copies and bursts, and the one of each group to keep."""
    check_table(output)
    if undo or move_to is None:
        refuse(given(kind=kind) if undo else given(dry_run=dry_run), "It would change nothing here")
    with working(jobs, quiet):
        from topicgrove.library.moves import move_duplicates, restore_duplicates
        from topicgrove.queries.duplicates.listing import checked_kind

        index, kind = open_index(model, "duplicates", jobs, output), checked_kind(kind)
        if undo:
            moves = restore_duplicates(move_to or _last_folder(model), dry_run)
        elif move_to is None:
            groups = index.duplicate_groups(kind)
            spare = sum(len(group.ids) - 1 for group in groups)
            progress.note(f"{counted(len(groups), 'group')}, with {counted(spare, 'spare item')}.")
            show(groups, lambda group: [group.kind, *group.ids], as_json, output)
            return
        else:
            moves = move_duplicates(index.items, index.find_duplicates(), move_to, kind, dry_run)
            if moves and not dry_run:
                with atomic_write(_memo(model)) as file:
                    file.write(os.fsencode(resolved(move_to)))
        _sum_up(moves, dry_run, " Run `sync` to tell the model.")
    show(moves, lambda each: [each.source, each.file], as_json, output)


def _memo(model: str) -> Path:
    """Return the file that names the folder of the model's last --move-to."""
    return resolved(model).with_name(f".{resolved(model).name}.moved")


def _last_folder(model: str) -> str:
    if not _memo(model).is_file():
        raise InputError(f"No duplicates of {model} were moved. Give their folder with --move-to.")
    return os.fsdecode(_memo(model).read_bytes())


def audit(
    model: ModelFile,
    split: Annotated[str | None, option("COL", "The column of splits.", usual="split")] = None,
    every: Annotated[bool, option(None, "List every finding, not a summary.", "--all")] = False,
    shifts: Annotated[
        bool, option(None, "List the topics by how much the splits differ in them.", "--shifts")
    ] = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Find wrong labels, outliers, leaks between splits, and blurry or dark pictures."""

    def cells(each: Any) -> list[str]:
        return [each.issue, f"{each.score:.2f}", each.id, auditing.describe(each).strip()]

    check_table(output)
    with working(jobs, quiet):
        from topicgrove.queries import audit as auditing

        found = auditing.audit(open_index(model, "audit", jobs, output), split)
    if shifts:
        if not found.shifts:
            raise InputError(
                f"{model} has no two splits to compare. Name their column with --split."
            )
        show(found.shifts, lambda s: [f"{s.z:+.1f}", auditing.describe_shift(s)], as_json, output)
        return
    if every or as_json or output:
        show(found, cells, as_json, output)
    if not (every or as_json):
        print(found)


def sample(
    model: ModelFile,
    size: Annotated[int, option("N", "How many items.")],
    seed: Seed = None,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Draw a subset that is balanced over the topics, diverse, and without duplicates."""
    check_table(output)
    with working(jobs, quiet):
        from topicgrove.queries import subset

        drawn = subset.sample(open_index(model, "sample", jobs, output), size, seed or 0)
    show(drawn, lambda item: [item.id], as_json, output)


def export(
    model: ModelFile,
    target: Annotated[str | None, output_option("TARGET", "The folder to fill.")] = None,
    form: Annotated[str, option("|".join(FORMS), "What to make.", "--as", usual=True)] = "links",
    topic: Annotated[str | None, option("ID", "Only this topic's items.")] = None,
    query: Annotated[str | None, option("WORDS", "Only the hits of this search.")] = None,
    top: Annotated[int | None, option("N", "How many hits.", usual=str(HITS))] = None,
    ids: Annotated[str | None, option("FILE", "Only the items that this file lists.")] = None,
    after: After = None,
    before: Before = None,
    place: Place = None,
    event: Event = None,
    undo: Annotated[bool, option(None, "Remove all that was exported.", "--undo")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Turn the topics into folders, a Hugging Face image folder, or keywords in sidecars."""
    if query is None:
        refuse(given(top=top), "There is no --query")
    if undo:
        choices = given(
            topic=topic, query=query, ids=ids, after=after, before=before, place=place, event=event
        )
        refuse(choices, "--undo removes the whole export")
    with working(jobs, quiet):
        from topicgrove.library.export import exporting
        from topicgrove.library.export.selection import Selection
        from topicgrove.queries.facets import Filter

        index, wanted = open_index(model, "export", jobs, None), Filter(after, before, place, event)
        chosen: Any = None if topic is None else topic_id(topic)
        selection = Selection(chosen, query, HITS if top is None else top, ids, wanted)
        form = "xmp" if undo and target is None else form
        changes = exporting.export(index, target, form, selection, undo, dry_run)
        if form != "xmp":
            _sum_up(changes, dry_run)
    if as_json or dry_run:
        show(changes, lambda each: [each.action, each.file], as_json, None)


def _sum_up(changes: Results[Any], dry_run: bool, advice: str = "") -> None:
    counts = Counter(each.action for each in changes)
    said = ", ".join(f"{action} {counted(n, 'file')}" for action, n in counts.items())
    start, end = ("A dry run. It would", "") if dry_run else ("Done:", advice)
    progress.note(f"{start} {said}.{end}" if changes else "No file needs to change.")
