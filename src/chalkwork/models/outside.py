"""A model whose data may lie outside memory: its checkpoints, and the rows that its working shows."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from chalkwork.engine.checkpoint import Checkpoint, digest
from chalkwork.engine.em import Run
from chalkwork.engine.parts import is_outside, row_parts, spaced_rows
from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.models.base import Model
from chalkwork.models.tabular import plain_setting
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
        if (file := Path(os.path.expanduser(path))).exists() and not file.is_file():  # noqa: PTH111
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
            count=len(rows.X),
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
