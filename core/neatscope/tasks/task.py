"""What every task is. Importing a task loads no heavy library, and making one runs none of a user's code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from neatscope.errors import NeatscopeError
from neatscope.tasks.actions import (
    Actions,
    ChoiceActions,
    OutputRange,
    PlainActions,
    actions_data,
    actions_from_data,
    frozen,
)
from neatscope.tasks.axis import Descriptor
from neatscope.tasks.observations import Observations
from neatscope.tasks.scenes import Scene
from neatscope.tasks.score import Score
from neatscope.tasks.user_code import Code, Origin

if TYPE_CHECKING:
    from neatscope.genomes.network import Wiring

# The engines. The last two both call `Task.play`.
COMPILED = "compiled"
GYMNASIUM = "gymnasium"
PYTHON = "python"
ENGINES = (COMPILED, GYMNASIUM, PYTHON)


class Runnable(Protocol):
    """A network, as `Task.play` is given it. `engines.net.Net` is the one that users see."""

    def activate(self, inputs: Sequence[float]) -> list[float]: ...

    def __call__(self, rows: Any) -> Any: ...


class Episode(NamedTuple):
    """What one try at a task gave. Descriptors may read the last two, which are zeros if they are left out."""

    reward: float  # NaN if there is no score, as when the network overflows
    steps: int = 1
    observations: Any = 0.0  # the mean of each input
    efforts: Any = 0.0  # how hard each output worked, in all


class SimulatorSettings(NamedTuple):
    name: str  # of a module in engines/compiled
    parameters: Mapping[str, Any]  # Gymnasium's keyword arguments, with the defaults filled in
    output_range: OutputRange


@dataclass(frozen=True, kw_only=True)
class Task:
    """The names of a network's inputs and outputs, and how it is scored. A subclass defines `play`.

    This class itself cannot play. It stands for a task that only someone's own script knows.
    """

    kind: ClassVar[str] = "names-only"  # tells the class in a run file, and picks the methods' defaults

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    noisy: bool = True  # Otherwise the seed makes no difference, and a network is scored once.
    recurrent: bool = False  # whether its networks may have cycles, unless a configuration says
    solved: float | None = None  # the mean reward that counts as a solution
    reward_bounds: tuple[float, float] | None = None
    reward_name: str = "reward"
    default_axis: str = "neurons"  # the descriptor that a map has across
    observations: Observations = field(default_factory=Observations)
    actions: Actions = field(default_factory=PlainActions)

    def play(self, net: Runnable, seed: int) -> Episode:
        """One episode, which depends only on `net` and `seed`.

        `net` has just been reset, and `random` and `numpy.random` have been seeded with `seed`.
        """
        raise NeatscopeError(f"{self.name} cannot be played here, since neatscope knows only its names")

    @property
    def can_play(self) -> bool:
        return type(self).play is not Task.play

    @property
    def engines(self) -> tuple[str, ...]:
        """Those that can play it: the fastest first, and last the reference that published scores come from."""
        return (PYTHON,)

    @property
    def simulator(self) -> SimulatorSettings | None:
        return None

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        """Those of its own. Every task also has the descriptors of a network's structure."""
        return ()

    @property
    def scene(self) -> Scene | None:
        """What a replay draws."""
        return None

    @property
    def code(self) -> Code | None:
        """What playing it would import."""
        return None

    @property
    def source(self) -> tuple[str, Mapping[str, Any]]:
        """The name and arguments with which `find_task` gives it again."""
        return self.name, {}

    @property
    def notices(self) -> list[str]:
        """What a user should know about how it runs."""
        return []

    def for_workers(self) -> Self:
        """A copy that another process can play. This raises if the task's code is not trusted, or cannot be found."""
        return self

    def summary(self, net: Runnable) -> str:
        """How well a network does, in the task's own terms, where its reward does not say that plainly."""
        return ""

    @property
    def has_summary(self) -> bool:
        return type(self).summary is not Task.summary

    def stated(self, score: Score) -> Score:
        """The score as it is to be shown for this task."""
        return score if self.noisy else replace(score, exact=True)

    def fitted(self, outputs: int, output_range: OutputRange) -> Self:
        """The task for networks with this many outputs, in this range. One output can pick between two actions."""
        actions = replace(self.actions, output_range=output_range)
        if outputs == 1 and isinstance(actions, ChoiceActions) and [len(group) for group in actions.groups] == [2]:
            return replace(self, actions=replace(actions, threshold=True), outputs=self.outputs[-1:])
        return replace(self, actions=actions)

    def node_names(self, wiring: "Wiring") -> dict[int, str]:
        names = dict(zip(wiring.inputs + wiring.outputs, self.inputs + self.outputs, strict=True))
        return names | {node: f"h{number}" for number, node in enumerate(sorted(wiring.hidden), 1)}

    def check_fit(self, inputs: int, outputs: int, subject: str = "the network") -> None:
        if (inputs, outputs) != (len(self.inputs), len(self.outputs)):
            raise NeatscopeError(
                f"{subject} has {inputs} inputs and {outputs} outputs, "
                f"but {self.name} needs {len(self.inputs)} and {len(self.outputs)}"
            )

    def data(self) -> dict[str, Any]:
        """What a run file holds. A subclass with more fields extends this and `fields_from_data`."""
        return {
            "kind": self.kind,
            "name": self.name,
            "inputs": self.inputs,
            "outputs": self.outputs,
            "noisy": self.noisy,
            "recurrent": self.recurrent,
            "solved": self.solved,
            "reward_bounds": self.reward_bounds,
            "reward_name": self.reward_name,
            "default_axis": self.default_axis,
            "observations": self.observations.parts,
            "actions": actions_data(self.actions),
        }

    @classmethod
    def fields_from_data(cls, data: Mapping[str, Any], origin: Origin) -> dict[str, Any]:
        return {
            "name": str(data["name"]),
            "inputs": tuple(map(str, data["inputs"])),
            "outputs": tuple(map(str, data["outputs"])),
            "noisy": data["noisy"],
            "recurrent": data["recurrent"],
            "solved": data["solved"],
            "reward_bounds": frozen(data["reward_bounds"]),
            "reward_name": str(data["reward_name"]),
            "default_axis": data["default_axis"],
            "observations": Observations(frozen(data["observations"])),
            "actions": actions_from_data(data["actions"]),
        }


def numbered(stem: str, names: int | Sequence[str]) -> tuple[str, ...]:
    """The names, or for a count `stem 0`, `stem 1` and so on."""
    return tuple(f"{stem} {index}" for index in range(names)) if isinstance(names, int) else tuple(names)


def unknown_task(inputs: int | Sequence[str], outputs: int | Sequence[str]) -> Task:
    """For a network that came without one."""
    return Task(name="an unknown task", inputs=numbered("input", inputs), outputs=numbered("output", outputs))
