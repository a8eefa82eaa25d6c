"""neat-python's activation functions, for one float64 or for lanes of float32."""

import math

from neatscope.engines.compiled import lane_functions  # noqa: F401 - it gives `math` to lanes
from neatscope.engines.compiled.jit import Real, inlined
from neatscope.engines.compiled.lane_math import clamp, larger, where
from neatscope.genomes.network import ACTIVATIONS

(CLAMPED, IDENTITY, RELU, SIGMOID, TANH, SIN, GAUSS, ELU, LELU, SELU, SOFTPLUS, INV, LOG, EXP, ABS, HAT, SQUARE,
 CUBE) = range(len(ACTIVATIONS))  # fmt: skip

LIMIT = 60.0  # neat-python clamps the arguments of its exponentials to this size
SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772


@inlined
def activation(kind: int, z: Real) -> Real:
    """`kind` is a position in ACTIVATIONS. In float64, NaN and infinities give what they give in neat-python."""
    if kind == CLAMPED:
        return clamp(z, -1.0, 1.0)
    if kind == TANH:
        return math.tanh(clamp(2.5 * z, -LIMIT, LIMIT))
    if kind == SIGMOID:
        return 1.0 / (1.0 + math.exp(-clamp(5.0 * z, -LIMIT, LIMIT)))
    if kind == RELU:
        return larger(z, 0.0)
    if kind == SIN:
        return math.sin(clamp(5.0 * z, -LIMIT, LIMIT))
    if kind == GAUSS:
        near = clamp(z, -3.4, 3.4)
        return math.exp(-5.0 * (near * near))
    if kind == ELU:
        return where(z > 0.0, z, math.exp(z) - 1.0)
    if kind == LELU:
        return where(z > 0.0, z, 0.005 * z)
    if kind == SELU:
        return SELU_SCALE * where(z > 0.0, z, SELU_ALPHA * (math.exp(z) - 1.0))
    if kind == SOFTPLUS:
        return 0.2 * math.log(1.0 + math.exp(clamp(5.0 * z, -LIMIT, LIMIT)))
    if kind == INV:
        return where(z == 0.0, 0.0, 1.0 / z)
    if kind == LOG:
        return math.log(larger(z, 1e-7))
    if kind == EXP:
        return math.exp(clamp(z, -LIMIT, LIMIT))
    if kind == ABS:
        return abs(z)
    if kind == HAT:
        return larger(1.0 - abs(z), 0.0)
    if kind == SQUARE:
        return z * z
    if kind == CUBE:
        return z * z * z
    return z
