"""Sentences that are put into a language only when they are shown.

Write ``_("Column {name} is empty.", name=name)``: a whole sentence with named slots. The Chinese
for it goes in one of the gettext catalogues under ``locale/zh``.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

LANGUAGES = ("en", "zh")
CATALOGUES = Path(__file__).parent / "locale"
# Chinese sets a space between its own characters and Latin ones, and a slot may hold either.
_MIXED = r"[\u4e00-\u9fff][A-Za-z0-9]|[A-Za-z0-9][\u4e00-\u9fff]"


class Message(NamedTuple):
    """An English template and its slots. A slot may hold another message, or a list."""

    template: str
    slots: Mapping[str, Any]
    plural: str | None = None

    def __str__(self) -> str:
        return self.render(default_language())

    def render(self, lang: str, show: Callable[[Any], str] = str, escape: Callable[[str], str] = str) -> str:
        """The sentence in ``lang``, with ``escape`` applied to our words and ``show`` to each slot."""
        from string import Formatter

        def fill(value: Any) -> str:
            if isinstance(value, Message):
                return value.render(lang, show, escape)
            if isinstance(value, list):
                return ("、" if lang == "zh" else ", ").join(map(fill, value))
            return show(value)

        english = self.plural if self.plural and self.slots["count"] != 1 else self.template
        template = english if lang == "en" else catalogue(lang).get(self.template, english)
        sentence = ""
        for words, slot, _spec, _conversion in Formatter().parse(template):
            for piece in escape(words), fill(self.slots[slot]) if slot else "":
                sentence += (
                    " " * bool(lang == "zh" and re.fullmatch(_MIXED, sentence[-1:] + piece[:1])) + piece
                )
        return sentence


def _(template: str, /, **slots: Any) -> Message:
    return Message(template, slots)


def ngettext(singular: str, plural: str, /, *, count: float, **slots: Any) -> Message:
    """A sentence whose English depends on whether ``count`` is one."""
    return Message(singular, {"count": count, **slots}, plural)


def language_code(name: str) -> str:
    """``zh`` for ``zh-CN``, ``zh_Hans`` and the like."""
    return name.lower().replace("_", "-").split("-")[0]


def default_language() -> str:
    code = language_code(os.environ.get("CHALKWORK_LANG", "en"))
    return code if code in LANGUAGES else "en"


@cache
def catalogue(lang: str) -> dict[str, str]:
    # Reading the .po files directly leaves no compiled copy to go stale.
    from babel.messages.pofile import read_po

    translations = {}
    for path in sorted((CATALOGUES / lang).glob("*.po")):
        with path.open("rb") as file:
            for entry in read_po(file):
                if entry.id and entry.string:
                    plural = entry.pluralizable
                    translations[str(entry.id[0] if plural else entry.id)] = str(
                        entry.string[0] if plural else entry.string
                    )
    return translations
