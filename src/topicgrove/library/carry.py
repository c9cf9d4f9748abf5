"""Repeat one model's edits on another, whose topics are matched by their items."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from topicgrove.data.answers import FlatRecord, field_names
from topicgrove.data.edits import Edit
from topicgrove.data.replay import Outline
from topicgrove.errors import InputError, warn
from topicgrove.library import edits
from topicgrove.library.matching import Matching
from topicgrove.queries.index import Index
from topicgrove.storage.tables import Results

_LEAST_OVERLAP = 0.5  # The F1 of two topics' items.


@dataclass(frozen=True)
class CarriedEdit(FlatRecord):
    """What became of one edit. All fields are for users."""

    edit: str
    summary: str
    carried: bool
    reason: str | None = None


def carry_edits(old: Index, new: Index) -> Results[CarriedEdit]:
    """Add the old model's edits to the new one's, as far as they can be matched.

    The names of an old guide count as renames, unless the new model has a guide of its own.
    """
    carrier, outline, results = _Carrier(old, new), old.fitted_outline, []
    guided = () if new.fitted_outline.named else sorted(outline.named)
    for edit in (*(Edit.rename(id, outline.names[id]) for id in guided), *old.provenance.edits):
        before, known = new.provenance.edits, dict(carrier.known)
        try:
            carrier.repeat(edit, outline)
            results.append(CarriedEdit(edit.kind, edit.summary, True))
        except InputError as error:
            new.set_edits(before)
            carrier.known = known
            results.append(CarriedEdit(edit.kind, edit.summary, False, str(error)))
        outline = outline.after([edit])
    return Results(results, field_names(CarriedEdit))


def warn_of_lost(carried: Iterable[CarriedEdit]) -> None:
    for edit in carried:
        if not edit.carried:
            warn(f"This edit was not carried over: {edit.summary}. {edit.reason}")


class _Carrier:
    def __init__(self, old: Index, new: Index) -> None:
        self._old, self._new = old, new
        matching = Matching(new.items, old.items, np.empty(0, np.intp), is_whole=True)
        matching.by_names()
        matching.by_words()
        self._rows = matching.origins  # In the new model.
        self.known: dict[int, int] = {}  # The old ids that have been matched or made again.
        if (self._rows < 0).all():
            raise InputError(
                f"{new.items.source} has none of the earlier model's items, so its edits cannot "
                "be carried over. Run `sync` on the earlier model first."
            )

    def repeat(self, edit: Edit, outline: Outline) -> None:
        """Make an edit again. `outline` has the old topics as they were before it."""
        new, first = self._new, len(self._new.outline.parents)
        if edit.kind == "new":
            [(topic, name)] = edit.named
            self._add(edits.new(new, name, self._match(edit.topics[0], outline, least=0)))
            self.known[topic] = first
            return
        topics = [
            self._match(t, outline, 0 if edit.kind == "move" else _LEAST_OVERLAP)
            for t in edit.topics
        ]
        match edit.kind:
            case "rename":
                self._add(Edit.rename(topics[0], edit.named[0][1]))
            case "merge" if len(set(topics)) > 1:
                self._add(edits.merge(new, topics))
            case "move":
                self._add(edits.move(new, self._ids(edit.moved), topics[0]))
            case "split" if edit.moved:
                self._divide(edit, topics[0], outline.after([edit]))
            case "split":
                self._add(edits.split(new, topics[0], len(edit.created)))
            case "attach":
                self._add(edits.attach(new, *topics))
            case "hide" | "show":
                self._add((edits.hide if edit.kind == "hide" else edits.show)(new, topics[0]))
        self.known.update(zip(edit.topics, topics, strict=True) if edit.kind != "move" else ())

    def _divide(self, edit: Edit, topic: int, outline: Outline) -> None:
        """Make the parts of a leaf again, with the items that they had."""
        parts = {part: self._rows[outline.taxonomy.rows(part)] for part, _, _ in edit.created}
        named = [(outline.names[part], rows[rows >= 0]) for part, rows in parts.items()]
        self.known.update(zip(parts, count(len(self._new.outline.parents))))
        self._add(edits.split_as_given(self._new, topic, named))

    def _add(self, edit: Edit) -> None:
        self._new.set_edits([*self._new.provenance.edits, edit])

    def _ids(self, moves: tuple) -> list[str]:
        rows = self._rows[[row for _, rows in moves for row in rows]]
        if (rows < 0).all():
            raise InputError("None of its items is in the new model.")
        return [self._new.items.ids[row] for row in rows[rows >= 0]]

    def _match(self, topic: int, outline: Outline, least: float) -> int:
        """Return the new topic that has the most nearly the same items as an old one."""
        new = self._new
        if (
            topic in self.known
            and new.outline.existing[known := new.outline.heirs[self.known[topic]]]
        ):
            return int(known)
        if topic == 0 and not (self._old.flat or new.flat):
            return 0
        if self._old.flat:
            rows: np.ndarray = np.flatnonzero(outline.heirs[self._old.fitted_leaves] == topic)
        else:
            rows = outline.taxonomy.rows(topic)
        is_shared, is_inside = np.zeros((2, len(new.items)), bool)
        is_shared[self._rows[self._rows >= 0]] = True
        is_inside[(found := self._rows[rows])[found >= 0]] = True
        sizes = new.taxonomy.sizes(is_shared) + is_inside.sum()
        overlaps = 2 * new.taxonomy.sizes(is_inside) / np.maximum(sizes, 1)
        overlaps[0] *= bool(new.flat)  # No other topic is the root.
        if not self._old.flat and (parent := self.known.get(outline.parents[topic])):
            overlaps[parent] = 0
        best = int((overlaps - 1e-9 * new.taxonomy.levels).argmax())
        if overlaps[best] <= 0 or overlaps[best] < least:
            raise InputError(
                f"No new topic has about the same items as #{topic} {outline.names[topic]}."
            )
        return best
