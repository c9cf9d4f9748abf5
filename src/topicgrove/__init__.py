"""Find the topics in a collection of photos, texts or videos, as a browsable tree."""

from importlib import import_module as _import_module

__version__ = "0.2.0"

# Each name is imported on first use, so that `import topicgrove` and `--help` stay quick. Type
# checkers read `__init__.pyi`.
_HOMES = {
    "InputError": "errors",
    "TopicgroveWarning": "errors",
    "Collection": "data.collection",
    "Topic": "data.topics",
    "TopicList": "data.topics",
    "TopicTree": "data.topics",
    "read": "readers.source",
    "read_bitext": "readers.bitext.pairs",
    "inspect": "features.summary",
    "write_xmp": "library.sidecars.writer",
    "undo_xmp": "library.sidecars.writer",
    "plot_history": "explorer.plots",
    "plot_effects": "explorer.share_plots",
    "plot_shares": "explorer.share_plots",
    "plot_topics": "explorer.plots",
    "plot_tree": "explorer.plots",
    "plot_comparison": "explorer.score_plots",
    "plot_classes": "explorer.relation_plots",
    "plot_graph": "explorer.relation_plots",
    "plot_layers": "explorer.relation_plots",
    "plot_trends": "explorer.relation_plots",
    "plot_words": "explorer.relation_plots",
    "write_graphml": "explorer.relations",
    "compare": "evaluation.comparing",
    "open_app": "app.launch",
    "load": "estimators.registry",
    "editing": "estimators.registry",
    **{
        model.class_name: model.module
        for model in _import_module("topicgrove.models.registry").MODELS.values()
    },
}

__all__ = sorted([*_HOMES, "evaluation"])


def __getattr__(name: str) -> object:
    if name == "evaluation":
        return _import_module("topicgrove.evaluation")
    if name not in _HOMES:
        raise AttributeError(f"module 'topicgrove' has no attribute {name!r}")
    return getattr(_import_module(f"topicgrove.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
