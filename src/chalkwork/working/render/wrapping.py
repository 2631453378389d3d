"""Browsers break neither a formula nor a table, so both are cut into pieces that fit a phone.

Widths are estimates, in digits.
"""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, fromstring, tostring

from rich.cells import cell_len

_SHORT, _FORMULA_ROOM = 28, 42
PHONE_ROOM, PAGE_ROOM = 47, 85  # for a table
_LONG_WORD, _BROKEN_WORD = 22, 13  # The style sheet gives a broken word that much room.
# Where a line may break, best first.
_BREAKS = {"+": 0, "−": 0, ",": 0, "/": 1, "⋅": 2, "∣": -1, ")": 3}


def parsed(mathml: str) -> Element:
    """XML knows only the names of its own few signs."""
    return fromstring(re.sub(r"&(?!lt|gt|amp|quot)\w+;", lambda name: html.unescape(name[0]), mathml))


def _width(node: Element) -> float:
    inner = [_width(child) for child in node]
    match node.tag:
        case "mfrac" | "munder" | "mover" | "munderover":
            return max(inner) + 0.5
        case "msub" | "msup" | "msubsup":
            return inner[0] + 0.7 * max(inner[1:])
        case "mtable":
            columns = zip(*([_width(cell) for cell in row] for row in node), strict=False)
            return sum(max(column) + 1.5 for column in columns)
        case "mo":
            return 2.3 if node.text in ("+", "−", "=", "≈") and node.get("rspace") != "0" else 1.1
    return sum(inner) + cell_len(node.text or "") + 2 * (node.tag == "msqrt")


def _sign(text: str) -> Element:
    sign = Element("mo", stretchy="false")
    sign.text = text
    return sign


def _spread(nodes: Sequence[Element]) -> Iterator[Element]:
    """Groups give up their members, unless brackets stretch round them."""
    for node in nodes:
        is_loose = node.tag == "mrow" and len(node) and not _is_bracketed(node)
        yield from _spread(list(node)) if is_loose else [node]


def _is_bracketed(node: Element) -> bool:
    return (
        node.tag == "mrow"
        and len(node) > 2
        and node[0].tag == "mo"
        and not node[0].get("stretchy")
        and (node[0].text in ("(", "[", "{", "|", "‖"))
    )


def _opened(node: Element, is_alone: bool) -> list[Element] | None:
    """A fraction, root or bracket written along the line, where it can break."""

    def enclosed(part: Element) -> list[Element]:
        return [_sign("("), *_spread([part]), _sign(")")] if part.tag not in ("mn", "mi") else [part]

    if node.tag == "mfrac" and not node.get("linethickness"):
        along = [*enclosed(node[0]), _sign("/"), *enclosed(node[1])]
        return along if is_alone else [_sign("["), *along, _sign("]")]
    if node.tag == "msqrt":
        return [_sign("√"), _sign("("), *_spread(list(node)), _sign(")")]
    if _is_bracketed(node) and node[0].text == "(":
        return [_sign("("), *_spread(list(node)[1:-1]), _sign(")")]
    return None


def _cuts(nodes: Sequence[Element]) -> list[int]:
    """The places of the best kind of break that there is, in the fewest brackets."""
    depth, ranks = 0, {}
    for at, node in enumerate(nodes):
        sign = node.text if node.tag == "mo" else None
        depth += (sign in ("(", "[")) - (sign in (")", "]"))
        place = at + (sign in (",", ")"))
        if sign == ")" and (place == len(nodes) or nodes[place].tag != "mspace"):
            continue  # Only between factors that stand side by side.
        if sign in _BREAKS and node.get("rspace") != "0" and 0 < place < len(nodes):
            ranks[place] = depth, _BREAKS[sign]
    best = min(ranks.values(), default=None)
    return [place for place, rank in ranks.items() if rank == best]


def _pieces(nodes: list[Element], opening: bool) -> Iterator[list[Element]]:
    widths = list(map(_width, nodes))
    if sum(widths) > _SHORT and (cuts := _cuts(nodes)):
        for start, end in pairwise([0, *cuts, len(nodes)]):
            yield from _pieces(nodes[start:end], opening)
        return
    widest = widths.index(max(widths))
    is_alone = all(
        node.text in ("=", "≈", "+") or not _width(node) for node in nodes if node is not nodes[widest]
    )
    if opening and sum(widths) > _FORMULA_ROOM and (along := _opened(nodes[widest], is_alone)):
        yield from _pieces([*nodes[:widest], *along, *nodes[widest + 1 :]], opening)
    else:
        yield nodes


def wrapped(formula: Element, opening: bool = False, displayed: bool = True) -> str:
    """Each piece as a formula of its own. With ``opening``, whatever is still too wide is taken apart."""

    style = ' displaystyle="true"' * displayed

    def written(piece: list[Element]) -> str:
        # After an empty group, a leading sign is spaced as one between two terms.
        inner = "".join(tostring(node, "unicode", short_empty_elements=False) for node in piece)
        return f"<math{style}>{'<mrow></mrow>' * (piece[0].tag == 'mo')}{inner}</math>"

    return "".join(map(written, _pieces(list(_spread(list(formula))) or [Element("mrow")], opening)))


def _longest_word(cell: str) -> int:
    return max(map(cell_len, html.unescape(re.sub("<math.*?</math>|<[^>]*>", "", cell)).split()), default=0)


def has_long_word(cell: str) -> bool:
    return len(cell) > _LONG_WORD / 2 and _longest_word(cell) > _LONG_WORD


def _least_width(cell: str) -> float:
    """Words may go on separate lines, and a formula may not."""
    formulas = [_width(parsed(mathml)) for mathml in re.findall("<math.*?</math>", cell)]
    word = _longest_word(cell)
    return max([*formulas, _BROKEN_WORD if word > _LONG_WORD else word]) + 1.4


def column_widths(lines: Sequence[Sequence[str]]) -> list[float]:
    return [max(map(_least_width, column)) for column in zip(*lines, strict=True)]


def folds(columns: Sequence[float], whole: int) -> list[list[int]]:
    """A table's columns in groups that fit, each after the first column, which names the rows."""
    if not columns:
        return [[]]
    first, *widths = columns
    groups, used = [[0]], first
    # Even shares, so that no column is left by itself.
    room = max(whole - first, whole / 3)
    share = sum(widths) / max(-(-sum(widths) // room), 1)
    for column, width in enumerate(widths, 1):
        if used > first and (used - first + width > room or used - first >= share):
            groups.append([0])
            used = first
        groups[-1].append(column)
        used += width
    return groups
