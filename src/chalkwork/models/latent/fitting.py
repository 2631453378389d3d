"""Fitting a latent model: restarts for one k, and the choice of k by BIC."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from chalkwork.distributions.families import Components, Family
from chalkwork.engine import progress
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.em import Problem, Run, best_run
from chalkwork.engine.leaps import Leaping
from chalkwork.language import _
from chalkwork.models.latent.starts import Starts

P = TypeVar("P")
# The search over k ends after this many values in a row fail to lower the BIC.
PATIENCE = 3


class LatentProblem(Problem[P], Leaping[P]):
    """The parameters end with ``components``, and the statistics end with the family's."""

    most_starts: int

    def __init__(self, family: Family, chunks: Sequence[Chunk]) -> None:
        self.family, self.chunks = family, chunks
        weights = [chunk.observed_weights() for chunk in chunks]
        self.scale = sum(float(part.sum()) for part in weights)
        self.n_rows = sum(map(np.count_nonzero, weights))

    def collapse(self, parameters: Any) -> int:
        return max(parameters.components.floored, default=0)

    def position(self, parameters: Any) -> np.ndarray:
        """The last probabilities, a mixture's weights or a chain's transitions, and the components."""
        return np.concatenate(
            [2 * np.sqrt(parameters[-2]), self.family.position(parameters.components)], axis=None
        )

    def starved(self, rows: np.ndarray) -> list[int]:
        """The components whose expected number of rows is too small to estimate them from."""
        least = (self.family.fewest_rows() - 0.5) * min(self.scale / self.n_rows, 1.0)
        return [j for j, count in enumerate(rows.tolist()) if count < least]

    def default_starts(self, k: int) -> int:
        """Many where a pass is cheap, since small data has the most local optima."""
        work = self.n_rows * self.family.n_parameters(k)
        return self.most_starts if work < 2e7 else 4 if work < 4e8 else 2

    @abstractmethod
    def starts(self, source: Starts, pooled: Components, count: int) -> Iterator[P]:
        """Starting points with as many components as ``pooled``."""

    @abstractmethod
    def n_parameters(self, k: int) -> int: ...

    @abstractmethod
    def refuse_impossible(self, parameters: P) -> None:
        """Raise an error that names a row of probability 0."""


def race(
    problem: LatentProblem[P],
    source: Starts,
    pooled: Components,
    count: int | None,
    max_iter: int,
    tol: float,
) -> tuple[Run[P], int]:
    """The best run from up to ``count`` starts, and how many there were."""
    source.clear_cut = False
    runs: list[Run[P]] = []
    for start in problem.starts(source, pooled, count or problem.default_starts(pooled.k)):
        runs.append(run := Run(problem, start, max_iter, tol))
        if count is None and len(runs) == 1 and run.climb(3).rank()[0] == 0:
            # EM settles at once only if the components barely overlap.
            source.clear_cut = run.converged or run.gain_to_come < 1e-5 * problem.scale
    return best_run(runs), len(runs)


class Candidate(NamedTuple):
    """One k that was tried."""

    k: int
    log_likelihood: float
    n_parameters: int
    bic: float
    sound: bool  # false if a component collapsed or starved


class Record(NamedTuple):
    """How a fit went."""

    history: list[float]
    converged: bool
    n_starts: int
    n_rows: float  # the rows with something observed, weighted
    rows: list[float]  # the expected number in each component
    starved: list[int]
    candidates: list[Candidate]  # empty unless k was chosen


def bic(log_likelihood: float, n_parameters: int, n_rows: float) -> float:
    return -2 * log_likelihood + n_parameters * math.log(n_rows)


def choose_k(problem: LatentProblem[P], fit: Any, most: int) -> tuple[Run[P], list[Candidate]]:
    """Try k = 1, 2, … and keep the sound fit of least BIC. ``fit(k)`` gives the best run for a k."""
    runs: list[Run[P]] = []
    candidates: list[Candidate] = []
    best = 0
    for k in range(1, min(most, problem.n_rows) + 1):
        with progress.stage(_("trying k = {k}", k=k)):
            runs.append(run := fit(k))
        # A constant or repeated column holds even one component at the floor, which is no collapse.
        sound = k == 1 or (
            run.rank()[0] <= runs[0].rank()[0] and not problem.starved(run.statistics[-1].rows)
        )
        count = problem.n_parameters(k)
        candidates.append(Candidate(k, run.objective, count, bic(run.objective, count, problem.scale), sound))
        if sound and candidates[-1].bic < candidates[best].bic:
            best = k - 1
        if k - 1 - best >= PATIENCE:
            break
    return runs[best], candidates
