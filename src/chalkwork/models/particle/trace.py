"""What the working needs from a run: a few particles at the first readings and the first resampling."""

from typing import NamedTuple

import numpy as np

from chalkwork.models.particle.cloud import Cloud

SHOWN = 5
_READINGS = 2


class Weighing(NamedTuple):
    t: int
    log_priors: np.ndarray
    fits: np.ndarray
    ratios: np.ndarray | None
    states: np.ndarray  # (numbers in a state, particles shown)
    weights: np.ndarray
    others: tuple[float, float, float] | None  # over the particles not shown: Σ w, Σ w x and Σ w²


class Resampling(NamedTuple):
    t: int
    weights: np.ndarray
    copies: np.ndarray
    survivors: int


class Trace:
    def __init__(self, scheme: str, threshold: float) -> None:
        self.scheme, self.threshold = scheme, threshold
        self.weighings: list[Weighing] = []
        self.first_resampling: Resampling | None = None

    def before(self, t: int, cloud: Cloud, fits: np.ndarray, ratios: np.ndarray | None) -> None:
        if len(self.weighings) < _READINGS:
            ratios = None if ratios is None else ratios[:SHOWN].astype(float)
            self._pending = t, cloud.log_weights[:SHOWN].copy(), fits[:SHOWN].astype(float), ratios

    def after(self, t: int, cloud: Cloud) -> None:
        if len(self.weighings) < _READINGS:
            rest, x = cloud.weights[SHOWN:], cloud.values[0, SHOWN:]
            others = (
                (rest.sum(), (rest * np.where(rest > 0, x, 0)).sum(), np.square(rest).sum())
                if len(rest)
                else None
            )
            self.weighings.append(
                Weighing(*self._pending, cloud.values[:, :SHOWN].copy(), cloud.weights[:SHOWN].copy(), others)
            )

    def resampling(self, t: int, cloud: Cloud, chosen: np.ndarray) -> None:
        if self.first_resampling is None:
            copies = np.bincount(chosen, minlength=cloud.n)
            self.first_resampling = Resampling(
                t, cloud.weights[:SHOWN].copy(), copies[:SHOWN].copy(), int(np.count_nonzero(copies))
            )
