"""A position along a run's history or an episode."""

from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.message import Message

from neatscope_tui.widgets.drawing import Drawing, Line


class Slider(Drawing):
    @dataclass
    class Dragged(Message):
        share: float

    _share = 1.0

    def show(self, share: float) -> None:
        self._share = share
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        knob, palette = round(self._share * (width - 1)), self.palette
        return [
            [
                Segment("━" * knob, palette.module(0)),
                Segment("●", palette.accent),
                Segment("─" * (width - 1 - knob), palette.faint),
            ]
        ]

    def _drag(self, event: events.MouseEvent) -> None:
        share = event.get_content_offset_capture(self).x / max(self.size.width - 1, 1)
        self.post_message(self.Dragged(min(max(share, 0.0), 1.0)))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._drag(event)
