"""Sweeps on a real scheduler and worker processes."""

import socket

import pytest
from scale.planted import assert_as_on_threads, create, data

import topicgrove as tg
from topicgrove.estimators import registry
from topicgrove.storage.container import read_grove
from topicgrove.training import cluster as spreading
from topicgrove.training import spill


def watch_sweeps(fatal=None):
    """Runs on a worker: note each shard that is swept, and die in the middle of one."""
    import os
    import signal

    from topicgrove.models.flat.pachinko import fitting as pam
    from topicgrove.models.flat_sampler import shards
    from topicgrove.models.tree import chains as tree

    tree.seen = []

    def wrap(function):
        function = getattr(function, "inner", function)

        def wrapper(*arguments):
            tree.seen.append(1)
            if len(tree.seen) == fatal:
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            return function(*arguments)

        wrapper.inner = function
        return wrapper

    tree.sweep_shard, shards.word_lists = wrap(tree.sweep_shard), wrap(shards.word_lists)
    pam.word_lists = wrap(pam.word_lists)


def swept():
    from topicgrove.models.tree import chains

    return len(chains.seen)


def on_workers(client, function, *arguments, **options):
    """By value, since workers cannot import the tests."""
    copy = type(function)(function.__code__, {"__name__": "__main__"}, None, function.__defaults__)
    return client.run(copy, *arguments, **options)


@pytest.mark.parametrize("name", ["h-symcorr-lda", "symcorr-lda", "pam"])
def test_two_workers_give_the_model_of_threads(name, cluster, monkeypatch):
    monkeypatch.setattr(spill, "MOST_HELD", 0)
    on_workers(cluster.client, watch_sweeps)
    assert_as_on_threads(name, create(name).fit(data(name), scheduler=cluster.client))
    counts = list(on_workers(cluster.client, swept).values())
    assert len(counts) == 2
    assert min(counts) > 20


def test_shards_travel_once_and_states_seldom(cluster, monkeypatch):
    from distributed import Client, Future

    parcels, results, scatter, result = [], [], Client.scatter, Future.result
    monkeypatch.setattr(Client, "scatter", lambda *a, **k: parcels.append(a[1]) or scatter(*a, **k))
    monkeypatch.setattr(Future, "result", lambda *a: results.append(got := result(*a)) or got)
    create("lda", max_iter=22).fit(data("lda"), scheduler=cluster.address)
    sent, fetched = ([parcel.content for parcel in each] for each in (parcels, results))
    assert sum(hasattr(each, "words") for each in sent) == 2
    for contents in (sent, fetched):  # Each worker's states go out once, and come back once.
        assert sum(isinstance(each, list) and hasattr(each[0], "topics") for each in contents) == 2


@pytest.mark.parametrize(("name", "fatal"), [("h-symcorr-lda", 30), ("symcorr-lda", 45)])
def test_a_worker_killed_in_a_sweep_changes_nothing(name, fatal, cluster, capsys):
    cluster.client.wait_for_workers(2, timeout=120)
    victim = min(cluster.client.nthreads())
    on_workers(cluster.client, watch_sweeps, fatal, workers=[victim])
    model = create(name, verbose=True).fit(data(name), scheduler=cluster.client)
    assert victim not in cluster.client.nthreads()
    assert "A worker was lost" in capsys.readouterr().err
    assert_as_on_threads(name, model)
    cluster.client.wait_for_workers(2, timeout=120)


def test_a_lost_cluster_leaves_a_checkpoint_of_all_sweeps(cluster, monkeypatch, tmp_path):
    from distributed import Client

    sweep, calls, name = spreading.Cluster.sweep, [], "symcorr-lda"

    def losing(self, *arguments):
        calls.append(1)
        if len(calls) == 6:
            client.close()
        return sweep(self, *arguments)

    monkeypatch.setattr(spreading.Cluster, "sweep", losing)
    client = Client(cluster.address, set_as_default=False)
    with pytest.raises(ConnectionError, match="scheduler is gone"):
        create(name).fit(data(name), scheduler=client, checkpoint=tmp_path / "c")
    assert len(read_grove(tmp_path / "c").sections("history")) == 5
    assert_as_on_threads(name, create(name).fit(data(name), checkpoint=tmp_path / "c", resume=True))


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(spreading, "__version__", "99")
    with pytest.raises(tg.InputError, match="Install the same version"):
        create("lda").fit(data("lda"), scheduler=cluster.client)


def test_a_scheduler_that_does_not_answer_is_named(cluster, monkeypatch):
    monkeypatch.setattr(spreading, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(tg.InputError, match=f"Cannot reach the scheduler '{address}'"):
            create("lda").fit(data("lda"), scheduler=address)


@pytest.mark.parametrize("name", ["lsi", "gm-lda"])
def test_a_model_that_has_no_use_for_the_cluster_says_so(name, cluster):
    with pytest.warns(tg.TopicgroveWarning, match="cluster has nothing to do"):
        registry.create(name, n_components=2, max_iter=1).fit(data("lda"), scheduler=cluster.client)
