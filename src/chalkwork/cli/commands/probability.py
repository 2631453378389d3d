"""`chalkwork probability`."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from chalkwork.cli import options as o
from chalkwork.cli.options import Results, Source, command, group, option
from chalkwork.working.later import later

probability = group(
    """Events, random variables, Bayes' rule and the limit theorems.

    Try: chalkwork probability event "x = 5" --given "x mod 2 = 1" --space 1..6 --explain
    """
)
GROUPS = {"probability": probability}
question = command(probability, without=("output", "save"))


def _argument(text: str, metavar: str) -> Any:
    return typer.Argument(help=text, metavar=metavar, show_default=False)


Prior = Annotated[str, option("The probability of each cause: 'rain: 0.4, dry: 0.6'.", "LIST")]
Likelihood = Annotated[str, option("The probability of the observation under each cause.", "LIST")]
Observation = Annotated[str | None, option("What was seen, to name it in the working.", "NAME")]
Given = Annotated[str | None, option("A condition that is known to hold.", "CONDITION")]
Of = Annotated[str | None, option("A variable, or a formula in the variables.", "FORMULA")]


@dataclass(frozen=True)
class Setting:
    """What a question is about, if not the rows of a file."""

    space: Annotated[
        str | None,
        option("The outcomes: '1..6', 'H: 0.6, T: 0.4', or independent ones as in 'a, b = H, T'.", "TEXT"),
    ] = None
    distribution: Annotated[str | None, option("A distribution, such as 'poisson(3)'.", "TEXT")] = None
    table: Annotated[str | None, option("A joint table of probabilities or counts: '1 2; 3 4'.", "ROWS")] = (
        None
    )
    values: Annotated[
        str | None, option("The table's variables: 'x = 0, 1; y = low, high'. Its rows come first.", "TEXT")
    ] = None
    columns: Annotated[
        str | None, option("A file's columns to count. By default, those mentioned.", "A,B")
    ] = None


_answer, _ask = later("cli.jobs.probability.answer"), later("cli.jobs.probability.ask")


@question
def bayes(*, prior: Prior, likelihood: Likelihood, observation: Observation = None, results: Results) -> None:
    """Bayes' rule: the probability of each cause, after an observation."""
    _answer("bayes", results, prior, likelihood, observation)


@question
def total(*, prior: Prior, likelihood: Likelihood, observation: Observation = None, results: Results) -> None:
    """The total probability of an observation, over its causes."""
    _answer("total_probability", results, prior, likelihood, observation)


