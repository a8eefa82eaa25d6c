"""A network drawn from left to right."""

from collections.abc import Sequence

import numpy as np
from textual import events

from neatscope.analysis.anatomy import Anatomy
from neatscope.genomes.network import Link
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Line, plain
from neatscope_tui.widgets.network import NetworkView, letter

LINKS_PER_NODE = 1.4  # More than this in one drawing is a thicket.
ROOM_PER_LINK = 55  # characters
MOST_LINKS = 120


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
        lit = {end for link in links for end in link}
        roomy = (right - left) / (len(anatomy.columns) - 1) >= 7
        self._labels = []
        for node, (column, row) in places.items():
            mark = letter(anatomy, node) + "↺" * ((node, node) in anatomy.weights)
            name = anatomy.names[node]
            if node in wiring.inputs:
                words = f"{name} {mark}" if named else mark
                column -= len(words) - 1
            elif node in wiring.outputs:
                words = f"{mark} {name}"
            else:
                words = f"{mark}:{name}" if roomy or node == self.node else mark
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
