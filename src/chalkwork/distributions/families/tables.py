"""Components and rows as cells of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.distributions.families.density_steps import column_parameters
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, leading, part_shown, share
from chalkwork.working.expressions import Matrix, Number, resolving
from chalkwork.working.steps import Block, Table

_WIDEST = 4  # data columns, when each cell has two numbers
_HEADINGS = {
    "gaussian": (_("mean"), _("standard deviation")),
    "poisson": (_("rate"),),
    "bernoulli": (_("probability of 1"),),
    "exponential": (_("rate"),),
    "gamma": (_("shape"), _("rate")),
}


def parameter_table(
    family: Family, components: Components, leading: Sequence[tuple[Any, Sequence[Any]]]
) -> list[Block]:
    """A row for each component. ``leading`` holds the first columns, as a heading and cells for each."""
    # Many columns and few components fit better with a row for each column.
    turned = family.d > _WIDEST >= components.k - 1
    k, d = min(components.k, MOST_ROWS), min(family.d, MOST_ROWS if turned else _WIDEST)
    legend = None
    if isinstance(family, CategoricalFamily):
        columns, legend = _symbol_columns(family, components, d)
    else:
        first, *second = (array[:k] for array in column_parameters(family, components))
        headings = _HEADINGS[family.name]
        spreads = np.sqrt(family.variances(components)) * (family.name == "gaussian")
        shown = [[resolving(first[j, a], spreads[j, a]) for j in range(k)] for a in range(d)]
        if d == 1:
            columns = list(zip(headings, [shown[0], *(array[:, 0] for array in second)], strict=True))
        else:
            joint = "±" if family.name == "gaussian" else "/"
            cells = [
                [[value, joint, second[0][j, a]] if second else value for j, value in enumerate(shown[a])]
                for a in range(d)
            ]
            columns = list(zip(family.columns, cells, strict=False))
            what = (
                _("{first} {joint} {second}", first=headings[0], joint=joint, second=headings[-1])
                if second
                else headings[0]
            )
            legend = _("For each column: {what}.", what=what)
    header, cells_by_column = zip(*leading, *columns, strict=True)
    rows: list[Any] = [[column[j] for column in cells_by_column] for j in range(k)]
    if turned:
        header, *rows = zip(header, *rows, strict=True)
    blocks = [Table(header, rows), legend, part_shown(k, components.k)]
    if d < family.d:
        blocks.append(_("The table shows the first {shown} of {whole} columns.", shown=d, whole=family.d))
    return [block for block in blocks if block is not None]


def _symbol_columns(
    family: CategoricalFamily, components: Components, d: int
) -> tuple[list[tuple[Any, Any]], Message]:
    tables = family.split(components.parameters[0])
    if family.d > 1:
        columns = [
            (name, [[alphabet[row.argmax()], Number(round(row.max(), 3))] for row in table])
            for name, alphabet, table in zip(family.columns[:d], family.symbols, tables, strict=False)
        ]
        return list(columns), _("For each column: its likeliest symbol, and that symbol's probability.")
    (table,), (alphabet,) = tables, family.symbols
    likeliest = leading(table.max(axis=0), MOST_COLUMNS + 2)
    legend = _("Under each symbol: its probability.")
    if len(likeliest) < len(alphabet):
        legend = _(
            "Under each symbol: its probability. These are the likeliest of {count}.", count=len(alphabet)
        )
    return [(alphabet[code], [share(p) for p in table[:, code]]) for code in likeliest], legend


def covariance_table(
    family: Family, components: Components, heading: Message, names: Sequence[Any]
) -> Table | None:
    if not isinstance(family, GaussianFamily) or family.diagonal or family.d > 5 or components.k > 8:
        return None
    return Table(
        [heading, _("covariance")],
        [[name, Matrix(cov)] for name, cov in zip(names, components.parameters[1], strict=True)],
    )


def row_cells(family: Family, values: np.ndarray, most: int = 3) -> tuple[list[str], list[list[Any]]]:
    """The first columns' names, and their cells for each row of the encoded (d, rows) ``values``."""

    def cell(a: int, value: float) -> Any:
        if np.isnan(value):
            return _("missing")
        return family.symbols[a][int(value)] if isinstance(family, CategoricalFamily) else Number(value, 6)

    more = ["…"] * (family.d > most)
    return family.columns[:most] + more, [
        [*(cell(a, x) for a, x in enumerate(row[:most])), *more] for row in values.T
    ]
