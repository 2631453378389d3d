"""The working of one row: predict, innovation, gain and update."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.models.kalman.notation import MOST_WRITTEN, equation, located, over, sandwich, turned, written
from chalkwork.models.kalman.results import Case
from chalkwork.models.kalman.system import System
from chalkwork.models.kalman.trace import Belief, Cycle
from chalkwork.working.expressions import Number, abridged, symbol
from chalkwork.working.steps import Step, Table

TOO_LARGE = _(
    "The matrices are too large to write out, so only the first entries are shown. The last term of a long "
    "sum stands for all the rest."
)


def is_small(system: System) -> bool:
    return max(system.n_states, system.n_sensors, system.control.shape[2]) <= MOST_WRITTEN


def weighted(weights: np.ndarray, values: np.ndarray) -> Any:
    """A sum of products, without those that are only rounding."""
    sizes = np.abs(weights * values.ravel())
    kept = np.flatnonzero(sizes > 1e-13 * sizes.max())
    return abridged([Number(weights[j]) * values.flat[j] for j in kept] or [0])


def predict(system: System, row: int, inputs: np.ndarray, before: Belief, after: Belief, t: Any) -> Step:
    F, B, Q = (system.at(name, row) for name in ("transition", "control", "transition_cov"))
    text = _(
        "Predict. Move the estimate one step by the model. The step has noise of its own, so add its "
        "variance."
    )
    size = np.abs(F) @ np.abs(before.mean) + np.abs(B) @ np.abs(inputs[:, None])
    if not is_small(system) or not before.bounded:
        first = weighted(np.append(F[0], B[0]), np.append(before.mean, inputs))
        rule = "(F m + B u)_{1}" if B.size else "(F m)_{1}"
        moved = equation(symbol("m^{−}_{#,1}", t), rule, first, after.mean[:1], size)
        return Step(text, moved, TOO_LARGE if before.bounded else None)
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
            "Innovation. Only the reading's difference from its prediction is news. That has variance S, "
            "from the state's uncertainty and the sensor's noise together."
        ),
        _("Gain. The more of S comes from the state and not the sensor, the more the reading is trusted."),
        _("Update. Move the estimate by the gain times the innovation. More is now known, so P shrinks."),
    ]
    blocks: list[list[Any]]
    if is_small(system):
        (spread, spread_size), (told, told_size) = sandwich(H, cov), sandwich(K, S)
        shared, gain_size = written(cov) * turned(H), np.abs(cov) @ np.abs(H).T / S.diagonal()
        gain = over(shared, S) if cov.size == 1 else shared * written(S) ** -1
        updated = written(mean) + written(K) * written(v)
        blocks = [
            [
                equation(symbol("v_{#}", t), "y − H m^{−}", written(y) - written(H) * written(mean), v, size),
                equation(symbol("S_{#}", t), "H P^{−} H^{T} + R", spread + written(R), S, spread_size),
            ],
            [equation(symbol("K_{#}", t), "P^{−} H^{T} S^{−1}", gain, K, gain_size)],
            [
                equation(symbol("m_{#}", t), "m^{−} + K v", updated, located(*after), moved),
                equation(symbol("P_{#}", t), "P^{−} − K S K^{T}", written(cov) - told, after.cov, told_size),
            ],
        ]
    else:
        cross, columns = cov @ H[0], [case.series.columns[i] for i in present[:MOST_WRITTEN]]
        own, own_size = weighted(H[0], cross) + R[0, 0], np.abs(H) @ np.abs(cross)
        news, gain = Number(y[0, 0]) - weighted(H[0], mean), Number(cross[0]) / S[0, 0]
        updated = Number(mean[0, 0]) + weighted(K[0], v)
        blocks = [
            [
                equation(symbol("v_{#,1}", t), "(y − H m^{−})_{1}", news, v[:1], size),
                equation(symbol("S_{#,1}", t), "(H P^{−} H^{T} + R)_{11}", own, S[:1, :1], own_size),
            ],
            [equation(symbol("K_{#,1}", t), "(P^{−} H^{T})_{1} / S", gain, K[:1], np.abs(K))]
            if S.size == 1
            else [Table(columns, [list(K[0, :MOST_WRITTEN])])],
            [equation(symbol("m_{#,1}", t), "(m^{−} + K v)_{1}", updated, after.mean[:1], moved)],
        ]
    return [Step(text, *content) for text, content in zip(texts, blocks, strict=True)]


def row_step(case: Case, cycle: Cycle) -> Step:
    row, steps = cycle.row, []
    if cycle.before:
        steps.append(
            predict(case.system, row, case.series.inputs[row], cycle.before, cycle.predicted, row + 1)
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
