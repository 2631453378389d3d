"""The working of a row reduction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.linalg.arithmetic import divided, identity, is_exact
from chalkwork.linalg.elimination import Operation, Reduction
from chalkwork.linalg.shown import Claim, Residual, Value, quoted
from chalkwork.working.cells import first_few
from chalkwork.working.expressions import DIGITS, Expression, Sum, symbol
from chalkwork.working.steps import Conclusion, Step
from chalkwork.working.writers import Writer

_MOST_OPERATIONS = 18


def _row(number: int) -> Expression:
    return symbol("R_{#}", number + 1)


def _less(row: int, multiple: Any, pivot_row: int) -> Expression:
    sign, size = ("+", -multiple) if multiple.could_extract_minus_sign() else ("−", multiple)
    return Sum((("+", _row(row)), (sign, _row(pivot_row) if size == 1 else Value(size) * _row(pivot_row))))


@dataclass(frozen=True)
class RowOperation:
    """It holds if the elementary matrix that its label describes takes ``before`` to the matrix shown."""

    before: np.ndarray
    operation: Operation
    bar: int | None

    def holds(self) -> bool:
        (kind, row, column, detail, _rows), after = self.operation, self.operation.after
        E = identity(len(after), after)
        if kind == "swap":
            E[[row, detail]] = E[[detail, row]]
        elif kind == "scale":
            E[row, row] = 1 / detail
        else:
            E[detail, row] = -self.before[detail, column]
        return Claim(None, Value(E) * Value(self.before), after).holds()

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        (kind, row, column, detail, _rows), after = self.operation, self.operation.after
        if kind == "swap":
            changes = [(row, " ↔ ", _row(detail))]
        elif kind == "scale":
            changes = [(row, " ← ", Value(divided(detail**0, detail)) * _row(row))]
        else:
            changes = [(other, " ← ", _less(other, self.before[other, column], row)) for other in detail]
        label = writer.notation(",  ", ()).join(
            _row(target).write(writer, DIGITS) + writer.notation(arrow, ()) + new.write(writer, DIGITS)
            for target, arrow, new in changes[:3]
        ) + writer.notation(", …" * (len(changes) > 3), ())
        return [("", label), ("⇒", Value(after, self.bar).write(writer, DIGITS))]


def _why(operation: Operation) -> Message:
    row, column = operation.row + 1, operation.column + 1
    if operation.kind == "swap":
        return _("Swap rows, to bring up the simplest entry of column {column} that is not 0.", column=column)
    if operation.kind == "scale":
        return _("Scale row {row}, so that its pivot is 1.", row=row)
    return _("Take multiples of row {row} from the others, to clear column {column}.", row=row, column=column)


def _counted_steps(found: Reduction | None) -> list[Step]:
    if found is None or (scaled := found.scaled) is None:
        return [
            Step(_("In floating point, LAPACK factors the matrix, and finds that it plainly has full rank."))
        ]
    near = scaled.values[max(scaled.rank - 1, 0) : scaled.rank + 1]
    why = _(
        "In floating point, scale the rows and columns to like sizes, so that units do not matter, and count "
        "the directions in which the matrix rises above rounding: {rank}. As shares of the greatest, its "
        "sizes nearest the cut are {values}.",
        rank=scaled.rank,
        values=[Value(value) for value in near],
    )
    doubt = _(
        "Rounding leaves the rank in doubt: the singular values fade away with no clear gap. Typed entries "
        "are worked exactly."
    )
    return [Step(why), Conclusion(doubt)] if found.doubtful else [Step(why)]


def _in_doubles(found: Reduction) -> list[Step]:
    A, steps = found.start, _counted_steps(found)
    if found.scaled and found.rank:
        residual = Residual("C·R − A", Value(A[:, found.pivots]) * Value(found.row_space), Value(A))
        steps.append(Step(_("The pivot columns C and the reduced rows R give back the matrix."), residual))
    return steps


def reduction_steps(found: Reduction, why: Message) -> list[Step]:
    if not is_exact(found.start):
        return _in_doubles(found)
    bar = found.width if found.width < found.start.shape[1] else None
    befores = [found.start, *(operation.after for operation in found.operations[:_MOST_OPERATIONS])]
    steps: list[Any] = [
        Step(_why(operation), RowOperation(before, operation, bar))
        for before, operation in zip(befores, found.operations[:_MOST_OPERATIONS], strict=False)
    ]
    if (more := len(found.operations) - _MOST_OPERATIONS) > 0:
        steps.append(
            Step(_("Go on in the same way for {count} more.", count=more), quoted("R", found.matrix, bar))
        )
    return [Step(why, quoted("M", found.start, bar), *(steps or [_("It is already reduced.")]))]


def rank_steps(found: Reduction | None) -> list[Step]:
    why = _("Row operations keep the rank, so reduce the matrix and count the pivots.")
    return reduction_steps(found, why) if found and is_exact(found.start) else _counted_steps(found)


def places(indices: list[int]) -> list[Any]:
    """Numbered from 1, as in a book."""
    return first_few([index + 1 for index in indices]) or [_("none")]
