"""Products, lengths, angles and combinations of vectors."""

import math
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import divided, doubles, exactly, is_exact, is_zero, norm, tidy, unit
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.shown import Claim, Root, Value, given, listed, quoted, weighted
from chalkwork.working.expressions import symbol
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step


class Measure(Found, Valued, Pictured):
    """``value`` is a number, or for a cross product in space or a combination, a vector."""


class Length(Measure):
    direction: np.ndarray | None  # The unit vector. The zero vector has none.


class Angle(Measure):
    """``value`` is in radians."""

    degrees: Any
    cosine: Any


def _pair(u: Any, v: Any, *, letters: bool) -> tuple[np.ndarray, np.ndarray]:
    first = inputs.vector(u, "u", letters=letters)
    return first, inputs.vector(v, "v", len(first), letters=letters)


def _dot_step(u: np.ndarray, v: np.ndarray, value: Any) -> Step:
    return Step(_("Multiply the entries in pairs, and add."), Claim("u·v", weighted(u, v), value))


def _length_claim(name: str, v: np.ndarray, value: Any) -> Claim:
    return Claim(f"‖{name}‖", Root(weighted(v, v)), value)


def dot(u: Any, v: Any) -> Measure:
    return exactly(_dot, *_pair(u, v, letters=True))


def _dot(u: np.ndarray, v: np.ndarray) -> Measure:
    value = tidy(u @ v)

    def working() -> Any:
        meaning = _("It is 0, so the vectors are orthogonal.") if value == 0 else None
        answer = Conclusion(_("The dot product:"), quoted("u·v", value), meaning)
        return _("Dot product"), [given(u=u, v=v), _dot_step(u, v, value), answer]

    return Measure(value, _working=working, _picture=picture("arrows", {"u": u, "v": v}))


def cross(u: Any, v: Any) -> Measure:
    """A vector in space. In the plane, one number: the signed area of the parallelogram."""
    pair = _pair(u, v, letters=True)
    if len(pair[0]) not in (2, 3):
        raise InputError(
            _("A cross product needs vectors of 2 or 3 entries, not {count}.", count=len(pair[0]))
        )
    return exactly(_cross, *pair)


def _cross(u: np.ndarray, v: np.ndarray) -> Measure:
    flat = len(u) == 2
    pairs = [(0, 1)] if flat else [(1, 2), (2, 0), (0, 1)]
    w = tidy(np.array([u[i] * v[j] - u[j] * v[i] for i, j in pairs]))
    value, area = w[0] if flat else w, norm(w)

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
        meaning = _("The parallelogram on u and v has area {area}.", area=Value(area))
        answer = Conclusion(_("The cross product:"), quoted("u × v", value), meaning)
        return _("Cross product"), [given(u=u, v=v), *steps, answer]

    drawn = {"u": u, "v": v} | ({} if flat else {"u × v": w})
    return Measure(value, _working=working, _picture=picture("arrows", drawn, [[u, u + v, v]]))


def length(v: Any) -> Length:
    return exactly(_length, inputs.vector(v, "v", letters=True))


def _length(v: np.ndarray) -> Length:
    value = norm(v)
    direction = None if is_zero(v) else unit(v)

    def working() -> Any:
        why = _("By Pythagoras, take the root of the sum of the squares.")
        steps = [Step(why, _length_claim("v", v, value))]
        if direction is not None:
            scaled = Claim("v / ‖v‖", Value(v) / Value(value), direction)
            steps.append(Step(_("Dividing by the length leaves the direction, a unit vector."), scaled))
        return _("Length"), [given(v=v), *steps, Conclusion(_("The length:"), quoted("‖v‖", value))]

    return Length(value, direction, _working=working, _picture=picture("arrows", {"v": v}))


def angle(u: Any, v: Any) -> Angle:
    pair = _pair(u, v, letters=False)
    if any(map(is_zero, pair)):
        raise InputError(_("The zero vector has no direction, so it makes no angle."))
    return exactly(_angle, *pair)


def _angle(u: np.ndarray, v: np.ndarray) -> Angle:
    product, lengths = tidy(u @ v), (norm(u), norm(v))
    a, b = unit(doubles(u)), unit(doubles(v))
    # Unlike the arccosine, this keeps its digits near 0 and π.
    value = 2 * math.atan2(norm(a - b), norm(a + b))
    cosine, degrees = float(np.clip(a @ b, -1, 1)), math.degrees(value)
    if is_exact(u):
        import sympy as sp

        cosine = divided(product, lengths[0] * lengths[1])
        value = sp.acos(cosine)
        degrees = turn if (turn := value * 180 / sp.pi).is_Rational else degrees

    def working() -> Any:
        return _("Angle between vectors"), [
            given(u=u, v=v),
            _dot_step(u, v, product),
            Step(_("Find the two lengths."), *map(_length_claim, "uv", (u, v), lengths)),
            Step(
                _("The dot product is the product of the lengths and the cosine of the angle."),
                Claim("cos θ", Value(product) / (Value(lengths[0]) * Value(lengths[1])), cosine),
            ),
            Conclusion(_("The angle is {degrees}°. In radians:", degrees=Value(degrees)), quoted("θ", value)),
        ]

    return Angle(value, degrees, cosine, _working=working, _picture=picture("arrows", {"u": u, "v": v}))


def combination(weights: Any, vectors: Any) -> Measure:
    U = inputs.columns(vectors, "vectors", letters=True)
    return exactly(_combination, inputs.vector(weights, "weights", U.shape[1], letters=True), U)


def combining_step(name: str, weights: np.ndarray, U: np.ndarray, value: np.ndarray) -> Step:
    why = _("Scale each vector by its weight, and add entry by entry.")
    return Step(why, Claim(name, weighted(weights, U.T), value))


def _combination(weights: np.ndarray, U: np.ndarray) -> Measure:
    value = tidy(U @ weights)

    def working() -> Any:
        answer = Conclusion(_("The combination:"), quoted("v", value))
        steps = [given(*listed("u", U.T), c=weights), combining_step("v", weights, U, value), answer]
        return _("Linear combination"), steps

    return Measure(value, _working=working, _picture=picture("combined", U, weights, value))
