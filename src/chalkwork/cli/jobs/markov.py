"""Fitting a Markov chain to a column, and answering questions about a matrix."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data, Known, listed, load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import Answer, at_work, deliver, result_answer
from chalkwork.cli.rows import table_answer
from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.exact import spelled_fraction, typed_rows
from chalkwork.io.labels import Label, distinct_labels
from chalkwork.io.model_file import is_model_file
from chalkwork.io.tables.writing import write_table
from chalkwork.language import _
from chalkwork.models.markov.files import read_matrix
from chalkwork.models.markov.model import MarkovChain
from chalkwork.working.cells import nats
from chalkwork.working.steps import Step

if TYPE_CHECKING:
    from chalkwork.cli.commands.markov import Chain

_MOST_PRINTED = 200


def _named(typed: str | None, states: list[Label]) -> list[Label]:
    """The states that these words spell. Any other word is left for the chain to refuse."""
    spelled = {str(state): state for state in states}
    return [spelled.get(word, word) for word in listed(typed, list(spelled))]


def fit(
    source: Source,
    columns: str | None,
    roles: Mapping[str, str | None],
    prior: float,
    absorbing: str | None,
    results: Results,
) -> None:
    with at_work([source.file], results) as printed:
        data = load(source, columns, "labels", roles, over_time=True, copy=bool(results.output))
        column = data.only_column()
        progress.update(_("Working"))
        ends = _named(absorbing, distinct_labels(data.X.to_numpy()[:, 0], column)) if absorbing else []
        with data.in_own_terms():
            model = MarkovChain(prior=prior, absorbing=ends).fit(data.X, **data.extras)
            printed.append(_on_rows(model, data, model.to_dict(), model.summary().steps, results))


def apply(
    model: MarkovChain,
    source: Source,
    results: Results,
    *,
    columns: str | None = None,
    sequence: str | None = None,
    time: str | None = None,
) -> str:
    known = Known([model._column] if model._column else None, 1, [model._moves.states])
    roles = {"sequence": sequence, "time": time}
    data = load(source, columns, "labels", roles, over_time=True, copy=bool(results.output), known=known)
    with data.in_own_terms():
        value = model.log_likelihood(data.X, **data.extras)
        score = Step(_("The log-likelihood of the moves is {value}.", value=nats(value)))
        return _on_rows(model, data, {"model": "markov", "log_likelihood": value}, [score], results)


def _on_rows(
    model: MarkovChain, data: Data, facts: dict[str, Any], summary: list[Any], results: Results
) -> str:
    def added() -> dict[str, Any]:
        following = model.predict_proba(data.X, **data.extras)
        chances = {f"p_{name}": p for name, p in zip(model.states_, following.T, strict=True)}
        return {"next": model.states_[following.argmax(axis=1)], **chances}

    return deliver(table_answer(model, data, data.X, facts, summary, added, **data.extras), results)


def _chain(given: "Chain", path: Path | None) -> MarkovChain:
    names, reading = listed(given.states, []) or None, (given.encoding, given.separator, given.sheet)
    if any(reading) and (path is None or is_model_file(path)):
        raise InputError(_("--sheet, --encoding and --separator are for a matrix in a table's file."))
    if path is None:
        return MarkovChain(given.matrix, names)
    own: list[Label] | None
    if is_model_file(path):
        model = cw.load(path)
        if isinstance(model, MarkovChain) and not names:
            return model
        if not hasattr(model, "start_"):
            raise InputError(_("{path} holds neither a Markov chain nor an HMM.", path=path))
        rows, own = model.transition_, list(model.states_)
    else:
        rows, own = read_matrix(path, *reading)
    labels = list(map(str, own or ()))
    if names and set(names) & set(labels) and labels != list(map(str, range(len(labels)))):
        return MarkovChain(pd.DataFrame(rows, labels, labels), names)  # Reordered, and never renamed.
    return MarkovChain(rows, names or own)


def ask(question: str, given: "Chain", results: Results, **details: Any) -> None:
    matrix = given.matrix
    cells = [cell for row in typed_rows(matrix) for cell in row]
    is_typed = len(cells) > 1 or bool(cells and spelled_fraction(cells[0]) is not None)
    looks_like_file = os.path.exists(os.path.expanduser(matrix)) or Path(matrix).suffix[1:].isalpha()  # noqa: PTH110, PTH111
    path = Path(matrix) if looks_like_file or not is_typed else None
    with at_work([path], results) as printed:
        model = _chain(given, path)
        names = model._moves.states
        if "targets" in details:
            details["targets"] = _named(details["targets"], names)
        if (start := details.get("start")) is not None:
            details["start"] = {str(name): name for name in names}.get(start, start)
        progress.update(_("Working"))
        if question == "show":
            answer = Answer(
                model._title(),
                model.summary().steps,
                model.to_dict(),
                model.explain,
                model.explain,
                save=model.save,
            )
        elif question == "sample":
            answer = _path(model, model.sample(**details))
        else:
            answer = result_answer(getattr(model, question)(**details))
        printed.append(deliver(answer, results))


def _path(model: MarkovChain, path: np.ndarray) -> Answer:
    shown = [*path[:_MOST_PRINTED].tolist(), *["…"] * (len(path) > _MOST_PRINTED)]
    return Answer(
        model._title(),
        [Step(_("A path: {states}", states=shown))],
        {"path": path},
        lambda: model.explain(path),
        lambda: model.report(path),
        lambda file: write_table(pd.DataFrame({"step": np.arange(len(path)), "state": path}), file),
    )
