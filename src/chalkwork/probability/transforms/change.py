"""The distribution of a function of random variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from chalkwork.errors import InputError
from chalkwork.io.arrays import as_choice, as_count
from chalkwork.language import _
from chalkwork.probability.reading import as_names, product, typed_parts
from chalkwork.probability.sources import as_outcomes, distribution_in, is_continuous
from chalkwork.probability.spaces import marginal
from chalkwork.working.later import later
from chalkwork.working.result import Pictured, plain

_NAMED = re.compile(r"\s*([^\W\d]\w*)\s*[=＝](?!=)(.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Transformed(Pictured):
    solved: bool
    names: list[str]  # of the new variables
    density: Any = None  # a SymPy expression; None if they are discrete, or it could not be solved
    probabilities: dict[Any, Any] | None = None  # of each single value that has one
    distribution: Any = None  # the named distribution that it turns out to be
    _change: Any = field(default=None, repr=False)

    @property
    def cdf(self) -> Any:
        """Like ``density``, where one variable's has a closed form."""
        return self._change and self._change.cdfs[1]

    def to_dict(self) -> dict[str, Any]:
        chances = self.probabilities or {}
        formulas = {name: getattr(self, name) for name in ("density", "cdf")}
        return {
            "solved": self.solved,
            "names": self.names,
            **{name: None if formula is None else str(formula) for name, formula in formulas.items()},
            **plain({"outcomes": list(chances), "probabilities": list(chances.values())}),
            "distribution": self.distribution and self.distribution.to_dict(),
        }


def transform(distribution: Any, formula: Any, *, method: str = "both", support: Any = None) -> Transformed:
    """The distribution of ``formula``, or of several, which may be named as in ``"u = x + y, v = x - y"``.

    ``distribution`` may also be a space, a dict or list of independent ones, or a typed density with its
    ``support``. ``method`` is the working to show for one continuous variable: cdf, jacobian or both.
    """
    as_choice(method, "method", ("both", "cdf", "jacobian"))
    parts = [(None, distribution)] if support is not None else _parts(distribution)
    laws = [distribution_in(part) for _name, part in parts] if support is None else []
    is_normal = len(laws) == 1 and type(laws[0]).__name__ == "MultivariateNormal"
    is_space = support is None and len(parts) == 1 and parts[0][0] is None
    is_space = is_space and (laws[0] is None or hasattr(laws[0], "symbols"))
    space = as_outcomes(distribution, formula) if is_space else None
    known = list(space.columns) if space else [name for name, _part in parts if name]
    names, texts = _formulas(formula, known)
    if space:
        return _discrete(space, names, texts, method)

    from chalkwork.probability.transforms import solving, sources
    from chalkwork.symbolic.grammar import parse_expression, variable

    if support is None and not is_normal and not any(map(is_continuous, laws)):
        if len(known) < len(parts):
            known = [x.name for x in _symbols(texts, len(parts), known)]
        spaces = [as_outcomes(part) for _name, part in parts]
        return _discrete(product(dict(zip(known, spaces, strict=True))), names, texts, method)
    count = as_count(
        len(laws[0].mean) if is_normal else len(parts), "distribution", most=sources.MOST_VARIABLES
    )
    as_choice(method, "method", ("both", "cdf", "jacobian") if count == 1 else ("both", "jacobian"))
    xs = [variable(name) for name in known] if len(known) == count else _symbols(texts, count, known)
    formulas = [parse_expression(text, "formula", variables=known) for text in texts]
    if support is not None:
        source = sources.typed(distribution, support, xs[0])
    elif is_normal:
        source = sources.normal(laws[0], xs)
    elif all(map(is_continuous, laws)):
        source = sources.independent(laws, xs)
    else:
        raise InputError(_("The variables must be all discrete or all continuous."))
    ys = [variable(name) for name in _new_names(names, [x.name for x in xs])]
    change = solving.solved(source, formulas, ys)
    return Transformed(
        change.density is not None,
        [y.name for y in ys],
        change.density,
        {float(value): p for value, p in change.atoms.items()},
        change.named,
        change,
        _working=later("probability.transforms.steps.working", change, method),
        _picture=later("probability.transforms.pictures.change_picture", change),
    )


def _parts(given: Any) -> list[tuple[str | None, Any]]:
    """Independent variables, each with its name if it has one. Anything else is one part."""
    if isinstance(given, str):
        return [*typed_parts(given)] or [(None, given)]
    given = getattr(given, "parts", given)
    if isinstance(given, Mapping) and any(map(distribution_in, given.values())):
        return [(str(name), part) for name, part in given.items()]
    if isinstance(given, list | tuple) and any(map(distribution_in, given[:10])):
        return [(None, part) for part in given]
    return [(None, given)]


def _formulas(formula: Any, known: list[str]) -> tuple[list[str | None], list[Any]]:
    if isinstance(formula, Mapping):
        return [*map(str, formula)], [*formula.values()]
    if isinstance(formula, str):
        depths = accumulate((mark in "([{（") - (mark in ")]}）") for mark in formula)
        commas = [place for place, depth in enumerate(depths) if not depth and formula[place] in ",，;；"]
        formula = [formula[a + 1 : b] for a, b in pairwise([-1, *commas, len(formula)])]
    texts = list(formula) if isinstance(formula, list | tuple) and formula else [formula]
    found = [_NAMED.fullmatch(text) if isinstance(text, str) else None for text in texts]
    named = [
        (at[1], at[2]) if at and at[1] not in known else (None, text)
        for at, text in zip(found, texts, strict=True)
    ]
    return [name for name, _text in named], [text for _name, text in named]


def _symbols(texts: list[Any], count: int, known: list[str]) -> list[Any]:
    """Variables with no names take those of the formulas, in alphabetical order."""
    from chalkwork.symbolic.grammar import parse, variable

    found = sorted(
        {x for text in texts for x in parse(text, "formula", variables=known).free_symbols}, key=str
    )
    if known or len(found) != count:
        usual = [variable(name) for name in as_names(None, count)]
        if not known and set(found) <= set(usual):
            return usual
        raise InputError(
            _(
                "formula uses {names}, but there are {count} variables: name each, as in "
                "“x = normal(0, 1); y = uniform(0, 1)”.",
                names=[x.name for x in found],
                count=count,
            )
        )
    return found


def _new_names(names: list[str | None], taken: list[str]) -> list[str]:
    numbered = [f"{letter}{number}" for letter in "yz" for number in range(1, len(names) + 1)]
    spare = (
        name for name in [*("yzw" if len(names) == 1 else "uvw"), *numbered] if name not in [*taken, *names]
    )
    return as_names([*taken, *(name or next(spare) for name in names)], len(taken) + len(names))[len(taken) :]


def _discrete(space: Any, names: list[str | None], texts: list[Any], method: str) -> Transformed:
    as_choice(method, "method", ["both"])
    new = _new_names(names, list(space.columns))
    result = marginal(space, **dict(zip(new, texts, strict=True)))
    return Transformed(
        True,
        new,
        probabilities=result.probabilities,
        _working=lambda: (_("Change of variables"), result._working()[1]),
        _picture=result.plot,
    )
