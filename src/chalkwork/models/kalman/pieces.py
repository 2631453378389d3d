"""What a fit may change: pieces of the noise, and whole matrices of coefficients.

The model is three regressions: of each state on the one before, of the readings on the state, and of the
first state on 1. The smoother gives the score of each, and both EM's step and the gradient follow from it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice
from chalkwork.language import _
from chalkwork.models.kalman.kernels import layout as k
from chalkwork.models.kalman.system import MATRICES, System, factor

# Each regression's noise, its coefficients, and their slots in the score's sums.
REGRESSIONS = {
    "transition_cov": (k.MOVE_NOISE, {"transition": k.TRANSITION, "control": k.CONTROL}),
    "observation_cov": (k.READING_NOISE, {"observation": k.OBSERVATION}),
    "initial_cov": (k.START_NOISE, {"initial_mean": k.START}),
}


class Noise(NamedTuple):
    """Adds G L Lᵀ Gᵀ to a covariance, for a fixed ``basis`` G. A named piece is one variance, L²."""

    target: str
    basis: np.ndarray
    name: str = ""

    @property
    def size(self) -> int:
        return 1 if self.name else self.basis.shape[1]

    @property
    def repeats(self) -> int:
        """How many independent draws at each step share the variance."""
        return self.basis.shape[1] // self.size

    def cov(self, root: np.ndarray) -> np.ndarray:
        spread = self.basis * root if self.name else self.basis @ root
        return spread @ spread.T

    def share(self, matrix: np.ndarray) -> np.ndarray:
        """A sum over the whole covariance, as this piece sees it."""
        seen = self.basis.T @ matrix @ self.basis
        return seen.trace().reshape(1, 1) if self.name else seen


class Coefficients(NamedTuple):
    """The matrices ``names``, side by side, of the regression whose noise is ``target``."""

    target: str
    names: list[str]

    def value(self, system: System) -> np.ndarray:
        return np.hstack([getattr(system, name)[0] for name in self.names])


Piece = Noise | Coefficients


def chosen_pieces(system: System, learn: Any, covariance: str) -> list[Piece]:
    """A direction in which a given covariance has no noise keeps none, as under EM."""
    if isinstance(learn, str):
        auto = [name for name in ("transition_cov", "observation_cov") if len(getattr(system, name)) == 1]
        learn = auto if learn == "auto" else [learn]
    names = [
        as_choice(name, "learn", MATRICES)
        for name in (learn if isinstance(learn, Sequence | set) else [learn])
    ]
    for name in names:
        if len(getattr(system, name)) > 1:
            raise InputError(_("{name} varies with time, so it cannot be learned.", name=name))
        if not getattr(system, name).size or (name.startswith("initial") and system.diffuse):
            wanted = "control" if name == "control" else "initial_cov"
            raise InputError(
                _("To learn {name}, give a finite {wanted} to start from.", name=name, wanted=wanted)
            )
    pieces: list[Piece] = []
    for target, (_slot, coefficients) in REGRESSIONS.items():
        if learned := [name for name in coefficients if name in names]:
            pieces.append(Coefficients(target, learned))
        if target in names and (cov := getattr(system, target)[0]).any():
            if covariance == "full":
                pieces.append(Noise(target, factor(cov)))
            else:
                pieces += [
                    Noise(target, sd[:, None], target) for sd in np.diag(np.sqrt(cov.diagonal())) if sd.any()
                ]
    return pieces
