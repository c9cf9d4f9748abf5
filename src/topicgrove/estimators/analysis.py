"""What the estimators of items have for analysing their topics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from topicgrove.data.curation import Share
from topicgrove.data.effects import TableRow
from topicgrove.data.topics import TopicWords
from topicgrove.estimators.base import Estimator
from topicgrove.queries.index import Index
from topicgrove.queries.shares import topic_shares
from topicgrove.queries.table import table
from topicgrove.queries.words import topic_words
from topicgrove.storage.tables import Results

if TYPE_CHECKING:
    from topicgrove.queries.effects import Effects


class AnalysingEstimator(Estimator[Index]):
    def topic_words(
        self,
        top: int = 10,
        *,
        by: Literal["distinctive", "probability", "frex", "ctfidf"] = "distinctive",
        mode: str | None = None,
    ) -> Results[TopicWords]:
        """List each topic's best words in one `mode`, which by default is the most telling.

        "distinctive" gives the words that the page shows, "frex" those of R's stm, and "ctfidf"
        those of BERTopic.

        Returns
        -------
        Results of TopicWords
            For each topic, its `words` as (word, score).
        """
        with self._working() as index:
            return topic_words(index, top, by, mode)

    def topic_shares(
        self, by: str | Sequence[str], *, level: int | None = None, cluster: str | None = None
    ) -> Results[Share]:
        """Measure each topic's share of each "time", "place", "event" or value of a column.

        With several columns, each combination of their values is a group. In a list, a share is the
        items' mean proportion. In a tree it is the share of the items, for the topics of one
        `level`, which is 1 by default. `cluster` is as in `effects`.

        Returns
        -------
        Results of Share
            One for each group and topic, with a 95% interval.
        """
        with self._working() as index:
            return topic_shares(index, by, level, cluster)

    def effects(
        self,
        formula: str,
        *,
        cluster: str | None = None,
        level: int | None = None,
        fixed: bool = False,
    ) -> "Effects":
        """Regress each topic's share on the items' columns.

        Parameters
        ----------
        formula : str
            The right side of a formula, such as "party + bs(year, df=5)".
        cluster : str
            A column whose items are not independent, such as their author. By default the
            passages of one document are a cluster.
        level : int
            Of a tree's topics. By default 1.
        fixed : bool
            Take the shares as known, and leave their own uncertainty out of the intervals.

        Returns
        -------
        Results of Effect
            For each topic and `term`, the `estimate` with `low`, `high`, `p` and the corrected `q`.
            Its `predictions` are the lines that `plot_effects` draws.
        """
        from topicgrove.queries.effects import effects  # It loads SciPy's statistics.

        with self._working() as index:
            return effects(index, formula, cluster, level, fixed)

    def table(
        self,
        per: Literal["item", "document"] = "item",
        *,
        level: int | None = None,
        text: bool = False,
    ) -> Results[TableRow]:
        """List the fitted items with their source's columns and their shares of the topics.

        Passages can be rolled up `per` document. `level` is that of a tree's topics, and `text`
        adds the whole texts.

        Examples
        --------
        >>> frame = model.table("document").to_frame()
        """
        with self._working() as index:
            return table(index, per, level, text)
