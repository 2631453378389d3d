import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, rosen, rosen_der, rosen_hess

import chalkwork as cw
from chalkwork.optimize import compare, minimize, root

METHODS = ["newton", "gradient", "steepest"]
ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("f", "start", "x"),
    [
        (ROSENBROCK, [-1.2, 1], [1, 1]),
        ("1e-6(x-1)^2 + 1e6(y-2)^2", [0, 0], [1, 2]),
        ("x^4 - 2x^2 + y^2", [0.1, 1], [1, 0]),  # The Hessian starts indefinite.
        ("x - ln x", [10], [1]),
        ("x ln x + y ln y", [3, 0.01], [1 / math.e] * 2),
        ("(x-2)^4 + (x-2y)^2", [0, 3], [2, 1]),
        ("sqrt(1 + x^2)", [30], [0]),  # Plain Newton steps fly apart.
        ("x^4 - x^2", [1e9], None),
        ("|x - 1|", [3.3], [1]),
    ],
)
def test_every_method_reaches_the_minimum(f, start, x, method):
    found = minimize(f, start, method)
    assert found.converged and found.explain().check() >= 1
    assert (found.x if x else abs(found.x)) == pytest.approx(x or [0.5**0.5], abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_random_quadratics_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 5)
    B, b = rng.integers(-3, 4, (size, size)), rng.integers(-9, 10, size)
    A = B @ B.T + np.eye(size, dtype=int)
    typed = "+".join(f"({A[i, j]}) x{i} x{j}/2 - ({b[i]}) x{i}/{size}" for i, j in np.ndindex(A.shape))
    start = rng.normal(size=size)
    for f in typed, lambda x: x @ A @ x / 2 - b @ x:
        both = compare(f, start)
        assert both.explain().check() >= 3
        for found in both.results.values():
            assert found.converged and found.x == pytest.approx(np.linalg.solve(A, b), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("unit", "height", "constant", "origin"),
    [(1e-6, 1e6, 0, 0), (1e6, 1e-6, 0, 0), ([1e-6, 1e6], 1, 0, 0), (1, 1, 1e9, 0), (1, 1, 0, 1e6)],
)
def test_the_verdict_does_not_depend_on_units(unit, height, constant, origin, method):
    def run(f, start):
        unit_ = np.array(unit)
        found = minimize(
            lambda x: height * f(*(x - origin) / unit_) + constant, start * unit_ + origin, method
        )
        return found, (found.x - origin) / unit_

    found, x = run(lambda x, y: (1 - x) ** 2 + 100 * (y - x * x) ** 2, [-1.2, 1])
    assert found.converged and x == pytest.approx([1, 1], abs=5e-3 if constant else 1e-6)
    assert run(lambda x, y: x * x - y * y, [1, 0])[0].status == "unbounded"
    assert run(lambda x, y: np.exp(-x) + y * y, [0, 1])[0].status == "unreached"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("f", "start", "status"),
    [
        ("x^3", 1, "unbounded"),
        ("-ln x", 1, "unbounded"),
        ("ln x", 1.3, "unbounded"),
        ("x^2 y", [0, 0], "unbounded"),
        ("(y - x^2)(y - 2x^2)", [0, 0], "unbounded"),  # It rises along every straight line.
        ("1 + e^(-x)", 0, "unreached"),
        ("atan x", 0, "unreached"),
        ("sqrt x", 1, "edge"),
        ("|x - y| + (x + y)^2/10", [1, 1], "rough"),
    ],
)
def test_what_is_no_minimum_is_named(f, start, status, method):
    found = minimize(f, start, method)
    assert (found.status, found.converged) == (status, False)
    found.explain().check()


@pytest.mark.parametrize("method", METHODS)
def test_a_corner_on_a_line_is_a_minimum_and_a_pole_is_not(method):
    for f, start in (abs, 0.5), (abs, 3), (abs, 2.7), (lambda x: abs(x) ** 0.5, 1):
        found = minimize(f, start, method)
        assert found.status == "minimum" and abs(found.x) < 1e-12
    assert minimize(lambda x: np.log(abs(x)), 3, method).status == "unbounded"


