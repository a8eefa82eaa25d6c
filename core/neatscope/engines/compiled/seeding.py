"""NumPy's `default_rng(seed)`, compiled, so that a seed gives the episode that it gives in Gymnasium.

That generator is M. E. O'Neill's PCG64 (XSL-RR), seeded through NumPy's SeedSequence. Making one in Python
takes as long as a whole Acrobot episode.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from neatscope.engines.compiled.jit import Record, inlined, intrinsic, kernel, struct

U64 = np.uint64
GENERATOR = struct(
    high=U64,  # the two halves of the 128-bit state
    low=U64,
    increment_high=U64,
    increment_low=U64,
    spare=U64,  # the unused half of an output, which the next small integer takes
    has_spare=np.bool_,
    pool=(U64, 4),  # room for the SeedSequence to work in
    words=(U64, 4),
)

_HALF = U64(32)  # the bits in half a word
_LOW_HALF = U64(0xFFFFFFFF)
_MULTIPLIER_HIGH = U64(0x2360ED051FC65DA4)  # the two halves of PCG64's multiplier
_MULTIPLIER_LOW = U64(0x4385DF649FCCF645)


def copy_generator(generator: Record, source: np.random.Generator) -> None:
    """From Python: continues where a new NumPy generator begins."""
    state = source.bit_generator.state["state"]
    generator["high"], generator["low"] = divmod(state["state"], 2**64)
    generator["increment_high"], generator["increment_low"] = divmod(state["inc"], 2**64)
    generator["has_spare"] = False


@intrinsic
def _product_high(typing: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        double = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], double), builder.zext(args[1], double))
        return builder.trunc(builder.lshr(product, double(64)), args[0].type)

    return types.uint64(types.uint64, types.uint64), generate


@inlined
def _add(generator: Record, high: Any, low: Any) -> None:
    generator.low += low
    generator.high += high + U64(generator.low < low)


@inlined
def _next(generator: Record) -> Any:
    high, low = generator.high, generator.low
    generator.high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + _product_high(low, _MULTIPLIER_LOW)
    generator.low = low * _MULTIPLIER_LOW
    _add(generator, generator.increment_high, generator.increment_low)
    bits, turn = generator.high ^ generator.low, generator.high >> U64(58)
    return (bits >> turn) | (bits << ((U64(64) - turn) & U64(63)))


@inlined
def _fold(value: Any) -> Any:
    value &= _LOW_HALF
    return value ^ (value >> U64(16))


@inlined
def _hash(value: Any, key: Any, multiplier: Any) -> tuple[Any, Any]:
    next_key = (key * multiplier) & _LOW_HALF
    return _fold((value ^ key) * next_key), next_key


@kernel
def seed_generator(generator: Record, seed: Any) -> None:
    """For a seed below 2**64. The hexadecimal numbers are the constants of SeedSequence's hashes."""
    pool, words = generator.pool, generator.words
    key, multiplier = U64(0x43B0D7E5), U64(0x931E8875)
    for i in range(4):
        entropy = (U64(seed) >> U64(32 * i)) & _LOW_HALF if i < 2 else U64(0)
        pool[i], key = _hash(entropy, key, multiplier)
    for source in range(4):
        for target in range(4):
            if source != target:
                hashed, key = _hash(pool[source], key, multiplier)
                pool[target] = _fold(U64(0xCA01F9DD) * pool[target] - U64(0x4973F715) * hashed)
    key, multiplier = U64(0x8B51F9DD), U64(0x58F38DED)
    for i in range(4):
        low, key = _hash(pool[2 * i % 4], key, multiplier)
        high, key = _hash(pool[2 * i % 4 + 1], key, multiplier)
        words[i] = low | (high << _HALF)
    generator.increment_high = (words[2] << U64(1)) | (words[3] >> U64(63))
    generator.increment_low = (words[3] << U64(1)) | U64(1)
    generator.high, generator.low = generator.increment_high, generator.increment_low
    _add(generator, words[0], words[1])
    _next(generator)
    generator.has_spare = False


@kernel
def uniform(generator: Record, low: float, high: float) -> float:
    return low + (high - low) * (float(_next(generator) >> U64(11)) * 2.0**-53)


@kernel
def integer(generator: Record, low: int, high: int) -> int:
    """`Generator.integers(low, high)`: Lemire's method, on 32-bit halves of the output. For two choices or more."""
    span = U64(high - low)
    while True:
        if generator.has_spare:
            bits = generator.spare
        else:
            both = _next(generator)
            bits, generator.spare = both & _LOW_HALF, both >> _HALF
        generator.has_spare = not generator.has_spare
        scaled = bits * span
        if scaled & _LOW_HALF >= (_LOW_HALF + U64(1) - span) % span:
            return low + np.int64(scaled >> _HALF)  # type: ignore[return-value]
