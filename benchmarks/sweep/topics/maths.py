"""Linear algebra in doubles and exactly, calculus, and optimisation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from scipy import linalg as la, optimize as so
from scipy.sparse.linalg import eigs, eigsh
from scipy.spatial.distance import cosine
from sympy.core.cache import clear_cache

import chalkwork as cw
from sweep.case import Case, Job

x, y, z, m = sp.symbols("x y z m", real=True)


def close(ours: Any, theirs: Any) -> bool:
    ours, theirs = (np.array(side, dtype=complex).ravel() for side in (ours, theirs))
    return bool(np.abs(ours - theirs).max() <= 1e-6 * np.abs(theirs).max())


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng([17, *shape]).normal(size=shape)


def side(entries: int) -> int:
    return round(entries**0.5)


def square(n: int) -> np.ndarray:
    """Sizes count the entries, so that ten times as many is still quick."""
    return noise(side(n), side(n)) / (side(n) / np.e) ** 0.5


def symmetric(n: int) -> np.ndarray:
    return (A := square(n)) + A.T + 9 / side(n)


def deficient(n: int) -> np.ndarray:
    """Of half rank, with a dependent column early on."""
    A = square(n)[:, ::2] @ symmetric(n)[::2] / 9
    A[:, 2] = A[:, 0] - A[:, 1]
    return A


def tall(n: int) -> np.ndarray:
    return noise(n // 20, 20)


def with_side(make: Callable[[int], np.ndarray]) -> Callable[[int], tuple[Any, ...]]:
    return lambda n: (A := make(n), A @ noise(A.shape[1]))


def alone(make: Callable[[int], np.ndarray], *rest: Any) -> Callable[[int], tuple[Any, ...]]:
    return lambda n: (make(n), *rest)


def vectors(n: int) -> tuple[np.ndarray, ...]:
    return tuple(noise(2, n))


def conjugates(n: int) -> tuple[np.ndarray, ...]:
    return (A := square(n)), la.solve(P := symmetric(n), A @ P)


def picture(n: int) -> np.ndarray:
    return (np.sin(square(n).cumsum(0).cumsum(1) / side(n) ** 0.5) * 127 + 128).astype(np.uint8)


def fit(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    return la.lstsq(A, b, 1e-11, lapack_driver="gelsy")[0]


def truncated(A: np.ndarray, k: int) -> np.ndarray:
    u, values, vt = la.svd(A.astype(float), full_matrices=False)
    return u[:, :k] * values[:k] @ vt[:k]


def falling(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[::-1]


SQUARE, HALF, SYMMETRIC = alone(square), alone(deficient), alone(symmetric)
# Its name; the arguments; our answer; NumPy's or SciPy's; the large size; the power.
DOUBLES: list[tuple[Any, ...]] = [
    ("dot", vectors, "value", np.dot, 2_000_000, 1),
    ("length", lambda n: (noise(n),), "direction", lambda v: v / np.linalg.norm(v), 1_000_000, 1),
    ("angle", vectors, "cosine", lambda u, v: 1 - cosine(u, v), 1_000_000, 1),
    ("combination", lambda n: (noise(20), tall(n).T), "value", np.dot, 2_000_000, 1),
    ("row_reduce", HALF, None, None, 90_000, 1.5),
    ("solve", with_side(square), "solution", la.solve, 250_000, 1.5),
    (
        "solve, half rank",
        with_side(deficient),
        lambda found: len(found.null_space),
        lambda A, b: (fit(A, b), la.null_space(A))[1].shape[1],
        50_000,
        1.5,
    ),
    ("determinant", SQUARE, "value", la.det, 250_000, 1.5),
    ("inverse", SQUARE, "matrix", la.inv, 160_000, 1.5),
    ("rank", SQUARE, "value", np.linalg.matrix_rank, 160_000, 1.5),
    ("rank, half", HALF, "value", np.linalg.matrix_rank, 90_000, 1.5),
    (
        "independent",
        HALF,
        lambda found: len(found.relations),
        lambda V: la.null_space(V.T).shape[1],
        60_000,
        1.5,
    ),
    ("span", HALF, "dimension", lambda V: la.orth(V.T).shape[1], 60_000, 1.5),
    ("span, many vectors", alone(tall), "dimension", lambda V: la.orth(V.T).shape[1], 200_000, 1),
    ("subspaces", HALF, "rank", lambda A: (la.svd(A)[1] > 1e-10).sum(), 50_000, 1.5),
    (
        "coordinates",
        lambda n: (noise(side(n)), square(n)),
        "coordinates",
        lambda v, U: la.solve(U.T, v),
        250_000,
        1.5,
    ),
    (
        "change_of_basis",
        lambda n: (square(n), symmetric(n)),
        "matrix",
        lambda U, W: la.solve(W.T, U.T),
        90_000,
        1.5,
    ),
    ("linear_map", SQUARE, None, None, 90_000, 1.5),
    (
        "project",
        lambda n: (noise(n // 20), tall(n).T),
        "projection",
        lambda v, U: fit(U.T, v) @ U,
        400_000,
        1,
    ),
    (
        "gram_schmidt",
        alone(lambda n: tall(n).T),
        lambda found: abs(found.orthonormal),
        lambda V: abs(la.qr(V.T, mode="economic")[0].T),
        1_000_000,
        1,
    ),
    ("qr", SQUARE, lambda found: abs(found.r), lambda A: abs(la.qr(A)[1]), 120_000, 1.5),
    ("least_squares", with_side(tall), "solution", fit, 400_000, 1),
    ("least_squares, half rank", with_side(deficient), "solution", fit, 60_000, 1.5),
    ("least_norm", with_side(lambda n: tall(n).T), "solution", fit, 400_000, 1),
    ("pseudo_inverse", HALF, "matrix", la.pinv, 50_000, 1.5),
    ("eig", SQUARE, "values", lambda A: falling(la.eig(A)[0]), 12_000, 1.5),
    ("eig, symmetric", SYMMETRIC, "values", lambda A: np.linalg.eigh(A)[0][::-1], 60_000, 1.5),
    ("diagonalize", SQUARE, lambda found: found.d.diagonal(), lambda A: falling(la.eig(A)[0]), 12_000, 1.5),
    ("similar", conjugates, None, None, 11_000, 1.5),
    ("definiteness", SYMMETRIC, "values", lambda A: la.eigvalsh(A)[::-1], 90_000, 1.5),
    ("power_iteration", SYMMETRIC, "value", lambda A: eigsh(A, 1)[0], 250_000, 1),
    ("inverse_iteration", alone(symmetric, 9), "value", lambda A, s: eigs(A, 1, sigma=s)[0], 120_000, 1.5),
    ("jacobi", lambda n: (symmetric(n // 100),), None, None, 20_000, 2),
    ("qr_iteration", lambda n: (symmetric(n // 100),), None, None, 12_000, 2),
    ("svd", SQUARE, "singular_values", lambda A: la.svd(A)[1], 40_000, 1.5),
    ("condition_number", SQUARE, "value", np.linalg.cond, 60_000, 1.5),
    ("low_rank", alone(square, 5), "matrix", truncated, 40_000, 1.5),
    (
        "compress",
        alone(picture, 9),
        lambda found: found.image.mean(),
        lambda A, k: truncated(A, k).clip(0, 255).round().mean(),
        60_000,
        1.5,
    ),
]


def job(name: str, arguments: Any, answer: Any, peer: Any, typed: Any = (), library: str = "SciPy") -> Job:
    topic, function = name.split(",")[0].split(".")
    call = partial(getattr(getattr(cw, topic), function), *arguments)
    command = [topic, function.replace("_", "-"), *typed] if typed else ()
    read = answer if callable(answer) else lambda found: getattr(found, answer)
    if library == "SciPy":
        return Job(call, {library: peer} if peer else {}, lambda a, b: close(read(a), b), command=command)

    def afresh(work: Callable[[], Any]) -> Callable[[], Any]:
        """SymPy would otherwise remember either side's answer."""
        return lambda: (clear_cache(), work())[1]

    def agrees(ours: Any, theirs: Any) -> bool:
        sides = (sp.Matrix(np.ravel(np.array(side, dtype=object))) for side in (read(ours), theirs))
        return close(*(side.subs({x: 0.3, y: 0.7, z: 1.1}) for side in sides))

    return Job(afresh(call), {library: afresh(peer)} if peer else {}, agrees, command=command)


