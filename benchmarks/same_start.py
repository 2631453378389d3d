"""A fixed number of steps from the same start, so that the answers must agree."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import problems
from harness import Row, fastest, timed
from hmmlearn import hmm as hmmlearn
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import chalkwork as cw

HMM_SHAPES = (500_000, 1, 4), (100_000, 8, 16), (20_000, 4, 64)


def compare(work: str, target: float, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]]) -> Row:
    """Each job returns an array, and the answers differ by the largest gap over the largest entry."""
    our_time, our_answer = timed(ours)
    peer, their_time, their_answer = fastest(peers)
    gap = np.abs(our_answer - their_answer).max() / np.abs(their_answer).max()
    return Row(work, peer, their_time, our_time, target, f"within {gap:.0e}" if gap else "equal", gap < 1e-6)


def mixture_row(n: int, d: int, k: int, target: float) -> Row:
    X = problems.blobs(n, d, k)
    weights, means = np.full(k, 1 / k), X[:k][X[:k, 0].argsort()]
    start = cw.Mixture.from_parameters(
        weights, [cw.distributions.MultivariateNormal(m, np.eye(d)) for m in means]
    )
    given = {"weights_init": weights, "means_init": means, "precisions_init": np.array([np.eye(d)] * k)}

    def theirs() -> np.ndarray:
        model = GaussianMixture(k, tol=0, max_iter=10, reg_covar=0, init_params="random_from_data", **given)
        return np.sort(model.fit(X).weights_)

    def ours() -> np.ndarray:
        return np.sort(cw.Mixture(k, init=start, max_iter=10, tol=0).fit(X).weights_)

    return compare(f"Mixture, 10 steps, full: n {n:,}, d {d}, k {k}", target, ours, {"scikit-learn": theirs})


def mixtures() -> Iterator[Row]:
    yield mixture_row(500_000, 2, 4, 20)
    yield mixture_row(200_000, 8, 8, 20)
    yield mixture_row(30_000, 64, 16, 5)


def as_hmmlearn(model: cw.HMM, implementation: str) -> Any:
    """The same model, with hmmlearn's priors off."""
    settings = {"n_iter": 5, "tol": -np.inf, "init_params": "", "implementation": implementation}
    if model.family == "gaussian":
        peer = hmmlearn.GaussianHMM(model.n_states_, "diag", covars_prior=0, **settings)
        peer.means_ = np.array([np.atleast_1d(emission.mean) for emission in model.emissions_])
        peer.covars_ = np.array([np.atleast_1d(emission.variance) for emission in model.emissions_])
    elif model.family == "poisson":
        peer = hmmlearn.PoissonHMM(model.n_states_, **settings)
        peer.lambdas_ = np.array([[emission.rate] for emission in model.emissions_])
    else:
        peer = hmmlearn.CategoricalHMM(model.n_states_, n_features=20, **settings)
        peer.emissionprob_ = np.array([emission.probabilities for emission in model.emissions_])
    peer.startprob_, peer.transmat_ = model.start_.copy(), model.transition_.copy()
    return peer


def dynamax_job(model: cw.HMM, X: np.ndarray) -> Callable[[], np.ndarray]:
    """Five EM steps as one compiled function, in float64, with next to no prior."""
    import jax

    jax.config.update("jax_enable_x64", True)
    from dynamax.hidden_markov_model import DiagonalGaussianHMM

    peer = DiagonalGaussianHMM(
        model.n_states_,
        X.shape[1],
        initial_probs_concentration=1 + 1e-12,
        transition_matrix_concentration=1 + 1e-12,
        emission_prior_mean_concentration=1e-12,
        emission_prior_concentration=-1.5,  # which makes the posterior mode the maximum likelihood
        emission_prior_scale=1e-12,
    )
    means = np.array([np.atleast_1d(emission.mean) for emission in model.emissions_])
    start, properties = peer.initialize(
        initial_probs=jax.numpy.array(model.start_),
        transition_matrix=jax.numpy.array(model.transition_),
        emission_means=jax.numpy.array(means),
        emission_scale_diags=jax.numpy.ones(means.shape),
    )

    @jax.jit
    def step(parameters: Any, batch: Any) -> Any:
        statistics, _log_likelihoods = jax.vmap(lambda rows: peer.e_step(parameters, rows))(batch)
        return peer.m_step(
            parameters, properties, statistics, peer.initialize_m_step_state(parameters, properties)
        )[0]

    def job() -> np.ndarray:
        parameters = start
        for _step in range(5):
            parameters = step(parameters, X[None])
        return np.asarray(parameters.transitions.transition_matrix)

    return job


def hmm_row(
    family: str,
    steps: int,
    d: int,
    k: int,
    target: float,
    lengths: np.ndarray | None = None,
    *,
    with_dynamax: bool = True,
) -> Row:
    X, start = problems.series(family, steps, d, k), problems.hmm(family, d, k, 0.6, seed=1)
    peers = {"hmmlearn": lambda: as_hmmlearn(start, "scaling").fit(X, lengths).transmat_}
    if with_dynamax and lengths is None:
        peers["dynamax"] = dynamax_job(start, X)
    shape = f"T {steps:,}" if lengths is None else f"{len(lengths):,} sequences"

    def ours() -> np.ndarray:
        return cw.HMM(k, family, "diagonal", init=start, max_iter=5, tol=0).fit(X, lengths).transition_

    return compare(f"HMM, 5 steps, {family}: {shape}, d {d}, k {k}", target, ours, peers)


def hmms() -> Iterator[Row]:
    for shape, target in zip(HMM_SHAPES, (5, 8, 5), strict=True):
        yield hmm_row("gaussian", *shape, target)
    lengths = problems.short_lengths(5000)
    for family, d in ("gaussian", 2), ("categorical", 1), ("poisson", 1):
        yield hmm_row(family, int(lengths.sum()), d, 6, 10, lengths)


def viterbi_row(steps: int, d: int, k: int, target: float) -> Row:
    X, model = problems.series("gaussian", steps, d, k), problems.hmm("gaussian", d, k, 0.9, seed=0)
    peer = as_hmmlearn(model, "log")
    work = f"Viterbi: T {steps:,}, d {d}, k {k}"
    return compare(work, target, lambda: model.predict(X), {"hmmlearn": lambda: peer.predict(X)})


def viterbi() -> Iterator[Row]:
    return (viterbi_row(*shape, 3) for shape in HMM_SHAPES)


def kmeans_row(n: int, d: int, k: int, target: float) -> Row:
    X = problems.blobs(n, d, k)
    settings = {"init": X[:k], "n_init": 1, "max_iter": 20, "tol": 0}
    peers = {
        f"scikit-learn, {name}": lambda name=name: (
            KMeans(k, algorithm=name, **settings).fit(X).cluster_centers_
        )
        for name in ("lloyd", "elkan")
    }
    work = f"k-means, 20 steps: n {n:,}, d {d}, k {k}"
    return compare(work, target, lambda: cw.KMeans(k, **settings).fit(X).cluster_centers_, peers)


def kmeans() -> Iterator[Row]:
    yield kmeans_row(1_000_000, 2, 8, 3)
    yield kmeans_row(500_000, 8, 16, 2)
    yield kmeans_row(100_000, 64, 64, 1.5)


def small() -> Iterator[Row]:
    yield mixture_row(100, 2, 3, 1)
    yield hmm_row("gaussian", 100, 1, 3, 1, with_dynamax=False)
    yield hmm_row("gaussian", 100, 1, 3, 1)
    yield viterbi_row(100, 1, 3, 1)
    yield kmeans_row(100, 2, 3, 1)
