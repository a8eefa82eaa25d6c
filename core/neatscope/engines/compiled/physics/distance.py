"""How far a body is from a fixture, and along which axis. Box2D finds the same closest features by GJK.

Work is done relative to the fixture's point (x1, y1).
"""

from typing import Any

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import clamp, greatest, larger, least, rotate, smaller, sqrt
from neatscope.engines.compiled.lanes import lanes
from neatscope.engines.compiled.physics.bodies import next_vertex
from neatscope.engines.compiled.physics.layout import FAR, ZERO

FIXED_AXIS = -1  # in place of a face: the axis does not turn with the body

Transform = tuple[Real, Real, Real, Real]  # the body's centre, and the sine and cosine of its angle
Axis = tuple[Real, Real, int]  # from the fixture to the body: fixed, or in the body's frame with its face


@inlined
def lowest_vertex(shape: Record, x: Real, y: Real) -> tuple[int, Real]:
    """The vertex that lies least far along a direction in the body's frame, and how far."""
    vertex, lowest = 0, FAR
    for i in range(shape.vertex_count):
        height = shape.vertices.x[i] * x + shape.vertices.y[i] * y
        if height < lowest:
            vertex, lowest = i, height
    return vertex, lowest


@kernel
def edge_distance(shape: Record, edge: Record, transform: Transform) -> tuple[Real, Axis]:
    """The distance, which is 0 if they overlap, and the axis of the closest features."""
    x, y, sin, cos = transform
    nx, ny = (edge.nx, edge.ny) if edge.nx * x + edge.ny * y > ZERO else (-edge.nx, -edge.ny)
    local_x, local_y = rotate(-sin, cos, nx, ny)
    vertex, lowest = lowest_vertex(shape, local_x, local_y)
    height = nx * x + ny * y + lowest
    vertex_x, vertex_y = rotate(sin, cos, shape.vertices.x[vertex], shape.vertices.y[vertex])
    along = (x + vertex_x) * edge.ny - (y + vertex_y) * edge.nx
    if ZERO <= along <= edge.length:
        return larger(height, ZERO), (nx, ny, FIXED_AXIS)

    # Otherwise one of the edge's ends is closest.
    ends = rotate(-sin, cos, -x, -y), rotate(-sin, cos, edge.x2 - edge.x1 - x, edge.y2 - edge.y1 - y)
    squared, axis, apart = _closest_corner(shape, ends, sin, cos)
    return sqrt(squared) if apart or height > ZERO else ZERO, axis


@kernel
def box_distance(shape: Record, box: Record, transform: Transform) -> tuple[Real, Axis]:
    """The distance, which is 0 if they overlap, and the axis of the closest features."""
    x, y, sin, cos = transform
    left, right, top, bottom = -x, box.length - x, -y, box.bottom - box.y1 - y  # from the body's centre
    corners = (
        rotate(-sin, cos, left, top),
        rotate(-sin, cos, right, top),
        rotate(-sin, cos, left, bottom),
        rotate(-sin, cos, right, bottom),
    )
    squared, axis, apart = _closest_corner(shape, corners, sin, cos)
    xs, ys = rotate(sin, cos, lanes(shape.vertices).x, lanes(shape.vertices).y)
    if not (apart or least(ys) > top or least(xs) > right or greatest(xs) < left or greatest(ys) < bottom):
        return ZERO, axis

    # One of the body's vertices may be closer still to a side of the box.
    for i in range(shape.vertex_count):
        vertex_x, vertex_y = rotate(sin, cos, shape.vertices.x[i], shape.vertices.y[i])
        dx, dy = vertex_x - clamp(vertex_x, left, right), vertex_y - clamp(vertex_y, bottom, top)
        if dx * dx + dy * dy < squared:
            squared = dx * dx + dy * dy
            axis = (dx / sqrt(squared), dy / sqrt(squared), FIXED_AXIS)
    return sqrt(squared), axis


@inlined
def _closest_corner(shape: Record, corners: Any, sin: Real, cos: Real) -> tuple[Real, Axis, bool]:
    """For a fixture's corners in the body's frame: the least squared distance of one from the body, and its axis.

    Last comes whether some face of the body has all the corners outside it.
    """
    nearest, axis, apart = FAR, (ZERO, ZERO, FIXED_AXIS), False
    for i in range(shape.vertex_count):
        j = next_vertex(shape, i)
        ax, ay, face_x, face_y = shape.vertices.x[i], shape.vertices.y[i], shape.normals.x[i], shape.normals.y[i]
        length = (shape.vertices.y[j] - ay) * face_x - (shape.vertices.x[j] - ax) * face_y
        least_outside: Real = FAR
        for corner in corners:
            x, y = corner[0] - ax, corner[1] - ay
            outside, along = x * face_x + y * face_y, y * face_x - x * face_y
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
    return nearest, axis, apart
