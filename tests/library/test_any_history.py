"""Random changes to the files, syncs, edits, undos and kills, on one stored model."""

import io
import os
import shutil
import signal
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine
from library.photos import SUBJECTS, digests, fit, leaves, photo, stock
from photo_files import packet, write

import topicgrove as tg

ANY, SUBJECT = st.integers(0, 999), st.sampled_from(list(SUBJECTS))
VERBS = st.sampled_from(["merge", "split", "move", "attach", "new_topic", "hide", "rename"])
KILLED = 9


def state(model):
    return leaves(model), [(each.id, each.parent, each.name, each.size) for each in model.tree_]


def pick(choices, number):
    return choices[number % len(choices)]


def edit(model, verb, first, second):
    topic, other = (pick(list(model.tree_), number).id for number in (first, second))
    arguments = {
        "split": [topic],
        "hide": [topic],
        "move": [model.items_.ids[first % len(model.items_) :][:4], other],
        "new_topic": [f"new {first}", other],
        "rename": [topic, f"name {second}"],
    }
    getattr(model, verb)(*arguments.get(verb, [topic, other]))


def killed(work, calls):
    """Run the work in a process that dies without warning at one of its calls that change files."""
    changing, counter = {"write", "flush", "fsync", "replace", "truncate", "unlink"}, count()

    def die(frame, event, function):
        owner = getattr(function, "__self__", None)
        is_file = isinstance(owner, io.BufferedIOBase | type(os)) and event == "c_return"
        if is_file and function.__name__ in changing and next(counter) == calls:
            os._exit(KILLED)

    if not (child := os.fork()):
        try:
            signal.alarm(120)
            sys.setprofile(die)
            with suppress(tg.InputError):
                work()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, KILLED)


class Library(RuleBasedStateMachine):
    def __init__(self, start):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir=start.parent))
        shutil.copytree(start, self.top, dirs_exist_ok=True)
        self.folder, self.path = self.top / "photos", self.top / "m.grove"
        tg.load(self.path).save(self.path)  # It then knows that it has moved.
        self.files, self.numbers = digests(self.folder), count(100)
        self.synced = self.photos()
        self.before_edits = []  # Since the last sync.

    def teardown(self):
        shutil.rmtree(self.top)

    def photos(self):
        return sorted(name for name in self.files if name.endswith(".jpg"))

    def change(self, files):
        self.files = digests(write(self.folder, files))

    @rule(subject=SUBJECT, n=st.integers(1, 6))
    def add(self, subject, n):
        numbers = [next(self.numbers) for _ in range(n)]
        self.change({f"new/{number}.jpg": photo(subject, number) for number in numbers})

    @precondition(lambda self: len(self.photos()) > 18)
    @rule(at=ANY, n=st.integers(1, 10))
    def remove(self, at, n):
        for name in self.photos()[at % len(self.photos()) :][:n]:
            (self.folder / name).unlink()
        self.change({})

    @rule(at=ANY, is_whole=st.booleans())
    def move(self, at, is_whole):
        path = self.folder / pick(self.photos(), at)
        if is_whole:
            path.parent.rename(self.folder / f"album {next(self.numbers)}")
        else:
            path.rename(path.with_stem(f"renamed {next(self.numbers)}"))
        self.change({})

    @rule(at=ANY, subject=SUBJECT, is_sidecar=st.booleans())
    def overwrite(self, at, subject, is_sidecar):
        name, number = pick(self.photos(), at), next(self.numbers)
        sidecar = {f"{name}.xmp": packet([subject, f"tag{number}"])}
        self.change(sidecar if is_sidecar else {name: photo(subject, number)})

    def store_sync(self):
        with tg.editing(self.path) as model:
            return model.set_params(n_jobs=1).sync(force=True)

    @rule()
    def sync(self):
        before, changes = tg.load(self.path), self.store_sync()
        after, touched = tg.load(self.path), {each.id for each in changes}
        self.synced, self.before_edits = self.photos(), []
        old, new = leaves(before), leaves(after)
        for id in old.keys() - touched - {each.previous for each in changes}:
            assert new[id] == old[id] or new[id] >= before.n_topics_
        for topic in before.tree_:
            if topic.id in after.tree_.ids:
                now = after.tree_[topic.id]
                assert (now.name, now.parent) == (topic.name, topic.parent)
        assert list(after.edits_) == list(before.edits_)

    @rule(verb=VERBS, first=ANY, second=ANY)
    def edit(self, verb, first, second):
        with suppress(tg.InputError), tg.editing(self.path) as model:
            before = state(model)
            edit(model, verb, first, second)
            self.before_edits.append(before)

    @rule()
    def undo(self):
        with tg.editing(self.path) as model:
            if model.edits_:
                model.undo()
        if self.before_edits:
            assert state(tg.load(self.path)) == self.before_edits.pop()

    @rule(calls=st.integers(0, 4), verb=VERBS, first=ANY, second=ANY)
    def kill_an_edit(self, calls, verb, first, second):
        def work():
            with tg.editing(self.path) as model:
                edit(model, verb, first, second)

        before = tg.load(self.path)
        killed(work, calls)
        if len((after := tg.load(self.path)).edits_) > len(before.edits_):
            self.before_edits.append(state(before))
        else:
            assert state(after) == state(before)

    @rule(calls=st.integers(0, 150))
    def kill_a_sync(self, calls):
        content = self.path.read_bytes()
        killed(self.store_sync, calls)
        if self.path.read_bytes() != content:
            self.synced, self.before_edits = self.photos(), []

    @invariant()
    def has_each_item_in_one_leaf_and_no_photo_has_changed(self):
        model = tg.load(self.path)
        assert sorted(model.items_.ids) == self.synced
        inner = {node for path in model.paths_.tolist() for node in path if node != path[-1]}
        assert not inner & set(leaves(model).values())
        for topic in model.tree_:
            if children := model.tree_.children(topic.id):
                assert topic.size == sum(child.size for child in children)
        assert digests(self.folder) == self.files


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::topicgrove.errors.TopicgroveWarning")
def test_any_history_leaves_a_sound_model(tmp_path):
    start = tmp_path / "start"
    fit(stock(start / "photos")).save(start / "m.grove")
    chosen = settings(
        max_examples=12,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],  # Shrinking a failure would take many minutes.
        suppress_health_check=list(HealthCheck),
    )
    run_machine(lambda: Library(start), settings=chosen)
