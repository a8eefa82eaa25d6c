"""A widget that draws its own lines, and sends the terminal only what changed."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.dom import DOMNode
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from neatscope.reading import printable
from neatscope_tui.palette import Palette

if TYPE_CHECKING:
    from neatscope_tui.app import Explorer

Line = list[Segment]
_titles: WeakKeyDictionary[Widget, str] = WeakKeyDictionary()


def explorer_of(node: DOMNode) -> "Explorer":
    return cast("Explorer", node.app)


def plain(text: object, style: Style | str = "") -> Text:
    """Anyone's words as text: never markup, and never a command to the terminal."""
    return Text(printable(str(text)), style, end="")


def join(parts: Iterable[Text], separator: str = "  ") -> Text:
    return Text(separator, end="").join(parts)


def segments(widget: Widget, text: Text) -> Line:
    return list(Segment.apply_style(text.render(widget.app.console), widget.app.console.get_style(text.style)))


def retitle(widget: Widget, words: str) -> None:
    """Setting a title repaints the whole widget, so do it only for a new one."""
    if _titles.get(widget) != words:
        _titles[widget], widget.border_title = words, plain(words)


class Drawing(Widget):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lines: Sequence[Line] = []
        self._drawn_for: object = None
        self._caption = plain("")

    @property
    def palette(self) -> Palette:
        return explorer_of(self).palette

    def draw(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Call it when what is shown has changed."""
        if self._drawn_for != (self.size, id(self.palette)) or not self.size.area:
            self._drawn_for = None
            self.refresh()
            return
        before, self._lines = self._lines, self.draw(*self.size)
        for y in range(max(len(before), len(self._lines))):
            old, new = (lines[y] if y < len(lines) else [] for lines in (before, self._lines))
            if old != new:
                left, right = _changed_span(old, new)
                self.refresh(Region(left, y, right - left, 1))

    def render_line(self, y: int) -> Strip:
        if self._drawn_for != (self.size, id(self.palette)):
            self._drawn_for, self._lines = (self.size, id(self.palette)), self.draw(*self.size)
        line = self._lines[y] if y < len(self._lines) else []
        return Strip(line).adjust_cell_length(self.size.width).apply_style(self.rich_style)

    def caption(self, text: Text) -> None:
        """Sets the bottom border's text from within `draw`, when it is too late for this frame."""
        if text != self._caption:
            self._caption = text
            self.call_later(setattr, self, "border_subtitle", text)

    def message(self, words: str, width: int, height: int) -> list[Line]:
        """A few centred words in place of the drawing."""
        lines = plain(words, self.palette.muted).wrap(self.app.console, max(width - 2, 1), justify="center")
        return [[]] * ((height - len(lines)) // 2) + [[Segment(" "), *segments(self, line)] for line in lines]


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
    """Lines of text, as high as they are many."""

    _texts: Sequence[Text] = ()

    def show(self, texts: Sequence[Text]) -> None:
        resized, self._texts = len(texts) != len(self._texts), texts
        self.redraw()
        if resized:
            self.refresh(layout=True)

    def get_content_height(self, *sizes: object) -> int:
        return len(self._texts)

    def draw(self, width: int, height: int) -> list[Line]:
        clipped = [text.copy() for text in self._texts]
        for text in clipped:
            text.truncate(width, overflow="ellipsis")
        return [segments(self, text) for text in clipped]
