"""The basic kernels. Each maps a row to features, and is a function of their distance or dot product."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_number, as_numbers
from chalkwork.language import _
from chalkwork.models.similarity.algebra import Kernel, Pullback

# Similarities stop falling at e⁻²⁰⁰, since arithmetic near underflow is many times slower.
_FARTHEST = 200.0


class Basic(Kernel):
    """``length`` is in the columns' own units: one number, or one for each, and infinite to ignore a column.

    A model keeps to each value that is given, and takes the others from the data.
    """

    LEARNED: ClassVar[tuple[str, ...]] = ("variance", "length")
    BY_COLUMN: ClassVar[tuple[str, ...]] = ("length",)

    def __init__(self, length: Any = None, variance: Any = None) -> None:
        self.length: Any = _positive(length, "length")
        self.variance: Any = None if variance is None else as_number(variance, "variance", 1e-300)

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @property
    def parts(self) -> "list[Basic]":
        return [self]

    def rebuilt(self, parts: "Iterator[Basic]") -> Kernel:
        return next(parts)

    def spelled(self, spell: "Callable[[Basic], str]") -> str:
        return spell(self)

    def folded(self, value: "Callable[[Basic], Any]") -> Any:
        return value(self)

    def with_arguments(self) -> str:
        """In full precision, so that `parse` gives the same kernel back."""
        given = [f"{k}={np.asarray(v).tolist()}" for k, v in vars(self).items() if v is not None]
        return f"{type(self).__name__}({', '.join(given)})"

    def replaced(self, **values: Any) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **values)
        return twin

    def filled(self, columns: int, **defaults: Any) -> Self:
        """With every value set, and an entry for each column where it may have one."""
        values = {
            name: defaults.get(name, float(name != "origin")) if value is None else value
            for name, value in vars(self).items()
        }
        for name in self.BY_COLUMN:
            if (count := np.size(values[name])) not in (1, columns):
                text = _(
                    "The kernel's {setting} has {count} entries: give one, or one for each of the {columns} "
                    "columns.",
                    setting=name,
                    count=count,
                    columns=columns,
                )
                raise InputError(text)
            values[name] = np.full(columns, values[name])
        return self.replaced(**values)

    @abstractmethod
    def features(self, A: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """``centre`` is any point near the rows. It saves digits, and changes no similarity."""

    @abstractmethod
    def with_itself(self, A: np.ndarray) -> np.ndarray: ...


def _positive(value: Any, name: str) -> Any:
    if value is None:
        return None
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if array.ndim > 1 or not array.size or not (array > 0).all():
        raise InputError(
            _("{name} must be a positive number, or a list with one for each column.", name=name)
        )
    return array if array.ndim else float(array)


class Stationary(Basic):
    """A function of r², the squared distance between two rows' features."""

    def features(self, A: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return (A - centre) / self.length

    def with_itself(self, A: np.ndarray) -> np.ndarray:
        return np.full(len(A), self.variance)

    def _profile(self, squares: np.ndarray) -> tuple[np.ndarray, Callable[[], np.ndarray] | None]:
        """k, and -2 dk/dr² unless that is k again. ``squares`` is overwritten."""
        squares *= -0.5
        np.exp(np.maximum(squares, -_FARTHEST, out=squares), out=squares)
        squares *= self.variance
        return squares, None

    def tile(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, Pullback]:
        U, V = self.features(A, B[0]), self.features(B, B[0])
        K, slope = self._profile(cdist(U, V, "sqeuclidean"))

        def pullback(W: np.ndarray) -> list[np.ndarray]:
            M = W * (slope() if slope else K)
            across, down = M.sum(axis=1), M.sum(axis=0)
            # How hard each feature of each row is pulled toward the other rows.
            on_U, on_V = across[:, None] * U - M @ V, down[:, None] * V - M.T @ U
            size = np.einsum("ij,ij", W, K) if slope else across.sum()
            return [np.array([size]), *self._chain(A - B[0], U, on_U, B - B[0], V, on_V)]

        return K, pullback

    def _chain(self, *sides: np.ndarray) -> list[np.ndarray]:
        _A, U, on_U, _B, V, on_V = sides
        return [np.einsum("ij,ij->j", U, on_U) + np.einsum("ij,ij->j", V, on_V)]


class Gaussian(Stationary):
    """``variance · exp(-r²/2)``, where r is the distance counted in lengths. Also called RBF."""


class Matern(Stationary):
    """Rougher than `Gaussian`: a ``smoothness`` of 0.5, 1.5 or 2.5 gives curves 0, 1 or 2 derivatives."""

    def __init__(self, smoothness: float = 2.5, length: Any = None, variance: Any = None) -> None:
        typed = f"{as_number(smoothness, 'smoothness'):.15g}"
        self.smoothness = float(as_choice(typed, "smoothness", ["0.5", "1.5", "2.5"]))
        super().__init__(length, variance)

    def _profile(self, squares: np.ndarray) -> tuple[np.ndarray, Callable[[], np.ndarray] | None]:
        s = np.minimum(np.sqrt(2 * self.smoothness * squares), _FARTHEST, out=squares)
        decay = self.variance * np.exp(-s)
        if self.smoothness == 0.5:
            return decay, lambda: decay / np.where(s > 1e-9, s, np.inf)
        if self.smoothness == 1.5:
            return (1 + s) * decay, lambda: 3 * decay
        return (1 + s * (1 + s / 3)) * decay, lambda: 5 / 3 * (1 + s) * decay


class Periodic(Stationary):
    """``variance · exp(-2 Σ sin²(π Δ / period) / length²)``: a Gaussian kernel on each column's circle.

    The ``period`` is in the columns' units. Here ``length`` has none: under 1, a cycle may have fine detail.
    """

    LEARNED = ("variance", "length", "period")
    BY_COLUMN = ("length", "period")

    def __init__(self, period: Any = None, length: Any = None, variance: Any = None) -> None:
        self.period = _positive(period, "period")
        super().__init__(length, variance)

    def features(self, A: np.ndarray, centre: np.ndarray) -> np.ndarray:
        angles = (A - centre) * (2 * math.pi / self.period)
        return np.hstack([np.cos(angles) / self.length, np.sin(angles) / self.length])

    def _chain(self, *sides: np.ndarray) -> list[np.ndarray]:
        d = len(self.period)
        turn = sum(
            (rows * (U[:, :d] * pull[:, d:] - U[:, d:] * pull[:, :d])).sum(axis=0)
            for rows, U, pull in (sides[:3], sides[3:])
        )
        return [super()._chain(*sides)[0].reshape(2, d).sum(axis=0), turn * (2 * math.pi / self.period)]


class DotProduct(Basic):
    """``variance · (offset + u·u′)^degree``, where u = (x - origin) / length."""

    BY_COLUMN = ("length", "origin")
    offset: ClassVar[float]
    degree: int

    def __init__(self, length: Any = None, variance: Any = None, origin: Any = None) -> None:
        super().__init__(length, variance)
        self.origin: Any = None if origin is None else as_numbers(origin, "origin").ravel()

    def features(self, A: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return (A - self.origin) / self.length

    def with_itself(self, A: np.ndarray) -> np.ndarray:
        return self.variance * (self.offset + np.square(self.features(A, A)).sum(axis=1)) ** self.degree

    def tile(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, Pullback]:
        U, V = self.features(A, A), self.features(B, B)
        base = U @ V.T + self.offset
        lower = math.prod([base] * (self.degree - 1), start=self.variance)  # NumPy's power is far slower.
        K = lower * base

        def pullback(W: np.ndarray) -> list[np.ndarray]:
            stretch = np.einsum("ij,ij->j", U, (W * lower) @ V)
            return [np.array([np.einsum("ij,ij", W, K)]), -2 * self.degree * stretch]

        return K, pullback


class Linear(DotProduct):
    """``variance · u·u′``, where u = (x - origin) / length."""

    offset, degree = 0.0, 1


class Polynomial(DotProduct):
    """``variance · (1 + u·u′)^degree``, where u = (x - origin) / length."""

    offset = 1.0

    def __init__(self, degree: int = 3, length: Any = None, variance: Any = None, origin: Any = None) -> None:
        self.degree = as_count(degree, "degree", most=10)
        super().__init__(length, variance, origin)
