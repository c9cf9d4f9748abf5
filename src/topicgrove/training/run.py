"""How one fit is run. Apart from the seed, none of this changes its result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from topicgrove.storage.section import Section
from topicgrove.training.checkpoints import Checkpoints
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import WINDOW, Callback, Keep, Record, train

Chain = TypeVar("Chain")


@dataclass(frozen=True)
class Sampler(Generic[Chain]):
    """What a family of samplers hands to `Run.sample`."""

    start: Callable[[], list[Chain]]
    step: Callable[[list[Chain], int], tuple[list[Chain], Record]]
    to_state: Callable[[Chain], Mapping[str, Any]]  # For a checkpoint.
    from_state: Callable[[int, Section], Chain]  # Of a chain's number and its state.
    posterior: Callable[[list[Chain]], Any]  # What a callback looks at.


@dataclass(frozen=True)
class Run:
    seed: int
    n_jobs: int
    callback: Callback[Any] | None = None  # It looks at the posterior so far.
    client: Any = None  # Dask's.
    checkpoints: Checkpoints | None = None

    def sample(
        self,
        sampler: Sampler[Chain],
        n_chains: int,
        max_iter: int,
        tol: float,
        window: int = WINDOW,
        title: str = "Sampling",
    ) -> tuple[list[Chain], list[Record]]:
        """Start or resume the chains, and step them until they stop gaining."""
        keep: Keep[list[Chain]] | None = None
        if self.checkpoints:
            keep = Keep(self.checkpoints, lambda now: {"chains": list(map(sampler.to_state, now))})
        if self.checkpoints and (saved := self.checkpoints.state):
            parts = saved.sections("chains")
            saved.require(len(parts) == n_chains, "chains", "must be as many as n_chains")
            chains = [sampler.from_state(number, part) for number, part in enumerate(parts)]
            del saved, parts  # They would hold a second copy of every chain.
        else:
            chains = sampler.start()
        return train(
            sampler.step,
            chains,
            max_iter=max_iter,
            tol=tol,
            window=window,
            callback=self.callback and self.callback.through(sampler.posterior),
            keep=keep,
            title=title,
        )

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
