"""A network's weights as a signed heat map."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.text import Text
from textual.geometry import Region

from neatscope.analysis.anatomy import Anatomy
from neatscope.genomes.network import Link
from neatscope_tui.palette import Swatch
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.network_view import NetworkView, letter
from neatscope_tui.widgets.text import Line, join, plain

WIDEST_CELL = 11
CELL_FOR_NAMES = 3  # A narrower column is headed by its module alone.
CELL_FOR_NUMBERS = 4
LONGEST_NAME = 20
FULL_COLOUR_AT = 0.95  # the quantile of the weights' sizes, so that a few huge ones do not wash the rest out
DIMMED = 0.3  # the share of its colour that a weight keeps when others are picked out
HEAD = 3  # the most lines for the names of the targets
GAP = 2  # columns between two sheets


class Sheet(NamedTuple):
    """A rectangle of weights."""

    sources: Sequence[int]
    targets: Sequence[int]
    margin: int  # columns for the names of the sources


class Matrix(NetworkView):
    """Sources down the side and targets along the top, both sorted by module, so that modules are blocks.

    A network with whole layers gets a sheet for each, and one with too few lines for its inputs gets them in two.
    """

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.sources: Sequence[int] = ()  # as they were last drawn, from the top
        self._full = 1.0  # the size of weight that has the strongest colour

    def _sheets(self, anatomy: Anatomy, width: int, height: int) -> list[Sheet]:
        def sheet(sources: Sequence[int], targets: Sequence[int]) -> Sheet:
            return Sheet(sources, targets, max(len(self._label(anatomy, node)) for node in sources) + 1)

        senders, receivers = ({link[end] for link in self.weights} for end in (0, 1))
        if anatomy.is_layered and len(anatomy.columns) > 2:
            layers = [[node for node in layer if node in senders or node in receivers] for layer in anatomy.columns]
            if all(layers):
                return [sheet(before, after) for before, after in pairwise(layers)]
        in_order = [node for column in anatomy.columns for node in column]
        sources = anatomy.by_module([node for node in in_order if node in senders])
        whole = sheet(sources, anatomy.by_module([node for node in in_order if node in receivers]))
        if len(sources) > height and 2 * (whole.margin + (CELL_FOR_NUMBERS + 1) * len(whole.targets)) + GAP <= width:
            half = math.ceil(len(sources) / 2)
            return [sheet(sources[:half], whole.targets), sheet(sources[half:], whole.targets)]
        return [whole]

    def _label(self, anatomy: Anatomy, node: int) -> str:
        return f"{anatomy.names[node][:LONGEST_NAME]} {letter(anatomy, node)}".strip()

    def _fitting(self, sheets: list[Sheet], width: int) -> list[Sheet]:
        """The sheets from the selected neuron's on, as far as they have room."""
        if _width_of(sheets, [1] * len(sheets)) <= width:
            return sheets
        holding = [i for i, sheet in enumerate(sheets) if self.node in sheet.sources]
        if self.node in sheets[-1].targets:
            holding.append(len(sheets) - 1)
        shown = sheets[min(holding, default=0) :]
        while len(shown) > 1 and _width_of(shown, [1] * len(shown)) > width:
            shown.pop()
        return shown

    def draw(self, width: int, height: int) -> Sequence[Line]:
        self._labels = []
        if (anatomy := self.anatomy) is None or not self.weights:
            return self.message("it has no links" if anatomy else "", width, height)
        sizes = sorted(abs(weight) for weight in self.weights.values() if math.isfinite(weight)) or [0.0]
        self._full = sizes[int(FULL_COLOUR_AT * len(sizes))] or sizes[-1] or 1.0
        sheets = self._sheets(anatomy, width, height - HEAD)
        self.sources = [node for sheet in sheets for node in sheet.sources]
        shown, canvas = self._fitting(sheets, width), Canvas(width, height)
        cells = _cell_widths(shown, width)
        head = (2 if cells[-1] >= CELL_FOR_NAMES else 1) + (len(anatomy.modules) > 1)
        tallest = max(len(sheet.sources) for sheet in shown)
        wanted = next((sheet.sources.index(self.node) for sheet in shown if self.node in sheet.sources), None)
        rows = self._window(tallest, max(height - head, 1), wanted)
        left = max(width - _width_of(shown, cells), 0) // 2
        notes = ["↑↓ more"] if len(rows) < tallest else []
        for sheet, cell in zip(shown, cells, strict=True):
            targets = self._targets_in_view(sheet, max((width - left - sheet.margin) // cell, 1))
            if len(targets) < len(sheet.targets):
                notes.append(f"{len(targets)} of {len(sheet.targets)} columns")
            part = Sheet(sheet.sources[rows.start : rows.stop], targets, sheet.margin)
            self._draw_heads(canvas, anatomy, targets, Region(left + sheet.margin, 0, cell, head))
            self._draw_rows(canvas, anatomy, part, Region(left, head, cell, 1))
            left += sheet.margin + cell * len(targets) + GAP
        if len(shown) < len(sheets):
            notes.append(f"layer {sheets.index(shown[0]) + 1} of {len(sheets)}: ←→")
        self.caption(join([*map(plain, notes), self._key()], " · "))
        return canvas.lines()

    def _targets_in_view(self, sheet: Sheet, room: int) -> Sequence[int]:
        """Where the columns do not fit, those that the selection reaches."""
        reached = [i for i, one in enumerate(sheet.targets) if one in self.chosen or (self.node, one) in self.weights]
        first = max(min(reached[0] if reached else 0, len(sheet.targets) - room), 0)
        return sheet.targets[first : first + room]

    def _draw_heads(self, canvas: Canvas, anatomy: Anatomy, targets: Sequence[int], first: Region) -> None:
        if first.width < CELL_FOR_NAMES:
            are_outputs = set(targets) == set(anatomy.wiring.outputs)
            span = "outputs" if are_outputs else f"to {anatomy.names[targets[0]]} … {anatomy.names[targets[-1]]}"
            column = min(first.x, canvas.width - len(span))
            canvas.text(column, first.height - 1, span, self.palette.muted)
        for index, node in enumerate(targets):
            place = first.translate((index * first.width, 0))
            if first.width >= CELL_FOR_NAMES:
                words = [letter(anatomy, node), *_in_two_lines(anatomy.names[node], first.width - 1)]
            else:
                words = [letter(anatomy, node)[:1], "▼" if node == self.node else ""]
            for row, word in enumerate(words[-first.height :], max(first.height - len(words), 0)):
                if word:
                    canvas.text(place.x, row, word.center(place.width), self._node_style(anatomy, node))
            self._labels.append((place, node))

    def _draw_rows(self, canvas: Canvas, anatomy: Anatomy, sheet: Sheet, first: Region) -> None:
        cell = first.width
        for row, source in enumerate(sheet.sources, first.y):
            label = self._label(anatomy, source)
            canvas.text(first.x + sheet.margin - 1 - len(label), row, label, self._node_style(anatomy, source))
            self._labels.append((Region(first.x, row, sheet.margin + cell * len(sheet.targets), 1), source))
            canvas.cells(first.x + sheet.margin, row, [self._cell((source, target), cell) for target in sheet.targets])

    def _cell(self, link: Link, width: int) -> Swatch:
        weight = self.weights.get(link)
        if weight is None or not math.isfinite(weight):
            return "·".center(width), self.palette.faint
        involved, share = self._involved(link), min(max(weight / self._full, -1), 1)
        fill, style = self.palette.signed_shade(share if involved else share * DIMMED)
        if width < CELL_FOR_NUMBERS:
            return fill * width, style
        return _number(weight, width - 1).center(width), style if involved else style + self.palette.muted

    def _key(self) -> Text:
        swatches = [plain(*self.palette.signed_shade(step / 3)) for step in range(-3, 4)]
        return join([plain(f"{-self._full:.2g} "), *swatches, plain(f" {self._full:+.2g}")], "")


def _width_of(sheets: Sequence[Sheet], cells: Sequence[int]) -> int:
    return sum(sheet.margin + cell * len(sheet.targets) + GAP for sheet, cell in zip(sheets, cells, strict=True)) - GAP


def _cell_widths(sheets: Sequence[Sheet], width: int) -> list[int]:
    """Alike for all sheets, but a last layer takes what is left, so that a few outputs have names and numbers."""
    room = width - _width_of(sheets, [0] * len(sheets))
    cells = [min(max(room // sum(len(sheet.targets) for sheet in sheets), 1), WIDEST_CELL)] * len(sheets)
    if sheets[0].targets != sheets[-1].targets:
        left_over = max(width - _width_of(sheets, cells), 0)
        cells[-1] = min(cells[-1] + left_over // len(sheets[-1].targets), WIDEST_CELL)
    return cells


def _number(weight: float, width: int) -> str:
    texts = [f"{weight:+.{digits}f}" for digits in (2, 1, 0)]
    shortened = [form for text in texts for form in (text, re.sub(r"(?<=[-+])0\.", ".", text))]
    return next((text for text in shortened if len(text) <= width), "+" if weight > 0 else "-")


def _in_two_lines(name: str, width: int) -> tuple[str, str]:
    first, _, rest = name.partition(" ")
    if not rest:
        first, rest = ("", first) if len(first) <= width else (first[:-width], first[-width:])
    return first if len(first) <= width else first[0], rest[:width]
