"""Where a body is, and how it moves."""

import math

from neatscope.engines.compiled.jit import Real, Record, inlined
from neatscope.engines.compiled.lane_math import rotate, sincos, sqrt, where
from neatscope.engines.compiled.lanes import lanes
from neatscope.engines.compiled.physics.layout import F32, ONE

MAX_TRANSLATION = F32(2)  # in one step
MAX_ROTATION = F32(math.pi / 2)


@inlined
def set_position(position: Record, source: Record) -> None:
    position.x, position.y, position.angle = source.x, source.y, source.angle


@inlined
def synchronize_transform(body: Record, shape: Record) -> None:
    """Brings the body's rotation and vertices up to date with its position."""
    body.rotation.sin, body.rotation.cos = sincos(body.position.angle)
    synchronize_vertices(body, shape)


@inlined
def synchronize_vertices(body: Record, shape: Record) -> None:
    local, vertices = lanes(shape.vertices), lanes(body.vertices)
    x, y = rotate(body.rotation.sin, body.rotation.cos, local.x, local.y)
    vertices.x, vertices.y = x + body.position.x, y + body.position.y


@inlined
def begin_sweep(body: Record) -> None:
    """A sweep is the straight, evenly turning motion from `body.start` to `body.position`."""
    set_position(body.start, body.position)
    body.start_rotation.sin, body.start_rotation.cos = body.rotation.sin, body.rotation.cos
    start, vertices = lanes(body.start_vertices), lanes(body.vertices)
    start.x, start.y = vertices.x, vertices.y


@inlined
def origin(position: Record, rotation: Record, shape: Record) -> tuple[Real, Real]:
    """What Gymnasium reads as `body.position`; it is not the centre of mass."""
    x, y = rotate(rotation.sin, rotation.cos, shape.local_centre.x, shape.local_centre.y)
    return position.x - x, position.y - y


@inlined
def next_vertex(shape: Record, index: int) -> int:
    return index + 1 if index + 1 < shape.vertex_count else 0


@inlined
def apply_linear_impulse(body: Record, shape: Record, x: Real, y: Real, at_x: Real, at_y: Real) -> None:
    """Applies the impulse (x, y) at a point of the world."""
    body.velocity.x += shape.inverse_mass * x
    body.velocity.y += shape.inverse_mass * y
    body.velocity.angular += shape.inverse_inertia * ((at_x - body.position.x) * y - (at_y - body.position.y) * x)


@inlined
def integrate(position: Record, velocity: Record, duration: Real) -> None:
    translation = duration * sqrt(velocity.x * velocity.x + velocity.y * velocity.y)
    ratio = where(translation > MAX_TRANSLATION, MAX_TRANSLATION / translation, ONE)
    velocity.x *= ratio
    velocity.y *= ratio
    rotation = duration * abs(velocity.angular)
    velocity.angular *= where(rotation > MAX_ROTATION, MAX_ROTATION / rotation, ONE)
    position.x += duration * velocity.x
    position.y += duration * velocity.y
    position.angle += duration * velocity.angular
