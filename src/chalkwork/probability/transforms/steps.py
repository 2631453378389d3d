"""The working of a change of variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from scipy.integrate import quad
from sympy.utilities.lambdify import implemented_function

from chalkwork.language import Message, _
from chalkwork.probability.transforms.checks import MASS_TOLERANCE, Check
from chalkwork.probability.transforms.pieces import inside
from chalkwork.probability.transforms.scalar import Stretch, below, fused
from chalkwork.probability.transforms.solving import Change
from chalkwork.symbolic.formulas import Formula, Rewriting
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.cells import part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, resolving, symbol, total
from chalkwork.working.steps import Block, Conclusion, Step, Table
from chalkwork.working.writers import Writer

_MOST_SHOWN = 6
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def _function(letter: str, symbols: Sequence[Any], values: Callable[..., Any] | None = None) -> Any:
    """Such as f_X. With ``values`` it can be checked."""
    marks = "".join(x.name for x in symbols).upper()
    name = (
        f"{letter}_{marks}" if marks.isascii() and marks.isalnum() and len(marks) == len(symbols) else letter
    )
    return implemented_function(name, values) if values else sp.Function(name)


@dataclass(frozen=True)
class _Span(Expression):
    """low < x < high"""

    x: Any
    low: Any
    high: Any

    def write(self, writer: Writer, digits: int) -> str:
        return " < ".join(Formula(part).write(writer, digits) for part in (self.low, self.x, self.high))


def _on(change: Change, stretch: Stretch, *content: Block) -> Step:
    return Step(_("For {span}:", span=_Span(change.ys[0], stretch.low, stretch.high)), *content)


def _at(change: Change, stretch: Stretch) -> dict[Any, Any]:
    image = change.images[0]
    image = image[(float(stretch.low) < image) & (image < float(stretch.high))]
    points = np.quantile(image, [0.2, 0.45, 0.8], method="nearest").tolist() if len(image) else None
    return {change.ys[0]: points or inside(stretch.low, stretch.high)}


def _defining(names: Sequence[Any], rules: Sequence[Any]) -> list[Definition]:
    return [Definition(Formula(name), Formula(rule)) for name, rule in zip(names, rules, strict=True)]


def working(change: Change, method: str) -> tuple[Message, list[Step]]:
    source, title = change.source, _("Change of variables")
    box = [_Span(x, *ends) for x, ends in zip(source.symbols, source.supports, strict=True)]
    start = [_function("f", source.symbols)(*source.symbols), *change.ys], [source.density, *change.formulas]
    steps = [Step(_("Start from this density, on {box}, and this map.", box=box), *_defining(*start))]
    if change.check is None:
        return title, [*steps, _unsolved(change)]
    f = _function(
        "f", source.symbols, lambda *at: sp.Lambda(tuple(source.symbols), source.density)(*at).evalf(30)
    )
    name = Formula(_function("f", change.ys)(*change.ys))
    if change.sheets:
        steps += _sheets(change, f, name)
    elif change.pieces:
        steps.append(_pieces(change))
        steps += _by_cdf(change, f, name) if method != "jacobian" and change.stretches else []
        steps += [_by_jacobian(change, f, name)] if method != "cdf" and change.stretches else []
    else:
        steps.append(_integrating(change, name))
    return title, [*steps, _checking(change.check, change.ys), _answer(change, name)]


def _pieces(change: Change) -> Step:
    (x,), (y,) = change.source.symbols, change.ys
    rows = [
        [
            _Span(x, one.low, one.high),
            _("rises") if one.sign > 0 else _("falls"),
            _Span(y, one.least, one.most),
            Formula(sp.Eq(x, one.inverse, evaluate=False)),
        ]
        if one.sign
        else [_Span(x, one.low, one.high), _("stays level"), Formula(sp.Eq(y, one.least)), ""]
        for one in change.pieces[: 2 * _MOST_SHOWN]
    ]
    return Step(
        _(
            "A map can be undone only where it is monotone, so cut it wherever it turns or breaks, and "
            "invert each piece."
        ),
        Table([_("piece"), _("the map"), _("its range"), _("inverse")], rows),
        part_shown(len(rows), len(change.pieces)),
    )


def _by_cdf(change: Change, f: Any, name: Formula) -> list[Step]:
    source, (y,), (closed, cdf) = change.source, change.ys, change.cdfs
    F = _function("F", source.symbols, lambda at: closed(at).evalf(30) if closed else source.cdf(float(at)))  # type: ignore[misc]
    totals, slopes = [], []
    for stretch in change.stretches[:_MOST_SHOWN]:
        at, middle = _at(change, stretch), inside(stretch.low, stretch.high)[0]
        sides = [below(source, change.pieces, middle, F)]
        if closed:
            cases = cdf.args if isinstance(cdf, sp.Piecewise) else [(cdf, sp.true)]
            sides.append(next(value for value, when in cases if when.subs(y, middle)))
        totals.append(_on(change, stretch, Rewriting(Formula(_function("F", [y])(y)), *sides, at=at)))
        slope = sp.Add(*(one.sign * f(one.inverse) * one.inverse.diff(y) for one in stretch.terms))
        slopes.append(_on(change, stretch, Rewriting(name, slope, stretch.density, at=at)))
    return [
        Step(
            _(
                "By the CDF: the new variable is at most {y} on the part of each piece that lies to one "
                "side of the inverse. The old CDF gives the probability of those parts.",
                y=Formula(y),
            ),
            *totals,
        ),
        Step(_("A density is the derivative of its CDF, so differentiate by the chain rule."), *slopes),
    ]


def _term(f: Any, inverse: Sequence[Any], slope: Any) -> Any:
    return sp.Mul(f(*inverse), sp.Abs(slope, evaluate=False), evaluate=False)


def _by_jacobian(change: Change, f: Any, name: Formula) -> Step:
    shown = []
    for stretch in change.stretches[:_MOST_SHOWN]:
        terms = [_term(f, [one.inverse], one.inverse.diff(change.ys[0])) for one in stretch.terms]
        rule = Rewriting(name, sp.Add(*terms, evaluate=False), stretch.density, at=_at(change, stretch))
        shown.append(_on(change, stretch, rule))
    return Step(
        _(
            "By the Jacobian: a short interval keeps its probability while its length changes. So each piece "
            "brings the old density at its inverse, times the size of the inverse's slope."
        ),
        *shown,
    )


class _Integration(Rewriting):
    """Checked by SciPy, since SymPy's own quadrature takes seconds and misses a narrow peak."""

    def __init__(self, name: Formula, change: Change, stretch: Stretch) -> None:
        integrals = sp.Add(*stretch.terms, evaluate=False)
        super().__init__(name, integrals, stretch.density, at=_at(change, stretch))
        self.change = change

    def holds(self) -> bool:
        ((y, points),), (integrals, density) = self.at.items(), self.sides
        found = [sum(self._value(one, y, float(at)) for one in sp.Add.make_args(integrals)) for at in points]
        return np.allclose(found, [float(density.subs(y, at)) for at in points], rtol=1e-5, atol=1e-100)

    def _value(self, integral: Any, y: Any, at: float) -> float:
        (t, *ends), source = integral.limits[0], self.change.source
        low, high = (float(end.subs(y, at)) for end in ends)
        values = source.points[source.symbols.index(t)]
        peak = values[abs(self.change.images[0] - at).argmin()]
        reach = values.std() * 10.0 ** np.arange(-9, 4)
        knots = np.unique(np.clip([low, high, *(peak - reach), *(peak + reach)], low, high))
        function = as_function(integral.function, [t, y])
        return sum(quad(function, *span, (at,), epsabs=0, full_output=True)[0] for span in pairwise(knots))


