"""`topicgrove search` and `classify`."""

from typing import Annotated, Any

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
    argument,
    given,
    option,
    refuse,
)
from topicgrove.cli.output import show, working
from topicgrove.cli.source_options import reads_new_items
from topicgrove.data.shots import shot_cells


@reads_new_items
def search(
    model: ModelFile,
    query: Annotated[list[str] | None, argument("QUERY", "Words, or a sentence.")] = None,
    like: Annotated[str | None, option("FILE_OR_ID", "An example: a picture or an item.")] = None,
    within: Annotated[
        str | None, option("SOURCE", "Rank these, not the fitted items.", "--in")
    ] = None,
    top: Annotated[int, option("N", "How many hits.", usual=True)] = 10,
    no_collapse: Annotated[
        bool, option(None, "List near-duplicates one by one.", "--no-collapse")
    ] = False,
    no_blend: NoBlend = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find items by words, by an example, or by both, whether they are tagged or not."""

    def cells(hit: Any) -> list[str]:
        copies = [f"also {', '.join(hit.duplicates)}"] if hit.duplicates else []
        return [hit.id, f"{hit.score:.3f}", *shot_cells(vars(hit)), *copies]

    if like is not None and not query:
        refuse(given(no_blend=no_blend), "Only a search by words blends in the nearest items")
    with working(jobs, quiet):
        from topicgrove.queries import answers

        index, items = open_with_items(model, "search", within, reading, jobs, output)
        words = " ".join(query or ())
        hits = answers.search(index, words, like, items, top, not no_collapse, not no_blend)
    show(hits, cells, as_json, output)


@reads_new_items
def classify(
    model: ModelFile,
    source: NewItems = None,
    ignore: Ignore = None,
    no_blend: NoBlend = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict items' labels from those of the fitted items."""

    def cells(item: Any) -> list[str]:
        return [item.id, item.label, f"{item.probabilities[item.label]:.2f}"]

    with working(jobs, quiet):
        from topicgrove.queries import answers

        index, items = open_with_items(model, "classify", source, reading, jobs, output)
        results = answers.classify(index, items, ignore or (), not no_blend)
    show(results, cells, as_json, output)
