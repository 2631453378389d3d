"""Fitting and applying a Gaussian process. An SVM's job is that of any classifier."""

import numpy as np
import pandas as pd

from chalkwork.cli.data import Known
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver
from chalkwork.cli.rows import table_answer
from chalkwork.cli.supervised import load_supervised
from chalkwork.engine import progress
from chalkwork.language import _
from chalkwork.models.gp.model import GaussianProcess
from chalkwork.models.gp.steps import accuracy, summary
from chalkwork.stats.words import rows_step
from chalkwork.working.cells import part_shown
from chalkwork.working.expressions import Number, resolving
from chalkwork.working.steps import Step, Table

_SHOWN = 10


def fit(
    kernel: str,
    noise: float | None,
    source: Source,
    columns: str | None,
    target: str | None,
    results: Results,
) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(source, columns, target, "numbers", "numbers", copy=bool(results.output))
        progress.update(_("Working"))
        with data.in_own_terms(y="--target", noise_variance="--noise-variance", kernel="--kernel"):
            model = GaussianProcess(kernel, noise).fit(data.X, data.frame[data.roles["target"]])
            model._dates = data.dates
            facts = model.to_dict() | {"leave_one_out": accuracy(*model.leave_one_out())}
            answer = table_answer(
                model, data, data.X, facts, summary(model), lambda: _predictions(model, data.X)
            )
            printed.append(deliver(answer, results))


def apply(
    model: GaussianProcess,
    source: Source,
    results: Results,
    *,
    columns: str | None = None,
    target: str | None = None,
) -> str:
    known = Known(model._names, model.n_features_in_, dates=model._dates)
    data = load_supervised(
        source, columns, target, "numbers", "numbers", copy=bool(results.output), known=known
    )
    X = data.X_as(model.columns_)
    progress.update(_("Working"))
    with data.in_own_terms(y="--target"):
        found = _predictions(model, X)
        means, sds = found["predicted"], found["sd"]
        whole = np.flatnonzero(~np.isnan(means))
        rows = [
            [int(i) + 1, *(resolving(column[i], sds[i]) for column in found.values())] for i in whole[:_SHOWN]
        ]
        table = Table([_("row"), model.target_, _("sd"), _("low"), _("high")], rows)
        shown = Step(_("The predictions, with 95% bands:"), table, part_shown(len(rows), len(whole)))
        steps = [rows_step(len(whole), len(X) - len(whole))] + [shown] * bool(rows)
        facts = {"model": "gp", "n_used": len(whole), "n_dropped": len(X) - len(whole), **found}
        if target is not None:
            errors = data.frame[data.roles["target"]].to_numpy(float, na_value=np.nan) - means
            if (scored := ~np.isnan(errors)).any():
                facts |= (scores := accuracy(errors[scored], model._widening * sds[scored]))
                text = _(
                    "A prediction is typically off by {error} (root mean square), and {share}% of the "
                    "readings fall in their 95% bands.",
                    error=Number(scores["rmse"]),
                    share=round(100 * scores["coverage"], 1),
                )
                steps.append(Step(text))
        return deliver(table_answer(model, data, X, facts, steps, lambda: found), results)


def _predictions(model: GaussianProcess, X: pd.DataFrame) -> dict[str, np.ndarray]:
    means, sds = model.predict(X, return_std=True)
    low, high = model._ends(means, sds, 0.95)
    return {"predicted": means, "sd": sds, "low": low, "high": high}
