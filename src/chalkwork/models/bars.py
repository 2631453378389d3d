"""Named values as horizontal bars."""

from collections.abc import Mapping, Sequence
from typing import Any

from chalkwork.language import Message
from chalkwork.models.pictures import legend
from chalkwork.working.figures import Drawing, colour, drawing


def bars(
    values: Mapping[Any, float],
    what: Message,
    lang: str | None,
    groups: Sequence[int] = (),
    titles: Sequence[Message] = (),
) -> Drawing:
    """``groups`` gives each bar's place in ``titles``, and so its colour."""
    with drawing(lang, 1.1 + 0.24 * len(values)) as figure:
        axes, places = figure.subplots(), range(len(values))
        axes.barh(places, list(values.values()), color=[colour(group) for group in groups or [0]])
        axes.set_yticks(places, [figure.words(name) for name in values])
        axes.set(xlabel=figure.words(what), ylim=(len(values) - 0.4, -0.6))
        if titles:
            legend(figure, titles)
    return figure
