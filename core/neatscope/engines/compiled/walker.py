"""Gymnasium's BipedalWalker-v3 and its Hardcore version, created by Oleg Klimov."""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, Callback, Real, Record, allocate, array_at, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import larger, smaller, where
from neatscope.engines.compiled.lanes import lanes, wide
from neatscope.engines.compiled.physics.bodies import origin
from neatscope.engines.compiled.physics.ground import edges_between
from neatscope.engines.compiled.physics.layout import F32, ONE, TIME_STEP, ZERO
from neatscope.engines.compiled.physics.model import BodyDef, JointDef, build_model, rectangle
from neatscope.engines.compiled.physics.worlds import MAX_WORLDS, PHYSICS, start_world, step_worlds
from neatscope.engines.compiled.seeding import uniform
from neatscope.engines.compiled.simulator import PORT, Simulator
from neatscope.engines.compiled.walker_terrain import (
    EDGE_WIDTH,
    EDGES,
    GROUND_LEVEL,
    PEN,
    PIXELS,
    START_PAD,
    make_terrain,
)
from neatscope.tasks import efforts

FPS = 50
HULL_PIXELS = ((34, -8), (34, 1), (6, 9), (-30, 9), (-30, -8))
LEG_WIDTH = 8 / PIXELS
LEG_LENGTH = 34 / PIXELS  # of a thigh, and of a shin
HIP_DROP = 8 / PIXELS  # below the hull's origin
MOTORS = 4  # hip, knee, hip, knee
MOTOR_SPEEDS = (4.0, 6.0, 4.0, 6.0)
MAX_TORQUE = 80.0
OPENING_FORCE = 5.0  # the most that pushes the hull sideways in the first step
FINISH = 190 * EDGE_WIDTH
RAYS = 10
RAY_LENGTH = 160 / PIXELS
RAY_SPACING = 0.15  # radians, from straight down
RAY_LANES = 16

STATE = struct(
    lidar=wide(struct("x", "y", "fraction"), RAY_LANES),  # each ray, and the share of it that is free
    physics=PHYSICS,
    shaping=(float, MAX_WORLDS),  # the score of each world's last state; a reward is mostly its change
    pen=PEN,
    hardcore=np.bool_,
)

joint_torque = inlined(efforts.joint_torque)


def new_state(*, hardcore: bool) -> Array:
    x, y = EDGE_WIDTH * START_PAD / 2, GROUND_LEVEL + 2 * LEG_LENGTH
    hull = [(a / PIXELS, b / PIXELS) for a, b in HULL_PIXELS]
    bodies, joints = [BodyDef(hull, (x, y), density=5.0, friction=0.1)], []
    for tilt in (-0.05, 0.05):
        thigh, top, bottom = len(bodies), (0.0, LEG_LENGTH / 2), (0.0, -LEG_LENGTH / 2)
        bodies.append(BodyDef(rectangle(LEG_WIDTH / 2, LEG_LENGTH / 2), (x, y - LEG_LENGTH / 2 + HIP_DROP), tilt))
        bodies.append(BodyDef(rectangle(0.4 * LEG_WIDTH, LEG_LENGTH / 2), (x, y - LEG_LENGTH * 1.5 + HIP_DROP), tilt))
        joints.append(JointDef(0, thigh, (0.0, -HIP_DROP), top, limits=(-0.8, 1.1)))
        joints.append(JointDef(thigh, thigh + 1, bottom, top, limits=(-1.6, -0.1)))
    state = allocate(STATE)
    state["physics"]["model"] = build_model(
        bodies, joints, solving_order=(3, 2, 0, 1), edge_count=EDGES, edge_width=EDGE_WIDTH, ground_friction=2.5
    )
    angles = RAY_SPACING * np.resize(np.arange(RAYS), RAY_LANES)
    state["lidar"]["x"], state["lidar"]["y"] = RAY_LENGTH * np.sin(angles), -RAY_LENGTH * np.cos(angles)
    state["hardcore"] = bool(hardcore)
    return state


def _step(state_address: int, ports_address: int, active_address: int, count: int) -> None:
    state, ports = array_at(state_address, 1, STATE)[0], array_at(ports_address, MAX_WORLDS, PORT)
    active, worlds = array_at(active_address, count, np.uint32), state.physics.worlds
    for index in active:
        if ports[index].restart:
            _restart(state, worlds[index], ports[index])
        _drive_motors(worlds[index], ports[index])
    step_worlds(state.physics, active)
    for index in active:
        _observe(state, index, ports[index])


