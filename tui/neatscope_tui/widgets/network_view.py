"""What the views of a network's neurons share."""

from collections.abc import Mapping
from dataclasses import dataclass

from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.genomes.network import Link
from neatscope_tui.widgets.drawing import Drawing

SCROLL_ROWS = 2


class NetworkView(Drawing):
    """Shows a network, or picks out the links of the `chosen` nodes. It scrolls to keep `node` in view."""

    @dataclass
    class Picked(Message):
        node: int

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.anatomy: Anatomy | None = None
        self.weights: Mapping[Link, float] = {}
        self.chosen: frozenset[int] = frozenset()
        self.node: int | None = None
        self._labels: list[tuple[Region, int]] = []  # where `draw` put each node
        self._top = 0
        self._seeking = False

    def show(
        self,
        anatomy: Anatomy,
        weights: Mapping[Link, float],
        chosen: frozenset[int] = frozenset(),
        node: int | None = None,
    ) -> None:
        """`weights` are the numbers to show, which need not be the network's own."""
        self._top = self._top if anatomy is self.anatomy else 0
        self._seeking = self._seeking or node != self.node
        self.anatomy, self.weights, self.chosen, self.node = anatomy, weights, chosen, node
        self.redraw()

    def scroll_rows(self, rows: int) -> None:
        self._top += rows
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(SCROLL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-SCROLL_ROWS)

    def on_click(self, event: events.Click) -> None:
        if place := event.get_content_offset(self):
            for region, node in self._labels:
                if region.contains_point(place):
                    self.post_message(self.Picked(node))

    def _window(self, rows: int, height: int, wanted: int | None) -> range:
        """The rows in view."""
        if wanted is not None and self._seeking:
            self._top = min(max(self._top, wanted - height + 1), wanted)
        self._top, self._seeking = max(min(self._top, rows - height), 0), False
        return range(self._top, min(self._top + height, rows))

    def _involved(self, link: Link) -> bool:
        return not self.chosen or link[0] in self.chosen or link[1] in self.chosen

    def _node_style(self, anatomy: Anatomy, node: int, *, lit: bool = True) -> Style:
        alive = lit and node in anatomy.live_nodes
        style = self.palette.module(anatomy.module_of.get(node)) if alive else self.palette.faint
        return style + Style(reverse=True, bold=True) if node == self.node else style


def letter(anatomy: Anatomy, node: int) -> str:
    """Its module's. A network that is all one module needs none."""
    if len(anatomy.modules) < 2:
        return ""
    return module_label(anatomy.module_of[node]) if node in anatomy.module_of else "·"
