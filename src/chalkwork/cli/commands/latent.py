"""`chalkwork fit mixture`, `hmm` and `kmeans`."""

from dataclasses import asdict, dataclass
from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, LongResults, command, option

Weights = Annotated[str | None, option("A column of row weights.", "COLUMN")]


@dataclass(frozen=True)
class Families:
    k: Annotated[int | None, option("How many states or components. By default BIC chooses.", "N", "-k")] = (
        None
    )
    max_k: Annotated[int | None, option("Without -k, the largest that BIC may choose (30).", "N")] = None
    family: Annotated[
        str | None, option("gaussian, poisson, bernoulli, categorical, exponential or gamma.", "NAME")
    ] = None
    covariance: Annotated[str | None, option("full (the default), diagonal, tied or spherical.", "NAME")] = (
        None
    )


@dataclass(frozen=True)
class Starts:
    n_init: Annotated[int | None, option("How many starts to race.", "N")] = None
    max_iter: o.MaxIter = None
    seed: o.Seed = 0


@command(fit)
def mixture(
    *,
    columns: o.Columns = None,
    weights: Weights = None,
    families: Families,
    starts: Starts,
    results: LongResults,
    source: LargeSource,
) -> None:
    """A mixture: which group is each row from?"""
    from chalkwork.cli.jobs import latent

    latent.fit("mixture", source, columns, {"weights": weights}, asdict(families) | asdict(starts), results)


@command(fit)
def hmm(
    *,
    columns: o.Columns = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    target: Annotated[str | None, option("A column of known states, empty where unknown.", "COLUMN")] = None,
    families: Families,
    starts: Starts,
    results: LongResults,
    source: LargeSource,
) -> None:
    """A hidden Markov model: which regime is each row in?"""
    from chalkwork.cli.jobs import latent

    roles = {"sequence": sequence, "time": time, "target": target}
    latent.fit("hmm", source, columns, roles, asdict(families) | asdict(starts), results)


@command(fit)
def kmeans(
    *,
    k: Annotated[
        int | None, option("How many clusters. By default the silhouette chooses.", "N", "-k")
    ] = None,
    columns: o.Columns = None,
    weights: Weights = None,
    starts: Starts,
    results: LongResults,
    source: LargeSource,
) -> None:
    """k-means: the k centres nearest to the rows."""
    from chalkwork.cli.jobs import latent

    latent.fit("kmeans", source, columns, {"weights": weights}, {"k": k} | asdict(starts), results)
