"""Records an episode in Gymnasium: what moved, and what each neuron did."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neatscope.genomes.network import Floats, Network
from neatscope.tasks.task import Task

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 400
Line = list[tuple[float, float]]


@dataclass(frozen=True)
class Replay:
    seed: int
    nodes: tuple[int, ...]
    activations: Floats  # steps × nodes
    rewards: Floats
    ground: Line  # for the three known bodies, with `shapes`: in metres, y up
    shapes: list[list[Line]]
    pictures: list["Image"]  # one for every `picture_stride` steps, if asked for and the environment renders
    picture_stride: int
    steps_per_second: float

    def __len__(self) -> int:
        return len(self.rewards)


def record(network: Network, task: Task, seed: int, *, picture_width: int = 0) -> Replay:
    from neatscope.engines.policy import Policy
    from neatscope.engines.reference import play_episode
    from neatscope.tasks.environments import find_spec, make_environment

    spec, policy = find_spec(task.env_id), Policy(network, task)
    env = make_environment(spec, task.env_args)
    renders = bool(picture_width) and "rgb_array" in env.metadata.get("render_modes", ())
    if renders:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # There is no screen over SSH, and no sound.
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
        env.close()
        env = make_environment(spec, task.env_args, render_mode="rgb_array")
    nodes, outline = network.wiring.inputs + network.wiring.neurons, _OUTLINES.get(task.family)
    stride = math.ceil(task.max_steps / MAX_PICTURES)
    activations, shapes, pictures = [], [], []
    rewards: list[float] = []

    def after_step(reward: float) -> None:
        values = policy.activations()
        activations.append([values.get(node, 0.0) for node in nodes])
        if outline:
            shapes.append(outline(env.unwrapped))
        if renders and len(rewards) % stride == 0:
            pictures.append(_picture(env.render(), picture_width))
        rewards.append(reward)

    try:
        play_episode(env, policy, seed, after_step)
        ground, rate = _ground(env.unwrapped, task), env.metadata.get("render_fps") or 30
    finally:
        env.close()
    table = np.reshape(activations, (-1, len(nodes)))
    return Replay(seed, nodes, table, np.array(rewards), ground, shapes, pictures, stride, rate)


def _picture(frame: Any, width: int) -> "Image":
    from PIL import Image

    picture = Image.fromarray(np.asarray(frame, np.uint8))
    picture.thumbnail((width, width))
    return picture


def _bodies(*bodies: Any) -> list[Line]:
    outlines = [[tuple(body.transform * corner) for corner in body.fixtures[0].shape.vertices] for body in bodies]
    return [[*corners, corners[0]] for corners in outlines]


def _acrobot(env: Any) -> list[Line]:
    shoulder, elbow = float(env.state[0]), float(env.state[1])
    joint = (math.sin(shoulder), -math.cos(shoulder))
    tip = (joint[0] + math.sin(shoulder + elbow), joint[1] - math.cos(shoulder + elbow))
    return [[(0.0, 0.0), joint], [joint, tip]]


_OUTLINES: dict[str, Callable[[Any], list[Line]]] = {
    "walker": lambda env: _bodies(env.hull, *env.legs),
    "lander": lambda env: _bodies(env.lander, *env.legs),
    "acrobot": _acrobot,
}


def _ground(env: Any, task: Task) -> Line:
    if task.family == "walker":
        return [(float(x), float(y)) for x, y in zip(env.terrain_x, env.terrain_y, strict=True)]
    if task.family == "lander":
        return [(float(x), float(y)) for chunk in env.sky_polys for x, y in chunk[:2]]
    return [(-2.2, 1.0), (2.2, 1.0)] if task.family == "acrobot" else []  # the height that the tip must pass
