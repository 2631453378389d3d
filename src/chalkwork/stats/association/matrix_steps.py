"""The working of a correlation matrix."""

from contextlib import suppress

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.columns import Column
from chalkwork.language import Message, _
from chalkwork.stats.association import words
from chalkwork.stats.association.assumptions import ASSUMED
from chalkwork.stats.association.matrix import CorrelationMatrix
from chalkwork.stats.association.pair import correlate
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import first_few, part_shown, percent
from chalkwork.working.expressions import Number
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_COLUMNS, _MOST_PAIRS = 10, 10


def _cell(value: float) -> Number | str:
    return "—" if np.isnan(value) else Number(round(value, 3))


def _p(value: float) -> Number | str:
    return "—" if np.isnan(value) else Number(value) if value >= 1e-4 else "<0.0001"


def _worked(result: CorrelationMatrix, i: int, j: int) -> list[Step]:
    """The table was not copied, so the pair is shown only if the caller has left it as it was."""
    found = [(str(result.matrix.columns[at]), result._columns[at]) for at in (i, j)]
    x, y = (cells if isinstance(cells, Column) else Column(name, cells) for name, cells in found)
    with suppress(InputError):
        pair = correlate(x, y, result.method, result.confidence)
        if abs(pair.value - result.matrix.iat[i, j]) < 1e-9:
            title, own = pair._working()
            why = _("As an example, here is the working of the strongest pair ({title}).", title=title)
            return [Step(why, *(Step(step.text, *step.content) for step in own if isinstance(step, Step)))]
    return []


def working(result: CorrelationMatrix) -> tuple[Message, list[Step]]:
    names, r, pairs = list(map(str, result.matrix.columns)), result.matrix.to_numpy(), result.pairs
    methods, level = list(pairs["method"].unique()), 1 - result.confidence
    steps: list[Step] = [rows_step(result.n_used, result.n_dropped)]
    if (least := pairs["n"].min()) < result.n_used:
        why = _(
            "Each pair uses the rows that have both its values: from {least} to {most}. So the coefficients "
            "need not fit together as those of one complete table would.",
            least=int(least),
            most=int(pairs["n"].max()),
        )
        steps.append(Conclusion(why))
    if result.method == "auto":
        why = _("Each pair has the coefficient that suits its kinds of column. V and R have no sign.")
        steps.append(Conclusion(why, *(words.REASONS[method] for method in methods)))
    steps += map(
        Step, {(one := ASSUMED[m.replace("multiple", "eta")]).template: one for m in methods}.values()
    )
    if len(names) <= _MOST_COLUMNS:
        rows = [[f"{i + 1} {name}", *map(_cell, r[i])] for i, name in enumerate(names)]
        marked = frozenset((i, j + 1) for i, j in np.argwhere(result.p_values.to_numpy() < level).tolist())
        why = _("The matrix, with a mark where p is under {level}:", level=percent(level))
        steps.append(Conclusion(why, Table(["", *range(1, len(r) + 1)], rows, marked)))
    if len(lost := pairs[pairs["value"].isna()]):
        listed = first_few([f"{x} × {y}" for x, y in zip(lost["x"], lost["y"], strict=True)], 6)
        why = _(
            "These pairs have too few rows, too many labels, or a constant column: {pairs}.", pairs=listed
        )
        steps.append(Conclusion(why))
    tested = pairs[pairs["p_value"].notna()]
    if len(tested):
        steps += _worked(result, *(names.index(str(name)) for name in tested.iloc[0][["x", "y"]]))
    table = [
        [f"{x} × {y}", words.NAMES[method], *map(_cell, sizes), n, _p(p), _p(adjusted)]
        for x, y, method, *sizes, n, p, adjusted in pairs[:_MOST_PAIRS].itertuples(index=False)
    ]
    answer = Conclusion(
        _(
            "Pairs tested: {count}. With p under {level}: {alone}. Among many tests some pass by chance; "
            "with p multiplied by their number (Bonferroni): {adjusted}. The strongest, with {confidence} "
            "intervals:",
            count=len(tested),
            level=percent(level),
            alone=int((tested["p_value"] < level).sum()),
            adjusted=int((tested["p_bonferroni"] < level).sum()),
            confidence=percent(result.confidence),
        ),
        Table(["", "", _("value"), _("low"), _("high"), "n", "p", _("adjusted p")], table),
        part_shown(len(table), len(pairs)),
    )
    name = words.NAMES.get(result.method)
    return _("Correlation matrix: {name}", name=name) if name else _("Correlation matrix"), [*steps, answer]
