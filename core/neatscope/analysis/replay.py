"""Records an episode in Gymnasium: what moved, and what each neuron did."""

import math
import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from neatscope.errors import NeatscopeError
from neatscope.genomes.network import Floats, Network
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.scenes import Scene, Shape
from neatscope.tasks.task import Task
from neatscope.tasks.user_code import calling

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_PICTURES = 400
USUAL_RATE = 30  # steps a second, for an environment that does not say


@dataclass(frozen=True, eq=False)
class Replay:
    seed: int
    nodes: tuple[int, ...]
    activations: Floats  # steps × nodes
    rewards: Floats
    steps_per_second: float
    scene: Scene | None  # The next three are empty without one.
    scenery: list[Shape]
    bodies: list[list[Shape]]  # at each step
    contacts: Floats  # steps × the scene's feet; 1 is on the ground
    pictures: list["Image"]  # one for every `picture_stride` steps, if asked for and the environment renders
    picture_stride: int

    def __len__(self) -> int:
        return len(self.rewards)


def has_episodes(task: Task) -> bool:
    """Whether `record` can play it."""
    return isinstance(task, EnvironmentTask)


def _environment(task: Task) -> EnvironmentTask:
    if not isinstance(task, EnvironmentTask):
        raise NeatscopeError(f"{task.name} is not a Gymnasium environment, so it has no episodes to replay")
    return task


def under_conditions(task: Task, conditions: Mapping[str, Any]) -> EnvironmentTask:
    """The task with other arguments for its environment, such as `gravity`. It is fit only for `record`."""
    ready = _environment(task).for_workers()
    return replace(ready, env_args={**ready.env_args, **conditions})


def record(network: Network, task: Task, seed: int, *, picture_width: int = 0) -> Replay:
    from neatscope.engines.net import Net
    from neatscope.genomes.randomness import seeded_episode

    task, net = _environment(task), Net(network)
    task.check_fit(len(network.wiring.inputs), len(network.wiring.outputs))
    options = _picture_options(task) if picture_width else {}
    nodes, scene = network.wiring.inputs + network.wiring.neurons, task.scene
    stride = math.ceil(task.max_steps / MOST_PICTURES)
    activations: list[list[float]] = []
    bodies: list[list[Shape]] = []
    contacts: list[list[bool]] = []
    pictures: list[Image] = []
    rewards: list[float] = []

    def after_step(reward: float) -> None:
        values = net.activations()
        activations.append([values.get(node, 0.0) for node in nodes])
        if scene:
            action = task.actions([values.get(node, 0.0) for node in network.wiring.outputs])
            bodies.append(scene.bodies(env.unwrapped, action))
            contacts.append(scene.contacts(env.unwrapped))
        if options and len(rewards) % stride == 0:
            pictures.append(_picture(env.render(), picture_width))
        rewards.append(reward)

    with seeded_episode(seed), closing(task.make_environment(**options)) as env, calling(f"{task.name} failed"):
        task.play_in(env, net, seed, after_step)
        return Replay(
            seed=seed,
            nodes=nodes,
            activations=np.reshape(activations, (-1, len(nodes))),
            rewards=np.array(rewards),
            steps_per_second=env.metadata.get("render_fps") or USUAL_RATE,
            scene=scene,
            scenery=scene.scenery(env.unwrapped) if scene else [],
            bodies=bodies,
            contacts=np.array(contacts, np.float64),
            pictures=pictures,
            picture_stride=stride,
        )


def _picture_options(task: EnvironmentTask) -> dict[str, str]:
    """Empty if its environment cannot draw itself."""
    with closing(task.make_environment()) as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            return {}
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # There is no screen over SSH, and no sound.
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    return {"render_mode": "rgb_array"}


def _picture(frame: Any, width: int) -> "Image":
    from PIL import Image

    picture = Image.fromarray(np.asarray(frame, np.uint8))
    picture.thumbnail((width, width))
    return picture
