"""A model file from which an EM fit can be resumed.

Beside the best model so far it holds a journal: where each run stood after each of its climbs. A resumed fit
goes through its whole search again from the same random state, and looks each climb up before making it. So
races, leaps and the choice of k come out as they would have, and know nothing of checkpoints.
"""

import hashlib
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, cast

import numpy as np

from chalkwork.engine.em import P, Problem, Run
from chalkwork.engine.leaps import Anderson, Leaping
from chalkwork.errors import InputError
from chalkwork.io import model_file
from chalkwork.io.model_file import Contents
from chalkwork.io.paths import as_path
from chalkwork.language import _

_WORK_PER_WRITE = 20  # so writing takes about a twentieth of the time
_MOST_NUMBERS = 2**27  # Past this the oldest climbs are forgotten, and would be made again.


def digest(*values: Any) -> str:
    """Of whatever JSON can hold, and arrays."""
    return hashlib.sha256(json.dumps(values, default=_listed, sort_keys=True).encode()).hexdigest()[:32]


def _listed(array: Any) -> Any:
    return array.tolist()


class Checkpoint:
    """``identity`` has digests of the ``data`` and the ``settings``; ``best`` gives a model of the runs."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        identity: dict[str, str],
        rng: np.random.Generator,
        best: Callable[[list[Run[Any]]], Contents],
    ) -> None:
        self.path, self._best, self._due = path, best, 0.0
        self._runs: list[Run[Any]] = []
        self.journal: dict[str, np.ndarray] = {}
        file = as_path(path)
        if file.is_file() and file.stat().st_size:
            self._resume(model_file.read(path), identity, rng)
        self._header = {**identity, "rng": json.loads(json.dumps(rng.bit_generator.state, default=_listed))}

    def _resume(self, contents: Contents, identity: dict[str, str], rng: np.random.Generator) -> None:
        if not isinstance(saved := contents.header.get("checkpoint"), dict):
            problem = _("{path} holds a model, and is not a checkpoint", path=self.path)
        elif saved.get("data") != identity["data"]:
            problem = _("{path} is a checkpoint of other data, or of data cut differently", path=self.path)
        elif saved.get("settings") != identity["settings"]:
            problem = _("{path} is a checkpoint of a fit with other settings", path=self.path)
        else:
            try:
                rng.bit_generator.state = saved["rng"]
                numbers = np.split(
                    contents.arrays["journal"], np.cumsum([*saved["climbs"].values()], dtype=int)
                )
                self.journal = dict(zip(saved["climbs"], numbers, strict=False))
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                raise model_file.damaged(self.path) from error
            return
        raise InputError(_("{problem}: give another path, or delete that file.", problem=problem))

    def run(self, problem: Problem[P], start: P, max_iter: int, tol: float) -> Run[P]:
        self._runs.append(run := _JournalledRun(problem, start, max_iter, tol, self))
        return run

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, finished: Contents | None = None) -> None:
        header, arrays = finished or self._best([run for run in self._runs if run.objective > -math.inf])
        began = time.monotonic()
        while sum(map(len, self.journal.values())) > _MOST_NUMBERS:
            del self.journal[next(iter(self.journal))]
        state = {**self._header, "climbs": {name: len(numbers) for name, numbers in self.journal.items()}}
        journal = np.concatenate([[], *self.journal.values()])
        model_file.write(self.path, Contents({**header, "checkpoint": state}, {**arrays, "journal": journal}))
        self._due = time.monotonic() + _WORK_PER_WRITE * (time.monotonic() - began)


class _JournalledRun(Run[P]):
    """Where it stands depends only on its start and how far it has climbed, so those name its entries."""

    def __init__(self, problem: Problem[P], start: P, max_iter: int, tol: float, file: Checkpoint) -> None:
        self.problem, self.max_iter, self.tol, self.start, self.history = problem, max_iter, tol, start, []
        self._file, self._name = file, hashlib.sha256(_flat(start).data).hexdigest()[:32]
        if not self._recall(0):
            super().__init__(problem, start, max_iter, tol)
            self._measured = start  # the parameters that the statistics are of
            self._note(0)

    @cached_property
    def statistics(self) -> Any:
        """Not kept in the file: few runs need them again, and one pass gives them."""
        return self.problem.expect(self._measured)[1]

    def climb(self, until: float = math.inf) -> Run[P]:
        self._recall(until)
        while self.can_climb(until):
            before = self.statistics
            super().climb(self.iterations + 1)
            if self.statistics is not before:
                self._measured = self.parameters
            if self._file.is_due or not self.can_climb(until):
                self._note(until)
            if self._file.is_due:
                self._file.write()
        return self

    def _note(self, until: float) -> None:
        leaps = self._leaps if self.can_climb() else None
        self._file.journal[f"{self._name} {until}"] = _flat(
            (
                (self.history, self.converged, self.gain_to_come),
                [self.previous, self.parameters, self._measured],
                [(leaps.damping, leaps.trail, leaps.moves)] if leaps else [],
            )
        )

    def _recall(self, until: float) -> bool:
        if (numbers := self._file.journal.get(f"{self._name} {until}")) is None:
            return False
        start, problem = self.start, cast(Leaping[P], self.problem)
        move = problem.position(start) if isinstance(problem, Leaping) else None
        like = ([0.0], False, 0.0), [start], [(0.0, [start], [move])]
        standing, parameters, leaps = _rebuilt(iter(numbers.tolist()), like)
        if len(standing[0]) > len(self.history):
            self.history, self.converged, self.gain_to_come = standing
            self.previous, self.parameters, self._measured = parameters
            vars(self).pop("statistics", None)
            self._leaps = Anderson(problem) if leaps else None
            if self._leaps:
                self._leaps.damping, self._leaps.trail, self._leaps.moves = leaps[0]
                self._leaps.points = [problem.position(step) for step in self._leaps.trail]
        return True


def _flat(value: Any) -> np.ndarray:
    """Nested lists and tuples of arrays and numbers as one vector."""
    if isinstance(value, tuple | list):
        return np.concatenate([[len(value)], *map(_flat, value)], dtype=float)
    return np.ravel(value)


def _rebuilt(numbers: Iterator[float], like: Any) -> Any:
    """Undo `_flat`. Shapes come from ``like`` and never from the file, since kernels trust them."""
    if isinstance(like, np.ndarray):
        return np.fromiter(numbers, float, like.size).reshape(like.shape)
    if not isinstance(like, tuple | list):
        return type(like)(next(numbers))
    count = int(next(numbers))
    if isinstance(like, list):
        return [_rebuilt(numbers, like[0]) for _item in range(count)]
    # Only a tuple of whole numbers may vary in length.
    kinds = [0] * count if all(type(item) is int for item in like) else like
    return getattr(like, "_make", tuple)(_rebuilt(numbers, kind) for kind in kinds)
