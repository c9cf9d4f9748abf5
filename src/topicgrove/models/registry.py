"""The models by name. This module imports none of them until one is asked for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from topicgrove.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from topicgrove.storage.atomic import StrPath


@dataclass(frozen=True)
class ModelEntry:
    name: str
    class_name: str
    family: str
    summary: str
    reads: Literal["items", "bitext"] = "items"

    @property
    def module(self) -> str:
        return f"models.{self.family}.estimators"

    def estimator(self) -> Any:
        return getattr(import_module(f"topicgrove.{self.module}"), self.class_name)


MODELS = {
    entry.name: entry
    for entry in [
        ModelEntry("h-symcorr-lda", "HSymCorrLDA", "tree", "A tree from all modes, as equals."),
        ModelEntry("h-corr-lda", "HCorrLDA", "tree", "A tree in which one mode leads the others."),
        ModelEntry("hlda", "HLDA", "tree", "A tree from all modes merged into one bag of words."),
        ModelEntry(
            "symcorr-lda", "SymCorrLDA", "flat", "A list of topics from all modes, as equals."
        ),
        ModelEntry("corr-lda", "CorrLDA", "flat", "A list in which one mode leads the others."),
        ModelEntry("lda", "LDA", "flat", "A list from all modes merged into one bag of words."),
        ModelEntry("pam", "PAM", "flat.pachinko", "A list of topics, under super-topics."),
        ModelEntry("ctm", "CTM", "logistic_normal", "A list of topics, and how they go together."),
        ModelEntry("sparse-ctm", "SparseCTM", "logistic_normal", "The same, with a sparse graph."),
        ModelEntry("dynamic-ctm", "DynamicCTM", "logistic_normal", "The same, changing over time."),
        ModelEntry("gm-lda", "GMLDA", "flat.regions", "A list of topics of regions and words."),
        ModelEntry("lsi", "LSI", "lsi", "The leading directions of all modes, by an SVD."),
        ModelEntry("harmonium", "Harmonium", "harmonium", "Topics that read an item at once."),
        ModelEntry("harmonium-family", "HarmoniumFamily", "harmonium", "A harmonium per class."),
        ModelEntry(
            "hierarchical-harmonium",
            "HierarchicalHarmonium",
            "harmonium",
            "A harmonium that learns the classes, and how they relate.",
        ),
        ModelEntry("hm-bitam", "HMBiTAM", "alignment", "Word links, with topics.", "bitext"),
        ModelEntry("bitam", "BiTAM", "alignment", "The same, blind to word order.", "bitext"),
    ]
}


def models_with(attribute: str) -> list[str]:
    """The names of the models whose class has this ability. It imports them all."""
    return [name for name in MODELS if getattr(MODELS[name].estimator(), attribute, False)]


def create(name: str, /, **settings: Any) -> Any:
    """An estimator by its name on the command line, with its settings checked."""
    if name not in MODELS:
        raise InputError(
            f"There is no model called {name!r}.{did_you_mean(name, MODELS)} "
            f"The models are {', '.join(MODELS)}."
        )
    estimator = MODELS[name].estimator()()
    known = estimator.get_params()
    for setting in settings.keys() - known:
        raise InputError(
            f"{name} has no setting called {setting!r}.{did_you_mean(setting, known)} "
            f"Its settings are {', '.join(known)}."
        )
    estimator.set_params(**settings)._check_settings()
    return estimator


def nested(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """`NAME.KEY` is one entry of a setting that is a dict."""
    settings = {target: value for target, value in chosen.items() if "." not in target}
    for target in chosen:
        name, dot, key = target.partition(".")
        if dot and name in chosen:
            raise InputError(f"The settings give both {name} and {target}. Keep one of them.")
        if dot:
            settings.setdefault(name, {})[key] = chosen[target]
    return settings


def load(path: "StrPath") -> Any:
    """Open a model that `save` or `topicgrove fit` wrote. No code in the file is ever run."""
    from topicgrove.storage.container import read_grove
    from topicgrove.storage.inputs import protect_model

    state = read_grove(path)
    protect_model(path)
    name = state.text("model")
    if name not in MODELS:
        raise InputError(
            f"{path} holds a model called {name!r:.60}, which this version does not have. "
            "Install a later version of topicgrove."
        )
    return MODELS[name].estimator()._from_state(state)


@contextmanager
def editing(path: "StrPath") -> Iterator[Any]:
    """Open a model for a change, and save it when the block ends well.

    Any other writer of the file waits until then, so that neither change is lost:

        with topicgrove.editing("photos.grove") as model:
            model.rename(1, "Holidays")
    """
    from topicgrove.storage.atomic import check_output
    from topicgrove.storage.locks import file_lock

    check_output(path, is_model=True)
    with file_lock(path):
        yield (model := load(path))
        model.save(path)
