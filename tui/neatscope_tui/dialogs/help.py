"""What a screen shows, and its keys."""

from collections.abc import Sequence
from typing import ClassVar

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from neatscope_tui.dialogs.dialog import Dialog
from neatscope_tui.widgets.drawing import explorer_of, plain


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q,enter", "cancel", "close", show=False)]
    AUTO_FOCUS = "#box"

    def __init__(self, words: str, keys: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._words, self._keys = words, keys

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for key, effect in self._keys:
            table.add_row(plain(key, explorer_of(self).palette.accent), plain(effect))
        box = self.frame("Help", "↑↓ scroll · esc close", Static(plain(self._words), id="words"), Static(table))
        box.can_focus = True
        yield box
