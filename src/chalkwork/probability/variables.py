"""Events and random variables, which are both maps on a space: to true and false, or to values."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.functions import check_takes
from chalkwork.language import Message, _
from chalkwork.probability.chances import answered, typed_items
from chalkwork.probability.outcomes import Outcomes, as_values, is_numeric
from chalkwork.working.expressions import Expression
from chalkwork.working.writers import TextWriter


class Variable(NamedTuple):
    label: str
    values: np.ndarray
    formula: Expression | None = None  # what typed text was read as

    @property
    def is_event(self) -> bool:
        return self.values.dtype == bool

    def echo(self) -> Message | None:
        read = self.formula.write(TextWriter("en"), 4) if self.formula else self.label
        if read.lower().replace(" ", "") == self.label.lower().replace(" ", ""):
            return None
        return _("“{text}” is read as {formula}.", text=self.label, formula=self.formula)


def spelled(value: Any) -> str:
    """An outcome as plain text."""
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))})"
    is_decimal = isinstance(value, float) or (isinstance(value, Fraction) and 10**6 % value.denominator == 0)
    return f"{float(value):.12g}" if is_decimal else str(value)


def as_variable(space: Outcomes, given: Any, name: str, letter: str) -> Variable:
    """A variable's name, a typed formula, a function, a dict, or a set of outcomes.

    ``letter`` labels one that has no name. None is the space's only variable.
    """
    names = list(space.columns)
    if given is None:
        if len(names) > 1:
            raise InputError(_("Say which variable is meant: {names}, or a formula in them.", names=names))
        given = names[0]
    if isinstance(given, str):
        given = given.strip()
        if given in space.columns:
            return Variable(given, space.columns[given])
        if re.fullmatch(r"\{[^=<>≤≥≠{}()]*\}", given):
            given = typed_items(given, name)
        elif len(names) == 1 and space.only.dtype == object and given in space.levels(names[0]).cells:
            return Variable(given, space.only == given)
    if isinstance(given, str) or hasattr(given, "free_symbols"):
        from chalkwork.probability.evaluation import evaluate, read_formulas
        from chalkwork.symbolic.formulas import Formula
        from chalkwork.symbolic.grammar import parse

        formulas, meanings = read_formulas(given, {key: space.levels(key) for key in names}, name)
        formula = formulas[0] if len(formulas) == 1 else parse("0, 0", name)  # The grammar's own refusal.
        values = evaluate(formula, meanings, space)
        return Variable(str(given), _checked(space, values, name), Formula(formula))
    if callable(given):
        label = getattr(given, "__name__", "")
        values = _checked(space, _called(space, given, name), name)
        return Variable(label if label.isidentifier() else letter, values)
    if isinstance(given, Mapping) and given and set(given) <= set(names):
        parts = [(key, _among(space.merged({key: space.columns[key]}), given[key], name)) for key in given]
        masks = [_inside(space.columns[key].tolist(), members) for key, members in parts]
        return Variable(", ".join(f"{key} ∈ {braces(members)}" for key, members in parts), np.all(masks, 0))
    if isinstance(given, Mapping):
        values = np.fromiter((given.get(key, math.nan) for key in space.keys()), dtype=object)  # noqa: SIM118
        return Variable(letter, _checked(space, values, name))
    members = _among(space, given, name)
    return Variable(braces(members), _inside(space.keys(), members))


def as_event(space: Outcomes, given: Any, name: str, letter: str) -> Variable:
    event = as_variable(space, given, name, letter)
    if event.values.dtype == object and set(map(type, event.values)) == {bool}:  # A column of true and false.
        return event._replace(values=event.values.astype(bool))
    if not event.is_event:
        raise InputError(
            _(
                "{name} must be an event: a set, a true-or-false function, or a condition such as x > 2.",
                name=name,
            )
        )
    return event


def as_condition(space: Outcomes, given: Any, event: bool = True) -> Variable:
    condition = (as_event if event else as_variable)(space, given, "given", "G")
    if condition.is_event and not (condition.values & (space.weights > 0)).any():
        raise InputError(
            _("“{event}” has probability 0, so nothing can be conditioned on it.", event=condition.label)
        )
    return condition


def as_numeric(space: Outcomes, given: Any, name: str, letter: str) -> Variable:
    """An event counts as 1 where it happens, and 0 elsewhere."""
    found = as_variable(space, given, name, letter)
    if not is_numeric(found.values):
        raise InputError(
            _("“{name}” is in words: give each a number, as in “1 if x = H else 0”.", name=found.label)
        )
    return found._replace(values=found.values.astype(np.int64)) if found.is_event else found


def parameters(function: Callable[..., Any]) -> list[str]:
    """Those that it needs. One that takes any number of them is "*"."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    wanted = (
        p for p in found if p.default is p.empty and p.kind in (p.POSITIONAL_OR_KEYWORD, p.VAR_POSITIONAL)
    )
    return ["*" if p.kind is p.VAR_POSITIONAL else p.name for p in wanted]


