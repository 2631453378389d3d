"""What a command prints and writes."""

import json
import os
import shutil
import sys
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data
from chalkwork.cli.options import Results
from chalkwork.errors import InputError
from chalkwork.io.tables.writing import check_output_name, write_table
from chalkwork.language import _
from chalkwork.working.steps import Section, Step, Working


def check_paths(inputs: list[Path | None], results: Results) -> None:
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


def deliver(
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
