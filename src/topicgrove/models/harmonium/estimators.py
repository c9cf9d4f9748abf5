"""The harmonium, the family of harmoniums and the hierarchical one, as scikit-learn estimators."""

from dataclasses import asdict, replace
from typing import Any, ClassVar, Literal

import numpy as np

from topicgrove.answers.targets import Target
from topicgrove.data.collection import Collection
from topicgrove.data.labels import all_labels
from topicgrove.data.relations import CommonTopic, SubTopic
from topicgrove.data.topics import TopicList
from topicgrove.errors import InputError, warn
from topicgrove.models import checks
from topicgrove.models.checks import Auto
from topicgrove.models.harmonium import stored
from topicgrove.models.harmonium.family import MAX_TRUST, Family, fit_family
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.single import Single, fit_single
from topicgrove.models.listing import Listing
from topicgrove.models.strengths import Doubles
from topicgrove.readers.memory import as_collection
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

Method = Literal["contrastive-divergence", "mean-field"]


class HarmoniumEstimator(Listing):
    _reads_vectors = True
    _learns_labels: ClassVar[bool] = False
    _usual: ClassVar[dict[str, float]]  # What "auto" stands for, where the data do not decide.
    _fitted: Single | Family

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        method: Method = "contrastive-divergence",
        learning_rate: float | Auto = "auto",
        weight_decay: float | Auto = "auto",
        vector_scale: float | Auto = "auto",
        max_count: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    @property
    def components_(self) -> Doubles:
        """Topics × visible units: the weights, with the modes side by side. A vector mode has a
        unit for each principal component that was kept."""
        self._check_fitted()
        each = [np.vstack([wing.weights for wing in n.wings]) for n in self._fitted.networks]
        return np.hstack(each).T.astype(np.float64)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of an item given its own topics, which favours more topics; in
        a family, its approximate log likelihood."""
        items = self._featurised(X)
        return float(self._fitted.scores(items).mean())

    def _labelled(self, X: Any, y: Any) -> Any:
        return X if y is None or not self._learns_labels else _with_labels(X, y)

    def _check_settings(self) -> None:
        super()._check_settings()
        self._settings()

    def _settings(self) -> Settings:
        return Settings.check(checks.filled(self.get_params(), {"tol": 0, **self._usual}))

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        labels = Target.labels(items)
        if self._learns_labels and not labels.names:
            warn(
                f"{items.source} has no labels, so {self._name} is a plain harmonium. "
                "Name a column of classes with --label."
            )
        given = self._settings()
        fitted, settings, history = self._fit_networks(items, labels, given, run.seed, run.n_jobs)
        trials = dict(zip(items.modes, fitted.inputs.trials, strict=True))
        ceilings = {name: trials[name] for name in items.token_modes}
        resolved = asdict(settings) | {"max_count": ceilings, "random_state": run.seed}
        self._keep(fitted, settings.n_components * len(fitted.networks), resolved)
        return history

    def _fit_networks(
        self, items: Collection, labels: Target, given: Settings, seed: int, n_jobs: int
    ) -> tuple[Single | Family, Settings, list[Record]]:
        settings = given.resolved(items, len(labels.names) * self._learns_labels)
        fitted, history = fit_single(items, self._label_wing(labels), settings, seed)
        return fitted, settings, history

    def _label_wing(self, labels: Target) -> Target | None:
        return labels if self._learns_labels and labels.names else None

    def _coordinates(self, items: Collection, n_jobs: int) -> Doubles:
        return self._fitted.coordinates(items)

    def _learned_state(self) -> dict[str, Any]:
        return {
            "inputs": stored.inputs_state(self._fitted.inputs),
            "networks": list(map(stored.network_state, self._fitted.networks)),
        }

    def _learned_from(self, fitted: Section, n_topics: int) -> Single | Family:
        parts = fitted.sections("networks")
        fitted.require(parts and n_topics % len(parts) == 0, "names", "must be one for each topic")
        return self._restore_networks(fitted, parts, n_topics // len(parts))

    def _restore_networks(
        self, fitted: Section, parts: list[Section], n_hidden: int
    ) -> Single | Family:
        fitted.require(len(parts) == 1, "networks", "must be one")
        items, labels = self.items_, self._label_wing(Target.labels(self.items_))
        inputs = stored.inputs_from(fitted, items)
        return Single(items, inputs, stored.network_from(parts[0], items, inputs, n_hidden, labels))


class Harmonium(HarmoniumEstimator):
    """A harmonium with a wing for each mode: binomial for counts, and Gaussian for vectors.

    "auto" leaves a setting to the model or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : the number of topics, or hidden units. "auto" is one for 20 items, from 5 to 200.
    method : "contrastive-divergence" or "mean-field".
    learning_rate : Adam's step, which falls to 0 over the second half of `max_iter`.
    weight_decay : the penalty on the weights of counts and labels.
    vector_scale : the root mean variance that a vector's components are given.
    max_count : N, above which a word's count is cut. "auto" cuts one count in a hundred.
    max_iter, tol : stop after so many passes over the items, or when five raise the log probability
        of the reconstructions by less than this share. "auto" runs about a thousand steps.
    n_jobs, random_state, verbose : as in `LDA`.
    """

    _name = "harmonium"
    _usual: ClassVar = {"learning_rate": 0.003, "weight_decay": 0.0003, "vector_scale": 1.3}


class HierarchicalHarmonium(HarmoniumEstimator):
    """A harmonium with a further wing of labels, of which an item may have several. Its topics are
    common to all classes, and each lists its mean strength in them.

    The parameters are those of `Harmonium`.
    """

    _name = "hierarchical-harmonium"
    _usual: ClassVar = {"learning_rate": 0.01, "weight_decay": 0.0003, "vector_scale": 1.0}
    _learns_labels = True

    @property
    def class_relations_(self) -> dict[str, dict[str, float]]:
        """For each two classes, the cosine of their mean strengths of the topics."""
        from topicgrove.explorer.classes import class_map

        labels, cosines = class_map(self.topics_)
        rows = (dict(zip(labels, row, strict=True)) for row in cosines.tolist())
        return dict(zip(labels, rows, strict=True))

    def _describe(self) -> TopicList:
        """VVᵀ would do for a purely generative fit. Learning to tell the classes apart turns the
        weights of similar ones against each other, so their items' mean strengths stand in."""
        topics, labels = super()._describe(), Target.labels(self.items_)
        if not (names := labels.names):
            return topics
        members = labels.truth.T / labels.truth.sum(axis=0)[:, None]
        weights = members @ self._fitted.coordinates(self.items_)
        lists = (
            sorted(zip(names, column, strict=True), key=lambda pair: -pair[1])
            for column in weights.T.tolist()
        )
        pairs = zip(topics, lists, strict=True)
        return TopicList((CommonTopic(**vars(t), labels=each) for t, each in pairs), topics.mode)


