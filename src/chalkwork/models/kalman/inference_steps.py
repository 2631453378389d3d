"""The working of the filter, the smoother, the likelihood and the forecast."""

from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.kalman import trace
from chalkwork.models.kalman.notation import (
    MOST_WRITTEN,
    equation,
    estimate_cells,
    located,
    over,
    parts_table,
    sandwich,
    turned,
    written,
)
from chalkwork.models.kalman.results import Case
from chalkwork.models.kalman.system import System
from chalkwork.models.kalman.trace import Belief, Cycle
from chalkwork.models.kalman.weak_start import sweep
from chalkwork.working.cells import nats, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import PI, Number, abridged, call, resolving, symbol
from chalkwork.working.steps import Section, Step, Table

_ROWS_TABLED = 8
_TOO_LARGE = _("The matrices are too large to write out, so only the first entries are shown.")


def _is_small(system: System) -> bool:
    return max(system.n_states, system.n_sensors, system.control.shape[2]) <= MOST_WRITTEN


def _weighted(weights: np.ndarray, values: np.ndarray) -> Any:
    return abridged([Number(w) * x for w, x in zip(weights, values.ravel(), strict=True) if w] or [0])


def _predict(system: System, row: int, inputs: np.ndarray, before: Belief, after: Belief, t: Any) -> Step:
    F, B, Q = (system.at(name, row) for name in ("transition", "control", "transition_cov"))
    text = _(
        "Predict. Move the estimate one step by the model. The step has noise of its own, so add its "
        "variance."
    )
    size = np.abs(F) @ np.abs(before.mean) + np.abs(B) @ np.abs(inputs[:, None])
    if not _is_small(system) or not before.bounded:
        first = _weighted(np.append(F[0], B[0]), np.append(before.mean, inputs))
        moved = equation(
            symbol("m^{−}_{#,1}", t),
            "(F m)_{1}" if not B.size else "(F m + B u)_{1}",
            first,
            after.mean[:1],
            size,
        )
        return Step(text, moved, _TOO_LARGE if before.bounded else None)
    mean, (spread, spread_size) = written(F) * written(before.mean), sandwich(F, before.cov)
    if B.size:
        mean += written(B) * written(inputs[:, None])
    return Step(
        text,
        equation(symbol("m^{−}_{#}", t), "F m + B u" if B.size else "F m", mean, located(*after), size),
        equation(symbol("P^{−}_{#}", t), "F P F^{T} + Q", spread + written(Q), after.cov, spread_size),
    )


