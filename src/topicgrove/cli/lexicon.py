"""`topicgrove lexicon`."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

from topicgrove.cli.fitted import open_model
from topicgrove.cli.options import Json, argument, given, option, output_option
from topicgrove.cli.output import print_json, print_row
from topicgrove.data.edits import checked_topic
from topicgrove.errors import InputError
from topicgrove.storage.tables import check_lexicon_path, write_lexicon

if TYPE_CHECKING:
    from topicgrove.data.alignments import Translations


def lexicon(
    model: Annotated[str, argument("MODEL", "A .grove file that align wrote.")],
    words: Annotated[
        list[str] | None, argument("WORD", "Without any, those that depend most on the topic.")
    ] = None,
    side: Annotated[str, option("source|target", "The words' language.", usual=True)] = "source",
    topic: Annotated[int | None, option("ID", "This topic alone.")] = None,
    top: Annotated[
        int | None, option("N", "How many to list.", usual="5 translations of a WORD, or 20 words")
    ] = None,
    output: Annotated[
        str | None, output_option("FILE", "Write the whole lexicon: .tsv, .csv or .parquet.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how words translate in each topic, or export a lexicon."""
    if output is not None:
        if given(words=words, top=top, json=as_json):
            raise InputError("-o writes the whole lexicon. Give no WORD, --top or --json with it.")
        check_lexicon_path(output)
    estimator = open_model(model, "lexicon", output=output)
    if topic is not None:
        checked_topic(topic, estimator.n_topics_)
    if output is not None:
        write_lexicon(output, estimator.lexicon(side=side, topic=topic))
        return
    if words:
        found = [estimator.translations(word, side=side, **given(top=top)) for word in words]
    elif estimator.n_topics_ > 1:
        found = estimator.topical_words(side=side, **given(top=top))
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
