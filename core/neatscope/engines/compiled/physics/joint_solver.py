"""The revolute joint, with its motor and limits, for lanes of worlds. It holds body B to body A at an anchor."""

import math

from neatscope.engines.compiled.jit import Real, Record, inlined, struct
from neatscope.engines.compiled.lane_math import clamp, rotate, sincos, where
from neatscope.engines.compiled.physics.layout import ANGULAR_SLOP, F32, LINEAR_SLOP, ONE, ZERO

MAX_ANGULAR_CORRECTION = F32(math.radians(8))  # in one position iteration
UNBOUNDED = F32(math.inf)

JOINT_CONSTRAINT = struct(
    "ax",  # the anchor's arm from the centre of A, which is Box2D's rA
    "ay",
    "bx",
    "by",
    "mass_xx",  # the anchor's effective mass, a symmetric 2 × 2 matrix
    "mass_xy",
    "mass_yy",
    "follow_x",  # the anchor impulse that keeps the bodies together under a unit of limit impulse
    "follow_y",
    "limit_mass",
    "min_limit_impulse",
    "max_limit_impulse",
)


@inlined
def _arms(definition: Record, angle_a: Real, angle_b: Real) -> tuple[Real, ...]:
    sin, cos = sincos(angle_a)
    ax, ay = rotate(sin, cos, definition.anchor_a.x, definition.anchor_a.y)
    sin, cos = sincos(angle_b)
    bx, by = rotate(sin, cos, definition.anchor_b.x, definition.anchor_b.y)
    return ax, ay, bx, by


@inlined
def _anchor_mass(ax: Real, ay: Real, bx: Real, by: Real, shape_a: Record, shape_b: Record) -> tuple[Real, Real, Real]:
    mass, ia, ib = shape_a.inverse_mass + shape_b.inverse_mass, shape_a.inverse_inertia, shape_b.inverse_inertia
    kxx, kyy = mass + ia * ay * ay + ib * by * by, mass + ia * ax * ax + ib * bx * bx
    minus_kxy = ia * ax * ay + ib * bx * by
    scale = ONE / (kxx * kyy - minus_kxy * minus_kxy)
    return kyy * scale, minus_kxy * scale, kxx * scale


@inlined
def init_joint(state: Record, definition: Record, a: Record, b: Record, shape_a: Record, shape_b: Record) -> None:
    """Sets up the constraint and the limit state, and applies the last step's impulses to the bodies `a` and `b`."""
    c, joint, ia, ib = state.constraint, state.joint, shape_a.inverse_inertia, shape_b.inverse_inertia
    c.ax, c.ay, c.bx, c.by = ax, ay, bx, by = _arms(definition, a.position.angle, b.position.angle)
    c.mass_xx, c.mass_xy, c.mass_yy = _anchor_mass(ax, ay, bx, by, shape_a, shape_b)
    kx, ky = -(ia * ay + ib * by), ia * ax + ib * bx
    c.follow_x, c.follow_y = -(c.mass_xx * kx + c.mass_xy * ky), -(c.mass_xy * kx + c.mass_yy * ky)
    c.limit_mass = ONE / (ia + ib + kx * c.follow_x + ky * c.follow_y)

    angle = b.position.angle - a.position.angle - definition.reference_angle
    limit_state = where(angle <= definition.lower_angle, -ONE, where(angle >= definition.upper_angle, ONE, ZERO))
    joint.limit_impulse = where(limit_state * joint.limit_state > ZERO, joint.limit_impulse, ZERO)
    joint.limit_state = limit_state
    c.min_limit_impulse = where(limit_state > ZERO, -UNBOUNDED, ZERO)
    c.max_limit_impulse = where(limit_state < ZERO, UNBOUNDED, ZERO)
    angular_impulse = joint.motor_impulse + joint.limit_impulse
    _apply(c, a.velocity, b.velocity, shape_a, shape_b, joint.impulse_x, joint.impulse_y, angular_impulse)


