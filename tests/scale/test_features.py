import os
import tarfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from features.samples import photos

import topicgrove as tg
from topicgrove.features import distributed, extract
from topicgrove.features.fitting import fit_features
from topicgrove.features.patches import Color
from topicgrove.readers.files.packed import reference


def featurise(collection, client=None):
    with distributed.spread_over(client):
        return fit_features(replace(collection, cache=False), seed=0, n_jobs=1)[1]


def describe(client, paths, advance=lambda steps: None):
    return distributed.describe_on_workers(
        client, paths, [Color(16)], list, pytest.fail, cached=False, advance=advance
    )


@pytest.fixture
def paths(tmp_path):
    return [tmp_path / name for name in photos(tmp_path, 8).pictures] * 20


def test_workers_give_what_threads_give(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("topicgrove.features.visual.SAMPLE_PICTURES", 6)
    collection = photos(tmp_path, 24, features=("sift", "color", "regions"))
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        packed = {}
        for name in collection.pictures[::-2]:
            packed[name] = reference("a.tar.gz", name, archive.offset)
            archive.add(tmp_path / name, name)
    monkeypatch.chdir(tmp_path)  # The workers stay where they are.
    pictures = tuple(packed.get(name, name) for name in collection.pictures)
    collection = replace(collection, pictures=pictures, root=Path(), strict=True)
    here = featurise(collection)
    monkeypatch.setattr(extract, "decode", None)
    there = featurise(collection, cluster.client)
    for name in ("sift", "color"):
        assert not (there.modes[name].counts != here.modes[name].counts).nnz
    assert np.array_equal(there.modes["regions"].vectors, here.modes["regions"].vectors)


def test_unreadable_pictures_are_told_as_on_threads(cluster, tmp_path):
    collection = photos(tmp_path, 12, features=("color",))
    (tmp_path / "3.png").write_text("no picture")
    (tmp_path / "10.png").unlink()
    said = []
    for client in (None, cluster.client):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", tg.TopicgroveWarning)
            featurise(collection, client)
        with pytest.raises(tg.InputError) as error:
            featurise(replace(collection, strict=True), client)
        told = [str(each.message) for each in caught if each.category is tg.TopicgroveWarning]
        said.append([*told, str(error.value)])
    assert said[0] == said[1]
    assert "cannot read 2 of 12" in said[0][0]


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that is not shared")
def test_a_picture_that_workers_cannot_see_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    collection = replace(photos(tmp_path, 2, features=("color",)), root=Path("/proc/self/cwd"))
    with pytest.raises(tg.InputError, match="exists here, but a worker cannot see it"):
        featurise(collection, cluster.client)


def test_few_tasks_are_in_flight_and_an_interrupt_cancels_them(cluster, paths, monkeypatch):
    futures, submit = [], cluster.client.submit

    def record(*arguments, **options):
        futures.append(submit(*arguments, **options))
        return futures[-1]

    def interrupt(steps):
        raise KeyboardInterrupt

    cluster.client.wait_for_workers(2, timeout=120)
    monkeypatch.setattr(cluster.client, "submit", record)
    monkeypatch.setattr(distributed, "TASKS_PER_THREAD", 2)
    monkeypatch.setattr(distributed, "MOST_BATCHES", 1)
    with pytest.raises(KeyboardInterrupt):
        describe(cluster.client, paths, interrupt)
    job, _, *waiting = futures
    assert [future.cancelled() for future in (job, *waiting)] == [True] * 4


def test_a_lost_worker_changes_nothing(cluster, paths, monkeypatch):
    monkeypatch.setattr(distributed, "MOST_BATCHES", 1)
    cluster.client.wait_for_workers(2, timeout=120)
    whole, done = describe(cluster.client, paths[:8]), []
    victim = min(cluster.client.run(os.getpid).values())

    def kill_once(steps):
        if not done:
            os.kill(victim, 9)
        done.append(steps)

    found = describe(cluster.client, paths, kill_once)
    assert sum(done) == len(found) == len(paths)
    assert all(np.array_equal(found[at][0], whole[at % 8][0]) for at in found)
