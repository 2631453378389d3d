"""`chalkwork net` and `chalkwork fit bayesnet`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import LargeSource, LongResults, Results, command, group, option

net = group(
    """Ask questions of a Bayesian network.

    Try: chalkwork net query --example sprinkler --target rain --given wet=yes --explain
    """
)
GROUPS = {"net": net}
_ONLY_PRINTS = ("output", "save")

Evidence = Annotated[list[str] | None, option("What is observed. May be repeated.", "A=STATE,B=STATE")]


@dataclass(frozen=True)
class Network:
    """Where the network is."""

    file: Annotated[
        Path | None,
        typer.Argument(help="A .bif, .bif.gz or .cw file.", metavar="NETWORK", show_default=False),
    ] = None
    example: Annotated[
        str | None, option("A bundled network in place of NETWORK: sprinkler or burglary.", "NAME")
    ] = None
    encoding: Annotated[str | None, option("A BIF file's encoding, such as utf-8 or gbk.", "NAME")] = None


@dataclass(frozen=True)
class Learning:
    prior: Annotated[float | None, option("A count to add to every entry of the tables.", "COUNT")] = None
    prior_rows: Annotated[float | None, option("A prior worth this many rows (BDeu).", "ROWS")] = None
    n_init: Annotated[int | None, option("How many starts to race, if a variable is hidden.", "N")] = None
    max_iter: o.MaxIter = None
    seed: o.Seed = 0


@command(net, without=("output",))
def show(*, network: Network, results: Results) -> None:
    """The variables, the factorisation and the tables. --save writes .cw, or BIF if named .bif."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.show(network, results)


@command(net, without=("save",))
def query(
    *,
    network: Network,
    target: Annotated[str | None, option("The variables to ask about. By default, all.", "A,B")] = None,
    given: Evidence = None,
    joint: Annotated[bool, option("One table of the targets together.", None, "--joint")] = False,
    method: Annotated[str, option("exact (the default), or weighting for an estimate.", "NAME")] = "exact",
    samples: Annotated[int | None, option("How many samples weighting draws (100000).", "N")] = None,
    seed: Annotated[int | None, option("The seed of those samples (0).", "N")] = None,
    results: Results,
) -> None:
    """The posterior of some variables, given the evidence."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.query(network, target, given, joint, method, samples, seed, results)


@command(net, without=_ONLY_PRINTS)
def independent(
    *,
    network: Network,
    between: Annotated[str, option("The two variables.", "A,B")],
    given: Annotated[list[str] | None, option("The variables that are observed.", "C,D")] = None,
    results: Results,
) -> None:
    """Whether two variables are independent (d-separation)."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.independent(network, between, given, results)


@command(net, without=_ONLY_PRINTS)
def most_probable(*, network: Network, given: Evidence = None, results: Results) -> None:
    """The likeliest states of all the variables together."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.most_probable(network, given, results)


@command(net, without=("save",))
def sample(
    *,
    network: Network,
    n: Annotated[int, option("How many rows (10).", "N", "-n")] = 10,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Draw rows from the network."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.sample(network, n, seed, results)


@command(fit)
def bayesnet(
    *,
    arcs: Annotated[str | None, option('The graph, such as "a->b, b->c".', "ARCS")] = None,
    network: Annotated[Path | None, option("A network whose graph and states to use.", "FILE.bif")] = None,
    hidden: Annotated[
        str | None, option("Variables with no column, and how many states each has.", "A=2,B=3")
    ] = None,
    target: Annotated[
        str | None, option("The variables that --output predicts. By default, those with gaps.", "A,B")
    ] = None,
    learning: Learning,
    results: LongResults,
    source: LargeSource,
) -> None:
    """A Bayesian network: learn the tables of a given graph."""
    from chalkwork.cli.jobs import bayesnet

    bayesnet.fit(source, arcs, network, hidden, target, asdict(learning), results)
