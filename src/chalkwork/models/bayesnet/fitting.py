"""Learning the tables: by counting, or by EM where cells are missing."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from chalkwork.distributions.families.base import leap_positive
from chalkwork.engine.em import Problem, Run, best_run
from chalkwork.engine.leaps import Extrapolate, Leaping
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import Parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_numbers
from chalkwork.language import Message, _
from chalkwork.models.bayesnet.inference import tasks
from chalkwork.models.bayesnet.network import Graph, Network
from chalkwork.models.bayesnet.sweeps import Sweeper
from chalkwork.models.bayesnet.typed import as_table, row_name
from chalkwork.models.outside import UNFINISHED
from chalkwork.working.cells import first_few

NEVER_SEEN = 1e-6  # With no prior given, the count of a state that never occurred, which new data may hold.


class Record(NamedTuple):
    counts: np.ndarray  # of each entry of the tables; with gaps, expected counts
    prior: np.ndarray  # what was added to each
    n_rows: int
    n_gaps: int
    hidden: list[str]
    log_likelihood: float
    history: list[float]  # EM's objective; empty if there was nothing to iterate
    converged: bool
    n_starts: int
    finished: bool = True


def as_prior(graph: Graph, prior: Any, prior_rows: Any) -> np.ndarray | None:
    """A Dirichlet prior as a count to add to each entry of the tables."""
    if prior is None and prior_rows is None:
        return None
    if prior is not None and prior_rows is not None:
        raise InputError(_("Give a prior for each entry, or a number of prior rows, but not both."))
    name, counts = "prior" if prior_rows is None else "prior_rows", np.zeros(graph.starts[-1])
    if prior_rows is not None:
        lengths = np.diff(graph.starts)
        counts += np.repeat(as_numbers(prior_rows, name, 0) / lengths, lengths)
    elif isinstance(prior, Mapping):
        for variable, given in prior.items():
            v, is_number = graph.find(variable), isinstance(given, str) or not np.iterable(given)
            graph.rows(counts, v)[:] = as_numbers(given, name, 0) if is_number else as_table(graph, v, given)
    else:
        counts += as_numbers(prior, name, 0)
    if not 0 <= counts.min() <= counts.max() <= 1e15:
        raise InputError(_("{name} must be counts between 0 and 1e15.", name=name))
    return counts


def _whole_families(graph: Graph, codes: np.ndarray) -> np.ndarray:
    """The counts from the rows that show a variable and all of its parents."""
    if not codes.size:
        return np.zeros(graph.starts[-1])
    counts, gappy = np.empty(graph.starts[-1]), codes.min(axis=1) < 0
    for v, family in enumerate(graph.families):
        table, cells = graph.table(counts, v).ravel(), np.zeros(codes.shape[1], np.intp)
        for u in family:
            cells *= graph.sizes[u]
            cells += codes[u]
        if gappy[list(family)].any():
            cells = cells[codes[list(family)].min(axis=0) >= 0]
        table[:] = np.bincount(cells, minlength=table.size)
    return counts


class Evidence:
    """One part's rows: the counts of those that are complete, and plans for the others."""

    def __init__(self, codes: np.ndarray, graph: Graph) -> None:
        complete = codes.min(axis=0) >= 0
        self.known = _whole_families(graph, codes if complete.all() else codes[:, complete])
        self.gappy = np.ascontiguousarray(codes[:, ~complete])
        todo = tasks(graph, self.gappy, range(len(graph))) if self.gappy.size else []
        self.sweepers = [Sweeper(graph, plan, self.gappy, rows, True) for plan, rows, _whole in todo]
        self.n_rows = codes.shape[1]

    def tally(self) -> Sums:
        return Sums((self.known, self.n_rows, (self.gappy < 0).sum(axis=1)))

    def checksum(self) -> int:
        return zlib.crc32(self.gappy.tobytes(), zlib.crc32(self.known.tobytes()))

    def expect(self, entries: np.ndarray) -> Sums:
        sums = Sums((0.0, 0.0))
        for sweeper in self.sweepers:
            found, expected = sweeper.run(entries, count=True)
            sums += (float(found.sum()), expected)
            if len(self.sweepers) > 1:
                sweeper.spare.clear()
        return sums


