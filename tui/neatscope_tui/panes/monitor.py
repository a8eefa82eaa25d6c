"""Is it still improving, and should I extend it?"""

import asyncio
import time
from collections.abc import Sequence
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.worker import Worker

from neatscope.analysis.replay import has_episodes
from neatscope.runs.events import Event, EventLog, elite_of
from neatscope.runs.reader import Run
from neatscope.runs.records import Row
from neatscope_tui import wording
from neatscope_tui.panes import history
from neatscope_tui.panes.pane import ROOMY, WIDE, Pane
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.plot import Plot
from neatscope_tui.widgets.table import Cells, Table
from neatscope_tui.widgets.themed import Themed

POINTS = 160  # of each curve
PLOT_SECONDS = 8.0  # Plots are the dearest thing on the screen, and change the least.
GROWTH = 1.5  # A young run is plotted sooner: whenever it has grown by so much.
ROWS_AHEAD = 150  # that are read on each side of the table's cursor
SKIPPED_START = 0.1  # the share of a run whose climb may fall below a plot


class MonitorPane(Pane, can_focus=False):
    HELP = (
        "The verdict compares the run now with the run at three quarters of its steps. A generation's leader is "
        "the best on the map, or for NEAT the fittest of that generation; its stored reward may be lucky. "
        "Mean tried is over all the networks that a generation scored. The "
        "tables follow the newest row until you move up, and End follows again."
    )
    TERMS = ("champion", "leader", "held out", "steps", "coverage", "QD-score", "Q", "live Q", "z", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "inspect", "inspect", tooltip="inspect this row's network"),
        Binding("g", "swap_plots", "graphs", tooltip="show the other graphs"),
        Binding("u", "next_unit", "axis", tooltip="plot against steps, minutes or generations"),
        Binding("tab", "swap_tables", "table", tooltip="swap the generations and the events", priority=True),
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run, self._log, self._graphs = run, EventLog(run), history.graphs_of(run)
        self._events: Sequence[Event] = ()
        self._spaced: Sequence[Row] = ()
        self._rows: dict[int, Row] = {}  # those near the table's cursor, by generation
        self._plots_due, self._page = 0.0, 0
        self._unit = list(history.UNITS).index("steps" if has_episodes(run.task) else "generations")
        self._reading: Worker[None] | None = None
        self._stale = False  # whether the state has changed since the reading began
        self._vitals = Words(id="vitals")
        self._plots = [Plot() for _ in self._graphs]
        self._generations = Table("generations", history.columns_of(run), id="generations", follows=True)
        self._event_table = Table("events", history.EVENT_COLUMNS, id="events", follows=True)
        self._tables = [self._generations, self._event_table]  # the one that has the keys, and the other

    def compose(self) -> ComposeResult:
        yield self._vitals
        yield Container(*self._plots, id="graphs")
        yield Container(self._generations, self._event_table, id="tables", classes="row")

    def focus_target(self) -> Themed:
        return self._tables[0]

    def leave(self) -> None:
        self._plots_due = 0.0

    @property
    def _plots_at_once(self) -> int:
        return len(self._plots) if self.size.width >= WIDE else 3 if self.size.width >= ROOMY else 2

    def on_resize(self) -> None:
        for index, plot in enumerate(self._plots):
            plot.display = (index - self._page) % len(self._plots) < self._plots_at_once
        self._tables[0].display, self._tables[1].display = True, self.size.width >= ROOMY
        self.refresh_bindings()
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "swap_plots" or self._plots_at_once < len(self._plots)

    def action_swap_plots(self) -> None:
        self._page = self._page + self._plots_at_once if self._page + self._plots_at_once < len(self._plots) else 0
        self.on_resize()

    def action_swap_tables(self) -> None:
        self._tables.reverse()
        self.on_resize()
        self.screen.set_focus(self._tables[0])

    def action_next_unit(self) -> None:
        self._unit = (self._unit + 1) % len(history.UNITS)
        self._show()

    def restyle(self) -> None:
        self._stale = True
        if self._reading is None or self._reading.is_finished:
            self._reading = self._read()

    async def arrive(self) -> None:
        if self._reading:
            await self.briefly(self._reading)

    @work(exit_on_error=False)
    async def _read(self) -> None:
        while self._stale and (status := self.state.status):
            self._stale = False
            if status.best:
                await asyncio.to_thread(self._read_history, status.generation, status.state == "running")
            self._show()

    def _read_history(self, last: int, running: bool) -> None:
        run, table = self._run, self._generations
        cursor = last if table.following else (table.cursor or 0) + run.first_generation
        near = range(max(cursor - ROWS_AHEAD, run.first_generation), min(cursor + ROWS_AHEAD, last) + 1)
        kept = {generation: row for generation, row in self._rows.items() if generation in near}
        self._rows = kept | {row.generation: row for row in run.rows(set(near) - set(kept))}
        plotted = self._spaced[-1].generation if self._spaced else -1
        if last != plotted and (not running or last > GROWTH * plotted or time.monotonic() > self._plots_due):
            self._plots_due = time.monotonic() + PLOT_SECONDS
            self._spaced = run.spaced_rows(POINTS, last)
        self._events = self._log.update(last)

    def _show(self) -> None:
        if (status := self.state.status) is None:
            return
        run, palette = self._run, self.palette
        self._vitals.show(history.vitals(run, self.state, self._spaced, palette, short=self.size.width < ROOMY))
        for table in self._tables:
            table.empty = wording.waiting(status) if status.state == "running" else "nothing yet"
        count = status.generation + 1 - run.first_generation if self._spaced else 0
        self._generations.show(count, self._generation_cells)
        events = self._events
        self._event_table.show(len(events), lambda rows: [history.event_cells(events[i], palette) for i in rows])
        unit = list(history.UNITS)[self._unit]
        for plot, graph in zip(self._plots, self._graphs, strict=True):
            skipped = SKIPPED_START if graph.climbs else 0.0
            plot.show(graph.title, unit, graph.series(self._spaced, unit), skip_start=skipped)

    def _generation_cells(self, rows: range) -> list[Cells]:
        """A row that has not been read yet shows only its number."""
        generations = [row + self._run.first_generation for row in rows]
        return [history.row_cells(self._run, generation, self._rows.get(generation)) for generation in generations]

    @on(Table.Moved, "#generations")
    def _follow_cursor(self) -> None:
        self.restyle()
        self._select(inspect=False)

    @on(Table.Chosen)
    async def action_inspect(self) -> None:
        await self.briefly(self._select(inspect=True))

    @work(exclusive=True, exit_on_error=False, group="select")
    async def _select(self, *, inspect: bool) -> None:
        table = self._event_table if self._event_table.has_focus else self._generations
        if not table.count:
            return
        if table is self._generations:
            elite = await asyncio.to_thread(self._run.leader, (table.cursor or 0) + self._run.first_generation)
        else:
            elite = await asyncio.to_thread(elite_of, self._run, self._events[table.cursor or 0])
        self.post_message(self.Selected(elite, inspect))
