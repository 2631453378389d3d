"""Sixteen doubles held as one value, for kernels to compute on.

Numba's own vectoriser gives up on short loops, on ``exp`` and on sums kept in registers. A ``Lanes``
value is an LLVM vector, which becomes AVX-512, AVX2 or NEON instructions as the processor allows.
Arithmetic and comparisons act lane by lane and mix with plain numbers.

Each function's body is its meaning in NumPy, and is what runs with the JIT off. The decorator above it
gives the same operation as LLVM instructions.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import lower_builtin, models, register_model

types: Any = numba.types  # Numba's own annotations leave out much of this module.

WIDTH = 16
Lanes = Any
F = TypeVar("F", bound=Callable[..., Any])

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_POSITIONS = ir.VectorType(ir.IntType(32), WIDTH)
_ZIPPED = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]


class _Vector(types.Type):
    def __init__(self, name: str, element: ir.Type) -> None:
        super().__init__(name)
        self.element = element


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(vector.element, WIDTH))


_LANES = _Vector("Lanes", ir.DoubleType())
_MASK = _Vector("Mask", ir.IntType(1))


def _compiled_as(result: types.Type, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Make a function compile to ``emit(builder, *operands)``.

    An array and the indices after it arrive as one address; any other number arrives as lanes.
    """

    def register(function: F) -> F:
        is_operator = function.__module__ == "_operator"

        class Template(AbstractTemplate):
            key = function

            def generic(self, kinds: tuple[types.Type, ...], _keywords: Any) -> Any:
                return result(*map(types.unliteral, kinds)) if _LANES in kinds or not is_operator else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = list(zip(signature.args, values, strict=True))
            operands = []
            if isinstance(signature.args[0], types.Array):
                rank = signature.args[0].ndim
                operands, pairs = [_address(context, builder, pairs[: rank + 1])], pairs[rank + 1 :]
            for kind, value in pairs:
                if not isinstance(kind, _Vector):
                    value = _broadcast(builder, context.cast(builder, value, kind, types.float64))
                operands.append(value)
            return emit(builder, *operands)

        infer_global(function, types.Function(infer(Template)))
        if is_operator:
            for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
                lower_builtin(function, *kinds)(lower)
        else:
            lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _address(context: Any, builder: Any, pairs: list[tuple[Any, Any]]) -> Any:
    (kind, array), *indices = pairs
    position = [context.cast(builder, index, index_kind, types.intp) for index_kind, index in indices]
    array = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, position)
    return builder.bitcast(pointer, _DOUBLES.as_pointer())


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _POSITIONS([0] * WIDTH))


def _emit_entry(builder: Any, address: Any) -> Any:
    return _broadcast(builder, builder.load(builder.bitcast(address, ir.DoubleType().as_pointer())))


def _emit_prefetch(builder: Any, address: Any) -> Any:
    byte_address, word = builder.bitcast(address, cgutils.voidptr_t), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for line in range(0, 8 * WIDTH, 64):  # The constants say: data, to be read, into the second-level cache.
        builder.call(function, [builder.gep(byte_address, [word(line)]), word(0), word(2), word(1)])
    return _DOUBLES(ir.Undefined)


def _emit_store(builder: Any, address: Any, lanes: Any) -> Any:
    builder.store(lanes, address, align=8)
    return lanes


def _emit_total(builder: Any, lanes: Any) -> Any:
    half = WIDTH
    while half := half // 2:
        upper = _POSITIONS([half + lane % half for lane in range(WIDTH)])
        lanes = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, upper))
    return builder.extract_element(lanes, ir.IntType(32)(0))


# Adding 2^52 to a small whole number leaves that number in the low bits of the sum.
_LOW_BITS = _DOUBLES([2.0**52] * WIDTH)
_LOW_BITS_AND_BIAS = _DOUBLES([2.0**52 + 1023] * WIDTH)
_MANTISSA_BITS = _INTEGERS([52] * WIDTH)


def _emit_power_of_two(builder: Any, power: Any) -> Any:
    biased = builder.bitcast(builder.fadd(power, _LOW_BITS_AND_BIAS), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _MANTISSA_BITS), _DOUBLES)


def _emit_exponent(builder: Any, lanes: Any) -> Any:
    biased = builder.lshr(builder.bitcast(lanes, _INTEGERS), _MANTISSA_BITS)
    shifted = builder.or_(biased, builder.bitcast(_LOW_BITS, _INTEGERS))
    return builder.fsub(builder.bitcast(shifted, _DOUBLES), _LOW_BITS_AND_BIAS)


