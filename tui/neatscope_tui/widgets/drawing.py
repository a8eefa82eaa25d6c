"""A widget that draws its own lines, and sends the terminal only what changed."""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip

from neatscope_tui.widgets.text import Line, plain, segments, wrapped
from neatscope_tui.widgets.themed import Themed


class Drawing(Themed):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lines: Sequence[Line] = []
        self._drawn_at: Size | None = None
        self._heading = self._caption = plain("")

    def draw(self, width: int, height: int) -> Sequence[Line]:
        """The lines from the top down. They may be fewer, and shorter, than the room."""
        raise NotImplementedError

    def restyle(self) -> None:
        self._drawn_at = None
        self.refresh()

    def redraw(self) -> None:
        """Call it when what is shown has changed."""
        if self._drawn_at is None or self._drawn_at != self.size:
            self.restyle()
            return
        before, self._lines = self._lines, self.draw(*self.size)
        for y in range(max(len(before), len(self._lines))):
            old, new = (lines[y] if y < len(lines) else [] for lines in (before, self._lines))
            if old != new:
                left, right = _changed_span(old, new)
                self.refresh(Region(left, y, right - left, 1))

    def render_line(self, y: int) -> Strip:
        size = self.size
        if self._drawn_at != size:
            self._drawn_at, self._lines = size, self.draw(*size)
        line = self._lines[y] if y < len(self._lines) else []
        return Strip(line).adjust_cell_length(size.width).apply_style(self.rich_style)

    def retitle(self, title: Text | str) -> None:
        """Setting a title repaints the whole widget, so it is done only for a new one."""
        text = plain(title) if isinstance(title, str) else title
        if text != self._heading:
            self._heading = self.border_title = text

    def caption(self, words: Text | str) -> None:
        """Sets the bottom border's text. It may be called from `draw`, when it is too late for this frame."""
        text = plain(words) if isinstance(words, str) else words
        if text != self._caption:
            self._caption = text
            self.call_later(setattr, self, "border_subtitle", text)

    def message(self, words: str, width: int, height: int) -> list[Line]:
        """A few centred words in place of the drawing."""
        lines = wrapped([plain(words, self.palette.muted)], width - 2, height)
        above: list[Line] = [[]] * ((height - len(lines)) // 2)
        return above + [[Segment(" " * ((width - line.cell_len) // 2)), *segments(line)] for line in lines]


def _changed_span(old: Line, new: Line) -> tuple[int, int]:
    def alike(first: Iterable[Segment], second: Iterable[Segment]) -> int:
        cells = 0
        for one, other in zip(first, second, strict=False):
            if one != other:
                break
            cells += one.cell_length
        return cells

    widths = Segment.get_line_length(old), Segment.get_line_length(new)
    tail = alike(reversed(old), reversed(new)) if widths[0] == widths[1] else 0
    left = alike(old, new)
    return left, max(max(widths) - tail, left + 1)


class Words(Drawing):
    """Paragraphs, wrapped. With `height: auto` it is as high as they need."""

    _texts: Sequence[Text] = ()
    _wanted_height = 0

    def show(self, texts: Sequence[Text]) -> None:
        self._texts = texts
        self.redraw()
        if len(wrapped(texts, self.size.width or 1000)) != self._wanted_height:
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._wanted_height = len(wrapped(self._texts, width))
        return self._wanted_height

    def draw(self, width: int, height: int) -> list[Line]:
        return [segments(line) for line in wrapped(self._texts, width, height)]
