"""The working of a correlation of two columns, partial or not."""

import math
from collections.abc import Sequence

import numpy as np

from chalkwork.io.columns import Column
from chalkwork.language import Message, _
from chalkwork.stats.association import words
from chalkwork.stats.association.assumptions import ASSUMED, pearson_checks, spread_doubts
from chalkwork.stats.association.inference import Correlation, kendall_variance
from chalkwork.stats.association.kinds import as_groups
from chalkwork.stats.association.pair import Pair
from chalkwork.stats.association.pairwise import unit
from chalkwork.stats.association.words import FIRST_ROWS
from chalkwork.stats.significance.counts import Frequencies
from chalkwork.stats.tails import Null
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import first_few, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def working(pair: Pair, result: Correlation) -> words.Steps:
    method, (x, y, *fixed) = result.method, pair.columns
    checks, doubts = pearson_checks(pair, result) if method == "pearson" else (None, [])
    if "biserial" in method:
        calculation, doubts = _two_groups(pair, result), spread_doubts(pair)
        claim = _("the mean of “{y}” differs between the groups of “{x}”", x=x.name, y=y.name)
    else:
        calculation = (_partial if fixed else _kendall if method == "kendall" else _plain)(pair, method)
        claim = _("“{x}” and “{y}” are correlated", x=x.name, y=y.name)
    claim, direction = _sided(claim, x, y, result), _direction(x, y, pair.r, method, fixed)
    if fixed:
        claim = _("{claim} when holding {names} fixed", claim=claim, names=first_few([c.name for c in fixed]))
    return words.title(method, x.name, y.name), [
        rows_step(result.n_used, result.n_dropped),
        Step(ASSUMED[method], checks),
        *calculation,
        words.exact_step(result) if result.exact else _test(pair, result),
        *_interval(pair, result),
        words.conclusion(result, claim, direction, words.strength(result.value), *doubts),
    ]


def table_working(groups: list[Column], test: Frequencies, result: Correlation) -> words.Steps:
    (x, y), direction = groups, None
    steps = [one for one in test._working()[1] if isinstance(one, Step) and not isinstance(one, Conclusion)]
    if result.method == "phi":
        a, b, c, d = map(Number, test.observed.flat)
        formula = (a * d - b * c) / call("√", (a + b) * (c + d) * (a + c) * (b + d))
        why = _("Phi is Pearson's r with each column coded as 0 and 1. It is V with a sign.")
        steps.append(Step(why, Equation(symbol("φ"), formula, result.value, blur=1e-14)))
        direction = _direction(x, y, result.value, "phi")
    claim = _("“{first}” and “{second}” are related", first=x.name, second=y.name)
    doubts = [one.note for one in test.assumptions if one.holds is False]
    return words.title(result.method, x.name, y.name), [
        rows_step(result.n_used, result.n_dropped),
        Step(ASSUMED[result.method]),
        *steps,
        words.conclusion(result, _sided(claim, x, y, result), direction, *doubts),
    ]


def _sided(claim: Message, x: Column, y: Column, result: Correlation) -> Message:
    return {
        "less": _("“{x}” and “{y}” are negatively correlated", x=x.name, y=y.name),
        "greater": _("“{x}” and “{y}” are positively correlated", x=x.name, y=y.name),
    }.get(result.alternative, claim)


def _direction(x: Column, y: Column, r: float, method: str, fixed: Sequence[Column] = ()) -> Message | None:
    if abs(r) < 1e-12:
        return None
    x, up = as_groups(x) if "biserial" in method else x, r > 0
    first = _("“{name}” is higher", name=x.name)
    lower = _("“{name}” tends to be lower", name=y.name)
    second = _("“{name}” tends to be higher", name=y.name) if up else lower
    if x.levels and len(x.levels) == 2:
        first = _("“{name}” is {value}", name=x.name, value=str(x.levels[1]))
    if y.levels and len(y.levels) == 2:
        second = _("“{name}” is {value} more often than elsewhere", name=y.name, value=str(y.levels[int(up)]))
    if names := first_few([column.name for column in fixed]):
        return _(
            "Among rows alike in {names}, where {first}, {second}.", names=names, first=first, second=second
        )
    return _("In these rows, where {first}, {second}.", first=first, second=second)


def _numbers(values: np.ndarray) -> list[Number]:
    spread = np.ptp(values) / 10
    return [resolving(value, spread) for value in values[:FIRST_ROWS]]


def _cells(column: Column) -> list:
    levels = column.levels
    return [str(levels[code]) for code in column.values[:FIRST_ROWS]] if levels else _numbers(column.values)


