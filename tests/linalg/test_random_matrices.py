"""Seeded random matrices: every step holds, and the answer is SymPy's or NumPy's."""

import json
import os
from itertools import permutations

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from chalkwork import linalg as la

SEEDS = range(int(os.environ.get("MATRIX_SEEDS", "6")))
both_kinds = pytest.mark.parametrize("kind", [int, float])


def drawn(seed, *, square=False):
    """Small whole numbers, often of low rank."""
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 5, 2)
    n = m if square else n
    k = rng.integers(1, 6)
    return rng.integers(-2, 3, (m, k)) @ rng.integers(-1, 3, (k, n)), rng


def sound(result):
    working = result.explain()
    working.check()
    assert str(working) and json.dumps(result.to_dict(), allow_nan=False)
    return result


def close(found, expected, atol=1e-9):
    assert_allclose(np.array(found, dtype=complex), np.array(expected, dtype=complex), atol=atol)


@both_kinds
@pytest.mark.parametrize("seed", SEEDS)
def test_reduction_subspaces_and_systems(seed, kind):
    A, rng = drawn(seed)
    M, typed = sp.Matrix(A), A.astype(kind)
    R, pivots = M.rref()
    found = sound(la.row_reduce(typed))
    assert found.pivots == list(pivots) and (found.matrix.dtype == object) == (kind is int)
    close(found.matrix, R)
    spaces = sound(la.subspaces(typed))
    for ours, theirs in (spaces.null_space, M.nullspace()), (spaces.left_null_space, M.T.nullspace()):
        close(np.ravel(ours), [x for v in theirs for x in v])
    assert sound(la.independent(typed.T)).value == (len(pivots) == M.cols)
    inverse = np.linalg.pinv(A, 1e-10)
    close(sound(la.pseudo_inverse(typed)).matrix, inverse)
    for b in rng.integers(-3, 4, len(A)), A @ rng.integers(-3, 4, M.cols):
        solvable = M.row_join(sp.Matrix(b)).rank() == len(pivots)
        solution, shortest = sound(la.solve(typed, b)), sound(la.least_norm(typed, b))
        assert solution.status == ("none" if not solvable else "infinite" if M.nullspace() else "unique")
        assert sound(la.span(typed.T, b)).contains == solvable == (shortest.solution is not None)
        if solvable:
            close(A @ solution.solution, b)
            close(shortest.solution, inverse @ b)
        close(sound(la.least_squares(typed, b)).solution, inverse @ b)
        close(sound(la.project(b, typed.T)).projection, A @ inverse @ b)


@both_kinds
@pytest.mark.parametrize("seed", SEEDS)
def test_orthogonal_factors(seed, kind):
    A, _rng = drawn(seed + 1000)
    typed, k = A.astype(kind), min(A.shape)
    q, r = (np.array(M, dtype=float) for M in (sound(la.qr(typed)).q, la.qr(typed).r))
    close(q @ r, A)
    close(q.T @ q, np.eye(k))
    close(np.tril(r, -1), 0)
    expected = sp.GramSchmidt(sp.Matrix(A).columnspace(), orthonormal=True)
    close(np.ravel(sound(la.gram_schmidt(typed.T)).orthonormal), [x for v in expected for x in v])
    found, values = sound(la.svd(typed)), np.linalg.svd(A, compute_uv=False)
    close(found.singular_values, values)
    close(found.u * found.singular_values @ found.vt, A)
    close(found.vt @ found.vt.T, np.eye(k))
    nearest = sound(la.low_rank(typed, 1))
    close([nearest.error, np.linalg.norm(A - nearest.matrix.astype(float))], np.linalg.norm(values[1:]))
    expected = values[0] / values[-1] if values[-1] > 1e-9 else np.inf
    assert float(sound(la.condition_number(typed))) == pytest.approx(expected)


