"""`topicgrove lexicon`."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from topicgrove.cli.fitted import check_not_source, open_model
from topicgrove.cli.options import Json
from topicgrove.cli.output import print_json, print_row
from topicgrove.errors import InputError
from topicgrove.storage.atomic import resolved
from topicgrove.storage.tables import check_lexicon_path, write_lexicon

if TYPE_CHECKING:
    from topicgrove.data.alignments import Translations


class Side(StrEnum):
    SOURCE = "source"
    TARGET = "target"


def lexicon(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A file that align -o wrote.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD", help="Without any, those that depend most on the topic."),
    ] = None,
    side: Annotated[Side, typer.Option(help="The words' language.")] = Side.SOURCE,
    topic: Annotated[int | None, typer.Option(metavar="ID", help="This topic alone.")] = None,
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="How many translations of a WORD, or else how many words.",
            show_default="5, 20",
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write the lexicon: .tsv, .csv or .parquet."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how words translate in each topic, or export a lexicon."""
    if output is not None:
        if words or top or as_json:
            raise InputError("-o writes the whole lexicon. Give no WORD, --top or --json with it.")
        check_lexicon_path(output)
        check_not_source(output, model)
    estimator = open_model(model, output=output, reads="bitext")
    if topic is not None and topic not in range(estimator.n_topics_):
        raise InputError(
            f"There is no topic {topic}. Give an id from 0 to {estimator.n_topics_ - 1}."
        )
    if output is not None:
        write_lexicon(output, estimator.lexicon(side=side.value, topic=topic))
        print_row(resolved(output))
        return
    if words:
        found = [estimator.translations(word, side=side.value, top=top or 5) for word in words]
    elif estimator.n_topics_ > 1:
        found = estimator.topical_words(side=side.value, top=top or 20)
    else:
        raise InputError(
            f"{model} has one topic, so no translation depends on it. Give a WORD or -o FILE.tsv, "
            "or align with --documents."
        )
    for entry in found:
        shown = {id: pairs for id, pairs in entry.by_topic.items() if topic in (None, id)}
        if as_json:
            print_json(asdict(replace(entry, by_topic=shown)))
        else:
            _print(replace(entry, by_topic=shown), estimator.topics_)


def _print(entry: "Translations", topics: Any) -> None:
    facts = f"{entry.count:,} time{'s' * (entry.count != 1)}"
    if len(topics) == 1:
        print_row(f"{entry.word} ({facts})", _listed(entry.overall))
        return
    print_row(f"{entry.word} ({facts}, {entry.dependence:.2f} bits from the topic)")
    print_row("  all topics", _listed(entry.overall))
    for id, pairs in entry.by_topic.items():
        print_row(f"  #{id} {topics[id].name}", _listed(pairs))


def _listed(pairs: Iterable[tuple[str, float]]) -> str:
    return "  ".join(f"{word} {chance:.2f}" for word, chance in pairs)
