"""Fitting and applying any classifier."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chalkwork.cli.data import Data, Known
from chalkwork.cli.options import Results, Source, Validation
from chalkwork.cli.results import at_work, deliver
from chalkwork.cli.rows import each_part, table_answer
from chalkwork.cli.supervised import load_supervised
from chalkwork.engine import progress
from chalkwork.io.tables.columns import Kind
from chalkwork.language import _
from chalkwork.models.classify.validation import choices, held_out, scores
from chalkwork.working.cells import MOST_ROWS, part_shown
from chalkwork.working.steps import Section, Step, Table, Working


def fit(
    model: Any, source: Source, columns: str | None, kind: Kind, validation: Validation, results: Results
) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(source, columns, validation.target, kind, "labels", copy=bool(results.output))
        X, y = data.X, data.frame[data.roles["target"]]
        progress.update(_("Working"))
        with data.in_own_terms(y="--target", prior="--prior"):
            model.fit(X, y)._dates = data.dates
            facts, steps = _validated(model, X, y, validation)
            printed.append(
                _delivered(model, data, X, results, model.to_dict() | facts, model.summary().steps, steps)
            )


def _validated(
    model: Any, X: pd.DataFrame, y: pd.Series, validation: Validation
) -> tuple[dict[str, Any], list[Step]]:
    found, problems = held_out(model, X, y, validation.folds, validation.seed)
    folds = min(validation.folds, len(y))
    steps = [
        Step(_("Folds that could not be scored: {count}. {problem}", count=len(problems), problem=problem))
        for problem in problems[:1]
    ]
    if found is None:
        return {"cross_validation": None}, steps
    if not problems and (unscored := model.n_used_ - found.confusion.sum()) > 0:
        steps.append(Step(_("Rows not scored, as no other fold has their level: {count}.", count=unscored)))
    opening = _(
        "Cross-validation in {folds} folds: each row is classed by a fit that did not see it, as new rows "
        "will be.",
        folds=folds,
    )
    return {"cross_validation": {"folds": folds, **found.to_dict()}}, found.steps(opening) + steps


def apply(
    model: Any, source: Source, results: Results, *, columns: str | None = None, target: str | None = None
) -> str:
    known = Known(model._names, model.n_features_in_, model._symbols, model._dates)
    data = load_supervised(source, columns, target, "text", "labels", copy=bool(results.output), known=known)
    X = data.X_as(model.columns_)
    progress.update(_("Working"))
    with data.in_own_terms(y="--target"):
        met = choices(model, X, *data.targets)
        counts = {
            str(name): sum(met[pair] for pair in met if pair[1] == name) for name in model.classes_.tolist()
        }
        facts = {
            "model": model.to_dict()["model"],
            "counts": counts,
            "n_dropped": data.n_rows - sum(counts.values()),
        }
        table = Table([_("class"), _("rows")], list(counts.items())[:MOST_ROWS])
        steps = [Step(_("The classes chosen:"), table, part_shown(len(table.rows), len(counts)))]
        if facts["n_dropped"]:
            steps.append(Step(_("Rows with a gap, which get no class: {count}.", count=facts["n_dropped"])))
        steps += map(Step, model._notes())
        if found := scores(met):
            facts |= found.to_dict()
            steps += found.steps(_("Compare each choice with the row's given class."))
        return _delivered(model, data, X, results, facts, [], steps)


def _predictions(model: Any, X: pd.DataFrame) -> dict[str, np.ndarray]:
    columns = {"predicted": np.array([*model.classes_.tolist(), None], object)[model._best(X)]}
    if hasattr(model, "predict_proba"):
        columns |= zip(
            [f"p_{name}" for name in model.classes_.tolist()], model.predict_proba(X).T, strict=True
        )
    return columns | (model._more_columns(X) if hasattr(model, "_more_columns") else {})


def _delivered(
    model: Any,
    data: Data,
    X: pd.DataFrame,
    results: Results,
    facts: dict[str, Any],
    summary: list[Step],
    scored: list[Step],
) -> str:
    extras = dict(zip(["y"], data.targets, strict=False))
    answer = table_answer(
        model, data, X, facts, [*summary, *scored], each_part(partial(_predictions, model), X), **extras
    )

    def page() -> Working:
        report = answer.page()
        report.steps.insert(1, Section(_("How well it does"), scored, numbered=False))
        return report

    return deliver(replace(answer, page=page), results)
