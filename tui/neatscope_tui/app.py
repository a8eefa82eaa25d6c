"""The explorer."""

import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.app import App, SystemCommand
from textual.binding import ActiveBinding, Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from neatscope.errors import NeatscopeError, one_line
from neatscope.exports.controller import Controller
from neatscope.reading import printable
from neatscope.runs.folder import example_sessions, own_sessions
from neatscope.runs.reader import Run
from neatscope_tui import palette, sessions, terminal_faults
from neatscope_tui.assistant import Assistant
from neatscope_tui.screens.run import RunScreen
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner

Result = TypeVar("Result")
EXAMPLE_WORDS = "Press 4 to watch this elite, or Esc to start a run of your own."


class Explorer(App[None]):
    TITLE = "neatscope"
    CSS_PATH = "styles.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-roomy"), (150, "-wide")]  # noqa: RUF012 - Textual's own type
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "help"),
        Binding("q", "quit", "quit", tooltip="quit; runs go on"),
        Binding("t", "switch_theme", "switch between the dark and light themes", show=False),
        Binding("ctrl+p", "command_palette", "search all commands", show=False),
        Binding("ctrl+c", "quit", "quit; runs go on", show=False, system=True),
    ]

    def __init__(
        self, subject: Path | Controller | None = None, *, ascii_only: bool = False, few_colours: bool | None = None
    ) -> None:
        # Without `ansi_color`, Textual answers NO_COLOR with greys, and paints the terminal's own background over.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._subject, self._ascii_only = subject, ascii_only
        self._ascii_filter = terminal_faults.AsciiFilter()
        self._few_colours = (
            self.no_color or self.console.color_system not in ("truecolor", "256")
            if few_colours is None
            else few_colours
        )
        self._trusted = {subject.task.env_id} if isinstance(subject, Controller) else set()  # The user typed that one.
        self.analyst, self.recorder, self._labourer = Assistant(), Assistant(), Assistant()
        self.activity = ""
        self.fault: Exception | None = None
        self.export_format = "json"  # the last one used
        self.animation_level = "none"
        for theme in (palette.DARK, palette.LIGHT):
            self.register_theme(theme)
        self.theme = "ansi-dark" if self._few_colours else "dark"

    @property
    def palette(self) -> palette.Palette:
        return palette.make_palette(
            dark=self.current_theme.dark, ansi=self.current_theme.ansi, ascii_only=self._ascii_only
        )

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"frame": "ansi_default"}

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *[self._ascii_filter] * self._ascii_only]

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def on_mount(self) -> None:
        if self._subject:
            self.open(self._subject)
        elif (examples := example_sessions()) and not own_sessions():
            self.open(examples[0])
            self.announce(EXAMPLE_WORDS, title="An example run")
        if len(self.screen_stack) == 1:
            self.go_back()

    def on_unmount(self) -> None:
        for assistant in (self.analyst, self.recorder, self._labourer):
            assistant.close()

    def open(self, subject: Path | Controller) -> None:
        try:
            session = subject if isinstance(subject, Controller) else sessions.open_session(subject)
        except (NeatscopeError, OSError) as error:
            self.complain(error)
            return
        if isinstance(session, Run | Controller):
            self.push_screen(RunScreen(session))
        else:
            from neatscope_tui.screens.study import StudyScreen

            self.push_screen(StudyScreen(session))

    def go_back(self) -> None:
        """Behind every screen lies the list of runs, even if the explorer was opened straight onto one."""
        from neatscope_tui.screens.runs import RunsScreen

        if len(self.screen_stack) > 2:
            self.pop_screen()
        elif len(self.screen_stack) == 2:
            self.switch_screen(RunsScreen())
        else:
            self.push_screen(RunsScreen())

    def announce(self, words: str, *, title: str = "") -> None:
        self.notify(printable(words), title=printable(title), timeout=7, markup=False)

    def complain(self, error: BaseException) -> None:
        self.notify(printable(one_line(error)), severity="error", timeout=12, markup=False)

    def attempt(self, work: Awaitable[object]) -> None:
        """Goes on whichever screen is open. A failure becomes a message."""

        async def guarded() -> None:
            try:
                await work
            except (NeatscopeError, OSError) as error:
                self.complain(error)

        self.run_worker(guarded())

    async def run_chore(self, words: str, work: Callable[[], Result]) -> Result:
        """Its progress shows in the top line."""

        def show(activity: str) -> None:
            self.activity = activity
            for screen in self.screen_stack:
                for banner in screen.query(Banner):
                    banner.redraw()

        show(f"{words}…")
        try:
            return await self._labourer.call(work, show)
        finally:
            show("")

    def trust(self, names: Iterable[str]) -> None:
        self._trusted.update(names)

    def trusts(self, names: Iterable[str]) -> bool:
        """Only a name with a colon imports anything."""
        return all(":" not in name or name in self._trusted for name in names)

    async def consents(self, names: Sequence[str]) -> bool:
        """Asks before running code that a file names."""
        from neatscope_tui.dialogs.dialog import Question

        listed = ", ".join(dict.fromkeys(names))
        words = f"This imports and runs {listed}, which the file names. Allow it only if you trust that code."
        if not self.trusts(names) and await Question("Run this code?", words, "Run it").ask(self):
            self.trust(names)
        return self.trusts(names)

    def with_consent(self, names: Sequence[str], action: Callable[[], object]) -> None:
        async def ask() -> None:
            if await self.consents(names):
                action()

        self.attempt(ask())

    def _actions(self, screen: Screen[object]) -> dict[str, list[ActiveBinding]]:
        """What the keys of a screen do, leaving out Textual's own."""
        actions: dict[str, list[ActiveBinding]] = {}
        for active in screen.active_bindings.values():
            effect = active.binding.tooltip or active.binding.description
            if effect[:1].islower() and not active.binding.system and active.binding.key != "ctrl+q":
                actions.setdefault(effect, []).append(active)
        return actions

    def action_help(self) -> None:
        from neatscope_tui.dialogs.help import HelpDialog

        if isinstance(screen := self.screen, SessionScreen):
            keys = [
                (" ".join(self.get_key_display(Binding(active.binding.key, "")) for active in bound), effect)
                for effect, bound in self._actions(self.screen).items()
            ]
            self.push_screen(HelpDialog(screen.help_text(), keys))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for effect, (active, *_) in self._actions(screen).items():
            key = self.get_key_display(Binding(active.binding.key, ""))
            yield SystemCommand(
                effect.capitalize(), f"key: {key}", partial(self.run_action, active.binding.action, active.node)
            )

    def action_switch_theme(self) -> None:
        self.theme = "ansi-" * self._few_colours + ("light" if self.current_theme.dark else "dark")
        for screen in self.screen_stack:
            if isinstance(screen, SessionScreen):
                screen.restyle()

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback. `run_explorer` raises the error again, for the one-line message."""
        self.fault = getattr(error, "error", error)
        if self.is_headless or os.environ.get("NEATSCOPE_TRACEBACK"):
            super()._handle_exception(error)
        else:
            self.exit(return_code=1)


def run_explorer(subject: Path | Controller | None, *, ascii_only: bool) -> int:
    terminal_faults.exit_with_terminal()
    terminal_faults.tolerate_stray_bytes()
    explorer = Explorer(subject, ascii_only=ascii_only)
    explorer.run()
    if explorer.fault:
        raise explorer.fault
    return explorer.return_code or 0
