"""Fixed-width vectors for numba kernels.

numba's own vectoriser keeps a loop's running values in memory. These vectors stay in registers, and LLVM
maps them to whatever the processor has (AVX-512, AVX2, NEON), with the same results on each.
Arithmetic and comparisons take a vector on the left, and a vector or a number on the right.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# numba drops an intrinsic's first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic


def aligned(shape: tuple[int, ...], dtype: Any, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """An array that starts on a cache line, so that no whole vector in it spans two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = allocate(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype} x {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _widen(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, vector.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None))


def _call(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    kind = vectors[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(result, [each.type for each in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"{name}.{suffix}"), vectors)


def _is_float(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda b, x, y: (b.fcmp_ordered if _is_float(x) else b.icmp_unsigned)(symbol, x, y)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda b, x, y: b.select(_compare(symbol)(b, x, y), x, y)


def _binary(function: Any, emit: Callable[..., Any], is_test: bool = False) -> None:
    @type_callable(function)
    def typing(_: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Vector):
                return Vector(types.boolean, left.lanes) if is_test else left
            return None

        return result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, values[0], _widen(context, builder, values[1], *signature.args[::-1]))

    for right in (Vector, types.Number):
        lower_builtin(function, Vector, right)(lower)


def minimum(left: Any, right: Any) -> Any:
    """The smaller of each pair of lanes; `right` where `left` is NaN."""


def maximum(left: Any, right: Any) -> Any:
    """The larger of each pair of lanes; `right` where `left` is NaN."""


def power(left: Any, right: Any) -> Any:
    """Each lane to a power."""


_binary(operator.add, lambda b, x, y: (b.fadd if _is_float(x) else b.add)(x, y))
_binary(operator.sub, lambda b, x, y: (b.fsub if _is_float(x) else b.sub)(x, y))
_binary(operator.mul, lambda b, x, y: (b.fmul if _is_float(x) else b.mul)(x, y))
_binary(operator.truediv, lambda b, x, y: b.fdiv(x, y))
_binary(operator.and_, lambda b, x, y: b.and_(x, y))
_binary(minimum, _pick("<"))
_binary(maximum, _pick(">"))
_binary(power, lambda b, x, y: _call(b, "llvm.pow", x.type, x, y))
for _function, _symbol in [
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
]:
    _binary(_function, _compare(_symbol), is_test=True)


def equal(left: Any, right: Any) -> Any:
    """Lane by lane equality; false for NaN."""


_binary(equal, _compare("=="), is_test=True)


def _pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    is_tuple = isinstance(index_kind, types.BaseTuple)
    pairs = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True) if is_tuple else None
    index = [context.cast(builder, v, t, types.intp) for v, t in pairs or [(values[1], index_kind)]]
    address = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(address, context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`lanes` elements that lie side by side from `array[index]`. The caller pads the array."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, vector), align=1)

    return vector(array, index, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from `array[index]` on, converting unsigned or whole ones to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = Vector(array.dtype, vector.lanes)
        value = _convert(context, builder, values[2], vector, stored)
        builder.store(value, _pointer(context, builder, signature, values, stored), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), emit


def _convert(context: Any, builder: Any, value: Any, source: Vector, result: Vector) -> Any:
    if source == result:
        return value
    old, new = source.dtype, result.dtype
    grows = new.bitwidth > old.bitwidth
    if isinstance(old, types.Float):
        name = ("fpext" if grows else "fptrunc") if isinstance(new, types.Float) else "fptosi"
    elif isinstance(new, types.Float):
        name = "sitofp" if old.signed else "uitofp"
    else:
        name = ("sext" if old.signed else "zext") if grows else "trunc"
    return getattr(builder, name)(value, context.get_value_type(result))


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    result = Vector(dtype.instance_type, vector.lanes)
    return result(vector, dtype), lambda c, b, s, values: _convert(c, b, values[0], vector, result)


@intrinsic
def full_like(_: Any, vector: Any, number: Any) -> Any:
    return vector(vector, number), lambda c, b, s, values: _widen(c, b, values[1], number, vector)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], values[1], _widen(context, builder, values[2], otherwise, chosen))

    return chosen(mask, chosen, otherwise), emit


def _lanewise(name: str) -> Any:
    def typing(_: Any, vector: Any) -> Any:
        return vector(vector), lambda c, b, s, values: _call(b, name, values[0].type, values[0])

    return intrinsic(typing)


absolute, sqrt, floor, bit_count = (_lanewise(f"llvm.{name}") for name in ("fabs", "sqrt", "floor", "ctpop"))


def _reduction(fold: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            order = ir.VectorType(ir.IntType(32), half)
            low, high = (builder.shuffle_vector(vector, vector, order(list(range(i, i + half)))) for i in (0, half))
            vector = fold(builder, low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), emit))


least, greatest, total = map(_reduction, (_pick("<"), _pick(">"), ir.IRBuilder.fadd))


@intrinsic
def count(_: Any, mask: Any) -> Any:
    """How many lanes of a mask are set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(mask.lanes))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(mask), emit


@intrinsic
def count_first(_: Any, mask: Any, size: Any) -> Any:
    """How many of a mask's first `size` lanes are set. `size` is below 64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        bits = builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), word)
        return builder.ctpop(builder.and_(bits, builder.sub(builder.shl(word(1), values[1]), word(1))))

    return types.int64(mask, types.int64), emit


@intrinsic
def first_lanes(_: Any, mask: Any, size: Any) -> Any:
    """A mask with all but its first `size` lanes cleared."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        limit = _widen(context, builder, values[1], size, Vector(types.int32, mask.lanes))
        return builder.and_(values[0], builder.icmp_signed("<", limit.type(list(range(mask.lanes))), limit))

    return mask(mask, size), emit


@intrinsic(prefer_literal=True)
def load_first(_: Any, array: Any, index: Any, lanes: Any, size: Any) -> Any:
    """Like `load`, for an array without padding: lanes from `size` on read nothing and hold zero."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, signature, values, vector)
        first = builder.bitcast(pointer, context.get_value_type(array.dtype).as_pointer())
        kind = context.get_value_type(vector)
        with builder.if_else(builder.icmp_signed(">=", values[3], values[3].type(vector.lanes)), True) as (
            whole,
            part,
        ):
            with whole:
                all_lanes, from_whole = builder.load(pointer, align=1), builder.block
            with part:
                buffer = cgutils.alloca_once_value(builder, kind(None))
                cgutils.memcpy(builder, builder.bitcast(buffer, first.type), first, values[3])
                some_lanes, from_part = builder.load(buffer), builder.block
        result = builder.phi(kind)
        result.add_incoming(all_lanes, from_whole)
        result.add_incoming(some_lanes, from_part)
        return result

    return vector(array, index, lanes, size), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _pointer(context, builder, signature, values, Vector(array.dtype, 1))
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.none(array, index), emit


@intrinsic
def choose(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice between two whole numbers that the compiler must not turn into a branch."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), emit
