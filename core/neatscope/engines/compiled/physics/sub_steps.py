"""Continuous collision, Box2D's SolveTOI: a body that would pass into the ground is moved back and solved there."""

from neatscope.engines.compiled.jit import Real, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import highest_bit, smaller
from neatscope.engines.compiled.physics.bodies import begin_sweep, integrate, synchronize_transform
from neatscope.engines.compiled.physics.broad_phase import synchronize_aabb
from neatscope.engines.compiled.physics.collide_box import POLYGON_PAIR
from neatscope.engines.compiled.physics.contact_solver import (
    CONTACT_CONSTRAINT,
    init_contact,
    solve_contact_position,
    solve_contact_velocity,
)
from neatscope.engines.compiled.physics.contacts import update_contact
from neatscope.engines.compiled.physics.ground import stays_clear
from neatscope.engines.compiled.physics.layout import (
    F32,
    IMPULSES,
    LINEAR_SLOP,
    MAX_TOUCHING,
    ONE,
    TIME_STEP,
    VELOCITY_ITERATIONS,
    ZERO,
)
from neatscope.engines.compiled.physics.time_of_impact import NEVER, TARGET, TOLERANCE, time_of_impact

MAX_SUB_STEPS = 8  # for one contact in one step
TOI_POSITION_ITERATIONS = 20
TOI_BAUMGARTE = F32(0.75)  # the share of an overlap that one of them removes
ALLOWED_OVERLAP = F32(1.5) * LINEAR_SLOP
LATEST = F32(1 - 10 * 2.0**-23)  # a later impact waits for the next step
ROUNDING_MARGIN = F32(1e-4)

# Room to work in.
SCRATCH = struct(
    polygons=POLYGON_PAIR, constraints=(CONTACT_CONSTRAINT, MAX_TOUCHING), earlier=(IMPULSES, MAX_TOUCHING)
)


@inlined
def solve_impacts(world: Record, body: Record, shape: Record, model: Record, scratch: Record) -> None:
    """Sub-steps ignore joints, and the ground never moves, so each body's impacts are its own affair."""
    elapsed = ZERO  # the share of the step that is behind the body's sweep
    while True:
        # A turning vertex strays no further than this from the line between its two ends.
        turn = body.position.angle - body.start.angle
        near = TARGET + TOLERANCE + ROUNDING_MARGIN + shape.reach * turn * turn * F32(1 / 8)
        earliest, struck = ONE, 0
        due = 0  # a bit for each contact that the sweep comes near
        for place in range(body.contact_count):
            fixture = world.ground[body.contacts[place].fixture]
            due |= (not stays_clear(body.start_vertices, body.vertices, fixture, near)) << place
        while due:
            place = highest_bit(due)
            due ^= 1 << place
            contact = body.contacts[place]
            if contact.enabled and contact.toi_count <= MAX_SUB_STEPS:
                share = time_of_impact(body, shape, world.ground[contact.fixture])
                if share < NEVER and elapsed + (ONE - elapsed) * share < earliest:
                    earliest, struck = elapsed + (ONE - elapsed) * share, place
        if earliest > LATEST:
            return
        if _move_back(world, body, shape, struck, (earliest - elapsed) / (ONE - elapsed), scratch.polygons):
            elapsed = earliest
            _solve_position(body, shape)
            _solve_velocity(body, shape, scratch)
            integrate(body.position, body.velocity, (ONE - elapsed) * TIME_STEP)
            synchronize_transform(body, shape)
            synchronize_aabb(world, body, shape, model)


@kernel
def _move_back(world: Record, body: Record, shape: Record, struck: int, share: Real, polygons: Record) -> bool:
    """Puts the body at its impact and finds all that it touches there; or leaves it, if the impact is none."""
    start, position = body.start, body.position
    end = position.x, position.y, position.angle
    position.x = (ONE - share) * start.x + share * position.x
    position.y = (ONE - share) * start.y + share * position.y
    position.angle = (ONE - share) * start.angle + share * position.angle
    synchronize_transform(body, shape)
    body.touching_count = 0
    update_contact(world, body, shape, struck, polygons)
    body.contacts[struck].toi_count += 1
    if body.touching_count == 0:
        body.contacts[struck].enabled = False
        position.x, position.y, position.angle = end
        synchronize_transform(body, shape)
        return False
    for place in range(body.contact_count - 1, -1, -1):
        if place != struck:
            update_contact(world, body, shape, place, polygons)
    return True


@kernel
def _solve_position(body: Record, shape: Record) -> None:
    """Pushes the body out of what it touches, and starts a new sweep there."""
    for _ in range(TOI_POSITION_ITERATIONS):
        deepest = ZERO
        for k in range(body.touching_count):
            manifold = body.contacts[body.touching[k]].manifold
            for point, points_before in ((manifold.first, ZERO), (manifold.second, ONE)):
                if manifold.point_count > points_before:
                    separation = solve_contact_position(manifold, point, body.position, shape, TOI_BAUMGARTE, True)
                    deepest = smaller(deepest, separation)
        if deepest >= -ALLOWED_OVERLAP:
            break
    synchronize_transform(body, shape)
    begin_sweep(body)


@kernel
def _solve_velocity(body: Record, shape: Record, scratch: Record) -> None:
    """The velocity iterations, without warm starting.

    Most come to rest or, by rounding, to a cycle of two states. So they run in twos, until two change nothing.
    """
    for k in range(body.touching_count):
        constraint = scratch.constraints[k]
        init_contact(constraint, body.contacts[body.touching[k]].manifold, body.position, shape)
        for point in (constraint.first, constraint.second):
            point.normal_impulse = point.tangent_impulse = ZERO
        _remember(constraint, scratch.earlier[k])
    velocity = body.velocity.x, body.velocity.y, body.velocity.angular
    for _ in range(VELOCITY_ITERATIONS // 2):
        earlier_velocity = velocity
        for _ in range(2):
            for k in range(body.touching_count):
                constraint = scratch.constraints[k]
                velocity = solve_contact_velocity(constraint, velocity, shape, constraint.second.normal_mass > ZERO)
        changed = velocity != earlier_velocity
        for k in range(body.touching_count):
            changed |= _remember(scratch.constraints[k], scratch.earlier[k])
        if not changed:
            break
    body.velocity.x, body.velocity.y, body.velocity.angular = velocity


@inlined
def _remember(constraint: Record, earlier: Record) -> bool:
    """Copies the constraint's impulses to `earlier`, and returns whether that changed any."""
    changed = False
    for point, kept in ((constraint.first, earlier.first), (constraint.second, earlier.second)):
        changed |= (kept.normal != point.normal_impulse) | (kept.tangent != point.tangent_impulse)
        kept.normal, kept.tangent = point.normal_impulse, point.tangent_impulse
    return changed
