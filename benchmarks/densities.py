"""Each method of a distribution against SciPy's frozen ones, on many values and on one."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import harness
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
    (d.NegativeBinomial(3.5, 0.3), stats.nbinom(3.5, 0.3)),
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
    (d.Lomax(3, 2), stats.lomax(3, scale=2)),
    (d.Multinomial(9, [0.2, 0.5, 0.3]), stats.multinomial(9, [0.2, 0.5, 0.3])),
    (d.Dirichlet([2, 1.5, 3]), stats.dirichlet([2, 1.5, 3])),
    (d.MultivariateNormal([1, 2, 3], COV), stats.multivariate_normal([1, 2, 3], COV)),
    (d.InverseWishart(9, COV), stats.invwishart(9, COV)),
]
# SciPy's newer classes, which are quicker and name their methods differently.
NEWER = {
    d.Normal: stats.Normal(mu=3, sigma=2),
    d.Uniform: stats.Uniform(a=-1, b=3),
    d.Binomial: stats.Binomial(n=40, p=0.3),
}
NAMES = {"cdf": ("cdf", "cdf"), "log_survival": ("logsf", "logccdf"), "quantile": ("ppf", "icdf")}


def least_time(function: Callable[[Any], Any], x: Any, calls: int) -> tuple[float, Any]:
    """A call on one value is too short to time alone, and the first two on many wait for fresh memory."""
    times: list[float] = []
    while len(times) < 4 or sum(times) < harness.window / 10:
        start = perf_counter()
        for _call in range(calls):
            result = function(x)
        times.append(perf_counter() - start)
    return min(times) / calls, result


def compared(ours: Any, peer: Any, method: str, size: int) -> Row:
    rng, newer = np.random.default_rng(0), NEWER.get(type(ours))
    x = rng.random(size) if method == "quantile" else ours.sample(max(size // np.size(ours.mean), 1), rng)
    count, calls = len(x), 200 if size == 1 else 1
    if size == 1:
        x = x[0] if x.ndim > 1 else x.item()
    # SciPy wants these two with the points along the last axis.
    turned = np.moveaxis(x, 0, -1) if size > 1 and isinstance(ours, d.Dirichlet | d.InverseWishart) else x
    if method == "sample":
        our_time, found = least_time(lambda n: ours.sample(n, rng), count, calls)
        draws = [lambda n: peer.rvs(size=n, random_state=rng), newer and (lambda n: newer.sample(n, rng=rng))]
        timings = [least_time(draw, count, calls) for draw in draws if draw]
    else:
        names = (
            NAMES.get(method) or ["logpmf" if isinstance(ours, d.Discrete | d.Multinomial) else "logpdf"] * 2
        )
        our_time, found = least_time(getattr(ours, method), x, calls)
        pairs = zip((peer, newer), names, strict=True)
        timings = [least_time(getattr(one, name), turned, calls) for one, name in pairs if one]
    their_time, expected = min(timings, key=lambda timing: timing[0])
    agrees = method == "sample" or np.allclose(found, expected, rtol=1e-10, atol=1e-12)
    # On many values, all but log_prob spend their time in the same routine of SciPy's or NumPy's.
    target = (5 if size == 1 else 1) if method == "log_prob" else (1 if size == 1 else 1 / 1.1)
    work, answer = (
        f"{type(ours).__name__}.{method}, n {size:,}",
        "not compared" if method == "sample" else "to 1e-10",
    )
    return Row(work, "SciPy", their_time, our_time, target, answer, agrees)


def rows() -> Iterator[Row]:
    for ours, peer in PAIRS:
        for method in ["log_prob", "sample", *(NAMES if isinstance(ours, d.Univariate) else ())]:
            for size in 10**6 if method == "log_prob" else 10**5, 1:
                yield compared(ours, peer, method, size)
