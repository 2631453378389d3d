"""Problems with known answers, and what is refused."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import chalkwork as cw
from chalkwork import linalg as la
from chalkwork.linalg.elimination import Operation
from chalkwork.linalg.row_steps import RowOperation
from chalkwork.linalg.shown import Claim, Det, Residual, Value

SYMMETRIC = [[3, -1], [-1, 3]]
TENTHS = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]


def test_products_lengths_and_angles():
    assert la.dot((3, 5, 2), (1, 4, 7)).value == 37
    assert list(la.cross("3 3 9", "1 4 12").value) == [0, -27, 9]
    assert float(la.cross((3, 5), (1, 4))) == 7
    assert la.length("3 4").value == 5 and list(la.length("3 4").direction) == [
        Fraction(3, 5),
        Fraction(4, 5),
    ]
    assert la.length(np.array([3e200, 4e200])).value == pytest.approx(5e200)
    assert (la.angle("1 0", "1 √3").value, la.angle("1 0", "1 √3").degrees) == (sp.pi / 3, 60)
    assert la.angle(np.array([1, 0.0]), np.array([1, 1e-12])).value == pytest.approx(1e-12, rel=1e-6, abs=0)
    assert list(la.combination([1, 2], "1 1 1; 1 -1 1").value) == [3, -1, 3]


def test_coordinates_in_a_basis_and_the_refusal_of_a_dependent_one():
    r = sp.sqrt(2)
    assert list(la.coordinates("4 5", "(1, 1)/√2, (-1, 1)/√2").coordinates) == [9 / r, 1 / r]
    rounded = [np.array([1, 1]) / 2**0.5, np.array([-1, 1]) / 2**0.5]
    assert_allclose(la.coordinates([4, 5], rounded).coordinates, [9 / 2**0.5, 1 / 2**0.5])
    for basis in [(1, 1), (-1, -1)], np.array([[1.0, 1], [-1, -1]]):
        with pytest.raises(cw.InputError, match=r"dependent: u₂ [=≈] -u₁"):
            la.coordinates((4, 5), basis)


def test_a_third_vector_leaves_a_plane_or_fills_space():
    plane = la.span("1 1 1; 1 -1 1; 3 -1 3")
    assert (
        plane.dimension == 2
        and "a plane" in str(plane.summary())
        and "u₃ = u₁ + 2·u₂" in str(plane.summary())
    )
    assert la.span("1 1 1; 1 -1 1; 3 -1 5").dimension == 3 and la.independent("1 1 1; 1 -1 1; 3 -1 5")
    assert list(la.span("1 1 1; 1 -1 1", "3 -1 3").weights) == [1, 2]
    assert la.span("1 1 1; 1 -1 1", "3 -1 5").contains is False


@pytest.mark.parametrize("A", [SYMMETRIC, "3 -1; -1 3", np.array(SYMMETRIC, dtype=float)])
def test_every_method_finds_the_same_eigenpairs(A):
    for found in la.eig(A), la.jacobi(A), la.qr_iteration(A), la.qr_iteration(A, shifts=True):
        vectors = np.array(found.vectors, dtype=float)
        assert_allclose(np.array(found.values, dtype=float), [4, 2])
        assert_allclose(vectors / vectors[0], [[1, 1], [-1, 1]])
    for start in None, (1, 1), "1 0":
        found = la.power_iteration(A, start)
        assert found.converged and found.value == pytest.approx(4)
        assert_allclose(found.vector / found.vector[0], [1, -1])
        assert [float(la.inverse_iteration(A, s, start)) for s in (0, 2, 3.9, 4)] == pytest.approx(
            [2, 2, 4, 4]
        )
    assert "The start has no part along" in str(la.power_iteration(A, (1, 1)).summary())


def test_exact_answers_mix_with_plain_numbers():
    values = la.eig("0.5 0; 0 2").values
    assert values[0] == 2.0 and values[1] == 0.5 == Fraction(1, 2) and values[1] == sp.Rational(1, 2)
    golden = la.eig([[1, 1], [1, 0]]).values
    assert (
        golden[0] == (1 + sp.sqrt(5)) / 2 and golden[0] > 1.6 and float(golden[1]) == pytest.approx(-0.618034)
    )
    assert list(np.array(la.eig("0 -1; 1 0").values, dtype=complex)) == [1j, -1j]


@pytest.mark.parametrize("A", [TENTHS, np.array(TENTHS), "0.1 0.2 0.3; 0.4 0.5 0.6; 0.7 0.8 0.9"])
def test_the_tenths_have_rank_two(A):
    assert la.row_reduce(A).rank == la.rank(A).value == 2
    assert la.inverse(A).invertible is False and la.condition_number(A).value == math.inf


def test_what_is_exact():
    assert la.determinant(TENTHS).value == 0 and la.determinant(np.eye(20, dtype=int) * 10).value == 10**20
    for A in [[1 / 3, 1], [0, 1]], np.eye(2), np.eye(21, dtype=int), [np.ones(2), [0, 1]]:
        assert la.inverse(A).matrix.dtype == float
    assert la.inverse([[0.1, Fraction(1, 3)], [0, "1/7"]]).matrix[0, 1] == Fraction(-70, 3)
    assert la.rank("1 √2; √2 2").value == la.rank("1+√2 1; 1 √2-1").value == la.rank("1 π; 1/π 1").value == 1
    assert la.determinant("cos t, -sin t; sin t, cos t").value == 1


def test_an_untidy_cubic_gives_decimals_and_the_polynomial():
    found = la.eig([[2, 1, 0], [1, 3, 1], [0, 1, 5]])
    assert_allclose(found.values, [5.460505, 3.239123, 1.300372], atol=5e-7)
    assert "λ³ - 10·λ² + 29·λ - 23" in str(found.summary()) and "5.460505" in str(found.summary())


def test_none_exists_and_could_not_solve_are_different_answers():
    none = la.solve("x + y = 1, 2x + 2y = 3")
    assert (none.status, none.solution) == ("none", None) and "No solution exists" in str(none.summary())
    hilbert = 1 / (np.arange(16)[:, None] + np.arange(16) + 1)
    unknown = la.solve(hilbert, np.eye(16)[0])
    assert unknown.status == "unknown" and "Could not solve" in str(unknown.summary())
    assert la.inverse(hilbert).invertible is None
    exact = la.solve([[Fraction(1, i + j + 1) for j in range(16)] for i in range(16)], [1] + [0] * 15)
    assert exact.solution[0] == 16**2
    with pytest.raises(cw.InputError, match=r"Could not solve.*may still have a solution"):
        la.solve("x y = 1, x + y = 3")


def test_exact_work_that_runs_out_of_time_goes_to_lapack(monkeypatch):
    from chalkwork.linalg import systems
    from chalkwork.symbolic import deadline

    def endless(A, solve=systems.inverted):
        while A.dtype == object:
            pass
        return solve(A)

    monkeypatch.setattr(deadline.attempt, "__defaults__", (0.3,))
    monkeypatch.setattr(systems, "inverted", endless)
    found = la.inverse("2 0; 0 4")
    assert found.matrix.dtype == float and "In floating point" in str(found.explain())


@pytest.mark.parametrize(
    "typed", ["x + y = 1, x - y = 3", "y = 1 - x; x = y + 3", ["x+y=1", "x−y＝3"], "1 1 | 1; 1 -1 | 3"]
)
def test_a_typed_system(typed):
    assert list(la.solve(typed).solution) == [2, -1]


def test_unknowns_come_in_order():
    assert la.solve("x10 + x2 = 1, e + a = 2").variables == ["a", "e", "x2", "x10"]
    assert la.solve("x = x + 1, y = 2").status == "none"


def test_why_diagonalisation_fails():
    shear = la.diagonalize("1 1; 0 1")
    assert shear.diagonalizable is False and "root 2 times, but its eigenspace has dimension 1" in str(
        shear.summary()
    )
    assert la.diagonalize(np.array([[1.0, 1], [0, 1]])).diagonalizable is None
    turn = la.diagonalize("0 -1; 1 0")
    assert turn.diagonalizable and not turn.real
    cubic = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 0]])
    assert la.diagonalize(np.kron(np.eye(2, dtype=int), cubic)).diagonalizable
    coupled = np.block([[cubic, np.eye(3, dtype=int)], [0 * cubic, cubic]])
    assert la.diagonalize(coupled).diagonalizable is False


def test_equal_eigenvalues_and_eigenspaces_do_not_make_matrices_similar():
    assert la.similar(np.diag([1, 0, 1], 1), np.diag([1, 1, 0], 1)).value is False
    assert la.similar("1 1; 0 1", "1 0; 0 1").value is False and not la.similar("1 2; 3 4", "1 2; 3 5")
    assert la.similar(np.array([[1.0, 1], [0, 1]]), np.eye(2)).value is None


@pytest.mark.parametrize(("A", "pair"), [("0 -1; 1 0", "i"), ("2 0; 0 -2", "2, -2")])
def test_an_iteration_says_when_it_cannot_converge(A, pair):
    found = la.power_iteration(A)
    assert not found.converged and "cannot converge" in str(found.summary()) and pair in str(found.summary())


def test_an_iteration_says_when_it_was_cut_short():
    A = "2 1 0; 1 3 1; 0 1 5"
    for method in la.power_iteration, la.inverse_iteration, la.jacobi, la.qr_iteration:
        found = method(A, max_iter=2)
        assert not found.converged and "did not converge in 2" in str(found.summary())
    assert not la.qr_iteration("0 1; 1 0").converged and la.qr_iteration("0 1; 1 0", shifts=True).converged
    assert la.power_iteration("1 1e12; 0 2").value == pytest.approx(2)


@pytest.mark.parametrize(
    ("A", "kind"),
    [
        ("0 -1; 1 0", "rotation"),
        ("0 1; 1 0", "reflection"),
        ("1/2 1/2; 1/2 1/2", "projection"),
        ("1 3; 0 1", "shear"),
        ("2 0; 0 3", "scaling"),
        ("1 2; 3 4", "general"),
    ],
)
def test_the_kind_of_a_map(A, kind):
    assert la.linear_map(A).kind == kind


def test_changing_basis():
    assert la.linear_map(SYMMETRIC, basis="1 -1; 1 1").matrix.tolist() == [[4, 0], [0, 2]]
    assert list(la.change_of_basis("1 0; 0 1", "1 1; -1 1", "4 5").coordinates) == [4.5, 0.5]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: la.eig("1 2 3; 4 5 6"), "square, not 2 × 3"),
        (lambda: la.rank([[1, 2], [3]]), "Row 2 of A has 1"),
        (lambda: la.rank(np.array([[1, np.nan]])), "Row 1, entry 2 of A is missing"),
        (lambda: la.rank([[1, None]]), "Row 1, entry 2 of A is missing"),
        (lambda: la.svd("1 k; 2 3"), "letters k"),
        (lambda: la.eig("2-λ 1; 1 2-λ"), "another letter"),
        (lambda: la.eig("a 1 0; 1 0 1; b 1 2"), "give each letter a value"),
        (lambda: la.solve("1 2; 3 4", "1 0; 0 1; 1 1"), "each of the 2 equations"),
        (lambda: la.determinant("1 i; -i 1"), "real numbers"),
        (lambda: la.least_squares("1 2 | 1 0; 3 4 | 0 1"), "one column after the bar"),
        (lambda: la.rank([[10**400] * 21]), "1e300"),
        (lambda: la.definiteness("x^2 + y"), "degree 2"),
        (lambda: la.rank([]), "must be a matrix"),
        (lambda: la.rank(np.zeros((2, 2, 2))), "must be a matrix"),
        (lambda: la.rank(np.eye(2) * 1j), "real numbers"),
        (lambda: la.rank("1e999 1"), "1e300"),
        (lambda: la.dot("1 2", "1 2 3"), "v must have 2 entries"),
        (lambda: la.cross("1 2 3 4", "1 2 3 4"), "2 or 3 entries"),
        (lambda: la.angle("0 0", "1 2"), "zero vector"),
        (lambda: la.solve("1 2; 3 4"), "Give b too"),
        (lambda: la.solve("x + y = 1, x > 2"), "one = sign"),
        (lambda: la.jacobi("1 2; 3 4"), "symmetric"),
        (lambda: la.definiteness("1 2; 3 4"), "symmetric"),
        (lambda: la.power_iteration(SYMMETRIC, "0 0"), "zero vector"),
        (lambda: la.coordinates("0 0 1", "1 0 0; 0 1 0"), "outside the span"),
        (lambda: la.low_rank(SYMMETRIC, 0), "rank must be"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cw.InputError, match=words):
        call()


def test_false_claims_do_not_hold():
    A, wrong = (np.array(sp.Matrix(rows)) for rows in ([[1, 2], [3, 4]], [[1, 2], [0, 2]]))
    assert Claim(None, Det(Value(A)), sp.Integer(-2)).holds()
    assert not Claim(None, Det(Value(A)), -2 + sp.Rational(1, 10**20)).holds()
    assert not Claim(None, Value(A) * Value(A), A).holds()
    assert not RowOperation(A, Operation("clear", 0, 0, [1], np.c_[wrong, [1, 1]].tolist()), None).holds()
    assert not Residual("I", Value(np.eye(2)), Value(np.eye(2) + 1e-5)).holds()


def test_doubles_need_no_sympy_and_text_needs_no_scipy():
    script = """
import json, sys, numpy as np, chalkwork as cw
{}
print(json.dumps([m for m in ("sympy", "scipy", "pandas", "matplotlib", "numba") if m in sys.modules]))
"""
    floats = """A = np.random.default_rng(0).random((30, 30))
for f in "eig svd qr inverse rank determinant subspaces pseudo_inverse".split():
    str(getattr(cw.linalg, f)(A).explain())"""
    for body, loaded in (
        (floats, ["scipy"]),
        ("str(cw.linalg.eig('2 1 0; 1 3 1; 0 1 5').explain())", ["sympy"]),
    ):
        assert json.loads(subprocess.check_output([sys.executable, "-c", script.format(body)])) == loaded


def test_a_singular_map_is_said_to_flatten():
    assert "flattens" in str(la.linear_map("1 2; 2 4").summary())
    assert "flattens" not in str(la.linear_map("1 2; 3 4").summary())
