"""SymPy expressions in the working: written in each format, and checked at sample points."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from chalkwork.language import _
from chalkwork.symbolic.vocabulary import GREEK, under_cube_root
from chalkwork.working.expressions import DIGITS, Expression, Number, Power, Product, Sum
from chalkwork.working.writers import Writer

_POINTS = (0.37, 0.81, 0.58, 0.23, 0.69)
# LaTeX has no command for a Greek letter that looks like a Latin one.
_LETTERS = {name: letter for name, letter in GREEK.items() if letter not in "οΑΒΕΖΗΙΚΜΝΟΡΤΧ"}
_SHORT_NAME = re.compile(f"([A-Za-z]|{'|'.join(_LETTERS)})_?([0-9]*)")
_TEXT_NAMES = {"log": "ln", "gamma": "Γ", "Max": "max", "Min": "min", "Mod": "mod"}
_TEXT_NAMES |= {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sec", "csc")}
_OTHERWISE = _("otherwise")


def _symbol(name: str, writer: Writer) -> str:
    """A letter with any number is notation, and any other name is the user's text."""
    if not (found := _SHORT_NAME.fullmatch(name)):
        return writer.notation("#", [name])
    return writer.notation(GREEK.get(found[1], found[1]) + f"_{{{found[2]}}}" * bool(found[2]), ())


def _is_partial(derivative: Any) -> bool:
    return len({*derivative.expr.free_symbols, *derivative.variables}) > 1


class _Shared:
    def __init__(self, writer: Writer, **settings: Any) -> None:
        super().__init__(settings)  # type: ignore[call-arg]
        self.writer = writer

    def _print_Symbol(self, symbol: Any, **_style: Any) -> str:
        return _symbol(symbol.name, self.writer)

    _print_Dummy = _print_Symbol

    def _print_MatrixBase(self, matrix: Any) -> str:
        show = self._print  # type: ignore[attr-defined]
        return self.writer.matrix([list(map(show, row)) for row in matrix.tolist()])

    def _print_ComplexRootOf(self, root: Any) -> str:
        return self._print(root.evalf(20))  # type: ignore[attr-defined]

    def _print_Float(self, number: Any) -> str:
        return Number(Decimal(str(number))).write(self.writer, DIGITS)


class _Latex(_Shared, LatexPrinter):
    def _print_Derivative(self, derivative: Any) -> str:
        """SymPy leaves a product bare, as if only its first factor were differentiated."""
        d, body = r"\partial" if _is_partial(derivative) else "d", derivative.expr
        orders = "".join(rf"\frac{{{d}}}{{{d} {self._print(x)}}} " for x in derivative.variables)
        return orders + self.parenthesize(body, PRECEDENCE["Mul"], is_neg=body.could_extract_minus_sign())

    def _print_Piecewise(self, pieces: Any) -> str:
        if len(pieces.args) == 1:  # Left open, its condition would run into a following = sign.
            return r"\left\{" + r",\; ".join(map(self._print, pieces.args[0].args)) + r"\right\}"
        rows = (
            self._print(value)
            + " & "
            + (self.writer.notation("#", [_OTHERWISE]) if when == sp.true else self._print(when))
            for value, when in pieces.args
        )
        return r"\begin{cases}" + r" \\ ".join(rows) + r"\end{cases}"


class _Text(_Shared, StrPrinter):
    """On one line, and close to what the grammar reads."""

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        base, exponent = power.args
        if exponent.is_Rational and exponent < 0:
            return "1/" + self.parenthesize(
                sp.Pow(base, -exponent, evaluate=False) if exponent != -1 else base, PRECEDENCE["Mul"]
            )
        if exponent == sp.S.Half:
            return "√" + self.parenthesize(base, PRECEDENCE["Pow"])
        raised = self._print(exponent)
        base = self.parenthesize(base, PRECEDENCE["Pow"])
        return (
            self.writer.power(base, raised)
            if exponent.is_Integer
            else base + "^" + self.parenthesize(exponent, PRECEDENCE["Pow"])
        )

    def _print_exp(self, power: Any) -> str:
        return f"exp({self._print(power.args[0])})"

    def _print_Mul(self, product: Any) -> str:
        return super()._print_Mul(product).replace("*", self.writer.times)

    def _print_MatMul(self, product: Any) -> str:
        return self.writer.times.join(self.parenthesize(part, PRECEDENCE["Mul"]) for part in product.args)

    def _print_Determinant(self, determinant: Any) -> str:
        return "det " + self.parenthesize(determinant.arg, PRECEDENCE["Mul"])

    def _print_ImaginaryUnit(self, _constant: Any) -> str:
        return "i"

    def _print_Function(self, call: Any) -> str:
        name = call.func.__name__
        return f"{_TEXT_NAMES.get(name, name)}({self.stringify(call.args, ', ')})"

    _print_Max = _print_Min = _print_Function

    def _print_Abs(self, value: Any) -> str:
        return f"|{self._print(value.args[0])}|"

    def _print_factorial(self, value: Any) -> str:
        return self.parenthesize(value.args[0], PRECEDENCE["Func"]) + "!"

    def _print_Relational(self, relation: Any) -> str:
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _print_And(self, conditions: Any) -> str:
        return " ∧ ".join(
            f"({self._print(part)})" if isinstance(part, sp.Or) else self._print(part)
            for part in conditions.args
        )

    def _print_Or(self, conditions: Any) -> str:
        return " ∨ ".join(map(self._print, conditions.args))

    def _print_Piecewise(self, pieces: Any) -> str:
        otherwise = self.writer.notation("#", [_OTHERWISE])
        return (
            "{"
            + "; ".join(
                f"{self._print(value)}, {otherwise if when == sp.true else self._print(when)}"
                for value, when in pieces.args
            )
            + "}"
        )

    def _print_Derivative(self, derivative: Any) -> str:
        d = "∂" if _is_partial(derivative) else "d"
        orders = "".join(f"{d}/{d}{self._print(x)} " for x in derivative.variables)
        return f"{orders}({self._print(derivative.expr)})"

    def _print_Integral(self, integral: Any) -> str:
        ends = (self.stringify(limit[1:], ", ") for limit in integral.limits[::-1])
        signs = "".join(f"∫[{pair}]" if pair else "∫" for pair in ends)
        steps = " ".join(f"d{self._print(x)}" for x in integral.variables)
        return f"{signs} {self.parenthesize(integral.function, PRECEDENCE['Add'])} {steps}"

    def _print_Pi(self, _constant: Any) -> str:
        return "π"

    def _print_Exp1(self, _constant: Any) -> str:
        return "e"

    def _print_Infinity(self, _constant: Any) -> str:
        return "∞"

    def _print_NegativeInfinity(self, _constant: Any) -> str:
        return "-∞"


