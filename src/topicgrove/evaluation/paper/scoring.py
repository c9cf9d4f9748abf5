"""The log probability of hidden tags under a model or a baseline, and a fit's clusters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

from topicgrove.evaluation.metrics import item_log_likelihoods, summed_logs, with_hidden
from topicgrove.evaluation.paper.material import Trial
from topicgrove.models.fitted import FittedModel
from topicgrove.models.protocols import Mixture
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.queries.neighbours import find_neighbours
from topicgrove.queries.space import Space

Doubles = NDArray[np.float64]

_SMOOTHINGS = (0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


def hidden_sums(mixture: Mixture, trial: Trial, mode: str) -> Doubles:
    """For each item with hidden tags, the sum of their log probabilities among the tags."""
    return item_log_likelihoods(mixture, trial.seen, mode, trial.hidden)


def hidden_counts(trial: Trial) -> NDArray[np.int64]:
    """For each item with hidden tags, their number."""
    counts = trial.hidden.sum(axis=1)
    return counts[counts > 0]


def mean_score(sums: Any, trial: Trial) -> float:
    return float(np.sum(sums) / trial.hidden.sum())


def baseline_sums(trial: Trial, mode: str) -> list[Doubles]:
    """As `hidden_sums`, for the neighbours' tags with ever more of the tags' frequencies mixed in.
    The last is the frequencies alone.

    Unlike the baseline of `compare`, this pools the neighbours' tags, and leaves the amount of
    smoothing to the folds, which choose for the models too.
    """
    tags, (seen, hidden) = trial.fitted.token_modes[mode], with_hidden(trial.seen, trial.hidden)
    counts = tags.counts.sum(axis=0) + 1
    usual, space, modes = counts / counts.sum(), Space(trial.fitted), list(trial.fitted.modes)
    points, barred = space.points(trial.fitted, modes), csr_array((len(seen), len(trial.fitted)))
    votes = find_neighbours(space.points(seen, modes), points, tags.present, barred).votes
    near = (votes @ tags.counts).toarray() + 1e-9 * usual
    near /= near.sum(axis=1, keepdims=True)
    cells = hidden.tocoo()
    near, usual = near[cells.coords], usual[cells.col]
    return [summed_logs((1 - share) * near + share * usual, cells) for share in _SMOOTHINGS]


def agreement(model: FittedModel, seed: int) -> dict[str, float]:
    """Of the fitted items' classes and clusters. As in the paper, an item's cluster in a tree is
    the node at a level drawn from its own proportions. In a list it is its largest topic."""
    items, posterior = model.items, model.posterior
    if isinstance(posterior, TreePosterior):
        seats, levels = posterior.samples[0]
        lengths = sum(mode.counts.sum(axis=1) for mode in items.token_modes.values())
        drawn = np.random.default_rng(seed).integers(np.maximum(lengths, 1))
        tokens = np.minimum(np.cumsum(lengths) - lengths + drawn, len(levels) - 1)
        clusters = seats[np.arange(len(items)), np.where(lengths, levels[tokens], 0)]
        leaves = seats[:, -1]
    else:
        clusters = leaves = posterior.transform(items, 1).argmax(axis=1)
    return {
        "nmi": float(normalized_mutual_info_score(items.labels, clusters)),
        "ami": float(adjusted_mutual_info_score(items.labels, clusters)),
        "leaf_ami": float(adjusted_mutual_info_score(items.labels, leaves)),
    }
