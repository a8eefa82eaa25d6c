"""The contact constraint. Every function serves lanes of worlds in a step, and one body in a sub-step.

A lane without a point has zero mass there, so that it receives exactly nothing, whatever its neighbours need.
"""

from neatscope.engines.compiled.jit import Real, Record, inlined, struct
from neatscope.engines.compiled.lane_math import clamp, larger, rotate, sincos, where
from neatscope.engines.compiled.physics.layout import F32, HALF, LINEAR_SLOP, ONE, TOTAL_RADIUS, ZERO

MAX_CONDITION_NUMBER = F32(1000)  # beyond it, two points are so alike that only the first is solved
MAX_LINEAR_CORRECTION = F32(0.2)  # for one point in one position iteration

CONSTRAINT_POINT = struct(
    "normal_arm",  # the torque of a unit impulse along the normal
    "tangent_arm",
    "normal_mass",
    "tangent_mass",
    "normal_impulse",
    "tangent_impulse",
)
CONTACT_CONSTRAINT = struct(
    "nx",  # the normal, from the ground to the body
    "ny",
    "k12",  # of the two points' matrix K: how an impulse at one changes the normal speed of the other
    "inverse_12",  # the second row of K's inverse
    "inverse_22",
    first=CONSTRAINT_POINT,
    second=CONSTRAINT_POINT,
)

Velocity = tuple[Real, Real, Real]  # x, y, angular


@inlined
def _world_manifold(manifold: Record, point: Record, position: Record, sin: Real, cos: Real) -> tuple[Real, ...]:
    """The normal (toward the body), the point's arm from the body's centre, and the gap between the shapes."""
    on_ground, normal, plane = manifold.face_is_ground > ZERO, manifold.local_normal, manifold.local_point
    face_x, face_y = rotate(sin, cos, normal.x, normal.y)
    nx, ny = where(on_ground, normal.x, -face_x), where(on_ground, normal.y, -face_y)
    turned_x, turned_y = rotate(sin, cos, point.x, point.y)
    rx, ry = where(on_ground, turned_x, point.x - position.x), where(on_ground, turned_y, point.y - position.y)
    gap = where(
        on_ground,
        (position.x - plane.x + rx) * nx + (position.y - plane.y + ry) * ny,
        rx * face_x + ry * face_y - (plane.x * normal.x + plane.y * normal.y),
    )
    return nx, ny, rx, ry, gap


@inlined
def init_contact(constraint: Record, manifold: Record, position: Record, shape: Record) -> None:
    """Sets up the arms and masses for the velocity iterations."""
    sin, cos = sincos(position.angle)
    mass, inertia = shape.inverse_mass, shape.inverse_inertia
    first, second = constraint.first, constraint.second
    for point, local_point in ((first, manifold.first), (second, manifold.second)):
        constraint.nx, constraint.ny, rx, ry, gap = _world_manifold(manifold, local_point, position, sin, cos)
        point.normal_arm = rx * constraint.ny - ry * constraint.nx
        # Impulses act halfway between the two surfaces.
        signed_gap = where(manifold.face_is_ground > ZERO, gap, -gap)
        point.tangent_arm = signed_gap * HALF - (rx * constraint.nx + ry * constraint.ny)
    k11 = mass + inertia * first.normal_arm * first.normal_arm
    k22 = mass + inertia * second.normal_arm * second.normal_arm
    constraint.k12 = mass + inertia * first.normal_arm * second.normal_arm
    determinant = k11 * k22 - constraint.k12 * constraint.k12
    present = manifold.point_count > ZERO
    paired = (manifold.point_count > ONE) & (k11 * k11 < MAX_CONDITION_NUMBER * determinant)
    first.normal_mass, second.normal_mass = where(present, ONE / k11, ZERO), where(paired, ONE / k22, ZERO)
    first.tangent_mass = where(present, ONE / (mass + inertia * first.tangent_arm * first.tangent_arm), ZERO)
    second.tangent_mass = where(paired, ONE / (mass + inertia * second.tangent_arm * second.tangent_arm), ZERO)
    constraint.inverse_12 = where(paired, -constraint.k12 / determinant, ZERO)
    constraint.inverse_22 = where(paired, k11 / determinant, ZERO)


