"""The frame of a dialog, and its simplest kinds."""

from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Static

from neatscope_tui.widgets.text import plain
from neatscope_tui.widgets.themed import Themed

Outcome = TypeVar("Outcome")


class Dialog(ModalScreen[Outcome | None], Themed, Generic[Outcome]):
    """It is dismissed with None if it is cancelled."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "cancel", show=False)]

    def frame(self, title: str, keys: str, *children: Widget) -> VerticalScroll:
        box = VerticalScroll(*children, id="box", can_focus=False)
        box.border_title, box.border_subtitle = plain(title), keys
        return box

    def buttons(self, accept: str) -> Container:
        yes = Button(accept, id="accept", variant="primary", compact=True)
        return Container(yes, Button("Cancel", id="cancel", compact=True), id="buttons")

    async def action_accept(self) -> None:
        raise NotImplementedError

    @on(Button.Pressed, "#accept")
    async def _press_accept(self) -> None:
        await self.action_accept()

    @on(Button.Pressed, "#cancel")
    def action_cancel(self) -> None:
        self.dismiss(None)


class Question(Dialog[bool]):
    """Cancel has the focus, so that a stray Enter does no harm."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "accept", "yes"), Binding("n", "cancel", "no")]
    AUTO_FOCUS = "#cancel"

    def __init__(self, title: str, lines: Sequence[str], accept: str) -> None:
        super().__init__()
        self._heading, self._words, self._accept = title, lines, accept

    def compose(self) -> ComposeResult:
        words = Container(*(Static(plain(line)) for line in self._words), id="words")
        yield self.frame(self._heading, "y yes · n no", words, self.buttons(self._accept))

    async def action_accept(self) -> None:
        self.dismiss(True)


class Page(Dialog[None]):
    """Something to read."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q,enter", "cancel", "close", show=False)]
    AUTO_FOCUS = "#box"

    def __init__(self, title: str, paragraphs: Sequence[RenderableType] = ()) -> None:
        super().__init__()
        self._heading, self._paragraphs = title, paragraphs

    def paragraphs(self) -> Sequence[RenderableType]:
        return self._paragraphs

    def compose(self) -> ComposeResult:
        parts = (Static(paragraph, classes="paragraph") for paragraph in self.paragraphs())
        box = self.frame(self._heading, "↑↓ scroll · esc close", *parts)
        box.can_focus = True
        yield box
