"""Bayesian linear regression, whose evidence chooses a polynomial's degree.

The slopes have Zellner's prior N(0, g σ² (XᵀX)⁻¹), with X centred, which no change of units, origin or basis
alters. The intercept and ln σ are flat, and g is inverse gamma (1/2, n/2), as Zellner and Siow proposed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count
from chalkwork.language import _
from chalkwork.stats.linear.design import MOST_DEGREE
from chalkwork.stats.linear.least_squares import Solution
from chalkwork.stats.linear.regression import Fitted, Regression, fields_of, reduced_table
from chalkwork.stats.results import as_confidence


class Candidate(NamedTuple):
    """Logarithms are relative to the model with an intercept alone."""

    degree: int
    slopes: int
    unexplained: float  # 1 − R²
    log_fit: float
    log_evidence: float
    g: float  # the one whose shrinkage g / (1 + g) is the posterior mean


@dataclass(frozen=True, eq=False)
class BayesianRegression(Regression):
    """The posterior at the most probable ``degree``. The dicts are by degree."""

    degree: int
    log_evidence: dict[int, float]
    probabilities: dict[int, float]


def log_evidence_given(g: Any, n: float, slopes: int, unexplained: float) -> Any:
    return (n - 1 - slopes) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * unexplained)


def _weighed(degree: int, solution: Solution) -> Candidate:
    n, slopes = solution.reduced.weight, len(solution.kept) - 1
    # An exact fit is exact only to rounding. Among several, the Occam factor then picks the simplest.
    unexplained = max(solution.misfit / (solution.explained + solution.misfit), 1e-30) if slopes else 1.0
    step = 0.25 / math.sqrt(slopes + 1)
    logs = np.arange(-8, math.log(n / unexplained) + 70, step)
    g = np.exp(logs)
    joint = log_evidence_given(g, n, slopes, unexplained) + (math.log(n / (2 * math.pi)) - logs - n / g) / 2
    shares = np.exp(joint - joint.max())
    evidence = float(joint.max() + math.log(shares.sum() * step)) if slopes else 0.0
    typical = float(shares @ (g / (1 + g)) / (shares @ (1 / (1 + g))))
    return Candidate(degree, slopes, unexplained, (1 - n) / 2 * math.log(unexplained), evidence, typical)


def probabilities(candidates: Sequence[Candidate]) -> np.ndarray:
    return special.softmax([candidate.log_evidence for candidate in candidates])


def best(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.log_evidence)


def bayesian_regress(
    frame: Any,
    response: str,
    predictors: str | Sequence[str],
    degree: int | None = None,
    *,
    max_degree: int | None = None,
    categorical: str | Sequence[str] = (),
    confidence: float = 0.95,
) -> BayesianRegression:
    """As `regress`, with a prior. By default the evidence picks a degree from 0 to ``max_degree`` (8)."""
    if degree is not None and max_degree is not None:
        raise InputError(
            _("{name} limits the search for a degree: leave it out, or the degree.", name="max_degree")
        )
    most = as_count(8 if max_degree is None else max_degree, "max_degree", 1, MOST_DEGREE)
    most, confidence = as_count(most if degree is None else degree, "degree"), as_confidence(confidence)
    reduced, columns = reduced_table(frame, response, predictors, most, categorical)
    solutions: dict[int, Solution] = {}
    rank, widest = 0, reduced.solve()
    for power in range(most + 1) if degree is None else [most]:
        solution = reduced.lowered(power).solve()
        if rank < len(solution.kept) < reduced.weight and widest.explained + widest.misfit:
            solutions[power], rank = solution, len(solution.kept)
    if not solutions:
        raise InputError(_("The evidence needs more rows than coefficients, and a response that varies."))
    candidates = [_weighed(*entry) for entry in solutions.items()]
    chosen = best(candidates)
    reduced = solutions[chosen.degree].reduced
    posterior = reduced.solve(reduced.root[1:, :-1] / math.sqrt(chosen.g))
    return BayesianRegression(
        **fields_of(Fitted(posterior, confidence, columns, candidates=candidates)),
        degree=chosen.degree,
        log_evidence={candidate.degree: candidate.log_evidence for candidate in candidates},
        probabilities=dict(zip(solutions, probabilities(candidates).tolist(), strict=True)),
    )
