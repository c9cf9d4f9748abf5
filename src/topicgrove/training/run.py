"""How one fit is run. Apart from the seed, none of this changes its result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from topicgrove.storage.section import Section
from topicgrove.training.checkpoints import Checkpoints
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Keep, State, Watch


@dataclass(frozen=True)
class Run:
    seed: int
    n_jobs: int
    watch: Watch[Any] | None = None  # It looks at an `answers.mixture.Mixture`.
    client: Any = None  # Dask's.
    checkpoints: Checkpoints | None = None

    def saved_chains(self, n_chains: int) -> list[Section]:
        """Each chain's part of the checkpoint to resume. Empty in a fit that starts afresh."""
        if not (self.checkpoints and (saved := self.checkpoints.state)):
            return []
        parts = saved.sections("chains")
        saved.require(len(parts) == n_chains, "chains", "must be as many as n_chains")
        return parts

    def keep(self, to_state: Callable[[State], Mapping[str, Any]]) -> Keep[State] | None:
        return None if self.checkpoints is None else Keep(self.checkpoints, to_state)

    @contextmanager
    def executor(self) -> Iterator[Executor]:
        with threads(self.n_jobs) as local:
            if self.client is None:
                yield local
                return
            from topicgrove.training.cluster import Cluster

            cluster = Cluster(self.client, local)
            try:
                yield cluster
            finally:
                cluster.release()
