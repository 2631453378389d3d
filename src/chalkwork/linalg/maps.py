"""A matrix as a map."""

import math
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import (
    agree,
    diagonal,
    exactly,
    has_letters,
    identity,
    is_exact,
    is_symmetric,
    is_zero,
    times,
)
from chalkwork.linalg.bases import require_basis
from chalkwork.linalg.determinants import determinant_of
from chalkwork.linalg.elimination import reduced, solved
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.row_steps import rank_steps, reduction_steps
from chalkwork.linalg.shown import Claim, Value, checked, column, given, listed, quoted
from chalkwork.linalg.threads import sparing_threads
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step


class Map(Found, Pictured):
    kind: str
    rank: int
    determinant: Any  # None unless the matrix is square
    image: np.ndarray | None  # of the vector, if one was given
    matrix: np.ndarray  # in the basis, if one was given


@np.errstate(all="ignore")
def _kind(A: np.ndarray, rank: int, sign: int | None) -> tuple[str, Message]:
    n = len(A)
    general = "general", _("The map keeps the origin, and keeps grid lines parallel and evenly spaced.")
    if sign is None:
        return general
    one, twice = identity(n, A), times(A, A)
    if agree(A, one):
        return "identity", _("The map leaves every vector where it is.")
    if agree(twice, A) and not is_zero(A):
        return "projection", _("The map is a projection: doing it twice is the same as doing it once.")
    if agree(times(A.T, A), one):
        if n == 2 and sign > 0:
            turn = math.degrees(math.atan2(A[1, 0], A[0, 0]))
            return "rotation", _("The map is a rotation by {degrees}°, counted anticlockwise.", degrees=turn)
        if sign > 0:
            return "rotation", _("The map is a rotation: it keeps lengths, angles and handedness.")
        if is_symmetric(A) and round(float(A.trace())) == n - 2:
            return "reflection", _("The map is a reflection: it keeps lengths and angles, and mirrors.")
        return "orthogonal", _("The map is a rotation together with a reflection.")
    if agree(A, diagonal(A.diagonal())):
        return "scaling", _("The map scales each axis by its entry on the diagonal.")
    if agree(twice + one, 2 * A):
        return "shear", _("The map is a shear: it slides points along a direction that it leaves fixed.")
    if rank < n:
        return "general", _(
            "The map flattens the space, so different vectors land together: it cannot be undone."
        )
    return general


@sparing_threads
def linear_map(A: Any, vector: Any = None, basis: Any = None) -> Map:
    """What x ↦ A·x does, to ``vector`` too, and the matrix of the same map in ``basis``."""
    A = inputs.matrix(A) if basis is None else inputs.square(A)
    P = None if basis is None else inputs.columns(basis, "basis")
    if P is not None and P.shape != A.shape:
        raise InputError(_("basis must be {count} vectors of {count} entries each.", count=len(A)))
    v = None if vector is None else inputs.vector(vector, "vector", A.shape[1], letters=True)
    return exactly(_map, A, v, P)


def _map(A: np.ndarray, v: np.ndarray | None, P: np.ndarray | None) -> Map:
    found = reduced(A)
    det = determinant_of(A) if len(A) == found.width else None
    volume = det and (det.value if found.rank == len(A) or is_exact(A) else 0.0)
    kind, description = _kind(A, found.rank, det.sign if det else None)
    image, B = None if v is None else times(A, v), A
    if P is not None:
        change, X = solved(P, times(A, P))
        require_basis(change, "basis")
        B = A if X is None else X

    def working() -> Any:
        facts = _(
            "It takes {inputs} dimensions into {outputs}. Its image has dimension {rank}, and what it sends "
            "to 0 has dimension {nullity}.",
            inputs=found.width,
            outputs=len(A),
            rank=found.rank,
            nullity=found.width - found.rank,
        )
        scale = _("It multiplies signed areas or volumes by {factor}.", factor=Value(volume))
        steps = [
            given(A=A, v=v, P=P),
            Step(
                _("Column j is where the unit vector along axis j lands, and that fixes the whole map."),
                *listed("A·e", A.T),
            ),
            *rank_steps(found),
            Conclusion(description, facts, None if volume is None else scale),
        ]
        if v is not None and image is not None:
            steps.append(Conclusion(_("Where v lands:"), Claim("A·v", Value(A) * column(v), column(image))))
        if P is not None:
            why = _("Map each basis vector, and find the coordinates of the result in the same basis.")
            steps += [
                *reduction_steps(change, why),
                checked("A·P", Value(A) * Value(P), "P·B", Value(P) * Value(B)),
                Conclusion(
                    _("The same map, in the basis that the columns of P form:"), quoted("P^{−1}·A·P", B)
                ),
            ]
        return _("A matrix as a map"), steps

    drawn = picture("grid", A, {} if v is None or has_letters(v) else {"v": v})
    return Map(kind, found.rank, volume, image, B, _working=working, _picture=drawn)
