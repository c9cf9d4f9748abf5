"""The kernel cache, tried in new processes on a copy of the decorator with two toy kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import topicgrove
from topicgrove import progress
from topicgrove.numerics.jit import compile_note, jit
from topicgrove.training.executor import threads

NOTE = "Compiling the kernels"
STATE = """
from collections import namedtuple
Pair = namedtuple("Pair", "{}")
"""
CALLEE = """
from topicgrove.numerics.jit import jit
@jit
def offset():
    return {}
"""
CALLER = """
from topicgrove.callee import offset
from topicgrove.numerics.jit import jit
@jit
def total(pair):
    return pair.first + offset()
"""
MAIN = """
from topicgrove import caller, progress, state
from topicgrove.numerics.jit import compile_note
with progress.shown(), compile_note():
    print(caller.total(state.Pair(first=1, second=2)))
"""


@pytest.fixture
def package(tmp_path):
    source, copy = Path(topicgrove.__file__).parent, tmp_path / "topicgrove"
    (copy / "numerics").mkdir(parents=True)
    shutil.copy(source / "numerics" / "jit.py", copy / "numerics")
    shutil.copy(source / "progress.py", copy)
    (copy / "__init__.py").touch()
    (copy / "state.py").write_text(STATE.format("first second"))
    (copy / "callee.py").write_text(CALLEE.format(10))
    (copy / "caller.py").write_text(CALLER)
    return copy


def run(package, **variables):
    """The toy kernel's answer, and whether it was compiled."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA")}
    done = subprocess.run(
        [sys.executable, "-c", MAIN],
        cwd=package.parent,
        env=inherited | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), NOTE in done.stderr


def test_the_cache_serves_until_anything_compiled_into_it_changes(package):
    assert run(package) == (11, True)
    assert run(package) == (11, False)
    assert run(package, NUMBA_BOUNDSCHECK="1") == (11, True)
    (package / "callee.py").write_text(CALLEE.format(200))
    assert run(package) == (201, True)
    (package / "state.py").write_text(STATE.format("second, first"))
    assert run(package) == (201, True)


def test_a_damaged_cache_is_replaced(package):
    run(package)
    for index in package.glob("__pycache__/*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert run(package) == (11, True)
    assert run(package) == (11, False)


def test_kernels_run_where_no_folder_is_writable(package):
    blocked = package / "__pycache__"
    blocked.touch()  # Permissions would not stop root, but a file in the folder's place does.
    assert run(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (11, True)
    assert not list(package.parent.rglob("*.nbi"))


@pytest.mark.parametrize("shown", [True, False])
def test_the_note_comes_once_from_any_thread_if_progress_is_shown(shown, capsys):
    kernel = jit(eval("lambda x: x + 1"))  # It has no file, so no cache either.
    with progress.shown(shown), compile_note(), threads(2) as executor:
        assert list(executor.map(kernel, [1, 2.5])) == [2, 3.5]
    assert capsys.readouterr().err.count(NOTE) == shown
