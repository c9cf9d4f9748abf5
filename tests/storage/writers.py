"""Writers for other processes to run. They stall at random, and one is killed at a chosen line."""

import os
import random
import signal
import sys
import time
import warnings

import topicgrove as tg
from topicgrove.data.answers import Annotation

_TRACED = ("atomic.py", "locks.py", "plan.py", "registry.py")


def rename(folder, word):
    with tg.editing(folder / "m.grove") as model:
        model.rename(int(word[1:]) + 3 * (word[0] == "b"), word)


def tag(folder, word):
    items = tg.read(folder / "photos")
    tg.write_xmp([Annotation(id, [(word, 1.0)], True) for id in items.ids], items)


def run(change, folder, name, seed, lines_to_live):
    """Make three changes, and report each in a file of its own once it has returned."""
    warnings.simplefilter("ignore")
    chance, lines = random.Random(seed), 0

    def trace(frame, event, _):
        nonlocal lines
        if not frame.f_code.co_filename.endswith(_TRACED):
            return None
        if (lines := lines + 1) == lines_to_live:
            os.kill(os.getpid(), signal.SIGKILL)
        if chance.random() < 0.05:
            time.sleep(0.004)
        return trace

    sys.settrace(trace)
    for word in (f"{name}{number}" for number in range(3)):
        change(folder, word)
        (folder / "reported" / word).touch()
