"""Finite probability spaces and joint tables, which are one thing, and their marginals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.probability.chances import MOST_HAND_TYPED
from chalkwork.probability.outcomes import Outcomes
from chalkwork.probability.reading import as_names, product, tabled
from chalkwork.probability.rows import counted
from chalkwork.probability.sources import as_outcomes
from chalkwork.probability.tables import MOST_LISTED, MOST_TERMS, as_grid, listing, product_rule, sum_rule
from chalkwork.probability.variables import Variable, as_variable, spelled
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import symbol, total
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain
from chalkwork.working.steps import Conclusion, Step


@dataclass(frozen=True, eq=False, repr=False)
class Space(Pictured):
    """Named variables, and the probability of each outcome."""

    _outcomes: Outcomes

    @property
    def names(self) -> list[str]:
        return list(self._outcomes.columns)

    @cached_property
    def probabilities(self) -> dict[Any, Any]:
        """By outcome: a value, or a tuple of them if there are several variables."""
        return self._outcomes.probabilities()

    def __repr__(self) -> str:
        space = self._outcomes
        shown = space.likeliest(MOST_LISTED)
        pairs = [f"{spelled(space.keys([i])[0])}: {space.answer(space.chance(i))}" for i in shown]
        return f"Space({', '.join(self.names)}; {', '.join(pairs + ['…'] * (len(space) > len(shown)))})"

    def to_dict(self) -> dict[str, Any]:
        space = self._outcomes
        return plain({"names": self.names, "outcomes": space.keys(), "probabilities": space.shares})


def space(outcomes: Any = None, /, *, names: Any = None, **experiments: Any) -> Space:
    """From equally likely ``outcomes``, a dict of their probabilities, text or a discrete distribution.

    Each keyword is instead an experiment of its own, independent of the others.
    """
    if (outcomes is None) == (not experiments):
        raise InputError(_("Give either the outcomes, or a keyword for each experiment."))
    if experiments:
        return _described(product({name: as_outcomes(part) for name, part in experiments.items()}))
    return _described(as_outcomes(outcomes, names=names))


def joint(table: Any, names: Any = None, values: Any = None) -> Space:
    """From a table of probabilities or counts. ``values`` has a list for each axis: 0, 1, 2… by default."""
    return _described(tabled(table, names, values))


def tabulate(data: Any, names: Any = None) -> Space:
    """From rows of data: each combination of values has its share of the rows that have no gap."""
    return _described(counted(data, names))


def marginal(space: Any, /, *variables: Any, **named: Any) -> Space:
    """The joint distribution of some variables, or of formulas or functions of them, named by keyword."""
    given = [*variables, *named.values()] or [None]
    source = as_outcomes(space, *given)
    letters = [name.upper() for name in as_names(None, len(given))]
    found = [
        as_variable(source, one, "variables", letter) for one, letter in zip(given, letters, strict=True)
    ]
    names = as_names([*(one.label for one in found[: len(found) - len(named)]), *named], len(found))
    columns = {name: values_of(one) for name, one in zip(names, found, strict=True)}
    result = source.merged(columns)

    def working() -> tuple[Message, list[Step]]:
        answer = Conclusion(_("The distribution of {names}:", names=names), *listing(result))
        naming = [
            Definition(symbol("#", name), one.formula or symbol("#", one.label))
            for name, one in zip(names, found, strict=True)
            if name != one.label
        ]
        first = [Step(_("Each outcome gives a value to the new variables:"), *naming)] if naming else []
        return _("Marginal distribution"), [
            *(first or echoes(*found)),
            sum_rule(source, columns, result),
            answer,
        ]

    return Space(result, _working=working, _picture=later("probability.pictures.chances", result, None, None))


def values_of(variable: Variable) -> Any:
    return variable.values.astype(int) if variable.is_event else variable.values


def echoes(*variables: Variable | None) -> list[Step]:
    """What was typed, as it was read."""
    read = [echo for variable in variables if variable and (echo := variable.echo())]
    return [Step(*read)] if read else []


def _described(space: Outcomes) -> Space:
    if space.counted and len(space) == space.total > MOST_HAND_TYPED:
        space = space.merged(space.columns)
    picture = later("probability.pictures.chances", space, None, None)
    return Space(space, _working=lambda: _working(space), _picture=picture)


def _adding_up(space: Outcomes) -> Step:
    shown = space.likeliest(MOST_TERMS)
    rest = [space.chance(np.delete(np.arange(len(space)), shown))] if len(space) > len(shown) else []
    return Step(
        _("Exactly one of the outcomes happens, so their probabilities add up to 1."),
        Equation(symbol("P(Ω)"), total([*map(space.chance, shown), *rest]), 1),
        _("The last term stands for all the rest.") if rest else None,
    )


def _working(space: Outcomes) -> tuple[Message, list[Step]]:
    names = list(space.columns)
    margins = [{name: space.columns[name]} for name in names[:3] if len(names) > 1]
    steps = [sum_rule(space, column, space.merged(column)) for column in margins]
    answer = Conclusion(_("The distribution of {names}:", names=names), *listing(space))
    if not (grid := as_grid(space)):
        return _("Probability space"), [*(steps or [_adding_up(space)]), answer]
    given = _("In each row, the distribution of {second} given {first}:", first=names[0], second=names[1])
    rows = Conclusion(given, grid.given_side())
    return _("Joint distribution"), [*steps, answer, product_rule(space), rows]
