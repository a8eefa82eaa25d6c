"""When a moving body first comes within a slop of an edge, by Box2D's conservative advancement.

The root finder stops anywhere within a tolerance, so its exact steps decide where the body is put back.
Work is done relative to the edge's left end.
"""

from typing import Any

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import clamp, larger, rotate, sincos, smaller, sqrt
from neatscope.engines.compiled.physics.layout import F32, FAR, HALF, ONE, SLOP, ZERO

TARGET, TOLERANCE = SLOP, F32(0.25) * SLOP
NEVER = ONE
MAX_AXES, MAX_POINT_PAIRS, MAX_ROOT_STEPS = 20, 16, 50  # Box2D's limits on the three nested searches
FIXED_AXIS = -1  # in place of a face: the separating axis does not turn with the body

Frame = tuple[Real, Real, Real, Real]  # x, y, sine, cosine
Axis = tuple[Real, Real, int]  # from the edge to the body: fixed, or in the body's frame with its face


@inlined
def _frame(body: Record, edge: Record, t: Real) -> Frame:
    start, end = body.start, body.pose
    sin, cos = sincos(start.angle + t * (end.angle - start.angle))
    return start.x - edge.x1 + t * (end.x - start.x), start.y - edge.y1 + t * (end.y - start.y), sin, cos


@inlined
def _lowest_corner(shape: Record, x: Real, y: Real) -> tuple[int, Real]:
    corner, lowest = 0, FAR
    for i in range(shape.corner_count):
        height = shape.corners.x[i] * x + shape.corners.y[i] * y
        if height < lowest:
            corner, lowest = i, height
    return corner, lowest


@kernel
def _closest(shape: Record, edge: Record, frame: Frame) -> tuple[Real, Axis]:
    """The distance between the shapes, 0 if they overlap, and the axis of their closest features."""
    x, y, sin, cos = frame
    nx, ny = (edge.nx, edge.ny) if edge.nx * x + edge.ny * y > ZERO else (-edge.nx, -edge.ny)
    local_x, local_y = rotate(-sin, cos, nx, ny)
    corner, lowest = _lowest_corner(shape, local_x, local_y)
    height = nx * x + ny * y + lowest
    corner_x, corner_y = rotate(sin, cos, shape.corners.x[corner], shape.corners.y[corner])
    along = (x + corner_x) * edge.ny - (y + corner_y) * edge.nx
    if ZERO <= along <= edge.length:
        return larger(height, ZERO), (nx, ny, FIXED_AXIS)

    # Otherwise one of the edge's ends is closest.
    x1, y1 = rotate(-sin, cos, -x, -y)
    x2, y2 = rotate(-sin, cos, edge.x2 - edge.x1 - x, edge.y2 - edge.y1 - y)
    apart = height > ZERO
    nearest, axis = FAR, (nx, ny, FIXED_AXIS)
    for i in range(shape.corner_count):
        j = i + 1 if i + 1 < shape.corner_count else 0
        ax, ay, face_x, face_y = (shape.corners.x[i], shape.corners.y[i], shape.normals.x[i], shape.normals.y[i])
        length = (shape.corners.y[j] - ay) * face_x - (shape.corners.x[j] - ax) * face_y
        least_outside = FAR
        for end_x, end_y in ((x1 - ax, y1 - ay), (x2 - ax, y2 - ay)):
            outside, along = end_x * face_x + end_y * face_y, end_y * face_x - end_x * face_y
            least_outside = smaller(least_outside, outside)
            past = along - clamp(along, ZERO, length)
            if outside > ZERO and outside * outside + past * past < nearest:
                nearest = outside * outside + past * past
                if past == ZERO:
                    axis = (-face_x, -face_y, i)
                else:
                    to_x, to_y = rotate(sin, cos, past * face_y - outside * face_x, -past * face_x - outside * face_y)
                    axis = (to_x / sqrt(nearest), to_y / sqrt(nearest), FIXED_AXIS)
        apart |= least_outside > ZERO
    return sqrt(nearest) if apart else ZERO, axis


@inlined
def _deepest(shape: Record, edge: Record, axis: Axis, frame: Frame) -> tuple[Real, Real, Real, Real]:
    """The corner (in the body's frame) and the edge's end that are least far apart along the axis."""
    x, y, corner = axis
    if corner == FIXED_AXIS:
        local_x, local_y = rotate(-frame[2], frame[3], x, y)
        corner = _lowest_corner(shape, local_x, local_y)[0]
    else:
        x, y = rotate(frame[2], frame[3], x, y)
    end_x, end_y = edge.x2 - edge.x1, edge.y2 - edge.y1
    if end_x * x + end_y * y <= ZERO:
        end_x = end_y = ZERO
    return shape.corners.x[corner], shape.corners.y[corner], end_x, end_y


@inlined
def _separation(points: Any, axis: Axis, frame: Frame) -> Real:
    x, y, sin, cos = frame
    corner_x, corner_y = rotate(sin, cos, points[0], points[1])
    axis_x, axis_y = (axis[0], axis[1]) if axis[2] == FIXED_AXIS else rotate(sin, cos, axis[0], axis[1])
    return (x + corner_x - points[2]) * axis_x + (y + corner_y - points[3]) * axis_y


@kernel
def time_of_impact(body: Record, shape: Record, edge: Record) -> Real:
    """The share of the motion from `body.start` to `body.pose` that comes before the impact, or NEVER."""
    safe, safe_frame, end_frame = ZERO, _frame(body, edge, ZERO), _frame(body, edge, ONE)
    for _ in range(MAX_AXES):
        distance, axis = _closest(shape, edge, safe_frame)
        if distance <= ZERO:
            return NEVER
        if distance < TARGET + TOLERANCE:
            return safe
        late, late_frame = ONE, end_frame
        for _ in range(MAX_POINT_PAIRS):
            points = _deepest(shape, edge, axis, late_frame)
            after = _separation(points, axis, late_frame)
            if after > TARGET + TOLERANCE:
                return NEVER
            if after > TARGET - TOLERANCE:
                safe, safe_frame = late, late_frame
                break
            before = _separation(points, axis, safe_frame)
            if before < TARGET - TOLERANCE:
                return NEVER
            if before <= TARGET + TOLERANCE:
                return safe
            low, high = safe, late
            for attempt in range(MAX_ROOT_STEPS):  # bisection and secant steps in turn
                t = low + (TARGET - before) * (high - low) / (after - before) if attempt & 1 else HALF * (low + high)
                frame = _frame(body, edge, t)
                separation = _separation(points, axis, frame)
                if abs(separation - TARGET) < TOLERANCE:
                    late, late_frame = t, frame
                    break
                if separation > TARGET:
                    low, before = t, separation
                else:
                    high, after = t, separation
    return NEVER
