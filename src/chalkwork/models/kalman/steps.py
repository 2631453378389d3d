"""The working of a Kalman filter: what the model is, and how it was fitted."""

from typing import Any

import numpy as np

from chalkwork.language import Message, _, ngettext
from chalkwork.models.kalman import inference_steps
from chalkwork.models.kalman.model import KalmanFilter
from chalkwork.models.kalman.notation import MOST_WRITTEN, written
from chalkwork.models.kalman.pieces import Noise
from chalkwork.models.kalman.structures import WORDS
from chalkwork.working.cells import MOST_ROWS, first_few, nats, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import symbol
from chalkwork.working.later import later
from chalkwork.working.steps import Picture, Section, Step, Table

_MATRICES = {
    "transition": ("F", _("transition matrix")),
    "control": ("B", _("control matrix")),
    "transition_cov": ("Q", _("transition covariance")),
    "observation": ("H", _("observation matrix")),
    "observation_cov": ("R", _("observation covariance")),
    "initial_mean": ("m^{−}_{1}", _("initial mean")),
    "initial_cov": ("P^{−}_{1}", _("initial covariance")),
}
_STORIES = {
    "level": _("A level takes a random step at each row, and is measured with noise."),
    "trend": _(
        "A level moves by its slope at each row. Both take random steps, and the level is measured with "
        "noise."
    ),
    "velocity": _(
        "A position moves by its velocity, which random accelerations change. The position is measured with "
        "noise."
    ),
}


def _matrices(model: KalmanFilter) -> Step:
    system, rows = model._system, []
    for name, (letter, words) in _MATRICES.items():
        matrices = getattr(system, name)
        if not matrices.size or (name.startswith("initial") and len(system.unknown) == system.n_states):
            continue
        first = system.shown(name) if name == "initial_cov" else matrices[0]
        shape = f"{first.shape[0]} × {first.shape[1]}"
        learned = model._fit is not None and name in model._fit.learned
        remark = _("at row 1; it varies") if len(matrices) > 1 else _("learned") if learned else ""
        value = written(first) if max(first.shape) <= MOST_WRITTEN else shape
        rows.append([symbol(letter), words, value, remark])
    return Step(_("The matrices:"), Table(["", _("name"), _("value"), ""], rows))


def _variances(model: KalmanFilter) -> Step:
    structure, columns = model._structure, model.columns_
    assert structure is not None
    rows = [
        [
            *[column] * (len(columns) > 1),
            WORDS[name],
            value,
            np.sqrt(value),
            _("given") if name in structure.variances else "",
        ]
        for j, column in enumerate(columns)
        for name, values in model.variances_.items()
        for value in [np.ravel(values)[j]]
    ]
    header = [*[_("column")] * (len(columns) > 1), _("noise"), _("variance"), _("sd"), ""]
    season = None
    if structure.harmonics:
        season = _(
            "The season is a sum of waves ({count}), each of which may drift.", count=structure.harmonics
        )
    elif structure.period:
        season = _(
            "Each place in the period adds its own effect, which may drift. A period's effects add up to "
            "about 0."
        )
    zero = _(
        "A variance of 0 means that this noise is not needed: that part of the model never changes at random."
    )
    return Step(
        _STORIES[structure.kind],
        season,
        Table(header, rows[:MOST_ROWS]),
        part_shown(MOST_ROWS, len(rows)),
        zero if any(row[-3] == 0 for row in rows) else None,
    )


def _stopping(model: KalmanFilter) -> Message:
    facts = {"count": model.n_iter_, "value": nats(model.log_likelihood_)}
    if model.converged_:
        return ngettext(
            "The fit converged after {count} iteration, at a log-likelihood of {value}.",
            "The fit converged after {count} iterations, at a log-likelihood of {value}.",
            **facts,
        )
    return ngettext(
        "The fit stopped after {count} iteration, at a log-likelihood of {value}.",
        "The fit stopped after {count} iterations, at a log-likelihood of {value}.",
        **facts,
    )


def summary(model: KalmanFilter) -> list[Step]:
    steps = [_variances(model) if model._structure else _matrices(model)]
    return steps + [Step(text) for text in ([_stopping(model)] if model._fit else []) + model._notes()]


