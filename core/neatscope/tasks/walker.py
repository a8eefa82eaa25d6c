"""Gymnasium's bipedal walker, on rough ground or among Hardcore's stumps, stairs and pits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from neatscope.tasks.axis import Axis, Descriptor, ratio
from neatscope.tasks.scenes import Scene, WalkerScene
from neatscope.tasks.simulated import SimulatedTask

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats, Network
    from neatscope.tasks.episodes import Tally

LEG_SENSES = ("hip angle", "hip speed", "knee angle", "knee speed", "foot contact")
INPUTS = (
    *("hull angle", "hull spin", "x velocity", "y velocity"),
    *(f"{side} {sense}" for side in ("left", "right") for sense in LEG_SENSES),
    *(f"lidar {ray}" for ray in range(10)),
)
FEET = [INPUTS.index("left foot contact"), INPUTS.index("right foot contact")]


def torque_deviation(network: "Network", tally: "Tally") -> float:
    """The paper's Eq. 3."""
    totals = tally.efforts.tolist()
    return ratio(max(totals) - min(totals), max(totals))


def torque_share_deviation(network: "Network", tally: "Tally") -> float:
    """What the paper's code plots."""
    totals = tally.efforts.tolist()
    return ratio(max(totals) - min(totals), sum(totals))


def foot_contact(network: "Network", tally: "Tally") -> float:
    return float(tally.observations[FEET].mean())


def velocity(network: "Network", tally: "Tally") -> float:
    """The observation is 0.12 of the speed in m/s. A walker that scores 329 averages 0.43."""
    return float(tally.observations[INPUTS.index("x velocity")])


@dataclass(frozen=True, kw_only=True)
class Walker(SimulatedTask):
    kind: ClassVar[str] = "walker"
    entry_point: ClassVar[str] = "gymnasium.envs.box2d.bipedal_walker:BipedalWalker"
    default_parameters: ClassVar[Mapping[str, Any]] = {"hardcore": False}

    @classmethod
    def standard(cls, arguments: Mapping[str, Any]) -> "Walker":
        return HARDCORE if arguments.get("hardcore") else WALKER

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return (
            Descriptor(Axis("torque", "torque deviation"), torque_deviation),
            Descriptor(Axis("torque-share", "torque share deviation"), torque_share_deviation),
            Descriptor(Axis("contact", "foot contact"), foot_contact),
            Descriptor(Axis("velocity", "x velocity"), velocity),
        )

    @property
    def scene(self) -> Scene:
        return WalkerScene()

    def efforts(self, outputs: "Floats") -> "Floats":
        from neatscope.tasks.efforts import joint_torque

        torques: Floats = joint_torque(self.signed(outputs))
        return torques


WALKER = Walker(
    name="walker",
    env_id="BipedalWalker-v3",
    inputs=INPUTS,
    outputs=("left hip", "left knee", "right hip", "right knee"),
    max_steps=1600,
    solved=300,
    reward_bounds=(-100, 300),
    default_axis="torque",
    parameters={"hardcore": False},
)
HARDCORE = replace(
    WALKER, name="hardcore", env_id="BipedalWalkerHardcore-v3", max_steps=2000, parameters={"hardcore": True}
)
