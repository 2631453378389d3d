"""The record of working."""

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from chalkwork.errors import CheckError, InputError, chosen_language
from chalkwork.io.atomic import replacing
from chalkwork.language import Message, _
from chalkwork.working.equations import Definition
from chalkwork.working.writers import TextWriter, Writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@runtime_checkable
class Statement(Protocol):
    """An equation or an inequality, which can be checked."""

    def holds(self) -> bool: ...

    def parts(self, writer: Writer) -> list[tuple[str, str]]:
        """Each side with the relation that leads to it."""


@dataclass(frozen=True)
class Table:
    """A cell is a message, an expression, a number, a user's text, or a list of those."""

    header: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    marked: frozenset[tuple[int, int]] = frozenset()  # (row, column) of the cells to draw the eye to


@dataclass(frozen=True)
class Picture:
    """Drawn only for a page. ``draw`` takes the language."""

    draw: "Callable[[str], Figure]"
    caption: Message | None = None


@dataclass(frozen=True)
class Frames:
    """Pictures that the reader of a page steps through, one at a time."""

    pictures: Sequence[Picture]
    labels: Sequence[Any] | None = None  # on their buttons; by default 1, 2, 3


class Step:
    """A sentence that says why, then any equations, tables, pictures, sentences and sub-steps."""

    def __init__(self, text: Message, *content: "Block | None") -> None:
        self.text, self.content = text, [block for block in content if block is not None]


class Conclusion(Step):
    """A step that states the answer, and makes sense without the others."""


Block = Message | Statement | Definition | Table | Picture | Frames | Step


@dataclass(frozen=True)
class Section:
    title: Message
    steps: Sequence[Step]
    numbered: bool = True


class Working:
    """Steps in one language, to print, to put in a document or on a page, or to check."""

    def __init__(
        self,
        title: Message,
        steps: Sequence[Step | Section],
        lang: str | None = None,
        *,
        numbered: bool = True,
    ) -> None:
        self.title, self.steps, self.lang, self.numbered = title, list(steps), chosen_language(lang), numbered

    def equations(self) -> list[Statement]:
        return list(_equations(self.steps))

    def check(self) -> int:
        """Evaluate every displayed equation afresh. Returns how many hold, and raises if one does not."""
        equations = self.equations()
        for equation in equations:
            if not equation.holds():
                parts = equation.parts(TextWriter(self.lang))
                raise CheckError(
                    "This is false:" + "".join(f"{relation} {side} " for relation, side in parts)
                )
        return len(equations)

    def text(self, width: int | None = None) -> str:
        """For a terminal, with sentences wrapped to ``width`` if it is given."""
        from chalkwork.working.render.text import TextRenderer

        return TextRenderer(self.lang, width).document(self)

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def markdown(self) -> str:
        """GitHub's Markdown, with the mathematics between dollar signs."""
        from chalkwork.working.render.markdown import MarkdownRenderer

        return MarkdownRenderer(self.lang).document(self)

    def latex(self, standalone: bool = False) -> str:
        """LaTeX that needs only amsmath, or with ``standalone`` a whole document."""
        from chalkwork.working.render.latex import LatexRenderer

        renderer = LatexRenderer(self.lang)
        return renderer.standalone(self) if standalone else renderer.document(self)

    def html(self) -> str:
        """A whole page that needs no network and no scripts."""
        from chalkwork.working.render.html import HtmlRenderer

        return HtmlRenderer(self.lang).page(self)

    def _repr_html_(self) -> str:
        from chalkwork.working.render.html import HtmlRenderer

        return HtmlRenderer(self.lang).fragment(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, or for a name that ends in .md, .tex or .txt, that format."""
        check_name(path)
        formats = {".md": self.markdown, ".tex": lambda: self.latex(standalone=True), ".txt": self.text}
        content = formats.get(Path(path).suffix.lower(), self.html)()
        with replacing(path) as draft:
            draft.write_text(content, encoding="utf-8")


def show(working: Working) -> None:
    """Typeset in a notebook, and printed anywhere else."""
    if hasattr(builtins, "display"):  # IPython puts it there.
        builtins.display(working)
    else:
        print(working, end="\n\n")


def check_name(path: str | os.PathLike[str]) -> None:
    """Refuse a name that promises a format which `Working.save` does not write."""
    if Path(path).suffix.lower() not in ("", ".html", ".htm", ".md", ".tex", ".txt"):
        raise InputError(
            _(
                "The name {path} must end in .html, .md, .tex or .txt. For a PDF, print the page from a "
                "browser.",
                path=path,
            )
        )


def _equations(blocks: Iterable[Block | Section]) -> Iterator[Statement]:
    for block in blocks:
        if isinstance(block, Statement):
            yield block
        elif isinstance(block, Step | Section):
            yield from _equations(block.content if isinstance(block, Step) else block.steps)
