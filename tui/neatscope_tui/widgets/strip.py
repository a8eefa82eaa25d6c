"""The names of a pane's views, with the open one marked."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.reactive import var

from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import Line


class ViewStrip(Drawing):
    names: var[Sequence[str]] = var((), init=False)
    current = var("", init=False)

    @dataclass
    class Picked(Message):
        name: str

    def watch_names(self) -> None:
        self.redraw()

    def watch_current(self) -> None:
        self.redraw()

    def following(self, step: int) -> str:
        return self.names[(self.names.index(self.current) + step) % len(self.names)]

    def draw(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        names = [
            Segment(f"[{name}]", palette.accent) if name == self.current else Segment(f" {name} ", palette.muted)
            for name in self.names
        ]
        return [[*names, Segment("  tab", palette.accent), Segment(" next view", palette.muted)]]

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for name in self.names:
            edge += len(name) + 2
            if event.x < edge:
                self.post_message(self.Picked(name))
                return
