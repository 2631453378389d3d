"""The working of the filter, the likelihood and the smoother."""

from dataclasses import replace

import numpy as np

from chalkwork.language import Message, _
from chalkwork.models.kalman import trace
from chalkwork.models.kalman.cycle_steps import TOO_LARGE, is_small, row_step, weighted
from chalkwork.models.kalman.notation import (
    MOST_PARTS,
    MOST_WRITTEN,
    equation,
    estimate_cells,
    located,
    over,
    part_names,
    parts_table,
    sandwich,
    turned,
    written,
)
from chalkwork.models.kalman.results import Case
from chalkwork.models.kalman.structures import WORDS
from chalkwork.models.kalman.sweeps import Sweep, Unknown
from chalkwork.models.kalman.system import System
from chalkwork.models.kalman.trace import Cycle
from chalkwork.models.kalman.weak_start import sweep
from chalkwork.working.cells import MOST_ROWS, nats, part_shown
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import PI, Number, abridged, call, symbol
from chalkwork.working.steps import Conclusion, Section, Step, Table

_ROWS_TABLED = 8


def _table(case: Case, text: Message, found: Sweep, settled: int) -> Step:
    count = int(case.series.bounds[1])
    first = max(min(settled - 1, count - _ROWS_TABLED), 0) if settled >= _ROWS_TABLED - 2 else 0
    rows = np.arange(first, min(first + _ROWS_TABLED, count))
    weights = np.array([weights for *_names, weights in case.parts()[:MOST_PARTS]])
    moments = found.at(rows).seen_through(weights, whole=False)
    return Step(text, parts_table(case, rows, *moments), part_shown(len(rows), len(case.series.y)))


