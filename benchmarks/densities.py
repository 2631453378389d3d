"""`log_prob` against SciPy's frozen distributions, on a million values and on one."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import numpy as np
from harness import Row
from scipy import stats

from chalkwork import distributions as d

COV = np.array([[2.0, 0.6, 0.1], [0.6, 1.0, 0.3], [0.1, 0.3, 1.5]])
PAIRS = [
    (d.Bernoulli(0.3), stats.bernoulli(0.3)),
    (d.Binomial(40, 0.3), stats.binom(40, 0.3)),
    (d.Geometric(0.2), stats.geom(0.2)),
    (d.Poisson(3.5), stats.poisson(3.5)),
    (d.Categorical([0.5, 0.3, 0.2]), stats.rv_discrete(values=([0, 1, 2], [0.5, 0.3, 0.2]))()),
    (d.Uniform(-1, 3), stats.uniform(-1, 4)),
    (d.Exponential(2), stats.expon(scale=0.5)),
    (d.Normal(3, 2), stats.norm(3, 2)),
    (d.LogNormal(0, 0.4), stats.lognorm(0.4)),
    (d.Gamma(3, 2), stats.gamma(3, scale=0.5)),
    (d.InverseGamma(7, 2), stats.invgamma(7, scale=2)),
    (d.Beta(2, 5), stats.beta(2, 5)),
    (d.ChiSquared(4), stats.chi2(4)),
    (d.StudentT(7, 1, 2), stats.t(7, 1, 2)),
    (d.F(5, 20), stats.f(5, 20)),
    (d.Multinomial(9, [0.2, 0.5, 0.3]), stats.multinomial(9, [0.2, 0.5, 0.3])),
    (d.Dirichlet([2, 1.5, 3]), stats.dirichlet([2, 1.5, 3])),
    (d.MultivariateNormal([1, 2, 3], COV), stats.multivariate_normal([1, 2, 3], COV)),
    (d.InverseWishart(9, COV), stats.invwishart(9, COV)),
]


def least_time(function: Callable[[Any], Any], x: Any, calls: int) -> tuple[float, Any]:
    """A call on one value is too short to time alone."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.15:
        start = perf_counter()
        for _call in range(calls):
            result = function(x)
        times.append(perf_counter() - start)
    return min(times) / calls, result


def rows() -> Iterator[Row]:
    for ours, peer in PAIRS:
        theirs = (
            peer.logpmf if hasattr(peer, "logpmf") and not isinstance(ours, d.Continuous) else peer.logpdf
        )
        many = ours.sample(10**6 // np.size(ours.mean), rng=0)
        one = many[0] if many.ndim > 1 else many[0].item()
        # SciPy wants these two with the points along the last axis.
        turned = np.moveaxis(many, 0, -1) if isinstance(ours, d.Dirichlet | d.InverseWishart) else many
        for size, x, their_x, calls, target in (
            ("a million values", many, turned, 1, 1),
            ("one", one, one, 200, 5),
        ):
            their_time, expected = least_time(theirs, their_x, calls)
            our_time, found = least_time(ours.log_prob, x, calls)
            agrees = np.allclose(found, expected, rtol=1e-10, atol=1e-12)
            yield Row(
                f"{type(ours).__name__}.log_prob, {size}",
                "SciPy",
                their_time,
                our_time,
                target,
                "to 1e-10",
                agrees,
            )