def _integrating(change: Change, name: Formula) -> Step:
    return Step(
        _(
            "Swap one old variable for the new one, multiplying by the size of the Jacobian, and integrate "
            "the other out. Its limits keep both inside their supports."
        ),
        _("Each part of the map has its own integral, over the values where that part is the one chosen.")
        if isinstance(change.formulas[0], sp.Max | sp.Min | sp.Abs)
        else None,
        *(_on(change, one, _Integration(name, change, one)) for one in change.stretches[:_MOST_SHOWN]),
    )


def _typical(change: Change, region: Any = sp.true) -> dict[Any, Any]:
    points = [dict(zip(change.ys, at, strict=True)) for at in change.images.T[137::211].tolist()]
    points = [at for at in points if region.subs(at)][:3]
    return {y: [at[y] for at in points] for y in change.ys} if points else {}


def _sheets(change: Change, f: Any, name: Formula) -> list[Step]:
    xs, undoing, carrying = change.source.symbols, list[Block](), []
    scaling: list[Block] = []
    for sheet in change.sheets[:_MOST_SHOWN]:
        if not (at := _typical(change, sheet.region)):
            continue
        solution = Step(_("For {span}:", span=_region(sheet.region)), *_defining(xs, sheet.inverse))
        undoing += solution.content if sheet.region == sp.true else [solution]
        slopes = sp.Matrix(sheet.inverse).jacobian(change.ys)
        rows = [[Formula(x), *map(Formula, row)] for x, row in zip(xs, slopes.tolist(), strict=True)]
        scaling.append(Table(["", *([symbol("∂/∂"), Formula(y)] for y in change.ys)], rows))
        scaling.append(Rewriting(symbol("det J"), slopes.det(method="berkowitz"), sheet.determinant, at=at))
        term = _term(f, sheet.inverse, sheet.determinant)
        carrying.append(Rewriting(name if len(change.sheets) == 1 else None, term, sheet.density, at=at))
    return [
        Step(
            _("Solve for the old variables. Each solution counts where it lands inside their support."),
            *undoing,
        ),
        Step(_("The determinant of the inverse's derivatives says how it scales a small volume."), *scaling),
        Step(
            _(
                "A small volume keeps its probability, so each solution brings the old density times that "
                "scale."
            ),
            *carrying,
        ),
    ]