def in_doubles(name: str, make: Any, answer: Any, peer: Any, n: int) -> Job:
    arguments = make(n)
    return job(f"linalg.{name}", arguments, answer, peer and partial(peer, *arguments))


def whole(n: int) -> list[list[int]]:
    return np.random.default_rng(n).integers(-9, 10, (side(n), side(n))).tolist()


# On n whole numbers: our answer, and SymPy's.
EXACT = {
    "inverse": ("matrix", sp.Matrix.inv),
    "determinant": ("value", sp.Matrix.det),
    "row_reduce": ("matrix", lambda A: A.rref()[0]),
    "rank": ("value", sp.Matrix.rank),
}


def exactly(name: str, n: int) -> Job:
    A, (answer, peer) = whole(n), EXACT[name]
    typed = ["; ".join(" ".join(map(str, row)) for row in A)]
    return job(f"linalg.{name}", [A], answer, lambda: peer(sp.Matrix(A)), typed, "SymPy")


A, B, WIDE = [[4, 1, -1], [2, 5, -2], [1, 1, 2]], [[5, 2], [2, 2]], [[1, 3, 2], [2, 1, -1]]
U, V, M = [2, -1, 4], [1, 5, 3], sp.Matrix
# A class's problems: the arguments, which the command takes too; our answer; SymPy's.
TEXTBOOK: dict[str, tuple[Any, ...]] = {
    "dot": ([U, V], "value", lambda: M(U).dot(M(V))),
    "cross": ([U, V], "value", lambda: M(U).cross(M(V))),
    "length": ([U], "direction", lambda: M(U).normalized()),
    "angle": ([U, V], "value", lambda: sp.acos(M(U).dot(M(V)) / M(U).norm() / M(V).norm())),
    "combination": ([U, A], "value", lambda: M(A).T * M(U)),
    "solve": ([A, U], "solution", lambda: M(A).solve(M(U))),
    "independent": ([A], "value", None),
    "span": ([WIDE], "dimension", lambda: len(M(WIDE).T.columnspace())),
    "subspaces": (
        [WIDE],
        "null_space",
        lambda: next((S.columnspace(), S.nullspace()) for S in (M(WIDE), M(WIDE).T))[1],
    ),
    "coordinates": ([U, A], "coordinates", lambda: M(A).T.solve(M(U))),
    "change_of_basis": ([B, [[1, 2], [1, 3]]], "matrix", lambda: M([[1, 1], [2, 3]]).solve(M(B))),
    "linear_map": ([B], None, None),
    "project": ([U, WIDE], "weights", lambda: M(WIDE).T.solve_least_squares(M(U))),
    "gram_schmidt": ([A], "orthonormal", lambda: sp.GramSchmidt([M(row) for row in A], True)),
    "qr": ([A], "r", lambda: M(A).QRdecomposition()[1]),
    "least_squares": ([M(WIDE).T.tolist(), U], "solution", lambda: M(WIDE).T.solve_least_squares(M(U))),
    "least_norm": ([WIDE, [1, 4]], "solution", lambda: M(WIDE).pinv() * M([1, 4])),
    "pseudo_inverse": ([WIDE], "matrix", lambda: M(WIDE).pinv()),
    "eig": ([A], lambda found: found.values[0], lambda: M(A).eigenvects()[-1][0]),
    "diagonalize": ([A], lambda found: found.d[0, 0], lambda: max(M(A).diagonalize()[1])),
    "similar": ([B, [[1, 4], [0, 6]]], None, None),
    "definiteness": ([B], "values", lambda: sorted(M(B).eigenvals())[::-1]),
    "svd": ([B], "singular_values", lambda: sorted(M(B).singular_value_decomposition()[1].diagonal())[::-1]),
    "condition_number": ([B], "value", lambda: M(B).condition_number()),
    **dict.fromkeys(("power_iteration", "inverse_iteration", "jacobi", "qr_iteration"), ([B], None, None)),
}


