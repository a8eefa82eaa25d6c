"""The contact constraint. Every function serves lanes of worlds in a step, and one body in a sub-step.

A lane without a point has zero mass there, so that it receives exactly nothing, whatever its neighbours need.
"""

from neatscope.engines.compiled.jit import Real, Record, inlined, struct
from neatscope.engines.compiled.lane_math import clamp, larger, rotate, sincos, where
from neatscope.engines.compiled.physics.layout import BOTH_SKINS, F32, HALF, ONE, SLOP, ZERO

MAX_CONDITION = F32(1000)  # beyond it, two points are so alike that only the first is solved
MAX_CORRECTION = F32(0.2)

# "Push" is along the normal, and "rub" along the surface.
POINT_ROW = struct("push_arm", "rub_arm", "push_mass", "rub_mass", "push", "rub")
CONTACT_ROW = struct("nx", "ny", "coupling", "inverse_12", "inverse_22", first=POINT_ROW, second=POINT_ROW)

Velocity = tuple[Real, Real, Real]


@inlined
def _locate(manifold: Record, point: Record, pose: Record, sin: Real, cos: Real) -> tuple[Real, ...]:
    """The normal (toward the body), the point's arm from the body's centre, and the gap between the shapes."""
    on_ground, normal, anchor = manifold.face_is_ground > ZERO, manifold.normal, manifold.anchor
    face_x, face_y = rotate(sin, cos, normal.x, normal.y)
    nx, ny = where(on_ground, normal.x, -face_x), where(on_ground, normal.y, -face_y)
    corner_x, corner_y = rotate(sin, cos, point.x, point.y)
    rx, ry = where(on_ground, corner_x, point.x - pose.x), where(on_ground, corner_y, point.y - pose.y)
    gap = where(
        on_ground,
        (pose.x - anchor.x + rx) * nx + (pose.y - anchor.y + ry) * ny,
        rx * face_x + ry * face_y - (anchor.x * normal.x + anchor.y * normal.y),
    )
    return nx, ny, rx, ry, gap


@inlined
def prepare_contact(row: Record, manifold: Record, pose: Record, shape: Record) -> None:
    sin, cos = sincos(pose.angle)
    mass, inertia = shape.inverse_mass, shape.inverse_inertia
    for point_row, point in ((row.first, manifold.first), (row.second, manifold.second)):
        row.nx, row.ny, rx, ry, gap = _locate(manifold, point, pose, sin, cos)
        point_row.push_arm = rx * row.ny - ry * row.nx
        # Impulses act halfway between the two surfaces.
        point_row.rub_arm = where(manifold.face_is_ground > ZERO, gap, -gap) * HALF - (rx * row.nx + ry * row.ny)
    first, second = row.first, row.second
    k11 = mass + inertia * first.push_arm * first.push_arm
    k22 = mass + inertia * second.push_arm * second.push_arm
    row.coupling = mass + inertia * first.push_arm * second.push_arm
    determinant = k11 * k22 - row.coupling * row.coupling
    present, paired = (manifold.points > ZERO, (manifold.points > ONE) & (k11 * k11 < MAX_CONDITION * determinant))
    first.push_mass, second.push_mass = where(present, ONE / k11, ZERO), where(paired, ONE / k22, ZERO)
    first.rub_mass = where(present, ONE / (mass + inertia * first.rub_arm * first.rub_arm), ZERO)
    second.rub_mass = where(paired, ONE / (mass + inertia * second.rub_arm * second.rub_arm), ZERO)
    row.inverse_12 = where(paired, -row.coupling / determinant, ZERO)
    row.inverse_22 = where(paired, k11 / determinant, ZERO)


