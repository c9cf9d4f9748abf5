"""Which models can do what. Their classes tell, so a new model needs no entry here."""

from typing import Any, NamedTuple

from topicgrove.errors import InputError
from topicgrove.models.registry import MODELS


class _Need(NamedTuple):
    mark: str  # A method, an attribute or a setting, which the able models have.
    lack: str  # Of a model without it.


_NO_ITEMS = "learns from bitext, and keeps no items, pictures, tags or labels"
_NO_LEVELS = "has a list of topics, without levels"
_A_LIST = "has a list of topics, whose number --topics sets"
_BITEXT = _Need("align", "reads no bitext, and knows no translations")
_CHECKPOINTS = _Need("_keeps_checkpoints", "keeps no checkpoint")
_GRAPH = _Need("covariance_", "has no graph of its topics")
_EPOCHS = _Need("epoch_length", "does not change over time")

# An option also needs what its command does.
_NEEDS = {
    "fit": _Need("_learn", "learns from bitext, so give it to `topicgrove align BITEXT --model`"),
    "fit --topics": _Need(
        "n_components",
        "chooses its own number of topics, so give --detail instead: under 1 for a coarser tree, "
        "over 1 for a finer one",
    ),
    "fit --depth": _Need("depth", _A_LIST),
    "fit --detail": _Need("detail", _A_LIST),
    "fit --preset": _Need("preset", "has no preset"),
    "fit --from": _Need("partial_fit", "cannot grow, so fit all items anew"),
    "fit --resume": _CHECKPOINTS,
    "fit --checkpoint-every": _CHECKPOINTS,
    "fit --scheduler": _Need(
        "_sweeps_on_cluster", "can only describe pictures on a cluster, and the source has none"
    ),
    "topics --depth": _Need("tree_", _NO_LEVELS),
    "topics --by": _Need("topic_shares", _NO_ITEMS),
    "topics --pictures": _Need("list_items", _NO_ITEMS),
    "topics -o FILE.graphml": _GRAPH,
    "topics --show graph": _GRAPH,
    "topics --show trends": _EPOCHS,
    "topics --show words": _EPOCHS,
    "topics --epoch": _EPOCHS,
    "topics --show layers": _Need("super_components_", "has no super-topics"),
    "topics --show classes": _Need("class_relations_", "has no map of classes"),
    "report --root": _Need("list_items", _NO_ITEMS),
    "items": _Need("list_items", _NO_ITEMS),
    "transform --documents": _BITEXT,
    "annotate": _Need("annotate", _NO_ITEMS),
    "search": _Need("search", _NO_ITEMS),
    "classify": _Need("classify", _NO_ITEMS),
    "align": _BITEXT,
    "lexicon": _BITEXT,
}
_FEW = 3


def can(estimator: Any, use: str) -> bool:
    """`use` is a command, or a command and an option."""
    return _lack(type(estimator), use) is None


def require(estimator: Any, use: str, path: str | None = None) -> None:
    """Refuse in one line that says why, and which models can. `path` is the model's file."""
    if lack := _lack(type(estimator), use):
        model = estimator._name if path is None else f"{path} holds {estimator._name}, which"
        raise InputError(f"{model} {lack}. `{use}` works with {_able(use)}.")


def _lack(kind: Any, use: str) -> str | None:
    for need in filter(None, map(_NEEDS.get, (use.split()[0], use))):
        if not (getattr(kind, need.mark, False) or need.mark in kind._get_param_names()):
            return need.lack
    return None


def _able(use: str) -> str:
    unable = [name for name, entry in MODELS.items() if _lack(entry.estimator(), use)]
    if len(unable) <= _FEW:
        return f"every model but {_listed(unable)}"
    return _listed([name for name in MODELS if name not in unable])


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
