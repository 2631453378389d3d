"""`chalkwork process`."""

from dataclasses import dataclass
from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.options import Results, command, group, option

processes = group(
    """Sample paths of the basic random processes.

    Try: chalkwork process brownian-motion --paths 20 --report paths.html
    """
)
GROUPS = {"process": processes}
process = command(processes, without=("save",))

Steps = Annotated[int, option("How many steps (100).", "N")]
Duration = Annotated[float, option("The length of time (1).", "T")]


@dataclass(frozen=True)
class Draws:
    paths: Annotated[int, option("How many paths (1).", "N")] = 1
    seed: o.Seed = 0


def _draw(name: str, draws: Draws, results: Results, **settings: object) -> None:
    from chalkwork.cli.jobs import processes

    processes.draw(name, results, paths=draws.paths, rng=draws.seed, **settings)


@process
def bernoulli(
    *,
    p: Annotated[str, option("The probability of a success (1/2).", "P", "-p")] = "1/2",
    steps: Steps = 100,
    draws: Draws,
    results: Results,
) -> None:
    """The number of successes in repeated trials."""
    _draw("bernoulli", draws, results, p=p, steps=steps)


@process
def poisson(
    *,
    rate: Annotated[float, option("Arrivals for each unit of time (1).", "X")] = 1.0,
    duration: Annotated[float, option("The length of time (10).", "T")] = 10.0,
    steps: Steps = 100,
    draws: Draws,
    results: Results,
) -> None:
    """The number of arrivals at a steady rate."""
    _draw("poisson", draws, results, rate=rate, duration=duration, steps=steps)


@process
def random_walk(
    *,
    p: Annotated[str, option("The probability of a step up (1/2).", "P", "-p")] = "1/2",
    steps: Steps = 100,
    draws: Draws,
    results: Results,
) -> None:
    """Steps of 1, up or down."""
    _draw("random_walk", draws, results, p=p, steps=steps)


@process
def brownian_motion(
    *,
    drift: Annotated[float, option("The mean change in a unit of time (0).", "X")] = 0.0,
    volatility: Annotated[float, option("The standard deviation of that change (1).", "X")] = 1.0,
    duration: Duration = 1.0,
    steps: Annotated[int, option("How many steps (500).", "N")] = 500,
    draws: Draws,
    results: Results,
) -> None:
    """The limit of a random walk with ever smaller steps."""
    _draw(
        "brownian_motion", draws, results, drift=drift, volatility=volatility, duration=duration, steps=steps
    )
