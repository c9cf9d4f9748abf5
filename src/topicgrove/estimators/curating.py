"""What the estimators of items have for acting on a collection."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Literal

from topicgrove.data.findings import DuplicateGroup, FileChange, SampledItem
from topicgrove.estimators.base import Estimator
from topicgrove.library import moves
from topicgrove.library.export import HITS, exporting
from topicgrove.library.export.selection import Selection
from topicgrove.queries import subset
from topicgrove.queries.audit import Audit, audit
from topicgrove.queries.duplicates.listing import checked_kind
from topicgrove.queries.facets import Filter
from topicgrove.queries.index import Index
from topicgrove.storage.paths import StrPath
from topicgrove.storage.tables import Results

Kind = Literal["exact", "copy", "burst"] | None


class CuratingEstimator(Estimator[Index]):
    def duplicates(self, kind: Kind = None) -> Results[DuplicateGroup]:
        """Group the fitted items that are exact copies, altered copies or frames of a burst.

        With a `kind`, looser links are ignored, and only the groups of that kind are listed.

        Returns
        -------
        Results of DuplicateGroup
            Each with its `kind`, its `ids` from the best down, and the one to `keep`.
        """
        kind_name = checked_kind(kind)
        with self._working() as index:
            return index.duplicate_groups(kind_name)

    def move_duplicates(
        self, folder: StrPath, kind: Kind = None, *, undo: bool = False, dry_run: bool = False
    ) -> Results[FileChange]:
        """Move all but the keepers to a folder, with their sidecars and RAW files, or `undo` that.

        The frames of a burst move only with `kind="burst"`. Nothing is deleted.

        Returns
        -------
        Results of FileChange
            For each file, its item's `id`, its `source`, and the `file` that it becomes.
        """
        kind_name = checked_kind(kind)
        with self._working() as index:
            if undo:
                return moves.restore_duplicates(folder, dry_run)
            found = index.find_duplicates()
            return moves.move_duplicates(index.items, found, folder, kind_name, dry_run)

    def audit(self, split: str | None = None) -> Audit:
        """Find wrong labels, outliers, leaks between splits, and blurry or dark pictures.

        `split` names the column of splits, if that is not called "split".

        Returns
        -------
        Results of Finding
            Each with its item's `id`, its `issue` and its `score`, the worst of each issue first.
            Printing it gives a summary, and its `shifts` rank the topics in which splits differ.

        Examples
        --------
        >>> print(model.audit())
        """
        with self._working() as index:
            return audit(index, split)

    def sample(self, size: int, *, random_state: int = 0) -> Results[SampledItem]:
        """Draw fitted items that are balanced over the topics, diverse, and without duplicates.

        Returns
        -------
        Results of SampledItem
            Each with its `id` and its `topic`. Any beginning of the list is such a sample too.

        References
        ----------
        Vo et al. (2024). Automatic data curation for self-supervised learning: a clustering-based
        approach.
        """
        with self._working() as index:
            return subset.sample(index, size, random_state)

    def export(
        self,
        target: StrPath | None = None,
        form: Literal["links", "copies", "imagefolder", "xmp"] = "links",
        *,
        topic: int | None = None,
        query: str | None = None,
        top: int = HITS,
        ids: Iterable[Any] | StrPath | None = None,
        after: str | date | None = None,
        before: str | date | None = None,
        place: str | None = None,
        event: str | None = None,
        undo: bool = False,
        dry_run: bool = False,
    ) -> Results[FileChange]:
        """Turn the topics into nested folders, a Hugging Face image folder, or sidecars' keywords.

        A later export to the same target replaces this one, and touches no other file.

        Parameters
        ----------
        target : path
            The folder to fill. Sidecars need none.
        topic, query : int, str
            Keep one topic's items, or the hits of a search. The other filters are those of
            `search`, and an item has to meet all that are given.
        top : int
            How many hits of `query` to keep.
        ids : list of ids or results, or a file of them
            Keep the listed items.
        undo : bool
            Remove what was exported.

        Returns
        -------
        Results of FileChange

        Examples
        --------
        >>> model.export("training set", "imagefolder", ids=model.sample(500))
        """
        selection = Selection(topic, query, top, ids, Filter(after, before, place, event))
        with self._working() as index:
            return exporting.export(index, target, form, selection, undo, dry_run)
