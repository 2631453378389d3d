"""Asking questions of a Bayesian network, fitting one to a table, and applying it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import chalkwork as cw
from chalkwork.cli.commands.bayesnet import Network
from chalkwork.cli.data import Data, listed, open_source, whole
from chalkwork.cli.jobs.applying import unused
from chalkwork.cli.options import LongResults, Results, Source
from chalkwork.cli.results import Answer, at_work, deliver, result_answer
from chalkwork.cli.rows import each_part, table_answer
from chalkwork.engine import progress
from chalkwork.engine.parallel import Sums
from chalkwork.engine.parts import row_parts
from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count
from chalkwork.io.model_file import is_model_file
from chalkwork.io.tables.columns import Selection
from chalkwork.io.tables.writing import write_table
from chalkwork.language import _
from chalkwork.models.bayesnet.evidence import given_twice, match_columns
from chalkwork.models.bayesnet.examples import EXAMPLES
from chalkwork.models.bayesnet.model import BayesNet
from chalkwork.models.bayesnet.query_steps import best_states, given_sentence, posterior_table
from chalkwork.models.bayesnet.sample_steps import worth
from chalkwork.models.bayesnet.typed import as_parents
from chalkwork.working.cells import MOST_ROWS, first_few, nats, part_shown
from chalkwork.working.steps import Step, Table

_MOST_PRINTED = 2000
_OPTIONS = {"states": "--hidden", "prior": "--prior", "prior_rows": "--prior-rows"}


def _opened(where: Network) -> BayesNet:
    if (where.file is None) == (where.example is None):
        raise InputError(
            _("Give one network: a file, or --example with one of {names}.", names=list(EXAMPLES))
        )
    is_bif = where.file is not None and not is_model_file(where.file)
    if where.encoding and not is_bif:
        raise unused("encoding", str(where.file or "--example"))
    if where.file is None:
        return BayesNet.example(str(where.example))
    if is_bif:
        return BayesNet.read(where.file, encoding=where.encoding)
    if not isinstance(model := cw.load(where.file), BayesNet):
        raise InputError(_("{path} does not hold a Bayesian network.", path=where.file))
    return model


def _pairs(typed: Sequence[str] | None) -> dict[str, str]:
    """A comma parts two pairs only if an equals sign follows it, so a state may hold either."""
    pairs: dict[str, str] = {}
    for text in typed or ():
        for pair in re.split("[,，](?=[^,，]*[=＝])", text.strip(",， ")):
            name, *value = (part.strip() for part in re.split("[=＝]", pair, maxsplit=1))
            if not (name and any(value)):
                raise InputError(_("Write “{text}” as name=value.", text=pair))
            if pairs.setdefault(name, value[0]) != value[0]:
                raise given_twice(name)
    return pairs


def _named(model: BayesNet, typed: str | None) -> list[str]:
    return model._graph.named(model._graph.find_all(listed(typed, model.variables_)))


def _saving(model: BayesNet) -> Callable[[Path], None]:
    return lambda path: (model.write if path.name.lower().endswith((".bif", ".bif.gz")) else model.save)(path)


def _answer(model: BayesNet, summary: Step, result: Any, facts: Mapping[str, Any]) -> Answer:
    """A result's own summary is cut short, but a command prints all that it was asked for."""
    return Answer(model._title(), [summary], facts, result.explain, result.report)


def show(where: Network, results: Results) -> None:
    with at_work([where.file], results) as printed:
        model = _opened(where)
        rows = [
            [name, ", ".join(map(str, states[:12])) + ", …" * (len(states) > 12), ", ".join(parents)]
            for (name, states), parents in zip(model.states_.items(), model.parents_.values(), strict=True)
        ]
        table = Table([_("variable"), _("states"), _("parents")], rows[:_MOST_PRINTED])
        summary = [Step(model._size(), table, part_shown(len(table.rows), len(rows)))]
        answer = Answer(
            model._title(),
            summary,
            model.to_dict(),
            model.explain,
            lambda: model.report(None),
            save=_saving(model),
        )
        printed.append(deliver(answer, results))


def _joint(model: BayesNet, names: list[str], evidence: Mapping[str, str]) -> Answer:
    result = model.query(names, evidence)
    rows = pd.MultiIndex.from_product(result.states, names=names)
    frame = pd.Series(result.table.ravel(), rows, name="probability").reset_index(allow_duplicates=True)
    table = Table([*names, _("probability")], frame.head(_MOST_PRINTED).to_numpy(object).tolist())
    summary = Step(
        given_sentence(evidence, result.log_evidence), table, part_shown(_MOST_PRINTED, len(frame))
    )
    return replace(_answer(model, summary, result, result.to_dict()), write=partial(write_table, frame))


