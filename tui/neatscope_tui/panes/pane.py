"""What the panes of one screen share."""

from dataclasses import dataclass, field
from typing import ClassVar

from textual.widget import Widget

from neatscope.exports.controller import Controller
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite, Status
from neatscope.search.grid import Cell
from neatscope_tui.palette import Palette
from neatscope_tui.widgets.drawing import explorer_of


@dataclass
class Selection:
    """A run's latest status, and the network that Inspect, Replay and Export are about."""

    subject: Run | Controller  # a run, or a controller file
    status: Status | None = None
    elite: Elite | None = None
    marked: set[Cell] = field(default_factory=set)
    live_modules: bool = False  # the modules of the live connections, not the paper's

    @property
    def file(self) -> Controller | None:
        return self.subject if isinstance(self.subject, Controller) else None

    @property
    def run(self) -> Run:
        """For the panes that only a run has."""
        assert isinstance(self.subject, Run)
        return self.subject

    @property
    def key(self) -> int | None:
        return -1 if self.file else self.elite.id if self.elite else None

    def controller(self) -> Controller | None:
        return self.file or (Controller.of_elite(self.elite) if self.elite else None)


class Pane(Widget, can_focus=True):
    HELP: ClassVar[str]

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.selection = selection

    @property
    def palette(self) -> Palette:
        return explorer_of(self).palette

    def sync(self) -> None:
        """Called when the pane comes into view, and when the run or the theme changes while it is there."""
        raise NotImplementedError

    def leave(self) -> None:
        """Called when it goes out of view."""

    def step_back(self) -> bool:
        """Whether Escape had something to undo here."""
        return False

    def take_focus(self) -> None:
        """At once, so that keys that were typed ahead on a slow link reach this pane."""
        self.screen.set_focus(self)

    async def action_open(self) -> None:
        await self.run_action("screen.inspect")
