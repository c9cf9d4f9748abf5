"""Make estimators by name, and open them from files."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from topicgrove.errors import InputError, did_you_mean
from topicgrove.estimators.base import index_of, plain_settings
from topicgrove.library.stored_topics import log_entries
from topicgrove.models.provenance import stored_entry
from topicgrove.models.registry import ModelEntry, entry_named
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import FORMAT_VERSION, append_edits, read_grove
from topicgrove.storage.inputs import protect_model
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import StrPath
from topicgrove.storage.section import Section


def create(name: str, /, **settings: Any) -> Any:
    """An estimator by its name on the command line, with its settings checked."""
    estimator = _class_of(entry_named(name))()
    known = estimator.get_params()
    for setting in settings.keys() - known:
        raise InputError(
            f"{name} has no setting called {setting!r}.{did_you_mean(setting, known)} "
            f"Its settings are {', '.join(known)}."
        )
    estimator.set_params(**settings)._check_settings()
    return estimator


def load(path: StrPath) -> Any:
    """Open a model that `save` or `topicgrove fit` wrote. No code in the file is ever run.

    Returns
    -------
    estimator
        The fitted model, of the class that was saved.

    Examples
    --------
    >>> model = topicgrove.load("photos.grove")
    >>> model.search("beach", top=3)
    """
    return _opened(read_grove(path))


@contextmanager
def editing(path: StrPath) -> Iterator[Any]:
    """Open a model for a change, and save it when the block ends well.

    Any other writer of the file waits until then, so that neither change is lost. Edits of the
    topics are added to the file's log, and only a larger change rewrites the file.

    Examples
    --------
    >>> with topicgrove.editing("photos.grove") as model:
    ...     model.rename(1, "Holidays")
    """
    check_output(path, is_model=True)
    with file_lock(path):
        model = _opened(read_grove(path, lazy=True))
        index, settings, before = index_of(model), plain_settings(model), index_of(model).provenance
        yield model
        is_same = index_of(model) is index and plain_settings(model) == settings
        is_same &= before.file_format == FORMAT_VERSION
        entries = log_entries(before.edits, index.provenance.edits)
        if not is_same or (entries and not append_edits(path, entries)):
            model.save(path)


def _opened(state: Section) -> Any:
    protect_model(state.file)
    return _class_of(stored_entry(state))._from_state(state)


def _class_of(entry: ModelEntry) -> Any:
    return getattr(import_module(f"topicgrove.{entry.module}"), entry.class_name)
