"""`topicgrove align`, and `lexicon`, which reads the model that it writes."""

import sys
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import topicgrove as tg
from topicgrove.cli.abilities import require
from topicgrove.cli.files import check_model_file, check_page
from topicgrove.cli.fitted import open_model
from topicgrove.cli.options import (
    ALL_CORES,
    Documents,
    Encoding,
    Jobs,
    Json,
    Page,
    Quiet,
    Seed,
    Settings,
    argument,
    given,
    option,
    output_option,
    parse_settings,
    refuse,
)
from topicgrove.cli.output import print_json, print_row, working
from topicgrove.data.edits import checked_topic
from topicgrove.errors import InputError
from topicgrove.models.registry import Trait, entry_named, models_with
from topicgrove.storage.inputs import protect
from topicgrove.storage.tables import MOSES_SIDES, check_lexicon_path, write_lexicon

if TYPE_CHECKING:
    from topicgrove.data.alignments import Alignments, Translations

_USUAL_MODEL = "hm-bitam"
_ALIGNERS = " or ".join(models_with(Trait.BITEXT))
_LINKS = "both, forward, reverse, intersection, union or grow-diag-final-and"


def align(
    source: Annotated[
        str, argument("BITEXT", "`source ||| target` lines, TSV, or - for standard input.")
    ],
    target: Annotated[
        str | None, argument("TARGET", "The translations, if BITEXT is the source alone.")
    ] = None,
    output: Annotated[str | None, output_option("MODEL.grove", "The model file to write.")] = None,
    report: Page = None,
    model: Annotated[str | None, option("NAME", f"{_ALIGNERS}.", usual=_USUAL_MODEL)] = None,
    documents: Documents = None,
    topics: Annotated[
        int | None, option("N", "How many topics.", usual="up to 10 with --documents, else 1")
    ] = None,
    settings: Settings = None,
    seed: Seed = None,
    using: Annotated[str | None, option("MODEL", "Align with this model, and fit none.")] = None,
    links: Annotated[
        str, option("KIND", f"The directions, and how they join: {_LINKS}.", usual=True)
    ] = "both",
    gold: Annotated[
        str | None, option("FILE", "Score against these Pharaoh lines.", panel="Files")
    ] = None,
    gold_lines: Annotated[
        str | None,
        option("first|last|FILE", "Where the gold pairs lie; lines count from 0.", panel="Files"),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
) -> None:
    """Link the words of sentences to those of their translations: a Pharaoh line for each pair."""
    inputs = [source, target, documents, gold, gold_lines, using]
    if inputs.count("-") > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    if gold_lines is not None and gold is None:
        raise InputError("--gold-lines says where the gold pairs lie. Give --gold FILE too.")
    check_model_file(output, *inputs)
    check_page(report, *inputs, output)
    flags = given(n_components=topics, random_state=seed)
    if using is None:
        name = _USUAL_MODEL if model is None else model
        from topicgrove.estimators.registry import create

        require(entry_named(name), "align")
        estimator = create(name, **flags | {"n_jobs": jobs} | parse_settings(settings or []))
    else:
        fitting = flags | given(model=model, set=settings, output=output, report=report)
        refuse(fitting, "--using fits nothing")
        estimator = open_model(using, "align", jobs=jobs)

    from topicgrove.readers.bitext.links import read_gold

    with working(jobs, quiet):
        bitext = tg.read_bitext(source, target, documents=documents, encoding=encoding)
        truth = None if gold is None else read_gold(gold, len(bitext), gold_lines)
        if truth is not None:
            truth.check_against(bitext)
        read = estimator.fit_align if using is None else estimator.align
        alignments = read(bitext, links=links)
        if output is not None:
            estimator.save(output)
        if report is not None:
            estimator.report(report)
    _print_links(alignments, as_json)
    if truth is not None:
        from topicgrove.evaluation.links import score_against

        print(f"{len(truth.rows):,} gold pairs:", score_against(alignments, truth), file=sys.stderr)


def _print_links(alignments: "Alignments", as_json: bool) -> None:
    if as_json:
        for line, alignment in enumerate(alignments, 1):
            print_json({"line": line, **vars(alignment)})
    else:
        sys.stdout.writelines(f"{line}\n" for line in alignments.lines())
    sys.stdout.flush()  # On a terminal, the scores come last.


def lexicon(
    model: Annotated[str, argument("MODEL", "A .grove file that align wrote.")],
    words: Annotated[
        list[str] | None, argument("WORD", "Without any, those that depend most on the topic.")
    ] = None,
    side: Annotated[str, option("source|target", "The words' language.", usual=True)] = "source",
    topic: Annotated[int | None, option("ID", "This topic alone.")] = None,
    document: Annotated[
        str | None,
        option("FILE", "With -o: adapt the lexicon to this source text, one sentence a line."),
    ] = None,
    top: Annotated[
        int | None, option("N", "How many to list.", usual="5 translations of a WORD, or 20 words")
    ] = None,
    output: Annotated[
        str | None,
        output_option("FILE", "Write the lexicon: .tsv, .csv, .parquet, or Moses' .f2e or .e2f."),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Show how words translate in each topic, or export a lexicon."""
    if output is not None:
        if given(words=words, top=top, json=as_json):
            raise InputError("-o writes the whole lexicon. Give no WORD, --top or --json with it.")
        protect([document])
        check_lexicon_path(output)
    elif document is not None:
        raise InputError("--document adapts the lexicon that -o writes. Add -o lex.f2e, say.")
    estimator = open_model(model, "lexicon", output=output)
    if topic is not None:
        checked_topic(topic, estimator.n_topics_)
    if output is not None:
        text = None if document is None else _sentences(document, encoding)
        write_lexicon(output, estimator.lexicon(topic=topic, document=text, **_form(output, side)))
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
        entry = replace(entry, by_topic=shown)
        if as_json:
            print_json(asdict(entry))
        else:
            _print_translations(entry, estimator.topics_)


def _sentences(path: str, encoding: str | None) -> list[str]:
    from topicgrove.readers.files.lines import counted_lines

    lines = list(counted_lines(path, encoding))
    if not any(line.split() for line in lines):
        raise InputError(f"{path} has no words. Give a text with one sentence on each line.")
    return lines


def _form(output: str, side: str) -> dict[str, Any]:
    """Return what the file's format asks of a lexicon. Moses takes a missing pair for certain, so
    its tables keep all that their seven digits can show."""
    fixed = MOSES_SIDES.get(Path(output).suffix.lower())
    if fixed is None:
        return {"side": side}
    if side not in ("source", fixed):
        raise InputError(f"The name {output} says which side it is for. Leave out --side.")
    return {"side": fixed, "empty_word": True, "min_probability": 1e-7}


def _print_translations(entry: "Translations", topics: Any) -> None:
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
