"""A network's weights, in rows and columns."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events

from neatscope.analysis.anatomy import Anatomy
from neatscope.genomes.network import Link
from neatscope_tui.widgets.drawing import Line, plain
from neatscope_tui.widgets.network import NetworkView, letter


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
