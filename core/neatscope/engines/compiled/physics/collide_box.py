"""Where a body touches a box: b2CollidePolygons, with the box as polygon A. All of it is in the world's frame."""

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import least, rotate
from neatscope.engines.compiled.lanes import lanes
from neatscope.engines.compiled.physics.bodies import next_vertex
from neatscope.engines.compiled.physics.layout import FAR, HALF, MAX_VERTICES, ONE, TOTAL_RADIUS, VERTICES, ZERO
from neatscope.engines.compiled.physics.manifolds import (
    clip_segment,
    feature,
    flipped,
    index_b,
    prefers_ground,
    set_manifold,
)

POLYGON = struct("centre_x", "centre_y", vertices=VERTICES, normals=VERTICES, vertex_count=int)
POLYGON_PAIR = struct(box=POLYGON, body=POLYGON)  # room to work in


@kernel
def collide_box(body: Record, shape: Record, box: Record, contact: Record, polygons: Record) -> bool:
    """Whether they touch. If they do, the contact has its new manifold."""
    _outline_box(polygons.box, box)
    _outline_body(polygons.body, body, shape)
    box_separation, box_face = _find_max_separation(polygons.box, polygons.body)
    body_separation, body_face = _find_max_separation(polygons.body, polygons.box)
    if box_separation > TOTAL_RADIUS or body_separation > TOTAL_RADIUS:
        return False

    face_is_ground = prefers_ground(box_separation, body_separation)
    reference, incident = (polygons.box, polygons.body) if face_is_ground else (polygons.body, polygons.box)
    a = box_face if face_is_ground else body_face
    b = next_vertex(reference, a)
    nx, ny = reference.normals.x[a], reference.normals.y[a]
    ax, ay, bx, by = reference.vertices.x[a], reference.vertices.y[a], reference.vertices.x[b], reference.vertices.y[b]

    i = _face_toward(incident, -nx, -ny)
    j = next_vertex(incident, i)
    first = (incident.vertices.x[i], incident.vertices.y[i], feature(a, i, True))
    second = (incident.vertices.x[j], incident.vertices.y[j], feature(a, j, True))
    # Unlike an edge, a polygon's face is lengthened by the skins.
    offset_a, offset_b = ny * ax - nx * ay + TOTAL_RADIUS, nx * by - ny * bx + TOTAL_RADIUS
    first, second, remains = clip_segment(first, second, ny, -nx, offset_a, feature(a, i, False))
    first, second, still_remains = clip_segment(first, second, -ny, nx, offset_b, feature(b, index_b(first[2]), False))
    if not (remains and still_remains):
        return False
    if not face_is_ground:
        first, second = (first[0], first[1], flipped(first[2])), (second[0], second[1], flipped(second[2]))
    return set_manifold(contact, body, shape, (nx, ny, ax, ay), -1 if face_is_ground else a, first, second)


@inlined
def _outline_box(polygon: Record, box: Record) -> None:
    """Box2D numbers a polygon's vertices from the lower right one."""
    left, right, top, bottom = box.x1, box.x2, box.y1, box.bottom
    corners = ((right, bottom, ONE, ZERO), (right, top, ZERO, ONE), (left, top, -ONE, ZERO), (left, bottom, ZERO, -ONE))
    for i in range(MAX_VERTICES):
        polygon.vertices.x[i], polygon.vertices.y[i], polygon.normals.x[i], polygon.normals.y[i] = corners[i % 4]
    polygon.centre_x, polygon.centre_y, polygon.vertex_count = HALF * (left + right), HALF * (bottom + top), 4


@inlined
def _outline_body(polygon: Record, body: Record, shape: Record) -> None:
    vertices, normals, local_normals = lanes(polygon.vertices), lanes(polygon.normals), lanes(shape.normals)
    vertices.x, vertices.y = lanes(body.vertices).x, lanes(body.vertices).y
    normals.x, normals.y = rotate(body.rotation.sin, body.rotation.cos, local_normals.x, local_normals.y)
    polygon.centre_x, polygon.centre_y, polygon.vertex_count = body.position.x, body.position.y, shape.vertex_count


@kernel
def _face_toward(polygon: Record, x: Real, y: Real) -> int:
    """The face whose normal is nearest to a direction."""
    best_face, best_alignment = 0, -FAR
    for face in range(polygon.vertex_count):
        alignment = polygon.normals.x[face] * x + polygon.normals.y[face] * y
        if alignment > best_alignment:
            best_face, best_alignment = face, alignment
    return best_face


@inlined
def _face_separation(polygon: Record, face: int, other: Record) -> Real:
    x, y = lanes(other.vertices).x - polygon.vertices.x[face], lanes(other.vertices).y - polygon.vertices.y[face]
    return least(x * polygon.normals.x[face] + y * polygon.normals.y[face])


@kernel
def _find_max_separation(polygon: Record, other: Record) -> tuple[Real, int]:
    """How far `other` lies outside the best face, and that face.

    Like Box2D 2.3.0, it climbs from the face that looks at `other`, and so may stop at a face that is not the best.
    """
    count = polygon.vertex_count
    face = _face_toward(polygon, other.centre_x - polygon.centre_x, other.centre_y - polygon.centre_y)
    separation = _face_separation(polygon, face, other)
    before = _face_separation(polygon, (face + count - 1) % count, other)
    after = _face_separation(polygon, (face + 1) % count, other)
    stride, ahead = (count - 1, before) if before > after else (1, after)
    while ahead > separation:
        face, separation = (face + stride) % count, ahead
        ahead = _face_separation(polygon, (face + stride) % count, other)
    return separation, face
