"""Normals from normals. Small typed ones are worked in fractions, and others in doubles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from scipy.special import gammaincc, gammaincinv

from chalkwork.distributions import gaussian_steps as steps
from chalkwork.distributions.base import refuse_size
from chalkwork.distributions.elliptical import MultivariateNormal, Root, as_covariance
from chalkwork.distributions.names import by_name, reordered
from chalkwork.distributions.special import LOG_ROOT_TWO_PI
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_number, as_numbers
from chalkwork.io.exact import as_fractions, typed_array
from chalkwork.language import _
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.expressions import inverse
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued


@dataclass(frozen=True, eq=False)
class Derived(Pictured):
    distribution: MultivariateNormal


@dataclass(frozen=True, eq=False)
class Updated(Derived):
    log_evidence: float  # the log density of what was seen


@dataclass(frozen=True, eq=False)
class Distance(Valued, Pictured):
    p_value: Any  # the chance of a point farther out


@dataclass(frozen=True, eq=False)
class Ellipse(Pictured):
    variances: np.ndarray  # the eigenvalues, greatest first
    directions: np.ndarray  # the eigenvectors, as columns
    semi_axes: np.ndarray


def _drawn(name: str, *facts: Any) -> Any:
    return later(f"distributions.gaussian_pictures.{name}", *facts)


def _arrays(normal: MultivariateNormal, **given: tuple[Any, int]) -> list[np.ndarray]:
    """The mean, the covariance and each of ``given`` with its rank: all in fractions, or all in doubles."""
    typed = {name: typed_array(value, name, ndim) for name, (value, ndim) in given.items()}
    arrays = [normal.mean, normal.cov, *(as_numbers(typed[name], name, given[name][1]) for name in given)]
    if "cov" not in normal._typed or max(map(len, arrays)) > MOST_COLUMNS:
        return arrays
    if any(getattr(value, "dtype", None) == np.float64 for value in typed.values()):
        return arrays
    mean, cov = normal.exact.values()
    return [
        mean,
        (cov + cov.T) / 2,
        *(as_fractions(np.array(value, dtype=object), name) for name, value in typed.items()),
    ]


def _solve(cov: np.ndarray, right: np.ndarray) -> np.ndarray:
    return inverse(cov) @ right if cov.dtype == object else cho_solve(cho_factor(cov), right)


def _normal(mean: np.ndarray, cov: np.ndarray, names: Sequence[str] = ()) -> MultivariateNormal:
    try:
        return MultivariateNormal(mean, (cov + cov.T) / 2, names)
    except InputError:
        raise InputError(
            _(
                "The result has no density, since one of its variables is fixed by the others, at least to "
                "within rounding. Leave that one out, or give it some noise."
            )
        ) from None


def _places(normal: MultivariateNormal, indices: Any, name: str) -> list[int]:
    d = len(normal.mean)
    places = [
        normal.names.index(as_choice(index, name, normal.names))
        if normal.names and isinstance(index, str)
        else as_count(index, name, -d)
        for index in (indices if np.iterable(indices) and not isinstance(indices, str) else [indices])
    ]
    if not places or max(places) >= d or len({place % d for place in places}) < len(places):
        raise InputError(
            _("{name} must name different variables, numbered from 0 to {last}.", name=name, last=d - 1)
        )
    return [place % d for place in places]


def _named(normal: MultivariateNormal, places: list[int]) -> list[str]:
    return [normal.names[place] for place in places] if normal.names else []


def marginal(normal: MultivariateNormal, indices: Any) -> Derived:
    kept, (mean, cov) = _places(normal, indices, "indices"), _arrays(normal)
    found = _normal(mean[kept], cov[np.ix_(kept, kept)], _named(normal, kept))
    return Derived(
        found,
        _working=lambda: steps.marginal(normal, kept, found),
        _picture=_drawn("compared", [], found, kept),
    )


def condition(normal: MultivariateNormal, given: Mapping[Any, Any]) -> Updated:
    if not hasattr(given, "items"):
        raise InputError(_("given must be a dict from a variable's number to its value."))
    given = {index: value for index, value in given.items() if value is not None and value == value}
    seen = _places(normal, list(given), "given") if given else []
    if not (rest := [j for j in range(len(normal.mean)) if j not in seen]):
        raise InputError(_("given must leave at least one variable unknown."))
    if not seen:
        same = marginal(normal, rest)
        return Updated(same.distribution, 0.0, _working=same._working, _picture=same._picture)
    mean, cov, values = _arrays(normal, given=(list(given.values()), 1))
    among, across = cov[np.ix_(seen, seen)], cov[np.ix_(seen, rest)]
    gain = _solve(among, across).T
    moved = mean[rest] + gain @ (values - mean[seen])
    found = _normal(moved, cov[np.ix_(rest, rest)] - gain @ across, _named(normal, rest))
    return Updated(
        found,
        float(_normal(mean[seen], among).log_prob(values.astype(float))),
        _working=lambda: steps.condition(normal._names(), mean, cov, seen, rest, values, gain, found),
        _picture=_drawn("sliced", normal, seen, values.astype(float), rest, found),
    )


class Pair(NamedTuple):
    """y = matrix · x + shift + noise."""

    mean: np.ndarray
    cov: np.ndarray
    matrix: np.ndarray
    shift: np.ndarray
    noise: np.ndarray | None
    names: Sequence[str]  # of x

    @property
    def image(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of y."""
        spread = self.matrix @ self.cov @ self.matrix.T
        return self.matrix @ self.mean + self.shift, spread if self.noise is None else spread + self.noise