def parameters(model: KalmanFilter) -> list[Step]:
    move = (
        "x_{t} = F x_{t−1} + B u_{t} + w_{t}" if model._system.control.size else "x_{t} = F x_{t−1} + w_{t}"
    )
    states = [WORDS.get(name, name) for name in model.states_]
    model_step = Step(
        _(
            "A hidden state moves by {move}, and is read as {read}. The noises are normal, with covariances "
            "Q and R. So every belief about the state is normal too: a mean m and a covariance P.",
            move=symbol(move),
            read=symbol("y_{t} = H x_{t} + ε_{t}"),
        ),
        _("The state holds {names}.", names=first_few(states, 6)) if len(states) > 1 else None,
    )
    return [*([_variances(model)] if model._structure else []), model_step, _matrices(model)]


def findings(model: KalmanFilter, X: Any, time: Any, **data: Any) -> list[Step]:
    case = model._case(X, **data)
    picture = Picture(
        later("models.kalman.pictures.picture", case, True, time),
        _("The line is the smoothed estimate, and the band is its 95% interval."),
    )
    return [Step(_("The readings, and the smoother's estimate of what lay behind them."), picture)]


def fitting(model: KalmanFilter) -> list[Section]:
    if model._fit is None:
        return []
    record = model._record
    how = {
        "likelihood": _("The fit climbs the likelihood by L-BFGS, with its gradient from the smoother."),
        "em": _("EM smooths the states, re-estimates the model from them as in a regression, and repeats."),
    }[record.method]
    starts = _("It kept the best of {count} starts, scaled to the data.", count=record.n_starts)
    climb = Picture(
        later("models.pictures.convergence", record.history, _("log-likelihood")),
        _("The log-likelihood at each iteration."),
    )
    step = Step(
        how, starts if record.n_starts > 1 else None, _stopping(model), climb if model.n_iter_ else None
    )
    return [Section(_("Convergence"), [step, *map(Step, model._notes())], numbered=False)]


def _balance(model: KalmanFilter, X: Any, **data: Any) -> list[Section]:
    """One round of EM from the fitted variances."""
    problem, values = model._at_fit(model._series(X, **data))
    if not (scores := problem.expect(values)[1]):
        return []
    equations, stepped = [], problem.maximize(scores, values)
    for piece, value, new in zip(problem.pieces, values, stepped, strict=True):
        if not isinstance(piece, Noise) or piece.target in problem.coefficients:
            continue
        if not (count := scores[piece.target].draws * piece.repeats):
            continue
        named = piece.name in WORDS
        before, after = (root @ root.T if named else piece.cov(root) for root in (value, new))
        score = scores[piece.target]
        squares, expected = (piece.share(sums) if named else sums for sums in (score.squares, score.expected))
        # Near a singular covariance the sums are huge, and what they say is lost in their rounding.
        size = np.abs(before) @ (np.abs(squares) + np.abs(expected)) @ np.abs(before) / count
        if len(before) <= MOST_WRITTEN and size.max() < 1e4 * before.max():
            name = symbol("q(#)", WORDS[piece.name]) if named else symbol(_MATRICES[piece.target][0])
            change = written(before) * (written(squares) - written(expected)) * written(before) / count
            equations.append(Equation(name, written(before) + change, written(after)))
    step = Step(
        _(
            "The smoother also estimates each noise. A variance q is too small if those estimates are "
            "larger than it leads us to expect, so a round of EM moves it to {rule}. Here a is the sum of "
            "the n squared estimates over q², and b is what the model expects of a.",
            rule=symbol("q + q (a − b) q / n"),
        ),
        *equations[:MOST_WRITTEN],
        _("At a maximum of the likelihood a = b, and nothing moves."),
    )
    return [Section(_("The fit: do the variances balance?"), [step])] if equations else []


def working(model: KalmanFilter, X: Any, **data: Any) -> list[Section]:
    sections = inference_steps.sections(model._case(X, **data), smooth=True)
    return sections + (_balance(model, X, **data) if model._fit else [])
