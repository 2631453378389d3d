"""Typed mathematics cut into tokens, each of which knows where in the text it stood."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from lark import Token

from chalkwork.errors import InputError
from chalkwork.language import Message, _
from chalkwork.symbolic.vocabulary import CONSTANTS, FUNCTIONS, GREEK, LOG_WITH_BASE

_SIGNS = {
    "−": "-",
    "–": "-",
    "×": "*",
    "·": "*",
    "⋅": "*",
    "÷": "/",
    "⁄": "/",
    "、": ",",
    "【": "(",
    "】": ")",
}
_SIGNS |= {"≤": "<=", "≥": ">=", "≠": "!=", "√": " sqrt ", "∛": " cbrt ", "∞": " inf ", "∧": "&"}
_SIGNS |= {letter: f" {name} " for name, letter in GREEK.items()}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ"
_KINDS = {"+": "PLUS", "-": "MINUS", "*": "_TIMES", "/": "_OVER", "^": "_POWER", "**": "_POWER", "!": "_BANG"}
_KINDS |= {
    ",": "_COMMA",
    "%": "_MOD",
    "°": "_DEGREE",
    "&": "_AND",
    **dict.fromkeys("([{", "_OPEN"),
    **dict.fromkeys(")]}", "_CLOSE"),
}
_KINDS |= dict.fromkeys(("=", "==", "!=", "<", "<=", ">", ">="), "RELATION")
_KINDS |= {word: f"_{word.upper()}" for word in ("and", "or", "not", "if", "else", "mod")}
_KINDS |= {"且": "_AND", "或": "_OR"}
_ENDS_A_VALUE = ("NUMBER", "NAME", "_CLOSE", "_RIGHT_BAR", "_BANG", "_DEGREE")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    r"|(?P<word>log10|log2|atan2|[^\W\d_]+(?:_?[0-9]+|_[^\W_]+)?)|\*\*|[<>!=]=|\S"
)
_FUNCTION = f"({'|'.join(sorted(FUNCTIONS, key=len, reverse=True))})"
# Such as xsinx, sinax and sinxcosx, but not logit or secant.
_GLUED = re.compile(
    f"(pi|[a-zA-Z])?{_FUNCTION}(pi|[abkmnwx](?=[xyt]$))?(theta|[a-z]|[0-9]+)?(?:{_FUNCTION}([a-z]))?"
)


def unreadable(text: str, place: int, why: Message) -> InputError:
    start = max(place - 30, 0)
    marked = (
        "…" * bool(start)
        + text[start:place]
        + "▸"
        + text[place : place + 30]
        + "…" * (len(text) > place + 30)
    )
    return InputError(
        _("Cannot read “{text}” at character {place}: {why}.", text=marked, place=place + 1, why=why)
    )


def _plain(text: str) -> tuple[str, list[int]]:
    """The text in ordinary characters, and the place that each came from."""
    if text.isascii():
        return text, list(range(len(text) + 1))
    plain, places = "", list[int]()
    for place, character in enumerate(text):
        normal = "".join(_SIGNS.get(part, part) for part in unicodedata.normalize("NFKC", character))
        if character in _RAISED:  # NFKC alone would make x² into x2.
            opens, closes = (
                not place or text[place - 1] not in _RAISED,
                text[place + 1 : place + 2] not in [*_RAISED],
            )
            normal = "^(" * opens + normal + ")" * closes
        elif "FRACTION" in unicodedata.name(character, "") and len(normal) > 1:
            normal = f" {normal} " if plain[-1:].isdigit() else f"({normal})"  # 1½ is then refused.
        elif (
            unicodedata.name(character, "").startswith("SUPERSCRIPT")
            or unicodedata.category(character) == "Lm"
        ):
            normal = character if unicodedata.category(character) != "Lm" else "?"
        if character in "₀₁₂₃₄₅₆₇₈₉" and plain.endswith("log"):
            normal = "_" + normal
        if normal[:1].isdigit() and plain.endswith(" ") and text[place - 1].isalpha():  # θ1 is one name.
            plain, places = plain[:-1], places[:-1]
        plain, places = plain + normal, places + [place] * len(normal)
    return plain, [*places, len(text)]


def _is_function(word: str, called: bool) -> bool:
    """Unless a bracket follows, gamma, log3 and log_p are not."""
    if found := LOG_WITH_BASE.fullmatch(word):
        return called or word in FUNCTIONS or ("_" in word and found[1].isdigit())
    return word.lower() in FUNCTIONS and (called or word not in GREEK)


def _names(word: str, declared: Collection[str], called: bool) -> list[str] | None:
    """xy is a product and xsinx a product with a function, but a longer word is one name."""
    stem = re.sub(r"_.*|[0-9]+$", "", word)
    if (
        word in declared
        or word in CONSTANTS
        or _is_function(word, called)
        or stem in GREEK
        or not stem.isascii()
    ):
        return [word]
    if glued := _GLUED.fullmatch(word):
        return [part for part in glued.groups() if part]
    if called and len(stem) > 2 and "pi" not in stem:
        return None
    if len(stem) > 3 or "_" in word:
        return [word]
    return re.findall("pi|.[0-9]*", word)


def tokens(text: str, declared: Collection[str]) -> Iterator[Token]:
    plain, places = _plain(text)
    last, open_bars, before, is_bare = "", 0, "", False
    for found in _TOKEN.finditer(plain):
        piece, place = found[0], places[found.start()]
        called = plain[found.end() :].lstrip().startswith("(")
        if found["word"] and piece not in _KINDS:
            if (parts := _names(piece, declared, called)) is None:
                raise unreadable(text, place, _("there is no function “{name}”", name=piece))
        else:
            parts = [piece]
        for part in parts:
            if part[0] in ".0123456789" and part != ".":
                if last in ("NUMBER", "_DEGREE") and before != "function's power":
                    raise unreadable(text, place, _("two numbers need a sign between them"))
                kind = "NUMBER"
            elif part == "|":
                kind = "_RIGHT_BAR" if open_bars and last in _ENDS_A_VALUE else "_LEFT_BAR"
                open_bars += 1 if kind == "_LEFT_BAR" else -1
            elif part in _KINDS:
                kind = _KINDS[part]
            elif found["word"]:
                kind = "FUNCTION" if _is_function(part, called) and part not in declared else "NAME"
            else:
                raise unreadable(text, place, _("this sign has no meaning here"))
            if kind == "_OPEN" and is_bare and last != "FUNCTION":  # sin 2(x + 1) has two readings.
                raise unreadable(text, place, _("put brackets round the function's argument"))
            is_bare = (
                part not in ("sqrt", "cbrt")
                if kind == "FUNCTION"
                else is_bare and (kind in ("NUMBER", "_DEGREE") or part == "pi")
            )
            # In sin^2 3x, the 2 belongs to the function.
            raised = kind in ("_POWER", "MINUS", "NUMBER") and before and last != "NUMBER"
            before = (
                "function"
                if kind == "FUNCTION"
                else "function's power"
                if raised and (kind == "_POWER" or before != "function")
                else ""
            )
            yield Token(last := kind, part, start_pos=place)
