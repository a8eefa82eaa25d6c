"""Steps a compiled world beside Gymnasium's, copying Box2D's state across after each step."""

from dataclasses import dataclass

import gymnasium
import numpy as np

from neatscope.engines.compiled.jit import allocate
from neatscope.engines.compiled.seeding import copy_generator
from neatscope.engines.compiled.simulator import PORT, find_simulator
from neatscope.engines.compiled.stepper import Stepper

LANDER_ARGUMENTS = ("continuous", "gravity", "enable_wind", "wind_power", "turbulence_power")
OBSTACLES = {(1, 1): "stump", (2, 2): "stump", (4, 1): "stairs", (1, 4): "pit"}  # by a box's width and height
ALONE = np.array([True])


@dataclass
class Step:
    error: float  # the largest difference in any position, angle or velocity
    observation_error: float
    reward_error: float
    same_end: bool
    touching: bool
    at_limit: bool
    impact: bool
    obstacles: set  # the kinds that it touches
    struck: set  # and those that caused a sub-step


def obstacle(box):
    size = np.array([box["length"], box["y1"] - box["bottom"]]) / (14 / 30)
    return OBSTACLES[tuple(size.round().tolist())]


class Twins:
    """Gymnasium's environment and a compiled world, both just after `reset(seed)`."""

    def __init__(self, env_id, seed, **arguments):
        self.env = env = gymnasium.make(env_id, **arguments).unwrapped
        self.observation, _ = env.reset(seed=seed)
        name, keys = ("walker", ["hardcore"]) if hasattr(env, "hull") else ("lander", LANDER_ARGUMENTS)
        self.stepper = Stepper(find_simulator(name), {key: getattr(env, key) for key in keys}, allocate(PORT))
        self.port, physics = self.stepper.ports[0], self.stepper.state[0]["physics"]
        copy_generator(self.port["generator"], np.random.default_rng(seed))
        self.port["restart"] = True
        self.stepper.step(ALONE)
        self.port["restart"] = False
        self.their_bodies = [env.hull if name == "walker" else env.lander, *env.legs]
        self.world, self.shapes = physics["worlds"][0], physics["model"]["shapes"]
        self.bodies = self.world["bodies"][: len(self.their_bodies)]

    def box2d_state(self):
        return np.array([[*b.worldCenter, b.angle, *b.linearVelocity, b.angularVelocity] for b in self.their_bodies])

    def compiled_state(self):
        return np.array(
            [[*position, *velocity] for position, velocity in self.bodies[["position", "velocity"]].tolist()]
        )

    def copy_state(self):
        state, bodies, local = self.box2d_state(), self.bodies, self.shapes["vertices"][: len(self.bodies)]
        bodies["position"], bodies["velocity"] = ([tuple(row) for row in part] for part in np.hsplit(state, 2))
        x, y, angle = state[:, :3].T
        bodies["rotation"]["sin"], bodies["rotation"]["cos"] = np.sin(angle), np.cos(angle)
        vertices = (x + 1j * y)[:, None] + (local["x"] + 1j * local["y"]) * np.exp(1j * angle)[:, None]
        bodies["vertices"]["x"], bodies["vertices"]["y"] = vertices.real, vertices.imag

    def step(self, outputs):
        """Returns the comparison, and whether either episode is over."""
        self.copy_state()
        self.port["action"][: len(outputs)] = outputs
        self.stepper.step(ALONE)
        discrete = isinstance(self.env.action_space, gymnasium.spaces.Discrete)
        self.observation, reward, terminated, _, _ = self.env.step(int(np.argmax(outputs)) if discrete else outputs)
        contacts = np.concatenate([body["contacts"][: body["contact_count"]] for body in self.bodies])
        fixtures = self.world["ground"][contacts["fixture"]]
        touched, struck = fixtures[contacts["manifold"]["point_count"] > 0], fixtures[contacts["toi_count"] > 0]
        step = Step(
            np.abs(self.compiled_state() - self.box2d_state()).max(),
            np.abs(self.port["observation"][: len(self.observation)] - self.observation).max(),
            abs(self.port["reward"] - reward),
            same_end=self.port["terminated"] == terminated,
            touching=len(touched) > 0,
            at_limit=bool(self.world["joints"]["limit_state"].any()),
            impact=len(struck) > 0,
            obstacles={obstacle(fixture) for fixture in touched if fixture["is_box"]},
            struck={obstacle(fixture) for fixture in struck if fixture["is_box"]},
        )
        return step, terminated or self.port["terminated"]


def follow(env_id, controller, seed, limit=400, **arguments):
    """The steps of an episode. `controller` maps a list of observations to a list of outputs."""
    twins = Twins(env_id, seed, **arguments)
    for _ in range(limit):
        step, over = twins.step(controller(twins.observation.tolist()))
        yield step
        if over:
            return
