"""What `fit` and `apply` do."""

import json
import os
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data, listed, load
from chalkwork.cli.options import Results, Source
from chalkwork.distributions.families.tables import MOST_ROWS, part_shown
from chalkwork.engine import progress
from chalkwork.engine.kernel import on_first_compile
from chalkwork.errors import FitWarning, InputError
from chalkwork.io.arrays import as_choice
from chalkwork.io.write_table import check_output_name, write_table
from chalkwork.language import _
from chalkwork.working.steps import Section, Step, Table, Working

# Each model's class, what it calls k, and the options that it has no use for.
_MODELS = {
    "mixture": ("Mixture", "n_components", ("sequence", "target")),
    "hmm": ("HMM", "n_states", ("weights",)),
    "kmeans": ("KMeans", "n_clusters", ("sequence", "target", "family", "covariance", "max_k")),
}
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
    _check_paths([source.file], results)
    family = settings["family"] = settings["family"] and settings["family"].lower()
    with _showing_progress():
        wanted: Any = (
            "labels" if family == "categorical" else "numbers" if family or name == "kmeans" else "auto"
        )
        data = load(source, listed(columns), wanted, roles, over_time=name == "hmm")
        if data.selection.kind == "labels":
            settings["family"] = "categorical"
        settings[k_setting] = settings.pop("k")
        progress.update(_("Working"))
        model = getattr(cw, kind)(**{key: value for key, value in settings.items() if value is not None})
        model.fit(data.X, **data.extras)
        if results.save:
            model.save(results.save)
        text = _finish(model, data, data.X, results, model.to_dict(), model.summary().steps)
    print(text)


def apply(path: Path, source: Source, columns: str | None, sequence: str | None, results: Results) -> None:
    _check_paths([path, source.file], results)
    with _showing_progress():
        model = cw.load(path)
        name = model.to_dict()["model"]
        _refuse_unused(name, {"sequence": sequence})
        wanted: Any = (
            "labels" if getattr(model, "family", None) and model._family.name == "categorical" else "numbers"
        )
        data = load(
            source,
            listed(columns) or model._names or [],
            wanted,
            {"sequence": sequence},
            over_time=name == "hmm",
        )
        if len(data.selection.features) != model.n_features_in_:
            raise InputError(
                _(
                    "The model takes {count} columns ({columns}): name them with --columns.",
                    count=model.n_features_in_,
                    columns=model.columns_,
                )
            )
        X = data.X.set_axis(model.columns_, axis=1)
        progress.update(_("Working"))
        facts = {"model": name}
        if name == "kmeans":
            facts["inertia"] = value = -model.score(X)
            score = _("The inertia of these rows is {value}.", value=value)
        else:
            from chalkwork.models.latent.steps import nats

            facts["log_likelihood"] = value = model.log_likelihood(X, **data.extras)
            score = _("The log-likelihood of these rows is {value}.", value=nats(value))
        labels = model.predict(X, **data.extras)
        counts = pd.Series(labels).value_counts(sort=False)
        facts["counts"] = {
            str(label): int(counts[label])
            for label in sorted(counts.index, key=lambda x: (isinstance(x, str), x))
        }
        table = Table([_LABELS[name], _("rows")], list(facts["counts"].items())[:MOST_ROWS])
        text = _finish(
            model, data, X, results, facts, [Step(score, table, part_shown(len(table.rows), len(counts)))]
        )
    print(text)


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


def _check_paths(inputs: list[Path | None], results: Results) -> None:
    """Before any work: every output can be written, and none is an input or another output."""
    outputs = [path.expanduser() for path in (results.output, results.report, results.save) if path]
    if results.output:
        check_output_name(results.output)
    for path in outputs:
        folder = path.resolve().parent
        if path.is_dir() or not (
            path.is_char_device() or path.is_fifo() or (folder.is_dir() and os.access(folder, os.W_OK))
        ):
            raise InputError(
                _("Cannot write {path}: name a file in a folder that exists and is writable.", path=path)
            )
    for first, second in combinations([*(path.expanduser() for path in inputs if path), *outputs], 2):
        if second in outputs and (
            first.resolve() == second.resolve()
            or (first.exists() and second.exists() and first.samefile(second))
        ):
            raise InputError(
                _(
                    "Writing {path} would overwrite another file of this command: choose another name.",
                    path=second,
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


def _finish(
    model: Any, data: Data, X: pd.DataFrame, results: Results, facts: dict[str, Any], summary: list[Step]
) -> str:
    """Write the files that were asked for, and return what to print."""
    extras, about = data.extras, data.describe()
    steps = [*about, *summary]
    if isinstance(model, cw.HMM) and not results.json:
        from chalkwork.models.hmm.steps import stretches

        steps.append(stretches(model.predict(X, **extras), data.lengths, data.time))
    if results.output:
        write_table(_labelled(model, data, X), results.output)
    if results.report:
        page = model.report(X, time=data.time, **extras)
        page.steps[0].steps[:0] = [*data.credit(), *about]
        page.save(results.report)
    if written := [path for path in (results.output, results.report, results.save) if path]:
        steps.append(Step(_("Wrote {paths}.", paths=written)))
    working = model.explain(X, **extras) if results.explain else None
    if results.json:
        read = {"n_rows": len(X), "columns": data.selection.features, "time": data.selection.time}
        left_out = {column: str(why) for column, why in data.selection.left_out.items()}
        return json.dumps(
            {**facts, **read, "left_out": left_out, **({"working": str(working)} if working else {})},
            allow_nan=False,
        )
    sections: list[Step | Section] = [*steps, *(working.steps if working else [])]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    return Working(model._title(), sections, numbered=False).text(width)


def _labelled(model: Any, data: Data, X: pd.DataFrame) -> pd.DataFrame:
    """The table in the file's order, with each row's label and the probability of each."""
    extras = data.extras
    if isinstance(model, cw.HMM):
        added = {"state": model.predict(X, **extras)}
        added |= {f"p_{name}": p for name, p in zip(model.states_, model.smooth(X, **extras).T, strict=True)}
    elif isinstance(model, cw.Mixture):
        probabilities = model.predict_proba(X)
        added = {"component": probabilities.argmax(axis=1)} | {
            f"p_{j}": p for j, p in enumerate(probabilities.T)
        }
    else:
        added = {"cluster": model.predict(X)}
    prefix = ""
    while any(prefix + name in data.frame.columns for name in added):
        prefix += "fitted_"
    new = pd.DataFrame(
        {prefix + name: np.asarray(values) for name, values in added.items()}, index=data.frame.index
    )
    return pd.concat([data.frame, new], axis=1).sort_index()
