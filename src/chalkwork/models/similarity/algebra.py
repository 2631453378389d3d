"""What every kernel does, and sums and products of kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.engine.parallel import parallel_map
from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_matrix, as_numbers
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.models.similarity.basic import Basic

TILE = 256  # The side of a block of similarities that stays in cache.
MOST_ROWS = 10_000  # of a matrix with a similarity for every pair of rows
# From weights W, Σ Wᵢⱼ ∂Kᵢⱼ/∂ln θ for each part's LEARNED values θ in turn. No ∂K is ever stored.
Pullback = Callable[[np.ndarray], list[np.ndarray]]


def strips(count: int) -> list[slice]:
    return [slice(start, start + TILE) for start in range(0, count, TILE)]


class Kernel(ABC):
    """A positive semidefinite function of two rows. Kernels add and multiply."""

    def __call__(self, X: Any, Y: Any = None) -> np.ndarray:
        """The similarity of each row of ``X`` to each of ``Y``, or of ``X``. A value left unset is 1."""
        A = as_numbers(as_matrix(X).cells, "X")
        B = A if Y is None else as_numbers(as_matrix(Y, name="Y").cells, "Y")
        if A.shape[1] != B.shape[1]:
            raise InputError(_("X and Y must have the same number of columns."))
        if len(A) * len(B) > MOST_ROWS**2:
            raise LimitError(_("A kernel matrix may have at most {most} entries.", most=MOST_ROWS**2))
        kernel = self.standard(A.shape[1])
        return kernel.matrix(kernel.within_reach(A), kernel.within_reach(B))

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel") -> "Kernel":
        return Product(self, other) if isinstance(other, Kernel) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return self.spelled(lambda part: part.with_arguments())

    def standard(self, columns: int) -> "Kernel":
        """This kernel for so many columns, with 1 for each value left unset, and 0 for an origin."""
        return self.rebuilt(part.filled(columns) for part in self.parts)

    def within_reach(self, A: np.ndarray, most: float = 1e300) -> np.ndarray:
        """``A``, if none of its similarities is over ``most``: a row's greatest is with itself."""
        with np.errstate(over="ignore", invalid="ignore"):
            far = self.diagonal(A) > most
        if far.any():
            text = _(
                "The kernel's values do not suit row {row}, which is too many lengths from the origin: check "
                "the row, or leave the values unset.",
                row=int(far.argmax()) + 1,
            )
            raise InputError(text)
        return A

    def matrix(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        out = np.empty((len(A), len(B)))

        def fill(rows: slice) -> None:
            for columns in strips(len(B)):
                out[rows, columns] = self.tile(A[rows], B[columns])[0]

        parallel_map(fill, strips(len(A)))
        return out

    def weighted(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """``matrix(A, B) @ weights``, without holding the matrix."""

        def one(rows: slice) -> np.ndarray:
            shares = (self.tile(A[rows], B[some])[0] @ weights[some] for some in strips(len(B)))
            return reduce(np.add, shares)

        return np.concatenate([weights[:0], *parallel_map(one, strips(len(A)))])

    @property
    @abstractmethod
    def parts(self) -> "list[Basic]":
        """The basic kernels, from left to right."""

    @abstractmethod
    def rebuilt(self, parts: "Iterator[Basic]") -> "Kernel":
        """The same sums and products, of other parts."""

    @abstractmethod
    def spelled(self, spell: "Callable[[Basic], str]") -> str: ...

    @abstractmethod
    def folded(self, value: "Callable[[Basic], Any]") -> Any:
        """The sums and products, of a ``value`` for each part."""

    @abstractmethod
    def tile(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, Pullback]:
        """A small block of the matrix, once every value is set."""

    def diagonal(self, A: np.ndarray) -> np.ndarray:
        return self.folded(lambda part: part.with_itself(A))


class _Pair(Kernel):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left, self.right = left, right

    @property
    def parts(self) -> "list[Basic]":
        return self.left.parts + self.right.parts

    def rebuilt(self, parts: "Iterator[Basic]") -> Kernel:
        return type(self)(self.left.rebuilt(parts), self.right.rebuilt(parts))


class Sum(_Pair):
    def spelled(self, spell: "Callable[[Basic], str]") -> str:
        return f"{self.left.spelled(spell)} + {self.right.spelled(spell)}"

    def folded(self, value: "Callable[[Basic], Any]") -> Any:
        return self.left.folded(value) + self.right.folded(value)

    def tile(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, Pullback]:
        (left, from_left), (right, from_right) = self.left.tile(A, B), self.right.tile(A, B)
        return left + right, lambda W: from_left(W) + from_right(W)


class Product(_Pair):
    def spelled(self, spell: "Callable[[Basic], str]") -> str:
        sides = self.left, self.right
        return " * ".join(("({})" if isinstance(k, Sum) else "{}").format(k.spelled(spell)) for k in sides)

    def folded(self, value: "Callable[[Basic], Any]") -> Any:
        return self.left.folded(value) * self.right.folded(value)

    def tile(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, Pullback]:
        (left, from_left), (right, from_right) = self.left.tile(A, B), self.right.tile(A, B)
        return left * right, lambda W: from_left(W * right) + from_right(W * left)
