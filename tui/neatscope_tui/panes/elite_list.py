"""The map's elites as a table, to sort and filter."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from neatscope.errors import NeatscopeError
from neatscope.runs.records import Elite
from neatscope_tui import phrases
from neatscope_tui.panes.measures import Chances, Measure, Z, parse_filter
from neatscope_tui.widgets.table import Cells, Column, Table
from neatscope_tui.widgets.text import plain
from neatscope_tui.widgets.themed import Themed

KEPT_LONGEST = (Z, "held out", "live Q", "links")  # where the table is too narrow for all its columns


class EliteList(Themed):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "sort(1)", "sort", tooltip="sort by the next column"),
        Binding("O", "reverse", "reverse the order", show=False),
    ]

    @dataclass
    class Picked(Message):
        elite: Elite
        twice: bool = False

    def __init__(self, measures: Sequence[Measure]) -> None:
        super().__init__(id="elite-list", classes="column")
        self._measures, self._sorted_by, self._falling = measures, 0, True
        self._passes: Callable[[Elite, Chances], bool] = parse_filter("", measures)
        self._elites: Sequence[Elite] = ()
        self._listed: list[Elite] = []
        self._chances: Chances = {}
        self._selected: Elite | None = None
        self._marked: set[int] = set()
        self.table = Table("elites", (), id="elites", empty="no elite passes the filter")
        self.filter = Input(placeholder="filter, such as z>2 links<30", id="filter", compact=True)

    def compose(self) -> ComposeResult:
        yield self.filter
        yield self.table

    def show(self, elites: Sequence[Elite], chances: Chances, selected: Elite | None, marked: Sequence[Elite]) -> None:
        self._elites, self._chances, self._selected = elites, chances, selected
        self._marked = {elite.id for elite in marked}
        self._list()

    def _list(self) -> None:
        def rank(elite: Elite) -> float:
            value = self._measures[self._sorted_by].value(elite, self._chances)
            return math.inf if value is None else -value if self._falling else value

        self._listed = sorted((elite for elite in self._elites if self._passes(elite, self._chances)), key=rank)
        cells = [elite.cell for elite in self._listed]
        self.table.cursor = (
            cells.index(self._selected.cell) if self._selected and self._selected.cell in cells else None
        )
        self.table.columns = [
            Column("cell", 6),
            *map(self._column, range(len(self._measures))),
            Column("made by", 12, spare=20),
        ]
        self.table.show(len(cells), lambda rows: [self._cells(self._listed[row]) for row in rows])
        some = f"{len(cells):,} of " if len(cells) < len(self._elites) else ""
        self.table.retitle(f"{some}{len(self._elites):,} elites")

    def _column(self, index: int) -> Column:
        name = self._measures[index].name
        if index == self._sorted_by:
            return Column(name + ("▼" if self._falling else "▲"), 5, right=True)
        spare = KEPT_LONGEST.index(name) if name in KEPT_LONGEST else len(KEPT_LONGEST) + index if index else 0
        return Column(name, 5, right=True, spare=spare)

    def _cells(self, elite: Elite) -> Cells:
        def written(measure: Measure) -> str:
            if measure.name == Z:
                return phrases.z(self._chances.get(elite.id))
            value = measure.value(elite, self._chances)
            return "" if value is None else measure.written(value)

        cell = "{},{}".format(*elite.cell or ("", "")) + (" X" if elite.id in self._marked else "")
        return cell, *map(written, self._measures), phrases.origin(elite.origin)

    def _from_the_top(self) -> None:
        self._list()
        self.table.move_to(0)

    def action_sort(self, step: int) -> None:
        self._sorted_by, self._falling = (self._sorted_by + step) % len(self._measures), True
        self._from_the_top()

    def action_reverse(self) -> None:
        self._falling = not self._falling
        self._from_the_top()

    @on(Table.HeadingClicked)
    def _sort_by_heading(self, message: Table.HeadingClicked) -> None:
        if message.column - 1 == self._sorted_by:
            self.action_reverse()
        elif 0 < message.column <= len(self._measures):
            self.action_sort(message.column - 1 - self._sorted_by)

    @on(Input.Changed)
    def _refilter(self) -> None:
        try:
            self._passes = parse_filter(self.filter.value, self._measures)
        except NeatscopeError as error:
            self.table.caption(plain(error, self.palette.accent))
        else:
            self.table.caption("")
            self._list()
            if self.filter.value:  # Clearing it keeps the selection.
                self.table.move_to(0)

    @on(Input.Submitted)
    def _leave_filter(self) -> None:
        self.screen.set_focus(self.table)

    @on(Table.Moved)
    @on(Table.Chosen)
    def _pick(self, message: Table.Event) -> None:
        if self.table.cursor is not None:
            self.post_message(self.Picked(self._listed[self.table.cursor], isinstance(message, Table.Chosen)))