def _pair(
    normal: MultivariateNormal, matrix: Any, shift: Any, **more: tuple[Any, int]
) -> tuple[Pair, list[np.ndarray]]:
    more |= {} if shift is None else {"shift": (shift, 1)}
    mean, cov, matrix, *rest = _arrays(normal, matrix=(by_name(matrix, normal.names), 2), **more)
    named, m = dict(zip(more, rest, strict=True)), len(matrix)
    refuse_size(matrix, "matrix", (m, len(mean)))
    for name, array in named.items():
        refuse_size(array, name, [m] * array.ndim)
    if (noise := named.get("noise_cov")) is not None:
        as_covariance(noise.astype(float), "noise_cov")
    return Pair(mean, cov, matrix, named.get("shift", 0 * matrix[:, 0]), noise, normal.names), rest


def affine(normal: MultivariateNormal, matrix: Any, shift: Any) -> Derived:
    pair, _rest = _pair(normal, matrix, shift)
    found = _normal(*pair.image)
    before = [(_("before"), normal)] * (len(found.mean) == len(normal.mean))
    return Derived(
        found, _working=lambda: steps.affine(pair, found), _picture=_drawn("compared", before, found, None)
    )


def joint(normal: MultivariateNormal, matrix: Any, noise_cov: Any, shift: Any) -> Derived:
    pair, _rest = _pair(normal, matrix, shift, noise_cov=(noise_cov, 2))
    (mean, cov), across = pair.image, pair.matrix @ pair.cov
    found = _normal(np.concatenate([pair.mean, mean]), np.block([[pair.cov, across.T], [across, cov]]))
    return Derived(
        found, _working=lambda: steps.joint(pair, found), _picture=_drawn("compared", [], found, None)
    )


def _update(pair: Pair, y: np.ndarray) -> tuple[MultivariateNormal, float, np.ndarray]:
    assert pair.noise is not None
    (mean, cov), matrix = pair.image, pair.matrix
    if pair.cov.dtype == object:
        gain = _solve(cov, matrix @ pair.cov).T
        found = _normal(pair.mean + gain @ (y - mean), pair.cov - gain @ matrix @ pair.cov, pair.names)
        return found, float(_normal(mean, cov).log_prob(y.astype(float))), gain
    return _least_squares_update(pair, y - mean)


