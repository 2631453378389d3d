"""Products, lengths, angles and combinations of vectors."""

import math
from typing import Any

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import divided, doubles, exactly, if_tidy, is_exact, norm, tidy, times, unit
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Claim, Value, given, length_claims, listed, quoted, weighted
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step

_DIRECTION = _("Dividing by the length leaves the direction, a unit vector.")


class Measure(Found, Valued, Pictured):
    """``value`` is a number, or for a cross product in space or a combination, a vector."""


class Length(Measure):
    direction: np.ndarray | None  # The unit vector. The zero vector has none.


class Angle(Measure):
    """``value`` is in radians."""

    degrees: Any
    cosine: Any


def _vector(value: Any, name: str, size: int | None = None, letters: bool = True) -> np.ndarray:
    return inputs.flat(inputs.unchecked(value, name, letters), name, size)


def _pair(u: Any, v: Any, letters: bool = True) -> tuple[np.ndarray, np.ndarray]:
    return (first := _vector(u, "u", None, letters)), _vector(v, "v", len(first), letters)


def _product(value: Any, **factors: np.ndarray) -> Any:
    """A missing entry or an overflow shows in the product, so only then are the factors searched."""
    if is_exact(value) or 0 < np.vdot(value, value) < math.inf:
        return tidy(value)
    if 1e-300 < (size := np.abs(value).max()) < math.inf:
        return value
    for name, factor in factors.items():
        inputs.require_finite(factor, name)
    sizes = [float(np.abs(factor).max()) for factor in factors.values()]
    if not size < math.inf or (all(sizes) and math.prod(sizes) < 1e-300):
        raise LimitError(_("The answer is too large or too small for floating point: change the units."))
    return value


def _size(v: np.ndarray, name: str) -> Any:
    if not (is_exact(size := norm(v)) or size < 1e300):
        inputs.require_finite(v, name)
    return size


def _dot_step(u: np.ndarray, v: np.ndarray, value: Any) -> Step:
    why = _(
        "Multiply the entries in pairs, and add. Pairs of like sign raise the total, and others lower it."
    )
    return Step(why, Claim("u·v", weighted(u, v), value))


def dot(u: Any, v: Any) -> Measure:
    return exactly(_dot, *_pair(u, v))


@np.errstate(all="ignore")
def _dot(u: np.ndarray, v: np.ndarray) -> Measure:
    value = _product(times(u, v), u=u, v=v)

    def working() -> Any:
        meaning = _("It is 0, so the vectors are orthogonal.") if value == 0 else None
        answer = Conclusion(_("The dot product:"), quoted("u·v", value), meaning)
        return _("Dot product"), [given(u=u, v=v), _dot_step(u, v, value), answer]

    return Measure(value, _working=working, _picture=picture("arrows", {"u": u, "v": v}))


def cross(u: Any, v: Any) -> Measure:
    """A vector in space. In the plane, one number: the signed area of the parallelogram."""
    pair = _pair(u, v)
    if len(pair[0]) not in (2, 3):
        raise InputError(
            _("A cross product needs vectors of 2 or 3 entries, not {count}.", count=len(pair[0]))
        )
    return exactly(_cross, *pair)


@np.errstate(all="ignore")
def _cross(u: np.ndarray, v: np.ndarray) -> Measure:
    flat = len(u) == 2
    pairs = [(0, 1)] if flat else [(1, 2), (2, 0), (0, 1)]
    w = _product(np.array([u[i] * v[j] - u[j] * v[i] for i, j in pairs]), u=u, v=v)
    value = w[0] if flat else w

    def working() -> Any:
        entries = [
            Claim(
                symbol("u_{#}·v_{#} − u_{#}·v_{#}", i + 1, j + 1, j + 1, i + 1),
                Value(u[i]) * Value(v[j]) - Value(u[j]) * Value(v[i]),
                entry,
            )
            for (i, j), entry in zip(pairs, w, strict=True)
        ]
        if flat:
            why = _("In the plane it is one number, positive if v is anticlockwise from u.")
            steps = [Step(why, *entries)]
        else:
            right_angles = [Claim(f"(u × v)·{name}", weighted(w, x), 0) for name, x in (("u", u), ("v", v))]
            steps = [
                Step(_("Each entry is a 2 × 2 determinant of the other two coordinates."), *entries),
                Step(_("The result is orthogonal to both vectors."), *right_angles * is_exact(u)),
            ]
        area = if_tidy(lambda: Value(norm(w)))
        meaning = _("The parallelogram on u and v has area {area}.", area=area) if area else None
        answer = Conclusion(_("The cross product:"), quoted("u × v", value), meaning)
        return _("Cross product"), [given(u=u, v=v), *steps, answer]

    drawn = {"u": u, "v": v} | ({} if flat else {"u × v": w})
    return Measure(value, _working=working, _picture=picture("arrows", drawn, [[u, u + v, v]]))


