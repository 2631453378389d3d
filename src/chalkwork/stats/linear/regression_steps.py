"""The working of a regression."""

import math
from itertools import islice

import numpy as np

from chalkwork.language import Message, _
from chalkwork.stats.linear import evidence_steps
from chalkwork.stats.linear.assumptions import checks_step
from chalkwork.stats.linear.effects import effect_sentence
from chalkwork.stats.linear.prediction_steps import fitted_value
from chalkwork.stats.linear.regression import Fitted
from chalkwork.stats.tails import Null
from chalkwork.stats.words import cell, interval_lines, rows_step, verdict
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, first_few, part_shown, percent
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import PI, Matrix, Number, abridged, call, resolving, symbol
from chalkwork.working.steps import Conclusion, Step, Table

_FIRST_ROWS = 5


def _title(fitted: Fitted) -> Message:
    predictors = first_few([variable.name for variable in fitted.solution.design.variables], 6)
    names = {"response": fitted.response, "predictors": predictors}
    if fitted.candidates:
        return _("Bayesian regression of {response} on {predictors}", **names)
    if fitted.ridge:
        return _("Ridge regression of {response} on {predictors}", **names)
    return _("Regression of {response} on {predictors}", **names)


def working(fitted: Fitted) -> tuple[Message, list[Step]]:
    solution = fitted.solution
    steps = [rows_step(solution.reduced.n_used, solution.reduced.n_dropped), _model(fitted)]
    if fitted.candidates:
        steps += evidence_steps.steps(fitted)
    else:
        steps.append(_ridge(fitted) if fitted.ridge else _likelihood(fitted))
    steps += _solving(fitted)
    if fitted.columns is not None:
        steps.append(_residuals(fitted))
    if solution.variance > 0:
        steps += [_errors(fitted), _share(fitted)]
    if fitted.checks:
        steps.append(checks_step(fitted.checks))
    return _title(fitted), [*steps, _conclusion(fitted)]


def _model(fitted: Fitted) -> Step:
    design = fitted.solution.design
    named = (f"[{name}]" if v.levels else name for v in design.variables for name in v.names)
    names = list(islice(named, MOST_COLUMNS))
    terms = "".join(f" + b_{{{place}}}·#" for place in range(1, len(names) + 1))
    bases = [f"{v.name}={v.levels[0]}" for v in design.variables if v.levels]
    return Step(
        _(
            "The model is a weighted sum plus noise ε, which is independent and Gaussian, with one variance "
            "σ²."
        ),
        Definition(
            symbol("#", fitted.response),
            symbol("b_{0}" + terms + " + …" * (design.width > len(names) + 1) + " + ε", *names),
        ),
        _(
            "A level's term is 1 in its rows and 0 in the others, so its coefficient is a difference from: "
            "{levels}.",
            levels=first_few(bases),
        )
        if bases
        else None,
    )


def _likelihood(fitted: Fitted) -> Step:
    n, left = fitted.solution.reduced.weight, fitted.solution.misfit
    text = _(
        "The Gaussian log-likelihood depends on the coefficients only through RSS, the sum of the squared "
        "residuals. So least squares is maximum likelihood."
    )
    rule = Definition(symbol("ln L"), symbol("−(n/2) ln(2πσ^{2}) − RSS / (2σ^{2})"))
    if not left:
        return Step(text, rule)
    return Step(
        text,
        rule,
        _("At the least RSS, the likeliest variance is RSS / n:"),
        Equation(symbol("σ^{2}"), Number(left) / n, left / n),
        Equation(
            symbol("ln L"),
            -(Number(n) / 2 * call("ln", 2 * PI * (left / n))) - left / (2 * Number(left / n)),
            -n / 2 * (math.log(2 * math.pi * left / n) + 1),
        ),
    )


def _ridge(fitted: Fitted) -> Step:
    solution = fitted.solution
    assert solution.prior is not None
    size = float(((solution.prior @ solution.scaled) ** 2).sum()) / fitted.ridge
    penalised = solution.residual_sum_sq + Number(fitted.ridge) * size
    return Step(
        _(
            "Give each standardised slope z a Gaussian prior, with mean 0 and variance σ² / λ. Its logarithm "
            "adds a penalty to the squared residuals, RSS. So ridge regression is the MAP estimate."
        ),
        Definition(symbol("ln p(b | y)"), symbol("C − (RSS + λ ∑ z^{2}) / (2σ^{2})")),
        _("The least value of the penalised sum is:"),
        Equation(symbol("RSS + λ ∑ z^{2}"), penalised, solution.misfit, blur=1e-20 * solution.explained),
    )


