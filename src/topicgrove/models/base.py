"""What the models of items share: the way from raw input to modes, and those in the file."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from topicgrove import progress
from topicgrove.answers.mixture import Mixture
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.errors import InputError, warn
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.fitting import fit_features
from topicgrove.features.spreading import spread_over
from topicgrove.models import checks
from topicgrove.models.model import Model
from topicgrove.models.registry import models_with
from topicgrove.readers.memory import as_collection
from topicgrove.storage.atomic import StrPath
from topicgrove.storage.collection import collection_from, collection_state, fingerprint
from topicgrove.storage.inputs import protect_items, protect_source
from topicgrove.storage.section import Section
from topicgrove.training.checkpoints import Checkpoints
from topicgrove.training.cluster import connected
from topicgrove.training.loop import Record, Watch
from topicgrove.training.run import Run


class Estimator(Model):
    """A family adds its settings, how it learns from modes, and how it stores what it learned."""

    _keeps_checkpoints: ClassVar[bool] = False
    _sweeps_on_cluster: ClassVar[bool] = False

    items_: Collection
    _featurizer: Featurizer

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
        """Learn from a Collection, a data frame, texts, a count matrix, or a dict of those by mode.

        A fit that fails leaves the estimator as it was.

        Parameters
        ----------
        y : for the two harmoniums that learn from labels, each item's label, list of labels, or
            None. The other models ignore it.
        scheduler : a Dask client or its scheduler's address. The workers describe the pictures,
            and sweep for the samplers: the trees, `LDA`, `CorrLDA`, `SymCorrLDA` and `PAM`.
        checkpoint : a file in which a sampler, or `GMLDA`, saves its state at Ctrl-C, and every so
            many seconds as `checkpoint_every` says. Delete it once the model is saved.
        resume : go on from that file. The result is that of a fit that never stopped.
        """
        self._check_settings()
        every = checks.number("checkpoint_every (--checkpoint-every)", checkpoint_every, 0, 1e9)
        checks.one_of("resume", resume, [True, False])
        if resume and checkpoint is None:
            raise InputError("There is nothing to resume from. Give `checkpoint`, a file's name.")
        if checkpoint is not None and not self._keeps_checkpoints:
            raise InputError(
                f"{self._name} keeps no checkpoint, so it cannot resume. These do: "
                f"{', '.join(models_with('_keeps_checkpoints'))}."
            )
        checkpoints = None if checkpoint is None else Checkpoints(checkpoint, every, resume)
        with progress.shown(self.verbose), connected(scheduler) as client:
            return self._fit(self._labelled(X, y), None, client, checkpoints)

    def _fit(
        self,
        X: Any,
        watching: Callable[[Featurizer], Watch[Mixture]] | None,
        client: Any = None,
        checkpoints: Checkpoints | None = None,
    ) -> Self:
        """`watching` gets the fit's modes, and says how to look at the model between sweeps."""
        self._check_settings()
        seed = self._seed()
        if checkpoints:
            if not isinstance(self.random_state, Integral) and checkpoints.seed is not None:
                seed = checkpoints.seed
            facts = {"model": self._name, **self._settings_state()}
            facts |= {"random_state": None, "seed": seed}
            checkpoints.match("settings", facts, usual=type(self)()._settings_state())
        with self._working() as n_jobs:
            given = self._adapt(as_collection(X))
            with spread_over(client):
                featurizer, items = fit_features(given, seed=seed, n_jobs=n_jobs)
            if checkpoints:
                checkpoints.match("data", _data_facts(items))
            watch = None if watching is None else watching(featurizer)
            run = Run(seed, n_jobs, watch, client, checkpoints)
            if not self._keeps_checkpoints:
                self._warn_of_idle_cluster(items, run)
            history = self._learn(items, run)
        self.items_, self._featurizer = items, featurizer
        return self._finish(history)

    def _warn_of_idle_cluster(self, items: Collection, run: Run) -> None:
        """For a fit that does not sweep there."""
        if run.client is not None and not items.picture_modes:
            warn(f"This {self._name} learns on this machine, so the cluster has nothing to do.")

    def _labelled(self, X: Any, y: Any) -> Any:
        return X

    def _state(self) -> dict[str, Any]:
        return {
            "items": collection_state(self.items_),
            "featurizer": self._featurizer.to_state(),
            "fitted": self._fitted_state(),
        }

    def _open(self, state: Section) -> None:
        self._featurizer = Featurizer.from_state(state.section("featurizer"))
        self.items_ = collection_from(state.section("items"))
        agree = self._featurizer.matches(self.items_)
        state.require(len(self.items_) and agree, "items", "must be in the fitted modes")
        self._restore(state.section("fitted"))
        protect_items(self.items_)
        items = self.items_
        protect_source(state, items.inputs, items.source, "metadata.*" if items.pictures else "*")

    def _info(self) -> dict[str, Any]:
        modes = {
            name: {"kind": mode.kind, "items": int(mode.present.sum()), **_sizes(mode)}
            for name, mode in self.items_.modes.items()
        }
        return {
            "source": self.items_.source,
            "items": len(self.items_),
            "data_sha256": fingerprint(self.items_),
            "modes": modes,
            **self._facts(),
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.input_tags.string = True
        return tags

    @abstractmethod
    def _learn(self, items: Collection, run: Run) -> list[Record]:
        """Fit the featurised items, and return the history."""

    @abstractmethod
    def _fitted_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, fitted: Section) -> None:
        """The reverse of `_fitted_state`, with every value checked against `items_`."""

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """The family's part of `info`."""

    def _adapt(self, collection: Collection) -> Collection:
        """The paper describes pictures by SIFT alone."""
        if getattr(self, "preset", None) == "paper" and collection.options.features is None:
            return replace(collection, options=replace(collection.options, features=("sift",)))
        return collection

    def _featurised(self, X: Any) -> Collection:
        """New items in the fitted modes; with None, the fitted items."""
        self._check_fitted()
        if X is None or X is self.items_:
            return self.items_
        with self._working() as n_jobs:
            return self._featurizer.apply(as_collection(X, like=self.items_), n_jobs=n_jobs)


def _data_facts(items: Collection) -> dict[str, Any]:
    """Enough to say how two collections differ."""
    facts = {"the number of items": len(items), "the list of modes": ", ".join(items.modes)}
    facts["the hash of the ids"] = fingerprint(replace(items, modes={}))[:12]
    for name, mode in items.modes.items():
        facts[f"the width of {name!r}"] = mode.rows.shape[1]
        alone = replace(items, ids=(), modes={name: mode})
        facts[f"the hash of {name!r}"] = fingerprint(alone)[:12]
    return facts


def _sizes(mode: Mode) -> dict[str, Any]:
    if isinstance(mode, VectorMode):
        return {"width": mode.vectors.shape[1], "encoder": mode.encoder}
    return {"words": len(mode.vocabulary), "tokens": int(mode.counts.sum(dtype=np.int64))}
