"""What each method does, and what each way of ending means."""

from typing import Any

from chalkwork.language import _
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import symbol

NAMES = {
    "bisection": _("Bisection"),
    "golden": _("Golden section"),
    "secant": _("The secant method"),
    "newton": _("Newton's method"),
    "gradient": _("Gradient descent"),
    "steepest": _("Steepest descent"),
}


def _next(rule: str) -> Definition:
    return Definition(symbol("x_{k+1}"), symbol(rule))


_DOWNHILL = _next("x_{k} − α ∇f(x_{k})")
RULES: dict[str, tuple[Any, ...]] = {
    "bisection": (_("The slope at the middle of the interval says which half is downhill. Keep that half."),),
    "golden": (
        _("Try two points, and drop the end beyond the higher. The golden ratio lets one be reused."),
    ),
    "secant": (
        _("At a minimum the slope is 0. Draw a line through the last two slopes, and go to where it is 0."),
        _next("x_{k} − f′(x_{k}) (x_{k} − x_{k−1}) / (f′(x_{k}) − f′(x_{k−1}))"),
    ),
    "newton": (
        _("Go to the bottom of the parabola with f's slope and curvature. Halve a step that does poorly."),
        _next("x_{k} − H^{−1} ∇f(x_{k})"),
    ),
    "fixed": (_("f falls fastest against its gradient, so step that way, at the fixed rate α."), _DOWNHILL),
    "gradient": (
        _(
            "f falls fastest against its gradient. Try twice the last rate α, and halve it until f falls "
            "well."
        ),
        _DOWNHILL,
    ),
    "steepest": (
        _("Go against the gradient to the lowest point on that line. Each turn is then a right angle."),
        _DOWNHILL,
    ),
}
NEWTON_ON_A_LINE = RULES["newton"][0], _next("x_{k} − f′(x_{k}) / f″(x_{k})")
ROOT_RULES: dict[str, tuple[Any, ...]] = {
    "bisection": (_("A continuous f is 0 somewhere between opposite signs. Keep the half that has them."),),
    "secant": (
        _("Draw a line through the last two points of the graph, and go to where it meets the axis."),
        _next("x_{k} − f(x_{k}) (x_{k} − x_{k−1}) / (f(x_{k}) − f(x_{k−1}))"),
    ),
    "newton": (_("Follow the tangent to where it meets the axis."), _next("x_{k} − f(x_{k}) / f′(x_{k})")),
}
ENDINGS = {
    "minimum": _("The run converged to a local minimum."),
    "saddle": _("The run did not converge: it stopped at a saddle point or a maximum. Try another start."),
    "unbounded": _("The run did not converge: f is unbounded below, as far as it could be followed."),
    "unreached": _("The run did not converge: f levels off, so its infimum may never be reached."),
    "diverged": _("The run diverged: its steps overshoot, so f does not fall. Try a smaller rate."),
    "cycle": _("The run did not converge: its steps overshoot, and swing to and fro. Try a smaller rate."),
    "edge": _("The run did not converge: f is still falling at the edge of its domain, or of the interval."),
    "rough": _("The run did not converge: it stopped at a corner or a jump, where slopes say nothing."),
    "level": _("The run did not converge: f is level all round the start, so there is no way to go."),
    "stalled": _("The run did not converge: its steps became too small to make any progress."),
    "limit": _("The run did not converge in the steps allowed: raise max_iter, or try another method."),
}
ROOT_ENDINGS = {
    "root": _("The run converged to a root."),
    "diverged": _("The run diverged: its steps lead ever further away. Try a nearer start, or bisection."),
    "cycle": _("The run did not converge: its steps go round in a cycle. Try another start, or bisection."),
    "pole": _("The run found no root: f changes sign here at a pole or a jump, without passing through 0."),
    "level": _("The run did not converge: the line is level, so it never meets the axis. Try another start."),
    "limit": _(
        "The run did not converge in the steps allowed. There may be no root, or none near the start."
    ),
}
DETOURS = {
    "safeguarded": _("The curvature here is not positive, so its size is used: the step then goes downhill."),
    "escape": _("The method has come to rest, but f is lower nearby, so move there and go on."),
}
TRAPPED = _(
    "An interval also shrinks onto an end or a jump, so f was tried on both sides of the last point. It "
    "falls on neither."
)
CHECKED = _(
    "A small gradient could also mean a saddle point or an endless slope, so f was tried on both sides of "
    "the last point, along each principal axis of its curvature. It falls along none."
)
