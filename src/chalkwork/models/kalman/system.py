"""The model's matrices, as typed and as checked, and the rows that it is run on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_count, as_lengths, as_matrix, as_numbers, default_names
from chalkwork.language import _

MOST_STATES = 500  # and sensors, and inputs
MOST_MAGNITUDE = 1e100
STEPPING = ("transition", "observation", "transition_cov", "observation_cov", "control")
MATRICES = (*STEPPING, "initial_mean", "initial_cov")
# On the scale of correlations: what typing or rounding may leave, and what counts as no variance.
_FORGIVEN, _NEGLIGIBLE = 1e-8, 1e-14


@dataclass(frozen=True, eq=False)
class System:
    """Each matrix has a first axis for time, with one entry if it is constant. The mean is a column."""

    transition: np.ndarray
    observation: np.ndarray
    transition_cov: np.ndarray
    observation_cov: np.ndarray
    control: np.ndarray
    initial_mean: np.ndarray
    initial_cov: np.ndarray  # its finite part
    unknown: np.ndarray  # a row for each direction in which the start is diffuse
    input_names: list[str] | None = None  # of the frame that it was fitted on

    @property
    def n_states(self) -> int:
        return self.transition.shape[1]

    @property
    def n_sensors(self) -> int:
        return self.observation.shape[1]

    @property
    def work(self) -> int:
        """Roughly, the multiplications that one row costs."""
        n = self.n_states + 4
        return n * n * (n + self.n_sensors)

    @property
    def diffuse(self) -> bool:
        return len(self.unknown) > 0

    @cached_property
    def correlated(self) -> bool:
        noise = self.observation_cov
        return noise.size > 1 and bool(np.count_nonzero(noise) > np.count_nonzero(noise.diagonal(0, 1, 2)))

    @property
    def single(self) -> bool | None:
        """True for one state and one sensor, else None. As the types differ, that case compiles apart."""
        return self.observation.shape[1:] == (1, 1) or None

    @cached_property
    def wide(self) -> np.ndarray:
        """The directions of the start that the filter keeps apart, as rows."""
        return self.unknown if self.diffuse else factor(self.initial_cov[0]).T

    def at(self, name: str, rows: Any) -> np.ndarray:
        """A matrix at one row, or at several. A constant one stays single."""
        matrices = getattr(self, name)
        return matrices[rows if len(matrices) > 1 else 0]

    def between(self, first: int, stop: int) -> "System":
        """The model for these rows alone."""
        varying = {name: getattr(self, name) for name in STEPPING if len(getattr(self, name)) > 1}
        return replace(self, **{name: matrices[first:stop] for name, matrices in varying.items()})

    def shown(self, name: str) -> np.ndarray:
        """A matrix in the shape that users give it."""
        matrices = getattr(self, name)
        if name == "initial_cov":
            return matrices[0] + np.diag(np.where(self.unknown.any(axis=0), np.inf, 0.0))
        return matrices[0, :, 0] if name == "initial_mean" else matrices if len(matrices) > 1 else matrices[0]

    def check_covers(self, n_rows: int) -> None:
        for name in STEPPING:
            if 1 < (count := len(getattr(self, name))) < n_rows:
                raise InputError(
                    _(
                        "{name} has matrices for {count} steps, and {rows} are needed: one for each row, "
                        "the first and any forecast included.",
                        name=name,
                        count=count,
                        rows=n_rows,
                    )
                )


def _correlations(cov: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sds = np.sqrt(np.maximum(cov.diagonal(0, -2, -1), 0.0))
    units = np.where(sds > 0, sds, 1.0)
    return cov / units[..., None] / units[..., None, :], sds


def factor(cov: np.ndarray) -> np.ndarray:
    """G with G Gᵀ = ``cov``, and for one matrix no more columns than its rank. Units play no part."""
    correlations, sds = _correlations(cov)
    if cov.ndim == 2 and np.count_nonzero(cov) == np.count_nonzero(sds):
        return np.diag(sds)[:, sds > 0]
    values, vectors = np.linalg.eigh(correlations)
    kept = values > _NEGLIGIBLE * values[..., -1:]
    root = sds[..., None] * vectors * np.sqrt(values * kept)[..., None, :]
    return root[:, kept] if cov.ndim == 2 else root


def whitener(cov: np.ndarray) -> np.ndarray:
    """W with Wᵀ ``cov`` W = I, so that W Wᵀ inverts ``cov`` as far as its rank allows."""
    if cov.size == 1:
        return cov**-0.5 if cov.item() > 0 else np.empty((1, 0))
    correlations, sds = _correlations(cov)
    root = factor(correlations * np.outer(sds > 0, sds > 0))
    return root / (root * root).sum(axis=0) / np.where(sds > 0, sds, 1.0)[:, None]


def conditioning(cov: np.ndarray) -> float:
    """The least eigenvalue of the correlations: 1 if there are none, and 0 if ``cov`` is singular."""
    return float(np.linalg.eigvalsh(_correlations(cov)[0]).min())


def _misshapen(name: str, shape: tuple[int, ...], rows: int | str, columns: int | str) -> InputError:
    slots = {"name": name, "shape": shape, "rows": rows, "columns": columns}
    return InputError(_("{name} has the shape {shape}, and this model needs {rows} × {columns}.", **slots))


def _shaped(array: np.ndarray, name: str, rows: int | None, columns: int | None) -> np.ndarray:
    """With an axis for time. A flat list is a row or a column, whichever alone can fit."""
    typed = array.shape
    if array.ndim < 2:
        array = array.reshape((1, -1) if rows == 1 or (rows is None and columns != 1) else (-1, 1))
    array = array[None] if array.ndim == 2 else array
    fits = (
        array.ndim == 3
        and array.size
        and rows in (None, array.shape[1])
        and columns in (None, array.shape[2])
    )
    if not fits or (len(array) > 1 and name not in STEPPING):
        raise _misshapen(name, typed, rows or "m", columns or "k")
    as_count(max(array.shape[1:]), f"{name}.shape", most=MOST_STATES)
    return array


def _covariance(array: np.ndarray, name: str, size: int) -> np.ndarray:
    """One number is that variance for each, and a flat list is the diagonal."""
    if array.ndim == 0 or array.shape == (size,):
        array = np.eye(size) * array
    cov = _shaped(array, name, size, size)
    if (least := cov.diagonal(0, 1, 2).min()) < 0:
        raise InputError(_("{name} has a negative variance, {value}.", name=name, value=least))
    if size == 1:
        return cov
    correlations, sds = _correlations(cov)
    if np.abs(correlations - correlations.swapaxes(1, 2)).max() > _FORGIVEN:
        raise InputError(_("{name} is not symmetric, so it is not a covariance matrix.", name=name))
    if cov[sds == 0].any() or conditioning(cov) < -_FORGIVEN:
        raise InputError(
            _(
                "{name} gives some mix of its variables a negative variance: its covariances are too "
                "large for its variances. If it was rounded, give more digits.",
                name=name,
            )
        )
    return np.ascontiguousarray(cov + cov.swapaxes(1, 2)) / 2


def as_stepping(name: str, value: Any, n: int, m: int | None) -> np.ndarray:
    """One of the matrices that act at every step, for ``n`` states and ``m`` sensors."""
    if name == "control" and value is None:
        return np.empty((1, n, 0))
    array = as_numbers(value, name)
    if name.endswith("_cov"):
        return _covariance(array, name, m if m and name == "observation_cov" else n)
    if name == "control":
        return _shaped(array * np.eye(n) if array.ndim == 0 else array, name, n, None)
    return _shaped(array, name, n if name == "transition" else m, n)


def as_state(value: Any, name: str, n: int) -> np.ndarray:
    array = as_numbers(value, name)
    return _shaped(np.full(n, array) if array.ndim == 0 else array, name, n, 1)


def _start(value: Any, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The finite part of ``initial_cov``, and the directions in which it is infinite."""
    cells = np.array(np.inf if value is None else value, dtype=object)
    if cells.ndim == 0 or cells.shape == (n,):
        cells = np.where(np.eye(n, dtype=bool), cells, 0)
    unknown = np.zeros(n, dtype=bool)
    if cells.shape == (n, n):
        unknown = cells.diagonal() == np.inf
        cells[unknown, unknown] = 0
    return _covariance(as_numbers(cells, "initial_cov"), "initial_cov", n), np.eye(n)[unknown]