def _plain(pair: Pair, method: str) -> list[Step]:
    if method == "pearson":
        return _moments(pair, "r")
    (x, y), (a, b), n = pair.columns, pair.scores, len(pair.scores[0])
    header = [x.name, y.name, *(_("rank of {name}", name=column.name) for column in (x, y))]
    rows = [list(row) for row in zip(_cells(x), _cells(y), a, b, strict=False)]
    why = _(
        "Replace each value by its rank, so that only order counts. Tied values share the mean of their "
        "ranks."
    )
    if min(len(np.unique(a)), len(np.unique(b))) < n:
        return [Step(why, Table(header, rows), part_shown(len(rows), n)), *_moments(pair, "ρ")]
    squares = (a - b) ** 2
    table = Table([*header, symbol("d^{2}")], [[*row, d] for row, d in zip(rows, squares, strict=False)])
    rule = 1 - 6 * symbol("∑d^{2}") / (symbol("n") * (symbol("n") ** 2 - 1))
    return [
        Step(why, table, part_shown(len(rows), n)),
        Step(
            _("With no ties, Pearson's r of the ranks needs only the differences d between them."),
            *words.sums({"∑d^{2}": squares}),
            Equation(symbol("ρ"), 1 - Number(6) * squares.sum() / (n * (Number(n) ** 2 - 1)), pair.r, rule),
        ),
    ]


def _moments(pair: Pair, letter: str) -> list[Step]:
    (a, b), moved = pair.scores, pair.scores - pair.scores[:, :1]
    moved -= moved.mean(axis=1, keepdims=True)
    reach = abs(moved).max(axis=1, keepdims=True)
    # Squares must stay within the doubles, so absurdly large or small differences get a unit of their own.
    dx, dy = np.where(abs(moved) < 1e-13 * reach, 0.0, moved / np.where(abs(np.log10(reach)) > 140, reach, 1))
    terms = {"S_{xy}": dx * dy, "S_{xx}": dx * dx, "S_{yy}": dy * dy}
    xy, xx, yy = (Number(one.sum()) for one in terms.values())
    shown = {"x": _numbers(a), "y": _numbers(b), "Δx": dx, "Δy": dy, "Δx·Δy": dx * dy}
    x, y = (resolving(values.mean(), np.ptp(values) / 10) for values in (a, b))
    why = _(
        "Measure each row from the means, {x} and {y}. Its product is positive where both lie on the same "
        "side of their means.",
        x=x,
        y=y,
    )
    if pair.extras:
        shown = {"x": dx[:FIRST_ROWS], "y": dy, "x·y": dx * dy}
        why = _("What is left has mean 0. A row's product is positive where both fits miss on the same side.")
    rows = [list(row) for row in zip(*shown.values(), strict=False)]
    rule = symbol("S_{xy}") / call("√", symbol("S_{xx}") * symbol("S_{yy}"))
    ratio = Equation(symbol(letter), xy / call("√", xx * yy), pair.r, rule, blur=1e-12)
    how = _("Add the products, and divide by the most that they could add up to. That takes out the units.")
    return [
        Step(why, Table(list(map(symbol, shown)), rows), part_shown(len(rows), len(a))),
        Step(how, *words.sums(terms), ratio),
    ]


def _partial(pair: Pair, method: str) -> list[Step]:
    (units, span), (x, y, *_fixed) = pair.extras, pair.columns
    why = _(
        "Fit “{x}” and “{y}” by least squares on {names}, and call what is left of them x and y, in standard "
        "deviations of the whole.",
        x=x.name,
        y=y.name,
        names=first_few(span.names),
    )
    steps = [Step(why, _("All columns are ranked first.") if method == "partial_spearman" else None)]
    steps += _moments(pair, "r_{xy·z}")
    if len(span.names) == 1 and max(abs(units @ span.units[0])) < 0.9999:
        xy, xz, yz = map(Number, (units[0] @ units[1], *units @ span.units[0]))
        a, b, c = (symbol(f"r_{{{letters}}}") for letters in ("xy", "xz", "yz"))
        shortcut, rule = (
            (p - q * s) / call("√", (1 - q**2) * (1 - s**2)) for p, q, s in ((xy, xz, yz), (a, b, c))
        )
        why = _("With one column z held fixed, the three plain correlations give the same.")
        steps.append(Step(why, Equation(symbol("r_{xy·z}"), shortcut, pair.r, rule, blur=1e-10)))
    return steps


def _two_groups(pair: Pair, result: Correlation) -> list[Step]:
    groups, y = as_groups(pair.columns[0]), pair.scores[1]
    moved, n = y - y[0], len(y)
    parts, sd = [moved[groups.values == code] for code in (0, 1)], np.ptp(y) / np.ptp(unit(y)) / math.sqrt(n)
    low, high = (resolving(part.mean() + y[0], sd / 10) for part in parts)
    p, q = (Number(len(part) / n) for part in parts[::-1])
    rows = [
        [str(level), len(part), mean]
        for level, part, mean in zip(groups.levels or (), parts, (low, high), strict=True)
    ]
    rule = (symbol("M_{1}") - symbol("M_{0}")) / symbol("s") * call("√", symbol("p") * symbol("q"))
    why = _(
        "Code the groups as 0 and 1. Pearson's r is then the gap between their means, in standard deviations "
        "s of all the rows (dividing by n), scaled by the groups' shares p and q."
    )
    formula, blur = (high - low) / sd * call("√", p * q), 1e-14 * (1 + abs(y[0]) / sd)
    table = Table([groups.name, symbol("n"), _("mean")], rows)
    steps = [Step(why, table, Equation(symbol("r"), formula, pair.r, rule, blur=blur))]
    if result.method == "biserial":
        normal = Null("Z").distribution
        height = float(normal.prob(normal.quantile(p.value)))
        rule = symbol("r") * call("√", symbol("p") * symbol("q")) / symbol("h")
        why = _(
            "Cutting a normal quantity in two weakens its correlations by a known factor, so undo that. h is "
            "the height of the normal density at the cut."
        )
        undone = Equation(symbol("r_{b}"), Number(pair.r) * call("√", p * q) / height, result.value, rule)
        beyond = _("A value beyond 1 means that the quantity behind the groups is not normal.")
        steps.append(Step(why, undone, beyond if abs(result.value) > 1 else None))
    return steps


