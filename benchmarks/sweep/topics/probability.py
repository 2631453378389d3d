"""Spaces, questions about them, bounds, simulations and changes of variable."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp
from scipy import stats
from sympy import stats as exact

from chalkwork import probability as pr
from sweep.case import Case, Job


def close(ours: Any, theirs: Any) -> bool:
    return np.isclose(float(ours), float(theirs), rtol=1e-9)


def orders(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(52)
    items = rng.poisson(3, n)
    price = 20 + 4 * items + rng.gamma(2, 5, n)
    shop, paid = rng.choice(["north", "south", "web"], n), rng.choice(["card", "cash"], n)
    return pd.DataFrame(
        {"shop": shop, "paid": paid, "items": items, "price": price, "kg": price * rng.random(n)}
    )


def on_rows(
    columns: str, ours: Callable, peer: Callable | None, agrees: Any, *command: str
) -> Callable[[int], Job]:
    def job(n: int) -> Job:
        rows = orders(n)[columns.split()]
        peers = {"pandas": lambda: peer(rows)} if peer else {}
        return Job(lambda: ours(rows), peers, agrees, command=command and ["probability", *command, rows])

    return job


def causes(function: Callable, command: str, spell: Callable[[int, int], Any]) -> Callable[[int], Job]:
    def job(n: int) -> Job:
        counts, hits = np.random.default_rng(n).integers(1, 100, (2, n)).tolist()
        whole = sum(counts)
        prior = {f"c{i}": spell(count, whole) for i, count in enumerate(counts)}
        likelihood = {f"c{i}": spell(hit, 100) for i, hit in enumerate(hits)}
        typed = [", ".join(f"{name}: {p}" for name, p in part.items()) for part in (prior, likelihood)]
        line = ["probability", command, "--prior", typed[0], "--likelihood", typed[1]]
        return Job(lambda: function(prior, likelihood), command=line if spell is Fraction else ())

    return job


def dice(n: int) -> Job:
    """Two dice with about n outcomes between them. SymPy takes seconds on a thousand."""
    sides = round(n**0.5)
    a, b = exact.Die("a", sides), exact.Die("b", sides)
    space, event, given = f"a, b = 1..{sides}", f"a + b > {sides + 2}", "a < 2b"
    return Job(
        lambda: pr.probability(space, event, given),
        {"SymPy": lambda: exact.P(a + b > sides + 2, a < 2 * b)} if n < 100 else {},
        close,
        command=["probability", "event", event, "--given", given, "--space", space],
    )


def joint(n: int) -> Job:
    table = np.random.default_rng(n).integers(0, 50, (n // 5, 5))
    typed = "; ".join(" ".join(map(str, row)) for row in table.tolist())
    return Job(lambda: pr.joint(table), command=["probability", "joint", "--table", typed])


def space(n: int) -> Job:
    chances = dict(enumerate(np.random.default_rng(n).dirichlet(np.ones(n)).tolist()))
    return Job(lambda: pr.space(chances))


def trials(n: int) -> Job:
    return Job(
        lambda: pr.repeated_trials(0.37, n, at_least=3 * n // 8),
        {"SciPy": lambda: stats.binom(n, 0.37).sf(3 * n // 8 - 1)},
        close,
        command=["probability", "trials", "-p", 0.37, "-n", n, "--at-least", 3 * n // 8],
    )


def affine(n: int) -> Job:
    A, root = np.random.default_rng(n).normal(size=(2, n, n))
    cov = root @ root.T
    return Job(lambda: pr.affine(A, root[0], mean=root[1], cov=cov))


def simulation(function: Callable, command: str, source: str) -> Callable[[int], Job]:
    return lambda n: Job(
        lambda: function(source, n, rng=0),
        command=["probability", command, "--distribution", source, "-n", n],
    )


def typed(name: str, call: Callable, *command: str, peer: Callable | None = None, agrees: Any = None) -> Case:
    line = command and ["probability", *command]
    return Case(
        f"probability.{name}", lambda _n: Job(call, {"SymPy": peer} if peer else {}, agrees, command=line), 1
    )


def same_density(ours: Any, theirs: Any) -> bool:
    return close(ours.density.subs(ours.density.free_symbols.pop(), 0.7), theirs.subs(Y, 0.7))


X, Y = exact.Gamma("x", 3, sp.S.Half), sp.Symbol("y", positive=True)
ROWS = {
    "tabulate": (
        "shop items",
        pr.tabulate,
        lambda rows: rows.value_counts(normalize=True),
        lambda ours, theirs: close(ours.probabilities["web", 2], theirs["web", 2]),
        *("joint",),
    ),
    "marginal": (
        "shop paid items",
        lambda rows: pr.marginal(rows, "paid", "items"),
        lambda rows: rows.value_counts(["paid", "items"], normalize=True),
        lambda ours, theirs: close(ours.probabilities["cash", 2], theirs["cash", 2]),
    ),
    "probability, rows": (
        "shop price",
        lambda rows: pr.probability(rows, "price > 40", "shop = web"),
        lambda rows: rows.query("shop == 'web'").eval("price > 40").mean(),
        close,
        *("event", "price > 40", "--given", "shop = web"),
    ),
    "conditional": (
        "shop items",
        lambda rows: pr.conditional(rows, "items", "shop"),
        lambda rows: rows.groupby("shop")["items"].value_counts(normalize=True),
        lambda ours, theirs: close(ours.probabilities["web"][2], theirs["web", 2]),
        *("variable", "--of", "items", "--given", "shop"),
    ),
    "independent": (
        "shop paid items",
        lambda rows: pr.independent(rows, "shop", "items", given="paid"),
        *(None, None, "independent", "shop; items", "--given", "paid"),
    ),
    "random_variable": (
        "price",
        pr.random_variable,
        lambda rows: (rows["price"].agg(["mean", "var", "median"]), rows["price"].mode()),
        lambda ours, theirs: close(ours.median, theirs[0]["median"]),
        *("variable", "--of", "price"),
    ),
    "expectation, rows": (
        "price kg",
        lambda rows: pr.expectation(rows, "kg / price"),
        lambda rows: rows.eval("kg / price").mean(),
        close,
        *("expectation", "--of", "kg / price"),
    ),
    "covariance": (
        "price kg",
        pr.covariance,
        lambda rows: (rows.cov(ddof=0), rows.corr()),
        lambda ours, theirs: close(ours, theirs[0].iloc[0, 1]),
        *("covariance",),
    ),
    "markov_bound": (
        "items",
        lambda rows: pr.markov_bound(rows, 6),
        None,
        None,
        "markov",
        "--threshold",
        "6",
    ),
    "chebyshev_bound": (
        "kg",
        lambda rows: pr.chebyshev_bound(rows, 30),
        None,
        None,
        "chebyshev",
        "--distance",
        "30",
    ),
}
CASES = [
    Case("probability.bayes, fractions", causes(pr.bayes, "bayes", Fraction), 3, 1000),
    Case("probability.bayes, floats", causes(pr.bayes, "bayes", lambda a, b: a / b), 3, 10_000),
    Case("probability.total_probability", causes(pr.total_probability, "total", Fraction), 3, 1000),
    Case("probability.space", space, 6, 20_000),
    Case("probability.joint", joint, 15, 10_000),
    Case("probability.probability, dice", dice, 36, 100_000),
    *(Case(f"probability.{name}", on_rows(*parts), 100, 50_000) for name, parts in ROWS.items()),
    Case("probability.repeated_trials", trials, 12, 1_000_000),
    Case("probability.affine", affine, 3, 100, power=3),
    Case(
        "probability.large_numbers",
        simulation(pr.large_numbers, "large-numbers", "gamma(3, 2)"),
        100,
        100_000,
    ),
    Case("probability.central_limit", simulation(pr.central_limit, "central-limit", "1..8"), 5, 100),
    typed(
        "affine, typed",
        lambda: pr.affine("2 1; 0 3", "1 4", mean="1 2", cov="2 1; 1 5"),
        *("affine", "--matrix", "2 1; 0 3", "--mean", "1 2", "--cov", "2 1; 1 5"),
    ),
    typed(
        "chebyshev_sample_size",
        lambda: pr.chebyshev_sample_size(3, "0.2", "0.95"),
        *("sample-size", "--variance", "3", "--tolerance", "0.2", "--confidence", "0.95"),
    ),
    typed(
        "expectation, density",
        lambda: pr.expectation("gamma(3, 2)", "x^2 exp(-x)"),
        *("expectation", "--distribution", "gamma(3, 2)", "--of", "x^2 exp(-x)"),
        peer=lambda: exact.E(X**2 * sp.exp(-X)),
        agrees=close,
    ),
    typed(
        "transform",
        lambda: pr.transform("gamma(3, 2)", "1/x"),
        *("transform", "1/x", "--distribution", "gamma(3, 2)"),
        peer=lambda: exact.density(1 / X)(Y),
        agrees=same_density,
    ),
    typed("transform, a sum", lambda: pr.transform("x, y = exponential(3)", "x + 2y")),
    typed("transform, a pair", lambda: pr.transform("x, y = exponential(3)", "x + y, x/y")),
]
