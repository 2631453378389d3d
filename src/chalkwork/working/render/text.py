"""Plain text for a terminal."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from chalkwork.working.render.base import Renderer, hanging
from chalkwork.working.render.tall import TallWriter, laid_out
from chalkwork.working.writers import TextWriter

_INDENT = "  "
_LONG_EQUATION = 96


def _broken(line: str, room: int, indent: str) -> list[str]:
    """A long sum goes on below, at a plus sign."""
    first, *terms = re.split(r"(?= \+ )", line)
    lines = [first]
    for term in terms:
        if cell_len(lines[-1] + term) > room:
            lines.append(indent + "  ")
        lines[-1] += term
    return lines


class TextRenderer(Renderer):
    gap = "\n"

    def __init__(self, lang: str, width: int | None) -> None:
        super().__init__(lang, TextWriter(lang))
        self.width, self.display_writer = width, TallWriter(lang)

    def escape(self, text: str) -> str:
        return text

    def maths(self, written: str) -> str:
        return written

    def marked(self, cell: str) -> str:
        return f"*{cell}"

    def heading(self, text: str, level: int) -> str:
        return text if level == 1 else f"\n{text}\n{'-' * cell_len(text)}"

    def paragraph(self, text: str) -> str:
        if self.width is None:
            return text
        from rich.console import Console
        from rich.text import Text

        return "\n".join(line.plain.rstrip() for line in Text(text).wrap(Console(), max(self.width - 5, 20)))

    def numbered(self, steps: Sequence[str], first: int) -> str:
        return "\n".join(hanging(steps, first))

    def equation(self, parts: Sequence[tuple[str, str]]) -> str:
        name, *sides = (f"{relation} {side}".lstrip() for relation, side in parts)
        lines = laid_out(" ".join([name, *sides]))
        room = (self.width or _LONG_EQUATION) - 6
        if sides and max(map(cell_len, lines)) > room:
            indent = " " * min(max(map(cell_len, laid_out(name))), 16)
            leads = [name, *[indent] * (len(sides) - 1)]
            boxes = [laid_out(f"{lead} {side}") for lead, side in zip(leads, sides, strict=True)]
            lines = [line for box in boxes for line in (box if box[1:] else _broken(box[0], room, indent))]
        return "\n".join(_INDENT + line for line in lines)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
        widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]

        def line(cells: Sequence[str]) -> str:
            spaces = [" " * (width - cell_len(cell)) for width, cell in zip(widths, cells, strict=True)]
            aligned = (
                space + cell if right else cell + space
                for space, cell, right in zip(spaces, cells, numeric, strict=True)
            )
            return (_INDENT + "  ".join(aligned)).rstrip()

        return "\n".join(map(line, [header, *rows]))
