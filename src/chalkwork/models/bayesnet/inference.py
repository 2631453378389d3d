"""Exact answers: which part of the network a question needs, and what the sweeps give for it.

``codes`` has a row for each variable and a column for each row of evidence.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.language import _
from chalkwork.models.bayesnet import sampling
from chalkwork.models.bayesnet.kernels import BEST, LOGS
from chalkwork.models.bayesnet.network import Graph, Network, equalities
from chalkwork.models.bayesnet.planning import Plan, check_work, for_any_evidence, planned
from chalkwork.models.bayesnet.sweeps import Sweeper, Trace, traced

MOST_JOINT = 2**24
MOST_ANSWERS = 2**29
# The multiplications that take as long as planning does.
_WORK_PER_PLAN, _WORK_PER_ELIMINATION = 10_000, 10_000
_MOST_TABLES_PLANNED = 10**6
_MOST_CULPRITS = 12


class Task(NamedTuple):
    plan: Plan
    rows: np.ndarray
    whole: bool  # whether the plan covers all of the evidence, and so gives its probability


def _observed(codes: np.ndarray) -> tuple[list[int], list[int]]:
    """The variables that some row shows, and those that every row shows."""
    return np.flatnonzero(codes.max(axis=1) >= 0).tolist(), np.flatnonzero(codes.min(axis=1) >= 0).tolist()


def _bearing_on(graph: Graph, wanted: Sequence[int], fixed: Sequence[int], variables: set[int]) -> set[int]:
    """Those whose tables are linked to ``wanted`` once the evidence has cut the graph, or are constants."""
    settled, pending = {*fixed, *wanted}, list(wanted)
    found = {v for v in fixed if settled.issuperset(graph.families[v])}
    for v in pending:
        for table in {v, *graph.children[v]} & variables:
            found.add(table)
            pending += [u for u in graph.families[table] if u not in settled]
            settled.update(graph.families[table])
    return found


def _narrowest(
    graph: Graph, codes: np.ndarray, wanted: Sequence[int], kept: Sequence[int] = ()
) -> tuple[Plan, bool]:
    """A variable with no wanted or observed descendant sums to 1, so it is left out.

    If the rest is too large, so is whatever bears only on the evidence's own probability.
    """
    seen, fixed = _observed(codes)
    variables = graph.with_ancestors([*wanted, *seen])
    try:
        return planned(graph, variables, fixed, kept), True
    except LimitError:
        if not wanted:
            raise
        return planned(graph, _bearing_on(graph, wanted, fixed, variables), fixed, kept), False


def _alike(codes: np.ndarray) -> list[np.ndarray]:
    """The rows grouped by their pattern of gaps; no groups if there is one, or too many to plan for."""
    patterns = np.unique(np.packbits(codes >= 0, axis=0), axis=1, return_inverse=True)[1].ravel()
    if not 0 < patterns.max() * len(codes) <= _MOST_TABLES_PLANNED:
        return []
    return np.split(np.argsort(patterns, kind="stable"), np.bincount(patterns).cumsum()[:-1])


def _split(
    graph: Graph, codes: np.ndarray, rows: np.ndarray, wanted: Sequence[int], singly: bool
) -> Iterator[Task]:
    """One plan if that is cheap; else one for each pattern of gaps and then, if ``singly``, each variable."""
    seen, fixed = _observed(codes)
    plan: Plan | LimitError
    try:
        plan = planned(graph, graph.with_ancestors([*wanted, *seen]), fixed)
    except LimitError as refusal:
        plan = refusal
    costly = isinstance(plan, LimitError) or plan.work > 20 * _WORK_PER_ELIMINATION * len(graph)
    if costly and seen != fixed and (groups := _alike(codes)):
        for group in groups:
            yield from _split(graph, codes[:, group], rows[group], wanted, singly)
    elif isinstance(plan, Plan):
        yield Task(plan, rows, True)
    elif singly:
        left = set(wanted)
        for v in filter(left.__contains__, reversed(graph.order)):
            part, whole = _narrowest(graph, codes, [v])
            yield Task(part, rows, whole)
            left.difference_update(part.variables)
    else:
        raise plan


def tasks(graph: Graph, codes: np.ndarray, wanted: Sequence[int], singly: bool = False) -> list[Task]:
    """Everything is planned, and its cost checked, before anything is run."""
    found, work = [], 0
    for task in _split(graph, codes, np.arange(codes.shape[1]), wanted, singly):
        found.append(task)
        check_work(work := work + task.plan.work * len(task.rows) * (3 if wanted else 1))
    return found


def _constraining(network: Network, codes: np.ndarray) -> list[int]:
    """The tables that could rule the evidence out: those with a 0, and that it or another such one needs."""
    graph, (seen, fixed) = network.graph, map(set, _observed(codes))
    found, mentioned = [], set[int]()
    for v in reversed(graph.order):
        if v in seen or v in mentioned:
            rows = graph.rows(network.entries, v)
            # Evidence that only some rows have enters through its variable's own table.
            if (v in seen and v not in fixed) or not (
                rows[:, np.unique(codes[v])] if v in fixed else rows
            ).all():
                found.append(v)
                mentioned.update(graph.parents[v])
    return found


def _log_support(network: Network, codes: np.ndarray) -> np.ndarray:
    """Minus infinity for just the impossible rows. Far cheaper than their probabilities, if zeros are few."""
    plan = planned(network.graph, _constraining(network, codes), _observed(codes)[1])
    check_work(plan.work * codes.shape[1])
    sweeper = Sweeper(network.graph, plan, codes, np.arange(codes.shape[1]), False)
    return sweeper.run(network.entries, mode=LOGS)[0]


def _check_dropped(network: Network, codes: np.ndarray, rows: np.ndarray) -> None:
    """Evidence that a plan left out cannot change the answer, but it may still be impossible."""
    with suppress(LimitError):
        refuse_impossible(network, codes, _log_support(network, codes.take(rows, axis=1)), rows)
        return
    for row in rows:
        if not sampling.allows(network, codes[:, row].copy()):
            raise LimitError(
                _(
                    "The network is too large to tell whether {evidence} is possible, and no sample allowed "
                    "it. Leave out the evidence that does not bear on the question.",
                    evidence=equalities(network.graph.assigned(codes[:, row])),
                )
            )


def _culprits(network: Network, codes: np.ndarray) -> np.ndarray:
    """A part of impossible evidence that is impossible by itself, and has nothing to spare."""
    suspects, guilty = _observed(codes)[0], list[int]()

    def only(variables: list[int]) -> np.ndarray:
        part = np.full_like(codes, -1)
        part[variables] = codes[variables]
        return part

    def impossible(count: int) -> bool:
        return _log_support(network, only(guilty + suspects[:count]))[0] == -math.inf

    with suppress(LimitError):
        while suspects and len(guilty) < _MOST_CULPRITS:
            suspects = suspects[: bisect_left(range(len(suspects)), True, key=impossible)]
            guilty += [suspects.pop()] if suspects else []
    return only(guilty + suspects)


def refuse_impossible(
    network: Network, codes: np.ndarray, log_evidence: Any, rows: Sequence[int] | np.ndarray = (0,)
) -> None:
    if np.minimum.reduce(log_evidence, None) > -math.inf:
        return
    row = int(rows[int(np.argmin(log_evidence))])
    evidence = equalities(network.graph.assigned(_culprits(network, codes[:, [row]].copy())))
    if codes.shape[1] == 1:
        raise InputError(
            _("The evidence is impossible: the network gives probability 0 to {evidence}.", evidence=evidence)
        )
    raise InputError(
        _(
            "Row {row} is impossible: the network gives probability 0 to {evidence}.",
            row=row + 1,
            evidence=evidence,
        )
    )


def log_evidence(network: Network, codes: np.ndarray) -> np.ndarray:
    found = np.empty(codes.shape[1])
    for plan, rows, _whole in tasks(network.graph, codes, ()):
        found[rows] = Sweeper(network.graph, plan, codes, rows, False).run(network.entries)[0]
    refuse_impossible(network, codes, found, range(len(found)))
    return found


def _ready(graph: Graph, codes: np.ndarray, wanted: Sequence[int]) -> Plan | None:
    """For one row, the whole network's plan or at least its order, unless choosing another would pay."""
    plan = for_any_evidence(graph)
    if plan is None or plan.work <= _WORK_PER_PLAN:
        return plan
    seen = np.flatnonzero(codes >= 0).tolist()
    variables = (
        plan.variables if len(wanted) == len(graph) else sorted(graph.with_ancestors([*wanted, *seen]))
    )
    plan = Plan(graph, variables, seen, plan.turns)
    return (
        plan if plan.work <= _WORK_PER_PLAN + _WORK_PER_ELIMINATION * (len(variables) - len(seen)) else None
    )


