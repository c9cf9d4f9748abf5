"""`topicgrove sync`."""

from collections import Counter
from typing import Annotated, Any

import topicgrove as tg
from topicgrove import progress
from topicgrove.cli.abilities import require
from topicgrove.cli.files import check_table
from topicgrove.cli.fitted import without_fixed
from topicgrove.cli.options import (
    ALL_CORES,
    DryRun,
    Jobs,
    Json,
    ModelFile,
    Quiet,
    TableFile,
    argument,
    option,
)
from topicgrove.cli.output import show, working
from topicgrove.cli.source_options import named_files, reads_new_items
from topicgrove.data.text import counted


@reads_new_items
def sync(
    model: ModelFile,
    source: Annotated[
        str | None, argument("SOURCE", "Where the items are now; by default, where they were.")
    ] = None,
    dry_run: DryRun = False,
    force: Annotated[bool, option(None, "Go on although most items are gone.", "--force")] = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Bring a tree up to date with its source: added, removed, moved and changed items."""
    check_table(output, model, source, *named_files(reading))
    with working(jobs, quiet):
        from topicgrove.estimators.base import entry_of

        with tg.editing(model) as estimator:
            require(entry_of(estimator), "sync", model)
            before, options = estimator.n_topics_, without_fixed(reading)
            changes = estimator.set_params(n_jobs=jobs).sync(
                source, dry_run=dry_run, force=force, **options
            )
            check_table(output)
        counts = Counter(each.change for each in changes)
        said = [f"{count:,} {change}" for change, count in sorted(counts.items())]
        if estimator.n_topics_ > before:
            said.append(counted(estimator.n_topics_ - before, "new topic"))
        ending = " Nothing was stored." if dry_run and changes else ""
        progress.note(f"{model}: {', '.join(said) or 'up to date'}.{ending}")
    show(changes, _cells, as_json, output)


def _cells(item: Any) -> list[str]:
    return [
        item.change,
        item.id,
        *[f"from {item.previous}"] * (item.previous not in (None, item.id)),
    ]
