"""Records an episode in Gymnasium: what moved, and what each neuron did."""

import math
import os
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats, Network
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.scenes import Line
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import calling

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 400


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
    from neatscope.engines.net import Net
    from neatscope.genomes.randomness import seeded_episode

    if not isinstance(task, EnvironmentTask):
        raise NeatscopeError(f"{task.name} is not a Gymnasium environment, so it has no episodes to replay")
    task.check_fit(len(network.wiring.inputs), len(network.wiring.outputs))
    net, scene = Net(network), task.scene
    nodes, stride = network.wiring.inputs + network.wiring.neurons, math.ceil(task.max_steps / MAX_PICTURES)
    activations, shapes = [], []
    pictures: list[Image] = []
    rewards: list[float] = []

    def after_step(reward: float) -> None:
        values = net.activations()
        activations.append([values.get(node, 0.0) for node in nodes])
        if scene:
            shapes.append(scene.shapes(env.unwrapped))
        if options and len(rewards) % stride == 0:
            pictures.append(_picture(env.render(), picture_width))
        rewards.append(reward)

    options = _picture_options(task) if picture_width else {}
    with seeded_episode(seed), closing(task.make_environment(**options)) as env, calling(f"{task.name} failed"):
        task.play_in(env, net, seed, after_step)
        ground, rate = scene.ground(env.unwrapped) if scene else [], env.metadata.get("render_fps") or 30
    table = np.reshape(activations, (-1, len(nodes)))
    return Replay(seed, nodes, table, np.array(rewards), ground, shapes, pictures, stride, rate)


def _picture_options(task: EnvironmentTask) -> dict[str, str]:
    with closing(task.make_environment()) as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            return {}
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # There is no screen over SSH, and no sound.
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would swallow SIGTERM.
    return {"render_mode": "rgb_array"}


def _picture(frame: Any, width: int) -> "Image":
    from PIL import Image

    picture = Image.fromarray(np.asarray(frame, np.uint8))
    picture.thumbnail((width, width))
    return picture