def _correct(case: Case, cycle: Cycle) -> list[Step]:
    system, (row, present, _before, (mean, cov), after, v, S, K, _term) = case.system, cycle
    t, y, H = row + 1, case.series.y[row, present, None], system.at("observation", row)[present]
    R = system.at("observation_cov", row)[np.ix_(present, present)]
    assert K is not None
    size, moved = np.abs(H) @ np.abs(mean), np.abs(K) @ (np.abs(y) + np.abs(H) @ np.abs(mean))
    texts = [
        _(
            "Innovation. Compare the reading with its prediction. The gap has variance S, from the state's "
            "uncertainty and the sensor's noise together."
        ),
        _("Gain. Trust the reading as far as the gap is owed to the state, and not to the sensor."),
        _(
            "Update. Move the estimate by the gain times the gap. The variance shrinks by what the reading "
            "told."
        ),
    ]
    if _is_small(system):
        spread, spread_size = sandwich(H, cov)
        told, told_size = sandwich(K, S)
        gain = over(written(cov) * turned(H), S)
        gain_size = np.abs(cov) @ np.abs(H).T / S.diagonal()
        blocks: list[list[Any]] = [
            [
                equation(symbol("v_{#}", t), "y − H m^{−}", written(y) - written(H) * written(mean), v, size),
                equation(symbol("S_{#}", t), "H P^{−} H^{T} + R", spread + written(R), S, spread_size),
            ],
            [equation(symbol("K_{#}", t), "P^{−} H^{T} S^{−1}", gain, K, gain_size)],
            [
                equation(
                    symbol("m_{#}", t),
                    "m^{−} + K v",
                    written(mean) + written(K) * written(v),
                    located(*after),
                    moved,
                ),
                equation(symbol("P_{#}", t), "P^{−} − K S K^{T}", written(cov) - told, after.cov, told_size),
            ],
        ]
    else:
        cross = cov @ H[0]
        own = _weighted(H[0], cross) + R[0, 0]
        blocks = [
            [
                equation(
                    symbol("v_{#,1}", t),
                    "(y − H m^{−})_{1}",
                    Number(y[0, 0]) - _weighted(H[0], mean),
                    v[:1],
                    size,
                ),
                equation(
                    symbol("S_{#,1}", t),
                    "(H P^{−} H^{T} + R)_{11}",
                    own,
                    S[:1, :1],
                    np.abs(H) @ np.abs(cross),
                ),
            ],
            [
                equation(
                    symbol("K_{#,1}", t),
                    "(P^{−} H^{T})_{1} / S",
                    Number(cross[0]) / S[0, 0],
                    K[:1],
                    np.abs(K),
                )
            ]
            if S.size == 1
            else [
                Table([case.series.columns[i] for i in present[:MOST_WRITTEN]], [list(K[0, :MOST_WRITTEN])])
            ],
            [
                equation(
                    symbol("m_{#,1}", t),
                    "(m^{−} + K v)_{1}",
                    Number(mean[0, 0]) + _weighted(K[0], v),
                    after.mean[:1],
                    moved,
                )
            ],
        ]
    return [Step(text, *content) for text, content in zip(texts, blocks, strict=True)]


def _row(case: Case, cycle: Cycle) -> Step:
    row, steps = cycle.row, []
    if cycle.before:
        steps.append(
            _predict(case.system, row, case.series.inputs[row], cycle.before, cycle.predicted, row + 1)
        )
    if cycle.gain is not None:
        steps += _correct(case, cycle)
    elif not len(cycle.present):
        steps.append(Step(_("There is no reading, so the prediction stands.")))
    else:
        steps.append(
            Step(
                _(
                    "Here S has no safe inverse, so the filter takes the readings one at a time. One that "
                    "is already certain adds nothing."
                )
            )
        )
    if 0 < len(cycle.present) < case.system.n_sensors:
        columns = [case.series.columns[i] for i in cycle.present[:12]]
        return Step(
            _("Row {row} has only {columns}, so H and R keep only those rows.", row=row + 1, columns=columns),
            *steps,
        )
    if row == 0:
        return Step(_("Row 1. The initial mean and covariance are its prediction."), *steps)
    return Step(_("Row {row}.", row=row + 1), *steps)


def _table(case: Case, text: Message, found: Any, settled: int) -> Step:
    count = int(case.series.bounds[1])
    first = max(min(settled - 1, count - _ROWS_TABLED), 0) if settled >= _ROWS_TABLED - 2 else 0
    rows = range(first, min(first + _ROWS_TABLED, count))
    moments = found.seen_through(
        np.array([weights for *_names, weights in case.parts()[:MOST_WRITTEN]]), whole=False
    )
    return Step(text, parts_table(case, rows, *moments), part_shown(len(rows), len(case.series.y)))


def _filter(case: Case, settled: int, cycles: list[Cycle]) -> Section:
    found, steps = sweep(case.system, case.series.head(settled + _ROWS_TABLED), states=True), []
    if case.system.diffuse and np.isfinite(found.covs[settled]).all():
        text = _(
            "Nothing is assumed about the start: its variance is infinite. The readings up to row {row} pin "
            "it down, and give the first estimate.",
            row=settled + 1,
        )
        cells = [
            [name, *estimate_cells(found.means[settled, j], found.covs[settled, j, j])]
            for j, name in enumerate(case.states[:MOST_WRITTEN])
        ]
        steps.append(
            Step(
                text,
                Table([_("state"), symbol("m_{#}", settled + 1), _("sd")], cells),
                part_shown(len(cells), len(case.states)),
            )
        )
    elif case.system.diffuse:
        steps.append(
            Step(
                _(
                    "Nothing is assumed about the start, and these readings do not pin all of it down. That "
                    "part keeps an infinite variance."
                )
            )
        )
    steps += [_row(case, cycle) for cycle in cycles if cycle.predicted.bounded]
    steps.append(
        _table(
            case, _("Every row repeats this. Each estimate uses only the readings so far."), found, settled
        )
    )
    return Section(_("The filter: where is the state now?"), steps)


