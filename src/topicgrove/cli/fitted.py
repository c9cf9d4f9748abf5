"""Open a model file for a command, and read new items as its fit did."""

from typing import TYPE_CHECKING, Any

import topicgrove as tg
from topicgrove.cli.abilities import require
from topicgrove.cli.files import check_table
from topicgrove.cli.options import ALL_CORES, flag, refuse
from topicgrove.cli.source_options import FIXED_BY_A_FIT, named_files
from topicgrove.errors import InputError, warn
from topicgrove.models.provenance import stored_entry
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import read_grove
from topicgrove.storage.inputs import protect_model

if TYPE_CHECKING:
    from topicgrove.data.collection import Collection
    from topicgrove.queries.index import Index


def open_model(path: str, *uses: str, jobs: int = ALL_CORES, output: str | None = None) -> Any:
    """Return the file's estimator. The command's `output` may not be one of its inputs."""
    from topicgrove.estimators.base import entry_of

    estimator = tg.load(path)
    for use in uses:
        require(entry_of(estimator), use, path)
    if output is not None:
        check_output(output)
    return estimator.set_params(n_jobs=jobs)


def open_index(path: str, use: str, jobs: int, output: str | None) -> "Index":
    """Return the file's model for a query, which needs no estimator and so no scikit-learn."""
    from topicgrove.models import checks
    from topicgrove.queries.index import Index

    state = read_grove(path, lazy=True)
    require(stored_entry(state), use, path)
    protect_model(path)
    index = Index.from_state(state)
    index.n_jobs = checks.jobs(jobs)
    check_table(output)
    return index


def open_with_items(
    path: str, use: str, source: str | None, reading: dict[str, Any], jobs: int, output: str | None
) -> tuple["Index", "Collection | None"]:
    """Return the model, and the source. None stands for the fitted items."""
    check_reading(source, reading, output)
    index = open_index(path, use, jobs, output)
    items = read_items(index.items, source, reading)
    check_table(output)
    return index, items


def check_reading(source: str | None, reading: dict[str, Any], table: str | None) -> None:
    check_table(table, source, *named_files(reading))
    if source is None and "counts" not in reading:
        refuse(reading, "There is no SOURCE to read")


def without_fixed(reading: dict[str, Any]) -> dict[str, Any]:
    if fixed := [flag(name) for name in reading if name in FIXED_BY_A_FIT]:
        warn(f"Ignoring {', '.join(fixed)}: a model keeps the words and codebooks of its fit.")
    return {name: value for name, value in reading.items() if name not in FIXED_BY_A_FIT}


def read_items(
    fitted: "Collection", source: str | None, reading: dict[str, Any]
) -> "Collection | None":
    free = without_fixed(reading)
    is_new = source is not None or "counts" in free
    return tg.read(source, like=fitted, **free) if is_new else None


def check_pictures(estimator: Any, path: str, option: str) -> None:
    if not estimator.items_.pictures:
        raise InputError(f"{path} was fitted without pictures. Leave out {option}.")
