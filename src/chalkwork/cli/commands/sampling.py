"""`chalkwork sample`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from chalkwork.cli import options as o
from chalkwork.cli.options import Results, Source, command, group, option

sampling = group(
    """Draw from a density, or integrate by Monte Carlo.

    Try: chalkwork sample metropolis "x^7 (1-x)^3" --bounds 0,1 --start 0.5 --explain
    """
)
GROUPS = {"sample": sampling}
sample = command(sampling, without=("save",))

Bounds = Annotated[
    str | None, option("Where the variables lie: 0,inf for all of them, or 'x=0,1; y=0,inf'.", "LOW,HIGH")
]
Function = Annotated[str, typer.Argument(help="A formula, or a condition such as 'x > 2'.", metavar="F")]
Start = Annotated[str | None, option("1,2 or x=1,y=2; with ; between those of several chains.", "POINT")]
Draws = Annotated[int, option("How many draws (1000).", "N", "-n", "--draws")]
Points = Annotated[int, option("How many draws (100000).", "N", "-n", "--draws")]


@dataclass(frozen=True)
class Density:
    density: Annotated[
        str,
        typer.Argument(
            help="A formula, up to a constant factor, or a distribution such as 'beta(2, 5)'.",
            metavar="DENSITY",
        ),
    ]
    log: Annotated[bool, option("The formula is the density's logarithm.", None, "--log")] = False
    bounds: Bounds = None


@dataclass(frozen=True)
class Running:
    start: Start = None
    n_draws: Annotated[int, option("How many draws from each chain (2000).", "N", "-n", "--draws")] = 2000
    chains: Annotated[int | None, option("How many chains (8).", "N")] = None


def _run(name: str, results: Results, seed: int, **settings: Any) -> None:
    from chalkwork.cli.jobs import sampling

    sampling.run(name, results, rng=seed, **settings)


@sample
def inverse_cdf(*, target: Density, n: Draws = 1000, seed: o.Seed = 0, results: Results) -> None:
    """Independent draws of one variable, by inverting its CDF."""
    _run("inverse_cdf", results, seed, n=n, **vars(target))


@sample
def rejection(
    *,
    target: Density,
    proposal: Annotated[str | None, option("A distribution (uniform within the bounds).", "Q")] = None,
    multiplier: Annotated[
        str | None, option("The envelope is M times Q (the least that covers).", "M")
    ] = None,
    n: Draws = 1000,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Independent draws of one variable, from under an envelope."""
    _run("rejection", results, seed, n=n, proposal=proposal, multiplier=multiplier, **vars(target))


@sample
def importance(
    *,
    f: Function,
    target: Density,
    proposal: Annotated[str, option("The distribution to draw from.", "Q")],
    n: Points = 100_000,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """The mean of F under DENSITY, from weighted draws of another distribution."""
    _run("importance", results, seed, f=f, n=n, proposal=proposal, **vars(target))


@sample
def integrate(
    *,
    f: Function,
    over: Annotated[str, option("0,1 or 'x=0,1; y=0,2'; or a distribution, for the mean of F.", "BOX")],
    n: Points = 100_000,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """An integral by Monte Carlo, with its standard error."""
    _run("integrate", results, seed, f=f, over=over, n=n)


@sample
def metropolis(
    *,
    target: Density,
    running: Running,
    step: Annotated[str | None, option("The sd of a normal step (learnt in the warm-up).", "SD")] = None,
    proposal: Annotated[str | None, option("A distribution to propose from, in place of steps.", "Q")] = None,
    warm_up: Annotated[int | None, option("Steps to throw away; 0 for none.", "N")] = None,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Metropolis-Hastings chains, with a verdict on them."""
    density = {"log_density": target.density, "log": target.log, "bounds": target.bounds}
    _run(
        "metropolis", results, seed, step=step, proposal=proposal, warm_up=warm_up, **density, **vars(running)
    )


@sample
def gibbs(
    *,
    conditionals: Annotated[
        list[str],
        typer.Argument(help="Such as 'x ~ normal(y/2, 1)', for each variable.", metavar="CONDITIONAL..."),
    ],
    running: Running,
    warm_up: Annotated[int, option("Steps to throw away (500).", "N")] = 500,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Gibbs chains, from each variable's distribution given the others."""
    _run("gibbs", results, seed, conditionals=conditionals, warm_up=warm_up, **vars(running))


@command(sampling, without=("save", "output"))
def diagnose(
    *,
    columns: o.Columns = None,
    chain: Annotated[str | None, option("The column that tells the chains apart (chain).", "COLUMN")] = None,
    results: Results,
    source: Source,
) -> None:
    """R-hat, effective sample size and a verdict for a file with a row for each draw."""
    from chalkwork.cli.jobs import sampling

    sampling.diagnose(source, columns, chain, results)