def textbook(name: str, _n: int) -> Job:
    arguments, answer, peer = TEXTBOOK[name]
    return job(f"linalg.{name}", arguments, answer, peer, list(map(str, arguments)), "SymPy")


def read(text: str) -> Any:
    return sp.sympify(text, {"x": x, "y": y, "z": z})


def stationary(f: Any, *unknowns: Any) -> list[Any]:
    return sorted(f.subs(at) for at in sp.solve([f.diff(u) for u in unknowns], unknowns, dict=True))


F, G, HOLE = "x^3*exp(-2*x)/(1 + x^2)", "x^2*sin(y) + y*exp(x*z)", "(tan(x) - sin(x))/x^3"
AT = {x: 1, y: 2, z: 0}
# The formula; the other arguments, by their options; our answer; SymPy's, from the same text.
FORMULAS: dict[str, tuple[Any, ...]] = {
    "calculus.derivative": (F, {}, "expression", lambda f: f.diff(x)),
    "calculus.limit": (HOLE, {"at": 0}, "value", lambda f: sp.limit(f, x, 0, "+-")),
    "calculus.limit, far": ("sqrt(x^2 + 5*x) - x", {"at": "inf"}, "value", lambda f: sp.limit(f, x, sp.oo)),
    "calculus.continuity": (HOLE, {"at": 0}, "left", lambda f: sp.limit(f, x, 0, "+-")),
    "calculus.differentiability": (
        "x*sqrt(x + 3)",
        {"at": 1},
        "slope",
        lambda f: sp.limit((f - f.subs(x, 1)) / (x - 1), x, 1, "+-"),
    ),
    "calculus.tangent": (F, {"at": 2}, "line", lambda f: f.subs(x, 2) + f.diff(x).subs(x, 2) * (x - 2)),
    "calculus.secant": (F, {"from": 1, "to": 3}, None, None),
    "calculus.differences": (F, {"at": 2}, None, None),
    "calculus.taylor": (
        "exp(x)*cos(2*x)",
        {"at": 0, "order": 6},
        "polynomial",
        lambda f: f.series(x, 0, 7).removeO(),
    ),
    "calculus.gradient": (G, {}, "expression", lambda f: M([f]).jacobian([x, y, z])),
    "calculus.directional_derivative": (
        G,
        {"at": "1 2 0", "direction": "2 1 2"},
        "value",
        lambda f: M([f]).jacobian([x, y, z]).subs(AT).dot(M([2, 1, 2]).normalized()),
    ),
    "calculus.jacobian": ("x*cos(y), x^2*sin(y)", {}, "expression", lambda f: M(f).jacobian([x, y])),
    "calculus.hessian": (G, {}, "expression", lambda f: sp.hessian(f, [x, y, z])),
    "calculus.critical_points": (
        "2*x^3 + 6*x*y^2 - 3*y^3 - 150*x",
        {},
        lambda found: sorted(p.value for p in found.points),
        lambda f: stationary(f, x, y),
    ),
    "calculus.integral": ("x^2*cos(3*x)", {}, "expression", lambda f: sp.integrate(f, x)),
    "calculus.integral, definite": (
        "x/(x^2 + 3*x + 2)",
        {"from": 0, "to": 2},
        "value",
        lambda f: sp.integrate(f, (x, 0, 2)),
    ),
    "optimize.lagrange": (
        "3*x + 4*y",
        {"subject-to": "x^2 + 2*y^2 = 17"},
        lambda found: [each.value for each in found.candidates],
        lambda f: stationary(f - m * (x**2 + 2 * y**2 - 17), x, y, m),
    ),
    "optimize.compare": ("(x - 1)^2 + 6*(y + x)^2", {"start": "3, 2"}, None, None),
    "optimize.minimize, typed": (
        "exp(x - y) + x^2 + 3*y^2",
        {"start": "2, 1"},
        "x",
        lambda f: sp.nsolve([f.diff(x), f.diff(y)], [x, y], [2, 1]),
    ),
    "optimize.root, typed": ("x*exp(x) - 3", {"start": 1}, "x", lambda f: sp.nsolve(f, x, 1)),
    "linalg.low_rank, typed": (str(A), {"rank": 2}, None, None),
}


