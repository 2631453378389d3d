"""Fitting and applying PCA."""

from dataclasses import replace
from typing import Any

import numpy as np

import chalkwork as cw
from chalkwork.cli.data import Data, Known, load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver
from chalkwork.cli.rows import each_part, table_answer
from chalkwork.language import _
from chalkwork.stats.words import rows_step
from chalkwork.working.steps import Step


def _load(source: Source, columns: str | None, results: Results, known: Known | None = None) -> Data:
    data = load(source, columns, "numbers", {}, over_time=False, copy=bool(results.output), known=known)
    return replace(data, keeps_gaps=False)


def fit(source: Source, columns: str | None, results: Results, **settings: Any) -> None:
    with at_work([source.file], results) as printed:
        data = _load(source, columns, results)
        with data.in_own_terms(method="--method"):
            model = cw.PCA(**settings).fit(data.X)
            printed.append(_delivered(model, data, results, model.to_dict(), model.summary().steps))


def apply(model: Any, source: Source, results: Results, *, columns: str | None = None) -> str:
    data = _load(source, columns, results, Known(model._names, model.n_features_in_))
    with data.in_own_terms():
        dropped = int(np.isnan(model.transform(data.X_as(model.columns_))[:, 0]).sum())
        facts = {"model": "pca", "n_used": data.n_rows - dropped, "n_dropped": dropped}
        told = _("Each of those has its scores on the principal components, which --output writes.")
        return _delivered(
            model, data, results, facts, [rows_step(data.n_rows - dropped, dropped), Step(told)]
        )


def _delivered(model: Any, data: Data, results: Results, facts: dict[str, Any], summary: list[Any]) -> str:
    X = data.X_as(model.columns_)

    def added(rows: Any) -> dict[str, Any]:
        return {f"PC{j + 1}": scores for j, scores in enumerate(model.transform(rows).T)}

    return deliver(table_answer(model, data, X, facts, summary, each_part(added, X)), results)
