"""What `fit` and `apply` do."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data, load
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import check_paths, deliver, printing_to
from chalkwork.distributions.families.tables import MOST_ROWS, part_shown
from chalkwork.engine import progress
from chalkwork.engine.kernel import on_first_compile
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_choice
from chalkwork.io.tables.columns import Kind
from chalkwork.language import _
from chalkwork.working.steps import Step, Table

# Each model's class, what it calls k, and the options that it has no use for.
_MODELS = {
    "mixture": ("Mixture", "n_components", ("sequence", "target", "time")),
    "hmm": ("HMM", "n_states", ("weights",)),
    "kmeans": ("KMeans", "n_clusters", ("sequence", "target", "time", "family", "covariance", "max_k")),
}
_KINDS: dict[str, Kind] = {"categorical": "labels", "bernoulli": "flags"}
_LABELS = {"mixture": _("component"), "hmm": _("state"), "kmeans": _("cluster")}


def fit(
    name: str,
    source: Source,
    columns: str | None,
    roles: Mapping[str, str | None],
    settings: dict[str, Any],
    results: Results,
) -> None:
    name = as_choice(name.lower().replace("-", ""), "MODEL", list(_MODELS))
    kind, k_setting, _unused = _MODELS[name]
    _refuse_unused(name, {**roles, **settings})
    if name == "kmeans" and settings["k"] is None:
        raise InputError(_("k-means needs -k. To have k chosen for you, fit a mixture."))
    check_paths([source.file], results)
    family = settings["family"] = settings["family"] and settings["family"].lower()
    with _showing_progress():
        wanted = _KINDS.get(family, "numbers" if family or name == "kmeans" else "auto")
        data = load(source, columns, wanted, roles, over_time=name == "hmm", copy=bool(results.output))
        if data.selection.kind == "labels":
            settings["family"] = "categorical"
        settings[k_setting] = settings.pop("k")
        progress.update(_("Working"))
        model = getattr(cw, kind)(**{key: value for key, value in settings.items() if value is not None})
        with data.in_own_terms():
            model.fit(data.X, **data.extras)
            if results.save:
                model.save(results.save)
            text = deliver(model, data, data.X, results, model.to_dict(), model.summary().steps)
    print(text, file=printing_to(results))


def apply(
    path: Path, source: Source, columns: str | None, roles: Mapping[str, str | None], results: Results
) -> None:
    check_paths([path, source.file], results)
    with _showing_progress():
        model = cw.load(path)
        name = model.to_dict()["model"]
        _refuse_unused(name, roles)
        wanted: Kind = "numbers" if name == "kmeans" else _KINDS.get(model._family.name, "numbers")
        data = load(
            source, columns, wanted, roles, over_time=name == "hmm", copy=bool(results.output), model=model
        )
        if len(data.selection.features) != model.n_features_in_:
            raise InputError(
                _(
                    "The model takes {count} columns ({columns}): name them with --columns.",
                    count=model.n_features_in_,
                    columns=model.columns_,
                )
            )
        progress.update(_("Working"))
        with data.in_own_terms():
            text = _score(name, model, data, results)
    print(text, file=printing_to(results))


def _score(name: str, model: Any, data: Data, results: Results) -> str:
    X = data.X.set_axis(model.columns_, axis=1)
    facts: dict[str, Any] = {"model": name}
    if name == "kmeans":
        facts["inertia"] = value = -model.score(X)
        score = _("The inertia of these rows is {value}.", value=value)
    else:
        from chalkwork.models.latent.steps import nats

        facts["log_likelihood"] = value = model.log_likelihood(X, **data.extras)
        score = _("The log-likelihood of these rows is {value}.", value=nats(value))
    counts = pd.Series(model.predict(X, **data.extras)).value_counts(sort=False)
    facts["counts"] = {
        str(label): int(counts[label])
        for label in sorted(counts.index, key=lambda x: (isinstance(x, str), x))
    }
    table = Table([_LABELS[name], _("rows")], list(facts["counts"].items())[:MOST_ROWS])
    return deliver(
        model, data, X, results, facts, [Step(score, table, part_shown(len(table.rows), len(counts)))]
    )


def _refuse_unused(name: str, given: Mapping[str, Any]) -> None:
    for option in _MODELS[name][2]:
        if given.get(option) is not None:
            raise InputError(
                _(
                    "--{option} does not apply to {model}: leave it out.",
                    option=option.replace("_", "-"),
                    model=name,
                )
            )


@contextmanager
def _showing_progress() -> Iterator[None]:
    on_first_compile(
        lambda: print(
            _("Compiling for this computer. This takes a few seconds, and only once."), file=sys.stderr
        )
    )
    with progress.stage(_("Reading the table")), warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # The summary has them.
        yield
