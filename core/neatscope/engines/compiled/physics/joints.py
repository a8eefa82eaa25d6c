"""The hinge constraint, with its motor and limits, for lanes of worlds."""

import math

from neatscope.engines.compiled.jit import Real, Record, inlined, struct
from neatscope.engines.compiled.lane_math import clamp, rotate, sincos, where
from neatscope.engines.compiled.physics.layout import ANGULAR_SLOP, F32, ONE, SLOP, ZERO

MAX_ANGULAR_CORRECTION = F32(math.radians(8))
UNBOUNDED = F32(math.inf)

# a and b are the arms of the parent and the child. xx, xy and yy invert the anchor's 2 × 2 mass matrix.
# A unit of limit impulse needs the anchor impulse (follow_x, follow_y) to keep the anchors together.
JOINT_ROW = struct("ax", "ay", "bx", "by", "xx", "xy", "yy", "follow_x", "follow_y", "limit_mass", "low", "high")


@inlined
def _arms(hinge: Record, parent_angle: Real, child_angle: Real) -> tuple[Real, ...]:
    sin, cos = sincos(parent_angle)
    ax, ay = rotate(sin, cos, hinge.parent_anchor.x, hinge.parent_anchor.y)
    sin, cos = sincos(child_angle)
    bx, by = rotate(sin, cos, hinge.child_anchor.x, hinge.child_anchor.y)
    return ax, ay, bx, by


@inlined
def _anchor_inverse(ax: Real, ay: Real, bx: Real, by: Real, a: Record, b: Record) -> tuple[Real, Real, Real]:
    mass, ia, ib = a.inverse_mass + b.inverse_mass, a.inverse_inertia, b.inverse_inertia
    kxx, kyy = mass + ia * ay * ay + ib * by * by, mass + ia * ax * ax + ib * bx * bx
    minus_kxy = ia * ax * ay + ib * bx * by
    scale = ONE / (kxx * kyy - minus_kxy * minus_kxy)
    return kyy * scale, minus_kxy * scale, kxx * scale


@inlined
def prepare_joint(
    row: Record, joint: Record, hinge: Record, parent: Record, child: Record, a: Record, b: Record
) -> None:
    """Sets up the row and the limit, and applies the last step's impulses. `a` and `b` are the two shapes."""
    ia, ib = a.inverse_inertia, b.inverse_inertia
    row.ax, row.ay, row.bx, row.by = ax, ay, bx, by = _arms(hinge, parent.pose.angle, child.pose.angle)
    row.xx, row.xy, row.yy = _anchor_inverse(ax, ay, bx, by, a, b)
    kx, ky = -(ia * ay + ib * by), ia * ax + ib * bx
    row.follow_x, row.follow_y = -(row.xx * kx + row.xy * ky), -(row.xy * kx + row.yy * ky)
    row.limit_mass = ONE / (ia + ib + kx * row.follow_x + ky * row.follow_y)

    angle = child.pose.angle - parent.pose.angle - hinge.reference
    stop = where(angle <= hinge.lower, -ONE, where(angle >= hinge.upper, ONE, ZERO))
    joint.limit = where(stop * joint.stop > ZERO, joint.limit, ZERO)
    joint.stop = stop
    row.low, row.high = where(stop > ZERO, -UNBOUNDED, ZERO), where(stop < ZERO, UNBOUNDED, ZERO)
    _apply(row, parent.motion, child.motion, a, b, joint.x, joint.y, joint.motor + joint.limit)


@inlined
def _apply(row: Record, parent: Record, child: Record, a: Record, b: Record, x: Real, y: Real, turn: Real) -> None:
    parent_torque, child_torque = turn + row.ax * y - row.ay * x, turn + row.bx * y - row.by * x
    parent.vx -= a.inverse_mass * x
    parent.vy -= a.inverse_mass * y
    parent.spin -= a.inverse_inertia * parent_torque
    child.vx += b.inverse_mass * x
    child.vy += b.inverse_mass * y
    child.spin += b.inverse_inertia * child_torque


@inlined
def solve_joint(row: Record, joint: Record, motor: Record, parent: Record, child: Record, a: Record, b: Record) -> None:
    """One iteration: the motor, then the anchor and the limit together.

    Box2D solves a 3 × 3 system, and falls back to 2 × 2 if the limit would pull. Eliminating the anchor first
    gives the same impulses without a branch; a free joint simply has its limit impulse clamped to zero.
    """
    ia, ib = a.inverse_inertia, b.inverse_inertia
    before, most = joint.motor, motor.max_impulse
    driven = clamp(before + ONE / (ia + ib) * (motor.speed - child.spin + parent.spin), -most, most)
    drive = driven - before
    parent_spin, child_spin = parent.spin - ia * drive, child.spin + ib * drive

    drift_x = child.vx - parent.vx + parent_spin * row.ay - child_spin * row.by
    drift_y = child.vy - parent.vy - parent_spin * row.ax + child_spin * row.bx
    turning = child_spin - parent_spin + row.follow_x * drift_x + row.follow_y * drift_y
    held = clamp(joint.limit - row.limit_mass * turning, row.low, row.high)
    hold = held - joint.limit
    x = -(row.xx * drift_x + row.xy * drift_y) + row.follow_x * hold
    y = -(row.xy * drift_x + row.yy * drift_y) + row.follow_y * hold
    _apply(row, parent, child, a, b, x, y, drive + hold)
    joint.motor, joint.limit = driven, held
    joint.x += x
    joint.y += y


@inlined
def close_joint(stop: Real, hinge: Record, parent: Record, child: Record, a: Record, b: Record, wanted: Real) -> Real:
    """Where `wanted`, moves two poses back to the limit and the anchor. Returns where they were too far off."""
    ia, ib = a.inverse_inertia, b.inverse_inertia
    angle = child.angle - parent.angle - hinge.reference
    excess = stop * (angle - where(stop > ZERO, hinge.upper, hinge.lower))
    turn = where(wanted, stop * clamp(excess - ANGULAR_SLOP, ZERO, MAX_ANGULAR_CORRECTION), ZERO)
    parent_angle, child_angle = parent.angle + ia / (ia + ib) * turn, child.angle - ib / (ia + ib) * turn

    ax, ay, bx, by = _arms(hinge, parent_angle, child_angle)
    gap_x, gap_y = (
        where(wanted, child.x + bx - parent.x - ax, ZERO),
        where(wanted, child.y + by - parent.y - ay, ZERO),
    )
    xx, xy, yy = _anchor_inverse(ax, ay, bx, by, a, b)
    x, y = xx * gap_x + xy * gap_y, xy * gap_x + yy * gap_y
    parent.x += a.inverse_mass * x
    parent.y += a.inverse_mass * y
    parent.angle = parent_angle + ia * (ax * y - ay * x)
    child.x -= b.inverse_mass * x
    child.y -= b.inverse_mass * y
    child.angle = child_angle - ib * (bx * y - by * x)
    return (gap_x * gap_x + gap_y * gap_y > SLOP * SLOP) | (excess > ANGULAR_SLOP)
