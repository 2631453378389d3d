"""`chalkwork distribution`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from chalkwork.cli import options as o
from chalkwork.cli.options import Results, command, group, option

distributions = group(
    """Named distributions, and the algebra of the multivariate normal.

    Try: chalkwork distribution probability "binomial(10, 1/3)" --low 7 --explain
    """
)
GROUPS = {"distribution": distributions}
question = command(distributions, without=("save", "output"))

Named = Annotated[str, typer.Argument(help='Such as "gamma(2, rate=1/2)".', metavar="DISTRIBUTION")]
Map = Annotated[str, option('The matrix A of y = Ax + b, such as "1 1; 1 -1".', "MATRIX")]
Shift = Annotated[str | None, option("The vector b (0).", "VECTOR", "--shift", "--offset")]


@dataclass(frozen=True)
class Normal:
    mean: Annotated[str, option('The mean, such as "0 0".', "VECTOR")]
    cov: Annotated[str, option('The covariance, such as "2 1; 1 2".', "MATRIX")]


def _jobs() -> Any:
    from chalkwork.cli.jobs import distributions

    return distributions


@question
def describe(*, distribution: Named, results: Results) -> None:
    """The formula, mean, variance, quantiles and exponential form."""
    _jobs().describe(distribution, results)


@question
def probability(
    *,
    distribution: Named,
    low: Annotated[str | None, option("The least value that counts.", "X")] = None,
    high: Annotated[str | None, option("The greatest value that counts.", "X")] = None,
    at: Annotated[str | None, option("One value, in place of a range.", "X")] = None,
    results: Results,
) -> None:
    """The probability of a value or a range, with its ends."""
    _jobs().probability(distribution, low, high, at, results)


@question
def quantile(
    *,
    distribution: Named,
    q: Annotated[str, typer.Argument(help="Such as 0.975.", metavar="Q")],
    results: Results,
) -> None:
    """The least x with P(X ≤ x) ≥ Q."""
    _jobs().quantile(distribution, q, results)


@command(distributions, without=("save",))
def draw(
    *,
    distribution: Named,
    n: Annotated[int, option("How many draws (10).", "N", "-n", "--draws")] = 10,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Random values."""
    _jobs().draw(distribution, n, seed, results)


@question
def marginal(
    *, normal: Normal, of: Annotated[str, option("The variables to keep.", "x1,x3")], results: Results
) -> None:
    """Some variables of a multivariate normal."""
    _jobs().marginal(normal, of, results)


@question
def condition(
    *, normal: Normal, given: Annotated[str, option("The known variables.", "x2=1.5,x3=0")], results: Results
) -> None:
    """A multivariate normal, given some of its variables."""
    _jobs().condition(normal, given, results)


@question
def affine(
    *,
    normal: Normal,
    matrix: Map,
    shift: Shift = None,
    noise: Annotated[str | None, option("The covariance of noise added to y.", "MATRIX")] = None,
    y: Annotated[str | None, option("The y that was seen.", "VECTOR", "-y")] = None,
    results: Results,
) -> None:
    """y = Ax + b for a normal x. With --noise, their joint; with -y too, the posterior of x."""
    _jobs().affine(normal, matrix, shift, noise, y, results)


@question
def product(
    *,
    normal: Normal,
    other_mean: Annotated[str, option("The second normal's mean.", "VECTOR")],
    other_cov: Annotated[str, option("Its covariance.", "MATRIX")],
    results: Results,
) -> None:
    """Two normal densities multiplied."""
    _jobs().product(normal, Normal(other_mean, other_cov), results)


@question
def mahalanobis(
    *, normal: Normal, point: Annotated[str, option("The point.", "VECTOR")], results: Results
) -> None:
    """A point's distance from a normal's mean, in standard deviations."""
    _jobs().ask(normal, "mahalanobis", point, results)


@question
def ellipse(
    *,
    normal: Normal,
    level: Annotated[float, option("The probability inside (0.95).", "P")] = 0.95,
    results: Results,
) -> None:
    """A normal's ellipse, from the eigenvectors of its covariance."""
    _jobs().ask(normal, "ellipse", level, results)
