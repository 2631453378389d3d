"""The opening of every working here: the data's sums, and the log-likelihood in them."""

import decimal
from typing import Any

import numpy as np

from chalkwork.distributions import Univariate
from chalkwork.distributions.estimation.covariances import MultivariateNormalLikelihood
from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.likelihood import Formulaic, Likelihood, Statistic
from chalkwork.distributions.estimation.notation import Shown, Summed
from chalkwork.distributions.estimation.shares import CategoricalLikelihood, DirichletLikelihood
from chalkwork.distributions.textbook import density
from chalkwork.language import Message, _, ngettext
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import ARITHMETIC, Matrix, Number, symbol, total
from chalkwork.working.steps import Block, Step, Table

_MOST_TERMS = 10
LOG_LIKELIHOOD = symbol("ℓ")


def values_used(likelihood: Likelihood) -> Message:
    sample = likelihood.sample
    used = ngettext("{count} value", "{count} values", count=sample.n)
    if sample.missing:
        return _("{used} ({count} missing, left out)", used=used, count=sample.missing)
    return used


def held_fixed(likelihood: Likelihood) -> Message | None:
    given = [
        _("{name} = {value}", name=name, value=Matrix(np.atleast_2d(value)) if np.ndim(value) else value)
        for name, value in likelihood.known.items()
        if name != "symbols"
    ]
    return _("Taken as known: {values}.", values=given) if given else None


def listing(header: list[Any], labels: Any, *columns: Any) -> list[Block | None]:
    rows = list(zip(map(str, labels), *columns, strict=True))
    return [Table(header, rows[:MOST_ROWS]), part_shown(MOST_ROWS, len(rows))]


def _sum(likelihood: Formulaic, statistic: Statistic) -> Equation:
    """Of a long sample, the first few terms and then all the rest as one."""
    sample, s, letters = likelihood.sample, likelihood.numbers({}), likelihood.symbols()
    count = len(sample.values) if len(sample.values) <= _MOST_TERMS else 4
    terms: list[Any] = [statistic.term(Number(x), s) for x in sample.values[:count]]
    each = statistic.term(symbol("x_{i}"), letters)
    if sample.weights is not None:
        terms = [Number(weight) * term for weight, term in zip(sample.weights, terms, strict=False)]
        each = symbol("w_{i}") * each
    if count < len(sample.values):
        whole = statistic.value * (sample.n if statistic.averaged else 1)
        with decimal.localcontext(ARITHMETIC):  # The factorial of a large count needs its range.
            terms.append(whole - float(total(terms).evaluate(None)))
    filled, rule = total(terms), Summed(each)
    if statistic.averaged:
        return Equation(symbol(statistic.key), filled / s.size, statistic.value, rule / letters.size)
    return Equation(symbol(statistic.key), filled, statistic.value, rule, blur=1e-14 * float(sample.n))


def sums(likelihood: Any) -> Step | None:
    why = _("The likelihood depends on the {used} only through these sums.", used=values_used(likelihood))
    if isinstance(likelihood, Formulaic):
        rest = len(likelihood.sample.values) > _MOST_TERMS
        return Step(
            why,
            Definition(symbol(likelihood.size_letter), Number(likelihood.sample.n)),
            *(_sum(likelihood, statistic) for statistic in likelihood.statistics()),
            _("In each sum, the last term stands for all the values after the fourth.") if rest else None,
        )
    labels = getattr(likelihood.sample, "columns", ())
    small = len(labels) <= MOST_COLUMNS
    if isinstance(likelihood, CategoricalLikelihood):
        orders = Definition(symbol("C = ∑ ln(n! / ∏ x_{ik}!)"), Number(likelihood.orders))
        counts = listing([symbol("k"), [_("count"), symbol("c_{k}")]], labels, likelihood.counts)
        return Step(why, *counts, orders if "n" in likelihood.known else None)
    if isinstance(likelihood, DirichletLikelihood):
        return Step(
            why, *listing([symbol("k"), symbol("L_{k} = (∑ ln x_{ik}) / n")], labels, likelihood.mean_logs)
        )
    if isinstance(likelihood, MultivariateNormalLikelihood) and not likelihood.has_gaps:
        scatter = symbol("S = ∑ (x_{i} − m)(x_{i} − m)^{T}")
        return Step(
            why,
            *listing(["", [_("mean"), symbol("m")]], labels, likelihood.centre),
            Definition(scatter, Matrix(likelihood.scatter)) if small else None,
        )
    if hasattr(likelihood, "precision"):
        return Step(
            why,
            Definition(symbol("P = (∑ X_{i}^{−1}) / n"), Matrix(likelihood.precision)) if small else None,
            Definition(symbol("L = (∑ ln det X_{i}) / n"), Number(likelihood.mean_log_det)),
        )
    return None


_IN_SYMBOLS = {
    "Categorical": "∑ c_{k} ln p_{k}",
    "Multinomial": "∑ c_{k} ln p_{k} + C",
    "Dirichlet": "n (ln Γ(∑ α_{k}) − ∑ ln Γ(α_{k}) + ∑ (α_{k} − 1) L_{k})",
    "MultivariateNormal": "−(n ln det(2πΣ) + ∑ (x_{i} − μ)^{T} Σ^{−1} (x_{i} − μ)) / 2",
    "InverseWishart": "n (ν ln det(Ψ / 2) − (ν + d + 1) L − tr(ΨP) − 2 ln Γ_{d}(ν / 2)) / 2",
    "Uniform": "−n ln(b − a)",
}


def log_likelihood(likelihood: Any, point: Point, value: float) -> Step:
    """``value`` is the log-likelihood at ``point``, where the formula is checked."""
    family, formula = likelihood.family, None
    if isinstance(likelihood, Formulaic):
        filled = likelihood.formula(likelihood.numbers(point, unknown=True))
        formula = Shown(LOG_LIKELIHOOD, filled, value, likelihood.formula(likelihood.symbols()))
    in_symbols = Definition(LOG_LIKELIHOOD, symbol(_IN_SYMBOLS.get(family.__name__, "∑ ln p(x_{i})")))
    one = None
    if issubclass(family, Univariate) and not isinstance(likelihood, CategoricalLikelihood):
        letters = map(likelihood.letter, family.__dataclass_fields__)
        one = Definition(symbol("p(x)"), density(family, symbol("x"), *letters))
    return Step(
        _(
            "The values are independent, so the likelihood is the product of their probabilities or "
            "densities. Its logarithm ℓ is a sum, and peaks at the same place."
        ),
        one,
        formula or in_symbols,
        held_fixed(likelihood),
    )
