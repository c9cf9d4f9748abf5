"""The experiment in section 5 of Shimamawari, Eguchi and Takasu (2016)."""

from topicgrove.evaluation.paper.experiment import run_paper
from topicgrove.evaluation.paper.protocol import Protocol

__all__ = ["Protocol", "run_paper"]
