"""Units of information, and functions that work on numbers and on the working's expressions alike."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_number
from chalkwork.language import Message, _
from chalkwork.working.expressions import Expression, Number, Sum, Symbol, call
from chalkwork.working.writers import Writer

LN2 = math.log(2)
_UNITS = {2: _("bits"), math.e: _("nats"), 10: _("hartleys")}


@dataclass(frozen=True)
class _Logarithm(Expression):
    unit: "Unit"
    argument: Expression

    def evaluate(self, digits: int | None) -> Decimal:
        return self.argument.evaluate(digits).ln() / Decimal(self.unit.base).ln()

    def write(self, writer: Writer, digits: int) -> str:
        return writer.notation(self.unit.log_name, ()) + writer.brackets(self.argument.write(writer, digits))


@dataclass(frozen=True)
class Unit:
    """Sums are worked in bits, in which halves and quarters come out exactly, and converted last."""

    base: float

    @classmethod
    def of(cls, base: Any) -> "Unit":
        number = 2.0 if type(base) is int and base == 2 else math.e if str(base) == "e" else None
        if (number := number or as_number(base, "base")) <= 1:
            raise InputError(_("base must be more than 1, such as 2 for bits or e for nats."))
        return cls(number)

    @property
    def name(self) -> Message:
        return _UNITS.get(self.base) or _("base-{base} digits", base=f"{self.base:g}")

    @property
    def log_name(self) -> str:
        return "ln" if self.base == math.e else f"log_{{{self.base:.6f}".rstrip("0").rstrip(".") + "}"

    def from_bits(self, bits: Any) -> Any:
        return bits / math.log2(self.base) + 0.0  # Adding 0 turns −0 into 0.

    def log(self, x: Any) -> Expression:
        return _Logarithm(self, x if isinstance(x, Expression) else Number(x))

    def from_nats(self, nats: Expression) -> Expression:
        if self.base == math.e:
            return nats
        scale = call("ln", self.base)  # Over it, the fractions in a sum would be too small to read.
        return Number(1) / scale * nats if isinstance(nats, Sum) else nats / scale

    def rule(self, template: str) -> Symbol:
        """Notation in which each ``log`` gets its base."""
        return Symbol(template.replace("log", self.log_name))


def ln(x: Any) -> Any:
    return call("ln", x) if isinstance(x, Expression) else np.log(x)


def ln_gamma(x: Any) -> Any:
    return call("ln Γ", x) if isinstance(x, Expression) else math.lgamma(x)


def digamma(x: Any) -> Any:
    from scipy.special import psi

    return call("ψ", x) if isinstance(x, Expression) else psi(x)
