"""What a task is, and the paper's three."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from neatscope.errors import NeatscopeError

if TYPE_CHECKING:
    from neatscope.genomes.network import Wiring


@dataclass(frozen=True)
class Task:
    """Plain data, so that a run file can hold it and be opened without making the environment."""

    name: str
    env_id: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    max_steps: int
    family: str = ""  # the built-in task whose body, names and descriptors this one has
    choices: tuple[int, ...] = ()  # for discrete actions: the one that each output stands for
    action_ranges: tuple[tuple[float, float] | None, ...] = ()  # what [-1, 1] is scaled to, if anything
    recurrent: bool = False
    compiled: bool = False  # engines/compiled has a simulator of this name
    solved: float | None = None
    reward_bounds: tuple[float, float] | None = None
    behaviour: str = "neurons"  # the default horizontal axis
    env_args: Mapping[str, Any] = field(default_factory=dict)

    # The paper's NEAT settings, where they differ by task.
    neat_episodes: int = 5
    neat_target: float | None = None
    neat_options: Mapping[str, float] = field(default_factory=dict)

    # For the tuned search: the episodes that rank a child, and a budget of about ten minutes on two cores.
    screening_episodes: int = 2
    step_budget: int = 20_000_000

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> "Task":
        """The task that `dataclasses.asdict` and JSON made `data` from."""

        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list) else value

        return Task(**{key: frozen(value) for key, value in data.items()})

    def action(self, outputs: list[float]) -> Any:
        """What the environment is given for a network's outputs. Ties go to the lowest index."""
        if self.choices:
            return self.choices[outputs.index(max(outputs))]
        if not self.action_ranges:
            return outputs
        return [
            output if span is None else span[0] + (max(-1.0, min(1.0, output)) + 1) / 2 * (span[1] - span[0])
            for output, span in zip(outputs, self.action_ranges, strict=True)
        ]

    def node_names(self, wiring: "Wiring") -> dict[int, str]:
        names = dict(zip(wiring.inputs + wiring.outputs, self.inputs + self.outputs, strict=True))
        return names | {node: f"h{number}" for number, node in enumerate(sorted(wiring.hidden), 1)}

    def check_fit(self, inputs: int, outputs: int, subject: str = "the network") -> None:
        if (inputs, outputs) != (len(self.inputs), len(self.outputs)):
            raise NeatscopeError(
                f"{subject} has {inputs} inputs and {outputs} outputs, "
                f"but {self.name} needs {len(self.inputs)} and {len(self.outputs)}"
            )


_LEG_SENSES = ("hip angle", "hip speed", "knee angle", "knee speed", "foot contact")

WALKER = Task(
    "walker",
    "BipedalWalker-v3",
    inputs=(
        *("hull angle", "hull spin", "x velocity", "y velocity"),
        *(f"{side} {sense}" for side in ("left", "right") for sense in _LEG_SENSES),
        *(f"lidar {ray}" for ray in range(10)),
    ),
    outputs=("left hip", "left knee", "right hip", "right knee"),
    max_steps=1600,
    family="walker",
    compiled=True,
    solved=300,
    reward_bounds=(-100, 300),
    behaviour="torque",
    neat_target=350,
    neat_options={"enabled_mutate_rate": 0.03},
    screening_episodes=1,
    step_budget=600_000_000,
)
LANDER = Task(
    "lander",
    "LunarLanderContinuous-v3",
    inputs=("x", "y", "x velocity", "y velocity", "angle", "spin", "right leg contact", "left leg contact"),
    outputs=("main engine", "side engines"),
    max_steps=1000,
    family="lander",
    compiled=True,
    solved=200,
    reward_bounds=(-200, 300),
    behaviour="throttle",
    neat_episodes=10,
    neat_target=280,
    neat_options={"max_stagnation": 15, "elitism": 2},
    screening_episodes=4,
    step_budget=2_000_000_000,
)
ACROBOT = Task(
    "acrobot",
    "Acrobot-v1",
    inputs=("cos shoulder", "sin shoulder", "cos elbow", "sin elbow", "shoulder spin", "elbow spin"),
    outputs=("torque -1", "torque 0", "torque +1"),
    max_steps=500,
    family="acrobot",
    choices=(0, 1, 2),
    recurrent=True,
    compiled=True,
    solved=-100,
    reward_bounds=(-500, -60),
    neat_episodes=20,
    neat_target=-60,
    neat_options={
        "conn_add_prob": 0.25,
        "conn_delete_prob": 0.25,
        "node_add_prob": 0.1,
        "node_delete_prob": 0.1,
        "weight_mutate_rate": 0.4,
        "bias_mutate_rate": 0.35,
    },
    screening_episodes=16,
    step_budget=8_000_000_000,
)
TASKS = {task.name: task for task in (WALKER, LANDER, ACROBOT)}


def built_in(name: str) -> Task | None:
    """The paper's task of this name or Gymnasium id, in any letter case and with any older version suffix."""
    stem, version = re.fullmatch(r"(.*?)(?:-v(\d{1,3}))?", name.strip().lower(), re.DOTALL).groups()  # type: ignore[union-attr]
    for task in TASKS.values():
        env_stem, env_version = task.env_id.lower().split("-v")
        if stem in (task.name, env_stem) and int(version or 0) <= int(env_version):
            return task
    return None
