"""The models whose topics are a plain list: LDA and its relatives, PAM and LSI."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.estimators.items import ListEstimator
from topicgrove.models.checks import Auto

PerMode = float | Mapping[str, float] | Auto


class LDA(ListEstimator):
    """Latent Dirichlet allocation, by Gibbs sampling. Several modes are merged into one, "all".

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : the number of topics; "auto" is 20.
    alpha : α, the prior on an item's topics: one number, or one per topic. "auto" learns one per
        topic and mode.
    eta : η, the prior's count of each word in a topic: one number, or a dict by mode. "auto" learns
        one per mode.
    mode_masses : λ, another way to give η: its sum over a mode's words.
    preset : "paper" for the settings of Shimamawari, Eguchi and Takasu (2016).
    max_iter, tol : stop after so many sweeps, or when 100 sweeps raise the log likelihood by less
        than this share. With `tol=0` every sweep runs.
    n_chains : the first chain gives the topics, and predictions average all.
    n_jobs : threads. The result does not depend on them.
    random_state : the seed.
    verbose : whether to show progress; "auto" does on a terminal.
    """

    _name = "lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class CorrLDA(ListEstimator):
    """Topics in which the other modes take theirs from the tokens or regions of one.

    `pivot` names that mode. "auto" takes the vectors where the items have no visual words, and
    else the mode with the most tokens. With `feedback`, the tokens that borrow have a say in the
    pivot's topics. The other parameters are those of `LDA` or, under a pivot of vectors, `GMLDA`.
    """

    _name = "corr-lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        pivot: str = "auto",
        feedback: bool | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class SymCorrLDA(ListEstimator):
    """Topics of any number of modes, in which each token chooses the mode that it follows.

    `omega` is ω, the prior on an item's shares of those choices. `feedback` is as in `CorrLDA`, and
    the other parameters are those of `LDA`.
    """

    _name = "symcorr-lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        omega: float = 1.0,
        feedback: bool | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class GMLDA(ListEstimator):
    """Gaussian-multinomial LDA: an item's regions and words all draw from one mix of topics.

    A plain vector is one region, and pictures are cut into regions unless `features` says
    otherwise. With vectors, `n_components="auto"` is one for 20 items, from 20 to 200.
    `alpha="auto"` is 1 over that, and neither prior is learned. `max_iter` counts steps of EM, and
    `tol` compares three with the three before. The rest is as in `LDA`.
    """

    _name = "gm-lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class PAM(ListEstimator):
    """Pachinko allocation: an item mixes super-topics, and each of those mixes the shared topics.

    `n_supers` is the number of super-topics, and `start_iter` the sweeps of the LDA that gives the
    first topics: "auto" is twice `max_iter`, up to 90. The other parameters are those of `LDA`.
    `preset` sets η and the stop as there, but the layers' priors are always learned.
    """

    _name = "pam"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        n_supers: int = 5,
        eta: float | Auto = "auto",
        start_iter: int | Auto = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    @property
    def super_components_(self) -> NDArray[np.float64]:
        """Super-topics × topics: the expected share of each topic."""
        return self._posterior.super_components


class LSI(ListEstimator):
    """Latent semantic indexing: scikit-learn's randomised SVD of all modes side by side.

    Parameters
    ----------
    n_components : the number of topics; "auto" is 20. Those past the rank of the data are empty.
    max_iter : the SVD's power iterations; "auto" is 7. They all run, and share one record in
        `history_`.
    tol : has no effect.
    n_jobs, random_state, verbose : as in `LDA`.
    """

    _name = "lsi"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())
