"""Gymnasium's Acrobot-v1: Sutton and Barto's equations with unit links and masses, by one Runge-Kutta step."""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, Real, Record, allocate, entry_point, inlined, kernel, struct
from neatscope.engines.compiled.lane_math import clamp, sincos
from neatscope.engines.compiled.lanes import lanes, put, take, wide
from neatscope.engines.compiled.networks import Programs
from neatscope.engines.compiled.rollout import Jobs, Pool, Simulator, play_ticks
from neatscope.engines.compiled.seeding import GENERATOR, seed_generator, uniform

LANES = 16
TIME_STEP, GRAVITY = 0.2, 9.8
MAX_SPIN_1, MAX_SPIN_2 = 4 * math.pi, 9 * math.pi

# Angles are not wrapped: only their sines and cosines are ever used.
PENDULUM = struct(
    **dict.fromkeys(("angle_1", "angle_2", "spin_1", "spin_2", "sin_1", "cos_1", "sin_2", "cos_2", "torque"), float)
)

Four = tuple[Real, Real, Real, Real]


def new_state(worlds: int) -> tuple[Array, ...]:
    return allocate(PENDULUM, worlds), allocate(wide(PENDULUM, LANES)), allocate(GENERATOR)


@kernel
def _reset(state: tuple[Array, ...], index: int, port: Record, seed: int) -> None:
    pendulum, generator = state[0][index], state[2][0]
    seed_generator(generator, seed)
    pendulum.angle_1 = np.float32(uniform(generator, -0.1, 0.1))
    pendulum.angle_2 = np.float32(uniform(generator, -0.1, 0.1))
    pendulum.spin_1 = np.float32(uniform(generator, -0.1, 0.1))
    pendulum.spin_2 = np.float32(uniform(generator, -0.1, 0.1))
    pendulum.sin_1, pendulum.cos_1, pendulum.sin_2, pendulum.cos_2 = _turns(pendulum.angle_1, pendulum.angle_2)
    _observe(pendulum, port)
    port.steps = 0


@inlined
def _turns(angle_1: Real, angle_2: Real) -> Four:
    return sincos(angle_1) + sincos(angle_2)  # type: ignore[no-any-return]


@inlined
def _rates(turns: Four, spin_1: Real, spin_2: Real, torque: Real) -> Four:
    sin_1, cos_1, sin_2, cos_2 = turns
    inertia, shared = 3.5 + cos_2, 1.25 + 0.5 * cos_2
    pull_2 = 0.5 * GRAVITY * (sin_1 * cos_2 + cos_1 * sin_2)
    pull_1 = 1.5 * GRAVITY * sin_1 + pull_2 - spin_2 * sin_2 * (0.5 * spin_2 + spin_1)
    drive = torque - 0.5 * spin_1 * spin_1 * sin_2 - pull_2
    scale = 1.0 / (1.25 * inertia - shared * shared)
    return (spin_1, spin_2, -(shared * drive + 1.25 * pull_1) * scale, (inertia * drive + shared * pull_1) * scale)


@kernel
def _swing(p: Record) -> None:
    rates = _rates((p.sin_1, p.cos_1, p.sin_2, p.cos_2), p.spin_1, p.spin_2, p.torque)
    total = rates
    for ahead, weight in ((TIME_STEP / 2, 2.0), (TIME_STEP / 2, 2.0), (TIME_STEP, 1.0)):
        turns = _turns(p.angle_1 + ahead * rates[0], p.angle_2 + ahead * rates[1])
        rates = _rates(turns, p.spin_1 + ahead * rates[2], p.spin_2 + ahead * rates[3], p.torque)
        total = (
            total[0] + weight * rates[0],
            total[1] + weight * rates[1],
            total[2] + weight * rates[2],
            total[3] + weight * rates[3],
        )
    p.angle_1 += TIME_STEP / 6 * total[0]
    p.angle_2 += TIME_STEP / 6 * total[1]
    p.spin_1 = clamp(p.spin_1 + TIME_STEP / 6 * total[2], -MAX_SPIN_1, MAX_SPIN_1)
    p.spin_2 = clamp(p.spin_2 + TIME_STEP / 6 * total[3], -MAX_SPIN_2, MAX_SPIN_2)
    p.sin_1, p.cos_1, p.sin_2, p.cos_2 = _turns(p.angle_1, p.angle_2)


@kernel
def _advance(state: tuple[Array, ...], active: Array, ports: Array) -> None:
    pendulums, block = state[0], state[1][0]
    for start in range(0, len(active), LANES):
        chosen = active[start : start + LANES]
        for lane in range(len(chosen)):
            pendulum, port = pendulums[chosen[lane]], ports[chosen[lane]]
            choice = 0
            for i in range(3):
                port.effort[i] = abs(port.action[i])
                choice = i if port.action[i] > port.action[choice] else choice
            pendulum.torque = choice - 1.0
            put(block, lane, pendulum)
        _swing(lanes(block))
        for lane in range(len(chosen)):
            take(block, lane, pendulums[chosen[lane]])
            _observe(pendulums[chosen[lane]], ports[chosen[lane]])


@inlined
def _observe(p: Record, port: Record) -> None:
    seen = port.observation
    seen[0], seen[1], seen[2], seen[3], seen[4], seen[5] = (p.cos_1, p.sin_1, p.cos_2, p.sin_2, p.spin_1, p.spin_2)
    port.done = -p.cos_1 - (p.cos_1 * p.cos_2 - p.sin_1 * p.sin_2) > 1.0
    port.reward = 0.0 if port.done else -1.0


@entry_point
def _play(state: tuple[Array, ...], programs: Programs, jobs: Jobs, pool: Pool, ticks: int) -> bool:
    return play_ticks(_reset, _advance, state, programs, jobs, pool, ticks)


SIMULATOR = Simulator(_play, new_state, 4 * LANES)
