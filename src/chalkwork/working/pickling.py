"""Results keep their working as closures, which pickle refuses. These still travel between processes."""

import functools
import io
import pickle
from typing import Any

import cloudpickle

from chalkwork.working.result import Result

_CACHED = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, Result):  # In this same stream, since a closure may hold its own result.
            return object.__reduce_ex__(obj, pickle.HIGHEST_PROTOCOL)
        if isinstance(obj, _CACHED) and "<locals>" in getattr(obj, "__qualname__", "<locals>"):
            return functools.cache, (obj.__wrapped__,)
        return super().reducer_override(obj)


def reduced(result: Result) -> tuple[Any, ...]:
    _Pickler(stream := io.BytesIO()).dump(result)
    return pickle.loads, (stream.getvalue(),)
