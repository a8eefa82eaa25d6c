"""Plays a list of episodes in a pool of worlds, refilling each world as its episode ends."""

import math
from typing import NamedTuple

import numpy as np

from neatscope.engines.compiled.groups import GroupPrograms, activate_groups
from neatscope.engines.compiled.jit import (
    Array,
    Record,
    call_address,
    entry_point,
    fetch_and_increment,
    inlined,
    struct,
)
from neatscope.engines.compiled.lane_math import clamp
from neatscope.engines.compiled.lanes import add_into, clear
from neatscope.engines.compiled.networks import Programs, activate
from neatscope.engines.compiled.seeding import seed_generator
from neatscope.engines.compiled.simulator import MAX_INPUTS, MAX_OUTPUTS

# An episode's sums stay with its world until it ends, so that threads never write near each other.
TOTALS = struct(
    observations=(float, MAX_INPUTS),
    efforts=(float, MAX_OUTPUTS),
    reward=float,  # NaN once the network has failed
    steps=np.int64,
    job=np.uint32,
    network=np.uint32,
    in_groups=np.bool_,
)


class Jobs(NamedTuple):
    """One row for each episode: what to play, and the totals that come out. Several pools may share them."""

    taken: Array  # one number: how many have been started
    networks: Array
    seeds: Array
    returns: Array
    steps: Array
    observations: Array
    efforts: Array
    step_limit: int
    output_low: float  # the outputs that stand for the actions -1 and 1
    output_high: float


class Pool(NamedTuple):
    """The episodes under way, with a row for each world."""

    active: Array  # one number: how many worlds are in use
    order: Array  # the worlds, with those in use first
    totals: Array
    ports: Array
    values: Array  # of the nodes of its network
    pending: Array  # room for one network to work in: a link at a time,
    work: Array  # and in groups


@entry_point
def play_ticks(
    step: int, state: int, programs: Programs, groups: GroupPrograms, jobs: Jobs, pool: Pool, ticks: int
) -> bool:
    """Steps every world in use up to `ticks` times. Returns whether all episodes are over.

    `step` and `state` are the addresses of a simulator's function and of its state.
    """
    order = pool.order
    for _ in range(ticks):
        for world in order[: pool.active[0]]:
            _act(programs, groups, jobs, pool, world)
        _start_episodes(groups, jobs, pool)
        if pool.active[0] == 0:
            return True
        call_address(step, (state, np.intp(pool.ports.ctypes.data), np.intp(order.ctypes.data), pool.active[0]))
        for position in range(pool.active[0] - 1, -1, -1):
            world = order[position]
            if _add_step(jobs, pool.totals[world], pool.ports[world]):
                _hand_in(jobs, pool.totals[world])
                pool.active[0] -= 1
                order[position], order[pool.active[0]] = order[pool.active[0]], world
    return False


@inlined
def _start_episodes(groups: GroupPrograms, jobs: Jobs, pool: Pool) -> None:
    while pool.active[0] < len(pool.order) and jobs.taken[0] < len(jobs.seeds):
        job, world = fetch_and_increment(jobs.taken), pool.order[pool.active[0]]
        if job < len(jobs.seeds):  # Another thread may have taken the last.
            totals, port = pool.totals[world], pool.ports[world]
            clear(totals)
            totals.job, totals.network = job, jobs.networks[job]
            totals.in_groups = groups.spans[totals.network].group_count > 0
            for slot in range(pool.values.shape[1]):
                pool.values[world, slot] = 0.0
            seed_generator(port.generator, jobs.seeds[job])
            port.restart = True
            pool.active[0] += 1


@inlined
def _act(programs: Programs, groups: GroupPrograms, jobs: Jobs, pool: Pool, world: int) -> None:
    totals, port, values = pool.totals[world], pool.ports[world], pool.values[world]
    inputs, outputs = jobs.observations.shape[1], jobs.efforts.shape[1]
    for i in range(inputs):
        values[i] = port.observation[i]
    done = totals.in_groups and activate_groups(groups, groups.spans[totals.network], values, pool.work)
    if not (done or activate(programs, programs.spans[totals.network], values, pool.pending)):
        totals.reward = math.nan

    low, high = jobs.output_low, jobs.output_high
    for i in range(MAX_OUTPUTS):  # A fixed count is faster.
        output = values[np.uint64(inputs + i)] if i < outputs else 0.0
        if not math.isfinite(output):
            output, totals.reward = 0.0, math.nan
        if low != -1.0 or high != 1.0:
            output = -1.0 + (clamp(output, low, high) - low) / (high - low) * 2.0
        port.action[i] = output


@inlined
def _add_step(jobs: Jobs, totals: Record, port: Record) -> bool:
    """Returns whether the episode is over."""
    if port.restart:
        port.restart = False
        return False
    totals.steps += 1
    totals.reward += port.reward
    add_into(totals.observations, port.observation)
    add_into(totals.efforts, port.effort)
    return port.terminated or totals.steps >= jobs.step_limit or math.isnan(totals.reward)


@inlined
def _hand_in(jobs: Jobs, totals: Record) -> None:
    job = totals.job
    jobs.returns[job], jobs.steps[job] = totals.reward, totals.steps
    for i in range(jobs.observations.shape[1]):
        jobs.observations[job, i] = totals.observations[i] / totals.steps
    for i in range(jobs.efforts.shape[1]):
        jobs.efforts[job, i] = totals.efforts[i]
