"""Mathematics as people type it, read into SymPy. Nothing in the text is ever run."""

import operator
import re
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from functools import cache
from numbers import Real
from typing import Any

import sympy as sp
from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.exceptions import VisitError
from lark.lexer import Lexer

from chalkwork.errors import InputError, LimitError
from chalkwork.io.exact import as_fraction
from chalkwork.language import _
from chalkwork.symbolic import vocabulary
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.domains import fenced
from chalkwork.symbolic.tokens import tokens, unreadable
from chalkwork.symbolic.vocabulary import CONSTANTS, FUNCTIONS, GREEK, INVERSES, LOG_WITH_BASE

MOST_CHARACTERS = 2000
MOST_DEPTH = 40

# A function without brackets takes the numbers and names after it: sin 2x cos x is sin(2x)·cos(x).
_GRAMMAR = """
start: item (_COMMA item)*
?item: either | either _IF either _ELSE item -> choice
?either: both | both (_OR both)+
?both: negation | negation (_AND negation)+
?negation: comparison | _NOT negation -> negated
?comparison: sum | sum (RELATION sum)+
?sum: term | term ((PLUS | MINUS) term)+
?term: signed | term _TIMES signed -> times | term factor -> times
    | term _OVER signed -> over | term _MOD signed -> modulo
?signed: factor | (PLUS | MINUS) signed -> sign
?factor: raised{atom} | bare
?raised{base}: postfix{base} | postfix{base} _POWER signed -> power
?postfix{base}: base | postfix{base} _BANG -> factorial | postfix{base} _DEGREE -> degrees
?atom: simple | _OPEN item _CLOSE | head _OPEN item (_COMMA item)* _CLOSE -> call
?simple: NUMBER -> number | NAME -> name | _LEFT_BAR sum _RIGHT_BAR -> absolute
?bare: head argument -> call
?argument: run | bare | MINUS argument -> sign
?run: raised{simple} | run raised{simple} -> times
head: FUNCTION | FUNCTION _POWER order | FUNCTION _POWER _OPEN order _CLOSE
?order: NUMBER -> number | MINUS order -> sign
%declare NUMBER NAME FUNCTION RELATION PLUS MINUS _TIMES _OVER _MOD _POWER _BANG _COMMA _OPEN _CLOSE
%declare _DEGREE _LEFT_BAR _RIGHT_BAR _AND _OR _NOT _IF _ELSE
"""
_GREEK_NAMES = {letter: name for name, letter in GREEK.items()}
_RELATIONS = {"=": sp.Eq, "==": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}


class _Tokens(Lexer):
    def __init__(self, _configuration: Any) -> None:
        pass

    def lex(self, given: Any) -> Iterator[Token]:  # type: ignore[override]
        return iter(given)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer=_Tokens)


def variable(name: str) -> Any:
    """The symbol that a typed name stands for."""
    return sp.Symbol(re.sub(r"^(\w+?)_([0-9]+)$", r"\1\2", name), real=True)


def in_order(symbols: Iterable[Any]) -> list[Any]:
    """By name, with x2 before x10."""
    return sorted(symbols, key=lambda x: re.sub("[0-9]+", lambda digits: digits[0].zfill(9), x.name))


def _values(*operands: Any) -> tuple[Any, ...]:
    if not all(isinstance(operand, sp.Expr) for operand in operands):
        raise InputError(_("A condition such as x > 1 cannot be used as a number."))
    return operands


def _conditions(*operands: Any) -> tuple[Any, ...]:
    if any(isinstance(operand, sp.Expr) for operand in operands):
        raise InputError(_("“and”, “or”, “not” and “if” need conditions, such as x > 1."))
    return operands


@v_args(inline=True)
class _Builder(Transformer):
    def __init__(self, declared: Collection[str]) -> None:
        super().__init__()
        self.declared = declared
        self.parts: list[Any] = []  # those that may have no value somewhere

    def _noted(self, part: Any) -> Any:
        self.parts.append(part)
        return part

    def start(self, *items: Any) -> list[Any]:
        return list(items)

    def number(self, digits: str) -> Any:
        if len(exponent := digits.lower().partition("e")[2]) > 4 or abs(int(exponent or 0)) > 999:
            raise vocabulary.too_large()
        return sp.Integer(int(digits)) if digits.isdigit() else sp.Rational(Fraction(str(digits)))

    def name(self, word: str) -> Any:
        return CONSTANTS[word] if word in CONSTANTS and word not in self.declared else variable(str(word))

    def sign(self, sign: str, value: Any) -> Any:
        return _values(value)[0] if sign == "+" else _values(value)[0] * -1

    def sum(self, first: Any, *rest: Any) -> Any:
        return sp.Add(*_values(first), *map(self.sign, rest[::2], rest[1::2]))

    def times(self, *pair: Any) -> Any:
        return operator.mul(*_values(*pair))

    def over(self, *pair: Any) -> Any:
        self._noted(1 / _values(*pair)[1])
        return operator.truediv(*pair)

    def modulo(self, *pair: Any) -> Any:
        return sp.Mod(*_values(*pair))

    def power(self, *pair: Any) -> Any:
        return self._noted(vocabulary.power(*_values(*pair)))

    def factorial(self, value: Any) -> Any:
        return vocabulary.factorial(*_values(value))

    def degrees(self, value: Any) -> Any:
        return _values(value)[0] * sp.pi / 180

    def absolute(self, value: Any) -> Any:
        return sp.Abs(*_values(value))

    def head(self, name: str, order: Any = sp.S.One) -> tuple[str, Any]:
        return name if LOG_WITH_BASE.fullmatch(name) else name.lower(), order

    def call(self, head: tuple[str, Any], *arguments: Any) -> Any:
        name, order = head
        if name not in FUNCTIONS and (found := LOG_WITH_BASE.fullmatch(name)):
            base = self.number(found[1]) if found[1].isdigit() else self.name(found[1])
            name, arguments = "log", (*arguments, base)
        function, counts = FUNCTIONS[name]
        if len(arguments) not in counts:
            raise InputError(_("{name} cannot take {count} arguments.", name=name, count=len(arguments)))
        if order == -1 and name in INVERSES:
            return self._noted(INVERSES[name](*_values(*arguments)))
        value = self._noted(function(*_values(*arguments)))
        return value if order == 1 else self.power(value, order)

    def comparison(self, *chain: Any) -> Any:
        sides = _values(*chain[::2])
        return sp.And(*(_RELATIONS[sign](*sides[i : i + 2]) for i, sign in enumerate(chain[1::2])))

    def either(self, *conditions: Any) -> Any:
        return sp.Or(*_conditions(*conditions))

    def both(self, *conditions: Any) -> Any:
        return sp.And(*_conditions(*conditions))

    def negated(self, condition: Any) -> Any:
        return sp.Not(*_conditions(condition))

    def choice(self, value: Any, condition: Any, otherwise: Any) -> Any:
        _values(value, otherwise)
        return sp.Piecewise((value, *_conditions(condition)), (otherwise, True))


