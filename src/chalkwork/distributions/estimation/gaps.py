"""A multivariate normal from rows with gaps: the mixtures' EM, with one component."""

import numpy as np

from chalkwork.distributions.estimation.domains import Point
from chalkwork.distributions.estimation.rows import Rows
from chalkwork.distributions.families import Components
from chalkwork.distributions.families.gaussian import GaussianFamily
from chalkwork.distributions.families.moments import Moments
from chalkwork.engine.blocks import Block, sum_chunks
from chalkwork.engine.chunks import Chunk, even_bounds, rows_per_chunk
from chalkwork.engine.em import Problem, Run
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Whole


def _block(rows: Rows, family: GaussianFamily) -> Block:
    bounds = even_bounds(0, len(rows.values), rows_per_chunk(len(rows.columns), 1))
    return Block(family.chunks(rows.values, rows.weights.astype(float), bounds))


class _Filling(Problem[Components]):
    def __init__(self, rows: Rows) -> None:
        self.family, self.scale = GaussianFamily(rows.columns), float(rows.n)
        self.chunks = (Whole(rows) if rows.parts is None else rows.parts).map(_block, self.family)

    def expect(self, parameters: Components) -> tuple[float, Moments]:
        family = self.family

        def sums(chunk: Chunk) -> Sums:
            log_likelihood = float(family.log_density(parameters, chunk)[0] @ chunk.weights)
            return Sums((log_likelihood, family.statistics(chunk, chunk.weights[None], parameters)))

        log_likelihood, statistics = sum_chunks(sums, self.chunks)
        return log_likelihood, statistics

    def maximize(self, statistics: Moments, parameters: Components) -> Components:
        return self.family.estimate(statistics, parameters)

    def collapse(self, parameters: Components) -> int:
        return sum(parameters.floored)


def normal_with_gaps(rows: Rows) -> tuple[Point, list[float], bool]:
    """The estimate, the log-likelihood at each step, and whether the climb found no peak."""
    problem = _Filling(rows)
    run = Run(problem, problem.family.calibrate(problem.chunks), 5000, 1e-14).climb()
    mean, cov = (np.array(parameter[0]) for parameter in run.parameters.parameters[:2])
    return {"mean": mean, "cov": cov}, run.history, bool(run.parameters.floored) or not run.converged
