"""The errors and warnings that chalkwork raises."""

from chalkwork.language import LANGUAGES, Message, _, default_language, language_code


class InputError(ValueError):
    """Bad input. The message names the argument, row or column, and the mend."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class LimitError(InputError):
    """Input past a stated limit, refused before the work starts."""


class EmptyTable(InputError):
    """A file with no rows, which among many is simply passed over."""


class CheckError(ArithmeticError):
    """A calculation failed its own check, which is a fault in chalkwork."""


class FitWarning(UserWarning):
    """A fit is valid but needs a second look."""


def chosen_language(lang: str | None) -> str:
    """The code for a ``lang=`` argument."""
    if hasattr(lang, "__len__") and not isinstance(lang, str):
        raise InputError(_("Data was given in the place of lang: give it by name, as in y=… or lengths=…"))
    code = default_language() if lang is None else language_code(str(lang))
    if code not in LANGUAGES:
        raise InputError(_("There is no language “{lang}”: choose en or zh.", lang=lang))
    return code