@inlined
def _apply(c: Record, a: Record, b: Record, shape_a: Record, shape_b: Record, x: Real, y: Real, angular: Real) -> None:
    """Applies an impulse at the anchor to the velocity `b`, and its opposite to the velocity `a`."""
    torque_a, torque_b = angular + c.ax * y - c.ay * x, angular + c.bx * y - c.by * x
    ma, mb, ia, ib = shape_a.inverse_mass, shape_b.inverse_mass, shape_a.inverse_inertia, shape_b.inverse_inertia
    new_a = a.x - x * ma, a.y - y * ma, a.angular - torque_a * ia
    b.x, b.y, b.angular = b.x + x * mb, b.y + y * mb, b.angular + torque_b * ib
    a.x, a.y, a.angular = new_a


@inlined
def solve_joint_velocity(
    state: Record, definition: Record, a: Record, b: Record, shape_a: Record, shape_b: Record
) -> None:
    """One iteration on the velocities `a` and `b`: the motor, then the anchor and the limit together.

    Box2D solves a 3 × 3 system, and falls back to 2 × 2 if the limit would pull. Eliminating the anchor first
    gives the same impulses without a branch; a free joint simply has its limit impulse clamped to zero.
    """
    c, joint, motor = state.constraint, state.joint, state.motor
    ia, ib = shape_a.inverse_inertia, shape_b.inverse_inertia
    before, most = joint.motor_impulse, motor.max_impulse
    motor_impulse = clamp(before + definition.motor_mass * (motor.speed - b.angular + a.angular), -most, most)
    motor_change = motor_impulse - before
    angular_a, angular_b = a.angular - motor_change * ia, b.angular + motor_change * ib

    drift_x = b.x - a.x + angular_a * c.ay - angular_b * c.by
    drift_y = b.y - a.y - angular_a * c.ax + angular_b * c.bx
    turning = angular_b - angular_a + c.follow_x * drift_x + c.follow_y * drift_y
    limit_impulse = clamp(joint.limit_impulse - c.limit_mass * turning, c.min_limit_impulse, c.max_limit_impulse)
    limit_change = limit_impulse - joint.limit_impulse
    x = -(c.mass_xx * drift_x + c.mass_xy * drift_y) + c.follow_x * limit_change
    y = -(c.mass_xy * drift_x + c.mass_yy * drift_y) + c.follow_y * limit_change
    _apply(c, a, b, shape_a, shape_b, x, y, motor_change + limit_change)
    joint.motor_impulse, joint.limit_impulse = motor_impulse, limit_impulse
    joint.impulse_x += x
    joint.impulse_y += y


@inlined
def solve_joint_position(
    limit_state: Real, definition: Record, a: Record, b: Record, shape_a: Record, shape_b: Record, wanted: Real
) -> Real:
    """Where `wanted`, moves the positions `a` and `b` back to the limit and the anchor.

    Returns where they were off by more than the slop.
    """
    ia, ib = shape_a.inverse_inertia, shape_b.inverse_inertia
    angle = b.angle - a.angle - definition.reference_angle
    excess = limit_state * (angle - where(limit_state > ZERO, definition.upper_angle, definition.lower_angle))
    turn = where(wanted, limit_state * clamp(excess - ANGULAR_SLOP, ZERO, MAX_ANGULAR_CORRECTION), ZERO)
    angle_a, angle_b = a.angle + ia / (ia + ib) * turn, b.angle - ib / (ia + ib) * turn

    ax, ay, bx, by = _arms(definition, angle_a, angle_b)
    gap_x, gap_y = where(wanted, b.x + bx - a.x - ax, ZERO), where(wanted, b.y + by - a.y - ay, ZERO)
    mass_xx, mass_xy, mass_yy = _anchor_mass(ax, ay, bx, by, shape_a, shape_b)
    x, y = mass_xx * gap_x + mass_xy * gap_y, mass_xy * gap_x + mass_yy * gap_y
    a.x += shape_a.inverse_mass * x
    a.y += shape_a.inverse_mass * y
    a.angle = angle_a + ia * (ax * y - ay * x)
    b.x -= shape_b.inverse_mass * x
    b.y -= shape_b.inverse_mass * y
    b.angle = angle_b - ib * (bx * y - by * x)
    return (gap_x * gap_x + gap_y * gap_y > LINEAR_SLOP * LINEAR_SLOP) | (excess > ANGULAR_SLOP)