def _arithmetic(instruction: str) -> Callable[[F], F]:
    return _compiled_as(_LANES, lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))


def _comparison(relation: str) -> Callable[[F], F]:
    return _compiled_as(_MASK, lambda builder, a, b: builder.fcmp_ordered(relation, a, b))


_arithmetic("fadd")(operator.add)
_arithmetic("fadd")(operator.iadd)
_arithmetic("fsub")(operator.sub)
_arithmetic("fmul")(operator.mul)
_arithmetic("fdiv")(operator.truediv)
_comparison("<")(operator.lt)
_comparison(">")(operator.gt)
_comparison("==")(operator.eq)


@_compiled_as(_LANES, lambda builder, address: builder.load(address, align=8))
def load(array: np.ndarray, *index: Any) -> Lanes:
    """The entries that start at ``array[index]`` and run along the last axis."""
    return array[index[:-1]][index[-1] : index[-1] + WIDTH].reshape(WIDTH).copy()


@_compiled_as(_LANES, _emit_entry)
def entry(array: np.ndarray, *index: Any) -> Lanes:
    """``array[index]`` in every lane, without the test for a negative index that Numba would add."""
    return np.full(WIDTH, array[index])


@_compiled_as(_LANES, _emit_prefetch)
def prefetch(array: np.ndarray, *index: Any) -> None:
    """Ask for the lanes at ``array[index]`` ahead of need. The index may lie beyond the array."""


@_compiled_as(_LANES, _emit_store)
def store(array: np.ndarray, *index_then_lanes: Any) -> None:
    *row, start, lanes = index_then_lanes
    array[tuple(row)][start : start + WIDTH] = lanes


@_compiled_as(_LANES, lambda _builder, lanes: lanes)
def spread(number: float) -> Lanes:
    return np.full(WIDTH, float(number))


@_compiled_as(_LANES, lambda builder, mask, a, b: builder.select(mask, a, b))
def where(mask: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    return np.where(mask, if_true, if_false)


@_compiled_as(_LANES, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
def larger(a: Lanes, b: Lanes) -> Lanes:
    """The greater in each lane; ``b`` where either is NaN."""
    return np.where(a > b, a, b)


@_compiled_as(_LANES, lambda builder, a, b: builder.shuffle_vector(a, b, _POSITIONS(_ZIPPED[:WIDTH])))
def zip_low(a: Lanes, b: Lanes) -> Lanes:
    """``a[0], b[0], a[1], b[1], …`` as far as the lanes go."""
    return np.append(a, b)[_ZIPPED[:WIDTH]]


@_compiled_as(_LANES, lambda builder, a, b: builder.shuffle_vector(a, b, _POSITIONS(_ZIPPED[WIDTH:])))
def zip_high(a: Lanes, b: Lanes) -> Lanes:
    """The rest of what `zip_low` begins."""
    return np.append(a, b)[_ZIPPED[WIDTH:]]


@_compiled_as(types.float64, _emit_total)
def total(lanes: Lanes) -> float:
    return lanes.sum()


@_compiled_as(_LANES, _emit_power_of_two)
def power_of_two(power: Lanes) -> Lanes:
    """2 to a whole power between -1022 and 1023."""
    return np.exp2(power)


@_compiled_as(_LANES, _emit_exponent)
def exponent(lanes: Lanes) -> Lanes:
    """The floor of log2, for positive normal numbers."""
    return np.frexp(lanes)[1] - 1.0


def widened(count: int) -> int:
    """The least multiple of the width that holds ``count``."""
    return -(-count // WIDTH) * WIDTH


def padded(count: int) -> int:
    """The least odd multiple of the width that holds ``count``; odd, so rows avoid sharing cache sets."""
    return widened(count) | WIDTH


def aligned(rows: int, columns: int) -> np.ndarray:
    """An uninitialised matrix that starts on a cache line, so that no load or store straddles two."""
    memory = np.empty(rows * columns + 7)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % 64 // 8
    return memory[start : start + rows * columns].reshape(rows, columns)


def empty(rows: int, columns: int) -> np.ndarray:
    """`aligned`, if the matrix is large enough for that to pay."""
    return np.empty((rows, columns)) if rows * columns < 2048 else aligned(rows, columns)
