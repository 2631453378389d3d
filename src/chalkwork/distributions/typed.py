"""A distribution from text such as ``gamma(shape=2, rate=1/2)``."""

import inspect
import re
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
    **{"u": "Uniform", "exp": "Exponential", "mvn": "MultivariateNormal", "invgamma": "InverseGamma"},
}


def _key(name: str) -> str:
    return re.sub(r"[\s_'’-]|分布", "", plain_text(name).lower())


def families() -> dict[str, type[Distribution]]:
    kinds = {name: getattr(distributions, name) for name in dir(distributions) if name[0].isupper()}
    return {name: kind for name, kind in kinds.items() if getattr(kind, "letters", None)}


def family_named(text: str) -> type[Distribution]:
    """By its name in Python, English or Chinese, in any letter case."""
    known = families()
    for name, kind in known.items():
        if (
            _key(text) in (name.lower(), _key(kind.title.render("en")))
            or _OTHER_NAMES.get(_key(text)) == name
        ):
            return kind
    for kind in known.values():
        if _key(text) == _key(kind.title.render("zh")):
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


def as_distribution(value: Any, name: str = "distribution") -> Distribution:
    if isinstance(value, Distribution):
        return value
    found = (
        isinstance(value, str)
        and len(value) < _LONGEST
        and re.fullmatch(r"([^()]+)(?:\((.*)\))?", plain_text(value).strip(), re.DOTALL)
    )
    if not found:
        raise InputError(
            _(
                "{name} must be a distribution, such as normal(0, 1), not “{value}”.",
                name=name,
                value=str(value)[:40],
            )
        )
    kind, pieces = family_named(found[1]), _arguments(found[2] or "")
    if len(kind.letters) == 1 and hasattr(kind, "symbols") and len(pieces) > 1:
        pieces = [",".join(pieces)]  # Its one list may go without brackets.
    names = list(kind.__dataclass_fields__)[: len(kind.letters)]
    by_letter = dict(zip(kind.letters, names, strict=True))
    split = [piece.rpartition("=")[::2] for piece in pieces]
    ordered = [_value(text) for key, text in split if not key]
    named = {
        by_letter.get(key.strip(), key.strip().lower()): _value(text.strip()) for key, text in split if key
    }
    try:
        if len(ordered) + len(named) < len(split) or len(split) > len(names) or not set(named) <= set(names):
            raise TypeError
        inspect.signature(kind).bind(*ordered, **named)
    except TypeError:
        raise InputError(
            _(
                "Write it as {form}, not “{value}”.",
                form=f"{kind.__name__}({', '.join(names)})",
                value=value[:60],
            )
        ) from None
    return kind(*ordered, **named)


def as_univariate(value: Any, name: str = "distribution") -> Univariate:
    if not isinstance(found := as_distribution(value, name), Univariate):
        raise InputError(
            _("This needs a distribution of one number, and {name} has several.", name=type(found).__name__)
        )
    return found