def as_system(given: dict[str, Any]) -> System:
    transition = as_numbers(given["transition"], "transition")
    n, m = (transition.shape or (1,))[-1], None
    matrices: dict[str, Any] = {}
    for name in STEPPING:
        matrices[name] = as_stepping(name, given[name], n, m)
        m = matrices[name].shape[1] if name == "observation" else m
    mean = as_state(0 if given["initial_mean"] is None else given["initial_mean"], "initial_mean", n)
    cov, unknown = _start(given["initial_cov"], n)
    return System(**matrices, initial_mean=mean, initial_cov=cov, unknown=unknown)


class Series(NamedTuple):
    """Sequences end to end. ``y`` may be the caller's own array."""

    y: np.ndarray  # (rows, sensors), NaN where missing
    inputs: np.ndarray  # (rows, inputs)
    bounds: np.ndarray  # where each sequence begins, and the last ends
    names: list[str] | None = None

    @property
    def columns(self) -> list[str]:
        return self.names or [name.replace("x", "y") for name in default_names(self.y.shape[1])]

    def between(self, first: int, stop: int) -> "Series":
        """These rows, as one sequence."""
        return Series(self.y[first:stop], self.inputs[first:stop], np.array([0, stop - first]), self.names)

    def head(self, count: int) -> "Series":
        """A copy of the first rows of the first sequence."""
        rows = self.between(0, min(count, self.bounds[1]))
        return rows._replace(y=rows.y.copy())


