"""The working of each operation on a multivariate normal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.base import as_term as _m
from chalkwork.distributions.elliptical import MultivariateNormal
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import (
    Expression,
    Matrix,
    Number,
    Transposed,
    call,
    from_log,
    resolving,
    symbol,
)
from chalkwork.working.steps import Conclusion, Step, Table

if TYPE_CHECKING:
    from chalkwork.distributions.gaussian_algebra import Ellipse, Pair

Working = tuple[Message, list[Step]]


class _Lines:
    """Equations with their numbers if all the matrices are small, and otherwise in symbols alone."""

    def __init__(self, *arrays: np.ndarray) -> None:
        self.small = max(max(array.shape) for array in arrays) <= MOST_COLUMNS
        # A result that is a small difference is only as exact as the matrices that it came from.
        self.blur = 1e-9 * max(float(np.abs(array).max()) for array in arrays) if self.small else 0.0

    def __call__(self, name: str, rule: str, numbers: Expression, value: Any) -> Any:
        if not self.small:
            return Definition(symbol(name), symbol(rule))
        return Equation(symbol(name), numbers, _m(value), symbol(rule), 1e-5, self.blur)

    def given(self, **arrays: np.ndarray) -> list[Definition]:
        return [Definition(symbol(name), _m(array)) for name, array in arrays.items() if self.small]


def _answer(text: Message, found: MultivariateNormal, names: Sequence[Any] | None = None) -> Conclusion:
    (mean, cov), names = found._given(), names or found._names()
    if len(mean) <= MOST_COLUMNS:
        means = [
            Number(m) if found._typed else resolving(m, sd) for m, sd in zip(mean, found.sd, strict=True)
        ]
        rows = [[name, m, *map(Number, row)] for name, m, row in zip(names, means, cov, strict=True)]
        return Conclusion(
            text, Table(["", _("mean"), *(_("covariance with {name}", name=name) for name in names)], rows)
        )
    rows = [
        [name, resolving(m, sd), sd]
        for name, m, sd in zip(names[:MOST_ROWS], found.mean, found.sd, strict=False)
    ]
    return Conclusion(text, Table(["", _("mean"), _("sd")], rows), part_shown(len(rows), len(mean)))


def marginal(normal: MultivariateNormal, kept: list[int], found: MultivariateNormal) -> Working:
    (mean, cov), (new_mean, new_cov), names = normal._given(), found._given(), normal._names()
    names = [names[j] for j in kept]
    line = _Lines(cov)
    pick = Matrix(np.eye(len(mean) if line.small else 1)[kept if line.small else [0]])
    return _("The marginal of {names}", names=first_few(names)), [
        Step(
            _(
                "Integrating variables out of a normal just drops their entries. A matrix S of 0s and 1s "
                "picks the ones that stay."
            ),
            line("μ′", "Sμ", pick * _m(mean), new_mean),
            line("Σ′", "SΣS^{T}", pick * _m(cov) * Transposed(pick), new_cov),
        ),
        _answer(_("The marginal is normal:"), found, names),
    ]


def condition(
    names: Sequence[Any],
    mean: np.ndarray,
    cov: np.ndarray,
    seen: list[int],
    rest: list[int],
    values: np.ndarray,
    gain: np.ndarray,
    found: MultivariateNormal,
) -> Working:
    line, (new_mean, new_cov) = _Lines(cov, mean), found._given()
    own, across, among = (cov[np.ix_(*pair)] for pair in ((rest, rest), (rest, seen), (seen, seen)))
    unknown, known = (first_few([names[j] for j in places]) for places in (rest, seen))
    return _("{unknown} given {known}", unknown=unknown, known=known), [
        Step(
            _(
                "Split the variables into the unknown a ({unknown}) and the known b ({known}).",
                unknown=unknown,
                known=known,
            ),
            *line.given(**{"Σ_{aa}": own, "Σ_{ab}": across, "Σ_{bb}": among, "x_{b}": values}),
        ),
        Step(
            _("The gain says how far a is expected to move for each unit that b moves."),
            line("K", "Σ_{ab} Σ_{bb}^{−1}", _m(across) * _m(among) ** -1, gain),
        ),
        Step(
            _("The mean moves by the gain times the surprise in b."),
            line(
                "μ′",
                "μ_{a} + K(x_{b} − μ_{b})",
                _m(mean[rest]) + _m(gain) * (_m(values) - _m(mean[seen])),
                new_mean,
            ),
        ),
        Step(
            _("The covariance loses the part that b explains, whatever value b took."),
            line("Σ′", "Σ_{aa} − KΣ_{ba}", _m(own) - _m(gain) * _m(across.T), new_cov),
        ),
        _answer(_("The conditional distribution is normal:"), found, [names[j] for j in rest]),
    ]


def _image(pair: "Pair", line: _Lines) -> Step:
    matrix, (mean, cov) = _m(pair.matrix), pair.image
    moved, spread = matrix * _m(pair.mean), matrix * _m(pair.cov) * Transposed(matrix)
    noisy, shifted = pair.noise is not None, bool(np.any(pair.shift != 0))
    return Step(
        _(
            "y is Ax + b plus independent noise, whose covariance R adds to the one that A carries over "
            "from x."
        )
        if noisy
        else _(
            "y is Ax + b. The mean goes through the map, and the covariance is stretched by A on both sides."
        ),
        line("μ_{y}", "Aμ + b" if shifted else "Aμ", moved + _m(pair.shift) if shifted else moved, mean),
        line("Σ_{y}", "AΣA^{T}" + " + R" * noisy, spread + _m(pair.noise) if noisy else spread, cov),
    )


def affine(pair: "Pair", found: MultivariateNormal) -> Working:
    names = [symbol("y_{#}", j + 1) for j in range(len(found.mean))]
    return _("An affine map of a normal"), [
        _image(pair, _Lines(pair.matrix, pair.cov)),
        _answer(_("Weighted sums of a normal are normal:"), found, names),
    ]


def joint(pair: "Pair", found: MultivariateNormal) -> Working:
    line, (m, d) = _Lines(pair.matrix, pair.cov), pair.matrix.shape
    names = [*(pair.names or found._names()[:d]), *(symbol("y_{#}", j + 1) for j in range(m))]
    return _("The joint distribution of a linear-Gaussian pair"), [
        _image(pair, line),
        Step(
            _("The noise is independent of x, so y varies with x only through A."),
            line("Σ_{yx}", "AΣ", _m(pair.matrix) * _m(pair.cov), found._given()[1][d:, :d]),
        ),
        _answer(_("Together they are normal:"), found, names),
    ]


def posterior(pair: "Pair", y: np.ndarray, gain: np.ndarray, found: MultivariateNormal) -> Working:
    line, (mean, cov), matrix = _Lines(pair.matrix, pair.cov, y), found._given(), _m(pair.matrix)
    weighed = Transposed(matrix) * _m(pair.noise) ** -1
    return _("The posterior of a linear-Gaussian pair"), [
        _image(pair, line),
        Step(
            _("Precision, the inverse of covariance, is information, and the reading's adds to the prior's."),
            line("Σ′", "(Σ^{−1} + A^{T} R^{−1} A)^{−1}", (_m(pair.cov) ** -1 + weighed * matrix) ** -1, cov),
        ),
        Step(
            _("The mean moves by a gain times the surprise in y."),
            line("K", "Σ′ A^{T} R^{−1}", _m(cov) * weighed, gain),
            line("μ′", "μ + K(y − μ_{y})", _m(pair.mean) + _m(gain) * (_m(y) - _m(pair.image[0])), mean),
        ),
        _answer(_("The posterior is normal:"), found),
    ]


def product(pair: "Pair", other_mean: np.ndarray, found: MultivariateNormal, evidence: float) -> Working:
    line, (mean, cov) = _Lines(pair.cov, other_mean), found._given()
    first, second = _m(pair.cov) ** -1, _m(pair.noise) ** -1
    return _("The product of two normal densities"), [
        Step(
            _("Multiplying densities adds their exponents, so the precisions, the inverse covariances, add."),
            line("Σ", "(Σ_{1}^{−1} + Σ_{2}^{−1})^{−1}", (first + second) ** -1, cov),
        ),
        Step(
            _("Each mean counts in proportion to its precision."),
            line(
                "μ",
                "Σ(Σ_{1}^{−1} μ_{1} + Σ_{2}^{−1} μ_{2})",
                _m(cov) * (first * _m(pair.mean) + second * _m(other_mean)),
                mean,
            ),
        ),
        Step(
            _("The product does not integrate to 1. Its total is large when the two means agree."),
            Definition(symbol("N(μ_{1} | μ_{2}, Σ_{1} + Σ_{2})"), from_log(evidence)),
        ),
        _answer(_("The product is {total} times this normal:", total=from_log(evidence)), found),
    ]


def mahalanobis(
    normal: MultivariateNormal, rows: np.ndarray, squared: np.ndarray, p_values: np.ndarray
) -> Working:
    line, (mean, cov), lines = _Lines(normal.cov), normal._given(), []
    line.blur = 0.0
    for row, value in zip(rows[:1], squared, strict=False):
        if np.isfinite(value):
            gap = _m(row) - _m(mean)
            lines += [
                line("D^{2}", "(x − μ)^{T} Σ^{−1} (x − μ)", Transposed(gap) * _m(cov) ** -1 * gap, value),
                Equation(symbol("D"), call("√", value), value**0.5),
            ]
    table = [
        [j + 1, value**0.5, p]
        for j, (value, p) in enumerate(zip(squared[:MOST_ROWS], p_values, strict=False))
    ]
    return _("Mahalanobis distance"), [
        Step(_("The inverse covariance measures each direction in its own standard deviations."), *lines),
        Conclusion(
            _(
                "D² is chi-squared on {count} degrees of freedom, which gives the chance of a point farther "
                "out.",
                count=len(mean),
            ),
            Table([_("point"), symbol("D"), _("probability")], table),
            part_shown(len(table), len(rows)),
        ),
    ]


def ellipse(normal: MultivariateNormal, level: float, squared: float, found: "Ellipse") -> Working:
    line, cov = _Lines(normal.cov), _m(normal._given()[1])
    axes = list(zip(found.variances, found.directions.T, found.semi_axes, strict=True))[:MOST_ROWS]
    pairs = [
        line(f"Σv_{{{j}}}", f"λ_{{{j}}} v_{{{j}}}", cov * _m(direction), value * direction)
        for j, (value, direction, _length) in enumerate(axes[:3], 1)
    ]
    lengths = [
        Equation(
            symbol("r_{#}", j),
            call("√", Number(squared) * value),
            length,
            call("√", symbol("c") * symbol("λ_{#}", j)),
        )
        for j, (value, _direction, length) in enumerate(axes[:3], 1)
    ]
    rows = [
        [j, value, length, *[Matrix(direction[None])] * line.small]
        for j, (value, direction, length) in enumerate(axes, 1)
    ]
    return _("The ellipse of a normal"), [
        Step(
            _(
                "The covariance only stretches its eigenvectors, which are the axes. Each eigenvalue is the "
                "variance along one."
            ),
            *pairs,
        ),
        Step(
            _(
                "The squared Mahalanobis distance is chi-squared on {count} degrees of freedom, so with "
                "probability {level} it is under c = {squared}.",
                count=len(normal.mean),
                level=level,
                squared=squared,
            ),
            *lengths,
        ),
        Conclusion(
            _("The ellipse about the mean that holds {level} of the probability:", level=level),
            Table([_("axis"), _("variance"), _("half-length"), *[_("direction")] * line.small], rows),
            part_shown(len(rows), len(normal.mean)),
        ),
    ]
