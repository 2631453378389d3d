"""The mean and covariance of an affine map of a random vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.probability.chances import Numbers, as_exact
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Matrix, Transposed, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step, Table


@dataclass(frozen=True, eq=False)
class Affine(Pictured):
    mean: np.ndarray
    cov: np.ndarray


def affine(matrix: Any, offset: Any = None, *, mean: Any, cov: Any) -> Affine:
    """For y = matrix · x + offset, where x has this mean and covariance, whatever its distribution."""
    given = {"matrix": matrix, "mean": mean, "cov": cov, "offset": 0 if offset is None else offset}
    read = [_cells(value, name) for name, value in given.items()]
    in_doubles = any(cells.dtype != object for cells, _floats in read)
    A, mu, S, b = (cells.astype(float) if in_doubles else cells for cells, _floats in read)
    mu, b = mu.reshape(-1, 1), b.reshape(-1, 1)
    if A.shape[1:] != (len(mu),) or S.shape != (len(mu),) * 2 or len(b) not in (1, len(A)):
        raise InputError(
            _(
                "mean has {count} entries, so cov must be {count} by {count} and matrix must have {count} "
                "columns. offset needs an entry for each row of matrix.",
                count=len(mu),
            )
        )
    _check_covariance(S.astype(float))
    b = np.broadcast_to(b, (len(A), 1))
    centre, spread = A @ mu + b, A @ S @ A.T
    spread = (spread + spread.T) / 2
    floats = any(floats for _cells, floats in read)
    return Affine(
        *(array.astype(float) if floats else array for array in (centre.ravel(), spread)),
        _working=lambda: _working(A, b, mu, S, centre, spread),
        _picture=later("probability.pictures.ellipses", (mu, S), (centre, spread)),
    )


def _cells(value: Any, name: str) -> Numbers:
    cells, floats = as_exact(value, name)
    if not cells.size or cells.ndim > 2:
        raise InputError(_("{name} must be {shape}.", name=name, shape=_("a matrix")))
    return Numbers(np.atleast_2d(cells), floats)


def _check_covariance(cov: np.ndarray) -> None:
    """Judged as correlations, so that the units do not matter."""
    sds = np.sqrt(abs(cov.diagonal()))
    scales = np.where(sds > 0, sds, 1)
    scaled = cov / np.outer(scales, scales)
    if abs(scaled - scaled.T).max() > 1e-8 or np.linalg.eigvalsh(scaled)[0] < -1e-8 or cov[sds == 0].any():
        raise InputError(_("cov is no covariance: it must be symmetric, with no negative eigenvalue."))


def _working(*arrays: np.ndarray) -> tuple[Message, list[Step]]:
    A, b, mu, S, centre, spread = arrays
    mean, cov, shown = None, None, min(len(A), MOST_COLUMNS)
    if max(A.shape) <= MOST_COLUMNS:
        size = abs(A.astype(float))
        blurs = (
            1e-12 * (size @ abs(mu.astype(float))).max(),
            1e-12 * (size @ abs(S.astype(float)) @ size.T).max(),
        )
        mean = Equation(symbol("E[y]"), Matrix(A) * mu + b, Matrix(centre), symbol("Aμ + b"), blur=blurs[0])
        product = Matrix(A) * S * Transposed(Matrix(A))
        cov = Equation(symbol("Cov[y]"), product, Matrix(spread), symbol("AΣA^{T}"), blur=blurs[1])
    names = [symbol("y_{#}", row + 1) for row in range(shown)]
    rows = [[names[row], centre[row, 0], *spread[row, :shown]] for row in range(shown)]
    return _("Mean and covariance of y = Ax + b"), [
        Step(_("Expectation is linear, so the mean goes through the same map."), mean),
        Step(
            _(
                "The offset moves y and its mean alike, so it drops out. The distance from the mean is "
                "multiplied by A, and it comes twice in the covariance."
            ),
            cov or _("The table is too large to show."),
        ),
        Conclusion(
            _("The mean of each entry of y, and its covariance with each:"),
            Table(["", _("mean"), *names], rows),
            _("Only the first {count} entries are shown.", count=shown) if shown < len(A) else None,
        ),
    ]
