"""Every run and study."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Footer, Input, Static

from neatscope.analysis.anatomy import module_label
from neatscope.runs.folder import is_example, list_sessions, sessions_folder
from neatscope.runs.reader import Run
from neatscope.runs.records import Row
from neatscope_tui import chores, sessions, wording
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner, state_text
from neatscope_tui.widgets.drawing import plain, retitle
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.table import Cells, Column, Table
from neatscope_tui.widgets.traces import sparkline

SPARK, POINTS = 12, 96
COLUMNS = (
    Column("", 1),
    Column("name", 17, stretch=True),
    Column("state", 10),
    Column("task", 8, spare=1, stretch=True),
    Column("method", 18, spare=5),
    Column("work", 17, spare=4),
    Column("done", 4, right=True),
    Column("best", 12, right=True),
    Column("episodes", 8, right=True, spare=3),
    Column("held out", 12, right=True, spare=6),
    Column("reward", SPARK, spare=2),
)
WELCOME = """\
[b]Welcome to neatscope[/]

It evolves small neural networks that control robots,
and maps how well they do against how modular they are.

[@click=screen.open][$accent b]Enter[/]  evolve a two-legged walker, and watch its map fill[/]
[@click=screen.new][$accent b]n[/]  choose a task and settings yourself[/]