def marginals(network: Network, codes: np.ndarray, wanted: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A row for each state of each wanted variable, and the log of the evidence, NaN if too costly."""
    graph, count = network.graph, codes.shape[1]
    *starts, height = accumulate((graph.sizes[v] for v in wanted), initial=0)
    if height * count > MOST_ANSWERS:
        raise LimitError(
            _(
                "The answer would hold {count} numbers, and the limit is {most}: pass fewer rows or "
                "variables at a time.",
                count=f"{height * count:,}",
                most=f"{MOST_ANSWERS:,}",
            )
        )
    homes = np.full(len(graph), -1, np.intp)
    homes[wanted] = starts
    ready = _ready(graph, codes, wanted) if count == 1 else None
    todo = [Task(ready, np.zeros(1, np.intp), True)] if ready else tasks(graph, codes, wanted, singly=True)
    answers, logs = np.zeros((height, count)), np.full(count, np.nan)
    for plan, rows, whole in todo:
        found = Sweeper(graph, plan, codes, rows, True).run(network.entries, homes, answers)[0]
        refuse_impossible(network, codes, found, rows)
        if whole:
            logs[rows] = found
    for rows in {id(rows): rows for _plan, rows, whole in todo if not whole}.values():
        if np.isnan(logs[rows[0]]):
            _check_dropped(network, codes, rows)
    return answers, logs


def trace_marginals(network: Network, codes: np.ndarray, wanted: Sequence[int]) -> tuple[Trace, bool]:
    """Both sweeps for one row, with the tables sliced at the evidence as one would by hand."""
    plan, _rows, whole = next(_split(network.graph, codes, np.zeros(1, np.intp), wanted, bool(wanted)))
    return traced(network, plan, codes, back=True), whole


def joint(network: Network, codes: np.ndarray, kept: Sequence[int]) -> tuple[Trace, bool, np.ndarray]:
    """The trace, whether it covers all the evidence, and the posterior with an axis for each of ``kept``."""
    if (cells := math.prod(network.graph.sizes[v] for v in kept)) > MOST_JOINT or len(kept) > 32:
        raise LimitError(
            _(
                "The joint table of these {variables} variables has {count} entries, and the limit is "
                "{most}. Ask about fewer, take their marginals, or use likelihood weighting.",
                variables=len(kept),
                count=f"{cells:,}" if cells < 10**18 else f"1e{math.log10(cells):.0f}",
                most=f"{MOST_JOINT:,}",
            )
        )
    plan, whole = _narrowest(network.graph, codes, kept, kept)
    check_work(plan.work)
    trace = traced(network, plan, codes)
    refuse_impossible(network, codes, trace.log_evidence)
    if not whole:
        _check_dropped(network, codes, np.zeros(1, np.intp))
    table = trace.factor(plan.joint)
    table = np.exp(table - trace.log_evidence) if trace.in_logs else table
    return trace, whole, table / table.sum()


def best(network: Network, codes: np.ndarray) -> tuple[Trace, np.ndarray]:
    """Maximise each variable out, then choose their states in the reverse order."""
    plan = planned(network.graph, range(len(network.graph)), _observed(codes)[1])
    check_work(plan.work)
    trace = traced(network, plan, codes, BEST)
    refuse_impossible(network, codes, trace.log_evidence)
    states: list[Any] = np.maximum(codes[:, 0], 0).tolist()
    for v, inputs, _output in reversed(plan.eliminations):
        states[v] = slice(None)
        states[v] = int(np.argmax(sum(trace.at(factor, states) for factor in inputs)))
    return trace, np.array(states)
