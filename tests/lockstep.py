"""Steps a compiled world beside Gymnasium's, copying Box2D's state across after each step."""

from dataclasses import dataclass

import gymnasium
import numpy as np

from neatscope.engines.batch import Batch
from neatscope.engines.compiled.player import EpisodeQueue, Rollout


@dataclass
class Step:
    error: float  # the largest difference in any position, angle or velocity
    observation_error: float
    reward_error: float
    touching: bool
    at_limit: bool
    impact: bool


def parts(env):
    return [getattr(env, "hull", None) or env.lander, *env.legs]


def box2d_state(env):
    return np.array([[*b.worldCenter, b.angle, *b.linearVelocity, b.angularVelocity] for b in parts(env)])


def compiled_state(bodies):
    return np.array([[*body["pose"].item(), *body["motion"].item()] for body in bodies])


def overwrite(bodies, shapes, state):
    for body, shape, row in zip(bodies, shapes, state, strict=False):
        body["pose"], body["motion"] = tuple(row[:3]), tuple(row[3:])
        body["sin"], body["cos"] = np.sin(row[2]), np.cos(row[2])
        corners = complex(*row[:2]) + (shape["corners"]["x"] + 1j * shape["corners"]["y"]) * np.exp(1j * row[2])
        body["outline"]["x"], body["outline"]["y"] = corners.real, corners.imag


def start(task, network, seed):
    """One compiled episode, just after its reset."""
    rollout = Rollout(EpisodeQueue(task, Batch([network], np.array([0]), np.array([seed]))))
    rollout.advance(1)
    return rollout


def follow(task, network, seed, limit=400):
    env = gymnasium.make(task.env_id).unwrapped
    env.reset(seed=seed)
    rollout = start(task, network, seed)
    world, shapes, port = rollout.state[0][0], rollout.state[2][0]["shapes"], rollout.pool.ports[0]
    bodies = world["bodies"][: len(parts(env))]
    for _ in range(limit):
        overwrite(bodies, shapes, box2d_state(env))
        rollout.advance(1)
        observation, reward, done, _, _ = env.step(port["action"][: len(task.outputs)].tolist())
        yield Step(
            np.abs(compiled_state(bodies) - box2d_state(env)).max(),
            np.abs(port["observation"][: len(observation)] - observation).max(),
            abs(port["reward"] - reward),
            touching=bool(bodies["touching_count"].any()),
            at_limit=bool(world["joints"]["stop"].any()),
            impact=any(b["contacts"]["impacts"][b["edges"][: b["contact_count"]] % 32].any() for b in bodies),
        )
        if done or port["done"]:
            return
