"""Arithmetic that is kept as written, so that it can be both shown and evaluated.

Operands stay in the order given and nothing is simplified. Values are decimals with an almost unlimited
exponent: the probability of a long sequence is far below the least double.
"""

import decimal
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from chalkwork.working.writers import Writer

ARITHMETIC = decimal.Context(prec=40, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
DIGITS = 4
# Below this a logarithm's own rounding leaves no digit of its number to show.
LEAST_LOG = -1e13
_LONGEST_FRACTION = 10**6
# How tightly each kind of expression binds; one that is too loose for its place gets brackets.
_SUM, _PRODUCT, _POWER, _ATOM = range(4)


class Expression:
    binding = _ATOM
    __array_ufunc__ = None  # So that a NumPy number on the left defers to these operators.

    def evaluate(self, digits: int | None) -> Any:
        """The value, with every number rounded as it is written at ``digits``; None rounds nothing."""
        raise TypeError(f"{self!r} has no value")

    def write(self, writer: Writer, digits: int) -> str:
        raise TypeError(f"{self!r} cannot be written")

    def inside(self, binding: int, writer: Writer, digits: int) -> str:
        written = self.write(writer, digits)
        return (
            writer.brackets(written) if self.binding < binding or written.startswith(("-", "−")) else written
        )

    def __add__(self, other: Any) -> "Expression":
        return Sum((*(self.terms if isinstance(self, Sum) else [("+", self)]), ("+", _wrap(other))))

    def __sub__(self, other: Any) -> "Expression":
        return Sum((*(self.terms if isinstance(self, Sum) else [("+", self)]), ("−", _wrap(other))))

    def __neg__(self) -> "Expression":
        return Sum((("−", self),))

    def __mul__(self, other: Any) -> "Expression":
        return Product((*(self.factors if isinstance(self, Product) else [self]), _wrap(other)))

    def __truediv__(self, other: Any) -> "Expression":
        return Quotient(self, _wrap(other))

    def __pow__(self, other: Any) -> "Expression":
        return Power(self, _wrap(other))

    def __radd__(self, other: Any) -> "Expression":
        return _wrap(other) + self

    def __rsub__(self, other: Any) -> "Expression":
        return _wrap(other) - self

    def __rmul__(self, other: Any) -> "Expression":
        return _wrap(other) * self

    def __rtruediv__(self, other: Any) -> "Expression":
        return _wrap(other) / self

    def __rpow__(self, other: Any) -> "Expression":
        return _wrap(other) ** self


@dataclass(frozen=True)
class Number(Expression):
    """``digits`` is the least number of significant digits to show. A short `Fraction` is shown as one."""

    value: Any
    digits: int = DIGITS

    @property
    def is_fraction(self) -> bool:
        value = self.value
        return (
            isinstance(value, Fraction)
            and max(abs(value.numerator), value.denominator) < _LONGEST_FRACTION
            and 10**6 % value.denominator > 0
        )

    def evaluate(self, digits: int | None) -> Decimal:
        value = self.value
        if isinstance(value, Fraction):
            value = ARITHMETIC.divide(value.numerator, value.denominator)
        elif not isinstance(value, Decimal):
            value = Decimal(float(value))
        if digits is None or self.is_fraction or not value.is_finite() or not value:
            return value
        # A textbook's short decimal is shown whole, and only a rounded one keeps trailing zeros.
        digits = max(digits, self.digits, value.adjusted() + 1 if value.adjusted() < 12 else 0)
        if (short := _rounded(value, max(digits, 7))) == _rounded(value, max(digits + 2, 13)):
            return ARITHMETIC.normalize(short)
        return _rounded(value, digits)

    def write(self, writer: Writer, digits: int) -> str:
        if self.is_fraction:
            top, bottom = abs(self.value.numerator), self.value.denominator
            written = rf"\frac{{{top}}}{{{bottom}}}" if writer.stacks_fractions else f"{top}/{bottom}"
            return writer.minus * (self.value < 0) + written
        value = self.evaluate(digits)
        if not value.is_finite():
            return writer.notation("NaN" if value.is_nan() else "−∞" if value < 0 else "∞", ())
        if not value or -5 < value.adjusted() < 12:
            return writer.number(f"{value:f}" if value else "0", 0)
        return writer.number(f"{value.scaleb(-value.adjusted(), ARITHMETIC):f}", value.adjusted())

    def inside(self, binding: int, writer: Writer, digits: int) -> str:
        written = super().inside(binding, writer, digits)
        compound = self.is_fraction or "e" in written  # as in 1e-5, and in LaTeX's \times
        return writer.brackets(written) if compound and binding > _PRODUCT and self.value > 0 else written


def _rounded(value: Decimal, digits: int) -> Decimal:
    context = ARITHMETIC.copy()
    context.prec = digits
    return context.plus(value)


@dataclass(frozen=True)
class Symbol(Expression):
    """Notation such as ``α_{#}(#)``: Unicode with ``_{…}`` and ``^{…}``, and a ``#`` for each name."""

    template: str
    names: tuple[Any, ...] = ()
    value: float | None = None

    def evaluate(self, digits: int | None) -> Decimal:
        return super().evaluate(digits) if self.value is None else Decimal(self.value)

    def write(self, writer: Writer, digits: int) -> str:
        return writer.notation(self.template, self.names)


@dataclass(frozen=True)
class Sum(Expression):
    terms: tuple[tuple[str, Expression], ...]
    binding = _SUM

    def evaluate(self, digits: int | None) -> Any:
        return sum(term.evaluate(digits) * (1 if sign == "+" else -1) for sign, term in self.terms)

    def write(self, writer: Writer, digits: int) -> str:
        (sign, first), *rest = self.terms
        written = (
            first.write(writer, digits)
            if sign == "+"
            else writer.minus + first.inside(_PRODUCT, writer, digits)
        )
        for sign, term in rest:
            written += f" {'+' if sign == '+' else writer.minus} {term.inside(_PRODUCT, writer, digits)}"
        return written


@dataclass(frozen=True)
class Product(Expression):
    factors: tuple[Expression, ...]
    binding = _PRODUCT

    def evaluate(self, digits: int | None) -> Any:
        return reduce(np.dot, (factor.evaluate(digits) for factor in self.factors))

    def write(self, writer: Writer, digits: int) -> str:
        first = self.factors[0]
        bare = isinstance(first, Number) and not _is_slashed(first, writer)
        written = first.write(writer, digits) if bare else _factor(first, writer, digits)
        for factor in self.factors[1:]:
            written += "" if isinstance(factor, Symbol) and factor.value else writer.times
            written += _factor(factor, writer, digits)
        return written


def _is_slashed(term: Expression, writer: Writer) -> bool:
    is_fraction = isinstance(term, Quotient) or (isinstance(term, Number) and term.is_fraction)
    return is_fraction and not writer.stacks_fractions


def _factor(term: Expression, writer: Writer, digits: int) -> str:
    """On one line, 1/2·3 could be read in two ways."""
    return term.inside(_POWER if _is_slashed(term, writer) else _PRODUCT, writer, digits)


@dataclass(frozen=True)
class Quotient(Expression):
    top: Expression
    bottom: Expression
    binding = _PRODUCT

    def evaluate(self, digits: int | None) -> Any:
        return self.top.evaluate(digits) / self.bottom.evaluate(digits)

    def write(self, writer: Writer, digits: int) -> str:
        if writer.stacks_fractions:
            return rf"\frac{{{self.top.write(writer, digits)}}}{{{self.bottom.write(writer, digits)}}}"
        return f"{_factor(self.top, writer, digits)} / {self.bottom.inside(_POWER, writer, digits)}"


@dataclass(frozen=True)
class Power(Expression):
    base: Expression
    power: Expression
    binding = _POWER

    def evaluate(self, digits: int | None) -> Any:
        base, power = self.base.evaluate(digits), self.power.evaluate(digits)
        if isinstance(base, np.ndarray):
            return np.linalg.matrix_power(inverse(base) if power < 0 else base, abs(int(power)))
        return base**power if power else Decimal(1)

    def write(self, writer: Writer, digits: int) -> str:
        return writer.power(self.base.inside(_ATOM, writer, digits), self.power.write(writer, digits))


def _polygamma(order: int, x: Decimal) -> Decimal:
    from scipy.special import polygamma

    return Decimal(float(polygamma(order, float(x))))


_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "√": Decimal.sqrt,
    "sin": lambda x: Decimal(math.sin(x)),
    "arcsin": lambda x: Decimal(math.asin(x)),
    "tanh": lambda x: Decimal(math.tanh(x)),
    "max": lambda first, *others: max([first, *others]),
    "Γ": lambda x: Decimal(math.lgamma(x)).exp(),
    "ln Γ": lambda x: Decimal(math.lgamma(x) if x > 0 else math.inf),
    "ψ": lambda x: _polygamma(0, x),
    "ψ′": lambda x: _polygamma(1, x),
    "!": lambda x: Decimal(math.lgamma(x + 1)).exp(),
    "B": lambda a, b: Decimal(math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)).exp(),
    "C": lambda n, k: (
        Decimal(math.comb(int(n), int(k)))
        if n < 1000
        else Decimal(math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)).exp()
    ),
    "Φ": lambda z: Decimal(math.erfc(-float(z) / math.sqrt(2)) / 2),
}


