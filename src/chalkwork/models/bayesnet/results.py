"""Each question's answer, with its working and its picture."""

import math
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from chalkwork.errors import FitWarning, InputError, LimitError
from chalkwork.io.labels import Label
from chalkwork.language import Message, _
from chalkwork.models.bayesnet import inference, sampling
from chalkwork.models.bayesnet.network import Graph, Network
from chalkwork.models.bayesnet.separation import Separation
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain

_FEW_EFFECTIVE = 100
ByState = dict[str, dict[Label, Any]]


def _by_state(graph: Graph, variables: Sequence[int], values: Any) -> ByState:
    rest = iter(values)
    return {graph.names[v]: dict(zip(graph.states[v], rest, strict=False)) for v in variables}


def drawn(
    network: Network, codes: np.ndarray, asked: Sequence[int] = (), known: Callable[[], ByState] = dict
) -> Callable[[str | None], Any]:
    """Draws the posteriors that are ``known``, and works out the rest of those in view if it can."""
    graph = network.graph

    def bars(shown: Collection[int]) -> ByState:
        found = known()
        if rest := [v for v in shown if graph.names[v] not in found]:
            with suppress(LimitError):
                return _by_state(graph, rest, inference.marginals(network, codes, rest)[0][:, 0]) | found
        return _without_bars(graph, codes) | found

    return lambda lang: later("models.bayesnet.pictures.draw")(
        graph, lang, bars, np.flatnonzero(codes >= 0).tolist(), asked
    )


def _without_bars(graph: Graph, codes: np.ndarray) -> ByState:
    return {name: {state: None} for name, state in graph.assigned(codes).items()}


@dataclass(frozen=True, eq=False)
class Marginals(Pictured):
    """For a frame of evidence each number is an array over its rows, and the working is the first row's."""

    probabilities: ByState  # by variable, then state
    log_evidence: Any  # NaN if it would cost too much, though these marginals did not


def marginals(network: Network, codes: np.ndarray, wanted: Sequence[int], many: bool) -> Marginals:
    graph = network.graph
    answers, logs = inference.marginals(network, codes, wanted)
    first, codes = answers[:, 0].tolist(), codes[:, :1].copy()

    def bars() -> ByState:
        return _by_state(graph, wanted, first)

    return Marginals(
        _by_state(graph, wanted, answers) if many else bars(),
        logs if many else float(logs[0]),
        _working=lambda: later("models.bayesnet.query_steps.marginals")(
            *inference.trace_marginals(network, codes, wanted), bars(), len(logs)
        ),
        _picture=drawn(network, codes, wanted if len(wanted) < len(graph) else (), bars),
    )


@dataclass(frozen=True, eq=False)
class Joint(Pictured):
    variables: list[str]
    states: list[list[Label]]
    table: np.ndarray  # with an axis for each variable
    log_evidence: float

    @cached_property
    def probabilities(self) -> dict[Any, float]:
        """By state for one variable, and by a tuple of states for several."""
        settings = product(*self.states) if len(self.states) > 1 else self.states[0]
        return dict(zip(settings, self.table.ravel().tolist(), strict=True))


def query(network: Network, codes: np.ndarray, kept: Sequence[int]) -> Joint:
    if not kept:
        raise InputError(_("Name at least one variable."))
    graph = network.graph
    if len(kept) == 1:
        table, (log_evidence,) = inference.marginals(network, codes, kept)
        table = table.ravel()
    else:
        trace, whole, table = inference.joint(network, codes, kept)
        log_evidence = trace.log_evidence if whole else math.nan
    table.flags.writeable = False

    def bars() -> ByState:
        margins = (
            np.moveaxis(table, axis, 0).reshape(k, -1).sum(axis=1) for axis, k in enumerate(table.shape)
        )
        return _by_state(graph, kept, np.concatenate(list(margins)))

    return Joint(
        graph.named(kept),
        [list(graph.states[v]) for v in kept],
        table,
        float(log_evidence),
        _working=lambda: later("models.bayesnet.query_steps.query")(*inference.joint(network, codes, kept)),
        _picture=drawn(network, codes, kept, bars),
    )


@dataclass(frozen=True, eq=False)
class Explanation(Pictured):
    states: dict[str, Label]  # of every variable, the evidence among them
    probability: float  # given the evidence
    log_probability: float  # of the states and the evidence together


def most_probable(network: Network, codes: np.ndarray) -> Explanation:
    graph = network.graph
    trace, chosen = inference.best(network, codes)
    log_best, log_evidence = trace.log_evidence, float(inference.log_evidence(network, codes)[0])
    return Explanation(
        graph.assigned(chosen),
        min(math.exp(log_best - log_evidence), 1.0),
        log_best,
        _working=lambda: later("models.bayesnet.query_steps.most_probable")(
            *inference.best(network, codes), log_evidence
        ),
        _picture=drawn(network, codes, (), lambda: _without_bars(graph, chosen)),
    )


@dataclass(frozen=True, eq=False)
class Estimate(Pictured):
    probabilities: ByState
    standard_errors: ByState
    ess: float  # the effective sample size
    n_samples: int
    log_evidence: float


def few_effective(ess: float) -> Message | None:
    if ess >= _FEW_EFFECTIVE:
        return None
    return _(
        "The samples are worth only {count} equal ones, so the estimates and their errors are unreliable: "
        "draw more.",
        count=round(ess, 1),
    )


def estimate(network: Network, codes: np.ndarray, n: int, rng: np.random.Generator) -> Estimate:
    graph, everything = network.graph, range(len(network.graph))
    weighted = sampling.weigh(network, codes[:, 0], n, rng)
    if note := few_effective(weighted.ess):
        warnings.warn(str(note), FitWarning, stacklevel=3)

    def bars() -> ByState:
        return _by_state(graph, everything, weighted.shares.tolist())

    result: Estimate = Estimate(
        bars(),
        _by_state(graph, everything, weighted.standard_errors.tolist()),
        weighted.ess,
        n,
        weighted.log_evidence,
        _working=lambda: later("models.bayesnet.sample_steps.weighting")(
            network, codes[:, 0], weighted, result
        ),
        _picture=drawn(network, codes, (), bars),
    )
    return result


@dataclass(frozen=True, eq=False)
class Independence(Pictured):
    value: bool  # whether the graph alone guarantees it
    _separation: Separation = field(repr=False)

    def __bool__(self) -> bool:
        return self.value

    def __float__(self) -> float:
        return float(self.value)

    @property
    def paths(self) -> list[dict[str, list[str]]]:
        """The shortest few, and an open one if there is any. An open path is blocked at no variable."""
        named = self._separation.graph.named
        return [
            {"variables": named(path.variables), "blocked_at": named(path.blockers)}
            for path in self._separation.paths()[0]
        ]

    def to_dict(self) -> dict[str, Any]:
        return plain({"value": self.value, "paths": self.paths})


def independent(separation: Separation) -> Independence:
    def picture(lang: str | None) -> Any:
        path = separation.open_path.variables if separation.open_path else []
        return later("models.bayesnet.pictures.draw")(
            separation.graph, lang, lambda _shown: {}, separation.given, [*separation.a, *separation.b], path
        )

    return Independence(
        not separation.is_open,
        separation,
        _working=lambda: later("models.bayesnet.separation_steps.separation")(separation),
        _picture=picture,
    )
