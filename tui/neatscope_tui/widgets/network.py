"""A network drawn from left to right, and as a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope.genomes.network import Link
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Drawing, Line, plain

LINKS_PER_NODE = 1.4  # More than this in one drawing is a thicket.
ROOM_PER_LINK = 55  # characters
MOST_LINKS = 120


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


class Diagram(NetworkView):
    """A sketch leaves the inputs' names out where they do not fit, and never scrolls."""

    def __init__(self, *, id: str, sketch: bool = False) -> None:
        super().__init__(id=id, classes="panel")
        self.border_title, self._sketch = "network", sketch
        self._labels: list[tuple[int, int, int, int]] = []  # row, first column, last column, node

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if (anatomy := self.anatomy) is None:
            self.caption(plain(""))
            return []
        wiring, tallest = anatomy.wiring, max(map(len, anatomy.columns))
        rows = height if self._sketch else max(height, tallest)
        named = rows >= len(wiring.inputs) and width >= 56
        left = max(len(anatomy.names[node]) for node in wiring.inputs) + 2 if named else 1
        right = width - 3 - max(len(anatomy.names[node]) for node in wiring.outputs)
        places = {
            node: (round(left + x * (right - left)), int(y * rows)) for node, (x, y) in anatomy.positions().items()
        }
        window = self._window(rows, height, None if self.node is None else places[self.node][1])
        places = {node: (column, row - window.start) for node, (column, row) in places.items()}

        links = sorted(filter(self._involved, anatomy.weights), key=lambda link: self._importance(anatomy, link))
        budget = min(max(min(int(LINKS_PER_NODE * len(places)), width * rows // ROOM_PER_LINK), 24), MOST_LINKS)
        drawn, canvas = links[-(budget if self.node is None else MOST_LINKS) :], Canvas(width, height)
        for link in drawn:
            style = self.palette.module(anatomy.module_of.get(link[0]) if link in anatomy.live_edges else None)
            canvas.path(_route(*(places[end] for end in link)), style, dashed=anatomy.weights[link] < 0)
        lit, roomy = {end for link in links for end in link}, (right - left) / (len(anatomy.columns) - 1) >= 7
        self._labels = []
        for node, (column, row) in places.items():
            mark, name = letter(anatomy, node) + "↺" * ((node, node) in anatomy.weights), anatomy.names[node]
            if node in wiring.inputs:
                words = f"{name} {mark}" if named else mark
                column -= len(words) - 1
            else:
                words = (
                    f"{mark} {name}"
                    if node in wiring.outputs
                    else f"{mark}:{name}"
                    if roomy or node == self.node
                    else mark
                )
            canvas.text(column, row, words, self._node_style(anatomy, node, lit=node in lit))
            self._labels.append((row, column, column + len(words), node))
        notes = [f"strongest {len(drawn)} of {len(links)} links"] * (len(drawn) < len(links))
        notes += ["dashed: negative"] * (width > 50) + ["↑↓ more"] * (rows > height)
        self.caption(plain(" · ".join(notes)))
        return canvas.lines()

    @staticmethod
    def _importance(anatomy: Anatomy, link: Link) -> tuple[bool, float]:
        return link in anatomy.live_edges, abs(anatomy.weights[link])

    def on_click(self, event: events.Click) -> None:
        if place := event.get_content_offset(self):
            for row, first, last, node in self._labels:
                if row == place.y and first - 1 <= place.x <= last:
                    self.post_message(self.Picked(node))


def _route(source: tuple[int, int], target: tuple[int, int]) -> "np.ndarray":
    """In dots. A link that points back arcs over, so that it cannot be taken for one that points forward."""
    start, end = (np.array([2 * column + 0.5, 4 * row + 1.5]) for column, row in (source, target))
    if target[0] > source[0]:
        return np.array([start + (2, 0), end - (2, 0)])  # noqa: RUF005 - these are vectors
    t = np.linspace(0, 1, 12)[:, None]
    return start + t * (end - start) + 4 * t * (1 - t) * ((6, 0) if target[0] == source[0] else (0, -8))  # type: ignore[no-any-return]


class Matrix(NetworkView):
    """Sources down the side and targets along the top, both sorted by module, so that modules are blocks."""

    HEAD = 3

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.border_title = "weights, from each row to each column"
        self._sources: Sequence[int] = ()
        self._targets: Sequence[int] = ()
        self._margin = self._cell = 1

    def draw(self, width: int, height: int) -> list[Line]:
        if (anatomy := self.anatomy) is None:
            return []
        wiring, senders = anatomy.wiring, {source for source, _ in anatomy.weights}
        sources = anatomy.by_module(wiring.inputs + wiring.hidden + tuple(n for n in wiring.outputs if n in senders))
        targets = anatomy.by_module(wiring.neurons)
        self._margin = max(len(anatomy.names[node]) for node in sources) + 4
        self._cell = cell = min(max((width - self._margin) // len(targets), 3), 9)
        across = max((width - self._margin) // cell, 1)
        # Where the columns do not fit, show those that the selection reaches.
        reached = [
            i for i, target in enumerate(targets) if target in self.chosen or (self.node, target) in anatomy.weights
        ]
        first = max(min(reached[0] if reached else 0, len(targets) - across), 0)
        rows = self._window(
            len(sources), max(height - self.HEAD, 1), sources.index(self.node) if self.node in sources else None
        )
        self._sources, self._targets = sources[rows.start : rows.stop], targets[first : first + across]

        heads = [_heading(anatomy, target, cell - 1) for target in self._targets]
        lines = [
            [Segment(" " * self._margin)]
            + [
                Segment(head[line].rjust(cell), self._node_style(anatomy, node))
                for head, node in zip(heads, self._targets, strict=True)
            ]
            for line in range(self.HEAD)
        ]
        for source in self._sources:
            label = f"{anatomy.names[source]} {letter(anatomy, source):2}".rjust(self._margin)
            lines.append(
                [
                    Segment(label, self._node_style(anatomy, source)),
                    *(self._entry(anatomy, (source, t)) for t in self._targets),
                ]
            )
        notes = [f"columns {first + 1}–{first + across} of {len(targets)}"] * (across < len(targets))
        self.caption(plain(" · ".join(notes + ["↑↓ more"] * (len(rows) < len(sources)))))
        return lines

    def _entry(self, anatomy: Anatomy, link: Link) -> Segment:
        if (weight := anatomy.weights.get(link)) is None:
            return Segment("·".rjust(self._cell), self.palette.faint)
        source, target = (anatomy.module_of.get(end) for end in link)
        style = self.palette.module(source) + Style(bold=True) if source == target else self.palette.muted
        text = f"{weight:+.{0 if self._cell < 5 or abs(weight) >= 9.95 else 1 if self._cell < 7 else 2}f}"
        text = text[0] if len(text) > self._cell or text[1:] == "0" else text
        return Segment(
            text.rjust(self._cell), style if link in anatomy.live_edges and self._involved(link) else self.palette.faint
        )

    def on_click(self, event: events.Click) -> None:
        if place := event.get_content_offset(self):
            in_head = place.y < self.HEAD
            nodes, index = (
                (self._targets, (place.x - self._margin) // self._cell)
                if in_head
                else (self._sources, place.y - self.HEAD)
            )
            if 0 <= index < len(nodes):
                self.post_message(self.Picked(nodes[index]))


def _heading(anatomy: Anatomy, node: int, width: int) -> tuple[str, str, str]:
    first, _, rest = anatomy.names[node].partition(" ")
    if not rest:
        first, rest = ("", first) if len(first) <= width else (first[0], first[1:])
    return letter(anatomy, node), first if len(first) <= width else first[0], rest[:width]
