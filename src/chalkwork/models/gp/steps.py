"""The working of a Gaussian process."""

from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.gp.evidence import Terms
from chalkwork.models.similarity.base import whole_rows
from chalkwork.models.similarity.steps import kernel_step, similarity_step, values_table, weighed
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import nats
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import PI, Matrix, Number, call, resolving, symbol, total
from chalkwork.working.later import later
from chalkwork.working.steps import Conclusion, Picture, Section, Step, Table

if TYPE_CHECKING:
    from chalkwork.models.gp.model import GaussianProcess

_SHOWN = 5
Z = 1.959964


def _noise(model: "GaussianProcess") -> Step:
    sd = model.noise_variance_**0.5
    text = _(
        "The curve varies about a mean m of {mean}, and each reading adds noise with an sd σ of {sd}.",
        mean=resolving(model.mean_, np.ptp(model._y)),
        sd=Number(sd),
    )
    floor = _("That is the least noise that the arithmetic allows: the curve passes through the readings.")
    return Step(text, floor if model._floored else None)


def accuracy(errors: np.ndarray, sds: np.ndarray) -> dict[str, float]:
    return {"rmse": float(np.sqrt(np.mean(errors**2))), "coverage": float(np.mean(abs(errors) <= Z * sds))}


def _check(model: "GaussianProcess") -> list[Any]:
    found = accuracy(*model.leave_one_out())
    text = _(
        "Predicted from the other rows, with the kernel as it is, a reading is typically off by {error} "
        "(root mean square; the readings' own sd is {sd}), and {share}% of them fall in their 95% bands.",
        error=Number(found["rmse"]),
        sd=Number(model._y.std()),
        share=round(100 * found["coverage"], 1),
    )
    wider = _(
        "Since {count} values were learned from these same rows, the bands for new rows are made {factor} "
        "times as wide.",
        count=model._n_learned,
        factor=Number(model._widening, 3),
    )
    return [text, wider if model._widening > 1.01 else None]


def summary(model: "GaussianProcess") -> list[Step]:
    return [
        rows_step(model.n_used_, model.n_dropped_),
        Step(_("The kernel:"), *values_table(model.kernel_, model.columns_)),
        _noise(model),
        Step(_likelihood_words(model._terms)),
        Step(*_check(model)),
        *map(Step, model._notes()),
    ]


def findings(model: "GaussianProcess", X: Any, time: Any, y: Any = None) -> list[Step]:
    caption = (
        _("The line is the mean prediction, and the band should hold 95% of new readings.")
        if model.n_features_in_ == 1
        else _(
            "The prediction and its 95% band along each column, with the others at their medians. Each point "
            "is a reading, moved by what the model puts down to the other columns."
        )
    )
    return [Step(*_check(model), Picture(lambda lang: model.plot(X, lang), caption))]


def parameters(model: "GaussianProcess") -> list[Step]:
    text = _(
        "A Gaussian process is a prior over curves: the heights at any rows are jointly normal, and the more "
        "alike two rows are, the more their heights move together. The data then rule out most of the curves."
    )
    draws = Picture(later("models.gp.pictures.draws", model), _("Curves drawn before and after the data."))
    return [
        rows_step(model.n_used_, model.n_dropped_),
        Step(text, draws),
        kernel_step(model.kernel_, model.columns_),
        _noise(model),
    ]


def _likelihood_words(terms: Terms) -> Message:
    return _("The log marginal likelihood is {value}.", value=nats(terms.value()))


def _likelihood(terms: Terms) -> Step:
    return Step(
        _(
            "The marginal likelihood averages over all the curves. Let r be the readings less m, and C their "
            "covariance: the kernel's matrix, with σ² added to its diagonal. The first term punishes a poor "
            "fit, and the second a kernel that could have fitted anything."
        ),
        Equation(
            symbol("ln p(y)"),
            -((Number(terms.misfit) + terms.log_det + terms.n * call("ln", 2 * PI)) / 2),
            nats(terms.value()),
            -(total([symbol("r^{T}C^{-1}r"), symbol("ln det C"), symbol("n ln 2π")]) / 2),
        ),
    )


def likelihood_working(terms: Terms, dropped: int) -> tuple[Message, list[Step]]:
    steps = [rows_step(terms.n, dropped), _likelihood(terms), Conclusion(_likelihood_words(terms))]
    return _("The marginal likelihood"), steps


