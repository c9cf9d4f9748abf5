"""Find the topics in a collection of photos or texts, as a browsable tree."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicgrove.errors import InputError, TopicgroveWarning

if TYPE_CHECKING:
    from topicgrove import evaluation
    from topicgrove.data.collection import Collection
    from topicgrove.data.topics import Topic, TopicList, TopicTree
    from topicgrove.evaluation.comparing import compare
    from topicgrove.explorer.comparison_plots import plot_comparison
    from topicgrove.explorer.plots import plot_history, plot_shares, plot_topics, plot_tree
    from topicgrove.explorer.relation_plots import (
        plot_classes,
        plot_graph,
        plot_layers,
        plot_trends,
        plot_words,
    )
    from topicgrove.explorer.relations import write_graphml
    from topicgrove.features.summary import inspect
    from topicgrove.models.alignment.estimators import BiTAM, HMBiTAM
    from topicgrove.models.flat.estimators import LDA, CorrLDA, SymCorrLDA
    from topicgrove.models.flat.pachinko.estimators import PAM
    from topicgrove.models.flat.regions.estimators import GMLDA
    from topicgrove.models.harmonium.estimators import (
        Harmonium,
        HarmoniumFamily,
        HierarchicalHarmonium,
    )
    from topicgrove.models.logistic_normal.estimators import CTM, DynamicCTM, SparseCTM
    from topicgrove.models.lsi.estimators import LSI
    from topicgrove.models.registry import load
    from topicgrove.models.tree.estimators import HLDA, HCorrLDA, HSymCorrLDA
    from topicgrove.readers.bitext.files import read_bitext
    from topicgrove.readers.source import read
    from topicgrove.sidecars.writing import undo_xmp, write_xmp

__version__ = "0.1.0"

__all__ = [
    "CTM",
    "GMLDA",
    "HLDA",
    "LDA",
    "LSI",
    "PAM",
    "BiTAM",
    "Collection",
    "CorrLDA",
    "DynamicCTM",
    "HCorrLDA",
    "HMBiTAM",
    "HSymCorrLDA",
    "Harmonium",
    "HarmoniumFamily",
    "HierarchicalHarmonium",
    "InputError",
    "SparseCTM",
    "SymCorrLDA",
    "Topic",
    "TopicList",
    "TopicTree",
    "TopicgroveWarning",
    "compare",
    "evaluation",
    "inspect",
    "load",
    "plot_classes",
    "plot_comparison",
    "plot_graph",
    "plot_history",
    "plot_layers",
    "plot_shares",
    "plot_topics",
    "plot_tree",
    "plot_trends",
    "plot_words",
    "read",
    "read_bitext",
    "undo_xmp",
    "write_graphml",
    "write_xmp",
]

# Imported on first use, so that `import topicgrove` and `--help` stay quick.
_HOMES = {
    "Collection": "data.collection",
    "Topic": "data.topics",
    "TopicList": "data.topics",
    "TopicTree": "data.topics",
    "read": "readers.source",
    "read_bitext": "readers.bitext.files",
    "inspect": "features.summary",
    "write_xmp": "sidecars.writing",
    "undo_xmp": "sidecars.writing",
    "plot_history": "explorer.plots",
    "plot_shares": "explorer.plots",
    "plot_topics": "explorer.plots",
    "plot_tree": "explorer.plots",
    "plot_comparison": "explorer.comparison_plots",
    "plot_classes": "explorer.relation_plots",
    "plot_graph": "explorer.relation_plots",
    "plot_layers": "explorer.relation_plots",
    "plot_trends": "explorer.relation_plots",
    "plot_words": "explorer.relation_plots",
    "write_graphml": "explorer.relations",
    "compare": "evaluation.comparing",
    "load": "models.registry",
    "LDA": "models.flat.estimators",
    "CorrLDA": "models.flat.estimators",
    "SymCorrLDA": "models.flat.estimators",
    "CTM": "models.logistic_normal.estimators",
    "SparseCTM": "models.logistic_normal.estimators",
    "DynamicCTM": "models.logistic_normal.estimators",
    "PAM": "models.flat.pachinko.estimators",
    "GMLDA": "models.flat.regions.estimators",
    "LSI": "models.lsi.estimators",
    "Harmonium": "models.harmonium.estimators",
    "HarmoniumFamily": "models.harmonium.estimators",
    "HierarchicalHarmonium": "models.harmonium.estimators",
    "BiTAM": "models.alignment.estimators",
    "HMBiTAM": "models.alignment.estimators",
    "HLDA": "models.tree.estimators",
    "HCorrLDA": "models.tree.estimators",
    "HSymCorrLDA": "models.tree.estimators",
}


def __getattr__(name: str) -> Any:
    if name == "evaluation":
        return import_module("topicgrove.evaluation")
    if name not in _HOMES:
        raise AttributeError(f"module 'topicgrove' has no attribute {name!r}")
    return getattr(import_module(f"topicgrove.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
