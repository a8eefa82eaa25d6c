"""What do I have? Every run and study."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input, Static

from neatscope import sessions
from neatscope.analysis.anatomy import module_label
from neatscope.runs.database import is_guarded
from neatscope.runs.folder import is_example, session_name, sessions_folder
from neatscope.runs.reader import Run
from neatscope.runs.records import Elite
from neatscope_tui import jobs
from neatscope_tui.background import Background
from neatscope_tui.dialogs.dialog import Question
from neatscope_tui.dialogs.form import LineForm, text_field
from neatscope_tui.messages import Notice, Open, OpenComparison
from neatscope_tui.screens.listing import Entry, Listing
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.widgets.banner import Banner, state_text
from neatscope_tui.widgets.drawing import Words
from neatscope_tui.widgets.key_bar import key_hint
from neatscope_tui.widgets.plot import Plot, Series
from neatscope_tui.widgets.table import Cells, Column, Table
from neatscope_tui.widgets.text import join, plain

POINTS = 96  # of each curve
COLUMNS = (
    Column("", 1),
    Column("name", 8),
    Column("state", 10),
    Column("task", 4, spare=2),
    Column("method", 6, spare=1),
    Column("held out", 11, right=True),
    Column("episodes", 5, right=True, spare=6),
    Column("work", 9, spare=5),
    Column("done", 4, right=True, spare=4),
    Column("date", 5, spare=3),
    Column("note", 4, spare=7),
)
# The keys that stand under the table: each with its action and its words.
TIPS = (
    ("i", "settings", "settings"),
    ("a", "again", "again, with changes"),
    ("r", "rename", "rename"),
    ("o", "note", "note"),
    ("d", "delete", "delete"),
)
WELCOME = """\
[b]Welcome to neatscope[/]

It evolves small neural networks that control robots,
and maps how well they do against how modular they are.

[@click=screen.open][$accent b]Enter[/]  evolve a two-legged walker, and watch its map fill[/]
[@click=screen.new][$accent b]n[/]  choose a task and settings yourself[/]

