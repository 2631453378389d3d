"""What every test of significance returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from chalkwork.language import Message, _
from chalkwork.stats.results import Effect, Shown, Test
from chalkwork.working.result import plain


@dataclass(frozen=True)
class Assumption:
    """``holds`` is None where the data cannot tell. ``instead`` names the function to use if it fails."""

    name: str
    holds: bool | None
    note: Message = field(repr=False)
    instead: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "note": str(self.note)}


INDEPENDENCE = Assumption(
    "independence", None, _("The rows must be independent. Only the way they were gathered can show that.")
)


@dataclass(frozen=True, eq=False)
class Significance(Shown, Test):
    """The effect's interval and the assumptions are worked out when first asked for."""

    method: str
    alternative: str
    confidence: float
    _null: Any = field(repr=False)  # a `Null`, an `Exact`, or None

    @cached_property
    def effect(self) -> Effect:
        """A size that is free of units."""
        raise NotImplementedError

    @cached_property
    def estimate(self) -> Effect | None:
        """The size in the data's own terms, where there is one."""
        return None

    @cached_property
    def assumptions(self) -> list[Assumption]:
        return [INDEPENDENCE]

    def to_dict(self) -> dict[str, Any]:
        later_fields = {name: plain(getattr(self, name)) for name in ("estimate", "effect", "assumptions")}
        return super().to_dict() | later_fields
