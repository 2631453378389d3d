"""Eigenvalues and eigenvectors."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.linalg import inputs
from chalkwork.linalg.arithmetic import (
    diagonal,
    doubles,
    eigenpairs,
    has_letters,
    in_cases,
    is_exact,
    is_symmetric,
    signs,
    unit,
)
from chalkwork.linalg.results import Conditional, picture
from chalkwork.linalg.shown import MOST_SHOWN, Value, checked, given, quoted, the_rest
from chalkwork.linalg.threads import factoring
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step, Table

if TYPE_CHECKING:
    from chalkwork.linalg.characteristic import Characteristic, Eigenspace


class Eigen(Conditional, Pictured):
    """Greatest first, with a column of ``vectors`` for each. One that is short of vectors repeats one."""

    values: np.ndarray
    vectors: np.ndarray
    polynomial: Any  # det(λI − A), if A is exact


class Spectrum(NamedTuple):
    values: np.ndarray
    vectors: np.ndarray
    symmetric: bool
    characteristic: "Characteristic | None" = None
    spaces: "tuple[Eigenspace, ...]" = ()


def in_order(values: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((-values.imag, -values.real))
    vectors = vectors.take(order, axis=1)
    vectors *= signs(vectors)
    return values[order], vectors


def spectrum(A: np.ndarray, *, with_vectors: bool = True) -> Spectrum:
    """Exact work may be spared the vectors, and A then stands in for them."""
    symmetric = is_symmetric(A)
    if not is_exact(A):
        with nullcontext() if symmetric else factoring(A):  # Threads can speed up the symmetric one.
            values, vectors = np.linalg.eigh(A) if symmetric else eigenpairs(A)
        return Spectrum(*in_order(values, vectors), symmetric)
    from chalkwork.linalg.characteristic import characteristic, eigenspace, eigenvalues

    roots = eigenvalues(A, found := characteristic(A))
    values = np.array([value for value, _factor, power in roots for _k in range(power)], dtype=object)
    values = values if all(map(is_exact, values)) else doubles(values)
    if not with_vectors:
        return Spectrum(values, A, symmetric, found)
    spaces = tuple(eigenspace(A, *root) for root in roots)
    vectors = np.array([s.basis[min(k, len(s.basis) - 1)] for s in spaces for k in range(s.multiplicity)]).T
    if not is_exact(values):
        units = np.array([unit(doubles(v)) for v in vectors.T]).T
        vectors = np.linalg.eigh(doubles(A))[1][:, ::-1] if symmetric else units
        vectors = vectors * signs(vectors)
    return Spectrum(values, vectors, symmetric, found, spaces)


def spectrum_steps(A: np.ndarray, found: Spectrum, name: str = "A") -> list[Step]:
    steps = [Step(_("In floating point, LAPACK finds the eigenvalues by iteration, with no polynomial."))]
    if found.characteristic:
        from chalkwork.linalg.characteristic import eigenspace_steps, polynomial_step

        steps = [
            polynomial_step(A, found.characteristic, name),
            *eigenspace_steps(A, list(found.spaces), name),
        ]
    return steps + [pairs_step(A, found.values, found.vectors, name)] * (not is_exact(found.values))


def pairs_step(A: np.ndarray, values: np.ndarray, V: np.ndarray, name: str = "A") -> Step:
    return checked(f"{name}·V", Value(A) * Value(V), "V·Λ", Value(V) * Value(diagonal(values)))


def pairs_table(values: np.ndarray, vectors: np.ndarray) -> list[Any]:
    V = vectors.T[:MOST_SHOWN]
    rows = [[Value(values[k], digits=7), Value(v)] for k, v in enumerate(V) if not k or (v != V[k - 1]).any()]
    return [Table([_("eigenvalue"), _("eigenvector")], rows), *the_rest(values)]


def shortages(found: Spectrum) -> list[Any]:
    return [
        _(
            "The eigenvalue {value} is a root {times} times, but its eigenspace has dimension {dimension}.",
            value=Value(space.value),
            times=space.multiplicity,
            dimension=len(space.basis),
        )
        for space in found.spaces
        if len(space.basis) < space.multiplicity
    ]


def eig(A: Any) -> Eigen:
    A = inputs.square(A, letters=True)
    if has_letters(A) and any(x.name == "lambda" for entry in A.flat for x in entry.free_symbols):
        raise InputError(_("λ stands for the eigenvalue here: give A itself, or use another letter."))
    return in_cases(_eig, A)


def _eig(A: np.ndarray) -> Eigen:
    found = spectrum(A)
    values, vectors = found.values, found.vectors
    polynomial = found.characteristic and found.characteristic.polynomial.as_expr()

    def working() -> Any:
        rounded = np.zeros(0) if has_letters(values) else doubles(values)
        is_long = (
            len(rounded)
            and is_exact(values)
            and not all(c.is_Rational for x in values for c in x.as_real_imag())
        )
        answer = Conclusion(
            _("A only scales each eigenvector, by its eigenvalue."),
            None if polynomial is None else quoted("p(λ)", polynomial),
            *pairs_table(values, vectors),
            quoted("λ", Value(rounded, digits=7)) if is_long else None,
            *shortages(found),
            _("A complex pair marks a plane that A turns, in which no real direction is kept.")
            if rounded.dtype.kind == "c"
            else None,
        )
        return _("Eigenvalues and eigenvectors"), [given(A=A), *spectrum_steps(A, found), answer]

    nonzero = later("linalg.characteristic.assumed_nonzero")(found.spaces) if has_letters(A) else []
    drawn = picture("grid", A) if has_letters(A) else picture("eigen", A, values, vectors)
    return Eigen(values, vectors, polynomial, nonzero=nonzero, _working=working, _picture=drawn)
