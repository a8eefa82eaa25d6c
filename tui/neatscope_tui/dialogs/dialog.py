"""The frame of a dialog, and its simplest kind."""

from typing import Any, ClassVar, Generic, TypeVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Static

from neatscope_tui.widgets.drawing import plain

Outcome = TypeVar("Outcome")


class Dialog(ModalScreen[Outcome | None], Generic[Outcome]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "cancel", show=False)]

    def on_mount(self) -> None:
        self.app.clear_notifications()  # They would cover the buttons.

    def frame(self, title: str, keys: str, *children: Widget) -> VerticalScroll:
        box = VerticalScroll(*children, id="box")
        box.border_title, box.border_subtitle, box.can_focus = plain(title), keys, False
        return box

    def buttons(self, accept: str) -> Container:
        return Container(
            Button(accept, id="accept", variant="primary", compact=True), Button("Cancel", compact=True), id="buttons"
        )

    def action_accept(self) -> None:
        raise NotImplementedError

    def action_cancel(self) -> None:
        self.dismiss(None)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "accept":
            self.action_accept()
        else:
            self.action_cancel()


class Question(Dialog[bool]):
    """Cancel has the focus, so that a stray Enter does no harm."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "accept", "yes"), Binding("n", "cancel", "no")]
    AUTO_FOCUS = "Button:last-child"

    def __init__(self, title: str, words: str, accept: str) -> None:
        super().__init__()
        self._parts = title, words, accept

    def compose(self) -> ComposeResult:
        title, words, accept = self._parts
        yield self.frame(title, "y yes · n no", Static(plain(words), id="words"), self.buttons(accept))

    def action_accept(self) -> None:
        self.dismiss(True)

    async def ask(self, app: App[Any]) -> bool:
        answer: bool | None = await app.push_screen_wait(self)
        return bool(answer)
