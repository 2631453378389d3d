"""How far an estimator is from the truth on average: derived where the textbook does, and simulated."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.estimation.catalogue import LIKELIHOODS
from chalkwork.distributions.estimation.likelihood import NoEstimate
from chalkwork.distributions.typed import as_distribution
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_generator, as_number
from chalkwork.io.functions import check_takes
from chalkwork.language import Message, _
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, resolving, symbol
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, Valued
from chalkwork.working.steps import Conclusion, Step, Table

_MOST_REPEATS, _MOST_DRAWS, _DRAWS_AT_ONCE = 10**6, 10**9, 10**6
# Each takes a row for every sample.
_STATISTICS: dict[str, Callable[..., Any]] = {
    "mean": partial(np.mean, axis=1),
    "variance": partial(np.var, axis=1),
    "sample-variance": partial(np.var, axis=1, ddof=1),
}


class Trial(NamedTuple):
    name: Any
    distribution: Any
    n: int
    truth: Any
    expectation: Any  # None unless it was derived
    estimates: np.ndarray
    failures: int

    @property
    def misses(self) -> np.ndarray:
        return self.estimates - float(self.truth)

    @property
    def error(self) -> float:
        return float(self.estimates.std(ddof=1)) / math.sqrt(len(self.estimates))


@dataclass(frozen=True, eq=False)
class Bias(Pictured, Valued):
    """``value`` is ``expectation − truth``: exact if ``derived``, and otherwise the ``simulated`` one."""

    truth: Any
    expectation: Any
    derived: bool
    simulated: float
    standard_error: float  # of ``simulated``
    mean_squared_error: float
    repeats: int  # the samples that gave an estimate


def bias(
    estimator: Any = "variance",
    distribution: Any = "normal(0, 1)",
    n: int = 10,
    *,
    truth: Any = None,
    repeats: int = 10_000,
    rng: Any = None,
) -> Bias:
    """The bias of an estimate from ``n`` draws.

    ``estimator`` is "mean", "variance" (over n), "sample-variance" (over n − 1), a parameter's name for its
    maximum-likelihood estimate, or a function of a sample, which needs the ``truth`` that it aims at.
    """
    source: Any = as_distribution(distribution, "distribution")
    n, repeats = as_count(n, "n", 1, 10**7), as_count(repeats, "repeats", 2, _MOST_REPEATS)
    as_count(n * repeats, "n × repeats", most=_MOST_DRAWS)
    if callable(estimator) == (truth is None):
        raise InputError(
            _("Give truth, the value aimed at, with an estimator that is a function, and only then.")
        )
    expectation = None
    if callable(estimator):
        check_takes(estimator, "estimator", "sample")
        name, truth, batch = _("the function given"), as_number(truth, "truth"), _each(estimator)
    else:
        name, (truth, expectation, batch) = estimator, _named(estimator, source, n)
    generator, rows = as_generator(rng), max(_DRAWS_AT_ONCE // n, 1)
    batches = []
    for start in range(0, repeats, rows):
        draws = source.sample(min(rows, repeats - start) * n, generator)
        batches.append(batch(draws.reshape(-1, n, *draws.shape[1:])))
    found = np.concatenate(batches)
    if len(estimates := found[np.isfinite(found)]) < 2:
        raise InputError(_("Samples of {count} give no estimate: make n larger.", count=n))
    trial = Trial(name, source, n, truth, expectation, estimates, repeats - len(estimates))
    simulated = float(trial.misses.mean())
    return Bias(
        value=simulated if expectation is None else expectation - truth,
        truth=truth,
        expectation=float(estimates.mean()) if expectation is None else expectation,
        derived=expectation is not None,
        simulated=simulated,
        standard_error=trial.error,
        mean_squared_error=float((trial.misses**2).mean()),
        repeats=len(estimates),
        _working=partial(_working, trial),
        _picture=later("distributions.estimation.pictures.bias_picture", trial),
    )


def _each(estimator: Callable[[np.ndarray], Any]) -> Callable[[np.ndarray], np.ndarray]:
    def one(sample: np.ndarray) -> float:
        try:
            value = estimator(sample)
        except NoEstimate:
            return math.nan
        if np.ndim(value) or not hasattr(value, "__float__"):
            raise InputError(_("The estimator must return one number for a sample."))
        return float(value)

    return lambda samples: np.array([one(sample) for sample in samples])


def _named(estimator: Any, source: Any, n: int) -> tuple[Any, Any, Callable[[np.ndarray], np.ndarray]]:
    """The truth, the expectation if it can be derived, and the estimator."""
    if not isinstance(source, d.Univariate) or isinstance(source, d.Categorical):
        raise InputError(_("For this distribution, give the estimator as a function."))
    kind = LIKELIHOODS.get(type(source))
    name = as_choice(
        estimator, "estimator", list(dict.fromkeys([*_STATISTICS, *(kind.domains if kind else ())]))
    )
    if name not in _STATISTICS:
        assert kind is not None
        known = {setting: source.exact[setting] for setting in kind.settings}
        return source.exact[name], None, _each(lambda sample: kind(sample, None, known).solve()[name])
    moments = source.moments()
    truth = moments.mean if name == "mean" else moments.variance
    if not math.isfinite(truth):
        raise InputError(_("This distribution has no finite {name} to estimate.", name=name))
    if name == "sample-variance":
        as_count(n, "n", 2)
    return truth, truth * Fraction(n - 1, n) if name == "variance" else truth, _STATISTICS[name]


def _derivation(trial: Trial) -> list[Step]:
    n, truth = Number(trial.n), Number(trial.truth)
    if trial.name == "mean":
        why = _("Each value has expectation μ, and expectations add, so their mean m is unbiased.")
        return [Step(why, Equation(symbol("E[m]"), n * truth / n, trial.expectation, symbol("nμ / n")))]
    squares, divisor = (trial.n - 1) * trial.truth, trial.n - (trial.name != "variance")
    return [
        Step(
            _(
                "The sample's mean m misses the true mean μ. The values are independent, so its expected "
                "squared miss is the variance over n."
            ),
            Equation(symbol("E[(m − μ)^{2}]"), truth / n, trial.truth / trial.n, symbol("σ^{2} / n")),
        ),
        Step(
            _(
                "The sum of squares S about m is less than that about μ, by n times that squared miss: "
                "{identity}. Take expectations.",
                identity=symbol("S = ∑ (x_{i} − μ)^{2} − n(m − μ)^{2}"),
            ),
            Equation(symbol("E[S]"), n * truth - n * (truth / n), squares, symbol("(n − 1)σ^{2}")),
        ),
        Step(
            _(
                "So S/n, the normal's maximum-likelihood variance, has expectation (n − 1)/n of the truth, "
                "and S/(n − 1) is unbiased."
            ),
            Equation(symbol("E[S / #]", divisor), Number(squares) / divisor, trial.expectation),
        ),
    ]


def _working(trial: Trial) -> tuple[Message, list[Step]]:
    estimates, truth, error = trial.estimates, trial.truth, trial.error
    average, spread, derived = float(estimates.mean()), float(estimates.std()), trial.expectation is not None
    simulated, squared = float(trial.misses.mean()), float((trial.misses**2).mean())
    rows: list[list[Any]] = [
        [_("simulated"), Number(truth), resolving(average, error * 10), simulated, error]
    ]
    if derived:
        rows.insert(
            0, [_("derived"), Number(truth), Number(trial.expectation), Number(trial.expectation - truth), ""]
        )
        verdict = _("It is unbiased.") if trial.expectation == truth else _("It is too low on average.")
    elif abs(simulated) <= 3 * error:
        verdict = _("Any bias is too small for this simulation to show.")
    else:
        verdict = _("It is too high on average.") if simulated > 0 else _("It is too low on average.")
    failed = _("{count} samples gave no estimate, and are left out.", count=trial.failures)
    return _("Bias of an estimator"), [
        *(_derivation(trial) if derived else []),
        Step(
            _(
                "Draw {count} samples, estimate from each, and compare the average with the truth. The "
                "first estimates are {values}.",
                count=len(estimates) + trial.failures,
                values=[resolving(value, spread) for value in estimates[:5]],
            ),
            Equation(symbol("#", _("bias")), Number(average) - truth, simulated),
            Equation(symbol("SE"), Number(estimates.std(ddof=1)) / call("√", len(estimates)), error),
        ),
        Step(
            _(
                "Bias is only part of the error: the mean squared error is its square plus the estimates' "
                "variance."
            ),
            Equation(symbol("MSE"), Number(simulated) ** 2 + Number(spread) ** 2, squared),
        ),
        Conclusion(
            _(
                "The estimator ({name}) on samples of {count} from {distribution}:",
                name=trial.name,
                count=trial.n,
                distribution=trial.distribution.written(),
            ),
            Table(["", _("truth"), _("expectation"), _("bias"), _("standard error")], rows),
            verdict,
            failed if trial.failures else None,
        ),
    ]
