"""Named distributions, the normal's algebra, estimation and random processes."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import chdtrc

from chalkwork import distributions as d, processes
from chalkwork.distributions.typed import as_distribution
from sweep.case import Case, Job

S, TYPED = np.array([[4, 1, -1], [1, 3, 0.5], [-1, 0.5, 2]]), "[4 1 -1; 1 3 0.5; -1 0.5 2]"
# As typed, SciPy's, and the large number of values.
NAMED = [
    ("Bernoulli(0.62)", stats.bernoulli(0.62), 300_000),
    ("Binomial(73, 0.18)", stats.binom(73, 0.18), 100_000),
    ("Geometric(0.07)", stats.geom(0.07), 300_000),
    ("Poisson(41)", stats.poisson(41), 150_000),
    ("NegativeBinomial(4.5, 0.2)", stats.nbinom(4.5, 0.2), 100_000),
    ("BetaBinomial(25, 1.5, 4)", stats.betabinom(25, 1.5, 4), 3000),
    ("Categorical(0.1, 0.6, 0.3)", stats.rv_discrete(values=([0, 1, 2], [0.1, 0.6, 0.3])), 200_000),
    ("Uniform(-7, 2)", stats.uniform(-7, 9), 500_000),
    ("Normal(170, 8)", stats.norm(170, 8), 200_000),
    ("LogNormal(2, 0.7)", stats.lognorm(0.7, scale=np.exp(2)), 200_000),
    ("StudentT(3.5, -2, 4)", stats.t(3.5, -2, 4), 50_000),
    ("Beta(0.8, 6)", stats.beta(0.8, 6), 50_000),
    ("Exponential(0.04)", stats.expon(scale=25), 500_000),
    ("Gamma(5.5, 0.25)", stats.gamma(5.5, scale=4), 100_000),
    ("InverseGamma(3.2, 9)", stats.invgamma(3.2, scale=9), 50_000),
    ("ChiSquared(11)", stats.chi2(11), 100_000),
    ("F(3, 17)", stats.f(3, 17), 50_000),
    ("Lomax(2.5, 6)", stats.lomax(2.5, scale=6), 300_000),
    ("Multinomial(30, [0.1 0.6 0.3])", stats.multinomial(30, [0.1, 0.6, 0.3]), 50_000),
    ("Dirichlet(1.2, 4, 7)", stats.dirichlet([1.2, 4, 7]), 100_000),
    ("DirichletMultinomial(12, [1.2 4 7])", stats.dirichlet_multinomial([1.2, 4, 7], 12), 30_000),
    (f"MultivariateNormal([1 -2 3], {TYPED})", stats.multivariate_normal([1, -2, 3], S), 100_000),
    (f"MultivariateT(5, [1 -2 3], {TYPED})", stats.multivariate_t([1, -2, 3], S, 5), 100_000),
    (f"InverseWishart(8, {TYPED})", stats.invwishart(8, S), 5000),
    ("NormalInverseGamma(1, 3, 4, 2)", stats.normal_inverse_gamma(1, 3, 4, 2), 100_000),
    (f"NormalInverseWishart([1 -2 3], 2, 8, {TYPED})", None, 5000),
]
# How SciPy wants these families' points.
TURNED = {
    d.Dirichlet: lambda x: [x.T],
    d.InverseWishart: lambda x: [np.moveaxis(x, 0, -1)],
    d.NormalInverseGamma: lambda x: x.T,
}
ASKED = {
    "Binomial": lambda text, _n: ["probability", text, "--low", 20],
    "StudentT": lambda text, _n: ["quantile", text, 0.975],
    "Poisson": lambda text, n: ["draw", text, "-n", n],
}


def used(text: Any, peer: Any, n: int) -> Job:
    """Each method that both have, once. benchmarks/densities.py times them one by one."""
    ours, rng = as_distribution(text), np.random.default_rng(5)
    x, has_cdf = ours.sample(n, rng), isinstance(ours, d.Univariate)
    draws = peer is None or hasattr(peer, "rvs")

    def call() -> Any:
        found = [ours.log_prob(x), has_cdf and ours.cdf(x), draws and ours.sample(n, rng)]
        return SimpleNamespace(found=found, explain=ours.explain, report=ours.report)

    def scipy() -> list[Any]:
        log_prob = peer.logpmf if x.dtype.kind == "i" else peer.logpdf
        logs = log_prob(*TURNED.get(type(ours), lambda x: [x])(x))
        return [logs, has_cdf and peer.cdf(x), draws and peer.rvs(size=n, random_state=rng)]

    asked = ASKED.get(type(ours).__name__, lambda text, _n: ["describe", text])(text, n)
    return Job(
        call,
        {"SciPy": scipy} if peer else {},
        lambda ours, theirs: all(map(np.allclose, ours.found[:2], theirs)),
        command=["distribution", *asked] if isinstance(text, str) else (),
    )


def algebra(name: str, n: int) -> Job:
    """On n variables. The command, which takes typed numbers, is run on three."""
    rng, m = np.random.default_rng(6), n // 2
    A, mean = rng.normal(size=(m, n)), rng.normal(size=n)
    cov = np.cov(rng.normal(size=(n, 3 * n)))
    normal, theirs = d.MultivariateNormal(mean, cov), stats.multivariate_normal(mean, cov)
    points, kept = normal.sample(50, rng), list(range(m))
    arguments, options, peer = {
        "marginal": ([kept], ["--of", "x1,x3"], lambda: theirs.marginal(kept)),
        "condition": ([dict.fromkeys(kept, 1.0)], ["--given", "x2=1"], None),
        "affine": ([A], ["--matrix", "1 2 0"], None),
        "joint": ([A, np.eye(m)], ["--matrix", "1 2 0", "--noise", 2], None),
        "posterior": ([np.ones(m), A, np.eye(m)], ["--matrix", "1 2 0", "--noise", 2, "-y", 5], None),
        "product": ([normal], ["--other-mean", "0 0 1", "--other-cov", TYPED], None),
        "mahalanobis": (
            [points],
            ["--point", "2 0 1"],
            lambda: chdtrc(n, cdist(points, [mean], "mahalanobis", VI=np.linalg.inv(cov))[:, 0] ** 2),
        ),
        "ellipse": ([], [], None),
    }[name]
    command = "affine" if name in ("joint", "posterior") else name
    return Job(
        lambda: getattr(normal, name)(*arguments),
        {"SciPy": peer} if peer else {},
        lambda a, b: np.allclose(*((a.distribution.cov, b.cov) if name == "marginal" else (a.p_value, b))),
        command=["distribution", command, "--mean", "1 -2 3", "--cov", TYPED, *options],
    )


def estimated(text: str, fit: Callable[[Any], Any] | None, n: int) -> Job:
    """``fit`` gives SciPy's parameters in our order."""
    source = as_distribution(text)
    x, family = source.sample(n, 7), type(source)
    return Job(
        lambda: d.estimate(family, x),
        {"SciPy": lambda: fit(x)} if fit else {},
        lambda ours, theirs: ours.log_likelihood > family(*theirs).log_prob(x).sum() - 1e-9 * n,
        command=["estimate", "mle", family.__name__, pd.DataFrame(x).add_prefix("x")] if n <= 10**5 else (),
    )