@inlined
def warm_start_contact(constraint: Record, impulses: Record, body_velocity: Record, shape: Record) -> None:
    velocity, nx, ny = (body_velocity.x, body_velocity.y, body_velocity.angular), constraint.nx, constraint.ny
    for point, kept in ((constraint.first, impulses.first), (constraint.second, impulses.second)):
        solved = point.normal_mass > ZERO
        point.normal_impulse = where(solved, kept.normal, ZERO)
        point.tangent_impulse = where(solved, kept.tangent, ZERO)
        velocity = _apply(velocity, point.normal_impulse, nx, ny, point.normal_arm, shape)
        velocity = _apply(velocity, point.tangent_impulse, ny, -nx, point.tangent_arm, shape)
    body_velocity.x, body_velocity.y, body_velocity.angular = velocity


@inlined
def store_impulses(constraint: Record, impulses: Record) -> None:
    for point, kept in ((constraint.first, impulses.first), (constraint.second, impulses.second)):
        solved = point.normal_mass > ZERO
        kept.normal = where(solved, point.normal_impulse, kept.normal)
        kept.tangent = where(solved, point.tangent_impulse, kept.tangent)


@inlined
def _speed(velocity: Velocity, x: Real, y: Real, arm: Real) -> Real:
    """Of a point on the body, along the direction (x, y)."""
    return velocity[0] * x + velocity[1] * y + velocity[2] * arm


@inlined
def _apply(velocity: Velocity, impulse: Real, x: Real, y: Real, arm: Real, shape: Record) -> Velocity:
    return (
        velocity[0] + impulse * (shape.inverse_mass * x),
        velocity[1] + impulse * (shape.inverse_mass * y),
        velocity[2] + impulse * (shape.inverse_inertia * arm),
    )


@inlined
def _solve_friction(velocity: Velocity, constraint: Record, point: Record, shape: Record) -> Velocity:
    x, y, arm, before = constraint.ny, -constraint.nx, point.tangent_arm, point.tangent_impulse
    max_friction = shape.friction * point.normal_impulse
    after = clamp(before - point.tangent_mass * _speed(velocity, x, y, arm), -max_friction, max_friction)
    point.tangent_impulse = after
    return _apply(velocity, after - before, x, y, arm, shape)


@inlined
def _solve_normal(point: Record, speed: Real) -> Real:
    """Returns the change in the normal impulse, which never pulls."""
    before = point.normal_impulse
    point.normal_impulse = after = larger(before - point.normal_mass * speed, ZERO)
    return after - before


@inlined
def solve_contact_velocity(constraint: Record, velocity: Velocity, shape: Record, paired: bool) -> Velocity:
    """One iteration: friction at each point, then both normal impulses together. `paired` if there are two points.

    Box2D's block solver tries the four cases of the two-point problem in turn. The same solution follows without
    branches: take the second impulse of the unconstrained solution, clipped at zero; solve the first point given
    that; and then the second given the first.
    """
    first, second, nx, ny = constraint.first, constraint.second, constraint.nx, constraint.ny
    velocity = _solve_friction(velocity, constraint, first, shape)
    if not paired:
        change = _solve_normal(first, _speed(velocity, nx, ny, first.normal_arm))
        return _apply(velocity, change, nx, ny, first.normal_arm, shape)
    velocity = _solve_friction(velocity, constraint, second, shape)
    speed_1, speed_2 = _speed(velocity, nx, ny, first.normal_arm), _speed(velocity, nx, ny, second.normal_arm)
    foreseen = larger(-(constraint.inverse_12 * speed_1 + constraint.inverse_22 * speed_2), -second.normal_impulse)
    change_1 = _solve_normal(first, speed_1 + constraint.k12 * foreseen)
    change_2 = _solve_normal(second, speed_2 + constraint.k12 * change_1)
    velocity = _apply(velocity, change_1, nx, ny, first.normal_arm, shape)
    return _apply(velocity, change_2, nx, ny, second.normal_arm, shape)


@inlined
def solve_contact_position(
    manifold: Record, point: Record, position: Record, shape: Record, baumgarte: Real, wanted: Real
) -> Real:
    """Where `wanted`, removes the share `baumgarte` of one point's overlap. Returns the separation before that."""
    sin, cos = sincos(position.angle)
    nx, ny, rx, ry, gap = _world_manifold(manifold, point, position, sin, cos)
    separation = where(wanted, gap - TOTAL_RADIUS, ZERO)
    arm = rx * ny - ry * nx
    correction = clamp(baumgarte * (separation + LINEAR_SLOP), -MAX_LINEAR_CORRECTION, ZERO)
    impulse = -correction / (shape.inverse_mass + shape.inverse_inertia * arm * arm)
    position.x, position.y, position.angle = _apply(
        (position.x, position.y, position.angle), impulse, nx, ny, arm, shape
    )
    return separation
