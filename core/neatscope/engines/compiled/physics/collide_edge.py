"""Where a body touches an edge: b2CollideEdgeAndPolygon, for an edge without neighbours."""

from neatscope.engines.compiled.jit import Record, kernel
from neatscope.engines.compiled.lane_math import rotate, smaller
from neatscope.engines.compiled.physics.bodies import next_vertex
from neatscope.engines.compiled.physics.layout import FAR, TOTAL_RADIUS, ZERO
from neatscope.engines.compiled.physics.manifolds import clip_segment, feature, index_b, prefers_ground, set_manifold


@kernel
def collide_edge(body: Record, shape: Record, edge: Record, contact: Record) -> bool:
    """Whether they touch. If they do, the contact has its new manifold."""
    xs, ys = body.vertices.x, body.vertices.y
    above = edge.nx * (body.position.x - edge.x1) + edge.ny * (body.position.y - edge.y1) > ZERO
    nx, ny = (edge.nx, edge.ny) if above else (-edge.nx, -edge.ny)

    ground_separation, body_separation, least_alignment = FAR, -FAR, FAR
    best_face = incident_face = 0
    for i in range(shape.vertex_count):
        face_x, face_y = rotate(body.rotation.sin, body.rotation.cos, shape.normals.x[i], shape.normals.y[i])
        x1, y1 = edge.x1 - xs[i], edge.y1 - ys[i]
        ground_separation = smaller(ground_separation, -(nx * x1 + ny * y1))
        separation = smaller(face_x * x1 + face_y * y1, face_x * (edge.x2 - xs[i]) + face_y * (edge.y2 - ys[i]))
        if separation > body_separation:
            body_separation, best_face = separation, i
        if nx * face_x + ny * face_y < least_alignment:
            least_alignment, incident_face = nx * face_x + ny * face_y, i
    if ground_separation > TOTAL_RADIUS or body_separation > TOTAL_RADIUS:
        return False

    # The reference face runs from a to b, and `first` and `second` are the ends of the segment that is clipped to it.
    face_is_ground = prefers_ground(ground_separation, body_separation)
    i = incident_face if face_is_ground else best_face
    j = next_vertex(shape, i)
    if face_is_ground:
        first, second = (xs[i], ys[i], feature(0, i, True)), (xs[j], ys[j], feature(0, j, True))
        ax, ay, bx, by = (edge.x2, edge.y2, edge.x1, edge.y1) if above else (edge.x1, edge.y1, edge.x2, edge.y2)
        end_a = 1 if above else 0
        first, second, remains = clip_segment(first, second, ny, -nx, ny * ax - nx * ay, feature(end_a, i, False))
        second_cut = feature(1 - end_a, index_b(first[2]), False)
    else:
        first, second = (edge.x1, edge.y1, feature(i, 0, True)), (edge.x2, edge.y2, feature(i, 0, True))
        nx, ny = rotate(body.rotation.sin, body.rotation.cos, shape.normals.x[i], shape.normals.y[i])
        ax, ay, bx, by = xs[i], ys[i], xs[j], ys[j]
        first, second, remains = clip_segment(first, second, ny, -nx, ny * ax - nx * ay, feature(i, i, True))
        second_cut = feature(i, j, True)
    first, second, still_remains = clip_segment(first, second, -ny, nx, nx * by - ny * bx, second_cut)
    if not (remains and still_remains):
        return False
    return set_manifold(contact, body, shape, (nx, ny, ax, ay), -1 if face_is_ground else i, first, second)
