"""Conjugate pairs whose parameters are vectors and matrices."""

from typing import Any

import numpy as np

from chalkwork import distributions as d
from chalkwork.distributions.base import as_term
from chalkwork.distributions.estimation.conjugates import NormalBoth, NormalMean, Pair, urn_probability
from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.likelihood_steps import listing
from chalkwork.distributions.estimation.notation import of_matrices
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.working.cells import MOST_COLUMNS
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Matrix, Number, Transposed, symbol
from chalkwork.working.steps import Block


class _JointPair(Pair):
    def __init__(self, prior: Any, likelihood: Any) -> None:
        if (width := len(next(iter(prior.parameters.values())))) != len(likelihood.sample.columns):
            raise InputError(
                _(
                    "The prior is about {count} values, and the data have {found}: make them match.",
                    count=width,
                    found=len(likelihood.sample.columns),
                )
            )
        super().__init__(prior, likelihood)

    def old(self, name: str) -> Any:
        return np.asarray(self.before[name])[()]

    def _by_column(self, name: str, joint: Any) -> dict[str, Any]:
        labels = self.likelihood.sample.columns
        return {f"{name}[{label}]": joint.marginal_of(index) for index, label in enumerate(labels)}

    def evidence_working(self) -> list[Block | None]:
        why = _(
            "The rule holds at every θ, so solve it for the evidence at one in the midst of the posterior."
        )
        (fit, before, after), rule = self.bayes_terms(), symbol("ℓ(θ) + ln p(θ) − ln p(θ | x)")
        return [why, Equation(symbol("ln p(x)"), Number(fit) + before - after, self.log_evidence(), rule)]


class DirichletMultinomial(_JointPair):
    why = _(
        "The prior and the likelihood are both a product of powers of the probabilities, so each count "
        "adds to its own concentration."
    )

    def labels(self) -> Point:
        return {"symbols": self.likelihood.sample.columns}

    def updated(self) -> Point:
        return {"concentrations": self.old("concentrations") + self.likelihood.counts}

    def predictive(self) -> Any:
        after, known = self.parameters["concentrations"], self.likelihood.known
        if "n" in known:
            return d.DirichletMultinomial(known["n"], after)
        return d.Categorical(after / after.sum(), known["symbols"])

    def marginals(self, joint: Any) -> dict[str, Any]:
        return self._by_column("p", joint)

    def peak(self) -> Point:
        excess = self.parameters["concentrations"] - 1
        if (excess < 0).any() or not excess.any():
            raise InputError(
                _(
                    "The posterior has no single peak, as a concentration is still under 1: use "
                    "concentrations of 1 or more, or take the posterior's mean."
                )
            )
        return {"probabilities": excess / excess.sum()}

    def evidence(self) -> Any:
        exact = self.likelihood.sample.exact and "n" not in self.likelihood.known
        return (
            exact and urn_probability(self.old("concentrations"), self.likelihood.counts)
        ) or super().evidence()

    def update_working(self) -> list[Block | None]:
        columns = self.old("concentrations"), self.likelihood.counts, self.parameters["concentrations"]
        return listing(["", _("prior"), _("count"), _("posterior")], self.likelihood.sample.columns, *columns)

    def peak_working(self) -> list[Block | None]:
        after, peak = self.parameters["concentrations"], self.peak()["probabilities"]
        whole, rule = (
            Number(after.sum()) - len(after),
            (symbol("α_{k}") - 1) / (symbol("∑ α_{j}") - symbol("K")),
        )
        return [
            Equation(symbol("p(#)", label), (Number(a) - 1) / whole, p, rule)
            for label, a, p in zip(self.likelihood.sample.columns[:MOST_COLUMNS], after, peak, strict=False)
        ]


class _JointNormal(_JointPair):
    def __init__(self, prior: Any, likelihood: Any) -> None:
        likelihood.sample.refuse_gaps()
        super().__init__(prior, likelihood)

    def labels(self) -> Point:
        return {"names": self.likelihood.names or self.prior.names}


