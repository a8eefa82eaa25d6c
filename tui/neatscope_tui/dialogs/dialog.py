"""The frame of a dialog, and the parts of a form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Static

from neatscope.errors import NeatscopeError, one_line
from neatscope_tui.widgets.drawing import Drawing, Line, plain

Outcome = TypeVar("Outcome")


class Choice(Drawing, can_focus=True):
    """One of a few words, all on one line."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "turn(1)", "next choice", show=False),
        Binding("left", "turn(-1)", "previous choice", show=False),
    ]

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[str], *, id: str) -> None:
        super().__init__(id=id)
        self.options, self.value, self._first = list(options), options[0], 0

    def offer(self, options: Sequence[str], default: str) -> None:
        if list(options) != self.options:
            self.options, self.value, self._first = list(options), default, 0
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        chosen = self.options.index(self.value)
        self._first = min(self._first, chosen)
        while self._first < chosen and sum(len(word) + 2 for word in self.options[self._first : chosen + 1]) >= width:
            self._first += 1
        loud = self.palette.accent + Style(reverse=self.has_focus)
        line = [
            Segment(f"[{word}]", loud) if word == self.value else Segment(f" {word} ", self.palette.muted)
            for word in self.options[self._first :]
        ]
        if Segment.get_line_length(line) > width:
            line = [*Segment.adjust_line_length(line, width - 1), Segment("→", self.palette.muted)]
        return [line]

    def choose(self, word: str) -> None:
        self.value = word
        self.redraw()
        self.post_message(self.Changed())

    def action_turn(self, step: int) -> None:
        self.choose(self.options[(self.options.index(self.value) + step) % len(self.options)])

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for word in self.options[self._first :]:
            edge += len(word) + 2
            if event.x < edge:
                self.choose(word)
                return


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


@dataclass(frozen=True)
class Field:
    label: str
    control: Input | Choice
    hint: str = ""


def text_field(key: str, label: str, hint: str, *, value: str = "", placeholder: str = "") -> Field:
    return Field(label, Input(value, placeholder, id=key, compact=True), hint)


class Form(Dialog[Outcome]):
    """Fields that are checked as they change. Enter submits from anywhere."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "accept", show=False),
        Binding("down", "app.focus_next", "next field", show=False),
        Binding("up", "app.focus_previous", "previous field", show=False),
    ]

    def __init__(self, title: str, accept: str, fields: Sequence[Field]) -> None:
        super().__init__()
        self._heading, self._accept, self._busy = title, accept, False
        self.fields = {str(field.control.id): field for field in fields}
        self._hint = Static(id="hint")

    def compose(self) -> ComposeResult:
        keys = f"↑↓ field · ←→ choose · enter {self._accept.lower()} · esc cancel"
        yield self.frame(self._heading, keys, *self._rows(), self._hint, self.buttons(self._accept))

    def _rows(self) -> Iterator[Widget]:
        for key, field in self.fields.items():
            yield Container(Label(field.label), field.control, id=f"{key}-row", classes="field")

    def value(self, key: str) -> str:
        return self.fields[key].control.value.strip()

    def review(self) -> str:
        """Raises if a field is wrong. Otherwise it may return words to show in place of the field's own hint."""
        return ""

    async def submit(self) -> Outcome | None:
        """None keeps the form open."""
        raise NotImplementedError

    def _say(self, words: str, *, wrong: bool = False) -> None:
        self._hint.update(plain(words))
        self._hint.set_class(wrong, "wrong")

    def _check(self) -> bool:
        field = self.fields.get(str(self.focused and self.focused.id))
        try:
            self._say(self.review() or (field.hint if field else ""))
        except NeatscopeError as error:
            self._say(str(error), wrong=True)
            return False
        return True

    def on_input_changed(self) -> None:
        self._check()

    on_choice_changed = on_descendant_focus = on_input_changed

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if not self._busy and self._check():
            self._busy = True
            self._say("working…")
            self.run_worker(self._finish())

    async def _finish(self) -> None:
        try:
            if (outcome := await self.submit()) is not None:
                self.dismiss(outcome)
            else:
                self._check()
        except (NeatscopeError, OSError) as error:
            self._say(one_line(error), wrong=True)
        finally:
            self._busy = False