def formula(name: str, _n: int) -> Job:
    f, options, answer, peer = FORMULAS[name]
    typed = [f, *(word for option, value in options.items() for word in (f"--{option}", value))]
    return job(name, [f, *options.values()], answer, peer and (lambda: peer(read(f))), typed, "SymPy")


def minimum(given: int, n: int) -> Job:
    """A logistic loss with a ridge, in n variables, with ``given`` derivatives."""
    X = noise(5 * n + 40, n) * np.linspace(1, 4, n) + 0.3

    def f(w: np.ndarray) -> float:
        return np.logaddexp(0, -X @ w).sum() + w @ w

    def gradient(w: np.ndarray) -> np.ndarray:
        return 2 * w - 1 / (1 + np.exp(X @ w)) @ X

    def hessian(w: np.ndarray) -> np.ndarray:
        return X.T / (2 + 2 * np.cosh(X @ w)) @ X + 2 * np.eye(n)

    start, method = np.full(n, 0.1), ("BFGS", "BFGS", "trust-exact")[given]
    ours, theirs = (
        dict(zip(names[:given], (gradient, hessian), strict=False))
        for names in (("gradient", "hessian"), ("jac", "hess"))
    )
    return Job(
        lambda: cw.optimize.minimize(f, start, **ours),
        {f"SciPy's {method}": lambda: so.minimize(f, start, method=method, tol=1e-8, **theirs)},
        lambda found, other: found.converged and found.value <= other.fun * (1 + 1e-12),
    )


