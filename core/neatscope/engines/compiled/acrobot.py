"""Gymnasium's Acrobot-v1: Sutton and Barto's equations with unit links and masses, by one Runge-Kutta step."""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, Callback, Real, Record, allocate, array_at, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import clamp, sincos
from neatscope.engines.compiled.lanes import lanes, put, take, wide
from neatscope.engines.compiled.seeding import uniform
from neatscope.engines.compiled.simulator import PORT, Simulator, chosen_action

LANES = 16
MAX_WORLDS = 4 * LANES
TIME_STEP = 0.2
GRAVITY = 9.8
MAX_SPEED_1 = 4 * math.pi  # of the shoulder, in radians a second
MAX_SPEED_2 = 9 * math.pi  # of the elbow
START_RANGE = 0.1  # each angle and speed starts within this of 0
ACTIONS = 3  # the torques -1, 0 and 1

# Angles are not wrapped: only their sines and cosines are ever used.
PENDULUM = struct(
    **dict.fromkeys(("angle_1", "angle_2", "speed_1", "speed_2", "sin_1", "cos_1", "sin_2", "cos_2", "torque"), float)
)
STATE = struct(block=wide(PENDULUM, LANES), pendulums=(PENDULUM, MAX_WORLDS))

Four = tuple[Real, Real, Real, Real]


def new_state() -> Array:
    return allocate(STATE)


def _step(state_address: int, ports_address: int, active_address: int, count: int) -> None:
    state, ports = array_at(state_address, 1, STATE)[0], array_at(ports_address, MAX_WORLDS, PORT)
    active = array_at(active_address, count, np.uint32)
    for start in range(0, count, LANES):
        chosen = active[start : start + LANES]
        for lane in range(len(chosen)):
            pendulum, port = state.pendulums[chosen[lane]], ports[chosen[lane]]
            for i in range(ACTIONS):
                port.effort[i] = abs(port.action[i])
            pendulum.torque = chosen_action(port, ACTIONS) - 1.0
            put(state.block, lane, pendulum)
        _swing(lanes(state.block))
        for lane in range(len(chosen)):
            pendulum, port = state.pendulums[chosen[lane]], ports[chosen[lane]]
            take(state.block, lane, pendulum)
            if port.restart:
                _restart(pendulum, port.generator)
            _observe(pendulum, port)


@kernel
def _restart(pendulum: Record, generator: Record) -> None:
    pendulum.angle_1 = np.float32(uniform(generator, -START_RANGE, START_RANGE))
    pendulum.angle_2 = np.float32(uniform(generator, -START_RANGE, START_RANGE))
    pendulum.speed_1 = np.float32(uniform(generator, -START_RANGE, START_RANGE))
    pendulum.speed_2 = np.float32(uniform(generator, -START_RANGE, START_RANGE))
    pendulum.sin_1, pendulum.cos_1, pendulum.sin_2, pendulum.cos_2 = _sines(pendulum.angle_1, pendulum.angle_2)


@inlined
def _sines(angle_1: Real, angle_2: Real) -> Four:
    """The sine and cosine of each."""
    return sincos(angle_1) + sincos(angle_2)  # type: ignore[no-any-return]


@inlined
def _rates(sines: Four, speed_1: Real, speed_2: Real, torque: Real) -> Four:
    """How fast the two angles and the two speeds change."""
    sin_1, cos_1, sin_2, cos_2 = sines
    inertia, shared = 3.5 + cos_2, 1.25 + 0.5 * cos_2
    pull_2 = 0.5 * GRAVITY * (sin_1 * cos_2 + cos_1 * sin_2)
    pull_1 = 1.5 * GRAVITY * sin_1 + pull_2 - speed_2 * sin_2 * (0.5 * speed_2 + speed_1)
    drive = torque - 0.5 * speed_1 * speed_1 * sin_2 - pull_2
    scale = 1.0 / (1.25 * inertia - shared * shared)
    return (speed_1, speed_2, -(shared * drive + 1.25 * pull_1) * scale, (inertia * drive + shared * pull_1) * scale)


@kernel
def _swing(p: Record) -> None:
    """One step of the classical Runge-Kutta method, for lanes of pendulums."""
    rates = _rates((p.sin_1, p.cos_1, p.sin_2, p.cos_2), p.speed_1, p.speed_2, p.torque)
    total = rates
    for ahead, weight in ((TIME_STEP / 2, 2.0), (TIME_STEP / 2, 2.0), (TIME_STEP, 1.0)):
        sines = _sines(p.angle_1 + ahead * rates[0], p.angle_2 + ahead * rates[1])
        rates = _rates(sines, p.speed_1 + ahead * rates[2], p.speed_2 + ahead * rates[3], p.torque)
        total = (
            total[0] + weight * rates[0],
            total[1] + weight * rates[1],
            total[2] + weight * rates[2],
            total[3] + weight * rates[3],
        )
    p.angle_1 += TIME_STEP / 6 * total[0]
    p.angle_2 += TIME_STEP / 6 * total[1]
    p.speed_1 = clamp(p.speed_1 + TIME_STEP / 6 * total[2], -MAX_SPEED_1, MAX_SPEED_1)
    p.speed_2 = clamp(p.speed_2 + TIME_STEP / 6 * total[3], -MAX_SPEED_2, MAX_SPEED_2)
    p.sin_1, p.cos_1, p.sin_2, p.cos_2 = _sines(p.angle_1, p.angle_2)


@inlined
def _observe(p: Record, port: Record) -> None:
    seen = port.observation
    seen[0], seen[1], seen[2], seen[3], seen[4], seen[5] = p.cos_1, p.sin_1, p.cos_2, p.sin_2, p.speed_1, p.speed_2
    tip_height = -p.cos_1 - (p.cos_1 * p.cos_2 - p.sin_1 * p.sin_2)
    port.terminated = tip_height > 1.0
    port.reward = 0.0 if port.terminated else -1.0


SIMULATOR = Simulator(Callback(_step), new_state, MAX_WORLDS, discrete=lambda: True)
