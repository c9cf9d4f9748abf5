"""`topicgrove inspect`."""

from typing import Annotated, Any

import topicgrove as tg
from topicgrove.cli.options import ALL_CORES, Jobs, Json, Quiet, Source, option
from topicgrove.cli.output import print_json, print_row, working
from topicgrove.cli.source_options import reads_source
from topicgrove.data.shots import shot_cells
from topicgrove.errors import InputError


@reads_source
def inspect(
    source: Source = None,
    items: Annotated[
        bool, option(None, "List each item's tokens, before any is dropped.", "--items")
    ] = False,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how fit would understand a source, and fit nothing."""
    if source is None and not reading:
        raise InputError("There is nothing to read. Give a SOURCE, or --counts FILE.")
    with working(jobs, quiet):
        found = tg.inspect(source, **reading)
    if items:
        for item in found.items():
            (print_json if as_json else _print_item)(item)
    elif as_json:
        print_json(found.to_dict())
    else:
        print(found)


def _print_item(item: dict[str, Any]) -> None:
    bags = (
        f"{mode}: " + ", ".join(word if n == 1 else f"{word} ×{n}" for word, n in bag.items())
        for mode, bag in item["tokens"].items()
    )
    others = (f"{key}: {item[key]}" for key in ("image", "label", "time") if key in item)
    vectors = (f"{mode}: a vector" for mode in item.get("vectors", ()))
    print_row(item["id"], *shot_cells(item), *bags, *vectors, *others)
