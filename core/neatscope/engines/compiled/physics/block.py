"""Solves a block of worlds at once, one in each vector lane.

Contacts on different bodies do not affect each other, so only their order on one body matters. Layer k of a
body holds the k-th newest touching contact of that body in every world.
"""

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, kernel, struct
from neatscope.engines.compiled.lane_math import any_lane, where
from neatscope.engines.compiled.lanes import clear, lanes, put, take, wide
from neatscope.engines.compiled.physics.bodies import integrate
from neatscope.engines.compiled.physics.contacts import (
    CONTACT_ROW,
    keep_impulses,
    prepare_contact,
    separate,
    solve_contact,
    warm_start_contact,
)
from neatscope.engines.compiled.physics.joints import JOINT_ROW, close_joint, prepare_joint, solve_joint
from neatscope.engines.compiled.physics.layout import (
    F32,
    GRAVITY,
    IMPULSES,
    JOINT,
    MANIFOLD,
    MAX_BODIES,
    MAX_JOINTS,
    MAX_TOUCHING,
    MOTION,
    MOTOR,
    ONE,
    POSE,
    SLOP,
    TIME_STEP,
    VELOCITY_ITERATIONS,
    ZERO,
)

LANES = 32
SEPARATION_RATE = F32(0.2)
ALLOWED_OVERLAP = F32(3) * SLOP

BLOCK = struct(
    bodies=(wide(struct(pose=POSE, motion=MOTION), LANES), MAX_BODIES),
    joints=(wide(struct(row=JOINT_ROW, joint=JOINT, motor=MOTOR), LANES), MAX_JOINTS),
    layers=(wide(struct(row=CONTACT_ROW, manifold=MANIFOLD, impulses=IMPULSES), LANES), (MAX_BODIES, MAX_TOUCHING)),
    status=wide(struct("unsettled"), LANES),
    depths=(np.int64, MAX_BODIES),
    paired=(np.uint8, (MAX_BODIES, MAX_TOUCHING)),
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
        block.status.unsettled[lane] = ONE
        for j in range(model.joint_count):
            put(block.joints[j].joint, lane, world.joints[j])
            put(block.joints[j].motor, lane, world.motors[j])
        for b in range(model.body_count):
            body = world.bodies[b]
            put(block.bodies[b].pose, lane, body.pose)
            put(block.bodies[b].motion, lane, body.motion)
            for k in range(body.touching_count):
                layer, contact = block.layers[b, k], body.contacts[body.touching[k]]
                if k == block.depths[b]:
                    block.depths[b] += 1
                    clear(layer.manifold)
                    clear(layer.impulses)
                put(layer.manifold, lane, contact.manifold)
                put(layer.impulses, lane, contact.impulses)


@kernel
def store(block: Record, worlds: Array, chosen: Array, model: Record) -> None:
    for lane in range(len(chosen)):
        world = worlds[chosen[lane]]
        world.settled = block.status.unsettled[lane] == ZERO
        for j in range(model.joint_count):
            take(block.joints[j].joint, lane, world.joints[j])
        for b in range(model.body_count):
            body = world.bodies[b]
            take(block.bodies[b].pose, lane, body.pose)
            take(block.bodies[b].motion, lane, body.motion)
            for k in range(body.touching_count):
                take(block.layers[b, k].impulses, lane, body.contacts[body.touching[k]].impulses)


# Each loop over the joints looks up its own records, since a Numba function cannot return them.
@kernel
def solve_velocities(block: Record, model: Record) -> None:
    """Applies gravity and the constraints to the velocities, and moves the bodies by them."""
    for b in range(model.body_count):
        body, shape = lanes(block.bodies[b]), model.shapes[b]
        body.motion.vy += TIME_STEP * GRAVITY
        for k in range(block.depths[b]):
            layer = lanes(block.layers[b, k])
            prepare_contact(layer.row, layer.manifold, body.pose, shape)
            warm_start_contact(layer.row, layer.impulses, body.motion, shape)
            block.paired[b, k] = any_lane(layer.row.second.push_mass > ZERO)
    for turn in range(model.joint_count):
        j = model.solving_order[turn]
        hinge, state = model.hinges[j], lanes(block.joints[j])
        parent, child = lanes(block.bodies[hinge.parent]), lanes(block.bodies[hinge.child])
        prepare_joint(
            state.row, state.joint, hinge, parent, child, model.shapes[hinge.parent], model.shapes[hinge.child]
        )

    for _ in range(VELOCITY_ITERATIONS):
        for turn in range(model.joint_count):
            j = model.solving_order[turn]
            hinge, state = model.hinges[j], lanes(block.joints[j])
            parent, child = lanes(block.bodies[hinge.parent]), lanes(block.bodies[hinge.child])
            parent_shape, child_shape = model.shapes[hinge.parent], model.shapes[hinge.child]
            solve_joint(state.row, state.joint, state.motor, parent.motion, child.motion, parent_shape, child_shape)
        for b in range(model.body_count - 1, -1, -1):
            if block.depths[b]:
                motion = lanes(block.bodies[b]).motion
                velocity = motion.vx, motion.vy, motion.spin
                for k in range(block.depths[b]):
                    velocity = solve_contact(
                        lanes(block.layers[b, k]).row, velocity, model.shapes[b], block.paired[b, k] > 0
                    )
                motion.vx, motion.vy, motion.spin = velocity

    for b in range(model.body_count):
        body = lanes(block.bodies[b])
        for k in range(block.depths[b]):
            layer = lanes(block.layers[b, k])
            keep_impulses(layer.row, layer.impulses)
        integrate(body.pose, body.motion, TIME_STEP)


@kernel
def solve_positions(block: Record, model: Record, iterations: int) -> None:
    """Corrects overlaps and open joints. A world is left alone once an iteration finds it within the slop."""
    status = lanes(block.status)
    for _ in range(iterations):
        wanted = status.unsettled > ZERO
        if not any_lane(wanted):
            return
        off = status.unsettled < ZERO
        for b in range(model.body_count):
            pose, shape = lanes(block.bodies[b]).pose, model.shapes[b]
            for k in range(block.depths[b]):
                manifold = lanes(block.layers[b, k]).manifold
                for point, fewer in ((manifold.first, ZERO), (manifold.second, ONE)):
                    present = wanted & (manifold.points > fewer)
                    if any_lane(present):
                        off |= separate(manifold, point, pose, shape, SEPARATION_RATE, present) < -ALLOWED_OVERLAP
        for turn in range(model.joint_count):
            j = model.solving_order[turn]
            hinge, stop = model.hinges[j], lanes(block.joints[j]).joint.stop
            parent, child = lanes(block.bodies[hinge.parent]).pose, lanes(block.bodies[hinge.child]).pose
            off |= close_joint(
                stop, hinge, parent, child, model.shapes[hinge.parent], model.shapes[hinge.child], wanted
            )
        status.unsettled = where(wanted & off, ONE, ZERO)
