"""A fit run again from its start, for the reader of a page to step through."""

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.engine.em import Problem, Run
from chalkwork.language import Message, _
from chalkwork.working.steps import Frames, Picture, Section, Step

if TYPE_CHECKING:
    from chalkwork.working.figures import Drawing

_MOST_POINTS = 800
_EARLY = (0, 1, 2, 4, 8, 16, 40)
_MOST_WORK = 1e10  # rows times parameters times iterations


def frame_rows(count: int) -> np.ndarray:
    """The rows to draw, which are fewer than in a lone picture."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False))


def stepping(
    model: Any,
    posed: Callable[[], Problem[Any]],
    fitted: Any,
    *,
    at_start: float,
    work: float,
    title: Callable[[float], Message],
    draw: "Callable[[Any, str], Drawing]",
) -> list[Section]:
    """The early iterations, each of which costs ``work``, and the last. ``title`` names an objective.

    There is nothing to show for other rows than those fitted, which the objective ``at_start`` gives away.
    """
    if not math.isclose(at_start, model.history_[0], rel_tol=1e-9):
        return []
    last = model.n_iter_
    early = [
        i for i in (range(last) if last <= len(_EARLY) else _EARLY) if i < last and i * work <= _MOST_WORK
    ]

    @cache
    def states() -> dict[int, tuple[Any, float]]:
        run = Run(problem := posed(), model._start, last, model.tol)
        found = {i: (run.climb(i).parameters, run.objective) for i in early}
        return found | {last: (fitted, problem.objective(fitted))}

    def frame(i: int) -> Picture:
        def titled(lang: str) -> "Drawing":
            parameters, objective = states()[i]
            figure = draw(parameters, lang)
            axes = figure.axes[0]
            axes.set_title(
                figure.words(title(objective)),
                loc="right",
                size=9.5,
                family=axes.xaxis.label.get_fontfamily(),
            )
            return figure

        return Picture(titled, _("After iteration {number}.", number=i) if i else _("The start."))

    text = _("On a page, the buttons or the arrow keys step through the first iterations and the last.")
    frames = Frames([frame(i) for i in (*early, last)], [*early, last])
    return [Section(_("Step by step"), [Step(text, frames)], numbered=False)]