@both_kinds
@pytest.mark.parametrize("seed", SEEDS)
def test_square_matrices(seed, kind):
    A, rng = drawn(seed + 2000, square=True)
    M, typed, n = sp.Matrix(A), A.astype(kind), len(A)
    close(sound(la.determinant(typed)).value, M.det())
    assert sound(la.inverse(typed)).invertible == (M.det() != 0)
    sound(la.linear_map(typed, A[0]))
    found = sound(la.eig(typed))
    values, vectors = np.array(found.values, dtype=complex), np.array(found.vectors, dtype=complex)
    close(np.poly(values), M.charpoly().all_coeffs(), 1e-7)
    close(A @ vectors, vectors * values)
    assert (np.diff(values.real) <= 0).all()
    # A matrix is diagonalisable just when its polynomial, with repeated factors taken once, sends it to 0.
    possible = sum((c * M**k for (k,), c in M.charpoly().sqf_part().terms()), sp.zeros(n)).is_zero_matrix
    assert sound(la.diagonalize(typed)).diagonalizable in (possible, *[None] * (kind is float))
    P = np.tril(rng.integers(-1, 2, (n, n)), -1) + np.eye(n, dtype=int)
    B = np.array(sp.Matrix(P.T @ P).inv(), dtype=int) @ A @ P.T @ P
    same = sound(la.similar(typed, B))
    assert same.value or (kind is float and same.value is None)
    if same.value:
        close(np.linalg.solve(same.p.astype(float), A @ same.p.astype(float)), B, 1e-6)


@both_kinds
@pytest.mark.parametrize("seed", SEEDS)
def test_symmetric_matrices(seed, kind):
    A, rng = drawn(seed + 3000)
    S = A * rng.choice([1, 1, -1], A.shape[1]) @ A.T
    typed, values = S.astype(kind), np.linalg.eigvalsh(S)[::-1]
    counts = [(values > 1e-9).sum(), (values < -1e-9).sum(), (abs(values) <= 1e-9).sum()]
    assert list(sound(la.definiteness(typed)).inertia) == counts
    found = sound(la.diagonalize(typed))
    close(found.p @ found.d @ found.p.T, S)
    for turned in la.jacobi(typed), la.qr_iteration(typed, shifts=True):
        assert sound(turned).converged
        close(turned.values, values)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_iteration_that_claims_to_converge_is_right(seed):
    A, rng = drawn(seed + 4000, square=True)
    values, shift = np.array(la.eig(A).values, dtype=complex), rng.integers(-3, 4)
    if (power := sound(la.power_iteration(A))).converged:
        close(abs(power.value), abs(values).max(), 1e-4)
    if (near := sound(la.inverse_iteration(A, shift))).converged:
        close(abs(near.value - shift), abs(values - shift).min(), 1e-4)
    for shifts in False, True:
        if (turned := sound(la.qr_iteration(A, shifts=shifts, max_iter=200))).converged:
            close(np.poly(turned.values), np.poly(values), 1e-6)


@pytest.mark.parametrize("seed", [*SEEDS[:3], 39, 41, 46, 56, *SEEDS[57:]])
def test_decisions_on_doubles_do_not_depend_on_units(seed):
    rng = np.random.default_rng(seed)
    for _case in range(5):
        m, n, k = rng.integers(1, 9, 3)
        A = (rng.integers(-3, 4, (m, k)) * (rng.random((m, k)) < 0.6)) @ (
            rng.integers(-3, 4, (k, n)) * (rng.random((k, n)) < 0.6)
        )
        b = A @ rng.integers(-3, 4, n) if rng.random() < 0.5 else rng.integers(-3, 4, m)
        rows, columns = 10 ** rng.uniform(-12, 12, m), 10 ** rng.uniform(-12, 12, n)
        scaled, exact = rows[:, None] * A * columns, la.solve(A, b)
        found = la.solve(scaled, rows * b)
        assert found.status == exact.status and la.row_reduce(scaled).pivots == la.row_reduce(A).pivots
        if found.solution is not None:
            close(found.solution * columns, exact.solution, 1e-7)
        S = A * rng.choice([1, 1, -1], n) @ A.T
        assert la.definiteness(rows[:, None] * S * rows).inertia == la.definiteness(S).inertia


def test_entries_of_very_different_sizes():
    apart = np.array([[0, 1.0], [2, 0], [3, 0]])
    assert_allclose(la.solve(apart, apart @ [1e8, 1e-9]).solution, [1e8, 1e-9])
    x = np.arange(12.0) * 2
    kernel = np.exp(-((x[:, None] - x) ** 2))
    assert la.rank(kernel[:, :-1]).value == la.row_reduce(kernel[:-1]).rank == 11
    assert sound(la.svd("1 1e-20; 1e-20 1e-30")).singular_values[1] == pytest.approx(
        1e-30 - 1e-40, rel=1e-12, abs=0
    )
    assert sound(la.low_rank("1e-200 2e-200; 3e-200 1e-200", 1)).relative_error == pytest.approx(0.356822)


