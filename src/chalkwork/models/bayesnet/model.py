"""A discrete Bayesian network."""

import copy
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from chalkwork.engine.em import Run
from chalkwork.engine.parts import Parts, by_rows, is_dask, row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count, as_generator, as_tolerance
from chalkwork.io.labels import Label, label_array, united
from chalkwork.io.model_file import Contents
from chalkwork.language import Message, _
from chalkwork.models.base import NotFitted, read_only
from chalkwork.models.bayesnet import bif, bif_writing, fitting, inference, results, sampling, storage
from chalkwork.models.bayesnet.evidence import (
    columns_of,
    encode,
    encode_columns,
    encode_one,
    is_frame,
    states_in,
)
from chalkwork.models.bayesnet.examples import EXAMPLES
from chalkwork.models.bayesnet.network import Graph, Network
from chalkwork.models.bayesnet.separation import Separation
from chalkwork.models.bayesnet.typed import as_parents, as_states, typed_network
from chalkwork.models.outside import CheckpointPath, PartsModel
from chalkwork.models.tabular import plain_setting
from chalkwork.working.steps import Working

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class BayesNet(PartsModel):
    """Variables with a few states each, and for each a table of probabilities given its parents.

    Args:
        arcs: "a -> b -> c, d -> c", a list of (parent, child), or a dict from each child to its parents.
        states: Each variable's states, or their number. By default those of its table, or of the data.
        tables: Each variable's table. With them the network is ready to use; without, call `fit`.
        prior: A Dirichlet prior, as the count added to every entry; or a dict of counts or tables of them.
        prior_rows: A prior worth this many rows, spread evenly over each table (BDeu).
        n_init: How many starts EM races when a variable is hidden and there are no tables to start from.
    """

    _STEPS = "chalkwork.models.bayesnet.steps"

    def __init__(
        self,
        arcs: Any = None,
        states: Mapping[str, Any] | None = None,
        tables: Mapping[str, Any] | None = None,
        *,
        prior: Any = None,
        prior_rows: float | None = None,
        n_init: int = 8,
        max_iter: int = 500,
        tol: float = 1e-7,
        random_state: Any = None,
    ) -> None:
        self.arcs, self.states, self.tables = arcs, states, tables
        self.prior, self.prior_rows = prior, prior_rows
        self.n_init, self.max_iter, self.tol, self.random_state = n_init, max_iter, tol, random_state
        self._start = self._current = None if tables is None else typed_network(arcs, states, tables)
        self._record: fitting.Record | None = None

    def set_params(self, **params: Any) -> Self:
        if params.keys() & {"arcs", "states", "tables"}:
            definition = {
                name: params.get(name, getattr(self, name)) for name in ("arcs", "states", "tables")
            }
            self._start = self._current = (
                None if definition["tables"] is None else typed_network(**definition)
            )
            self._record = None
        return super().set_params(**params)

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, encoding: str | None = None) -> Self:
        """The network in a BIF file, which may be gzipped."""
        model = cls()
        graph, entries = model._start = model._current = bif.read(path, encoding)
        model.arcs, model.states = model.parents_, model.states_
        model.tables = {name: graph.rows(entries, v).copy() for v, name in enumerate(graph.names)}
        return model

    @classmethod
    def example(cls, name: str) -> Self:
        """A textbook network: sprinkler or burglary."""
        return cls(**copy.deepcopy(EXAMPLES[as_choice(name, "example", list(EXAMPLES))]))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write BIF that `read` restores exactly. A name that ends in .gz is gzipped."""
        bif_writing.write(self._network, path)

    def __sklearn_is_fitted__(self) -> bool:
        return self._current is not None

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return super().__repr__(N_CHAR_MAX) if self._current is None else f"<BayesNet: {self._size()}>"

    @property
    def _network(self) -> Network:
        self._check_fitted()
        assert self._current is not None
        return self._current

    @property
    def _graph(self) -> Graph:
        return self._network.graph

    @property
    def variables_(self) -> list[str]:
        return list(self._graph.names)

    @property
    def states_(self) -> dict[str, list[Label]]:
        return dict(zip(self._graph.names, map(list, self._graph.states), strict=True))

    @property
    def parents_(self) -> dict[str, list[str]]:
        return dict(zip(self._graph.names, map(self._graph.named, self._graph.parents), strict=True))

    @property
    def tables_(self) -> dict[str, np.ndarray]:
        """Each has an axis for each parent, and last the variable's own."""
        graph, entries = self._network
        return {name: graph.table(read_only(entries), v) for v, name in enumerate(graph.names)}

    @property
    def n_parameters_(self) -> int:
        return self._graph.n_parameters

    def factorisation(self, lang: str | None = None) -> Working:
        """The joint distribution as the product of the tables."""
        return Working(self._title(), self._steps.factorisation(self._network), lang)

    def independent(self, a: Any, b: Any, given: Any = ()) -> results.Independence:
        """Whether ``given`` d-separates ``a`` and ``b``. Each is a name or several. Needs no tables."""
        parents = {} if self._current else as_parents(self.arcs, self.states)
        graph = self._graph if self._current else Graph(dict.fromkeys(parents, (0,)), parents)
        return results.independent(
            Separation(graph, *map(graph.find_all, (a, b, () if given is None else given)))
        )

    def marginals(self, evidence: Any = None, variables: Any = None) -> results.Marginals:
        """The posterior of every variable, or of ``variables``, given a dict or each row of a frame."""
        graph = self._graph
        wanted = range(len(graph)) if variables is None else graph.find_all(variables)
        return results.marginals(self._network, encode(graph, evidence), wanted, is_frame(evidence))

    def query(self, variables: Any, evidence: Any = None) -> results.Joint:
        """The joint posterior of one variable or several."""
        return results.query(
            self._network, encode_one(self._graph, evidence), self._graph.find_all(variables)
        )

    def most_probable(self, evidence: Any = None) -> results.Explanation:
        """The likeliest states of all the variables together."""
        return results.most_probable(self._network, encode_one(self._graph, evidence))

    def likelihood_weighting(
        self, evidence: Any = None, n: int = 100_000, rng: Any = None
    ) -> results.Estimate:
        """Every marginal estimated from ``n`` weighted samples, for a network too large to do exactly."""
        n = as_count(n, "n", most=10**11 // len(self._graph))
        return results.estimate(self._network, encode_one(self._graph, evidence), n, self._generator(rng))

    @by_rows(lambda model, variable: np.empty((0, model._graph.sizes[model._graph.find(variable)])))
    def predict_proba(self, X: Any, variable: str) -> np.ndarray:
        """(rows, states): the posterior of ``variable`` given each row's other cells."""
        v = self._graph.find(variable)
        return inference.marginals(self._network, encode(self._graph, X, ignoring=v), [v])[0].T

    def predict(self, X: Any, variable: str) -> np.ndarray:
        """The likeliest state of ``variable`` given each row's other cells."""
        states = label_array(self._graph.states[self._graph.find(variable)])
        best = self.predict_proba(X, variable).argmax(axis=1)
        return best.map_blocks(states.take, dtype=states.dtype) if is_dask(best) else states[best]

    @by_rows(lambda _model: np.empty(0))
    def score_samples(self, X: Any) -> np.ndarray:
        """The log-probability of the cells that each row has."""
        return inference.log_evidence(self._network, encode(self._graph, X))

    def log_likelihood(self, X: Any) -> float:
        return float(self.score_samples(X).sum())

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a row."""
        return float(self.score_samples(X).mean())

    def sample(self, n: int = 1, rng: Any = None) -> "DataFrame":
        """A frame of ``n`` independent rows."""
        from pandas import DataFrame

        graph = self._graph
        codes = sampling.sample(
            self._network, as_count(n, "n", most=sampling.MOST_CELLS // len(graph)), self._generator(rng)
        )
        columns = (labels.take(row) for labels, row in zip(graph.labels, codes, strict=True))
        return DataFrame(dict(zip(graph.names, columns, strict=True)), copy=False)

    def _generator(self, rng: Any) -> np.random.Generator:
        return as_generator(self.random_state if rng is None else rng)

    def fit(self, X: Any, y: Any = None, *, checkpoint: CheckpointPath = None) -> Self:
        """Learn the tables. A variable with no column is hidden, and any given ``tables`` are EM's start."""
        n_init, max_iter, tol = (
            as_count(self.n_init, "n_init", most=1000),
            as_count(self.max_iter, "max_iter"),
            as_tolerance(self.tol),
        )
        parents = {} if self._start else as_parents(self.arcs, self.states)
        names = self._start.graph.names if self._start else list(parents)
        columns = row_parts(X).map(lambda rows: columns_of(rows.X, names))
        graph = self._start.graph if self._start else Graph(self._states_in(columns, names), parents)
        prior, start = (
            fitting.as_prior(graph, self.prior, self.prior_rows),
            self._start and self._start.entries,
        )
        problem, rng = (
            fitting.Tables(graph, columns.map(partial(encode_columns, graph)), prior),
            self._generator(None),
        )
        del columns  # So that workers keep the codes alone.

        def so_far(runs: list[Run[np.ndarray]]) -> BayesNet:
            model = copy.copy(self)
            model._current, model._record = fitting.outcome(
                problem, min(runs, key=Run.rank), len(runs), False
            )
            return model

        given = [graph.names, graph.states, graph.parents, prior, start]
        file = self._checkpoint(
            checkpoint, lambda: problem.parts.collect(fitting.Evidence.checksum), given, rng, so_far
        )
        begin = partial(Run if file is None else file.run, max_iter=max_iter, tol=tol)
        self._current, self._record = fitting.fit(problem, start, n_init, rng, begin)
        if file:
            file.write(self._file())
        self._warn()
        return self

    def _settings(self) -> dict[str, Any]:
        return {
            name: plain_setting(getattr(self, name)) for name in ("n_init", "max_iter", "tol", "random_state")
        }

    def _states_in(self, columns: Parts[dict[str, Any]], names: Sequence[str]) -> dict[str, list[Label]]:
        given = {
            name: as_states(self.states[name], name) for name in names if self.states and name in self.states
        }
        found = columns.collect(
            lambda part: {name: states_in(part[name], name) for name in part if name not in given}
        )
        states = {name: given.get(name) or united([part.get(name, []) for part in found]) for name in names}
        for name in [name for name in names if not states[name]]:
            raise InputError(
                _(
                    "The data never shows “{variable}”. If it is hidden, give its states or their number in "
                    "{name}.",
                    variable=name,
                    name="states",
                )
            )
        return states

    @property
    def _fit_record(self) -> fitting.Record:
        if self._record is None:
            raise NotFitted(_("This {model} is not fitted yet: call fit first.", model="BayesNet"))
        return self._record

    @property
    def log_likelihood_(self) -> float:
        return self._fit_record.log_likelihood

    @property
    def converged_(self) -> bool:
        return self._fit_record.converged

    @property
    def n_iter_(self) -> int:
        return max(len(self._fit_record.history) - 1, 0)

    def _notes(self) -> list[Message]:
        return [] if self._record is None else fitting.notes(self._graph, self._record, self.tol)

    def _title(self) -> Message:
        return _("Bayesian network")

    def _size(self) -> Message:
        graph = self._graph
        return _(
            "Variables: {variables}. Arcs: {arcs}. Free parameters: {parameters}.",
            variables=len(graph),
            arcs=sum(map(len, graph.parents)),
            parameters=graph.n_parameters,
        )

    def plot(self, X: Any = None, lang: str | None = None) -> "Figure":
        """The graph, with the posteriors given the evidence ``X`` or a frame's first row."""
        return results.drawn(
            self._network, encode(self._graph, X.head(1, -1) if is_dask(X) else X)[:, :1].copy()
        )(lang)

    def to_dict(self) -> dict[str, Any]:
        tables = {name: table.tolist() for name, table in self.tables_.items()}
        facts = {"model": "bayesnet", "states": self.states_, "parents": self.parents_, "tables": tables}
        if self._record is None:
            return facts
        return facts | {
            "log_likelihood": self.log_likelihood_,
            "converged": self.converged_,
            "n_iter": self.n_iter_,
            "notes": self.notes_,
        }

    def _saved(self) -> Contents:
        return storage.to_contents(self)

    @classmethod
    def _opened(cls, contents: Contents) -> Self:
        return storage.from_contents(cls, contents)
