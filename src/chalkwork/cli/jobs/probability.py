"""Questions of probability, about what is typed or about the rows of a file."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from chalkwork import probability
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer, show
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.probability.reading import named_parts, typed_parts

if TYPE_CHECKING:
    from chalkwork.cli.commands.probability import Setting
    from chalkwork.cli.data import Data

_FORMULAS = ("given", "variable")


def answer(name: str, results: Results, *arguments: Any, **options: Any) -> None:
    show(lambda: getattr(probability, name)(*arguments, **options), results)


def ask(
    name: str, setting: "Setting", source: Source, results: Results, *formulas: Any, **options: Any
) -> None:
    ways = [setting.space, setting.distribution, setting.table, source.file or source.example]
    ways.append(options.get("mean") or options.get("variance"))
    if sum(way is not None for way in ways) != 1:
        raise InputError(_("Give one of --space, --distribution, --table, a FILE or --example."))
    if (setting.values and not setting.table) or (setting.columns and not ways[3]):
        raise InputError(_("--values goes with --table, and --columns with a file."))
    if ways[3] is None:
        answer(name, results, _typed(setting), *formulas, **options)
        return
    with at_work([source.file], results) as printed:
        texts = [text for text in (*formulas, *map(options.get, _FORMULAS)) if text]
        data, respelt = _read(source, setting.columns, texts)
        options |= {key: respelt(options[key]) for key in _FORMULAS if key in options}
        result = getattr(probability, name)(probability.tabulate(data.X), *map(respelt, formulas), **options)
        found = result_answer(result)
        read = data.describe()[: 1 + bool(data.selection.left_out)]  # The result says what it did with gaps.
        facts = {"n_rows": len(data.frame), "columns": data.selection.features, **found.facts}
        printed.append(deliver(replace(found, summary=[*read, *found.summary], facts=facts), results))


def _typed(setting: "Setting") -> Any:
    if setting.table is None:
        return setting.space or setting.distribution
    axes = named_parts(typed_parts(setting.values or ""))
    return probability.joint(setting.table, list(axes) or None, list(axes.values()) or None)


def _read(source: Source, columns: str | None, texts: list[str]) -> "tuple[Data, Callable[[Any], Any]]":
    """Numbers and labels side by side; and a function that spells a formula's columns as the file does."""
    from chalkwork.cli.data import Data, listed, open_source
    from chalkwork.io.tables.column_roles import is_number
    from chalkwork.io.tables.columns import Selection, match_name

    with open_source(source) as table:
        longest_first = sorted(table.names, key=len, reverse=True)
        mention = re.compile(
            rf"(?<![A-Za-z_])({'|'.join(map(re.escape, longest_first))})(?![A-Za-z0-9_])", re.I
        )
        named = [*listed(columns, table.names), *(word for text in texts for word in mention.findall(text))]
        names = list(dict.fromkeys(match_name(table.names, name) for name in named))
        if not names and len(table.names) > 2:
            raise InputError(
                _("Name the columns to count with --columns, from: {names}.", names=table.names[:30])
            )
        names, text = names or list(table.names), listed(source.text, table.names)
        frame = table.frame(names, True, text, {})
        if words := [name for name in names if not is_number(frame[name])]:
            frame = table.frame(names, True, text, dict.fromkeys(words))  # Now checked as labels.
        left_out = {name: _("it was not asked for") for name in table.names if name not in names}
    data = Data(source, frame, Selection(names, None, left_out, "auto", {}), {}, None, None, None)
    return data, lambda typed: typed and mention.sub(lambda found: match_name(names, found[0]), typed)
