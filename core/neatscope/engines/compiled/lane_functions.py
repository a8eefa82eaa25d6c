"""Gives `math.exp`, `log`, `tanh` and `sin` to lanes of float32, with errors of a few units in the last place."""

import math
from typing import Any

from llvmlite import ir

from neatscope.engines.compiled.jit import Real, extend, inlined, intrinsic
from neatscope.engines.compiled.lane_math import clamp, sincos
from neatscope.engines.compiled.lanes import Lanes, call_llvm

FRACTION_BITS = 23  # of a float32
EXPONENT_BIAS = 127
MAX_POWER = 87.0  # exp(±87) is a normal float32
LN2_HEAD = 0.693359375  # so short that its product with any exponent is exact
LN2_TAIL = math.log(2) - LN2_HEAD
LOG2_E = 1 / math.log(2)
SQRT_2 = math.sqrt(2)


def _integers(kind: Lanes, number: int) -> Any:
    return ir.VectorType(ir.IntType(32), kind.width)([number] * kind.width)


@intrinsic
def _nearest_integer(typing: Any, x: Any) -> Any:
    return x(x), lambda context, builder, signature, args: call_llvm(builder, "rint", args[0])


@intrinsic
def _power_of_two(typing: Any, exponent: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bias = _integers(exponent, EXPONENT_BIAS)
        biased = builder.add(builder.fptosi(args[0], bias.type), bias)
        return builder.bitcast(builder.shl(biased, _integers(exponent, FRACTION_BITS)), args[0].type)

    return exponent(exponent), generate


@intrinsic
def _exponent(typing: Any, x: Any) -> Any:
    """The floor of log2(x), for a positive x."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bias = _integers(x, EXPONENT_BIAS)
        biased = builder.lshr(builder.bitcast(args[0], bias.type), _integers(x, FRACTION_BITS))
        return builder.sitofp(builder.sub(biased, bias), args[0].type)

    return x(x), generate


@inlined
def _split_exp(x: Real) -> tuple[Real, Real]:
    """A power of two and a small rest, such that exp(x) = power * (1 + rest). The rest is a Taylor series."""
    x = clamp(x, -MAX_POWER, MAX_POWER)
    exponent = _nearest_integer(x * LOG2_E)
    r = x - exponent * LN2_HEAD - exponent * LN2_TAIL
    square = r * r
    tail = (1 / 24 + r * (1 / 120)) + square * (1 / 720 + r * (1 / 5040))
    return _power_of_two(exponent), r + square * ((1 / 2 + r * (1 / 6)) + square * tail)


def _exp(x: Real) -> Real:
    power, rest = _split_exp(x)
    return power + power * rest


def _tanh(x: Real) -> Real:
    power, rest = _split_exp(x + x)
    exp_minus_one = (power - 1.0) + power * rest  # in this form, it keeps its precision near 0
    return exp_minus_one / (exp_minus_one + 2.0)


def _log(x: Real) -> Real:
    """For a positive x: its exponent, and the series of 2 artanh for a factor near 1."""
    exponent = _exponent(x * SQRT_2)
    factor = x * _power_of_two(-exponent)
    s = (factor - 1.0) / (factor + 1.0)
    square = s * s
    series = 2.0 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9))))
    return exponent * (LN2_HEAD + LN2_TAIL) + s * series


def _sin(x: Real) -> Real:
    return sincos(x)[0]


extend(math.exp, Lanes, _exp)
extend(math.tanh, Lanes, _tanh)
extend(math.log, Lanes, _log)
extend(math.sin, Lanes, _sin)
