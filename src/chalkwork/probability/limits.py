"""The law of large numbers and the central limit theorem, by simulation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, as_generator
from chalkwork.language import Message, _
from chalkwork.probability.chances import percent
from chalkwork.probability.laws import Law, as_law
from chalkwork.working.equations import Equation
from chalkwork.working.expressions import Number, call, resolving, symbol, total
from chalkwork.working.later import later
from chalkwork.working.result import Pictured
from chalkwork.working.steps import Conclusion, Step, Table

MOST_DRAWS = 10**8
_BLOCK = 2**20
_MOST_SIZES = 500


@dataclass(frozen=True, eq=False)
class RunningMeans(Pictured):
    sizes: np.ndarray  # up to 500 numbers of draws, from 1 to n
    means: np.ndarray  # a row for each run, and a column for each size
    expectation: float  # not finite if the distribution has no mean


@dataclass(frozen=True, eq=False)
class SampleMeans(Pictured):
    means: np.ndarray  # one for each run
    expectation: float
    standard_error: float
    distance: float  # the greatest gap between the means' CDF and the normal's; NaN with no variance


def _draws(source: Any, variable: Any, n: Any, runs: Any, least_runs: int) -> tuple[Law, int, int]:
    n, runs = as_count(n, "n", most=MOST_DRAWS // 10), as_count(runs, "runs", least_runs, MOST_DRAWS // 10)
    as_count(n * runs, "n × runs", most=MOST_DRAWS)
    return as_law(source, variable), n, runs


def _sums(law: Law, starts: np.ndarray, n: int, runs: int, rng: Any) -> tuple[np.ndarray, float]:
    """Each run's draws added up between ``starts``, less an origin that keeps their digits."""
    rng, step = as_generator(rng), max(_BLOCK // n, 1)
    origin = float(law.mean) if math.isfinite(law.mean) else 0.0
    blocks = (law.draw(min(step, runs - done) * n, rng).reshape(-1, n) for done in range(0, runs, step))
    return np.concatenate([np.add.reduceat(block - origin, starts, axis=1) for block in blocks]), origin


def large_numbers(
    source: Any, n: int = 10_000, *, runs: int = 5, variable: Any = None, rng: Any = None
) -> RunningMeans:
    """The running mean of ``n`` draws from a distribution, a space or a column, in several runs."""
    law, n, runs = _draws(source, variable, n, as_count(runs, "runs", most=10_000), 1)
    tens = [10**power for power in range(len(str(n)))]
    sizes = np.unique(
        [*range(1, min(n, 3) + 1), *tens, *np.geomspace(1, n, _MOST_SIZES - 10).round()]
    ).astype(int)
    sums, origin = _sums(law, np.append(0, sizes[:-1]), n, runs, rng)
    means = origin + sums.cumsum(axis=1) / sizes
    return RunningMeans(
        sizes,
        means,
        float(law.mean),
        _working=lambda: _settling(law, sizes, means, origin + sums[0, :3], sorted({*tens, n})),
        _picture=later(
            "probability.limit_pictures.running_means", sizes, means, float(law.mean), math.sqrt(law.variance)
        ),
    )


def central_limit(
    source: Any, n: int = 30, *, runs: int = 10_000, variable: Any = None, rng: Any = None
) -> SampleMeans:
    """The mean of ``n`` draws from a distribution, a space or a column, many times over."""
    from scipy.special import ndtr

    law, n, runs = _draws(source, variable, n, runs, 2)
    if not (error := math.sqrt(law.variance / n)):
        raise InputError(_("The variable is constant, so its mean has no spread to show."))
    sums, origin = _sums(law, np.array([0]), n, runs, rng)
    scores, distance = np.sort(sums[:, 0]) / n / error if math.isfinite(error) else None, math.nan
    if scores is not None:
        gaps = ndtr(scores) - np.arange(runs) / runs
        distance = float(max(gaps.max(), 1 / runs - gaps.min()))
    means = origin + sums[:, 0] / n
    return SampleMeans(
        means,
        float(law.mean),
        error,
        distance,
        _working=lambda: _bell(law, n, means, scores, distance),
        _picture=later(
            "probability.limit_pictures.sample_means", law.source, means, n, float(law.mean), error
        ),
    )


def _moment(value: Any) -> Number:
    """A die's 35/12 says more than a decimal, but a column's 239500/57 says less."""
    return Number(value if abs(getattr(value, "numerator", 0)) < 1000 else float(value))


def _one_draw(law: Law) -> Step:
    slots = {"label": law.label, "mean": _moment(law.mean)}
    if math.isfinite(law.variance):
        slots["variance"] = _moment(law.variance)
        return Step(_("One draw of {label} has mean {mean} and variance {variance}.", **slots))
    if math.isfinite(law.mean):
        return Step(_("One draw of {label} has mean {mean}, and no finite variance.", **slots))
    return Step(_("One draw of {label} has no finite mean.", label=law.label))


def _shrinking(law: Law, n: int) -> Step:
    return Step(
        _("Independent variances add, so the mean of n draws has the same centre and 1/n of the variance."),
        Equation(symbol("sd"), call("√", _moment(law.variance) / n), math.sqrt(law.variance / n)),
    )


def _settling(
    law: Law, sizes: np.ndarray, means: np.ndarray, first: np.ndarray, shown: list[int]
) -> tuple[Message, list[Step]]:
    n, sd = shown[-1], math.sqrt(law.variance)
    start = Equation(
        symbol("m_{#}", len(first)),
        total(first) / len(first),
        means[0, len(first) - 1],
        blur=1e-12 * (abs(first).max() + (sd if math.isfinite(sd) else 0)),
    )
    steps = [
        _one_draw(law),
        Step(_("The running mean is the average of the draws so far. In the first run:"), start),
    ]
    header = ["n", _("mean of the first run")]
    rows = [[size, resolving(means[0, sizes.searchsorted(size)], sd / size**0.5)] for size in shown]
    if math.isfinite(sd):
        steps.append(_shrinking(law, n))
        header.append(_("typical error"))
        rows = [[*row, sd / size**0.5] for row, size in zip(rows, shown, strict=True)]
    if math.isfinite(law.mean):
        verdict = _(
            "The running mean settles on {mean}. After {n} draws, the farthest run is {gap} from it.",
            mean=_moment(law.mean),
            n=n,
            gap=abs(means[:, -1] - float(law.mean)).max(),
        )
    else:
        verdict = _("With no finite mean the law does not apply: rare, huge draws keep moving the average.")
    return _("Law of large numbers"), [*steps, Conclusion(verdict, Table(header, rows))]


def _bell(
    law: Law, n: int, means: np.ndarray, scores: np.ndarray | None, distance: float
) -> tuple[Message, list[Step]]:
    title = _("Central limit theorem")
    if scores is None:
        verdict = _("With no finite variance the theorem does not apply: the means need not become normal.")
        return title, [_one_draw(law), Conclusion(verdict)]
    error = math.sqrt(law.variance / n)
    header = ["", _("mean"), _("sd"), *(_("within {count} sd", count=k) for k in (1, 2))]
    theory = [_("normal"), resolving(float(law.mean), error), error]
    theory += [percent(math.erf(k / math.sqrt(2))) for k in (1, 2)]
    found = [_("simulated"), resolving(means.mean(), error), error * scores.std(ddof=1)]
    found += [percent((abs(scores) <= k + 1e-9).mean()) for k in (1, 2)]
    noise = 1.36 / math.sqrt(len(means))  # Kolmogorov's 95% point
    slots = {"n": n, "distance": distance, "noise": Number(noise)}
    if distance <= noise:
        verdict = _(
            "Means of {n} draws look normal: the two CDFs differ by at most {distance}, and chance alone "
            "gives up to {noise}.",
            **slots,
        )
    else:
        verdict = _(
            "Means of {n} draws can still be told from normal: the two CDFs differ by up to {distance}, "
            "where chance alone gives {noise}. The gap shrinks as n grows.",
            **slots,
        )
    shape = _(
        "The theorem adds the shape: for large n it is normal, whatever one draw is like. To see how nearly, "
        "take {runs} such means, and compare their CDF with the normal's.",
        runs=len(means),
    )
    answer = Conclusion(verdict, Table(header, [theory, found]))
    return title, [_one_draw(law), _shrinking(law, n), Step(shape), answer]