[$text-muted]That takes about ten minutes on two cores, and goes on if you leave.[/]"""


class RunsScreen(SessionScreen):
    HELP = (
        "The runs and studies in your sessions folder. Runs work in processes of their own, so they go on when "
        "you quit or your connection drops. Mark several to overlay their curves. A score in brackets is the one "
        "that the search saw, where there is none on unseen episodes."
    )
    TERMS = ("champion", "leader", "held out", "steps", "Q", "live Q", "z", "±")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", tooltip="open this run, or start the first"),
        Binding("w", "first_run", "first run", tooltip="evolve a walker, with the default settings"),
        Binding("n", "new", "new run"),
        Binding("space", "mark", "mark", tooltip="mark this run, to overlay its curves"),
        Binding("c", "compare", "compare", tooltip="compare the marked runs, with statistics"),
        Binding("slash", "filter", "filter", tooltip="filter by name, state, task, method or note"),
        Binding("r", "rename", "rename it", show=False),
        Binding("o", "note", "write a note on it", show=False),
        Binding("d,delete", "delete", "delete it", show=False),
        Binding("escape", "clear", "clear the filter and the marks", show=False),
    ]
    AUTO_FOCUS = "#runs"

    def __init__(self, background: Background) -> None:
        super().__init__(Banner("neatscope"), background)
        self._listing = Listing()
        self._entries: dict[Path, Entry] | None = None
        self._listed: list[Entry] = []
        self._marked: list[Path] = []
        self._renamed: Path | None = None  # where the cursor goes, once it is listed
        self._starting = False
        self._filter = Input(placeholder="filter", id="filter", compact=True)
        self._table = Table("runs", COLUMNS, id="runs", empty="nothing matches the filter")
        self._about, self._plots = Words(id="about"), (Plot(), Plot())
        self._body = Container(self._table, self._about, Container(*self._plots, id="preview", classes="row"))
        self._welcome = Static(WELCOME, id="welcome", classes="panel")
        self._welcome.display = False

    def compose(self) -> ComposeResult:
        yield from (self.banner, self._filter, self._welcome, self._body, self.key_bar)

    async def on_mount(self) -> None:
        await self.poll_first()

    @property
    def _current(self) -> Entry | None:
        return self._listed[self._table.cursor or 0] if self._listed else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "first_run":  # Once there are runs of one's own, a stray key must not start another.
            return bool(self._entries) and all(map(is_example, self._entries or ()))
        if action in ("rename", "note", "delete"):
            return self._current is not None and not is_guarded(self._current.path)
        needs_runs = action in ("mark", "compare", "filter")
        return bool(self._entries) if needs_runs else super().check_action(action, parameters)

    async def poll(self) -> None:
        entries, complete = await asyncio.to_thread(self._listing.read, self._current.path if self._current else None)
        if entries != self._entries:
            self._entries = entries
            self._marked = [path for path in self._marked if path in entries]
            self.refresh_bindings()
            self.restyle()
        if not complete:
            self.set_timer(0.01, self.poll_now)

    def changed(self) -> None:
        self._listing.hurry()
        self.poll_now()

    def restyle(self) -> None:
        if (entries := self._entries) is None:
            return
        current, words = self._current, self._filter.value.lower().split()
        self._listed = [entry for entry in entries.values() if all(word in entry.text for word in words)]
        paths = [entry.path for entry in self._listed]
        if self._renamed in paths:
            self._table.cursor, self._renamed = paths.index(self._renamed), None
        elif current and current.path in paths:
            self._table.cursor = paths.index(current.path)
        self._table.show(len(paths), lambda rows: [self._cells(self._listed[row]) for row in rows])
        self._welcome.display, self._body.display = not entries, bool(entries)
        if entries and self.focused is None:
            self.set_focus(self._table)
        self.banner.show("", [f"{len(entries):,} in {sessions_folder()}" if entries else ""])
        self._show_current()

    def _cells(self, entry: Entry) -> Cells:
        place = self._marked.index(entry.path) if entry.path in self._marked else None
        mark = "" if place is None else plain(module_label(place), self.palette.module(place))
        if (overview := entry.overview) is None:
            return mark, session_name(entry.path), plain("reading…", self.palette.faint), *[""] * (len(COLUMNS) - 3)
        return (
            mark,
            overview.name,
            state_text(overview.state, self.palette),
            overview.task,
            overview.method,
            *self._score(overview.status.best if overview.status else None),
            overview.work,
            f"{overview.progress:.0%}" if overview.progress else "",
            _when(overview.created or entry.modified),
            plain(entry.note, self.palette.muted),
        )

    def _score(self, champion: Elite | None) -> Cells:
        """Its cells for the score and the episodes."""
        if champion is None:
            return "", ""
        if champion.held_out:
            return champion.held_out.brief, f"{champion.held_out.episodes:,}"
        episodes = "" if champion.score.exact else f"{champion.score.episodes:,}"
        return plain(f"({champion.score.brief})", self.palette.muted), episodes

    def _remark(self, overview: sessions.Overview) -> Text:
        """What a narrow table has no room for."""
        if overview.error:
            return plain(overview.error, self.palette.bad)
        facts = [
            overview.task,
            overview.method,
            overview.work,
            *([_when(overview.created)] if overview.created else []),
        ]
        return join([plain(", ".join(facts), self.palette.muted), plain(overview.note)])

    @on(Table.Moved)
    def _show_current(self) -> None:
        entry = self._current
        overview = entry.overview if entry else None
        self.aim_at(entry.session if entry else None, overview.state if overview else "")
        tips = (key_hint(key, words, self.palette) for key, action, words in TIPS if self.check_action(action, ()))
        self._about.show([self._remark(overview) if overview else plain(""), join(tips)])
        self._plot([(self._entries or {})[path] for path in self._marked] or ([entry] if entry else []))

    @work(exclusive=True, group="plot")
    async def _plot(self, entries: Sequence[Entry]) -> None:
        histories = await asyncio.to_thread(lambda: [entry.history(POINTS) for entry in entries])
        runs = [entry.session for entry in entries if isinstance(entry.session, Run)]
        reward = runs[0].task.reward_name if runs else "reward"
        for plot, field, name in zip(self._plots, ("reward", "live_q"), (reward, "live Q"), strict=True):
            series = [
                Series(module_label(i), i, [row.steps for row in rows], [getattr(row, field) for row in rows])
                for i, rows in enumerate(histories)
            ]
            plot.show(f"{name} of the leader", "steps", series)
            plot.visible = any(histories)

    @on(Table.Chosen)
    def action_open(self) -> None:
        if self._current:
            self.post_message(Open(self._current.path))
        elif self._entries == {}:
            self.action_first_run()

    @work(exit_on_error=False)
    async def action_first_run(self) -> None:
        if self._starting:
            return
        self._starting, self.banner.activity = True, "starting…"
        try:
            self.post_message(
                Open(await self.background.commands.run(partial(jobs.start_run, {"task": "walker"}, None)))
            )
        finally:
            self._starting, self.banner.activity = False, ""

    async def action_new(self) -> None:
        from neatscope_tui.dialogs.new_run import NewRunDialog  # The forms load pydantic.

        await self.open_dialog(NewRunDialog(self.background.commands), lambda path: self.post_message(Open(path)))

    def action_mark(self) -> None:
        if entry := self._current:
            if entry.path in self._marked:
                self._marked.remove(entry.path)
            elif isinstance(entry.session, Run):
                self._marked.append(entry.path)
            self.restyle()

    def action_compare(self) -> None:
        if len(self._marked) < 2:
            self.post_message(Notice("Mark two or more runs with space first."))
        else:
            self.post_message(OpenComparison(list(self._marked)))

    async def action_rename(self) -> None:
        if entry := self._current:
            name = session_name(entry.path)
            field = text_field("name", "new name", "", value=name)

            def rename(new_name: str) -> None:
                self._renamed = sessions.rename(entry.path, new_name)

            await self.open_dialog(LineForm(f"Rename {name}", "Rename", field, rename))

    async def action_note(self) -> None:
        if entry := self._current:
            field = text_field("note", "note", "It is kept in the run, and the filter finds it.", value=entry.note)
            save = partial(sessions.set_note, entry.path)
            await self.open_dialog(LineForm(f"Note on {session_name(entry.path)}", "Save", field, save))

    async def action_delete(self) -> None:
        if entry := self._current:
            words = f"This deletes {entry.path.absolute()}, and cannot be undone."
            question = Question(f"Delete {session_name(entry.path)}?", [words], "Delete")
            await self.open_dialog(question, lambda _: self.change(sessions.delete, entry.path))

    def action_filter(self) -> None:
        self._filter.add_class("open")
        self.set_focus(self._filter)

    def action_clear(self) -> None:
        self._filter.value, self._marked = "", self._marked if self._filter.has_class("open") else []
        self._filter.remove_class("open")
        self.set_focus(self._table)
        self.restyle()

    @on(Input.Changed)
    def _refilter(self) -> None:
        self.restyle()

    @on(Input.Submitted)
    def _leave_filter(self) -> None:
        self.set_focus(self._table)


def _when(modified: float) -> str:
    """The time of day for today, and otherwise the date."""
    then, now = time.localtime(modified), time.localtime()
    return time.strftime("%H:%M" if then[:3] == now[:3] else "%d %b" if then.tm_year == now.tm_year else "%b %Y", then)
