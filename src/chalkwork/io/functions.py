"""Functions that users pass in."""

import inspect
from collections.abc import Callable
from typing import Any

from chalkwork.errors import InputError
from chalkwork.language import _


def check_takes(function: Callable[..., Any], name: str, *arguments: str) -> None:
    """Refuse, before any call, one that cannot take these arguments. A TypeError inside it stays its own."""
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # Some built-in functions do not say.
        return
    try:
        signature.bind(*arguments)
    except TypeError:
        raise InputError(
            _(
                "{name} must be a function of ({wanted}), but it takes ({taken}).",
                name=name,
                wanted=", ".join(arguments),
                taken=", ".join(signature.parameters),
            )
        ) from None
