"""The pieces of working that show a space: its tables, and sums over its outcomes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.language import Message, _
from chalkwork.probability.outcomes import Outcomes, coded
from chalkwork.probability.variables import spelled
from chalkwork.working.cells import heaviest, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Number, Symbol, symbol, total
from chalkwork.working.steps import Block, Step, Table

MOST_TERMS = 6
MOST_LISTED = 12
_MOST_SUMS = 4


class Grid(NamedTuple):
    """Two variables: the first down the side, and the second along the top."""

    side: Outcomes
    top: Outcomes
    cells: list[list[Any]]  # probabilities

    def table(self, cells: Sequence[Sequence[Any]], *more: Message) -> Table:
        """``more`` heads a last column and a last row."""
        corner = " \\ ".join([*self.side.columns, *self.top.columns])
        labels = [*map(spelled, self.side.keys()), *more]
        rows = [[label, *row] for label, row in zip(labels, cells, strict=True)]
        return Table([corner, *map(spelled, self.top.keys()), *more], rows)

    def with_margins(self) -> Table:
        rows = [[*row, self.side.shown(i)] for i, row in enumerate(self.cells)]
        return self.table([*rows, [*map(self.top.shown, range(len(self.top))), 1]], _("sum"))

    def given_side(self) -> Table:
        sums = map(self.side.shown, range(len(self.side)))
        return self.table(
            [[p / s if s else "" for p in row] for row, s in zip(self.cells, sums, strict=True)]
        )


def as_grid(space: Outcomes, most: int = MOST_LISTED) -> Grid | None:
    if len(space.columns) != 2 or len(space) > most**2:
        return None
    side, top = (space.merged({name: column}) for name, column in space.columns.items())
    if max(len(side), len(top)) > most:
        return None
    cells: list[list[Any]] = [[0] * len(top) for _row in range(len(side))]
    for place, (row, column) in enumerate(zip(*map(coded, space.columns.values()), strict=True)):
        cells[row][column] = space.shown(place)
    return Grid(side, top, cells)


def listing(space: Outcomes) -> list[Block | None]:
    if grid := as_grid(space):
        return [grid.with_margins(), space.note]
    shown = space.likeliest(MOST_LISTED)
    rows = [[*(spelled(column[i]) for column in space.columns.values()), space.shown(i)] for i in shown]
    return [Table([*space.columns, _("probability")], rows), part_shown(len(shown), len(space)), space.note]


def stated(columns: Mapping[str, np.ndarray], place: int) -> str:
    return ", ".join(f"{name} = {spelled(column[place])}" for name, column in columns.items())


def all_of(*events: str) -> str:
    """Conditions are listed, as in P(x = 1, y = 2). Other events are intersected."""
    if all(re.search("[=<>≤≥≠∈]", event) and not re.search(r"\bor\b|[∨|或]", event) for event in events):
        return ", ".join(events)
    return " ∩ ".join(f"({event})" if re.search("[=<>≤≥≠∈]", event) else event for event in events)


def chance_of(event: Any, given: Any = None) -> Symbol:
    return symbol("P(#)", event) if given is None else symbol("P(# | #)", event, given)


def adding(name: Expression, space: Outcomes, mask: np.ndarray) -> Equation:
    """A probability as the sum over its outcomes, or as their share if all are equally likely."""
    places = np.flatnonzero(mask & (space.weights > 0))
    if space.is_classical:
        count, value = int(space.weights[places].sum()), space.shown(mask)
        is_lowest = Number(value).is_fraction and value.denominator == space.total
        return Equation(name, Number(value) if is_lowest else Number(count) / space.total, value)
    if len(places) > MOST_TERMS:  # The last term stands for the least likely.
        first = heaviest(space.shares[places], MOST_TERMS - 1)
        terms = [*map(space.chance, places[first]), space.chance(np.delete(places, first))]
    else:
        terms = [*map(space.chance, places)]
    return Equation(name, total(terms or [0]), space.chance(mask))


def sum_rule(space: Outcomes, columns: Mapping[str, np.ndarray], merged: Outcomes, given: Any = None) -> Step:
    """How the ``columns`` on a space come to be the ``merged`` one."""

    def value(i: int) -> Equation:
        mask = np.all([column == merged.columns[name][i] for name, column in columns.items()], axis=0)
        return adding(chance_of(stated(merged.columns, i), given), space, mask)

    shown = merged.likeliest(_MOST_SUMS)
    adds = _(
        "For each value of {names}, add up the outcomes that give it, since no two of them can happen "
        "together (the sum rule).",
        names=list(columns),
    )
    alone = _("Each value of {names} comes from one outcome, and has its probability.", names=list(columns))
    return Step(
        adds if space.counted or len(merged) < len(space) else alone,
        *map(value, shown),
        _("The other values go the same way.") if len(merged) > len(shown) else None,
    )


def product_rule(space: Outcomes) -> Step:
    """For two variables, the second given the first."""
    (first, side), (second, top) = space.columns.items()
    cell = space.likeliest(1)[0]
    given, value = stated({first: side}, cell), stated({second: top}, cell)
    both, row = space.shown(cell), space.shown(side == side[cell])
    return Step(
        _(
            "Once {first} is known only its row is possible, so divide the row by its sum. Multiplying "
            "back gives the joint probability again (the product rule).",
            first=first,
        ),
        Equation(chance_of(value, given), Number(both) / row, both / row),
        Equation(chance_of(f"{given}, {value}"), Number(both / row) * row, both),
    )
