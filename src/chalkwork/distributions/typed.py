"""A distribution from text such as ``gamma(shape=2, rate=1/2)``."""

import inspect
import re
from contextlib import suppress
from functools import cache
from typing import Any

from chalkwork import distributions
from chalkwork.distributions.base import Distribution
from chalkwork.distributions.univariate import Univariate
from chalkwork.errors import InputError
from chalkwork.io.exact import plain_text
from chalkwork.language import _

_LONGEST = 100_000
_OTHER_NAMES = {
    **dict.fromkeys(("n", "gaussian", "norm"), "Normal"),
    **dict.fromkeys(("t", "student", "studentst"), "StudentT"),
    **dict.fromkeys(("chi2", "chisquare", "χ2", "χ^2"), "ChiSquared"),
    **dict.fromkeys(("b", "bin", "binom"), "Binomial"),
    **{"pois": "Poisson", "geom": "Geometric", "bern": "Bernoulli", "unif": "Uniform"},
    **{"u": "Uniform", "exp": "Exponential", "mvn": "MultivariateNormal", "invgamma": "InverseGamma"},
}


_GREEK = {"lambda": "λ", "mu": "μ", "sigma": "σ", "nu": "ν"}


def _key(name: str) -> str:
    return re.sub(r"[\s_'’-]|分布", "", plain_text(name).lower())


@cache
def families() -> dict[str, type[Distribution]]:
    kinds = {name: getattr(distributions, name) for name in dir(distributions) if name[0].isupper()}
    return {name: kind for name, kind in kinds.items() if getattr(kind, "letters", None)}


def family_named(text: str) -> type[Distribution]:
    """By its name in Python, English or Chinese, in any letter case."""
    known, key = families(), _key(text)
    for lang in "en", "zh":
        for name, kind in known.items():
            if key in (name.lower(), _key(kind.title.render(lang))) or _OTHER_NAMES.get(key) == name:
                return kind
    raise InputError(
        _("There is no distribution “{value}”: choose from {choices}.", value=text[:40], choices=list(known))
    )


def _arguments(text: str) -> list[str]:
    """Split at the commas outside brackets."""
    pieces, depth = [""], 0
    for token in re.split(r"([\[\]{}(),])", text):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces if piece.strip() or len(pieces) > 1]


def _value(text: str) -> Any:
    """A table such as ``{rain: 0.4, sun: 0.6}`` becomes a dict; the distribution reads everything else."""
    if ":" not in text:
        return text
    pairs = [entry.rpartition(":")[::2] for entry in _arguments(text.strip("{}[] "))]
    table = {int(key) if re.fullmatch(r"-?[0-9]{1,15}\s*", key) else key.strip(" '\""): p for key, p in pairs}
    if len(table) < len(pairs):
        raise InputError(_("The labels in {name} must all differ.", name=text[:40]))
    return table


def family_and_arguments(text: Any, name: str) -> tuple[type[Distribution], dict[str, str]]:
    """The text of each parameter that is given, by its name."""
    is_text = isinstance(text, str) and len(text) < _LONGEST
    if not (found := is_text and re.fullmatch(r"([^()]+)(?:\((.*)\))?", text.strip(), re.DOTALL)):
        problem = _(
            "{name} must be a distribution, such as normal(0, 1), not “{value}”.",
            name=name,
            value=str(text)[:40],
        )
        raise InputError(problem)
    kind, pieces = family_named(found[1]), _arguments(found[2] or "")
    if len(kind.letters) == 1 and hasattr(kind, "symbols") and len(pieces) > 1:
        pieces = [",".join(pieces)]  # Its one list may go without brackets.
    names = list(kind.__dataclass_fields__)[: len(kind.letters)]
    by_letter = dict(zip(kind.letters, names, strict=True))
    keyed = [pair for piece in pieces if (pair := re.fullmatch(r"(\w+)\s*=\s*(.*)", piece, re.DOTALL))]
    ordered = [piece for piece in pieces if piece not in [pair[0] for pair in keyed]]
    named = {by_letter.get(_GREEK.get(pair[1], pair[1]), pair[1].lower()): pair[2] for pair in keyed}
    if len(ordered) + len(named) == len(pieces) <= len(names) and set(named) <= set(names):
        with suppress(TypeError):
            return kind, inspect.signature(kind).bind(*ordered, **named).arguments
    form = f"{kind.__name__}({', '.join(names)})"
    raise InputError(_("Write it as {form}, not “{value}”.", form=form, value=text[:60]))


def as_distribution(value: Any, name: str = "distribution") -> Distribution:
    if isinstance(value, Distribution):
        return value
    kind, texts = family_and_arguments(plain_text(value) if isinstance(value, str) else value, name)
    if "sd" in texts and "=" not in value:  # In N(170, 8²) the square is the variance.
        texts["sd"] = texts["sd"].removesuffix("^2")
    return kind(**{parameter: _value(text) for parameter, text in texts.items()})


def as_univariate(value: Any, name: str = "distribution") -> Univariate:
    if not isinstance(found := as_distribution(value, name), Univariate):
        raise InputError(
            _("This needs a distribution of one number, and {name} has several.", name=type(found).__name__)
        )
    return found
