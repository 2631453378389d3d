"""A fit run again from its start, for the reader of a page to step through."""

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.engine.em import Problem, Run
from chalkwork.language import Message, _
from chalkwork.working.expressions import Number
from chalkwork.working.steps import Frames, Picture, Section, Step, Table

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
    objective: Message,
    draw: "Callable[[Any, str], Drawing]",
) -> list[Section]:
    """The early iterations, each of which costs ``work``, and the last. ``objective`` names the history.

    There is nothing to show for other rows than those fitted, which the objective ``at_start`` gives away.
    """
    if not math.isclose(at_start, model.history_[0], rel_tol=1e-9):
        return []
    last = model.n_iter_
    early = [
        i for i in (range(last) if last <= len(_EARLY) else _EARLY) if i < last and i * work <= _MOST_WORK
    ]

    @cache
    def states() -> dict[int, Any]:
        run = Run(posed(), model._start, last, model.tol)
        return {i: run.climb(i).parameters for i in early} | {last: fitted}

    def frame(i: int) -> Picture:
        caption = _("After iteration {number}.", number=i) if i else _("The start.")
        return Picture(lambda lang: draw(states()[i], lang), caption)

    shown = [*early, last]
    step = Step(
        _("Follow the winning start through its first iterations and its last."),
        Frames([frame(i) for i in shown], shown),
        Table([_("iteration"), objective], [[i, Number(model.history_[i], 7)] for i in shown]),
    )
    return [Section(_("Step by step"), [step], numbered=False)]
