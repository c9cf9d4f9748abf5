"""The models by name, with what each can do. This module imports none of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Flag, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicgrove.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from topicgrove.models.protocols import ModelFamily


class Trait(Flag):
    ITEMS = auto()  # It learns from a collection of items.
    BITEXT = auto()
    TREE = auto()
    LIST = auto()
    MERGES_MODES = auto()  # All modes of tokens are one bag of words.
    LEARNS_LABELS = auto()
    PRESET = auto()
    GUIDE = auto()
    CHECKPOINTS = auto()
    CLUSTER = auto()  # It sweeps on Dask's workers.
    GRAPH = auto()
    EPOCHS = auto()
    SUPER_TOPICS = auto()
    CLASS_MAP = auto()
    SYMMETRIC = auto()  # Each item has shares of pivots.


@dataclass(frozen=True)
class ModelEntry:
    name: str
    estimator: str  # A module in `estimators`, and its class.
    family: str  # A package in `models`.
    traits: Trait
    summary: str

    @property
    def module(self) -> str:
        return f"estimators.{self.estimator.partition('.')[0]}"

    @property
    def class_name(self) -> str:
        return self.estimator.partition(".")[2]

    def open_family(self) -> "ModelFamily":
        return import_module(f"topicgrove.models.{self.family}.model").Family(self)


_SAMPLER = Trait.ITEMS | Trait.PRESET | Trait.CHECKPOINTS | Trait.CLUSTER
_TREE = _SAMPLER | Trait.TREE | Trait.GUIDE
_FLAT, _LIST = _SAMPLER | Trait.LIST, Trait.ITEMS | Trait.LIST
_MERGED, _LABELLED = Trait.MERGES_MODES, _LIST | Trait.LEARNS_LABELS
_CTM, _BITEXT = _LIST | _MERGED | Trait.GRAPH, Trait.BITEXT | Trait.LIST

# fmt: off
MODELS = {entry.name: entry for entry in [
    ModelEntry("h-symcorr-lda", "trees.HSymCorrLDA", "tree", _TREE | Trait.SYMMETRIC,
               "A tree from all modes, as equals."),
    ModelEntry("h-corr-lda", "trees.HCorrLDA", "tree", _TREE,
               "A tree in which one mode leads the others."),
    ModelEntry("hlda", "trees.HLDA", "tree", _TREE | _MERGED,
               "A tree from all modes merged into one bag of words."),
    ModelEntry("symcorr-lda", "flat.SymCorrLDA", "flat", _FLAT | Trait.SYMMETRIC,
               "A list of topics from all modes, as equals."),
    ModelEntry("corr-lda", "flat.CorrLDA", "flat.regions", _FLAT,
               "A list in which one mode leads the others."),
    ModelEntry("lda", "flat.LDA", "flat", _FLAT | _MERGED | Trait.GUIDE,
               "A list from all modes merged into one bag of words."),
    ModelEntry("pam", "flat.PAM", "flat.pachinko", _FLAT | _MERGED | Trait.SUPER_TOPICS,
               "A list of topics, under super-topics."),
    ModelEntry("ctm", "correlated.CTM", "logistic_normal", _CTM,
               "A list of topics, and how they go together."),
    ModelEntry("sparse-ctm", "correlated.SparseCTM", "logistic_normal", _CTM,
               "The same, with a sparse graph."),
    ModelEntry("dynamic-ctm", "correlated.DynamicCTM", "logistic_normal", _CTM | Trait.EPOCHS,
               "The same, changing over time."),
    ModelEntry("gm-lda", "flat.GMLDA", "flat.regions", _LIST | Trait.CHECKPOINTS,
               "A list of topics of regions and words."),
    ModelEntry("lsi", "flat.LSI", "lsi", _LIST,
               "The leading directions of all modes, by an SVD."),
    ModelEntry("harmonium", "harmoniums.Harmonium", "harmonium", _LIST,
               "Topics that read an item at once."),
    ModelEntry("harmonium-family", "harmoniums.HarmoniumFamily", "harmonium", _LABELLED,
               "A harmonium per class."),
    ModelEntry("hierarchical-harmonium", "harmoniums.HierarchicalHarmonium", "harmonium",
               _LABELLED | Trait.CLASS_MAP,
               "A harmonium that learns the classes, and how they relate."),
    ModelEntry("hm-bitam", "bilingual.HMBiTAM", "alignment", _BITEXT,
               "Word links, with topics."),
    ModelEntry("bitam", "bilingual.BiTAM", "alignment", _BITEXT,
               "The same, blind to word order."),
]}
# fmt: on


def models_with(trait: Trait) -> list[str]:
    return [name for name, entry in MODELS.items() if trait in entry.traits]


def entry_named(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(
            f"There is no model called {name!r}.{did_you_mean(name, MODELS)} "
            f"The models are {', '.join(MODELS)}."
        )
    return MODELS[name]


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
