"""The likeliest path and the forecast, as results with their own working."""

import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.distributions.families.categorical import CategoricalFamily
from chalkwork.io.labels import Label
from chalkwork.language import Message, _
from chalkwork.models.hmm import inference_steps
from chalkwork.models.hmm.data import Series
from chalkwork.models.hmm.trace import head
from chalkwork.working.cells import MOST_COLUMNS, part_shown, share
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, abridged, resolving, symbol
from chalkwork.working.result import Result
from chalkwork.working.steps import Conclusion, Step, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chalkwork.models.hmm.model import HMM

_STEPS_TABLED = 8


@dataclass(frozen=True, eq=False)
class Path(Result):
    states: np.ndarray
    log_probability: float  # of the path and the data together


def best_path(model: "HMM", series: Series) -> Path:
    model = copy.copy(model)  # The working must outlive a refit.
    first = head(model, series)
    path = model._best_path(series)
    shown = path._replace(states=path.states[: len(first.values)].copy())
    title = _("Viterbi: which path of states is likeliest?")
    return Path(
        model._named(path.states),
        path.log_score,
        _working=lambda: (title, inference_steps.viterbi(model, first, shown, alone=True)),
    )


@dataclass(frozen=True, eq=False)
class Forecast(Result):
    """Each array has a row for each step ahead."""

    probabilities: np.ndarray  # of each state
    means: np.ndarray | None  # of each column; None for symbols
    variances: np.ndarray | None
    symbol_probabilities: dict[str, dict[Label, np.ndarray]] | None  # by column, then symbol
    _model: "HMM" = field(repr=False)

    def plot(self, lang: str | None = None) -> "Figure":
        from chalkwork.models.hmm.pictures import forecast_picture

        return forecast_picture(self._model, self, lang)


def forecast(model: "HMM", now: np.ndarray, steps: int) -> Forecast:
    model = copy.copy(model)
    family, components = model._family, model._components
    probabilities, latest = np.empty((steps, model._k)), now
    for step in range(steps):
        probabilities[step] = latest = latest @ model._parameters.transition
    means = variances = symbols = None
    if isinstance(family, CategoricalFamily):
        tables = family.split(probabilities @ components.parameters[0])
        symbols = {
            name: dict(zip(alphabet, table.T, strict=True))
            for name, alphabet, table in zip(family.columns, family.symbols, tables, strict=True)
        }
    else:
        state_means = family.means(components)
        means = probabilities @ state_means
        between = sum(
            p[:, None] * (mean - means) ** 2 for p, mean in zip(probabilities.T, state_means, strict=True)
        )
        variances = probabilities @ family.variances(components) + between
    result: Forecast = Forecast(
        probabilities, means, variances, symbols, model, _working=lambda: _forecast_steps(result, now)
    )
    return result


def _forecast_steps(result: Forecast, now: np.ndarray) -> tuple[Message, list[Step]]:
    model, ahead = result._model, result.probabilities
    names, column, shown = model._states, model.columns_[0], min(len(ahead), _STEPS_TABLED)
    states = range(min(model._k, MOST_COLUMNS))
    columns: list[tuple[Any, Any]] = [
        (symbol("P(#)", names[j]), [share(p) for p in ahead[:shown, j]]) for j in states
    ]

    def average(name: Any, values: np.ndarray, value: Any) -> Equation:
        return Equation(name, abridged([Number(p) * x for p, x in zip(ahead[0], values, strict=True)]), value)

    if result.symbol_probabilities is not None:
        label, chances = next(iter(result.symbol_probabilities[column].items()))
        emitted = average(symbol("P(#)", label), model._components.parameters[0][:, 0], chances[0])
        columns.append((symbol("P(#)", label), chances[:shown]))
    else:
        assert result.means is not None and result.variances is not None
        sds = np.sqrt(result.variances[:shown, 0])
        means = [resolving(mean, sd) for mean, sd in zip(result.means[:shown, 0], sds, strict=True)]
        emitted = average(_mean_of(column), model._family.means(model._components)[:, 0], means[0])
        columns += [(_mean_of(column), means), (_("standard deviation"), sds)]
    rows = [[step + 1, *(cells[step] for _name, cells in columns)] for step in range(shown)]
    return _("Forecast"), [
        Step(
            _(
                "The filtered probabilities at the last row hold all that the past can tell. Move them one "
                "step by the transition matrix."
            ),
            *(
                Equation(
                    symbol("P(#)", names[j]),
                    abridged([Number(p) * a for p, a in zip(now, model.transition_[:, j], strict=True)]),
                    ahead[0, j],
                )
                for j in states[:3]
            ),
        ),
        Step(
            _("We do not know which state it will be, so average over the states what each would emit."),
            emitted,
        ),
        Step(_("Each further step multiplies by the transition matrix again, with no new evidence.")),
        Conclusion(
            _(
                "The probability of each state at the next steps, and what to expect of “{column}”:",
                column=column,
            ),
            Table([_("steps ahead"), *(name for name, _cells in columns)], rows),
            part_shown(shown, len(ahead)),
        ),
    ]


def _mean_of(column: str) -> Any:
    return symbol("E(#)", column)
