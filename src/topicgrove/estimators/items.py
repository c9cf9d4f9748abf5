"""What the estimators of items have: `fit`, `transform` and the queries."""

import inspect
import os
from dataclasses import replace
from datetime import date
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from topicgrove import progress
from topicgrove.data.answers import Annotation, Classification, Hit
from topicgrove.data.collection import Collection
from topicgrove.data.curation import ItemReport
from topicgrove.data.report import ReportData
from topicgrove.data.topics import Proportions
from topicgrove.errors import InputError
from topicgrove.estimators.analysis import AnalysingEstimator
from topicgrove.estimators.base import entry_of, index_of, plain_settings
from topicgrove.estimators.curating import CuratingEstimator
from topicgrove.library import edits
from topicgrove.library.carry import CarriedEdit, carry_edits
from topicgrove.models import checks
from topicgrove.models.fitted import fit_model
from topicgrove.models.registry import Trait, models_with
from topicgrove.queries import answers, placement
from topicgrove.queries.candidates import Names
from topicgrove.queries.facets import Filter
from topicgrove.queries.index import Index
from topicgrove.queries.items import list_items
from topicgrove.readers.memory import as_collection
from topicgrove.storage.atomic import check_output
from topicgrove.storage.paths import StrPath
from topicgrove.storage.tables import Results
from topicgrove.training.checkpoints import Checkpoints
from topicgrove.training.cluster import connected
from topicgrove.training.run import Run


