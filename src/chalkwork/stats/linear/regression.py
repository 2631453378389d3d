"""Linear regression: least squares and ridge, with intervals for the coefficients and for predictions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.engine.parts import Rows, is_dask, row_parts, spaced_rows
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_number
from chalkwork.io.columns import Column, as_columns, complete, names_of
from chalkwork.language import Message, _
from chalkwork.stats.linear.design import MOST_DEGREE, Design
from chalkwork.stats.linear.effects import explained_share
from chalkwork.stats.linear.least_squares import Reduced, Solution
from chalkwork.stats.results import Effect, Test, as_confidence
from chalkwork.stats.tails import Null
from chalkwork.working.cells import first_few
from chalkwork.working.later import later
from chalkwork.working.result import plain

if TYPE_CHECKING:
    import pandas as pd

    from chalkwork.stats.linear.evidence import Candidate
    from chalkwork.stats.linear.predictions import Predictions

SAMPLE = 5000  # rows of data larger than memory, for the residuals' checks and pictures
_MOST_REFINED = 20_000


@dataclass(frozen=True)
class Fitted:
    """What was computed. ``columns`` are any rows to hand, with the response last."""

    solution: Solution
    confidence: float
    columns: Sequence[Column] | None = None
    ridge: float = 0.0
    candidates: "Sequence[Candidate]" = ()

    @property
    def response(self) -> str:
        return self.solution.reduced.design.variables[-1].name

    @cached_property
    def critical(self) -> float:
        return float(Null("T", (self.solution.df,)).critical(self.confidence))

    @cached_property
    def table(self) -> dict[str, np.ndarray]:
        solution = self.solution
        known = np.full(len(solution.scaled), np.nan)
        known[solution.kept] = 1
        value = known * solution.coefficients
        error = known * solution.multipliers * math.sqrt(solution.variance)
        t = value / np.where((error > 0) & (solution.prior is None), error, np.nan)
        reach, p_value = self.critical * error, Null("T", (solution.df,)).p_value(t, "two-sided")
        names = "coefficient", "standard_error", "low", "high", "t", "p_value"
        return dict(zip(names, (value, error, value - reach, value + reach, t, p_value), strict=True))

    @property
    def r_squared(self) -> float:
        total = self.solution.explained + self.solution.misfit
        return self.solution.removed / total if total else math.nan

    @cached_property
    def test(self) -> tuple[float, tuple[int, float], float]:
        """F, its degrees of freedom and its p-value, for the hypothesis that every slope is 0."""
        solution = self.solution
        df, statistic = (len(solution.kept) - 1, solution.df), math.nan
        if solution.prior is None and all(df) and solution.explained + solution.misfit:
            statistic = solution.explained / df[0] / solution.variance if solution.misfit else math.inf
        return statistic, df, float(Null("F", df).p_value(statistic))

    @cached_property
    def effect(self) -> Effect:
        solution, (statistic, df, _p) = self.solution, self.test
        if math.isnan(statistic):
            return Effect("r_squared", self.r_squared, math.nan, math.nan, self.confidence)
        return explained_share(
            "r_squared", solution.explained, df[0], solution.misfit, df[1], self.confidence
        )

    @cached_property
    def rows(self) -> "Residuals":
        assert self.columns is not None
        *columns, response = complete(self.columns)[0]
        fitted = self.solution.departures(columns, leverage=False)[0]
        places = np.flatnonzero(~np.logical_or.reduce([column.gaps for column in self.columns]))
        return Residuals(places, columns, response.values, response.values - self.solution.centre - fitted)

    @cached_property
    def checks(self) -> dict[str, Test]:
        from chalkwork.stats.linear.assumptions import checks, thirds

        if self.columns is None or not self.solution.variance > 0:
            return {}
        return checks(self.rows.residuals, thirds(self.rows.response - self.rows.residuals))

    @property
    def notes(self) -> list[Message]:
        solution, notes = self.solution, []
        kept = set(solution.kept)
        lost = [name for place, name in enumerate(solution.design.names) if place not in kept]
        if lost := lost + [
            variable.name for variable in solution.design.variables if len(variable.levels or "  ") < 2
        ]:
            notes.append(
                _(
                    "Left out, as constant or as combinations of the terms before them: {terms}.",
                    terms=first_few(lost),
                )
            )
        if not solution.df and solution.reduced.weight < solution.reduced.n_used:
            notes.append(
                _("A weight counts as that many rows, and these add up to too few to measure the noise.")
            )
        elif not solution.df:
            notes.append(_("There are no more rows than coefficients, so the noise cannot be measured."))
        return notes


class Residuals(NamedTuple):
    places: np.ndarray  # of the complete rows among those given
    columns: list[Column]
    response: np.ndarray
    residuals: np.ndarray


@dataclass(frozen=True, eq=False)
class Regression(Test):
    """The arrays follow ``terms``, intercept first. ``statistic`` is the F for all the slopes together."""

    terms: list[str]
    coefficients: np.ndarray
    standard_errors: np.ndarray
    r_squared: float
    adjusted_r_squared: float
    residual_sd: float
    explained_sum_sq: float
    residual_sum_sq: float
    _fitted: Fitted = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each term: coefficient, standard_error, low, high, t and p_value."""
        import pandas as pd

        return pd.DataFrame(self._fitted.table, index=self.terms)

    @property
    def effect(self) -> Effect:
        """R², with its interval."""
        return self._fitted.effect

    @property
    def assumptions(self) -> dict[str, Test]:
        """Tests of the residuals' "normality" and "equal_variances", where there are rows enough."""
        return self._fitted.checks

    @property
    def notes(self) -> list[str]:
        return list(map(str, self._fitted.notes))

    def predict(self, frame: Any) -> "Predictions":
        """The mean response at each row, with intervals for it and for a new value. A dict may be one row."""
        from chalkwork.stats.linear.predictions import predicted

        if isinstance(frame, Mapping):
            frame = {name: [value] if np.isscalar(value) else value for name, value in frame.items()}
        return predicted(self._fitted, columns_for(self._fitted.solution.design, frame))

    def to_dict(self) -> dict[str, Any]:
        more = {name: getattr(self, name) for name in ("effect", "assumptions", "notes")}
        return super().to_dict() | plain(
            {"table": self.table.reset_index(names="term").to_dict("records"), **more}
        )


