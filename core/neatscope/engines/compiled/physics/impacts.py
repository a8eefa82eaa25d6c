"""Continuous collision: a body that would pass into the ground is moved back and solved there, alone."""

from neatscope.engines.compiled.jit import Array, Real, Record, inlined, kernel
from neatscope.engines.compiled.lane_math import smaller
from neatscope.engines.compiled.physics.bodies import begin_motion, follow_with_box, integrate, place, stays_clear
from neatscope.engines.compiled.physics.contacts import prepare_contact, separate, solve_contact
from neatscope.engines.compiled.physics.impact_time import NEVER, TARGET, TOLERANCE, time_of_impact
from neatscope.engines.compiled.physics.layout import F32, MAX_CONTACTS, ONE, SLOP, TIME_STEP, VELOCITY_ITERATIONS, ZERO
from neatscope.engines.compiled.physics.manifolds import update_contact

MAX_IMPACTS = 8  # for one contact in one step
SEPARATION_ITERATIONS, SEPARATION_RATE = 20, F32(0.75)
ALLOWED_OVERLAP = F32(1.5) * SLOP
LATEST = F32(1 - 10 * 2.0**-23)
ROUNDING = F32(1e-4)


@inlined
def resolve_impacts(world: Record, body: Record, shape: Record, model: Record, rows: Array) -> None:
    """Sub-steps ignore joints, and the ground never moves, so each body's impacts are its own affair."""
    elapsed = ZERO
    while True:
        # A turning corner strays no further than this from the line between its two ends.
        turn = body.pose.angle - body.start.angle
        near = TARGET + TOLERANCE + ROUNDING + shape.reach * turn * turn * F32(1 / 8)
        earliest, struck = ONE, 0
        for i in range(body.contact_count - 1, -1, -1):
            edge, contact = world.ground[body.edges[i]], body.contacts[body.edges[i] % MAX_CONTACTS]
            if stays_clear(body.start_outline, body.outline, edge, near):
                continue
            if contact.enabled and contact.impacts <= MAX_IMPACTS:
                share = time_of_impact(body, shape, edge)
                if share < NEVER and elapsed + (ONE - elapsed) * share < earliest:
                    earliest, struck = elapsed + (ONE - elapsed) * share, i
        if earliest > LATEST:
            return
        if _move_back(world, body, shape, struck, (earliest - elapsed) / (ONE - elapsed)):
            elapsed = earliest
            _sub_step(body, shape, rows, (ONE - elapsed) * TIME_STEP)
            follow_with_box(world, body, shape, model)


@kernel
def _move_back(world: Record, body: Record, shape: Record, struck: int, share: Real) -> bool:
    """Puts the body at its impact and finds all that it touches there; or leaves it, if the impact is none."""
    start, pose = body.start, body.pose
    end = pose.x, pose.y, pose.angle
    pose.x = (ONE - share) * start.x + share * pose.x
    pose.y = (ONE - share) * start.y + share * pose.y
    pose.angle = (ONE - share) * start.angle + share * pose.angle
    place(body, shape)
    body.touching_count = 0
    slot = body.edges[struck] % MAX_CONTACTS
    update_contact(body, shape, world.ground[body.edges[struck]], slot)
    body.contacts[slot].impacts += 1
    if body.touching_count == 0:
        body.contacts[slot].enabled = False
        pose.x, pose.y, pose.angle = end
        place(body, shape)
        return False
    for i in range(body.contact_count - 1, -1, -1):
        if i != struck:
            update_contact(body, shape, world.ground[body.edges[i]], body.edges[i] % MAX_CONTACTS)
    return True


@kernel
def _sub_step(body: Record, shape: Record, rows: Array, duration: Real) -> None:
    for _ in range(SEPARATION_ITERATIONS):
        deepest = ZERO
        for k in range(body.touching_count):
            manifold = body.contacts[body.touching[k]].manifold
            for point, fewer in ((manifold.first, ZERO), (manifold.second, ONE)):
                if manifold.points > fewer:
                    deepest = smaller(deepest, separate(manifold, point, body.pose, shape, SEPARATION_RATE, True))
        if deepest >= -ALLOWED_OVERLAP:
            break
    place(body, shape)
    begin_motion(body)

    for k in range(body.touching_count):
        row = rows[k]
        prepare_contact(row, body.contacts[body.touching[k]].manifold, body.pose, shape)
        row.first.push = row.first.rub = row.second.push = row.second.rub = ZERO
    motion = body.motion
    velocity = motion.vx, motion.vy, motion.spin
    for _ in range(VELOCITY_ITERATIONS):
        changed = False
        for k in range(body.touching_count):
            row = rows[k]
            before = row.first.push, row.first.rub, row.second.push, row.second.rub
            velocity = solve_contact(row, velocity, shape, row.second.push_mass > ZERO)
            changed |= before != (row.first.push, row.first.rub, row.second.push, row.second.rub)
        if not changed:
            break
    motion.vx, motion.vy, motion.spin = velocity
    integrate(body.pose, motion, duration)
    place(body, shape)
