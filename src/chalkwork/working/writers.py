"""The two ways that mathematics is written: Unicode for a terminal, and LaTeX for everything else."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

from chalkwork.language import Message


def visible(text: Any) -> str:
    """Text on one line, with each control character spelt out so that it cannot act."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_SCRIPT = re.compile(r"([_^])\{([^}]*)\}")


class Writer(ABC):
    minus: str
    times: str
    stacks_fractions: bool

    def __init__(self, lang: str) -> None:
        self.lang = lang

    def _words(self, name: Any) -> str:
        return visible(name.render(self.lang) if isinstance(name, Message) else name)

    @abstractmethod
    def notation(self, template: str, names: Sequence[Any]) -> str: ...

    @abstractmethod
    def number(self, mantissa: str, exponent: int) -> str: ...

    @abstractmethod
    def brackets(self, inner: str) -> str: ...

    @abstractmethod
    def power(self, base: str, power: str) -> str: ...

    @abstractmethod
    def call(self, function: str, arguments: Sequence[str]) -> str: ...

    @abstractmethod
    def matrix(self, rows: Sequence[Sequence[str]], bar: int | None = None) -> str:
        """``bar`` is the number of columns before the line in an augmented matrix."""


class TextWriter(Writer):
    # A plain hyphen, so that a number copied from the terminal is still a number.
    minus, times, stacks_fractions = "-", "·", False
    _SMALL = {  # noqa: RUF012
        "_": dict(zip("0123456789+-()aehijklmnoprstx", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜₓ", strict=True)),
        "^": dict(zip("0123456789+-()Tns*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵀⁿˢ*", strict=True)),
    }

    def _script(self, mark: str, inner: str) -> str:
        if set(inner) <= self._SMALL[mark].keys():
            return "".join(self._SMALL[mark][character] for character in inner)
        return f"[{inner}]" if mark == "_" else f"^{inner}" if len(inner) == 1 else f"^({inner})"

    def notation(self, template: str, names: Sequence[Any]) -> str:
        words = iter([self._words(name) for name in names])

        def fill(found: re.Match[str]) -> str:
            if found[0] == "#":
                return next(words)
            inner = re.sub("#", lambda _slot: next(words), found[2])
            # Only some letters have a small form, so names that stand together would look unlike.
            is_word = found[0] == "_{#}" and len(inner) > 1 and not inner.isdigit()
            return f"[{inner}]" if is_word else self._script(found[1], inner)

        return re.sub(_SCRIPT.pattern + "|#", fill, template.replace("−", "-"))

    def number(self, mantissa: str, exponent: int) -> str:
        return f"{mantissa}e{exponent}" if exponent else mantissa

    def brackets(self, inner: str) -> str:
        return f"({inner})"

    def power(self, base: str, power: str) -> str:
        return base + self._script("^", power)

    def call(self, function: str, arguments: Sequence[str]) -> str:
        return f"{function}({', '.join(arguments)})"

    def matrix(self, rows: Sequence[Sequence[str]], bar: int | None = None) -> str:
        halves = ([row[:bar], row[bar:]] if bar else [row] for row in rows)
        return f"[{'; '.join(' | '.join(map(', '.join, row)) for row in halves)}]"


class LatexWriter(Writer):
    """``quote`` turns a user's text into inert mathematics, which each format does in its own way."""

    minus, times, stacks_fractions = "-", r" \cdot ", True
    COMMANDS = {  # noqa: RUF012
        **{"−": "-", "·": r"\cdot ", "∑": r"\sum ", "|": r"\mid ", "…": r"\dots ", "∞": r"\infty ", "′": "'"},
        **{"≈": r"\approx ", "≤": r"\le ", "→": r"\to ", "←": r"\leftarrow ", "ℓ": r"\ell ", " ": r"\,"},
        **{"∏": r"\prod ", "∝": r"\propto ", "⊥": r"\perp ", "×": r"\times ", "≠": r"\ne ", "≥": r"\ge "},
        **{"∼": r"\sim ", "∂": r"\partial ", "↔": r"\leftrightarrow ", "‖": r"\Vert ", "∈": r"\in "},
        **{"∇": r"\nabla ", "∫": r"\int ", "±": r"\pm ", "⇒": r"\Rightarrow ", "°": r"^{\circ}", "″": "''"},
        **{"∩": r"\cap ", "∪": r"\cup ", "∘": r"\circ ", "√": r"\surd "},
    }

    def __init__(self, lang: str, quote: Callable[[str], str]) -> None:
        super().__init__(lang)
        self.quote = quote

    def notation(self, template: str, names: Sequence[Any]) -> str:
        remaining = iter(names)

        def convert(found: re.Match[str]) -> str:
            token = found[0].strip() or " "
            if token == "#":
                name = next(remaining)
                return str(name) if isinstance(name, Integral) else self.quote(self._words(name))
            if len(token) > 1:
                return (
                    rf"\{token} "
                    if token in ("ln", "max", "min", "det", "lim", "cos")
                    else rf"\mathrm{{{token}}}"
                )
            if token in self.COMMANDS:
                return self.COMMANDS[token]
            _greek, case, _letter, name = unicodedata.name(token).lower().replace("lamda", "lambda").split()
            return "\\" + (name.title() if case == "capital" else name) + " "

        return re.sub(r"#|[A-Za-z]{2,}| ?\| ?| |[^\x00-\x7f]", convert, template)

    def number(self, mantissa: str, exponent: int) -> str:
        return rf"{mantissa}{{\times}}10^{{{exponent}}}" if exponent else mantissa

    def brackets(self, inner: str) -> str:
        return rf"\left({inner}\right)" if r"\frac" in inner or r"\begin" in inner else f"({inner})"

    def power(self, base: str, power: str) -> str:
        return f"{{{base}}}^{{{power}}}"

    def call(self, function: str, arguments: Sequence[str]) -> str:
        inner = r",\; ".join(arguments)
        if function == "√":
            return rf"\sqrt{{{inner}}}"
        if function == "C":
            return r"\binom" + "".join(f"{{{argument}}}" for argument in arguments)
        name = "\\" + function if len(function) > 1 and function.isascii() else self.notation(function, ())
        return name + self.brackets(inner)

    def matrix(self, rows: Sequence[Sequence[str]], bar: int | None = None) -> str:
        body = r" \\ ".join(" & ".join(row) for row in rows)
        if not bar:
            return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"
        columns = "c" * bar + "|" + "c" * (len(rows[0]) - bar)
        return rf"\left[\begin{{array}}{{{columns}}}{body}\end{{array}}\right]"
