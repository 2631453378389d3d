import numpy as np
import pytest
import sympy as sp

from chalkwork.calculus.equations import classify, members, real_solutions
from chalkwork.symbolic.grammar import parse_list, variable

x, y = variable("x"), variable("y")


def solved(text, **options):
    equations = parse_list(text)
    return real_solutions(
        equations, sorted(set().union(*(e.free_symbols for e in equations)), key=str), **options
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^2 + 1", []),
        ("x^2 + y^2", [(0, 0)]),
        ("x^2 + y^2 = 1, x = y", [(-(0.5**0.5),) * 2, (0.5**0.5,) * 2]),
        ("x^3 = y, y^3 = x", [(-1, -1), (0, 0), (1, 1)]),
        ("x^3 - 3x + 1", [(2 * np.cos(k * np.pi / 9),) for k in (8, 4, 2)]),
        ("sqrt(x) = x - 2", [(4,)]),
        ("(x^2 - 1)/(x - 1)", [(-1,)]),
        ("(1 - 2x^2) exp(-x^2 - y^2), x y exp(-x^2 - y^2)", [(-(0.5**0.5), 0), (0.5**0.5, 0)]),
        ("ln x + 1 = z, ln y + 1 = z, x + y = 1", [(0.5, 0.5, 1 - np.log(2))]),
        ("x^2 = pi", [(-(np.pi**0.5),), (np.pi**0.5,)]),
        ("x^2 + y^2 = 1, x^2 - y^2 = sqrt(2)", []),
        ("e^x", []),
        ("x^2 = 1e-40", [(-1e-20,), (1e-20,)]),
        ("y = 2x z, x = 2y z, x^2 + y^2 = 2", [(-1, -1, 0.5), (-1, 1, -0.5), (1, -1, -0.5), (1, 1, 0.5)]),
    ],
)
def test_every_solution_is_found(text, expected):
    found = solved(text)
    assert not found.families
    assert found.complete or "ln" in text
    assert len(found.points) == len(expected)
    for point, values in zip(found.points, expected, strict=True):
        np.testing.assert_allclose([float(v) for v in point.values()], values, rtol=1e-12)


def test_a_search_does_not_claim_to_be_complete():
    found = solved("cos x = x")
    assert not found.complete
    assert [float(point[x]) for point in found.points] == pytest.approx([0.7390851332151607])
    waves = solved("sin x")
    assert not waves.complete
    assert {-sp.pi, 0, sp.pi} <= {point[x] for point in waves.points}


def test_a_circle_of_solutions_is_a_family():
    found = solved("x(x^2 + y^2 - 1), y(x^2 + y^2 - 1)")
    assert found.complete
    assert found.points == [{x: 0, y: 0}]
    assert found.families
    for family in found.families:
        assert all(sp.simplify(p[x] ** 2 + p[y] ** 2) == 1 for p in members(family))


def test_random_polynomials_agree_with_numpy():
    rng = np.random.default_rng(0)
    for _ in range(10):
        coefficients = [1, *rng.integers(-9, 10, 5).tolist()]
        roots = np.roots(coefficients)
        found = real_solutions([sp.Poly(coefficients, x).as_expr()], [x])
        assert [float(p[x]) for p in found.points] == pytest.approx(sorted(roots[roots.imag == 0].real))


@pytest.mark.parametrize(
    ("matrix", "kind"),
    [
        ([[2, 1], [1, 2]], "minimum"),
        ([[10**20, 0], [0, sp.Rational(1, 10**20)]], "minimum"),
        ([[-2, 1], [1, -2]], "maximum"),
        ([[0, 1], [1, 0]], "saddle"),
        ([[1, 1], [1, 1]], "inconclusive"),
        ([[x**2 - 2]], "inconclusive"),
    ],
)
def test_classify(matrix, kind):
    assert classify(matrix, {x: sp.N(sp.sqrt(2), 30)}) == kind
