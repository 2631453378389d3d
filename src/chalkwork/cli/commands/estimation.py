"""`chalkwork estimate` and `chalkwork fit distribution`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, Results, Source, command, group, option

estimation = group(
    """A distribution's parameters, from typed values or a file's column.

    Try: chalkwork estimate mle bernoulli --values "1 1 0 1 1 0 1 1 0 1" --explain
    """
)
GROUPS = {"estimate": estimation}
estimator = command(estimation, without=("save", "output"))

Family = Annotated[str, typer.Argument(help="Such as normal, poisson or gamma.", metavar="FAMILY")]
Prior = Annotated[
    list[str],
    option('Such as "beta(2, 2)". For one of several parameters, "mean=normal(0, 1)".', "DISTRIBUTION"),
]


@dataclass(frozen=True)
class Observed:
    values: Annotated[str | None, option('Typed values in place of FILE, such as "3 1 4".', "TEXT")] = None
    columns: Annotated[str | None, option("The column to use, or for a family of rows, several.", "A,B")] = (
        None
    )
    weights: Annotated[
        str | None, option("How often each value counts: a column, or with --values a list.", "COLUMN")
    ] = None
    known: Annotated[list[str] | None, option("A parameter to hold fixed, such as sd=2.", "NAME=VALUE")] = (
        None
    )
    level: Annotated[str, option("The intervals' confidence (0.95).", "P", "--level", "--confidence")] = (
        "0.95"
    )


def _infer(*arguments: Any) -> None:
    from chalkwork.cli.jobs import estimation

    estimation.infer(*arguments)


@estimator
def mle(*, family: Family, observed: Observed, results: Results, source: LargeSource) -> None:
    """Maximum likelihood, with standard errors and intervals."""
    _infer("estimate", family, None, observed, source, results)


def most_probable(
    *, family: Family, prior: Prior, observed: Observed, results: Results, source: LargeSource
) -> None:
    """The most probable parameters under a prior."""
    _infer("estimate", family, prior, observed, source, results)


most_probable.__name__ = "map"
estimator(most_probable)


@estimator
def posterior(
    *, family: Family, prior: Prior, observed: Observed, results: Results, source: LargeSource
) -> None:
    """Update a conjugate prior: credible intervals, the next value and the evidence."""
    _infer("posterior", family, prior, observed, source, results)


@estimator
def bias(
    *,
    estimator: Annotated[
        str,
        typer.Argument(
            help="mean, variance, sample-variance, or a parameter's name for its MLE.", metavar="ESTIMATOR"
        ),
    ] = "variance",
    distribution: Annotated[
        str, option("What to draw from (normal(0, 1)).", "DISTRIBUTION")
    ] = "normal(0, 1)",
    n: Annotated[int, option("The size of a sample (10).", "N", "-n")] = 10,
    repeats: Annotated[int, option("How many samples (10000).", "N")] = 10_000,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """How far an estimator is from the truth on average."""
    from chalkwork.cli.results import show
    from chalkwork.distributions import bias

    show(lambda: bias(estimator, distribution, n, repeats=repeats, rng=seed), results)


@command(fit, without=("save", "output"))
def distribution(
    *,
    family: Annotated[str | None, option("One family to fit, or several to rank.", "A,B")] = None,
    observed: Observed,
    results: Results,
    source: Source,
) -> None:
    """Rank the families of distributions that suit a column."""
    from chalkwork.cli.jobs import estimation

    estimation.rank(family, observed, source, results)