def as_cells(given: Any, names: list[str] | None, name: str) -> np.ndarray:
    """A number, a row or a table. A frame, a dict and a pandas row are read by their ``names``."""
    if isinstance(given, float) or (type(given) is np.ndarray and given.dtype == float):
        return np.asarray(given)
    if hasattr(given, "iloc") and given.ndim == 1 and names and set(names) & set(given.index):
        given = given.to_frame().T
    elif isinstance(given, Mapping) and names and set(names) <= set(given):
        given = [given[key] for key in names]
    return as_matrix(given if hasattr(given, "__len__") else [given], names, name=name).cells


def as_inputs(inputs: Any, system: System, n_rows: int, name: str = "inputs", unused: Any = ()) -> np.ndarray:
    """A row for each step. One number, or one row, stands for every step. ``unused`` rows may be empty."""
    k = system.control.shape[2]
    if inputs is None and not k:
        return np.empty((n_rows, 0))
    if not k:
        raise InputError(_("{name} was given, but the model has no control matrix to apply it.", name=name))
    if inputs is None:
        raise InputError(_("The model has a control matrix, so it needs {name}: pass 0 for none.", name=name))
    cells = as_cells(inputs, system.input_names, name)
    if np.isscalar(inputs) or cells.shape in ((), (k,), (k, 1), (1, k)):
        array = np.full((n_rows, k), cells.ravel(), float)
    elif cells.shape == (n_rows, k) or (k, cells.shape) == (1, (n_rows,)):
        array = np.array(cells, float, order="C").reshape(n_rows, k)
    else:
        raise _misshapen(name, cells.shape, n_rows, k)
    if not np.isfinite(array).all():
        array[list(unused)] = 0.0
        if len(rows := np.flatnonzero(~np.isfinite(array).all(axis=1))):
            raise InputError(
                _(
                    "Row {row} of {name} is missing or infinite: an input must be known.",
                    row=int(rows[0]) + 1,
                    name=name,
                )
            )
    return array


def as_series(system: System, y: Any, inputs: Any, lengths: Any, wanted: list[str] | None = None) -> Series:
    matrix = as_matrix(y, wanted, name="y")
    cells = np.require(matrix.cells, float, ["C", "W", "E"])
    if cells.shape[1] != system.n_sensors:
        raise InputError(
            _(
                "The model reads {count} at each step, but the rows of y hold {given}: give a row for "
                "each step and a column for each sensor.",
                count=system.n_sensors,
                given=cells.shape[1],
            )
        )
    system.check_covers(len(cells))
    bounds = np.concatenate([[0], as_lengths(lengths, len(cells), name="y").cumsum()])
    series = Series(cells, as_inputs(inputs, system, len(cells), unused=bounds[:-1]), bounds, matrix.names)
    check_readings(series)
    return series


def check_readings(series: Series, rows_before: int = 0) -> None:
    y = series.y
    if np.fmax.reduce(y, None) > MOST_MAGNITUDE or np.fmin.reduce(y, None) < -MOST_MAGNITUDE:
        row, column = np.argwhere(np.abs(y) > MOST_MAGNITUDE)[0]
        raise LimitError(
            _(
                "Row {row} of column “{column}” is {value}, and readings must lie within ±1e100: leave a "
                "missing one empty.",
                row=rows_before + int(row) + 1,
                column=series.columns[column],
                value=str(y[row, column]),
            )
        )
