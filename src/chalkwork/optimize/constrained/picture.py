"""The contours of f touching the constraints. With more variables, a slice through the best point."""

from typing import Any

import numpy as np

from chalkwork.language import _
from chalkwork.optimize.constrained.candidates import Candidate, Verdict
from chalkwork.optimize.constrained.problem import Problem
from chalkwork.optimize.constrained.steps import EXTREMES
from chalkwork.optimize.pictures import contours, window
from chalkwork.symbolic.numeric import as_function
from chalkwork.working.figures import GREY, Drawing, colour, drawing


def picture(problem: Problem, found: list[Candidate], verdicts: list[Verdict], lang: str | None) -> Drawing:
    size = len(problem.symbols)

    def places(candidates: list[Candidate]) -> np.ndarray:
        return np.array([list(each.at.values()) for each in candidates], dtype=float).reshape(-1, size)

    centre = np.vstack([places(verdicts[0].best + verdicts[1].best + found), np.ones(size)])[0]

    def in_view(candidates: list[Candidate]) -> np.ndarray:
        points = places(candidates)
        is_in = np.isclose(points[:, 2:], centre[2:], atol=0).all(axis=1)
        return np.column_stack([points, [float(each.value) for each in candidates]])[is_in, :2]

    seen = np.vstack([in_view(found)[:, :size], centre[:2]])
    ranges = window(seen, 0.35 if np.ptp(seen, axis=0).any() else 1.5, 300)

    def surface(formula: Any) -> np.ndarray:
        return as_function(formula, problem.symbols)(*np.meshgrid(*ranges), *centre[2:])

    def curve(heights: np.ndarray, level: float, shade: str) -> None:
        if size > 1 and (heights < level).any() and (heights > level).any():
            axes.contour(*ranges, np.ma.masked_invalid(heights), [level], colors=shade, linestyles="solid")

    heights = surface(problem.f)
    inside = np.all([np.isfinite(heights), *(surface(g) >= 0 for g in problem.inequalities)], axis=0)
    with drawing(lang, 5) as figure:
        axes = figure.subplots()
        if size == 1:
            axes.plot(ranges[0], heights, color=GREY)
            axes.plot(ranges[0], np.where(inside & (not problem.equalities), heights, np.nan), color="black")
        else:
            contours(axes, ranges[0], ranges[1], heights)
            if problem.inequalities:
                axes.contourf(*ranges, inside, [0.5, 1.5], colors=GREY, alpha=0.2)
        for each in problem.constraints:
            curve(surface(each.g), 0, "black")
        axes.plot([], [], color="black", label=figure.words(_("constraints")))
        axes.plot(*in_view(found).T, "o", color=GREY, label=figure.words(_("candidates")))
        for number, (exists, _reason, best, _witness) in enumerate(verdicts):
            if len(points := in_view(best)):
                curve(heights, float(best[0].value), colour(number))
                label = figure.words(EXTREMES[number]) + "?" * (not exists)
                axes.plot(*points.T, "o", color=colour(number), markersize=8, label=label)
        names = [figure.words(x) for x in (*problem.symbols, "f")]
        axes.set(xlabel=names[0], ylabel=names[1])
        axes.set_title(
            ", ".join(f"{name} = {value:.4g}" for name, value in zip(names[2:], centre[2:], strict=False))
        )
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
