"""The working of a Bayesian regression's evidence."""

from chalkwork.language import _
from chalkwork.stats.linear.evidence import best, log_evidence_given, probabilities
from chalkwork.stats.linear.regression import Fitted
from chalkwork.working.cells import nats, share
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Number, call, symbol
from chalkwork.working.steps import Conclusion, Step, Table


def steps(fitted: Fitted) -> list[Step]:
    candidates, n = fitted.candidates, fitted.solution.reduced.n_used
    chosen, chances = best(candidates), probabilities(candidates)
    degree, slopes, unexplained, _fit, log_evidence, g = chosen
    gain, loss = call("ln", 1 + Number(g)), call("ln", 1 + Number(g) * unexplained)
    given, rows = (Number(n) - 1 - slopes) / 2 * gain - (Number(n) - 1) / 2 * loss, []
    for one, chance in zip(candidates, chances, strict=True):
        logs = map(nats, (one.log_fit, one.log_evidence - one.log_fit, one.log_evidence))
        rows.append([one.degree, 1 - one.unexplained, *logs, share(chance)])
    header = [_("degree"), "R²", _("ln best fit"), _("ln Occam factor"), _("ln evidence"), _("probability")]
    return [
        Step(
            _(
                "Give the slopes a Gaussian prior whose covariance is g times that of their least-squares "
                "estimates, so that it has no units."
            ),
            Definition(symbol("p(b | g, σ)"), symbol("N(0, g·σ^{2}(X^{T}X)^{−1})")),
        ),
        Step(
            _(
                "The evidence E is the probability of the data, averaged over the coefficients and σ, "
                "against that of an intercept alone. For degree {degree}, with k = {slopes} slopes and a "
                "typical g:",
                degree=degree,
                slopes=slopes,
            ),
            Definition(symbol("E(g)"), symbol("(1 + g)^{(n − 1 − k)/2} / (1 + g·(1 − R^{2}))^{(n − 1)/2}")),
            Equation(symbol("ln E(g)"), given, log_evidence_given(g, n, slopes, unexplained)),
            _(
                "Averaging over g too, under Zellner and Siow's prior, gives ln E = {value}.",
                value=nats(log_evidence),
            ),
        ),
        Conclusion(
            _(
                "The evidence is the best fit times an Occam factor. A higher degree always fits better, but "
                "it spreads its prior over more curves, so the factor falls."
            ),
            Table(header, rows, frozenset({(candidates.index(chosen), 5)})),
            _(
                "With the degrees equally likely beforehand, degree {degree} is the most probable, at "
                "{chance}.",
                degree=degree,
                chance=chances.max(),
            )
            if len(rows) > 1
            else None,
        ),
        Step(
            _(
                "The posterior keeps this share of each least-squares slope, as a penalty on the squared "
                "residuals would:"
            ),
            Equation(symbol("g / (1 + g)"), g / (1 + Number(g)), g / (1 + g)),
        ),
    ]
