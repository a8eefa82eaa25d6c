"""Plays a list of episodes in a pool of worlds, refilling each world as its episode ends."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neatscope.engines.compiled.jit import Array, Record, count_off, inlined, struct
from neatscope.engines.compiled.lanes import clear
from neatscope.engines.compiled.networks import Programs, activate

MAX_INPUTS, MAX_OUTPUTS = 24, 4

# Where a network and a simulator meet. A `reset` that ends with a step of no action starts `steps` at -1.
PORT = struct(
    observation=(np.float32, MAX_INPUTS), action=(float, MAX_OUTPUTS), effort=(float, MAX_OUTPUTS), reward=float,
    steps=np.int64, done=np.bool_,
)  # fmt: skip
# An episode's sums stay with its world until it ends, so that threads never write near each other.
TOTALS = struct(job=np.uint32, reward=float, observations=(float, MAX_INPUTS), efforts=(float, MAX_OUTPUTS))
COUNTS = struct(active=np.int64, step_limit=np.int64)


class Jobs(NamedTuple):
    """One row for each episode: what to play, and the totals that come out. Several pools may share them."""

    taken: Array  # one number: how many have been started
    networks: Array
    seeds: Array
    returns: Array
    steps: Array
    observations: Array
    efforts: Array


class Pool(NamedTuple):
    """The episodes under way. The first `counts.active` entries of `order` are the worlds in use."""

    counts: Array
    order: Array
    totals: Array
    ports: Array
    values: Array
    pending: Array


@dataclass(frozen=True)
class Simulator:
    play: Callable[..., bool]  # the entry point: play(state, programs, jobs, pool, ticks)
    new_state: Callable[[int], tuple[Array, ...]]  # for a number of worlds
    worlds: int  # how many to step together


@inlined
def play_ticks(
    reset: Callable[..., None],
    advance: Callable[..., None],
    state: tuple[Array, ...],
    programs: Programs,
    jobs: Jobs,
    pool: Pool,
    ticks: int,
) -> bool:
    """Steps every world in use up to `ticks` times. Returns whether all episodes are over."""
    counts, order = pool.counts[0], pool.order
    for _ in range(ticks):
        while counts.active < len(order) and jobs.taken[0] < len(jobs.seeds):
            job, world = count_off(jobs.taken), order[counts.active]
            if job < len(jobs.seeds):
                clear(pool.totals[world])
                pool.totals[world].job = job
                for slot in range(pool.values.shape[1]):
                    pool.values[world, slot] = 0.0
                reset(state, world, pool.ports[world], jobs.seeds[job])
                counts.active += 1
        if counts.active == 0:
            return True
        for world in order[: counts.active]:
            _act(programs, jobs, pool.totals[world], pool.ports[world], pool.values[world], pool.pending)
        advance(state, order[: counts.active], pool.ports)
        for position in range(counts.active - 1, -1, -1):
            world = order[position]
            if _account(jobs, pool.totals[world], pool.ports[world], counts.step_limit):
                _hand_in(jobs, pool.totals[world], pool.ports[world].steps)
                counts.active -= 1
                order[position], order[counts.active] = order[counts.active], world
    return False


@inlined
def _act(programs: Programs, jobs: Jobs, totals: Record, port: Record, values: Array, pending: Array) -> None:
    inputs, outputs = jobs.observations.shape[1], jobs.efforts.shape[1]
    if port.steps >= 0:
        for i in range(inputs):
            values[i] = port.observation[i]
        if not activate(programs, programs.spans[jobs.networks[totals.job]], values, pending):
            totals.reward = math.nan
    for i in range(outputs):
        port.action[i] = values[inputs + i]
        if not math.isfinite(port.action[i]):
            port.action[i], totals.reward = 0.0, math.nan


@inlined
def _account(jobs: Jobs, totals: Record, port: Record, step_limit: int) -> bool:
    """Adds a step to the totals. Returns whether the episode is over."""
    port.steps += 1
    if port.steps == 0:
        return False
    totals.reward += port.reward
    for i in range(jobs.observations.shape[1]):
        totals.observations[i] += port.observation[i]
    for i in range(jobs.efforts.shape[1]):
        totals.efforts[i] += port.effort[i]
    return port.done or port.steps >= step_limit or math.isnan(totals.reward)


@inlined
def _hand_in(jobs: Jobs, totals: Record, steps: int) -> None:
    job = totals.job
    jobs.returns[job], jobs.steps[job] = totals.reward, steps
    for i in range(jobs.observations.shape[1]):
        jobs.observations[job, i] = totals.observations[i] / steps
    for i in range(jobs.efforts.shape[1]):
        jobs.efforts[job, i] = totals.efforts[i]
