"""Questions of probability, about what is typed or about the rows of a file."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from chalkwork import probability
from chalkwork.cli.options import Results, Source
from chalkwork.cli.results import at_work, deliver, result_answer, show
from chalkwork.errors import InputError
from chalkwork.language import _
from chalkwork.probability.reading import named_parts, typed_parts
from chalkwork.probability.rows import mention
from chalkwork.working.cells import first_few

if TYPE_CHECKING:
    from chalkwork.cli.commands.probability import Setting

_FORMULAS = ("given", "variable")


def answer(name: str, results: Results, *arguments: Any, **options: Any) -> None:
    show(lambda: getattr(probability, name)(*arguments, **options), results)


def ask(name: str, about: "tuple[Setting, Source]", results: Results, *formulas: Any, **options: Any) -> None:
    setting, source = about
    ways = [setting.space, setting.distribution, setting.table, source.file or source.example]
    ways.append(options.get("mean") or options.get("variance"))
    if sum(way is not None for way in ways) != 1:
        raise InputError(_("Give one of --space, --distribution, --table, a FILE or --example."))
    if (setting.values and not setting.table) or (setting.columns and not ways[3]):
        raise InputError(_("--values goes with --table, and --columns with a file."))
    if ways[3] is None:
        answer(name, results, _typed(setting), *formulas, **options)
        return
    from chalkwork.cli.data import load_named
    from chalkwork.cli.rows import on_table

    with at_work([source.file], results) as printed:
        texts = [text for text in (*formulas, *map(options.get, _FORMULAS)) if text]
        data = load_named(source, lambda names: _chosen(names, setting.columns, texts))
        respelt = partial(_respelt, data.selection.features)
        options |= {key: respelt(options[key]) for key in _FORMULAS if key in options}
        result = getattr(probability, name)(probability.tabulate(data.X), *map(respelt, formulas), **options)
        printed.append(deliver(on_table(result_answer(result), data), results))


def _typed(setting: "Setting") -> Any:
    if setting.table is None:
        return setting.space or setting.distribution
    axes = named_parts(typed_parts(setting.values or ""))
    return probability.joint(setting.table, list(axes) or None, list(axes.values()) or None)


def _chosen(names: Sequence[str], columns: str | None, texts: list[str]) -> list[str]:
    from chalkwork.cli.data import listed
    from chalkwork.io.tables.columns import match_name

    named = [*listed(columns, names), *(word for text in texts for word in mention(names).findall(text))]
    if not named and len(names) > 2:
        raise InputError(
            _("Name the columns to count with --columns, from: {names}.", names=first_few(names, 30))
        )
    return list(dict.fromkeys(match_name(names, name) for name in named or names))


def _respelt(names: Sequence[str], typed: str | None) -> str | None:
    """With its columns spelt as the file spells them."""
    from chalkwork.io.tables.columns import match_name

    return typed and mention(names).sub(lambda found: match_name(names, found[0]), typed)