def _filter(case: Case, pinned: int, settled: int, cycles: list[Cycle]) -> Section:
    found, steps = sweep(case.system, case.series.head(settled + _ROWS_TABLED), states=True), []
    if case.system.diffuse and np.isfinite(found.covs[settled]).all():
        text = _(
            "Nothing is assumed about the start: its variance is infinite. The readings up to row {row} pin "
            "it down, and give the first estimate.",
            row=pinned + 1,
        )
        wild = _(
            "That estimate is wild, since so few readings can hardly tell the states apart. So take the "
            "filter up at row {row}.",
            row=settled + 1,
        )
        cells = [
            [WORDS.get(name, name), *estimate_cells(found.means[settled, j], found.covs[settled, j, j])]
            for j, name in enumerate(case.states[:MOST_WRITTEN])
        ]
        steps.append(
            Step(
                text,
                wild if settled > pinned else None,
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
    steps += [row_step(case, cycle) for cycle in cycles if cycle.predicted.bounded]
    steps.append(
        _table(
            case, _("Every row repeats this. Each estimate uses only the readings so far."), found, settled
        )
    )
    return Section(_("The filter: where is the state now?"), steps)


def _likelihood(case: Case, cycles: list[Cycle], total: float) -> Section:
    steps = []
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
    text = _("The densities multiply, so their logarithms add.")
    if len(cycles) < len(case.series.y):
        terms.append(total - sum(terms))
        text = _(
            "The densities multiply, so their logarithms add. The last term stands for all the other rows."
        )
    steps.append(
        Step(
            text,
            Equation(symbol("ℓ"), abridged(terms), nats(total), symbol("∑ ℓ_{t}")),
            _("The readings that pin down a diffuse start had no prediction, and add no term.")
            if case.system.diffuse
            else None,
        )
    )
    return Section(_("The likelihood"), steps)


def _pass_back(system: System, cycle: Cycle, found: Sweep) -> list[Step]:
    """From the row of ``cycle`` to the one before, if the textbook's gain exists there."""
    assert cycle.before
    t, (mean, cov), (ahead, ahead_cov) = cycle.row, cycle.before, cycle.predicted
    F, now, following = system.at("transition", t), trace.belief(found, t - 1), trace.belief(found, t)
    if (J := trace.regression(cov @ F.T, ahead_cov)) is None:
        return []
    text = _(
        "Take row {row}. Row {next} turned out to differ from its prediction. Pass that difference back "
        "through J, which says how much of it row {row} accounts for.",
        row=t,
        next=t + 1,
    )
    size = np.abs(J) @ (np.abs(ahead) + np.abs(following.mean) + np.sqrt(ahead_cov.diagonal())[:, None])
    rules = "P F^{T} (P^{−}_#)^{−1}", "m + J (m^{s}_# − m^{−}_#)", "P + J (P^{s}_# − P^{−}_#) J^{T}"
    of_gain, of_mean, of_cov = (rule.replace("#", f"{{{t + 1}}}") for rule in rules)
    if not is_small(system):
        moved = Number(mean[0, 0]) + weighted(J[0], following.mean - ahead)
        first = equation(symbol("m^{s}_{#,1}", t), f"({of_mean})_{{1}}", moved, now.mean[:1], size)
        return [Step(text, first, TOO_LARGE)]
    gain = over(written(cov) * turned(F), ahead_cov)
    moved = written(mean) + written(J) * (written(following.mean) - written(ahead))
    spread = written(cov) + written(J) * (written(following.cov) - written(ahead_cov)) * turned(J)
    equations = [
        equation(symbol("J_{#}", t), of_gain, gain, J, np.abs(cov) @ np.abs(F).T / ahead_cov.diagonal()),
        equation(symbol("m^{s}_{#}", t), of_mean, moved, located(*now), size),
        equation(symbol("P^{s}_{#}", t), of_cov, spread, now.cov, sandwich(J, ahead_cov)[1]),
    ]
    return [Step(text, *equations)]


def _smoother(case: Case, settled: int, cycles: list[Cycle]) -> Section:
    found = sweep(case.system, case.series.between(0, case.series.bounds[1]), states=True, smooth=True)
    opening = _(
        "At the last row the filter has seen everything. Going back from there, later readings correct each "
        "earlier estimate (Rauch, Tung and Striebel)."
    )
    closing = _("Now each estimate uses the whole sequence, so it is at least as sure as the filter's.")
    cycle = next((cycle for cycle in cycles if cycle.before and cycle.before.bounded), None)
    worked = _pass_back(case.system, cycle, found) if cycle else []
    steps = [Step(opening), *worked, _table(case, closing, found, settled)]
    return Section(_("The smoother: where was the state?"), steps)


def sections(case: Case, smooth: bool, concluded: bool = False) -> list[Section]:
    system, count, whole = case.system, int(case.series.bounds[1]), sweep(case.system, case.series)
    # The row after which nothing that can be pinned down is still diffuse.
    pinned = int(whole.parts[0][1].meetings(system)[0][:, 0].max(initial=0)) * system.diffuse
    settled = trace.first_calm(system, case.series, pinned)
    first = settled + system.diffuse
    cycles = [trace.cycle(system, case.series, row) for row in range(first, min(first + 2, count))]
    # One matrix cycle fills a page; a second is shown only if it adds the prediction or a reading.
    enough = cycles and system.n_states > 1 and cycles[0].before and cycles[0].gain is not None
    found = [
        _filter(case, pinned, settled, cycles[:1] if enough else cycles),
        _likelihood(case, cycles, whole.log_likelihood),
    ]
    found += [_smoother(case, settled, cycles)] if smooth else []
    if concluded:
        found[-1] = replace(found[-1], steps=[*found[-1].steps, _conclusion(case, whole)])
    return found


def _conclusion(case: Case, found: Sweep) -> Conclusion:
    mean, cov, unknown = (array[None] for array in found.parts[-1][1].latest(case.system))
    last = found._replace(means=mean, covs=cov, unknown=[Unknown(np.array([0]), unknown, cov)])
    weights = np.array([weights for *_names, weights in case.parts()[:MOST_ROWS]])
    means, variances = last.seen_through(weights, whole=False)
    rows = [
        [name, *estimate_cells(*cells)]
        for name, *cells in zip(part_names(case), means[0], variances[0], strict=False)
    ]
    text = _(
        "The readings have a log-likelihood of {value}. Given them all, the state at the last row is:",
        value=nats(found.log_likelihood),
    )
    return Conclusion(
        text, Table([_("state"), _("mean"), _("sd")], rows), part_shown(len(rows), len(case.parts()))
    )


def estimates(case: Case, smooth: bool) -> tuple[Message, list[Section]]:
    return _("Kalman smoother") if smooth else _("Kalman filter"), sections(case, smooth, concluded=True)