class Tables(Problem[np.ndarray], Leaping[np.ndarray]):
    """The objective is the log-likelihood, with the prior's counts as if they were data."""

    def __init__(self, graph: Graph, codes: Parts[np.ndarray], prior: np.ndarray | None) -> None:
        self.graph, self.parts = graph, codes.map(Evidence, graph)
        self.known, self.n_rows, self.gaps = self.parts.sum(Evidence.tally)
        self.scale, self.floor = self.n_rows, NEVER_SEEN if prior is None else 0.0
        self.prior = np.zeros(graph.starts[-1]) if prior is None else prior
        self.row_totals, self.hidden = graph.row_totals, graph.named(np.flatnonzero(self.gaps == self.n_rows))

    def normalised(self, counts: np.ndarray) -> np.ndarray:
        """A row with no counts at all is even."""
        counts = counts + (self.row_totals(counts) == 0)
        return counts / self.row_totals(counts)

    def expect(self, parameters: np.ndarray) -> tuple[float, Any]:
        log_likelihood, counts = self.parts.sum(Evidence.expect, parameters)
        return log_likelihood + _log_probability(self.known + self.prior, parameters), self.known + counts

    def added(self, counts: np.ndarray) -> np.ndarray:
        return np.maximum(self.prior, self.floor - counts)

    def maximize(self, statistics: Any, parameters: np.ndarray) -> np.ndarray:
        return self.normalised(statistics + self.added(statistics))

    def position(self, parameters: np.ndarray) -> np.ndarray:
        return parameters

    def leap(self, extrapolate: Extrapolate, *trail: np.ndarray) -> np.ndarray:
        return self.normalised(leap_positive(extrapolate, *trail))


def _log_probability(counts: np.ndarray, entries: np.ndarray) -> float:
    with np.errstate(divide="ignore"):
        return float((counts[counts > 0] * np.log(entries[counts > 0])).sum())


def _has_twin_states(graph: Graph, entries: np.ndarray, v: int) -> bool:
    """Whether every child ignores ``v``, as in even tables, so that EM could not tell its states apart."""
    tables = ((graph.table(entries, child), graph.parents[child].index(v)) for child in graph.children[v])
    return (
        bool(graph.children[v])
        and graph.sizes[v] > 1
        and not any(np.ptp(table, axis).any() for table, axis in tables)
    )


def fit(
    problem: Tables,
    start: np.ndarray | None,
    n_init: int,
    rng: np.random.Generator,
    begin: Callable[[Tables, np.ndarray], Run[np.ndarray]],
) -> tuple[Network, Record]:
    """``begin`` makes a run from a start. Only a hidden variable with no ``start`` needs restarts."""
    graph, hidden, counts = problem.graph, problem.hidden, problem.known
    if not problem.gaps.any():
        entries = problem.maximize(counts, counts)
        facts: Any = problem.n_rows, 0, hidden, _log_probability(counts, entries), [], True, 0
        return Network(graph, entries), Record(counts, problem.added(counts), *facts)
    if start is not None and not any(_has_twin_states(graph, start, graph.index[name]) for name in hidden):
        starts = [np.where(start > 0, start, NEVER_SEEN)]  # EM could never leave an exact 0.
    else:
        seen = counts + problem.parts.sum(lambda part: _whole_families(graph, part.gappy)) + problem.prior
        starts = [
            seen + (rng.uniform(0.1, 1, len(seen)) if hidden else 0.5)
            for _start in range(n_init if hidden else 1)
        ]
    return outcome(
        problem, best_run([begin(problem, problem.normalised(entries)) for entries in starts]), len(starts)
    )


def outcome(
    problem: Tables, run: Run[np.ndarray], n_starts: int, finished: bool = True
) -> tuple[Network, Record]:
    entries, n_gaps = run.parameters, int(problem.gaps.sum()) - len(problem.hidden) * problem.n_rows
    log_likelihood = run.objective - _log_probability(problem.prior, entries)
    counts = run.statistics if run.converged or not finished else problem.expect(entries)[1]
    facts = (
        problem.n_rows,
        n_gaps,
        problem.hidden,
        log_likelihood,
        run.history,
        run.converged,
        n_starts,
        finished,
    )
    return Network(problem.graph, entries), Record(counts, problem.added(counts), *facts)


def notes(graph: Graph, record: Record, tol: float) -> list[Message]:
    if not record.finished:
        return [UNFINISHED]
    found = []
    if record.hidden:
        found.append(
            _(
                "The data never shows {variables}, taken as hidden. Other tables may then fit just as well, "
                "such as those with the hidden states swapped.",
                variables=first_few(record.hidden),
            )
        )
    if not record.converged and tol > 0:
        found.append(_("EM had not converged when it reached its limit of iterations: allow more."))
    both = record.counts + record.prior
    empty = [np.flatnonzero(graph.rows(both, v).max(axis=1) <= 1.01 * NEVER_SEEN) for v in range(len(graph))]
    if count := sum(map(len, empty)):
        v = next(v for v, rows in enumerate(empty) if len(rows))
        found.append(
            _(
                "No data bears on {count} of the tables' rows, such as {term}, so their states are equally "
                "likely. A prior says what to assume instead.",
                count=count,
                term=row_name(graph, v, empty[v][0]),
            )
        )
    return found