def fields_of(fitted: Fitted) -> dict[str, Any]:
    """What a `Regression` is made from."""
    solution, r_squared = fitted.solution, fitted.r_squared
    reduced, spare = solution.reduced, solution.reduced.weight - len(solution.kept)
    return {
        **{"n_used": reduced.n_used, "n_dropped": reduced.n_dropped, "terms": solution.design.names},
        **dict(zip(("statistic", "df", "p_value"), fitted.test, strict=True)),
        "coefficients": fitted.table["coefficient"],
        "standard_errors": fitted.table["standard_error"],
        "r_squared": r_squared,
        "adjusted_r_squared": 1 - (1 - r_squared) * (reduced.weight - 1) / spare if spare > 0 else math.nan,
        "residual_sd": math.sqrt(solution.variance),
        "explained_sum_sq": solution.removed,
        "residual_sum_sq": solution.residual_sum_sq,
        "_fitted": fitted,
        "_working": later("stats.linear.regression_steps.working", fitted),
        "_picture": later("stats.linear.pictures.regression_picture", fitted),
    }


def columns_for(design: Design, frame: Any) -> list[Column]:
    """The design's columns of ``frame``, each as the kind that it was in the fit."""
    names = [variable.name for variable in design.variables]
    numbers = [variable.name for variable in design.variables if variable.levels is None]
    return as_columns(frame, names, numbers=numbers, labels=names)


def check_among(mentioned: Any, argument: str, names: Sequence[str]) -> None:
    if strangers := [name for name in names_of(mentioned) if name not in names]:
        raise InputError(
            _("{name} mentions “{value}”, which is not a predictor.", name=argument, value=strangers[0])
        )


def degrees_of(degree: int | Mapping[str, int], columns: Sequence[Column]) -> list[int]:
    if not isinstance(degree, Mapping):
        return [as_count(degree, "degree", 1, MOST_DEGREE)] * len(columns)
    check_among(degree, "degree", [column.name for column in columns])
    for column in columns:
        if column.levels and degree.get(column.name, 1) != 1:
            raise InputError(_("“{name}” holds labels, which have no powers.", name=column.name))
    return [as_count(degree.get(column.name, 1), "degree", 1, MOST_DEGREE) for column in columns]


def reduced_table(
    frame: Any, response: str, predictors: Any, degree: Any, categorical: Any
) -> tuple[Reduced, list[Column]]:
    """The table as least squares needs it, and its columns: all the rows in memory, or else a sample."""
    response, names, labels = str(response), names_of(predictors), names_of(categorical)
    if not names or len({*names, response}) <= len(names):
        raise InputError(_("Name one or more predictors, all different and none the response."))
    check_among(labels, "categorical", names)

    def read(rows: Rows) -> list[Column]:
        return as_columns(rows.X, [*names, response], numbers=[response], labels=labels)

    def reduce(columns: list[Column]) -> Reduced:
        return Reduced.of(columns, degrees_of(degree, columns[:-1]))

    parts = row_parts(frame)
    if parts.in_memory:
        columns = [column.copied() for column in read(Rows(frame))]
        return reduce(columns), columns
    return parts.sum(lambda rows: reduce(read(rows))), read(spaced_rows(parts, SAMPLE))


def as_ridge(ridge: Any) -> float:
    return as_number(ridge, "ridge", 0, 1e20)


def solved(reduced: Reduced, ridge: float) -> Solution:
    return reduced.solve(reduced.ridge_prior(ridge) if ridge and reduced.n_used else None)


def regress(
    frame: Any,
    response: str,
    predictors: str | Sequence[str],
    degree: int | Mapping[str, int] = 1,
    *,
    categorical: str | Sequence[str] = (),
    ridge: float = 0.0,
    confidence: float = 0.95,
) -> Regression:
    """Fit ``response`` by an intercept, powers of numeric ``predictors``, and the levels of the others.

    ``categorical`` names numbers that are labels. ``ridge`` penalises the squares of the standardised slopes.
    """
    ridge, confidence = as_ridge(ridge), as_confidence(confidence)
    reduced, columns = reduced_table(frame, response, predictors, degree, categorical)
    solution = solved(reduced, ridge)
    if not (ridge or is_dask(frame)) and reduced.n_used * reduced.design.width <= _MOST_REFINED:
        solution = solution.refined(complete(columns)[0])
    return Regression(**fields_of(Fitted(solution, confidence, columns, ridge)))
