"""Gymnasium's Acrobot: a double pendulum that must swing up, with a motor only at its elbow."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from neatscope.tasks.actions import ChoiceActions
from neatscope.tasks.scenes import AcrobotScene, Scene
from neatscope.tasks.simulated import SimulatedTask


@dataclass(frozen=True, kw_only=True)
class Acrobot(SimulatedTask):
    kind: ClassVar[str] = "acrobot"
    entry_point: ClassVar[str] = "gymnasium.envs.classic_control.acrobot:AcrobotEnv"
    default_parameters: ClassVar[Mapping[str, Any]] = {}

    @classmethod
    def standard(cls, arguments: Mapping[str, Any]) -> "Acrobot":
        return ACROBOT

    @property
    def scene(self) -> Scene:
        return AcrobotScene()


ACROBOT = Acrobot(
    name="acrobot",
    env_id="Acrobot-v1",
    inputs=("cos shoulder", "sin shoulder", "cos elbow", "sin elbow", "shoulder spin", "elbow spin"),
    outputs=("torque -1", "torque 0", "torque +1"),
    actions=ChoiceActions(((0, 1, 2),)),
    max_steps=500,
    recurrent=True,
    solved=-100,
    reward_bounds=(-500, -60),
    parameters={},
)
