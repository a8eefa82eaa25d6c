"""Gymnasium's LunarLander-v3, created by Oleg Klimov: continuous or discrete, and with any gravity and wind.

Gymnasium also lays an edge along y = 0. It lies under the ground, where nothing reaches, and is left out.
"""

import math

import numpy as np

from neatscope.engines.compiled.jit import Array, Callback, Record, allocate, array_at, inlined, kernel, struct
from neatscope.engines.compiled.physics.bodies import apply_linear_impulse, origin
from neatscope.engines.compiled.physics.ground import set_edge
from neatscope.engines.compiled.physics.layout import TIME_STEP
from neatscope.engines.compiled.physics.model import BodyDef, JointDef, build_model, rectangle
from neatscope.engines.compiled.physics.worlds import MAX_WORLDS, PHYSICS, start_world, step_worlds
from neatscope.engines.compiled.seeding import integer, uniform
from neatscope.engines.compiled.simulator import MAX_OUTPUTS, PORT, Simulator, chosen_action
from neatscope.tasks import efforts

PIXELS = 30.0  # to the metre
FPS = 50
WIDTH = 600 / PIXELS  # of the view
HEIGHT = 400 / PIXELS
EDGES = 10
PAD_LEVEL = HEIGHT / 4
HULL_PIXELS = ((17, -10), (17, 0), (14, 17), (-14, 17), (-17, 0), (-17, -10))
LEG_AWAY = 20 / PIXELS  # from the hull's origin to a leg
LEG_DOWN = 18 / PIXELS
LEG_TORQUE = 40.0  # a leg's motor acts as a spring
LEG_SPEED = 0.3
MAIN_POWER = 13.0
SIDE_POWER = 0.6
OPENING_FORCE = 1000.0  # the most that pushes the hull along each axis in the first step
WIND_PHASES = 9999  # the wind starts at a random step up to this far from 0

NO_ENGINE, LEFT_ENGINE, MAIN_ENGINE, RIGHT_ENGINE = range(4)  # the discrete actions

FLIGHT = struct(
    shaping=float,  # the score of the last state; a reward is mostly its change
    main_throttle=float,  # in this step
    side_throttle=float,
    wind_phase=int,
    turbulence_phase=int,
)
STATE = struct(
    physics=PHYSICS,
    flights=(FLIGHT, MAX_WORLDS),
    heights=(float, EDGES + 2),  # room to draw the ground in
    wind_power=float,
    turbulence_power=float,
    enable_wind=np.bool_,
    continuous=np.bool_,
)

main_throttle = inlined(efforts.main_throttle)
side_throttle = inlined(efforts.side_throttle)


def new_state(
    *, continuous: bool, gravity: float, enable_wind: bool, wind_power: float, turbulence_power: float
) -> Array:
    hull = [(x / PIXELS, y / PIXELS) for x, y in HULL_PIXELS]
    bodies, joints = [BodyDef(hull, (WIDTH / 2, HEIGHT), density=5.0, friction=0.1)], []
    for side, limits in ((-1, (0.4, 0.9)), (1, (-0.9, -0.4))):
        joints.append(JointDef(0, len(bodies), (0.0, 0.0), (side * LEG_AWAY, LEG_DOWN), limits))
        bodies.append(BodyDef(rectangle(2 / PIXELS, 8 / PIXELS), (WIDTH / 2 - side * LEG_AWAY, HEIGHT), side * 0.05))
    state = allocate(STATE)
    state["physics"]["model"] = build_model(
        bodies,
        joints,
        solving_order=(1, 0),
        edge_count=EDGES,
        edge_width=WIDTH / EDGES,
        ground_friction=0.1,
        gravity=gravity,
    )
    state["continuous"], state["enable_wind"] = bool(continuous), bool(enable_wind)
    state["wind_power"], state["turbulence_power"] = wind_power, turbulence_power
    return state


def _step(state_address: int, ports_address: int, active_address: int, count: int) -> None:
    state, ports = array_at(state_address, 1, STATE)[0], array_at(ports_address, MAX_WORLDS, PORT)
    active, worlds, model = array_at(active_address, count, np.uint32), state.physics.worlds, state.physics.model
    for index in active:
        world, flight, port = worlds[index], state.flights[index], ports[index]
        if port.restart:
            _restart(state, world, flight, port)
        if state.enable_wind and not (world.bodies[1].ground_contact or world.bodies[2].ground_contact):
            _blow(state, world.bodies[0], model.shapes[0], flight)
        direction = _set_throttles(flight, port, state.continuous)
        _fire(world.bodies[0], model.shapes[0], flight, direction, port.generator)
    step_worlds(state.physics, active)
    for index in active:
        _observe(worlds[index], state.flights[index], model, ports[index])


