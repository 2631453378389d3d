"""The working of an iteration: the rule, its first steps in the user's numbers, and how it ended."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from chalkwork.language import Message, _
from chalkwork.optimize import words
from chalkwork.optimize.driver import Run
from chalkwork.optimize.lines import GOLDEN
from chalkwork.working.cells import MOST_COLUMNS, part_shown
from chalkwork.working.equations import Definition, Equation
from chalkwork.working.expressions import Expression, Listed, Matrix, Number, resolving, symbol
from chalkwork.working.steps import Block, Conclusion, Step, Table


def tupled(entries: Sequence[Expression]) -> Expression:
    shown = (*entries[:MOST_COLUMNS], symbol("…")) if len(entries) > MOST_COLUMNS else tuple(entries)
    return shown[0] if len(shown) == 1 else Listed("", shown)


def _formula(expression: Any) -> Expression:
    return import_module("chalkwork.symbolic.formulas").Formula(expression)


def _names(run: Run) -> Expression:
    f = run.objective
    return tupled([*map(_formula, f.symbols)] or [symbol("#", name) for name in f.names])


def _is_rounding(run: Run, x: np.ndarray) -> np.ndarray:
    return (np.abs(x) <= 1e-13 * run.span) & run.converged


def _point(run: Run, x: np.ndarray) -> Expression:
    """With the digits that tell it from the start. An answer that is 0 to within the tolerance shows as 0."""
    is_dust = _is_rounding(run, x) & (x is run.path[-1].x)
    return tupled([*map(resolving, np.where(is_dust, 0.0, x).tolist(), run.span / 1e3)])


def _value(run: Run, k: int) -> Number:
    return resolving(run.path[k].value, abs(run.path[0].value - run.path[k].value) / 1e3)


def _column(vector: np.ndarray) -> Expression:
    return Number(float(vector[0])) if len(vector) == 1 else Matrix(vector[:, None])


def _read(run: Run, order: int = 0) -> list[Block]:
    """The formula, and its derivatives up to ``order``."""
    count = len(run.span)
    names = ("f", "f′", "f″") if count == 1 else ("f", "∇f", "H") if count <= MOST_COLUMNS else ("f",)
    pairs = zip(names[: order + 1], run.objective.formulas, strict=False)
    return [Definition(symbol(name), _formula(formula)) for name, formula in pairs]


def _bracket_step(run: Run, k: int) -> Step:
    *kept, low, high, tried = run.path[k].detail
    a, b, left, right, c, d = (
        resolving(x, high - low) for x in (low, high, *kept, tried[0][0], tried[-1][0])
    )
    lines = [Equation(symbol("m"), (a + b) / 2, c)]
    if len(tried) > 1:
        lines = [
            Equation(symbol("c"), a + GOLDEN * (b - a), c),
            Equation(symbol("d"), b - GOLDEN * (b - a), d),
        ]
    names = ["f(c)", "f(d)"] if len(tried) > 1 else ["f(m)" if run.objective.seeks_root else "f′(m)"]
    seen = [Definition(symbol(name), Number(value)) for name, (_x, value) in zip(names, tried, strict=True)]
    return Step(_("Keep the part from {low} to {high}, because:", low=left, high=right), *lines, *seen)


def _worked_step(run: Run, k: int) -> Step:
    point, last, before = run.path[k], run.path[k - 1], run.path[max(k - 2, 0)]
    text = _("f goes from {old} to {new}.", old=_value(run, k - 1), new=_value(run, k))
    if len(point.x) > MOST_COLUMNS or not np.isfinite(point.x).all() or point.kind == "rescaled":
        return Step(text)
    step, old = (
        _column(np.array([at.value]) if run.objective.seeks_root else at.gradient) for at in (last, before)
    )
    if point.kind == "secant":
        step = step * (_column(last.x) - _column(before.x)) / (step - old)
    elif point.kind == "newton":
        step = step / point.detail.item() if len(point.x) == 1 else Matrix(point.detail) ** -1 * step
    moved = _column(last.x) - (step if point.length == 1 else Number(float(point.length)) * step)
    if point.kind in words.DETOURS:
        moved = _column(last.x) + _column(point.x - last.x)
    tolerance = 1e-6 if np.size(point.detail) == 1 else 1e-2  # An ill-conditioned Hessian costs digits.
    line = Equation(symbol("x_{#}", k), moved, _column(point.x), tolerance=tolerance)
    return Step(text, words.DETOURS.get(point.kind), line)


def _history(run: Run) -> Step:
    rows: list[list[Any]] = []
    is_sloped = not (run.interval or run.objective.seeks_root)
    for k in (k for k in range(len(run.path)) if k < 8 or k >= len(run.path) - 3):
        point = run.path[k]
        rows.append([max(k - run.first + 1, 0), _point(run, point.x), _value(run, k)])
        if run.interval:
            low, high = (point.detail or run.interval)[:2]
            rows[-1].append(tupled([resolving(low, high - low), resolving(high, high - low)]))
        rows[-1] += [float(np.hypot.reduce(np.abs(point.gradient)))] * is_sloped
    slope = symbol("‖∇f‖" if len(run.span) > 1 else "|f′|")
    header = [_("step"), _names(run), symbol("f"), slope if is_sloped else _("interval kept")]
    return Step(
        _("The whole run:"), Table(header[: len(rows[0])], rows), part_shown(len(rows), len(run.path))
    )


def _ending(run: Run) -> list[Message]:
    endings = words.ENDINGS | (words.ROOT_ENDINGS if run.objective.seeks_root else {})
    slots = {
        "k": run.iterations,
        "x": _names(run),
        "point": _point(run, run.path[-1].x),
        "f": _value(run, -1),
    }
    lines = [endings[run.status], _("It ended at step {k}, with {x} = {point} and f = {f}.", **slots)]
    if run.saddle is not None:
        lines.append(
            _("It met a saddle point or a maximum at {x}, and left it downhill.", x=_point(run, run.saddle))
        )
    if run.rescaled_at is not None:
        lines.append(
            _(
                "Plain steps were too slow, so after step {k} it made the contours round (preconditioning).",
                k=run.rescaled_at,
            )
        )
    return lines


def search_working(run: Run) -> tuple[Message, list[Step]]:
    seeks_root, start = run.objective.seeks_root, [_point(run, point.x) for point in run.path[: run.first]]
    order = {"newton": 2, "golden": 0}.get(run.method, 1) - seeks_root
    rule = (words.ROOT_RULES if seeks_root else words.RULES)["fixed" if run.rate else run.method]
    if run.method == "newton" and not seeks_root and len(run.span) == 1:
        rule = words.NEWTON_ON_A_LINE
    worked = [
        (_bracket_step if run.interval else _worked_step)(run, k)
        for k in range(len(run.path))[run.first :][:3]
        if run.interval or k == run.first or not _is_rounding(run, run.path[k].x - run.path[k - 1].x).all()
    ]
    opening = _("Start from {x} = {start}.", x=_names(run), start=start)
    if run.interval:
        opening = _("Search for {x} between {low} and {high}.", x=_names(run), low=start[0], high=start[-1])
    return words.NAMES[run.method], [
        Step(opening, *_read(run, order)),
        Step(*rule, *worked),
        _history(run),
        *[Step(words.TRAPPED if run.interval else words.CHECKED)] * (run.status == "minimum"),
        Conclusion(*_ending(run), *_read(run)),
    ]


def comparison_working(runs: list[Run]) -> tuple[Message, list[Step]]:
    names = [words.NAMES[run.method] for run in runs]
    steps = [Step(name, *search_working(run)[1][:3]) for name, run in zip(names, runs, strict=True)]
    endings = [Step(name, *_ending(run)) for name, run in zip(names, runs, strict=True)]
    return _("Methods side by side"), [*steps, Conclusion(_("How each ended:"), *endings, *_read(runs[0]))]
