"""What a function returns: named fields, and the working behind them on request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from chalkwork.language import Message
from chalkwork.working.steps import Section, Step, Working


@dataclass(frozen=True, eq=False)
class Result:
    """``_working`` builds the title and steps, so a caller who never asks for them pays nothing."""

    _working: Callable[[], tuple[Message, Sequence[Step | Section]]] = field(repr=False, kw_only=True)

    def explain(self, lang: str | None = None) -> Working:
        return Working(*self._working(), lang=lang)

    def to_dict(self) -> dict[str, Any]:
        return {item.name: _plain(getattr(self, item.name)) for item in fields(self) if item.repr}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