def _marginals(
    model: BayesNet, names: list[str], evidence: Mapping[str, str], samples: int | None, seed: int
) -> Answer:
    result: Any
    errors = None
    if samples is not None:
        result = model.likelihood_weighting(evidence, samples, seed)
        found, errors = (
            {name: part[name] for name in names} for part in (result.probabilities, result.standard_errors)
        )
    elif len(names) == 1:  # Its working is the shorter.
        result = model.query(names, evidence)
        found = {names[0]: result.probabilities}
    else:
        result = model.marginals(evidence, names)
        found = result.probabilities
    facts = {"probabilities": found, "log_evidence": result.log_evidence}
    frame = pd.DataFrame(
        [(name, *item) for name in names for item in found[name].items()],
        columns=["variable", "state", "probability"],
    )
    shown = posterior_table(found, errors, _MOST_PRINTED)
    if errors:
        facts |= {"standard_errors": errors, "ess": result.ess, "n_samples": result.n_samples}
        frame["standard_error"] = [error for name in names for error in errors[name].values()]
        shown += worth(result)
    summary = Step(given_sentence(evidence, np.nan if errors else result.log_evidence), *shown)
    return replace(_answer(model, summary, result, facts), write=partial(write_table, frame))


def query(
    where: Network,
    target: str | None,
    given: list[str] | None,
    joint: bool,
    method: str,
    samples: int | None,
    seed: int | None,
    results: Results,
) -> None:
    exact = as_choice(method, "--method", ["exact", "weighting"]) == "exact"
    for name, value in ({"samples": samples, "seed": seed} if exact else {"joint": joint or None}).items():
        if value is not None:
            raise unused(name, f"--method {method}")
    samples = None if exact else as_count(100_000 if samples is None else samples, "--samples")
    with at_work([where.file], results) as printed:
        model, evidence = _opened(where), _pairs(given)
        names = _named(model, target) or model.variables_
        progress.update(_("Working"))
        answer = (
            _joint(model, names, evidence)
            if joint
            else _marginals(model, names, evidence, samples, seed or 0)
        )
        printed.append(deliver(answer, results))


def independent(where: Network, between: str, given: list[str] | None, results: Results) -> None:
    with at_work([where.file], results) as printed:
        model = _opened(where)
        if len(sides := listed(between, model.variables_)) != 2:
            raise InputError(_("--between takes two variables, such as a,b."))
        names = [
            name if name in model.variables_ else name.partition("=")[0]
            for name in listed(",".join(given or ()), model.variables_)
        ]
        result = model.independent(sides[0], sides[1], names)
        printed.append(deliver(result_answer(result), results))


def most_probable(where: Network, given: list[str] | None, results: Results) -> None:
    with at_work([where.file], results) as printed:
        model, evidence = _opened(where), _pairs(given)
        result, log_evidence = model.most_probable(evidence), model.log_likelihood(evidence)
        shown = best_states(result.states, result.log_probability - log_evidence, _MOST_PRINTED)
        summary = Step(given_sentence(evidence, log_evidence), *shown)
        printed.append(deliver(_answer(model, summary, result, result.to_dict()), results))


def sample(where: Network, n: int, seed: int, results: Results) -> None:
    with at_work([where.file], results) as printed:
        model = _opened(where)
        frame = model.sample(as_count(n, "-n"), seed)
        table = Table(model.variables_, frame.head(MOST_ROWS).astype(str).to_numpy().tolist())
        shown = [] if results.output else [table, part_shown(MOST_ROWS, n)]
        answer = Answer(
            model._title(),
            [Step(_("Rows drawn, each parent before its children: {count}.", count=n), *shown)],
            {
                "n_rows": n,
                "columns": model.variables_,
                **({"rows": frame.to_numpy(object).tolist()} if results.json and shown else {}),
            },
            lambda: model.explain(frame),
            lambda: model.report(frame),
            partial(write_table, frame),
        )
        printed.append(deliver(answer, results))


