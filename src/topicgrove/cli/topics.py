"""`topicgrove topics`."""

from dataclasses import asdict
from typing import Annotated

import typer

from topicgrove.cli.options import Json, ModelFile
from topicgrove.cli.output import print_json


def topics(
    model: ModelFile,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Show N levels; the root is one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a model's tree of topics, with their ids and sizes."""
    from topicgrove.models.registry import load

    tree = load(model).tree_
    if not as_json:
        print(tree.to_text(depth))
        return
    for topic in tree:
        if depth is None or topic.level < depth:
            print_json(asdict(topic))
