"""What the views of a network share."""

from dataclasses import dataclass

from rich.style import Style
from textual.message import Message

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.genomes.network import Link
from neatscope_tui.widgets.drawing import Drawing


class NetworkView(Drawing):
    """Shows an anatomy, or only the links of the `chosen` nodes. It scrolls to keep `node` in view."""

    @dataclass
    class Picked(Message):
        node: int

    anatomy: Anatomy | None = None
    chosen: frozenset[int] = frozenset()
    node: int | None = None
    _top = 0
    _seeking = False

    def show(self, anatomy: Anatomy | None, chosen: frozenset[int] = frozenset(), node: int | None = None) -> None:
        self._top = self._top if anatomy is self.anatomy else 0
        self.anatomy, self.chosen, self.node, self._seeking = anatomy, chosen, node, True
        self.redraw()

    def scroll_rows(self, rows: int) -> None:
        self._top += rows
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(2)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-2)

    def _window(self, rows: int, height: int, wanted: int | None) -> range:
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
    return module_label(anatomy.module_of[node]) if node in anatomy.module_of else "·"
