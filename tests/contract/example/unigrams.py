"""The public class of the example."""

from topicgrove.estimators.items import ListEstimator


class Unigrams(ListEstimator):
    _name = "unigrams"

    def __init__(
        self,
        n_components="auto",
        *,
        max_iter="auto",
        tol="auto",
        n_jobs=-1,
        random_state=0,
        verbose="auto",
    ):
        self._take(locals())
