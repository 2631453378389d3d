"""The workings of multiple and canonical correlation, and of Kendall's W."""

from collections.abc import Sequence
from functools import reduce
from operator import mul

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.language import _
from chalkwork.stats.association import words
from chalkwork.stats.association.assumptions import ASSUMED
from chalkwork.stats.association.inference import Correlation
from chalkwork.stats.association.sets import CanonicalCorrelation, MultipleCorrelation, Root, Span, rao_power
from chalkwork.stats.tails import Null
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Matrix, Number, Transposed, abridged, call, symbol
from chalkwork.working.steps import Block, Step, Table


def _opening(result: Correlation, *spans: Span, kind: str = "") -> list[Step]:
    steps = [rows_step(result.n_used, result.n_dropped), Step(ASSUMED[kind or result.method])]
    for span in spans:
        if len(span.basis) < len(span.names):
            why = _(
                "Some of {names} are combinations of the others, so they count as {count}.",
                names=first_few(span.names),
                count=len(span.basis),
            )
            steps.append(Step(why))
    return steps


def _can_invert(*spans: Span) -> bool:
    return all(len(s.basis) == len(s.names) <= MOST_COLUMNS and abs(s.weights).max() < 1e3 for s in spans)


def _among(a: np.ndarray, b: np.ndarray) -> Matrix:
    return Matrix((a @ b.T).round(14))


def multiple(
    columns: Sequence[Column], span: Span, y: np.ndarray, left: float, result: MultipleCorrelation
) -> words.Steps:
    name, others, (k, spare) = columns[0].name, first_few([c.name for c in columns[1:]]), result.df
    weights, alone, R2 = span.basis @ y @ span.weights, span.units @ y, result.r_squared
    rows = [list(row) for row in zip(span.names, alone, weights, strict=True)][:MOST_ROWS]
    R, r, n = symbol("R^{2}"), _among(span.units, y[None]), result.n_used
    blur = 1e-14 * abs(span.weights).max() ** 2
    share = Equation(R, abridged(weights * alone, MOST_ROWS), R2, symbol("∑β·r"), blur=blur)
    inverted = None
    if _can_invert(span):
        product = Transposed(r) * _among(span.units, span.units) ** -1 * r
        inverted = Equation(R, product, R2, symbol("r^{T}·R_{xx}^{-1}·r"), blur=1e-12)
    return words.title("multiple", name, others), [
        *_opening(result, span, kind="eta" if len(columns) == 2 and columns[1].levels else ""),
        Step(
            _(
                "Standardise the columns, and find by least squares the weights β that best predict "
                "“{name}”. r is each predictor's own correlation with it. Labels enter as a column of 0 and "
                "1 for each level but the first.",
                name=name,
            ),
            Table(["", symbol("r"), symbol("β")], rows),
            part_shown(len(rows), len(alone)),
        ),
        Step(
            _(
                "R² is the share of the variance that the prediction accounts for, and R its correlation "
                "with the truth."
            ),
            share,
            inverted,
            Equation(symbol("R"), call("√", R2), result.value),
        ),
        Step(
            _("Even useless predictors account for some. Adjust for that, and test against it."),
            Equation(symbol("R_{adj}^{2}"), 1 - Number(left) * (n - 1) / spare, result.adjusted_r_squared),
            Equation(
                symbol("F"),
                (Number(R2) / k) / (Number(left) / spare),
                result.statistic,
                (R / symbol("k")) / ((1 - R) / symbol("(n − k − 1)")),
            ),
            Null("F", result.df).equation(result.statistic, result.p_value),
        ),
        Step(_INTERVAL),
        words.conclusion(
            result,
            _("“{name}” is related to {names}", name=name, names=others),
            _(
                "The share of its variance accounted for is {share}, or {adjusted} adjusted.",
                share=Number(R2),
                adjusted=Number(result.adjusted_r_squared),
            ),
        ),
    ]


_INTERVAL = _(
    "Fitted weights flatter a correlation, so its interval leans below it. The interval holds each true "
    "value under which the one seen would be no surprise, by an F approximation."
)


