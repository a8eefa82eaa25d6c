"""Gymnasium's BipedalWalker-v3, created by Oleg Klimov. Lengths there are in pixels, 30 to the metre."""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, Real, Record, allocate, entry_point, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import where
from neatscope.engines.compiled.lanes import lanes, wide
from neatscope.engines.compiled.networks import Programs
from neatscope.engines.compiled.physics.bodies import edges_between, origin
from neatscope.engines.compiled.physics.layout import F32, ONE, TIME_STEP, WORLD, ZERO
from neatscope.engines.compiled.physics.model import Hinge, Part, build_model, rectangle
from neatscope.engines.compiled.physics.worlds import MAX_WORLDS, SOLVER, set_edge, start_world, step_worlds
from neatscope.engines.compiled.rollout import Jobs, Pool, Simulator, play_ticks
from neatscope.engines.compiled.seeding import GENERATOR, integer, seed_generator, uniform
from neatscope.tasks import efforts

PIXELS, FPS = 30.0, 50
MAX_TORQUE = 80.0
MOTOR_SPEEDS = (4.0, 6.0, 4.0, 6.0)  # hip, knee, hip, knee
EDGES, EDGE_WIDTH, FLAT_EDGES, GROUND_LEVEL = 199, 14 / PIXELS, 20, 400 / PIXELS / 4
FINISH = 190 * EDGE_WIDTH
CLOUD_DRAWS = 110
RAYS, RAY_LENGTH = 10, 160 / PIXELS

LIDAR = wide(struct("x", "y", "fraction"), 16)
EXTRA = struct(generator=GENERATOR, shaping=float)

joint_torque = inlined(efforts.joint_torque)


def new_state(worlds: int) -> tuple[Array, ...]:
    leg_width, leg_length, hip_drop = 8 / PIXELS, 34 / PIXELS, 8 / PIXELS
    x, y = EDGE_WIDTH * FLAT_EDGES / 2, GROUND_LEVEL + 2 * leg_length
    hull = [(a / PIXELS, b / PIXELS) for a, b in ((34, -8), (34, 1), (6, 9), (-30, 9), (-30, -8))]
    parts, hinges = [Part(hull, (x, y), density=5.0, friction=0.1)], []
    for tilt in (-0.05, 0.05):
        thigh, top, bottom = len(parts), (0.0, leg_length / 2), (0.0, -leg_length / 2)
        parts.append(Part(rectangle(leg_width / 2, leg_length / 2), (x, y - leg_length / 2 + hip_drop), tilt))
        parts.append(Part(rectangle(0.4 * leg_width, leg_length / 2), (x, y - leg_length * 1.5 + hip_drop), tilt))
        hinges.append(Hinge(0, thigh, (0.0, -hip_drop), top, limits=(-0.8, 1.1)))
        hinges.append(Hinge(thigh, thigh + 1, bottom, top, limits=(-1.6, -0.1)))
    model = build_model(
        parts, hinges, solving_order=(3, 2, 0, 1), edge_count=EDGES, edge_width=EDGE_WIDTH, ground_friction=2.5
    )
    lidar = allocate(LIDAR)
    angles = 0.15 * np.resize(np.arange(RAYS), 16)
    lidar["x"], lidar["y"] = RAY_LENGTH * np.sin(angles), -RAY_LENGTH * np.cos(angles)
    return allocate(WORLD, worlds), allocate(EXTRA, worlds), model, allocate(SOLVER), lidar


@kernel
def _reset(state: tuple[Array, ...], index: int, port: Record, seed: int) -> None:
    world, generator, model = state[0][index], state[1][index].generator, state[2][0]
    seed_generator(generator, seed)
    # The ground is a damped random walk that holds its height for one point every few points.
    height, slope, countdown, hold = GROUND_LEVEL, 0.0, FLAT_EDGES, False
    for point in range(EDGES + 1):
        previous = height
        if not hold:
            slope = 0.8 * slope + 0.01 * np.sign(GROUND_LEVEL - height)
            if point > FLAT_EDGES:
                slope += uniform(generator, -1.0, 1.0) / PIXELS
            height += slope
        countdown -= 1
        hold = countdown == 0
        if hold:
            countdown = integer(generator, 5, 10)
        if point > 0:
            set_edge(world.ground[point - 1], (point - 1) * EDGE_WIDTH, previous, point * EDGE_WIDTH, height)
    for _ in range(CLOUD_DRAWS):
        uniform(generator, 0.0, 1.0)
    start_world(world, model)
    world.bodies[0].motion.vx = TIME_STEP * model.shapes[0].inverse_mass * uniform(generator, -5.0, 5.0)
    port.steps = -1


