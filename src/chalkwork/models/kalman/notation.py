"""How the working writes the model's matrices, and tables of states."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.kalman.results import Case
from chalkwork.models.kalman.structures import WORDS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Expression, Matrix, Number, Transposed, resolving, symbol
from chalkwork.working.steps import Table

MOST_WRITTEN = 4  # rows of a matrix that an equation writes out
MOST_PARTS = 3


def written(matrix: np.ndarray) -> Expression:
    return Number(matrix.item()) if matrix.size == 1 else Matrix(matrix)


def turned(matrix: np.ndarray) -> Expression:
    return written(matrix) if matrix.size == 1 else Transposed(Matrix(matrix))


def over(top: Expression, bottom: np.ndarray) -> Expression:
    return top / written(bottom) if bottom.size == 1 else top * Matrix(bottom) ** -1


def located(mean: np.ndarray, cov: np.ndarray) -> Number | Matrix:
    """A mean with enough digits to show a move of the size of its uncertainty."""
    sds = np.sqrt(np.abs(cov.diagonal()))
    digits = max(resolving(x, 10 * sd).digits for x, sd in zip(mean[:, 0], sds, strict=True))
    return Number(mean.item(), digits) if mean.size == 1 else Matrix(mean, digits)


def equation(name: Expression, rule: str, expression: Expression, value: Any, size: Any = 0.0) -> Equation:
    """``size`` is that of terms which may cancel inside a product, and leave their rounding behind."""
    result = value if isinstance(value, Expression) else written(value)
    return Equation(name, expression, result, symbol(rule), blur=1e-9 * float(np.max(size)))


def sandwich(outer: np.ndarray, cov: np.ndarray) -> tuple[Expression, np.ndarray]:
    """A P Aᵀ, and its size if nothing cancelled."""
    return written(outer) * written(cov) * turned(outer), np.abs(outer) @ np.abs(cov) @ np.abs(outer).T


def part_names(case: Case) -> list[Any]:
    columns = case.series.columns
    return [
        name
        if j is None
        else WORDS[name]
        if len(columns) == 1
        else _("{part} of {column}", part=WORDS[name], column=columns[j])
        for name, j, _weights in case.parts()
    ]


def estimate_cells(mean: float, variance: float) -> list[Any]:
    sd = np.sqrt(max(variance, 0.0))
    return [_("unknown") if sd == np.inf else resolving(mean, 10 * sd), Number(sd)]


def parts_table(case: Case, rows: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Table:
    names = part_names(case)[:MOST_PARTS]
    header = [symbol("t"), case.series.columns[0], *(cell for name in names for cell in (name, _("sd")))]
    body = []
    for row, mean, variance in zip(rows.tolist(), means, variances, strict=True):
        reading = case.series.y[row, 0]
        cells = [cell for part in zip(mean, variance, strict=True) for cell in estimate_cells(*part)]
        body.append(
            [row + 1, "" if np.isnan(reading) else resolving(reading, 10 * np.sqrt(variance[0])), *cells]
        )
    return Table(header, body)
