"""Coordinates in a basis, and changing from one basis to another."""

from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import exactly, times
from chalkwork.linalg.elimination import Reduction, reduced, solved
from chalkwork.linalg.results import Found, picture
from chalkwork.linalg.row_steps import reduction_steps
from chalkwork.linalg.shown import Claim, Value, checked, column, given, listed, quoted
from chalkwork.linalg.spaces import dependence, weights_step
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion
from chalkwork.working.writers import TextWriter


class Coordinates(Found, Pictured):
    coordinates: np.ndarray


class Change(Found):
    """``matrix`` takes coordinates in the old basis to those in the new."""

    matrix: np.ndarray
    coordinates: np.ndarray | None


def require_basis(found: Reduction, name: str) -> None:
    if found.free:
        sides = dependence(found, found.free[0]).parts(TextWriter("en"))
        raise InputError(
            _(
                "The vectors in “{name}” are not a basis, since they are dependent: {relation}.",
                name=name,
                relation=" ".join(word for side in sides for word in side if word),
            )
        )


def coordinates(v: Any, basis: Any) -> Coordinates:
    """The weights that make ``v`` from ``basis``, a list of vectors that may span only a subspace."""
    U = inputs.columns(basis, "basis")
    return exactly(_coordinates, inputs.vector(v, "v", len(U)), U)


def _coordinates(v: np.ndarray, U: np.ndarray) -> Coordinates:
    found, X = solved(U, v[:, None])
    require_basis(found, "basis")
    if X is None:
        raise InputError(
            _("v lies outside the span of the basis, so it has no coordinates: project it first.")
        )
    c = X[:, 0]

    def working() -> Any:
        why = _("The coordinates are the weights that make v from the basis, so solve for them.")
        return _("Coordinates in a basis"), [
            given(*listed("u", U.T), v=v),
            *reduction_steps(found, why),
            weights_step(U, c, v),
            Conclusion(_("The coordinates of v in this basis:"), quoted("c", c)),
        ]

    return Coordinates(c, _working=working, _picture=picture("combined", U, c, v))


def change_of_basis(old: Any, new: Any, coordinates: Any = None) -> Change:
    """The matrix from the ``old`` basis to the ``new``, and what it makes of ``coordinates`` in the old."""
    U, W = inputs.columns(old, "old"), inputs.columns(new, "new")
    if U.shape != W.shape:
        raise InputError(_("The two bases must have as many vectors as each other, all of one length."))
    c = None if coordinates is None else inputs.vector(coordinates, "coordinates", U.shape[1])
    return exactly(_change, U, W, c)


def _change(U: np.ndarray, W: np.ndarray, c: np.ndarray | None) -> Change:
    require_basis(reduced(U), "old")
    found, P = solved(W, U)
    require_basis(found, "new")
    if P is None:
        raise InputError(_("The two bases span different subspaces, so no matrix changes one to the other."))
    moved = None if c is None else times(P, c)

    def working() -> Any:
        why = _(
            "Column j of P is old vector j in the new coordinates. Find them all at once, with the new "
            "basis on the left."
        )
        steps = [
            given(*listed("u", U.T), *listed("w", W.T), c=c),
            *reduction_steps(found, why),
            checked("W·P", Value(W) * Value(P), "U", Value(U)),
            Conclusion(_("P takes coordinates in the old basis to coordinates in the new."), quoted("P", P)),
        ]
        if c is not None and moved is not None:
            steps.append(
                Conclusion(_("In the new basis:"), Claim("P·c", Value(P) * column(c), column(moved)))
            )
        return _("Change of basis"), steps

    return Change(P, moved, _working=working)
