import numpy as np
import pytest
import sympy as sp
from scipy.optimize import linprog

import chalkwork as cw
from chalkwork.optimize import lagrange


def test_the_nearest_point_of_a_line():
    found, half = lagrange("x^2 + y^2", "x + y = 1"), sp.S.Half
    assert (found.minimum.point, found.minimum.value) == ({"x": half, "y": half}, half)
    assert found.minimum.multipliers == [1]
    assert (found.maximum, found.has_minimum, found.has_maximum) == (None, True, False)
    assert found.explain().check() == 2 and "no greatest value as (x, y)" in str(found.summary())


@pytest.mark.parametrize(
    ("f", "constraints", "least", "greatest"),
    [
        ("x + 2y + 3z", ["x - y + z = 1", "x^2 + y^2 = 1"], 3 - 29**0.5, 3 + 29**0.5),
        ("x + y", "xy = 1", None, None),  # A local minimum lies above a local maximum.
        ("e^x", "y = x", None, None),
        ("x", "y^2 = x^3", 0, None),  # At the cusp there is no multiplier.
        ("x", "y <= (1 - x)^3, y >= 0, x >= 0", 0, 1),
        ("xyz", "x + y + z = 12; x > 0; y > 0; z > 0", None, 64),
        ("x^2", "-1 <= x < 2", 0, None),
        ("x^2", "x^2 + y^2 < 1", 0, None),
        ("ln x + ln y", "x + 2y = 4", None, np.log(2)),
        ("sqrt(xy)", "x + y = 10", 0, 5),
        ("sqrt(x^2 + y^2)", "x^2 + y^2 <= 1", 0, 1),
        ("(x-2)^2 + (y-1)^2", "x^2 <= y, x + y <= 2", 1, 25),
        ("x^2 + y^2", "x + y = 1, 2x + 2y = 2", 0.5, None),
        ("x^2 + y^2", "x + y = 1, x + y = 2", None, None),
        ("x^2 + y^2", "x + y = 1e9", 5e17, None),
        ("1/x + 1/y", "x + y = 1", None, None),
        ("1/x + 1/y", "x + y = 1, x > 0, y > 0", 4, None),
        ("sqrt(x^2 + y^2 + z^2)", "x + 2y + 2z = 6", 2, None),
        ("sqrt(x^2 + y^2)", "x + y = 0", 0, None),
        ("sqrt x + y^2", "x = 0, y^2 <= 1", 0, 1),
        ("x + 2y", "x, y >= 0, x + y <= 1", 0, 2),
        ("2xy + 2yz + 2xz", "xyz = 8, x, y, z > 0", 24, None),
        ("xyz", "2xz + 2yz + xy = 12, x, y, z > 0", None, 4),
        ("e^(-xy)", "x^2 + 4y^2 <= 1", np.exp(-0.25), np.exp(0.25)),
        ("100 x^(3/4) y^(1/4)", "200x + 250y = 50000", 0, 100 * 187.5**0.75 * 50**0.25),
    ],
)
def test_which_extremes_exist(f, constraints, least, greatest):
    found = lagrange(f, constraints)
    assert (found.has_minimum, found.has_maximum) == (least is not None, greatest is not None)
    values = [best and float(best.value) for best in (found.minimum, found.maximum)]
    assert values == pytest.approx([least, greatest])
    found.explain().check()


def test_kkt_multipliers_have_the_stated_signs():
    found = lagrange("x + y", "x^2 + y^2 <= 2, x >= -5")
    assert (found.minimum.multipliers, found.maximum.multipliers) == ([sp.S.Half, 0], [-sp.S.Half, 0])


def test_a_multiplier_is_the_rate_at_which_the_best_value_changes():
    assert lagrange("e^(xy)", "x + y = 4").maximum.multipliers == [2 * sp.exp(4)]  # e^(c²/4) at c = 4


def test_a_family_is_told_in_the_variables():
    assert "each feasible (0, y), (x, 0)" in str(lagrange("xy", "x + 2y <= 4, x, y >= 0").summary())


def test_candidates_that_are_irregular_or_not_isolated():
    assert lagrange("x", "y^2 = x^3").minimum.kind == "irregular"
    edge = lagrange("x + y", "x + y <= 4, x >= 0, y >= 0")
    assert sum(edge.maximum.family.values()) == 4 and "not isolated" in str(edge.summary())


@pytest.mark.parametrize(
    ("f", "constraints"),
    [("x + y", "(x - y)^2 = 0"), ("x^2", "0.5 < y < 0.6"), ("sin x + x^2/1e6", "y = 0")],
)
def test_no_claim_without_proof(f, constraints):
    found = lagrange(f, constraints)
    assert found.has_minimum is None and "Could not tell" in str(found.summary())


@pytest.mark.parametrize("seed", range(6))
def test_random_quadratics_on_an_ellipse_agree_with_a_grid(seed):
    a, b, c, d, e = np.random.default_rng(seed).integers(-3, 4, 5)
    found = lagrange(f"{a}x^2 + {b}x*y + {c}y^2 + {d}x + {e}y", f"x^2 + 4y^2 {'<=' if seed % 2 else '='} 4")
    radius, angle = np.meshgrid(np.linspace(0, 1, 300) if seed % 2 else [1], np.linspace(0, 2 * np.pi, 3000))
    x, y = 2 * radius * np.cos(angle), radius * np.sin(angle)
    grid = a * x * x + b * x * y + c * y * y + d * x + e * y
    assert found.has_minimum and found.has_maximum and found.explain().check() >= 2
    values = [float(found.minimum.value), float(found.maximum.value)]
    assert values == pytest.approx([grid.min(), grid.max()], abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_random_linear_programs_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    A, b, c = rng.choice([-2, -1, 1, 2], (3, 2)), rng.integers(-1, 6, 3), rng.choice([-2, -1, 1, 3], 2)
    found = lagrange(f"{c[0]}x + {c[1]}y", [f"{p}x + {q}y <= {r}" for (p, q), r in zip(A, b, strict=True)])
    for sign, best, exists in (1, found.minimum, found.has_minimum), (-1, found.maximum, found.has_maximum):
        expected = linprog(sign * c, A, b, bounds=(None, None))
        assert exists == expected.success
        assert not exists or float(best.value) == pytest.approx(sign * expected.fun)


@pytest.mark.parametrize(
    ("constraints", "words"),
    [
        ("|x| <= 1", "not smooth"),
        ("x != 1", "an equation"),
        ("x^2 = -1", "nowhere"),
        ("", "constraints"),
        ("y, x + y <= 1", "an equation"),
    ],
)
def test_bad_constraints(constraints, words):
    with pytest.raises(cw.InputError, match=words):
        lagrange("x + y", constraints)
