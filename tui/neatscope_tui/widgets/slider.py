"""A position along a run's history or an episode."""

from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.reactive import var

from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import Line


class Slider(Drawing):
    share = var(1.0, init=False)

    @dataclass
    class Dragged(Message):
        share: float

    def watch_share(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        knob = round(self.share * (width - 1))
        behind = Segment("━" * knob, self.palette.module(0))
        ahead = Segment("─" * (width - 1 - knob), self.palette.faint)
        return [[behind, Segment("●", self.palette.accent), ahead]]

    def _drag(self, event: events.MouseEvent) -> None:
        share = event.get_content_offset_capture(self).x / max(self.size.width - 1, 1)
        self.post_message(self.Dragged(min(max(share, 0.0), 1.0)))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._drag(event)