def canonical(
    sets: Sequence[Sequence[Column]],
    spans: tuple[Span, Span],
    roots: Sequence[Root],
    result: CanonicalCorrelation,
) -> words.Steps:
    (x, y), first, shown = spans, roots[0], min(len(roots), 3)
    names = [first_few([column.name for column in columns]) for columns in sets]
    a = Matrix(result.x_weights.to_numpy()[:, :1])
    header = [symbol("#_{#}", what, j + 1) for j in range(shown) for what in (_("weight"), _("loading"))]
    tables, sides = [], [(result.x_weights, result.x_loadings), (result.y_weights, result.y_loadings)]
    for letter, span, frames in zip("UV", spans, sides, strict=True):
        cells = np.stack(frames, axis=2)[:MOST_ROWS, :shown]
        rows = [[name, *row.flat] for name, row in zip(span.names, cells, strict=False)]
        tables.append(Table([symbol(letter), *header], rows))
    identities: list[Block] = []
    if _can_invert(x, y):
        xy = _among(x.units, y.units)
        chain = _among(x.units, x.units) ** -1 * xy * _among(y.units, y.units) ** -1 * Transposed(xy) * a
        rule = symbol("R_{xx}^{-1}·R_{xy}·R_{yy}^{-1}·R_{yx}·a")
        identities = [
            _("The first weights a are an eigenvector, whose eigenvalue is the correlation squared."),
            Equation(symbol("ρ_{1}^{2}·a"), chain, a.entries * first.value**2, rule, blur=1e-10),
        ]
    power = Number(first.wilks_lambda) ** Number(-1 / rao_power(len(x.basis), len(y.basis)))
    rows = [[j, r.value, r.low, r.high, r.p_value] for j, r in enumerate(roots[:MOST_ROWS], 1)]
    return _("Canonical correlation"), [
        *_opening(result, x, y),
        Step(
            _(
                "Standardise the columns, and find the weighted sum U of the first set and V of the second "
                "that are most correlated; then the next such pair, uncorrelated with those before. A "
                "loading is a column's correlation with its sum."
            ),
            *tables,
            *identities,
        ),
        Step(
            _(
                "Wilks' Λ multiplies the shares that the pairs leave unexplained. Rao's formula turns it "
                "into an F."
            ),
            Equation(symbol("Λ"), reduce(mul, (1 - Number(r.value) ** 2 for r in roots)), first.wilks_lambda),
            Equation(symbol("F"), (power - 1) * first.df2 / first.df1, first.F, blur=1e-14 * first.df2),
            Null("F", result.df).equation(first.F, first.p_value),
        ),
        Step(_INTERVAL),
        words.conclusion(
            result,
            _("the sets ({x}) and ({y}) are related", x=names[0], y=names[1]),
            _("Each p tests whether that pair's correlation and all after it are 0."),
            Table(["", symbol("ρ"), _("low"), _("high"), symbol("p")], rows),
        ),
    ]


def agreement(
    columns: Sequence[Column], ranks: np.ndarray, ties: float, spread: float, result: Correlation
) -> words.Steps:
    (m, n), sums, W = ranks.shape, ranks.sum(axis=0), result.value
    rows = [[i + 1, *ranks[:MOST_COLUMNS, i], sums[i]] for i in range(min(n, words.FIRST_ROWS))]
    header = [
        _("item ranked"),
        *(column.name for column in columns[:MOST_COLUMNS]),
        _("sum over all {count} judges", count=m),
    ]
    formula, rule = (
        12 * S / (k**2 * (N**3 - N) - k * T)
        for S, k, N, T in (map(Number, (spread, m, n, ties)), map(symbol, "SmnT"))
    )
    test = Step(
        _("Were the judges to rank at random, this would be nearly chi-squared."),
        Equation(symbol("χ^{2}"), m * (Number(n) - 1) * W, result.statistic, symbol("m·(n − 1)·W")),
        Null("χ^{2}", (n - 1,)).equation(result.statistic, result.p_value),
    )
    return words.NAMES["kendall_w"], [
        *_opening(result),
        Step(
            _(
                "Rank the items for each judge, and add each item's ranks. Judges who agree make the sums "
                "uneven."
            ),
            Table(header, rows),
            part_shown(len(rows), n),
        ),
        Step(
            _(
                "S adds the squared distances of the sums from their mean, {mean}. W is its share of what "
                "full agreement would give, where T adds t³ − t over ties of t items.",
                mean=Number(m * (n + 1) / 2),
            ),
            *words.sums({"S": (sums - sums.mean()) ** 2}),
            Equation(symbol("W"), formula, W, rule),
        ),
        words.exact_step(result) if result.exact else test,
        words.conclusion(
            result,
            _("the judges agree more than by chance"),
            _(
                "Full agreement gives 1, and {count} unrelated judges give {chance} on average.",
                count=m,
                chance=Number(1 / m),
            ),
        ),
    ]
