"""Where a body is, and which ground edges are near enough to have a contact with it."""

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import all_lanes, any_lane, larger, rotate, sincos, smaller, sqrt, where
from neatscope.engines.compiled.lanes import clear, lanes
from neatscope.engines.compiled.physics.layout import BOX_MARGIN, F32, MAX_CONTACTS, ONE, SKIN, ZERO

MAX_TRANSLATION = F32(2)
MAX_ROTATION = F32(1.5707964)
LOOK_AHEAD = F32(2)  # a box reaches this many steps of motion ahead


@inlined
def set_pose(pose: Record, source: Record) -> None:
    pose.x, pose.y, pose.angle = source.x, source.y, source.angle


@inlined
def place(body: Record, shape: Record) -> None:
    """Brings the body's outline up to date with its pose."""
    body.sin, body.cos = sincos(body.pose.angle)
    corners, outline = lanes(shape.corners), lanes(body.outline)
    x, y = rotate(body.sin, body.cos, corners.x, corners.y)
    outline.x, outline.y = x + body.pose.x, y + body.pose.y


@inlined
def begin_motion(body: Record) -> None:
    set_pose(body.start, body.pose)
    start, outline = lanes(body.start_outline), lanes(body.outline)
    start.x, start.y = outline.x, outline.y


@inlined
def origin(pose: Record, sin: Real, cos: Real, shape: Record) -> tuple[Real, Real]:
    """What Box2D calls a body's position; it is not the centre of mass."""
    x, y = rotate(sin, cos, shape.centre.x, shape.centre.y)
    return pose.x - x, pose.y - y


@inlined
def integrate(pose: Record, motion: Record, duration: Real) -> None:
    distance = duration * sqrt(motion.vx * motion.vx + motion.vy * motion.vy)
    slowed = where(distance > MAX_TRANSLATION, MAX_TRANSLATION / distance, ONE)
    motion.vx *= slowed
    motion.vy *= slowed
    turn = duration * abs(motion.spin)
    motion.spin *= where(turn > MAX_ROTATION, MAX_ROTATION / turn, ONE)
    pose.x += duration * motion.vx
    pose.y += duration * motion.vy
    pose.angle += duration * motion.spin


@inlined
def stays_clear(start: Record, end: Record, edge: Record, distance: Real) -> bool:
    """Whether both outlines, and all between them, are further than `distance` above or beside the edge."""
    x0, y0 = lanes(start).x - edge.x1, lanes(start).y - edge.y1
    x1, y1 = lanes(end).x - edge.x1, lanes(end).y - edge.y1
    height = smaller(x0 * edge.nx + y0 * edge.ny, x1 * edge.nx + y1 * edge.ny)
    along0, along1 = x0 * edge.ny - y0 * edge.nx, x1 * edge.ny - y1 * edge.nx
    clear_of_it: bool = (
        all_lanes(height > distance)
        | all_lanes(larger(along0, along1) < -distance)
        | all_lanes(smaller(along0, along1) > edge.length + distance)
    )
    return clear_of_it


@inlined
def boxes_meet(box: Record, edge: Record) -> bool:
    margin = SKIN + BOX_MARGIN
    meet: bool = (
        (box.left <= edge.x2 + margin)
        & (box.right >= edge.x1 - margin)
        & (box.bottom <= larger(edge.y1, edge.y2) + margin)
        & (box.top >= smaller(edge.y1, edge.y2) - margin)
    )
    return meet


@inlined
def follow_with_box(world: Record, body: Record, shape: Record, model: Record) -> None:
    """A box stays as it is until its body's motion leaves it."""
    start, end, box = lanes(body.start_outline), lanes(body.outline), body.box
    if any_lane(
        (smaller(start.x, end.x) - SKIN < box.left)
        | (larger(start.x, end.x) + SKIN > box.right)
        | (smaller(start.y, end.y) - SKIN < box.bottom)
        | (larger(start.y, end.y) + SKIN > box.top)
    ):
        renew_box(world, body, shape, model)


@kernel
def renew_box(world: Record, body: Record, shape: Record, model: Record) -> None:
    """Fits a new box around the body's motion, and makes a contact with each edge that it newly meets."""
    start, end, box = body.start_outline, body.outline, body.box
    left = right = end.x[0]
    bottom = top = end.y[0]
    for i in range(shape.corner_count):
        left, right = (smaller(left, smaller(start.x[i], end.x[i])), larger(right, larger(start.x[i], end.x[i])))
        bottom, top = (smaller(bottom, smaller(start.y[i], end.y[i])), larger(top, larger(start.y[i], end.y[i])))
    start_sin, start_cos = sincos(body.start.angle)
    x0, y0 = origin(body.start, start_sin, start_cos, shape)
    x1, y1 = origin(body.pose, body.sin, body.cos, shape)
    ahead_x, ahead_y = LOOK_AHEAD * (x1 - x0), LOOK_AHEAD * (y1 - y0)
    box.left = left - SKIN - BOX_MARGIN + smaller(ahead_x, ZERO)
    box.right = right + SKIN + BOX_MARGIN + larger(ahead_x, ZERO)
    box.bottom = bottom - SKIN - BOX_MARGIN + smaller(ahead_y, ZERO)
    box.top = top + SKIN + BOX_MARGIN + larger(ahead_y, ZERO)

    taken = 0
    for i in range(body.contact_count):
        taken |= 1 << (body.edges[i] % MAX_CONTACTS)
    first, end_edge = edges_between(model, box.left - SKIN - BOX_MARGIN, box.right + SKIN + BOX_MARGIN)
    for edge in range(first, end_edge):
        slot = edge % MAX_CONTACTS
        if boxes_meet(box, world.ground[edge]) and not taken & (1 << slot):
            taken |= 1 << slot
            clear(body.contacts[slot])
            body.contacts[slot].enabled = True
            body.edges[body.contact_count] = edge
            body.contact_count += 1


@inlined
def edges_between(model: Record, left: Real, right: Real) -> tuple[int, int]:
    """A range of edges that holds all those between two x values."""
    first = int(smaller(larger(left / model.edge_width - F32(0.01), ZERO), model.edge_count))
    return first, int(smaller(larger(right / model.edge_width + F32(1.01), ZERO), model.edge_count))
