from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A scheduler and two one-thread worker processes on loopback. A killed one is replaced."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    options["local_directory"] = str(tmp_path_factory.mktemp("dask"))
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield SimpleNamespace(client=client, address=local.scheduler_address)