@inlined
def warm_start_contact(row: Record, impulses: Record, motion: Record, shape: Record) -> None:
    velocity = motion.vx, motion.vy, motion.spin
    for point, kept in ((row.first, impulses.first), (row.second, impulses.second)):
        solved = point.push_mass > ZERO
        point.push, point.rub = where(solved, kept.push, ZERO), where(solved, kept.rub, ZERO)
        velocity = _apply(velocity, point.push, row.nx, row.ny, point.push_arm, shape)
        velocity = _apply(velocity, point.rub, row.ny, -row.nx, point.rub_arm, shape)
    motion.vx, motion.vy, motion.spin = velocity


@inlined
def keep_impulses(row: Record, impulses: Record) -> None:
    for point, kept in ((row.first, impulses.first), (row.second, impulses.second)):
        solved = point.push_mass > ZERO
        kept.push, kept.rub = where(solved, point.push, kept.push), where(solved, point.rub, kept.rub)


@inlined
def _speed(velocity: Velocity, x: Real, y: Real, arm: Real) -> Real:
    return velocity[0] * x + velocity[1] * y + velocity[2] * arm


@inlined
def _apply(velocity: Velocity, impulse: Real, x: Real, y: Real, arm: Real, shape: Record) -> Velocity:
    return (
        velocity[0] + impulse * (shape.inverse_mass * x),
        velocity[1] + impulse * (shape.inverse_mass * y),
        velocity[2] + impulse * (shape.inverse_inertia * arm),
    )


@inlined
def _rub(velocity: Velocity, row: Record, point: Record, shape: Record) -> Velocity:
    x, y, arm, before = row.ny, -row.nx, point.rub_arm, point.rub
    grip = shape.friction * point.push
    point.rub = after = clamp(before - point.rub_mass * _speed(velocity, x, y, arm), -grip, grip)
    return _apply(velocity, after - before, x, y, arm, shape)


@inlined
def _push(point: Record, speed: Real) -> Real:
    before = point.push
    point.push = after = larger(before - point.push_mass * speed, ZERO)
    return after - before


@inlined
def solve_contact(row: Record, velocity: Velocity, shape: Record, paired: bool) -> Velocity:
    """One iteration: friction at each point, then both pushes together.

    Box2D tries the four cases of the two-point problem in turn. The same solution follows without branches:
    take the second push of the unconstrained solution, clipped at zero; solve the first point given that; and
    then the second given the first.
    """
    first, second, nx, ny = row.first, row.second, row.nx, row.ny
    velocity = _rub(velocity, row, first, shape)
    if not paired:
        change = _push(first, _speed(velocity, nx, ny, first.push_arm))
        return _apply(velocity, change, nx, ny, first.push_arm, shape)
    velocity = _rub(velocity, row, second, shape)
    speed_1, speed_2 = _speed(velocity, nx, ny, first.push_arm), _speed(velocity, nx, ny, second.push_arm)
    foreseen = larger(-(row.inverse_12 * speed_1 + row.inverse_22 * speed_2), -second.push)
    change_1 = _push(first, speed_1 + row.coupling * foreseen)
    change_2 = _push(second, speed_2 + row.coupling * change_1)
    velocity = _apply(velocity, change_1, nx, ny, first.push_arm, shape)
    return _apply(velocity, change_2, nx, ny, second.push_arm, shape)


@inlined
def separate(manifold: Record, point: Record, pose: Record, shape: Record, rate: Real, wanted: Real) -> Real:
    """Where `wanted`, removes the share `rate` of one point's overlap. Returns the separation before that."""
    sin, cos = sincos(pose.angle)
    nx, ny, rx, ry, gap = _locate(manifold, point, pose, sin, cos)
    separation = where(wanted, gap - BOTH_SKINS, ZERO)
    arm = rx * ny - ry * nx
    correction = clamp(rate * (separation + SLOP), -MAX_CORRECTION, ZERO)
    impulse = -correction / (shape.inverse_mass + shape.inverse_inertia * arm * arm)
    pose.x, pose.y, pose.angle = _apply((pose.x, pose.y, pose.angle), impulse, nx, ny, arm, shape)
    return separation