def _kendall(pair: Pair, _method: str) -> list[Step]:
    (score, ties), (x, y), n = pair.extras, pair.scores, len(pair.scores[0])
    every, tied = n * (n - 1) // 2, ties[:, 1] / 2
    twins = np.unique(x + 1j * y, return_counts=True)[1]
    untied = every - tied.sum() + (twins * (twins - 1) // 2).sum()
    C, D = (untied + score) / 2, (untied - score) / 2
    signs = [np.sign(x[i + 1 :] - x[i]) * np.sign(y[i + 1 :] - y[i]) for i in range(min(n, FIRST_ROWS))]
    rows = [
        [a, b, (s > 0).sum(), (s < 0).sum()]
        for a, b, s in zip(*map(_cells, pair.columns), signs, strict=True)
    ]
    N = symbol("N")
    return [
        Step(
            _(
                "Compare each row with every row below it. Two rows are concordant if both columns put them "
                "in the same order, and discordant if in opposite orders. In all, C = {C} and D = {D}.",
                C=int(C),
                D=int(D),
            ),
            Table([*(column.name for column in pair.columns), _("concordant"), _("discordant")], rows),
            part_shown(len(rows), n),
        ),
        Step(
            _("Of the N pairs of rows, those tied in a column (T) cannot count, so they leave the divisor."),
            Equation(N, n * (Number(n) - 1) / 2, every),
            Equation(
                symbol("τ_{b}"),
                (Number(C) - D) / call("√", (Number(every) - tied[0]) * (Number(every) - tied[1])),
                pair.r,
                (symbol("C") - symbol("D")) / call("√", (N - symbol("T_{x}")) * (N - symbol("T_{y}"))),
            ),
        ),
    ]


def _test(pair: Pair, result: Correlation) -> Step:
    null, r = pair.inference.null, Number(pair.r)
    tail = null.equation(result.statistic, result.p_value, result.alternative)
    if result.method == "kendall":
        score, variance = pair.extras[0], kendall_variance(pair.extras[1])
        why = _(
            "Were the columns unrelated, C − D would be nearly normal about 0, with a variance set by n and "
            "the ties."
        )
        return Step(why, Equation(symbol("z"), Number(score) / call("√", variance), result.statistic), tail)
    why = _(
        "Were the true correlation 0, this would follow Student's t with {df} degrees of freedom.",
        df=result.df,
    )
    t, rule = (
        a * call("√", df / (1 - a**2)) for a, df in ((r, Number(result.df)), (symbol("r"), symbol("df")))
    )
    return Step(why, Equation(symbol("t"), t, result.statistic, rule), tail)


def _interval(pair: Pair, result: Correlation) -> list[Step]:
    test, r = pair.inference, Number(pair.r)
    if math.isnan(test.low) or abs(pair.r) == 1:
        return []
    centre, critical = math.atanh(pair.r), Null("Z").critical(result.effect.confidence)
    if test.null.df:
        top, n, less = 1 + r**2 / 2 if "spearman" in result.method else Number(1), test.null.df[0] + 2, 3
    else:
        top, n, less = Number(0.437), result.n_used, 4
    error, reach = call("√", top / (Number(n) - less)), Number(critical) * test.error
    widening = test.error / float(error.evaluate(None))
    is_tied = abs(widening - 1) > 1e-9
    return [
        Step(
            _(
                "A correlation's errors are lopsided near ±1, but those of Fisher's transform of it are "
                "nearly normal. So take the interval there, and turn its ends back."
            ),
            Equation(symbol("ζ"), call("ln", (1 + r) / (1 - r)) / 2, centre, blur=1e-15),
            Equation(symbol("SE"), error * widening if is_tied else error, test.error),
            _("The last factor of SE allows for the ties.") if is_tied else None,
            Equation(symbol("#", _("lower end")), call("tanh", centre - reach), test.low, blur=1e-12),
            Equation(symbol("#", _("upper end")), call("tanh", centre + reach), test.high, blur=1e-12),
            _(
                "The same factor takes these ends to the biserial scale, as far as ±1, or the value if that "
                "is farther."
            )
            if result.method == "biserial"
            else None,
        )
    ]
