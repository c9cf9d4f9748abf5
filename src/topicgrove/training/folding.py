"""Sum what a pure function makes of many blocks, in one order on threads and on a cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from topicgrove.numerics.stored import Stored
from topicgrove.training.worker import as_task

Block = Mapping[str, Any]  # Arrays, or sparse matrices, by name.

_FAN_IN = 8


class Fold(NamedTuple):
    """`work(model, number, block)` returns what `take` gets, in order, and what `add` sums."""

    work: Callable[[Any, int, Block], tuple[Any, Any]]
    model: Any
    add: Callable[..., Any]
    take: Callable[[Any], None]


def tree_sum(parts: Iterable[Any], add: Callable[..., Any]) -> Any:
    """Add every eight parts, then every eight of those sums, and so on."""
    levels: list[list[Any]] = [[]]
    for part in parts:
        levels[0].append(part)
        for level, waiting in enumerate(levels):
            if len(waiting) == _FAN_IN:
                levels += [[]] * (level + 1 == len(levels))
                levels[level + 1].append(add(*waiting))
                waiting.clear()
    return add(*(part for waiting in reversed(levels) for part in waiting))


def fold_here(
    fold: Fold, blocks: Iterable[Block], map: Callable[..., Iterable[Any]], width: int
) -> Any:
    def sums() -> Iterator[Any]:
        numbered = enumerate(blocks)
        while some := list(islice(numbered, 8 * width)):
            for own, part in map(lambda pair: fold.work(fold.model, *pair), some):
                fold.take(own)
                yield part

    return tree_sum(sums(), fold.add)


def fold_there(
    fold: Fold, blocks: Iterable[Block], client: Any, width: int, wait: Callable[[Any], Any]
) -> Any:
    """The scheduler keeps every task's input until its sum is safe, so it can repeat a lost one."""
    model, outputs = client.submit(_same, _Sealed(fold.model), pure=False), deque[Any]()
    shared: dict[str, bool] = {}

    def portable(value: Any) -> Any:
        if (stored := Stored.of(value)) is None:
            return value
        for path in {piece.path for piece in stored.pieces} - shared.keys():
            seen = client.run(_stamp, path).values()
            shared[path] = None not in seen and set(seen) == {_stamp(path)}
        return stored if all(shared[piece.path] for piece in stored.pieces) else value

    def sums() -> Iterator[Any]:
        for number, block in enumerate(blocks):
            sent = _Sealed({name: portable(value) for name, value in block.items()})
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                done = client.submit(_work, fold.work, model, number, sent, pure=False)
            outputs.append(client.submit(_part, done, 0))
            yield client.submit(_part, done, 1)
            if len(outputs) > 3 * width:
                fold.take(wait(outputs.popleft()))
        while outputs:
            fold.take(wait(outputs.popleft()))

    return wait(tree_sum(sums(), lambda *parts: client.submit(_add, fold.add, *parts)))


class _Sealed:
    """Dask would look inside a tuple or a dict."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        return (status := os.stat(path)).st_size, status.st_mtime_ns  # noqa: PTH116
    except OSError:
        return None


def _same(model: _Sealed) -> _Sealed:
    return model


def _work(work: Callable[..., Any], model: _Sealed, number: int, block: _Sealed) -> _Sealed:
    own = {
        name: each.read() if isinstance(each, Stored) else each
        for name, each in block.content.items()
    }
    with as_task():
        return _Sealed(work(model.content, number, own))


def _part(done: _Sealed, at: int) -> _Sealed:
    return _Sealed(done.content[at])


def _add(add: Callable[..., Any], *parts: _Sealed) -> _Sealed:
    return _Sealed(add(*(part.content for part in parts)))
