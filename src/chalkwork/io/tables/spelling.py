"""How one cell may be spelled: a number, a date, a gap or a word."""

import re
import unicodedata
from typing import Literal

Cell = str | float
Kind = Literal["empty", "missing", "number", "date", "word"]

EXACT_INTEGERS = 2**53
# Among labels only these are gaps: "None", "Na" and "?" can be real answers.
MISSING_LABELS = frozenset(
    {
        "",
        "NA",
        "N/A",
        "n/a",
        "na",
        "N.A.",
        "n.a.",
        "#N/A",
        "<NA>",
        "NaN",
        "nan",
        "NULL",
        "null",
        "-",
        "–",
        "—",
    }
)
MISSING_VALUES = frozenset(
    {text.lower() for text in MISSING_LABELS}
    | {"none", "nat", "-nan", "--", "——", ".", "..", "...", "?", "\\n"}
)


def _number(point: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+" + r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (group == ",")
    digits = rf"(?:\d+|{grouped})(?:[{point}]\d*)?|[{point}]\d+"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf(?:inity)?)", re.ASCII | re.IGNORECASE)


# Arrow runs these patterns too, so none may look ahead.
# By decimal mark. Thousands come in threes, or as in India's 12,34,567.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
# Nearly every number is written so, and needs no closer look.
_is_plain = re.compile(r"-?\d+(?:\.\d+)?(?:e[+-]\d\d)?", re.ASCII).fullmatch
# What each sign inside a number stands for, by decimal mark.
SIGNS = {".": dict.fromkeys(", '’", ""), ",": dict.fromkeys(". '’", "") | {",": "."}}
# Not NFKC, which would turn 10² into 102.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord(odd): ord(plain) for odd, plain in zip("−–\xa0\u202f\u2009\u3000", "--    ", strict=True)
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = r"(?:[T ]\s*\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR_LAST = r"\d\d?[/-]\d\d?(?:[./-]\d{4}|/\d\d)|\d\d?\.\d\d?\.\d{4}"
DATE = re.compile(
    rf"(?:[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?|-(?:0[1-9]|1[0-2])|年\d\d?月(?:\d\d?日)?)|{_YEAR_LAST}"
    rf"|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}|{_MONTH} (?:\d\d?,? )?\d{{4}}){_CLOCK}",
    re.ASCII | re.IGNORECASE,
)

FORMULA_SIGNS = "-=+@＝＋－＠"
# A spreadsheet may start a new cell at a semicolon, a tab or a line break, whatever we meant.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", rf"""(?=['"\s\x00]*[{FORMULA_SIGNS}])"""
_UNGUARDED, _GUARDED = re.compile(_CELL_START + _FORMULA), re.compile(_CELL_START + "'" + _FORMULA)


def guard_formula(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run."""
    return _UNGUARDED.sub(r"\1'", text)


def unguard_formula(text: str) -> str:
    return _GUARDED.sub(r"\1", text) if "'" in text else text


def tidy(text: str) -> str:
    """Without surrounding space and invisible padding, and with accents composed."""
    if (stripped := text.strip()).isascii() and stripped.isprintable():
        return stripped
    text = re.sub(r"\r\n?", "\n", re.sub("[\0\ufeff\u200b]", "", text))
    return unicodedata.normalize("NFC", text.strip())


def narrow(text: str) -> str:
    """With ASCII for full-width characters, true minus signs and special spaces."""
    return text if text.isascii() else text.translate(_NARROW)


def fold(text: str) -> str:
    """The form in which two names are the same but for case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def kind_of(cell: Cell) -> Kind:
    if not isinstance(cell, str) or _is_plain(cell):
        return "number"
    text = narrow(tidy(cell))
    if not text:
        return "empty"
    if NUMBER["."].fullmatch(text) or NUMBER[","].fullmatch(text):
        return "number"
    if text.lower() in MISSING_VALUES:
        return "missing"
    return "date" if DATE.fullmatch(text) else "word"


def mark_shown(text: str) -> str | None:
    """The decimal mark that this number cannot be read without."""
    point, comma = NUMBER["."].fullmatch(text), NUMBER[","].fullmatch(text)
    return None if bool(point) == bool(comma) else "." if point else ","


def to_number(text: str, mark: str) -> float | None:
    """The nearest float to a narrowed text, if it is a number with this decimal mark."""
    return float(text.translate(str.maketrans(SIGNS[mark]))) if NUMBER[mark].fullmatch(text) else None
