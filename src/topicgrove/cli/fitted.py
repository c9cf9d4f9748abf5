"""What the commands that put items to a fitted model share."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from topicgrove.cli.options import FIXED_BY_A_FIT, named_files
from topicgrove.cli.output import print_json, print_row
from topicgrove.errors import InputError, warn
from topicgrove.storage.atomic import resolved
from topicgrove.storage.tables import Results, check_table_path

if TYPE_CHECKING:
    from topicgrove.data.bitext import Bitext
    from topicgrove.data.collection import Collection

NewItems = Annotated[
    str | None,
    typer.Argument(metavar="SOURCE", help="New items; without it or --counts, the fitted ones."),
]
TableFile = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write a .csv or .parquet file."),
]
PlotFile = Annotated[str | None, typer.Option(metavar="FILE", help="Draw a .png, .pdf or .svg.")]
Root = Annotated[
    str | None, typer.Option(metavar="DIR", help="Where the pictures' paths start, if they moved.")
]


def open_model(
    path: str, jobs: int | None = None, output: str | None = None, reads: str | None = "items"
) -> Any:
    """`output` is the file that the command will write. It may not be the table of the fit.

    `reads` is the kind of model that the command needs: "items", "bitext", or None for either.
    """
    from topicgrove.models.registry import load

    estimator = load(path)
    if not is_bilingual(estimator):
        if reads == "bitext":
            raise InputError(
                f"{path} holds {estimator._name}, which knows no translations. Make a bilingual "
                "model with `topicgrove align BITEXT -o MODEL`."
            )
        _spare_source(estimator.items_, output)
    elif reads == "items":
        raise InputError(
            f"{path} is a bilingual model, which keeps no items, tags or labels. It works with "
            "align --using, lexicon, topics, transform, report, rename and info."
        )
    return estimator.set_params(n_jobs=-1 if jobs is None else jobs)


def open_to_grow(path: str, output: str) -> Any:
    estimator = open_model(path, output=output, reads=None)
    if not hasattr(estimator, "partial_fit"):
        raise InputError(
            f"{path} holds {estimator._name}, and only trees can grow. Fit all items anew."
        )
    return estimator


def is_bilingual(estimator: Any) -> bool:
    return hasattr(estimator, "align")


def open_with_items(
    path: str, source: str | None, reading: dict[str, Any], jobs: int | None, output: str | None
) -> tuple[Any, "Collection | None"]:
    """The model, and the source read as the fit's was. None stands for the fitted items."""
    check_reading(source, reading, output)
    estimator = open_model(path, jobs, output)
    return estimator, read_items(estimator, source, reading)


def check_reading(source: str | None, reading: dict[str, Any], output: str | None) -> None:
    if reading and source is None and "counts" not in reading:
        raise InputError(f"There is no SOURCE for {_flags(reading)}. Give one, or leave that out.")
    if output is not None:
        check_not_source(output, *named_files(reading))


def read_items(estimator: Any, source: str | None, reading: dict[str, Any]) -> "Collection | None":
    from topicgrove.readers.source import read

    if fixed := {name: reading.pop(name) for name in FIXED_BY_A_FIT if name in reading}:
        warn(f"Ignoring {_flags(fixed)}: a model keeps the words and codebooks of its fit.")
    is_new = source is not None or "counts" in reading
    return read(source, like=estimator, **reading) if is_new else None


def read_pairs(
    source: str | None, documents: str | None, reading: dict[str, Any]
) -> "Bitext | None":
    """The same for a bilingual model."""
    from topicgrove.readers.bitext.files import read_bitext

    if others := {name: value for name, value in reading.items() if name != "encoding"}:
        raise InputError(
            f"A bilingual model reads bitext, so it takes no {_flags(others)}. Give BITEXT, with "
            "--documents and --encoding if they are needed."
        )
    return None if source is None else read_bitext(source, documents=documents, **reading)


def check_table(output: str | None, source: str | None = None) -> None:
    """Refuse an output that cannot be written, before any long work."""
    if output is not None:
        check_table_path(output)
        check_not_source(output, source)


def check_not_source(output: str, *sources: str | None) -> None:
    if resolved(output) in map(resolved, filter(None, sources)):
        raise InputError(f"Cannot write {output}: it is the source. Give -o another name.")


def _spare_source(items: "Collection", output: str | None) -> None:
    sources = [resolved(items.source)]
    if items.root.is_absolute():  # That finds it from any working directory.
        sources.append(resolved(items.root / Path(items.source).name))
    if output is not None and resolved(output) in sources and resolved(output).exists():
        raise InputError(f"Cannot write {output}: it is the model's source. Give -o another name.")


def show(
    results: Results[Any], cells: Callable[[Any], list[str]], as_json: bool, output: str | None
) -> None:
    """Write the results to a file, or print each as JSON or as its cells."""
    blind = [not getattr(result, "informed", True) for result in results]
    if output is not None:
        results.save(output)
    else:
        for result, is_blind in zip(results, blind, strict=True):
            if as_json:
                print_json(asdict(result))
            else:
                print_row(*cells(result), *["(prior only)"] * is_blind)
    if any(blind):
        warn(
            f"{sum(blind):,} of {len(results):,} items had nothing that the model knows, "
            "so their answers are the prior's. They are marked."
        )


def _flags(keywords: dict[str, Any]) -> str:
    names = ("no_cache" if name == "cache" else name for name in keywords)
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
