"""LaTeX."""

import re
import unicodedata
from collections.abc import Sequence

from chalkwork.working.render.base import Renderer
from chalkwork.working.steps import Working
from chalkwork.working.writers import LatexWriter

_SPELT_OUT = {
    "\\": "backslash",
    "^": "asciicircum",
    "~": "asciitilde",
    "<": "less",
    ">": "greater",
    "|": "bar",
}
_ESCAPES = str.maketrans(
    {character: rf"\text{name}{{}}" for character, name in _SPELT_OUT.items()}
    | {character: "\\" + character for character in "{}$&#%_"}
    # Straight after a line break, these would be read as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_GREEK = re.compile("[α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ]")
_CHINESE = re.compile("[\u2e80-\u9fff\uff00-\uffef]")


class LatexRenderer(Renderer):
    def __init__(self, lang: str) -> None:
        super().__init__(lang, LatexWriter(lang, lambda text: rf"\text{{{self.escape(text)}}}"))

    def standalone(self, working: Working) -> str:
        """A document that has Chinese in it needs XeLaTeX."""
        body = self.document(working)
        kind = "ctexart" if _CHINESE.search(body) else "article"
        preamble = rf"\documentclass{{{kind}}}", r"\usepackage{amsmath}", r"\usepackage[margin=2cm]{geometry}"
        roomy = r"\renewcommand{\arraystretch}{1.25}"  # Or the fractions in a matrix touch.
        return "\n".join([*preamble, roomy, r"\begin{document}", body, r"\end{document}", ""])

    def escape(self, text: str) -> str:
        return _NOT_ASCII.sub(self._sign, text.translate(_ESCAPES))

    def _sign(self, found: re.Match[str]) -> str:
        """TeX's text fonts have no Greek, and few signs."""
        sign = found[0]
        kind, _space, base = unicodedata.decomposition(sign).partition(" ")
        if kind in ("<super>", "<sub>") and " " not in base:
            return rf"\text{kind.strip('<>')}script{{{self.escape(chr(int(base, 16)))}}}"
        is_known = sign in LatexWriter.COMMANDS or _GREEK.match(sign)
        return rf"\ensuremath{{{self.writer.notation(sign, ())}}}" if is_known else sign

    def maths(self, written: str) -> str:
        return rf"\({written}\)"

    def marked(self, cell: str) -> str:
        return rf"\underline{{{cell}}}"

    def heading(self, text: str, level: int) -> str:
        return rf"\{'sub' * (level - 1)}section*{{{text}}}"

    def numbered(self, steps: Sequence[str], first: int) -> str:
        items = (rf"\item[{number}.] {step}" for number, step in enumerate(steps, first))
        return "\n".join([r"\begin{enumerate}", *items, r"\end{enumerate}"])

    def equation(self, parts: Sequence[tuple[str, str]]) -> str:
        # In-line mathematics, because TeX can break that at any sign.
        line = "".join(f"{self.writer.notation(relation, ())} {side} " for relation, side in parts)
        return rf"{{\raggedright\leftskip=3em\hskip-2em\lineskip=4pt\(\displaystyle{line}\)\par}}"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
        top, *lines = (" & ".join(cells) + r" \\" for cells in [header, *rows])
        columns = "".join("r" if right else "l" for right in numeric)
        opening = rf"\begin{{center}}\small\begin{{tabular}}{{{columns}}}"
        return "\n".join(
            [opening, r"\hline", top, r"\hline", *lines, r"\hline", r"\end{tabular}\end{center}"]
        )
