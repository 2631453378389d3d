"""Maximum likelihood, beside SciPy's fit with the location fixed wherever that is the same model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Row, fastest, timed
from scipy import stats

from chalkwork import distributions as d


def continuous(family: Any, **fixed: float) -> Callable[[np.ndarray], Any]:
    return lambda x: (family, family.fit(x, **fixed))


def poisson(x: np.ndarray) -> Any:
    return stats.poisson, stats.fit(stats.poisson, x, {"mu": (0, 100)}).params


# The source, SciPy's fit, the smallest sample that has an estimate, and the large size.
CASES = [
    (d.Normal(3, 2), continuous(stats.norm), [0.3, 0.6], 10**6),
    (d.Exponential(2), continuous(stats.expon, floc=0), [0.3], 10**6),
    (d.Uniform(1, 3), continuous(stats.uniform), [0.3, 0.6], 10**6),
    (d.LogNormal(0, 1), continuous(stats.lognorm, floc=0), [0.3, 0.6], 10**6),
    (d.Gamma(3, 2), continuous(stats.gamma, floc=0), [0.3, 0.6], 10**6),
    (d.Beta(2, 5), continuous(stats.beta, floc=0, fscale=1), [0.3, 0.6], 10**6),
    (d.InverseGamma(3, 2), continuous(stats.invgamma, floc=0), [0.3, 0.6], 10**5),
    (d.ChiSquared(3), continuous(stats.chi2, floc=0, fscale=1), [0.3], 10**5),
    (d.StudentT(4, 1, 2), continuous(stats.t), [-9.0, -1.0, 0.0, 0.5, 1.5, 2.0, 14.0], 10**5),
    (d.Poisson(4), poisson, [3], 10**5),
]


def compared(family: Any, peer: Callable[[np.ndarray], Any], x: np.ndarray, target: float) -> Row:
    ours, found = timed(lambda: d.estimate(family, x))
    theirs, (kind, parameters) = timed(lambda: peer(x))
    gain = (found.log_likelihood + kind.nnlf(parameters, x)) / len(x)
    work = f"Estimate: {family.__name__}, n {len(x):,}"
    return Row(work, "SciPy", theirs, ours, target, f"log-likelihood {gain:+.0e} a value", gain > -1e-9)


def several(x: np.ndarray, target: float) -> Row:
    ours, found = timed(lambda: d.estimate(d.MultivariateNormal, x).distribution)
    theirs, (_mean, cov) = timed(lambda: stats.multivariate_normal.fit(x))
    work = f"Estimate: MultivariateNormal, n {len(x):,}, d 3"
    return Row(work, "SciPy", theirs, ours, target, "equal", np.allclose(found.cov, cov))


def built(size: int) -> Row:
    """As in a likelihood whose covariance depends on the parameters."""
    cov = np.cov(np.random.default_rng(0).normal(size=(size, 3 * size)))
    x, mean = np.ones(size), np.zeros(size)
    ours, found = timed(lambda: d.MultivariateNormal(mean, cov).log_prob(x))
    peer, theirs, expected = fastest({"SciPy": lambda: stats.multivariate_normal.logpdf(x, mean, cov)})
    work = f"Build a MultivariateNormal and score one point, d {size}"
    return Row(work, peer, theirs, ours, 2, "equal", np.isclose(found, expected))


def rows() -> Iterator[Row]:
    for source, peer, fewest, size in CASES:
        yield compared(type(source), peer, source.sample(size, 0), 1)
        yield compared(type(source), peer, source.sample(100, 0), 1)
        yield compared(type(source), peer, np.array(fewest), 5)
    source = d.MultivariateNormal([0, 1, 2], np.eye(3) + 1)
    for size, target in (10**6, 1), (4, 5):
        yield several(source.sample(size, 0), target)
    yield built(100)
