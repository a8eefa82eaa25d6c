"""What the two colliders share: they clip a segment of one shape to a face of the other, and keep what touches."""

from typing import Any

from neatscope.engines.compiled.jit import Real, Record, inlined
from neatscope.engines.compiled.lane_math import rotate
from neatscope.engines.compiled.physics.layout import F32, MAX_VERTICES, ONE, TOTAL_RADIUS, ZERO

# The ground's face is the reference, unless one of the body's is clearly better.
RELATIVE_TOLERANCE = F32(0.98)
ABSOLUTE_TOLERANCE = F32(0.001)

ClipVertex = tuple[Real, Real, Any]  # x, y, and its feature
Face = tuple[Real, Real, Real, Real]  # its normal, and a point on it


@inlined
def prefers_ground(ground_separation: Real, body_separation: Real) -> bool:
    prefers: bool = body_separation <= RELATIVE_TOLERANCE * ground_separation + ABSOLUTE_TOLERANCE
    return prefers


@inlined
def feature(index_a: int, index_b: int, a_is_face: bool) -> int:
    """Box2D's contact feature as one number: a face of one shape, and a vertex of the other."""
    return index_a + MAX_VERTICES * (index_b + MAX_VERTICES * a_is_face)


@inlined
def index_b(feature: int) -> int:
    return feature // MAX_VERTICES % MAX_VERTICES


@inlined
def flipped(original: int) -> int:
    """The same feature, with the shapes A and B exchanged."""
    return feature(index_b(original), original % MAX_VERTICES, original < MAX_VERTICES * MAX_VERTICES)


@inlined
def clip_segment(
    first: ClipVertex, second: ClipVertex, nx: Real, ny: Real, offset: Real, cut_feature: int
) -> tuple[ClipVertex, ClipVertex, bool]:
    """The part of a segment behind a line, with the surviving end first; and whether there is any."""
    beyond_first = nx * first[0] + ny * first[1] - offset
    beyond_second = nx * second[0] + ny * second[1] - offset
    if beyond_first * beyond_second < ZERO:
        share = beyond_first / (beyond_first - beyond_second)
        cut = (first[0] + share * (second[0] - first[0]), first[1] + share * (second[1] - first[1]), cut_feature)
        return first if beyond_first < ZERO else second, cut, True
    return first, second, beyond_first <= ZERO and beyond_second <= ZERO


@inlined
def set_manifold(
    contact: Record, body: Record, shape: Record, face: Face, body_face: int, first: ClipVertex, second: ClipVertex
) -> bool:
    """Keeps the clipped points that touch the reference face, and returns whether any does.

    `face` and the points are in the world's frame. `body_face` is the face's index, or -1 if it is the ground's.
    """
    nx, ny, face_x, face_y = face
    first_touches = nx * (first[0] - face_x) + ny * (first[1] - face_y) <= TOTAL_RADIUS
    second_touches = nx * (second[0] - face_x) + ny * (second[1] - face_y) <= TOTAL_RADIUS
    if not (first_touches or second_touches):
        return False
    both = first_touches and second_touches
    if not first_touches:
        first = second

    impulses, manifold = contact.impulses, contact.manifold
    first_impulses = _kept_impulses(contact, first[2])
    impulses.second.normal, impulses.second.tangent = _kept_impulses(contact, second[2]) if both else (ZERO, ZERO)
    impulses.first.normal, impulses.first.tangent = first_impulses
    contact.first_feature, contact.second_feature = first[2], second[2]

    manifold.point_count, manifold.face_is_ground = ONE + F32(both), F32(body_face < 0)
    normal, point = manifold.local_normal, manifold.local_point
    if body_face < 0:
        normal.x, normal.y, point.x, point.y = face
        x, y = body.position.x, body.position.y
        manifold.first.x, manifold.first.y = rotate(-body.rotation.sin, body.rotation.cos, first[0] - x, first[1] - y)
        manifold.second.x, manifold.second.y = rotate(
            -body.rotation.sin, body.rotation.cos, second[0] - x, second[1] - y
        )
    else:
        normal.x, normal.y = shape.normals.x[body_face], shape.normals.y[body_face]
        point.x, point.y = shape.vertices.x[body_face], shape.vertices.y[body_face]
        manifold.first.x, manifold.first.y = first[0], first[1]
        manifold.second.x, manifold.second.y = second[0], second[1]
    return True


@inlined
def _kept_impulses(contact: Record, wanted_feature: int) -> tuple[Real, Real]:
    if contact.manifold.point_count > ZERO and contact.first_feature == wanted_feature:
        return contact.impulses.first.normal, contact.impulses.first.tangent
    if contact.manifold.point_count > ONE and contact.second_feature == wanted_feature:
        return contact.impulses.second.normal, contact.impulses.second.tangent
    return ZERO, ZERO