def length(v: Any) -> Length:
    return exactly(_length, _vector(v, "v"))


@np.errstate(all="ignore")
def _length(v: np.ndarray) -> Length:
    value = _size(v, "v")
    direction = None if value == 0 else v / value

    def working() -> Any:
        why = _("By Pythagoras, take the root of the sum of the squares.")
        steps = [Step(why, *length_claims("v", v, value))]
        if direction is not None:
            scaled = Claim("v / ‖v‖", Value(v) / Value(value), direction)
            steps.append(Step(_DIRECTION, scaled))
        return _("Length"), [given(v=v), *steps, Conclusion(_("The length:"), quoted("‖v‖", value))]

    return Length(value, direction, _working=working, _picture=picture("arrows", {"v": v}))


def angle(u: Any, v: Any) -> Angle:
    return exactly(_angle, *_pair(u, v, letters=False))


@np.errstate(all="ignore")
def _angle(u: np.ndarray, v: np.ndarray) -> Angle:
    read, lengths = {"u": u, "v": v}, (_size(u, "u"), _size(v, "v"))
    if 0 in lengths:
        raise InputError(_("The zero vector has no direction, so it makes no angle."))
    if is_extreme := not (is_exact(u) or 1e-290 < lengths[0] * lengths[1] < 1e290):
        u, v, lengths = u / lengths[0], v / lengths[1], (1.0, 1.0)
    product = times(u, v)
    cosine = divided(product, lengths[0] * lengths[1])
    if abs(near := float(cosine)) < 0.99:
        value = math.acos(near)
    else:  # Unlike the arccosine, this keeps its digits near 0 and π.
        a, b = unit(doubles(u)), unit(doubles(v))
        value = 2 * math.atan2(norm(a - b), norm(a + b))
    degrees = math.degrees(value)
    if is_exact(u):
        import sympy as sp

        # By Niven's theorem, the root of any other fraction is the cosine of no simple angle.
        may_simplify = not (square := cosine**2).is_Rational or square.q in (1, 2, 4)
        value = sp.acos(cosine, evaluate=may_simplify)
        degrees = turn if may_simplify and (turn := value * 180 / sp.pi).is_Rational else degrees
    else:
        cosine = min(max(near, -1.0), 1.0)

    def working() -> Any:
        return _("Angle between vectors"), [
            given(**read),
            *[Step(_DIRECTION, quoted("u", u), quoted("v", v))] * is_extreme,
            _dot_step(u, v, product),
            Step(
                _("Find the two lengths."),
                *length_claims("u", u, lengths[0]),
                *length_claims("v", v, lengths[1]),
            ),
            Step(
                _("The dot product is the product of the lengths and the cosine of the angle."),
                Claim("cos θ", Value(product) / (Value(lengths[0]) * Value(lengths[1])), cosine),
            ),
            Conclusion(_("The angle is {degrees}°. In radians:", degrees=Value(degrees)), quoted("θ", value)),
        ]

    return Angle(value, degrees, cosine, _working=working, _picture=picture("arrows", read))


def combination(weights: Any, vectors: Any) -> Measure:
    U = inputs.unchecked(vectors, "vectors", True).T
    return exactly(_combination, _vector(weights, "weights", U.shape[1]), U)


def combining_step(name: str, weights: np.ndarray, U: np.ndarray, value: np.ndarray) -> Step:
    why = _("Scale each vector by its weight, and add entry by entry.")
    return Step(why, Claim(name, weighted(weights, U.T), value))


@np.errstate(all="ignore")
def _combination(weights: np.ndarray, U: np.ndarray) -> Measure:
    value = _product(times(U, weights), weights=weights, vectors=U.T)

    def working() -> Any:
        answer = Conclusion(_("The combination:"), quoted("v", value))
        steps = [given(*listed("u", U.T), c=weights), combining_step("v", weights, U, value), answer]
        return _("Linear combination"), steps

    return Measure(value, _working=working, _picture=picture("combined", U, weights, value))
