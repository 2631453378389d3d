"""Describing and testing a file's columns, or what was typed."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from chalkwork import stats
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer
from chalkwork.errors import InputError
from chalkwork.io.exact import as_fraction, plain_text, typed_rows
from chalkwork.language import _

if TYPE_CHECKING:
    from chalkwork.cli.data import Data

_OF_COUNTS = ("chi2_test", "fisher_test", "chi2_fit")
_MOST_SAMPLES = {
    **dict.fromkeys(("normality", "chi2_fit", "describe"), 1),
    **dict.fromkeys(
        ("t_test", "z_test", "proportion_test", "mann_whitney", "wilcoxon", "chi2_test", "fisher_test"), 2
    ),
}
_OPTIONS = ("mean", "median", "sd", "success", "expected", "estimated", "alternative", "quantiles")


def run(name: str, given: Any, source: Source, results: Results, settings: dict[str, Any]) -> None:
    with at_work([source.file], results) as printed:
        typed = {
            kind: settings.pop(kind, None) or getattr(given, kind, None)
            for kind in ("values", "figures", "counts")
        }
        typed = {kind: text for kind, text in typed.items() if text}
        settings = {key: value for key, value in settings.items() if value is not None}
        if name not in ("describe", "missing"):
            settings["confidence"] = given.confidence
        if "=" in (shares := plain_text(settings.get("expected", ""))):
            settings["expected"] = dict(re.findall(r"\s*([^=,;]+?)\s*=\s*([^\s,;]*)[,;]?", shares))
        named = (getattr(given, role, None) for role in ("columns", "response", "group", "levels"))
        if len(typed) + bool(source.file or source.example or any(named) or "order" in settings) != 1:
            raise InputError(_("Give the data once: a FILE, an --example, or typed as --help shows."))
        data, samples = (
            (None, _typed(name, *typed.popitem(), settings))
            if typed
            else _filed(name, given, source, settings)
        )
        if len(samples) > (most := _MOST_SAMPLES.get(name, len(samples))):
            raise InputError(
                _(
                    "This command takes at most {most} samples or columns, not {count}.",
                    most=most,
                    count=len(samples),
                )
            )
        try:
            with data.in_own_terms() if data else nullcontext():
                answer = result_answer(getattr(stats, name)(*samples, **settings))
        except InputError as error:
            slots = dict(error.message.slots)
            if "value" in slots or "levels" in slots:
                slots |= {"name": f"--{slots['name']}"} if slots.get("name") in _OPTIONS else {}
            if "instead" in slots:
                slots["instead"] = _("--levels or {command}", command=slots["instead"].replace("_", "-"))
            raise type(error)(error.message._replace(slots=slots)) from error
        if data:
            from chalkwork.cli.rows import on_table

            answer = on_table(answer, data)
        printed.append(deliver(answer, results))


def _typed(name: str, kind: str, text: Any, settings: dict[str, Any]) -> list[Any]:
    if name in _OF_COUNTS:
        return [text]
    if kind == "counts":
        pairs = [re.fullmatch(r"(\d{1,15})/(\d{1,15})", cell) for row in typed_rows(text) for cell in row]
        if not pairs or None in pairs:
            raise InputError(_("Write --counts as successes/trials, such as “45/100; 30/90”."))
        settings["trials"] = [int(pair[2]) for pair in pairs if pair]
        return [int(pair[1]) for pair in pairs if pair]
    rows = [[as_fraction(cell, "--" + kind) for cell in row] for row in typed_rows(text) or [[text]]]
    if kind == "values":
        return [list(map(float, row)) for row in rows]
    if any(len(row) != 3 or row[2] % 1 for row in rows):
        raise InputError(
            _("Write --figures as each sample's mean, sd and size, such as “5.1 1.2 20; 4.3 1.5 18”.")
        )
    return [stats.Summary(mean, sd, int(n)) for mean, sd, n in rows]


def _filed(name: str, given: Any, source: Source, settings: dict[str, Any]) -> tuple["Data", list[Any]]:
    from chalkwork.cli.data import listed, load_named
    from chalkwork.cli.jobs.ordering import in_order
    from chalkwork.io.tables.columns import match_name

    response, group, levels = (getattr(given, role, None) for role in ("response", "group", "levels"))
    is_whole = name in ("describe", "missing") or (name in _OF_COUNTS and not given.columns)

    def choose(names: Sequence[str]) -> list[str]:
        asked = listed(given.columns, names) or [role for role in (response, group) if role]
        if (
            (given.columns and (response or group))
            or (group and not response)
            or (levels and not group)
            or not (asked or is_whole or len(names) == 1)
        ):
            raise InputError(
                _(
                    "Choose from {columns}: give --response, with any --group, or else --columns.",
                    columns=list(names[:12]),
                )
            )
        if len(set(chosen := [match_name(names, one) for one in asked])) < len(chosen):
            raise InputError(
                _("Column “{column}” is named twice: choose different columns.", column=chosen[-1])
            )
        return chosen or list(names)

    data = load_named(source, choose)
    columns = [data.frame[column] for column in data.selection.features]
    if "order" in settings:
        ordered = in_order(
            data.frame[[column.name for column in columns[: 1 if group else None]]], settings.pop("order")
        )
        columns = [ordered.get(column.name, column) for column in columns]
    if name in _OF_COUNTS:
        return data, _counts(name, data.X) if is_whole else [column.astype("category") for column in columns]
    if is_whole:
        return data, [columns[0] if name == "describe" and len(columns) == 1 else data.X]
    if not group:
        return data, columns
    from pandas import CategoricalDtype

    values, groups = columns
    if levels:
        found = {_spelled(level): level for level in groups.dropna().unique()}
        chosen = list(
            dict.fromkeys(found[_level(list(found), level)] for level in listed(levels, list(found)))
        )
        kept = groups.isin(chosen) | groups.isna()
        values, groups = values[kept], groups[kept].astype(CategoricalDtype(chosen))
    settings["by"] = groups
    return data, [values]


def _counts(name: str, frame: Any) -> list[Any]:
    """Without labels in front, rows of data could be mistaken for counts."""
    labels, *others = (column for _name, column in frame.items())
    if labels.dtype.kind in "fiu" or (
        name == "chi2_fit" and (len(others) > 1 or (others and not labels.is_unique))
    ):
        raise InputError(
            _("Name the columns to count with --columns. A table of counts needs labels in its first column.")
        )
    return [frame if name != "chi2_fit" else dict(zip(labels, *others, strict=True)) if others else labels]


def _spelled(level: Any) -> str:
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def _level(levels: list[str], typed: str) -> str:
    from chalkwork.io.tables.columns import match_name

    try:
        return match_name(levels, typed)
    except InputError:
        raise InputError(
            _("There is no group “{name}”: the groups are {names}.", name=typed, names=levels[:30])
        ) from None
