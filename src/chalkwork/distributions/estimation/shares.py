"""The likelihoods of shares of a whole: categorical, multinomial and Dirichlet."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaln, xlogy

from chalkwork.distributions import Categorical, Dirichlet, Multinomial
from chalkwork.distributions.base import refuse_size
from chalkwork.distributions.estimation.counts import exact_proportion, trials_of
from chalkwork.distributions.estimation.domains import POSITIVE, SIMPLEX, Point
from chalkwork.distributions.estimation.likelihood import Interval, Likelihood
from chalkwork.distributions.estimation.rows import Rows, read_rows, read_tally, typed_symbols
from chalkwork.distributions.estimation.shapes import concentrations
from chalkwork.distributions.names import by_name
from chalkwork.distributions.special import trigamma
from chalkwork.engine.parallel import Sums
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_numbers, default_names
from chalkwork.io.exact import typed_array
from chalkwork.io.labels import as_labels
from chalkwork.language import _
from chalkwork.working.cells import first_few


class Joint(Likelihood):
    """Its parameters are arrays, with an entry or a row for each of the sample's columns."""

    def checked(self, name: str, value: Any) -> Any:
        shape = [len(self.sample.columns)] * (1 + (name in ("cov", "scale")))
        value = by_name(value, self.sample.columns, square=len(shape) == 2)
        array = as_numbers(typed_array(value, name, len(shape)), name)
        refuse_size(array, name, shape)
        return array

    def unit(self) -> Any:
        return 1.0

    def read(self, x: Any, weights: Any) -> Any:
        return read_rows(x, weights, flat_is_row=True)

    @property
    def names(self) -> Sequence[Any]:
        """The columns' own, if they came with any."""
        return () if (names := self.sample.columns) == default_names(len(names)) else names


class CategoricalLikelihood(Joint):
    family: ClassVar[Any] = Categorical
    domains, settings = {"probabilities": SIMPLEX}, ("symbols",)
    orders = 0.0  # the logarithm of the number of sequences that give the data

    def read(self, x: Any, weights: Any) -> Any:
        return read_tally(x, weights)

    def prepare(self) -> None:
        seen: Mapping[Any, Any] = dict(zip(self.sample.columns, self.sample.counts, strict=True))
        given = self.known.get("symbols", seen)
        symbols = as_labels(typed_symbols(given) if isinstance(given, str) else given, "symbols")
        if strangers := sorted(seen.keys() - set(symbols), key=str):
            where = {"value": strangers[0], "names": first_few(symbols)}
            raise InputError(_("The data hold “{value}”, which is not one of the symbols: {names}.", **where))
        self.known["symbols"] = symbols
        self.counts = np.array([seen.get(symbol, 0 * self.sample.counts[0]) for symbol in symbols])
        self.sample = self.sample._replace(columns=symbols, counts=self.counts)

    def solve(self) -> Point:
        return {"probabilities": self.counts / self.counts.sum()}

    def rough(self) -> Point:
        counts = self.counts.astype(float) + 1
        return {"probabilities": counts / counts.sum()}

    def log_likelihood(self, point: Point) -> float:
        return xlogy(self.counts.astype(float), self.floats(point).probabilities).sum() + self.orders

    def errors(self, point: Point) -> Point:
        p = self.floats(point).probabilities
        spread = np.where(p * (1 - p) > 0, p * (1 - p), np.nan)
        return {"probabilities": np.sqrt(spread / float(self.counts.sum()))}

    def interval(self, name: str, value: Any, error: Any, tail: float) -> Interval:
        return exact_proportion(self.counts, self.counts.sum() - self.counts, tail)


class MultinomialLikelihood(CategoricalLikelihood):
    family, settings = Multinomial, ("n",)

    read = Joint.read

    def prepare(self) -> None:
        rows = self.sample
        rows.refuse_gaps()
        need = _(
            "{family} needs whole numbers from {least} to {most}", family="Multinomial", least=0, most="∞"
        )
        rows.over(
            lambda part: part.refuse((part.values < 0) | (part.values != np.floor(part.values)), need) or 0
        )
        n = self.known["n"] = trials_of(self.known.get("n", int(rows.values[0].sum())))
        self.counts, self.orders = rows.over(_counts_and_orders, n)


def _counts_and_orders(rows: Rows, n: int) -> Sums:
    if (wrong := rows.values.sum(axis=1) != n).any():
        rows.refuse_total(wrong, n)
    orders = gammaln(n + 1) - gammaln(rows.values + 1).sum(axis=1)
    return Sums((rows.weights @ rows.cells, rows.weights.astype(float) @ orders))


def _log_shares(rows: Rows) -> np.ndarray:
    rows.refuse(rows.values <= 0, _("{family} needs values above 0", family="Dirichlet"))
    totals = rows.values.sum(axis=1)
    if (wrong := abs(totals - 1) > 1e-5).any():
        rows.refuse_total(wrong, 1)
    weights = rows.weights.astype(float)
    return weights @ np.log(rows.values) - weights @ np.log(totals)


class DirichletLikelihood(Joint):
    family, domains = Dirichlet, {"concentrations": POSITIVE}

    def distribution(self, point: Point) -> Any:
        return Dirichlet(**point, symbols=self.names)

    def prepare(self) -> None:
        rows = self.sample
        rows.refuse_gaps()
        self.mean_logs = rows.over(_log_shares) / float(rows.n)

    def solve(self) -> Point:
        known = [None] * len(self.mean_logs)
        return {"concentrations": np.array(concentrations(self, self.mean_logs.tolist(), known))}

    def rough(self) -> Point:
        return {"concentrations": np.ones(len(self.mean_logs))}

    def log_likelihood(self, point: Point) -> float:
        a = point["concentrations"]
        return float(self.sample.n) * (gammaln(a.sum()) - gammaln(a).sum() + (a - 1) @ self.mean_logs)

    def errors(self, point: Point) -> Point:
        a = point["concentrations"]
        alone = 1 / trigamma(a)
        variances = alone + alone**2 / (1 / trigamma(a.sum()) - alone.sum())
        return {"concentrations": np.sqrt(variances / float(self.sample.n))}
