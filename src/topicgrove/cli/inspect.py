"""`topicgrove inspect`."""

from typing import Annotated, Any

import typer

from topicgrove.cli.options import Json, Source, reads_source
from topicgrove.cli.output import print_json, print_row
from topicgrove.data.shots import shot_cells
from topicgrove.errors import InputError


@reads_source
def inspect(
    source: Source = None,
    items: Annotated[
        bool, typer.Option("--items", help="List each item's tokens, before any is dropped.")
    ] = False,
    as_json: Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how a source is understood. Fits nothing."""
    if source is None and not reading:
        raise InputError("There is nothing to read. Give a SOURCE, or --counts FILE.")
    from topicgrove.features import summary

    found = summary.inspect(source, **reading)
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
