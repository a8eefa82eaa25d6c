"""What can be done to a run or a study from any screen that shows one."""

import asyncio
import inspect
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from textual import events, on, work
from textual.binding import Binding, BindingType
from textual.screen import Screen

from neatscope import sessions
from neatscope.errors import NeatscopeError, one_line
from neatscope.runs.database import is_guarded
from neatscope.runs.reader import Run
from neatscope.studies.study import Study
from neatscope_tui import jobs
from neatscope_tui.background import Background
from neatscope_tui.dialogs.dialog import Dialog, Outcome, Page, Question
from neatscope_tui.messages import Failed, Open, StartJob
from neatscope_tui.widgets.banner import Banner
from neatscope_tui.widgets.key_bar import Key, KeyBar
from neatscope_tui.widgets.text import lines_of, plain
from neatscope_tui.widgets.themed import Themed

Session = Run | Study
Step = Callable[[Session], object]  # It may be a coroutine function.

POLL_SECONDS = 1.0
LEAST_SIZE = (70, 20)
READ_ONLY = "read-only"
UNFINISHED = ("running", "paused", "stopped", "crashed")
# The states in which each action is offered. None is, for a run whose task cannot be played here.
STATES_FOR = {
    "resume": ("paused", "stopped", "crashed"),
    "extend": UNFINISHED,
    "extend_finished": ("finished",),
    "verify": (*UNFINISHED, "finished", READ_ONLY),
    "again": (*UNFINISHED, "finished", READ_ONLY),
    "settings": (*UNFINISHED, "finished", READ_ONLY),
    "pause": ("running",),
    "stop": ("running", "paused"),
}
RUN_ACTIONS = ("verify", "again", "settings")  # which a study does not have


