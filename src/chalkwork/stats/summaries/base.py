"""A result that is itself all that its steps and its picture need."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from chalkwork.stats.results import Counted
from chalkwork.working.later import later


@dataclass(frozen=True, eq=False)
class Shown(Counted):
    """``_steps`` and ``_drawn`` name functions of the result, in the package of its class."""

    _steps: ClassVar[str]
    _drawn: ClassVar[str]
    _working: Any = field(default=lambda self: self._call(self._steps), init=False, repr=False)
    _picture: Any = field(
        default=lambda self, lang: self._call("pictures." + self._drawn, lang), init=False, repr=False
    )

    def _call(self, path: str, *arguments: Any) -> Any:
        return later(".".join([*type(self).__module__.split(".")[1:-1], path]), self)(*arguments)
