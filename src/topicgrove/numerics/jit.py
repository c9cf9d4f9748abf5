"""The decorators for kernels, their cache, and what happens while they compile."""

import hashlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from topicgrove import progress

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_OPTIONS |= {"no_cfunc_wrapper": True}


def jit(function: F) -> F:
    """Compile a serial kernel that releases the GIL, and cache it on disk.

    Kernels allocate nothing: their callers pass outputs and scratch space in. That lets Numba
    drop reference counting, which otherwise costs an atomic operation per array per call.
    Division follows NumPy, since the check for zero keeps loops from being vectorised.
    """
    return _cached(function)


def callee(function: F) -> F:
    """Compile a part that only kernels call. Python must not call it: it lacks the wrapper for
    that, which takes longer to compile than most parts do."""
    return _cached(function, no_cpython_wrapper=True)


def _cached(function: F, **options: Any) -> F:
    kernel: Any = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        kernel._cache = _Cache(function)
    return cast(F, kernel)


def inline(function: F) -> F:
    """Inline a part of a kernel's loop. A call would pass each array's fields on the stack."""
    return cast(F, numba.njit(forceinline=True, **_OPTIONS)(function))


class _Cache(FunctionCache):
    """Numba's own cache misses changes to callees in other files, and the bounds-check switch."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(sig, codegen), _sources_hash(), numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]

    def is_empty(self) -> bool:
        with suppress(Exception):  # As in `load_overload`.
            own = (_sources_hash(), numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
            return all(key[-2:] != own for key in self._cache_file._load_index())
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle, or one that names a class of an earlier version.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk is no reason to fail a fit.
            super().save_overload(sig, data)


@cache
def _sources_hash() -> str:
    """Hash the kernels, and each family's `state.py`: a kernel finds fields by their position."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        marks = (b"@jit", b"@callee", b"@inline", b"import numba", b"from numba")
        if path.name == "state.py" or any(mark in source for mark in marks):
            digest.update(source)
    return digest.hexdigest()


@contextmanager
def compiling_ahead(kernel: Any, module: str) -> Iterator[None]:
    """Run a module in a second process during this block, unless the kernel is in the cache.

    The module compiles into the cache, and this process loads whatever is ready when it needs it.
    """
    is_wanted = not kernel.overloads and isinstance(kernel._cache, _Cache) and sys.executable
    if not (is_wanted and kernel._cache.is_empty()):
        yield
        return
    silent: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-P", "-m", module], **silent) as helper:
        try:
            yield
        finally:
            helper.kill()


class _CompileNote(event.Listener):
    def __init__(self) -> None:
        self._note: Callable[[str], None] | None = progress.noter()

    def on_start(self, event: Any) -> None:
        if self._note:  # Numba compiles under one lock, so no two threads are here at once.
            self._note("Compiling the kernels for this computer. They are kept for later runs.")
            self._note = None

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def compile_note() -> Iterator[None]:
    """Say so, once, if a kernel has to be compiled in this block, on whichever thread."""
    with event.install_listener("numba:compile", _CompileNote()):
        yield