FITS = [
    ("Normal(170, 8)", stats.norm.fit, 1_000_000),
    ("Exponential(0.04)", lambda x: [1 / stats.expon.fit(x, floc=0)[1]], 1_000_000),
    ("Gamma(5.5, 0.25)", lambda x: (lambda a, _at, s: (a, 1 / s))(*stats.gamma.fit(x, floc=0)), 1_000_000),
    ("Beta(0.8, 6)", lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2], 1_000_000),
    ("StudentT(3.5, -2, 4)", stats.t.fit, 10_000),
    ("NegativeBinomial(4.5, 0.2)", None, 10_000),
    ("Categorical(0.1, 0.6, 0.3)", None, 300_000),
    ("Dirichlet(1.2, 4, 7)", None, 10_000),
    (f"MultivariateNormal([1 -2 3], {TYPED})", stats.multivariate_normal.fit, 200_000),
]


def waits(n: int) -> pd.DataFrame:
    return pd.DataFrame({"wait": np.random.default_rng(8).gamma(2.5, 3, n)})


def with_prior(name: str, prior: str, n: int) -> Job:
    x, work = waits(n), d.estimate if name == "map" else d.posterior
    return Job(
        lambda: work(family="exponential", x=x, prior=prior),
        command=["estimate", name, "exponential", x, "--prior", prior],
    )


def ranked(n: int) -> Job:
    x = waits(n)
    return Job(lambda: d.rank_families(x), command=["fit", "distribution", x])


def biased(estimator: str, n: int) -> Job:
    return Job(
        lambda: d.bias(estimator, "exponential(3)", 12, repeats=n, rng=0),
        command=["estimate", "bias", estimator, "--distribution", "exponential(3)", "-n", 12, "--repeats", n],
    )


def paths(name: str, n: int, **settings: Any) -> Job:
    options = [
        part for key, value in settings.items() for part in ("-p" if key == "p" else f"--{key}", value)
    ]
    return Job(
        lambda: getattr(processes, name)(steps=100, paths=n, rng=0, **settings),
        command=["process", name.replace("_", "-"), "--steps", 100, "--paths", n, *options],
    )


OPERATIONS = "marginal", "condition", "affine", "joint", "posterior", "product", "mahalanobis", "ellipse"
COLUMNS = d.Independent([d.Gamma(2, 3), d.Gamma(5, 1)])
PROCESSES = {
    "bernoulli": {"p": 0.3},
    "random_walk": {"p": 0.55},
    "brownian_motion": {"drift": 0.4},
    "poisson": {"rate": 3, "duration": 8},
}
CASES = [
    *(
        Case(f"distributions.{text.split('(')[0]}", partial(used, text, peer), 100, n)
        for text, peer, n in NAMED
    ),
    Case("distributions.Independent", partial(used, COLUMNS, None), 100, 100_000),
    *(
        Case(f"distributions.MultivariateNormal, {name}", partial(algebra, name), 4, 60, 3)
        for name in OPERATIONS
    ),
    *(
        Case(f"distributions.estimate, {text.split('(')[0]}", partial(estimated, text, fit), 100, n)
        for text, fit, n in FITS
    ),
    Case("distributions.estimate, MAP", partial(with_prior, "map", "lognormal(-2, 1)"), 100, 20_000),
    Case("distributions.posterior", partial(with_prior, "posterior", "gamma(2, 9)"), 100, 20_000),
    Case("distributions.rank_families", ranked, 100, 10_000),
    Case("distributions.bias", partial(biased, "variance"), 100, 50_000),
    Case("distributions.bias, an MLE", partial(biased, "rate"), 100, 3000),
    *(Case(f"processes.{name}", partial(paths, name, **given), 5, 5000) for name, given in PROCESSES.items()),
]
