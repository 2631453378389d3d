"""The chain's messages over the first steps of given rows, and one round of Baum-Welch."""

import copy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from chalkwork.distributions.families.update_steps import Apart
from chalkwork.engine.chain import Expectations
from chalkwork.engine.log_chain import BestPath
from chalkwork.engine.parts import Whole
from chalkwork.engine.sequences import Segment
from chalkwork.models.hmm.data import Series
from chalkwork.models.hmm.problem import HMMProblem, Parameters, naming_the_impossible_row

if TYPE_CHECKING:
    from chalkwork.models.hmm.model import HMM

STEPS_SHOWN = 10
# The backward table needs a sweep in logarithms over the whole first sequence.
_MOST_BACKWARD_WORK = 2e8
# The start of a fit is traced too, if that costs next to nothing.
_MOST_WORK_AT_START = 1e5


class Head(NamedTuple):
    """The first steps of the first sequence. Matrices have a row for each step."""

    values: np.ndarray
    log_emissions: np.ndarray
    length: int  # of the whole first sequence
    n_rows: int  # of all the sequences
    labelled: bool


class Round(NamedTuple):
    expected: Expectations
    after: Parameters
    log_likelihood_after: float
    apart: Apart
    others: Any
    at_start: "Trace | None"


class Trace(NamedTuple):
    head: Head
    log_forward: np.ndarray
    log_prefixes: np.ndarray  # the log-probability of the steps so far
    log_backward: np.ndarray | None
    log_first_sequence: float
    smoothed: np.ndarray
    log_likelihood: float
    path: BestPath
    learning: Round | None


def head(model: "HMM", series: Series) -> Head:
    length = int(series.sequences.edges[1:].argmax()) + 1
    count, segment = min(length, STEPS_SHOWN), series.sequences.groups[0][0]
    log_emissions = series.scores(model._components)(segment)[:, :count].T
    return Head(
        series.chunks[0].values[:, :count].T,
        log_emissions,
        length,
        series.sequences.n_rows,
        series.known is not None,
    )


def traced(model: "HMM", series: Series) -> Trace:
    first, chain, scores = head(model, series), model._parameters.chain(), series.scores(model._components)
    count, group = len(first.values), series.sequences.groups[0]
    smoothed = np.empty((count, model._k))

    def keep(segment: Segment, posterior: np.ndarray) -> int:
        if segment.number == 0:
            smoothed[:] = posterior[:, :count].T
        return 0

    with naming_the_impossible_row():
        log_likelihood = chain.smooth(series.sequences, scores, keep).log_normaliser
        whole = first.length * model._k**2 <= _MOST_BACKWARD_WORK
        log_filtered, log_scales = chain.logs.filter(group if whole else group[:1], scores)
        prefixes = np.cumsum(log_scales[0][:count])
        log_forward = log_filtered[0][:, :count].T + prefixes[:, None]
        log_backward, log_first = None, np.nan
        if whole:
            log_backward = chain.logs.backward(group, scores, first.length)[:count]
            log_first = float(np.concatenate(log_scales)[: first.length].sum())
        learning = None if model._record is None else _round(model, series)
    path = model._best_path(series)
    return Trace(
        first, log_forward, prefixes, log_backward, log_first, smoothed, log_likelihood, path, learning
    )


def _round(model: "HMM", series: Series) -> Round:
    problem, start = HMMProblem(model._family, Whole(series), None), model._start
    expected = problem.expectations(start)
    after = problem.maximize(expected, start)
    apart = Apart(model._family, start.components, series.chunks[0])
    others = start.chain().smooth(
        series.sequences,
        series.scores(start.components),
        lambda segment, posterior: apart.others(series.chunks[segment.number], posterior),
    )
    then = copy.copy(model)
    then._parameters, then._record = start, None
    at_start = traced(then, series) if series.sequences.n_rows * model._k**2 <= _MOST_WORK_AT_START else None
    return Round(expected, after, problem.objective(after), apart, others.collected, at_start)