@dataclass(frozen=True)
class Formula(Expression):
    """Any SymPy expression or condition. One with no symbols has a value, and can stand in an `Equation`."""

    expression: Any

    @property
    def binding(self) -> int:  # type: ignore[override]
        rank = precedence(self.expression)
        for kind, most in (Sum, "Add"), (Product, "Mul"), (Power, "Pow"):
            if rank <= PRECEDENCE[most]:
                return kind.binding
        return Expression.binding

    def evaluate(self, digits: int | None) -> Any:
        if getattr(self.expression, "is_Matrix", False):
            rows = self.expression.doit().tolist()
            return np.array(
                [[Formula(entry).evaluate(digits) for entry in row] for row in rows], dtype=object
            )
        return Decimal(str(sp.N(self.expression, 30)).replace("oo", "Infinity"))

    def write(self, writer: Writer, digits: int) -> str:
        printer = (
            _Latex(writer, ln_notation=True, inv_trig_style="full")
            if writer.stacks_fractions
            else _Text(writer)
        )

        has_sign = isinstance(self.expression, sp.Basic) and self.expression.has(sp.sign)
        return printer.doprint(
            self.expression.replace(lambda part: part.is_Mul, _with_cube_root)
            if has_sign
            else self.expression
        )


def _with_cube_root(product: Any) -> Any:
    if (u := under_cube_root(product)) is None:
        return product
    return product / sp.sign(u) / sp.cbrt(abs(u)) * sp.cbrt(u)


def _numbers(side: Any, point: Sequence[tuple[Any, Any]]) -> list[Any]:
    """One number, or a matrix's shape and entries."""
    value = side.subs(point)
    if value.is_Matrix or value.has(sp.MatrixExpr):
        value = value.doit()
    if not value.is_Matrix:
        return [sp.N(value, 15)]
    return [sp.Integer(value.rows), *(sp.N(entry, 15) for entry in value.as_explicit())]


def _close(first: list[Any], second: list[Any]) -> bool:
    if len(first) != len(second) or not all(value.is_finite for value in first + second):
        return False
    if len(first) > 1 and first[0] != second[0]:
        return False
    size = max(map(abs, first[len(first) > 1 :] + second[len(first) > 1 :]))
    return all(abs(a - b) <= 1e-7 * size + 1e-100 for a, b in zip(first, second, strict=True))


class Rewriting:
    """``name = first = second = …``, where the sides are SymPy expressions that should all be equal.

    ``at`` gives the values at which to compare them, as many for each symbol; the default lies in (0, 1).
    """

    def __init__(
        self, name: Expression | None, *sides: Any, at: Mapping[Any, Sequence[Any]] | None = None
    ) -> None:
        self.name, self.sides, self.at = (
            name,
            [sp.sympify(side, strict=True) for side in sides],
            dict(at or {}),
        )

    def holds(self) -> bool:
        sides = [
            side.replace(lambda part: isinstance(part, sp.Derivative), lambda part: part.doit())
            for side in self.sides
        ]
        symbols = sorted(set().union(*(side.free_symbols for side in sides)), key=str)
        compared = False
        for i in range(min(map(len, self.at.values()), default=3 if symbols else 1)):
            values = [
                self.at[x][i] if x in self.at else _POINTS[(i + j) % len(_POINTS)]
                for j, x in enumerate(symbols)
            ]
            point = [
                (x, value if isinstance(value, sp.Basic) else sp.Rational(str(value)))
                for x, value in zip(symbols, values, strict=True)
            ]
            first, *others = (_numbers(side, point) for side in sides)
            if not any(all(value.is_finite for value in side) for side in (first, *others)):
                continue
            if not all(_close(first, value) for value in others):
                return False
            compared = True
        return compared

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        sides = [*filter(None, [self.name]), *map(Formula, self.sides)]
        written = list(dict.fromkeys(side.write(writer, DIGITS) for side in sides))
        return [("=" if place else "", side) for place, side in enumerate(written)]