@pytest.mark.parametrize("start", [[3, -4], [0.5, 0.5, 0.5], [1, 2, 3, 4]])
def test_a_sum_of_absolute_values_soon_ends_at_its_corner(start):
    for centre in 0, np.array([0.3, -1.7, 2.2, 0.9])[: len(start)]:
        found = minimize(lambda x, centre=centre: np.abs(x - centre).sum(), start)
        assert found.status == "rough" and found.value < 1e-6 and found.iterations < 500


@pytest.mark.parametrize("method", METHODS)
def test_a_level_floor_is_a_minimum(method):
    for f, start in ("max(x, 0)^2", 1), ("max(x, 0)^3 + (y - 1)^2", [2, 3]), ("max(1 - x, 0)", 0):
        found = minimize(f, start, method)
        assert found.converged and found.value < 1e-15
    assert minimize("max(x, 0)^2", -1, method).status == "level"


@pytest.mark.parametrize("method", ["newton", "steepest"])
def test_rounding_does_not_pass_for_the_end_of_a_valley(method):
    def run(bend):
        def f(x, y):
            return 1e6 * ((x * y - 1) ** 2 + x * x + bend * y * y) + 1e15

        return minimize(lambda x: f(x[0] / 1000, x[1]), [920.6872860162085, 0.47934197526939015], method)

    assert not run(0).converged
    assert (found := run(1e-4)).converged and found.x[1] == pytest.approx(99**0.5, abs=0.1)


def test_a_hessian_that_is_all_rounding_does_not_hide_a_slope():
    start = [1.1466592917263916, 514.4193123017652]
    found = minimize(lambda x: 1e6 * (np.exp(-x[0]) + (x[1] / 1000) ** 2) + 1e9, start, "steepest")
    assert found.status == "unreached"


@pytest.mark.parametrize(("given", "most"), [({}, 10_000), ({"gradient": rosen_der}, 1000)])
def test_many_variables_take_few_calls(given, most):
    calls = []  # A new Hessian at each of 20 steps would take over 16,000, or 1,600 with the gradient.
    found = minimize(lambda x: calls.append(1) or rosen(x), np.full(20, 2.0), **given)
    assert found.converged and found.x == pytest.approx(np.ones(20), abs=1e-7) and len(calls) < most


def test_a_saddle_point_is_named_and_left_unless_the_rate_is_fixed():
    left = minimize("x^2 + y^4 - 2y^2", [1, 0])
    assert left.converged and left.value == pytest.approx(-1)
    assert "saddle point or a maximum at (0, 0)" in str(left.summary())
    assert minimize("x^2 + y^4 - 2y^2", [1, 0], "gradient", rate=0.1).status == "saddle"


def test_a_fixed_rate_takes_the_textbook_steps():
    assert minimize("x^2", 1, "gradient", rate=0.1).path[:4, 0] == pytest.approx(0.8 ** np.arange(4))
    assert minimize("x^2", 1, "gradient", rate=1.1).status == "diverged"
    assert minimize("x^2", 1, "gradient", rate=1, max_iter=50).status == "diverged"
    assert minimize("x^2", 1, "gradient", rate=1e-12, max_iter=50).status == "limit"


def test_steepest_descent_turns_at_right_angles_and_says_when_it_is_helped():
    found = minimize("x^2 + 10y^2", [10, 1], "steepest")
    assert found.path[3] == pytest.approx([10 * (9 / 11) ** 3, -((9 / 11) ** 3)]) and not found.rescaled_at
    slow = minimize(ROSENBROCK, [-1.2, 1], "steepest")
    assert slow.rescaled_at == 500 and "preconditioning" in str(slow.summary())
    assert minimize(ROSENBROCK, [-1.2, 1], "steepest", max_iter=400).status == "limit"


@pytest.mark.parametrize(
    "given", [{}, {"gradient": rosen_der}, {"gradient": rosen_der, "hessian": rosen_hess}]
)
def test_a_callable_with_any_of_its_derivatives(given):
    found = minimize(rosen, np.full(6, 2.0), **given)
    assert found.converged and found.x == pytest.approx(np.ones(6), abs=1e-7) and found.explain().check() == 3


