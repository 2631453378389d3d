"""The search for a latent model: restarts for one k, and the choice of k by BIC."""

import copy
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import numpy as np

from chalkwork.distributions.families import Components
from chalkwork.engine import progress
from chalkwork.engine.em import FIRST_ROUND, Run, best_run
from chalkwork.language import _
from chalkwork.models.latent.fitting import Candidate, LatentProblem, bic
from chalkwork.models.latent.starts import Starts

P = TypeVar("P")
# The search over k ends after this many values in a row fail to lower the BIC.
PATIENCE = 3


class Search(Generic[P]):
    """The search for the best fit to one data set."""

    def __init__(
        self,
        problem: LatentProblem[P],
        pooled: Components,
        rng: np.random.Generator,
        n_init: int | None,
        begin: Callable[[LatentProblem[P], P], Run[P]],
        k: int,
    ) -> None:
        """``begin`` makes a run from a start, and ``k`` is the likely number of components."""
        self.problem, self.pooled, self.n_init, self.begin = problem, pooled, n_init, begin
        self._sample = problem if problem.blocks.in_memory else problem.sampled(k, rng)
        self.source = Starts(problem.family, self._sample.chunks, rng)
        self.n_starts: dict[int, int] = {}
        # A constant or repeated column holds even one component at the floor, which is no collapse.
        self._tolerated = 0
        self._origins: dict[Run[P], Run[P]] = {}
        self._whole = pooled  # all the data as one component
        # Chosen once, or a larger k could narrow the donors in order to sharpen its spike.
        self._donors: tuple[Components, np.ndarray] | None = None

    def best(self, k: int, *, choosing_k: bool = True) -> Run[P]:
        problem, source = self.problem, self.source
        # With few rows for each parameter, EM settles at once wherever it starts.
        may_stop_early = (
            not choosing_k and self.n_init is None and problem.n_rows > 3 * problem.n_parameters(k)
        )
        source.clear_cut = False
        runs: list[Run[P]] = []
        with progress.stage(_("starting")):
            pooled, count = self.pooled.take([0] * k), self.n_init or problem.default_starts(k, choosing_k)
            start: Any
            for start in self._sample.starts(source, pooled, count):
                if self._sample.n_rows < problem.n_rows:
                    start = start._replace(components=problem.family.covering(start.components, pooled))
                runs.append(run := self.begin(problem, start))
                if may_stop_early and run.climb(FIRST_ROUND).rank()[0] == 0:
                    # With rows to spare, EM settles at once only if the components barely overlap.
                    source.clear_cut |= len(runs) == 1 and run.gain_to_come < 1e-5 * problem.scale
                    if _confirms(run, runs[:-1], 1e-3 * problem.scale):
                        break
            self.n_starts[k] = len(runs)
            best = best_run(runs)
            # An early lead can mislead, so the plain k-means start, if it is close, gets to finish too.
            if len(runs) > 2 and 1e-3 < best.objective - runs[0].objective < 0.03 * problem.scale:
                best = min(best, runs[0].climb(), key=Run.rank)
            spiky = [run for run in runs if run.rank()[0] > self._tolerated]
            if spiky and best.rank()[0] <= self._tolerated:
                rival = self._without_spikes(max(spiky, key=lambda run: run.objective).climb())
                best = min(best, rival or best, key=Run.rank)
            return best

    def _without_spikes(self, run: Run[Any]) -> Run[P] | None:
        """The run again, with a borrowed spread for each component that has collapsed or starved.

        A spike's likelihood is unbounded and cannot be compared. But a far outlier, or a value that many rows
        repeat, may deserve its component even when that is as wide as the others.
        """
        components, rows = run.parameters.components, run.statistics[-1].rows
        starved = self.problem.starved(rows)
        needy = starved | (np.array(components.floored or 0) > self._tolerated)
        if not needy.any():
            return None
        if self._donors is None:
            self._donors = (self._whole, np.ones(1)) if needy.all() else (components, rows * ~needy)
        if not (wider := self.problem.family.borrowing(components, needy, starved, *self._donors)):
            return None
        problem = copy.copy(self.problem)
        problem.held = needy
        tempered = self.begin(problem, run.parameters._replace(components=wider)).climb()
        self._origins[tempered] = run
        return tempered

    def choose_k(self, most: int) -> tuple[Run[P], list[Candidate]]:
        """Try k = 1, 2, … and keep the sound fit of least BIC."""
        best: Run[Any] = self.best(1)
        self._whole, self._tolerated = best.parameters.components, best.rank()[0]
        candidates = [chosen := self._judged(best)]
        for k in range(2, min(most, self.problem.n_rows) + 1):
            with progress.stage(_("trying k = {k}", k=k)):
                run = self.best(k)
                if not self._judged(run).sound:
                    run = self._without_spikes(run) or run
            candidates.append(candidate := self._judged(run))
            if candidate.sound and candidate.bic < chosen.bic:
                best, chosen = run, candidate
            if k - chosen.k >= PATIENCE:
                break
        if best in self._origins:  # Now that k is settled, the fit's own components are the better donors.
            self._donors = None
            again = self._without_spikes(self._origins[best]) or best
            if (candidate := self._judged(again)).sound and candidate.bic < chosen.bic:
                best, candidates[chosen.k - 1] = again, candidate
        return best, candidates

    def _judged(self, run: Run[Any]) -> Candidate:
        problem, k = self.problem, run.parameters.components.k
        starved, count = problem.starved(run.statistics[-1].rows), problem.n_parameters(k)
        flawed = run.rank()[0] > self._tolerated or (starved & ~borrowers(run)).any() or starved.all()
        score = bic(run.objective, count, problem.scale, problem.n_rows)
        return Candidate(k, run.objective, count, score, k == 1 or not flawed)


def _confirms(run: Run[Any], earlier: list[Run[Any]], margin: float) -> bool:
    """Whether the run is settling on the same peak as the best before it."""
    leader = min(earlier, key=Run.rank, default=None)
    return leader is not None and all(
        gap < margin for gap in (abs(run.objective - leader.objective), run.gain_to_come, leader.gain_to_come)
    )


def borrowers(run: Run[Any]) -> np.ndarray:
    held = cast(LatentProblem[Any], run.problem).held
    return np.zeros(run.parameters.components.k, dtype=bool) if held is None else held
