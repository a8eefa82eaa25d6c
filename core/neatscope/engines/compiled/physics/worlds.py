"""Starts worlds, and steps many of them together."""

import numpy as np

from neatscope.engines.compiled.jit import Array, Real, Record, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import sqrt
from neatscope.engines.compiled.lanes import clear
from neatscope.engines.compiled.physics.block import BLOCK, LANES, load, solve_positions, solve_velocities, store
from neatscope.engines.compiled.physics.bodies import begin_motion, follow_with_box, place, renew_box, set_pose
from neatscope.engines.compiled.physics.contacts import CONTACT_ROW
from neatscope.engines.compiled.physics.impacts import resolve_impacts
from neatscope.engines.compiled.physics.layout import (
    ANGULAR_SLOP,
    F32,
    MAX_TOUCHING,
    POSITION_ITERATIONS,
    TIME_STEP,
    ZERO,
)
from neatscope.engines.compiled.physics.manifolds import update_contacts

MAX_WORLDS = 128
EARLY_ITERATIONS = 4  # most worlds settle within these; the few others are gathered into blocks of their own
STILL_SPEED, STILL_SPIN, TIME_TO_SLEEP = F32(0.01), ANGULAR_SLOP, F32(0.5)

SOLVER = struct(
    block=BLOCK, impact_rows=(CONTACT_ROW, MAX_TOUCHING), queue=(np.uint32, MAX_WORLDS), loads=(np.uint32, MAX_WORLDS)
)


@inlined
def set_edge(edge: Record, x1: float, y1: float, x2: float, y2: float) -> None:
    edge.x1, edge.y1, edge.x2, edge.y2 = x1, y1, x2, y2
    dx, dy = edge.x2 - edge.x1, edge.y2 - edge.y1
    edge.length = sqrt(dx * dx + dy * dy)
    edge.nx, edge.ny = -dy / edge.length, dx / edge.length


@kernel
def start_world(world: Record, model: Record) -> None:
    """Puts the creature at rest in its starting pose. The ground must be in place."""
    world.still_time, world.asleep = ZERO, False
    for j in range(model.joint_count):
        clear(world.joints[j])
    for b in range(model.body_count):
        body, shape = world.bodies[b], model.shapes[b]
        set_pose(body.pose, model.starts[b])
        clear(body.motion)
        body.grounded = body.has_touched = False
        body.contact_count = 0
        place(body, shape)
        begin_motion(body)
        renew_box(world, body, shape, model)


@inlined
def strike(body: Record, shape: Record, x: Real, y: Real, at_x: Real, at_y: Real) -> None:
    """Applies an impulse at a point of the world."""
    body.motion.vx += shape.inverse_mass * x
    body.motion.vy += shape.inverse_mass * y
    body.motion.spin += shape.inverse_inertia * ((at_x - body.pose.x) * y - (at_y - body.pose.y) * x)


@kernel
def step_worlds(worlds: Array, active: Array, model: Record, solver: Record) -> None:
    queue, loads, block = solver.queue, solver.loads, solver.block
    for count in range(len(active)):
        # A block costs as much as its busiest lanes, so worlds with like contacts go together.
        weight = _begin_step(worlds[active[count]], model)
        position = count
        while position > 0 and loads[position - 1] < weight:
            queue[position], loads[position] = queue[position - 1], loads[position - 1]
            position -= 1
        queue[position], loads[position] = active[count], weight

    unsettled = 0
    for start in range(0, len(active), LANES):
        chosen = queue[start : min(start + LANES, len(active))]
        load(block, worlds, chosen, model)
        solve_velocities(block, model)
        solve_positions(block, model, EARLY_ITERATIONS)
        store(block, worlds, chosen, model)
        for index in chosen:
            queue[unsettled] = index
            unsettled += not worlds[index].settled
    for start in range(0, unsettled, LANES):
        chosen = queue[start : min(start + LANES, unsettled)]
        load(block, worlds, chosen, model)
        solve_positions(block, model, POSITION_ITERATIONS - EARLY_ITERATIONS)
        store(block, worlds, chosen, model)

    for index in active:
        _end_step(worlds[index], model, solver.impact_rows)


@kernel
def _begin_step(world: Record, model: Record) -> int:
    """Updates the contacts. Returns a number that is alike for worlds with a like pattern of them."""
    pattern = 0
    for b in range(model.body_count):
        body = world.bodies[b]
        begin_motion(body)
        update_contacts(world, body, model.shapes[b])
        pattern += (body.touching_count << 20) + (body.touching_count << (4 * b))
    return pattern


@kernel
def _end_step(world: Record, model: Record, impact_rows: Array) -> None:
    still = True
    for b in range(model.body_count):
        motion = world.bodies[b].motion
        still &= motion.vx * motion.vx + motion.vy * motion.vy <= STILL_SPEED * STILL_SPEED
        still &= abs(motion.spin) <= STILL_SPIN
        place(world.bodies[b], model.shapes[b])
    world.still_time = world.still_time + TIME_STEP if still else ZERO
    world.asleep = world.still_time >= TIME_TO_SLEEP and world.settled
    for b in range(model.body_count):
        body, shape = world.bodies[b], model.shapes[b]
        follow_with_box(world, body, shape, model)
        if world.asleep:  # It lasts until the next action: the walker's motors wake it, and the lander is done.
            world.still_time = ZERO
            clear(body.motion)
        else:
            resolve_impacts(world, body, shape, model, impact_rows)
