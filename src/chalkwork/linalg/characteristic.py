"""Eigenvalues of an exact matrix, from the factors of its characteristic polynomial."""

from itertools import combinations
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp
from sympy.polys.matrices import DomainMatrix

from chalkwork.language import _
from chalkwork.linalg.arithmetic import (
    Untidy,
    doubles,
    has_letters,
    identity,
    is_exact,
    is_rational,
    root,
    signs,
    tidy,
    times,
    whole,
)
from chalkwork.linalg.elimination import Reduction, reduced
from chalkwork.linalg.letters import factors_of
from chalkwork.linalg.row_steps import reduction_steps
from chalkwork.linalg.shown import Claim, Det, Value, column, is_small
from chalkwork.symbolic.grammar import variable
from chalkwork.working.expressions import symbol
from chalkwork.working.steps import Step

LAMBDA = variable("lambda")
_LONGEST_TIDY = 40  # characters
_MOST_SPACES = 4


class Eigenspace(NamedTuple):
    value: Any  # A double, where the exact value is untidy.
    multiplicity: int
    basis: np.ndarray  # a vector in each row
    reduction: Reduction | None


class Characteristic(NamedTuple):
    """det(λI − A) as a `Poly`, with each factor and its power."""

    polynomial: Any
    factors: list[tuple[Any, int]]


def characteristic(A: np.ndarray) -> Characteristic:
    if is_rational(A):  # Most of the time would otherwise go on finding that out.
        M = DomainMatrix.from_list([[(x.p, x.q) for x in row] for row in A], sp.QQ)
        polynomial = sp.Poly.from_list(M.charpoly(), LAMBDA, domain=sp.QQ)
    else:
        coefficients = tidy(np.array(sp.Matrix(A).charpoly().all_coeffs(), dtype=object))
        settings = {"extension": True} if all(c.is_algebraic for c in coefficients) else {}
        polynomial = sp.Poly(list(coefficients), LAMBDA, **settings)
    return Characteristic(polynomial, polynomial.factor_list()[1])


def _shifted(A: np.ndarray, x: Any) -> np.ndarray:
    """A + x·I."""
    np.fill_diagonal(B := A.copy(), tidy(A.diagonal() + x))
    return B


def at_matrix(factor: Any, A: np.ndarray) -> np.ndarray:
    result = A * 0
    for coefficient in factor.all_coeffs():
        result = _shifted(times(result, A), coefficient)
    return result


def _tidy_roots(factor: Any) -> list[Any] | None:
    if factor.degree() > 2:
        return None
    _one, *rest = map(tidy, factor.monic().all_coeffs())
    if len(rest) == 1:
        return [-rest[0]]
    middle, square = -rest[0] / 2, tidy(rest[0] ** 2 / 4 - rest[1])
    square = sp.factor(square) if square.free_symbols else square
    is_turn = square.is_nonpositive if square.free_symbols else square < 0
    # Both signs are taken, so |k| may as well be k.
    reach = (sp.I * root(-square) if is_turn else root(square)).replace(sp.Abs, sp.Id)
    roots = [tidy(middle + reach), tidy(middle - reach)]
    return roots if len(str(roots[0])) <= _LONGEST_TIDY * (1 + bool(factor.free_symbols_in_domain)) else None


def _numeric_roots(factor: Any) -> list[complex]:
    """A factor that does not split has no root twice, so these are good to the last digit."""
    sizes = [abs(c.p).bit_length() - c.q.bit_length() for c in factor.all_coeffs() if c]
    with mpmath.workprec(130 + 2 * (max(sizes) - min(sizes))):  # Enough to tell the least root from 0.
        coefficients = [mpmath.mpf(c.p) / c.q for c in factor.all_coeffs()]
        size = max(abs(c / coefficients[0]) ** (mpmath.mpf(1) / k) for k, c in enumerate(coefficients) if k)
        scaled = [c / size**k for k, c in enumerate(coefficients)]
        roots = [complex(z * size) for z in mpmath.polyroots(scaled, maxsteps=300, extraprec=200)]
    return [z if z.imag else z.real for z in roots]


