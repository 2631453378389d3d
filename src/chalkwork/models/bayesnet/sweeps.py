"""Running a plan on rows of evidence: memory, threads, and the second run in logarithms."""

from typing import Any, NamedTuple

import numpy as np

from chalkwork.engine import lanes
from chalkwork.engine.parallel import interruptible, map_reduce
from chalkwork.models.bayesnet import kernels
from chalkwork.models.bayesnet.kernels import LEAST, LOGS, PLAIN
from chalkwork.models.bayesnet.network import Graph, Network
from chalkwork.models.bayesnet.planning import Plan

_WORK_PER_CHUNK = 2_000_000
_MOST_VECTOR_CELLS = 2**21
_MOST_CELLS_A_THREAD = 2**25
_CACHED_CELLS = 2**15
_NO_MARGINALS, _NO_COUNTS = np.zeros((0, 0)), np.zeros(0)


def _logarithms(entries: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(entries)


class Sweeper:
    """A plan with the rows that it is for. Memory is kept between runs, since fresh pages are slow."""

    def __init__(self, graph: Graph, plan: Plan, codes: np.ndarray, rows: np.ndarray, back: bool) -> None:
        self.graph, self.plan, self.codes, self.rows, self.back = graph, plan, codes, rows, back
        size = plan.size
        worth_vectors = size <= _MOST_VECTOR_CELLS and len(rows) >= (4 if size <= _CACHED_CELLS else 128)
        self.width = lanes.WIDTH if worth_vectors else 1
        self.spare: list[tuple[np.ndarray, ...]] = []

    def __getstate__(self) -> dict[str, Any]:
        """The scratch arrays are views of one another, which a copy would not be."""
        return {**vars(self), "spare": []}

    def _scratch(self) -> tuple[np.ndarray, ...]:
        graph, plan = self.graph, self.plan
        memory = lanes.empty(plan.size * (1 + self.back), self.width)
        memory[: plan.places[len(plan.variables) + 1]] = 0  # Idle lanes must not hold slow, stray numbers.
        flat, longest = memory.ravel(), max(plan.longest, kernels.RUN * graph.widest)
        strides, offsets = np.empty((2, len(graph) + 1), np.intp), np.empty((4, longest), np.uint32)
        return strides, offsets, memory, flat, flat if self.width == 1 else memory

    def run(
        self,
        entries: np.ndarray,
        homes: np.ndarray | None = None,
        marginals: np.ndarray = _NO_MARGINALS,
        *,
        count: bool = False,
        mode: int = PLAIN,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log-probability, and with ``count`` the expected count of each entry of the tables."""
        graph, plan, rows = self.graph, self.plan, self.rows
        homes = np.full(len(graph), -1, np.intp) if homes is None else homes
        log_evidence = np.empty(len(rows))
        step = self.width * max(_WORK_PER_CHUNK // (self.width * plan.work), 1)

        def one(start: int) -> Any:
            try:
                scratch = self.spare.pop()
            except IndexError:
                scratch = self._scratch()
            counts = np.zeros(len(entries)) if count else _NO_COUNTS

            def swept(some: np.ndarray, mode: int) -> np.ndarray:
                found, values = np.empty(len(some)), entries if mode == PLAIN else _logarithms(entries)
                kernels.run_rows(
                    graph.arrays,
                    plan.arrays,
                    values,
                    mode,
                    self.codes,
                    some,
                    scratch,
                    homes,
                    marginals,
                    counts,
                    found,
                )
                return found

            found = swept(some := rows[start : start + step], mode)
            if mode == PLAIN:
                small = ~(found > LEAST)
                found = _logarithms(found)
                if small.any():
                    found[small] = swept(some[small], LOGS)
            log_evidence[start : start + step] = found
            self.spare.append(scratch)
            return counts

        starts = range(0, len(rows), step)
        if plan.size > _MOST_CELLS_A_THREAD:
            return log_evidence, sum(map(one, interruptible(starts)), np.zeros(1))
        return log_evidence, map_reduce(one, starts)


class Trace(NamedTuple):
    """Every factor that a plan made for one row."""

    graph: Graph
    plan: Plan
    codes: np.ndarray  # of each variable
    memory: np.ndarray
    in_logs: bool
    log_evidence: float

    def factor(self, number: int, derivative: bool = False) -> np.ndarray:
        places, scope = self.plan.places, self.plan.scopes[number]
        cells = self.memory[places[-1] * derivative :][places[number] : places[number + 1]]
        return cells.reshape([self.graph.sizes[v] for v in scope])

    def at(self, number: int, states: Any) -> Any:
        """A factor's entry, given a state or a slice for each variable."""
        return self.factor(number)[tuple(states[v] for v in self.plan.scopes[number])]


def traced(network: Network, plan: Plan, codes: np.ndarray, mode: int = PLAIN, back: bool = False) -> Trace:
    sweeper = Sweeper(network.graph, plan, codes, np.zeros(1, np.intp), back)
    log_evidence = float(sweeper.run(network.entries, mode=mode)[0][0])
    memory = sweeper.spare[0][3]
    in_logs = mode != PLAIN or memory[plan.size - 1] < 0
    return Trace(network.graph, plan, codes[:, 0], memory, in_logs, log_evidence)
