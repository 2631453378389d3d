"""The walk over a working that every format shares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from numbers import Integral, Real
from typing import Any

from chalkwork.language import Message
from chalkwork.working.equations import Definition
from chalkwork.working.expressions import DIGITS, Expression, Number
from chalkwork.working.steps import Block, Frames, Picture, Section, Statement, Step, Table, Working
from chalkwork.working.writers import Writer, visible


def _is_number(cell: Any) -> bool:
    last = cell[-1] if isinstance(cell, list) and cell else cell
    return isinstance(last, Real | Number) or (isinstance(last, str) and bool(re.fullmatch(r"[\d.]+%", last)))


class Renderer(ABC):
    """All text reaches the output through `escape`, ours and users' alike."""

    gap = "\n\n"

    def __init__(self, lang: str, writer: Writer) -> None:
        self.lang, self.writer, self.display_writer = lang, writer, writer

    def document(self, working: Working) -> str:
        parts, count = [self.heading(self.inline(working.title), 1)], 0
        for is_section, items in groupby(working.steps, key=lambda item: isinstance(item, Section)):
            run: list[Any] = list(items)
            for section in run if is_section else [Section(working.title, run, working.numbered)]:
                if is_section:
                    parts.append(self.heading(self.inline(section.title), 2))
                if section.numbered:
                    parts.append(self.numbered([self._step(step) for step in section.steps], count + 1))
                    count += len(section.steps)
                else:
                    parts += [self.unnumbered(self._step(step)) for step in section.steps]
        return self.join(parts)

    def join(self, parts: Sequence[str]) -> str:
        return self.gap.join(filter(None, parts))

    def _step(self, step: Step) -> str:
        parts = [self._block(step.text)]
        for is_step, blocks in groupby(step.content, key=lambda block: isinstance(block, Step)):
            written = [self._block(block) for block in blocks]
            parts += [self.numbered(written, 1)] if is_step else written
        return self.gap.join(filter(None, parts))

    def _block(self, block: Block) -> str:
        if isinstance(block, Step):
            return self._step(block)
        if isinstance(block, Statement | Definition):
            return self.equation(block.parts(self.display_writer))
        if isinstance(block, Picture):
            return self.picture(block)
        if isinstance(block, Frames):
            return self.frames(block)
        if isinstance(block, Message):
            return self.paragraph(self.inline(block))
        return self._table(block)

    def _table(self, table: Table) -> str:
        rows = [[self.inline(cell) for cell in row] for row in table.rows]
        for row, column in table.marked:
            rows[row][column] = self.marked(rows[row][column])
        numeric = [any(map(_is_number, column)) for column in zip(*table.rows, strict=True)]
        numeric = numeric or [False] * len(table.header)
        return self.table([self.inline(cell) for cell in table.header], rows, numeric)

    def inline(self, value: Any) -> str:
        if isinstance(value, Message):
            return value.render(self.lang, self.inline, self.escape)
        if isinstance(value, list):
            return " ".join(map(self.inline, value))
        if isinstance(value, Real) and not isinstance(value, Integral):
            value = Number(value)
        if isinstance(value, Number):
            return self.number(value)
        if isinstance(value, Expression):
            return self.maths(value.write(self.writer, DIGITS))
        return self.escape(visible(value))

    def number(self, number: Number) -> str:
        written = number.write(self.writer, DIGITS)
        return written if written.replace(".", "").isdigit() else self.maths(written)

    def unnumbered(self, step: str) -> str:
        return step

    def paragraph(self, text: str) -> str:
        return text

    def picture(self, picture: Picture) -> str:
        return ""

    def frames(self, frames: Frames) -> str:
        return ""

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def maths(self, written: str) -> str: ...

    @abstractmethod
    def marked(self, cell: str) -> str: ...

    @abstractmethod
    def heading(self, text: str, level: int) -> str: ...

    @abstractmethod
    def numbered(self, steps: Sequence[str], first: int) -> str: ...

    @abstractmethod
    def equation(self, parts: Sequence[tuple[str, str]]) -> str: ...

    @abstractmethod
    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str: ...


def hanging(steps: Sequence[str], first: int) -> list[str]:
    """Each step after its number, with its later lines indented to match."""
    labels = [f"{number}. " for number in range(first, first + len(steps))]
    lines = [step.split("\n") for step in steps]
    return [
        "\n".join([label + head, *(line and " " * len(label) + line for line in rest)])
        for label, (head, *rest) in zip(labels, lines, strict=True)
    ]
