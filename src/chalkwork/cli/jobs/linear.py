"""Analysis of variance and regression on a file."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import chalkwork as cw
from chalkwork.cli.commands.linear import Terms
from chalkwork.cli.data import Data, Known, listed, load_named
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import Answer, at_work, deliver, result_answer
from chalkwork.cli.rows import each_part, on_table
from chalkwork.cli.supervised import load_supervised
from chalkwork.engine.parts import is_dask
from chalkwork.errors import InputError
from chalkwork.io.exact import plain_text, spelled_fraction
from chalkwork.io.tables.column_roles import is_number
from chalkwork.io.tables.columns import match_name
from chalkwork.language import _
from chalkwork.stats.linear.predictions import Predictions
from chalkwork.stats.words import rows_step
from chalkwork.working.steps import Section, Step, Working


def _matched(typed: str | None, names: Any) -> list[str]:
    return [match_name(names, name) for name in listed(typed, names)]


def on_groups(
    work: str,
    source: Source,
    response: str,
    factors: str,
    interactions: str,
    results: Results,
    **settings: Any,
) -> None:
    with at_work([source.file], results) as printed:
        data = load_named(source, lambda names: [match_name(names, response), *_matched(factors, names)])
        y, *names = data.selection.features
        crossed: Any = {"all": True, "none": False}.get(interactions.lower())
        if crossed is None:
            terms = (term.split(":") for term in listed(interactions, names))
            crossed = [":".join(match_name(names, name.strip()) for name in term) for term in terms]
        groups = ["".join(names[:1]), names[1:]] if work == "tukey" else [names]
        with data.in_own_terms(type="--type", method="--method"):
            result = getattr(cw.stats, work)(data.frame, y, *groups, interactions=crossed, **settings)
        printed.append(deliver(on_table(result_answer(result), data), results))


def _added(predict: Callable[[Any], Predictions], X: Any, y: Any = None) -> dict[str, np.ndarray]:
    found = predict(X)
    added = {"predicted": found.mean, "predicted_low": found.low, "predicted_high": found.high}
    if y is not None:
        added["residual"] = y.to_numpy(float) - found.mean
    return added


def _typed_row(typed: str, data: Data) -> dict[str, list[Any]]:
    row: dict[str, list[Any]] = {}
    for entry in re.split(r",(?=[^,]*=)", plain_text(typed)):
        name, _equals, text = (piece.strip() for piece in entry.partition("="))
        name, number = text and match_name(data.selection.features, name), spelled_fraction(text)
        if not text or (number is None and is_number(data.frame[name])):
            raise InputError(_("--at takes names with values, such as x=2.5, not “{text}”.", text=entry))
        row[name] = [float(number) if number is not None and is_number(data.frame[name]) else text]
    if absent := [name for name in data.selection.features if name not in row]:
        raise InputError(_("--at needs a value for every predictor: add {name}=…", name=absent[0]))
    return row


def regress(function: str, source: Source, terms: Terms, results: Results, **settings: Any) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(
            source, terms.predictors, terms.response, "mixed", "numbers", copy=bool(results.output)
        )
        names = data.selection.features
        settings |= {"categorical": _matched(terms.categorical, names), "confidence": terms.confidence}
        with data.in_own_terms(degree="--degree", max_degree="--max-degree", ridge="--ridge"):
            result = getattr(cw.stats, function)(data.frame, data.roles["target"], names, **settings)
        answer = result_answer(result)
        if terms.at:
            found = result.predict(_typed_row(terms.at, data))
            more = found.explain()
            section = Section(more.title, more.steps[1:])
            answer = replace(
                answer,
                summary=[*answer.summary, *found.summary().steps[1:]],
                facts={**answer.facts, "predictions": found.to_dict()},
                working=lambda: Working(answer.title, [*result.explain().steps, section]),
                page=lambda: Working(answer.title, [*result.report().steps, section]),
            )
        printed.append(
            deliver(
                on_table(answer, data, lambda: _added(result.predict, data.frame, *data.targets)), results
            )
        )


def fit(
    source: Source,
    columns: str | None,
    target: str | None,
    categorical: str | None,
    results: Results,
    **settings: Any,
) -> None:
    with at_work([source.file], results) as printed:
        data = load_supervised(source, columns, target, "mixed", "numbers", copy=bool(results.output))
        model = cw.LinearRegression(categorical=_matched(categorical, data.selection.features), **settings)
        X, y = data.X, data.frame[data.roles["target"]]
        with data.in_own_terms(degree="--degree", ridge="--ridge"):
            answer = result_answer(model.fit(X, y).result(X, y))
        model._dates = data.dates
        answer = replace(answer, facts={"model": "linear", **answer.facts}, save=model.save)
        printed.append(
            deliver(
                on_table(answer, data, each_part(partial(_added, model.predict_intervals), X, y)), results
            )
        )


def apply(
    model: Any, source: Source, results: Results, *, columns: str | None = None, target: str | None = None
) -> str:
    known = Known(model._names, model.n_features_in_, model._symbols, model._dates)
    data = load_supervised(source, columns, target, "text", "numbers", copy=bool(results.output), known=known)
    X = data.X_as(model.columns_)
    with data.in_own_terms():
        if is_dask(X):  # So many predictions are for --output alone.
            dropped = int(np.isnan(model.predict(X)).sum())
            counts, shown = {"n_used": data.n_rows - dropped, "n_dropped": dropped}, partial(model.explain, X)
            answer = Answer(model._title(), [rows_step(*counts.values())], counts, shown, shown)
        else:
            answer = result_answer(model.predict_intervals(X))
    facts = {"model": "linear", **answer.facts}
    if target is not None:
        facts["r_squared"] = score = model.score(X, data.frame[data.roles["target"]])
        answer = replace(answer, summary=[*answer.summary, Step(_("R² is {value}.", value=score))])
    added = each_part(partial(_added, model.predict_intervals), X, *data.targets)
    return deliver(on_table(replace(answer, facts=facts), data, added), results)