def _least_squares_update(pair: Pair, surprise: np.ndarray) -> tuple[MultivariateNormal, float, np.ndarray]:
    """In whitened terms the update subtracts nothing, so it keeps its digits under a vague prior."""
    assert pair.noise is not None
    prior, noise, d = Root(pair.cov), Root(pair.noise), len(pair.mean)
    seen = noise.whitener.T @ np.column_stack([pair.matrix @ prior.factor, surprise])
    triangle = np.asarray(np.linalg.qr(np.vstack([seen, np.eye(d, d + 1)]), mode="r"))
    half = blas.dtrsm(1.0, triangle[:d, :d], prior.factor, side=1)  # LAPACK's would wake threads at any size.
    found = _normal(pair.mean + half @ triangle[:d, d], half @ half.T, pair.names)
    log_det = noise.log_det + 2 * np.log(np.abs(triangle.diagonal()[:d])).sum()
    evidence = -(log_det + triangle[d, d] ** 2) / 2 - len(surprise) * LOG_ROOT_TWO_PI
    return found, float(evidence), found.cov @ pair.matrix.T @ noise.inverse


def posterior(normal: MultivariateNormal, y: Any, matrix: Any, noise_cov: Any, shift: Any) -> Updated:
    pair, (y, *_rest) = _pair(normal, matrix, shift, y=(y, 1), noise_cov=(noise_cov, 2))
    found, evidence, gain = _update(pair, y)
    picture = _drawn("compared", [(_("prior"), normal)], found, None)
    return Updated(found, evidence, _working=lambda: steps.posterior(pair, y, gain, found), _picture=picture)


def product(first: MultivariateNormal, second: MultivariateNormal) -> Updated:
    if not isinstance(second, MultivariateNormal) or len(second.mean) != len(first.mean):
        raise InputError(
            _("other must be a multivariate normal of {count} variables.", count=len(first.mean))
        )
    second = reordered(second, first.names)
    other_mean, other_cov = _arrays(second)
    pair, (y, _noise) = _pair(
        first, np.eye(len(other_mean), dtype=int), None, y=(other_mean, 1), noise_cov=(other_cov, 2)
    )
    found, evidence, _gain = _update(pair, y)
    picture = _drawn("compared", [(_("first"), first), (_("second"), second)], found, None)
    return Updated(
        found, evidence, _working=lambda: steps.product(pair, y, found, evidence), _picture=picture
    )


def mahalanobis(normal: MultivariateNormal, x: Any) -> Distance:
    points = normal._points(x)
    if not points.size:
        raise InputError(_("{name} has no rows.", name="x"))
    squared = normal._root.squared_length(points - normal.mean)
    value, p_value = np.sqrt(squared), gammaincc(len(normal.mean) / 2, squared / 2)
    rows = points.reshape(-1, len(normal.mean))
    return Distance(
        value,
        p_value,
        _working=lambda: steps.mahalanobis(normal, rows, np.ravel(squared), np.ravel(p_value)),
        _picture=_drawn("with_points", normal, rows),
    )


def ellipse(normal: MultivariateNormal, level: Any) -> Ellipse:
    level = as_number(level, "level", 1e-12, 1 - 1e-12)
    # The factor's singular values keep small eigenvalues that the covariance's own would lose.
    directions, sds, _rest = np.linalg.svd(normal._root.factor)
    directions *= np.sign(directions[np.abs(directions).round(12).argmax(axis=0), range(len(sds))])
    squared = 2 * float(gammaincinv(len(sds) / 2, level))
    result = Ellipse(
        sds**2,
        directions,
        sds * squared**0.5,
        _working=lambda: steps.ellipse(normal, level, squared, result),
        _picture=lambda lang: _drawn("with_axes", normal, level, result)(lang),
    )
    return result
