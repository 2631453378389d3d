"""Reading a problem's function, variables and point, and the time limit on the whole of it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import sympy as sp

from chalkwork.calculus.values import trial_points, value_at
from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.domains import is_nowhere_real
from chalkwork.symbolic.formulas import Formula
from chalkwork.symbolic.grammar import in_order, parse_expression, parse_list
from chalkwork.symbolic.matrices import parse_vector
from chalkwork.working.expressions import DIGITS
from chalkwork.working.writers import TextWriter

P = ParamSpec("P")
R = TypeVar("R")

MOST_SECONDS = 15
MOST_VARIABLES = 12
_DEFINED = re.compile(r"\s*([A-Za-z])(?:[(（]((?!\d)[\w\s,，]+)[)）])?\s*[=＝]")


def in_time(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def limited(*arguments: P.args, **options: P.kwargs) -> R:
        if (result := attempt(lambda: function(*arguments, **options), MOST_SECONDS, strict=True)) is None:
            raise LimitError(
                _(
                    "Could not solve this: SymPy gave up, or passed the limit of {most} seconds. Try a "
                    "shorter formula or a lower order.",
                    most=MOST_SECONDS,
                )
            )
        return result

    return limited


def written(expression: Any) -> str:
    """For an error, or a picture's label."""
    return Formula(expression).write(TextWriter("en"), DIGITS)


def _names(variables: Any) -> list[str]:
    if variables is None:
        return []
    is_list = isinstance(variables, list | tuple)
    return list(map(str, variables)) if is_list else re.findall(r"[^\s,，、]+", str(variables))


def _symbols(names: Sequence[str]) -> list[Any]:
    symbols = [parse_expression(name, "variable", variables=names) for name in names]
    if not all(symbol.is_Symbol for symbol in symbols) or len(set(symbols)) < len(symbols):
        raise InputError(_("Each variable must be a different name, such as x, not “{names}”.", names=names))
    return symbols


def one_variable(f: Any, variable: Any, *, letters: bool = True) -> tuple[Any, Any]:
    """The formula and its variable: the one given, or the only one, or x. Other ``letters`` are constants."""
    formulas, names = _formulas(f, _names(variable))
    expression = parse_expression(formulas)
    found = _symbols(names) or in_order(expression.free_symbols) or _symbols(["x"])
    chosen = [x for x in found if len(found) == 1 or (x.name == "x" and not names)]
    if not chosen:
        raise InputError(_("Say which one of {names} is the variable.", names=list(map(written, found))))
    if not letters:
        need_numbers([expression], chosen)
    return expression, chosen[0]


def _formulas(f: Any, names: list[str]) -> tuple[list[Any], list[str]]:
    """With their domains. They may follow ``y =``, or ``f(t) =``, which names the variables."""
    head = _DEFINED.match(f) if isinstance(f, str) else None
    arguments = _names(head[2]) if head else []
    read = parse_list(f[head.end() :] if head else f, variables=[*names, *arguments], domain=True)
    formulas = list(map(parse_expression, read))
    if head and head[1] in {x.name for x in sp.Tuple(*formulas).free_symbols}:
        parse_expression(f)  # It is an equation, which this refuses.
    if any(part.is_infinite for part in sp.Tuple(*formulas).atoms()):
        raise InputError(_("f cannot have infinity in it."))
    if any(map(_has_no_values, formulas)):
        raise InputError(_("f has no real values at all: look for a root or a logarithm of a negative."))
    return formulas, names or arguments


def _has_no_values(formula: Any) -> bool:
    if any(value_at(formula, point, 15) is not None for point in trial_points([formula])):
        return False
    return bool(attempt(lambda: is_nowhere_real(formula), 1))


def need_numbers(expressions: Sequence[Any], variables: Sequence[Any]) -> None:
    if others := in_order(set().union(*(item.free_symbols for item in expressions)) - set(variables)):
        raise InputError(_("This needs a number in place of {names}.", names=list(map(written, others))))


def place(at: Any, x: Any, name: str = "at", *, infinite: bool = False) -> Any:
    """One value of x, typed as ``2`` or ``x = 2``."""
    value = parse_expression(_assigned(at).get(x.name, at) if isinstance(at, str) else at, name)
    endless = value.has(sp.oo, -sp.oo) and not (infinite and value in (sp.oo, -sp.oo))
    if value.has(x) or endless or (value.is_number and not value.is_extended_real):
        raise InputError(_("{name} must be a real number, not {value}.", name=name, value=written(value)))
    return value


def _assigned(at: Any) -> dict[str, Any]:
    """A point that names its variables, or else nothing."""
    if isinstance(at, str) and re.search("[=＝]", at):
        pairs = [re.split("[=＝]", part, maxsplit=1) for part in re.split("[,，;]", at)]
        at = dict(pairs) if all(len(pair) == 2 for pair in pairs) else {}
    if not isinstance(at, Mapping):
        return {}
    names = [symbol.name for symbol in _symbols([str(name).strip() for name in at])]
    return dict(zip(names, at.values(), strict=True))


def several_variables(f: Any, variables: Any, at: Any) -> tuple[list[Any], list[Any], dict[Any, Any] | None]:
    """The formulas, their variables (as given, or as ``at`` names them, or else by name) and the point."""
    named = _assigned(at)
    texts = f.replace(";", ",") if isinstance(f, str) else list(f) if isinstance(f, sp.MatrixBase) else f
    expressions, names = _formulas(texts, _names(variables) or list(named))
    symbols = _symbols(names) or in_order(set().union(*(e.free_symbols for e in expressions)))
    symbols = symbols or _symbols(["x"])
    if max(len(symbols), len(expressions)) > MOST_VARIABLES or not expressions:
        raise LimitError(_("Give from 1 to {most} formulas and variables.", most=MOST_VARIABLES))
    if at is None:
        return expressions, symbols, None
    values = [named[x.name] for x in symbols if x.name in named] if named else at
    return expressions, symbols, dict(zip(symbols, coordinates(values, symbols, "at"), strict=True))


def one_function(f: Any, variables: Any, at: Any) -> tuple[Any, list[Any], dict[Any, Any] | None]:
    expressions, symbols, point = several_variables(f, variables, at)
    return parse_expression(expressions), symbols, point


def coordinates(values: Any, symbols: Sequence[Any], name: str) -> list[Any]:
    """A lone 0 is the origin."""
    vector = list(parse_vector(values, name))
    vector *= len(symbols) if vector == [0] else 1
    if len(vector) != len(symbols) or any(value.has(*symbols) for value in vector):
        raise InputError(
            _(
                "{name} must give one number for each of {names}.",
                name=name,
                names=list(map(written, symbols)),
            )
        )
    return [place(value, symbols[0], name) for value in vector]
