"""Solves a block of worlds at once, one in each vector lane: Box2D's b2Island::Solve.

Contacts on different bodies do not affect each other, so only their order on one body matters. Layer k of a
body holds the k-th newest touching contact of that body in every world.
"""

import numpy as np

from neatscope.engines.compiled.cache import target_cpu
from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import any_lane, sincos, where
from neatscope.engines.compiled.lanes import clear, lanes, put, take, wide
from neatscope.engines.compiled.physics.bodies import integrate
from neatscope.engines.compiled.physics.contact_solver import (
    CONTACT_CONSTRAINT,
    init_contact,
    solve_contact_position,
    solve_contact_velocity,
    store_impulses,
    warm_start_contact,
)
from neatscope.engines.compiled.physics.joint_solver import (
    JOINT_CONSTRAINT,
    init_joint,
    solve_joint_position,
    solve_joint_velocity,
)
from neatscope.engines.compiled.physics.layout import (
    F32,
    IMPULSES,
    JOINT,
    LINEAR_SLOP,
    MANIFOLD,
    MAX_BODIES,
    MAX_JOINTS,
    MAX_TOUCHING,
    MOTOR,
    ONE,
    POSITION,
    ROTATION,
    TIME_STEP,
    VELOCITY,
    VELOCITY_ITERATIONS,
    ZERO,
)
from neatscope.engines.compiled.physics.schedule import SCHEDULE, schedule_positions, schedule_velocities

LANES = 32 if "+avx512f" in target_cpu() else 16  # Two registers wide is fastest. Results do not depend on it.
BAUMGARTE = F32(0.2)  # the share of an overlap that one position iteration removes
ALLOWED_OVERLAP = F32(3) * LINEAR_SLOP

LAYER = struct(constraint=CONTACT_CONSTRAINT, manifold=MANIFOLD, impulses=IMPULSES)
BLOCK = struct(
    bodies=(wide(struct(position=POSITION, rotation=ROTATION, velocity=VELOCITY), LANES), MAX_BODIES),
    joints=(wide(struct(constraint=JOINT_CONSTRAINT, joint=JOINT, motor=MOTOR), LANES), MAX_JOINTS),
    layers=(wide(LAYER, LANES), (MAX_BODIES, MAX_TOUCHING)),
    status=wide(struct("unsolved"), LANES),  # 1 while a world needs more position iterations
    depths=(np.int64, MAX_BODIES),  # how many layers each body has
    paired=(np.uint8, (MAX_BODIES, MAX_TOUCHING)),  # 1 for a layer in which some lane solves two points
    position_schedule=SCHEDULE,
    velocity_schedule=SCHEDULE,
)


@kernel
def load(block: Record, worlds: Array, chosen: Array, model: Record) -> None:
    if len(chosen) < LANES:  # Stale numbers in idle lanes could decay into slow denormals.
        for b in range(model.body_count):
            clear(block.bodies[b])
        for j in range(model.joint_count):
            clear(block.joints[j])
    clear(block.status)
    for b in range(model.body_count):
        block.depths[b] = 0
    for lane in range(len(chosen)):
        world = worlds[chosen[lane]]
        block.status.unsolved[lane] = ONE
        for j in range(model.joint_count):
            put(block.joints[j].joint, lane, world.joints[j])
            put(block.joints[j].motor, lane, world.motors[j])
        for b in range(model.body_count):
            body = world.bodies[b]
            put(block.bodies[b].position, lane, body.position)
            put(block.bodies[b].velocity, lane, body.velocity)
            for k in range(body.touching_count):
                layer, contact = block.layers[b, k], body.contacts[body.touching[k]]
                if k == block.depths[b]:
                    block.depths[b] += 1
                    clear(layer.manifold)
                    clear(layer.impulses)
                put(layer.manifold, lane, contact.manifold)
                put(layer.impulses, lane, contact.impulses)
    schedule_positions(block.position_schedule, model, block.depths)


@kernel
def store(block: Record, worlds: Array, chosen: Array, model: Record) -> None:
    for b in range(model.body_count):
        moved = lanes(block.bodies[b])
        moved.rotation.sin, moved.rotation.cos = sincos(moved.position.angle)
    for lane in range(len(chosen)):
        world = worlds[chosen[lane]]
        world.position_solved = block.status.unsolved[lane] == ZERO
        for j in range(model.joint_count):
            take(block.joints[j].joint, lane, world.joints[j])
        for b in range(model.body_count):
            body = world.bodies[b]
            take(block.bodies[b].position, lane, body.position)
            take(block.bodies[b].rotation, lane, body.rotation)
            take(block.bodies[b].velocity, lane, body.velocity)
            for k in range(body.touching_count):
                take(block.layers[b, k].impulses, lane, body.contacts[body.touching[k]].impulses)