[$text-muted]That takes about ten minutes on two cores, and goes on if you leave.[/]"""


@dataclass(frozen=True)
class Entry:
    overview: sessions.Overview
    changed: int
    rows: list[Row]

    @property
    def text(self) -> str:
        """What the filter looks in."""
        return f"{self.overview.name} {self.overview.state} {self.overview.task} {self.overview.method}".lower()


def _read(path: Path, earlier: Entry | None) -> Entry:
    """Only what may have changed is read again."""
    changed = path.stat().st_mtime_ns
    if earlier and earlier.changed == changed and earlier.overview.state not in ("running", "paused"):
        return earlier
    overview = sessions.overview(path)
    rows = Run(path).spaced_rows(POINTS, overview.status.generation) if overview.status else []
    return Entry(overview, changed, rows)


class RunsScreen(SessionScreen):
    HELP = (
        "The runs and studies in your sessions folder. Runs work in processes of their own, so they go on when "
        "you quit or your connection drops. Mark several to overlay their curves."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "go", tooltip="open this run, or start the first"),
        Binding("w", "first_run", "first run", tooltip="evolve a walker, with the default settings"),
        Binding("n", "new", "new run"),
        Binding("space", "mark", "mark", tooltip="mark this run, to overlay its curves"),
        Binding("c", "compare", "compare", tooltip="compare the marked runs, with statistics"),
        Binding("slash", "filter", "filter", tooltip="filter by name, state, task or method"),
        Binding("escape", "clear", "clear the filter and the marks", show=False),
    ]
    AUTO_FOCUS = "#runs"

    def __init__(self) -> None:
        super().__init__()
        self._entries: dict[Path, Entry] | None = None
        self._listed: list[Entry] = []
        self._marked: list[Path] = []
        self._starting = False
        self._banner = Banner("neatscope")
        self._filter = Input(placeholder="filter", id="filter", compact=True)
        self._table = Table("runs", COLUMNS, id="runs", empty="nothing matches the filter")
        self._plots = Plot("reward"), Plot("live Q")
        self._preview = Container(*self._plots, id="preview", classes="row")
        self._welcome = Static(WELCOME, id="welcome", classes="panel")
        self._welcome.display = self._table.display = self._preview.display = False

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._filter, self._welcome, self._table, self._preview)
        yield Footer(compact=True, show_command_palette=False)

    def target(self) -> Path | None:
        return self._listed[self._table.cursor or 0].overview.path if self._listed else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "first_run":  # Once there are runs of one's own, a stray key must not start another.
            return bool(self._entries) and all(map(is_example, self._entries or ()))
        needs_runs = action in ("mark", "compare", "filter")
        return bool(self._entries) if needs_runs else super().check_action(action, parameters)

    async def poll(self) -> None:
        earlier = self._entries or {}
        entries = await asyncio.to_thread(lambda: {path: _read(path, earlier.get(path)) for path in list_sessions()})
        if entries != self._entries:
            # Newcomers go on top, and the rest keep their places however often they are written.
            order = [path for path in entries if path not in earlier] + [path for path in earlier if path in entries]
            self._entries = {path: entries[path] for path in order}
            self.refresh_bindings()
            self._marked = [path for path in self._marked if path in entries]
            self.restyle()

    def restyle(self) -> None:
        entries, current, words = self._entries or {}, self.target(), self._filter.value.lower().split()
        self._listed = [entry for entry in entries.values() if all(word in entry.text for word in words)]
        paths = [entry.overview.path for entry in self._listed]
        self._table.cursor = paths.index(current) if current in paths else 0
        self._table.show(len(paths), lambda rows: [self._cells(self._listed[row]) for row in rows])
        self._welcome.display = not entries
        self._table.display = bool(entries)
        self._preview.display = bool(entries)
        if entries and not self._filter.has_focus:
            self._table.focus()
        self._banner.show("", [f"{len(entries)} in {sessions_folder()}" if entries else ""])
        self._plot()

    def _cells(self, entry: Entry) -> Cells:
        overview, palette = entry.overview, self.explorer.palette
        place = self._marked.index(overview.path) if overview.path in self._marked else None
        mark = "" if place is None else plain(module_label(place), palette.module(place))
        scores: Cells = [""] * 4
        if overview.status and (best := overview.status.best):
            rewards = [row.reward for row in entry.rows] or [best.reward]
            spark = sparkline(rewards[:: -(len(rewards) // SPARK + 1)][::-1], min(rewards), max(rewards))
            episodes = f"{best.score.episodes:,}"
            scores = wording.brief(best.score), episodes, wording.brief(best.held_out), plain(spark, palette.module(0))
        about = overview.task, overview.method, overview.work, f"{overview.progress:.0%}"
        return mark, overview.name, state_text(overview.state, palette), *about, *scores

    def _plot(self) -> None:
        entries, current = self._entries or {}, self.target()
        shown = [entries[path] for path in self._marked or ([current] if current else [])]
        for plot, field, title in zip(self._plots, ("reward", "live_q"), ("reward", "live Q"), strict=True):
            series = [
                Series(
                    module_label(i),
                    i,
                    [row.generation for row in entry.rows],
                    [getattr(row, field) for row in entry.rows],
                )
                for i, entry in enumerate(shown)
            ]
            plot.show(series, legend=False)
            retitle(plot, f"{title} of the best, by generation")
        self.set_state(entries[current].overview.state if current else "")
        error = entries[current].overview.error if current else ""
        self._table.border_subtitle = plain(error, self.explorer.palette.bad) if error else ""

    def on_table_moved(self) -> None:
        self._plot()

    def on_table_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if path := self.target():
            self.explorer.open(path)
        elif self._entries == {}:
            self.action_first_run()

    def action_first_run(self) -> None:
        async def start() -> None:
            try:
                path = await self.explorer.run_chore("starting", partial(chores.start_run, {"task": "walker"}, None))
                self.explorer.open(path)
            finally:
                self._starting = False

        if not self._starting:
            self._starting = True
            self.explorer.attempt(start())

    def action_new(self) -> None:
        from neatscope_tui.dialogs.new_run import NewRunDialog

        self.app.push_screen(NewRunDialog(), lambda path: self.explorer.open(path) if path else None)

    def action_mark(self) -> None:
        if path := self.target():
            if path in self._marked:
                self._marked.remove(path)
            elif self._entries and self._entries[path].overview.status:
                self._marked.append(path)
            self.restyle()

    def action_compare(self) -> None:
        from neatscope_tui.screens.study import StudyScreen

        if len(self._marked) < 2:
            self.explorer.announce("Mark two or more runs with space first.")
        else:
            self.app.push_screen(StudyScreen(list(self._marked)))

    def action_filter(self) -> None:
        self._filter.add_class("open").focus()

    def action_clear(self) -> None:
        self._filter.value, self._marked = "", self._marked if self._filter.has_class("open") else []
        self._filter.remove_class("open")
        self._table.focus()
        self.restyle()

    def on_input_changed(self) -> None:
        self.restyle()

    def on_input_submitted(self) -> None:
        self._table.focus()