@kernel
def _advance(state: tuple[Array, ...], active: Array, ports: Array) -> None:
    worlds, extras, model = state[0], state[1], state[2][0]
    for index in active:
        port = ports[index]
        for j in range(4):
            motor = worlds[index].motors[j]
            port.effort[j] = joint_torque(port.action[j])
            motor.speed = math.copysign(MOTOR_SPEEDS[j], port.action[j])
            motor.max_impulse = TIME_STEP * F32(MAX_TORQUE * port.effort[j])
    step_worlds(worlds, active, model, state[3][0])
    for index in active:
        _observe(worlds[index], extras[index], model, state[4][0], ports[index])


@inlined
def _observe(world: Record, extra: Record, model: Record, lidar: Record, port: Record) -> None:
    hull, seen = world.bodies[0], port.observation
    x, y = origin(hull.pose, hull.sin, hull.cos, model.shapes[0])
    seen[0] = hull.pose.angle
    seen[1] = hull.motion.spin * (2.0 / FPS)
    seen[2] = hull.motion.vx * (0.3 * 600 / PIXELS / FPS)
    seen[3] = hull.motion.vy * (0.3 * 400 / PIXELS / FPS)
    for j in range(4):
        hinge, is_knee = model.hinges[j], j % 2
        parent, child = world.bodies[hinge.parent], world.bodies[hinge.child]
        at = 4 + 2 * j + j // 2
        seen[at] = child.pose.angle - parent.pose.angle - hinge.reference + is_knee
        seen[at + 1] = (child.motion.spin - parent.motion.spin) / F32(MOTOR_SPEEDS[j])
    seen[8], seen[13] = world.bodies[2].grounded, world.bodies[4].grounded
    _scan(world, model, lanes(lidar), x, y)
    for ray in range(RAYS):
        seen[14 + ray] = lidar.fraction[ray]

    shaping = x * (130 / PIXELS) - 5.0 * abs(hull.pose.angle)
    effort = port.effort[0] + port.effort[1] + port.effort[2] + port.effort[3]
    fell = hull.has_touched or x < 0.0
    port.reward = -100.0 if fell else shaping - extra.shaping - 0.00035 * MAX_TORQUE * effort
    port.done = fell or x > FINISH
    extra.shaping = shaping


@inlined
def _scan(world: Record, model: Record, rays: Record, x: Real, y: Real) -> None:
    """One ray in each lane. A ray's line crosses an edge if the edge's ends lie on its two sides."""
    nearest = rays.x * ZERO + ONE
    first, end = edges_between(model, x, x + F32(RAY_LENGTH))
    for index in range(first, end):
        edge = world.ground[index]
        side_1 = rays.x * (edge.y1 - y) - rays.y * (edge.x1 - x)
        side_2 = rays.x * (edge.y2 - y) - rays.y * (edge.x2 - x)
        reach = (edge.nx * (edge.x1 - x) + edge.ny * (edge.y1 - y)) / (rays.x * edge.nx + rays.y * edge.ny)
        nearest = where((side_1 * side_2 <= ZERO) & (reach >= ZERO) & (reach < nearest), reach, nearest)
    rays.fraction = nearest


@entry_point
def _play(state: tuple[Array, ...], programs: Programs, jobs: Jobs, pool: Pool, ticks: int) -> bool:
    return play_ticks(_reset, _advance, state, programs, jobs, pool, ticks)


SIMULATOR = Simulator(_play, new_state, MAX_WORLDS)
