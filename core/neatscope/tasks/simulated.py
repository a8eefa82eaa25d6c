"""A Gymnasium environment that has a compiled simulator too."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neatscope.tasks.actions import PlainActions
from neatscope.tasks.environment import EnvironmentTask
from neatscope.tasks.task import COMPILED, GYMNASIUM, SimulatorSettings
from neatscope.tasks.user_code import Origin

if TYPE_CHECKING:
    from neatscope.genomes.network import Floats


@dataclass(frozen=True, kw_only=True)
class SimulatedTask(EnvironmentTask, ABC):
    """The simulator is the module of engines/compiled that has the name of the task's `kind`."""

    entry_point: ClassVar[str]  # Gymnasium's class
    default_parameters: ClassVar[Mapping[str, Any]]  # the arguments of that class that the simulator also takes

    parameters: Mapping[str, Any] | None  # None for a variant that only Gymnasium can play

    @classmethod
    @abstractmethod
    def standard(cls, arguments: Mapping[str, Any]) -> Self:
        """The built-in task that is nearest to Gymnasium's class with these arguments."""

    @classmethod
    def parameters_for(cls, arguments: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if the simulator does not take one of them."""
        if not all(
            key in cls.default_parameters and isinstance(value, int | float) for key, value in arguments.items()
        ):
            return None
        return {key: type(default)(arguments.get(key, default)) for key, default in cls.default_parameters.items()}

    @property
    def engines(self) -> tuple[str, ...]:
        return (GYMNASIUM,) if self.parameters is None else (COMPILED, GYMNASIUM)

    @property
    def simulator(self) -> SimulatorSettings | None:
        if self.parameters is None:
            return None
        return SimulatorSettings(self.kind, self.parameters, self.actions.output_range)

    @property
    def notices(self) -> list[str]:
        if self.parameters is not None:
            return []
        takes = ", ".join(self.default_parameters) or "no arguments"
        return [f"this variant runs in Gymnasium, which is much slower; the compiled {self.kind} takes only {takes}"]

    def signed(self, outputs: "Floats") -> "Floats":
        """The outputs as the body gets them, from -1 to 1 unless it clips them itself."""
        import numpy as np

        stretch = PlainActions(self.actions.output_range)
        return np.reshape(stretch(outputs.ravel().tolist()), outputs.shape)

    def variant(self, found: EnvironmentTask, parameters: Mapping[str, Any] | None) -> Self:
        """This task's names, descriptors and scene, for another environment with the same body."""
        return replace(
            self,
            env_id=found.env_id,
            env_args=found.env_args,
            origin=found.origin,
            max_steps=found.max_steps,
            solved=found.solved,
            parameters=parameters,
        )

    def data(self) -> dict[str, Any]:
        return super().data() | {"parameters": self.parameters}

    @classmethod
    def fields_from_data(cls, data: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
        return super().fields_from_data(data, origin) | {"parameters": data["parameters"]}
