"""Sixteen float32 lanes as one value in a kernel.

Numba vectorises a loop only along its innermost axis and keeps running values in memory. Scoring
a block of topics against a list of words wants the opposite: the words in the loop, and the block
in a register. LLVM maps these vectors to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from topicgrove.numerics.jit import jit

LANES = 16

intrinsic: Any = extending.intrinsic  # Its callers omit the first argument, unknown to mypy.

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, FLOATS)


def address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """Return the address of array[index : index + LANES], for the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems, 0)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def as_lanes(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == lanes:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTS(0))


def is_flat(array: Any, *dtypes: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in dtypes


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Return lanes from a contiguous int32 or float32 array, starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if array.dtype == types.float32:
            return builder.load(address(context, builder, signature, args, FLOATS), align=4)
        whole = builder.load(address(context, builder, signature, args, INTS), align=4)
        return builder.sitofp(whole, FLOATS)

    return (lanes(array, index), generate) if is_flat(array, types.int32, types.float32) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes to a contiguous float32 array, starting at a flat index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], address(context, builder, signature, args, FLOATS), align=4)
        return context.get_dummy_value()

    return (types.void(array, index, lanes), generate) if is_flat(array, types.float32) else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring a flat index into the cache. It may lie outside the array: nothing is read."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        place = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
        hints = [ir.IntType(32)(each) for each in (0, 3, 1)]  # To read, at all levels, as data.
        arguments = [builder.bitcast(place, cgutils.voidptr_t), *hints]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
        )
        return context.get_dummy_value()

    return types.void(array, index), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Return one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_lanes(context, builder, args[0], value)

    return lanes(value), generate


@intrinsic
def mantissa(typing: Any, value: Any) -> Any:
    """Return each positive, normal lane scaled by a power of two into [1, 2)."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fraction = builder.and_(builder.bitcast(args[0], INTS), INTS(0x007FFFFF))
        return builder.bitcast(builder.or_(fraction, INTS(0x3F800000)), FLOATS)

    return lanes(lanes), generate


@intrinsic
def exponent_gap(typing: Any, above: Any, below: Any) -> Any:
    """Return the power of two that `mantissa` takes out of `above`, less that of `below`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, second = (builder.lshr(builder.bitcast(arg, INTS), INTS(23)) for arg in args)
        return builder.sitofp(builder.sub(first, second), FLOATS)

    return lanes(lanes, lanes), generate


def _define(function: Callable[[Any, Any], Any], instruction: str) -> None:
    """Give lanes an arithmetic operator, with other lanes or with a number on either side."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            return getattr(builder, instruction)(*(as_lanes(context, builder, *p) for p in pairs))

        return lanes(left, right), generate

    @overload(function)
    def choose(left: Any, right: Any) -> Any:
        def operate(left: Any, right: Any) -> Any:
            return apply(left, right)

        return operate if lanes in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@jit
def log_ratio(above: Any, below: Any) -> Any:
    """Return log(above / below) for two mantissas, by the series of 2 artanh, to float32's
    precision."""
    s = (above - below) / (above + below)
    t = s * s
    return s * (2 + t * (2 / 3 + t * (2 / 5 + t * (2 / 7 + t * (2 / 9 + t * (2 / 11))))))
