"""Kernels as text, such as ``gaussian + periodic(period=12) * matern``. The text is read, never run."""

import ast
import inspect
import math
import unicodedata
from typing import Any

from chalkwork.errors import InputError, LimitError
from chalkwork.io.arrays import as_choice
from chalkwork.language import _
from chalkwork.models.similarity.algebra import Kernel
from chalkwork.models.similarity.basic import Gaussian, Linear, Matern, Periodic, Polynomial

MOST_PARTS = 12
_KINDS = {kind.__name__.lower(): kind for kind in (Gaussian, Matern, Periodic, Linear, Polynomial)}
_OTHER_NAMES = {"rbf": "gaussian", "poly": "polynomial", "matérn": "matern"}


def parse(text: str) -> Kernel:
    """Names with any arguments, joined by ``+``, ``*`` and brackets. A kernel's ``repr`` is such text."""
    plain = unicodedata.normalize("NFKC", str(text)).lower().replace("×", "*").replace("·", "*")
    try:
        return _kernel(ast.parse(" ".join(plain.split()), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        problem = _(
            "Cannot read the kernel “{text}”. Write one such as: gaussian + periodic(period=12) * matern",
            text=str(text)[:80],
        )
        raise InputError(problem) from None


def as_kernel(kernel: Any) -> Kernel:
    found = Gaussian() if kernel is None else kernel if isinstance(kernel, Kernel) else parse(kernel)
    if len(found.parts) > MOST_PARTS:
        raise LimitError(_("A kernel may have at most {most} parts.", most=MOST_PARTS))
    return found


def _kernel(node: ast.expr) -> Kernel:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _kernel(left) + _kernel(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _kernel(left) * _kernel(right)
        case ast.Name():
            return _kernel(ast.Call(node, [], []))
        case ast.Call(ast.Name(name), values, named):
            kind = _KINDS[as_choice(_OTHER_NAMES.get(name, name), "kernel", list(_KINDS))]
            known = list(inspect.signature(kind).parameters)
            settings = {as_choice(item.arg, f"{name}(…)", known): _value(item.value) for item in named}
            return kind(*map(_value, values), **settings)
    raise ValueError(node)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.List(entries) | ast.Tuple(entries):
            return [_value(entry) for entry in entries]
        case ast.Name("inf"):
            return math.inf
    return ast.literal_eval(node)
