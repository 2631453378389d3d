"""A network as the contents of a model file, and back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from chalkwork.io.model_file import Contents
from chalkwork.models.bayesnet.fitting import Record, as_prior
from chalkwork.models.bayesnet.network import Graph
from chalkwork.models.bayesnet.typed import as_states, typed_network
from chalkwork.working.result import plain

if TYPE_CHECKING:
    from chalkwork.models.bayesnet.model import BayesNet


def to_contents(model: "BayesNet") -> Contents:
    record, arrays = model._record, {"tables": model._network.entries}
    settings = {"prior": model.prior, "prior_rows": model.prior_rows, **model._settings()}
    if isinstance(model.prior, Mapping):
        settings["prior"], arrays["given_prior"] = None, np.asarray(as_prior(model._graph, model.prior, None))
    if model._start and record:
        arrays["initial_tables"] = model._start.entries
    fit = record._asdict() if record else None
    if fit:
        arrays |= {name: fit.pop(name) for name in ("counts", "prior")}
    return Contents(
        plain({"settings": settings, "states": model.states_, "parents": model.parents_, "fit": fit}), arrays
    )


def from_contents(kind: Any, contents: Contents) -> Any:
    header = contents.header
    parents, states = (
        header["parents"],
        {name: as_states(labels, name) for name, labels in header["states"].items()},
    )
    graph = Graph(states, parents)

    def flat(name: str) -> np.ndarray:
        return contents.array(name, (graph.starts[-1],))

    def tables(name: str) -> dict[str, np.ndarray] | None:
        entries = flat(name) if name in contents.arrays else None
        return (
            None
            if entries is None
            else {variable: graph.table(entries, v) for v, variable in enumerate(graph.names)}
        )

    fit, settings = header["fit"], header["settings"]
    settings["prior"] = tables("given_prior") or settings["prior"]
    model = kind(parents, states, tables("initial_tables" if fit else "tables"), **settings)
    if fit:
        fit |= {"log_likelihood": float(fit["log_likelihood"]), "history": list(map(float, fit["history"]))}
        model._current = typed_network(parents, states, tables("tables"))
        model._record = Record(flat("counts"), flat("prior"), **fit)
    model._check_fitted()
    return model