class JointMean(_JointNormal):
    why = NormalMean.why

    def updated(self) -> Point:
        likelihood = self.likelihood
        self.seen = d.MultivariateNormal(
            likelihood.centre.astype(float), likelihood.known["cov"] / float(likelihood.sample.n)
        )
        return self.prior.product(self.seen).distribution.parameters

    def predictive(self) -> Any:
        after = self.posterior
        return d.MultivariateNormal(after.mean, after.cov + self.likelihood.known["cov"], after.names)

    def marginals(self, joint: Any) -> dict[str, Any]:
        return self._by_column("mean", joint)

    def peak(self) -> Point:
        return {"mean": self.posterior.mean}

    def update_working(self) -> list[Block | None]:
        prior, after, precision = self.prior, self.posterior, Matrix(self.seen._root.inverse)
        moved = Matrix(after.cov) * precision * (as_term(self.likelihood.centre) - as_term(prior.mean))
        return [
            of_matrices(
                "Σ_{n}", (Matrix(prior.cov) ** -1 + precision) ** -1, after.cov, "(Σ_{0}^{−1} + nΣ^{−1})^{−1}"
            ),
            of_matrices("μ_{n}", as_term(prior.mean) + moved, after.mean, "μ_{0} + Σ_{n} nΣ^{−1}(m − μ_{0})"),
        ]

    def peak_working(self) -> list[Block | None]:
        return [of_matrices("μ_{MAP}", as_term(self.posterior.mean), self.posterior.mean, "μ_{n}")]


class JointBoth(_JointNormal):
    why = NormalBoth.why

    def updated(self) -> Point:
        n, count, likelihood = self.likelihood.sample.n, self.before["count"], self.likelihood
        gap = likelihood.centre - self.old("location")
        return {
            "location": self.old("location") + gap * n / (count + n),
            "count": count + n,
            "df": self.before["df"] + n,
            "scale": self.old("scale") + likelihood.scatter + np.outer(gap, gap) * count * n / (count + n),
        }

    def predictive(self) -> Any:
        after = self.posterior
        df = after.df - len(after.location) + 1
        return d.MultivariateT(
            df, after.location, after.scale * (after.count + 1) / (after.count * df), after.names
        )

    def marginals(self, joint: Any) -> dict[str, Any]:
        means, variances = (
            self._by_column(*named) for named in zip(("mean", "variance"), joint.marginals, strict=True)
        )
        return means | variances

    def peak(self) -> Point:
        location, _count, df, scale = self.parameters.values()
        return {"mean": location, "cov": scale / (df + len(location) + 2)}

    def update_working(self) -> list[Block | None]:
        n, count, after = self.likelihood.sample.n, Number(self.before["count"]), self.parameters
        start = as_term(self.old("location"))
        gap = as_term(self.likelihood.centre) - start
        scale = (
            Matrix(self.old("scale"))
            + self.likelihood.scatter
            + count * n / after["count"] * gap * Transposed(gap)
        )
        return [
            Equation(symbol("κ_{n}"), count + n, after["count"], symbol("κ_{0} + n")),
            Equation(symbol("ν_{n}"), Number(self.before["df"]) + n, after["df"], symbol("ν_{0} + n")),
            of_matrices(
                "m_{n}",
                start + Number(n) / after["count"] * gap,
                after["location"],
                "m_{0} + (n / κ_{n})(m − m_{0})",
            ),
            of_matrices(
                "Ψ_{n}", scale, after["scale"], "Ψ_{0} + S + (κ_{0}n / κ_{n})(m − m_{0})(m − m_{0})^{T}"
            ),
        ]

    def peak_working(self) -> list[Block | None]:
        location, _count, df, scale = self.parameters.values()
        shrunk = 1 / (Number(df) + len(location) + 2) * scale
        return [
            of_matrices("μ_{MAP}", as_term(location), location, "m_{n}"),
            of_matrices("Σ_{MAP}", shrunk, self.peak()["cov"], "Ψ_{n} / (ν_{n} + d + 2)"),
        ]
