"""Starts worlds, and steps many of them together."""

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, inlined, kernel, prefetch, struct
from neatscope.engines.compiled.lanes import clear
from neatscope.engines.compiled.physics.block import BLOCK, LANES, load, solve_positions, solve_velocities, store
from neatscope.engines.compiled.physics.bodies import (
    begin_sweep,
    set_position,
    synchronize_transform,
    synchronize_vertices,
)
from neatscope.engines.compiled.physics.broad_phase import move_aabb, synchronize_aabb
from neatscope.engines.compiled.physics.contacts import update_contacts
from neatscope.engines.compiled.physics.layout import (
    ANGULAR_SLOP,
    F32,
    MODEL,
    ONE,
    POSITION_ITERATIONS,
    TIME_STEP,
    WORLD,
    ZERO,
)
from neatscope.engines.compiled.physics.sub_steps import SCRATCH, solve_impacts

MAX_WORLDS = 256  # that are stepped together
EARLY_ITERATIONS = 4  # most worlds need no more position iterations; the others are gathered into blocks of their own
LINEAR_SLEEP_TOLERANCE = F32(0.01)  # a world falls asleep when all its bodies are slower than these
ANGULAR_SLEEP_TOLERANCE = ANGULAR_SLOP
TIME_TO_SLEEP = F32(0.5)  # and have been for this long
BUSY_LINES = 4  # the cache lines of a body, before its contacts
PATTERNS = 256  # see `_contact_pattern`

PHYSICS = struct(
    block=BLOCK,
    model=MODEL,
    scratch=SCRATCH,
    queue=(np.uint32, MAX_WORLDS),  # the worlds, in the order in which they go into blocks
    patterns=(np.uint8, MAX_WORLDS),
    tally=struct(counts=(np.int16, PATTERNS)),
    worlds=(WORLD, MAX_WORLDS),
)


@kernel
def start_world(world: Record, model: Record) -> None:
    """Puts the creature at rest in its starting position. The ground must be in place."""
    world.sleep_time, world.asleep = ZERO, False
    for j in range(model.joint_count):
        clear(world.joints[j])
    for b in range(model.body_count):
        body, shape = world.bodies[b], model.shapes[b]
        clear(body)
        set_position(body.position, model.starts[b])
        synchronize_transform(body, shape)
        begin_sweep(body)
        move_aabb(world, body, shape, model)


@kernel
def step_worlds(physics: Record, active: Array) -> None:
    """Box2D's `world.Step`, for the worlds at these places in `physics.worlds`."""
    worlds, model, block, queue = physics.worlds, physics.model, physics.block, physics.queue
    for place, index in enumerate(active):
        _prefetch_world(worlds[active[min(place + 1, len(active) - 1)]], model)
        _begin_step(worlds[index], model, physics.scratch)
        physics.patterns[index] = _contact_pattern(worlds[index], model)
    _queue_by_pattern(physics, active)

    unsolved = 0
    for start in range(0, len(active), LANES):
        chosen = queue[start : min(start + LANES, len(active))]
        load(block, worlds, chosen, model)
        solve_velocities(block, model)
        solve_positions(block, model, EARLY_ITERATIONS)
        store(block, worlds, chosen, model)
        for index in chosen:
            queue[unsolved] = index
            unsolved += not worlds[index].position_solved
    for start in range(0, unsolved, LANES):
        chosen = queue[start : min(start + LANES, unsolved)]
        load(block, worlds, chosen, model)
        solve_positions(block, model, POSITION_ITERATIONS - EARLY_ITERATIONS)
        store(block, worlds, chosen, model)

    for place, index in enumerate(active):
        _prefetch_world(worlds[active[min(place + 1, len(active) - 1)]], model)
        _end_step(worlds[index], model, physics.scratch)


@inlined
def _prefetch_world(world: Record, model: Record) -> None:
    """A pool of worlds is too large for the nearest cache."""
    for b in range(model.body_count):
        prefetch(world.bodies[b], BUSY_LINES)


@kernel
def _begin_step(world: Record, model: Record, scratch: Record) -> None:
    for b in range(model.body_count):
        begin_sweep(world.bodies[b])
        update_contacts(world, world.bodies[b], model.shapes[b], scratch.polygons)


@inlined
def _contact_pattern(world: Record, model: Record) -> int:
    """A number that is high for a world with much to solve, and alike for worlds that touch with the same bodies."""
    contacts = body_sum = 0
    any_paired = False
    for b in range(model.body_count):
        body = world.bodies[b]
        contacts += body.touching_count
        body_sum += body.touching_count * b
        for k in range(body.touching_count):
            any_paired |= body.contacts[body.touching[k]].manifold.point_count > ONE
    return 128 * any_paired + 16 * min(contacts, 7) + min(body_sum, 15)


@inlined
def _queue_by_pattern(physics: Record, active: Array) -> None:
    """A block costs as much as all its lanes need, so like worlds go together: a counting sort, highest first."""
    clear(physics.tally)
    counts = physics.tally.counts
    for index in active:
        counts[physics.patterns[index]] += 1
    ahead = 0
    for pattern in range(PATTERNS - 1, -1, -1):
        counts[pattern], ahead = ahead, ahead + counts[pattern]
    for index in active:
        physics.queue[counts[physics.patterns[index]]] = index
        counts[physics.patterns[index]] += 1


@kernel
def _end_step(world: Record, model: Record, scratch: Record) -> None:
    still = True
    for b in range(model.body_count):
        velocity = world.bodies[b].velocity
        still &= velocity.x * velocity.x + velocity.y * velocity.y <= LINEAR_SLEEP_TOLERANCE * LINEAR_SLEEP_TOLERANCE
        still &= abs(velocity.angular) <= ANGULAR_SLEEP_TOLERANCE
        synchronize_vertices(world.bodies[b], model.shapes[b])
    world.sleep_time = world.sleep_time + TIME_STEP if still else ZERO
    world.asleep = world.sleep_time >= TIME_TO_SLEEP and world.position_solved
    for b in range(model.body_count):
        body, shape = world.bodies[b], model.shapes[b]
        synchronize_aabb(world, body, shape, model)
        if world.asleep:  # It lasts until the next action: the walker's motors wake it, and the lander is done.
            world.sleep_time = ZERO
            clear(body.velocity)
        elif body.contact_count:
            solve_impacts(world, body, shape, model, scratch)
