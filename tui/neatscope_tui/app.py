"""The explorer: it opens screens, and answers the messages that they send up."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import SystemCommand
from textual.binding import ActiveBinding, Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen

from neatscope import sessions
from neatscope.analysis.controller import Controller
from neatscope.errors import NeatscopeError, one_line
from neatscope.reading import printable
from neatscope.runs.folder import example_sessions, own_sessions
from neatscope.runs.reader import Run
from neatscope_tui import messages, palette, terminal_faults
from neatscope_tui.background import Background
from neatscope_tui.dialogs.help import HelpDialog
from neatscope_tui.key_order import OrderedKeysApp
from neatscope_tui.panes.pane import ROOMY, WIDE
from neatscope_tui.screens.run import RunScreen
from neatscope_tui.screens.runs import RunsScreen
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.themed import Themed

EXAMPLE_WORDS = (
    "Each cell holds an evolved walker. Enter shows how this one works, 4 how it walks, and ? what the words mean. "
    "Esc leads to runs of your own."
)
NOTICE_SECONDS = 8
ERROR_SECONDS = 12


class Explorer(OrderedKeysApp):
    TITLE = "neatscope"
    CSS_PATH = "styles.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (ROOMY, "-roomy"), (WIDE, "-wide")]  # noqa: RUF012 - Textual's own type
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
        if few_colours is None:
            few_colours = self.no_color or self.console.color_system not in ("truecolor", "256")
        self._theme_prefix = "ansi-" if few_colours else ""
        self._background = Background()
        self._activity = ""
        self.fault: Exception | None = None
        self.animation_level = "none"
        for theme in (palette.DARK, palette.LIGHT):
            self.register_theme(theme)
        self.theme = f"{self._theme_prefix}dark"

    @property
    def _palette(self) -> palette.Palette:
        theme = self.current_theme
        return palette.make_palette(dark=theme.dark, ansi=theme.ansi, ascii_only=self._ascii_only)

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"frame": "ansi_default"}

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([self._ascii_filter] if self._ascii_only else [])]

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    async def on_mount(self) -> None:
        if isinstance(self._subject, Controller):
            await self._push(RunScreen(self._subject, self._background))
        elif self._subject:
            await self._open(messages.Open(self._subject))
        elif (examples := example_sessions()) and not own_sessions():
            await self._open(messages.Open(examples[0]))
            self._announce(messages.Notice(EXAMPLE_WORDS, "An example run"))
        if len(self.screen_stack) == 1:
            await self._push(RunsScreen(self._background))

    def on_unmount(self) -> None:
        self._background.close()

    def _dressed(self, screen: SessionScreen) -> SessionScreen:
        screen.palette, screen.banner.activity = self._palette, self._activity
        return screen

    async def _push(self, screen: SessionScreen) -> None:
        await self.push_screen(self._dressed(screen))

    @on(messages.Open)
    async def _open(self, message: messages.Open) -> None:
        try:
            session = await asyncio.to_thread(sessions.open_session, message.path)
        except (NeatscopeError, OSError) as error:
            self._complain(messages.Failed(error))
            return
        if isinstance(session, Run):
            await self._push(RunScreen(session, self._background))
        else:
            from neatscope_tui.screens.study import StudyScreen  # Its statistics are slow to import.

            await self._push(StudyScreen(session, self._background))

    @on(messages.OpenComparison)
    async def _open_comparison(self, message: messages.OpenComparison) -> None:
        from neatscope_tui.screens.study import StudyScreen

        await self._push(StudyScreen(message.paths, self._background))

    @on(messages.Back)
    async def _go_back(self) -> None:
        """Behind every screen lies the list of runs, even if the explorer was opened straight onto one."""
        if len(self.screen_stack) > 2:
            await self.pop_screen()
        else:
            await self.switch_screen(self._dressed(RunsScreen(self._background)))

    @on(messages.Notice)
    def _announce(self, message: messages.Notice) -> None:
        self.notify(printable(message.words), title=printable(message.title), timeout=NOTICE_SECONDS, markup=False)

    @on(messages.Failed)
    def _complain(self, message: messages.Failed) -> None:
        """Any other error is a fault of the explorer's own."""
        if not isinstance(message.error, NeatscopeError | OSError):
            raise message.error
        self.notify(printable(one_line(message.error)), severity="error", timeout=ERROR_SECONDS, markup=False)

    @on(messages.StartJob)
    def _start_job(self, message: messages.StartJob) -> None:
        self._do_job(message)

    @work
    async def _do_job(self, job: messages.StartJob) -> None:
        self._show_activity(f"{job.activity}…")
        try:
            outcome = await self._background.commands.run_with_progress(job.job, self._show_activity)
            self._announce(messages.Notice(outcome, job.title))
        except (NeatscopeError, OSError) as error:
            self._complain(messages.Failed(error))
        finally:
            self._show_activity("")

    def _show_activity(self, words: str) -> None:
        self._activity = words
        for screen in self.screen_stack:
            if isinstance(screen, SessionScreen):
                screen.banner.activity = words

    def _actions(self, screen: Screen[object]) -> dict[str, list[ActiveBinding]]:
        """The keys of a screen by what they do, leaving out those of Textual's own classes."""
        actions: dict[str, list[ActiveBinding]] = {}
        for active in screen.active_bindings.values():
            binding = active.binding
            if not binding.system and (binding.action, binding.description) in _own_bindings(type(active.node)):
                actions.setdefault(binding.tooltip or binding.description, []).append(active)
        return actions

    def _key_name(self, active: ActiveBinding) -> str:
        return self.get_key_display(Binding(active.binding.key, ""))

    async def action_help(self) -> None:
        if isinstance(screen := self.screen, SessionScreen):
            actions = self._actions(self.screen).items()
            keys = [(" ".join(map(self._key_name, bound)), effect) for effect, bound in actions]
            await screen.open_dialog(HelpDialog(*screen.help(), keys))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for effect, (active, *_) in self._actions(screen).items():
            action = partial(self.run_action, active.binding.action, active.node)
            yield SystemCommand(effect[:1].upper() + effect[1:], f"key: {self._key_name(active)}", action)

    def action_switch_theme(self) -> None:
        self.theme = self._theme_prefix + ("light" if self.current_theme.dark else "dark")
        for screen in self.screen_stack:
            if isinstance(screen, Themed):
                screen.palette = self._palette

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback. `run_explorer` raises the error again, for the one-line message."""
        self.fault = getattr(error, "error", error)
        if self.is_headless or os.environ.get("NEATSCOPE_TRACEBACK"):
            super()._handle_exception(error)
        else:
            self.exit(return_code=1)


def _own_bindings(kind: type) -> set[tuple[str, str]]:
    """The action and description of each that the explorer declares."""
    ours = (base for base in kind.__mro__ if base.__module__.startswith(__package__))
    return {(binding.action, binding.description) for base in ours for binding in vars(base).get("BINDINGS", ())}


def run_explorer(subject: Path | Controller | None, *, ascii_only: bool) -> int:
    terminal_faults.exit_with_terminal()
    terminal_faults.tolerate_stray_bytes()
    explorer = Explorer(subject, ascii_only=ascii_only)
    explorer.run()
    if explorer.fault:
        raise explorer.fault
    return explorer.return_code or 0
