"""Gymnasium's lunar lander, with throttles or with four discrete actions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from neatscope.tasks.actions import ChoiceActions
from neatscope.tasks.axis import Axis, Descriptor, ratio
from neatscope.tasks.scenes import LanderScene, Scene
from neatscope.tasks.simulated import SimulatedTask

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats, Network
    from neatscope.tasks.episodes import Tally

MAIN_ENGINE = "main engine"
NO_ENGINE = "no engine"


@dataclass(frozen=True, kw_only=True)
class Lander(SimulatedTask):
    kind: ClassVar[str] = "lander"
    entry_point: ClassVar[str] = "gymnasium.envs.box2d.lunar_lander:LunarLander"
    default_parameters: ClassVar[Mapping[str, Any]] = {
        "continuous": False,
        "gravity": -10.0,
        "enable_wind": False,
        "wind_power": 15.0,
        "turbulence_power": 1.5,
    }

    @classmethod
    def standard(cls, arguments: Mapping[str, Any]) -> "Lander":
        return LANDER if arguments.get("continuous") else DISCRETE_LANDER

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (Descriptor(Axis("throttle", "main throttle share"), self._main_throttle_share),)

    def _main_throttle_share(self, network: "Network", tally: "Tally") -> float:
        standard = DISCRETE_LANDER if isinstance(self.actions, ChoiceActions) else LANDER
        efforts = dict(zip(standard.outputs, tally.efforts.tolist(), strict=True))
        efforts.pop(NO_ENGINE, None)
        return ratio(efforts[MAIN_ENGINE], sum(efforts.values()))

    @property
    def scene(self) -> Scene:
        return LanderScene()

    def efforts(self, outputs: "Floats") -> "Floats":
        """The two throttles; or for discrete actions, 1 for the one that is chosen."""
        import numpy as np

        from neatscope.tasks.efforts import main_throttle, side_throttle

        if isinstance(self.actions, ChoiceActions):
            chosen: Floats = np.eye(len(self.outputs))[outputs.argmax(axis=1)]
            return chosen
        main, side = self.signed(outputs).T
        return np.column_stack([main_throttle(main), side_throttle(side)])


LANDER = Lander(
    name="lander",
    env_id="LunarLanderContinuous-v3",
    inputs=("x", "y", "x velocity", "y velocity", "angle", "spin", "right leg contact", "left leg contact"),
    outputs=(MAIN_ENGINE, "side engines"),
    max_steps=1000,
    solved=200,
    reward_bounds=(-200, 300),
    default_axis="throttle",
    parameters=Lander.parameters_for({"continuous": True}),
)
DISCRETE_LANDER = replace(
    LANDER,
    name="LunarLander-v3",
    env_id="LunarLander-v3",
    outputs=(NO_ENGINE, "left engine", MAIN_ENGINE, "right engine"),
    actions=ChoiceActions(((0, 1, 2, 3),)),
    parameters=Lander.parameters_for({}),
)
