"""A typed formula or condition, worked out exactly on every outcome of a space."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy as sp

from chalkwork.errors import InputError, LimitError
from chalkwork.io.exact import spelled_fraction
from chalkwork.language import _
from chalkwork.probability.chances import meant
from chalkwork.probability.decimals import are_short, on_decimals, snapped
from chalkwork.probability.outcomes import Levels, Outcomes, as_values, grouped, is_numeric
from chalkwork.symbolic.deadline import attempt
from chalkwork.symbolic.grammar import parse_list, variable
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.cells import first_few

_FOLDS = {sp.Add: np.add, sp.Mul: np.multiply, sp.And: np.logical_and, sp.Or: np.logical_or}
_RELATIONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_RELATIONS |= {">": operator.gt, ">=": operator.ge}
# For doubles, and for exact numbers. Each gives NaN, the one value that differs from itself, where undefined.
_FUNCTIONS: dict[Any, tuple[Any, Any]] = {
    sp.Mod: (np.mod, lambda a, b: a % b if b else math.nan),
    sp.Abs: (np.abs, abs),
    sp.Max: (np.maximum, lambda a, b: max(a, b) if a == a and b == b else math.nan),
    sp.Min: (np.minimum, lambda a, b: min(a, b) if a == a and b == b else math.nan),
    sp.floor: (np.floor, lambda a: a // 1),
    sp.ceiling: (np.ceil, lambda a: -(-a // 1)),
    sp.Pow: (np.power, lambda a, n: a**n if n >= 0 else Fraction(1) / a**-n if a else math.nan),
    operator.truediv: (np.divide, lambda a, b: Fraction(1) * a / b if b else math.nan),
}
_MOST_SYMBOLIC, _LARGEST_POWER, _LARGEST_DENOMINATOR = 2000, 1000, 10**6


def read_formulas(text: Any, columns: Mapping[str, Levels], name: str) -> tuple[list[Any], dict]:
    """The formulas, and what each symbol in them stands for: a column, or one of the values in text."""
    words = {
        str(value): value
        for cells, _places in columns.values()
        if cells.dtype == object
        for value in dict.fromkeys(cells.tolist())
        if isinstance(value, str | bool) and str(value).strip() and spelled_fraction(str(value)) is None
    }
    meanings = {name.swapcase(): column for name, column in columns.items() if len(name) == 1}  # X for x
    meanings |= {word: Levels(np.array([value], object)) for word, value in words.items()} | dict(columns)
    # The grammar's names are single words, so one such as “body mass” has a stand-in while it is read.
    stand_ins = {}
    if isinstance(text, str):
        present = sorted((word for word in meanings if word in text), key=len, reverse=True)
        stand_ins = {
            word: f"name{i}" for i, word in enumerate(present) if not re.fullmatch("[A-Za-z]+[0-9]*", word)
        }
        if present:
            known = f"""(["']?)(?<![A-Za-z0-9_])({"|".join(map(re.escape, present))})(?![A-Za-z0-9_])\\1"""
            text = re.sub(known, lambda at: f" {stand_ins[at[2]]} " if at[2] in stand_ins else at[2], text)
    real_names = {variable(other): sp.Symbol(word, real=True) for word, other in stand_ins.items()}
    formulas = parse_list(text, name, variables={*meanings, *stand_ins.values()})
    formulas = [formula.xreplace(real_names) for formula in formulas]
    symbols = set().union(*(formula.free_symbols for formula in formulas))
    if strangers := sorted(x.name for x in symbols if x.name not in meanings):
        raise InputError(
            _(
                "{name} mentions {strangers}, but the variables and their values in words are: {known}.",
                name=name,
                strangers=strangers,
                known=first_few([*columns, *words]),
            )
        )
    return formulas, {x: meanings[x.name] for x in symbols}


def too_long() -> LimitError:
    return LimitError(
        _("The formula could not be worked out on every outcome: make it or the space smaller.")
    )


def evaluate(formula: Any, meanings: Mapping[Any, Levels], space: Outcomes) -> np.ndarray:
    """NaN where a formula has no value. A comparison with such a value is false."""
    columns = {x: _as_meant(cells) if space.floats else cells for x, (cells, _places) in meanings.items()}
    in_words = {x for x, column in columns.items() if not is_numeric(column)}
    for node in sp.preorder_traversal(formula) if in_words else ():
        if not isinstance(node, sp.Eq | sp.Ne) and (wrong := in_words.intersection(node.args)):
            raise InputError(
                _("“{name}” is in words, so it can only be compared with = or !=.", name=wrong.pop().name)
            )
    for x in in_words:
        # The label "2" equals the typed 2; and beside labels, y is the label even if a column is called y.
        cells = {
            cell: cell if (n := spelled_fraction(str(cell))) is None else n
            for cell in set(columns[x].tolist())
        }
        for other in [one for one in meanings if one.name in cells and one not in in_words]:
            columns[label := sp.Dummy(real=True)] = np.array([other.name], dtype=object)
            tests = (test for test in formula.atoms(sp.Eq, sp.Ne) if set(test.args) == {x, other})
            formula = formula.xreplace({test: test.func(x, label) for test in tests})
        if any(cell != value for cell, value in cells.items()):
            columns[x] = np.fromiter(map(cells.__getitem__, columns[x]), object, len(columns[x]))
    places = {x: levels.places for x, levels in meanings.items() if len(levels.cells) > 1}
    if len(places) > 1:  # A formula of one column is worked out once for each of its levels.
        columns |= {x: columns[x][places.pop(x)] for x in list(places)}
    with np.errstate(all="ignore"):
        values = attempt(lambda: _value(formula, columns), 20)
    if values is None:
        raise too_long()
    return np.full(len(space), values) if len(values) == 1 else values[*places.values()]


def _as_meant(cells: np.ndarray) -> np.ndarray:
    """Floats without their rounding: the fourth of np.arange(0, 1, 0.1) is 0.3, and no more."""
    if cells.dtype != object:
        return snapped(cells) if _is_double(cells) and are_short(cells) else cells
    are_long = (type(cell) is Fraction and abs(cell.numerator) > 10**9 for cell in cells)
    cells, places = cells.copy(), np.flatnonzero(list(are_long))
    cells[places] = [meant(float(cell), "formula") for cell in cells[places]]
    return cells


def _value(node: Any, columns: Mapping[Any, np.ndarray]) -> np.ndarray:
    if node.is_Symbol:
        return columns[node]
    if node.is_Rational:
        return as_values([Fraction(node.p, node.q)], "formula")
    if node in (sp.true, sp.false):
        return np.array([bool(node)])
    if isinstance(node, sp.Piecewise):
        values, conditions = ([_value(pair[side], columns) for pair in node.args] for side in (0, 1))
        in_doubles = any(map(_is_double, values))
        return np.select(
            conditions, [_to_doubles(v) if in_doubles else v.astype(object) for v in values], math.nan
        )
    if isinstance(node, sp.ITE):
        return np.where(*(_value(part, columns) for part in node.args))
    function, arguments = _operation(node)
    is_tame = not node.is_Pow or (node.exp.is_Integer and abs(node.exp) <= _LARGEST_POWER)
    if not (function in _FOLDS or node.is_Relational or node.is_Not or (function in _FUNCTIONS and is_tame)):
        return _by_sympy(node, columns)
    parts = [_value(part, columns) for part in arguments]
    if node.is_Not:
        return ~parts[0]
    if in_doubles := any(map(_is_double, parts)):
        parts = [_to_doubles(part) if is_numeric(part) else part for part in parts]
    if node.is_Relational:
        left, right = parts
        holds = _RELATIONS[node.rel_op](left, right)  # NaN fails every test but one.
        return holds & (left == left) & (right == right) if node.rel_op == "!=" else holds
    if in_doubles:
        return _on_doubles(function, parts, node, columns)
    if function in _FOLDS:
        if math.prod(int(abs(part).max()) + 2 for part in parts if part.dtype.kind == "i") > 2**62:
            parts = [part.astype(object) for part in parts]  # Python's integers do not overflow.
        return reduce(_FOLDS[function], parts)
    rough, exact = _FUNCTIONS[function]
    each = np.frompyfunc(exact, rough.nin, 1)
    return each(*parts) if rough.nin == 1 else reduce(each, parts)


def _is_double(values: np.ndarray) -> bool:
    return values.dtype.kind == "f"


def _to_doubles(values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(float, copy=False)
    except OverflowError:  # As for 200!, which is still more than any double.
        return np.array([math.inf if v > 1e308 else -math.inf if v < -1e308 else v for v in values], float)


def _is_typed(node: Any, columns: Mapping[Any, np.ndarray]) -> bool:
    """Long decimals were computed in doubles, and the same arithmetic gives them again."""
    return all(are_short(columns[x]) for x in node.free_symbols if _is_double(columns[x]))


def _on_doubles(function: Any, parts: list[np.ndarray], node: Any, columns: Mapping) -> np.ndarray:
    each = _FOLDS.get(function) or _FUNCTIONS[function][0]
    if each.nin == 1:
        return each(*parts)
    is_arithmetic = function not in (sp.Max, sp.Min)
    found = reduce(partial(on_decimals, each) if is_arithmetic and _is_typed(node, columns) else each, parts)
    if each is np.divide or each is np.power:
        return _without_poles(found, parts[each is np.divide])
    return found


def _without_poles(found: np.ndarray, argument: np.ndarray) -> np.ndarray:
    """1/0 and ln 0 have no value, whereas an overflow stands for a great one."""
    return found if argument.all() else np.where(np.isinf(found) & (argument == 0), math.nan, found)


def _operation(node: Any) -> tuple[Any, Sequence[Any]]:
    """SymPy holds a / b as a · b⁻¹, and (a + b) / 3 as a/3 + b/3. In doubles, both would break ties."""
    if node.is_Add and 1 < (under := node.primitive()[0].q) <= _LARGEST_DENOMINATOR:
        return operator.truediv, (under * node, sp.Integer(under))
    if node.is_Mul and (parts := sp.fraction(node, exact=True))[1] != 1:
        return operator.truediv, parts
    return node.func, node.args


def _by_sympy(node: Any, columns: Mapping[Any, np.ndarray]) -> np.ndarray:
    """Other functions are exact where their value is rational, so that sin(πx) is 0 and not 1e-16."""
    symbols = list(node.free_symbols)
    arrays = np.broadcast_arrays(*(columns[x] for x in symbols))
    if any(map(_is_double, arrays)):
        return _roughly(node, symbols, arrays)
    groups, members = grouped(arrays or [np.zeros(1, dtype=int)])
    # A power with a vast exponent would be multiplied out in one call, which no deadline can stop.
    inner = [
        *(power.exp for power in node.atoms(sp.Pow)),
        *(a for f in node.atoms(sp.Function) for a in f.args),
    ]
    if len(members) > _MOST_SYMBOLIC or any(
        (abs(as_function(part, symbols)(*arrays)) > 10 * _LARGEST_POWER).any()
        for part in inner
        if isinstance(part, sp.Expr)
    ):
        return _roughly(node, symbols, arrays)
    exact = [
        node.xreplace({x: sp.Rational(array[row] * 1) for x, array in zip(symbols, arrays, strict=True)})
        for row in members
    ]
    if any(value.is_real and not value.is_Rational for value in exact):
        return np.array([float(value) if value.is_real else math.nan for value in exact])[groups]
    values = [Fraction(value.p, value.q) if value.is_Rational else math.nan for value in exact]
    return np.array(values, dtype=object)[groups]


def _roughly(node: Any, symbols: list[Any], arrays: Sequence[np.ndarray]) -> np.ndarray:
    """A function in doubles, of arguments that are worked out as any formula is."""
    if not (node.is_Function or node.is_Pow) or not all(isinstance(part, sp.Expr) for part in node.args):
        return np.atleast_1d(as_function(node, symbols)(*arrays))
    columns = {x: array.astype(float, copy=False) for x, array in zip(symbols, arrays, strict=True)}
    parts = [_to_doubles(_value(part, columns)) for part in node.args]
    if node.func is sp.binomial:  # SymPy's code divides factorials, which overflow from 171.
        from scipy.special import binom

        return binom(*parts)
    slots = [sp.Dummy(real=True) for _part in parts]
    found = _without_poles(as_function(node.func(*slots), slots)(*parts), parts[0])
    if not _is_typed(node, columns):
        return found
    is_wave = node.func in (sp.sin, sp.cos, sp.tan) and node.has(sp.pi)  # It has its angle's rounding.
    found = snapped(found, abs(parts[0]) if is_wave else 0.0)
    return np.where(abs(found * parts[0]) > 2**50, math.nan, found) if is_wave else found