@pytest.mark.parametrize("units", [[1e12, 1, 1], [2**40, 1, 2**-20]])
def test_projection_on_dependent_vectors_in_very_different_units(units):
    vectors, v = np.array([[1.0, 2, 3], [4, 5, 6], [7, 8, 9], [2, 1, 0]]) * units, np.array([1.0, 5, 2])
    normal = np.array([1, -2, 1]) / units
    close(sound(la.project(v, vectors)).residual, normal * (normal @ v) / (normal @ normal))


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_gram_schmidt_with_coordinates_in_very_different_units(order):
    vectors = np.array([[1, 2, 3e20], [5, -1, 7e20]])[:, order]
    expected = np.array([[0, 0, 1], np.array([8, -17, 0]) / np.sqrt(353)])[:, order]
    close(sound(la.gram_schmidt(vectors)).orthonormal, expected)
    close(sound(la.qr(vectors.T)).q.T, expected)


@pytest.mark.parametrize("shifts", [False, True])
def test_qr_iteration_with_axes_in_very_different_units(shifts):
    found = sound(la.qr_iteration("2 1e8; 1e-8 2", shifts=shifts))
    close(found.values, [3, 1])
    assert_allclose(found.vectors, [[1, 1], [1e-8, -1e-8]])


@pytest.mark.filterwarnings("error")
def test_the_checks_do_not_overflow():
    A = np.random.default_rng(0).normal(size=(30, 6))
    found = sound(la.least_squares(A[:, 1:] * 1e200, A[:, 0] * 1e200))
    close(found.solution, np.linalg.lstsq(A[:, 1:], A[:, 0])[0])
    close(sound(la.condition_number("1e200 1; 2 3e200")).value, 3)


def test_a_large_q_is_numpys_but_for_signs():
    A = np.random.default_rng(0).normal(size=(270, 300))
    Q, R = np.linalg.qr(A)
    close(la.qr(A).q, Q * np.sign(R.diagonal()))


def test_inverse_iteration_on_a_large_matrix_that_is_not_symmetric():
    P, values = np.random.default_rng(0).normal(size=(60, 60)), np.arange(60.0)
    found = sound(la.inverse_iteration(P * values @ np.linalg.inv(P), 7.2))
    close([found.value, abs(found.vector @ P[:, 7])], [7, np.linalg.norm(P[:, 7])], 1e-6)
    slow = sound(la.inverse_iteration(P * values @ np.linalg.inv(P), 7.45))
    assert slow.iterations > 60 and slow.value == pytest.approx(7)
    assert la.inverse_iteration(np.diag(values), 7).value == pytest.approx(7)


def test_large_matrices_show_an_identity_and_its_residual():
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(120, 120)), rng.normal(size=120)
    low = A[:, :40] @ A[:40]
    assert la.rank(low).value == 40 and la.solve(low, low @ b).status == "infinite"
    assert la.solve(low, b).status == "none"
    close(la.least_squares(low, b).solution, np.linalg.lstsq(low, b, 1e-10)[0])
    close(la.solve(A, b).solution, np.linalg.solve(A, b))
    huge = la.determinant(A * 1000)
    close([huge.sign, huge.log_size], np.linalg.slogdet(A * 1000))
    results = [f(A) for f in (la.eig, la.svd, la.qr, la.inverse, la.qr_iteration, la.diagonalize)]
    for result in *results, huge, la.solve(A, b), la.subspaces(low), la.least_squares(A[:, :9], b):
        assert "size of the terms" in (text := str(sound(result).explain())) and len(text) < 8000


def test_least_squares_meets_the_certified_values_of_a_degree_ten_fit(shared_path):
    y, x = np.loadtxt(shared_path("nist/Filip.dat"), skiprows=60).T
    found = la.least_squares(x[:, None] ** np.arange(11), y)
    assert found.rank == 11
    assert_allclose(found.solution[:2], [-1467.48961422980, -2772.17959193342], rtol=1e-6)