def _load(source: Source, states: Mapping[str, Any], copy: bool) -> tuple[Data, pd.DataFrame]:
    """The table, and its columns under their variables' names. ``states`` is None where not yet known."""
    with open_source(source) as table:
        found = match_columns(table.names, list(states))
        labels = {column: states[name] for name, column in found.items()}
        frame = table.frame(list(labels), True, listed(source.text, table.names), labels)
        left_out = {name: _("not in the network") for name in frame.columns if name not in labels}
        selection = Selection(list(labels), None, left_out, "labels", {})
        data = Data(source, frame, selection, {}, None, None, table.copy(frame[[]]) if copy else None)
    data = whole(data, table)
    return data, data.X_as(list(found))


def fit(
    source: Source,
    arcs: str | None,
    network: Path | None,
    hidden: str | None,
    target: str | None,
    settings: dict[str, Any],
    results: LongResults,
) -> None:
    if (arcs is None) == (network is None):
        raise InputError(_("Give the graph once: --arcs “a->b, b->c”, or --network with a file."))
    if target and not results.output:
        raise InputError(_("--target chooses the columns that --output adds: give --output too."))
    if network and hidden:
        raise unused("hidden", "--network")
    with at_work([source.file, network], results) as printed:
        sizes = {
            name: as_count(int(k) if k.isdecimal() else k, "--hidden")
            for name, k in _pairs([hidden] if hidden else []).items()
        }
        model = BayesNet(arcs, sizes or None)
        if network:
            given = _opened(Network(network))
            model = BayesNet(given.parents_, given.states_, given.tables_)
        settings["random_state"] = settings.pop("seed")
        model.set_params(**{key: value for key, value in settings.items() if value is not None})
        data, X = _load(
            source, model.states_ if network else dict.fromkeys(as_parents(arcs)), bool(results.output)
        )
        progress.update(_("Working"))
        with data.in_own_terms(**_OPTIONS):
            model.fit(X, checkpoint=results.checkpoint)
            answer = table_answer(
                model,
                data,
                X,
                model.to_dict(),
                model._steps.summary(model),
                each_part(partial(_predictions, model, *_targets(model, X, target)), X),
            )
            printed.append(deliver(replace(answer, save=_saving(model)), results))


def _targets(model: BayesNet, X: Any, target: str | None) -> tuple[list[str], bool]:
    """The variables to predict, and whether they were named. If not, those with gaps or no column."""
    if names := _named(model, target):
        return names, True
    gaps = row_parts(X).sum(lambda rows: rows.X.isna().sum())
    return [name for name in model.variables_ if gaps.get(name, 1)], False


def _posteriors(model: BayesNet, names: list[str], named: bool, X: pd.DataFrame) -> dict[str, np.ndarray]:
    """Of a named target given the other cells, or else of what is missing given the rest."""
    if named:
        return {name: model.predict_proba(X, name) for name in names}
    found = model.marginals(X, names).probabilities
    return {name: np.array(list(chances.values())).T for name, chances in found.items()}


def _predictions(model: BayesNet, names: list[str], named: bool, X: pd.DataFrame) -> dict[str, Any]:
    posteriors = _posteriors(model, names, named, X)
    columns, states = {"log_probability": model.score_samples(X)}, model.states_
    for name, table in posteriors.items():
        columns[f"predicted_{name}"] = np.array(states[name], object)[table.argmax(axis=1)]
        columns |= {f"p_{name}={state}": p for state, p in zip(states[name], table.T, strict=True)}
    return columns


def apply(model: BayesNet, source: Source, results: Results, *, target: str | None = None) -> str:
    data, X = _load(source, model.states_, bool(results.output))
    progress.update(_("Working"))
    with data.in_own_terms():
        value, targets, states = model.log_likelihood(X), _targets(model, X, target), model.states_
        totals = row_parts(X).sum(
            lambda rows: Sums(table.sum(axis=0) for table in _posteriors(model, *targets, rows.X).values())
        )
        means = {
            name: dict(zip(states[name], (total / data.n_rows).tolist(), strict=True))
            for name, total in zip(targets[0], totals, strict=True)
        }
        summary = [Step(_("The log-likelihood of these rows is {value}.", value=nats(value)))]
        if absent := [name for name in states if name not in X.columns]:
            summary.insert(
                0, Step(_("Not observed, as they have no column: {variables}.", variables=first_few(absent)))
            )
        if means:
            summary.append(Step(_("The posteriors, averaged over the rows:"), *posterior_table(means)))
        facts = {"model": "bayesnet", "log_likelihood": value, "mean_probabilities": means}
        return deliver(
            table_answer(
                model, data, X, facts, summary, each_part(partial(_predictions, model, *targets), X)
            ),
            results,
        )
