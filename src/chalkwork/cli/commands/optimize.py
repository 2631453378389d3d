"""`chalkwork optimize`."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from chalkwork.cli import options as o
from chalkwork.cli.options import Results, command, group, option
from chalkwork.working.later import later

optimize = group(
    """Minima and roots by iteration, and extreme values under constraints.

    Try: chalkwork optimize lagrange "x^2 + y^2" --subject-to "x + y = 1" --explain
    """
)
GROUPS = {"optimize": optimize}
_run = later("cli.jobs.maths.answer", "optimize")
task = command(optimize, without=("output", "save"))

Function = Annotated[str, typer.Argument(help="A formula, such as x^2 + 10y^2.", metavar="F")]
Rate = Annotated[float | None, option("A fixed step size for gradient descent.", "X")]


@dataclass(frozen=True)
class Iteration:
    start: Annotated[str, option('A point, as "1, 2" or "x=1, y=2"; or the ends of an interval.', "X")]
    tol: Annotated[float, option("The relative error to accept (1e-8).", "X")] = 1e-8
    max_iter: o.MaxIter = None


@task
def minimize(
    *,
    f: Function,
    iteration: Iteration,
    method: Annotated[
        str, option("newton (the default), gradient, steepest, bisection, golden or secant.", "NAME")
    ] = "newton",
    rate: Rate = None,
    results: Results,
) -> None:
    """A local minimum, with the path to it."""
    _run("minimize", results, f, method=method, rate=rate, **asdict(iteration))


@task
def root(
    *,
    equation: Annotated[str, typer.Argument(help="Such as cos x = x.", metavar="EQUATION")],
    iteration: Iteration,
    method: Annotated[str | None, option("newton (one start), bisection or secant (two).", "NAME")] = None,
    results: Results,
) -> None:
    """A solution of an equation in one variable."""
    _run("root", results, equation, method=method, **asdict(iteration))


@task
def compare(
    *,
    f: Function,
    iteration: Iteration,
    methods: Annotated[str, option("By default, all that suit the start.", "A,B")] = "",
    goal: Annotated[str, option("minimum (the default) or root.", "NAME")] = "minimum",
    rate: Rate = None,
    results: Results,
) -> None:
    """Methods side by side on one problem."""
    _run("compare", results, f, methods=methods, goal=goal, rate=rate, **asdict(iteration))


@task
def lagrange(
    *,
    f: Function,
    subject_to: Annotated[list[str], option("Equations or inequalities. It may be repeated.", "CONSTRAINTS")],
    results: Results,
) -> None:
    """The least and greatest values under constraints (Lagrange, KKT)."""
    _run("lagrange", results, f, subject_to)
