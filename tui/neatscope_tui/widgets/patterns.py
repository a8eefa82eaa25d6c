"""The retina's 256 patterns, each with a network's answer."""

from collections.abc import Mapping, Sequence

from neatscope.tasks.retina import LEFT_OBJECTS, PATTERNS, RIGHT_OBJECTS, has_both_objects
from neatscope_tui.widgets.canvas import Canvas
from neatscope_tui.widgets.drawing import Drawing
from neatscope_tui.widgets.text import BOLD, Line

PIXELS = str.maketrans("01", "□■")
MARGIN = 8  # columns for a left half
HEAD = 2  # lines for a right half
WIDEST_CELL = 8


def _halves(objects: Sequence[str]) -> list[str]:
    """The objects first, so that the patterns with two of them make one square."""
    return [*objects, *sorted({pattern[:4] for pattern in PATTERNS} - set(objects), reverse=True)]


class Patterns(Drawing):
    """Left halves down the side, as their top and bottom pixels, and right halves along the top."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self._right: Mapping[str, bool] = {}
        self._notice = ""

    def show(self, right: Mapping[str, bool], notice: str = "") -> None:
        """Whether each pattern is answered rightly."""
        self._right, self._notice = right, notice
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        if not self._right:
            return self.message(self._notice, width, height)
        lefts, rights, palette = _halves(LEFT_OBJECTS), _halves(RIGHT_OBJECTS), self.palette
        cell = min((width - MARGIN) // len(rights), WIDEST_CELL)
        tall = min(max((height - HEAD) // len(lefts), 1), 3)
        left, top = max(width - MARGIN - cell * len(rights), 0) // 2, max(height - HEAD - tall * len(lefts), 0) // 2
        canvas = Canvas(width, height)
        canvas.text(left, top, "right →", palette.muted)
        canvas.text(left, top + 1, "left ↓", palette.muted)
        for index, half in enumerate(rights):
            style = palette.accent if half in RIGHT_OBJECTS else palette.muted
            for line, pixels in enumerate((half[:2], half[2:])):
                canvas.text(left + MARGIN + index * cell, top + line, pixels.translate(PIXELS).center(cell), style)
        for number, half in enumerate(lefts):
            row, style = top + HEAD + number * tall, palette.accent if half in LEFT_OBJECTS else palette.muted
            picture = [half[:2], half[2:]] if tall > 2 else [f"{half[:2]}/{half[2:]}"]
            for line, pixels in enumerate(picture):
                canvas.text(left + 1, row + line, pixels.translate(PIXELS), style)
            for index, other in enumerate(rights):
                self._draw_answer(canvas, left + MARGIN + index * cell, row, cell, half + other)
        self.caption("wrong answers are in capitals; yes is right in the top left quarter")
        return canvas.lines()

    def _draw_answer(self, canvas: Canvas, column: int, row: int, width: int, pattern: str) -> None:
        right = self._right[pattern]
        says_yes = has_both_objects(pattern) == right
        word = "yes" if says_yes else "no"
        if right:
            canvas.text(column, row, word.center(width), self.palette.good if says_yes else self.palette.faint)
        else:
            canvas.text(column, row, word.upper().center(width), self.palette.bad + BOLD + self.palette.selected)
