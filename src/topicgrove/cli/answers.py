"""`topicgrove annotate`, `search` and `classify`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from topicgrove import progress
from topicgrove.cli.fitted import NewItems, open_model, read_items, warn_of_uninformed
from topicgrove.cli.options import Jobs, Json, ModelFile, Quiet, reads_source
from topicgrove.cli.output import print_json, print_row

Ignore = Annotated[
    list[str] | None, typer.Option(metavar="MODE", help="Hide a mode of the items; repeats.")
]
NoBlend = Annotated[
    bool, typer.Option("--no-blend", help="Ask the model alone, not the nearest fitted items too.")
]


def _word_list(purpose: str) -> Any:
    return typer.Option(metavar="LIST", help=f"{purpose} these, with commas between; repeats.")


@reads_source
def annotate(
    model: ModelFile,
    source: NewItems = None,
    mode: Annotated[
        str | None, typer.Option(metavar="NAME", help="The mode to suggest.", show_default="tags")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="The most for one item.")] = 5,
    min_score: Annotated[float, typer.Option(metavar="P", help="The least probability.")] = 0.0,
    only_tags: Annotated[list[str] | None, _word_list("Suggest only")] = None,
    skip_tags: Annotated[list[str] | None, _word_list("Never suggest")] = None,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Suggest tags, each with the probability that it applies."""
    estimator = open_model(model, jobs)
    with progress.shown(not quiet):
        results = estimator.annotate(
            read_items(estimator, source, reading),
            mode=mode,
            top=top,
            min_score=min_score,
            only_tags=",".join(only_tags) if only_tags else None,
            skip_tags=",".join(skip_tags) if skip_tags else None,
            ignore=ignore or (),
            blend=not no_blend,
        )
    for item in results:
        if as_json:
            print_json(asdict(item))
        else:
            words = ", ".join(f"{word} {score:.2f}" for word, score in item.suggestions)
            print_row(item.id, words, *([] if item.informed else ["(prior only)"]))
    warn_of_uninformed(results)


@reads_source
def search(
    model: ModelFile,
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words.")] = None,
    like: Annotated[
        str | None, typer.Option(metavar="FILE_OR_ID", help="An example: a picture or an item.")
    ] = None,
    within: Annotated[
        str | None, typer.Option("--in", metavar="SOURCE", help="Rank these, not the fitted items.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many hits.")] = 10,
    no_collapse: Annotated[
        bool, typer.Option("--no-collapse", help="List near-duplicates one by one.")
    ] = False,
    no_blend: NoBlend = False,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find items by words, by an example, or by both, whether they are tagged or not."""
    estimator = open_model(model, jobs)
    with progress.shown(not quiet):
        hits = estimator.search(
            " ".join(query or ()),
            like=like,
            within=read_items(estimator, within, reading),
            top=top,
            collapse=not no_collapse,
            blend=not no_blend,
        )
    for hit in hits:
        if as_json:
            print_json(asdict(hit))
        else:
            copies = [f"also {', '.join(hit.duplicates)}"] if hit.duplicates else []
            print_row(hit.id, f"{hit.score:.3f}", *copies)


@reads_source
def classify(
    model: ModelFile,
    source: NewItems = None,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    as_json: Json = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict items' labels from those of the fitted items."""
    estimator = open_model(model, jobs)
    with progress.shown(not quiet):
        items = read_items(estimator, source, reading)
        results = estimator.classify(items, ignore=ignore or (), blend=not no_blend)
    for item in results:
        if as_json:
            print_json(asdict(item))
        else:
            mark = [] if item.informed else ["(prior only)"]
            print_row(item.id, item.label, f"{item.probabilities[item.label]:.2f}", *mark)
    warn_of_uninformed(results)