def _called(space: Outcomes, function: Callable[..., Any], name: str) -> np.ndarray:
    """It takes the variables by name if it names them, or else in order, or else as one outcome."""
    wanted, names, keys = parameters(function), list(space.columns), space.keys()
    if len(names) > 1 and wanted and set(wanted) <= set(names):
        places = [*map(names.index, wanted)]
        results = (function(*(key[place] for place in places)) for key in keys)
    elif len(names) > 1 and ("*" in wanted or len(wanted) == len(names)):
        results = (function(*key) for key in keys)
    elif len(wanted) > 1 + ("*" in wanted):
        raise InputError(
            _("The function for {name} must take the variables {names}.", name=name, names=names)
        )
    else:
        check_takes(function, name, "outcome")
        results = (function(key) for key in keys)
    return np.fromiter(results, dtype=object, count=len(keys))


def _checked(space: Outcomes, values: np.ndarray, name: str) -> np.ndarray:
    """``values`` as a column. A float among exact numbers makes them all floats."""
    if values.dtype == object:
        kinds = set(map(type, values))
        if kinds <= {bool, np.bool_}:
            return values.astype(bool)
        if str in kinds or not any(issubclass(kind, float | np.floating) for kind in kinds):
            return as_values(values.tolist(), name)
        values = values.astype(float)
    if (finite := np.isfinite(values)).all():
        return values
    if (undefined := ~finite & (space.weights > 0)).any():
        outcome = spelled(space.keys([undefined.argmax()])[0])
        raise InputError(
            _("{name} has no finite value at the outcome {outcome}.", name=name, outcome=outcome)
        )
    return np.nan_to_num(values, posinf=0, neginf=0)


def _comparable(key: Any) -> Any:
    """So that 0.1 finds 1/10."""
    return tuple(map(_comparable, key)) if isinstance(key, tuple | list) else answered(key, True)


def _among(space: Outcomes, given: Any, name: str) -> list[Any]:
    """One outcome or several, each made of values that the variables can take."""
    width = len(space.columns)
    is_one = isinstance(given, str) or not np.iterable(given)
    is_one |= width > 1 and isinstance(given, tuple) and not any(isinstance(part, tuple) for part in given)
    members = [given] if is_one else list(given)
    if len(members) > 2 and all(isinstance(member, bool | np.bool_) for member in members):
        raise InputError(
            _("{name} is a mask of rows: give the condition itself, such as “x > 2”.", name=name)
        )
    possible = [set(map(_comparable, column.tolist())) for column in space.columns.values()]
    for member in map(_comparable, members):
        parts = member if isinstance(member, tuple) and width > 1 else (member,)
        if len(parts) != width or not all(
            np.isscalar(part) and part in values for part, values in zip(parts, possible, strict=False)
        ):
            raise InputError(
                _(
                    "{name} holds {value}, which is not among the outcomes: {outcomes}.",
                    name=name,
                    value=spelled(member)[:40],
                    outcomes=braces(space.keys(slice(9))),
                )
            )
    if isinstance(given, set | frozenset):
        members.sort(key=lambda member: (0, member) if isinstance(member, int | float) else (1, str(member)))
    return members


def _inside(keys: list[Any], members: list[Any]) -> np.ndarray:
    wanted = set(map(_comparable, members))
    return np.array([_comparable(key) in wanted for key in keys])


def braces(members: list[Any]) -> str:
    return "{" + ", ".join([*map(spelled, members[:8]), *"…" * (len(members) > 8)]) + "}" if members else "∅"
