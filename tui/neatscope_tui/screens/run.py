"""One run, or one controller file, with a tab for each pane."""

import asyncio
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Footer

from neatscope.exports.controller import Controller
from neatscope.runs.reader import Run
from neatscope.runs.records import Status
from neatscope_tui import wording
from neatscope_tui.panes.pane import Pane, Selection
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner

MONITOR, MAP, INSPECT, REPLAY = 1, 2, 3, 4
TABS = {MONITOR: "Monitor", MAP: "Map", INSPECT: "Inspect", REPLAY: "Replay"}


class RunScreen(SessionScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"show_tab({number})", f"the {name} tab", show=False) for number, name in TABS.items()),
        Binding("e", "export", "export", tooltip="export this elite, the marked ones, or all"),
        Binding("escape", "back", "go back", show=False),
    ]
    AUTO_FOCUS = ""

    def __init__(self, subject: Run | Controller) -> None:
        super().__init__()
        self._run = subject if isinstance(subject, Run) else None
        self._selection = Selection(subject)
        self._banner, self._holder = Banner(subject.name), Container()
        self._banner.tabs = {number: name for number, name in TABS.items() if self._run or number >= INSPECT}
        self._panes: dict[int, Pane] = {}
        self._home = MAP if self._run else INSPECT  # where Escape leads from the deeper tabs
        self._changed = 0

    def compose(self) -> ComposeResult:
        yield self._banner
        yield self._holder
        yield Footer(compact=True, show_command_palette=False)

    async def on_mount(self) -> None:
        if self._run:
            self._take(self._run.status())
            self._home = MONITOR if self._run.algorithm == "neat" else MAP
        await self.action_show_tab(self._home)

    @property
    def _pane(self) -> Pane | None:
        return self._panes.get(self._banner.current)

    def target(self) -> Path | None:
        return self._run.path if self._run else None

    def help_text(self) -> str:
        return self._pane.HELP if self._pane else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_tab":
            return parameters[0] in self._banner.tabs
        return super().check_action(action, parameters)

    async def poll(self) -> None:
        if run := self._run:
            changed, status = await asyncio.to_thread(lambda: (run.path.stat().st_mtime_ns, run.status()))
            if (changed, status) != (self._changed, self._selection.status):
                self._changed = changed
                self._take(status)
                self.restyle()
            self._describe(status)

    def _take(self, status: Status) -> None:
        if status.best and not (self._selection.status and self._selection.status.best):
            self._selection.elite = status.best
        self._selection.status = status
        self._describe(status)

    def _describe(self, status: Status) -> None:
        assert self._run
        self.set_state(status.state)
        details = [wording.generation(self._run, status)]
        if status.state == "running" and status.seconds_left is not None and not status.phase:
            details += [
                f"{wording.duration(status.seconds_left)} left",
                f"{wording.count(status.steps_per_second)} steps/s",
            ]
        self._banner.show("compiling" if status.phase == "compiling" else status.state, details)

    def restyle(self) -> None:
        if self._pane:
            self._pane.sync()

    def _make_pane(self, number: int) -> Pane:
        """Each is imported on first use, for a quick first frame."""
        name = TABS[number]
        kind = getattr(import_module(f"neatscope_tui.panes.{name.lower()}"), f"{name}Pane")
        pane: Pane = kind(self._selection)
        return pane

    async def action_show_tab(self, number: int) -> None:
        if self._pane:
            self._pane.display = False
            self._pane.leave()
        if number not in self._panes:
            self._panes[number] = self._make_pane(number)
            await self._holder.mount(self._panes[number])
        self._home = number if number < INSPECT else self._home
        self._banner.current, pane = number, self._panes[number]
        self._banner.redraw()
        pane.display = True
        pane.sync()
        pane.take_focus()

    async def action_inspect(self) -> None:
        if self._selection.key is not None:
            await self.action_show_tab(INSPECT)

    async def action_back(self) -> None:
        if self._pane and self._pane.step_back():
            return
        if self._banner.current != self._home:
            await self.action_show_tab(self._home)
        else:
            self.explorer.go_back()

    def action_export(self) -> None:
        from neatscope_tui.dialogs.export import ExportDialog

        if self._selection.file or (self._selection.status and self._selection.status.best):
            self.app.push_screen(ExportDialog(self._run, self._selection))
        else:
            self.explorer.announce("There is nothing to export until the first generation is in.")
