"""A dialog of fields."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input, Label, Static

from neatscope.errors import NeatscopeError, one_line
from neatscope_tui.dialogs.dialog import Dialog, Outcome
from neatscope_tui.widgets.choice import Choice
from neatscope_tui.widgets.text import plain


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
        rows = [
            Container(Label(plain(field.label)), field.control, id=f"{key}-row", classes="field")
            for key, field in self.fields.items()
        ]
        keys = ["↑↓ field"] if len(rows) > 1 else []
        keys += ["←→ choose"] if any(isinstance(field.control, Choice) for field in self.fields.values()) else []
        keys += [f"enter {self._accept.lower()}", "esc cancel"]
        yield self.frame(self._heading, " · ".join(keys), *rows, self._hint, self.buttons(self._accept))

    def value(self, key: str) -> str:
        return self.fields[key].control.value.strip()

    def review(self) -> str:
        """Raises if a field is wrong. Otherwise it may return words to show in place of the field's own hint."""
        return ""

    async def submit(self) -> Outcome:
        """If it raises, the form stays open and says why."""
        raise NotImplementedError

    def _say(self, words: str, *, wrong: bool = False) -> None:
        self._hint.update(plain(words))
        self._hint.set_class(wrong, "wrong")

    @on(Input.Changed)
    @on(Choice.Changed)
    @on(events.DescendantFocus)
    def _check(self) -> bool:
        field = self.fields.get(str(self.focused and self.focused.id))
        try:
            self._say(self.review() or (field.hint if field else ""))
        except NeatscopeError as error:
            self._say(str(error), wrong=True)
            return False
        return True

    @on(Input.Submitted)
    async def action_accept(self) -> None:
        if not self._busy and self._check():
            self._busy = True
            self._say("working…")
            self._finish()

    @work
    async def _finish(self) -> None:
        try:
            self.dismiss(await self.submit())
        except (NeatscopeError, OSError) as error:
            self._say(one_line(error), wrong=True)
        finally:
            self._busy = False


class LineForm(Form[bool]):
    """Asks for one line, and gives it to `use`, off the interface's thread."""

    def __init__(self, title: str, accept: str, field: Field, use: Callable[[str], object]) -> None:
        super().__init__(title, accept, [field])
        self._use = use

    async def submit(self) -> bool:
        await asyncio.to_thread(self._use, self.value(*self.fields))
        return True
