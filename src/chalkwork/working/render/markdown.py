"""Markdown, with mathematics that both KaTeX and MathJax read."""

import re
from collections.abc import Sequence

from chalkwork.working.render.base import Renderer, hanging
from chalkwork.working.writers import LatexWriter

# Character references stay text everywhere; a backslash before a bracket or a dollar sign does not.
_REFERENCES = str.maketrans({character: f"&#{ord(character)};" for character in "\\`*_[]<>&|$~#"})
# The two engines disagree on escapes inside \text, so these characters are set outside it.
_AS_MATHS = {
    **{character: "\\" + character for character in "$&#%_"},
    **{
        "\\": r"\backslash",
        "{": r"\lbrace",
        "}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "|": r"\vert",
    },
    **{"<": r"\lt", ">": r"\gt", "*": r"\ast", "~": r"\sim", "^": r"\hat{}", "`": r"\grave{}"},
}
_LONG_EQUATION = 110
_SPECIAL = re.compile(f"([{re.escape(''.join(_AS_MATHS))}])")


def _quote(text: str) -> str:
    pieces = (piece for piece in _SPECIAL.split(text) if piece)
    return "".join(
        f"{{{_AS_MATHS[piece]}}}" if piece in _AS_MATHS else rf"\text{{{piece}}}" for piece in pieces
    )


class MarkdownRenderer(Renderer):
    def __init__(self, lang: str) -> None:
        super().__init__(lang, LatexWriter(lang, _quote))

    def escape(self, text: str) -> str:
        return text.translate(_REFERENCES)

    def maths(self, written: str) -> str:
        return f"${written.strip()}$"

    def marked(self, cell: str) -> str:
        return f"**{cell}**"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {text}"

    def numbered(self, steps: Sequence[str], first: int) -> str:
        return self.join(hanging(steps, first))

    def equation(self, parts: Sequence[tuple[str, str]]) -> str:
        (_none, name), *rest = parts
        sides = [f"{self.writer.notation(relation, ())} {side}" for relation, side in rest]
        if len(line := " ".join([name, *sides])) > _LONG_EQUATION:
            line = r"\begin{aligned}" + name + " &" + r" \\ &".join(sides) + r"\end{aligned}"
        return f"$$\n{line}\n$$"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
        rule = ["--:" if right else ":--" for right in numeric]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])
