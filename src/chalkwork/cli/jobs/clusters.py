"""Fitting and applying DBSCAN or hierarchical clustering, and the silhouette of a table's clusters."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data, Known, load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.cli.rows import on_table, table_answer
from chalkwork.cli.supervised import load_supervised
from chalkwork.language import _
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.steps import Step, Table

_OPTIONS = {"eps": "--eps", "min_samples": "--min-samples", "linkage": "--linkage"}


def _load(source: Source, columns: str | None, results: Results, known: Known | None = None) -> Data:
    data = load(source, columns, "numbers", {}, over_time=False, copy=bool(results.output), known=known)
    return replace(data, keeps_gaps=False)


def _column(labels: np.ndarray, X: pd.DataFrame) -> np.ndarray:
    """A dropped row gets an empty cell, so that -1 means noise."""
    gaps = X.isna().any(axis=1).to_numpy()
    return np.where(gaps, np.array(None), labels) if gaps.any() else labels


def fit(kind: str, source: Source, columns: str | None, results: Results, **settings: Any) -> None:
    with at_work([source.file], results) as printed:
        data = _load(source, columns, results)
        with data.in_own_terms(**_OPTIONS):
            model = getattr(cw, kind)(**settings).fit(X := data.X)
            added = {"cluster": _column(model.labels_, X)}
            answer = table_answer(model, data, X, model.to_dict(), model.summary().steps, lambda: added)
            printed.append(deliver(answer, results))


def apply(model: Any, source: Source, results: Results, *, columns: str | None = None) -> str:
    data = _load(source, columns, results, Known(model._names, model.n_features_in_))
    with data.in_own_terms():
        X = data.X.set_axis(model.columns_, axis=1)
        added = {"cluster": _column(model.predict(X), X)}
        counts = pd.Series(added["cluster"]).value_counts().sort_index()
        used = int(counts.sum())
        facts = {"counts": counts.rename(str).to_dict(), "n_used": used, "n_dropped": len(X) - used}
        rows = [[label if label >= 0 else _("noise"), count] for label, count in counts[:MOST_ROWS].items()]
        table = Table([_("cluster"), _("rows")], rows)
        summary = Step(rows_step(used, len(X) - used).text, table, part_shown(len(rows), len(counts)))
        facts = {"model": type(model).__name__.lower(), **facts}
        return deliver(table_answer(model, data, X, facts, [summary], lambda: added), results)


def silhouette(source: Source, labels: str, columns: str | None, results: Results) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(source, columns, labels, "numbers", "labels", copy=bool(results.output))
        data = replace(data, keeps_gaps=False)
        with data.in_own_terms():
            found = cw.silhouette(data.X, data.frame[data.roles["target"]])
            answer = on_table(result_answer(found), data, lambda: {"silhouette": found.widths})
            printed.append(deliver(answer, results))