def _solving(fitted: Fitted) -> list[Step]:
    solution, reduced = fitted.solution, fitted.solution.reduced
    why = _(
        "At the least sum, its derivative by each slope is 0. With X and y centred on their means, that "
        "gives the normal equations."
    )
    how = _(
        "The computation inverts no such matrix: it solves with a triangular factor of the scaled columns."
    )
    if not 1 < len(solution.kept) <= MOST_COLUMNS:
        return [Step(why, how)]
    change, slopes = reduced.design.change(reduced.design.plain), solution.kept[1:]
    root = reduced.root @ change
    means, X, y = root[0] / root[0, 0], root[1:, slopes], root[1:, -1]
    S, b, name = X.T @ X, solution.coefficients[slopes], "X^{T}X"
    if solution.prior is not None:
        pull = solution.prior @ change[:-1, slopes]
        S, name = S + pull.T @ pull, "(X^{T}X + P)"
    across, up = np.linalg.norm(X), np.linalg.norm(y)
    # The slopes are from the decimals as written, and these sums from doubles, which a far origin coarsens.
    coarse = 1e-15 * abs(root[0])
    blur = 1e-9 * ((abs(S) @ abs(b)).max() + across * up)
    blur += across * (coarse[-1] + coarse[slopes] @ abs(b)) + up * coarse[slopes].max()
    if len(b) == 1:
        rule = symbol("X^{T}y / " + name)
        solved = Equation(symbol("b_{1}"), Number(X[:, 0] @ y) / S[0, 0], b[0], rule, blur=blur / S[0, 0])
    else:
        product, rule = Matrix(S) * b[:, None], symbol("X^{T}y")
        solved = Equation(symbol(name + "b"), product, (X.T @ y)[:, None], rule, blur=blur)
    shift = [Number(slope) * mean for slope, mean in zip(b, means[slopes], strict=True)]
    blur = 1e-9 * (abs(b) @ abs(means[slopes]) + up)
    return [
        Step(why, None if solution.prior is None else _("The prior adds its precision, P."), solved, how),
        Step(
            _("The fit passes through the means of the columns, which fixes the intercept."),
            Equation(symbol("b_{0}"), means[-1] - abridged(shift), solution.coefficients[0], blur=blur),
        ),
    ]


def _residuals(fitted: Fitted) -> Step:
    places, columns, response, residuals = fitted.rows
    spread = float(response.std())
    rows = [
        [place + 1, resolving(y, spread), resolving(y - left, spread), left if fitted.solution.misfit else 0]
        for place, y, left in zip(places[:_FIRST_ROWS], response, residuals, strict=False)
    ]
    return Step(
        _("A residual is what the fit misses in a row, and stands in for its noise. For the first row:"),
        fitted_value(fitted, columns, response[0] - residuals[0]),
        Table([_("row"), fitted.response, _("fitted"), _("residual")], rows),
        part_shown(len(rows), len(places)),
    )


def _errors(fitted: Fitted) -> Step:
    solution, s = fitted.solution, math.sqrt(fitted.solution.variance)
    place = solution.kept[:2][-1]
    value, error, low, high, t, p_value = (column[place] for column in fitted.table.values())
    equations = [
        Equation(
            symbol("SE"), Number(s) * solution.multipliers[place], error, symbol("s") * call("√", symbol("c"))
        ),
        *interval_lines(value, low, high, fitted.critical, error),
    ]
    if solution.prior is None:
        equations += [
            Equation(symbol("t"), Number(value) / error, t),
            Null("T", (solution.df,)).equation(t, p_value, "two-sided"),
        ]
    return Step(
        _(
            "The fit bends towards its own noise, so s divides the least sum by its degrees of freedom, not "
            "n."
        ),
        Equation(symbol("s"), call("√", Number(solution.misfit) / solution.df), s),
        _(
            "A coefficient's variance is s² times its entry c on the diagonal of the inverse of the normal "
            "equations' matrix. Student's t gives the interval. For {term}:",
            term=solution.design.names[place],
        ),
        *equations,
    )


def _share(fitted: Fitted) -> Step:
    solution, (statistic, df, p_value) = fitted.solution, fitted.test
    total = solution.explained + solution.misfit
    step = Step(
        _("R² is the share of the squares about the mean that the fit removes."),
        Equation(symbol("R^{2}"), 1 - Number(solution.residual_sum_sq) / total, fitted.r_squared),
    )
    if not math.isnan(statistic):
        step.content += [
            _("F asks whether that is more than as many useless terms would explain."),
            Equation(symbol("F"), Number(solution.explained) / df[0] / solution.variance, statistic),
            Null("F", df).equation(statistic, p_value),
        ]
    return step


def _conclusion(fitted: Fitted) -> Conclusion:
    solution, (statistic, _df, p_value) = fitted.solution, fitted.test
    names = [_("intercept"), *solution.design.names[1:]]
    header = [_("term"), _("coefficient"), _("standard error"), _("low"), _("high"), "t", "p"]
    header = header if solution.prior is None else [*header[:2], _("sd"), *header[3:5]]
    rows = [
        [names[at], *(cell(column[at]) for column in fitted.table.values())][: len(header)]
        for at in solution.kept
    ]
    findings = []
    if not math.isnan(statistic):
        claim = _("{response} is related to these terms", response=fitted.response)
        findings = [verdict(claim, p_value, fitted.confidence), effect_sentence(_("R²"), fitted.effect)]
    elif not math.isnan(fitted.r_squared):
        findings = [_("R² is {value}.", value=fitted.r_squared)]
    if solution.df:
        findings.append(
            _("The noise has a standard deviation of about {sd}.", sd=math.sqrt(solution.variance))
        )
    confidence = percent(fitted.confidence)
    return Conclusion(
        _("The coefficients, with {confidence} confidence intervals:", confidence=confidence)
        if solution.prior is None
        else _(
            "The coefficients' posterior means, with {confidence} credible intervals:", confidence=confidence
        ),
        Table(header, rows[:MOST_ROWS]),
        part_shown(MOST_ROWS, len(rows)),
        *findings,
        *fitted.notes,
    )
