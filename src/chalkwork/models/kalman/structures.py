"""The ready-made models: their matrices, their few variances, and the names of their parts."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_choice, as_count, as_numbers
from chalkwork.language import Message, _
from chalkwork.models.kalman.pieces import Noise
from chalkwork.models.kalman.system import MOST_STATES

KINDS = ("level", "trend", "velocity")
# A longer period is a few harmonics by default, since the cost grows as the cube of the number of states.
_MOST_SEASONS, _HARMONICS = 60, 6
WORDS = {
    "level": _("level"),
    "slope": _("slope"),
    "season": _("season"),
    "position": _("position"),
    "velocity": _("velocity"),
    "acceleration": _("acceleration"),
    "measurement": _("measurement"),
}


class _Block(NamedTuple):
    """The model of one column."""

    transition: np.ndarray
    observation: np.ndarray
    noises: dict[str, np.ndarray]  # G for each variance q, which adds q G Gᵀ
    parts: dict[str, np.ndarray]  # what is worth reporting, as weights on the states
    states: list[str]


@lru_cache(16)
def _block(kind: str, period: float | None, harmonics: int | None, dt: float) -> _Block:
    names = {"level": ["level"], "trend": ["level", "slope"]}.get(kind)
    if names:
        transition = np.triu(np.ones((len(names), len(names))))
        noises = dict(zip(names, np.eye(len(names))[:, :, None], strict=True))
    else:
        # White noise in the acceleration: G Gᵀ = [dt³/3, dt²/2; dt²/2, dt].
        names, transition = ["position", "velocity"], np.array([[1, dt], [0, 1]])
        noises = {"acceleration": math.sqrt(dt) * np.array([[dt / 2, dt / math.sqrt(12)], [1, 0]])}
    parts = dict(zip(names, np.eye(len(names)), strict=True))
    if period is None:
        return _Block(transition, parts[names[0]], noises, parts, names)

    turn, read, shaken = _season(period, harmonics)
    before, after = (len(names), 0), (0, len(turn))
    noises = {name: np.pad(basis, (after, (0, 0))) for name, basis in noises.items()}
    noises["season"] = np.pad(shaken, (before, (0, 0)))
    parts = {name: np.pad(row, after) for name, row in parts.items()} | {"season": np.pad(read, before)}
    states = names + [f"season{number + 1}" for number in range(len(turn))]
    return _Block(block_diag(transition, turn), parts[names[0]] + parts["season"], noises, parts, states)


def _season(period: float, harmonics: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The season's transition, what is read of it, and what its noise shakes."""
    if harmonics is None:  # The last effects, newest first. A period's effects add up to noise.
        turn = np.eye(int(period) - 1, k=-1)
        turn[0] = -1
        return turn, np.eye(len(turn))[0], np.eye(len(turn), 1)
    angles = 2 * np.pi * np.arange(1, harmonics + 1) / period
    size = 2 * harmonics - (2 * harmonics == period)  # The fastest wave may have no sine.
    turn = block_diag(*([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in angles))[:size, :size]
    return np.where(np.abs(turn) < 1e-15, 0.0, turn), (np.arange(size) + 1.0) % 2, np.eye(size)


class Structure(NamedTuple):
    """Each of the ``dimensions`` columns has its own states and variances. Those given are held fixed."""

    kind: str
    dimensions: int
    variances: dict[str, list[float]]
    period: float | None = None
    harmonics: int | None = None
    dt: float = 1.0

    def _block(self) -> _Block:
        return _block(self.kind, self.period, self.harmonics, self.dt)

    def free_noises(self) -> list[Noise]:
        return [noise for noise in self.noises() if noise.name not in self.variances]

    def noise_names(self) -> list[str]:
        return [*self._block().noises, "measurement"]

    def noises(self) -> list[Noise]:
        """Every variance of every column."""
        places = np.eye(self.dimensions)[:, :, None]
        bases = {**self._block().noises, "measurement": np.ones((1, 1))}
        return [
            Noise(
                "observation_cov" if name == "measurement" else "transition_cov", np.kron(place, basis), name
            )
            for name, basis in bases.items()
            for place in places
        ]

    def matrices(self) -> list[np.ndarray]:
        """The transition, the observation, and what the given variances add to the two covariances."""
        block, each = self._block(), np.eye(self.dimensions)
        covs = {"transition_cov": np.kron(each, 0 * block.transition), "observation_cov": 0 * each}
        for place, noise in enumerate(self.noises()):
            if noise.name in self.variances:
                covs[noise.target] += (
                    self.variances[noise.name][place % len(each)] * noise.basis @ noise.basis.T
                )
        return [np.kron(each, block.transition), np.kron(each, block.observation), *covs.values()]

    def states(self) -> list[str]:
        states, count = self._block().states, self.dimensions
        return [*states] if count == 1 else [f"{name}_{j + 1}" for j in range(count) for name in states]

    def parts(self) -> list[tuple[str, int, np.ndarray]]:
        """Each part's name, its column, and its weights on the states."""
        parts = self._block().parts.items()
        return [
            (name, j, np.kron(one, row))
            for j, one in enumerate(np.eye(self.dimensions))
            for name, row in parts
        ]

    def title(self) -> Message:
        titles = [_("Local level model"), _("Local trend model"), _("Constant-velocity model")]
        title = titles[KINDS.index(self.kind)]
        return (
            title
            if self.period is None
            else _("{model} with a period of {period}", model=title, period=f"{self.period:g}")
        )


def as_structure(
    kind: str, dimensions: Any, variances: Any, period: Any = None, harmonics: Any = None, dt: Any = 1.0
) -> Structure:
    dimensions = as_count(dimensions, "dimensions", most=MOST_STATES)
    if period is not None:
        if (period := float(as_numbers(period, "period", 0))) < 2:
            raise InputError(
                _("{name} must be 2 rows or more, not {value}.", name="period", value=f"{period:g}")
            )
        if harmonics is None and (period > _MOST_SEASONS or not period.is_integer()):
            harmonics = min(_HARMONICS, int(period // 2))
        if harmonics is not None:
            harmonics = as_count(harmonics, "harmonics", most=min(int(period // 2), MOST_STATES // 2))
    if (dt := float(as_numbers(dt, "dt", 0))) <= 0:
        raise InputError(_("dt must be above 0, not {value}.", value=f"{dt:g}"))
    bare = Structure(as_choice(kind, "kind", KINDS), dimensions, {}, period, harmonics, dt)
    if (count := dimensions * len(bare._block().states)) > MOST_STATES:
        raise LimitError(
            _(
                "This model would have {count} states, and the limit is 500: take fewer columns, or a few "
                "harmonics.",
                count=count,
            )
        )
    if not isinstance(variances, Mapping | None):
        raise InputError(
            _("variances must be a dict, whose keys are among {names}.", names=bare.noise_names())
        )
    for name, value in (variances or {}).items():
        array = as_numbers(value, as_choice(name, "variances", bare.noise_names()))
        if array.shape not in ((), (dimensions,)) or array.min() < 0:
            raise InputError(
                _("The variance of {name} must be 0 or more: one number, or one for each column.", name=name)
            )
        bare.variances[name] = np.full(dimensions, array).tolist()
    return bare
