"""`chalkwork markov` and `chalkwork fit markov`."""

from dataclasses import dataclass
from typing import Annotated

import typer

from chalkwork.cli import options as o
from chalkwork.cli.commands.fit import fit
from chalkwork.cli.options import Results, Source, command, group, option

chains = group(
    """Questions about a Markov chain.

    Try: chalkwork markov stationary "0.9 0.1; 0.5 0.5" --states sun,rain --explain
    """
)
GROUPS = {"markov": chains}
question = command(chains, without=("output", "save"))

Start = Annotated[str | None, option('A state, or a probability for each, such as "1/2 1/2".', "STATE")]


@dataclass(frozen=True)
class Chain:
    matrix: Annotated[
        str,
        typer.Argument(
            help='Rows such as "1/2 1/2; 1 0", a file of them, or a saved model.', metavar="MATRIX"
        ),
    ]
    states: Annotated[str | None, option("The states' names. By default 0, 1, 2, …", "A,B")] = None
    sheet: o.Sheet = None
    encoding: o.Encoding = None
    separator: o.Separator = None


@command(fit)
def markov(
    *,
    columns: Annotated[str | None, option("The column of states.", "COLUMN")] = None,
    sequence: o.Sequence = None,
    time: o.Time = None,
    prior: Annotated[float, option("A count to add to that of every move (0).", "COUNT")] = 0.0,
    absorbing: Annotated[str | None, option("The states that are never left.", "A,B")] = None,
    results: Results,
    source: Source,
) -> None:
    """A Markov chain: which state follows which?"""
    from chalkwork.cli.jobs import markov

    markov.fit(source, columns, {"sequence": sequence, "time": time}, prior, absorbing, results)


def _ask(name: str, chain: Chain, results: Results, **details: object) -> None:
    from chalkwork.cli.jobs import markov

    markov.ask(name, chain, results, **details)


@command(chains, without=("output",))
def show(chain: Chain, results: Results) -> None:
    """The chain, its long run and its absorption together."""
    _ask("show", chain, results)


@question
def steps(
    *,
    chain: Chain,
    n: Annotated[int, option("How many steps.", "N", "-n")],
    start: Start = None,
    results: Results,
) -> None:
    """The probabilities n steps later."""
    _ask("n_step", chain, results, n=n, start=start)


@question
def classes(chain: Chain, results: Results) -> None:
    """Communicating classes, recurrence and periods."""
    _ask("classes", chain, results)


@question
def stationary(chain: Chain, results: Results) -> None:
    """The stationary distributions."""
    _ask("stationary", chain, results)


@question
def limit(chain: Chain, results: Results) -> None:
    """What the n-step matrix converges to, if anything."""
    _ask("limit", chain, results)


@question
def balance(chain: Chain, results: Results) -> None:
    """Whether detailed balance holds."""
    _ask("detailed_balance", chain, results)


@question
def absorption(chain: Chain, results: Results) -> None:
    """Where the chain ends, and how long it takes."""
    _ask("absorption", chain, results)


@question
def visits(chain: Chain, results: Results) -> None:
    """The mean time in each transient state."""
    _ask("visits", chain, results)


@question
def hitting(
    *, chain: Chain, target: Annotated[str, option("The states to reach.", "A,B")], results: Results
) -> None:
    """The chance of reaching some states, and the mean time."""
    _ask("hitting", chain, results, targets=target)


@command(chains, without=("save",))
def sample(
    *,
    chain: Chain,
    n: Annotated[int, option("How many states to draw (20).", "N", "-n")] = 20,
    start: Start = None,
    seed: o.Seed = 0,
    results: Results,
) -> None:
    """Draw a path."""
    _ask("sample", chain, results, n=n, start=start, rng=seed)
