"""Operations across the lanes of `numerics.lanes`, for drawing from a sparse list."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from topicgrove.numerics.lanes import (
    FLOATS,
    INTS,
    LANES,
    address,
    as_lanes,
    intrinsic,
    is_flat,
    lanes,
)

_INT = ir.IntType(32)


def _indices(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    shorts = ir.VectorType(ir.IntType(16), LANES)
    loaded = builder.load(address(context, builder, signature, args, shorts), align=2)
    return builder.zext(loaded, INTS)


def _as_ints(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    scalar = context.cast(builder, value, value_type, types.int32)
    first = builder.insert_element(INTS(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, INTS(0))


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def gather(typing: Any, indices: Any, at: Any, table: Any, length: Any) -> Any:
    """Return table[indices[at + lane]] in the first `length` lanes, and 0 in the others.

    `indices` is of uint16, and has a whole vector of them from `at` on.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = _indices(context, builder, signature, args)
        limit = _as_ints(context, builder, args[3], length)
        wanted = builder.icmp_signed("<", INTS(list(range(LANES))), limit)
        array = context.make_array(table)(context, builder, args[2])
        if context.enable_boundscheck:
            for position in map(_INT, range(LANES)):
                index = builder.zext(builder.extract_element(chosen, position), array.nitems.type)
                cgutils.do_boundscheck(context, builder, index, array.nitems, 0)
        addresses = builder.gep(array.data, [chosen], source_etype=ir.FloatType())
        addresses.type = ir.VectorType(array.data.type, LANES)  # llvmlite takes it for one pointer.
        name = f"llvm.masked.gather.v{LANES}f32.v{LANES}p0"
        return _call(builder, name, FLOATS, [addresses, _INT(4), wanted, FLOATS(0.0)])

    if is_flat(indices, types.uint16) and is_flat(table, types.float32):
        return lanes(indices, at, table, length), generate
    return None


@intrinsic
def matches(typing: Any, indices: Any, at: Any, value: Any) -> Any:
    """Return 1 in each lane where the uint16 indices[at + lane] is the value, and 0 in the
    others."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = _as_ints(context, builder, args[2], value)
        equal = builder.icmp_signed("==", _indices(context, builder, signature, args), wanted)
        return builder.select(equal, FLOATS(1.0), FLOATS(0.0))

    return (lanes(indices, at, value), generate) if is_flat(indices, types.uint16) else None


@intrinsic
def lowest_bit(typing: Any, value: Any) -> Any:
    """Return the position of the lowest bit that is set in a uint64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), generate


@intrinsic
def at_least_zero(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], FLOATS(0.0)), args[0], FLOATS(0.0))

    return lanes(lanes), generate


@intrinsic
def running_sums(typing: Any, value: Any) -> Any:
    """Return each lane plus those before it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, step = args[0], 1
        while step < LANES:
            order = INTS(list(range(LANES - step, 2 * LANES - step)))
            sums = builder.fadd(sums, builder.shuffle_vector(FLOATS(0.0), sums, order))
            step *= 2
        return sums

    return lanes(lanes), generate


@intrinsic
def lane(typing: Any, value: Any, index: Any) -> Any:
    """Return one lane, as a number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], args[1])

    return types.float32(lanes, index), generate


@intrinsic
def first_reaching(typing: Any, value: Any, limit: Any) -> Any:
    """Return the first lane that is at least the limit, or else the last."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        reached = builder.fcmp_ordered(">=", args[0], as_lanes(context, builder, args[1], limit))
        bits = builder.zext(builder.bitcast(reached, ir.IntType(LANES)), ir.IntType(64))
        return builder.cttz(builder.or_(bits, bits.type(1 << LANES - 1)), ir.IntType(1)(1))

    return types.uint64(lanes, limit), generate
