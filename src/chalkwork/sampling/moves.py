"""The Metropolis-Hastings rule for many chains at once, and the proposals that it judges."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

# From the chains' points x: the proposals y, ln q(y | x) and ln q(x | y). The last two are None if equal.
Move = Callable[[np.ndarray], tuple[np.ndarray, Any, Any]]
DECISIONS = 6
_BLOCK = 8192  # Random numbers are drawn this many at a time.


class Decision(NamedTuple):
    """One of the first chain's."""

    point: np.ndarray
    proposal: np.ndarray
    log_here: float
    log_there: float
    log_forward: float | None
    log_back: float | None
    log_ratio: float
    log_uniform: float
    accepted: bool


class Walkers:
    """Where each chain stands, and the log-density there."""

    def __init__(
        self, log_density: Callable[..., np.ndarray], x: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.log_density, self.rng, self.steps = log_density, rng, 0
        self.x, self.logs = x.copy(), log_density(x)
        self._log_uniforms = self.supply(lambda n: -rng.standard_exponential((n, len(x))))

    def supply(self, draw: Callable[[int], Any]) -> Iterator[Any]:
        """One step's random numbers at a time, where ``draw(n)`` gives those of n steps."""
        while True:
            yield from draw(_BLOCK // self.x.size + 1)

    def go(self, y: np.ndarray, logs: np.ndarray, taken: np.ndarray) -> None:
        np.copyto(self.x, y, where=taken[:, None])
        np.copyto(self.logs, logs, where=taken)

    def step(self, y: np.ndarray, forward: Any = None, back: Any = None, record: Any = None) -> np.ndarray:
        """Accept or reject each chain's proposal, and say which were accepted."""
        logs, log_uniforms = self.log_density(y), next(self._log_uniforms)
        ratios = logs - self.logs
        if forward is not None:
            ratios += back - forward
        taken = log_uniforms < ratios
        if record is not None:
            facts = self.x, y, self.logs, logs, forward, back, ratios, log_uniforms, taken
            record.append(Decision._make(None if fact is None else fact[0].copy() for fact in facts))
        self.go(y, logs, taken)
        self.steps += 1
        return taken

    def run(self, moves: Sequence[Move], n: int, record: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """``n`` steps, with the moves in turn: the points (time, chain, variable), and which were new."""
        draws, taken = np.empty((n, *self.x.shape)), np.empty((n, len(self.x)), dtype=bool)
        for t, move in zip(range(n), cycle(moves)):
            taken[t] = self.step(*move(self.x), record if t < DECISIONS else None)
            draws[t] = self.x
        return draws, taken


class Walk:
    """A normal step, ``scale · z @ shape``. A share of the steps is ``stretched``, by 1/10 to 30."""

    def __init__(
        self, walkers: Walkers, shape: np.ndarray, scale: float = 1.0, stretched: float = 0.0
    ) -> None:
        self.shape, self.scale, rng = shape, scale, walkers.rng

        def draw(n: int) -> np.ndarray:
            z = rng.standard_normal((n, *walkers.x.shape))
            chosen = rng.random(z.shape[:2]) < stretched
            z[chosen] *= 10 ** rng.uniform(-1, 1.5, (chosen.sum(), 1))
            return z @ shape if shape.ndim == 2 else z * shape

        self._steps = walkers.supply(draw)

    @property
    def sd(self) -> np.ndarray:
        return self.scale * (np.linalg.norm(self.shape, axis=0) if self.shape.ndim == 2 else self.shape)

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, None, None]:
        return x + self.scale * next(self._steps), None, None


class Jump:
    """A fresh point from the Student's t with this centre and shape, wherever the chain stands."""

    def __init__(self, walkers: Walkers, centre: np.ndarray, shape: np.ndarray, df: float) -> None:
        self.centre, self.df, rng = centre, df, walkers.rng
        self._whiten = np.linalg.inv(shape)

        def draw(n: int) -> Any:
            z = rng.standard_normal((n, *walkers.x.shape))
            z *= np.sqrt(self.df / rng.chisquare(self.df, (*z.shape[:2], 1)))
            return zip(centre + z @ shape, self._log_density(z), strict=True)

        self._points = walkers.supply(draw)

    def _log_density(self, z: np.ndarray) -> np.ndarray:
        return np.log1p(np.vecdot(z, z) / self.df) * (-(self.df + len(self.centre)) / 2)

    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        y, forward = next(self._points)
        return y, forward, self._log_density((x - self.centre) @ self._whiten)
