"""What every fitted model keeps besides what it learned: how it was made, and how it was edited."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from topicgrove import __version__
from topicgrove.data.edits import Edit
from topicgrove.errors import InputError
from topicgrove.models.registry import MODELS, ModelEntry
from topicgrove.storage.container import FORMAT_VERSION
from topicgrove.storage.section import Section
from topicgrove.storage.topics import edit_state, edits_from


@cache
def installed_versions() -> dict[str, str]:
    from importlib.metadata import version

    others = {name: version(name) for name in ("numpy", "scikit-learn", "numba")}
    return {"topicgrove": __version__, **others}


@dataclass(frozen=True)
class Provenance:
    entry: ModelEntry
    history: list[dict[str, float]]
    versions: dict[str, str] = field(default_factory=installed_versions)
    edits: tuple[Edit, ...] = ()
    file_format: int = FORMAT_VERSION  # Of the file that the model came from.
    has_first_score: bool = False  # A model of the first release keeps that release's `score`.

    def info(self, facts: dict[str, Any]) -> dict[str, Any]:
        """Return `topicgrove info`, around the facts that depend on the kind of model."""
        versions = {**self.versions, "file_format": self.file_format}
        return {
            "model": self.entry.name,
            **facts,
            "sweeps": len(self.history),
            "versions": versions,
        }

    def to_state(self) -> dict[str, Any]:
        return {
            "model": self.entry.name,
            "versions": self.versions,
            "history": self.history,
            "first_score": self.has_first_score,
            "edits": list(map(edit_state, self.edits)),
        }

    @classmethod
    def from_state(cls, state: Section) -> Self:
        """Format 1 had no log. Its lists of topics kept a name for just those that were renamed."""
        entry, names = stored_entry(state), state.section("fitted").optional_texts("names")
        state.section("fitted").require(names, "names", "must be one for each topic")
        state.section("versions")
        for record in state.sections("history"):
            record.number("seconds")
        if state.version > 1:
            edits = edits_from(state.sections("edits"), len(names))
        elif entry.family == "tree":
            edits = ()
        else:
            edits = tuple(
                Edit.rename(at, name) for at, name in enumerate(names) if name is not None
            )
        is_first = state.version == 1 or (state.has("first_score") and state.flag("first_score"))
        return cls(
            entry, state.value("history"), state.value("versions"), edits, state.version, is_first
        )


def stored_entry(state: Section) -> ModelEntry:
    if (name := state.text("model")) not in MODELS:
        raise InputError(
            f"{state.file} holds a model called {name!r:.60}, which this version does not have. "
            "Install a later version of topicgrove."
        )
    return MODELS[name]
