"""A network drawn from left to right."""

from collections.abc import Sequence

import numpy as np
from textual.geometry import Region

from neatscope.analysis.anatomy import Anatomy
from neatscope.genomes.network import Floats
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.network_view import NetworkView, letter
from neatscope_tui.widgets.text import Line, join, plain

ROOM_PER_LINK = 70  # characters; more links than that allows are a thicket
FEWEST_LINKS = 16
MOST_LINKS = 60
ROOM_FOR_NAMES = 7  # columns between two layers, from which hidden neurons are named

Place = tuple[int, int]  # column and row


class Diagram(NetworkView):
    """It draws the strongest links that there is room for, or all those of a selected neuron."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.retitle("network")

    def draw(self, width: int, height: int) -> Sequence[Line]:
        self._labels = []
        if (anatomy := self.anatomy) is None:
            return []
        wiring, rows = anatomy.wiring, max(height, *map(len, anatomy.columns))
        left = min(max(len(anatomy.names[node]) for node in wiring.inputs) + 2, width // 3)
        right = width - 3 - min(max(len(anatomy.names[node]) for node in wiring.outputs), width // 3)
        tall = {node for column in anatomy.columns if len(column) > height for node in column}  # Only these scroll.
        positions = anatomy.positions()
        window = self._window(rows, height, int(positions[self.node][1] * rows) if self.node in tall else None)
        places = {
            node: (round(left + x * (right - left)), int(y * rows) - window.start if node in tall else int(y * height))
            for node, (x, y) in positions.items()
        }

        links = sorted(
            filter(self._involved, anatomy.weights),
            key=lambda link: (link in anatomy.live_edges, abs(self.weights.get(link, 0.0))),
        )
        budget = min(max(width * height // ROOM_PER_LINK, FEWEST_LINKS), MOST_LINKS)
        in_view = [link for link in links if self.node is not None or all(0 <= places[end][1] < height for end in link)]
        drawn, canvas = in_view[-(budget if self.node is None else MOST_LINKS) :], Canvas(width, height)
        for link in drawn:
            style = self.palette.positive if anatomy.weights[link] > 0 else self.palette.negative
            route = _route(places[link[0]], places[link[1]])
            canvas.path(route, style if link in anatomy.live_edges else self.palette.faint)
        named = (right - left) / (len(anatomy.columns) - 1) >= ROOM_FOR_NAMES
        lit = {end for link in links for end in link}
        for node, place in places.items():
            self._draw_node(canvas, anatomy, node, place, named=named, lit=node in lit)

        notes = [plain("━ positive", self.palette.positive), plain("━ negative", self.palette.negative)]
        if len(drawn) < len(links):
            notes.append(plain(f"{len(drawn)} strong ones of {len(links):,} links"))
        if rows > height:
            notes.append(plain("↑↓ more"))
        self.caption(join(notes, " · "))
        return canvas.lines()

    def _draw_node(self, canvas: Canvas, anatomy: Anatomy, node: int, place: Place, *, named: bool, lit: bool) -> None:
        (column, row), name = place, anatomy.names[node]
        mark = (letter(anatomy, node) or "●") + ("↺" if (node, node) in anatomy.weights else "")
        if node in anatomy.wiring.inputs:
            words = f"{name} {mark}"
            column -= len(words) - 1
        elif named or node in anatomy.wiring.outputs or node == self.node:
            words = f"{mark} {name}"
        else:
            words = mark
        canvas.text(column, row, words, self._node_style(anatomy, node, lit=lit))
        self._labels.append((Region(column - 1, row, len(words) + 2, 1), node))


def _route(source: Place, target: Place) -> Floats:
    """In dots. A link that points back arcs over, so that it cannot be taken for one that points forward."""
    start, end = (np.array([2 * column + 0.5, 4 * row + 1.5]) for column, row in (source, target))
    if target[0] > source[0]:
        return np.array([[start[0] + 2, start[1]], [end[0] - 2, end[1]]])
    along = np.linspace(0, 1, 12)[:, None]
    bulge = np.array([6, 0] if target[0] == source[0] else [0, -8])
    route: Floats = start + along * (end - start) + 4 * along * (1 - along) * bulge
    return route
