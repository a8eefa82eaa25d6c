"""One run, or one controller file, with a tab for each pane. It reads the run, and hands its state to the open pane."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from neatscope.analysis.controller import Controller
from neatscope.runs.reader import Run
from neatscope.runs.records import ChanceLevel, Elite, Status
from neatscope_tui import jobs, wording
from neatscope_tui.background import Background
from neatscope_tui.dialogs.dialog import Question
from neatscope_tui.messages import Back, Notice, StartJob
from neatscope_tui.panes.pane import FILE, Pane, RunState, Subject
from neatscope_tui.screens.session import SessionScreen
from neatscope_tui.screens.tabs import INSPECT, MAP, MONITOR, REPLAY, make_pane, tabs_of
from neatscope_tui.widgets.banner import Banner

if TYPE_CHECKING:
    from neatscope_tui.dialogs.export import Export

REST_SECONDS = 0.12  # On the map, a network is read and measured only once the cursor rests on it.
CHANCES_AT_ONCE = 24  # elites, between two updates of the screen
LINKS_AT_ONCE = 3_000  # of those elites together


class RunScreen(SessionScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "show_tab(1)", "the Monitor: is it still improving?", show=False),
        Binding("2", "show_tab(2)", "the Map: which elites are worth a look?", show=False),
        Binding("3", "show_tab(3)", "Inspect: how does this network work?", show=False),
        Binding("4", "show_tab(4)", "watch what it does", show=False),
        Binding("5", "show_tab(5)", "compare it with the champion, or two marked elites", show=False),
        Binding("f", "go_on", "go on", tooltip="start a new run from this elite, the marked ones, or all"),
        Binding("e", "export", "export", tooltip="export this elite, the marked ones, all, the map or the history"),
        Binding("escape", "back", "clear the selection, or go back", show=False),
    ]
    AUTO_FOCUS = ""

    def __init__(self, source: Run | Controller, background: Background) -> None:
        self._tabs = tabs_of(source)
        super().__init__(Banner(source.name, self._tabs), background)
        self._source, self._run = source, source if isinstance(source, Run) else None
        self._state, self._holder = RunState(), Container()
        self._panes: dict[int, Pane] = {}
        # Where Escape leads from the deeper tabs.
        self._home = INSPECT if self._run is None else MAP if self._run.method.keeps_map else MONITOR
        self._switching = asyncio.Lock()  # A switch of tabs that waits for a read must not be overtaken.
        self._modified = 0
        self._wanted_chances: Sequence[Elite] = ()
        self._measuring = False
        self._export_format = "json"  # the last one used

    def compose(self) -> ComposeResult:
        yield from (self.banner, self._holder, self.key_bar)

    async def on_mount(self) -> None:
        await self.poll_first()
        await self.action_show_tab(self._home)

    @property
    def _pane(self) -> Pane | None:
        return self._panes.get(self.banner.current_tab)

    def help(self) -> tuple[str, Sequence[str]]:
        return (self._pane.HELP, self._pane.TERMS) if self._pane else super().help()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_tab":
            return parameters[0] in self._tabs
        if action == "go_on":
            return self._run is not None and self._run.task.can_play and self._state.champion is not None
        return super().check_action(action, parameters)

    def _update(self, **changes: Any) -> None:
        self._state = replace(self._state, **changes)
        self.restyle()

    def restyle(self) -> None:
        if self._pane:
            self._pane.show(self._state)

    async def poll(self) -> None:
        if (run := self._run) is None:
            return
        modified, status, trusted = await asyncio.to_thread(
            lambda: (run.path.stat().st_mtime_ns, run.status(), not run.untrusted(connecting=False))
        )
        if (modified, status, trusted) != (self._modified, self._state.status, self._state.trusted):
            elites, self._modified = await asyncio.to_thread(run.elites), modified
            stored = {one.id: one.live_chance for one in (*elites.values(), status.best) if one and one.live_chance}
            before = self._state
            # The monitor has no cursor of its own on the champion, so there the selection goes with the title.
            follows = not before.champion or (self.banner.current_tab == MONITOR and before.selected == before.champion)
            selected = status.best if follows else _fresh(before.selected, status, elites)
            chances = {**before.chances, **stored}
            self._update(status=status, elites=elites, trusted=trusted, selected=selected, chances=chances)
            if status.best and not before.champion:
                self.refresh_bindings()
                self._read_subject(REST_SECONDS)
        self.aim_at(run, status.state)
        self.banner.show("compiling" if status.phase == "compiling" else status.state, _details(run, status))

    @work(exclusive=True, exit_on_error=False, group="subject")
    async def _read_subject(self, delay: float = 0.0) -> None:
        """Brings the subject into line with the selection."""
        await asyncio.sleep(delay)
        state = self._state
        source = state.selected if isinstance(self._source, Run) else self._source
        genome = source.id if isinstance(source, Elite) else FILE
        if source is None:
            self._update(subject=None)
        elif state.subject is None or state.subject.key != (genome, state.live):
            self._update(subject=await asyncio.to_thread(Subject.of, source, live=state.live))
        self._want_chances()

    def _want_chances(self) -> None:
        if not self._measuring:
            self._measuring = True
            self._measure_chances()

    @work(exit_on_error=False, group="chances")
    async def _measure_chances(self) -> None:
        """The subject's first, and then those that the open pane wants, a few at a time."""
        measure = self.background.chances.run
        try:
            while True:
                subject, known = self._state.subject, self._state.chances
                levels: Mapping[int, ChanceLevel]
                if subject and subject.genome not in known:
                    levels = {subject.genome: await measure(partial(jobs.measure_chance, subject.controller.network))}
                elif subject and self._source.task.has_summary and subject.genome not in self._state.summaries:
                    summary = await measure(partial(jobs.summarise, subject.controller))
                    self._update(summaries={**self._state.summaries, subject.genome: summary})
                    continue
                elif batch := _batch([elite for elite in self._wanted_chances if elite.id not in known]):
                    levels = await measure(partial(jobs.measure_chances, batch))
                else:
                    return
                self._update(chances={**self._state.chances, **levels})
        finally:
            self._measuring = False

    @on(Banner.TabPicked)
    async def _pick_tab(self, message: Banner.TabPicked) -> None:
        await self.action_show_tab(message.number)

    async def action_show_tab(self, number: int) -> None:
        async with self._switching:
            await self._switch_to(number)
        if number == REPLAY and not self._state.trusted:
            await self._ask_for_trust()

    async def _switch_to(self, number: int) -> None:
        if number >= INSPECT:
            await self.briefly(self._read_subject())
        if number not in self._panes:
            pane = self._panes[number] = make_pane(number, self._source, self.background)
            pane.palette, pane.display = self.palette, False
            await self._holder.mount(pane)
        if self._pane:
            self._pane.display = False
            self._pane.leave()
        self._home = number if number < INSPECT else self._home
        self.banner.current_tab, pane = number, self._panes[number]
        pane.display = True
        pane.show(self._state)
        self.set_focus(pane.focus_target())
        await pane.arrive()

    @on(Pane.Selected)
    async def _select(self, message: Pane.Selected) -> None:
        if message.inspect and message.elite:
            self._state = replace(self._state, selected=message.elite)
            await self.action_show_tab(INSPECT)
        elif message.elite != self._state.selected:
            self._update(selected=message.elite)
            self._read_subject(REST_SECONDS)

    @on(Pane.MarkToggled)
    def _toggle_mark(self, message: Pane.MarkToggled) -> None:
        others = [elite for elite in self._state.marked if elite.id != message.elite.id]
        self._update(marked=others if len(others) < len(self._state.marked) else [*others, message.elite])

    @on(Pane.ChancesWanted)
    def _queue_chances(self, message: Pane.ChancesWanted) -> None:
        self._wanted_chances = message.elites
        if message.elites:
            self._want_chances()

    @on(Pane.DeadLinksToggled)
    async def _toggle_dead_links(self) -> None:
        self._state = replace(self._state, live=not self._state.live)
        await self.briefly(self._read_subject())

    @on(Pane.ReplayWanted)
    async def _open_replay(self) -> None:
        if REPLAY in self._tabs:
            await self.action_show_tab(REPLAY)

    @on(Pane.TrustWanted)
    async def _ask_for_trust(self) -> None:
        await self.with_consent(lambda _: self.poll_now())

    @on(Pane.ConditionsWanted)
    async def _ask_for_conditions(self) -> None:
        from neatscope_tui.dialogs.conditions import ConditionsDialog

        dialog = ConditionsDialog(self._source.task, self._state.conditions)
        await self.open_dialog(dialog, lambda conditions: self._update(conditions=conditions))

    async def action_back(self) -> None:
        if self._pane and self._pane.step_back():
            return
        if self.banner.current_tab != self._home:
            await self.action_show_tab(self._home)
        else:
            self.post_message(Back())

    def _groups(self) -> dict[str, Sequence[Elite]]:
        state = self._state
        groups = {"marked": state.marked, "selected": [state.selected] if state.selected else []}
        return {name: group for name, group in (groups | {"all": list(state.elites.values())}).items() if group}

    async def action_go_on(self) -> None:
        if run := self._run:
            starts = {name: [elite.address for elite in group] for name, group in self._groups().items()}
            starts["all"] = [run.address]
            await self.run_again(starts)

    async def action_export(self) -> None:
        from neatscope_tui.dialogs.export import ExportDialog

        if self._run and not self._state.champion:
            self.post_message(Notice("There is nothing to export until the first generation is in."))
        else:
            await self.open_dialog(ExportDialog(self._source, self._groups(), self._export_format), self._export)

    async def _export(self, export: "Export") -> None:
        from neatscope.exports.formats import FORMATS

        def write(overwrite: bool) -> None:
            self.post_message(StartJob("exporting", partial(jobs.export, export.plan, overwrite), "Exported"))

        async def confirm() -> None:
            if export.clash:
                await self.open_dialog(Question("Overwrite?", [f"{export.clash}."], "Overwrite"), write)
            else:
                write(False)

        if FORMATS[export.format].render:
            self._export_format = export.format
        if self._run and FORMATS[export.format].evaluates:
            await self.with_consent(lambda _: confirm())
        else:
            await confirm()


def _fresh(elite: Elite | None, status: Status, elites: Mapping[Any, Elite]) -> Elite | None:
    """The same genome with its latest scores, if the run still has it on show."""
    candidates = (status.best, elites.get(elite.cell)) if elite else ()
    return next((one for one in candidates if one and elite and one.id == elite.id), elite)


def _batch(elites: Sequence[Elite]) -> Sequence[Elite]:
    links = 0
    for count, elite in enumerate(elites[:CHANCES_AT_ONCE], 1):
        if (links := links + elite.connections) > LINKS_AT_ONCE:
            return elites[:count]
    return elites[:CHANCES_AT_ONCE]


def _details(run: Run, status: Status) -> list[str]:
    details = [wording.generation(run, status)]
    if status.state == "running" and status.seconds_left is not None and not status.phase:
        details += [
            f"{wording.duration(status.seconds_left)} left",
            f"{wording.count(status.steps_per_second)} steps/s",
        ]
    return details