@question
def event(
    *,
    condition: Annotated[str, _argument("Such as 'x + y > 9' or '{1, 3, 5}'.", "EVENT")],
    given: Given = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """The probability of an event, perhaps given another."""
    _ask("probability", (setting, source), results, condition, given=given)


@question
def independent(
    *,
    events: Annotated[str, _argument("Events or variables, with semicolons between.", "'A; B'")],
    given: Annotated[str | None, option("An event or a variable that is known.", "FORMULA")] = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """Whether events or variables are independent, in pairs and all together."""
    parts = filter(str.strip, events.replace("；", ";").split(";"))
    _ask("independent", (setting, source), results, *parts, given=given)


@question
def trials(
    *,
    p: Annotated[str, option("The probability of a success.", "P", "-p")],
    n: Annotated[int, option("How many trials.", "N", "-n")],
    exactly: Annotated[int | None, option("Exactly this many successes.", "K")] = None,
    at_least: Annotated[int | None, option("At least this many.", "K")] = None,
    at_most: Annotated[int | None, option("At most this many.", "K")] = None,
    results: Results,
) -> None:
    """The probability of so many successes in repeated trials."""
    _answer("repeated_trials", results, p, n, exactly, at_least=at_least, at_most=at_most)


@question
def joint(*, setting: Setting, results: Results, source: Source) -> None:
    """A joint table, with its marginals and conditionals."""
    _ask("space", (setting, source), results)


@question
def variable(
    *,
    of: Of = None,
    given: Annotated[str | None, option("An event, or a variable for each of its values.", "FORMULA")] = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """A variable's distribution, mean, variance, median and modes."""
    _ask("conditional" if given else "random_variable", (setting, source), results, variable=of, given=given)


@question
def expectation(
    *, of: Of = None, given: Given = None, setting: Setting, results: Results, source: Source
) -> None:
    """The mean of a formula, on a space or under a distribution."""
    _ask("expectation", (setting, source), results, variable=of, given=given)


@question
def covariance(
    *,
    of: Of = None,
    other: Annotated[str | None, option("The second variable or formula.", "FORMULA", "--with")] = None,
    given: Given = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """The covariance of two variables, and their correlation as an angle."""
    _ask("covariance", (setting, source), results, of, other, given=given)


@question
def affine(
    *,
    matrix: Annotated[str, option('The matrix A of y = Ax + b, such as "1 1; 1 -1".', "MATRIX")],
    offset: Annotated[str | None, option("The vector b (0).", "VECTOR", "--offset", "--shift")] = None,
    mean: Annotated[str, option("The mean of x.", "VECTOR")],
    cov: Annotated[str, option("The covariance of x.", "MATRIX")],
    results: Results,
) -> None:
    """The mean and covariance of Ax + b."""
    _answer("affine", results, matrix, offset, mean=mean, cov=cov)


@question
def markov(
    *,
    threshold: Annotated[str, option("Where the tail starts.", "X")],
    mean: Annotated[str | None, option("The mean, if nothing else is known.", "X")] = None,
    of: Of = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """Markov's bound on a tail, beside the tail itself."""
    _ask("markov_bound", (setting, source), results, threshold=threshold, mean=mean, variable=of)


@question
def chebyshev(
    *,
    distance: Annotated[str, option("How far from the mean the tails start.", "X")],
    variance: Annotated[str | None, option("The variance, if nothing else is known.", "X")] = None,
    of: Of = None,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """Chebyshev's bound on both tails, beside the tails themselves."""
    _ask("chebyshev_bound", (setting, source), results, distance=distance, variance=variance, variable=of)


@question
def sample_size(
    *,
    variance: Annotated[str, option("Of one draw: p(1 - p) for a frequency.", "X")],
    tolerance: Annotated[str, option("How near the mean must be.", "X")],
    confidence: Annotated[str, option("With what probability, such as 0.9.", "P")],
    results: Results,
) -> None:
    """How many draws a mean needs, by Chebyshev, by Markov and by the normal approximation."""
    _answer("chebyshev_sample_size", results, variance, tolerance, confidence)


@question
def large_numbers(
    *,
    n: Annotated[int, option("How many draws in a run (10000).", "N", "-n")] = 10_000,
    runs: Annotated[int, option("How many runs (5).", "N")] = 5,
    of: Of = None,
    seed: o.Seed = 0,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """The law of large numbers: running means that settle."""
    _ask("large_numbers", (setting, source), results, n=n, runs=runs, variable=of, rng=seed)


@question
def central_limit(
    *,
    n: Annotated[int, option("How many draws in a mean (30).", "N", "-n")] = 30,
    runs: Annotated[int, option("How many means (10000).", "N")] = 10_000,
    of: Of = None,
    seed: o.Seed = 0,
    setting: Setting,
    results: Results,
    source: Source,
) -> None:
    """The central limit theorem: many means, beside the normal."""
    _ask("central_limit", (setting, source), results, n=n, runs=runs, variable=of, rng=seed)


@question
def transform(
    *,
    formula: Annotated[str, _argument("Such as 'x^2', or 'u = x + y, v = x - y'.", "FORMULA")],
    distribution: Annotated[
        str, option("Such as 'normal(0, 1)', 'x, y = uniform(0, 1)', '1..6', or a density.", "TEXT")
    ],
    support: Annotated[str | None, option("Where a typed density holds, such as '0, 1'.", "A,B")] = None,
    method: Annotated[str, option("The working to show: cdf, jacobian or both (both).", "NAME")] = "both",
    results: Results,
) -> None:
    """Change of variables: the distribution of a formula."""
    _answer("transform", results, distribution, formula, method=method, support=support)
