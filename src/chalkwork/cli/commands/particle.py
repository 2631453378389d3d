"""`chalkwork fit particle`."""

from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import Results, Source, command, option


@command(fit, without=("save",))
def particle(
    *,
    columns: Annotated[str | None, option("The column of readings.", "COLUMN")] = None,
    time: o.Time = None,
    model: Annotated[str, option("level (the default) or volatility.", "NAME")] = "level",
    prices: Annotated[bool, option("Use the changes in the column's logarithm.", None, "--prices")] = False,
    particles: Annotated[int, option("How many particles (5000).", "N")] = 5000,
    resampling: Annotated[
        str, option("systematic (the default), stratified, residual or multinomial.", "NAME")
    ] = "systematic",
    seed: o.Seed = 0,
    results: Results,
    source: Source,
) -> None:
    """A particle filter: how does a level, or the volatility, move?"""
    from chalkwork.cli.jobs import particle

    settings = {"n_particles": particles, "resampling": resampling.lower(), "rng": seed}
    particle.fit(source, columns, time, model.lower(), prices, settings, results)
