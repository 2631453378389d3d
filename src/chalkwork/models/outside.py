"""A model whose data may lie outside memory: its parts, its checkpoints, and the rows that it shows."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from chalkwork.engine.checkpoint import Checkpoint, digest
from chalkwork.engine.em import Run
from chalkwork.engine.parts import Parts, Rows, is_outside, length, portable, row_parts, spaced_rows, take
from chalkwork.errors import InputError
from chalkwork.io.arrays import Matrix, as_weights
from chalkwork.io.paths import as_path
from chalkwork.language import Message, _
from chalkwork.models.base import Model
from chalkwork.models.tabular import TableModel, plain_setting
from chalkwork.working.steps import Section, Step, Working

CheckpointPath = str | os.PathLike[str] | None
ROWS_SHOWN = 20_000
UNFINISHED = _("This is a checkpoint of a fit that had not finished: run the same fit again to resume it.")


class PartsModel(Model):
    def _checkpoint(
        self,
        path: CheckpointPath,
        data: Callable[[], Any],
        given: Any,
        rng: Any,
        so_far: Callable[[list[Run[Any]]], "PartsModel"],
    ) -> Checkpoint | None:
        """``data`` gives the data's checksums, and ``given`` has the settings that are arrays."""
        if path is None:
            return None
        if not isinstance(path, str | os.PathLike):
            raise InputError(_("checkpoint must be the path of a file, not “{value}”.", value=path))
        if (file := as_path(path)).exists() and not file.is_file():
            raise InputError(_("checkpoint must be the path of a file, not “{value}”.", value=path))
        identity = {"data": digest(data()), "settings": digest(type(self).__name__, self._settings(), given)}
        return Checkpoint(path, identity, rng, lambda runs: so_far(runs)._file())

    def _settings(self) -> dict[str, Any]:
        return {
            name: plain_setting(value)
            for name, value in (self.get_params(deep=False) | {"init": None}).items()
        }

    def _in_memory(self, X: Any, data: dict[str, Any]) -> tuple[Any, dict[str, Any], Message | None]:
        """The rows to show and what goes beside them; and if they are not all, a sentence that says so."""
        if not is_outside(X):
            return X, data, None
        rows = spaced_rows(row_parts(X, data.get("y"), data.get("sample_weight")), ROWS_SHOWN)
        note = _(
            "The data stays where it is. The pictures and calculations here use {count} rows from all "
            "through it, and count those alone.",
            count=length(rows.X),
        )
        beside = {"y": rows.y, "sample_weight": rows.weights}
        return rows.X, {name: beside.get(name, value) for name, value in data.items()}, note

    def _shown(self, show: Callable[..., Working], X: Any, lang: str | None, data: dict[str, Any]) -> Working:
        self._check_fitted()
        X, data, note = self._in_memory(X, data)
        working = show(X, lang, **data)
        if note and isinstance(first := working.steps[0], Section):
            working.steps[0] = replace(first, steps=[Step(note), *first.steps])
        return working

    def explain(self, X: Any = None, lang: str | None = None, **data: Any) -> Working:
        return self._shown(super().explain, X, lang, data)

    def report(self, X: Any, lang: str | None = None, *, time: Any = None, **data: Any) -> Working:
        return self._shown(super().report, X, lang, {**data, "time": time})


class LargeModel(PartsModel, TableModel):
    """Mixtures, HMMs and k-means, which read each part as a matrix."""

    def _training_rows(self, parts: Parts[Rows], y: Any, labels: bool = False) -> tuple[Parts[Rows], Matrix]:
        """The parts with each ``X`` as cells, and a matrix that has their columns."""
        if parts.in_memory:
            matrix = parts.first(lambda rows: self._training_matrix(rows.X, y, labels=labels))
            return parts.map(lambda rows: Rows(matrix.cells, *rows[1:])), matrix
        matrix = self._training_matrix(parts.first(lambda rows: take(rows.X, slice(1))), y, labels=labels)
        reader = portable(self)
        reader._set_columns(len(matrix.columns), matrix.names)
        return parts.map(lambda rows: rows._replace(X=reader._matrix(rows.X, labels=labels).cells)), matrix

    def _sum(self, parts: Parts[Rows], function: Callable[[Any, Rows, bool], Any]) -> Any:
        """``function(model, rows, whether those are all the rows)``, added up over the parts."""
        self._check_fitted()
        model, alone = self if parts.in_memory else portable(self), parts.in_memory
        return parts.sum(lambda rows: function(model, rows, alone))


def refuse_no_weight(total: float) -> None:
    if total == 0:
        raise InputError(_("Every weight is zero: at least one row must count."))


def part_weights(weights: Any, n_rows: int, alone: bool) -> np.ndarray | None:
    """Checked. In one part of several, they may all be 0."""
    if alone or weights is None or np.any(np.asarray(weights) != 0):
        return as_weights(weights, n_rows)
    return np.zeros(n_rows)
