"""`topicgrove fit`, and `inspect`, which shows what it would read."""

from contextlib import nullcontext
from typing import Annotated, Any

import topicgrove as tg
from topicgrove.cli.abilities import can, require
from topicgrove.cli.files import check_model_file, check_page
from topicgrove.cli.fitted import open_model
from topicgrove.cli.options import (
    ALL_CORES,
    Jobs,
    Json,
    Page,
    Quiet,
    Seed,
    Settings,
    Source,
    flag,
    given,
    option,
    output_option,
    parse_settings,
    refuse,
)
from topicgrove.cli.output import print_json, print_row, working
from topicgrove.cli.source_options import FIXED_BY_A_FIT, named_files, reads_source
from topicgrove.data.shots import shot_cells
from topicgrove.data.text import counted
from topicgrove.errors import InputError
from topicgrove.models.registry import ModelEntry, entry_named
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import resolved

_USUAL_MODEL = "h-symcorr-lda"
_FREE_SETTINGS = ("max_iter", "tol", "random_state", "n_jobs", "verbose")  # With --from.
_LONG = "Long fits"


@reads_source
def fit(
    source: Source = None,
    *,
    output: Annotated[str, output_option("MODEL.grove", "The model file to write.")],
    report: Page = None,
    model: Annotated[
        str | None, option("NAME", "One that `topicgrove models` lists.", usual=_USUAL_MODEL)
    ] = None,
    topics: Annotated[int | None, option("N", "How many, where the topics are a list.")] = None,
    depth: Annotated[int | None, option("N", "A tree's levels, with the root.")] = None,
    detail: Annotated[
        float | None, option("X", "Under 1 for a coarser tree, over 1 for a finer one.", usual="1")
    ] = None,
    guide: Annotated[
        str | None,
        option("FILE|keywords", "Your own topics: an outline, or the items' keyword hierarchy."),
    ] = None,
    prevalence: Annotated[
        str | None, option("FORMULA", "For a CTM: the columns on which the topics' shares depend.")
    ] = None,
    preset: Annotated[
        str | None, option("paper", "Use the sampler and settings of h-SymCorrLDA's paper.")
    ] = None,
    settings: Settings = None,
    seed: Seed = None,
    earlier: Annotated[
        str | None, option("MODEL", "Add the source's new items to this fitted tree.", "--from")
    ] = None,
    edits_from: Annotated[
        str | None, option("MODEL", "Carry this model's names and edits over, by their items.")
    ] = None,
    resume: Annotated[
        bool, option(None, "Go on with this fit, where it was stopped.", "--resume", panel=_LONG)
    ] = False,
    checkpoint_every: Annotated[
        float | None, option("SECONDS", "How often to save its state.", usual="60", panel=_LONG)
    ] = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Spread the work over Dask's workers.", panel=_LONG)
    ] = None,
    jobs: Jobs = ALL_CORES,
    quiet: Quiet = False,
    reading: dict[str, Any],
) -> None:
    """Find the topics of a collection, and save the model."""
    inputs = [source, guide, *named_files(reading)]
    check_model_file(output, *inputs)
    check_page(report, *inputs, earlier, edits_from, output)
    shape = given(n_components=topics, depth=depth, detail=detail, preset=preset)
    shape |= given(guide=_guide_lines(guide), prevalence=prevalence)
    running = given(resume=resume, checkpoint_every=checkpoint_every, scheduler=scheduler)
    own = given(random_state=seed, n_jobs=jobs) | parse_settings(settings or [])
    with working(jobs, quiet):
        if earlier is None:
            entry = entry_named(_USUAL_MODEL if model is None else model)
            estimator = _create(entry, shape, running, own)
            with file_lock(output) if edits_from else nullcontext():  # It may be that model.
                edited = edits_from and open_model(edits_from, "fit --edits-from")
                _fit_anew(entry, estimator, source, reading, running, output, edited)
        else:
            refuse(running, "--from runs on this machine and keeps no checkpoint")
            refuse(given(edits_from=edits_from), "--from keeps the edits of its own model")
            _check_not_fixed(given(model=model) | shape, own, reading)
            with file_lock(output):  # It may be the earlier model, which others may change.
                estimator = open_model(earlier, "fit --from")
                _grow(estimator, own, source, reading, output)
        if report is not None:
            estimator.report(report)
            print_row(resolved(report))


def _guide_lines(guide: str | None) -> list[str] | str | None:
    """Read and check a guide before any long work. The model then keeps its lines, not its path."""
    from topicgrove.readers.guide import KEYWORDS, outline_lines, parse_outline

    if guide is None or guide == KEYWORDS:
        return guide
    parse_outline(lines := outline_lines(guide), guide)
    return lines


def _create(
    entry: ModelEntry, shape: dict[str, Any], running: dict[str, Any], own: dict[str, Any]
) -> Any:
    from topicgrove.estimators.registry import create

    for keyword in [*shape, *running]:
        if keyword != "scheduler" or not can(entry, "fit"):  # Any fit can send it pictures.
            require(entry, f"fit {flag(keyword)}")
    require(entry, "fit")
    return create(entry.name, **shape | own)


def _fit_anew(
    entry: ModelEntry,
    estimator: Any,
    source: str | None,
    reading: dict[str, Any],
    running: dict[str, Any],
    output: str,
    edited: Any,
) -> None:
    from topicgrove.library.carry import warn_of_lost

    items = tg.read(source, **reading)
    check_model_file(output)
    if "scheduler" in running and not items.pictures:
        require(entry, "fit --scheduler")
    checkpoint = f"{output}.checkpoint" if can(entry, "fit --resume") else None
    estimator.fit(items, checkpoint=checkpoint, **running)
    carried = estimator.carry_edits(edited) if edited else []
    estimator.save(output)
    if checkpoint is not None:
        resolved(checkpoint).unlink(missing_ok=True)
    warn_of_lost(carried)
    count = f", with {sum(edit.carried for edit in carried):,} of {counted(len(carried), 'edit')}"
    print_row(f"{output}: {_sizes(estimator)}{count if edited else ''}")


def _grow(
    estimator: Any, own: dict[str, Any], source: str | None, reading: dict[str, Any], output: str
) -> None:
    """`own` holds for this run alone, so the file keeps the settings of the first fit."""
    before, first = _sizes(estimator), estimator.get_params()
    items = tg.read(source, like=estimator, **reading)
    check_model_file(output)
    estimator.set_params(**own).partial_fit(items)
    estimator.set_params(**first | {"n_jobs": estimator.n_jobs}).save(output)
    print_row(f"{output}: {_sizes(estimator)}, from {before}")


def _sizes(estimator: Any) -> str:
    return f"{len(estimator.topics_):,} topics over {len(estimator.items_):,} items"


def _check_not_fixed(shape: dict[str, Any], own: dict[str, Any], reading: dict[str, Any]) -> None:
    """Refuse what a tree that grows cannot change."""
    fixed = [
        *map(flag, shape),
        *(f"--set {name}" for name in own if name not in _FREE_SETTINGS),
        *(flag(name) for name in FIXED_BY_A_FIT if name in reading),
    ]
    if fixed:
        raise InputError(
            f"--from keeps the settings of the first fit, so it takes no {', '.join(fixed)}. Leave "
            "that out, or fit all items anew without --from."
        )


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
    others = (
        f"{key}: {item[key]}"
        for key in ("image", "label", "time", "place", "rating")
        if key in item
    )
    vectors = (f"{mode}: a vector" for mode in item.get("vectors", ()))
    print_row(item["id"], *shot_cells(item), *bags, *vectors, *others)
