"""When a sweeping body first comes within a slop of a fixture: b2TimeOfImpact's conservative advancement.

The root finder stops anywhere within a tolerance, so its exact steps decide where the body is put back.
Work is done relative to the fixture's point (x1, y1).
"""

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import rotate, sincos
from neatscope.engines.compiled.physics.distance import (
    FIXED_AXIS,
    Axis,
    Transform,
    box_distance,
    edge_distance,
    lowest_vertex,
)
from neatscope.engines.compiled.physics.layout import F32, HALF, LINEAR_SLOP, ONE, ZERO

TARGET = LINEAR_SLOP  # the distance that counts as an impact
TOLERANCE = F32(0.25) * LINEAR_SLOP
NEVER = ONE  # the time of an impact that does not happen

# Box2D's limits on the three nested searches.
MAX_AXES = 20
MAX_PUSH_BACKS = 16
MAX_ROOT_ITERATIONS = 50

Witnesses = tuple[Real, Real, Real, Real]  # a vertex of the body, in its frame, and a corner of the fixture


@kernel
def time_of_impact(body: Record, shape: Record, fixture: Record) -> Real:
    """The share of the body's sweep that comes before the impact, or NEVER."""
    safe, at_safe, at_end = ZERO, _transform(body, fixture, ZERO), _transform(body, fixture, ONE)
    for _ in range(MAX_AXES):
        if fixture.is_box:
            distance, axis = box_distance(shape, fixture, at_safe)
        else:
            distance, axis = edge_distance(shape, fixture, at_safe)
        if distance <= ZERO:
            return NEVER
        if distance < TARGET + TOLERANCE:
            return safe
        late, at_late = ONE, at_end
        for _ in range(MAX_PUSH_BACKS):
            witnesses = _deepest_points(shape, fixture, axis, at_late)
            after = _separation(witnesses, axis, at_late)
            if after > TARGET + TOLERANCE:
                return NEVER
            if after > TARGET - TOLERANCE:
                safe, at_safe = late, at_late
                break
            before = _separation(witnesses, axis, at_safe)
            if before < TARGET - TOLERANCE:
                return NEVER
            if before <= TARGET + TOLERANCE:
                return safe
            low, high = safe, late
            for attempt in range(MAX_ROOT_ITERATIONS):  # bisection and secant steps in turn
                t = low + (TARGET - before) * (high - low) / (after - before) if attempt % 2 else HALF * (low + high)
                transform = _transform(body, fixture, t)
                separation = _separation(witnesses, axis, transform)
                if abs(separation - TARGET) < TOLERANCE:
                    late, at_late = t, transform
                    break
                if separation > TARGET:
                    low, before = t, separation
                else:
                    high, after = t, separation
    return NEVER


@inlined
def _transform(body: Record, fixture: Record, t: Real) -> Transform:
    start, end = body.start, body.position
    sin, cos = sincos(start.angle + t * (end.angle - start.angle))
    return start.x - fixture.x1 + t * (end.x - start.x), start.y - fixture.y1 + t * (end.y - start.y), sin, cos


@inlined
def _deepest_points(shape: Record, fixture: Record, axis: Axis, transform: Transform) -> Witnesses:
    """The pair that is least far apart along the axis."""
    x, y, vertex = axis
    _, _, sin, cos = transform
    if vertex == FIXED_AXIS:
        local_x, local_y = rotate(-sin, cos, x, y)
        vertex = lowest_vertex(shape, local_x, local_y)[0]
    else:
        x, y = rotate(sin, cos, x, y)
    corner_x, corner_y = fixture.x2 - fixture.x1, fixture.y2 - fixture.y1
    if corner_x * x + corner_y * y <= ZERO:
        corner_x = corner_y = ZERO
    if fixture.is_box and y < ZERO:
        corner_y = fixture.bottom - fixture.y1
    return shape.vertices.x[vertex], shape.vertices.y[vertex], corner_x, corner_y


@inlined
def _separation(witnesses: Witnesses, axis: Axis, transform: Transform) -> Real:
    x, y, sin, cos = transform
    local_x, local_y, corner_x, corner_y = witnesses
    vertex_x, vertex_y = rotate(sin, cos, local_x, local_y)
    axis_x, axis_y = (axis[0], axis[1]) if axis[2] == FIXED_AXIS else rotate(sin, cos, axis[0], axis[1])
    return (x + vertex_x - corner_x) * axis_x + (y + vertex_y - corner_y) * axis_y
