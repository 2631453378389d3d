"""`chalkwork calculus`."""

from typing import Annotated

import typer

from chalkwork.cli.options import Results, command, group, option
from chalkwork.working.later import later

calculus = group(
    """Limits, derivatives, series and integrals, step by step.

    Try: chalkwork calculus derivative "x^2 sin x" --explain
    """
)
GROUPS = {"calculus": calculus}
_work = later("cli.jobs.maths.answer", "calculus")
problem = command(calculus, without=("save", "output"))

Function = Annotated[
    str, typer.Argument(help='A formula, such as "x^2 sin x".', metavar="F", show_default=False)
]
Variable = Annotated[str | None, option("The variable. By default the only letter, or x.", "X")]
Variables = Annotated[str | None, option("The variables in order. By default every letter, by name.", "X,Y")]
At = Annotated[str, option("The point.", "A")]
Point = Annotated[str | None, option('A point, such as "1, 2" or "x=1, y=2".', "POINT")]


@problem
def limit(
    f: Function,
    *,
    at: Annotated[str, option("The point, or inf or -inf.", "A")],
    side: Annotated[str, option("left, right or both (both).", "SIDE")] = "both",
    variable: Variable = None,
    results: Results,
) -> None:
    """The limit at a point, from one side or both."""
    _work("limit", results, f, at, side, variable)


@problem
def continuity(f: Function, *, at: At, variable: Variable = None, results: Results) -> None:
    """Whether F is continuous at a point, and if not, how it breaks."""
    _work("continuity", results, f, at, variable)


@problem
def differentiability(f: Function, *, at: At, variable: Variable = None, results: Results) -> None:
    """Whether F has a derivative at a point, and if not, why."""
    _work("differentiability", results, f, at, variable)


@problem
def derivative(
    f: Function,
    *,
    variable: Variable = None,
    order: Annotated[int, option("How many times to differentiate (1).", "N")] = 1,
    results: Results,
) -> None:
    """The derivative or partial derivative, rule by rule."""
    _work("derivative", results, f, variable, order)


@problem
def tangent(f: Function, *, at: At, variable: Variable = None, results: Results) -> None:
    """The tangent line at a point."""
    _work("tangent", results, f, at, variable)


@problem
def secant(
    f: Function,
    *,
    start: Annotated[str, option("The first point.", "A", "--from")],
    stop: Annotated[str, option("The second point.", "B", "--to")],
    variable: Variable = None,
    results: Results,
) -> None:
    """The line through two points of the curve."""
    _work("secant", results, f, start, stop, variable)


@problem
def differences(
    f: Function,
    *,
    at: At,
    step: Annotated[str, option("The step (1e-4).", "H")] = "1e-4",
    variable: Variable = None,
    results: Results,
) -> None:
    """Forward and central differences, and their errors."""
    _work("differences", results, f, at, step, variable)


@problem
def taylor(
    f: Function,
    *,
    at: Annotated[str, option('The centre, such as 1 or "1, 2" (0).', "POINT")] = "0",
    order: Annotated[int, option("The highest power (3).", "N")] = 3,
    radius: Annotated[str | None, option("How far from the centre to bound the error.", "R")] = None,
    variables: Variables = None,
    results: Results,
) -> None:
    """The Taylor polynomial, with a bound on its error."""
    _work("taylor", results, f, at, order, radius, variables)


@problem
def gradient(f: Function, *, at: Point = None, variables: Variables = None, results: Results) -> None:
    """All the partial derivatives."""
    _work("gradient", results, f, at, variables)


@problem
def directional_derivative(
    f: Function,
    *,
    at: Annotated[str, option('The point, such as "1, 2".', "POINT")],
    direction: Annotated[str, option('A vector of any length, such as "3, 4".', "V")],
    variables: Variables = None,
    results: Results,
) -> None:
    """The slope at a point in one direction."""
    _work("directional_derivative", results, f, at, direction, variables)


@problem
def jacobian(f: Function, *, at: Point = None, variables: Variables = None, results: Results) -> None:
    """The partial derivatives of several formulas, typed with commas between them."""
    _work("jacobian", results, f, at, variables)


@problem
def hessian(f: Function, *, at: Point = None, variables: Variables = None, results: Results) -> None:
    """The matrix of second derivatives."""
    _work("hessian", results, f, at, variables)


@problem
def critical_points(f: Function, *, variables: Variables = None, results: Results) -> None:
    """The local minima, maxima and saddle points."""
    _work("critical_points", results, f, variables)


@problem
def integral(
    f: Function,
    *,
    low: Annotated[str | None, option("The lower limit, which may be -inf.", "A", "--from")] = None,
    high: Annotated[str | None, option("The upper limit, which may be inf.", "B", "--to")] = None,
    variable: Variable = None,
    results: Results,
) -> None:
    """The antiderivative, or with limits the definite integral."""
    _work("integral", results, f, low, high, variable)
