"""Where a body touches a ground edge: up to two points, found by clipping one shape to a face of the other."""

from typing import Any

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import rotate, smaller
from neatscope.engines.compiled.physics.bodies import boxes_meet, stays_clear
from neatscope.engines.compiled.physics.layout import BOTH_SKINS, F32, FAR, MAX_CONTACTS, MAX_TOUCHING, ONE, ZERO

# The ground's face is preferred unless one of the body's is clearly better.
RELATIVE_PREFERENCE, ABSOLUTE_PREFERENCE = F32(0.98), F32(0.001)

Clipped = tuple[Real, Real, Any]  # x, y, and the feature by which a point keeps its impulses


@inlined
def update_contacts(world: Record, body: Record, shape: Record) -> None:
    """Opens a step: drops the contacts whose boxes have parted, and updates the rest, newest first."""
    body.touching_count = 0
    parted = 0
    for i in range(body.contact_count - 1, -1, -1):
        edge, slot = world.ground[body.edges[i]], body.edges[i] % MAX_CONTACTS
        contact = body.contacts[slot]
        contact.impacts = 0
        if boxes_meet(body.box, edge):
            update_contact(body, shape, edge, slot)
        else:
            parted |= 1 << i
            if contact.manifold.points > ZERO:
                body.grounded = False
    if parted:
        kept = 0
        for i in range(body.contact_count):
            body.edges[kept] = body.edges[i]
            kept += 1 - (parted >> i & 1)
        body.contact_count = kept


@inlined
def update_contact(body: Record, shape: Record, edge: Record, slot: int) -> None:
    """Finds the manifold anew, and adds the contact to `body.touching` if it has points."""
    contact = body.contacts[slot]
    contact.enabled = True
    was_touching = contact.manifold.points > ZERO
    if stays_clear(body.outline, body.outline, edge, BOTH_SKINS) or not _find_points(body, shape, edge, contact):
        contact.manifold.points = ZERO
        # As in Gymnasium, leaving one edge clears the flag even while another is touched.
        body.grounded &= not was_touching
        return
    if not was_touching:
        body.grounded = body.has_touched = True
    if body.touching_count < MAX_TOUCHING:
        body.touching[body.touching_count] = slot
        body.touching_count += 1


@inlined
def _feature(face_side: int, other_side: int, on_face: bool) -> int:
    return face_side + 8 * other_side + 64 * on_face


@inlined
def _other_side(feature: int) -> int:
    return feature // 8 % 8


@inlined
def _clip(first: Clipped, second: Clipped, nx: Real, ny: Real, offset: Real, feature: int) -> Any:
    """The part of a segment behind a line, with the surviving end first; and whether there is any."""
    beyond_first, beyond_second = (nx * first[0] + ny * first[1] - offset, nx * second[0] + ny * second[1] - offset)
    if beyond_first * beyond_second < ZERO:
        share = beyond_first / (beyond_first - beyond_second)
        cut = (first[0] + share * (second[0] - first[0]), first[1] + share * (second[1] - first[1]), feature)
        return first if beyond_first < ZERO else second, cut, True
    return first, second, beyond_first <= ZERO and beyond_second <= ZERO


