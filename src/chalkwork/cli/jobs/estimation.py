"""Estimating from typed values or from a file."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from chalkwork import distributions as d
from chalkwork.cli.commands.estimation import Observed
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import Answer, at_work, deliver, result_answer
from chalkwork.distributions.estimation.catalogue import as_family
from chalkwork.engine import progress
from chalkwork.errors import InputError
from chalkwork.io.exact import as_fraction, plain_text
from chalkwork.language import _
from chalkwork.working.result import Result

if TYPE_CHECKING:
    from chalkwork.io.tables.columns import Kind

_KINDS: "dict[Any, Kind]" = {d.Categorical: "labels", d.Bernoulli: "flags", None: "auto"}
_RESERVED = "family", "x", "prior", "weights", "level"


def _by_name(texts: list[str], option: str) -> dict[str, str]:
    pairs = [re.fullmatch(r"\s*(\w+)\s*=(.+)", plain_text(text), re.DOTALL) for text in texts]
    named = {pair[1].lower(): pair[2].strip() for pair in pairs if pair and pair[1].lower() not in _RESERVED}
    if len(named) < len(texts):
        raise InputError(
            _("Write each {option} as a parameter's name, =, and its value, once.", option=option)
        )
    return named


def _on_file(job: Callable[[Any, Any], Result], family: Any, observed: Observed, source: Source) -> Answer:
    from chalkwork.cli.data import load
    from chalkwork.cli.rows import on_table

    roles = {"weights": observed.weights}
    data = load(source, observed.columns, _KINDS.get(family, "numbers"), roles, over_time=False, copy=False)
    if len(columns := data.selection.features) > 1 and (family is None or issubclass(family, d.Univariate)):
        raise InputError(
            _("This model takes one column: choose from {columns} with --columns.", columns=columns)
        )
    data = replace(data, keeps_gaps=len(columns) > 1)
    progress.update(_("Working"))
    with data.in_own_terms(weights="--weights"):
        return on_table(result_answer(job(data.X, data.extras.get("sample_weight"))), data)


def _run(
    job: Callable[[Any, Any], Result], family: Any, observed: Observed, source: Source, results: Results
) -> None:
    if (observed.values is None) == (source.file is None and source.example is None):
        raise InputError(_("Give the data in one way: --values, a FILE, or --example."))
    if observed.values is not None and (observed.columns is not None or source != type(source)()):
        raise InputError(
            _("--columns and the options for reading a file do not apply to --values: leave them out.")
        )
    with at_work([source.file], results) as printed:
        if observed.values is None:
            answer = _on_file(job, family, observed, source)
        else:
            answer = result_answer(job(observed.values, observed.weights))
        printed.append(deliver(answer, results))


def infer(
    name: str, family: str, priors: list[str] | None, observed: Observed, source: Source, results: Results
) -> None:
    kind, known = as_family(family), _by_name(observed.known or [], "--known")
    level = float(as_fraction(observed.level, "--level"))
    is_bare = priors and len(priors) == 1 and "=" not in plain_text(priors[0]).partition("(")[0]
    prior = priors and (priors[0] if is_bare else _by_name(priors, "--prior"))

    def job(x: Any, weights: Any) -> Result:
        return getattr(d, name)(family=kind, x=x, prior=prior, weights=weights, level=level, **known)

    _run(job, kind, observed, source, results)


def rank(family: str | None, observed: Observed, source: Source, results: Results) -> None:
    families = [name for name in plain_text(family or "").split(",") if name.strip()]
    if len(families) == 1:
        return infer("estimate", families[0], None, observed, source, results)
    if replace(observed, values=None, columns=None, weights=None) != Observed():
        raise InputError(_("--known and --level need one family: name it with --family."))
    return _run(lambda x, weights: d.rank_families(x, families, weights), None, observed, source, results)
