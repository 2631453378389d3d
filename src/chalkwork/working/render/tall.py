"""Matrices in a terminal, with a line for each row."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from chalkwork.working.writers import TextWriter

# Control characters, which users' text cannot hold by the time that it is written.
_START, _NEXT, _END = "\x02", "\x1e", "\x03"


class TallWriter(TextWriter):
    """Marks each matrix's rows, for `laid_out`."""

    def matrix(self, rows: Sequence[Sequence[str]], bar: int | None = None) -> str:
        if len(rows) < 2 or any(_START in cell for row in rows for cell in row):
            return super().matrix(rows, bar)
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        gaps = ["", *(" │ " if j == bar else "  " for j in range(1, len(widths)))]
        brackets = ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
        lines = (
            left
            + "".join(
                gap + " " * (width - cell_len(cell)) + cell
                for gap, width, cell in zip(gaps, widths, row, strict=True)
            )
            + right
            for (left, right), row in zip(map(tuple, brackets), rows, strict=True)
        )
        return _START + _NEXT.join(lines) + _END


def laid_out(written: str) -> list[str]:
    """The lines of one formula, with its parts side by side and centred."""
    boxes = [part.split(_NEXT) for part in re.split(f"[{_START}{_END}]", written)]
    height = max(map(len, boxes))
    lines = [""] * height
    for box in boxes:
        top, blank = (height - 1) // 2 - (len(box) - 1) // 2, " " * cell_len(box[0])
        for row in range(height):
            lines[row] += box[row - top] if 0 <= row - top < len(box) else blank
    return [line.rstrip() for line in lines]
