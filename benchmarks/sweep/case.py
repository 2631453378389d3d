"""What the sweep needs to know of one call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Job(NamedTuple):
    """One input, already made. ``call`` gives a result or a fitted model."""

    call: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]] = {}
    # Whether our result and the fastest peer's say the same.
    agrees: Callable[[Any, Any], bool] | None = None
    # What a model's explain and report take.
    shown: Sequence[Any] = ()
    # The same work as a command. A frame stands for a CSV file, and a pair for a file's name and its text.
    command: Sequence[Any] = ()


class Case(NamedTuple):
    """``name`` is the public name, such as "linalg.solve", with any variant after a comma."""

    name: str
    job: Callable[[int], Job]
    small: int
    # None where the input has no size. It is also run at ten times this.
    large: int | None = None
    # The algorithm must take time in proportion to the size to this power.
    power: float = 1