@kernel
def _restart(state: Record, world: Record, flight: Record, port: Record) -> None:
    """Gymnasium's `reset` ends with a step of no action."""
    model, generator, heights = state.physics.model, port.generator, state.heights
    for point in range(EDGES + 2):
        drawn = uniform(generator, 0.0, HEIGHT / 2)
        heights[point] = PAD_LEVEL if 3 <= point <= 7 else drawn
    for i in range(EDGES):
        left = 0.33 * (heights[i - 1] + heights[i] + heights[i + 1])
        right = 0.33 * (heights[i] + heights[i + 1] + heights[i + 2])
        set_edge(world, i, WIDTH / EDGES * i, left, WIDTH / EDGES * (i + 1), right)
    start_world(world, model)
    for j in range(2):
        world.motors[j].speed, world.motors[j].max_impulse = LEG_SPEED * (2 * j - 1), TIME_STEP * LEG_TORQUE
    velocity, per_force = world.bodies[0].velocity, TIME_STEP * model.shapes[0].inverse_mass
    velocity.x = per_force * uniform(generator, -OPENING_FORCE, OPENING_FORCE)
    velocity.y = per_force * uniform(generator, -OPENING_FORCE, OPENING_FORCE)
    if state.enable_wind:
        flight.wind_phase = integer(generator, -WIND_PHASES, WIND_PHASES)
        flight.turbulence_phase = integer(generator, -WIND_PHASES, WIND_PHASES)
    for i in range(MAX_OUTPUTS):
        port.action[i] = 0.0


@kernel
def _blow(state: Record, hull: Record, shape: Record, flight: Record) -> None:
    hull.velocity.x += TIME_STEP * shape.inverse_mass * state.wind_power * _gust(flight.wind_phase)
    hull.velocity.angular += TIME_STEP * shape.inverse_inertia * state.turbulence_power * _gust(flight.turbulence_phase)
    flight.wind_phase += 1
    flight.turbulence_phase += 1


@inlined
def _gust(phase: int) -> float:
    return math.tanh(math.sin(0.02 * phase) + math.sin(math.pi * 0.01 * phase))


@inlined
def _set_throttles(flight: Record, port: Record, continuous: bool) -> float:
    """Also sets the efforts. Returns a number whose sign says which side engine fires."""
    if continuous:
        port.effort[0] = flight.main_throttle = main_throttle(port.action[0])
        port.effort[1] = flight.side_throttle = side_throttle(port.action[1])
        return float(port.action[1])
    choice = chosen_action(port, RIGHT_ENGINE + 1)
    for i in range(RIGHT_ENGINE + 1):
        port.effort[i] = i == choice
    flight.main_throttle, flight.side_throttle = choice == MAIN_ENGINE, choice in (LEFT_ENGINE, RIGHT_ENGINE)
    return 1.0 if choice == RIGHT_ENGINE else -1.0


@inlined
def _fire(hull: Record, shape: Record, flight: Record, direction: float, generator: Record) -> None:
    """An engine's nozzle is jittered in each step, and its impulse points back along the nozzle's offset."""
    sin, cos = hull.rotation.sin, hull.rotation.cos
    x, y = origin(hull.position, hull.rotation, shape)
    along, across = uniform(generator, -1.0, 1.0) / PIXELS, uniform(generator, -1.0, 1.0) / PIXELS

    down, power = 4 / PIXELS + 2 * along, MAIN_POWER * flight.main_throttle
    dx, dy = sin * down - cos * across, -cos * down - sin * across
    apply_linear_impulse(hull, shape, -dx * power, -dy * power, x + dx, y + dy)

    out, power = 3 * across + math.copysign(12 / PIXELS, direction), SIDE_POWER * flight.side_throttle
    dx, dy = sin * along - cos * out, -cos * along - sin * out
    at_x, at_y = x + dx - sin * (17 / PIXELS), y + dy + cos * (14 / PIXELS)
    apply_linear_impulse(hull, shape, -dx * power, -dy * power, at_x, at_y)


@inlined
def _observe(world: Record, flight: Record, model: Record, port: Record) -> None:
    """The observation, the reward and the end, with Gymnasium's own factors."""
    hull, seen = world.bodies[0], port.observation
    x, y = origin(hull.position, hull.rotation, model.shapes[0])
    seen[0] = x = (x - WIDTH / 2) / (WIDTH / 2)
    seen[1] = y = (y - (PAD_LEVEL + LEG_DOWN)) / (HEIGHT / 2)
    seen[2] = vx = hull.velocity.x * (WIDTH / 2 / FPS)
    seen[3] = vy = hull.velocity.y * (HEIGHT / 2 / FPS)
    seen[4], seen[5] = hull.position.angle, hull.velocity.angular * (20.0 / FPS)
    seen[6], seen[7] = world.bodies[1].ground_contact, world.bodies[2].ground_contact

    errors = math.sqrt(x * x + y * y) + math.sqrt(vx * vx + vy * vy) + abs(hull.position.angle)
    shaping = 10.0 * (seen[6] + seen[7]) - 100.0 * errors
    crashed = hull.has_touched or abs(x) >= 1.0
    progress = shaping - flight.shaping - 0.3 * flight.main_throttle - 0.03 * flight.side_throttle
    port.reward = 100.0 if world.asleep else -100.0 if crashed else progress
    port.terminated = crashed or world.asleep
    flight.shaping = shaping


SIMULATOR = Simulator(Callback(_step), new_state, MAX_WORLDS, discrete=lambda continuous, **others: not continuous)