def _likelihood(case: Case, cycles: list[Cycle]) -> Section:
    total, steps = sweep(case.system, case.series).log_likelihood, []
    if cycle := next(
        (cycle for cycle in cycles if cycle.gain is not None and len(cycle.present) <= MOST_WRITTEN), None
    ):
        v, S, name = cycle.innovation, cycle.innovation_cov, symbol("ℓ_{#}", cycle.row + 1)
        if S.size == 1:
            rule, inner = (
                "−(ln(2π S) + v^{2} / S) / 2",
                call("ln", Number(2) * PI * S.item()) + written(v) ** 2 / S.item(),
            )
        else:
            sign, log = np.linalg.slogdet(2 * np.pi * S)
            rule, inner = (
                "−(ln det(2π S) + v^{T} S^{−1} v) / 2",
                Number(sign * log) + over(turned(v), S) * written(v),
            )
        # An innovation is only as exact as the readings whose difference it is.
        rounding = 1e-5 * np.abs(case.series.y[cycle.row, cycle.present] * v[:, 0] / S.diagonal())
        steps.append(
            Step(
                _(
                    "Given the rows before it, a reading is normal about its prediction, with variance S. "
                    "So its log-density is:"
                ),
                equation(name, rule, -inner / 2, Number(cycle.term), 1e3 + rounding),
            )
        )
    terms = [cycle.term for cycle in cycles]
    steps.append(
        Step(
            _(
                "The densities multiply, so their logarithms add. The last term stands for all the other "
                "rows."
            ),
            Equation(symbol("ℓ"), abridged([*terms, total - sum(terms)]), nats(total), symbol("∑ ℓ_{t}")),
            _("The readings that pin down a diffuse start had no prediction, and add no term.")
            if case.system.diffuse
            else None,
        )
    )
    return Section(_("The likelihood"), steps)


def _smoother(case: Case, settled: int, cycles: list[Cycle]) -> Section:
    found = sweep(case.system, case.series.head(case.series.bounds[1]), states=True, smooth=True)
    steps = [
        Step(
            _(
                "At the last row the filter has seen everything. Going back from there, later readings "
                "correct each earlier estimate (Rauch, Tung and Striebel)."
            )
        )
    ]
    cycle = next((cycle for cycle in cycles if cycle.before and cycle.before.bounded), None)
    if cycle and cycle.before:
        t, (mean, cov), (ahead, ahead_cov) = cycle.row, cycle.before, cycle.predicted
        F, now, following = (
            case.system.at("transition", t),
            trace.belief(found, t - 1),
            trace.belief(found, t),
        )
        if (J := trace.regression(cov @ F.T, ahead_cov)) is not None:
            size = np.abs(J) @ (
                np.abs(ahead) + np.abs(following.mean) + np.sqrt(ahead_cov.diagonal())[:, None]
            )
            name, rule = symbol("m^{s}_{#}", t), "m + J (m^{s} − m^{−})"
            text = _(
                "Take row {row}. Row {next} turned out to differ from its prediction. Pass that difference "
                "back through J, which says how much of it row {row} accounts for.",
                row=t,
                next=t + 1,
            )
            if _is_small(case.system):
                gain = over(written(cov) * turned(F), ahead_cov)
                moved = written(mean) + written(J) * (written(following.mean) - written(ahead))
                spread = written(cov) + written(J) * (written(following.cov) - written(ahead_cov)) * turned(J)
                content: list[Any] = [
                    equation(
                        symbol("J_{#}", t),
                        "P F^{T} (P^{−})^{−1}",
                        gain,
                        J,
                        np.abs(cov) @ np.abs(F).T / ahead_cov.diagonal(),
                    ),
                    equation(name, rule, moved, located(*now), size),
                    equation(
                        symbol("P^{s}_{#}", t),
                        "P + J (P^{s} − P^{−}) J^{T}",
                        spread,
                        now.cov,
                        sandwich(J, ahead_cov)[1],
                    ),
                ]
            else:
                moved = Number(mean[0, 0]) + _weighted(J[0], following.mean - ahead)
                content = [
                    equation(symbol("m^{s}_{#,1}", t), f"({rule})_{{1}}", moved, now.mean[:1], size),
                    _TOO_LARGE,
                ]
            steps.append(Step(text, *content))
    steps.append(
        _table(
            case,
            _("Now each estimate uses the whole sequence, so it is at least as sure as the filter's."),
            found,
            settled,
        )
    )
    return Section(_("The smoother: where was the state?"), steps)


