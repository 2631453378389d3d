"""Minima and roots by iteration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_number
from chalkwork.language import _
from chalkwork.optimize.descent import Descent
from chalkwork.optimize.driver import Iterate, Method, Run, drive
from chalkwork.optimize.lines import Bisection, GoldenSection, judge_root, tangent
from chalkwork.optimize.objective import Objective
from chalkwork.optimize.reading import read, wrong_start
from chalkwork.optimize.verdicts import judge_minimum
from chalkwork.working.later import later
from chalkwork.working.result import Pictured

_FROM_POINT, _FROM_PAIR = ("gradient", "steepest", "newton"), ("bisection", "golden", "secant")
_FOR_ROOTS = ("bisection", "secant", "newton")
_WRONG_RATE = _("rate must be more than 0, and is for the method “gradient” alone.")
_PICTURE = "optimize.pictures.paths_picture"


@dataclass(frozen=True, eq=False)
class Search(Pictured):
    """Where a method ended. ``status`` says why, and only "minimum" and "root" are ``converged``."""

    x: Any  # a vector; or for one variable a number, unless the start was a point in a list
    value: float
    converged: bool
    status: str
    iterations: int
    variables: list[str]
    rescaled_at: int | None  # the step after which gradient steps were preconditioned
    _run: Run = field(repr=False)

    @property
    def path(self) -> np.ndarray:
        return np.array([point.x for point in self._run.path])


@dataclass(frozen=True, eq=False)
class Comparison(Pictured):
    results: dict[str, Search]


def minimize(
    f: Any,
    start: Any,
    method: str = "newton",
    *,
    gradient: Callable[..., Any] | None = None,
    hessian: Callable[..., Any] | None = None,
    rate: float | None = None,
    tol: float = 1e-8,
    max_iter: int | None = None,
) -> Search:
    """A local minimum of typed maths or a callable. ``rate`` fixes the step of gradient descent.

    ``start`` is a point for newton, gradient and steepest, and two values for bisection, golden and secant.
    """
    as_choice(method, "method", _FROM_POINT + _FROM_PAIR)
    if rate is not None and not (method == "gradient" and (rate := as_number(rate, "rate")) > 0):
        raise InputError(_WRONG_RATE)
    return _search(*read(f, start, gradient, hessian, method in _FROM_PAIR), method, rate, tol, max_iter)


def root(
    f: Any, start: Any, method: str | None = None, *, tol: float = 1e-8, max_iter: int | None = None
) -> Search:
    """A zero of f, or an equation's solution: by newton from one value, or bisection or secant from two."""
    objective, numbers = read(f, start, None, None, one_variable=True, seeks_root=True)
    method = as_choice(method or ("bisection" if len(numbers) > 1 else "newton"), "method", _FOR_ROOTS)
    return _search(objective, numbers, method, None, tol, max_iter)


def compare(
    f: Any,
    start: Any,
    methods: Sequence[str] = (),
    *,
    goal: str = "minimum",
    rate: Any = None,
    **settings: Any,
) -> Comparison:
    """Methods side by side, for a minimum or a root. Given an interval, newton starts at its middle."""
    seeks_root = as_choice(goal, "goal", ("minimum", "root")) == "root"
    names = methods.replace(",", " ").split() if isinstance(methods, str) else list(methods or ())
    objective, numbers = read(f, start, None, None, seeks_root or bool({*names} & {*_FROM_PAIR}), seeks_root)
    is_pair = len(objective.names) == 1 and len(numbers) == 2
    results = {}
    usual = _FOR_ROOTS if seeks_root else (*_FROM_PAIR, "newton") if is_pair else _FROM_POINT
    names = names or [name for name in usual if is_pair or name in _FROM_POINT]
    if rate is not None and (seeks_root or "gradient" not in names):
        raise InputError(_WRONG_RATE)
    for name in names:
        own = numbers.mean() if is_pair and name in _FROM_POINT else start
        fixed = {"rate": rate} if name == "gradient" and not seeks_root else {}
        results[name] = (root if seeks_root else minimize)(f, own, name, **fixed, **settings)
    runs = [result._run for result in results.values()]
    working = later("optimize.steps.comparison_working", runs)
    return Comparison(results, _working=working, _picture=later(_PICTURE, runs))


@np.errstate(all="ignore")
def _search(f: Objective, numbers: np.ndarray, method: str, rate: Any, tol: float, max_iter: Any) -> Search:
    if method in _FROM_PAIR and (len(numbers) != 2 or numbers[0] == numbers[1]):
        raise InputError(_("For {method}, start must be two different numbers, such as 0, 2.", method=method))
    if method in _FROM_POINT and len(numbers) != len(f.names):
        raise wrong_start(f.names)
    is_bracket = method in ("bisection", "golden")
    points = (np.sort(numbers) if is_bracket else numbers)[:, None] if method in _FROM_PAIR else [numbers]
    path = [Iterate(x, f.value(x), np.zeros(len(x))) for x in points]
    # The ends of an interval that holds a minimum are never used, so they may be poles.
    for point in path if f.seeks_root or not is_bracket else ():
        if not np.isfinite(point.value):
            raise InputError(_("f has no finite value at the start: choose another."))
        point.gradient = point.gradient if f.seeks_root else f.gradient(point.x, point.value)
    most = as_count((30_000 if rate else 2000) if max_iter is None else max_iter, "max_iter", 1, 10**6)
    run = Run(f, method, rate, as_number(tol, "tol", 0, 0.1), most, path)
    step: Method = tangent if f.seeks_root else Descent()
    if is_bracket:
        step = GoldenSection(run) if method == "golden" else Bisection(run)
    if f.seeks_root and path[0].value == 0:
        path.reverse()
    drive(run, step, judge_root if f.seeks_root else judge_minimum)
    if not any(point.kind == "rescaled" for point in path):
        run.rescaled_at = None
    x = float(path[-1].x[0]) if f.scalar else path[-1].x
    facts = x, path[-1].value, run.converged, run.status, run.iterations, f.names, run.rescaled_at, run
    return Search(
        *facts, _working=later("optimize.steps.search_working", run), _picture=later(_PICTURE, [run])
    )
