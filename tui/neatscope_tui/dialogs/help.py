"""What a screen's words mean, what it shows, and its keys."""

from collections.abc import Iterable, Sequence

from rich.console import RenderableType
from rich.table import Table

from neatscope_tui.dialogs.dialog import Page
from neatscope_tui.phrases import GLOSSARY
from neatscope_tui.widgets.text import plain


class HelpDialog(Page):
    def __init__(self, words: str, terms: Sequence[str], keys: Sequence[tuple[str, str]]) -> None:
        super().__init__("Help")
        self._words, self._terms, self._keys = words, terms, keys

    def paragraphs(self) -> Sequence[RenderableType]:
        meanings = [(term, GLOSSARY[term]) for term in self._terms]
        return [plain(self._words), self._table(meanings), self._table(self._keys)]

    def _table(self, rows: Iterable[tuple[str, str]]) -> Table:
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        for name, meaning in rows:
            table.add_row(plain(name, self.palette.accent), plain(meaning))
        return table
