"""The experiment in section 5 of Shimamawari, Eguchi and Takasu (2016)."""

from topicgrove.evaluation.paper.experiment import run_paper
from topicgrove.evaluation.paper.protocol import Protocol
from topicgrove.explorer.score_plots import plot_clusterings, plot_validation

__all__ = ["Protocol", "plot_clusterings", "plot_validation", "run_paper"]
