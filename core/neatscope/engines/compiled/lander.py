"""Gymnasium's LunarLanderContinuous-v3, created by Oleg Klimov. Lengths there are in pixels, 30 to the metre.

Gymnasium also lays an edge along y = 0. It lies under the ground, where nothing reaches, and is left out.
"""

import math

from neatscope.engines.compiled.jit import Array, Record, allocate, entry_point, inlined, kernel, struct
from neatscope.engines.compiled.networks import Programs
from neatscope.engines.compiled.physics.bodies import origin
from neatscope.engines.compiled.physics.layout import TIME_STEP, WORLD
from neatscope.engines.compiled.physics.model import Hinge, Part, build_model, rectangle
from neatscope.engines.compiled.physics.worlds import MAX_WORLDS, SOLVER, set_edge, start_world, step_worlds, strike
from neatscope.engines.compiled.rollout import Jobs, Pool, Simulator, play_ticks
from neatscope.engines.compiled.seeding import GENERATOR, seed_generator, uniform
from neatscope.tasks import efforts

PIXELS, FPS = 30.0, 50
WIDTH, HEIGHT = 600 / PIXELS, 400 / PIXELS
EDGES, PAD_LEVEL = 10, HEIGHT / 4
LEG_AWAY, LEG_DOWN = 20 / PIXELS, 18 / PIXELS
LEG_TORQUE, LEG_SPEED = 40.0, 0.3
MAIN_POWER, SIDE_POWER = 13.0, 0.6

EXTRA = struct(generator=GENERATOR, shaping=float, heights=(float, EDGES + 2))

main_throttle, side_throttle = inlined(efforts.main_throttle), inlined(efforts.side_throttle)


def new_state(worlds: int) -> tuple[Array, ...]:
    hull = [(x / PIXELS, y / PIXELS) for x, y in ((17, -10), (17, 0), (14, 17), (-14, 17), (-17, 0), (-17, -10))]
    parts, hinges = [Part(hull, (WIDTH / 2, HEIGHT), density=5.0, friction=0.1)], []
    for side, limits in ((-1, (0.4, 0.9)), (1, (-0.9, -0.4))):
        hinges.append(Hinge(0, len(parts), (0.0, 0.0), (side * LEG_AWAY, LEG_DOWN), limits))
        parts.append(Part(rectangle(2 / PIXELS, 8 / PIXELS), (WIDTH / 2 - side * LEG_AWAY, HEIGHT), side * 0.05))
    model = build_model(
        parts, hinges, solving_order=(1, 0), edge_count=EDGES, edge_width=WIDTH / EDGES, ground_friction=0.1
    )
    return allocate(WORLD, worlds), allocate(EXTRA, worlds), model, allocate(SOLVER)


@kernel
def _reset(state: tuple[Array, ...], index: int, port: Record, seed: int) -> None:
    world, extra, model = state[0][index], state[1][index], state[2][0]
    generator, heights = extra.generator, extra.heights
    seed_generator(generator, seed)
    for point in range(EDGES + 2):
        drawn = uniform(generator, 0.0, HEIGHT / 2)
        heights[point] = PAD_LEVEL if 3 <= point <= 7 else drawn
    for i in range(EDGES):
        left = 0.33 * (heights[i - 1] + heights[i] + heights[i + 1])
        right = 0.33 * (heights[i] + heights[i + 1] + heights[i + 2])
        set_edge(world.ground[i], WIDTH / EDGES * i, left, WIDTH / EDGES * (i + 1), right)
    start_world(world, model)
    for j in range(2):
        world.motors[j].speed, world.motors[j].max_impulse = LEG_SPEED * (2 * j - 1), TIME_STEP * LEG_TORQUE
    motion, per_force = world.bodies[0].motion, TIME_STEP * model.shapes[0].inverse_mass
    motion.vx = per_force * uniform(generator, -1000.0, 1000.0)
    motion.vy = per_force * uniform(generator, -1000.0, 1000.0)
    port.steps = -1


@kernel
def _advance(state: tuple[Array, ...], active: Array, ports: Array) -> None:
    worlds, extras, model = state[0], state[1], state[2][0]
    for index in active:
        _fire(worlds[index].bodies[0], model.shapes[0], extras[index].generator, ports[index])
    step_worlds(worlds, active, model, state[3][0])
    for index in active:
        _observe(worlds[index], extras[index], model, ports[index])


@inlined
def _fire(hull: Record, shape: Record, generator: Record, port: Record) -> None:
    """An engine's nozzle is jittered in each step, and its impulse points back along the nozzle's offset."""
    sin, cos = hull.sin, hull.cos
    x, y = origin(hull.pose, sin, cos, shape)
    along, across = uniform(generator, -1.0, 1.0) / PIXELS, uniform(generator, -1.0, 1.0) / PIXELS
    port.effort[0], port.effort[1] = main_throttle(port.action[0]), side_throttle(port.action[1])

    down, power = 4 / PIXELS + 2 * along, MAIN_POWER * port.effort[0]
    dx, dy = sin * down - cos * across, -cos * down - sin * across
    strike(hull, shape, -dx * power, -dy * power, x + dx, y + dy)

    out, power = 3 * across + math.copysign(12 / PIXELS, port.action[1]), SIDE_POWER * port.effort[1]
    dx, dy = sin * along - cos * out, -cos * along - sin * out
    strike(hull, shape, -dx * power, -dy * power, x + dx - sin * (17 / PIXELS), y + dy + cos * (14 / PIXELS))


@inlined
def _observe(world: Record, extra: Record, model: Record, port: Record) -> None:
    hull, seen = world.bodies[0], port.observation
    x, y = origin(hull.pose, hull.sin, hull.cos, model.shapes[0])
    seen[0] = x = (x - WIDTH / 2) / (WIDTH / 2)
    seen[1] = y = (y - (PAD_LEVEL + LEG_DOWN)) / (HEIGHT / 2)
    seen[2] = vx = hull.motion.vx * (WIDTH / 2 / FPS)
    seen[3] = vy = hull.motion.vy * (HEIGHT / 2 / FPS)
    seen[4], seen[5] = hull.pose.angle, hull.motion.spin * (20.0 / FPS)
    seen[6], seen[7] = world.bodies[1].grounded, world.bodies[2].grounded

    errors = math.sqrt(x * x + y * y) + math.sqrt(vx * vx + vy * vy) + abs(hull.pose.angle)
    shaping = 10.0 * (seen[6] + seen[7]) - 100.0 * errors
    crashed = hull.has_touched or abs(x) >= 1.0
    progress = shaping - extra.shaping - 0.3 * port.effort[0] - 0.03 * port.effort[1]
    port.reward = 100.0 if world.asleep else -100.0 if crashed else progress
    port.done = crashed or world.asleep
    extra.shaping = shaping


@entry_point
def _play(state: tuple[Array, ...], programs: Programs, jobs: Jobs, pool: Pool, ticks: int) -> bool:
    return play_ticks(_reset, _advance, state, programs, jobs, pool, ticks)


SIMULATOR = Simulator(_play, new_state, MAX_WORLDS)