def _region(region: Any) -> Any:
    return _("all values") if region == sp.true else Formula(region)


def _checking(check: Check, ys: list[Any]) -> Step:
    mass = Equation(symbol("#", _("total probability")), total(check.masses), 1, tolerance=2 * MASS_TOLERANCE)
    why = _("Check it numerically, against evenly spread points of the source put through the map.")
    if not check.rows:
        return Step(why, mass)
    spread = check.rows[-1][0] - check.rows[0][0]
    rows = [[resolving(at, spread), *chances] for at, *chances in check.rows[1::2] or check.rows]
    return Step(why, mass, Table([Formula(ys[0]), _("CDF by integrating"), _("share of the points")], rows))


def _answer(change: Change, name: Formula) -> Conclusion:
    cases: list[list[Any]] = [
        [_Span(change.ys[0], one.low, one.high), Formula(one.density)] for one in fused(change.stretches)
    ]
    regions = dict.fromkeys(sheet.region for sheet in change.sheets)
    cases += [
        [_region(r), Formula(sp.Add(*(s.density for s in change.sheets if s.region == r)))] for r in regions
    ]
    atoms = [
        _("The single value {value} has probability {p}, which no density can hold.", value=Formula(at), p=p)
        for at, p in change.atoms.items()
    ]
    if not cases:
        return Conclusion(*atoms)
    return Conclusion(
        _("The density is this, and 0 elsewhere:")
        if len(regions) < 2
        else _("The density is the sum of the parts that apply:"),
        *(Step(_("For {span}:", span=where), Definition(name, density)) for where, density in cases),
        *atoms,
        change.named and _("That is the distribution {name}.", name=change.named.written()),
    )


def _unsolved(change: Change) -> Conclusion:
    rows = []
    for y, image in zip(change.ys, change.images, strict=True):
        values = np.quantile(image, _QUANTILES, method="nearest").tolist()
        rows.append([Formula(y), *(resolving(value, values[-1] - values[0]) for value in values)])
    return Conclusion(
        _(
            "Could not solve: no formula for the density was found in time that passes the numerical check. "
            "One may still exist. These quantiles are numerical:"
        ),
        Table(["", *(f"{level:.0%}" for level in _QUANTILES)], rows),
    )
