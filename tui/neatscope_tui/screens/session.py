"""What can be done to a run or a study from any screen that shows one."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.screen import Screen

from neatscope.errors import NeatscopeError, one_line
from neatscope.runs.database import is_guarded
from neatscope.runs.folder import session_name
from neatscope.runs.reader import Run
from neatscope.studies.study import Study
from neatscope_tui import sessions
from neatscope_tui.widgets.drawing import explorer_of

if TYPE_CHECKING:
    from neatscope_tui.app import Explorer

POLL_SECONDS = 1.0
UNFINISHED = ("running", "paused", "stopped", "crashed")
STATES_FOR = {
    "pause": ("running",),
    "resume": ("paused", "stopped", "crashed"),
    "stop": ("running", "paused"),
    "extend": UNFINISHED,
    "extend_finished": ("finished",),
    "verify": (*UNFINISHED, "finished", "read-only"),
}


class SessionScreen(Screen[None]):
    HELP: ClassVar[str] = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pause", "pause"),
        Binding("p", "resume", "resume"),
        Binding("x", "extend_finished", "extend", tooltip="extend it with more work"),
        Binding("s", "stop", "stop", tooltip="stop; it can be resumed"),
        Binding("x", "extend", "extend it with more work", show=False),
        Binding("v", "verify", "verify the map on unseen episodes", show=False),
    ]
    _polling = False
    _complaint = _state = ""

    @property
    def explorer(self) -> "Explorer":
        return explorer_of(self)

    def target(self) -> Path | None:
        """The session that keys act on."""
        raise NotImplementedError

    async def poll(self) -> None:
        """Reads what has changed, off the interface's thread, and shows it."""
        raise NotImplementedError

    def restyle(self) -> None:
        """The theme has changed."""
        raise NotImplementedError

    def help_text(self) -> str:
        return self.HELP

    async def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, self.poll_now)

    def on_screen_resume(self) -> None:
        self.poll_now()

    def poll_now(self) -> None:
        if self.is_active and not self._polling:
            self._polling = True
            self.run_worker(self._poll_safely(), group="poll")

    async def _poll_safely(self) -> None:
        try:
            await self.poll()
            self._complaint = ""
        except (NeatscopeError, OSError) as error:
            if one_line(error) != self._complaint:
                self._complaint = one_line(error)
                self.explorer.complain(error)
        finally:
            self._polling = False

    def _act(self, action: Callable[[Path, Run | Study], Awaitable[object]]) -> None:
        async def act(path: Path) -> None:
            await action(path, await asyncio.to_thread(sessions.open_session, path))
            self.poll_now()

        if path := self.target():
            self.explorer.attempt(act(path))

    def set_state(self, state: str) -> None:
        """The target's state, which decides the keys on offer."""
        if (path := self.target()) and is_guarded(path):
            state = "read-only"
        if state != self._state:
            self._state = state
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._state in STATES_FOR[action] if action in STATES_FOR else True

    def action_pause(self) -> None:
        self._act(lambda path, _: asyncio.to_thread(sessions.halt, path, "pause"))

    def action_resume(self) -> None:
        async def resume(path: Path, session: Run | Study) -> None:
            if await self.explorer.consents(session.user_code):
                await asyncio.to_thread(sessions.resume_detached, path, {})

        self._act(resume)

    def action_extend_finished(self) -> None:
        self.action_extend()

    def action_stop(self) -> None:
        self._act(lambda path, _: asyncio.to_thread(sessions.halt, path, "stop"))

    def action_extend(self) -> None:
        from neatscope_tui.dialogs.extend import ExtendDialog

        async def extend(path: Path, session: Run | Study) -> None:
            if await self.explorer.consents(session.user_code):
                await self.app.push_screen_wait(ExtendDialog(session))

        self._act(extend)

    def action_verify(self) -> None:
        from neatscope_tui import chores

        async def verify(path: Path, session: Run | Study) -> None:
            if not isinstance(session, Run):
                raise NeatscopeError("a study verifies each of its runs as it finishes")
            if await self.explorer.consents(session.user_code):
                outcome = await self.explorer.run_chore("verifying", partial(chores.verify_run, session))
                self.explorer.announce(outcome, title=f"Verified {session_name(path)}")

        self._act(verify)
