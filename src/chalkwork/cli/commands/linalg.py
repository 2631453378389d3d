"""`chalkwork linalg`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chalkwork.cli.options import MaxIter, Results, command, group, option
from chalkwork.working.later import later

linalg = group(
    """Vectors and matrices, exactly and step by step.

    Try: chalkwork linalg eig "3 -1; -1 3" --explain
    """
)
GROUPS = {"linalg": linalg}
_answer = later("cli.jobs.maths.answer", "linalg")
typed = command(linalg, without=("output", "save"))


def _argument(text: str, metavar: str) -> Any:
    return typer.Argument(help=text, metavar=metavar, show_default=False)


Matrix = Annotated[str, _argument('A matrix, such as "1 2; 3 4".', "MATRIX")]
Vector = Annotated[str, _argument('A vector, such as "1 2 3".', "VECTOR")]
Vectors = Annotated[str, _argument('A list of vectors, such as "(1, 1), (1, -1)".', "VECTORS")]
System = Annotated[
    str, _argument('"x + y = 1, x - y = 3", or "1 1 | 1; 1 -1 | 3", or A with B after it.', "SYSTEM")
]
Side = Annotated[
    str | None, _argument("The right-hand side, if SYSTEM is A alone. solve takes several, as columns.", "B")
]
Start = Annotated[str | None, option("The vector to start from.", "VECTOR")]
Tol = Annotated[float | None, option("The relative size at which to stop.", "X")]


def _add(name: str, text: str, first: Any, second: Any = None) -> None:
    """A command that only hands one or two typed arguments to the function of its name."""

    def one(*, a: str, results: Results) -> None:
        _answer(name, results, a)

    def two(*, a: str, b: str | None = None, results: Results) -> None:
        _answer(name, results, a, b)

    job: Any = one if second is None else two
    job.__kwdefaults__ = job.__kwdefaults__ if second is Side else None
    job.__name__, job.__doc__ = name, text
    job.__annotations__ |= {"a": first, "b": second}
    typed(job)


_add("dot", "The dot product.", Vector, Vector)
_add("cross", "The cross product, in space or in the plane.", Vector, Vector)
_add("length", "A vector's length and direction.", Vector)
_add("angle", "The angle between two vectors.", Vector, Vector)
_add("combination", "A linear combination: the weights, then the vectors.", Vector, Vectors)
_add("row_reduce", "The reduced row echelon form.", Matrix)
_add("solve", "A linear system, with one, no or infinitely many solutions.", System, Side)
_add("determinant", "The determinant.", Matrix)
_add("inverse", "The inverse, or why there is none.", Matrix)
_add("independent", "Whether vectors are linearly independent.", Vectors)
_add("rank", "The rank and the nullity.", Matrix)
_add("subspaces", "A basis for each of the four subspaces.", Matrix)
_add("coordinates", "A vector's coordinates in a basis.", Vector, Vectors)
_add("project", "Project a vector onto the span of others.", Vector, Vectors)
_add("gram_schmidt", "An orthonormal basis of the span of some vectors.", Vectors)
_add("qr", "The QR factorisation.", Matrix)
_add("least_squares", "The best fit to a system that may have no solution.", System, Side)
_add("least_norm", "The shortest solution of a system.", System, Side)
_add("eig", "Eigenvalues and eigenvectors, by the characteristic polynomial.", Matrix)
_add("diagonalize", "A basis of eigenvectors, or why there is none.", Matrix)
_add("similar", "Whether two matrices are one map in two bases.", Matrix, Matrix)
_add("definiteness", "The sign of a quadratic form, typed as a formula or a symmetric matrix.", Matrix)
_add("svd", "The singular value decomposition.", Matrix)
_add("pseudo_inverse", "The Moore-Penrose inverse.", Matrix)
_add("condition_number", "How much a system can magnify an error.", Matrix)


@typed
def span(
    *,
    vectors: Vectors,
    target: Annotated[str | None, option("A vector that may lie in the span.", "VECTOR")] = None,
    results: Results,
) -> None:
    """What some vectors span."""
    _answer("span", results, vectors, target)


@typed
def change_of_basis(
    *,
    old: Vectors,
    new: Vectors,
    coordinates: Annotated[str | None, option("Coordinates in the old basis.", "VECTOR")] = None,
    results: Results,
) -> None:
    """The matrix from one basis, typed first, to another."""
    _answer("change_of_basis", results, old, new, coordinates)


@typed
def linear_map(
    *,
    matrix: Matrix,
    vector: Annotated[str | None, option("A vector to map.", "VECTOR")] = None,
    basis: Annotated[str | None, option("A basis in which to write the map.", "VECTORS")] = None,
    results: Results,
) -> None:
    """What a matrix does to space. --report draws it on a grid."""
    _answer("linear_map", results, matrix, vector, basis)


@typed
def power_iteration(
    *, matrix: Matrix, start: Start = None, tol: Tol = None, max_iter: MaxIter = None, results: Results
) -> None:
    """The eigenvalue of greatest size."""
    _answer("power_iteration", results, matrix, start, tol=tol, max_iter=max_iter)


@typed
def inverse_iteration(
    *,
    matrix: Matrix,
    shift: Annotated[str, option("The number to look near (0).", "X")] = "0",
    start: Start = None,
    tol: Tol = None,
    max_iter: MaxIter = None,
    results: Results,
) -> None:
    """The eigenvalue nearest to a shift."""
    _answer("inverse_iteration", results, matrix, shift, start, tol=tol, max_iter=max_iter)


@typed
def jacobi(*, matrix: Matrix, tol: Tol = None, max_iter: MaxIter = None, results: Results) -> None:
    """A symmetric matrix's eigenvalues, by rotations."""
    _answer("jacobi", results, matrix, tol=tol, max_iter=max_iter)


@typed
def qr_iteration(
    *,
    matrix: Matrix,
    shifts: Annotated[bool, option("Use Wilkinson's shifts.", None, "--shifts")] = False,
    tol: Tol = None,
    max_iter: MaxIter = None,
    results: Results,
) -> None:
    """All the eigenvalues, by repeated QR factorisation."""
    _answer("qr_iteration", results, matrix, shifts=shifts, tol=tol, max_iter=max_iter)


@typed
def low_rank(
    *, matrix: Matrix, rank: Annotated[int, option("The rank to keep (1).", "N")] = 1, results: Results
) -> None:
    """The nearest matrix of a lower rank."""
    _answer("low_rank", results, matrix, rank)


@typed
def compress(
    *,
    image: Annotated[Path, _argument("A PNG, JPEG or other common image.", "IMAGE")],
    rank: Annotated[
        int | None, option("The rank to keep. By default, the least with an error of 5%.", "N")
    ] = None,
    output: Annotated[Path | None, option("Write the approximation as an image.", "FILE.png")] = None,
    results: Results,
) -> None:
    """Keep an image's leading singular values, and show error against storage."""
    later("cli.jobs.linalg.compress")(image, rank, output, results)