def _depth(tree: Any) -> int:
    depths: dict[int, int] = {}
    for node in tree.iter_subtrees():
        chained = node.data in ("times", "over")  # SymPy makes a long product flat.
        depths[id(node)] = max((depths.get(id(child), 0) for child in node.children), default=0) + (
            not chained
        )
    return depths[id(tree)]


def _built(tree: Any, declared: Collection[str], domain: bool) -> list[Any]:
    try:
        for node in tree.iter_subtrees() if domain else ():
            if node.data in ("choice", "start"):  # From the inside out, each piece with its own domain.
                builders = [_Builder(declared) for _child in node.children]
                node.children = [
                    fenced(builder.transform(child), builder.parts)
                    for builder, child in zip(builders, node.children, strict=True)
                ]
        return _Builder(declared).transform(tree)
    except VisitError as error:
        raise error.orig_exc from None


def _is_unreal(item: Any) -> bool:
    return item.has(sp.zoo, sp.nan, sp.I, sp.AccumBounds) or any(
        call.args[0].is_Rational and call.is_extended_real is False for call in item.atoms(sp.Function)
    )


def parse_list(
    text: Any, name: str = "f", *, variables: Collection[str] = (), domain: bool = False
) -> list[Any]:
    """Formulas with commas between them. A word in ``variables`` is one name, whatever else it might be.

    With ``domain``, a formula that cancels keeps the condition for it to have a value: x²/x is x where x ≠ 0.
    """
    if isinstance(text, list | tuple):
        return [parse(item, name, variables=variables, domain=domain) for item in text]
    if isinstance(text, sp.Basic):
        return [text.xreplace({x: variable(x.name) for x in text.free_symbols if x.is_real is None})]
    if isinstance(text, Real) and not isinstance(text, bool):
        return [
            sp.Rational(as_fraction(text, name))
            if abs(text) != float("inf")
            else sp.oo * (1 if float(text) > 0 else -1)
        ]
    if not isinstance(text, str) or not text.strip():
        raise InputError(_("{name} must be a formula, such as x^2 + 1.", name=name))
    if len(text) > MOST_CHARACTERS:
        raise LimitError(
            _("{name} is longer than {most} characters, the limit.", name=name, most=MOST_CHARACTERS)
        )
    declared = {_GREEK_NAMES.get(word, word) for word in variables}
    try:
        tree = _parser().parse(list(tokens(text, declared)))
    except UnexpectedInput as error:
        token: Any = getattr(error, "token", None)
        if token.type == "$END":
            raise unreadable(
                text, len(text), _("the formula stops short, or a bracket is not closed")
            ) from None
        raise unreadable(text, token.start_pos, _("this cannot come here")) from None
    if _depth(tree) > MOST_DEPTH:
        raise LimitError(_("{name} is nested more than {most} deep, the limit.", name=name, most=MOST_DEPTH))
    items = attempt(lambda: _built(tree, declared, domain))
    if items is None or any(map(_is_unreal, items)):
        raise InputError(
            _(
                "“{text}” has no real value that can be worked out: look for a division by 0, or a root of "
                "a negative.",
                text=text[:80],
            )
        )
    if any(
        max(abs(n.p), n.q).bit_length() > 3.33 * vocabulary.MOST_DIGITS
        for item in items
        for n in item.atoms(sp.Rational)
    ):
        raise vocabulary.too_large()
    return items


def parse(text: Any, name: str = "f", *, variables: Collection[str] = (), domain: bool = False) -> Any:
    """One expression or condition, in real symbols. A condition between plain numbers is true or false."""
    items = parse_list(text, name, variables=variables, domain=domain)
    if len(items) != 1:
        raise InputError(
            _("{name} must be one formula, with a point and not a comma in a decimal.", name=name)
        )
    return items[0]


def parse_expression(text: Any, name: str = "f", *, variables: Collection[str] = ()) -> Any:
    if not isinstance(expression := parse(text, name, variables=variables), sp.Expr):
        raise InputError(_("{name} must be a formula with no = or <, such as x^2 + 1.", name=name))
    return expression