@dataclass(frozen=True)
class Call(Expression):
    function: str
    arguments: tuple[Expression, ...]

    def evaluate(self, digits: int | None) -> Decimal:
        return _FUNCTIONS[self.function](*(argument.evaluate(digits) for argument in self.arguments))

    def write(self, writer: Writer, digits: int) -> str:
        if self.function == "!":
            return self.arguments[0].inside(_ATOM, writer, digits) + "!"
        return writer.call(self.function, [argument.write(writer, digits) for argument in self.arguments])


@dataclass(frozen=True)
class Listed(Expression):
    """Notation with its arguments, such as Beta(9, 5). It has no value."""

    template: str
    arguments: tuple[Expression, ...]

    def write(self, writer: Writer, digits: int) -> str:
        inner = writer.notation(", ", ()).join(argument.write(writer, digits) for argument in self.arguments)
        return writer.notation(self.template, ()) + writer.brackets(inner)


@dataclass(frozen=True, eq=False)
class Matrix(Expression):
    """``digits`` is the least number of significant digits to show."""

    entries: np.ndarray
    digits: int = DIGITS

    def evaluate(self, digits: int | None) -> np.ndarray:
        return np.array([[number.evaluate(digits) for number in row] for row in self._rows()], dtype=object)

    def write(self, writer: Writer, digits: int) -> str:
        return writer.matrix([[number.write(writer, digits) for number in row] for row in self._rows()])

    def _rows(self) -> list[list[Number]]:
        return [[Number(entry, self.digits) for entry in row] for row in self.entries]


