"""What a command prints and writes."""

import json
import os
import shutil
import sys
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.data import Data
from chalkwork.cli.options import Results
from chalkwork.errors import InputError
from chalkwork.io.tables.writing import PARQUET, check_output_name, write_table
from chalkwork.language import _
from chalkwork.working.steps import Section, Step, Working, check_name


def check_paths(inputs: list[Path | None], results: Results) -> None:
    """Before any work: every output can be written, and none is an input or another output."""
    outputs = _outputs(results)
    for path in outputs:
        try:
            with suppress(FileNotFoundError):
                path.stat()  # Names a loop of links, or a name that is too long.
            folder = path.resolve().parent
            writable = (
                path.is_char_device() or path.is_fifo() or (folder.is_dir() and os.access(folder, os.W_OK))
            )
        except OSError as error:
            raise InputError(_("Cannot write {path}: {reason}.", path=path, reason=error.strerror)) from error
        if path.is_dir() or not writable:
            raise InputError(
                _("Cannot write {path}: name a file in a folder that exists and is writable.", path=path)
            )
        if results.json and _is_standard_output(path):
            raise InputError(_("--json needs standard output to itself: write {path} to a file.", path=path))
    for first, second in combinations([*(_expanded(path) for path in inputs if path), *outputs], 2):
        if second in outputs and _same_file(first, second):
            raise InputError(
                _(
                    "Writing {path} would overwrite another file of this command: choose another name.",
                    path=second,
                )
            )
    if results.output:
        check_output_name(results.output)
    if results.report:
        check_name(results.report)


def _outputs(results: Results) -> list[Path]:
    return [_expanded(path) for path in (results.output, results.report, results.save) if path]


def _expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own refuses "~$book.xlsx")


def _same_file(first: Path, second: Path) -> bool:
    with suppress(OSError):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _is_standard_output(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1)) and not path.samefile(os.devnull)
    return False


def printing_to(results: Results) -> TextIO:
    """Standard output, unless a table or a page is going there."""
    return sys.stderr if any(map(_is_standard_output, _outputs(results))) else sys.stdout


def deliver(
    model: Any, data: Data, X: pd.DataFrame, results: Results, facts: dict[str, Any], summary: list[Step]
) -> str:
    """Write the files that were asked for, and return what to print."""
    extras, about = data.extras, data.describe()
    steps = [*about, *summary]
    if isinstance(model, cw.HMM) and not results.json:
        from chalkwork.models.hmm.steps import stretches

        steps.append(stretches(model.predict(X, **extras), data.lengths, data.time_labels))
    if results.output:
        table = _labelled(model, data, X, typed=results.output.suffix.lower() in PARQUET)
        write_table(table, results.output, copied=True)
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


def _labelled(model: Any, data: Data, X: pd.DataFrame, *, typed: bool) -> pd.DataFrame:
    """The table in the file's order, with each row's label and the probability of each."""
    extras, table = data.extras, data.copy
    assert table is not None
    if typed:
        table = _with_types(table, data.frame.sort_index())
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
    while any(prefix + name in table.columns for name in added):
        prefix += "fitted_"
    new = pd.DataFrame(
        {prefix + name: np.asarray(values) for name, values in added.items()}, index=data.frame.index
    )
    return pd.concat([table, new.sort_index()], axis=1)


def _with_types(table: pd.DataFrame, read: pd.DataFrame) -> pd.DataFrame:
    """Text becomes numbers, dates or truth values wherever those would be spelled just as it is."""
    columns = []
    for name, written in table.items():
        if written.dtype == object and name in read:
            values = read[name].convert_dtypes()
            spellings = (
                form.astype(str).str.lower().where(form.notna(), "") for form in (values, read[name])
            )
            if any((spelled == written.fillna("").astype(str).str.lower()).all() for spelled in spellings):
                written = values if values.dtype.kind in "iufbM" else written
        columns.append(written)
    return pd.concat(columns, axis=1)