@kernel
def _find_points(body: Record, shape: Record, edge: Record, contact: Record) -> bool:
    xs, ys, pose, manifold = body.outline.x, body.outline.y, body.pose, contact.manifold
    above = edge.nx * (pose.x - edge.x1) + edge.ny * (pose.y - edge.y1) > ZERO
    nx, ny = (edge.nx, edge.ny) if above else (-edge.nx, -edge.ny)

    ground_gap, body_gap, most_opposed = FAR, -FAR, F32(2)
    best_face = opposed_face = 0
    for i in range(shape.corner_count):
        face_x, face_y = rotate(body.sin, body.cos, shape.normals.x[i], shape.normals.y[i])
        x1, y1 = edge.x1 - xs[i], edge.y1 - ys[i]
        ground_gap = smaller(ground_gap, -(nx * x1 + ny * y1))
        gap = smaller(face_x * x1 + face_y * y1, face_x * (edge.x2 - xs[i]) + face_y * (edge.y2 - ys[i]))
        if gap > body_gap:
            body_gap, best_face = gap, i
        if nx * face_x + ny * face_y < most_opposed:
            most_opposed, opposed_face = nx * face_x + ny * face_y, i
    if ground_gap > BOTH_SKINS or body_gap > BOTH_SKINS:
        return False

    face_is_ground = body_gap <= RELATIVE_PREFERENCE * ground_gap + ABSOLUTE_PREFERENCE
    i = opposed_face if face_is_ground else best_face
    j = i + 1 if i + 1 < shape.corner_count else 0
    if face_is_ground:
        first, second = (xs[i], ys[i], _feature(0, i, True)), (xs[j], ys[j], _feature(0, j, True))
        ax, ay, bx, by = (edge.x2, edge.y2, edge.x1, edge.y1) if above else (edge.x1, edge.y1, edge.x2, edge.y2)
        first, second, left = _clip(first, second, ny, -nx, ny * ax - nx * ay, _feature(1 * above, i, False))
        second_cut = _feature(1 - above, _other_side(first[2]), False)
    else:
        first, second = (edge.x1, edge.y1, _feature(i, 0, True)), (edge.x2, edge.y2, _feature(i, 0, True))
        nx, ny = rotate(body.sin, body.cos, shape.normals.x[i], shape.normals.y[i])
        ax, ay, bx, by = xs[i], ys[i], xs[j], ys[j]
        first, second, left = _clip(first, second, ny, -nx, ny * ax - nx * ay, _feature(i, i, True))
        second_cut = _feature(i, j, True)
    first, second, still_left = _clip(first, second, -ny, nx, nx * by - ny * bx, second_cut)
    first_touches = nx * (first[0] - ax) + ny * (first[1] - ay) <= BOTH_SKINS
    second_touches = nx * (second[0] - ax) + ny * (second[1] - ay) <= BOTH_SKINS
    if not (left and still_left and (first_touches or second_touches)):
        return False

    both = first_touches and second_touches
    if not first_touches:
        first = second
    impulses = contact.impulses
    kept = _kept_impulses(contact, first[2])
    impulses.second.push, impulses.second.rub = _kept_impulses(contact, second[2]) if both else (ZERO, ZERO)
    impulses.first.push, impulses.first.rub = kept
    contact.first_feature, contact.second_feature = first[2], second[2]
    manifold.points, manifold.face_is_ground = ONE + F32(both), F32(face_is_ground)
    if face_is_ground:
        manifold.normal.x, manifold.normal.y, manifold.anchor.x, manifold.anchor.y = nx, ny, ax, ay
        manifold.first.x, manifold.first.y = rotate(-body.sin, body.cos, first[0] - pose.x, first[1] - pose.y)
        manifold.second.x, manifold.second.y = rotate(-body.sin, body.cos, second[0] - pose.x, second[1] - pose.y)
    else:
        manifold.normal.x, manifold.normal.y = shape.normals.x[i], shape.normals.y[i]
        manifold.anchor.x, manifold.anchor.y = shape.corners.x[i], shape.corners.y[i]
        manifold.first.x, manifold.first.y = first[0], first[1]
        manifold.second.x, manifold.second.y = second[0], second[1]
    return True


@inlined
def _kept_impulses(contact: Record, feature: int) -> tuple[Real, Real]:
    if contact.manifold.points > ZERO and contact.first_feature == feature:
        return contact.impulses.first.push, contact.impulses.first.rub
    if contact.manifold.points > ONE and contact.second_feature == feature:
        return contact.impulses.second.push, contact.impulses.second.rub
    return ZERO, ZERO