def fitting(model: "GaussianProcess") -> list[Section]:
    steps = [_likelihood(model._terms)]
    if len(model.history_):
        text = _(
            "The values that were not given make it as great as could be found. Starts were scaled to the "
            "data ({count} in all), and the best were followed uphill along the gradient.",
            count=model._starts,
        )
        climb = later("models.pictures.convergence", model.history_.tolist(), _("log-likelihood"))
        steps.append(Step(text, Picture(climb, _("The climb that ended highest."))))
    return [Section(_("The marginal likelihood"), [*steps, *map(Step, model._notes())], numbered=False)]


def _weights(model: "GaussianProcess") -> Step:
    X, alpha, rest = model._X, model._weights, model._y - model.mean_
    top = model.kernel_.matrix(X[:_SHOWN], X) + model.noise_variance_ * np.eye(min(len(X), _SHOWN), len(X))
    text = _("Solve C α = r, by Cholesky's factor of C. This gives each reading a weight α.")
    blur = 1e-12 * (abs(top) @ abs(alpha)).max()
    if len(X) <= _SHOWN:
        return Step(text, Equation(symbol("Cα"), Matrix(top) * alpha[:, None], rest[:, None], blur=blur))
    return Step(
        text,
        _("Here is the first of those equations. The last term of a sum gathers the rest."),
        Equation(symbol("r_{1}"), weighed(top[0], alpha), rest[0], symbol("∑_{i} C_{1i} α_{i}"), blur=blur),
    )


def working(model: "GaussianProcess", X: Any, y: Any = None) -> list[Section]:
    rows = model._rows(X)
    if not len(whole := whole_rows(rows)):
        return []
    row, number, alpha = rows[whole[:1]], int(whole[0]) + 1, model._weights
    similar, known = model.kernel_.matrix(row, model._X)[0], model._given_data(row)[1][:, 0]
    (mean,), (sd,) = model.predict(row, True)
    order, prior = np.argsort(-abs(similar), kind="stable"), model.kernel_.diagonal(row)[0]
    near = order[(model._X[order] != row).any(axis=1).argmax()]
    shown, low, high = (resolving(value, sd) for value in (mean, *np.ravel(model.band(row))))
    table = [
        [int(i) + 1, resolving(model._y[i], sd), Number(similar[i]), Number(alpha[i])] for i in order[:_SHOWN]
    ]
    n, p = model.n_used_, model._n_learned
    spare = Number(n) - p - 2 if n > p + 2 else 1
    reach = Number(Z) * model._widening * sd if p else Number(Z) * sd
    widened = _(
        "Values learned from the readings suit them better than they will suit new ones. With n readings and "
        "q such values, allow for that by making the band w times as wide, dividing by at least 1."
    )
    factor = call("√", (symbol("n") + symbol("q")) / (symbol("n") - symbol("q") - 2))
    steps = [
        _weights(model),
        similarity_step(
            _(
                "Compare row {row} with each reading that was fitted. For reading {other}:",
                row=number,
                other=int(near) + 1,
            ),
            model.kernel_,
            row[0],
            model._X[near],
        ),
        Step(
            _("Each reading pulls the prediction away from m, by its weight times its likeness to the row."),
            _("The likenesses of greatest size come first."),
            Table([_("reading"), model.target_, symbol("k_{i}"), symbol("α_{i}")], table),
            Equation(
                symbol("μ"),
                total([model.mean_, weighed(similar[order], alpha[order])]),
                shown,
                symbol("m + ∑_{i} k_{i} α_{i}"),
                blur=1e-12 * abs(similar) @ abs(alpha),
            ),
        ),
        Step(
            _("Start from the prior's variance, take away what the readings explain, and add the noise."),
            Definition(symbol("s^{2}"), symbol("k(x, x) − k^{T}C^{-1}k + σ^{2}")),
            Equation(
                symbol("s"),
                call("√", Number(prior) - known @ known + model.noise_variance_),
                sd,
                tolerance=1e-3,
            ),
            widened if p else None,
            Equation(
                symbol("w"),
                call("√", (Number(n) + p) / spare),
                model._widening,
                factor if n > p + 2 else None,
            )
            if p
            else None,
            Equation(symbol("#", _("low")), Number(mean) - reach, low),
            Equation(symbol("#", _("high")), Number(mean) + reach, high),
        ),
        Conclusion(
            _(
                "At row {row}, “{name}” is predicted to be {mean}, and a new reading lies between {low} and "
                "{high} with probability 95%.",
                row=number,
                name=model.target_,
                mean=shown,
                low=low,
                high=high,
            )
        ),
    ]
    return [Section(_("A prediction"), steps)]