@kernel
def _restart(state: Record, world: Record, port: Record) -> None:
    """Gymnasium's `reset` ends with a step of no action."""
    model = state.physics.model
    make_terrain(world, port.generator, state.pen, state.hardcore)
    start_world(world, model)
    force = uniform(port.generator, -OPENING_FORCE, OPENING_FORCE)
    world.bodies[0].velocity.x = TIME_STEP * model.shapes[0].inverse_mass * force
    for j in range(MOTORS):
        port.action[j] = 0.0


@inlined
def _drive_motors(world: Record, port: Record) -> None:
    for j in range(MOTORS):
        port.effort[j] = joint_torque(port.action[j])
        world.motors[j].speed = math.copysign(MOTOR_SPEEDS[j], port.action[j])
        world.motors[j].max_impulse = TIME_STEP * F32(MAX_TORQUE * port.effort[j])


@inlined
def _observe(state: Record, index: int, port: Record) -> None:
    """The observation, the reward and the end, with Gymnasium's own factors."""
    world, model, seen = state.physics.worlds[index], state.physics.model, port.observation
    hull = world.bodies[0]
    x, y = origin(hull.position, hull.rotation, model.shapes[0])
    seen[0] = hull.position.angle
    seen[1] = hull.velocity.angular * (2.0 / FPS)
    seen[2] = hull.velocity.x * (0.3 * 600 / PIXELS / FPS)
    seen[3] = hull.velocity.y * (0.3 * 400 / PIXELS / FPS)
    for j in range(MOTORS):
        joint, is_knee = model.joints[j], j % 2
        a, b = world.bodies[joint.body_a], world.bodies[joint.body_b]
        at = (4, 6, 9, 11)[j]
        seen[at] = b.position.angle - a.position.angle - joint.reference_angle + is_knee
        seen[at + 1] = (b.velocity.angular - a.velocity.angular) / F32(MOTOR_SPEEDS[j])
    seen[8], seen[13] = world.bodies[2].ground_contact, world.bodies[4].ground_contact
    _cast_rays(world, model, lanes(state.lidar), x, y)
    for ray in range(RAYS):
        seen[14 + ray] = state.lidar.fraction[ray]

    shaping = x * (130 / PIXELS) - 5.0 * abs(hull.position.angle)
    effort = port.effort[0] + port.effort[1] + port.effort[2] + port.effort[3]
    fell = hull.has_touched or x < 0.0
    port.reward = -100.0 if fell else shaping - state.shaping[index] - 0.00035 * MAX_TORQUE * effort
    port.terminated = fell or x > FINISH
    state.shaping[index] = shaping


@inlined
def _cast_rays(world: Record, model: Record, rays: Record, x: Real, y: Real) -> None:
    """One ray in each lane, from (x, y). They all point down, and none points left."""
    nearest = rays.x * ZERO + ONE
    first, end = edges_between(model, x, x + F32(RAY_LENGTH))
    start = world.ground[min(first, end - 1)]
    side_2 = rays.x * (start.y1 - y) - rays.y * (start.x1 - x)
    for index in range(first, end):
        # A ray's line crosses an edge if the edge's ends lie on its two sides.
        edge, side_1 = world.ground[index], side_2
        side_2 = rays.x * (edge.y2 - y) - rays.y * (edge.x2 - x)
        reach = (edge.nx * (edge.x1 - x) + edge.ny * (edge.y1 - y)) / (rays.x * edge.nx + rays.y * edge.ny)
        nearest = where((side_1 * side_2 <= ZERO) & (reach >= ZERO) & (reach < nearest), reach, nearest)
    for index in range(world.box_count):
        box = world.ground[index]
        if box.x1 > x + RAY_LENGTH:
            break
        if box.x2 >= x:
            enters = larger((box.x1 - x) / rays.x, (box.y1 - y) / rays.y)
            leaves = smaller((box.x2 - x) / rays.x, (box.bottom - y) / rays.y)
            nearest = where((enters > ZERO) & (enters <= leaves) & (enters < nearest), enters, nearest)
    rays.fraction = nearest


SIMULATOR = Simulator(Callback(_step), new_state, MAX_WORLDS, discrete=lambda hardcore: False)
