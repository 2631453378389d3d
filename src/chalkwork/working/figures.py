"""The look that all pictures share, and how one gets onto a page."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from chalkwork.errors import chosen_language
from chalkwork.language import Message
from chalkwork.working import narrow
from chalkwork.working.labels import Labels, elided
from chalkwork.working.writers import visible

# The first six are Okabe and Ito's, which readers with colour blindness can tell apart.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#6B4C9A",
    "#8C6D31",
    "#B2182B",
    "#667788",
    *(
        "#17BECF",
        "#BCBD22",
        "#F781BF",
        "#004D40",
        "#FF8A65",
        "#1A237E",
        "#A6D854",
        "#B39DDB",
        "#5D4037",
        "#000000",
    ),
)
GREY = "#8A9099"
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Zen Hei",
)
_MARKERS = re.compile(r'<use [^>]*( style="[^"]*")/>(?:\s*<use [^>]*\1/>)+')


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


class Drawing(Figure):
    """A figure that shows in a notebook without pyplot, and knows its language."""

    lang = "en"
    labels: Labels | None = None

    def words(self, text: Any, most: int = 48) -> str:
        """A label that stays text: a pair of dollar signs would start matplotlib's mathematics."""
        words = visible(text.render(self.lang) if isinstance(text, Message) else text)
        return elided(words, most).replace("$", r"\$")

    def _repr_html_(self) -> str:
        return inline_svg(self)


@cache
def _style() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)],
        "font.size": 9.5,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.formatter.limits": (-5, 7),
        "legend.frameon": False,
    }


@contextmanager
def drawing(lang: str | None, height: float) -> Iterator[Drawing]:
    with _styled():
        figure = Drawing(figsize=(8, height), layout="constrained")
        figure.lang = chosen_language(lang)
        yield figure
        if figure.get_constrained_layout():
            figure.labels = Labels(figure)
            figure.labels.fit(*figure.get_size_inches())


def inline_svg(figure: Figure, name: str = "") -> str:
    """Text stays text, so the browser's fonts draw whatever matplotlib's lack.

    Each picture on a page needs its own ``name``: a hidden one would not lend its clips to another.
    """
    buffer, canvas, dpi = io.StringIO(), figure.canvas, figure.dpi
    with _for_a_page(name):
        # savefig would draw it all twice.
        FigureCanvasSVG(figure).print_svg(
            buffer, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    figure.set_canvas(canvas)
    figure.set_dpi(dpi)
    svg = _MARKERS.sub(_shortened, buffer.getvalue())
    return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)


def narrow_svg(figure: Figure, name: str = "") -> str:
    """The figure is left in its form for a phone."""
    with _for_a_page(name):
        narrow.lay_out(figure, getattr(figure, "labels", None) or Labels(figure))
    return inline_svg(figure, f"narrow {name}")


def _for_a_page(name: str) -> AbstractContextManager[None]:
    return _styled({"svg.fonttype": "none", "svg.hashsalt": f"chalkwork {name}"})


@contextmanager
def _styled(settings: dict[Any, Any] | None = None) -> Iterator[None]:
    with matplotlib.rc_context(_style() | (settings or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _shortened(markers: re.Match[str]) -> str:
    """A run of markers with their style said once, and their places to a hundredth of a point."""
    bare = re.sub(r' style="[^"]*"|\s+(?=<)', "", markers[0])
    return f"<g{markers[1]}>" + re.sub(r"(\.\d\d)\d+", r"\1", bare) + "</g>"