@dataclass(frozen=True)
class Transposed(Expression):
    matrix: Expression
    binding = _POWER

    def evaluate(self, digits: int | None) -> Any:
        return np.transpose(self.matrix.evaluate(digits))

    def write(self, writer: Writer, digits: int) -> str:
        return self.matrix.inside(_ATOM, writer, digits) + writer.notation("^{T}", ())


def inverse(matrix: np.ndarray) -> np.ndarray:
    """By Gauss and Jordan, in the entries' own arithmetic."""
    size = len(matrix)
    table = np.hstack([matrix, np.eye(size, dtype=object)])
    for j in range(size):
        pivot = j + np.abs(table[j:, j]).argmax()
        table[[j, pivot]] = table[[pivot, j]]
        row = table[j] / table[j, j]
        table -= np.outer(table[:, j], row)
        table[j] = row
    return table[:, size:]


def _wrap(value: Any) -> Expression:
    if isinstance(value, np.ndarray) and value.ndim == 2:
        return Matrix(value)
    return value if isinstance(value, Expression) else Number(value)


def symbol(template: str, *names: Any) -> Symbol:
    return Symbol(template, names)


def call(function: str, *arguments: Any) -> Call:
    return Call(function, tuple(map(_wrap, arguments)))


def total(terms: Iterable[Any]) -> Expression:
    signed = tuple(("+", _wrap(term)) for term in terms)
    return signed[0][1] if len(signed) == 1 else Sum(signed)


def abridged(terms: Sequence[Any] | np.ndarray, most: int = 5) -> Expression:
    """A sum of at most ``most`` terms: the last stands for all that are left."""
    if len(terms) <= most:
        return total(terms)
    rest = terms[most - 1 :]
    if all(isinstance(term, Fraction) for term in rest):
        return total([*terms[: most - 1], sum(rest)])
    with decimal.localcontext(ARITHMETIC):
        return total([*terms[: most - 1], total(rest).evaluate(None)])


def from_log(log: float) -> Number:
    """The number whose logarithm this is, however small."""
    return Number(ARITHMETIC.exp(Decimal(float(log))))


def resolving(value: float, spread: float) -> Number:
    """``value`` with enough digits to tell apart values a hundredth of ``spread`` from it."""
    if not (0 < spread < abs(value) < math.inf):
        return Number(value)
    return Number(
        value, min(max(DIGITS, math.floor(math.log10(abs(value))) - math.floor(math.log10(spread)) + 3), 16)
    )


PI = Symbol("π", value=math.pi)
