"""Fitting and applying a mixture, an HMM or k-means."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data, Known, load
from chalkwork.cli.jobs.applying import unused
from chalkwork.cli.options import LongResults, Results, Source
from chalkwork.cli.results import at_work, deliver
from chalkwork.cli.rows import counted, each_part, table_answer
from chalkwork.engine import progress
from chalkwork.engine.parts import is_dask, portable
from chalkwork.io.labels import sorted_labels
from chalkwork.io.tables.columns import Kind
from chalkwork.language import _
from chalkwork.working.cells import MOST_ROWS, nats, part_shown
from chalkwork.working.steps import Step, Table

# Each model's class, and what it calls k.
_MODELS = {
    "mixture": ("Mixture", "n_components"),
    "hmm": ("HMM", "n_states"),
    "kmeans": ("KMeans", "n_clusters"),
}
_KINDS: dict[str, Kind] = {"categorical": "labels", "bernoulli": "flags"}
_LABELS = {"mixture": _("component"), "hmm": _("state"), "kmeans": _("cluster")}


def fit(
    name: str,
    source: Source,
    columns: str | None,
    roles: Mapping[str, str | None],
    settings: dict[str, Any],
    results: LongResults,
) -> None:
    kind, k_setting = _MODELS[name]
    if name == "kmeans" and settings["k"] is None:
        settings["k"] = "auto"
    if settings["k"] is not None and settings.get("max_k") is not None:
        raise unused("max_k", f"-k {settings['k']}")
    family = (settings.get("family") or "").lower()
    with at_work([source.file], results) as printed:
        wanted = _KINDS.get(family, "numbers" if family or name == "kmeans" else "auto")
        data = load(source, columns, wanted, roles, over_time=name == "hmm", copy=bool(results.output))
        settings["family"] = "categorical" if data.selection.kind == "labels" else family or None
        settings[k_setting], settings["random_state"] = settings.pop("k"), settings.pop("seed")
        progress.update(_("Working"))
        model = getattr(cw, kind)(**{key: value for key, value in settings.items() if value is not None})
        with data.in_own_terms():
            model.fit(data.X, **data.extras, checkpoint=results.checkpoint)
            printed.append(_delivered(model, data, data.X, results, model.to_dict(), model.summary().steps))


def apply(
    model: Any,
    source: Source,
    results: Results,
    *,
    columns: str | None = None,
    sequence: str | None = None,
    time: str | None = None,
) -> str:
    name, roles = model.to_dict()["model"], {"sequence": sequence, "time": time}
    for role, column in roles.items():
        if column is not None and name != "hmm":
            raise unused(role, name)
    wanted: Kind = "numbers" if name == "kmeans" else _KINDS.get(model._family.name, "numbers")
    known = Known(model._names, model.n_features_in_, model._family.symbols if wanted == "labels" else None)
    data = load(
        source, columns, wanted, roles, over_time=name == "hmm", copy=bool(results.output), known=known
    )
    progress.update(_("Working"))
    with data.in_own_terms():
        return _score(name, model, data, results)


def _score(name: str, model: Any, data: Data, results: Results) -> str:
    X = data.X_as(model.columns_)
    facts: dict[str, Any] = {"model": name}
    if name == "kmeans":
        facts["inertia"] = value = -model.score(X)
        score = _("The inertia of these rows is {value}.", value=value)
    else:
        facts["log_likelihood"] = value = model.log_likelihood(X, **data.extras)
        score = _("The log-likelihood of these rows is {value}.", value=nats(value))
    counts = counted(model.predict(X, **data.extras))
    facts["counts"] = {str(label): counts[label] for label in sorted_labels(list(counts))}
    table = Table([_LABELS[name], _("rows")], list(facts["counts"].items())[:MOST_ROWS])
    return _delivered(
        model, data, X, results, facts, [Step(score, table, part_shown(len(table.rows), len(counts)))]
    )


def _delivered(
    model: Any, data: Data, X: pd.DataFrame, results: Results, facts: dict[str, Any], summary: list[Step]
) -> str:
    extras = data.extras
    if facts["model"] != "hmm":
        added = each_part(partial(_groups, portable(model)), X)
        return deliver(table_answer(model, data, X, facts, summary, added, **extras), results)
    path = model.predict(X, **extras)
    if not is_dask(X):
        from chalkwork.models.hmm.steps import stretches

        summary = [*summary, stretches(path, data.lengths, data.time_labels)]

    def states() -> dict[str, Any]:
        smoothed = model.smooth(X, **extras)
        return {"state": path} | {f"p_{name}": smoothed[:, j] for j, name in enumerate(model.states_)}

    return deliver(table_answer(model, data, X, facts, summary, states, **extras), results)


def _groups(model: Any, X: pd.DataFrame) -> dict[str, Any]:
    if not hasattr(model, "predict_proba"):
        return {"cluster": model.predict(X)}
    probabilities = model.predict_proba(X)
    return {"component": probabilities.argmax(axis=1)} | {f"p_{j}": p for j, p in enumerate(probabilities.T)}