class ItemEstimator(TransformerMixin, AnalysingEstimator, CuratingEstimator):
    """In every method, `X` is what `fit` takes, and None stands for the fitted items."""

    _index_type = Index

    @property
    def items_(self) -> Collection:
        """The fitted items, in the modes that the fit chose."""
        return index_of(self).items

    @items_.setter
    def items_(self, items: Collection) -> None:
        self._index = Index(replace(index_of(self).model, items=items))

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        scheduler: Any = None,
        checkpoint: StrPath | None = None,
        checkpoint_every: float = 60,
        resume: bool = False,
    ) -> Self:
        """Find the topics of some items. A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        X : Collection, data frame, texts, matrix of shape (n_items, n_words), or a dict of those
            A dict gives the modes by name.
        y : sequence of length n_items
            Each item's label, list of labels, or None. Only the two harmoniums that learn from
            labels read it.
        scheduler : Dask client or str
            A cluster, or its scheduler's address. The workers describe the pictures, and sweep for
            the samplers: the trees, `LDA`, `CorrLDA`, `SymCorrLDA` and `PAM`.
        checkpoint : path
            Where a sampler, or `GMLDA`, saves its state. Delete it once the model is saved.
        checkpoint_every : float
            The seconds between two such saves. Ctrl-C also causes one.
        resume : bool
            Go on from the checkpoint. The result is that of a fit that never stopped.

        Returns
        -------
        self
        """
        self._check_settings()
        every = checks.number("checkpoint_every (--checkpoint-every)", checkpoint_every, 0, 1e9)
        checks.one_of("resume", resume, [True, False])
        if resume and checkpoint is None:
            raise InputError("There is nothing to resume from. Give `checkpoint`, a file's name.")
        seed, checkpoints = self._seed(), None
        if checkpoint is not None:
            if Trait.CHECKPOINTS not in entry_of(self).traits:
                raise InputError(
                    f"{self._name} keeps no checkpoint, so it cannot resume. These do: "
                    f"{', '.join(models_with(Trait.CHECKPOINTS))}."
                )
            checkpoints = Checkpoints(checkpoint, every, resume)
            if not isinstance(self.random_state, Integral) and checkpoints.seed is not None:
                seed = checkpoints.seed
            facts = {
                "model": self._name,
                **plain_settings(self),
                "random_state": None,
                "seed": seed,
            }
            checkpoints.match("settings", facts, usual=plain_settings(type(self)()))
        with progress.shown(self.verbose), connected(scheduler) as client:
            run = Run(seed, self._count_jobs(), None, client, checkpoints)
            model = fit_model(entry_of(self), self._collect(X, y), self.get_params(), run)
        self._index = Index(model)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Say how much each item has of each topic.

        Returns
        -------
        ndarray of shape (n_items, n_topics)
            Column `i` is the topic with id `i`. In a tree, an entry is the probability that the
            item's path passes through the topic, so the columns of one level sum to 1. In a list
            it is a proportion or, in a harmonium and in LSI, a strength that may be negative.
        """
        with self._working() as index:
            return _transform(index, index.featurise(X))

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> NDArray[np.float64]:
        """Return `fit(X).transform(X)`, with each picture described only once."""
        self.fit(X, y, **fit_params)
        # scikit-learn wraps `transform` to give a data frame, which here would lack the index of X.
        return inspect.unwrap(type(self).transform)(self, self.items_)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the items' mean score, which is higher for a better fit.

        The class's notes say what it is. Scores of different kinds of model are not comparable.
        """
        with self._working() as index:
            return float(index.model.score(index.featurise(X), index.n_jobs).mean())

    def annotate(
        self,
        X: Any = None,
        *,
        mode: str | None = None,
        top: int = 5,
        min_score: float = 0.0,
        only_tags: Names | None = None,
        skip_tags: Names | None = None,
        ignore: Names = (),
        blend: bool = True,
        candidates: Names | os.PathLike[str] | None = None,
        people: bool = False,
    ) -> Results[Annotation]:
        """Suggest words that each item lacks, with the probability that they apply.

        A tag that names a place is suggested only where the item's location or event supports it.

        Parameters
        ----------
        mode : str
            The mode to suggest. By default it is the tags, or else the first mode of words. A model
            fitted with `features="siglip2"` also has "concepts", which it uses where tags are few.
        top : int
            The most suggestions for one item.
        min_score : float
            The least probability of a suggestion.
        only_tags, skip_tags : list of str
            Words to keep to, and words to leave out.
        ignore : list of str
            Modes that are no evidence. By default an item's own words are.
        blend : bool
            Ask the nearest fitted items too. Otherwise the model answers alone.
        candidates : list of str, or path
            Score these words, even if they were never tags. That needs an image-text encoder.
        people : bool
            Suggest people's names too. The model knows no faces, so these go by mere likeness.

        Returns
        -------
        Results of Annotation
            For each item, its `id` and its `suggestions` as (word, probability).

        Examples
        --------
        >>> model.annotate(topicgrove.read("new photos", like=model), top=3).save("tags.csv")
        """
        with self._working() as index:
            return answers.annotate(
                index,
                X,
                mode=mode,
                top=top,
                min_score=min_score,
                only_tags=only_tags,
                skip_tags=skip_tags,
                ignore=ignore,
                blend=blend,
                candidates=candidates,
                people=people,
            )

    def classify(
        self, X: Any = None, *, ignore: Names = (), blend: bool = True
    ) -> Results[Classification]:
        """Predict each item's label from those of the fitted items, as `annotate` does words.

        Returns
        -------
        Results of Classification
            For each item, its `id`, its likeliest `label` and all labels' `probabilities`. Those
            sum to 1, unless a fitted item has several labels.
        """
        with self._working() as index:
            return answers.classify(index, X, ignore, blend)

    def search(
        self,
        query: str | None = None,
        *,
        like: str | os.PathLike[str] | Collection | None = None,
        within: Any = None,
        top: int = 10,
        collapse: bool = True,
        blend: bool = True,
        after: str | date | None = None,
        before: str | date | None = None,
        place: str | None = None,
        event: str | None = None,
    ) -> Results[Hit]:
        """Find the items that best match some words, an example, or both.

        Parameters
        ----------
        like : str, path or Collection
            An item's id, a picture file, or a collection of one item.
        within : what `fit` takes
            Items to rank in place of the fitted ones. The first query prepares a Collection, and
            later ones on it take milliseconds.
        collapse : bool
            Give one hit for a group of near-duplicates.
        blend : bool
            As in `annotate`.
        after, before : str or date
            Keep the items from this year, month or day on, and those from before it.
        place, event : str
            Keep the items from this town, region or country, and those of this event.

        Returns
        -------
        Results of Hit
            At most `top`, the best first, each with its `id`, `score` and `duplicates`.

        Examples
        --------
        >>> [hit.id for hit in model.search("a dog on the beach", top=3)]
        """
        with self._working() as index:
            wanted = Filter(after, before, place, event)
            return answers.search(index, query, like, within, top, collapse, blend, wanted)

    def near_duplicates(self, X: Any = None) -> NDArray[np.int32]:
        """Group the items that are bursts or resized copies of one another.

        Returns
        -------
        ndarray of shape (n_items,)
            Each item's group. Pass it to scikit-learn's `GroupKFold`, to keep groups together.
        """
        with self._working() as index:
            return index.predictor.duplicates.groups(index.featurise(X)).numbers.copy()

    def list_items(
        self,
        topic: int | None = None,
        *,
        sort: Literal["fit", "agreement"] | None = None,
        also: bool = False,
        top: int | None = None,
        after: str | date | None = None,
        before: str | date | None = None,
        place: str | None = None,
        event: str | None = None,
    ) -> Results[ItemReport]:
        """List every fitted item in order or, of one topic, the most typical first.

        `sort` puts first those that fit their topic worst, or whose words agree least with their
        picture. In a tree, `also` adds the items of other topics that have 15% or more of their
        mixture in this one. `top` keeps the first so many. The filters are those of `search`.

        Returns
        -------
        Results of ItemReport
        """
        with self._working() as index:
            return list_items(index, topic, sort, also, Filter(after, before, place, event), top)

    def merge(self, *topics: int) -> Self:
        """Make one topic of several. It keeps the first one's id, name and place."""
        return self._edited(edits.merge(index_of(self), topics))

    def hide(self, topic: int) -> Self:
        """Leave a topic out of `topics_`, the page and the plots.

        In a tree, its subtopics go with it, and `search` and the page leave out its items. They
        stay in `paths_` and `list_items`. In a list, its column of `transform` becomes 0.
        """
        return self._edited(edits.hide(index_of(self), topic))

    def show(self, topic: int) -> Self:
        """Bring back a topic that was hidden."""
        return self._edited(edits.show(index_of(self), topic))

    def carry_edits(self, earlier: "ItemEstimator") -> Results[CarriedEdit]:
        """Repeat an earlier model's edits on this one, matching their topics by their items.

        Returns
        -------
        Results of CarriedEdit
            For each of the earlier `edits_`, whether it was `carried` over, or else the `reason`.

        Examples
        --------
        >>> fresh = topicgrove.HSymCorrLDA().fit(topicgrove.read("photos"))
        >>> lost = [edit for edit in fresh.carry_edits(model) if not edit.carried]
        """
        if not isinstance(earlier, ItemEstimator):
            raise InputError(f"`earlier` is {earlier!r:.60}. Give a fitted model of items.")
        with self._working() as index:
            return carry_edits(index_of(earlier), index)

    def survey(self, *, root: StrPath | None = None) -> ReportData:
        """Return all that the page and the plots show, with a sample of a large collection.

        `root` is the folder that the pictures' paths start from, if they have moved.
        """
        from topicgrove.explorer.report import report_data

        with self._working() as index:
            return report_data(index, root)

    def report(self, path: StrPath, *, root: StrPath | None = None) -> None:
        """Write the explorer: one HTML file that opens offline. `root` is as in `survey`."""
        from topicgrove.explorer.page import write_page

        with self._working() as index:
            check_output(path)
            write_page(self.survey(root=root), path, n_jobs=index.n_jobs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.input_tags.string = True
        return tags

    def _check_settings(self) -> None:
        super()._check_settings()
        entry_of(self).open_family().check(self.get_params())

    def _collect(self, X: Any, y: Any) -> Collection:
        return as_collection(X)

    @property
    def _posterior(self) -> Any:
        return index_of(self).model.posterior


def _transform(index: Index, items: Collection) -> NDArray[np.float64]:
    if index.is_plain or index.flat:
        return index.merged(index.model.posterior.transform(items, index.n_jobs))
    return placement.pass_probabilities(index, items)


class ListEstimator(ItemEstimator):
    """An estimator whose topics are a list, and whose items each mix them."""

    @property
    def components_(self) -> NDArray[np.float64]:
        """Topics × words, with the modes side by side: the probability of a word in a topic.

        A harmonium has its weights here, with a column for each principal component of a mode of
        vectors. LSI has its orthonormal directions.
        """
        return self._posterior.components.T.astype(np.float64)

    def place(self, X: Any = None) -> Results[Proportions]:
        """Return each item's id with its row of `transform`."""
        with self._working() as index:
            items = index.featurise(X)
            rows = _transform(index, items).tolist()
        informed = items.without(index.model.unread_modes).informed.tolist()
        return Results(map(Proportions, items.ids, rows, informed))
