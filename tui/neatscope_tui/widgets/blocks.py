"""A network's modules as blocks: what each senses and drives, and the links that pass between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.geometry import Region
from textual.message import Message

from neatscope.analysis.anatomy import Anatomy, module_label
from neatscope_tui import wording
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import BOLD, Line, listed

USUAL_BAND = 6  # lines for one module, unless its names need more
WIDEST_BLOCK = 14
NARROWEST_BLOCK = 3
ARROW = 3  # columns beside a list of names
WIDTH_FOR_ONE_LINE = 110  # From here, a module's outputs are not stacked.
WIDTH_FOR_SENSES = 60  # A narrower diagram only counts them, inside the blocks.


class Layout(NamedTuple):
    shown: range  # the modules that have room
    top: int  # the first line of the first band
    band: int  # lines for each module
    left: int  # the column at which the blocks begin
    pitch: int  # columns from one block to the next
    right: int  # the column at which they end

    def block(self, module: int) -> Region:
        place = module - self.shown.start
        gap = 2 if self.pitch > NARROWEST_BLOCK + 1 else 0
        return Region(
            self.left + place * self.pitch, self.top + place * self.band, self.pitch - gap, max(self.band - 1, 1)
        )


class Blocks(Drawing):
    """The blocks lie on a diagonal. Links leave a block sideways, and turn at their count to enter another."""

    @dataclass
    class Picked(Message):
        module: int

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.retitle("modules")
        self.notice = ""  # in place of a network
        self._anatomy: Anatomy | None = None
        self._chosen: int | None = None
        self._lights: Sequence[float] | None = None
        self._layout: Layout | None = None

    def show(self, anatomy: Anatomy | None, chosen: int | None = None, lights: Sequence[float] | None = None) -> None:
        """`lights` gives each block's brightness, from 0 to 1."""
        if (anatomy, chosen, lights) != (self._anatomy, self._chosen, self._lights) or anatomy is None:
            self._anatomy, self._chosen, self._lights = anatomy, chosen, lights
            self.redraw()

    def _arrange(self, anatomy: Anatomy, width: int, height: int) -> Layout:
        """The outputs get the room that they need, then the inputs, and the blocks what is left."""
        senses = width * 2 // 5 if width >= WIDTH_FOR_SENSES else 1
        count = max(min(len(anatomy.modules), height - 1, (width * 2 // 3 - senses // 2) // NARROWEST_BLOCK), 1)
        first = max((self._chosen or 0) - count + 1, 0)
        shown, most_lines = range(first, first + count), max(height // count - 1, 1)
        inputs, outputs = (
            [anatomy.member_names(module, kind) for module in shown]
            for kind in (anatomy.wiring.inputs, anatomy.wiring.outputs)
        )
        widest = width - senses // 2 - count * NARROWEST_BLOCK
        lines = 1 if width >= WIDTH_FOR_ONE_LINE else min(most_lines, USUAL_BAND - 1)
        drives = min(max(_width_for(names, lines) for names in outputs) + ARROW, widest)
        drives = max(drives, len("drives") + ARROW)
        senses = min(senses, width - drives - count * NARROWEST_BLOCK)
        pitch = max(min((width - senses - drives) // count, WIDEST_BLOCK + 2), 1)
        spare = width - senses - drives - pitch * count
        left = senses + (spare * 2 // 3 if senses > 1 else spare // 2)
        sense_lines = [len(listed(names, left - ARROW - 1, height)) for names in inputs] if senses > 1 else []
        band = max(min(height // count, max([USUAL_BAND, *(lines + 1 for lines in sense_lines)])), 1)
        passing = 2 * len(anatomy.crossings) + 1 if senses > 1 else 0
        top = 1 + max(height - 1 - band * count - passing, 0) // 2
        return Layout(shown, top, band, left, pitch, left + pitch * count)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        anatomy, self._layout = self._anatomy, None
        if anatomy is None or not anatomy.modules:
            self.caption("")
            return self.message("no link reaches an output" if anatomy else self.notice, width, height)
        layout = self._layout = self._arrange(anatomy, width, height)
        canvas, heading = Canvas(width, height), self.palette.muted + BOLD
        if width >= WIDTH_FOR_SENSES:
            canvas.text(layout.left - len("senses   "), layout.top - 1, "senses", heading)
        canvas.text(layout.right + 2, layout.top - 1, "drives", heading)
        self._draw_crossings(canvas, anatomy, layout)
        for module in layout.shown:
            self._draw_block(canvas, anatomy, layout, module)
            self._draw_ends(canvas, anatomy, layout, module)
        if width >= WIDTH_FOR_SENSES:
            self._list_crossings(canvas, anatomy, layout)
        crossing = sum(map(len, anatomy.crossings.values()))
        if len(layout.shown) < len(anatomy.modules):
            self.caption(f"{len(layout.shown)} of {len(anatomy.modules)} modules")
        else:
            self.caption(f"{crossing:,} of {len(anatomy.links):,} links cross" if len(anatomy.modules) > 1 else "")
        return canvas.lines()

    def _is_lit(self, *modules: int) -> bool:
        return self._chosen is None or self._chosen in modules

    def _draw_block(self, canvas: Canvas, anatomy: Anatomy, layout: Layout, module: int) -> None:
        block = layout.block(module)
        style = self.palette.block(module, self._lights[module] if self._lights else float(self._is_lit(module)))
        facts = [wording.plural(anatomy.modules[module].inner, "link")]
        if hidden := len(anatomy.members(module, anatomy.wiring.hidden)):
            facts.append(f"{hidden} hidden")
        if canvas.width < WIDTH_FOR_SENSES:
            facts.insert(0, wording.plural(len(anatomy.members(module, anatomy.wiring.inputs)), "input"))
        words = [module_label(module), *(fact for fact in facts if len(fact) <= block.width)][: block.height]
        above = (block.height - len(words)) // 2
        for line, text in enumerate([""] * above + words + [""] * (block.height - above - len(words))):
            canvas.text(block.x, block.y + line, text.center(block.width), style + BOLD if line == above else style)

    def _draw_ends(self, canvas: Canvas, anatomy: Anatomy, layout: Layout, module: int) -> None:
        """The inputs on the left, and the outputs on the right."""
        block = layout.block(module)
        style = self.palette.module(module if self._is_lit(module) else None)
        inputs, outputs = (
            anatomy.member_names(module, kind) for kind in (anatomy.wiring.inputs, anatomy.wiring.outputs)
        )
        if inputs and canvas.width >= WIDTH_FOR_SENSES:
            lines = listed(inputs, layout.left - 4, block.height)
            for row, line in enumerate(lines, block.y + (block.height - len(lines)) // 2):
                canvas.text(layout.left - 3 - len(line), row, line, style)
            canvas.text(layout.left - 2, block.y + (block.height - 1) // 2, "▶", style)
        if outputs:
            lines = listed(outputs, canvas.width - layout.right - 2, block.height)
            for row, line in enumerate(lines, block.y + (block.height - len(lines)) // 2):
                canvas.text(layout.right + 2, row, line, style)
            canvas.text(layout.right, block.y + (block.height - 1) // 2, "▶", style)

    def _draw_crossings(self, canvas: Canvas, anatomy: Anatomy, layout: Layout) -> None:
        counts = []
        for (source, target), links in sorted(anatomy.crossings.items(), key=lambda item: self._is_lit(*item[0])):
            if source not in layout.shown or target not in layout.shown:
                continue
            start, end = layout.block(source), layout.block(target)
            style = self.palette.module(source if self._is_lit(source, target) else None)
            column, row = end.x + end.width // 2, start.y + (start.height - 1) // 2
            if target > source:
                across, down, tip = range(start.right, column), range(row + 1, end.y), (end.y - 1, "▼")
            else:
                across, down, tip = range(column + 1, start.x), range(end.bottom, row), (end.bottom, "▲")
            canvas.text(across.start, row, "─" * len(across), style)
            for line in down:
                canvas.text(column, line, tip[1] if line == tip[0] else "│", style)
            counts.append((column, row, str(len(links)), style + BOLD))
        for column, row, count, style in counts:  # on top of every line
            canvas.text(column - len(count) // 2, row, count, style)

    def _list_crossings(self, canvas: Canvas, anatomy: Anatomy, layout: Layout) -> None:
        """What passes between the modules, in the lines that are left under them."""
        first = layout.top + layout.band * len(layout.shown)
        crossings = [item for item in sorted(anatomy.crossings.items()) if self._is_lit(*item[0])]
        if not crossings or first + len(crossings) >= canvas.height:
            return
        canvas.text(1, first, "between the modules, the largest weights first", self.palette.muted + BOLD)
        row, lines_each = first + 1, (canvas.height - first - 1) // len(crossings)
        for (source, target), links in crossings:
            strongest = sorted(links, key=lambda link: -abs(anatomy.weights[link]))
            names = [f"{anatomy.names[start]} → {anatomy.names[end]}" for start, end in strongest]
            head = f"{module_label(source)} to {module_label(target)}: "
            canvas.text(1, row, head, self.palette.module(source) + BOLD)
            for line in listed(names, canvas.width - len(head) - 2, lines_each):
                canvas.text(1 + len(head), row, line, self.palette.module(source))
                row += 1

    def on_click(self, event: events.Click) -> None:
        if (layout := self._layout) and (place := event.get_content_offset(self)):
            module = layout.shown.start + (place.y - layout.top) // layout.band
            if module in layout.shown:
                self.post_message(self.Picked(module))


def _width_for(names: Sequence[str], lines: int) -> int:
    """That a list needs, if it may take so many lines."""
    in_a_line = max(math.ceil(len(names) / lines), 1)
    return max(
        (len(", ".join(names[first : first + in_a_line])) for first in range(0, len(names), in_a_line)), default=0
    )
