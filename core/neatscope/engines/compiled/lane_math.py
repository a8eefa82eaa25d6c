"""Functions that take scalars and lanes alike, so that one solver serves both."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from neatscope.engines.compiled.jit import Real, inlined, intrinsic
from neatscope.engines.compiled.lanes import Lanes, call_llvm, common_type, convert


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    kind = common_type(chosen, otherwise)
    if isinstance(condition, Lanes) and not isinstance(kind, Lanes):
        kind = Lanes(kind, condition.width)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            args[0],
            convert(context, builder, args[1], chosen, kind),
            convert(context, builder, args[2], otherwise, kind),
        )

    return kind(condition, chosen, otherwise), generate


def _extreme(symbol: str) -> Callable[..., Any]:
    def pick(typing: Any, left: Any, right: Any) -> Any:
        kind = common_type(left, right)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = convert(context, builder, args[0], left, kind)
            second = convert(context, builder, args[1], right, kind)
            return builder.select(builder.fcmp_ordered(symbol, first, second), first, second)

        return kind(left, right), generate

    return intrinsic(pick)


# Like Python's max(b, a) and min(b, a), these give their second operand if either is NaN.
larger = _extreme(">")
smaller = _extreme("<")


def _extreme_lane(symbol: str) -> Callable[..., Any]:
    def reduce(typing: Any, values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            best, half = args[0], values.width // 2
            while half:  # Each lane meets the one `half` away.
                partners = ir.VectorType(ir.IntType(32), values.width)([i ^ half for i in range(values.width)])
                other = builder.shuffle_vector(best, best, partners)
                best, half = builder.select(builder.fcmp_ordered(symbol, best, other), best, other), half // 2
            return builder.extract_element(best, ir.IntType(32)(0))

        return values.element(values), generate

    return intrinsic(reduce)


greatest = _extreme_lane(">")
least = _extreme_lane("<")


@inlined
def clamp(value: Real, low: Real, high: Real) -> Real:
    return larger(smaller(value, high), low)


@intrinsic
def sqrt(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, args: call_llvm(builder, "sqrt", args[0])


def _mask_test(symbol: str, bits: int) -> Callable[..., Any]:
    def test(typing: Any, mask: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            number = builder.bitcast(args[0], ir.IntType(mask.width))
            return builder.icmp_unsigned(symbol, number, number.type(bits))

        return types.boolean(mask), generate

    return intrinsic(test)


any_lane = _mask_test("!=", 0)
all_lanes = _mask_test("==", -1)


@intrinsic
def highest_bit(typing: Any, bits: Any) -> Any:
    """The place of the highest 1 in a positive integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.true_bit))

    return types.int64(types.int64), generate


@intrinsic
def sincos(typing: Any, angle: Any) -> Any:
    """Sine and cosine to the precision of `angle`: Taylor series around the nearest multiple of pi."""
    single = getattr(angle, "element", angle) == types.float32
    terms = 7 if single else 12
    pi_head = float(np.float32(math.pi))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def constant(number: float) -> Any:
            return convert(context, builder, ir.DoubleType()(number), types.float64, angle)

        def series(first_power: int) -> Any:
            total = None
            for term in reversed(range(terms)):
                coefficient = constant((-1) ** term / math.factorial(2 * term + first_power))
                total = coefficient if total is None else call_llvm(builder, "fmuladd", total, square, coefficient)
            return total

        half_turns = call_llvm(builder, "rint", builder.fmul(args[0], constant(1 / math.pi)))
        rest = call_llvm(builder, "fmuladd", half_turns, constant(-pi_head), args[0])
        rest = call_llvm(builder, "fmuladd", half_turns, constant(pi_head - math.pi), rest)
        square = builder.fmul(rest, rest)
        turns = builder.fmul(half_turns, constant(0.5))
        even = builder.fcmp_ordered("==", turns, call_llvm(builder, "rint", turns))
        sign = builder.select(even, constant(1), constant(-1))
        return cgutils.pack_array(
            builder, [builder.fmul(builder.fmul(sign, rest), series(1)), builder.fmul(sign, series(0))]
        )

    return types.UniTuple(angle, 2)(angle), generate


@inlined
def rotate(sin: Real, cos: Real, x: Real, y: Real) -> tuple[Real, Real]:
    return cos * x - sin * y, sin * x + cos * y
