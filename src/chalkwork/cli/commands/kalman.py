"""`chalkwork fit kalman`."""

from dataclasses import dataclass
from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import Results, Source, command, option


@dataclass(frozen=True)
class Shape:
    model: Annotated[
        str | None, option("level (the default), trend (the default with --period) or velocity.", "NAME")
    ] = None
    period: Annotated[float | None, option("Add a season that repeats after this many rows.", "ROWS")] = None
    harmonics: Annotated[int | None, option("Make the season a sum of this many waves.", "N")] = None


@command(fit)
def kalman(
    *,
    columns: o.Columns = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    shape: Shape,
    forecast: Annotated[int | None, option("How many steps to look ahead.", "N")] = None,
    method: Annotated[str, option("likelihood (the default) or em.", "NAME")] = "likelihood",
    max_iter: o.MaxIter = None,
    results: Results,
    source: Source,
) -> None:
    """A Kalman filter: what level, trend and season lie behind noisy readings?"""
    from chalkwork.cli.jobs import kalman

    settings = {"method": method.lower()} | ({} if max_iter is None else {"max_iter": max_iter})
    kalman.fit(source, columns, {"sequence": sequence, "time": time}, shape, settings, forecast, results)
