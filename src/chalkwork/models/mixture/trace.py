"""One round of EM on given rows, with everything that its working shows."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from chalkwork.distributions.families.update_steps import Apart
from chalkwork.engine.chunks import Chunk
from chalkwork.engine.parallel import Sums, map_reduce
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.models.mixture.problem import MixtureProblem, Parameters, possible_shares, responsibilities

if TYPE_CHECKING:
    from chalkwork.models.mixture.model import Mixture

ROWS_SHOWN = 6


class Scored(NamedTuple):
    """The first rows under some parameters."""

    parameters: Parameters
    log_densities: np.ndarray  # (k, rows)
    shares: np.ndarray  # (k, rows)
    row_totals: np.ndarray
    log_likelihood: float  # of all the rows


class Trace(NamedTuple):
    rows: np.ndarray  # the numbers of the first rows that have something observed
    values: np.ndarray  # (d, rows)
    row_weights: np.ndarray
    n_rows: int
    before: Scored
    after: Scored
    fitted: Scored
    apart: Apart
    others: Any
    whole: Any
    expected_before: float  # Q, the expected log-likelihood with the components revealed
    expected_after: float
    entropy: float


def traced(model: "Mixture", chunks: list[Chunk]) -> Trace:
    family, start = model._family, model._start
    problem = MixtureProblem(family, chunks)
    if problem.n_rows == 0:
        raise InputError(_("X has nothing observed to explain."))
    first = next(chunk for chunk in problem.chunks if chunk.weights.any())
    rows = np.flatnonzero(first.weights)[:ROWS_SHOWN]

    def scored(parameters: Parameters) -> tuple[Scored, Any]:
        log_likelihood, statistics = problem.expect(parameters)
        if log_likelihood == -np.inf:
            problem.refuse_impossible(parameters)
        unweighted = first._replace(weights=np.ones(len(first.weights)))
        shares, totals, _total = responsibilities(
            family, parameters.components, parameters.log_weights(), unweighted
        )
        log_densities = family.log_density(parameters.components, first)
        return Scored(
            parameters, log_densities[:, rows], shares[:, rows], totals[rows], log_likelihood
        ), statistics

    before, statistics = scored(start)
    after = scored(problem.maximize(statistics, start))[0]
    fitted = before if start is model._parameters else scored(model._parameters)[0]
    apart = Apart(family, start.components, problem.chunks[0])

    def one(chunk: Chunk) -> Sums:
        shares = possible_shares(family, start, chunk)
        counted = shares > 1e-30 * chunk.weights

        def expected(parameters: Parameters) -> float:
            joint = family.log_density(parameters.components, chunk) + parameters.log_weights()[:, None]
            # A share too small to move a parameter off 0 or 1 would otherwise count for −∞.
            kept = counted & (joint > -np.inf)
            return float((shares[kept] * joint[kept]).sum())

        entropy = xlogy(chunk.weights, chunk.weights).sum() - xlogy(shares, shares).sum()
        return Sums(
            (apart.others(chunk, shares), expected(start), expected(after.parameters), float(entropy))
        )

    others, *bound = map_reduce(one, problem.chunks)
    shown = first.start + rows + 1, first.values[:, rows], first.weights[rows], problem.n_rows
    return Trace(*shown, before, after, fitted, apart, others, statistics[-1], *bound)
