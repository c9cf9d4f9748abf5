"""The models whose topics are a plain list: LDA and its relatives, PAM and LSI."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.guide import GuideLike
from topicgrove.estimators.items import ListEstimator
from topicgrove.estimators.pivots import SymmetricEstimator
from topicgrove.models.checks import Auto

PerMode = float | Mapping[str, float] | Auto


class LDA(ListEstimator):
    """Latent Dirichlet allocation, by Gibbs sampling. Several modes are merged into one, "all".

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : int or "auto"
        The number of topics; "auto" is 20, or five more than the `guide` has.
    guide : path, list of lines, dict, "keywords" or None
        Your own topics with their seed words, as in `HSymCorrLDA`. They get the first ids.
    alpha : float, sequence by topic, or "auto"
        α, the prior on an item's topics. "auto" learns one per topic and mode.
    eta, mode_masses : float, dict by mode, or "auto"
        η, the prior's count of each word in a topic; or λ, its sum over a mode's words. "auto"
        learns one per mode.
    preset : "paper" or None
        "paper" takes the settings of Shimamawari, Eguchi and Takasu (2016).
    max_iter, tol : int, float or "auto"
        Stop after so many sweeps, or when 100 sweeps raise the log likelihood by less than this
        share. With `tol=0` every sweep runs.
    n_chains : int or "auto"
        The first chain gives the topics, and predictions average all.
    n_jobs : int or None, default=-1
        Threads; -1 is all cores. The result does not depend on them.
    random_state : int, RandomState or None, default=0
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Attributes
    ----------
    topics_ : TopicList
        The `n_topics_` topics, with their names, shares and likeliest words.
    components_ : ndarray of shape (n_topics, n_words)
        The probability of a word in a topic, with the modes side by side.

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Blei, Ng and Jordan (2003). Latent Dirichlet Allocation. JMLR 3, 993–1022.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.LDA(2).fit_transform(texts).shape
    (20, 2)
    """

    _name = "lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        guide: GuideLike = None,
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

    Parameters
    ----------
    pivot : str, default="auto"
        That mode. "auto" takes the vectors where the items have no visual words, and else the mode
        with the most tokens.
    feedback : bool or "auto"
        Whether the tokens that borrow have a say in the pivot's topics. The other parameters are
        those of `LDA` or, under a pivot of vectors, `GMLDA`.

    Notes
    -----
    `score` is that of `LDA` or, under a pivot of vectors, `GMLDA`.

    References
    ----------
    Blei and Jordan (2003). Modeling annotated data. SIGIR.

    Examples
    --------
    >>> import topicgrove as tg
    >>> items = {"text": ["sea sand", "snow ski"] * 10, "tags": [["beach"], ["alps"]] * 10}
    >>> tg.CorrLDA(2, pivot="tags").fit_transform(items).shape
    (20, 2)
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


class SymCorrLDA(SymmetricEstimator, ListEstimator):
    """Topics of any number of modes, in which each token chooses the mode that it follows.

    Parameters
    ----------
    omega : float, default=1.0
        ω, the prior on an item's shares of those choices. `feedback` is as in `CorrLDA`, and the
        other parameters are those of `LDA`.

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Fukumasu, Eguchi and Xing (2012). Symmetric Correspondence Topic Models for Multilingual Text
    Analysis. Advances in Neural Information Processing Systems 25.

    Examples
    --------
    >>> import topicgrove as tg
    >>> items = {"text": ["sea sand", "snow ski"] * 10, "tags": [["beach"], ["alps"]] * 10}
    >>> tg.SymCorrLDA(2).fit_transform(items).shape
    (20, 2)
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
    otherwise. The parameters are those of `LDA`, with no `preset` and these differences.

    Parameters
    ----------
    n_components : int or "auto"
        With vectors, "auto" is one for 20 items, from 20 to 200.
    alpha : float, sequence by topic, or "auto"
        "auto" is 1 over the number of topics. Neither this prior nor `eta` is learned.
    max_iter, tol : int, float or "auto"
        The first counts steps of EM, and the second compares three with the three before.

    Notes
    -----
    `score` is the mean over items of the summed log probability of each token or region given the
    others.

    References
    ----------
    Blei and Jordan (2003). Modeling annotated data. SIGIR.

    Examples
    --------
    >>> import topicgrove as tg
    >>> import numpy as np
    >>> items = {"text": ["sea sand", "snow ski"] * 10, "look": np.tile([[0.5], [-0.5]], (10, 3))}
    >>> tg.GMLDA(2).fit_transform(items).shape
    (20, 2)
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

    The other parameters are those of `LDA`. `preset` sets η and the stop as there, but the layers'
    priors are always learned.

    Parameters
    ----------
    n_supers : int, default=5
        The number of super-topics, which are the rows of `super_components_`.
    start_iter : int or "auto"
        The sweeps of the LDA that gives the first topics; "auto" is twice `max_iter`, up to 90.

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Li and McCallum (2006), on pachinko allocation.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.PAM(4, n_supers=2).fit(texts).super_components_.shape
    (2, 4)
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
    n_components : int or "auto"
        The number of topics; "auto" is 20. Those past the rank of the data are empty.
    max_iter, tol : int, float or "auto"
        The SVD's power iterations; "auto" is 7. They all run, whatever `tol` is, and share one
        record in `history_`. The other parameters are those of `LDA`.

    Attributes
    ----------
    components_ : ndarray of shape (n_topics, n_columns)
        Orthonormal directions, with the modes side by side.

    Notes
    -----
    `score` is minus the mean squared distance of an item from its projection.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.LSI(2).fit_transform(texts).shape
    (20, 2)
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
