"""A page with no scripts and nothing to fetch: MathML, inline SVG and an embedded maths font."""

import base64
import html
import itertools
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from math_core import LatexToMathML

from chalkwork.language import _, ngettext
from chalkwork.working.expressions import DIGITS, Number
from chalkwork.working.render.base import Renderer
from chalkwork.working.render.wrapping import (
    PAGE_ROOM,
    PHONE_ROOM,
    column_widths,
    folds,
    has_long_word,
    parsed,
    wrapped,
)
from chalkwork.working.steps import Frames, Picture, Working
from chalkwork.working.writers import LatexWriter, TextWriter, visible

_ASSETS = Path(__file__).parent.parent / "assets"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; img-src data:"
# Only a maths font can stretch or enlarge these.
_TALL = re.compile(r"\\(left|begin|sqrt|binom|sum|prod|int)(?![a-z])")
# A browser may break the line after a formula, and so start the next with a full stop.
_BEFORE_PUNCTUATION = re.compile(r"<math(?:(?!</?math).)*</math>[,.:;，。：；、）]")


@cache
def _style(with_font: bool) -> str:
    font = base64.b64encode((_ASSETS / "maths.woff2").read_bytes()).decode()
    face = f'@font-face{{font-family:"chalkwork maths";src:url(data:font/woff2;base64,{font})}}'
    return f"<style>{face * with_font}\n{(_ASSETS / 'working.css').read_text(encoding='utf-8')}</style>"


def _either(wide: str, narrow: str) -> str:
    """The style sheet shows the one that suits the screen."""
    return wide if wide == narrow else f'<div class="wide">{wide}</div><div class="narrow">{narrow}</div>'


class HtmlRenderer(Renderer):
    gap = "\n"

    def __init__(self, lang: str) -> None:
        super().__init__(lang, LatexWriter(lang, self._set_aside))
        self._texts: list[str] = []
        self._converter, self._pictures = LatexToMathML(), itertools.count()
        self._needs_font = self._is_page = False

    def _set_aside(self, text: str) -> str:
        """A user's text never passes through the LaTeX parser: a token holds its place."""
        self._texts.append(text)
        return rf"\text{{TEXT{len(self._texts) - 1}END}}"

    def _mathml(self, latex: str) -> str:
        self._needs_font |= bool(_TALL.search(latex))
        mathml = self._converter.convert_with_local_state(latex, displaystyle=False)
        return re.sub(r"TEXT(\d+)END", lambda token: self.escape(self._texts[int(token[1])]), mathml)

    def fragment(self, working: Working) -> str:
        """Each cell's output stands alone, since any other may be cleared. So the font is added sparingly."""
        # A notebook's MathJax would otherwise read dollar signs in users' text as mathematics.
        classes, lang = "chalkwork tex2jax_ignore mathjax_ignore", {"en": "en", "zh": "zh-Hans"}[self.lang]
        body = self.document(working)
        return f'{_style(self._needs_font)}\n<article class="{classes}" lang="{lang}">\n{body}\n</article>'

    def page(self, working: Working) -> str:
        self._needs_font = self._is_page = True
        checked = ngettext(
            "Made with chalkwork, which worked out the {count} equation on this page again and found it "
            "true.",
            "Made with chalkwork, which worked out all {count} equations on this page again and found them "
            "true.",
            count=working.check(),
        )
        footer = checked if checked.slots["count"] else _("Made with chalkwork.")
        return f"""<!doctype html>
<html lang="{self.lang}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{self.escape(visible(working.title.render(self.lang)))}</title>
<link rel="icon" href="data:,">
</head>
<body class="chalkwork-page">
{self.fragment(working)}
<footer>{self.inline(footer)}</footer>
</body>
</html>
"""

    def escape(self, text: str) -> str:
        return html.escape(text)

    def maths(self, written: str) -> str:
        mathml = self._mathml(written)
        return wrapped(parsed(mathml), displayed=False) if len(written) > 40 else mathml

    def number(self, number: Number) -> str:
        """As text, in the font of the words around it."""
        mantissa, _e, exponent = number.write(TextWriter(self.lang), DIGITS).replace("-", "−").partition("e")
        return f"{mantissa}×10<sup>{exponent}</sup>" if exponent else mantissa

    def marked(self, cell: str) -> str:
        return f"<mark>{cell}</mark>"

    def heading(self, text: str, level: int) -> str:
        return f"<h{level}>{text}</h{level}>"

    def paragraph(self, text: str) -> str:
        return "<p>" + _BEFORE_PUNCTUATION.sub(r'<span class="joined">\g<0></span>', text) + "</p>"

    def numbered(self, steps: Sequence[str], first: int) -> str:
        return f'<ol start="{first}">\n' + "\n".join(f"<li>{step}</li>" for step in steps) + "\n</ol>"

    def equation(self, parts: Sequence[tuple[str, str]]) -> str:
        sides = (
            f"{relation and '{}'}{self.writer.notation(relation, ())} {side}" for relation, side in parts
        )
        formulas = [parsed(self._mathml(rf"\displaystyle {side}")) for side in sides]
        forms = ("".join(wrapped(formula, opening) for formula in formulas) for opening in (False, True))
        return _either(*(f'<div class="equation">{form}</div>' for form in forms))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
        kinds = [' class="number"' if right else "" for right in numeric]

        widths = column_widths([header, *rows])
        header, *rows = (
            [f'<div class="long">{cell}</div>' if has_long_word(cell) else cell for cell in line]
            for line in (header, *rows)
        )

        def written(columns: Sequence[int]) -> str:
            def line(tag: str, cells: Sequence[str]) -> str:
                return "<tr>" + "".join(f"<{tag}{kinds[j]}>{cells[j]}</{tag}>" for j in columns) + "</tr>\n"

            head, body = line("th", header), "".join(line("td", row) for row in rows)
            return f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'

        return _either(*("".join(map(written, folds(widths, room))) for room in (PAGE_ROOM, PHONE_ROOM)))

    def picture(self, picture: Picture) -> str:
        from chalkwork.working.figures import inline_svg, narrow_svg

        figure, name = picture.draw(self.lang), str(next(self._pictures))
        svg = inline_svg(figure, name)
        if not figure.get_constrained_layout():
            svg = f'<div class="fixed">{svg}</div>'
        elif self._is_page:
            svg = _either(svg, narrow_svg(figure, name))
        caption = f"<figcaption>{self.inline(picture.caption)}</figcaption>" if picture.caption else ""
        return f"<figure>{svg}{caption}</figure>"

    def frames(self, frames: Frames) -> str:
        # Radio buttons and the style sheet do the stepping. The form keeps each set of buttons apart.
        labels = frames.labels or range(1, len(frames.pictures) + 1)
        parts = (
            f'<label><input type="radio" name="frame"{" checked" * (place == 0)}>{self.inline(label)}</label>'
            + self.picture(picture)
            for place, (label, picture) in enumerate(zip(labels, frames.pictures, strict=True))
        )
        return f'<form class="frames">{"".join(parts)}</form>'