def test_a_callable_may_raise_outside_its_domain_and_loads_no_sympy():
    script = """import sys, math, chalkwork as cw
found = cw.optimize.minimize(lambda x: x - math.log(x), 10)
assert abs(found.x - 1) < 1e-8 and found.explain().check() and "sympy" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("method", ["bisection", "golden", "secant"])
def test_minima_in_one_variable(method):
    found = minimize("e^x - 2x", (0, 3), method)
    assert (
        found.converged and found.x == pytest.approx(math.log(2), abs=1e-7) and found.explain().check() >= 3
    )
    assert minimize("x^3", (-1, 1), method).status == ("unbounded" if method == "secant" else "edge")


@pytest.mark.parametrize("height", [1e-20, 1, 1e20])
def test_roots_agree_with_scipy(height):
    both = compare(f"{height} (cos x - x)", (0, 1), goal="root")
    expected = brentq(lambda x: math.cos(x) - x, 0, 1)
    assert [found.x for found in both.results.values() if found.converged] == pytest.approx([expected] * 3)
    assert both.explain().check() == 9 and list(compare("x^2 = 2", 1, goal="root").results) == ["newton"]
    assert not root(f"{height} (x^2 + 1)", 0.5, max_iter=100).converged


@pytest.mark.parametrize(
    ("f", "start", "status"),
    [
        ("atan x", 2, "diverged"),
        ("e^(-x)", 0, "diverged"),
        ("x^3 - 2x + 2", 0, "cycle"),
        ("x^2 = 1", 0, "level"),
        ("tan x", (1, 2), "pole"),
        ("x^2 - 2x + 1", 3, "root"),
        ("ln x", 5, "root"),
        ("x", (0, 1), "root"),
    ],
)
def test_how_a_search_for_a_root_ends(f, start, status):
    assert root(f, start).status == status


def test_a_start_may_name_its_variables():
    for start in {"y": 0, "x": 0}, "y = 0, x = pi/2", pd.Series({"y": 0, "x": 0}):
        found = minimize("(x - 1)^2 + (y - 2)^2", start)
        assert found.variables == ["y", "x"] and found.x == pytest.approx([2, 1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: minimize("x^2 + y^2", [1, 2, 3]), "each of x, y"),
        (lambda: minimize("x^2 + y^2", (0, 1), "golden"), "x, y"),
        (lambda: minimize("ln x", -1), "no finite value"),
        (lambda: minimize("x^2", [math.nan]), "start"),
        (lambda: minimize("x^2", 1, rate=0.1), "rate"),
        (lambda: minimize("x^2", 1, "golden"), "two different"),
        (lambda: minimize("x^2", 1, gradient=abs), "gradient"),
        (lambda: minimize(lambda x: x, [1, 2]), "must return"),
        (lambda: minimize(lambda x: (rosen(x), rosen_der(x)), [1, 2]), "must return"),
        (lambda: minimize(lambda x, y: x * y, [1, 2]), "one argument"),
        (lambda: minimize("sqrt x", (-2, -1), "golden"), "no finite value"),
        (lambda: minimize(sum, np.ones(201)), "limit"),
        (lambda: minimize("3", 1), "no variable"),
        (lambda: root("x^2 + 1", (0, 1)), "opposite signs"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


def test_a_search_by_values_speaks_of_its_interval_and_of_no_gradient():
    text = str(minimize("(x - 3)^2", (0, 10), method="golden").explain())
    assert "between 0 and 10" in text and "gradient" not in text


def test_the_picture_draws_no_error_finer_than_the_rounding_of_f():
    figure = minimize("100 + x^2 + 10y^2", [10, 1], method="gradient").plot()
    assert figure.axes[-1].lines[0].get_ydata().min() == pytest.approx(-13)


@pytest.mark.parametrize(
    ("f", "start", "rate"),
    [("x^2 + 10y^2", [10, 1], 0.1), ("|x|", 1, 0.3), ("sqrt(1 + x^2)", 9, 3), ("(x^2 - 1)^2", 0.5, 0.3)],
)
def test_a_rate_that_swings_for_ever_is_stopped_and_blamed(f, start, rate):
    found = minimize(f, start, "gradient", rate=rate)
    assert found.status == "cycle" and found.iterations <= 1000
    assert "smaller rate" in str(found.summary())


def test_a_swing_that_dies_away_is_left_to_converge():
    assert minimize(lambda x: x * x, 1, "gradient", gradient=lambda x: 2 * x, rate=0.995).converged


@pytest.mark.parametrize("settings", [{"methods": "newton"}, {"goal": "root"}])
def test_a_rate_that_no_method_would_use_is_refused(settings):
    with pytest.raises(cw.InputError, match="rate must"):
        compare("x^2 - 2", 1, rate=0.1, **settings)
