"""The working of a maximum-likelihood estimate."""

import math
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import entr

from chalkwork import distributions as d
from chalkwork.distributions.estimation.fits import Fit, entry
from chalkwork.distributions.estimation.likelihood import Formulaic
from chalkwork.distributions.estimation.likelihood_steps import log_likelihood, sums, values_used
from chalkwork.distributions.estimation.notation import Vanishing, root, worked
from chalkwork.distributions.estimation.solution_steps import solution
from chalkwork.language import Message, _
from chalkwork.working.cells import MOST_ROWS, nats, part_shown, percent
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Matrix, Number, Symbol, resolving, symbol
from chalkwork.working.steps import Block, Conclusion, Step, Table

_FIRST_ENTRY = _("Of each array, the first entry is shown.")


def interval_header(level: float) -> list[Message]:
    return [_("{level} from", level=percent(level)), _("up to")]


def _first(fit: Fit, name: str, mark: str = "") -> tuple[Symbol, tuple[int, ...]]:
    """The symbol and the place of a parameter's first entry."""
    place = (0,) * np.ndim(fit.point[name])
    return fit.likelihood.letter(name, ",".join(filter(None, ["1" * len(place), mark]))), place


def _first_error(fit: Fit, name: str) -> Equation | Definition:
    (letter, place), of = _first(fit, name), fit.likelihood
    named, error = symbol(f"SE({letter.template})"), entry(fit.errors[name], place)
    if of.family is not d.MultivariateNormal or getattr(of, "has_gaps", False):
        return Definition(named, Number(error))

    def formula(variance: Expression, n: Any) -> Expression:
        return root(variance / n if name == "mean" else 2 * variance**2 / n)

    filled = formula(Number(of.floats(fit.point).cov[0, 0]), of.sample.n)
    return Equation(named, filled, error, formula(symbol("Σ_{11}"), symbol("n")))


def _errors(fit: Fit) -> Step:
    likelihood: Any = fit.likelihood
    names = [symbol(f"SE({likelihood.letter(name).template})") for name in fit.point]
    if likelihood.family is d.Uniform:
        why = _("The standard error is the spread of the most extreme of n uniform values.")
        return Step(why, *(worked(name, likelihood.error()) for name in names))
    if likelihood.family in (d.Categorical, d.Multinomial):
        p, error = (found["probabilities"][0] for found in (fit.point, fit.errors))
        first = root(Number(p) * (1 - Number(p)) / likelihood.counts.sum())
        name = symbol("SE(#)", likelihood.sample.columns[0])
        why = _("Each symbol against all the others is a coin, and has a coin's standard error. The first:")
        return Step(why, None if math.isnan(error) else Equation(name, first, error))
    if likelihood.on_edge(fit.point):
        return Step(_("At the edge of its range an estimate has no standard error, but it has an interval."))
    why = _(
        "The sharper the peak, the surer the estimate. The information I is minus the second derivative "
        "of ℓ there, and its inverse is about the estimate's variance, whose root is the standard error."
    )
    if any(np.ndim(value) for value in fit.point.values()):
        gaps = getattr(likelihood, "has_gaps", False)
        note = _("With gaps, each error counts only the rows that have its columns.") if gaps else None
        return Step(why, note, _FIRST_ENTRY, *(_first_error(fit, name) for name in fit.point))
    if not all(map(math.isfinite, errors := list(fit.errors.values()))):
        return Step(why)
    information = likelihood.information(fit.point)
    shown: list[Block | None] = [Definition(symbol("I"), Matrix(information))]
    if isinstance(likelihood, Formulaic):
        rules, filled = map(likelihood.free_curvatures, (likelihood.symbols(), likelihood.numbers(fit.point)))
        shown = [
            worked(symbol("I" if len(errors) == 1 else f"I_{{{i + 1}{j + 1}}}"), filled[i][j], rules[i][j])
            for i, j in zip(*np.triu_indices(len(errors)), strict=True)
            if information[i, j]
        ]
    for i, (name, error) in enumerate(zip(names, errors, strict=True)):
        own: Expression = Number(information[i, i])
        if len(errors) == 2 and information[0, 1]:
            own -= Number(information[0, 1]) ** 2 / information[1 - i, 1 - i]
        shown.append(
            Equation(name, 1 / root(own), error) if len(errors) < 3 else Definition(name, Number(error))
        )
    return Step(why, *shown)


