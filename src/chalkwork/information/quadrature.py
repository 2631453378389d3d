"""Divergences between two densities, in nats, by integrating."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _

_LEVELS = np.array([1e-12, 1e-6, 0.01, 0.25, 0.5, 0.75, 0.99, 1 - 1e-6, 1 - 1e-12])
_DECADES = 10.0 ** np.arange(80)


def _ladder(centre: float, end: float, scale: float) -> np.ndarray:
    """From the centre towards an end by factors of ten, for as long as doubles can tell the rungs apart."""
    if np.isinf(end):
        return np.append(centre, centre + np.sign(end) * scale * _DECADES)
    steps = (centre - end) / _DECADES
    return end + steps[: max(4, int((abs(steps) > max(1e-11 * abs(end), 1e-300)).sum()))]


def _with_remainder(decades: np.ndarray, last_mass: float) -> float:
    """Far out, each decade is a steady multiple of the last: a geometric series, which may diverge.

    NaN if the multiple is not yet steady enough to trust.
    """
    whole, last = decades.sum(), decades[-2:]
    if not np.isfinite(whole) or abs(last[1]) < 1e-9:
        return whole
    ratios = last / decades[-3:-1]
    if ratios[1] > 0.999:
        return np.inf if abs(ratios[1] / ratios[0] - 1) < 1e-3 and last_mass < 1e-9 else np.nan
    earlier, remainder = last * ratios / (1 - ratios)
    return whole + remainder if abs(earlier - last[1] - remainder) < 1e-4 * max(abs(whole), 1) else np.nan


def _mean_under(p: Any, q: Any, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> float:
    """The integral of p(x) function(ln p(x), ln q(x)), in pieces cut at the quantiles of both; or NaN."""
    from scipy.integrate import tanhsinh

    def integrand(x: np.ndarray, is_mass: np.ndarray) -> np.ndarray:
        density = np.exp(logs := p.log_prob(x))
        return np.where(is_mass | (density == 0), density, density * function(logs, q.log_prob(x)))

    quantiles, sums = p.quantile(_LEVELS), np.zeros(2)
    if quantiles[4] in (*p.support, quantiles[3], quantiles[5]):  # Doubles cannot tell its quartiles apart.
        return np.nan
    cuts = np.concatenate([quantiles, q.quantile(_LEVELS), q.support])
    with np.errstate(all="ignore"):
        for end in p.support:
            rungs = _ladder(quantiles[4], end, quantiles[5] - quantiles[3])
            rising, way = np.sort(rungs), 1 if end > rungs[0] else -1
            edges = np.union1d(rungs, cuts[(rising[0] < cuts) & (cuts < rising[-1])])
            is_mass = np.array([[True], [False]])
            pieces = tanhsinh(integrand, edges[:-1], edges[1:], args=(is_mass,), atol=1e-14, maxlevel=6)
            # A piece with no double inside it has no integral.
            found = np.where(np.nextafter(edges[:-1], np.inf) < edges[1:], pieces.integral, 0)
            decades = np.add.reduceat(found, edges.searchsorted(rising[:-1]), axis=1)[:, ::way]
            sums += [_with_remainder(row, decades[0, -1]) for row in decades]
    return float(sums[1]) if abs(sums[0] - 1) < 1e-5 else np.nan


def _found(nats: float) -> float:
    if np.isnan(nats):
        raise InputError(
            _("The integral could not be found accurately: the density is too narrow or too steep.")
        )
    return max(0.0, nats)


def kl(p: Any, q: Any) -> float:
    # Where doubles cannot follow ln p up a steep end, its mean is still known: it is minus the entropy.
    if np.isnan(nats := _mean_under(p, q, np.subtract)):
        nats = _mean_under(p, q, lambda _own, other: -other - p.entropy)
    return _found(nats)


def from_mixture(p: Any, q: Any) -> float:
    return _found(_mean_under(p, q, lambda own, other: np.log(2) - np.logaddexp(0, other - own)))
