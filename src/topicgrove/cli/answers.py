"""`topicgrove transform`, `search` and `classify`."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import topicgrove as tg
from topicgrove.cli.files import check_table
from topicgrove.cli.fitted import check_reading, open_model, open_with_items, read_items
from topicgrove.cli.options import (
    ALL_CORES,
    After,
    Before,
    Documents,
    Event,
    Ignore,
    Jobs,
    Json,
    ModelFile,
    NewItems,
    NoBlend,
    Place,
    Quiet,
    TableFile,
    argument,
    flag,
    given,
    option,
    refuse,
)
from topicgrove.cli.output import show, working
from topicgrove.cli.source_options import reads_new_items
from topicgrove.data.shots import shot_cells
from topicgrove.errors import InputError
from topicgrove.models.registry import Trait

if TYPE_CHECKING:
    from topicgrove.data.bitext import Bitext

_SHOWN_TOPICS = 3


@reads_new_items
def transform(
    model: ModelFile,
    source: NewItems = None,
    documents: Documents = None,
    mixture: Annotated[
        bool, option(None, "Read a tree's items as shares of several leaves too.", "--mixture")
    ] = False,
    pivots: Annotated[
        bool, option(None, "Say instead how far each item follows each of its modes.", "--pivots")
    ] = False,
    output: TableFile = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where items sit: each one's path in a tree, or its shares of a list of topics."""

    def path_cells(item: Any) -> list[str]:
        path, name = "/".join(map(str, item.path)), topics[item.path[-1]]
        return [item.id, path, f"{item.probability:.2f}", name]

    def mixture_cells(item: Any) -> list[str]:
        largest = item.mixture if mixture else item.largest(len(item.topics))
        cells = (f"{share:.2f} #{id} {topics[id]}" for id, share in largest if id in topics)
        return [item.id, *islice(cells, _SHOWN_TOPICS)]

    def pivot_cells(item: Any) -> list[str]:
        return [item.id, *(f"{share:.2f} {mode}" for mode, share in item.shares.items())]

    check_reading(source, reading | given(documents=documents), output)
    check_table(output, documents)
    if pivots and mixture:
        raise InputError("--pivots and --mixture give different tables. Give one at a time.")
    with working(jobs, quiet):
        from topicgrove.estimators.base import entry_of

        asked = given(documents=documents, mixture=mixture, pivots=pivots)
        uses = (f"transform {flag(name)}" for name in asked)
        estimator = open_model(model, "transform", *uses, jobs=jobs, output=output)
        traits = entry_of(estimator).traits
        if Trait.BITEXT in traits:
            placed = estimator.place(_read_pairs(source, documents, reading))
        elif pivots:
            placed = estimator.pivot_shares(read_items(estimator.items_, source, reading))
        else:
            placed = estimator.place(
                read_items(estimator.items_, source, reading), **given(mixture=mixture)
            )
        is_path = Trait.TREE in traits and not mixture
        topics = {} if as_json or output else _names(estimator, Trait.TREE in traits)
    cells = pivot_cells if pivots else path_cells if is_path else mixture_cells
    show(placed, cells, as_json, output)


def _names(estimator: Any, is_tree: bool) -> dict[int, str]:
    """An item of a tree may lie in a hidden topic, so those are named too."""
    from topicgrove.estimators.base import index_of

    if is_tree:
        return dict(enumerate(index_of(estimator).outline.names))
    return {topic.id: topic.name for topic in estimator.topics_}


def _read_pairs(
    source: str | None, documents: str | None, reading: dict[str, Any]
) -> "Bitext | None":
    others = {name: value for name, value in reading.items() if name != "encoding"}
    refuse(others, "A bilingual model reads bitext, with --documents and --encoding alone")
    return None if source is None else tg.read_bitext(source, documents=documents, **reading)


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
    after: After = None,
    before: Before = None,
    place: Place = None,
    event: Event = None,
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
        from topicgrove.queries.facets import Filter

        index, items = open_with_items(model, "search", within, reading, jobs, output)
        words = " ".join(query or ())
        wanted = Filter(after, before, place, event)
        hits = answers.search(index, words, like, items, top, not no_collapse, not no_blend, wanted)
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