def _intervals(fit: Fit) -> Step:
    blocks: list[Block | None] = []
    for name, (*ends, why) in fit.intervals.items():
        place = _first(fit, name)[1]
        values = [entry(end, place) for end in fit.ends(name)]
        if math.isnan(sum(values)):
            continue
        blocks += [text for text in [why, *[_FIRST_ENTRY] * bool(place)] if text not in blocks]
        for end, value, mark in zip(ends, values, ("low", "high"), strict=True):
            letter, shown = _first(fit, name, mark)[0], resolving(value, values[1] - values[0])
            blocks.append(
                Equation(letter, end, shown) if isinstance(end, Expression) else Definition(letter, shown)
            )
    why = _(
        "An interval made as follows covers the true value in about {level} of samples.",
        level=percent(fit.level),
    )
    return Step(why, *blocks)


def _least_divergence(fit: Fit) -> Step:
    likelihood: Any = fit.likelihood
    n = likelihood.sample.n
    data, model = _("data"), _("model")
    cross = worked(symbol("H(#, #)", data, model), Number(-fit.log_likelihood) / n, symbol("−ℓ / n"))
    divergence = None
    if cross and issubclass(likelihood.family, d.Discrete):
        counts = likelihood.counts if hasattr(likelihood, "counts") else likelihood.sample.tallied().weights
        entropy = entr(counts.astype(float) / float(n)).sum()
        value = cross.value - entropy
        rule = symbol("H(#, #) − H(#)", data, model, data)
        divergence = Equation(
            symbol("KL"), Number(cross.value) - entropy, value * (value > 1e-12), rule, blur=1e-12
        )
    return Step(
        _(
            "The greatest likelihood is also the least KL divergence from the data to the model: the "
            "divergence is the cross-entropy −ℓ/n, less the data's own entropy, which no parameter changes."
        ),
        cross,
        divergence,
    )


def _conclusion(fit: Fit) -> Conclusion:
    rows = []
    for label, name, place in islice(fit.entries(), MOST_ROWS):
        value, error, *ends = (
            entry(found, place) for found in (fit.point[name], fit.errors[name], *fit.ends(name))
        )
        cells = [resolving(value, error), Number(error), *(resolving(end, error) for end in ends)]
        letter = fit.likelihood.letter(name)
        named = label if place or letter.template == name else [label, letter]
        rows.append([named, *("–" if math.isnan(cell.value) else cell for cell in cells)])

    return Conclusion(
        _(
            "The {family} distribution that makes the {used} likeliest, with log-likelihood {value}:",
            family=fit.likelihood.family.title,
            used=values_used(fit.likelihood),
            value=nats(fit.log_likelihood),
        ),
        Table([_("parameter"), _("estimate"), _("standard error"), *interval_header(fit.level)], rows),
        part_shown(len(rows), sum(1 for _entry in fit.entries())),
    )


def _by_slopes(likelihood: Formulaic, fit: Fit) -> list[Step]:
    point, letters = fit.point, likelihood.symbols()
    solutions, rules = likelihood.solutions(likelihood.numbers(point)), likelihood.solutions(letters)
    found: list[Block] = []
    for name, value in point.items():
        letter = likelihood.letter(name, "ML")
        if name in solutions:
            found.append(Equation(letter, solutions[name], resolving(value, fit.errors[name]), rules[name]))
        else:
            found.append(Definition(letter, Number(value)))
    if likelihood.on_edge(point):
        return [
            Step(
                _("With these data ℓ slopes one way throughout, so it is highest at the edge of the range."),
                *found,
            )
        ]
    slopes, rules = likelihood.slopes(likelihood.numbers(point, unknown=True)), likelihood.slopes(letters)
    level = [
        Vanishing(
            symbol("∂ℓ/∂" + likelihood.letter(name).template), slopes[name], 0, rules[name], blur=1e-6 / error
        )
        for name, error in fit.errors.items()
    ]
    if point.keys() <= solutions.keys():
        how = _("Solve. The curve bends down, so this is its highest point.")
    else:
        how = _(
            "No formula undoes the digamma function ψ = (ln Γ)′, so Newton's method finds the one solution."
        )
    return [Step(_("At the peak, the slope in each unknown is 0."), *level), Step(how, *found)]


def working(fit: Fit) -> tuple[Message, list[Step]]:
    likelihood = fit.likelihood
    steps = [
        sums(likelihood),
        log_likelihood(likelihood, fit.point, fit.log_likelihood),
        *(_by_slopes(likelihood, fit) if isinstance(likelihood, Formulaic) else [solution(fit)]),
        *likelihood.remarks(fit.point),
        _errors(fit),
        _intervals(fit),
        _least_divergence(fit),
        _conclusion(fit),
    ]
    title = _("Maximum likelihood: {family} distribution", family=likelihood.family.title)
    return title, list(filter(None, steps))
