"""Vectors and matrices in the working, and the checks on what is claimed of them.

Exact values are checked in 50-digit floating point, which shares nothing with the code that found them.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np

from chalkwork.language import _
from chalkwork.linalg.arithmetic import NOISE, doubles, has_letters, is_exact, tidy
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import DIGITS, Expression, Number, Product, Quotient, Sum, symbol
from chalkwork.working.steps import Conclusion, Step
from chalkwork.working.writers import Writer

MOST_SHOWN = 8  # rows or columns
_CORNER, _PRECISION = 4, 50
_IN_DOUBLES = 17  # as the digits to evaluate to


def _precise(x: Any) -> Any:
    if not is_exact(x):
        return mpmath.mpmathify(x)
    if x.is_Rational:
        return mpmath.mpf(x.p) / x.q
    sample = {letter: Fraction(zlib.crc32(letter.name.encode()), 10**8 + 7) for letter in x.free_symbols}
    real, imaginary = (mpmath.mpf(str(part)) for part in x.subs(sample).evalf(_PRECISION).as_real_imag())
    return mpmath.mpc(real, imaginary) if imaginary else real


def _scalar(x: Any, digits: int) -> Expression:
    if is_exact(x):
        from chalkwork.symbolic.formulas import Formula

        return Formula(x)
    if not x.imag:
        return Number(x.real, digits)
    size = symbol("i") if abs(abs(x.imag) - 1) < 1e-12 else Number(abs(x.imag), digits) * symbol("i")
    imaginary = ("+" if x.imag > 0 else "−", size)
    return Sum((("+", Number(x.real, digits)), imaginary) if x.real else (imaginary,))


@dataclass(frozen=True, eq=False)
class Value(Expression):
    """A number, a vector written in round brackets, or a matrix. Of a large one, the corner is written."""

    value: Any
    bar: int | None = None
    digits: int = DIGITS

    @property
    def binding(self) -> int:  # type: ignore[override]
        return Expression.binding if np.ndim(self.value) else _scalar(self.value, DIGITS).binding

    @np.errstate(all="ignore")  # mpmath's trials with doubles leave the processor's flags set.
    def evaluate(self, digits: int | None) -> Any:
        is_bulk = digits == _IN_DOUBLES and not is_exact(self.value)
        return self.value if is_bulk else np.frompyfunc(_precise, 1, 1)(self.value)

    def write(self, writer: Writer, digits: int) -> str:
        if not np.ndim(self.value):
            return _scalar(self.value, self.digits).write(writer, digits)
        A, dots = np.atleast_2d(self.value), writer.notation("…", ())
        tall, wide = (size > MOST_SHOWN for size in A.shape)
        rows = [
            [_scalar(x, self.digits).write(writer, digits) for x in row] + [dots] * wide
            for row in A[: _CORNER if tall else None, : _CORNER if wide else None]
        ]
        if np.ndim(self.value) == 1:
            return writer.brackets(writer.notation(", ", ()).join(rows[0]))
        return writer.matrix(rows + [[dots] * len(rows[0])] * tall, None if wide else self.bar)


def column(v: np.ndarray) -> Value:
    return Value(v[:, None])


@dataclass(frozen=True)
class Root(Expression):
    inner: Expression

    def evaluate(self, digits: int | None) -> Any:
        return mpmath.sqrt(self.inner.evaluate(digits))

    def write(self, writer: Writer, digits: int) -> str:
        return writer.call("√", [self.inner.write(writer, digits)])


@dataclass(frozen=True)
class Det(Expression):
    inner: Value

    def evaluate(self, digits: int | None) -> Any:
        rows, product = self.inner.evaluate(digits).copy(), 1
        for j in range(len(rows)):
            best = j + np.abs(rows[j:, j]).argmax()
            rows[[j, best]] = rows[[best, j]]
            if not (product := product * rows[j, j] * (1 if best == j else -1)):
                break
            rows[j + 1 :] -= np.outer(rows[j + 1 :, j] / rows[j, j], rows[j])
        return product

    def write(self, writer: Writer, digits: int) -> str:
        return writer.notation("det ", ()) + self.inner.write(writer, digits)


def _leaves(part: Any) -> list[Any]:
    if isinstance(part, Value):
        return [part.value]
    if isinstance(part, Expression):
        part = [getattr(part, item.name) for item in fields(part)]  # type: ignore[arg-type]
    return [leaf for inner in part for leaf in _leaves(inner)] if isinstance(part, list | tuple) else []


def _is_rounded(part: Any) -> bool:
    return any(not is_exact(leaf) and np.asarray(leaf).dtype.kind in "fc" for leaf in _leaves(part))


def _precision(part: Any) -> int | None:
    """Fifty digits are too slow for a large array of doubles."""
    leaves = _leaves(part)
    return _IN_DOUBLES if any(np.size(leaf) > 100 and not is_exact(leaf) for leaf in leaves) else None


def _size(part: Expression, digits: int | None) -> Any:
    """How large the terms are before any cancel, which is what rounding is relative to."""
    if isinstance(part, Sum):
        return max(_size(term, digits) for _sign, term in part.terms)
    if isinstance(part, Product):
        return math.prod(_size(factor, digits) for factor in part.factors)
    if isinstance(part, Quotient):
        return _size(part.top, digits) / abs(part.bottom.evaluate(digits))
    if isinstance(part, Det):
        return math.prod(np.abs(part.inner.evaluate(digits)).max(axis=1))
    return mpmath.mpmathify(np.max(np.abs(part.evaluate(digits)), initial=0))


def _gap(first: Expression, second: Expression) -> float:
    digits = _precision([first, second])
    with mpmath.workdps(_PRECISION):
        a, b = first.evaluate(digits), second.evaluate(digits)
        if np.shape(a) != np.shape(b):
            return math.inf
        error = np.max(np.abs(a - b), initial=0)
        return float(error and error / max(_size(first, digits), _size(second, digits)))


def _decimal(part: Expression, writer: Writer) -> list[tuple[str, str]]:
    """The size of an irrational number or vector."""
    x: Any = part.value if isinstance(part, Value) else None
    if not is_exact(x) or np.ndim(x) > 1 or has_letters(x):
        return []
    if all(term.is_Rational for entry in np.ravel(x) for term in entry.as_real_imag()):
        return []
    return [("≈", Value(doubles(x)[()]).write(writer, DIGITS))]


def _name(name: str | Expression) -> Expression:
    return symbol(name) if isinstance(name, str) else name


def _tolerance() -> float:
    return max(1e-7, 50 * NOISE.get())


class Claim:
    """``name = first = second = …``, where all the sides are numbers or all are matrices."""

    def __init__(self, name: str | Expression | None, *sides: Any) -> None:
        self.name, self.tolerance = name, _tolerance()
        self.sides = [side if isinstance(side, Expression) else Value(side) for side in sides]

    def holds(self) -> bool:
        tolerance = self.tolerance if _is_rounded(self.sides) else 1e-35
        return all(_gap(self.sides[0], side) <= tolerance for side in self.sides[1:])

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        parts = [("", _name(self.name).write(writer, DIGITS))] if self.name else []
        for side in self.sides:
            written = side.write(writer, DIGITS)
            if not parts or written != parts[-1][1]:
                parts.append(("" if not parts else "≈" if _is_rounded(side) else "=", written))
        return parts + _decimal(self.sides[-1], writer)


@dataclass(frozen=True)
class Residual:
    """The largest entry of the difference of two sides, over the size of their terms."""

    name: str
    first: Expression
    second: Expression
    tolerance: float = field(default_factory=_tolerance)

    def holds(self) -> bool:
        return _gap(self.first, self.second) <= self.tolerance

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        name = symbol(f"‖{self.name}‖ / #", _("size of the terms"))
        gap = Number(float(f"{_gap(self.first, self.second):.1e}"))
        return [("", name.write(writer, DIGITS)), ("≈", gap.write(writer, DIGITS))]


class _Quoted(Definition):
    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        return Claim(self.name, self.rule).parts(writer)


def quoted(name: str | Expression, value: Any, bar: int | None = None) -> Definition:
    return _Quoted(
        _name(name),
        value if isinstance(value, Expression) else Value(value, bar, 7 if np.ndim(value) == 0 else DIGITS),
    )


def the_rest(items: Any) -> list[Any]:
    more = len(items) - MOST_SHOWN
    return [_("The other {count} are in the result.", count=more)] * (more > 0)


def listed(letter: str, vectors: Sequence[Any] | np.ndarray) -> list[Any]:
    lines = [quoted(symbol(letter + "_{#}", i), v) for i, v in enumerate(vectors[:MOST_SHOWN], 1)]
    return lines + the_rest(vectors)


def is_small(*arrays: Any) -> bool:
    return all(max(np.shape(A), default=1) <= MOST_SHOWN for A in arrays)


def verified(left: str, first: Expression, right: str = "0", second: Expression | None = None) -> list[Any]:
    """An identity with its numbers, where they fit or are exact, and its residual if they are rounded."""
    second = second or Value(np.zeros(first.evaluate(_precision(first)).shape, dtype=int))
    if not _is_rounded([first, second]):
        return [Claim(left, first, second)]
    residual = Residual(left if right == "0" else f"{left} − {right}", first, second)
    return [Claim(left, first, second), residual] if is_small(*_leaves([first, second])) else [residual]


def checked(left: str, first: Expression, right: str = "0", second: Expression | None = None) -> Step:
    why = _("Check that {identity}.", identity=symbol(f"{left} = {right}"))
    return Step(why, *verified(left, first, right, second))


def given(*lines: Any, **named: Any) -> Conclusion:
    """What was read. It is printed with the answer, so that a slip in typing shows."""
    quotes = [quoted(name, value) for name, value in named.items() if value is not None]
    return Conclusion(_("Read as:"), *lines, *quotes)


def weighted(weights: Sequence[Any] | np.ndarray, vectors: np.ndarray) -> Expression:
    """A linear combination or a dot product, term by term if it is short."""
    if not 0 < len(vectors) <= MOST_SHOWN:
        return Value(np.asarray(weights)) * Value(vectors)
    return Sum(tuple(("+", Value(c) * Value(v)) for c, v in zip(weights, vectors, strict=True)))


def length_claims(name: str, v: np.ndarray, value: Any) -> list[Claim]:
    """A long sum has a line of its own, since a root sign cannot be broken."""
    if len(v) <= 3 or not (is_exact(v) or 1e-150 < value < 1e150):
        return [Claim(f"‖{name}‖", Root(weighted(v, v)), value)]
    square = tidy(v @ v)
    return [Claim(f"‖{name}‖^{{2}}", weighted(v, v), square), Claim(f"‖{name}‖", Root(Value(square)), value)]
