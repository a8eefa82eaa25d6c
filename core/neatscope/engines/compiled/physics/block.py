"""Solves a block of worlds at once, one in each vector lane: Box2D's b2Island::Solve.

Contacts on different bodies do not affect each other, so only their order on one body matters. Layer k of a
body holds the k-th newest touching contact of that body in every world.
"""

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import any_lane, where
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
    TIME_STEP,
    VELOCITY,
    VELOCITY_ITERATIONS,
    ZERO,
)

LANES = 32
BAUMGARTE = F32(0.2)  # the share of an overlap that one position iteration removes
ALLOWED_OVERLAP = F32(3) * LINEAR_SLOP

LAYER = struct(constraint=CONTACT_CONSTRAINT, manifold=MANIFOLD, impulses=IMPULSES)
TURN = struct(body=np.uint8, depth=np.uint8, paired=np.bool_)  # a layer; `paired` if any lane solves two points
BLOCK = struct(
    bodies=(wide(struct(position=POSITION, velocity=VELOCITY), LANES), MAX_BODIES),
    joints=(wide(struct(constraint=JOINT_CONSTRAINT, joint=JOINT, motor=MOTOR), LANES), MAX_JOINTS),
    layers=(wide(LAYER, LANES), (MAX_BODIES, MAX_TOUCHING)),
    status=wide(struct("unsolved"), LANES),  # 1 while a world needs more position iterations
    depths=(np.int64, MAX_BODIES),  # how many layers each body has
    turns=(TURN, MAX_BODIES * MAX_TOUCHING),  # the order in which the layers are solved
    turn_count=np.int64,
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
    _plan_turns(block, model)


@inlined
def _plan_turns(block: Record, model: Record) -> None:
    """The bodies take turns, so that the CPU can begin a layer while it waits for the results of the last."""
    block.turn_count = 0
    for k in range(MAX_TOUCHING):
        for b in range(model.body_count - 1, -1, -1):
            if k < block.depths[b]:
                turn = block.turns[block.turn_count]
                turn.body, turn.depth = b, k
                block.turn_count += 1


@kernel
def store(block: Record, worlds: Array, chosen: Array, model: Record) -> None:
    for lane in range(len(chosen)):
        world = worlds[chosen[lane]]
        world.position_solved = block.status.unsolved[lane] == ZERO
        for j in range(model.joint_count):
            take(block.joints[j].joint, lane, world.joints[j])
        for b in range(model.body_count):
            body = world.bodies[b]
            take(block.bodies[b].position, lane, body.position)
            take(block.bodies[b].velocity, lane, body.velocity)
            for k in range(body.touching_count):
                take(block.layers[b, k].impulses, lane, body.contacts[body.touching[k]].impulses)


# Each loop looks up its own records, since a Numba function cannot return them.
@kernel
def solve_velocities(block: Record, model: Record) -> None:
    """Applies gravity and the constraints to the velocities, and moves the bodies by them."""
    for b in range(model.body_count):
        lanes(block.bodies[b]).velocity.y += TIME_STEP * model.gravity
    for t in range(block.turn_count):
        turn = block.turns[t]
        layer, body = lanes(block.layers[turn.body, turn.depth]), lanes(block.bodies[turn.body])
        init_contact(layer.constraint, layer.manifold, body.position, model.shapes[turn.body])
        warm_start_contact(layer.constraint, layer.impulses, body.velocity, model.shapes[turn.body])
        turn.paired = any_lane(layer.constraint.second.normal_mass > ZERO)
    for t in range(model.joint_count):
        j = model.solving_order[t]
        joint = model.joints[j]
        body_a, body_b = lanes(block.bodies[joint.body_a]), lanes(block.bodies[joint.body_b])
        init_joint(
            lanes(block.joints[j]), joint, body_a, body_b, model.shapes[joint.body_a], model.shapes[joint.body_b]
        )

    for _ in range(VELOCITY_ITERATIONS):
        _iterate_velocities(block, model)

    for t in range(block.turn_count):
        layer = lanes(block.layers[block.turns[t].body, block.turns[t].depth])
        store_impulses(layer.constraint, layer.impulses)
    for b in range(model.body_count):
        body = lanes(block.bodies[b])
        integrate(body.position, body.velocity, TIME_STEP)


@inlined
def _iterate_velocities(block: Record, model: Record) -> None:
    for t in range(model.joint_count):
        j = model.solving_order[t]
        joint = model.joints[j]
        a, b = lanes(block.bodies[joint.body_a]).velocity, lanes(block.bodies[joint.body_b]).velocity
        solve_joint_velocity(lanes(block.joints[j]), a, b, model.shapes[joint.body_a], model.shapes[joint.body_b])
    for t in range(block.turn_count):
        turn = block.turns[t]
        constraint = lanes(block.layers[turn.body, turn.depth]).constraint
        velocity = lanes(block.bodies[turn.body]).velocity
        velocity.x, velocity.y, velocity.angular = solve_contact_velocity(
            constraint, (velocity.x, velocity.y, velocity.angular), model.shapes[turn.body], turn.paired
        )


@kernel
def solve_positions(block: Record, model: Record, iterations: int) -> None:
    """Corrects overlaps and open joints. A world is left alone once an iteration finds it within the slop."""
    status = lanes(block.status)
    for _ in range(iterations):
        wanted = status.unsolved > ZERO
        if not any_lane(wanted):
            return
        off = status.unsolved < ZERO  # in no lane yet
        for t in range(block.turn_count):
            turn = block.turns[t]
            manifold = lanes(block.layers[turn.body, turn.depth]).manifold
            position, shape = lanes(block.bodies[turn.body]).position, model.shapes[turn.body]
            for point, points_before in ((manifold.first, ZERO), (manifold.second, ONE)):
                present = wanted & (manifold.point_count > points_before)
                if any_lane(present):
                    separation = solve_contact_position(manifold, point, position, shape, BAUMGARTE, present)
                    off |= separation < -ALLOWED_OVERLAP
        for t in range(model.joint_count):
            j = model.solving_order[t]
            joint, limit_state = model.joints[j], lanes(block.joints[j]).joint.limit_state
            a, b = lanes(block.bodies[joint.body_a]).position, lanes(block.bodies[joint.body_b]).position
            shape_a, shape_b = model.shapes[joint.body_a], model.shapes[joint.body_b]
            off |= solve_joint_position(limit_state, joint, a, b, shape_a, shape_b, wanted)
        status.unsolved = where(wanted & off, ONE, ZERO)
