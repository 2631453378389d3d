"""Questions to a typed distribution."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chalkwork.cli.commands.distributions import Normal
from chalkwork.cli.options import Results
from chalkwork.cli.results import at_work, deliver, result_answer, show
from chalkwork.distributions import MultivariateNormal
from chalkwork.distributions.typed import as_distribution, as_univariate
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_count, default_names
from chalkwork.io.exact import plain_text
from chalkwork.language import _
from chalkwork.working.cells import MOST_COLUMNS, MOST_ROWS, part_shown
from chalkwork.working.steps import Step, Table

_MOST_VALUES = 10**7


def describe(text: str, results: Results) -> None:
    with at_work([], results) as printed:
        found = as_distribution(text)
        facts = {**found.to_dict(), "mean": found.mean, "variance": found.variance}
        printed.append(deliver(replace(result_answer(found._result()), facts=facts), results))


def probability(text: str, low: str | None, high: str | None, at: str | None, results: Results) -> None:
    if (at is None) == (low is None and high is None):
        raise InputError(_("Give --at, or else one or both of --low and --high."))
    show(lambda: as_univariate(text).probability(*((low, high) if at is None else (at, at))), results)


def quantile(text: str, q: str, results: Results) -> None:
    show(lambda: as_univariate(text).critical_value(q), results)


def draw(text: str, n: int, seed: int, results: Results) -> None:
    with at_work([], results) as printed:
        found = as_distribution(text)
        width = sum(map(np.size, _parts(found.sample(1, 0))))
        draws = found.sample(as_count(n, "-n", 1, _MOST_VALUES // width), seed)
        rows, names = np.hstack([part.reshape(n, -1) for part in _parts(draws)]), default_names(width)

        def write(path: Path) -> None:
            import pandas as pd

            from chalkwork.io.tables.writing import write_table

            write_table(pd.DataFrame(rows, columns=names), path)

        shown = rows[:MOST_ROWS, : 2 * MOST_COLUMNS]
        table = Table(names[: shown.shape[1]], shown.tolist())
        summary = [Step(_("The values drawn:"), table, part_shown(len(shown), n))]
        facts = {**found.to_dict(), "draws": draws}
        printed.append(
            deliver(replace(result_answer(found._result(), write), summary=summary, facts=facts), results)
        )


def _parts(draws: Any) -> tuple[np.ndarray, ...]:
    return draws if isinstance(draws, tuple) else (draws,)


def _normal(typed: Normal) -> MultivariateNormal:
    return MultivariateNormal(**vars(typed))


def _places(names: list[str], normal: MultivariateNormal, option: str) -> list[int]:
    known = [f"x{j + 1}" for j in range(len(normal.mean))]
    spelt = [name.lower().replace("^", "").replace("_", "") for name in names]
    if not spelt or len(set(spelt) & set(known)) < len(spelt):
        raise InputError(
            _("{option} must name different variables, from x1 to {last}.", option=option, last=known[-1])
        )
    return list(map(known.index, spelt))


def _entries(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", re.sub(r"\s*=\s*", "=", plain_text(text)))


def marginal(typed: Normal, of: str, results: Results) -> None:
    normal = _normal(typed)
    show(lambda: normal.marginal(_places(_entries(of), normal, "--of")), results)


def condition(typed: Normal, given: str, results: Results) -> None:
    normal, pairs = _normal(typed), [entry.partition("=") for entry in _entries(given)]
    places = _places([pair[0] for pair in pairs], normal, "--given")
    show(lambda: normal.condition({j: pair[2] for j, pair in zip(places, pairs, strict=True)}), results)


def affine(
    typed: Normal, matrix: str, shift: str | None, noise: str | None, y: str | None, results: Results
) -> None:
    if noise is None and y is not None:
        raise InputError(_("-y needs --noise, the covariance of its error."))
    if noise is None:
        show(lambda: _normal(typed).affine(matrix, shift), results)
    elif y is None:
        show(lambda: _normal(typed).joint(matrix, noise, shift), results)
    else:
        show(lambda: _normal(typed).posterior(y, matrix, noise, shift), results)


def product(first: Normal, second: Normal, results: Results) -> None:
    show(lambda: _normal(first).product(_normal(second)), results)


def ask(typed: Normal, method: str, argument: Any, results: Results) -> None:
    show(lambda: getattr(_normal(typed), method)(argument), results)