def eigenvalues(A: np.ndarray, found: Characteristic) -> list[tuple[Any, Any, int]]:
    """Each with its factor and multiplicity. Greatest first, if they are numbers."""
    roots = []
    for factor, power in found.factors:
        if (values := _tidy_roots(factor)) is None and not is_rational(A):
            raise Untidy
        roots += [(value, factor, power) for value in values or _numeric_roots(factor)]
    values = [value for value, _factor, _power in roots]
    if any(tidy(a - b) == 0 for a, b in combinations(filter(is_exact, values), 2)):
        raise Untidy  # SymPy missed a repeated factor.
    if has_letters(every := np.array(values, dtype=object)):
        return roots
    return [roots[k] for k in np.argsort(-doubles(every), kind="stable")]


def eigenspace(A: np.ndarray, value: Any, factor: Any, power: int) -> Eigenspace:
    """Its dimension is exact even where its vectors are not."""
    if not is_exact(value):
        if not np.isfinite(value):
            raise Untidy
        # The roots of one factor have eigenspaces of one dimension.
        count = 1 if power == 1 else len(reduced(at_matrix(factor, A)).free) // factor.degree()
        shrunk = np.linalg.svd(doubles(A) - value * np.eye(len(A)))[2][-count:].conj()
        return Eigenspace(value, power, shrunk, None)
    reduction = reduced(_shifted(A, -value))
    basis = np.array([whole(v) for v in reduction.null_space])
    if not len(basis):
        raise Untidy  # SymPy missed a zero.
    return Eigenspace(
        value, power, basis if has_letters(basis) else basis * signs(basis.T)[:, None], reduction
    )


def assumed_nonzero(spaces: tuple[Eigenspace, ...]) -> list[Any]:
    """With letters, the eigenspaces may change where a pivot is 0 or two eigenvalues meet."""
    pivots = [x for space in spaces if space.reduction for x in space.reduction.nonzero()]
    return factors_of(pivots + [tidy(a.value - b.value) for a, b in combinations(spaces, 2)])


def polynomial_step(A: np.ndarray, found: Characteristic, name: str = "A") -> Step:
    why = _(
        "An eigenvalue makes {matrix} singular, so it is a root of the determinant.",
        matrix=symbol(f"λ·I − {name}"),
    )
    factored = sp.Mul(*(factor.monic().as_expr() ** power for factor, power in found.factors))
    return Step(
        why, Claim("p(λ)", Det(Value(identity(len(A), A) * LAMBDA - A)), found.polynomial.as_expr(), factored)
    )


def eigenspace_steps(A: np.ndarray, spaces: list[Eigenspace], name: str = "A") -> list[Step]:
    steps = []
    if untidy := [Value(space.value, digits=7) for space in spaces if not space.reduction]:
        why = _(
            "These roots have no tidy form, so they and their vectors are given in decimals: {values}.",
            values=untidy,
        )
        steps.append(Step(why))
    first = 1
    for space in [space for space in spaces if space.reduction][:_MOST_SPACES]:
        why = _(
            "The eigenvectors for {value} are the non-zero solutions of {equation}, so reduce its matrix.",
            value=Value(space.value),
            equation=symbol(f"({name} − λ·I)·v = 0"),
        )
        checks = [
            Claim(symbol(f"{name}·v_{{#}}", i), Value(A) * column(v), Value(space.value) * column(v))
            for i, v in enumerate(space.basis[:_MOST_SPACES], first)
        ]
        steps += reduction_steps(space.reduction, why) if space.reduction and is_small(A) else [Step(why)]
        steps.append(Step(_("Give each free unknown in turn a value that avoids fractions."), *checks))
        first += len(space.basis)
    return steps
