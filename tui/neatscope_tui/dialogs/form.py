"""A dialog of fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget
from textual.widgets import Input, Label, Static

from neatscope.errors import NeatscopeError, one_line
from neatscope_tui.dialogs.dialog import Dialog, Outcome
from neatscope_tui.widgets.choice import Choice
from neatscope_tui.widgets.drawing import plain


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
