"""Analysis of variance and regression: under `chalkwork stats`, and `chalkwork fit linear`."""

from dataclasses import dataclass
from typing import Annotated

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.commands.stats import Confidence, stats
from chalkwork.cli.options import LargeSource, Results, Source, command, option

Response = Annotated[str, option("The column of numbers to explain.", "COLUMN", "--response", "--target")]
Interactions = Annotated[str, option("all (the default), none, or a list such as a:b,a:c.", "WHICH")]
Degree = Annotated[int, option("The highest power of each numeric predictor (1).", "N")]
Ridge = Annotated[float, option("The penalty on the squares of the standardised slopes (0).", "X")]
Categorical = Annotated[str | None, option("Predictors whose numbers are labels.", "A,B")]
Predictors = Annotated[
    str | None,
    option("The predictors. By default, every suitable column.", "A,B", "--predictors", "--columns"),
]


@dataclass(frozen=True)
class Terms:
    response: Response
    predictors: Predictors = None
    categorical: Categorical = None
    at: Annotated[str | None, option("Predict at these values, such as x=2.5,group=b.", "VALUES")] = None
    confidence: Confidence = 0.95


@command(stats, without=("save", "output"))
def anova(
    *,
    response: Response,
    factors: Annotated[str, option("The columns that define the groups.", "A,B")],
    type: Annotated[int, option("The type of the sums of squares: 1, 2 (the default) or 3.", "N")] = 2,
    interactions: Interactions = "all",
    welch: Annotated[bool, option("Let one factor's variances differ.", None, "--welch")] = False,
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """Whether groups' means differ, for one factor or several."""
    from chalkwork.cli.jobs import linear

    settings = {"type": type, "welch": welch, "confidence": confidence}
    linear.on_groups("anova", source, response, factors, interactions, results, **settings)


@command(stats, without=("save", "output"))
def tukey(
    *,
    response: Response,
    factor: Annotated[str, option("The column whose levels are compared.", "COLUMN", "--factor", "--group")],
    others: Annotated[str | None, option("The model's other factors, such as blocks.", "A,B")] = None,
    method: Annotated[str, option("tukey (the default), lsd, bonferroni or holm.", "NAME")] = "tukey",
    interactions: Interactions = "all",
    confidence: Confidence = 0.95,
    results: Results,
    source: Source,
) -> None:
    """Which pairs of groups differ."""
    from chalkwork.cli.jobs import linear

    factors, settings = f"{factor},{others or ''}", {"method": method, "confidence": confidence}
    linear.on_groups("tukey", source, response, factors, interactions, results, **settings)


@command(stats, without=("save",))
def regress(
    *, terms: Terms, degree: Degree = 1, ridge: Ridge = 0.0, results: Results, source: Source
) -> None:
    """Linear or polynomial regression, with standard errors and intervals."""
    from chalkwork.cli.jobs import linear

    linear.regress("regress", source, terms, results, degree=degree, ridge=ridge)


@command(stats, without=("save",))
def bayesian_regress(
    *,
    terms: Terms,
    degree: Annotated[int | None, option("The degree. By default, the evidence picks it.", "N")] = None,
    max_degree: Annotated[int | None, option("The highest degree that it may pick (8).", "N")] = None,
    results: Results,
    source: Source,
) -> None:
    """Bayesian regression, whose evidence picks a polynomial's degree."""
    from chalkwork.cli.jobs import linear

    linear.regress("bayesian_regress", source, terms, results, degree=degree, max_degree=max_degree)


@command(fit)
def linear(
    *,
    target: Annotated[str | None, option("The column of numbers to predict.", "COLUMN")] = None,
    columns: o.Columns = None,
    degree: Degree = 1,
    ridge: Ridge = 0.0,
    categorical: Categorical = None,
    results: Results,
    source: LargeSource,
) -> None:
    """Linear regression, to save and apply."""
    from chalkwork.cli.jobs import linear

    linear.fit(source, columns, target, categorical, results, degree=degree, ridge=ridge)
