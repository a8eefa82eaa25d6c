"""What every screen and widget of the explorer shares."""

import asyncio
import time
from typing import Any

from textual import events, on
from textual.reactive import var
from textual.widget import Widget
from textual.worker import Worker, WorkerState

from neatscope_tui.messages import Failed
from neatscope_tui.palette import Palette, make_palette

BRIEF_SECONDS = 1.0
LOOK_SECONDS = 0.002  # between two looks at a worker


class Themed(Widget):
    """Hands its palette down to the widgets inside it, and the failures of its workers up.

    Start workers with `exit_on_error=False`, so that a run that is deleted or held never ends the explorer.
    """

    palette: var[Palette] = var(make_palette(dark=True, ansi=True, ascii_only=False), init=False)

    def watch_palette(self) -> None:
        self._hand_down()
        if self.is_mounted:
            self.restyle()

    @on(events.Mount)
    def _hand_down(self) -> None:
        for part in self.query(Themed):
            part.palette = self.palette

    def restyle(self) -> None:
        """Shows everything again, in the colours of a new palette."""

    @staticmethod
    async def briefly(worker: Worker[Any]) -> None:
        """Lets a short read finish before the next key acts, but does not wait for a file that is being held."""
        deadline = time.monotonic() + BRIEF_SECONDS
        while not worker.is_finished and time.monotonic() < deadline:
            await asyncio.sleep(LOOK_SECONDS)

    @on(Worker.StateChanged)
    def _report_failure(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR and event.worker.error:
            self.post_message(Failed(event.worker.error))
