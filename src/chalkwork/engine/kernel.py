"""The one decorator that compiles a hot loop."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from chalkwork.engine import progress

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile ``function`` on first use, cached on disk where a folder is writable.

    A kernel is serial, releases the GIL and allocates nothing: its caller passes C-ordered, writable
    arrays, scratch space included. It may call what is in its own file or ``engine``, and if its folder is
    called ``kernels``, in that. A name that begins with an underscore is `inlined`.
    """
    if function.__name__.startswith("_"):
        return inlined(function)
    # Numba's cache sees edits to the kernel's own file only; the name makes it see the others too.
    folder = Path(function.__code__.co_filename).parent
    stamp = _fingerprint(Path(__file__).parent) ^ (folder.name == "kernels" and _fingerprint(folder))
    function.__qualname__ += f"_{stamp:x}"
    compiled = _compiled(function, helper=False)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # Raised when no folder is writable.
            compiled.enable_caching()
    return cast(F, compiled)


def inlined(function: F) -> F:
    """A part of other kernels, which Python cannot call."""
    return cast(F, _compiled(function, helper=True))


def _compiled(function: F, helper: bool) -> Any:
    return numba.njit(
        nogil=True,
        error_model="numpy",
        fastmath={"contract"},  # Nothing stronger: NaN and infinity are ordinary data.
        forceinline=helper,
        no_cpython_wrapper=helper,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)


@cache
def _fingerprint(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


class _Announcer(event.Listener):
    def on_start(self, _event: Any) -> None:
        progress.compiling()

    def on_end(self, _event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