class HarmoniumFamily(HarmoniumEstimator):
    """A harmonium for each class, which gives the class its own sub-topics.

    `n_components` is the number of sub-topics in each class; "auto" is one for 20 of its items,
    from 2 to 5. The other parameters are those of `Harmonium`.
    """

    _name = "harmonium-family"
    _usual: ClassVar = {"learning_rate": 0.01, "weight_decay": 0.03, "vector_scale": 1.0}
    _learns_labels = True
    _fitted: Family

    def _fit_networks(
        self, items: Collection, labels: Target, given: Settings, seed: int, n_jobs: int
    ) -> tuple[Family, Settings, list[Record]]:
        settings = given.resolved(items, len(labels.names), is_family=True)
        fitted, history = fit_family(items, labels, settings, seed, n_jobs)
        return fitted, settings, history

    def _describe(self) -> TopicList:
        topics, size = super()._describe(), self._fitted.networks[0].n_hidden
        if not (names := Target.labels(self.items_).names):
            return topics
        own = (SubTopic(**vars(t), label=names[t.id // size]) for t in topics)
        return TopicList((replace(t, name=f"{t.label}: {t.name}") for t in own), topics.mode)

    def _learned_state(self) -> dict[str, Any]:
        own = {key: getattr(self._fitted, key) for key in ("priors", "trust", "lone_trust")}
        return super()._learned_state() | own

    def _restore_networks(self, fitted: Section, parts: list[Section], n_hidden: int) -> Family:
        items, n_classes = self.items_, len(Target.labels(self.items_).names) or 1
        fitted.require(len(parts) == n_classes, "networks", "must be one for each class")
        inputs = stored.inputs_from(fitted, items)
        return Family(
            items,
            inputs,
            [stored.network_from(part, items, inputs, n_hidden, None) for part in parts],
            fitted.array("priors", np.float64, (n_classes,), 1e-12, 1),
            fitted.array("trust", np.float64, (len(items.modes) + 1,), 0, MAX_TRUST),
            fitted.array("lone_trust", np.float64, (len(items.modes),), 0, MAX_TRUST),
        )

    def _facts(self) -> dict[str, Any]:
        terms = [*self.items_.modes, "(coupling)"]
        trust = dict(zip(terms, self._fitted.trust.round(4).tolist(), strict=True))
        return super()._facts() | {"trust": trust}


def _with_labels(X: Any, y: Any) -> Collection:
    items = as_collection(X)
    given = list(y) if np.iterable(y) and not isinstance(y, str) else [y]
    if len(given) != len(items) or getattr(y, "ndim", 1) != 1:
        raise InputError(
            f"y must have one entry for each of the {len(items):,} items. "
            "Give a label, a list of labels, or None for each."
        )
    lists = (
        each if isinstance(each, list | tuple | set | np.ndarray) else [each] for each in given
    )
    texts = ([str(v) for v in each if str(v) not in ("None", "nan", "<NA>", "")] for each in lists)
    return replace(items, labels=tuple(all_labels([each]) for each in texts))