def bend(t: float) -> float:
    return np.cosh(t - 1) + t**3 / 20 - 2


def on_a_line(name: str, start: Any, method: str, peer: Callable[[], float], _n: int) -> Job:
    return job(f"optimize.{name}", [bend, start, method], "x", peer)


def compress(_n: int) -> Job:
    text = "P2 90 90 255\n" + " ".join(map(str, picture(8100).ravel())) + "\n"
    return job("linalg.compress", [picture(8100)], None, None, [("image.pgm", text)])


LINES = [
    ("minimize", (0, 3), "golden", lambda: so.minimize_scalar(bend, (0, 3), method="golden").x),
    ("root", (1, 4), "bisection", lambda: so.bisect(bend, 1, 4, rtol=1e-8)),
    ("root", (3, 4), "secant", lambda: so.newton(bend, 3, x1=4)),
]
CASES = [
    *(Case(f"linalg.{row[0]}", partial(in_doubles, *row[:4]), 10_000, *row[4:]) for row in DOUBLES),
    *(Case(f"linalg.{name}, exact", partial(exactly, name), 9, 40, 2) for name in EXACT),
    *(Case(f"linalg.{name}, exact", partial(textbook, name), 1) for name in TEXTBOOK),
    Case("linalg.compress, file", compress, 1),
    *(Case(name, partial(formula, name), 1) for name in FORMULAS),
    *(
        Case(f"optimize.minimize, {k} derivatives", partial(minimum, k), 3, (6, 20, 20)[k], 3)
        for k in range(3)
    ),
    *(Case(f"optimize.{row[0]}, {row[2]}", partial(on_a_line, *row), 1) for row in LINES),
]