class SessionScreen(Screen[None], Themed):
    HELP: ClassVar[str] = ""
    TERMS: ClassVar[tuple[str, ...]] = ()
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pause", "pause"),
        Binding("p", "resume", "resume"),
        Binding("x", "extend_finished", "extend", tooltip="extend it with more work"),
        Binding("s", "stop", "stop", tooltip="stop; it can be resumed"),
        Binding("x", "extend", "extend it with more work", show=False),
        Binding("v", "verify", "verify the map on unseen episodes", show=False),
        Binding("i", "settings", "show its settings, and the command that repeats it", show=False),
        Binding("a", "again", "run it again, with changes", show=False),
    ]

    def __init__(self, banner: Banner, background: Background) -> None:
        super().__init__()
        self.banner, self.key_bar, self.background = banner, KeyBar(), background
        self._target: Session | None = None
        self._target_state = self._complaint = ""
        self._polling = False

    async def poll(self) -> None:
        """Reads what has changed, off the interface's thread, and shows it."""
        raise NotImplementedError

    def help(self) -> tuple[str, Sequence[str]]:
        """What the screen shows, and the terms that it uses."""
        return self.HELP, self.TERMS

    def aim_at(self, session: Session | None, state: str) -> None:
        """Sets the session that keys act on. Its state decides the keys on offer."""
        state = READ_ONLY if session and state != "unreadable" and is_guarded(session.path) else state
        if (session, state) != (self._target, self._target_state):
            self._target, self._target_state = session, state
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        target = self._target
        if action in RUN_ACTIONS and not isinstance(target, Run):
            return False
        if action not in STATES_FOR:
            return True
        if isinstance(target, Run) and not (target.task.can_play and (target.task.noisy or action != "verify")):
            return False
        return self._target_state in STATES_FOR[action]

    @on(events.Mount)
    def _start_watching(self) -> None:
        self.set_interval(POLL_SECONDS, self.poll_now)
        self.bindings_updated_signal.subscribe(self, self._show_keys)

    def _show_keys(self, screen: object) -> None:
        """Of several keys for one action, the first."""
        keys: dict[str, Key] = {}
        for _, binding, _, _ in self.active_bindings.values():
            if binding.show:
                keys.setdefault(
                    binding.action, Key(binding.key, self.app.get_key_display(binding), binding.description)
                )
        self.key_bar.show(sorted(keys.values(), key=lambda key: key.key != "enter"))

    @on(KeyBar.Clicked)
    def _press(self, message: KeyBar.Clicked) -> None:
        self.app.simulate_key(message.key)

    async def poll_first(self) -> None:
        """So that the first frame is not empty."""
        self._polling = True
        await self.briefly(self._poll_once())

    @on(events.Resize)
    def _check_size(self) -> None:
        too_small = self.size.width < LEAST_SIZE[0] or self.size.height < LEAST_SIZE[1]
        self.banner.warning = "enlarge the window to {} × {}".format(*LEAST_SIZE) if too_small else ""

    def on_screen_resume(self) -> None:
        self.changed()

    def changed(self) -> None:
        """The user may just have changed what is shown."""
        self.poll_now()

    def poll_now(self) -> None:
        """A screen stays live behind a dialog."""
        if self.is_current and not self._polling:
            self._polling = True
            self._poll_once()

    @work(group="poll")
    async def _poll_once(self) -> None:
        try:
            await self.poll()
            self._complaint = ""
        except (NeatscopeError, OSError) as error:
            self.lost_track()
            if one_line(error) != self._complaint:
                self._complaint = one_line(error)
                self.post_message(Failed(error))
        finally:
            self._polling = False

    def lost_track(self) -> None:
        """What the screen shows could not be read. It is tried again at the next poll."""
        self.aim_at(self._target, "unreadable")
        self.banner.show("unreadable", [])

    async def open_dialog(self, dialog: Dialog[Outcome], then: Callable[[Outcome], Any] | None = None) -> None:
        """Returns once it has the keys. `then` is given its outcome, unless it is cancelled."""

        async def finish(outcome: Outcome | None) -> None:
            if outcome is not None and then and inspect.isawaitable(result := then(outcome)):
                await result

        dialog.palette = self.palette
        self.app.clear_notifications()  # They would cover its buttons.
        await self.app.push_screen(dialog, finish)

    async def with_consent(self, step: Step, *, connecting: bool = False) -> None:
        """Takes the step, but first asks if the session's file names code that is new to this user.

        A step that is `connecting` also needs consent to the session's scheduler.
        """
        if (session := self._target) is None:
            return

        async def go_on(agreed: bool) -> None:
            if agreed:
                await asyncio.to_thread(session.trust, connecting=connecting)
            if inspect.isawaitable(result := step(session)):
                await result

        try:
            refused = session.untrusted(connecting=connecting)
        except (NeatscopeError, OSError) as error:
            self.post_message(Failed(error))
            return
        if not refused:
            await go_on(False)
            return
        lines = [f"To do this, {session.name} would:", *(f"  · {permission}" for permission in refused)]
        lines += ["", "That runs with all your rights. Allow it only if you trust whoever made the file."]
        await self.open_dialog(Question("Run this code?", lines, "Allow"), go_on)

    @work(exit_on_error=False)
    async def change(self, action: Callable[..., object], *arguments: object) -> None:
        """Calls the library off the interface's thread, and shows the result."""
        await asyncio.to_thread(action, *arguments)
        self.changed()

    def action_pause(self) -> None:
        if self._target:
            self.change(sessions.pause, self._target.path)

    def action_stop(self) -> None:
        if self._target:
            self.change(sessions.stop, self._target.path)

    async def action_resume(self) -> None:
        await self.with_consent(
            lambda session: self.change(sessions.resume_detached, session.path, {}), connecting=True
        )

    async def action_extend(self) -> None:
        from neatscope_tui.dialogs.extend import ExtendDialog  # The forms load pydantic.

        async def ask(session: Session) -> None:
            limits = session.settings if isinstance(session, Run) else session.members[0].limits
            await self.open_dialog(ExtendDialog(session.path, limits))

        await self.with_consent(ask, connecting=True)

    async def action_extend_finished(self) -> None:
        await self.action_extend()

    async def action_verify(self) -> None:
        if isinstance(run := self._target, Run):
            job = StartJob("verifying", partial(jobs.verify_run, run), f"Verified {run.name}")
            await self.with_consent(lambda _: self.post_message(job))

    async def run_again(self, starts: Mapping[str, Sequence[str]]) -> None:
        """Offers the target's settings for a new run, which may begin with one of `starts`."""
        from neatscope_tui.dialogs.new_run import LikeRunDialog

        async def ask(run: Run) -> None:
            try:
                form = LikeRunDialog(self.background.commands, run, starts)
            except (NeatscopeError, OSError) as error:
                self.post_message(Failed(error))
            else:
                await self.open_dialog(form, lambda path: self.post_message(Open(path)))

        if isinstance(target := self._target, Run):
            await self.with_consent(lambda _: ask(target))

    async def action_again(self) -> None:
        await self.run_again({})

    @work(exit_on_error=False)
    async def action_settings(self) -> None:
        from neatscope.runs.repeat import settings_toml

        if isinstance(run := self._target, Run):
            about = f"{run.path.absolute()}" + (f"\n{run.note}" if run.note else "")
            text = await asyncio.to_thread(settings_toml, run)
            command = plain(f"neatscope run --like {shlex.quote(str(run.path))}", self.palette.accent)
            paragraphs = [lines_of(about), command, lines_of(text)]
            await self.open_dialog(Page(f"Settings of {run.name}", paragraphs))