# Each loop looks up its own records, since a Numba function cannot return them.
@kernel
def solve_velocities(block: Record, model: Record) -> None:
    """Applies gravity and the constraints to the velocities, and moves the bodies by them."""
    for b in range(model.body_count):
        lanes(block.bodies[b]).velocity.y += TIME_STEP * model.gravity
    for place in range(block.position_schedule.count):
        _warm_start(block, model, block.position_schedule.turns[place])

    schedule = block.velocity_schedule
    schedule_velocities(schedule, model, block.depths)
    for round_number in range(VELOCITY_ITERATIONS + 1):
        whole = 0 < round_number < VELOCITY_ITERATIONS  # The first has only its leading half, and the last the other.
        for place in range(schedule.count):
            if whole or schedule.turns[place].trailing == (round_number > 0):
                _solve_velocity(block, model, schedule.turns[place])

    for b in range(model.body_count):
        for k in range(block.depths[b]):
            layer = lanes(block.layers[b, k])
            store_impulses(layer.constraint, layer.impulses)
        body = lanes(block.bodies[b])
        integrate(body.position, body.velocity, TIME_STEP)


@inlined
def _warm_start(block: Record, model: Record, turn: Record) -> None:
    a, b = lanes(block.bodies[turn.body_a]), lanes(block.bodies[turn.body_b])
    shape_a, shape_b = model.shapes[turn.body_a], model.shapes[turn.body_b]
    if turn.is_joint:
        init_joint(lanes(block.joints[turn.index]), model.joints[turn.index], a, b, shape_a, shape_b)
    else:
        layer = lanes(block.layers[turn.body_a, turn.index])
        init_contact(layer.constraint, layer.manifold, a.position, shape_a)
        warm_start_contact(layer.constraint, layer.impulses, a.velocity, shape_a)
        block.paired[turn.body_a, turn.index] = any_lane(layer.constraint.second.normal_mass > ZERO)


@inlined
def _solve_velocity(block: Record, model: Record, turn: Record) -> None:
    a, b = lanes(block.bodies[turn.body_a]).velocity, lanes(block.bodies[turn.body_b]).velocity
    shape_a, shape_b = model.shapes[turn.body_a], model.shapes[turn.body_b]
    if turn.is_joint:
        solve_joint_velocity(lanes(block.joints[turn.index]), model.joints[turn.index], a, b, shape_a, shape_b)
    else:
        constraint = lanes(block.layers[turn.body_a, turn.index]).constraint
        paired = block.paired[turn.body_a, turn.index] > 0
        a.x, a.y, a.angular = solve_contact_velocity(constraint, (a.x, a.y, a.angular), shape_a, paired)


@kernel
def solve_positions(block: Record, model: Record, iterations: int) -> None:
    """Corrects overlaps and open joints. A world is left alone once an iteration finds it within the slop."""
    status, schedule = lanes(block.status), block.position_schedule
    for _ in range(iterations):
        wanted = status.unsolved > ZERO
        if not any_lane(wanted):
            return
        off = status.unsolved < ZERO  # in no lane yet
        for place in range(schedule.count):
            turn = schedule.turns[place]
            a, b = lanes(block.bodies[turn.body_a]).position, lanes(block.bodies[turn.body_b]).position
            shape_a, shape_b = model.shapes[turn.body_a], model.shapes[turn.body_b]
            if turn.is_joint:
                limit_state = lanes(block.joints[turn.index]).joint.limit_state
                off |= solve_joint_position(limit_state, model.joints[turn.index], a, b, shape_a, shape_b, wanted)
                continue
            manifold = lanes(block.layers[turn.body_a, turn.index]).manifold
            for point, points_before in ((manifold.first, ZERO), (manifold.second, ONE)):
                present = wanted & (manifold.point_count > points_before)
                if any_lane(present):
                    off |= solve_contact_position(manifold, point, a, shape_a, BAUMGARTE, present) < -ALLOWED_OVERLAP
        status.unsolved = where(wanted & off, ONE, ZERO)
