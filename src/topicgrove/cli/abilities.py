"""Which traits of a model each command and option needs."""

from typing import NamedTuple

from topicgrove.errors import InputError
from topicgrove.models.registry import MODELS, ModelEntry, Trait


class _Need(NamedTuple):
    trait: Trait
    lack: str  # Of a model without it.


_ITEMS = _Need(Trait.ITEMS, "learns from bitext, and keeps no items, pictures, tags or labels")
_NO_LEVELS = "has a list of topics, without levels"
_A_LIST = "has a list of topics, whose number --topics sets"
_BITEXT = _Need(Trait.BITEXT, "reads no bitext, and knows no translations")
_CHECKPOINTS = _Need(Trait.CHECKPOINTS, "keeps no checkpoint")
_GRAPH = _Need(Trait.GRAPH, "has no graph of its topics")
_EPOCHS = _Need(Trait.EPOCHS, "does not change over time")

# An option also needs what its command does.
_NEEDS = {
    "fit": _Need(
        Trait.ITEMS, "learns from bitext, so give it to `topicgrove align BITEXT --model`"
    ),
    "fit --topics": _Need(
        Trait.LIST,
        "chooses its own number of topics, so give --detail instead: under 1 for a coarser tree, "
        "over 1 for a finer one",
    ),
    "fit --depth": _Need(Trait.TREE, _A_LIST),
    "fit --detail": _Need(Trait.TREE, _A_LIST),
    "fit --preset": _Need(Trait.PRESET, "has no preset"),
    "fit --guide": _Need(Trait.GUIDE, "takes no guide"),
    "fit --prevalence": _Need(Trait.GRAPH, "has no covariates in its prior"),
    "fit --from": _Need(Trait.TREE, "cannot grow, so fit all items anew"),
    "fit --edits-from": _ITEMS,
    "sync": _Need(Trait.TREE, "cannot grow, so fit all items anew with --edits-from"),
    "edit": _ITEMS,
    **{
        f"edit {verb}": _Need(Trait.TREE, _NO_LEVELS) for verb in ("split", "move", "attach", "new")
    },
    "fit --resume": _CHECKPOINTS,
    "fit --checkpoint-every": _CHECKPOINTS,
    "fit --scheduler": _Need(
        Trait.CLUSTER, "can only describe pictures on a cluster, and the source has none"
    ),
    "topics --depth": _Need(Trait.TREE, _NO_LEVELS),
    "topics --by": _ITEMS,
    "topics --pictures": _ITEMS,
    "topics -o FILE.graphml": _GRAPH,
    "topics --show graph": _GRAPH,
    "topics --show trends": _EPOCHS,
    "topics --show words": _EPOCHS,
    "topics --epoch": _EPOCHS,
    "topics --show layers": _Need(Trait.SUPER_TOPICS, "has no super-topics"),
    "topics --show classes": _Need(Trait.CLASS_MAP, "has no map of classes"),
    "report --root": _ITEMS,
    "items": _ITEMS,
    "items --also": _Need(Trait.TREE, "lets every item mix its topics, as `transform` shows"),
    "transform --mixture": _Need(Trait.TREE, "always reads an item as a mixture"),
    "transform --pivots": _Need(Trait.SYMMETRIC, "lets no item choose the mode that leads"),
    "transform --documents": _BITEXT,
    **dict.fromkeys(["duplicates", "audit", "sample", "export"], _ITEMS),
    **dict.fromkeys(["words", "effects", "table"], _ITEMS),
    "annotate": _ITEMS,
    "search": _ITEMS,
    "classify": _ITEMS,
    "align": _BITEXT,
    "lexicon": _BITEXT,
}
_FEW = 3


def can(entry: ModelEntry, use: str) -> bool:
    """`use` is a command, or a command and an option."""
    return _lack(entry, use) is None


def require(entry: ModelEntry, use: str, path: str | None = None) -> None:
    """Refuse in one line that says why, and which models can. `path` is the model's file."""
    if lack := _lack(entry, use):
        model = entry.name if path is None else f"{path} holds {entry.name}, which"
        raise InputError(f"{model} {lack}. `{use}` works with {_able(use)}.")


def _lack(entry: ModelEntry, use: str) -> str | None:
    for need in filter(None, map(_NEEDS.get, (use.split()[0], use))):
        if need.trait not in entry.traits:
            return need.lack
    return None


def _able(use: str) -> str:
    unable = [name for name, entry in MODELS.items() if _lack(entry, use)]
    if len(unable) <= _FEW:
        return f"every model but {_listed(unable)}"
    return _listed([name for name in MODELS if name not in unable])


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
