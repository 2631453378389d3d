"""A fit's coefficients in the user's units, with their errors and odds ratios."""

from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.language import Message, _, ngettext
from chalkwork.models.classify.logistic.fitting import WEAK_PRIOR, Estimate
from chalkwork.stats.linear.design import Design
from chalkwork.stats.results import as_confidence
from chalkwork.stats.tails import Null
from chalkwork.working.cells import first_few

if TYPE_CHECKING:
    from pandas import DataFrame


class NoEstimate(InputError, AttributeError):
    """An `AttributeError` too, so that ``hasattr(model, "coef_")`` is false."""


class Inference:
    """Arrays have a row for each class, the first all 0. With two classes, only the second has one."""

    classes_: np.ndarray
    class_count_: np.ndarray
    _estimate: Estimate
    _design: Design
    _centre: np.ndarray
    _sds: np.ndarray
    _prior: float | None
    _check_fitted: Callable[[], None]

    @property
    def terms_(self) -> list[str]:
        """What each column of ``coef_`` multiplies: a column of numbers, or a level of a column of labels."""
        self._check_fitted()
        return self._design.names[1:]

    @property
    def separating_columns_(self) -> list[str]:
        self._check_fitted()
        if not (blamed := self._estimate.separating).any():
            return []
        pairs = zip(self._design.variables, self._design.spans, strict=True)
        return [variable.name for variable, span in pairs if blamed[span].any()]

    def _no_estimate(self) -> Message:
        names = self.separating_columns_
        if self._estimate.alone or len(names) == 1:
            cause = ngettext(
                "column “{names}” separates some classes from others",
                "each of the columns {names} separates some classes from others",
                count=len(names),
                names=first_few(names),
            )
        else:
            cause = _(
                "the columns {names} together separate some classes from others", names=first_few(names)
            )
        return _(
            "No finite maximum-likelihood estimate exists: {cause}, wholly or in part, so ever larger "
            "coefficients fit ever better. Ask for a prior, such as prior={prior} (--prior {prior}).",
            cause=cause,
            prior=WEAK_PRIOR,
        )

    @property
    def _found(self) -> Estimate:
        self._check_fitted()
        if self._estimate.separating.any():
            raise NoEstimate(self._no_estimate())
        return self._estimate

    def _in_units(self) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their standard errors, with the intercept first."""
        values = (found := self._found).coefficients.copy()
        values[:, 0] -= values[:, 1:] @ self._centre
        return values, np.where(found.redundant, np.nan, np.sqrt(found.variances))

    def _by_class(self, which: int) -> np.ndarray:
        rows = self._in_units()[which]
        return np.pad(rows, ((int(len(rows) > 1), 0), (0, 0)))

    @property
    def coef_(self) -> np.ndarray:
        return self._by_class(0)[:, 1:]

    @property
    def intercept_(self) -> np.ndarray:
        return self._by_class(0)[:, 0]

    @property
    def standard_errors_(self) -> np.ndarray:
        """Of ``coef_``. Under a prior, the posterior's standard deviations by Laplace's approximation."""
        return self._by_class(1)[:, 1:]

    @property
    def intercept_standard_errors_(self) -> np.ndarray:
        return self._by_class(1)[:, 0]

    @property
    def odds_ratios_(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.exp(self.coef_)

    @property
    def log_likelihood_(self) -> float:
        return float(self._found.likelihood)

    @property
    def null_log_likelihood_(self) -> float:
        """With intercepts alone."""
        return float(self.class_count_ @ np.log(self.class_count_ / self.class_count_.sum()))

    @property
    def pseudo_r_squared_(self) -> float:
        """McFadden's."""
        return max(1 - self.log_likelihood_ / self.null_log_likelihood_, 0.0)

    def _ratio_test(self) -> tuple[float, Null]:
        slopes = int((~self._found.redundant).sum() - 1) * (len(self.classes_) - 1)
        return max(2 * (self.log_likelihood_ - self.null_log_likelihood_), 0.0), Null("χ^{2}", (slopes,))

    @property
    def p_value_(self) -> float:
        """Of the likelihood-ratio test that every slope is 0. NaN under a prior, or with no slopes."""
        statistic, null = self._ratio_test()
        return float(null.p_value(statistic)) if self._prior is None and null.df[0] else np.nan

    def _rows(self, confidence: float) -> list[dict[str, Any]]:
        values, errors = self._in_units()
        reach = Null("Z").critical(as_confidence(confidence)) * errors
        columns = {"coefficient": values, "standard_error": errors, "z": values / errors}
        columns["p_value"] = Null("Z").p_value(values / errors, "two-sided")
        columns |= {"low": values - reach, "high": values + reach}
        with np.errstate(over="ignore"):
            logs = {"odds_ratio": values, "odds_low": values - reach, "odds_high": values + reach}
            columns |= {name: np.exp(log) for name, log in logs.items()}
        labels = product(self.classes_.tolist()[1:], self._design.names)
        numbers = np.reshape(list(columns.values()), (len(columns), -1)).T.tolist()
        keys = "class", "term", *columns
        return [dict(zip(keys, (*own, *row), strict=True)) for own, row in zip(labels, numbers, strict=True)]

    def table(self, confidence: float = 0.95) -> "DataFrame":
        """A row for each term, of each class bar the first. Intervals are Wald's."""
        from pandas import DataFrame

        frame = DataFrame(self._rows(confidence))
        is_pair = len(self.classes_) == 2
        return (
            frame.set_index("term").drop(columns="class") if is_pair else frame.set_index(["class", "term"])
        )