def sections(case: Case, smooth: bool) -> list[Section]:
    system, count = case.system, int(case.series.bounds[1])
    settled = trace.first_bounded(system, case.series)
    first = settled + system.diffuse
    cycles = [trace.cycle(system, case.series, row) for row in range(first, min(first + 2, count))]
    # One matrix cycle fills a page; a second is shown only if it adds the prediction or a reading.
    enough = cycles and system.n_states > 1 and cycles[0].before and cycles[0].gain is not None
    found = [_filter(case, settled, cycles[:1] if enough else cycles), _likelihood(case, cycles)]
    return [*found, _smoother(case, settled, cycles)] if smooth else found


def estimates(case: Case, smooth: bool) -> tuple[Message, list[Section]]:
    return _("Kalman smoother") if smooth else _("Kalman filter"), sections(case, smooth)


def forecast_table(columns: list[str], means: np.ndarray, low: np.ndarray, high: np.ndarray) -> Table:
    shown = range(min(len(columns), 2))
    header = [_("steps ahead"), *(cell for j in shown for cell in (columns[j], _("low"), _("high")))]
    rows = [
        [
            step + 1,
            *(
                resolving(array[step, j], high[step, j] - low[step, j])
                for j in shown
                for array in (means, low, high)
            ),
        ]
        for step in range(len(means))
    ]
    return Table(header, rows)


def forecast(case: Case, inputs: np.ndarray, level: float, *arrays: np.ndarray) -> tuple[Message, list[Step]]:
    """``arrays`` hold the first steps. Those of the states begin at the last row that was read."""
    state_means, state_covs, means, covs, low, high = arrays
    system, (now, ahead) = case.system, (Belief(state_means[t, :, None], state_covs[t]) for t in (0, 1))
    H, R = system.at("observation", 1), system.at("observation_cov", 1)
    size = np.abs(H) @ np.abs(ahead.mean)
    if _is_small(system) and ahead.bounded:
        spread, spread_size = sandwich(H, ahead.cov)
        read = [
            equation(
                symbol("E(y)"),
                "H m^{−}",
                written(H) * written(ahead.mean),
                located(means[0, :, None], covs[0]),
                size,
            ),
            equation(symbol("S"), "H P^{−} H^{T} + R", spread + written(R), covs[0], spread_size),
        ]
    else:
        read = [
            equation(symbol("E(y_{1})"), "(H m^{−})_{1}", _weighted(H[0], ahead.mean), means[0, :1], size)
        ]
    return _("Forecast"), [
        _predict(system, 1, inputs[0], now, ahead, "T+1"),
        Step(_("A reading is the state as the sensor sees it, plus the sensor's noise."), *read),
        Step(
            _(
                "Each further step predicts again, with no reading to correct it. Each interval has a "
                "probability of {level}.",
                level=level,
            ),
            forecast_table(case.series.columns, means, low, high),
            part_shown(len(means), len(inputs)),
        ),
    ]
