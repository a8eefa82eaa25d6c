"""What the tabs of a run have in common: the data that they are given, and the messages that they send back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from textual.message import Message

from neatscope.analysis.anatomy import Anatomy
from neatscope.analysis.controller import Controller
from neatscope.runs.records import ChanceLevel, Elite, Status
from neatscope.search.grid import Cell
from neatscope_tui.widgets.themed import Themed

ROOMY = 110  # columns
WIDE = 150  # from which views stand side by side
FILE = -1  # stands for the genome's number of a controller file
NOTHING_SELECTED = "Nothing is selected. Press 2, and pick a filled cell."
NOT_TRUSTED = "This needs the run's own code. Press y to see what it would run."


@dataclass(frozen=True, eq=False)
class Subject:
    """A network that has been read, ready to be shown."""

    controller: Controller
    anatomy: Anatomy
    elite: Elite | None  # None for a controller file

    @staticmethod
    def of(source: Elite | Controller, *, live: bool) -> "Subject":
        """For an elite, this reads its run."""
        controller = source if isinstance(source, Controller) else Controller.of_elite(source)
        anatomy = Anatomy(controller.network, controller.task, live=live)
        return Subject(controller, anatomy, source if isinstance(source, Elite) else None)

    @property
    def genome(self) -> int:
        return self.elite.id if self.elite else FILE

    @property
    def key(self) -> tuple[int, bool]:
        """Equal for two subjects that would be drawn alike."""
        return self.genome, self.anatomy.live

    def module_after(self, module: int | None) -> int | None:
        """Round all the modules, and then to none."""
        following = 0 if module is None else module + 1
        return following if following < len(self.anatomy.modules) else None


@dataclass(frozen=True)
class RunState:
    """All that a run's screen knows. A controller file has only a subject."""

    status: Status | None = None
    elites: Mapping[Cell, Elite] = field(default_factory=dict)
    chances: Mapping[int, ChanceLevel] = field(default_factory=dict)  # by genome, as far as they are known
    summaries: Mapping[int, str] = field(default_factory=dict)  # by genome, for a task that has its own terms
    selected: Elite | None = None
    subject: Subject | None = None  # the selected elite's network, which arrives a moment later
    marked: Sequence[Elite] = ()
    live: bool = True  # whether modules are made of the live links alone
    conditions: Mapping[str, Any] = field(default_factory=dict)  # the environment's arguments for a replay
    trusted: bool = True  # whether its task may be played

    @property
    def champion(self) -> Elite | None:
        return self.status.best if self.status else None

    def name_of(self, elite: Elite) -> str:
        """Such as `cell 3,4`, or `champion`."""
        place = "cell {},{}".format(*elite.cell) if elite.cell and elite.holds_cell else f"born in gen {elite.born:,}"
        return f"champion, {place}" if self.champion and self.champion.id == elite.id else place


class Pane(Themed, can_focus=True):
    """It is given each new state while it is in view, and changes that state only by the messages below."""

    HELP: ClassVar[str]
    TERMS: ClassVar[tuple[str, ...]]  # those of the glossary that it uses

    @dataclass
    class Selected(Message):
        elite: Elite | None
        inspect: bool = False  # whether to open it in the inspector

    @dataclass
    class MarkToggled(Message):
        elite: Elite

    @dataclass
    class ChancesWanted(Message):
        """These elites' z should be measured, in this order. It replaces the last such wish."""

        elites: Sequence[Elite]

    class DeadLinksToggled(Message):
        pass

    class ReplayWanted(Message):
        pass

    class ConditionsWanted(Message):
        pass

    class TrustWanted(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.state = RunState()

    def show(self, state: RunState) -> None:
        self.state = state
        self.restyle()

    async def arrive(self) -> None:
        """Called after the `show` that brings it into view. The next key waits for it."""

    def leave(self) -> None:
        """Called when it goes out of view."""

    def step_back(self) -> bool:
        """Whether Escape had something to undo here."""
        return False

    def focus_target(self) -> Themed:
        """What should take the keys."""
        return self

    def action_ask_for_trust(self) -> None:
        self.post_message(self.TrustWanted())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.state.trusted if action == "ask_for_trust" else True
