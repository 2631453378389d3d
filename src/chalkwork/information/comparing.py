"""Reading two inputs so that they can be compared outcome by outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.distributions import Categorical, Continuous, Discrete, Distribution
from chalkwork.errors import InputError
from chalkwork.information.notation import LN2
from chalkwork.information.reading import WEIGHTS, Outcomes, read_one, readings, spelled
from chalkwork.information.sums import kl_bits, log2
from chalkwork.language import _


@dataclass(frozen=True, eq=False)
class Aligned:
    names: Sequence[Any] | np.ndarray
    p: np.ndarray
    q: np.ndarray
    log_q: np.ndarray | None = None  # in bits, from a distribution, whose far tail is below any double

    @property
    def mixture(self) -> np.ndarray:
        both = self.p + self.q
        return both - both / 2  # Half of the least double is 0, and this is not.

    @cached_property
    def logs(self) -> np.ndarray:
        """Of q, in bits."""
        return log2(self.q) if self.log_q is None else self.log_q

    def kl_bits(self) -> float:
        if self.log_q is None:
            return kl_bits(self.p, self.q)
        p, log_q = self.p[self.p > 0], self.log_q[self.p > 0]
        return max(0.0, float((p * (np.log2(p) - log_q)).sum()))


def is_measured(side: Any) -> bool:
    return isinstance(side, Continuous) or (isinstance(side, Outcomes) and side.read == "measurements")


def _observations_of(value: Any) -> str | None:
    if isinstance(value, Continuous):
        return "measurements"
    return "labels" if isinstance(value, Discrete) and not isinstance(value, Categorical) else None


def read_two(p: Any, q: Any, read: Any) -> tuple[Any, Any]:
    hows = readings(read)
    values = [spelled(value, name, how) for value, name, how in zip((p, q), "pq", hows, strict=True)]
    sides: list[Any] = [*map(read_one, values, "pq", hows, map(_observations_of, values[::-1]))]
    if any(map(is_measured, sides)):
        # A sample that happens to take few values is measured on the same scale as its partner.
        sides = [
            replace(side, read="measurements")
            if how is None and getattr(side, "read", "") == "labels" and isinstance(side.names, np.ndarray)
            else side
            for side, how in zip(sides, hows, strict=True)
        ]
        if not all(map(is_measured, sides)):
            raise InputError(
                _("One of p and q is continuous and the other is not, so they cannot be compared.")
            )
    return sides[0], sides[1]


def align(p: Any, q: Any, whole_q: bool) -> Aligned:
    """``whole_q`` asks also for the outcomes of a distribution q that p does not have."""
    if any(isinstance(side, Distribution) and not isinstance(side, Discrete) for side in (p, q)):
        raise InputError(
            _(
                "Among distributions of several values, only two multivariate normals or two Dirichlets of "
                "one size can be compared, by KL or cross-entropy."
            )
        )
    if isinstance(p, Discrete) or isinstance(q, Discrete):
        return _on_numbers(p, q, whole_q)
    if p.names is None or q.names is None:
        return _by_position(p, q)
    places = {name: place for place, name in enumerate(dict.fromkeys([*_listed(p.names), *_listed(q.names)]))}
    shares = np.zeros((2, len(places)))
    for row, side in zip(shares, (p, q), strict=True):
        row[[places[name] for name in _listed(side.names)]] = side.shares
    return Aligned(list(places), *shares)


def _listed(names: Any) -> list[Any]:
    return names.tolist() if isinstance(names, np.ndarray) else names


def _by_position(p: Outcomes, q: Outcomes) -> Aligned:
    named, bare = (p, q) if q.names is None else (q, p)
    size = len(bare.shares)
    if named.names is not None and named.read not in WEIGHTS:
        # With no 0 among them, the outcomes may as well be counted from 1.
        if 0 not in (seen := _listed(named.names)) or not all(name in range(size) for name in seen):
            raise InputError(
                _("{name} does not say which outcome each number is for: give a dict.", name=bare.name)
            )
        bare = replace(bare, names=range(size))
        return align(*((p, bare) if q.names is None else (bare, q)), True)
    if len(p.shares) != len(q.shares):
        raise InputError(
            _(
                "p has {first} outcomes and q has {second}: list the same outcomes in both.",
                first=len(p.shares),
                second=len(q.shares),
            )
        )
    return Aligned(range(size) if named.names is None else named.names, p.shares, q.shares)


def _values(side: Any, other: Any) -> np.ndarray:
    if isinstance(side, Discrete):
        # Also just past the other's ends, where any probability at all makes KL infinite.
        ends = np.add(other.support, [-1, 1]) if isinstance(other, Discrete) else np.empty(0)
        values = np.append(side.likely_values(), ends[np.isfinite(ends)])
        return values[side.log_prob(values) > -np.inf]
    if side.names is None:
        return other.support[0] + np.arange(len(side.shares))
    if (values := np.asarray(side.names)).dtype.kind not in "fiub" or values.ndim != 1:
        raise InputError(_("{name} holds labels, where numbers are needed.", name=side.name))
    return values


def _on_numbers(p: Any, q: Any, whole_q: bool) -> Aligned:
    own = _values(p, q)
    others = _values(q, p) if whole_q or isinstance(q, Outcomes) else own
    values, shares, logs = np.union1d(own, others).astype(float), [], None
    for side, at in (p, own), (q, others):
        if isinstance(side, Outcomes):
            shares.append(np.bincount(values.searchsorted(at), side.shares, len(values)))
            logs = None
        else:
            logs = side.log_prob(values) / LN2
            shares.append(np.maximum(np.exp2(logs), np.finfo(float).tiny * (logs > -np.inf)))
    return Aligned(values, shares[0], shares[1], logs)
